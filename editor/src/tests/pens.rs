use super::*;
use protocol::board::Path;
use protocol::board::style::{Color, StrokeColor, StrokeWidth};

const WOBBLY: [At; 4] = [(100.0, 100.0), (200.0, 104.0), (300.0, 97.0), (400.0, 106.0)];

fn strokes(person: &Person) -> Vec<Object> {
    person.client.objects_in(Bounds::EVERYWHERE).into_iter().cloned().collect()
}

/// The fingers land 60 pixels apart, slide, and lift after a while.
fn tap(person: &mut Person, fingers: i32, slide: f64, millis: Millis) {
    let finger = |id: i32, y| {
        let at = Point::new(500.0 + 60.0 * f64::from(id), y);
        Pointer { id, at, device: Device::Touch, ..Pointer::default() }
    };
    (0..fingers).for_each(|id| _ = person.input(Input::PointerDown(finger(id, 500.0))));
    (0..fingers).for_each(|id| _ = person.input(Input::PointerMove(finger(id, 500.0 + slide))));
    person.wait(millis);
    (0..fingers).for_each(|id| _ = person.input(Input::PointerUp(finger(id, 500.0 + slide))));
    person.wait(1000);
}

#[test]
fn a_pen_that_rests_straightens_its_line_unless_it_moves_on() {
    for (rest, further, points) in [(700, None, 2), (300, None, 4), (700, Some((420.0, 200.0)), 5)]
    {
        let mut ann = Person::new();
        ann.press(WOBBLY[0]);
        WOBBLY[1..].iter().for_each(|&at| ann.move_to(at));
        ann.wait(rest);
        further.into_iter().for_each(|at| ann.move_to(at));
        ann.release(further.unwrap_or(WOBBLY[3]));
        assert_eq!(strokes(&ann)[0].get_or_default::<Path>().points().len(), points);
    }
}

#[test]
fn two_fingers_undo_and_three_redo_but_a_pan_or_a_rest_does_neither() {
    let mut ann = Person::new();
    ann.drag(&WOBBLY);
    tap(&mut ann, 2, 30.0, 0);
    tap(&mut ann, 2, 2.0, 600);
    tap(&mut ann, 4, 2.0, 0);
    assert_eq!(strokes(&ann).len(), 1);
    tap(&mut ann, 2, 2.0, 50);
    assert_eq!(strokes(&ann).len(), 0);
    tap(&mut ann, 3, 2.0, 50);
    assert_eq!(strokes(&ann).len(), 1);
}

#[test]
fn the_hand_that_holds_a_pen_undoes_nothing() {
    let mut ann = Person::new();
    ann.pointer.device = Device::Pen;
    ann.drag(&WOBBLY);
    ann.move_to((450.0, 450.0));
    tap(&mut ann, 2, 0.0, 50);
    assert_eq!(strokes(&ann).len(), 1);
}

#[test]
fn each_quick_pen_keeps_its_own_colour_and_width() {
    let mut ann = Person::new();
    ann.run(Command::UsePen(Some(1)));
    ann.run(Command::SetStyle(Property::Stroke, 0x2f9e_44ff));
    ann.run(Command::SetStyle(Property::Width, 3));
    for _ in 0..PENS {
        ann.run(Command::UsePen(None));
        ann.drag(&WOBBLY);
    }
    let style =
        |it: &Object| (it.get_or_default::<StrokeColor>().0, it.get_or_default::<StrokeWidth>().0);
    let expected = [(Color(0x1971_c2ff), 3.0), (Color::INK, 3.0), (Color(0x2f9e_44ff), 12.0)];
    assert_eq!(Vec::from_iter(strokes(&ann).iter().map(style)), expected);
}
