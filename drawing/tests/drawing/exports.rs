use crate::*;
use drawing::file::{Blob, Report, Source};
use drawing::render::{Options, Pixmap, pdf, png, svg};
use kurbo::Rect;
use protocol::board::Image;
use std::io::{self, Write};

pub type Writer = fn(&dyn Source, &Options, &mut dyn Write) -> io::Result<Report>;

pub fn write(with: Writer, source: &dyn Source, options: &Options) -> (Vec<u8>, String) {
    let mut out = Vec::new();
    let report = with(source, options, &mut out).unwrap();
    (out, report.notes().join("\n"))
}

fn pixels(source: &dyn Source, area: Rect) -> Pixmap {
    let options = Options { area: Some(area), scale: Some(1.0), ..Options::default() };
    Pixmap::decode_png(&write(png::write, source, &options).0).unwrap()
}

pub fn rgb(pixmap: &Pixmap, x: u32, y: u32) -> [u8; 3] {
    let pixel = pixmap.pixel(x, y).unwrap();
    [pixel.red(), pixel.green(), pixel.blue()]
}

#[test]
fn a_png_shows_fills_hatching_and_flipped_and_cropped_images() {
    let picture = pixels(&held(&import(EVERY_KIND)), Rect::new(0.0, 0.0, 940.0, 260.0));
    assert_eq!(rgb(&picture, 390, 60), [0xb2, 0xf2, 0xbb]);
    let across_hatching: Vec<_> = (30..170).map(|x| rgb(&picture, x, 28)).collect();
    assert!(
        across_hatching.contains(&[255; 3]) && across_hatching.iter().any(|pixel| pixel[0] < 220)
    );
    let (blue, yellow) = ([25, 113, 194], [255, 212, 59]);
    assert_eq!(
        [rgb(&picture, 760, 30), rgb(&picture, 865, 30), rgb(&picture, 865, 90)],
        [blue, blue, yellow]
    );
}

#[test]
fn a_png_is_the_same_a_billion_units_out() {
    let (near, area) = (import(EVERY_KIND), Rect::new(0.0, 0.0, 940.0, 260.0));
    let mut far = near.clone();
    for change in &mut far.changes {
        *change = change.clone().set(&change.get::<Placement>().unwrap().moved(1e9, 1e9));
    }
    assert!(pixels(&held(&near), area) == pixels(&held(&far), area + kurbo::Vec2::new(1e9, 1e9)));
}

#[test]
fn markup_stays_text_in_svg_and_pdf() {
    let markup = "</text></title><script>alert(1)</script>)\\ endobj \u{ffff}]]>&";
    let imported = import(&file_of(json!([
        {"type": "text", "text": markup, "link": "javascript:alert(1)"},
        {"type": "frame", "name": markup, "width": 900, "height": 90, "link": "https://a/\"><script>"},
    ])));
    let options = Options { title: markup.to_owned(), ..Options::default() };
    let svg = String::from_utf8(write(svg::write, &held(&imported), &options).0).unwrap();
    let document = resvg::usvg::roxmltree::Document::parse(&svg).unwrap();
    assert!(
        !document.descendants().any(|node| node.has_tag_name("script"))
            && !svg.contains("javascript")
    );
    let texts =
        document.descendants().filter(|node| node.text() == Some(&markup.replace('\u{ffff}', " ")));
    assert_eq!(texts.filter(|node| node.is_element()).count(), 3);
    assert!(
        !String::from_utf8_lossy(&write(pdf::write, &held(&imported), &options).0)
            .contains("script")
    );
}

#[test]
fn a_pdf_has_a_page_for_each_frame_and_an_index_that_finds_every_object() {
    let (file, notes) = write(pdf::write, &held(&import(EVERY_KIND)), &Options::default());
    let text = String::from_utf8_lossy(&file);
    let sizes: Vec<_> = text.split("/MediaBox[0 0 ").skip(1).map(|rest| &rest[..7]).collect();
    // The first frame is 360 points wide, and its page has grown.
    assert_eq!((sizes, &*notes), (vec!["380.25 ", "300 195"], ""));
    let index =
        text.rsplit_once("65535 f \n").unwrap().1.lines().take_while(|line| *line != "trailer");
    for (number, entry) in (1..).zip(index) {
        assert!(
            file[entry[..10].parse().unwrap()..].starts_with(format!("{number} 0 obj").as_bytes())
        );
    }
}

#[test]
fn a_pdf_warns_of_what_is_far_from_every_frame() {
    let element = |kind, x| json!({"type": kind, "x": x, "y": 0, "width": 100, "height": 100});
    let imported = import(&file_of(json!([element("frame", 0), element("ellipse", 900)])));
    let (file, notes) = write(pdf::write, &held(&imported), &Options::default());
    assert!(String::from_utf8_lossy(&file).contains("/MediaBox[0 0 75 75]"));
    assert!(notes.contains("far from every frame"));
}

#[test]
fn characters_without_a_font_are_named() {
    // No font has U+0378, which is unassigned.
    let imported = import(&file_of(json!([{"type": "text", "text": "aж→\u{378}"}])));
    for writer in [png::write as Writer, pdf::write] {
        let notes = write(writer, &held(&imported), &Options::default()).1;
        assert!(notes.contains("no font for \u{378} (U+0378)."), "{notes}");
    }
}

#[test]
fn an_svg_image_is_drawn_but_cannot_pull_in_a_file_of_the_relay() {
    let folder = tempfile::tempdir().unwrap();
    let private = folder.path().join("private.png");
    std::fs::write(&private, &import(EVERY_KIND).blobs[0].bytes).unwrap();
    let markup = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect width="9" height="9"/>
        <image href="{}" width="9" height="9"/></svg>"#,
        private.display()
    );
    let blobs = [Blob::new(markup.into_bytes())];
    let image = shape(Kind::Image, [0.0, 0.0, 40.0, 40.0], |new| {
        new.set(&Image { blob: blobs[0].id, crop: None })
    });
    assert_eq!(
        rgb(&pixels(&Held::new([image], &blobs), Rect::new(0.0, 0.0, 40.0, 40.0)), 9, 9),
        [0; 3]
    );
}
