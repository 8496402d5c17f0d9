//! A relay's logic, with no sockets, threads or clock: its end of every session, and its part in a
//! cluster. [`Hub`] is the way in.
//!
//! Each piece of state has one owner. A part may call the parts that are listed after it, and tells
//! those before it what happened through a queue of effects, which the hub empties before it returns.
//!
//! | Part | Owns |
//! |---|---|
//! | `access` | the one policy for sockets and HTTP |
//! | `rooms` | the sessions here: what each watches, live updates and claims |
//! | `lessons` | who is at each board on any relay, presenting, hands and the buzzer |
//! | `replication` | catching up: what this relay lacks, whom it asks and whom it supplies; a stopping edge's hand-over |
//! | `boards` | objects and the log, as a keeper or an edge; the rules for *saved* and *current* |
//! | `cluster` | the other relays: how they are doing, what they watch, and what waits to go to them |

mod access;
mod boards;
mod cluster;
mod connection;
mod context;
mod effect;
mod hold;
pub mod holdings;
mod hub;
mod lessons;
mod limits;
mod messages;
mod outbox;
mod records;
mod replication;
mod rooms;
mod session;
mod stats;
mod store;
mod time;
mod transport;

pub use access::Caller;
pub use boards::{Boards, FeedPosition, Standing, Ticket};
pub use cluster::Cluster;
pub use connection::{ConnectionId, ConnectionMap};
pub use holdings::{EntryNumber, Holdings, Origin, Sequences};
pub use hub::Hub;
pub use limits::Limits;
pub use outbox::Transmit;
pub use records::{BOARD_RECORD, Keys, Records, Revoked, grant_of, purge};
pub use stats::Stats;
pub use store::{
    ALL_FRAMES, Author, Batch, BatchNumber, CellSummary, Entry, Store, StoreError, Stored, Summary,
    Visit, image_target, index_targets,
};
pub use time::TICK_MS;
pub use transport::{Full, Transport, ViewName};
