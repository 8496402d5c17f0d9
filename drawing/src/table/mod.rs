//! Tables: making them, changing their rows and columns, and laying them out.
//!
//! A table is one object, which paints the lines and is what people select, move and bind arrows to.
//! Its *parts* are objects too: one for each cell, which paints its words, and an unseen one for each
//! row and column, which says that the track exists. Everything else about the parts follows from the
//! table, by [`rules::with_tables`](crate::rules::with_tables) in the page and [`mend`] on a keeper.

mod build;
mod edit;
mod layout;
mod mend;
mod parts;
pub mod pasted;

pub use build::{TooLarge, blank, from_rows};
pub use edit::{insert, remove, with_widths};
pub(crate) use layout::{Refit, laid_out};
pub use mend::mend;
pub use parts::{Table, owner, slot};
