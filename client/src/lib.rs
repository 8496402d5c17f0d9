//! The browser's end of a session. It works the same with no connection, and catches up later.
//!
//! A driver calls [`Client::tick`] with the time before any other call and a few times a second,
//! and afterwards drains [`Client::poll_transmit`] and [`Client::poll_event`].
//!
//! | Part | Owns |
//! |---|---|
//! | `connection` | the line to a relay, its clock, and what it has said of itself |
//! | `view` | the regions that are watched, and the objects in them |
//! | `author` | stamps, and the undo history |
//! | `outbox` | edits that aren't saved, and work that was refused |
//! | `gesture`, `peers` | what this person and the others are doing right now |
//! | `lesson` | this person's part in a lesson |

mod author;
mod cache;
mod client;
mod connection;
mod events;
mod followers;
mod gesture;
mod lesson;
mod outbox;
mod peers;
mod pending;
mod refused;
mod undo;
mod view;

pub use client::{Client, CommitError, Config, Status};
pub use connection::{MAX_QUERY_IDS, Traffic};
pub use events::Event;
pub use lesson::{Lesson, Part};
pub use peers::{LiveInk, Peer};
pub use pending::KeptEdit;
pub use view::Holding;
