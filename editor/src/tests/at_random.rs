//! Whatever a person does, in whatever order, the board stays sound and undo takes it all back.

use super::*;
use drawing::connector::targets;
use drawing::geometry::rect_of;
use fastrand::Rng;

const KEYS: [&str; 34] = [
    "v",
    "v",
    "v",
    "v",
    "q",
    "p",
    "b",
    "e",
    "r",
    "r",
    "o",
    "d",
    "a",
    "a",
    "a",
    "l",
    "t",
    "n",
    "f",
    "k",
    "c",
    "g",
    "z",
    "]",
    "[",
    ">",
    "Enter",
    "Escape",
    "Tab",
    "Delete",
    "ArrowLeft",
    "ArrowDown",
    "H",
    "L",
];

fn act(ann: &mut Person, rng: &mut Rng) {
    // A coarse grid makes presses land on what earlier ones made.
    let mut spot = || {
        (
            f64::from(rng.u8(1..7)) * 100.0,
            f64::from(rng.u8(1..5)) * 100.0 + 5.0 * f64::from(rng.u8(0..2)),
        )
    };
    let (from, to) = (spot(), spot());
    let mut sometimes = || rng.u8(..6) == 0;
    ann.pointer.modifiers =
        Modifiers { shift: sometimes(), alt: sometimes(), command: sometimes() };
    match rng.u8(..20) {
        0..6 => drop(ann.key(KEYS[rng.usize(..KEYS.len())])),
        6..11 => ann.drag(&[from, to]),
        11 => ann.double_click(from),
        12 => ann.click(from),
        13 => ann.press(from),
        14 => ann.move_to(to),
        15 => ann.type_text(["", "Hi", "several words\nand a line"][rng.usize(..3)]),
        16 => {
            let rows = ann.editor.styles(&ann.client);
            if let Some((property, _)) = rng.choice(rows) {
                ann.run(Command::SetStyle(property, rng.u32(0..4)));
            }
        }
        17 => ann.run(Command::SelectAll),
        _ => {
            let commands = [
                Command::Group,
                Command::Ungroup,
                Command::Duplicate,
                Command::Flip(Axis::Vertical),
                Command::Align(Axis::Horizontal, Side::Middle),
                Command::Distribute(Axis::Vertical),
                Command::Undo,
                Command::Redo,
            ];
            ann.run(rng.choice(commands).unwrap());
        }
    }
    ann.overlay();
    ann.editor.text_field(&ann.client);
}

#[test]
fn random_input_leaves_a_sound_board_that_undoes_to_nothing() {
    let mut bound_ends = 0;
    for seed in 0..25 {
        let (mut ann, mut rng) = (Person::new(), Rng::with_seed(seed));
        let [_, b, _] = connectors::diagram(&mut ann);
        let c = ann.box_at((300.0, 300.0));
        ann.select(&[b, c]);
        ann.run(Command::Connect);
        (0..100).for_each(|_| act(&mut ann, &mut rng));
        ann.take(Tool::Hand);
        for object in ann.objects() {
            let bounds = rect_of(object.bounds().unwrap()).inset(0.01);
            assert!(bounds.contains_rect(extent(&object)), "seed {seed}: bounds miss {object:?}");
            let [start, end] = targets(&object).map(|shape| ann.client.object(shape?));
            bound_ends += start.iter().chain(&end).count();
            if start.is_some() == targets(&object)[0].is_some()
                && end.is_some() == targets(&object)[1].is_some()
            {
                let loose = connector::reroute(&object, start, end, &drawing::Estimate);
                assert!(
                    loose.is_none() || (start, end) == (None, None),
                    "seed {seed}: an arrow is loose"
                );
            }
        }
        while ann.client.can_undo() {
            ann.run(Command::Undo);
        }
        assert_eq!(ann.objects(), [], "seed {seed}");
    }
    assert!(bound_ends > 20, "hardly any arrow was bound, so following went untested");
}
