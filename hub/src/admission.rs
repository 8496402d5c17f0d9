//! The one place that lets people in, decides what they may do, and shows them out.

use super::live::Allowance;
use super::queries::EFFORT_PER_SECOND;
use super::records::{BOARD_RECORD, Keys, Records, Title, grant_of};
use super::room::{Guest, Room};
use super::{ConnectionId, Hub, Store, Ticket};
use protocol::board::{BoardId, Change, Key, PersonId, derive};
use protocol::session::lesson::News;
use protocol::session::{
    Facts, Links, MAX_NAME_CHARS, MAX_TITLE_CHARS, Member, Refusal, Role, Seat, ToClient, tidy,
};

/// A link that was made on another relay a moment ago has reached this one within this time.
const DOUBT_MS: u64 = 1000;
const MAX_DOUBTS: usize = 4096;

/// Who asks, over a socket or over HTTP.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub key: Key,
    /// A script need not say, and is then a newcomer like any other.
    pub person: Option<PersonId>,
}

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

    /// The one policy for sockets and HTTP: the relay must be serving, the link good, and the
    /// lesson's rules must let the person in.
    pub fn authorize(&mut self, board: BoardId, caller: Caller) -> Result<Role, Refusal> {
        self.standing.check()?;
        let role = self.role_of_link(board, caller.key)?;
        self.check_door(board, caller.person, role).map(|()| role)
    }

    /// Whether a caller, who must be let in, may also change the board just now.
    pub fn may_write(&mut self, board: BoardId, caller: Caller) -> Result<bool, Refusal> {
        let role = self.authorize(board, caller)?;
        self.with_records(board, |records| records.may_write(caller.person, role))
    }

    fn role_of_link(&mut self, board: BoardId, key: Key) -> Result<Role, Refusal> {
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

    /// Gives a board whose owner has lost their link a new set. Every earlier owner link stops
    /// working, since someone may find it; the class keeps its links.
    pub fn recover(&mut self, board: BoardId, keys: Keys) -> Result<Ticket, Refusal> {
        let records = self.with_records(board, |records| {
            let exists = !records.0.is_empty() && !records.is_purged();
            exists.then(|| records.recovery(keys))
        })?;
        self.write_records(board, records.ok_or(Refusal::WrongKey)?)
    }

    /// Replaces a role's links, and those that their holders could read. `key` is the
    /// owner's, and `fresh` are random.
    pub fn rotate(
        &mut self,
        board: BoardId,
        key: Key,
        fresh: Keys,
        role: Role,
    ) -> Result<Ticket, Refusal> {
        if self.authorize(board, Caller { key, person: None })? != Role::Owner {
            return Err(Refusal::denied("Only the owner can replace a link."));
        }
        let records = self.with_records(board, |records| records.rotation(key, fresh, role))??;
        self.write_records(board, records)
    }

    pub(super) fn retitle(&mut self, id: ConnectionId, title: &str) {
        let guest = &self.guests[&id];
        let written = match guest.member.role {
            Role::View => Err(Refusal::denied("That takes the edit link.")),
            _ if !guest.may_write => Err(Refusal::denied("The board is read-only for now.")),
            _ => self.write_records(guest.board, vec![title_record(title)]),
        };
        match written {
            Ok(ticket) => self.abandon(ticket),
            Err(refusal) => {
                let cause = format!("The title was not changed. {refusal}");
                self.tell(id, News::Declined { cause });
            }
        }
    }

    pub(super) fn admit(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        key: Key,
        secret: Key,
        name: &str,
    ) -> Result<(), Refusal> {
        let role = self.authorize(board, Caller { key, person: Some(PersonId::of(secret)) })?;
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
        let time = self.board_time(board);
        if time > self.now {
            self.outboxes.send(id, &ToClient::BoardTime { time });
        }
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
        let (relays, reconciled) = &self.facts_told;
        let Some(guest) = self.guests.get_mut(&id) else { return };
        let records = &self.rooms[&guest.board].records;
        let (person, role) = (guest.member.person, records.role_of(guest.key));
        let role = match role.and_then(|role| records.check_not_removed(person, role)) {
            Ok(role) => role,
            Err(refusal) => return self.dismiss(id, refusal),
        };
        guest.may_write = records.may_write(Some(person), role);
        let facts = Facts {
            title: records.title(),
            role,
            may_write: guest.may_write,
            links: records.links(guest.key),
            relays: relays.clone(),
            reconciled: *reconciled,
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
        let is_final = !matches!(refusal, Refusal::Later { .. });
        let seat = self.guests.get(&id).map(|guest| (guest.board, guest.member.seat));
        self.outboxes.close(id, refusal);
        self.unseat(id);
        if let Some((board, seat)) = seat.filter(|_| is_final) {
            self.free_seat(board, seat);
        }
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
