//! What board objects look like, and their file formats. The page and the relay share it.
//!
//! [`Picture::of`] turns an object into a short list of things to paint. The canvas, SVG, PNG, PDF
//! and overview tiles all paint that list, so they can't disagree.

pub mod connector;
pub mod deck;
pub mod file;
mod fit;
pub mod geometry;
pub mod hit;
mod item;
pub mod kinds;
pub mod pages;
mod paint;
mod paper;
mod part;
mod patches;
mod picture;
pub mod pieces;
#[cfg(feature = "render")]
pub mod render;
pub mod repair;
pub mod rules;
mod sheets;
pub mod slides;
pub mod table;
pub mod text;
mod theme;

pub use fit::{fit, fitted, painted_bounds};
pub use item::{ImageItem, Item, TextRun};
pub use kinds::{note::NOTE_COLOR, stroke::ink};
pub use part::Part;
pub use patches::{Coat, Patches};
pub use picture::Picture;
pub use sheets::Sheets;
pub use text::{Estimate, Measure};
pub use theme::Theme;
