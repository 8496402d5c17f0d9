//! Replicates a world that is too large for everyone to hold, one region at a time.
//!
//! Each region is a replicated state machine. The members that look at it form its
//! [`group`](crate::group), apply its actions in one order, and need not hear of any other. The
//! [`Application`] says how to apply an action and how to save and load a region. With a single
//! region this is a plain replicated state machine with late joining.
//!
//! - A member that joins a region gets its state, as of one place in the order, from the region's
//!   leader or from whoever keeps it, and then every later action with no gap.
//! - When the last member leaves a region, it hands the state to the leader of the nearest
//!   occupied part of the quadtree, and drops it only after the receipt.
//! - A *keeper* holds every region, so that none is lost with the members that were looking at it.
//! - When rings merge, each region continues from the copy that has had the most actions. Actions
//!   need not commute, so those that only the other copy had are lost.
//!
//! [`Custody`] does no I/O. Give it every event of the group layer, from the first, and carry out
//! its [`Request`]s in order. Over UDP, `backbone::Replica` does that.
//!
//! ```
//! use protocol::custody::{Application, Custody, Holding, Region, Request, Settings};
//! use protocol::group::Groups;
//! use protocol::ring::{MemberId, Order};
//! use std::time::Duration;
//!
//! /// One region, whose state is everything that has been said.
//! struct Log(Vec<u8>);
//!
//! impl Application for Log {
//!     fn apply(&mut self, _: Region, _: MemberId, action: &[u8]) {
//!         self.0.extend(action);
//!     }
//!     fn save_region(&self, _: Region) -> Vec<u8> {
//!         self.0.clone()
//!     }
//!     fn load_region(&mut self, _: Region, saved: Option<&[u8]>) {
//!         self.0 = saved.unwrap_or_default().into();
//!     }
//! }
//!
//! let (me, now) = (MemberId(1), Duration::ZERO);
//! let mut groups = Groups::new(me, Default::default(), now);
//! let mut custody = Custody::new(me, Settings::new("log"), Log(Vec::new()));
//! custody.watch([Region::ORIGIN]);
//! while custody.application().0.is_empty() {
//!     if custody.holding(Region::ORIGIN) == Holding::Complete {
//!         custody.act(Region::ORIGIN, b"hello")?;
//!     }
//!     while let Some(request) = custody.poll_request() {
//!         match request {
//!             Request::Join(group) => groups.join(group)?,
//!             Request::Leave(group) => groups.leave(group)?,
//!             Request::Send(group, payload) => groups.send(group, &payload, Order::Agreed)?,
//!             Request::Transfer(..) => unreachable!("there is no other member"),
//!         }
//!     }
//!     groups.handle_timeout(now);
//!     while let Some(event) = groups.poll_event() {
//!         custody.handle_event(&event);
//!     }
//! }
//! assert_eq!(custody.application().0, b"hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod application;
mod ledger;
mod member;
mod message;
mod region;
mod store;

pub use application::{ActError, Application, Holding, Request, Settings, Statistics};
pub use member::Custody;
pub use region::Region;
pub use store::Snapshot;

/// A member watches no more regions than this at once, unless it is a keeper.
pub const MAX_WATCHED: usize = 4096;
