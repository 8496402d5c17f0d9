//! The real binary, driven by native clients. One module for each scenario.

mod access;
mod admin;
mod campus;
mod clocks;
mod cluster;
mod copying;
mod current;
mod damage;
mod demo;
mod disk_use;
mod documents;
mod drawing_together;
mod durability;
mod edges;
mod files;
mod hand_made;
mod history;
mod images;
mod keeping;
mod lessons;
mod limits;
mod pdf;
mod purging;
mod serving;
mod tiles;
mod transfers;
