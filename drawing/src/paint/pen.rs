//! Turns the samples of a pen into the outline of its ink.
//!
//! The centre line is a quadratic B-spline, broken at sharp turns so that they stay sharp. The
//! outline is what a round nib of changing size sweeps along it, at about two curves a sample.
//! A sample affects only its near neighbours, so ink doesn't shift behind a moving pen.

use kurbo::{BezPath, Point, Vec2};
use protocol::board::PathPoint;

/// The cosine of the turn beyond which a sample is a corner: about 78 degrees.
pub(crate) const CORNER: f64 = 0.2;

/// The cosine of the widest turn that one curve can follow at a distance.
const GENTLE: f64 = 0.75;

/// The nib where it touches the paper.
#[derive(Clone, Copy)]
pub struct Dab {
    pub at: Point,
    pub radius: f64,
}

impl Dab {
    fn halfway(self, to: Self) -> Self {
        Self { at: self.at.midpoint(to.at), radius: self.radius.midpoint(to.radius) }
    }
}

/// The outline to fill. If `varies` is false, the ink is `width` wide throughout.
pub fn outline(points: &[PathPoint], width: f64, varies: bool) -> BezPath {
    let mut dabs = dabs(points, width, varies);
    steady(&mut dabs, width);
    swept(dabs, width)
}

/// The outline of what a nib of about `width` covers on its way through `dabs`.
pub fn swept(mut dabs: Vec<Dab>, width: f64) -> BezPath {
    dabs.dedup_by(|a, b| (a.at - b.at).hypot2() <= (width * 1e-3).powi(2));

    let mut path = BezPath::with_capacity(2 * dabs.len() + 10);
    if let [dot] = dabs[..] {
        disc(&mut path, Dab { radius: dot.radius.max(width / 2.0), ..dot });
    }
    let mut start = 0;
    for end in 1..dabs.len() {
        if dabs
            .get(end + 1)
            .is_none_or(|next| straightness(dabs[end - 1], dabs[end], *next) < CORNER)
        {
            sweep(&mut path, &dabs[start..=end]);
            start = end;
        }
    }
    path
}

/// Gives each sample a radius, and leaves out those too close together to have a direction.
fn dabs(points: &[PathPoint], width: f64, varies: bool) -> Vec<Dab> {
    let mut dabs: Vec<Dab> = Vec::with_capacity(points.len());
    let mut last: Option<(Point, f64)> = None;
    for (index, point) in points.iter().enumerate() {
        let at = Point::new(point.x, point.y);
        let step = last.map_or(0.0, |(from, _)| (at - from).hypot2().sqrt());
        let pressure = match (point.pressure, last) {
            _ if !varies => 0.5,
            (Some(measured), None) => f64::from(measured),
            (Some(measured), Some((_, before))) => before + 0.6 * (f64::from(measured) - before),
            (None, None) => 0.5,
            // Samples come at a steady rate, so their spacing is speed, and fast ink runs thin.
            (None, Some((_, before))) => {
                let by_speed = 0.22 + 0.48 / (1.0 + (step / (1.5 * width)).powi(2));
                before + 0.3 * (by_speed - before)
            }
        };
        last = Some((at, pressure));

        let dab = Dab { at, radius: width / 2.0 * (0.4 + pressure * (1.3 - 0.2 * pressure)) };
        let nearest = if index + 1 == points.len() { 0.1 * width } else { 0.3 * width };
        match dabs.last_mut() {
            Some(kept) if (at - kept.at).hypot2() <= nearest * nearest => {
                kept.radius = kept.radius.max(dab.radius);
            }
            _ => dabs.push(dab),
        }
    }
    dabs
}

/// Irons out the tremor of a slow hand and the staircase of a mouse, which are finer than the nib.
fn steady(dabs: &mut [Dab], width: f64) {
    for _ in 0..2 {
        let Some(&(mut before)) = dabs.first() else { return };
        for index in 1..dabs.len() - 1 {
            let (here, after) = (dabs[index], dabs[index + 1]);
            let span = (here.at - before.at).hypot2().max((after.at - here.at).hypot2());
            let eased = here.halfway(before.halfway(after));
            let shift = eased.at - here.at;
            let limit = 0.15 * width / (1.0 + span / (2.0 * width).powi(2));
            dabs[index].at += shift * (limit / shift.hypot2().sqrt()).min(1.0);
            dabs[index].radius = eased.radius;
            before = here;
        }
    }
}

fn direction(from: Dab, to: Dab) -> Vec2 {
    let step = to.at - from.at;
    step / step.hypot2().sqrt().max(f64::MIN_POSITIVE)
}

/// The cosine of the turn at `here`.
fn straightness(before: Dab, here: Dab, after: Dab) -> f64 {
    direction(before, here).dot(direction(here, after))
}

/// Adds the outline of a run without corners: up one side, round the end, and back down the other.
fn sweep(path: &mut BezPath, run: &[Dab]) {
    let last = run.len() - 1;
    let start = left_of(direction(run[0], run[1])) * run[0].radius;
    let end = left_of(direction(run[last - 1], run[last])) * run[last].radius;

    // Points of the centre line, each with its offset to the left: on the curve and off it in turn.
    let mut spine = Vec::with_capacity(2 * run.len());
    spine.push((run[0].at, start));
    for index in 1..last {
        let here = run[index];
        let from = if index == 1 { run[0] } else { run[index - 1].halfway(here) };
        let to = if index + 1 == last { run[last] } else { here.halfway(run[index + 1]) };
        add_bend(&mut spine, [from, here, to], 2);
        // In a bend tighter than the nib the inner side folds over, which can leave a pinhole.
        let (arriving, leaving) = (here.at - from.at, to.at - here.at);
        let shortest = arriving.hypot2().min(leaving.hypot2());
        let turn = (1.0 - straightness(from, here, to)) * 2.0;
        if from.radius != to.radius && turn * here.radius.powi(2) > 4.0 * shortest {
            disc(path, from.halfway(to).halfway(here));
        }
    }
    if last == 1 {
        spine.extend([(run[0].at.midpoint(run[1].at), (start + end) / 2.0), (run[1].at, end)]);
    }

    path.move_to(run[0].at + start);
    for pair in spine[1..].chunks_exact(2) {
        path.quad_to(pair[0].0 + pair[0].1, pair[1].0 + pair[1].1);
    }
    half_circle(path, run[last].at, end);
    for pair in spine[..spine.len() - 1].rchunks_exact(2) {
        path.quad_to(pair[1].0 - pair[1].1, pair[0].0 - pair[0].1);
    }
    half_circle(path, run[0].at, -start);
    path.close_path();
}

fn add_bend(spine: &mut Vec<(Point, Vec2)>, [from, control, to]: [Dab; 3], splits: u8) {
    let (arriving, leaving) = (direction(from, control), direction(control, to));
    let straightness = arriving.dot(leaving);
    if straightness < GENTLE && splits > 0 {
        let (early, late) = (from.halfway(control), control.halfway(to));
        let middle = early.halfway(late);
        add_bend(spine, [from, early, middle], splits - 1);
        return add_bend(spine, [middle, late, to], splits - 1);
    }
    let mitre = left_of(arriving + leaving) / (1.0 + straightness);
    spine.extend([(control.at, mitre * control.radius), (to.at, left_of(leaving) * to.radius)]);
}

fn left_of(direction: Vec2) -> Vec2 {
    Vec2::new(direction.y, -direction.x)
}

fn disc(path: &mut BezPath, dab: Dab) {
    let across = Vec2::new(0.0, -dab.radius);
    path.move_to(dab.at + across);
    half_circle(path, dab.at, across);
    half_circle(path, dab.at, -across);
    path.close_path();
}

/// Goes clockwise from `centre + from` to the point opposite.
fn half_circle(path: &mut BezPath, centre: Point, from: Vec2) {
    const HANDLE: f64 = 0.552_284_75;
    let ahead = -left_of(from);
    for (a, b) in [(from, ahead), (ahead, -from)] {
        path.curve_to(centre + a + b * HANDLE, centre + b + a * HANDLE, centre + b);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kurbo::Shape;

    fn samples(points: &[(f64, f64)], pressure: Option<f32>) -> Vec<PathPoint> {
        points.iter().map(|&(x, y)| PathPoint { x, y, pressure }).collect()
    }

    #[test]
    fn a_dot_shows_however_light_and_however_often_it_was_sampled() {
        for count in 1..5 {
            let dot = outline(&samples(&vec![(5.0, 5.0); count], Some(0.0)), 4.0, true);
            assert!((dot.area().abs() - 4.0 * std::f64::consts::PI).abs() < 0.1);
        }
    }

    #[test]
    fn a_quick_v_keeps_its_corner() {
        let v = samples(&[(0., 0.), (4., 10.), (8., 20.), (12., 10.), (16., 0.)], None);
        let ink = outline(&v, 2.0, true);
        assert!(ink.contains(Point::new(8.0, 20.4)));
        assert!(!ink.contains(Point::new(8.0, 15.0)));
    }

    #[test]
    fn pressure_sets_the_width() {
        let thickness = |pressure, varies| {
            let line = samples(&[(0., 0.), (20., 0.), (40., 0.)], Some(pressure));
            outline(&line, 10.0, varies).bounding_box().height()
        };
        assert!((thickness(0.5, true) - 10.0).abs() < 0.01);
        assert!(thickness(0.1, true) < 6.0 && thickness(1.0, true) > 14.0);
        assert!((thickness(1.0, false) - 10.0).abs() < 0.01);
    }

    #[test]
    fn a_tight_scribble_has_no_holes() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let (mut at, mut heading) = (Point::ZERO, 0.0);
            let mut step = || {
                heading += (rng.f64() - 0.5) * 3.0;
                at += Vec2::from_angle(heading) * rng.f64() * 4.0;
                PathPoint { x: at.x, y: at.y, pressure: Some(0.4 + 0.3 * rng.f32()) }
            };
            let points: Vec<_> = (0..30).map(|_| step()).collect();
            let ink = outline(&points, 8.0, true);
            let mut nib = dabs(&points, 8.0, true);
            steady(&mut nib, 8.0);
            for (dab, angle) in nib.iter().flat_map(|dab| (0..6).map(move |angle| (dab, angle))) {
                assert!(ink.contains(dab.at + Vec2::from_angle(angle.into()) * 0.5 * dab.radius));
            }
        }
    }
}
