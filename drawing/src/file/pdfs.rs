//! What an export needs of the PDFs that a board's pages come from.

use super::{Source, Visit};
use crate::pages::{PageId, as_picture};
use kurbo::Rect;
use protocol::board::{BlobId, Paper};
use protocol::region::Bounds;
use rustc_hash::FxHashMap;
use std::io;

/// The longer side of the picture that stands in for a page, in pixels.
const PICTURE_SIDE: u32 = 2048;

/// Reads stored PDFs. Each method gives `None` if the file is missing or can't be read.
pub trait Pdfs {
    /// Some shares of a page on white, with a longer side of so many pixels.
    fn pixels(&self, page: PageId, shares: Rect, side: u32) -> io::Result<Option<Pixels>>;

    /// Some pages, with only what they use.
    fn forms(&self, blob: BlobId, indexes: &[u32]) -> io::Result<Option<Forms>>;

    /// Those of some pages that hold more than they show, as under a box or past their edge.
    fn hiding(&self, blob: BlobId, indexes: &[u32]) -> io::Result<Option<Vec<u32>>>;

    /// As [`Self::pixels`], but as a small PNG or JPEG.
    fn picture(&self, page: PageId, shares: Rect, side: u32) -> io::Result<Option<Vec<u8>>>;
}

pub struct Pixels {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
}

/// Pages as objects that any PDF can take in without parsing them. They name each other by position.
#[derive(Default)]
pub struct Forms {
    pub objects: Vec<PdfObject>,
    /// Each page's form, which fills a box from the origin, and that box's size in points.
    pub pages: Vec<(usize, [f64; 2])>,
    /// The groups of optional content, and whether each is shown.
    pub layers: Vec<(usize, bool)>,
}

#[derive(Default)]
pub struct PdfObject {
    /// What goes between `obj` and `endobj`, less the references.
    pub body: Vec<u8>,
    /// Where in the body each goes, in rising order, and which object it names.
    pub references: Vec<(usize, usize)>,
}

/// For a source that can't read PDFs.
pub struct NoPdfs;

impl Pdfs for NoPdfs {
    fn pixels(&self, _: PageId, _: Rect, _: u32) -> io::Result<Option<Pixels>> {
        Ok(None)
    }

    fn forms(&self, _: BlobId, _: &[u32]) -> io::Result<Option<Forms>> {
        Ok(None)
    }

    fn hiding(&self, _: BlobId, _: &[u32]) -> io::Result<Option<Vec<u32>>> {
        Ok(None)
    }

    fn picture(&self, _: PageId, _: Rect, _: u32) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

/// A source whose pages are ordinary images, for a file that can't or mustn't hold their PDFs.
pub struct Pictured<'a> {
    source: &'a dyn Source,
    pages: FxHashMap<BlobId, PageId>,
}

impl<'a> Pictured<'a> {
    pub fn new(source: &'a dyn Source) -> io::Result<Self> {
        let mut pages = FxHashMap::default();
        source.each(&mut |object| {
            pages.extend(PageId::shown_by(object).map(|page| (page.picture_id(), page)));
            Ok(())
        })?;
        Ok(Self { source, pages })
    }
}

impl Source for Pictured<'_> {
    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()> {
        self.source.each_in(area, &mut |object| visit(&as_picture(object)))
    }

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>> {
        match self.pages.get(&id) {
            Some(&page) => self.pdfs().picture(page, Rect::new(0.0, 0.0, 1.0, 1.0), PICTURE_SIDE),
            None => self.source.blob(id),
        }
    }

    fn paper(&self) -> Paper {
        self.source.paper()
    }

    fn pdfs(&self) -> &dyn Pdfs {
        self.source.pdfs()
    }
}
