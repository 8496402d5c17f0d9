use super::*;

#[test]
fn a_flick_erases_what_lies_between_its_samples_in_one_undo_step() {
    let mut ann = Person::new();
    let strokes = [100.0, 200.0, 900.0].map(|x| ann.make(Tool::Pen, &[(x, 100.0), (x, 300.0)]));
    ann.take(Tool::Eraser);
    ann.press((50.0, 200.0));
    ann.move_to((400.0, 200.0));
    assert_eq!((ann.overlay().hidden.len(), ann.objects().len()), (2, 3));
    ann.release((400.0, 200.0));
    assert_eq!(ann.ids(), [strokes[2]]);
    ann.run(Command::Undo);
    assert_eq!(ann.ids(), strokes);
}

#[test]
fn rubbing_out_part_of_a_stroke_leaves_its_ends_where_they_were_stacked() {
    let mut ann = Person::new();
    let stroke = ann.make(Tool::Pen, &[(100.0, 200.0), (500.0, 200.0)]);
    let shape = ann.box_at((250.0, 150.0));
    ann.take(Tool::Eraser);
    ann.run(Command::SetStyle(Property::EraseParts, 1));
    ann.drag(&[(300.25, 100.0), (300.25, 300.0)]);
    let [left, right, top] = ann.ids()[..] else { panic!("{:?}", ann.objects()) };
    let mut pieces = [ann.points(left), ann.points(right)];
    pieces.sort();
    assert_eq!(pieces, [[(100, 200), (291, 200)], [(310, 200), (500, 200)]]);
    assert_eq!(top, shape);
    ann.run(Command::Undo);
    assert_eq!(ann.ids(), [stroke, shape]);
}

#[test]
fn rubbing_along_a_whole_stroke_or_on_a_dot_leaves_no_crumbs() {
    let mut ann = Person::new();
    ann.make(Tool::Pen, &[(100.0, 200.0), (120.0, 202.0), (140.0, 200.0)]);
    ann.make(Tool::Pen, &[(180.0, 200.0)]);
    ann.take(Tool::Eraser);
    ann.run(Command::SetStyle(Property::EraseParts, 1));
    ann.drag(&[(90.0, 200.0), (115.0, 200.0), (130.0, 200.0), (200.0, 200.0)]);
    assert_eq!(ann.objects(), []);
}

#[test]
fn erasing_on_a_note_takes_the_ink_and_only_a_tap_takes_the_note() {
    let mut ann = Person::new();
    let note = ann.make(Tool::Note, &[(300.0, 300.0)]);
    ann.make(Tool::Pen, &[(280.0, 300.0), (320.0, 300.0)]);
    ann.take(Tool::Eraser);
    ann.drag(&[(300.0, 260.0), (300.0, 340.0)]);
    assert_eq!(ann.ids(), [note]);
    ann.click((300.0, 260.0));
    assert_eq!(ann.ids(), []);
}

#[test]
fn the_far_end_of_a_pen_erases_but_not_what_is_locked() {
    let mut ann = Person::new();
    let [locked, _] = [100.0, 200.0].map(|x| ann.make(Tool::Pen, &[(x, 100.0), (x, 300.0)]));
    ann.select(&[locked]);
    ann.run(Command::ToggleLock);
    ann.take(Tool::Pen);
    ann.pointer = Pointer { device: Device::Pen, button: Button::Eraser, ..ann.pointer };
    ann.drag(&[(50.0, 200.0), (400.0, 200.0)]);
    assert_eq!((ann.ids(), ann.editor.tool()), (vec![locked], Tool::Pen));
}
