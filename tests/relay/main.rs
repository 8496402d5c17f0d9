//! The real binary, driven by native clients. One module for each scenario.

mod campus;
mod cluster;
mod demo;
mod drawing_together;
mod durability;
mod edges;
mod files;
mod hand_made;
mod history;
mod keeping;
mod lessons;
mod limits;
mod purging;
mod serving;
mod tiles;
