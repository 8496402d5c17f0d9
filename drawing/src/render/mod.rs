//! Paints pictures on the relay: as pixels, SVG or PDF.
//!
//! Every export streams from its source, holding one object at a time and a bounded raster.

mod css_variables;
mod cut;
mod decode;
pub mod fonts;
mod hairline;
mod html_labels;
mod images;
pub mod overview;
pub mod page_file;
mod palette;
pub mod pdf;
mod pixels;
pub mod png;
mod raster;
pub mod redact;
mod rendition;
pub mod svg;
mod xml;

pub use images::Images;
pub use raster::Canvas;
pub use resvg::tiny_skia::Pixmap;

use crate::file::Source;
use crate::{Patches, Sheets, Theme, geometry, slides};
use kurbo::Rect;
use protocol::region::Bounds;
use std::{fmt, io};

/// The blank left round a drawing.
const MARGIN: f64 = 12.0;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub title: String,
    /// The part of the board to show. Without one, it is all that the source holds.
    pub area: Option<Rect>,
    pub theme: Theme,
    /// Leaves the paper out.
    pub transparent: bool,
    /// Pixels to a board unit, for PNG.
    pub scale: Option<f64>,
    /// Whether the file must hold no more of an image or a page than the board shows.
    pub is_for_viewer: bool,
}

impl Options {
    fn patches_in(&self, source: &dyn Source, area: Rect) -> io::Result<Patches> {
        let (sheets, has_patches) = self.sheets_in(source, area)?;
        let mut patches = Patches::on(sheets, self.theme, []);
        if has_patches {
            source.each_in(geometry::bounds_of(area), &mut |object| {
                patches.add(object);
                Ok(())
            })?;
        }
        Ok(patches)
    }

    /// Also says whether anything there lies on a patch.
    fn sheets_in(&self, source: &dyn Source, area: Rect) -> io::Result<(Sheets, bool)> {
        // A transparent picture leaves out the board's paper, but a slide's is part of the drawing.
        let mut sheets =
            Sheets::on(if self.transparent { Default::default() } else { source.paper() });
        let area = geometry::bounds_of(area);
        let (mut reach, mut has_patches) = (area, false);
        source.each_in(area, &mut |object| {
            sheets.add(object);
            has_patches |= Patches::is_needed(self.theme, object);
            if slides::frame_that_may_cut(object).is_some() {
                reach = object.bounds().map_or(reach, |own| own.union(reach));
            }
            Ok(())
        })?;
        // What sticks into the area may be cut by a frame that is outside it.
        if reach != area {
            source.each_in(reach, &mut |object| {
                if object.bounds().is_some_and(|own| !own.intersects(area)) {
                    sheets.add(object);
                }
                Ok(())
            })?;
        }
        Ok((sheets, has_patches))
    }

    fn area_in(&self, source: &dyn Source) -> io::Result<Rect> {
        if let Some(area) = self.area {
            return Ok(area);
        }
        let mut all: Option<Bounds> = None;
        source.each(&mut |object| {
            all = all.into_iter().chain(object.bounds()).reduce(Bounds::union);
            Ok(())
        })?;
        Ok(geometry::rect_of(all.unwrap_or_default()).inset(MARGIN))
    }
}

/// A number as SVG and PDF want it: short, with so many decimals at most, and never an exponent.
#[derive(Clone, Copy)]
struct Decimal(f64, i32);

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let steps = 10f64.powi(self.1);
        let rounded = (self.0 * steps).round() / steps;
        write!(f, "{}", if rounded.is_finite() { rounded + 0.0 } else { 0.0 })
    }
}

/// Six numbers, with enough decimals for a matrix that shrinks a whole board.
struct Matrix(kurbo::Affine);

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [a, b, c, d, x, y] = self.0.as_coeffs().map(|number| Decimal(number, 9));
        write!(f, "{a} {b} {c} {d} {} {}", Decimal(x.0, 4), Decimal(y.0, 4))
    }
}

/// How many decimals keep a path smooth. One drawn far zoomed in needs more.
fn decimals_for(path: &kurbo::BezPath) -> i32 {
    if path.control_box().size().max_side() < 4.0 { 4 } else { 2 }
}
