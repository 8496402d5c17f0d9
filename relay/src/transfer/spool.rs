//! The bytes of one transfer: in memory if they are few, else in a file that has room claimed for it.

use super::locked;
use super::room::{Claim, Folder, NoRoom};
use protocol::board::BoardId;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

/// What a transfer holds in memory at a time.
pub const PIECE_BYTES: usize = 32 * 1024;

/// It is written once, and then read by any number at once. Both block.
pub struct Spool {
    folder: Folder,
    content: Content,
    length: u64,
    claim: Option<Claim>,
}

enum Content {
    Memory(Vec<u8>),
    File(Mutex<File>),
}

impl Spool {
    /// Waits for the board's share to have room for `most` bytes. A few need none.
    pub async fn up_to(folder: Folder, board: BoardId, most: u64) -> Result<Self, NoRoom> {
        let claim = match most > PIECE_BYTES as u64 {
            true => Some(Claim::wait(&folder, board, most).await?),
            false => None,
        };
        Ok(Self { folder, content: Content::Memory(Vec::new()), length: 0, claim })
    }

    /// Waits until the board is within its share. This then grows for as long as the disk allows.
    pub async fn growing(folder: Folder, board: BoardId) -> Result<Self, NoRoom> {
        let claim = Some(Claim::wait(&folder, board, 0).await?);
        Ok(Self { folder, content: Content::Memory(Vec::new()), length: 0, claim })
    }

    /// Ends the writing, and gives back room that wasn't needed.
    pub fn finished(mut self) -> Self {
        self.claim.take_if(|_| matches!(self.content, Content::Memory(_)));
        self
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(self.content, Content::File(_))
    }

    /// Up to `most` bytes from `start`.
    pub fn read(&self, start: u64, most: usize) -> io::Result<Vec<u8>> {
        let length = self.length.saturating_sub(start).min(most as u64) as usize;
        match &self.content {
            Content::Memory(bytes) => Ok(bytes[start.min(self.length) as usize..][..length].into()),
            Content::File(file) => {
                let (mut file, mut bytes) = (locked(file), vec![0; length]);
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut bytes).map(|()| bytes)
            }
        }
    }

    pub fn read_all(&self) -> io::Result<Vec<u8>> {
        self.read(0, usize::MAX)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.length + bytes.len() as u64;
        if let Content::Memory(held) = &self.content
            && length > PIECE_BYTES as u64
        {
            let mut file = self.folder.make(|folder| tempfile::tempfile_in(folder))?;
            file.write_all(held)?;
            self.content = Content::File(Mutex::new(file));
        }
        match &mut self.content {
            Content::Memory(held) => held.extend_from_slice(bytes),
            Content::File(file) => {
                self.folder.check_room()?;
                locked(file).write_all(bytes)?;
            }
        }
        if let Some(claim) = &mut self.claim {
            claim.raise_to(length);
        }
        self.length = length;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
