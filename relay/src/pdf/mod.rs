//! PDFs: importing one, and drawing or copying the pages of a stored one.
//!
//! A stranger's PDF can loop, panic or take gigabytes, and an editor can store any bytes as one. So
//! the relay never parses a PDF. A child process does, within limits on memory and time.

pub mod child;
mod import;
mod messages;
mod pictures;
mod ranges;
mod stored;
mod worker;

pub use import::Upload;
pub use pictures::{drawn_count, is_shown, picture};
pub use stored::Stored;
pub use worker::{Error, set_patience};

use protocol::board::BoardId;

/// Drops what is held in memory of a board's PDFs.
pub fn forget(board: BoardId) {
    pictures::forget(board);
    stored::forget(board);
}
