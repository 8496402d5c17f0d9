use super::*;
use drawing::file::{self, Held, excalidraw, quadboard};
use protocol::board::Groups;
use protocol::board::style::Opacity;

fn objects() -> Vec<Object> {
    vec![
        holding(Kind::Text, "# A **b**\n- $\\frac12$ <c>"),
        holding(Kind::Note, "$$x^2$$"),
        holding(Kind::Ellipse, "_only_ marks"),
    ]
}

fn as_excalidraw() -> String {
    let mut file = Vec::new();
    excalidraw::write(&Held::new(objects(), &[]), "", &Estimate, &mut file).unwrap();
    String::from_utf8(file).unwrap()
}

fn read(file: &[u8]) -> Vec<Object> {
    file::read(file, b"seed", 0).unwrap().changes.iter().map(Change::preview).collect()
}

#[test]
fn both_kinds_of_drawing_give_formatted_text_back_whole() {
    let mut own = Vec::new();
    quadboard::write(&Held::new(objects(), &[]), "", &mut own).unwrap();
    let theirs = as_excalidraw();
    assert_eq!(theirs.matches("data:image/svg+xml").count(), 2);
    for copies in [read(&own), read(theirs.as_bytes())] {
        assert_eq!(copies.len(), 3);
        for original in objects() {
            let copy = copies.iter().find(|it| it.get::<Kind>() == original.get()).unwrap();
            assert_eq!(copy.get::<Text>(), original.get());
            assert_eq!((copy.get::<Opacity>(), copy.get::<Groups>()), (None, None));
        }
    }
}

#[test]
fn words_that_were_changed_in_excalidraw_come_back_as_they_are_now() {
    let changed = as_excalidraw().replace("only marks", "*new* words");
    let texts: Vec<_> = read(changed.as_bytes()).iter().filter_map(Object::get::<Text>).collect();
    assert!(texts.contains(&Text::new("*new* words")));
}
