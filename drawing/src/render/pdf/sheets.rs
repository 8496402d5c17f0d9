//! What goes on each page of a handout: a slide, and whatever was written beside it.

use crate::file::{Report, Source};
use crate::pages::PageId;
use crate::render::MARGIN;
use crate::{geometry, kinds};
use catalogue::tr;
use kurbo::Rect;
use protocol::board::{Object, ObjectId, PdfPage};
use std::collections::BTreeMap;
use std::io;

/// A board unit is a CSS pixel, a 96th of an inch.
const POINTS_PER_UNIT: f64 = 0.75;
/// How far from a slide something is still beside it, in lengths of its longer side.
const REACH: f64 = 3.0;

#[derive(Clone, Copy)]
pub struct Sheet {
    pub frame: Option<ObjectId>,
    /// The frame's own box.
    slide: Rect,
    /// That, grown to take in what is beside it.
    pub area: Rect,
    /// A page of a PDF comes out at the size that it came in at.
    pub points_per_unit: f64,
}

impl Sheet {
    pub fn of_area(area: Rect) -> Self {
        Self { frame: None, slide: area, area, points_per_unit: POINTS_PER_UNIT }
    }

    fn of_frame(frame: &Object) -> Self {
        let area = geometry::upright_box(&frame.get_or_default());
        Self { frame: Some(frame.id()), ..Self::of_area(area) }
    }

    /// Whether it has an object that touches its area. That may be a neighbour's, once it has grown.
    pub fn shows(&self, object: &Object, frames: &[Object]) -> bool {
        let own = bounds(object);
        Some(object.id()) != self.frame
            && (self.slide.overlaps(own)
                || self.area == self.slide
                || nearest(own, frames).map(Object::id) == self.frame)
    }
}

/// A sheet for each of `slides`, which are among `frames`.
pub fn of_slides(
    slides: &[&Object],
    frames: &[Object],
    source: &dyn Source,
    report: &mut Report,
) -> io::Result<Vec<Sheet>> {
    let mut sheets: Vec<_> = slides.iter().map(|frame| Sheet::of_frame(frame)).collect();
    let mut originals = BTreeMap::new();
    source.each(&mut |object| {
        let own = bounds(object);
        // Bounds are whole numbers, and a little wide.
        if let Some(number) = sheets.iter().position(|it| it.slide.inset(2.0).contains_rect(own)) {
            let width = geometry::upright_box(&object.get_or_default()).width();
            let page = PageId::shown_by(object).and(object.get::<PdfPage>());
            if let Some(page) = page.filter(|_| width > 0.5 * sheets[number].slide.width()) {
                originals.insert(number, f64::from(page.size[0]) / width);
            }
            return Ok(());
        }
        let frame = nearest(own, frames).map(Object::id);
        let touched = sheets.iter().filter(|sheet| sheet.slide.overlaps(own)).count();
        let sheet = sheets.iter_mut().find(|sheet| sheet.frame == frame);
        // What runs from one slide to another is beside neither.
        let Some(sheet) = sheet.filter(|_| touched < 2 && !kinds::of(object).holds_others) else {
            return Ok(());
        };
        if sheet.slide.inset(REACH * sheet.slide.size().max_side()).contains_rect(own) {
            sheet.area = sheet.area.union(own.inset(MARGIN));
        } else if touched == 0 {
            report.note(tr!("note-on-no-page"));
        }
        Ok(())
    })?;
    // A blank slide is printed at the scale of the pages around it.
    for (number, sheet) in sheets.iter_mut().enumerate() {
        let nearest = originals.range(..=number).next_back().or(originals.first_key_value());
        sheet.points_per_unit = nearest.map_or(POINTS_PER_UNIT, |(_, &scale)| scale);
    }
    Ok(sheets)
}

fn bounds(object: &Object) -> Rect {
    geometry::rect_of(object.bounds().unwrap_or_default())
}

/// The frame that is nearest to an area, or of several that it touches, nearest to its middle.
fn nearest(area: Rect, frames: &[Object]) -> Option<&Object> {
    let gap = |a: Rect, b: Rect| {
        let [across, down] = [(a.x0 - b.x1).max(b.x0 - a.x1), (a.y0 - b.y1).max(b.y0 - a.y1)];
        across.max(0.0).hypot(down.max(0.0)) as u64
    };
    let middle = Rect::from_points(area.center(), area.center());
    frames.iter().min_by_key(|frame| {
        let own = bounds(frame);
        (gap(own, area), gap(own, middle))
    })
}
