use super::*;
use protocol::board::style::FontSize;
use std::f64::consts::FRAC_PI_2;

#[test]
fn clicks_select_add_and_let_go() {
    let mut ann = Person::new();
    let [a, b] = [(100.0, 100.0), (400.0, 100.0)].map(|at| ann.box_at(at));
    ann.click((130.0, 100.0));
    assert!(ann.has_selected(&[a]));
    ann.holding(SHIFT, |ann| ann.click((430.0, 100.0)));
    assert!(ann.has_selected(&[a, b]));
    ann.holding(SHIFT, |ann| ann.click((130.0, 100.0)));
    assert!(ann.has_selected(&[b]));
    ann.click((700.0, 700.0));
    assert!(ann.has_selected(&[]));
    ann.click((150.0, 130.0));
    assert!(ann.has_selected(&[a]), "a click inside a hollow shape selects it");
}

#[test]
fn a_box_takes_what_it_surrounds_even_from_inside_a_hollow_shape() {
    let mut ann = Person::new();
    ann.make(Tool::Rectangle, &[(20.0, 20.0), (900.0, 700.0)]);
    let [inside, _half_in] = [(100.0, 100.0), (280.0, 200.0)].map(|at| ann.box_at(at));
    ann.select(&[]);
    ann.drag(&[(60.0, 60.0), (320.0, 300.0)]);
    assert!(ann.has_selected(&[inside]));
    ann.click((600.0, 600.0));
    assert!(ann.has_selected(&[]));
}

#[test]
fn a_lasso_takes_what_its_loop_holds_and_not_what_its_box_does() {
    let mut ann = Person::new();
    let [held, _] =
        [(120.0, 120.0), (380.0, 380.0)].map(|(x, y)| ann.make(Tool::Pen, &[(x, y), (x + 9.0, y)]));
    ann.take(Tool::Lasso);
    ann.drag(&[(100.0, 100.0), (400.0, 100.0), (100.0, 400.0)]);
    assert!(ann.has_selected(&[held]));
}

#[test]
fn a_drag_is_a_draft_until_it_ends_and_escape_puts_it_back() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.press((150.0, 130.0));
    ann.move_to((350.0, 330.0));
    assert_eq!((ann.overlay().hidden, ann.area(shape)[0]), (vec![shape], 100));
    assert_eq!(extent(&ann.overlay().objects[0]).x0, 300.0);
    ann.key("Escape");
    ann.release((350.0, 330.0));
    assert_eq!((ann.overlay().hidden, ann.area(shape)[0]), (vec![], 100));
    ann.holding(SHIFT, |ann| ann.drag(&[(130.0, 100.0), (330.0, 140.0)]));
    assert_eq!(ann.area(shape), [300, 100, 400, 160]);
}

#[test]
fn alt_drags_a_copy_and_leaves_the_original() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.holding(ALT, |ann| ann.drag(&[(150.0, 130.0), (300.0, 200.0), (450.0, 330.0)]));
    let [original, copy] = ann.ids()[..] else { panic!("{:?}", ann.objects()) };
    assert_eq!((original, ann.area(shape)[0], ann.area(copy)[0]), (shape, 100, 400));
    assert!(ann.has_selected(&[copy]));
}

#[test]
fn a_drag_snaps_to_neighbours_to_even_gaps_and_to_the_grid_unless_mod_is_held() {
    let mut ann = Person::new();
    ann.box_at((100.0, 100.0));
    ann.box_at((250.0, 100.0));
    let shape = ann.box_at((600.0, 400.0));
    ann.press((650.0, 430.0));
    ann.move_to((453.0, 134.0));
    assert!(ann.overlay().marks.iter().any(|mark| mark.stroke == Some(Paint::Guide)));
    ann.release((453.0, 134.0));
    assert_eq!(ann.area(shape), [400, 100, 500, 160]);
    ann.holding(MOD, |ann| ann.drag(&[(450.0, 130.0), (480.0, 130.0), (453.0, 134.0)]));
    assert_eq!(ann.area(shape), [403, 104, 503, 164]);
    ann.run(Command::ToggleGrid);
    ann.drag(&[(450.0, 130.0), (670.0, 533.0)]);
    assert_eq!(ann.area(shape), [620, 500, 720, 560]);
}

#[test]
fn corners_and_sides_resize_about_the_far_side_or_the_centre() {
    let none = Modifiers::default();
    for (held, from, to, area) in [
        (none, (205.0, 165.0), (305.0, 185.0), [100, 100, 300, 180]),
        (none, (95.0, 130.0), (45.0, 300.0), [50, 100, 200, 160]),
        (SHIFT, (205.0, 165.0), (305.0, 225.0), [100, 100, 300, 220]),
        (ALT, (205.0, 130.0), (225.0, 130.0), [80, 100, 220, 160]),
        (none, (205.0, 130.0), (55.0, 130.0), [50, 100, 100, 160]),
    ] {
        let mut ann = Person::new();
        let shape = ann.box_at((100.0, 100.0));
        ann.holding(held, |ann| ann.drag(&[from, to]));
        assert_eq!(ann.area(shape), area, "{from:?} to {to:?}");
    }
}

#[test]
fn scaling_a_diagram_scales_its_words_and_never_rewrites_its_ink() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.key("Enter");
    ann.type_text("Hi");
    let stroke = ann.make(Tool::Pen, &[(250.0, 250.0), (300.0, 300.0)]);
    let written = ann.object(stroke).stamp(protocol::board::Path::TAG);
    ann.select(&[shape, stroke]);
    ann.drag(&[(305.0, 305.0), (505.0, 505.0)]);
    assert_eq!((ann.area(shape), ann.get(shape)), ([100, 100, 300, 220], Some(FontSize(40.0))));
    assert_eq!(ann.points(stroke), [(400, 400), (500, 500)]);
    assert_eq!(ann.object(stroke).stamp(protocol::board::Path::TAG), written);
}

#[test]
fn a_turned_shape_clicks_into_a_right_angle_and_resizes_along_its_own_sides() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.drag(&[(150.0, 71.0), (400.0, 134.0)]);
    assert!((ann.get::<Placement>(shape).unwrap().angle - FRAC_PI_2).abs() < 1e-6);
    assert_eq!(ann.area(shape), [120, 80, 180, 180]);
    assert!(ann.object(shape).bounds().unwrap().contains(Bounds::new(120, 80, 180, 180)));
    ann.drag(&[(150.0, 185.0), (150.0, 285.0)]);
    assert_eq!(ann.area(shape), [120, 80, 180, 280]);
}

#[test]
fn a_held_arrow_key_is_one_undo_step() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.key("ArrowRight");
    ann.holding(SHIFT, |ann| ann.key("ArrowDown"));
    assert_eq!(ann.area(shape), [101, 110, 201, 170]);
    ann.holding(MOD, |ann| ann.key("z"));
    assert_eq!(ann.area(shape), [100, 100, 200, 160]);
}

#[test]
fn nudges_of_less_than_a_unit_take_the_bounds_along() {
    let mut ann = Person::new();
    ann.run(Command::JumpTo { centre: Point::ZERO, zoom: 32.0 });
    let shape = ann.box_at((100.0, 100.0));
    (0..80).for_each(|_| assert!(ann.key("ArrowRight")));
    let bounds = drawing::geometry::rect_of(ann.object(shape).bounds().unwrap());
    assert!(bounds.contains_rect(extent(ann.object(shape))) && bounds.width() < 7.0);
}
