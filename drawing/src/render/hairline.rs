//! Paints a line that is under a pixel wide, straight into the pixels.
//!
//! A tile is thousands of short strokes, and a general rasteriser spends longer setting each one up
//! than painting it. This is Wu's method: at each pixel along a segment, its ink is shared between
//! the pixels across it.

use super::Pixmap;
use super::pixels::{self, Pixel};
use kurbo::Point;

/// The points and the width are in pixels. The colour is not premultiplied.
pub fn paint(pixmap: &mut Pixmap, points: &[Point], width: f64, color: [u8; 4]) {
    let (columns, rows) = (pixmap.width() as usize, pixmap.height() as usize);
    let mut pen = Pen { pixels: pixels::of_mut(pixmap), width, color };
    let (x, y) = (Axis { length: columns, stride: 1 }, Axis { length: rows, stride: columns });
    let mut has_marked = false;
    for pair in points.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        has_marked |= if (to.x - from.x).abs() >= (to.y - from.y).abs() {
            pen.segment(from.into(), to.into(), x, y)
        } else {
            pen.segment((from.y, from.x), (to.y, to.x), y, x)
        };
    }
    // A dot passes no pixel's centre, and must still show.
    if let Some(dot) = points.first().filter(|_| !has_marked)
        && (0.0..columns as f64).contains(&dot.x)
        && (0.0..rows as f64).contains(&dot.y)
    {
        pen.mark(dot.y as usize * columns + dot.x as usize, width);
    }
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// How far apart in memory two neighbours along it are.
    stride: usize,
}

struct Pen<'a> {
    pixels: &'a mut [Pixel],
    width: f64,
    color: [u8; 4],
}

impl Pen<'_> {
    /// Each end is given along the segment's longer axis, and then across it. Says whether it passed
    /// the centre of a pixel.
    fn segment(&mut self, a: (f64, f64), b: (f64, f64), along: Axis, across: Axis) -> bool {
        let (from, to) = if a.0 <= b.0 { (a, b) } else { (b, a) };
        // Casts saturate, which cuts the segment at the picture's edges.
        let steps = (from.0 + 0.5) as usize..((to.0 + 0.5) as usize).min(along.length);
        if steps.is_empty() {
            return false;
        }
        let slope = (to.1 - from.1) / (to.0 - from.0);
        let half = self.width * (1.0 + slope * slope).sqrt() / 2.0;
        // Spread over a pixel at least, a thin line moves smoothly from one row to the next.
        let (reach, density) = (half.max(0.5), (2.0 * half).min(1.0));
        for step in steps {
            let middle = from.1 + (step as f64 + 0.5 - from.0) * slope;
            let (low, high) = (middle - reach, middle + reach);
            for row in low as usize..((high + 1.0) as usize).min(across.length) {
                let covered = high.min(row as f64 + 1.0) - low.max(row as f64);
                self.mark(step * along.stride + row * across.stride, covered * density);
            }
        }
        true
    }

    fn mark(&mut self, at: usize, coverage: f64) {
        let [red, green, blue, alpha] = self.color;
        let alpha = (f64::from(alpha) * coverage + 0.5) as u8;
        pixels::blend(&mut self.pixels[at], [red, green, blue, alpha]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ink_of(points: &[Point], width: f64) -> f64 {
        let mut pixmap = pixels::blank(100);
        paint(&mut pixmap, points, width, [0, 0, 0, 255]);
        pixels::of(&pixmap).iter().map(|pixel| f64::from(pixel[3]) / 255.0).sum()
    }

    #[test]
    fn a_line_lays_down_its_area_in_ink_whichever_way_it_runs() {
        for (degrees, width) in (0..360).step_by(7).zip([0.2, 0.5, 0.99].repeat(20)) {
            let way = kurbo::Vec2::from_angle(f64::from(degrees).to_radians());
            let points = (0..=32).map(|step| Point::new(50.3, 49.6) + way * 1.25 * f64::from(step));
            let ink = ink_of(&Vec::from_iter(points), width);
            assert!((ink / (40.0 * width) - 1.0).abs() < 0.05, "{ink} at {degrees}");
        }
    }

    #[test]
    fn a_dot_shows_and_a_line_is_cut_at_the_edges() {
        assert!(ink_of(&[Point::new(3.1, 3.1), Point::new(3.2, 3.1)], 0.5) > 0.4);
        let across = [Point::new(-1e12, 7.5), Point::new(1e12, 7.5)];
        assert_eq!(ink_of(&across, 1.0), 100.0);
        assert_eq!(ink_of(&[Point::new(-9.0, -3.0), Point::new(500.0, -3.0)], 1.0), 0.0);
        assert_eq!(ink_of(&[Point::new(f64::NAN, 1e300), Point::new(0.0, -1e300)], 1.0), 0.0);
    }
}
