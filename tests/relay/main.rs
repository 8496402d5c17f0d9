//! The real binary, driven by native clients. One module for each scenario.

mod drawing_together;
