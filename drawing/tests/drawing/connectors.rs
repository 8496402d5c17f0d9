use crate::*;
use drawing::connector::{self, bind, reroute};
use drawing::geometry::upright_box;
use kurbo::{Point, Rect};
use protocol::board::style::Route;
use protocol::board::{EndBinding, StartBinding};

fn area(of: &Object) -> Rect {
    upright_box(&of.get().unwrap())
}

/// An arrow from the centre of one shape to the centre of another, routed.
fn between(from: &Object, to: &Object, route: Route) -> Object {
    let [start, end] = [from, to].map(|shape| bind(shape, area(shape).center(), 8.0).unwrap());
    let arrow = shape(Kind::Arrow, [0.0; 4], |arrow| {
        arrow.set(&route).set(&StartBinding(start)).set(&EndBinding(end))
    });
    let arrow =
        arrow.with(&connector::place(&arrow, &[Point::ZERO, Point::new(1.0, 1.0)], &Estimate));
    arrow.with(&reroute(&arrow, Some(from), Some(to), &Estimate).unwrap())
}

#[test]
fn an_arrow_stops_short_of_each_outline_and_follows_a_move_far_from_the_origin() {
    let from = shape(Kind::Rectangle, [1e9, 0.0, 100.0, 100.0], |plain| plain);
    let to = shape(Kind::Ellipse, [1e9 + 300.0, 0.0, 100.0, 100.0], |plain| plain);
    let arrow = between(&from, &to, Route::Straight);
    let ends = [Point::new(1e9 + 106.0, 50.0), Point::new(1e9 + 294.0, 50.0)];
    assert!(connector::points(&arrow).iter().zip(ends).all(|(got, end)| got.distance(end) < 0.05));
    assert_eq!(reroute(&arrow, Some(&from), Some(&to), &Estimate), None);

    let to = to.with(&Change::new(to.id()).set(&to.get::<Placement>().unwrap().moved(0.0, 400.0)));
    let points =
        connector::points(&arrow.with(&reroute(&arrow, None, Some(&to), &Estimate).unwrap()));
    assert_eq!(points[0], ends[0], "the end whose shape isn't held stays put");
    assert!((points[1].distance(area(&to).center()) - 56.0).abs() < 0.2);
}

#[test]
fn only_a_shape_within_reach_binds() {
    let diamond = shape(Kind::Diamond, [0.0, 0.0, 100.0, 100.0], |plain| plain);
    assert_eq!(bind(&diamond, Point::new(5.0, 5.0), 8.0), None);
    assert_eq!(bind(&diamond, Point::new(104.0, 52.0), 8.0).unwrap().anchor, [1.0, 0.5]);
    let frame = shape(Kind::Frame, [0.0, 0.0, 100.0, 100.0], |plain| plain);
    assert_eq!(bind(&frame, Point::new(50.0, 50.0), 8.0), None);
}

#[test]
fn elbows_are_square_and_go_round_both_shapes_from_any_side_to_any_side() {
    let mut rng = fastrand::Rng::with_seed(2);
    let sides = [[0.5, 0.0], [1.0, 0.5], [0.5, 1.0], [0.0, 0.5], [0.5, 0.5]];
    let mut most_points = 0;
    for _ in 0..300 {
        let from = shape(Kind::Rectangle, [0.0, 0.0, 120.0, 80.0], |plain| plain);
        let corner = [rng.i32(-400..400), rng.i32(-400..400)].map(f64::from);
        let to = shape(Kind::Rectangle, [corner[0], corner[1], 90.0, 90.0], |plain| plain);
        if area(&from).inset(14.0).overlaps(area(&to)) {
            continue;
        }
        let mut hold = |shape: &Object| {
            let centred = bind(shape, area(shape).center(), 0.0).unwrap();
            protocol::board::Binding { anchor: rng.choice(sides).unwrap(), ..centred }
        };
        let (start, end) = (Some((hold(&from), &from)), Some((hold(&to), &to)));
        let points = connector::route(&[Point::ZERO; 2], Route::Elbowed, start, end);
        most_points = most_points.max(points.len());
        for span in points.windows(2).map(|pair| Rect::from_points(pair[0], pair[1])) {
            assert_eq!(span.area(), 0.0, "{points:?}");
            assert!(
                !span.overlaps(area(&from).inset(-0.1)) && !span.overlaps(area(&to).inset(-0.1)),
                "{points:?}"
            );
        }
    }
    assert!((5..=7).contains(&most_points), "{most_points}");
}

#[test]
fn an_elbow_between_facing_sides_turns_midway() {
    let from = shape(Kind::Rectangle, [0.0, 0.0, 100.0, 100.0], |plain| plain);
    let to = shape(Kind::Rectangle, [400.0, 150.0, 100.0, 100.0], |plain| plain);
    let expected = [(106.0, 50.0), (250.0, 50.0), (250.0, 200.0), (394.0, 200.0)].map(Point::from);
    assert_eq!(connector::points(&between(&from, &to, Route::Elbowed)), expected);
}
