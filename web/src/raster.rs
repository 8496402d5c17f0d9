//! Cuts the window into squares of device pixels, and remembers the bitmaps painted for them.
//!
//! Squares are fixed to the board, so a pan reuses them. Squares of other scales stay cached,
//! and stand in, stretched, while a zoom is being repainted. What a bitmap is, and how it gets
//! painted, is left to the renderer.

use editor::Camera;
use kurbo::{Affine, Point, Rect, Size, Vec2};
use rustc_hash::FxHashMap;

/// A square's side in device pixels.
pub const SIDE: f64 = 256.0;
pub const SQUARE_BYTES: usize = 4 * (SIDE * SIDE) as usize;

/// Enough for a few windows' worth at any size, within what a tablet's browser allows.
const BUDGET_BYTES: std::ops::RangeInclusive<usize> = 48 << 20..=160 << 20;
/// Blank squares have no bitmap, so their number needs a bound of its own.
const MAX_SQUARES: usize = 2048;
/// Older iOS gives a blank canvas past 4096 x 4096.
const MAX_PIXELS: f64 = 4096.0 * 4096.0;

/// Maps the board to a surface's device pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lens {
    /// Device pixels to a board unit.
    pub scale: f64,
    /// Device pixels to a CSS pixel.
    pub density: f64,
    /// The scaled board position of the surface's corner. It is whole, so copies aren't blurred.
    corner: Vec2,
    pub size: Size,
}

impl Lens {
    pub fn new(camera: Camera, pixel_ratio: f64) -> Self {
        let density = pixel_ratio.min((MAX_PIXELS / camera.size().area()).sqrt());
        let scale = camera.zoom() * density;
        let corner = (camera.view().origin().to_vec2() * scale).round();
        Self { scale, density, corner, size: (camera.size() * density).round() }
    }

    pub fn point(&self, board: Point) -> Point {
        (board.to_vec2() * self.scale - self.corner).to_point()
    }

    pub fn rect(&self, board: Rect) -> Rect {
        Rect::from_points(self.point(board.origin()), self.point(Point::new(board.x1, board.y1)))
    }

    /// For things measured from `origin`. Far-away positions cancel here, in `f64`, since a canvas
    /// would lose them in `f32`.
    pub fn transform_from(&self, origin: Point) -> Affine {
        Affine::scale(self.scale).then_translate(self.point(origin).to_vec2())
    }

    /// The part of the board that the surface shows.
    pub fn view(&self) -> Rect {
        Rect::from_origin_size(self.corner.to_point(), self.size)
            .scale_from_origin(1.0 / self.scale)
    }

    /// The scale to paint at while a zoom is still changing: one that the next frames can share. It
    /// leans to the coarser, of which fewer squares fill the window.
    pub fn passing_scale(&self) -> f64 {
        (self.scale.log2() + 0.2).floor().exp2()
    }

    /// The squares of a scale that cover the surface, from its middle outwards.
    pub fn squares(&self, scale: f64) -> Vec<Square> {
        let covered = Rect::from_origin_size(self.corner.to_point(), self.size)
            .scale_from_origin(scale / self.scale / SIDE);
        let span = |from: f64, to: f64| from.floor() as i64..to.ceil() as i64;
        let mut squares: Vec<_> = span(covered.y0, covered.y1)
            .flat_map(|row| span(covered.x0, covered.x1).map(move |column| (column, row)))
            .map(|(column, row)| Square { scale: scale.to_bits(), column, row })
            .collect();
        let middle = self.view().center();
        squares
            .sort_by_cached_key(|square| (square.area().center().distance(middle) * scale) as u64);
        squares
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Square {
    scale: u64,
    column: i64,
    row: i64,
}

impl Square {
    pub fn scale(self) -> f64 {
        f64::from_bits(self.scale)
    }

    pub fn lens(self, density: f64) -> Lens {
        let corner = Vec2::new(self.column as f64, self.row as f64) * SIDE;
        Lens { scale: self.scale(), density, corner, size: Size::new(SIDE, SIDE) }
    }

    pub fn area(self) -> Rect {
        self.lens(1.0).view()
    }

    /// Whether what [`Cache::stand_ins`] gave leaves no part of it blank.
    pub fn is_covered_by(self, stand_ins: &[Self]) -> bool {
        let lowest = stand_ins.chunk_by(|a, b| a.scale == b.scale).next();
        lowest.is_some_and(|lowest| cover(lowest, self.area()))
    }

    /// Orders squares by how near their scale is to another's, and keeps each scale's together.
    fn likeness_to(self, other: Self) -> impl Ord + use<> {
        // The bits of a positive float rise with its logarithm.
        (std::cmp::Reverse(self.scale.abs_diff(other.scale)), self.scale, self.row, self.column)
    }

    /// Whether anything in `area` could colour it. Smoothing reaches a pixel beyond a shape.
    pub fn shows(self, area: Rect) -> bool {
        self.area().inset(1.0 / self.scale()).overlaps(area)
    }
}

/// Squares of one scale don't overlap, so their shares of the area add up.
fn cover(of_one_scale: &[Square], area: Rect) -> bool {
    let shares = of_one_scale.iter().map(|square| square.area().intersect(area).area());
    shares.sum::<f64>() >= 0.9999 * area.area()
}

pub struct Cached<Bitmap, Contents> {
    /// `None` where there is only paper.
    pub bitmap: Option<Bitmap>,
    pub contents: Contents,
    /// The board has changed there since. It is still better to show than nothing.
    stale: bool,
    /// The frame in which it was last brought up to date.
    pub painted_in: u64,
    last_used: u64,
}

pub struct Cache<Bitmap, Contents> {
    squares: FxHashMap<Square, Cached<Bitmap, Contents>>,
    frame: u64,
}

impl<Bitmap, Contents> Default for Cache<Bitmap, Contents> {
    fn default() -> Self {
        Self { squares: FxHashMap::default(), frame: 0 }
    }
}

impl<Bitmap, Contents> Cache<Bitmap, Contents> {
    pub fn get(&self, square: Square) -> Option<&Cached<Bitmap, Contents>> {
        self.squares.get(&square)
    }

    pub fn is_fresh(&self, square: Square) -> bool {
        self.get(square).is_some_and(|cached| !cached.stale)
    }

    /// Returns the bitmap that this replaces.
    pub fn put(
        &mut self,
        square: Square,
        bitmap: Option<Bitmap>,
        contents: Contents,
        stale: bool,
    ) -> Option<Bitmap> {
        let (painted_in, last_used) = (self.frame, self.frame);
        self.squares
            .insert(square, Cached { bitmap, contents, stale, painted_in, last_used })?
            .bitmap
    }

    /// Says that a stale square turned out to be right.
    pub fn confirm(&mut self, square: Square) {
        if let Some(cached) = self.squares.get_mut(&square) {
            (cached.stale, cached.painted_in) = (false, self.frame);
        }
    }

    pub fn invalidate(&mut self, area: Rect) {
        for (square, cached) in &mut self.squares {
            cached.stale |= square.shows(area);
        }
    }

    /// The cached squares, of any scale, that overlap one, with the best likeness last.
    pub fn stand_ins(&self, missing: Square) -> Vec<Square> {
        let area = missing.area();
        let overlaps = |other: &Square| !other.area().intersect(area).is_zero_area();
        let mut found: Vec<_> = self.squares.keys().copied().filter(overlaps).collect();
        found.sort_by_cached_key(|other| other.likeness_to(missing));
        // Whatever lies under squares that cover everything would be painted in vain.
        let mut kept = 0;
        for of_one_scale in found.chunk_by(|a, b| a.scale == b.scale).rev() {
            kept += of_one_scale.len();
            if cover(of_one_scale, area) {
                break;
            }
        }
        found.split_off(found.len() - kept)
    }

    /// As [`Self::stand_ins`], for those of some squares of one scale that aren't cached.
    pub fn stand_ins_for_missing(&self, squares: &[Square]) -> Vec<Square> {
        let missing = squares.iter().filter(|&&square| self.get(square).is_none());
        let mut found = Vec::from_iter(missing.flat_map(|&square| self.stand_ins(square)));
        found.sort_by_cached_key(|other| other.likeness_to(squares[0]));
        found.dedup();
        found
    }

    /// Whether stand-ins leave no part of a square blank, and all are within a factor of two of its scale.
    pub fn is_well_covered(&self, missing: Square) -> bool {
        let stand_ins = self.stand_ins(missing);
        missing.is_covered_by(&stand_ins)
            && stand_ins
                .iter()
                .all(|other| (0.5..=2.0).contains(&(other.scale() / missing.scale())))
    }

    pub fn bytes(&self) -> usize {
        self.squares.values().filter(|cached| cached.bitmap.is_some()).count() * SQUARE_BYTES
    }

    /// Ends a frame that showed `in_view`. Returns the bitmaps of the squares that were longest
    /// unseen, as many as bring the rest within the budget.
    pub fn trim(&mut self, in_view: &[Square]) -> Vec<Bitmap> {
        self.frame += 1;
        for square in in_view {
            self.squares.entry(*square).and_modify(|cached| cached.last_used = self.frame);
        }
        let budget =
            (4 * in_view.len() * SQUARE_BYTES).clamp(*BUDGET_BYTES.start(), *BUDGET_BYTES.end());
        let mut excess = self.bytes().saturating_sub(budget) / SQUARE_BYTES;
        let mut freed = Vec::new();
        while excess > 0 || self.squares.len() > MAX_SQUARES {
            let unseen = self.squares.iter().filter(|entry| entry.1.last_used < self.frame);
            let Some((&oldest, _)) = unseen.min_by_key(|entry| entry.1.last_used) else { break };
            if let Some(bitmap) = self.squares.remove(&oldest).and_then(|cached| cached.bitmap) {
                excess = excess.saturating_sub(1);
                freed.push(bitmap);
            }
        }
        freed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lens(x: f64, zoom: f64) -> Lens {
        Lens::new(Camera::new(Size::new(1920.0, 1080.0)).at(Point::new(x, -x), zoom), 1.5)
    }

    fn fill(cache: &mut Cache<(), ()>, lens: Lens, bitmap: Option<()>) -> Vec<Square> {
        let squares = lens.squares(lens.scale);
        for &square in &squares {
            cache.put(square, bitmap, (), false);
        }
        cache.trim(&squares);
        squares
    }

    #[test]
    fn squares_cover_the_window_on_whole_pixels_even_a_billion_units_out() {
        for lens in [lens(0.3, 1.0), lens(1e9 + 0.3, 31.7), lens(-5e8, 1e-6)] {
            let window = lens.size.to_rect();
            let shown = lens.squares(lens.scale).into_iter().map(|square| lens.rect(square.area()));
            let mut covered = 0.0;
            for rect in shown {
                assert!((rect.origin() - rect.round().origin()).length() < 1e-3, "{rect:?}");
                covered += rect.round().intersect(window).area();
            }
            assert_eq!(covered, window.area());
        }
    }

    #[test]
    fn memory_is_bounded_however_far_one_travels_and_the_view_is_never_evicted() {
        for bitmap in [Some(()), None] {
            let mut cache = Cache::default();
            for step in 0..30 {
                let in_view = fill(&mut cache, lens(f64::from(step) * 3000.0, 1.0), bitmap);
                assert!(in_view.iter().all(|&square| cache.is_fresh(square)));
                assert!(cache.bytes() <= 4 * in_view.len() * SQUARE_BYTES);
                assert!(cache.squares.len() <= MAX_SQUARES);
            }
        }
    }

    #[test]
    fn a_change_spoils_only_the_squares_that_it_touches() {
        let mut cache = Cache::default();
        let squares = fill(&mut cache, lens(0.0, 1.0), Some(()));
        cache.invalidate(Rect::new(10.0, 10.0, 20.0, 20.0));
        assert_eq!(squares.iter().filter(|&&square| !cache.is_fresh(square)).count(), 1);
    }

    #[test]
    fn stand_ins_that_cover_a_square_together_hide_the_coarser_ones() {
        let mut cache = Cache::default();
        fill(&mut cache, lens(0.0, 0.125), Some(()));
        fill(&mut cache, lens(0.0, 1.0), Some(()));
        let zoomed_out = lens(0.0, 0.7).squares(lens(0.0, 0.7).scale);
        let (middle, corner) = (zoomed_out[0], *zoomed_out.last().expect("a square"));
        let is_coarse = |square: &Square| square.scale() == lens(0.0, 0.125).scale;
        assert!(cache.is_well_covered(middle) && !cache.stand_ins(middle).iter().any(is_coarse));
        assert!(corner.is_covered_by(&cache.stand_ins(corner)) && !cache.is_well_covered(corner));
        assert!(cache.stand_ins(corner).iter().any(is_coarse));
        assert!(!cache.is_well_covered(lens(1e6, 1.0).squares(1.0)[0]));
    }

    #[test]
    fn the_nearest_scale_stands_in_while_zooming() {
        let mut cache = Cache::default();
        fill(&mut cache, lens(0.0, 0.125), Some(()));
        fill(&mut cache, lens(0.0, 1.0), Some(()));
        let zoomed = lens(0.0, 2.0);
        for missing in zoomed.squares(zoomed.scale) {
            let best = *cache.stand_ins(missing).last().expect("a stand-in");
            assert_eq!(best.scale(), lens(0.0, 1.0).scale);
        }
    }
}
