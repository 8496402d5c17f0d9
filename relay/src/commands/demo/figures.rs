//! Pictures made of pen strokes. Each fits the square from -1 to 1, and differs with every seed.

use super::mark::Line;
use fastrand::Rng;
use kurbo::{Point, Vec2};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

pub type Figure = fn(&mut Rng) -> Vec<Line>;

pub const ALL: [Figure; 10] =
    [spirograph, tree, sunflower, harmonics, butterfly, ridges, dragon, orbits, flow, network];

/// A long curve as a hand would draw it: in strokes that join up.
fn in_strokes(points: impl Iterator<Item = Point>) -> Vec<Line> {
    const LENGTH: usize = 40;
    let points: Line = points.collect();
    let starts = (0..points.len().saturating_sub(1)).step_by(LENGTH);
    starts.map(|from| points[from..points.len().min(from + LENGTH + 1)].to_vec()).collect()
}

/// `at` takes a share of the way from 0 to 1.
fn trace(steps: u32, at: impl Fn(f64) -> Vec2) -> impl Iterator<Item = Point> {
    (0..=steps).map(move |step| at(f64::from(step) / f64::from(steps)).to_point())
}

fn ring(centre: Vec2, radius: f64) -> Line {
    trace(11, |t| centre + Vec2::from_angle(1.1 * TAU * t) * radius).collect()
}

/// Scales and moves lines to fill the square.
fn framed(mut lines: Vec<Line>) -> Vec<Line> {
    let area = lines.iter().flatten().fold(kurbo::Rect::ZERO, |area, &at| area.union_pt(at));
    for at in lines.iter_mut().flatten() {
        *at = ((*at - area.center()) * 2.0 / area.size().max_side()).to_point();
    }
    lines
}

pub fn spirograph(rng: &mut Rng) -> Vec<Line> {
    let (laps, petals) =
        (f64::from(rng.u8(7..13)), f64::from(rng.choice([17u8, 19, 23, 29]).unwrap_or(17)));
    let arm = 0.25 + 0.2 * rng.f64();
    in_strokes(trace(1600, |t| {
        Vec2::from_angle(TAU * laps * t) * (1.0 - arm) + Vec2::from_angle(-TAU * petals * t) * arm
    }))
}

/// A rosette for a single stroke.
pub fn flourish() -> impl Iterator<Item = Point> {
    trace(420, |t| Vec2::from_angle(TAU * 3.0 * t) * 0.6 + Vec2::from_angle(-TAU * 8.0 * t) * 0.4)
}

pub fn tree(rng: &mut Rng) -> Vec<Line> {
    let (mut lines, mut buds) = (Vec::new(), vec![(Vec2::ZERO, -FRAC_PI_2, 1.0)]);
    while let Some((root, heading, length)) = buds.pop() {
        let bend = rng.f64() - 0.5;
        let at = |t: f64| root + Vec2::from_angle(heading + 0.3 * bend * t) * length * t;
        lines.push(trace(6, at).collect());
        for side in [-1.0, 1.0].into_iter().filter(|_| length > 0.13) {
            buds.push((
                at(1.0),
                heading + side * (0.2 + 0.4 * rng.f64()),
                length * (0.66 + 0.16 * rng.f64()),
            ));
        }
    }
    framed(lines)
}

pub fn sunflower(rng: &mut Rng) -> Vec<Line> {
    let (seeds, golden_angle) = (rng.u16(180..300), PI * (3.0 - 5f64.sqrt()));
    let seed = |index: u16| {
        let out = (f64::from(index) / f64::from(seeds)).sqrt();
        ring(Vec2::from_angle(f64::from(index) * golden_angle) * 0.95 * out, 0.015 + 0.03 * out)
    };
    (1..seeds).map(seed).collect()
}

/// Sines that add up to a square wave or a sawtooth.
pub fn harmonics(rng: &mut Rng) -> Vec<Line> {
    let stride = rng.usize(1..=2);
    let wave = |terms: u8| {
        trace(160, move |t| {
            let overtones = (1..).step_by(stride).take(terms.into()).map(f64::from);
            let height: f64 = overtones.map(|n| (2.0 * TAU * n * t).sin() / n).sum();
            Vec2::new(2.0 * t - 1.0, 0.25 * f64::from(terms) - 1.12 + 0.06 * stride as f64 * height)
        })
    };
    (1..=8).flat_map(|terms| in_strokes(wave(terms))).collect()
}

/// Lorenz's attractor.
pub fn butterfly(rng: &mut Rng) -> Vec<Line> {
    let step = |&[x, y, z]: &[f64; 3]| {
        let rates = [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z];
        Some([x + 0.005 * rates[0], y + 0.005 * rates[1], z + 0.005 * rates[2]])
    };
    let orbit =
        std::iter::successors(Some([1.0 + rng.f64(), 1.0, 20.0]), step).step_by(3).skip(100);
    in_strokes(orbit.take(2000).map(|[x, _, z]| Point::new(x / 21.0, (26.0 - z) / 24.0)))
}

pub fn ridges(rng: &mut Rng) -> Vec<Line> {
    let peaks: Vec<_> =
        (0..7).map(|_| Point::new(1.4 * rng.f64() - 0.7, 1.3 * rng.f64() - 0.4)).collect();
    let height = |at: Point| {
        peaks.iter().map(|peak| 0.2 * (-24.0 * peak.distance_squared(at)).exp()).sum::<f64>()
    };
    let row = |y: f64| {
        trace(80, move |t| Vec2::new(2.0 * t - 1.0, y - height(Point::new(2.0 * t - 1.0, y))))
    };
    (0..34).flat_map(|index| in_strokes(row(f64::from(index) / 19.0 - 0.75))).collect()
}

/// The curve of a strip of paper that was folded in half again and again.
pub fn dragon(rng: &mut Rng) -> Vec<Line> {
    let (mut at, mut heading) = (Point::ZERO, Vec2::from_angle(rng.f64() * TAU));
    let creases = (1..1u32 << rng.u8(9..11)).flat_map(|crease| {
        at += heading;
        let before = at - heading * 0.3;
        heading = if crease >> crease.trailing_zeros() & 2 == 0 {
            heading.turn_90()
        } else {
            -heading.turn_90()
        };
        [before, at + heading * 0.3]
    });
    framed(in_strokes(creases))
}

pub fn orbits(rng: &mut Rng) -> Vec<Line> {
    let mut lines: Vec<Line> = (1..7).map(|lap| ring(Vec2::ZERO, 0.015 * f64::from(lap))).collect();
    for planet in 2..11 {
        let (size, stretch, tilt) = (f64::from(planet) / 12.0, 0.2 * rng.f64(), TAU * rng.f64());
        let at =
            |t: f64| Vec2::from_angle(TAU * t + tilt) * size / (1.0 + stretch * (TAU * t).cos());
        lines.extend(in_strokes(trace(80, at)));
        let (centre, radius) = (at(rng.f64()), 0.006 + 0.008 * rng.f64());
        lines.extend((1..4).map(|lap| ring(centre, radius * f64::from(lap))));
    }
    lines
}

/// Streamlines round a few eddies.
pub fn flow(rng: &mut Rng) -> Vec<Line> {
    let mut anywhere = || (Vec2::from_angle(TAU * rng.f64()) * rng.f64().sqrt()).to_point();
    let eddies = [1.0, -1.0, 1.0, -1.0].map(|spin| (anywhere(), spin));
    let drift = |&at: &Point| {
        let pull = |(centre, spin): (Point, f64)| {
            (at - centre).turn_90() * spin / (at.distance_squared(centre) + 0.02)
        };
        let current =
            eddies.map(pull).into_iter().fold(Vec2::new(0.5, 0.0), |sum, part| sum + part);
        Some(at + current.normalize() * 0.016).filter(|next| next.to_vec2().hypot() < 1.0)
    };
    (0..220).map(|_| std::iter::successors(Some(anywhere()), drift).take(20).collect()).collect()
}

pub fn network(rng: &mut Rng) -> Vec<Line> {
    let mut nodes: Vec<Vec2> = Vec::new();
    for _ in 0..150 {
        let at = Vec2::from_angle(TAU * rng.f64()) * 0.94 * rng.f64().sqrt();
        nodes.extend(nodes.iter().all(|&node| (node - at).hypot() > 0.22).then_some(at));
    }
    let mut lines = Vec::new();
    for (index, &node) in nodes.iter().enumerate() {
        lines.push(ring(node, 0.05));
        for &other in nodes[..index].iter().filter(|&&other| (other - node).hypot() < 0.38) {
            let inset = (other - node).normalize() * 0.07;
            lines.push(trace(6, |t| (node + inset).lerp(other - inset, t)).collect());
        }
    }
    lines
}
