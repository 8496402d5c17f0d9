//! Which part of the board the window shows.
//!
//! Everything is `f64` and is subtracted from the centre before it is scaled, so a pixel is as
//! exact a billion units from the origin as at it.

use kurbo::{Point, Rect, Size, Vec2};
use protocol::region::{Bounds, COORDINATE_LIMIT};

/// Far enough out to show the whole of the largest board.
pub const MIN_ZOOM: f64 = 1e-8;
pub const MAX_ZOOM: f64 = 32.0;

/// Pixels left round fitted content, which keeps it clear of the toolbar.
const FIT_MARGIN: f64 = 88.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    centre: Point,
    zoom: f64,
    size: Size,
}

impl Camera {
    /// Shows the board's origin at the top left of a window of `size` CSS pixels.
    pub fn new(size: Size) -> Self {
        Self { centre: (size / 2.0).to_vec2().to_point(), zoom: 1.0, size }.resized(size)
    }

    /// The board point at the window's centre.
    pub fn centre(&self) -> Point {
        self.centre
    }

    /// CSS pixels to a board unit.
    pub fn zoom(&self) -> f64 {
        self.zoom
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn board_point(&self, screen: Point) -> Point {
        self.centre + (screen - self.screen_centre()) / self.zoom
    }

    pub fn screen_point(&self, board: Point) -> Point {
        self.screen_centre() + (board - self.centre) * self.zoom
    }

    /// The part of the board in the window.
    pub fn view(&self) -> Rect {
        Rect::from_center_size(self.centre, self.size / self.zoom)
    }

    pub fn view_bounds(&self) -> Bounds {
        let view = self.view();
        Bounds::around(view.x0, view.y0, view.x1, view.y1)
    }

    /// Another place and zoom, kept within their limits. Numbers that aren't finite change nothing.
    pub fn at(self, centre: Point, zoom: f64) -> Self {
        if !(centre.is_finite() && zoom.is_finite()) {
            return self;
        }
        let limit = COORDINATE_LIMIT as f64;
        let centre = Point::new(centre.x.clamp(-limit, limit), centre.y.clamp(-limit, limit));
        Self { centre, zoom: zoom.clamp(MIN_ZOOM, MAX_ZOOM), ..self }
    }

    pub fn resized(self, size: Size) -> Self {
        Self { size: Size::new(size.width.max(1.0), size.height.max(1.0)), ..self }
    }

    /// With the board dragged by so many pixels.
    pub fn panned(self, by: Vec2) -> Self {
        self.at(self.centre - by / self.zoom, self.zoom)
    }

    /// With the board point under `screen` kept in place.
    pub fn zoomed_about(self, screen: Point, zoom: f64) -> Self {
        let zoom = zoom.clamp(MIN_ZOOM, MAX_ZOOM);
        self.at(self.board_point(screen) - (screen - self.screen_centre()) / zoom, zoom)
    }

    /// Shows all of `area` with a margin, no closer than `closest`.
    pub fn fitted(self, area: Rect, closest: f64) -> Self {
        let room = |side: f64, share: f64| side - 2.0 * FIT_MARGIN.min(side * share);
        let across = room(self.size.width, 1.0 / 12.0) / area.width();
        // The bars are above and below.
        let down = room(self.size.height, 1.0 / 8.0) / area.height();
        self.at(area.center(), across.min(down).min(closest))
    }

    pub fn screen_centre(&self) -> Point {
        (self.size / 2.0).to_vec2().to_point()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn camera() -> Camera {
        Camera::new(Size::new(1000.0, 800.0))
    }

    #[test]
    fn a_pixel_is_exact_a_billion_units_out() {
        let camera = camera().at(Point::new(1e9, -1e9), MAX_ZOOM);
        let pixel = Point::new(123.25, 677.5);
        assert!(camera.screen_point(camera.board_point(pixel)).distance(pixel) < 1e-4);
    }

    #[test]
    fn zooming_keeps_the_point_under_the_pointer_even_at_the_limits() {
        let pointer = Point::new(100.0, 700.0);
        for zoom in [0.1, 3.0, 1e6] {
            let under = camera().zoomed_about(pointer, zoom).board_point(pointer);
            assert!(under.distance(camera().board_point(pointer)) < 1e-6);
        }
    }

    #[test]
    fn fitting_shows_everything_and_survives_a_single_point() {
        let area = Rect::new(-5e8, 0.0, 1e9, 40.0);
        assert!(camera().fitted(area, 1.0).view().contains_rect(area));
        assert_eq!(camera().fitted(Rect::new(7.0, 7.0, 7.0, 7.0), 1.0).zoom(), 1.0);
    }

    #[test]
    fn a_place_that_is_not_a_number_is_ignored() {
        assert_eq!(camera().at(Point::new(f64::NAN, 0.0), 1.0), camera());
        assert_eq!(camera().at(Point::ZERO, f64::INFINITY), camera());
    }
}
