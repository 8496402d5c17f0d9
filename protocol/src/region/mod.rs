//! Cuts the endless canvas into the cells of a loose quadtree, and says which a viewer needs.
//!
//! An object lives in exactly one cell: its size picks the level and its centre the cell. So a long
//! line is in a high cell, which everyone who could see any part of it is watching.

mod bounds;
mod cell;
mod interest;

pub use bounds::{Bounds, COORDINATE_LIMIT};
pub use cell::{Cell, LEAF_SIZE, Region};
pub use interest::{Interest, MAX_REGIONS};
