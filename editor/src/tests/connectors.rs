use super::*;
use drawing::connector::targets;
use protocol::board::style::{EndHead, Route};

/// Two boxes, level with each other, and an arrow between their centres.
pub fn diagram(ann: &mut Person) -> [ObjectId; 3] {
    let [a, b] = [100.0, 500.0].map(|x| ann.box_at((x, 100.0)));
    [a, b, ann.make(Tool::Arrow, &[(150.0, 130.0), (550.0, 130.0)])]
}

#[test]
fn an_arrow_binds_at_both_ends_follows_a_drag_and_is_undone_with_it() {
    let mut ann = Person::new();
    let [a, b, arrow] = diagram(&mut ann);
    assert_eq!(targets(ann.object(arrow)), [Some(a), Some(b)]);
    assert!(ann.get::<EndHead>(arrow).is_some());
    assert_eq!(ann.points(arrow), [(206, 130), (494, 130)]);

    ann.select(&[b]);
    ann.press((550.0, 130.0));
    ann.move_to((150.0, 530.0));
    assert!(ann.overlay().hidden.contains(&arrow), "the arrow follows during the drag");
    ann.release((150.0, 530.0));
    assert_eq!(ann.points(arrow), [(150, 166), (150, 494)]);
    ann.run(Command::Undo);
    assert_eq!(ann.points(arrow), [(206, 130), (494, 130)]);
    assert!(ann.has_selected(&[b]) && ann.client.can_redo());
}

#[test]
fn lines_arrows_with_mod_and_arrows_within_a_shape_stay_free() {
    let mut ann = Person::new();
    let outer = ann.make(Tool::Rectangle, &[(20.0, 20.0), (900.0, 700.0)]);
    let inner = ann.box_at((500.0, 300.0));
    let path = [(200.0, 330.0), (550.0, 330.0)];
    let made = [
        ann.make(Tool::Line, &path),
        ann.holding(MOD, |ann| ann.make(Tool::Arrow, &path)),
        ann.make(Tool::Arrow, &path),
        ann.make(Tool::Arrow, &[(960.0, 600.0), (800.0, 600.0)]),
    ];
    let bound = [[None, None], [None, None], [None, Some(inner)], [None, Some(outer)]];
    assert_eq!(made.map(|id| targets(ann.object(id))), bound);
}

#[test]
fn clicks_add_points_until_a_double_click_enter_or_escape() {
    let endings: [fn(&mut Person); 3] = [
        |ann| ann.click((300.0, 300.0)),
        |ann| assert!(ann.key("Enter")),
        |ann| assert!(ann.key("Escape")),
    ];
    for end in endings {
        let mut ann = Person::new();
        ann.take(Tool::Line);
        for at in [(100.0, 100.0), (300.0, 100.0), (300.0, 300.0)] {
            ann.move_to(at);
            ann.click(at);
        }
        ann.move_to((500.0, 500.0));
        end(&mut ann);
        assert_eq!(ann.points(ann.ids()[0]), [(100, 100), (300, 100), (300, 300)]);
        assert!(!ann.editor.is_busy());
    }
}

#[test]
fn a_line_closes_on_its_first_point_and_can_then_be_filled() {
    let mut ann = Person::new();
    ann.take(Tool::Line);
    for at in [(100.0, 100.0), (300.0, 100.0), (300.0, 300.0), (104.0, 103.0)] {
        ann.click(at);
    }
    assert_eq!(ann.points(ann.ids()[0]), [(100, 100), (300, 100), (300, 300), (100, 100)]);
    assert!(ann.editor.styles(&ann.client).iter().any(|row| row.0 == Property::Fill));
    ann.drag(&[(100.0, 100.0), (50.0, 200.0)]);
    assert_eq!(ann.points(ann.ids()[0]), [(50, 200), (300, 100), (300, 300), (50, 200)]);
}

#[test]
fn an_end_is_dragged_off_one_shape_and_onto_another() {
    let mut ann = Person::new();
    let other = ann.box_at((100.0, 500.0));
    let [a, _, arrow] = diagram(&mut ann);
    ann.drag(&[(494.0, 130.0), (700.0, 400.0)]);
    assert_eq!((targets(ann.object(arrow)), ann.points(arrow)[1]), ([Some(a), None], (700, 400)));
    ann.drag(&[(700.0, 400.0), (150.0, 530.0)]);
    assert_eq!(targets(ann.object(arrow)), [Some(a), Some(other)]);
    assert_eq!(ann.points(arrow), [(150, 166), (150, 494)]);
}

#[test]
fn the_middle_handle_adds_a_bend_that_takes_the_label_and_goes_when_straightened() {
    let mut ann = Person::new();
    let [.., arrow] = diagram(&mut ann);
    ann.drag(&[(350.0, 130.0), (350.0, 330.0)]);
    let [start, bend, _] = ann.points(arrow)[..] else { panic!("no bend was added") };
    assert!(bend == (350, 330) && start.1 > 160, "the start turns to face the bend");
    ann.double_click((350.0, 330.0));
    assert_eq!(ann.editor.text_field(&ann.client).map(|field| field.id), Some(arrow));
    ann.key("Escape");
    ann.drag(&[(350.0, 330.0), (350.0, 165.0)]);
    assert_eq!(ann.points(arrow), [(206, 130), (494, 130)]);
}

#[test]
fn an_arrow_dragged_alone_lets_go_but_with_one_shape_keeps_both() {
    let mut ann = Person::new();
    let [a, b, arrow] = diagram(&mut ann);
    ann.select(&[a, arrow]);
    ann.drag(&[(130.0, 100.0), (130.0, 400.0)]);
    assert_eq!(targets(ann.object(arrow)), [Some(a), Some(b)]);
    assert!(ann.points(arrow)[1].1 < 180);
    ann.run(Command::Undo);
    ann.select(&[arrow]);
    ann.drag(&[(280.0, 130.0), (280.0, 430.0)]);
    assert_eq!((targets(ann.object(arrow)), ann.points(arrow)[0].1), ([None, None], 430));
}

#[test]
fn an_elbowed_arrow_stays_square_as_its_shape_moves_and_straightens_again() {
    let mut ann = Person::new();
    let [_, b, arrow] = diagram(&mut ann);
    ann.run(Command::SetStyle(Property::Route, Route::Elbowed as u32));
    ann.select(&[b]);
    ann.drag(&[(550.0, 130.0), (750.0, 430.0)]);
    let points = ann.points(arrow);
    assert!(points.len() > 2 && points.windows(2).all(|p| p[0].0 == p[1].0 || p[0].1 == p[1].1));
    ann.select(&[arrow]);
    ann.run(Command::SetStyle(Property::Route, Route::Straight as u32));
    assert_eq!(ann.points(arrow).len(), 2);
    ann.run(Command::SetStyle(Property::Route, Route::Curved as u32));
    assert_eq!(ann.points(arrow).len(), 3);
}

#[test]
fn a_double_click_takes_a_point_out_of_a_line() {
    let mut ann = Person::new();
    let line = ann.make(Tool::Line, &[(100.0, 100.0), (500.0, 100.0)]);
    ann.drag(&[(300.0, 100.0), (300.0, 300.0)]);
    assert_eq!(ann.points(line).len(), 3);
    ann.double_click((300.0, 300.0));
    assert_eq!(ann.points(line), [(100, 100), (500, 100)]);
}

#[test]
fn an_arrow_that_another_program_routed_is_left_alone_by_a_recolouring_and_an_undone_move() {
    let mut ann = Person::new();
    let [a, _, arrow] = diagram(&mut ann);
    let theirs = [Point::new(215.0, 120.0), Point::new(490.0, 140.0)];
    ann.wait(10_000);
    let routed = connector::place(ann.object(arrow), &theirs, &drawing::Estimate);
    ann.client.commit(vec![routed.set(&protocol::board::Foreign("{}".into()))]).unwrap();
    ann.select(&[a]);
    ann.run(Command::SetStyle(Property::Fill, 0xffec_99ff));
    ann.drag(&[(150.0, 130.0), (150.0, 530.0)]);
    ann.run(Command::Undo);
    assert_eq!(ann.points(arrow), [(215, 120), (490, 140)]);
}

#[test]
fn two_shapes_are_picked_and_connected_by_keyboard() {
    let mut ann = Person::new();
    let [a, _, c] = [100.0, 300.0, 500.0].map(|x| ann.box_at((x, 100.0)));
    ann.select(&[]);
    ann.key("Tab");
    ann.holding(SHIFT, |ann| ann.key("Enter"));
    ann.key("Tab");
    ann.key("Tab");
    assert!(ann.has_selected(&[a, c]));
    ann.key("c");
    assert_eq!(targets(ann.object(ann.editor.selection()[0])), [Some(a), Some(c)]);
}

#[test]
fn undo_while_clicking_out_an_arrow_takes_back_one_point() {
    let mut ann = Person::new();
    ann.take(Tool::Arrow);
    let clicks = [(100.0, 100.0), (300.0, 150.0), (420.0, 400.0), (610.0, 480.0)];
    clicks.into_iter().for_each(|at| ann.click(at));
    ann.run(Command::Undo);
    ann.key("Enter");
    assert_eq!(ann.points(ann.ids()[0]), [(100, 100), (300, 150), (420, 400)]);
}

#[test]
fn an_arrow_that_is_drawn_with_curved_chosen_curves() {
    let mut ann = Person::new();
    ann.take(Tool::Arrow);
    ann.run(Command::SetStyle(Property::Route, protocol::board::style::Route::Curved as u32));
    ann.drag(&[(100.0, 300.0), (500.0, 300.0)]);
    assert_eq!(ann.points(ann.ids()[0]), [(100, 300), (300, 240), (500, 300)]);
}
