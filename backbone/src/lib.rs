//! Runs [`protocol::group`] over UDP, on a thread of its own.
//!
//! Members that share a [`Key`] find each other by multicast beacons or from a list of peers, and
//! form one ring. A [`Backbone`] then offers four lanes:
//!
//! | Lane | Promise | Limit |
//! |---|---|---|
//! | [`send`](Backbone::send) to a group | reliable, in one order for everyone | 1 MiB |
//! | [`send_live`](Backbone::send_live) to some members | at most once, in any order | 16 KiB |
//! | [`transfer`](Backbone::transfer) to one member | reliable and acknowledged, over TCP | 32 MiB |
//! | [`open_stream`](Backbone::open_stream) to one member | bytes both ways, on a TCP connection of their own | none |
//!
//! Everything is encrypted and authenticated, and a replayed datagram has no effect. The futures
//! here need no particular runtime; a plain thread runs them with [`wait`].
//!
//! ```
//! use backbone::{Backbone, Config, Event, Key, Order, wait};
//!
//! let key = Key::generate();
//! let config = |name: &str| {
//!     let mut config = Config::new(key.clone(), name);
//!     config.address = Some(([127, 0, 0, 1], 0).into());
//!     config
//! };
//! let (ada, _) = Backbone::start(config("ada"))?;
//! let (bob, mut events) = Backbone::start(config("bob"))?;
//! ada.join("chat")?;
//! bob.join("chat")?;
//!
//! while let Some(event) = wait(events.recv()) {
//!     match event {
//!         Event::Group(view) if view.members.len() == 2 => {
//!             wait(ada.send("chat", "hello", Order::Agreed))?;
//!         }
//!         Event::Message(message) => {
//!             assert_eq!((message.sender, &message.payload[..]), (ada.id(), &b"hello"[..]));
//!             break;
//!         }
//!         _ => {}
//!     }
//! }
//! wait(ada.shutdown());
//! # Ok::<(), backbone::Error>(())
//! ```

#![warn(missing_docs)]

mod address;
mod config;
mod contacts;
mod discover;
mod driver;
mod error;
mod events;
mod frame;
mod handle;
#[cfg(all(test, target_os = "linux"))]
#[allow(dead_code, reason = "it is shared with the product's tests, whose package needs the relay")]
#[path = "../../tests/src/hosts.rs"]
mod hosts;
mod interface;
mod key;
mod live;
mod mailbox;
mod path;
mod peers;
mod pieces;
mod replay;
mod replica;
mod routes;
mod seal;
mod socket;
mod status;
mod transfer;
mod wait;
mod warnings;

pub use bytes::Bytes;
pub use config::{Config, Scope};
pub use discover::{Found, discover};
pub use error::Error;
pub use events::{Event, Events};
pub use handle::Backbone;
pub use key::Key;
pub use protocol::group::{Delivery, GroupName, GroupView};
pub use protocol::ring::{MAX_MEMBERS, MAX_MESSAGE, MemberId, Order, Position, View, ViewId};
pub use replica::Replica;
pub use status::{Counters, Member, Route, Status};
pub use transfer::Stream;
pub use wait::{wait, wait_timeout};
pub use warnings::{Problem, Warning};

/// The UDP and TCP port of a member that names no other.
pub const DEFAULT_PORT: u16 = 7420;

/// The longest live message, in bytes.
pub const MAX_LIVE: usize = 16 << 10;

/// The longest transfer, in bytes.
pub const MAX_TRANSFER: usize = 32 << 20;

/// The longest [`Config::about`], in bytes.
pub const MAX_ABOUT: usize = 1000;

/// The longest [`Config::name`], in bytes.
pub const MAX_NAME: usize = 64;

/// No code that can panic runs under this crate's locks, so their contents are always whole.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// Zero is kept for "anyone".
fn new_id() -> MemberId {
    MemberId(u64::from_le_bytes(random()).max(1))
}
