//! Stored images: each once, in chunks that are verified one by one, and a row for each board that
//! has it.

use super::board::Board;
use super::row::{CHUNKS, IMAGES, Row, values, verify};
use super::tables::{GO_ON, Tables};
use anyhow::Result;
use protocol::board::BlobId;

pub const IMAGE_CHUNK_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub struct Image {
    pub id: BlobId,
    pub size: u64,
    /// How many of the board's log entries brought it.
    pub uploads: u64,
}

impl Image {
    pub fn from_row(row: Row) -> Self {
        Self { id: BlobId(row.id(1)), size: row.number(2), uploads: row.number(3) }
    }

    pub fn find(tables: Tables, board: &Board, id: BlobId) -> Result<Option<Self>> {
        tables.get_surely(IMAGES, values![board.number, id.0], |row| Ok(Self::from_row(row)))
    }

    pub fn chunks(&self) -> u64 {
        self.size.div_ceil(IMAGE_CHUNK_BYTES as u64)
    }

    /// Past the end, it is empty.
    pub fn chunk(&self, tables: Tables, index: u64) -> Result<Vec<u8>> {
        let chunk =
            tables.get(CHUNKS, values![self.id.0, index], |row| Ok(row.bytes(2).to_vec()))?;
        verify!(
            chunk.is_some() || index >= self.chunks(),
            "a part of image {} is missing",
            self.id
        );
        Ok(chunk.unwrap_or_default())
    }

    pub fn content(&self, tables: Tables) -> Result<Vec<u8>> {
        let content = gather(tables, self.id, self.size as usize)?;
        verify!(content.len() as u64 == self.size, "a part of image {} is missing", self.id);
        Ok(content)
    }

    /// Stores the row, or with no uploads deletes it. The chunks are left to an erasure.
    pub fn save(&self, tables: Tables, board: &mut Board) -> Result<()> {
        let number = board.number;
        board.delete(tables, IMAGES, values![number, self.id.0])?;
        if self.uploads > 0 {
            let values = values![number, self.id.0, self.size, self.uploads];
            board.insert(tables, Row::new(IMAGES, values))?;
        }
        Ok(())
    }

    pub fn is_on_any_board(tables: Tables, id: BlobId) -> Result<bool> {
        tables.exists("SELECT 1 FROM images INDEXED BY images_by_id WHERE id = ?", values![id.0])
    }
}

/// Whatever chunks of an image there are.
pub fn gather(tables: Tables, id: BlobId, expected_size: usize) -> Result<Vec<u8>> {
    let (mut content, mut next) = (Vec::with_capacity(expected_size), 0);
    tables.each(CHUNKS, values![id.0], |row| {
        verify!(row.number(1) >= next, "the table chunks is out of order");
        next = row.number(1) + 1;
        content.extend(row.bytes(2));
        GO_ON
    })?;
    Ok(content)
}

pub fn put_chunks(tables: Tables, id: BlobId, content: &[u8]) -> Result<()> {
    for (index, chunk) in (0u64..).zip(content.chunks(IMAGE_CHUNK_BYTES)) {
        tables.insert(Row::new(CHUNKS, values![id.0, index, chunk]))?;
    }
    Ok(())
}
