//! Quadboard's page.
pub mod editor;
