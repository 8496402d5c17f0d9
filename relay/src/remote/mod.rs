//! A relay as its clients see it, for the command line, the demo's bots and the tests.

mod api;
mod session;

pub use api::{Api, BoardLinks};
pub use session::Session;
