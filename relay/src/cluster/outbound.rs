//! Transfers to other relays. The hub's are bounded for each member, so that one which is slow or out
//! of reach costs the others nothing.

use backbone::{Backbone, MemberId};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The first byte of a transfer says who it is for.
pub const FOR_HUB: u8 = 0;
pub const FOR_CHECK: u8 = 1;
/// Far more than the hub sends to a member that answers.
const MAX_PER_MEMBER: usize = 96;

#[derive(Default)]
pub struct Outbound(Mutex<BTreeMap<MemberId, Arc<Semaphore>>>);

impl Outbound {
    /// Leave to begin one more transfer, to be kept until it ends.
    pub fn permit(&self, to: MemberId) -> Option<OwnedSemaphorePermit> {
        let mut members = self.0.lock().expect("a panic ends the process");
        members.retain(|_, permits| permits.available_permits() < MAX_PER_MEMBER);
        let permits = members.entry(to).or_insert_with(|| Arc::new(Semaphore::new(MAX_PER_MEMBER)));
        permits.clone().try_acquire_owned().ok()
    }
}

pub fn begin_transfer(
    backbone: &Backbone,
    to: MemberId,
    kind: u8,
    bytes: &[u8],
    permit: OwnedSemaphorePermit,
) {
    let (backbone, payload) = (backbone.clone(), [&[kind], bytes].concat());
    tokio::spawn(async move {
        // The backbone warns the admin of a port that stays blocked.
        if let Err(error) = backbone.transfer(to, payload).await {
            tracing::debug!("{error}");
        }
        drop(permit);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_that_takes_nothing_uses_up_only_its_own_permits() {
        let outbound = Outbound::default();
        let mut stuck = Vec::from_iter(std::iter::from_fn(|| outbound.permit(MemberId(1))));
        assert_eq!(stuck.len(), MAX_PER_MEMBER);
        assert!(outbound.permit(MemberId(2)).is_some());
        stuck.pop();
        assert!(outbound.permit(MemberId(1)).is_some());
    }
}
