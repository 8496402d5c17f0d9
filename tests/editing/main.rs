//! Three people at the real editor and client, on a real hub and database, in simulated time.
//!
//! A seed decides everything. `SEED=7` replays one run and prints what happens in it, and
//! `SEEDS=1000..2000` runs others.

mod actions;
mod at_random;
mod cases;
mod checks;
mod diary;
mod person;
mod relay;
mod tables;
mod world;
