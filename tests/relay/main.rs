//! The real binary, driven by native clients. One module for each scenario.

mod campus;
mod cluster;
mod drawing_together;
mod durability;
mod hand_made;
