//! Who has hold of which objects. A claim is advisory, and lapses unless it is repeated.
//!
//! In a cluster every relay settles claims as the ring delivers them, in safe order, so all agree
//! on who was first.

use crate::time::Now;
use protocol::board::{Millis, ObjectId};
use protocol::region::Cell;
use protocol::session::{CLAIM_LAPSE_MS, Claim, Seat, ToClient};
use protocol::wire;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Claims {
    by_seat: BTreeMap<Seat, Granted>,
    holders: BTreeMap<ObjectId, Seat>,
}

struct Granted {
    claim: Claim,
    /// Those who watch it were told.
    cell: Cell,
    renewed_at: Millis,
}

impl Claims {
    pub fn cell_of(&self, seat: Seat) -> Option<Cell> {
        Some(self.by_seat.get(&seat)?.cell)
    }

    fn remove(&mut self, seat: Seat) {
        for id in self.by_seat.remove(&seat).into_iter().flat_map(|it| it.claim.objects) {
            self.holders.remove(&id);
        }
    }

    pub fn expire(&mut self, now: Now) {
        let lapsed = self.by_seat.values().filter(|it| now.since(it.renewed_at) >= CLAIM_LAPSE_MS);
        for seat in Vec::from_iter(lapsed.map(|it| it.claim.seat)) {
            self.remove(seat);
        }
    }

    /// Grants what is free of a claim, and gives the messages that say who holds its objects.
    pub fn settle(&mut self, now: Now, cell: Cell, mut claim: Claim) -> Vec<u8> {
        self.remove(claim.seat);
        // Pages have seen these lapse already, so they can't wait for the next tick.
        self.expire(now);
        let rivals = BTreeSet::from_iter(
            claim.objects.iter().filter_map(|id| self.holders.get(id)).copied(),
        );
        claim.objects.retain(|id| !self.holders.contains_key(id));
        self.holders.extend(claim.objects.iter().map(|&id| (id, claim.seat)));

        let mut news = wire::encode(&ToClient::Claimed { claim: claim.clone() });
        for rival in rivals {
            wire::append(
                &mut news,
                &ToClient::Claimed { claim: self.by_seat[&rival].claim.clone() },
            );
        }
        if !claim.objects.is_empty() {
            self.by_seat.insert(claim.seat, Granted { claim, cell, renewed_at: now.wall });
        }
        news
    }
}
