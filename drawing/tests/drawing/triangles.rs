use crate::*;
use drawing::text::TextBox;
use drawing::{Picture, connector, geometry, hit};
use kurbo::Point;
use protocol::board::Text;
use protocol::board::style::{Corners, Roughness, Route};

fn triangle(flip_y: bool, angle: f64, style: impl FnOnce(Change) -> Change) -> Object {
    let placement =
        Placement { flip_y, angle, ..Placement::upright(10.0, 20.0, 200.0, 100.0, 0.0) };
    shape(Kind::Triangle, [0.0; 4], |plain| style(plain.set(&placement)))
}

fn file_with(object: &Object) -> Value {
    exported(&Imported { changes: vec![object.clone().into()], ..Imported::default() })
}

#[test]
fn a_triangle_is_hit_and_bound_by_its_sides() {
    let (up, down) = (triangle(false, 0.0, |it| it), triangle(true, 0.0, |it| it));
    let (side, top_left) = (Point::new(60.0, 70.0), Point::new(25.0, 25.0));
    assert!(hit::point(&up, side, 0.0) && !hit::point(&up, Point::new(110.0, 80.0), 5.0));
    assert!(!hit::interior(&up, top_left) && hit::interior(&down, top_left));

    let end = connector::bind(&up, Point::new(58.0, 69.0), 8.0).unwrap();
    assert_eq!(end.anchor, [0.25, 0.5]);
    let points = [Point::new(-200.0, 70.0), side];
    let tip = connector::route(&points, Route::Straight, None, Some((end, &up)))[1];
    assert!(hit::point(&up, tip, 6.0) && !hit::interior(&up, tip));
}

#[test]
fn a_triangle_grows_to_hold_its_label_either_way_up() {
    for flip_y in [false, true] {
        let text = Text::new("one two three four five six seven eight nine ten");
        let grown = triangle(flip_y, 0.0, |it| it.set(&text));
        let label = TextBox::of(&grown, &Estimate).unwrap();
        let kurbo::Rect { x0, y0, x1, y1 } = label.block();
        for corner in [(x0, y0), (x1, y0), (x0, y1), (x1, y1)] {
            assert!(hit::interior(&grown, label.to_board * Point::from(corner)));
        }
    }
}

#[test]
fn a_triangle_of_any_size_paints_within_its_bounds() {
    for [width, height] in [[0.0, 0.0], [0.0, 9.0], [9.0, 0.0], [1e7, 0.004], [80.0, 60.0]] {
        let style = |it: Change| it.set(&Corners::Round).set(&Roughness(2));
        let object = shape(Kind::Triangle, [0.0, 0.0, width, height], style);
        let extent = Picture::of(&object, &Estimate).extent().unwrap();
        assert!(geometry::rect_of(object.bounds().unwrap()).contains_rect(extent));
    }
}

#[test]
fn a_triangle_goes_to_excalidraw_as_a_closed_line_and_comes_back() {
    for (flip_y, angle, corners) in [(false, 0.0, Corners::Sharp), (true, 1.0, Corners::Round)] {
        let before = triangle(flip_y, angle, |it| it.set(&corners).set(&Text::new("A")));
        let file = file_with(&before);
        let line = &file["elements"][0];
        assert_eq!((&line["type"], &line["points"][3]), (&json!("line"), &json!([0, 0])));

        let [after] = &objects(&import(file.to_string().as_bytes()))[..] else { panic!() };
        let own_box = |it: &Object| Placement { bounds: Default::default(), ..it.get_or_default() };
        assert_eq!((after.get(), after.get_or_default()), (Some(Kind::Triangle), corners));
        assert_eq!((own_box(after), after.get::<Text>()), (own_box(&before), before.get()));
        assert_eq!(file_with(after)["elements"][0]["points"], line["points"]);
    }
}

#[test]
fn a_triangle_that_was_bent_in_excalidraw_comes_back_as_a_line() {
    let mut file = file_with(&triangle(false, 0.0, |it| it));
    file["elements"][0]["points"][1] = json!([150, 40]);
    assert_eq!(import(file.to_string().as_bytes()).changes[0].get(), Some(Kind::Line));
}
