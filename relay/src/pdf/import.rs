//! Turns an uploaded PDF into files to store and pages that name them. Every call blocks.
//!
//! The upload itself is never stored, and so neither are its password or the pages left out.

use super::messages::{Part, Request, Summary};
use super::ranges;
use super::worker::{Error, Worker};
use crate::transfer::{PIECE_BYTES, Spool};
use protocol::board::{BlobId, Change, DarkGround, Image, ObjectId, PdfPage, Text, WordBoxes};
use protocol::session::Cause;

const MAX_PAGES: u32 = 1000;

pub struct Upload {
    worker: Worker,
    /// Of all the file's pages.
    pub count: u32,
    /// The chosen pages that are in no part yet.
    left: Vec<u32>,
}

impl Upload {
    /// The spool holds a password of so many bytes, and then the file.
    pub fn open(spool: &Spool, password_bytes: u16) -> Result<Self, Error> {
        let password = spool.read(0, password_bytes.into())?;
        let (start, end) = (password.len() as u64, spool.length());
        let password = String::from_utf8_lossy(&password).into_owned();
        let mut worker = Worker::start(end - start, password, |out| {
            let mut starts = (start..end).step_by(PIECE_BYTES);
            starts.try_for_each(|at| out.write_all(&spool.read(at, PIECE_BYTES)?))
        })?;
        Ok(Self { count: worker.ask(&Request::Count)?, worker, left: Vec::new() })
    }

    pub fn choose(&mut self, pages: &str) -> Result<(), Error> {
        let chosen = ranges::parse(pages, self.count);
        self.left = chosen.ok_or(Error::Refused(Cause::PdfBadPages { count: self.count }))?;
        match self.left.len() as u32 {
            ..=MAX_PAGES => Ok(()),
            count => Err(Error::Refused(Cause::PdfTooManyPages { count, limit: MAX_PAGES })),
        }
    }

    pub fn is_done(&self) -> bool {
        self.left.is_empty()
    }

    /// A file of the next pages, and their objects, which have no id, kind or place.
    pub fn next_part(&mut self, most_bytes: u64) -> Result<(Vec<u8>, Vec<Change>), Error> {
        let request = Request::Part { pages: self.left.clone(), most_bytes };
        let Part { file, pages } = self.worker.ask(&request)?;
        let image = Image { blob: BlobId::of(&file), crop: None };
        let taken = self.left.drain(..pages.len().clamp(1, self.left.len()));
        let objects = (0..).zip(taken).zip(pages).map(|((index, original), summary)| {
            let Summary { size, is_dark, text, boxes } = summary;
            let page = PdfPage { index, number: original + 1, deck: 0, size };
            let object = Change::new(ObjectId([0; 16])).set(&image).set(&page);
            let object =
                if is_dark { object.set(&DarkGround) } else { object.clear::<DarkGround>() };
            object.set(&Text::new(text)).set(&WordBoxes(boxes))
        });
        Ok((file.into_vec(), objects.collect()))
    }
}
