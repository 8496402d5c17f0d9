//! Both ends of the conversation between a browser and a relay.
//!
//! [`Client`] shows confirmed state with its own pending edits on top, and keeps each edit until a
//! relay says that it is saved. [`hub::Hub`] admits clients, merges their edits, and sends each
//! only what happens in the regions that it watches.

mod client;
pub mod history;
pub mod hub;
pub mod lesson;
mod link;
mod live;
mod message;

pub use client::{
    Client, CommitError, Config, Event, Holding, KeptEdit, Lesson, LiveInk, MAX_QUERY_IDS, Peer,
    Status, Traffic,
};
pub use link::{Link, Links, Role, View};
pub use live::{InkStyle, Lane, LiveUpdate};
pub use message::{
    Answer, Claim, Facts, MAX_FRAME_BYTES, MAX_NAME_CHARS, MAX_TITLE_CHARS, Member, Query, Refusal,
    Seat, ToClient, ToRelay, VERSION,
};
