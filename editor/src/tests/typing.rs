use super::*;
use drawing::Measure;
use protocol::board::MAX_TEXT_BYTES;
use protocol::board::style::{FixedWidth, FontSize};

#[test]
fn typing_is_saved_as_it_goes_and_undone_as_one() {
    let mut ann = Person::new();
    ann.take(Tool::Text);
    ann.click((200.0, 200.0));
    ann.type_text("Hel");
    ann.wait(700);
    let id = ann.ids()[0];
    assert_eq!(ann.text(id), "Hel");
    ann.type_text("Hello\nworld");
    ann.click((800.0, 700.0));
    assert_eq!((ann.text(id), ann.area(id)[0]), ("Hello\nworld".into(), 200));
    assert_eq!(ann.area(id)[3] - ann.area(id)[1], 50);
    ann.run(Command::Undo);
    assert!(ann.objects().is_empty() && !ann.client.can_undo());
}

#[test]
fn a_text_left_empty_is_never_made_and_one_that_is_emptied_goes() {
    let mut ann = Person::new();
    ann.take(Tool::Select);
    ann.double_click((200.0, 200.0));
    ann.type_text("  ");
    ann.key("Escape");
    assert!(!ann.client.can_undo());

    ann.double_click((200.0, 200.0));
    ann.type_text("Gone");
    ann.key("Escape");
    ann.key("Enter");
    assert_eq!(ann.editor.text_field(&ann.client).unwrap().content, "Gone");
    ann.type_text("");
    ann.key("Escape");
    assert_eq!(ann.objects(), []);
    ann.run(Command::Undo);
    assert_eq!(ann.text(ann.ids()[0]), "Gone");
}

#[test]
fn a_shape_grows_round_its_label_takes_its_arrow_along_and_shrinks_back() {
    let mut ann = Person::new();
    let [a, _, arrow] = connectors::diagram(&mut ann);
    ann.double_click((150.0, 130.0));
    ann.type_text("one two three four five six seven eight nine ten");
    let painted = drawing::text::TextStyle::of(&ann.overlay().objects[0]).color;
    assert!(painted.is_transparent(), "the field shows the words");
    ann.wait(700);
    assert!(ann.area(a)[3] > 220 && ann.points(arrow)[0].1 > 150);
    ann.type_text("one");
    ann.key("Escape");
    assert_eq!((ann.area(a), ann.points(arrow)[0]), ([100, 100, 200, 160], (206, 130)));
}

#[test]
fn arrows_notes_and_frames_take_words() {
    let mut ann = Person::new();
    let [.., arrow] = connectors::diagram(&mut ann);
    ann.double_click((280.0, 130.0));
    ann.type_text("yes");
    let note = ann.make(Tool::Note, &[(200.0, 500.0)]);
    ann.type_text("Idea");
    let frame = ann.make(Tool::Frame, &[(500.0, 400.0), (900.0, 700.0)]);
    ann.double_click((520.0, 390.0));
    assert!(ann.editor.text_field(&ann.client).unwrap().one_line);
    ann.type_text("Slide");
    ann.key("Escape");
    assert_eq!([arrow, note, frame].map(|id| ann.text(id)), ["yes", "Idea", "Slide"]);
}

#[test]
fn a_side_rewraps_a_text_and_a_corner_scales_it() {
    let mut ann = Person::new();
    ann.editor.paste_text(&mut ann.client, ann.now, "aaaa aaaa aaaa aaaa\r\n", None);
    let id = ann.ids()[0];
    let [left, top, right, bottom] = ann.area(id).map(|edge| edge as f64);
    ann.drag(&[(right + 5.0, 400.0), (left + 115.0, 400.0)]);
    assert_eq!((ann.get(id), ann.area(id)[3] - ann.area(id)[1]), (Some(FixedWidth), 50));
    ann.run(Command::Undo);
    ann.drag(&[(right + 5.0, bottom + 5.0), (2.0 * right - left + 5.0, 2.0 * bottom - top + 5.0)]);
    assert!((ann.get::<FontSize>(id).unwrap().0 - 40.0).abs() < 0.5);
}

#[test]
fn a_style_chosen_while_typing_applies_without_ending_it() {
    let mut ann = Person::new();
    ann.take(Tool::Text);
    ann.drag(&[(100.0, 100.0), (400.0, 150.0)]);
    ann.run(Command::SetStyle(Property::FontSize, 3));
    ann.type_text("Big");
    let field = ann.editor.text_field(&ann.client).unwrap();
    assert_eq!((field.style.size, field.size.width, field.wraps), (40.0, 300.0, true));
    ann.key("Escape");
    assert_eq!(ann.get(ann.ids()[0]), Some(FontSize(40.0)));
}

#[test]
fn text_over_the_limit_is_refused_with_the_limit_and_what_was_there_stays() {
    let mut ann = Person::new();
    ann.take(Tool::Text);
    ann.click((200.0, 200.0));
    ann.type_text("Kept");
    assert!(!ann.editor.type_text(&mut ann.client, ann.now, &"x".repeat(MAX_TEXT_BYTES + 1)));
    assert!(matches!(&ann.requests()[..], [Request::Notice(text)] if text.contains("48 kB")));
    ann.key("Escape");
    assert_eq!(ann.text(ann.ids()[0]), "Kept");
}

#[test]
fn text_that_was_sized_before_its_font_came_is_sized_again_in_the_same_undo_step() {
    struct Wider;
    impl Measure for Wider {
        fn width(&self, text: &str, font: protocol::board::style::Font) -> f64 {
            2.0 * drawing::Estimate.width(text, font)
        }
    }
    let mut ann = Person::new();
    ann.editor.paste_text(&mut ann.client, ann.now, "aaaaa", None);
    let width = |ann: &Person| extent(&ann.objects()[0]).width().round();
    assert_eq!(width(&ann), 57.0);
    ann.editor.state.measure = Rc::new(Wider);
    ann.editor.refit_text(&mut ann.client, ann.now);
    assert_eq!(width(&ann), 114.0);
    ann.run(Command::Undo);
    assert_eq!(ann.objects(), []);
}
