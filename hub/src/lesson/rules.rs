//! What the owner has set, kept in the board's records, and what it means for each guest.
//! None of it binds an owner.

use super::attendance::{Attendance, Entry};
use crate::records::{BOARD_RECORD, Records, record_id};
use crate::{ConnectionId, Hub, Store};
use protocol::board::{
    BoardId, Change, Millis, ObjectId, PersonId, Register, flag_register, packed_register,
};
use protocol::session::lesson::{Named, News};
use protocol::session::{Refusal, Role};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Relays that each gave away the last seat have heard of each other's guests within this time.
const SEAT_RACE_MS: u64 = 3000;

flag_register! { ReadOnly = 140 }
flag_register! { DoorClosed = 141 }

#[derive(Serialize, Deserialize)]
struct SeatLimit(u32);
packed_register!(SeatLimit = 142);

#[derive(Serialize, Deserialize)]
struct Pen(Named);
packed_register!(Pen = 143);

/// In a record of that person's own.
#[derive(Serialize, Deserialize)]
struct Removed(Named);
packed_register!(Removed = 144);

/// Who was in at one relay when the door closed. They may reload, or move to another relay.
#[derive(Serialize, Deserialize)]
struct Inside {
    closed_at: Millis,
    people: BTreeSet<PersonId>,
}
packed_register!(Inside = 145);

/// In the pen holder's own record: the name that they have taken since it was given. Writing that
/// into `Pen` could undo an owner's taking it back on another relay.
#[derive(Serialize, Deserialize)]
struct NewName(String);
packed_register!(NewName = 146);

fn person_record(person: PersonId) -> ObjectId {
    record_id("quadboard person record", &[&person.0])
}

fn setting<R: Register>(value: Option<R>) -> Change {
    let change = Change::new(BOARD_RECORD);
    match value {
        Some(value) => change.set(&value),
        None => change.clear::<R>(),
    }
}

impl Records {
    fn setting<R: Register>(&self) -> Option<R> {
        self.0.get(&BOARD_RECORD)?.get()
    }

    /// When a setting that is in force was made.
    fn set_at<R: Register>(&self) -> Option<Millis> {
        self.setting::<R>().and(Some(self.0.get(&BOARD_RECORD)?.stamp(R::TAG)?.time))
    }

    fn pen_holder(&self) -> Option<Named> {
        let Pen(Named { person, name }) = self.setting()?;
        let renamed = self.0.get(&person_record(person)).and_then(|record| record.get());
        Some(Named { person, name: renamed.map_or(name, |NewName(name)| name) })
    }

    fn has_pen(&self, person: PersonId) -> bool {
        self.setting().is_some_and(|Pen(holder)| holder.person == person)
    }

    pub fn may_write(&self, person: Option<PersonId>, role: Role) -> bool {
        role == Role::Owner
            || role == Role::Edit && self.setting::<ReadOnly>().is_none()
            || person.is_some_and(|person| self.has_pen(person))
    }

    pub(super) fn may_present(&self, person: PersonId, role: Role) -> bool {
        role == Role::Owner || self.has_pen(person)
    }

    pub fn check_not_removed(&self, person: PersonId, role: Role) -> Result<Role, Refusal> {
        let removed = self.0.get(&person_record(person)).and_then(|record| record.get::<Removed>());
        if removed.is_some() && role != Role::Owner { Err(Refusal::Removed) } else { Ok(role) }
    }

    pub(super) fn removed(&self) -> Vec<Named> {
        self.0.values().filter_map(|record| record.get()).map(|Removed(who)| who).collect()
    }

    /// Who may come in, if the door is closed.
    fn insiders(&self) -> Option<BTreeSet<PersonId>> {
        let closed_at = self.set_at::<DoorClosed>()?;
        let lists = self.0.values().filter_map(|record| record.get::<Inside>());
        Some(
            lists.filter(|list| list.closed_at == closed_at).flat_map(|list| list.people).collect(),
        )
    }
}

/// Those who count against a seat limit, and when each came in. Someone who is away for a moment
/// does, and an owner's projector doesn't.
fn seat_takers(attendance: &Attendance) -> BTreeMap<PersonId, Millis> {
    let mut takers = BTreeMap::new();
    for Entry { attendee, .. } in attendance.everyone() {
        let since = takers.entry(attendee.who.person).or_insert(attendee.since);
        *since = attendee.since.min(*since);
    }
    for owner in attendance.everyone().filter(|entry| entry.attendee.role == Role::Owner) {
        takers.remove(&owner.person());
    }
    takers
}

impl<S: Store> Hub<S> {
    /// Whether someone whose link is good may come in just now.
    pub(crate) fn check_door(
        &self,
        board: BoardId,
        person: Option<PersonId>,
        role: Role,
    ) -> Result<(), Refusal> {
        let nobody = Attendance::default();
        let all = self.lessons.by_board.get(&board).map_or(&nobody, |lesson| &lesson.attendance);
        self.with_records(board, |records| {
            person.map(|person| records.check_not_removed(person, role)).transpose()?;
            let is_shut_out = |inside: BTreeSet<_>| person.is_none_or(|p| !inside.contains(&p));
            let refusal = match records.setting() {
                _ if role == Role::Owner => return Ok(()),
                _ if records.insiders().is_some_and(is_shut_out) => Refusal::DoorClosed,
                Some(SeatLimit(limit)) if seat_takers(all).len() >= limit as usize => Refusal::Full,
                _ => return Ok(()),
            };
            // A second tab, or someone whose seat is being kept, is no newcomer.
            if person.is_some_and(|person| all.has(person)) { Ok(()) } else { Err(refusal) }
        })?
    }

    /// Tells a guest the rules, and ends what they no longer allow.
    pub(crate) fn review_lesson(&mut self, id: ConnectionId) {
        let guest = &self.guests[&id];
        let (board, seat, may_write) = (guest.board, guest.member.seat, guest.may_write);
        let records = &self.rooms[&board].records;
        let may_present = records.may_present(guest.member.person, guest.member.role);
        let rules = News::Rules {
            read_only: records.setting::<ReadOnly>().is_some(),
            door_closed: records.setting::<DoorClosed>().is_some(),
            seats: records.setting().map(|SeatLimit(limit)| limit),
            pen: records.pen_holder(),
        };
        self.tell(id, rules);
        self.lesson(board).stirred = true;
        if !may_present {
            self.end_presenting(board, seat);
        }
        if !may_write {
            self.withdraw_claim(board, seat);
            self.fall_silent(board, seat);
        }
    }

    /// No seat is kept for someone who was removed, and no turn at presenting without the pen.
    pub(super) fn apply_rules_to_those_away(&mut self, board: BoardId) {
        let (records, all) =
            (&self.rooms[&board].records, &self.lessons.by_board[&board].attendance);
        let unentitled = all.presenter().filter(|entry| {
            entry.is_away() && !records.may_present(entry.person(), entry.attendee.role)
        });
        let unentitled = unentitled.map(|entry| entry.attendee.seat);
        let removed = records.removed().into_iter().flat_map(|who| all.of_person(who.person));
        for seat in Vec::from_iter(removed.filter(|e| e.is_away()).map(|e| e.attendee.seat)) {
            self.free_seat(board, seat);
        }
        if let Some(seat) = unentitled {
            self.end_presenting(board, seat);
        }
    }

    pub(super) fn rename_pen_holder(&mut self, id: ConnectionId) {
        let guest = &self.guests[&id];
        let (board, person, name) = (guest.board, guest.member.person, guest.member.name.clone());
        let holder = self.rooms[&board].records.pen_holder();
        if holder.is_some_and(|holder| holder.person == person && holder.name != name) {
            // If the relay can't write just now, the next connection tries again.
            _ = self.decree(board, vec![Change::new(person_record(person)).set(&NewName(name))]);
        }
    }

    fn decree(&mut self, board: BoardId, changes: Vec<Change>) -> Result<(), Refusal> {
        self.write_records(board, changes).map(|ticket| self.abandon(ticket))
    }

    fn present_person(&mut self, board: BoardId, person: PersonId) -> Result<Named, Refusal> {
        let found = self.lesson(board).attendance.of_person(person).min_by_key(|e| e.is_away());
        found.map(|entry| entry.attendee.who.clone()).ok_or(Refusal::denied("They have left."))
    }

    pub(super) fn give_pen(&mut self, board: BoardId, to: Option<PersonId>) -> Result<(), Refusal> {
        let holder = to.map(|person| self.present_person(board, person)).transpose()?;
        let record = to.and_then(|person| self.rooms[&board].records.0.get(&person_record(person)));
        let renamed = record.filter(|record| record.get::<NewName>().is_some());
        let cleared = renamed.map(|record| Change::new(record.id()).clear::<NewName>());
        self.decree(board, cleared.into_iter().chain([setting(holder.map(Pen))]).collect())
    }

    pub(super) fn set_read_only(&mut self, board: BoardId, on: bool) -> Result<(), Refusal> {
        self.decree(board, vec![setting(on.then_some(ReadOnly))])
    }

    pub(super) fn limit_seats(
        &mut self,
        board: BoardId,
        limit: Option<u32>,
    ) -> Result<(), Refusal> {
        self.decree(board, vec![setting(limit.map(SeatLimit))])
    }

    pub(super) fn set_door(&mut self, board: BoardId, closed: bool) -> Result<(), Refusal> {
        let records = &self.rooms[&board].records;
        if closed && records.setting::<DoorClosed>().is_some() {
            return Ok(());
        }
        let lists = records.0.values().filter(|record| record.get::<Inside>().is_some());
        let cleared = lists.map(|list| Change::new(list.id()).clear::<Inside>());
        self.decree(board, cleared.chain([setting(closed.then_some(DoorClosed))]).collect())?;
        self.note_who_is_inside(board);
        Ok(())
    }

    pub(super) fn remove(&mut self, board: BoardId, person: PersonId) -> Result<(), Refusal> {
        // Someone who has slipped out can still be kept out.
        let who =
            self.present_person(board, person).unwrap_or(Named { person, name: String::new() });
        let mut changes = vec![Change::new(person_record(person)).set(&Removed(who))];
        changes.extend(self.rooms[&board].records.has_pen(person).then(|| setting::<Pen>(None)));
        self.decree(board, changes)
    }

    /// Lets someone back in, even through a closed door.
    pub(super) fn readmit(&mut self, board: BoardId, person: PersonId) -> Result<(), Refusal> {
        let mut changes = vec![Change::new(person_record(person)).clear::<Removed>()];
        changes.extend(self.add_insiders(board, [person]));
        self.decree(board, changes)
    }

    pub(super) fn note_who_is_inside(&mut self, board: BoardId) {
        let members = self.rooms[&board].guests.iter().map(|id| &self.guests[id].member);
        let people = members.filter(|member| member.role != Role::Owner).map(|m| m.person);
        if let Some(change) = self.add_insiders(board, people) {
            let written = self.decree(board, vec![change]);
            self.lesson(board).stirred |= written.is_err();
        }
    }

    /// The change to this relay's list that lets these people through a closed door, if any is needed.
    fn add_insiders(
        &self,
        board: BoardId,
        people: impl IntoIterator<Item = PersonId>,
    ) -> Option<Change> {
        let records = &self.rooms[&board].records;
        let (closed_at, insiders) = records.set_at::<DoorClosed>().zip(records.insiders())?;
        let mut people: BTreeSet<_> =
            people.into_iter().filter(|p| !insiders.contains(p)).collect();
        if people.is_empty() {
            return None;
        }
        let id = record_id("quadboard inside", &[&self.origin.0.to_be_bytes()]);
        let earlier = records.0.get(&id).and_then(|record| record.get::<Inside>());
        people.extend(
            earlier.into_iter().filter(|l| l.closed_at == closed_at).flat_map(|l| l.people),
        );
        Some(Change::new(id).set(&Inside { closed_at, people }))
    }

    /// Where relays gave away the last seat at once, the later arrivals leave again. Nobody who was
    /// in before the limit was set does.
    pub(super) fn turn_out_overflow(&mut self, board: BoardId) {
        let records = &self.rooms[&board].records;
        let limit = records.setting().zip(records.set_at::<SeatLimit>());
        let Some((SeatLimit(limit), set_at)) = limit else { return };
        let recent = set_at.max(self.now.saturating_sub(SEAT_RACE_MS));
        let attendance = &self.lesson(board).attendance;
        let takers = seat_takers(attendance).into_iter();
        let queue: BTreeSet<_> = takers.map(|(person, since)| (since, person)).collect();
        let late = queue.into_iter().skip(limit as usize).filter(|&(since, _)| since > recent);
        let late: BTreeSet<_> = late.map(|(_, person)| person).collect();
        let entries = late.into_iter().flat_map(|person| attendance.of_person(person));
        for id in Vec::from_iter(entries.filter_map(Entry::connection)) {
            self.dismiss(id, Refusal::Full);
        }
    }
}
