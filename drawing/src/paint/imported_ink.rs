//! Where Excalidraw's pen goes for a row of samples, and how wide. Its author saw it that way.

use super::pen::Dab;
use crate::geometry::point_of;
use kurbo::Point;
use protocol::board::PathPoint;
use std::f64::consts::FRAC_PI_2;

/// The hook that a lifting pen leaves is ignored for this many units.
const LIFT: f64 = 3.0;
/// How much of the way to its speed's pressure a fast sample goes.
const RESPONSE: f64 = 0.275;
/// The first width is a blend of so many samples, so that a stroke doesn't start with a blot.
const OPENING: usize = 10;

struct Sample {
    dab: Dab,
    /// From the one before.
    step: f64,
    pressure: Option<f32>,
}

/// `lag` is the share by which the pen stays behind each sample but the last.
pub fn dabs(points: &[PathPoint], lag: f64, width: f64, varies: bool) -> Vec<Dab> {
    let mut samples = trail(points, lag, width, if varies { width } else { 0.0 });
    if varies {
        press(&mut samples, width);
        lift(&mut samples, LIFT.min(width));
    }
    samples.iter().map(|sample| sample.dab).collect()
}

/// Leaves out the samples within `hook` of the last, along the line.
fn lift(samples: &mut Vec<Sample>, hook: f64) {
    let Some(end) = samples.pop() else { return };
    let (mut left, mut onward) = (end.step, end.dab.at);
    while let [_, .., dropped] = &samples[..]
        && left < hook
    {
        (left, onward) = (left + dropped.step, dropped.dab.at);
        samples.pop();
    }
    // A turn that was left out has no round tip, so the nib stops short of it.
    if let [.., Sample { dab: before, .. }, Sample { dab: turn, step, .. }] = &mut samples[..] {
        let is_ahead = |to: Point| (to - turn.at).dot(turn.at - before.at) > 0.0;
        if is_ahead(onward) && !is_ahead(end.dab.at) {
            turn.at = turn.at.lerp(before.at, (turn.radius / *step).min(1.0));
        }
    }
    samples.push(end);
}

/// The pen stays where it landed until its samples have pulled at it by `landing` in all.
fn trail(points: &[PathPoint], lag: f64, width: f64, landing: f64) -> Vec<Sample> {
    let (mut samples, mut pulled) = (Vec::<Sample>::new(), 0.0);
    for (index, point) in points.iter().enumerate() {
        let is_last = index + 1 == points.len();
        let pen = samples.last().map_or(point_of(point), |sample| sample.dab.at);
        let at = point_of(point).lerp(pen, if is_last { 0.0 } else { lag });
        let step = at.distance(pen);
        pulled += step;
        if index == 0 || step > 0.0 && (is_last || pulled >= landing) {
            let dab = Dab { at, radius: width / 2.0 };
            samples.push(Sample { dab, step, pressure: point.pressure });
        }
    }
    samples
}

/// Sets the radii from the pressures or, where none was measured, from the speed.
fn press(samples: &mut [Sample], width: f64) {
    let pressure_of = |sample: &Sample, before: f64| {
        let speed = (sample.step / width).min(1.0);
        sample.pressure.map_or(before + (1.0 - speed - before) * speed * RESPONSE, f64::from)
    };
    let mut pressure = samples.first().map_or(0.0, |first| pressure_of(first, 0.25));
    for sample in samples.iter().take(OPENING) {
        pressure = pressure.midpoint(pressure_of(sample, pressure));
    }
    for sample in samples {
        pressure = pressure_of(sample, pressure);
        sample.dab.radius = width * ((0.2 + 0.6 * pressure) * FRAC_PI_2).sin();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn along(xs: &[f64]) -> Vec<PathPoint> {
        xs.iter().map(|&x| PathPoint { x, y: 0.0, pressure: None }).collect()
    }

    #[test]
    fn the_hooks_at_both_ends_are_left_out() {
        let dabs = dabs(&along(&[0.0, -1.0, 10.0, 20.0, 31.0, 30.0]), 0.0, 4.0, true);
        assert_eq!(dabs.iter().map(|dab| dab.at.x).collect::<Vec<_>>(), [0.0, 10.0, 20.0, 30.0]);
    }

    #[test]
    fn slow_ink_swells_and_fast_ink_thins() {
        let last_radius = |step: f64| {
            let xs: Vec<_> = (0..40).map(|index| f64::from(index) * step).collect();
            dabs(&along(&xs), 0.4, 4.0, true).last().unwrap().radius
        };
        assert!(last_radius(1.0) > 3.0 && last_radius(10.0) < 1.5);
    }
}
