//! The edits of a restore or a purge, worked out in one snapshot and kept aside until they are saved.
//!
//! Saving them takes far longer than finding them, and a snapshot that was held meanwhile would keep
//! every one of their commits in the write-ahead log.

use anyhow::{Context, Result};
use protocol::board::{MAX_EDIT_BYTES, Object};
use protocol::wire;
use std::io::{Read, Seek, Write};
use std::path::Path;
use tempfile::SpooledTempFile;

/// The hub takes an edit in one step, during which it serves nobody.
const PATCHES_PER_EDIT: usize = 500;
/// More than this goes to a nameless file.
const MEMORY_BYTES: usize = 1 << 20;
/// What a write adds to the database beside its value: a row of history, with its key.
const WRITE_OVERHEAD: usize = 100;

pub struct Plan {
    edits: SpooledTempFile,
    /// The edit that is being gathered, and its size.
    last: (Vec<Object>, usize),
    pub patches: u64,
    /// At most what saving it all adds to the database.
    pub growth: u64,
}

impl Plan {
    pub fn new(folder: &Path) -> Self {
        let edits = tempfile::spooled_tempfile_in(MEMORY_BYTES, folder);
        Self { edits, last: Default::default(), patches: 0, growth: 0 }
    }

    /// `moved` is the size of the object, which may have to be written to other pages.
    pub fn add(&mut self, patch: Object, moved: usize) -> Result<()> {
        let size = patch.as_bytes().len();
        if self.last.1 + size > MAX_EDIT_BYTES || self.last.0.len() >= PATCHES_PER_EDIT {
            self.end_edit()?;
        }
        self.patches += 1;
        self.growth += (moved + 2 * size + WRITE_OVERHEAD * patch.writes().count()) as u64;
        self.last.0.push(patch);
        self.last.1 += size;
        Ok(())
    }

    fn end_edit(&mut self) -> Result<()> {
        let (patches, _) = std::mem::take(&mut self.last);
        if patches.is_empty() {
            return Ok(());
        }
        let edit = wire::encode(&patches);
        let written =
            self.edits.write_all(&[&(edit.len() as u32).to_be_bytes()[..], &edit].concat());
        written
            .context("cannot keep the list of changes in the data folder, and nothing was changed")
    }

    pub fn into_edits(mut self) -> Result<impl Iterator<Item = Result<Vec<Object>>>> {
        self.end_edit()?;
        let end = self.edits.stream_position()?;
        self.edits.rewind()?;
        let mut next = move || {
            if self.edits.stream_position()? == end {
                return Ok(None);
            }
            let mut length = [0; 4];
            self.edits.read_exact(&mut length)?;
            let mut edit = vec![0; u32::from_be_bytes(length) as usize];
            self.edits.read_exact(&mut edit)?;
            Ok(Some(wire::decode(&edit)?))
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }
}
