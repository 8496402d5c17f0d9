use super::*;

fn finger(id: i32, x: f64, y: f64) -> Pointer {
    Pointer { id, device: Device::Touch, at: Point::new(x, y), ..Pointer::default() }
}

fn corner(person: &Person) -> Point {
    person.editor.camera().board_point(Point::ZERO)
}

#[test]
fn the_wheel_pans_in_pixels_or_lines_and_with_mod_zooms_about_the_pointer() {
    let mut ann = Person::new();
    let (at, modifiers) = (Point::new(200.0, 100.0), Modifiers::default());
    let wheel = Wheel { at, delta: Vec2::new(0.0, 2.0), mode: 0, modifiers };
    ann.input(Input::Wheel(wheel));
    ann.input(Input::Wheel(Wheel { mode: 1, modifiers: SHIFT, ..wheel }));
    assert_eq!(corner(&ann), Point::new(64.0, 2.0));

    let under = ann.editor.camera().board_point(at);
    ann.input(Input::Wheel(Wheel { delta: Vec2::new(0.0, -5000.0), modifiers: MOD, ..wheel }));
    assert!((1.1..1.3).contains(&ann.editor.camera().zoom()));
    assert!(ann.editor.camera().board_point(at).distance(under) < 1e-9);
    assert!(ann.editor.take_user_moved_camera());
}

#[test]
fn space_the_middle_button_and_the_hand_pan_without_drawing() {
    let mut ann = Person::new();
    let path = [(100.0, 100.0), (110.0, 100.0)];
    ann.key(" ");
    ann.drag(&path);
    ann.input(Input::Blur);
    ann.pointer.button = Button::Middle;
    ann.drag(&path);
    ann.pointer.button = Button::Primary;
    ann.key("h");
    ann.drag(&path);
    assert_eq!((corner(&ann), ann.objects()), (Point::new(-30.0, 0.0), vec![]));
    ann.make(Tool::Pen, &path);
}

#[test]
fn a_pinch_zooms_and_leaves_no_mark() {
    let mut ann = Person::new();
    ann.input(Input::PointerDown(finger(1, 400.0, 400.0)));
    ann.input(Input::PointerDown(finger(2, 500.0, 400.0)));
    ann.input(Input::PointerMove(finger(2, 600.0, 400.0)));
    ann.input(Input::PointerUp(finger(1, 400.0, 400.0)));
    ann.wait(100);
    ann.input(Input::PointerUp(finger(2, 600.0, 400.0)));
    let camera = ann.editor.camera();
    assert_eq!((camera.zoom(), ann.objects()), (2.0, vec![]));
    assert_eq!(camera.screen_point(Point::new(400.0, 400.0)), Point::new(400.0, 400.0));
}

#[test]
fn a_second_finger_late_in_a_stroke_keeps_the_stroke() {
    let mut ann = Person::new();
    ann.input(Input::PointerDown(finger(1, 100.0, 100.0)));
    ann.wait(500);
    ann.input(Input::PointerMove(finger(1, 300.0, 100.0)));
    ann.input(Input::PointerDown(finger(2, 500.0, 400.0)));
    assert_eq!(ann.objects().len(), 1);
}

#[test]
fn once_a_pen_is_seen_the_palm_is_ignored_and_fingers_pan() {
    let mut ann = Person::new();
    ann.pointer.device = Device::Pen;
    // The palm lands first, and slides as the hand writes.
    ann.input(Input::PointerDown(finger(7, 600.0, 600.0)));
    ann.press((100.0, 100.0));
    ann.input(Input::PointerMove(finger(7, 650.0, 600.0)));
    ann.input(Input::PointerDown(finger(8, 620.0, 640.0)));
    ann.move_to((150.0, 100.0));
    ann.input(Input::PointerUp(finger(7, 650.0, 600.0)));
    ann.release((150.0, 100.0));
    ann.input(Input::PointerDown(finger(9, 600.0, 600.0)));
    ann.input(Input::PointerMove(finger(9, 660.0, 600.0)));
    assert_eq!(
        (ann.points(ann.ids()[0]), corner(&ann)),
        (vec![(100, 100), (150, 100)], Point::ZERO)
    );

    ann.wait(1000);
    ann.input(Input::PointerDown(finger(10, 600.0, 600.0)));
    ann.input(Input::PointerMove(finger(10, 660.0, 600.0)));
    assert_eq!((ann.objects().len(), corner(&ann)), (1, Point::new(-60.0, 0.0)));
}

#[test]
fn zooming_in_steps_comes_back_to_exactly_one() {
    let mut ann = Person::new();
    ann.run(Command::JumpTo { centre: Point::ZERO, zoom: 0.6 });
    ann.run(Command::ZoomIn);
    ann.run(Command::ZoomIn);
    assert_eq!(ann.editor.camera().zoom(), 1.0);
}

#[test]
fn a_drag_at_the_edge_scrolls_and_takes_the_object_along() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.press((150.0, 130.0));
    ann.move_to((999.0, 130.0));
    (0..60).for_each(|_| ann.wait(16));
    ann.release((999.0, 130.0));
    assert!(corner(&ann).x > 300.0);
    assert_eq!(ann.area(shape)[0], (corner(&ann).x + 949.0).round() as i64);
}

#[test]
fn a_long_press_opens_the_menu_on_what_is_under_it() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.select(&[]);
    ann.input(Input::PointerDown(finger(1, 150.0, 130.0)));
    ann.wait(600);
    assert!(ann.has_selected(&[shape]));
    assert_eq!(ann.requests(), [Request::ContextMenu(Point::new(150.0, 130.0))]);
}

#[test]
fn tab_reads_out_the_objects_in_view_and_then_lets_the_focus_go() {
    let mut ann = Person::new();
    ann.make(Tool::Pen, &[(10.0, 10.0), (20.0, 20.0)]);
    ann.box_at((100.0, 100.0));
    ann.key("Enter");
    ann.type_text("Start\nhere");
    ann.box_at((400.0, 100.0));
    ann.make(Tool::Arrow, &[(150.0, 130.0), (450.0, 130.0)]);
    ann.select(&[]);
    assert_eq!([(); 5].map(|_| ann.key("Tab")), [true, true, true, true, false]);
    let said = [
        "Rectangle: Start here. 1 of 4.",
        "Rectangle. 2 of 4.",
        "Arrow, from Start here, to rectangle. 3 of 4.",
        "Pen stroke. 4 of 4.",
    ];
    assert_eq!(ann.requests(), said.map(|text| Request::Announce(text.into())));
    assert!(ann.key("Tab") && ann.key("Escape") && !ann.key("Tab"));
}
