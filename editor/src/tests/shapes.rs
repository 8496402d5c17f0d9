use super::*;
use protocol::board::style::{Color, Dash, FillColor, Opacity, StrokeColor};
use protocol::board::{Hyperlink, ParentFrame};

#[test]
fn each_shape_is_dragged_out_from_any_corner_and_then_selected() {
    let tools = [
        (Tool::Rectangle, Kind::Rectangle),
        (Tool::Ellipse, Kind::Ellipse),
        (Tool::Diamond, Kind::Diamond),
        (Tool::Triangle, Kind::Triangle),
        (Tool::Frame, Kind::Frame),
    ];
    for (tool, kind) in tools {
        let mut ann = Person::new();
        let id = ann.make(tool, &[(300.0, 250.0), (100.0, 100.0)]);
        assert_eq!((ann.get(id), ann.area(id)), (Some(kind), [100, 100, 300, 250]));
        assert!(ann.has_selected(&[id]) && ann.editor.tool() == Tool::Select);
    }
}

#[test]
fn shift_makes_a_square_and_alt_grows_from_the_centre() {
    let path = [(200.0, 200.0), (300.0, 240.0)];
    for (held, area) in [(SHIFT, [200, 200, 300, 300]), (ALT, [100, 160, 300, 240])] {
        let mut ann = Person::new();
        let id = ann.holding(held, |ann| ann.make(Tool::Rectangle, &path));
        assert_eq!(ann.area(id), area);
    }
}

#[test]
fn a_kept_tool_makes_a_shape_with_each_click() {
    let mut ann = Person::new();
    ann.run(Command::ToggleKeepTool);
    let first = ann.make(Tool::Ellipse, &[(200.0, 200.0)]);
    ann.click((600.0, 600.0));
    assert_eq!((ann.area(first), ann.objects().len()), ([120, 160, 280, 240], 2));
}

#[test]
fn the_keyboard_alone_builds_a_labelled_flow() {
    let mut ann = Person::new();
    for key in ["r", "Enter", "Enter"] {
        ann.key(key);
    }
    ann.type_text("Ask");
    ann.key("Escape");
    let first = ann.editor.selection()[0];
    ann.holding(MOD, |ann| ann.key("ArrowRight"));
    ann.select(&[first]);
    ann.holding(MOD, |ann| ann.key("ArrowRight"));
    let [_, second, arrow, third, _] = ann.ids()[..] else { panic!("{:?}", ann.objects()) };
    assert_eq!((ann.text(first), ann.text(second)), ("Ask".into(), String::new()));
    assert_eq!([ann.area(second), ann.area(third)], [[680, 360, 840, 440], [680, 490, 840, 570]]);
    assert_eq!(ann.points(arrow), [(586, 400), (674, 400)]);

    ann.holding(Modifiers { shift: true, ..ALT }, |ann| ann.key("ArrowRight"));
    assert_eq!(ann.area(third), [680, 490, 850, 570]);
    (0..6).for_each(|_| assert!(ann.key(">")));
    assert_eq!(ann.area(third)[3] - ann.area(third)[1], 170);
}

#[test]
fn a_frame_takes_in_what_it_surrounds_carries_it_and_lets_it_go() {
    let mut ann = Person::new();
    let [inside, outside] = [(150.0, 150.0), (700.0, 150.0)].map(|at| ann.box_at(at));
    let frame = ann.make(Tool::Frame, &[(100.0, 100.0), (400.0, 400.0)]);
    assert_eq!((ann.text(frame), ann.get(inside)), ("Frame 1".into(), Some(ParentFrame(frame))));
    let later = ann.make(Tool::Pen, &[(200.0, 300.0), (220.0, 320.0)]);

    ann.take(Tool::Select);
    ann.drag(&[(100.0, 250.0), (100.0, 550.0)]);
    assert_eq!([inside, later, outside].map(|id| ann.area(id)[1]), [450, 600, 150]);

    ann.select(&[inside]);
    ann.drag(&[(200.0, 480.0), (800.0, 680.0)]);
    assert_eq!(ann.get::<ParentFrame>(inside), None);
    ann.select(&[frame]);
    ann.key("Delete");
    assert_eq!(ann.ids(), [inside, outside, later]);
}

#[test]
fn the_panel_shows_what_applies_and_where_the_selection_differs() {
    let mut ann = Person::new();
    let rows = |ann: &Person| ann.editor.styles(&ann.client);
    let properties = |ann: &Person| rows(ann).into_iter().map(|row| row.0).collect::<Vec<_>>();
    assert_eq!(
        properties(&ann),
        [Property::Stroke, Property::Width, Property::Brush, Property::Opacity]
    );
    let plain = ann.box_at((100.0, 100.0));
    let dashed = ann.box_at((300.0, 100.0));
    assert!(!properties(&ann).contains(&Property::FillStyle));
    ann.run(Command::SetStyle(Property::Dash, Dash::Dashed as u32));
    ann.run(Command::SetStyle(Property::Fill, 0xffec_99ff));
    assert!(properties(&ann).contains(&Property::FillStyle));
    ann.select(&[plain, dashed]);
    assert!(
        rows(&ann).contains(&(Property::Dash, None))
            && rows(&ann).contains(&(Property::Width, Some(1)))
    );
    ann.select(&[]);
    assert_eq!(rows(&ann), []);
}

#[test]
fn a_style_goes_only_to_what_it_suits_and_carries_over_to_the_next_shape() {
    let mut ann = Person::new();
    let stroke = ann.make(Tool::Pen, &[(10.0, 10.0), (40.0, 40.0)]);
    let shape = ann.box_at((100.0, 100.0));
    ann.select(&[stroke, shape]);
    ann.run(Command::SetStyle(Property::Fill, 0xa5d8_ffff));
    ann.run(Command::SetStyle(Property::Stroke, 0x1971_c2ff));
    let next = ann.make(Tool::Ellipse, &[(500.0, 500.0)]);
    let fill = Some(FillColor(Color(0xa5d8_ffff)));
    assert_eq!([stroke, shape, next].map(|id| ann.get(id)), [None, fill, fill]);
    assert_eq!([stroke, next].map(|id| ann.get(id)), [Some(StrokeColor(Color(0x1971_c2ff))); 2]);
}

#[test]
fn one_drag_of_a_slider_is_one_undo_step() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    for percent in [90, 80, 70] {
        ann.editor.run(&mut ann.client, ann.now, Command::SetStyle(Property::Opacity, percent));
        ann.wait(50);
    }
    assert_eq!(ann.get(shape), Some(Opacity(70)));
    ann.run(Command::Undo);
    assert_eq!(ann.get::<Opacity>(shape), None);
}

#[test]
fn only_web_and_mail_links_open() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    for (address, opens) in [
        ("HTTPS://example.org/a", true),
        ("mailto:a@example.org", true),
        ("javascript:alert(1)", false),
        (" JaVaScRiPt:alert(1)//https://", false),
        ("data:text/html,<b>", false),
    ] {
        ann.client.commit(vec![Change::new(shape).set(&Hyperlink(address.into()))]).unwrap();
        ann.holding(MOD, |ann| ann.click((130.0, 100.0)));
        let [request] = &ann.requests()[..] else { panic!("{address} got no one reply") };
        assert_eq!(matches!(request, Request::OpenLink(_)), opens, "{address}");
    }
}

#[test]
fn a_link_is_added_changed_and_removed() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    let mut shown = "";
    for address in ["https://example.org", "mailto:a@example.org", ""] {
        ann.holding(MOD, |ann| ann.key("k"));
        assert_eq!(ann.requests(), [Request::EditLink(shown.into())]);
        ann.run(Command::SetLink(address.into()));
        shown = address;
    }
    assert_eq!(ann.get::<Hyperlink>(shape), None);
    ann.run(Command::Undo);
    assert_eq!(ann.get(shape), Some(Hyperlink("mailto:a@example.org".into())));
}

#[test]
fn a_link_to_this_board_is_stored_as_a_place_and_followed_without_leaving() {
    let mut ann = Person::new();
    let (shape, Config { board, key, .. }) =
        (ann.box_at((100.0, 100.0)), ann.client.config().clone());
    let place = format!("http://lab/b/{board}#at=9000.00,-40.00,2");
    let whole = place.replace('#', &format!("#key={key}&"));
    for pasted in [&whole, &whole.replace(&key.to_string(), &key.to_string()[1..]), &place] {
        ann.run(Command::SetLink(pasted.clone()));
        assert_eq!(ann.get(shape), Some(Hyperlink(place.clone())));
    }

    // As an earlier version stored it.
    ann.client.commit(vec![Change::new(shape).set(&Hyperlink(whole))]).unwrap();
    let copied = ann.editor.copy(&ann.client);
    ann.run(Command::OpenLink);
    let camera = ann.editor.camera();
    assert_eq!((camera.centre(), camera.zoom()), ((9000.0, -40.0).into(), 2.0));
    assert!(!ann.requests().iter().any(|request| matches!(request, Request::OpenLink(_))));
    ann.editor.paste(&mut ann.client, ann.now, &copied, None);
    assert_eq!(ann.get(ann.editor.selection()[0]), Some(Hyperlink(place)));
}

#[test]
fn a_triangle_takes_a_label_and_an_arrow_which_follows_its_tip_when_it_is_flipped() {
    let mut ann = Person::new();
    ann.key("g");
    ann.drag(&[(100.0, 100.0), (400.0, 300.0)]);
    let triangle = ann.ids()[0];
    ann.key("Enter");
    ann.type_text("Yield");
    ann.key("Escape");
    assert_eq!((ann.get(triangle), ann.text(triangle)), (Some(Kind::Triangle), "Yield".into()));

    let arrow = ann.make(Tool::Arrow, &[(700.0, 270.0), (250.0, 270.0)]);
    assert_eq!(connector::targets(ann.object(arrow)), [None, Some(triangle)]);
    let at_the_base = ann.points(arrow)[1].0;
    ann.select(&[triangle]);
    ann.run(Command::Flip(Axis::Vertical));
    assert!(ann.get::<Placement>(triangle).unwrap().flip_y);
    assert!(connector::is_attached(ann.object(arrow), None, Some(ann.object(triangle))));
    assert_ne!(ann.points(arrow)[1].0, at_the_base);
}
