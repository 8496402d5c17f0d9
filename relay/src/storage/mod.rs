//! A data folder: one SQLite database, with one writer and any number of readers.
//!
//! - Nothing that is read can be wrong: every [`row`] has a checksum, and sums show missing ones.
//!   What no read touches, [`scrub`] verifies.
//! - Damage is mended in one way, by a [`rebuild`] from the rows that verify. So are an older format
//!   and a dropped index, and a [`backup`] is the same thing in another folder.
//! - A purge costs what it deletes: see [`erasure`].

mod backup;
mod batch;
mod board;
mod database;
mod disk;
mod erasure;
mod file;
mod folder;
mod format_1;
mod images;
mod log;
mod losses;
mod reader;
mod rebuild;
mod row;
mod salvage;
mod scrub;
mod settling;
mod tables;
mod wiping;
mod writer;

pub use backup::back_up;
pub use database::Database;
pub use disk::{free_bytes, make_private_folder};
pub use file::DATABASE;
pub use folder::{DataFolder, existing, read_folder};
pub use images::IMAGE_CHUNK_BYTES;
pub use losses::Loss;
pub use reader::{Listing, Reader};
pub use row::damage_in;
pub use scrub::Scrub;
pub use writer::{Erasing, Writer};

/// For reading a board's past, within one snapshot.
pub(crate) mod past {
    pub use super::board::Board;
    pub use super::log::{By, Edit, each_edit, verify_history};
    pub use super::tables::{Flow, GO_ON, STOP, Tables};
}
