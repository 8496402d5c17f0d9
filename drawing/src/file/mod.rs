//! Drawings as files: .excalidraw and .quadboard, in and out.
//!
//! An import is read whole before anything is returned, so a bad file changes nothing. An export
//! streams from a [`Source`], so its size is not bounded by memory.

mod blob;
#[cfg(feature = "render")]
pub(crate) mod decoded;
pub mod delimited;
pub mod document;
pub mod excalidraw;
mod media;
pub mod metadata;
pub mod pdfs;
pub mod quadboard;
mod report;
mod wrapped;

pub use blob::Blob;
pub(crate) use media::svg_size;
pub use media::{MAX_IMAGE_BYTES, bytes_in_data_url, media_type};
pub use report::Report;

use catalogue::tr;
use protocol::board::{BlobId, Change, Millis, Object, Paper};
use protocol::region::Bounds;
use std::io;

/// New objects with fresh ids, from the bottom up, where the file had them.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// Each fits one edit.
    pub changes: Vec<Change>,
    /// The images that they show, each once.
    pub blobs: Vec<Blob>,
    pub title: Option<String>,
    pub paper: Option<Paper>,
    pub report: Report,
}

/// Why a file can't be imported. Each reads on from the file's name: "notes.excalidraw is empty".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error("is empty")]
    Empty,
    #[error("is cut short ({0}). Copy or save it again")]
    Truncated(String),
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("is not an Excalidraw or Quadboard drawing: {0}")]
    NotADrawing(String),
    #[error("is too large: {0}")]
    TooLarge(String),
    #[error("is in version {0} of the format, which needs a newer Quadboard")]
    Newer(u8),
}

/// Whether a file is a picture or a note that has a drawing inside it, which [`read`] takes out.
pub fn holds_drawing(bytes: &[u8]) -> bool {
    wrapped::find(bytes).is_some()
}

/// Reads either kind of file, one that [holds a drawing](holds_drawing), or Excalidraw's clipboard
/// text, by its content.
///
/// `seed` must be random: the new ids follow from it. The objects stack above all made before `now`.
pub fn read(bytes: &[u8], seed: &[u8], now: Millis) -> Result<Imported, ImportError> {
    let limit = if quadboard::is_one(bytes) { quadboard::MAX_BYTES } else { excalidraw::MAX_BYTES };
    check_length(&tr!("file-subject-whole"), bytes.len(), limit)?;
    read_any_size(bytes, seed, now)
}

/// As [`read`], for a caller that has a limit of its own.
pub fn read_any_size(bytes: &[u8], seed: &[u8], now: Millis) -> Result<Imported, ImportError> {
    if bytes.is_empty() {
        Err(ImportError::Empty)
    } else if quadboard::is_one(bytes) {
        quadboard::read(bytes, seed, now)
    } else if let Some(wrapped) = wrapped::find(bytes) {
        excalidraw::read(wrapped.open()?, seed, now)
    } else {
        excalidraw::read(excalidraw::parse(bytes)?, seed, now)
    }
}

pub fn check_length(what: &str, length: usize, limit: usize) -> Result<(), ImportError> {
    if length <= limit {
        return Ok(());
    }
    let (length, limit) = (length.div_ceil(1 << 20), limit >> 20);
    Err(ImportError::TooLarge(tr!("file-over-limit", what, length, limit)))
}

pub type Visit<'a> = &'a mut dyn FnMut(&Object) -> io::Result<()>;

/// What an export reads. It may go through the objects several times, and must find them the same.
pub trait Source {
    /// Visits the objects whose bounds touch `area`, from the bottom up.
    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()>;

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>>;

    fn pdfs(&self) -> &dyn pdfs::Pdfs;

    /// The board's own.
    fn paper(&self) -> Paper;

    fn each(&self, visit: Visit) -> io::Result<()> {
        self.each_in(Bounds::EVERYWHERE, visit)
    }
}

/// A source that is all in memory.
pub struct Held<'a> {
    objects: Vec<Object>,
    blobs: &'a [Blob],
    pub paper: Paper,
}

impl<'a> Held<'a> {
    /// The objects may be in any order. Deleted ones are left out.
    pub fn new(objects: impl IntoIterator<Item = Object>, blobs: &'a [Blob]) -> Self {
        let mut objects: Vec<_> = objects.into_iter().collect();
        objects.sort_by_cached_key(Object::paint_order);
        Self { objects, blobs, paper: Paper::default() }
    }
}

impl Source for Held<'_> {
    fn paper(&self) -> Paper {
        self.paper
    }

    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()> {
        let is_in = |object: &&Object| object.bounds().is_some_and(|own| own.intersects(area));
        self.objects.iter().filter(is_in).try_for_each(visit)
    }

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>> {
        Ok(self.blobs.iter().find(|blob| blob.id == id).map(|blob| blob.bytes.clone()))
    }

    fn pdfs(&self) -> &dyn pdfs::Pdfs {
        &pdfs::NoPdfs
    }
}
