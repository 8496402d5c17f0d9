//! What a browser and a relay say to each other, and the links that let a browser in.
//!
//! The two ends of the conversation are the `client` and `hub` crates, which never use each other.

mod address;
mod cause;
pub mod history;
pub mod lesson;
mod link;
mod live;
mod message;

pub use address::Address;
pub use cause::Cause;
pub use link::{Link, Links, Role, View};
pub use live::{InkStyle, Lane, LiveUpdate, MAX_LIVE_BYTES};
pub use message::{
    Answer, CLAIM_LAPSE_MS, Claim, EditNumber, Facts, MAX_CLAIMED, MAX_FRAME_BYTES, MAX_NAME_CHARS,
    MAX_TITLE_CHARS, Member, Query, Refusal, Seat, ToClient, ToRelay, VERSION, tidy,
};
