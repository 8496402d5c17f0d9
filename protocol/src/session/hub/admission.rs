//! The one place that lets people in, decides what they may do, and shows them out.

use super::live::Allowance;
use super::queries::EFFORT_PER_SECOND;
use super::records::{BOARD_RECORD, Keys, Records, Title, grant_of};
use super::room::{Guest, Room};
use super::{ConnectionId, Hub, Store, Ticket};
use crate::board::{BoardId, Change, Key, PersonId, derive};
use crate::session::message::tidy;
use crate::session::{
    Facts, Links, MAX_NAME_CHARS, MAX_TITLE_CHARS, Member, Refusal, Role, Seat, ToClient,
};

/// A link that was made on another relay a moment ago has reached this one within this time.
const DOUBT_MS: u64 = 1000;
const MAX_DOUBTS: usize = 4096;

impl<S: Store> Hub<S> {
    pub(super) fn with_records<T>(
        &self,
        board: BoardId,
        read: impl FnOnce(&Records) -> T,
    ) -> Result<T, Refusal> {
        match self.rooms.get(&board) {
            Some(room) => Ok(read(&room.records)),
            None => Ok(read(&Records(self.ledger.records(board)?))),
        }
    }

    /// What a key allows on a board. Every request is checked with this.
    pub fn access(&mut self, board: BoardId, key: Key) -> Result<Role, Refusal> {
        let role = self.with_records(board, |records| records.role_of(key))?;
        if role != Err(Refusal::WrongKey) || !self.cluster.is_joined() {
            return role;
        }
        if self.doubts.len() >= MAX_DOUBTS {
            self.doubts.clear();
        }
        let since = *self.doubts.entry(grant_of(key)).or_insert(self.now);
        if self.is_reconciled() && self.now.abs_diff(since) >= DOUBT_MS {
            return role;
        }
        Err(Refusal::later("The relay is asking the rest of its cluster about this link."))
    }

    /// Whether the holder of a key may add images just now.
    pub fn check_upload(&mut self, board: BoardId, key: Key) -> Result<(), Refusal> {
        let role = self.access(board, key)?;
        let allowed = self.with_records(board, |records| records.link_uploads(role))?;
        if allowed { Ok(()) } else { Err(Refusal::ReadOnly) }
    }

    pub fn title(&self, board: BoardId) -> Result<String, Refusal> {
        self.with_records(board, Records::title)
    }

    pub fn links(&self, board: BoardId, key: Key) -> Result<Links, Refusal> {
        self.with_records(board, |records| records.links(key))
    }

    /// The id and the keys must be random.
    pub fn create_board(
        &mut self,
        board: BoardId,
        keys: Keys,
        title: &str,
    ) -> Result<Ticket, Refusal> {
        let mut records = keys.grants();
        records.push(title_record(title));
        self.write_records(board, records)
    }

    /// Adds a set of links to a board whose owner has lost theirs. The old ones go on working.
    pub fn add_links(&mut self, board: BoardId, keys: Keys) -> Result<Ticket, Refusal> {
        if self.with_records(board, |records| records.0.is_empty() || records.is_purged())? {
            return Err(Refusal::WrongKey);
        }
        self.write_records(board, keys.grants())
    }

    /// Replaces the edit or the view link. `fresh.owner` is the owner's key; the others are random.
    pub fn rotate(&mut self, board: BoardId, fresh: Keys, role: Role) -> Result<Ticket, Refusal> {
        if self.access(board, fresh.owner)? != Role::Owner || role == Role::Owner {
            return Err(Refusal::denied("Only the owner can replace the edit or the view link."));
        }
        let records = self.with_records(board, |records| records.rotation(fresh, role))?;
        self.write_records(board, records)
    }

    pub(super) fn retitle(&mut self, id: ConnectionId, title: &str) -> Result<(), Refusal> {
        let guest = &self.guests[&id];
        if guest.may_write && guest.member.role >= Role::Edit {
            let ticket = self.write_records(guest.board, vec![title_record(title)])?;
            self.abandon(ticket);
        }
        Ok(())
    }

    pub(super) fn admit(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        key: Key,
        secret: Key,
        name: &str,
    ) -> Result<(), Refusal> {
        let role = self.access(board, key)?;
        self.check_door(board, PersonId::of(secret), role)?;
        if !self.rooms.contains_key(&board) {
            let records = Records(self.ledger.records(board)?);
            self.rooms.insert(board, Room { records, ..Room::default() });
        }
        let seat = derive("quadboard seat", &[&self.origin.0.to_be_bytes(), &id.0.to_be_bytes()]);
        let member = Member {
            seat: Seat(u32::from_be_bytes(seat)),
            person: PersonId::of(secret),
            name: tidy(name, MAX_NAME_CHARS),
            role,
            viewport: Default::default(),
        };
        self.outboxes.send(id, &ToClient::Welcome { seat: member.seat, time: self.now });
        let guest = Guest {
            board,
            key,
            link: grant_of(key),
            member,
            may_write: false,
            regions: Default::default(),
            chores: Default::default(),
            unsaved_bytes: 0,
            allowance: Allowance::of(self.limits.live_bytes_per_second),
            effort: Allowance::of(EFFORT_PER_SECOND),
        };
        self.guests.insert(id, guest);
        self.rooms.entry(board).or_default().guests.insert(id);
        self.review(id);
        self.greet_with_roster(id);
        self.join_lesson(id);
        Ok(())
    }

    /// Works out afresh what a guest may do, and tells them.
    fn review(&mut self, id: ConnectionId) {
        let reconciled = self.is_reconciled();
        let Some(guest) = self.guests.get_mut(&id) else { return };
        let records = &self.rooms[&guest.board].records;
        let (person, role) = (guest.member.person, records.role_of(guest.key));
        let role = match role.and_then(|role| records.check_not_removed(person, role)) {
            Ok(role) => role,
            Err(refusal) => return self.dismiss(id, refusal),
        };
        guest.may_write = records.may_write(person, role);
        let facts = Facts {
            title: records.title(),
            role,
            may_write: guest.may_write,
            links: records.links(guest.key),
            relays: self.cluster.public_urls(),
            reconciled,
            trouble: self.trouble.clone(),
        };
        self.outboxes.send(id, &ToClient::Facts { facts });
        self.review_lesson(id);
    }

    pub(super) fn review_board(&mut self, board: BoardId) {
        let guests = self.rooms.get(&board).map(|room| room.guests.clone());
        guests.into_iter().flatten().for_each(|id| self.review(id));
    }

    pub(super) fn review_everyone(&mut self) {
        let boards: Vec<_> = self.rooms.keys().copied().collect();
        boards.into_iter().for_each(|board| self.review_board(board));
    }

    /// Ends a session, and says why.
    pub fn dismiss(&mut self, id: ConnectionId, refusal: Refusal) {
        self.outboxes.close(id, refusal);
        self.unseat(id);
    }

    pub(super) fn unseat(&mut self, id: ConnectionId) {
        let Some(guest) = self.guests.get(&id) else { return };
        let (board, seat) = (guest.board, guest.member.seat);
        for region in guest.regions.keys().copied().collect::<Vec<_>>() {
            self.leave_region(id, region);
        }
        self.guests.remove(&id);
        self.leave_lesson(id, board, seat);
        self.withdraw_claim(board, seat);
        self.fall_silent(board, seat);
        let room = self.rooms.get_mut(&board).expect("a guest's room is open");
        room.guests.remove(&id);
        room.roster.changed();
    }
}

fn title_record(title: &str) -> Change {
    Change::new(BOARD_RECORD).set(&Title(tidy(title, MAX_TITLE_CHARS)))
}
