//! All that a hub needs of whatever joins it to other relays.

use protocol::ring::{MemberId, Order};
use serde::{Deserialize, Serialize};

/// Carries opaque messages between the members of a cluster, in private and unaltered.
///
/// No method blocks, or calls the hub. In the other direction, the driver owes the hub this:
///
/// - **Views.** It calls [`Hub::handle_view`] whenever the members in reach change. Members that
///   stay together get the same views under the same [`ViewName`], each at the same place among the
///   broadcasts. A member that restarts has a new id, and one that stops answering leaves the view.
/// - **Messages.** It hands everything that arrives, by any of the four ways, to
///   [`Hub::handle_peer`].
///
/// A view need not hold a majority. The hub fetches whatever it missed while it was apart.
///
/// [`Hub::handle_view`]: crate::Hub::handle_view
/// [`Hub::handle_peer`]: crate::Hub::handle_peer
pub trait Transport {
    /// Sends at most 192 KiB to every member of the view, this one too. All get the broadcasts once,
    /// in one order, which keeps each sender's own. One may be lost only across a change of view.
    /// With [`Order::Safe`], nobody gets it before every member has it.
    ///
    /// After [`Full`], the hub offers the same message again in its next
    /// [`transmit`](crate::Hub::transmit).
    fn broadcast(&mut self, order: Order, message: &[u8]) -> Result<(), Full>;

    /// Sends at most 16 KiB at once. It may be lost, repeated or overtaken.
    fn send_live(&mut self, to: &[MemberId], message: Vec<u8>);

    /// Sends a message of any size to one member. If it is lost or overtaken the hub starts over, so
    /// that should be rare.
    fn transfer(&mut self, to: MemberId, message: Vec<u8>);

    /// As [`Self::transfer`], for one that may take long. The driver must end it when it stops
    /// moving, and must always tell [`Hub::handle_supply_sent`](crate::Hub::handle_supply_sent) how
    /// it ended. There is at most one on its way to each member.
    fn supply(&mut self, to: MemberId, message: Vec<u8>);
}

/// The transport has no room for a broadcast just now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

/// The same for every member of one view, and different for any other view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ViewName(u64);

impl ViewName {
    /// Names the view that began at a place in the backbone's order.
    pub fn at(position: &impl Serialize) -> Self {
        let hash = blake3::hash(&protocol::wire::encode(position));
        Self(u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash is 32 bytes")))
    }
}
