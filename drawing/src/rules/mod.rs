//! What follows from a change to a board: connectors keep to their shapes, and frames hold things.
//!
//! Each rule is a function of a [`Board`], so the page, history and commands can all call it. A rule
//! only returns changes. Stamping and sending them is left to the caller.

mod board;
mod connectors;
mod frames;
mod tables;

pub use board::{Board, Draft, sorted_ids};
pub use connectors::{after_undo, with_connectors};
pub use frames::{contents, left_its_frame, with_frames};
pub use tables::{parts_of, with_tables};
