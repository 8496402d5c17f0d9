//! The `quadboard` program. All of this is internal: it is a library only so that the tests and
//! benchmarks can use its client.
#![doc(hidden)]

mod clock;
mod cluster;
pub mod commands;
mod create_key;
mod deleting;
mod erasing;
mod export;
mod glimpse;
pub mod history;
mod http;
mod images;
mod limits;
mod local;
mod logging;
mod outlet;
mod painter;
mod pdf;
mod random;
mod relay;
pub mod remote;
pub mod repair;
mod repairing;
mod saving;
mod scrubbing;
mod socket;
mod start;
pub mod status;
pub mod storage;
mod stream;
pub mod tiles;
mod transfer;
