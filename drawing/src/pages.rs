//! Pages of PDFs: which one an object shows, the pieces that it is sent in, and its words.
//!
//! Nothing here reads a PDF. The relay does that, in a process of its own.

use crate::geometry::local_box;
use crate::item::{ImageItem, Item, TextRun};
use crate::kinds;
use crate::text::Measure;
use kurbo::{Point, Rect};
use protocol::board::style::{Color, Font};
use protocol::board::{BlobId, Change, Image, Kind, Object, PdfPage, Text, WordBoxes};
use std::ops::{Range, RangeInclusive};

pub const MAX_PDF_BYTES: usize = 200 << 20;

const UNIT: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);

pub fn is_pdf(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(b"%PDF-")
}

/// One page of a stored PDF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PageId {
    pub blob: BlobId,
    pub index: u32,
}

impl PageId {
    pub fn shown_by(object: &Object) -> Option<Self> {
        let page = Some(object).filter(|it| kinds::of(it).shows_page)?.get::<PdfPage>()?;
        Some(Self { blob: object.get::<Image>()?.blob, index: page.index })
    }

    pub fn of_item(item: &ImageItem) -> Option<Self> {
        Some(Self { blob: item.blob, index: item.page? })
    }

    /// What its picture is called in a file that can't hold the page itself.
    pub fn picture_id(self) -> BlobId {
        BlobId::of(&[&self.blob.0[..], &self.index.to_be_bytes()].concat())
    }
}

/// A page as an ordinary image, which names [`PageId::picture_id`]. Anything else is unchanged.
pub fn as_picture(object: &Object) -> Object {
    let Some(page) = PageId::shown_by(object) else { return object.clone() };
    let image = Image { blob: page.picture_id(), crop: None };
    let change = Change::new(object.id()).set(&Kind::Image).set(&image);
    object.with(&change.clear::<PdfPage>().clear::<Text>().clear::<WordBoxes>())
}

/// A picture of a page whose longer side is 2 to the power of `level` pixels, or a piece of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PagePiece {
    pub page: PageId,
    pub level: u8,
    pub column: u32,
    pub row: u32,
}

impl PagePiece {
    pub const LEVELS: RangeInclusive<u8> = 7..=20;
    /// Each level above this has twice as many pieces each way as the one before.
    pub const LAST_WHOLE_LEVEL: u8 = 11;

    /// `None` if a page has no such piece.
    pub fn new(page: PageId, level: u8, column: u32, row: u32) -> Option<Self> {
        (Self::LEVELS.contains(&level) && column.max(row) < Self::across(level)).then_some(Self {
            page,
            level,
            column,
            row,
        })
    }

    pub fn whole(page: PageId, level: u8) -> Self {
        Self { page, level: level.min(Self::LAST_WHOLE_LEVEL), column: 0, row: 0 }
    }

    /// The level for a page that is shown with its longer side so many pixels long.
    pub fn level_for(pixels: f64) -> u8 {
        // Stretching by a twentieth doesn't show, and saves three quarters of the pixels.
        (((0.95 * pixels).log2().ceil()) as u8).clamp(*Self::LEVELS.start(), *Self::LEVELS.end())
    }

    /// The pieces of a level that some shares of a page touch.
    pub fn covering(page: PageId, level: u8, shares: Rect) -> Vec<Self> {
        let across = Self::across(level);
        let area = shares.intersect(UNIT).scale_from_origin(across.into());
        let span = |from: f64, to: f64| from as u32..(to.ceil() as u32).min(across);
        let in_row =
            |row| span(area.x0, area.x1).map(move |column| Self { page, level, column, row });
        span(area.y0, area.y1).flat_map(in_row).collect()
    }

    fn across(level: u8) -> u32 {
        1 << level.saturating_sub(Self::LAST_WHOLE_LEVEL)
    }

    pub fn is_whole(self) -> bool {
        self.level <= Self::LAST_WHOLE_LEVEL
    }

    /// Of the page.
    pub fn shares(self) -> Rect {
        Rect::from_origin_size((f64::from(self.column), f64::from(self.row)), (1.0, 1.0))
            .scale_from_origin(1.0 / f64::from(Self::across(self.level)))
    }

    /// Its longer side, in pixels.
    pub fn side(self) -> u32 {
        1 << self.level.min(Self::LAST_WHOLE_LEVEL)
    }

    /// Where a relay has it, under its board's routes.
    pub fn path(self) -> String {
        let Self { page: PageId { blob, index }, level, column, row } = self;
        format!("pages/{blob}/{index}?level={level}&column={column}&row={row}")
    }
}

/// The shares of a page that some bytes of its text cover, as far as they are on one line.
pub fn area_of_words(page: &Object, bytes: Range<usize>) -> Option<Rect> {
    let (text, WordBoxes(boxes)) = (page.get::<Text>()?.content, page.get()?);
    let first = text.get(..bytes.start)?.matches([' ', '\n']).count();
    let count = text.get(bytes)?.lines().next()?.split(' ').count();
    let area = |edges: &[f32; 4]| {
        let [left, top, right, bottom] = edges.map(f64::from);
        Rect::new(left, top, right, bottom)
    };
    boxes.iter().skip(first).take(count).map(area).reduce(|a, b| a.union(b))
}

/// A page's words in their places, in no colour, so that a picture of it can be searched.
pub fn unseen_words(page: &Object, measure: &dyn Measure) -> Vec<Item> {
    let (text, placement) = (page.get_or_default::<Text>().content, page.get_or_default());
    let (whole, boxes) = (local_box(&placement), page.get().map(|WordBoxes(boxes)| boxes));
    let run = |(word, edges): (&str, [f32; 4])| {
        let [left, top, right, bottom] = edges.map(f64::from);
        let (width, size) = ((right - left) * whole.width(), (bottom - top) * whole.height() / 1.1);
        let stretch = width / (size * measure.width(word, Font::Sans));
        (stretch.is_finite() && stretch > 0.0).then(|| TextRun {
            text: word.into(),
            at: Point::new(left * whole.width(), bottom * whole.height() - size / 4.0),
            font: Font::Sans,
            size,
            stretch,
            width,
            right_to_left: false,
            color: Color(0),
            is_bold: false,
            is_italic: false,
            link: None,
        })
    };
    let words = text.split([' ', '\n']).zip(boxes.unwrap_or_default());
    words.filter_map(run).map(Item::Text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::board::ObjectId;

    #[test]
    fn a_view_needs_only_the_pieces_that_it_touches() {
        let page = PageId { blob: BlobId::of(b""), index: 0 };
        assert_eq!([0.0, 1920.0, 2880.0, f64::MAX].map(PagePiece::level_for), [7, 11, 12, 20]);
        assert_eq!(PagePiece::covering(page, 9, UNIT.inset(5.0)), [PagePiece::whole(page, 9)]);
        let pieces = PagePiece::covering(page, 13, Rect::new(0.3, 0.8, 0.6, 1.4));
        let shares: Vec<_> = pieces.into_iter().map(PagePiece::shares).collect();
        assert_eq!(shares, [Rect::new(0.25, 0.75, 0.5, 1.0), Rect::new(0.5, 0.75, 0.75, 1.0)]);
        assert_eq!(PagePiece::new(page, 12, 2, 0), None);
    }

    #[test]
    fn a_match_has_the_boxes_of_its_words() {
        let boxes = WordBoxes([0.0, 0.2, 0.4, 0.6].map(|x| [x, 0.0, x + 0.2, 1.0]).into());
        let page = Change::new(ObjectId::nth(b"", 0)).set(&Text::new("one two three\nfour"));
        let area = area_of_words(&page.set(&boxes).preview(), 5..16).unwrap();
        assert_eq!(area.scale_from_origin(10.0).round(), Rect::new(2.0, 0.0, 6.0, 10.0));
    }
}
