//! Named groups on one [`ring`](crate::ring): join, leave, send and deliver, with views and leaders.
//!
//! A group costs a few bytes and has no token of its own, so a member may be in thousands. Joins,
//! leaves and messages of all groups share the ring's one order, and keep its guarantees. Every
//! member learns every group's views; only a group's members send and deliver its messages.
//!
//! When the ring changes, members that did not come along leave their groups at once. Then all
//! members tell each other their groups, before any other message, and newcomers join together.
//!
//! [`Groups`] does no I/O, and is driven just as a [`Ring`](crate::ring::Ring) is.
//!
//! ```
//! use protocol::group::{Event, Groups};
//! use protocol::ring::{Config, MemberId, Order};
//! use std::time::Duration;
//!
//! let now = Duration::ZERO;
//! let mut groups = Groups::new(MemberId(7), Config::default(), now);
//! groups.join("chat")?;
//! groups.send("chat", b"hello", Order::Agreed)?;
//! while groups.poll_timeout().is_some_and(|due| due <= now) {
//!     groups.handle_timeout(now);
//! }
//!
//! let events: Vec<Event> = std::iter::from_fn(|| groups.poll_event()).collect();
//! let [Event::View(_), Event::Group(view), Event::Message(message)] = &events[..] else { panic!() };
//! assert_eq!(view.leader(), Some(MemberId(7)));
//! assert_eq!(message.payload, "hello");
//! # Ok::<(), protocol::group::Error>(())
//! ```

mod directory;
mod event;
mod member;
mod record;

pub use event::{Delivery, Error, Event, GroupName, GroupView};
pub use member::Groups;

/// The longest name of a group, in bytes.
pub const MAX_NAME: usize = 255;

/// A member is in no more groups than this.
pub const MAX_GROUPS: usize = 65_536;
