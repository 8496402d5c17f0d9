//! Writes words as a pen would: a single-line alphabet, and a hand that never repeats itself.

use super::mark::Line;
use drawing::geometry;
use kurbo::{ParamCurve, Point, Vec2};
use protocol::board::style::Route;
use std::collections::HashMap;
use std::sync::LazyLock;

/// Each point is two hexadecimal digits: across, then up from the foot of a descender. The baseline
/// is at 4 and small letters reach a. A curve runs through the points; `;` is a corner, and `|` lifts
/// the pen.
const ALPHABET: &str = "
    a 59 3a 08 05 24 46 5a;5a 55 64
    b 0e 04;07 2a 49 57 45 24 05
    c 49 3a 19 06 24 45
    d 59 3a 08 05 24 46 59;59 5e;5e 55 64
    e 07 37 59 3a 19 06 24 55
    f 4d 3e 1c 14|09 4a
    g 59 3a 08 05 24 46 5a;5a 52 30 01
    h 0e 04;04 18 3a 58 54
    i 0a 04|0c 0d
    j 2a 22 10 01|2c 2d
    k 0e 04|4a 07;07 44
    l 0e 06 14 24
    m 0a 04;04 18 2a 48 44;44 58 6a 88 84
    n 0a 04;04 18 3a 58 54
    o 3a 19 06 24 45 58 3a 29
    p 0a 00;07 2a 49 57 45 24 05
    q 59 3a 08 05 24 46 5a;5a 50;50 71
    r 0a 04;04 18 2a 4a
    s 49 2a 09 27 45 24 05
    t 1d 16 24 45|0a 4a
    u 0a 06 24 46 5a;5a 54
    v 0a 24;24 5a
    w 0a 24;24 49;49 64;64 8a
    x 0a 54|5a 04
    y 0a 06 24 46 5a;5a 52 30 01
    z 0a 5a;5a 04;04 54
    0 3d 1c 08 15 34 56 5b 3d
    1 0b 2d;2d 24
    2 0b 2d 5c 49 04;04 54
    3 0c 3d 5b 29;29 57 34 05
    4 3d 07;07 67|4b 44
    5 5d 1d;1d 09;09 3a 57 34 05
    6 4d 1b 06 24 56 39 07
    7 0d 5d;5d 24
    8 5c 3d 0b 39 56 34 06 39 5c
    9 5c 3d 0b 29 5c;5c 44
    . 04 14
    , 15 03
    ' 1e 0c
    : 09 19|05 15
    - 08 48
    + 08 68|3b 35
    = 09 59|06 56
    ? 0c 2e 4c 29 27|24 34
    ! 0e 07|04 14
";

/// From the baseline to the top of a small letter, in the alphabet's units.
const X_HEIGHT: f64 = 6.0;

struct Letter {
    strokes: Vec<Line>,
    width: f64,
}

static LETTERS: LazyLock<HashMap<char, Letter>> = LazyLock::new(|| {
    let rows = ALPHABET.lines().filter_map(|row| row.trim().split_once(' '));
    let letters = rows.map(|(name, strokes)| {
        let strokes: Vec<Line> = strokes.split('|').map(samples).collect();
        let width = strokes.iter().flatten().map(|at| at.x).fold(0.0, f64::max);
        (name.chars().next().unwrap_or(' '), Letter { strokes, width })
    });
    letters.collect()
});

fn samples(stroke: &str) -> Line {
    let point = |digits: &str| {
        let both = u8::from_str_radix(digits, 16).expect("the alphabet is in hexadecimal");
        Point::new((both >> 4).into(), 4.0 - f64::from(both & 15))
    };
    let mut line = Vec::new();
    for run in stroke.split(';') {
        let points: Vec<_> = run.split(' ').map(point).collect();
        line.push(points[0]);
        for span in geometry::through(&points, Route::Curved).segments() {
            let steps = (span.start().distance(span.end()) / 1.6).ceil();
            line.extend((1..=steps as u8).map(|step| span.eval(f64::from(step) / steps)));
        }
    }
    line.dedup();
    line
}

fn advance(character: char) -> f64 {
    LETTERS.get(&character).map_or(4.5, |letter| letter.width + 2.1)
}

/// How wide `text` is when its small letters are `size` tall.
pub fn width(text: &str, size: f64) -> f64 {
    text.chars().map(advance).sum::<f64>() * size / X_HEIGHT
}

/// The strokes of `text`, along a baseline from `start`. Characters that we lack are spaces.
pub fn write(text: &str, start: Point, size: f64, rng: &mut fastrand::Rng) -> Vec<Line> {
    let (unit, mut pen, mut lines) = (size / X_HEIGHT, start, Vec::new());
    let mut stray = |reach: f64| (2.0 * rng.f64() - 1.0) * reach;
    for character in text.chars() {
        let (slant, height, drop) = (0.13 + stray(0.07), 1.0 + stray(0.07), stray(0.3));
        let place = |at: &Point| pen + Vec2::new(at.x - slant * at.y, at.y * height + drop) * unit;
        let strokes = LETTERS.get(&character).into_iter().flat_map(|letter| &letter.strokes);
        lines.extend(strokes.map(|stroke| stroke.iter().map(place).collect::<Line>()));
        pen.x += (advance(character) + stray(0.25)) * unit;
    }
    lines
}
