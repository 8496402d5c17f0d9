use super::*;
use protocol::board::Path;
use protocol::board::style::{Brush, StrokeColor, StrokeWidth};

#[test]
fn small_quick_letters_all_appear_and_a_v_keeps_its_corner() {
    let mut ann = Person::new();
    ann.pointer = Pointer { device: Device::Pen, pressure: 0.3, ..ann.pointer };
    // Two dots this close in time and place would be a double click to any other tool.
    for dot in [(50.0, 50.0), (52.0, 50.0)] {
        ann.press(dot);
        ann.release(dot);
    }
    ann.drag(&[(60.0, 50.0), (62.0, 56.0), (64.0, 50.0)]);
    let strokes: Vec<_> = ann.ids().into_iter().map(|id| ann.points(id)).collect();
    assert_eq!(strokes, [vec![(50, 50)], vec![(52, 50)], vec![(60, 50), (62, 56), (64, 50)]]);
}

#[test]
fn pressure_is_kept_only_from_a_pen_that_measures_it() {
    let pressures = |device, pressure| {
        let mut ann = Person::new();
        ann.pointer = Pointer { device, pressure, ..ann.pointer };
        let id = ann.make(Tool::Pen, &[(0.0, 0.0), (30.0, 30.0)]);
        let path = ann.get::<Path>(id).unwrap();
        path.points().iter().map(|point| point.pressure).collect::<Vec<_>>()
    };
    assert_eq!(pressures(Device::Pen, 1.0), [Some(1.0); 2]);
    assert_eq!(pressures(Device::Pen, 0.5), [None; 2]);
    assert_eq!(pressures(Device::Mouse, 0.5), [None; 2]);
}

#[test]
fn ink_shows_at_once_and_escape_drops_it() {
    let mut ann = Person::new();
    ann.press((10.0, 10.0));
    ann.move_to((40.0, 40.0));
    assert_eq!((ann.overlay().objects.len(), ann.objects().len()), (1, 0));
    ann.key("Escape");
    ann.release((50.0, 50.0));
    assert_eq!((ann.overlay().objects.len(), ann.objects().len()), (0, 0));
}

#[test]
fn ink_survives_a_stray_key_a_lost_release_and_a_cancelled_pen() {
    let mut ann = Person::new();
    ann.pointer.device = Device::Pen;
    ann.press((10.0, 10.0));
    ann.key("r");
    ann.move_to((40.0, 40.0));
    ann.press((100.0, 10.0));
    ann.input(Input::ContextMenu(Point::new(100.0, 10.0)));
    ann.move_to((140.0, 40.0));
    ann.input(Input::PointerCancel(ann.pointer.id));
    let strokes: Vec<_> = ann.ids().into_iter().map(|id| ann.points(id)).collect();
    assert_eq!(strokes, [[(10, 10), (40, 40)], [(100, 10), (140, 40)]]);
}

#[test]
fn a_very_long_stroke_is_made_in_pieces_that_meet_and_undo_together() {
    let mut ann = Person::new();
    let path: Vec<_> = (0..7000).map(|i| (f64::from(i % 2) * 900.0, f64::from(i) / 10.0)).collect();
    ann.drag(&path);
    let pieces: Vec<_> = ann.ids().into_iter().map(|id| ann.points(id)).collect();
    assert_eq!(pieces.iter().map(Vec::len).sum::<usize>(), 7000 + pieces.len() - 1);
    assert!(pieces.len() > 1 && pieces.windows(2).all(|pair| pair[0].last() == pair[1].first()));
    ann.run(Command::Undo);
    assert!(ann.objects().is_empty());
}

#[test]
fn ink_a_billion_units_out_is_the_same_as_at_the_origin() {
    let written = |centre: Point| {
        let mut ann = Person::new();
        ann.run(Command::JumpTo { centre, zoom: 4.0 });
        let id = ann.make(Tool::Pen, &[(500.0, 400.0), (501.25, 403.5), (507.75, 399.0)]);
        connector::points(ann.object(id)).iter().map(|&at| at - centre).collect::<Vec<_>>()
    };
    assert_eq!(written(Point::new(1e9, -1e9)), written(Point::ZERO));
}

#[test]
fn the_pen_stays_visible_far_out() {
    let mut ann = Person::new();
    ann.run(Command::JumpTo { centre: Point::ZERO, zoom: 0.001 });
    let id = ann.make(Tool::Pen, &[(0.0, 0.0), (30.0, 30.0)]);
    assert!(ann.get::<StrokeWidth>(id).unwrap().0 * 0.001 > 0.5);
}

#[test]
fn shift_rules_a_level_highlight_in_a_colour_of_its_own() {
    let mut ann = Person::new();
    ann.run(Command::SetStyle(Property::Stroke, 0xe031_31ff));
    let path = [(100.0, 100.0), (150.0, 130.0), (300.0, 104.0)];
    let id = ann.holding(SHIFT, |ann| ann.make(Tool::Highlighter, &path));
    assert_eq!(ann.points(id), [(100, 100), (300, 100)]);
    assert_eq!(ann.get(id), Some(Brush::Highlighter));
    assert_ne!(ann.get::<StrokeColor>(id).unwrap().0.0, 0xe031_31ff);
}

#[test]
fn the_laser_fades_and_leaves_nothing() {
    let mut ann = Person::new();
    ann.key("k");
    ann.press((10.0, 10.0));
    ann.move_to((90.0, 90.0));
    ann.release((90.0, 90.0));
    assert!(!ann.overlay().marks.is_empty());
    ann.wait(2000);
    assert!(ann.overlay().marks.is_empty() && !ann.client.can_undo());
}
