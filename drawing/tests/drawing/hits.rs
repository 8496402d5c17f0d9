use crate::*;
use drawing::hit;
use kurbo::{Point, Rect};
use protocol::board::Text;
use protocol::board::style::{Color, FillColor};

const BOX: [f64; 4] = [1e9, 0.0, 200.0, 100.0];

fn at(x: f64, y: f64) -> Point {
    Point::new(1e9 + x, y)
}

#[test]
fn a_hollow_shape_is_its_outline_and_a_filled_or_labelled_one_its_area() {
    let hollow = shape(Kind::Ellipse, BOX, |plain| plain);
    assert!(
        hit::point(&hollow, at(100.0, -4.0), 4.0) && !hit::point(&hollow, at(100.0, -6.0), 4.0)
    );
    assert!(!hit::point(&hollow, at(100.0, 50.0), 4.0) && hit::interior(&hollow, at(100.0, 50.0)));
    let filled = shape(Kind::Ellipse, BOX, |oval| oval.set(&FillColor(Color::INK)));
    let labelled = shape(Kind::Ellipse, BOX, |oval| oval.set(&Text::new("a")));
    for solid in [filled, labelled] {
        assert!(hit::point(&solid, at(60.0, 50.0), 0.0) && !hit::point(&solid, at(5.0, 5.0), 4.0));
    }
}

#[test]
fn a_flick_hits_what_lies_between_its_samples_even_when_turned() {
    let turned = Placement {
        angle: std::f64::consts::FRAC_PI_2,
        ..Placement::upright(1e9, 0.0, 200.0, 10.0, 0.0)
    };
    let bar = shape(Kind::Rectangle, BOX, |bar| bar.set(&turned));
    assert!(hit::segment(&bar, at(0.0, 80.0), at(200.0, 80.0), 0.0));
    assert!(!hit::segment(&bar, at(20.0, -80.0), at(20.0, 80.0), 0.0));
}

#[test]
fn a_frame_is_picked_by_its_name_but_not_its_inside() {
    let frame = shape(Kind::Frame, BOX, |frame| frame.set(&Text::new("Agenda")));
    assert!(hit::point(&frame, at(20.0, -12.0), 0.0) && !hit::point(&frame, at(100.0, 50.0), 4.0));
}

#[test]
fn boxes_and_lassos_tell_holding_from_touching() {
    let diamond = shape(Kind::Diamond, BOX, |plain| plain);
    let area = |right| Rect::from_points(at(-1.0, -1.0), at(right, 101.0));
    assert!(hit::inside_box(&diamond, area(201.0)) && !hit::inside_box(&diamond, area(150.0)));
    assert!(touches_box(&diamond, area(150.0)));
    assert!(!touches_box(&diamond, Rect::from_points(at(0.0, 0.0), at(20.0, 20.0))));

    let mut lasso = vec![at(100.0, -9.0), at(220.0, 50.0), at(100.0, 109.0), at(-20.0, 50.0)];
    assert!(hit::inside_lasso(&diamond, &lasso));
    lasso.push(at(100.0, 50.0));
    assert!(!hit::inside_lasso(&diamond, &lasso) && hit::touches_lasso(&diamond, &lasso));
}
