//! Pictures and text look in an export as they do on the page.

use crate::exports::{Writer, rgb, write};
use crate::*;
use drawing::file::{Blob, metadata};
use drawing::render::fonts::FontFiles;
use drawing::render::{Options, Pixmap, pdf, png};
use drawing::text::{TextBox, TextStyle};
use drawing::{Theme, hit};
use image::{ImageFormat, Luma, Rgba, RgbaImage};
use kurbo::{Point, Rect};
use protocol::board::style::{Color, FillColor, FontSize, StrokeColor, TextColor};
use protocol::board::{Image, Text};
use std::io::Cursor;

fn png_of(pixels: impl Into<image::DynamicImage>) -> Blob {
    let mut file = Cursor::new(Vec::new());
    pixels.into().write_to(&mut file, ImageFormat::Png).unwrap();
    Blob::new(file.into_inner())
}

fn showing(blob: &Blob, area: [f64; 4], crop: Option<[f32; 4]>) -> Object {
    shape(Kind::Image, area, |new| new.set(&Image { blob: blob.id, crop }))
}

fn painted(source: &Held, area: Rect, theme: Theme) -> (Pixmap, String) {
    let options = Options { area: Some(area), scale: Some(1.0), theme, ..Options::default() };
    let (file, notes) = write(png::write, source, &options);
    (Pixmap::decode_png(&file).unwrap(), notes)
}

fn words(content: &str) -> Held<'static> {
    let style = |new: Change| new.set(&Text::new(content)).set(&FontSize(100.0));
    Held::new([shape(Kind::Text, [0.0; 4], style)], &[])
}

fn count(pixmap: &Pixmap, [x0, y0, x1, y1]: [u32; 4], test: impl Fn([u8; 3]) -> bool) -> usize {
    (y0..y1).flat_map(|y| (x0..x1).map(move |x| rgb(pixmap, x, y))).filter(|&it| test(it)).count()
}

fn is_dark(color: [u8; 3]) -> bool {
    color.iter().all(|&channel| channel < 100)
}

#[test]
fn in_the_dark_an_image_and_the_ink_on_it_look_as_in_the_light() {
    let formula = |x, _| Rgba([0, 0, 0, if x < 10 { 255 } else { 0 }]);
    let blobs = [png_of(RgbaImage::from_fn(50, 50, formula))];
    let bar =
        shape(Kind::Rectangle, [20.0, 20.0, 60.0, 9.0], |new| new.set(&FillColor(Color::INK)));
    let source = Held::new([showing(&blobs[0], [0.0, 0.0, 50.0, 50.0], None), bar], &blobs);
    let area = Rect::new(0.0, 0.0, 100.0, 50.0);
    let [light, dark] = [Theme::Light, Theme::Dark].map(|theme| painted(&source, area, theme).0);
    assert!((0..50).all(|x| (0..50).all(|y| rgb(&light, x, y) == rgb(&dark, x, y))));
    assert!(
        is_dark(rgb(&dark, 60, 5)) && !is_dark(rgb(&dark, 60, 25)),
        "beside it, all is swapped"
    );
}

#[test]
fn white_ink_from_a_dark_canvas_can_be_read_in_both_themes() {
    let line = json!({"type": "line", "points": [[0, 5], [50, 5]], "strokeColor": "#fff", "strokeWidth": 6, "roughness": 0});
    let state = json!({"viewBackgroundColor": "#121212"});
    let file = json!({"type": "excalidraw", "elements": [line], "appState": state});
    let imported = import(file.to_string().as_bytes());
    assert!(imported.report.notes()[0].contains("swapped"));
    for theme in [Theme::Light, Theme::Dark] {
        let picture = painted(&held(&imported), Rect::new(0.0, 0.0, 50.0, 20.0), theme).0;
        assert!(rgb(&picture, 25, 5)[0].abs_diff(rgb(&picture, 25, 15)[0]) > 180);
    }
}

/// Where the fonts are missing, the note must name them. CI has them all.
fn has_fonts(notes: &str) -> bool {
    assert!(notes.is_empty() || notes.contains("apt install fonts-noto"), "{notes}");
    assert!(notes.is_empty() || std::env::var_os("CI").is_none(), "{notes}");
    notes.is_empty()
}

#[test]
fn any_number_of_scripts_is_drawn_one_export_after_another() {
    let lessons = "ትምህርት درس পাঠ 课程 પાઠ पाठ ಪಾಠ មេរៀន පාඩම பாடம் పాఠం บทเรียน പാഠം ਪਾਠ သင်ခန်းစာ";
    for word in lessons.split(' ') {
        has_fonts(&write(pdf::write, &words(word), &Options::default()).1);
    }
}

#[test]
fn emoji_are_in_colour_and_a_sequence_is_one_picture() {
    use drawing::Measure;
    let (picture, notes) = painted(&words("✅"), Rect::new(0.0, 0.0, 130.0, 130.0), Theme::Light);
    if has_fonts(&notes) {
        assert!(count(&picture, [0, 0, 130, 130], |[_, g, b]| g > b.saturating_add(60)) > 3000);
        let width = |text| FontFiles.width(text, Default::default());
        assert!(["👩‍👩‍👧", "👍🏽", "🇳🇿", "1️⃣", "❤️"].iter().all(|it| width(it) == width("✅")));
    }
}

#[test]
fn the_handwritten_lambda_stands_on_two_spread_legs() {
    let picture = painted(&words("λ"), Rect::new(0.0, 0.0, 70.0, 125.0), Theme::Light).0;
    let span = |y| {
        let inked: Vec<_> = (0..70).filter(|&x| is_dark(rgb(&picture, x, y))).collect();
        inked[inked.len() - 1] - inked[0]
    };
    assert!(span(86) > 2 * span(48), "{} at its feet, {} at its waist", span(86), span(48));
}

#[test]
fn html_labels_in_an_svg_are_drawn_as_words_with_a_warning() {
    let markup = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 80">
        <foreignObject x="20" y="10" width="160" height="60"><div xmlns="http://www.w3.org/1999/xhtml"
        style="font-size: 20px; text-align: center"><p>Boil &amp;<br/><b>stir</b></p></div></foreignObject></svg>"#;
    let blobs = [Blob::new(markup.into())];
    let source = Held::new([showing(&blobs[0], [0.0, 0.0, 200.0, 80.0], None)], &blobs);
    let picture = painted(&source, Rect::new(0.0, 0.0, 200.0, 80.0), Theme::Light).0;
    let ink = [[60, 10, 140, 36], [60, 36, 140, 62], [0, 0, 60, 80]]
        .map(|it| count(&picture, it, is_dark));
    assert!(ink[0] > 60 && ink[1] > 40 && ink[2] == 0, "{ink:?}");
    for writer in [png::write as Writer, pdf::write] {
        assert!(write(writer, &source, &Options::default()).1.contains("only the words"));
    }
}

#[test]
fn an_svg_that_is_coloured_by_variables_is_not_black() {
    let markup = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9" style="--a:var(--b,#f0f1fe)">
        <rect width="9" height="9" fill="var(--a)"/></svg>"#;
    let blobs = [Blob::new(markup.into())];
    let source = Held::new([showing(&blobs[0], [0.0, 0.0, 9.0, 9.0], None)], &blobs);
    let picture = painted(&source, Rect::new(0.0, 0.0, 9.0, 9.0), Theme::Light).0;
    assert_eq!(rgb(&picture, 4, 4), [0xf0, 0xf1, 0xfe]);
}

#[test]
fn a_tall_screenshot_keeps_every_row() {
    let stripes = image::GrayImage::from_fn(100, 8000, |_, y| Luma([y as u8 % 2 * 255]));
    let blobs = [png_of(stripes)];
    let source = Held::new([showing(&blobs[0], [0.0, 0.0, 100.0, 8000.0], None)], &blobs);
    let picture = painted(&source, Rect::new(0.0, 0.0, 100.0, 8000.0), Theme::Light).0;
    assert_eq!([rgb(&picture, 50, 4000), rgb(&picture, 50, 4001)], [[0; 3], [255; 3]]);
    let file = write(pdf::write, &source, &Options::default()).0;
    assert!(String::from_utf8_lossy(&file).contains("/Width 100/Height 8000"));
}

#[test]
fn a_crop_is_exported_in_pixels_of_the_picture_as_it_is_shown() {
    let svg = br#"<svg xmlns="http://www.w3.org/2000/svg" stroke-width='7' viewBox="0 0 32 64"/>"#;
    let (jpeg, turned) =
        (include_bytes!("fixtures/located.jpg"), include_bytes!("fixtures/located.png"));
    for file in [&jpeg[..], turned, svg] {
        let blobs = [Blob::added(file.to_vec())];
        assert!(!metadata::is_turned_png(&blobs[0].bytes));
        let cropped = showing(&blobs[0], [0.0, 0.0, 9.0, 9.0], Some([0.0, 0.5, 1.0, 0.5]));
        let text = file::excalidraw::clipboard([cropped], &blobs, &Estimate);
        let crop = &serde_json::from_str::<Value>(&text).unwrap()["elements"][0]["crop"];
        let numbers = ["naturalWidth", "naturalHeight", "y"].map(|key| crop[key].as_f64());
        assert_eq!(numbers, [32.0, 64.0, 32.0].map(Some));
    }
}

#[test]
fn a_pdfs_pages_follow_the_frames_numbers() {
    let frame = |x, width, name: &str| {
        shape(Kind::Frame, [x, 0.0, width, 100.0], |new| new.set(&Text::new(name)))
    };
    let frames = [frame(0.0, 400.0, "10 End"), frame(500.0, 200.0, "1"), frame(900.0, 300.0, "2.")];
    let file = write(pdf::write, &Held::new(frames, &[]), &Options::default()).0;
    let text = String::from_utf8_lossy(&file);
    let widths: Vec<_> = text.split("/MediaBox[0 0 ").skip(1).map(|rest| &rest[..3]).collect();
    assert_eq!(widths, ["150", "225", "300"]);
}

#[test]
fn a_word_that_a_diamond_or_an_ellipse_has_room_for_is_not_broken() {
    for (kind, width, word) in [
        (Kind::Diamond, 200.0, "Approved?"),
        (Kind::Diamond, 200.0, "Authorised?"),
        (Kind::Ellipse, 160.0, "Authorised?"),
    ] {
        let new = Change::create(
            ObjectId::nth(b"", 0),
            kind,
            &Placement::upright(0.0, 0.0, width, 60.0, 0.0),
        );
        let object = fitted(None, new.set(&Text::new(word)), &FontFiles).preview();
        let label = TextBox::of(&object, &FontFiles).unwrap();
        assert_eq!(label.lines.len(), 1, "{word} in {kind:?}");
        let Rect { x0, y0, x1, y1 } = label.block();
        assert!(
            [Point::new(x0, y0), Point::new(x1, y1)]
                .iter()
                .all(|&at| hit::interior(&object, label.to_board * at))
        );
    }
}

#[test]
fn words_on_a_dark_note_or_fill_are_white_unless_a_colour_was_chosen() {
    let color = |kind, fill: u32, more: fn(Change) -> Change| {
        TextStyle::of(&shape(kind, [0.0; 4], |new| more(new.set(&FillColor(Color(fill)))))).color.0
    };
    for kind in [Kind::Note, Kind::Rectangle] {
        assert_eq!(
            [0x1e1e_1eff, 0x1a23_7eff].map(|fill| color(kind, fill, |it| it)),
            [u32::MAX; 2]
        );
        assert_eq!(color(kind, 0xffec_99ff, |it| it), Color::INK.0);
        assert_eq!(color(kind, 0x1e1e_1eff, |it| it.set(&TextColor(Color(0xff)))), 0xff);
    }
    let orange = |it: Change| it.set(&StrokeColor(Color(0xf08c_00ff)));
    assert_eq!(color(Kind::Rectangle, 0xffc9_c9ff, orange), 0xf08c_00ff);
}
