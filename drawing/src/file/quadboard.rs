//! The .quadboard file: every register of every object, with the images and the title.
//!
//! It is `QUADBOARD`, a zero, a version byte, then records of `type varint(length) bytes`. The
//! last holds a hash of all before it, so a file that is cut short or altered is refused. A reader
//! skips types of record that it doesn't know, and keeps registers that it doesn't know.

use super::{Blob, ImportError, Imported, MAX_IMAGE_BYTES, Report, Source, check_length};
use crate::paint::sketch;
use crate::{kinds, table};
use catalogue::tr;
use protocol::board::style::{Roughness, Seed};
use protocol::board::{
    BlobId, Change, Image, Millis, Object, Paper, Register, Target, Text, ZOrder,
};
use protocol::wire::{Reader, put_unsigned};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::io::{self, Write};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

pub const MAX_BYTES: usize = 1 << 30;

const MAGIC: &[u8] = b"QUADBOARD\0";
const VERSION: u8 = 1;

const END: u8 = 0;
const TITLE: u8 = 1;
const PAPER: u8 = 8;
const OBJECT: u8 = 2;
const IMAGE: u8 = 3;

pub fn write(source: &dyn Source, title: &str, out: &mut dyn Write) -> io::Result<Report> {
    let mut file = Writer { out, hash: Xxh3Default::new() };
    let (mut report, mut images) = (Report::default(), FxHashMap::default());
    file.put(&[MAGIC, &[VERSION]].concat())?;
    file.record(TITLE, title.as_bytes())?;
    if source.paper() != Paper::default() {
        file.record(PAPER, &source.paper().encode())?;
    }
    source.each(&mut |object| {
        // Stamps say who wrote what and when, which is the board's business and not the file's.
        let mut change = unstamped(object);
        if let Some(image) = object.get::<Image>() {
            // An image is named by its content, and the source may give less than was stored.
            let blob = match images.entry(image.blob) {
                Entry::Occupied(written) => *written.get(),
                Entry::Vacant(unwritten) => *unwritten.insert(match source.blob(image.blob)? {
                    Some(bytes) => file.record(IMAGE, &bytes).map(|()| BlobId::of(&bytes))?,
                    None => {
                        report.note(tr!("note-image-left-out"));
                        image.blob
                    }
                }),
            };
            if blob != image.blob {
                change = change.set(&Image { blob, ..image });
            }
        }
        file.record(OBJECT, Object::from(change).as_bytes())
    })?;
    let hash = file.hash.digest();
    file.record(END, &hash.to_be_bytes())?;
    Ok(report)
}

fn unstamped(object: &Object) -> Change {
    let change = Change::copy_of(object, object.id());
    match object.get::<Text>() {
        Some(text) => change.set(&Text { replaces: None, ..text }),
        None => change,
    }
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    hash: Xxh3Default,
}

impl Writer<'_> {
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.out.write_all(bytes)
    }

    fn record(&mut self, kind: u8, bytes: &[u8]) -> io::Result<()> {
        let mut head = vec![kind];
        put_unsigned(&mut head, bytes.len() as u64);
        self.put(&head)?;
        self.put(bytes)
    }
}

pub(super) fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes)
}

pub(super) fn read(bytes: &[u8], seed: &[u8], now: Millis) -> Result<Imported, ImportError> {
    let cut_short =
        || ImportError::Truncated(tr!("file-ends-early", length = bytes.len().to_string()));
    let mut rest = Reader(bytes);
    match rest.take(MAGIC.len()).and_then(|_| rest.byte()).ok_or_else(cut_short)? {
        VERSION => {}
        other => return Err(ImportError::Newer(other)),
    }

    let mut imported = Imported::default();
    // From each image's name in the file to its name once it is added.
    let mut names = FxHashMap::default();
    loop {
        let before = &bytes[..bytes.len() - rest.0.len()];
        match next_record(&mut rest).ok_or_else(cut_short)? {
            (END, hash) if hash == xxh3_64(before).to_be_bytes() && rest.0.is_empty() => break,
            (END, _) => return Err(ImportError::Damaged(tr!("file-wrong-checksum"))),
            (PAPER, paper) => imported.paper = Paper::decode(paper),
            (TITLE, []) => {}
            (TITLE, title) => imported.title = Some(String::from_utf8_lossy(title).into_owned()),
            (IMAGE, image) => {
                check_length(&tr!("file-subject-image"), image.len(), MAX_IMAGE_BYTES)?;
                let blob = Blob::added(image.to_vec());
                names.insert(BlobId::of(image), blob.id);
                imported.blobs.push(blob);
            }
            (OBJECT, object) => {
                let object = Object::from_bytes(object).map_err(|e| ImportError::Damaged(e.0))?;
                let order = ZOrder::top(now, imported.changes.len() as u32);
                let change = renamed(&object, seed).set(&order);
                change.check_size().map_err(|error| ImportError::TooLarge(error.0))?;
                if table::slot(&object).is_none() {
                    imported.report.count(kinds::of(&object).name);
                }
                imported.changes.push(change);
            }
            _ => imported.report.note(tr!("note-newer-part")),
        }
    }

    for change in &mut imported.changes {
        let Some(image) = change.get::<Image>() else { continue };
        match names.get(&image.blob) {
            Some(&blob) if blob == image.blob => {}
            Some(&blob) => *change = change.clone().set(&Image { blob, ..image }),
            None => {
                imported.report.note(tr!("note-image-not-in-file"));
                *change = change.clone().without::<Image>();
            }
        }
    }
    Ok(imported)
}

/// What a file holds, in its order. An image comes before the first object that shows it.
pub enum Record {
    Image(Vec<u8>),
    Object(Object),
    Paper(Paper),
    Other,
}

/// Reads a file that [`write`] has just made, a record at a time, and so doesn't check it.
pub struct Records {
    position: u64,
}

impl Default for Records {
    fn default() -> Self {
        Self { position: MAGIC.len() as u64 + 1 }
    }
}

impl Records {
    /// `read` gives at most so many of the file's bytes from a position.
    pub fn next(
        &mut self,
        read: impl Fn(u64, usize) -> io::Result<Vec<u8>>,
    ) -> io::Result<Option<Record>> {
        let head = read(self.position, 11)?;
        let mut rest = Reader(&head);
        let (kind, length) =
            rest.byte().zip(rest.unsigned()).ok_or(io::ErrorKind::UnexpectedEof)?;
        let start = self.position + (head.len() - rest.0.len()) as u64;
        let bytes = read(start, length as usize)?;
        if kind == END {
            return Ok(None);
        }
        self.position = start + length;
        Ok(Some(match kind {
            IMAGE => Record::Image(bytes),
            OBJECT => Record::Object(Object::from_bytes(&bytes).map_err(io::Error::other)?),
            PAPER => Paper::decode(&bytes).map_or(Record::Other, Record::Paper),
            _ => Record::Other,
        }))
    }
}

fn next_record<'a>(from: &mut Reader<'a>) -> Option<(u8, &'a [u8])> {
    let (kind, length) = (from.byte()?, from.unsigned()?.try_into().ok()?);
    Some((kind, from.take(length)?))
}

/// A copy that looks the same and names the copies of what the original named.
fn renamed(object: &Object, seed: &[u8]) -> Change {
    let copy =
        Change::copy_of(object, object.id().renamed(seed)).remapped(&|target| match target {
            Target::Object(id) | Target::Group(id) => Some(id.renamed(seed)),
            _ => None,
        });
    let wobbles = object.get_or_default::<Roughness>().0 > 0;
    if wobbles { copy.set(&Seed(sketch::seed(object))) } else { copy }
}
