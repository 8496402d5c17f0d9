//! What an image file holds and a board doesn't show: metadata, and pixels that were cropped off.
//!
//! Each `located` fixture is red on the left and blue on the right as stored. Its Exif says to turn
//! it clockwise, and every other piece of its metadata has the word SECRET.

use crate::*;
use base64::{Engine, engine::general_purpose::STANDARD};
use drawing::Part;
use drawing::file::metadata::strip;
use drawing::file::{Blob, bytes_in_data_url, quadboard};
use drawing::render::redact::{Shown, redact};
use drawing::render::{Options, pdf, png, svg};
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageDecoder, ImageEncoder, ImageReader, Rgb, RgbImage};
use kurbo::Rect;
use protocol::board::Image;
use resvg::{tiny_skia, usvg};
use std::collections::BTreeSet;
use std::io::{Cursor, Read};

const JPEG: &[u8] = include_bytes!("fixtures/located.jpg");
const AVIF: &[u8] = include_bytes!("fixtures/located.avif");
/// With the orientation that Chromium shows each in.
const LOCATED: [(&[u8], u8); 5] = [
    (JPEG, 6),
    (include_bytes!("fixtures/located.png"), 6),
    (include_bytes!("fixtures/located.webp"), 1),
    (include_bytes!("fixtures/located.gif"), 1),
    (AVIF, 1),
];
const QUARTERS: [[u8; 3]; 4] = [[200, 0, 0], [0, 200, 0], [0, 0, 200], [200, 200, 0]];
const TOP_RIGHT: [f32; 4] = [0.5, 0.0, 0.5, 0.5];

fn count(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).filter(|window| *window == wanted).count()
}

fn upright(file: &[u8]) -> RgbImage {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().unwrap();
    let mut decoder = reader.into_decoder().unwrap();
    let orientation = decoder.orientation().unwrap();
    let mut image = DynamicImage::from_decoder(decoder).unwrap();
    image.apply_orientation(orientation);
    image.into_rgb8()
}

/// A PNG with a colour in each quarter.
fn quartered(orientation: u8) -> Vec<u8> {
    let quarter = |x, y| Rgb(QUARTERS[usize::from(x >= 60) + 2 * usize::from(y >= 40)]);
    let (pixels, mut file) = (RgbImage::from_fn(120, 80, quarter), Vec::new());
    let mut encoder = PngEncoder::new(&mut file);
    let entry = [0x12, 1, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    encoder.set_exif_metadata([&b"II*\0\x08\0\0\0\x01\0"[..], &entry, &[0; 4]].concat()).unwrap();
    pixels.write_with_encoder(encoder).unwrap();
    file
}

fn quarters_in(rgb: &[u8]) -> BTreeSet<[u8; 3]> {
    QUARTERS.into_iter().filter(|color| rgb.chunks(3).any(|pixel| pixel == color)).collect()
}

fn shown(parts: &[Rect]) -> Shown {
    let mut shown = Shown::default();
    parts.iter().for_each(|&part| shown.add(Part::of(part).unwrap()));
    shown
}

fn picture(blob: &Blob, area: [f64; 4], crop: Option<[f32; 4]>) -> Object {
    shape(Kind::Image, area, |new| new.set(&Image { blob: blob.id, crop }))
}

fn svg_of(source: &Held, area: Rect) -> String {
    let mut out = Vec::new();
    svg::write(source, &Options { area: Some(area), ..Options::default() }, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn files_in(svg: &str) -> Vec<Vec<u8>> {
    svg.split('"')
        .filter(|text| text.starts_with("data:image"))
        .flat_map(bytes_in_data_url)
        .collect()
}

fn pixels_in_pdf(source: &Held, area: Option<Rect>) -> Vec<u8> {
    let (mut file, mut pixels) = (Vec::new(), Vec::new());
    pdf::write(source, &Options { area, ..Options::default() }, &mut file).unwrap();
    for start in (0..file.len()).filter(|&at| file[at..].starts_with(b"/DeviceRGB")) {
        let data = file[start..].windows(7).position(|text| text == b"stream\n").unwrap() + 7;
        flate2::read::ZlibDecoder::new(&file[start + data..]).read_to_end(&mut pixels).unwrap();
    }
    pixels
}

#[test]
fn a_stripped_file_has_the_same_pixels_and_nothing_else() {
    for (file, orientation) in LOCATED {
        assert!(count(file, b"SECRET") >= 2);
        let stripped = strip(&[file, b"\xff\xd8 a SECRET film"].concat()).unwrap();
        assert_eq!((count(&stripped.bytes, b"SECRET"), stripped.orientation), (0, orientation));
        assert!(strip(&stripped.bytes).unwrap().bytes == stripped.bytes);
        if file != AVIF {
            let stored = |file| image::load_from_memory(file).unwrap();
            assert!(stored(file) == stored(&stripped.bytes));
            assert_eq!(upright(&stripped.bytes).width(), if orientation == 6 { 32 } else { 64 });
        }
    }
    let thumbnails = |file: &[u8]| count(file, b"\xff\xd8\xff") - 1;
    assert_eq!([JPEG, &strip(JPEG).unwrap().bytes].map(thumbnails), [1, 0]);
}

#[test]
fn a_photograph_within_an_svg_is_stripped() {
    let svg = |data: String| format!("<svg><image href='data:image/jpeg;base64,{data}'/></svg>");
    let mut broken_into_lines = STANDARD.encode(JPEG);
    broken_into_lines.insert_str(76, "&#10;\n");
    let expected = svg(STANDARD.encode(strip(JPEG).unwrap().bytes));
    assert!(strip(svg(broken_into_lines).as_bytes()).unwrap().bytes == expected.as_bytes());
}

#[test]
fn a_damaged_file_is_stripped_or_refused_without_a_panic() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for (file, _) in LOCATED {
        for length in 0..file.len() {
            let mut flipped = file.to_vec();
            flipped[length] = rng.choice([0, 1, 0x7f, 0xff]).unwrap();
            refused +=
                [&file[..length], &flipped].map(strip).iter().filter(|it| it.is_none()).count();
        }
    }
    assert!(refused > 0);
}

#[test]
fn either_kind_of_drawing_comes_in_without_its_photographs_positions() {
    let url = format!("data:image/jpeg;base64,{}", STANDARD.encode(JPEG));
    let element = json!({"type": "image", "fileId": "a", "width": 9, "height": 9});
    let theirs =
        json!({"type": "excalidraw", "elements": [element], "files": {"a": {"dataURL": url}}});
    let (blobs, mut ours) = ([Blob::new(JPEG.into())], Vec::new());
    let source = Held::new([picture(&blobs[0], [0.0, 0.0, 9.0, 9.0], None)], &blobs);
    quadboard::write(&source, "", &mut ours).unwrap();
    for file in [theirs.to_string().into_bytes(), ours] {
        let Imported { blobs, changes, .. } = import(&file);
        assert!(blobs[0].bytes == strip(JPEG).unwrap().bytes);
        assert_eq!(changes[0].get::<Image>().unwrap().blob, blobs[0].id);
    }
}

#[test]
fn a_crop_keeps_its_own_pixels_alone_whichever_way_up_the_file_is() {
    for orientation in 1..=8 {
        let blobs = [Blob::new(quartered(orientation))];
        let whole = upright(&blobs[0].bytes);
        assert!(upright(&strip(&blobs[0].bytes).unwrap().bytes) == whole);
        let (x, y) = (whole.width() / 2, whole.height() / 2 - 1);
        let kept = BTreeSet::from([whole[(x, y)].0]);

        let copy = redact(&blobs[0].bytes, &shown(&[Rect::new(0.5, 0.0, 1.0, 0.5)])).unwrap();
        let copy = upright(&copy);
        assert_eq!((copy.dimensions(), copy[(x, y)]), (whole.dimensions(), whole[(x, y)]));
        let source = Held::new([picture(&blobs[0], [0.0, 0.0, 9.0, 9.0], Some(TOP_RIGHT))], &blobs);
        let embedded = upright(&files_in(&svg_of(&source, Rect::new(0.0, 0.0, 9.0, 9.0)))[0]);
        for pixels in [&*copy, &*embedded, &pixels_in_pdf(&source, None)] {
            assert_eq!(quarters_in(pixels), kept, "orientation {orientation}");
        }
    }
}

#[test]
fn a_piece_lies_where_the_whole_would_have_in_a_png_and_an_svg() {
    let page = Rect::new(0.0, 0.0, 80.0, 80.0);
    for orientation in 1..=8 {
        let blobs = [Blob::new(quartered(orientation))];
        let middle = picture(&blobs[0], [0.0, 0.0, 80.0, 80.0], Some([0.25, 0.4, 0.5, 0.4]));
        let (source, mut png) = (Held::new([middle], &blobs), Vec::new());
        let options = Options { area: Some(page), scale: Some(1.0), ..Options::default() };
        png::write(&source, &options, &mut png).unwrap();
        let tree = usvg::Tree::from_str(&svg_of(&source, page), &Default::default()).unwrap();
        let mut svg = tiny_skia::Pixmap::new(80, 80).unwrap();
        resvg::render(&tree, Default::default(), &mut svg.as_mut());

        let whole = upright(&blobs[0].bytes);
        let (right, bottom) = (whole.width() - 1, whole.height() - 1);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)].map(|at| whole[at]);
        for painted in [upright(&png), upright(&svg.encode_png().unwrap())] {
            assert_eq!([(34, 14), (46, 14), (34, 26), (46, 26)].map(|at| painted[at]), corners);
        }
    }
}

#[test]
fn a_viewers_copy_holds_each_part_that_is_shown_and_an_svg_becomes_pixels() {
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 20 2'><!-- SECRET -->
        <path d='M0 0h10v1H0' fill='#c80000'/><path d='M10 0h10v1H10' fill='#00c800'/>
        <path d='M0 1h10v1H0' fill='#0000c8'/><path d='M10 1h10v1H10' fill='#c8c800'/></svg>";
    let diagonal = shown(&[Rect::new(0.0, 0.0, 0.5, 0.4), Rect::new(0.5, 0.6, 1.0, 1.0)]);
    for file in [&quartered(1), svg.as_bytes()] {
        let copy = redact(file, &diagonal).unwrap();
        assert_eq!(quarters_in(&upright(&copy)), [QUARTERS[0], QUARTERS[3]].into());
    }
    let red_top = redact(JPEG, &shown(&[Rect::new(0.0, 0.0, 1.0, 0.4)])).unwrap();
    assert!(red_top.starts_with(b"\xff\xd8") && count(&red_top, b"SECRET") == 0);
    assert!(upright(&red_top).pixels().all(|pixel| pixel[0] > 180));
    assert_eq!(redact(AVIF, &diagonal), None);
    assert_eq!(redact(b"no picture", &Shown::whole()), None);
}

#[test]
fn a_picture_export_holds_nothing_that_is_off_its_pages() {
    let blobs = [Blob::new(quartered(1))];
    let whole = picture(&blobs[0], [0.0, 0.0, 120.0, 80.0], None);
    let frame = shape(Kind::Frame, [500.0, 0.0, 90.0, 90.0], |new| new);
    assert!(pixels_in_pdf(&Held::new([whole.clone(), frame], &blobs), None).is_empty());

    // Turned clockwise by an eighth, the first quarter is at the top.
    let angle = std::f64::consts::FRAC_PI_4;
    let turned = Change::new(whole.id()).set(&Placement { angle, ..whole.get().unwrap() });
    let turned = whole.with(&fitted(Some(&whole), turned, &Estimate));
    let pages = [Rect::new(-9.0, -9.0, 60.0, 40.0), Rect::new(-90.0, -90.0, 200.0, -6.0)];
    for (object, page) in [whole, turned].into_iter().zip(pages) {
        let source = Held::new([object], &blobs);
        let embedded = upright(&files_in(&svg_of(&source, page))[0]);
        for pixels in [&*embedded, &pixels_in_pdf(&source, Some(page))] {
            assert_eq!(quarters_in(pixels), [QUARTERS[0]].into());
        }
    }
}
