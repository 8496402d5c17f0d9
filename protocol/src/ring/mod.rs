//! A token ring that delivers every member's messages to all members in one order.
//!
//! This is Totem's single-ring protocol (Amir, Moser, Melliar-Smith, Agarwal and Ciarfella, ACM
//! TOCS 13(4), 1995) with extended virtual synchrony. [`Ring`] is one member. It does no I/O: feed
//! it packets and the time, and send what it gives back. It trusts its packets to come from whom
//! they say, so the driver must authenticate them. Most programs want [`crate::group`] on top.
//!
//! # Guarantees
//!
//! - Any two members deliver the messages that both deliver in the same order. That order respects
//!   each sender's order, and causality.
//! - Members that pass together from one [`View`] to the next deliver the same messages between.
//! - A member that stays up delivers its own messages.
//! - An [`Order::Safe`] message is delivered only once every member of the view has it or, after an
//!   [`Event::Transition`], every member named there. Each of them delivers it unless it crashes.
//!
//! There is no quorum. Each side of a partition carries on as a ring of its own, and they merge later.
//!
//! # Departures from the paper
//!
//! - The token lists how far each member has received, so a message is safe after one rotation.
//! - Each pass of the token gets a receipt, so a lost token costs a round trip, not a rotation.
//! - An idle token rests. A sender knows where, asks for it, and gets it directly.
//! - Lost messages are sent again by unicast, so the ring survives the loss of multicast.
//! - While what is sent again doesn't arrive, the token slows down and ever less is sent.
//! - Rings merge only after a handshake, and a member that keeps dropping out waits ever longer.
//!
//! # Example
//!
//! ```
//! use protocol::ring::{Config, Event, MemberId, Order, Ring};
//! use std::time::Duration;
//!
//! let mut now = Duration::ZERO;
//! let mut rings = [0, 1].map(|id| Ring::new(MemberId(id), Config::default(), now));
//! rings[0].handle_neighbour(now, MemberId(1));
//!
//! let mut heard = None;
//! while heard.is_none() {
//!     now += Duration::from_millis(1);
//!     for (from, to) in [(0, 1), (1, 0)] {
//!         rings[from].handle_timeout(now);
//!         while let Some(transmit) = rings[from].poll_transmit() {
//!             rings[to].handle_packet(now, MemberId(from as u64), transmit.packet)?;
//!         }
//!     }
//!     match rings[1].poll_event() {
//!         Some(Event::View(view)) if view.members.len() == 2 => {
//!             rings[0].send("hello".into(), Order::Safe)?;
//!         }
//!         Some(Event::Message(message)) => heard = Some(message.payload),
//!         _ => {}
//!     }
//! }
//! assert_eq!(heard.unwrap(), "hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod circuit;
mod config;
mod context;
mod courier;
mod event;
mod gather;
mod id;
mod inbox;
mod log;
mod member;
mod membership;
mod outbox;
mod packet;
mod penalties;
mod recovery;

pub use config::Config;
pub use event::{
    BadPacket, Destination, Event, Message, Order, SendError, Statistics, Transmit, View,
};
pub use id::{MemberId, Position, ViewId};
pub use member::Ring;

/// A ring admits no more members than this.
pub const MAX_MEMBERS: usize = 32;

/// The longest message, in bytes.
pub const MAX_MESSAGE: usize = 1 << 20;

/// No packet is longer. That leaves a driver 56 bytes of a 1,200-byte datagram.
pub const MAX_PACKET: usize = 1144;

/// Room above [`MAX_MESSAGE`] for the header of the layer above.
const MAX_HEADER: usize = 512;
