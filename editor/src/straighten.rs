//! The line or the closed shape that a stroke was meant to be.

use kurbo::{Affine, Line, ParamCurveNearest, Point, Rect, Vec2};
use std::f64::consts::{FRAC_PI_2, TAU};

/// In pixels. A smaller stroke is a letter, and its writer is only thinking.
const LEAST_SIZE: f64 = 48.0;
/// In radians. A line or a side this close to level or upright is made so.
const SQUARE_ENOUGH: f64 = 0.1;
/// How far from its ideal a stroke may stray on average, as a share of its size.
const MOST_STRAYING: f64 = 0.025;
const SAMPLES: usize = 96;

/// Its corners, or the points of its curve. `pixel` is a pixel's length on the board.
pub fn straightened(drawn: &[Point], pixel: f64) -> Option<Vec<Point>> {
    let (&first, &last) = (drawn.first()?, drawn.last()?);
    let area = drawn.iter().fold(Rect::from_points(first, first), |area, &at| area.union_pt(at));
    let size = area.width().hypot(area.height());
    if size < LEAST_SIZE * pixel {
        return None;
    }
    let (even, gap) = (evenly_spaced(drawn), first.distance(last));
    if gap > 0.3 * size {
        let is_straight = straying(&even, &[first, last]) < MOST_STRAYING * size;
        return is_straight.then(|| vec![first, first + squared(last - first)]);
    }
    let closed = [drawn, &[first]].concat();
    let even = evenly_spaced(&closed);
    let ideals = polygon(&even, size).into_iter().chain([ellipse(&even)]);
    let ideals = ideals.map(|ideal| (straying(&even, &ideal), ideal));
    match ideals.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((off, ideal)) if off < MOST_STRAYING * size => {
            Some(as_rectangle(&ideal).unwrap_or(ideal))
        }
        _ => Some(closed),
    }
}

/// A hand slows down at corners, so its own samples would give those too much weight.
fn evenly_spaced(points: &[Point]) -> Vec<Point> {
    let step = sides(points).map(|side| side.length()).sum::<f64>() / SAMPLES as f64;
    let (mut even, mut travelled) = (Vec::new(), 0.0);
    for side in sides(points).filter(|side| side.length() > 0.0) {
        while even.len() < SAMPLES && even.len() as f64 * step <= travelled + side.length() {
            even.push(
                side.p0.lerp(side.p1, (even.len() as f64 * step - travelled) / side.length()),
            );
        }
        travelled += side.length();
    }
    even
}

fn sides(points: &[Point]) -> impl Iterator<Item = Line> {
    points.windows(2).map(|pair| Line::new(pair[0], pair[1]))
}

fn distance(at: Point, outline: &[Point]) -> f64 {
    sides(outline).map(|side| side.nearest(at, 0.0).distance_sq).fold(f64::MAX, f64::min).sqrt()
}

fn straying(points: &[Point], outline: &[Point]) -> f64 {
    points.iter().map(|&at| distance(at, outline)).sum::<f64>() / points.len() as f64
}

fn off_square(angle: f64) -> f64 {
    angle - (angle / FRAC_PI_2).round() * FRAC_PI_2
}

fn squared(span: Vec2) -> Vec2 {
    match off_square(span.angle()).abs() < SQUARE_ENOUGH {
        true if span.x.abs() > span.y.abs() => Vec2::new(span.x, 0.0),
        true => Vec2::new(0.0, span.y),
        false => span,
    }
}

/// Drops the corner that matters least, until each that is left matters. It ends where it starts.
fn polygon(even: &[Point], size: f64) -> Option<Vec<Point>> {
    let mut corners = even.to_vec();
    while corners.len() > 3 {
        let count = corners.len();
        let bulge = |at: usize| {
            distance(corners[at], &[corners[(at + count - 1) % count], corners[(at + 1) % count]])
        };
        let least = (0..count).min_by(|&a, &b| bulge(a).total_cmp(&bulge(b)))?;
        if bulge(least) > 0.12 * size {
            break;
        }
        corners.remove(least);
    }
    corners.push(*corners.first()?);
    Some(corners).filter(|corners| corners.len() <= 5)
}

fn as_rectangle(corners: &[Point]) -> Option<Vec<Point>> {
    let is_square =
        |side: Line| off_square((side.p1 - side.p0).angle()).abs() < 2.0 * SQUARE_ENOUGH;
    if corners.len() != 5 || !sides(corners).all(is_square) {
        return None;
    }
    let middles = sides(corners).map(|side| Rect::from_points(side.midpoint(), side.midpoint()));
    let Rect { x0, y0, x1, y1 } = middles.reduce(|a, b| a.union(b))?;
    Some([(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)].map(Point::from).into())
}

/// Its axes are those along which the points spread most and least.
fn ellipse(even: &[Point]) -> Vec<Point> {
    let middle = even.iter().fold(Vec2::ZERO, |sum, at| sum + at.to_vec2()) / even.len() as f64;
    let offsets = even.iter().map(|at| at.to_vec2() - middle);
    let spread =
        offsets.fold(Vec2::ZERO, |sum, Vec2 { x, y }| sum + Vec2::new(x * x - y * y, 2.0 * x * y));
    let tilt = spread.angle() / 2.0;
    let tilt = if off_square(tilt).abs() < 2.0 * SQUARE_ENOUGH { 0.0 } else { tilt };
    let to_board = Affine::translate(middle) * Affine::rotate(tilt);
    let upright = even.iter().map(|&at| to_board.inverse() * at);
    let own = upright.fold(Rect::ZERO, |own, at| own.union_pt(at));
    let mut radii = own.size().to_vec2() / 2.0;
    if radii.x.max(radii.y) < 1.15 * radii.x.min(radii.y) {
        radii = Vec2::splat(radii.x.midpoint(radii.y));
    }
    let point = |step: usize| {
        let way = Vec2::from_angle(TAU * (step % SAMPLES) as f64 / SAMPLES as f64);
        to_board * (own.center() + Vec2::new(way.x * radii.x, way.y * radii.y))
    };
    (0..=SAMPLES).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Through some corners, with a hand's wobble.
    fn by_hand(rng: &mut fastrand::Rng, corners: &[(f64, f64)]) -> Vec<Point> {
        let corners = Vec::from_iter(corners.iter().copied().map(Point::from));
        let (phase, even) = (rng.f64() * TAU, evenly_spaced(&corners));
        let wobble = |step: usize| 2.5 * Vec2::from_angle(phase + step as f64 / 4.0);
        even.iter().enumerate().map(|(step, &at)| at + wobble(step)).collect()
    }

    fn round(across: f64, down: f64) -> Vec<(f64, f64)> {
        let way = |step| Vec2::from_angle(f64::from(step) * TAU / 60.0);
        (0..59).map(|step| (way(step).x * across, way(step).y * down)).collect()
    }

    #[test]
    fn lines_boxes_triangles_and_circles_are_told_apart() {
        for seed in 0..50 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let mut ideal = |corners: &[_]| straightened(&by_hand(rng, corners), 1.0).unwrap();
            let level = ideal(&[(0.0, 0.0), (300.0, 12.0)]);
            assert!(level.len() == 2 && level[0].y == level[1].y);
            let sloping = ideal(&[(0.0, 0.0), (300.0, 100.0)]);
            assert!(sloping[1].distance(Point::new(300.0, 100.0)) < 7.0);

            let sides =
                [(90.0, 0.0), (200.0, 6.0), (204.0, 120.0), (0.0, 116.0), (3.0, 0.0), (80.0, 0.0)];
            let rectangle = ideal(&sides);
            assert!(rectangle.len() == 5 && rectangle[0].y == rectangle[1].y, "{rectangle:?}");
            assert!(rectangle[2].distance(Point::new(202.0, 118.0)) < 9.0);
            assert_eq!(ideal(&[(0.0, 150.0), (90.0, 0.0), (200.0, 150.0), (10.0, 150.0)]).len(), 4);

            let circle = ideal(&round(100.0, 95.0));
            let centre = circle[0].midpoint(circle[SAMPLES / 2]);
            assert!(
                circle
                    .iter()
                    .all(|at| (at.distance(centre) - circle[0].distance(centre)).abs() < 1e-6)
            );
            let oval = ideal(&round(150.0, 60.0));
            assert!((oval[0].distance(oval[SAMPLES / 2]) - 300.0).abs() < 12.0);
        }
    }

    #[test]
    fn letters_and_curves_stay_and_any_other_loop_is_only_closed() {
        let rng = &mut fastrand::Rng::with_seed(1);
        assert_eq!(straightened(&by_hand(rng, &round(10.0, 12.0)), 1.0), None);
        assert_eq!(straightened(&by_hand(rng, &round(100.0, 100.0)[..25]), 1.0), None);
        let star =
            [(0.0, 0.0), (200.0, 0.0), (40.0, 120.0), (100.0, -70.0), (160.0, 120.0), (9.0, 6.0)];
        let star = by_hand(rng, &star);
        assert_eq!(straightened(&star, 1.0), Some([&star[..], &star[..1]].concat()));
    }
}
