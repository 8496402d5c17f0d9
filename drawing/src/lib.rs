//! What board objects look like, and their file formats. The page and the relay share it.
//!
//! [`Picture::of`] turns an object into a short list of things to paint. The canvas, SVG, PNG, PDF
//! and overview tiles all paint that list, so they can't disagree.

pub mod connector;
pub mod file;
pub mod geometry;
pub mod hit;
mod look;
mod part;
mod patches;
mod picture;
pub mod pieces;
#[cfg(feature = "render")]
pub mod render;
pub mod repair;
pub mod slides;
pub mod text;
mod theme;

pub use look::{NOTE_COLOR, fit, fitted, ink, painted_bounds};
pub use part::Part;
pub use patches::{Coat, Patches};
pub use picture::{ImageItem, Item, Picture, TextRun};
pub use text::{Estimate, Measure};
pub use theme::Theme;
