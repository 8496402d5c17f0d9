//! Excalidraw's files and clipboard text, in every dialect since 2020.
//!
//! An element becomes one object, and a label becomes part of its container. Fields that no
//! register holds are kept in [`Foreign`](protocol::board::Foreign) and written out again.

mod dark_canvas;
mod element;
mod export;
mod fields;
mod import;
mod label;
mod slide;
mod stand_in;
mod table;
mod vocabulary;

pub use export::{clipboard, write};
pub(super) use import::{parse, read};

pub const MAX_BYTES: usize = 256 << 20;
