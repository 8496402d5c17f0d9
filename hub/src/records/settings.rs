//! What the owner has set for a lesson, and the changes that set it. None of it binds an owner.

use super::grants::{BOARD_RECORD, Records, record_id};
use crate::holdings::Origin;
use protocol::board::{
    Change, Millis, ObjectId, PersonId, Register, flag_register, packed_register,
};
use protocol::session::lesson::{Named, News};
use protocol::session::{Refusal, Role};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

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
pub(super) struct Removed(Named);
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

#[derive(Clone, Copy)]
pub struct Settings<'a>(pub &'a Records);

impl Settings<'_> {
    fn get<R: Register>(self) -> Option<R> {
        self.0.0.get(&BOARD_RECORD)?.get()
    }

    fn of_person<R: Register>(self, person: PersonId) -> Option<R> {
        self.0.0.get(&person_record(person))?.get()
    }

    /// When a setting that is in force was made.
    fn set_at<R: Register>(self) -> Option<Millis> {
        self.get::<R>().and(Some(self.0.0.get(&BOARD_RECORD)?.stamp(R::TAG)?.time))
    }

    /// What everyone at the board is told.
    pub fn news(self) -> News {
        News::Rules {
            read_only: self.get::<ReadOnly>().is_some(),
            door_closed: self.get::<DoorClosed>().is_some(),
            seats: self.get().map(|SeatLimit(limit)| limit),
            pen: self.pen_holder(),
        }
    }

    fn pen_holder(self) -> Option<Named> {
        let Pen(Named { person, name }) = self.get()?;
        Some(Named { person, name: self.of_person(person).map_or(name, |NewName(name)| name) })
    }

    fn has_pen(self, person: PersonId) -> bool {
        self.get().is_some_and(|Pen(holder)| holder.person == person)
    }

    pub fn may_write(self, person: Option<PersonId>, role: Role) -> bool {
        role == Role::Owner
            || role == Role::Edit && self.get::<ReadOnly>().is_none()
            || person.is_some_and(|person| self.has_pen(person))
    }

    pub fn may_present(self, person: PersonId, role: Role) -> bool {
        role == Role::Owner || self.has_pen(person)
    }

    pub fn check_not_removed(self, person: PersonId, role: Role) -> Result<(), Refusal> {
        let is_removed = role != Role::Owner && self.of_person::<Removed>(person).is_some();
        if is_removed { Err(Refusal::Removed) } else { Ok(()) }
    }

    pub fn removed(self) -> Vec<Named> {
        self.0.0.values().filter_map(|record| record.get()).map(|Removed(who)| who).collect()
    }

    /// How many may be in at once, and since when.
    pub fn seat_limit(self) -> Option<(usize, Millis)> {
        self.get().map(|SeatLimit(limit)| limit as usize).zip(self.set_at::<SeatLimit>())
    }

    /// Who may come in, if the door is closed.
    pub fn insiders(self) -> Option<BTreeSet<PersonId>> {
        let closed_at = self.set_at::<DoorClosed>()?;
        let lists = self.0.0.values().filter_map(|record| record.get::<Inside>());
        let lists = lists.filter(|list| list.closed_at == closed_at);
        Some(lists.flat_map(|list| list.people).collect())
    }

    pub fn give_pen(self, to: Option<Named>) -> Vec<Change> {
        let renamed = to.as_ref().filter(|who| self.of_person::<NewName>(who.person).is_some());
        let cleared = renamed.map(|who| Change::new(person_record(who.person)).clear::<NewName>());
        cleared.into_iter().chain([setting(to.map(Pen))]).collect()
    }

    pub fn rename_pen_holder(self, who: Named) -> Vec<Change> {
        let is_news = self.pen_holder().is_some_and(|it| it.person == who.person && it != who);
        let change = || Change::new(person_record(who.person)).set(&NewName(who.name));
        Vec::from_iter(is_news.then(change))
    }

    pub fn set_read_only(self, on: bool) -> Vec<Change> {
        vec![setting(on.then_some(ReadOnly))]
    }

    pub fn limit_seats(self, limit: Option<u32>) -> Vec<Change> {
        vec![setting(limit.map(SeatLimit))]
    }

    pub fn set_door(self, closed: bool) -> Vec<Change> {
        if closed && self.get::<DoorClosed>().is_some() {
            return Vec::new();
        }
        let lists = self.0.0.values().filter(|record| record.get::<Inside>().is_some());
        let cleared = lists.map(|list| Change::new(list.id()).clear::<Inside>());
        cleared.chain([setting(closed.then_some(DoorClosed))]).collect()
    }

    pub fn remove(self, who: Named) -> Vec<Change> {
        let pen = self.has_pen(who.person).then(|| setting::<Pen>(None));
        [Change::new(person_record(who.person)).set(&Removed(who))].into_iter().chain(pen).collect()
    }

    /// Lets someone back in, even through a closed door.
    pub fn readmit(self, relay: Origin, person: PersonId) -> Vec<Change> {
        let mut changes = vec![Change::new(person_record(person)).clear::<Removed>()];
        changes.extend(self.add_insiders(relay, [person]));
        changes
    }

    /// Adds to one relay's list those of these people whom a closed door would keep out.
    pub fn add_insiders(
        self,
        relay: Origin,
        people: impl IntoIterator<Item = PersonId>,
    ) -> Vec<Change> {
        let Some((closed_at, insiders)) = self.set_at::<DoorClosed>().zip(self.insiders()) else {
            return Vec::new();
        };
        let mut people = BTreeSet::from_iter(people.into_iter().filter(|p| !insiders.contains(p)));
        if people.is_empty() {
            return Vec::new();
        }
        let id = record_id("quadboard inside", &[&relay.0.to_be_bytes()]);
        let earlier = self.0.0.get(&id).and_then(|record| record.get::<Inside>());
        let earlier = earlier.filter(|list| list.closed_at == closed_at);
        people.extend(earlier.into_iter().flat_map(|list| list.people));
        vec![Change::new(id).set(&Inside { closed_at, people })]
    }
}
