//! Who has hold of which objects. A claim is advisory, and lapses unless it is repeated.
//!
//! In a cluster every relay settles claims as the ring delivers them, in safe order, so all agree
//! on who was first.

use super::room::viewers_of;
use super::{ConnectionId, Hub, Store};
use protocol::board::{BoardId, Millis, ObjectId};
use protocol::region::Cell;
use protocol::session::{CLAIM_LAPSE_MS, Claim, MAX_CLAIMED, Seat, ToClient};
use protocol::wire;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Claims {
    by_seat: BTreeMap<Seat, Held>,
    holders: BTreeMap<ObjectId, Seat>,
}

struct Held {
    claim: Claim,
    cell: Cell,
    renewed_at: Millis,
}

impl Claims {
    fn remove(&mut self, seat: Seat) -> Option<Held> {
        let held = self.by_seat.remove(&seat)?;
        for id in &held.claim.objects {
            self.holders.remove(id);
        }
        Some(held)
    }

    pub fn expire(&mut self, now: Millis) {
        let lapsed = self.by_seat.values().filter(|h| now.abs_diff(h.renewed_at) >= CLAIM_LAPSE_MS);
        for seat in lapsed.map(|held| held.claim.seat).collect::<Vec<_>>() {
            self.remove(seat);
        }
    }
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_claim(
        &mut self,
        id: ConnectionId,
        cell: Cell,
        mut objects: Vec<ObjectId>,
    ) {
        objects.truncate(MAX_CLAIMED);
        let guest = self.guests.get_mut(&id).expect("only guests claim");
        // A claim costs the whole ring, so it is charged as far more than its size.
        if guest.may_write && guest.allowance.spend(self.now, 4096 + 16 * objects.len()) {
            let claim = Claim { seat: guest.member.seat, name: guest.member.name.clone(), objects };
            let board = guest.board;
            self.submit_claim(board, cell, claim);
        }
    }

    pub(super) fn withdraw_claim(&mut self, board: BoardId, seat: Seat) {
        if let Some(held) = self.rooms[&board].claims.by_seat.get(&seat) {
            let claim = Claim { seat, name: String::new(), objects: Vec::new() };
            self.submit_claim(board, held.cell, claim);
        }
    }

    fn submit_claim(&mut self, board: BoardId, cell: Cell, claim: Claim) {
        if !self.cluster.share_claim(board, cell, &claim) {
            self.settle_claim(board, cell, claim);
        }
    }

    /// Grants what is free of a claim, and tells those nearby who holds what.
    pub(super) fn settle_claim(&mut self, board: BoardId, cell: Cell, mut claim: Claim) {
        let Some(room) = self.rooms.get_mut(&board) else { return };
        let claims = &mut room.claims;
        let earlier = claims.remove(claim.seat);
        // Pages have seen these lapse already, so they can't wait for the next tick.
        claims.expire(self.now);
        let rivals: BTreeSet<Seat> =
            claim.objects.iter().filter_map(|id| claims.holders.get(id)).copied().collect();
        claim.objects.retain(|id| !claims.holders.contains_key(id));
        claims.holders.extend(claim.objects.iter().map(|&id| (id, claim.seat)));

        let mut news = wire::encode(&ToClient::Claimed { claim: claim.clone() });
        for rival in rivals {
            wire::append(
                &mut news,
                &ToClient::Claimed { claim: claims.by_seat[&rival].claim.clone() },
            );
        }
        let cells = [cell].into_iter().chain(earlier.map(|held| held.cell).filter(|&c| c != cell));
        for id in cells.flat_map(|cell| viewers_of(&room.channels, cell)) {
            if self.guests[&id].may_write {
                self.outboxes.send_live(id, &news);
            }
        }
        if !claim.objects.is_empty() {
            claims.by_seat.insert(claim.seat, Held { claim, cell, renewed_at: self.now });
        }
    }
}
