//! Who is at one board, on every relay. Someone whose connection has ended stays here for a while as
//! *away*, so that a reload or a short drop costs them nothing.
//!
//! This is only the table and its indexes. `seats` changes it, and tells those whom that concerns.

use crate::{ConnectionId, MemberId};
use protocol::board::{Millis, PersonId};
use protocol::region::Bounds;
use protocol::session::lesson::{Named, News};
use protocol::session::{Role, Seat};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const FIRST_SEAT: Seat = Seat(0);
const LAST_SEAT: Seat = Seat(u32::MAX);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attendee {
    pub seat: Seat,
    pub who: Named,
    pub role: Role,
    /// When they came in, raised their hand, and began to present.
    pub since: Millis,
    pub hand: Option<Millis>,
    pub presenting: Option<Millis>,
    pub follows: Option<Seat>,
    pub showing: Option<Bounds>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Here(ConnectionId),
    At(MemberId),
    /// That relay is listing its guests afresh, and hasn't named this one yet.
    Doubted(MemberId),
    /// Since this tick of ours. Each relay keeps the seat by itself, since the guest's may be gone.
    Away(u64),
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub attendee: Attendee,
    pub place: Place,
}

impl Entry {
    pub fn is_away(&self) -> bool {
        matches!(self.place, Place::Away(_))
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        if let Place::Here(id) = self.place { Some(id) } else { None }
    }

    /// The other relay that they are on.
    pub fn relay(&self) -> Option<MemberId> {
        if let Place::At(relay) | Place::Doubted(relay) = self.place { Some(relay) } else { None }
    }

    pub fn person(&self) -> PersonId {
        self.attendee.who.person
    }

    pub fn view(&self) -> Option<News> {
        let Attendee { seat, showing, .. } = self.attendee;
        showing.map(|area| News::View { seat, area: Some(area) })
    }
}

#[derive(Default)]
pub struct Attendance {
    seats: BTreeMap<Seat, Entry>,
    by_person: BTreeSet<(PersonId, Seat)>,
    /// Those who have been away for longest come first.
    away: BTreeSet<(u64, Seat)>,
    /// Who is followed, and by whom.
    followers: BTreeSet<(Seat, Seat)>,
    /// The last of them is the presenter. The others are about to be withdrawn.
    presenting: BTreeSet<(Millis, Seat)>,
}

impl Attendance {
    pub fn is_empty(&self) -> bool {
        self.seats.is_empty()
    }

    /// Those who are away too.
    pub fn everyone(&self) -> impl Iterator<Item = &Entry> {
        self.seats.values()
    }

    /// How many people are connected, however many tabs they have.
    pub fn people_present(&self) -> usize {
        let present = self.everyone().filter(|entry| !entry.is_away());
        BTreeSet::from_iter(present.map(Entry::person)).len()
    }

    pub fn get(&self, seat: Seat) -> Option<&Entry> {
        self.seats.get(&seat)
    }

    pub fn connection(&self, seat: Seat) -> Option<ConnectionId> {
        self.get(seat)?.connection()
    }

    pub fn of_person(&self, person: PersonId) -> impl Iterator<Item = &Entry> {
        let seats = self.by_person.range((person, FIRST_SEAT)..=(person, LAST_SEAT));
        seats.map(|(_, seat)| &self.seats[seat])
    }

    pub fn has(&self, person: PersonId) -> bool {
        self.of_person(person).next().is_some()
    }

    /// The seats of those who are away, each with the tick at which they went, the earliest first.
    pub fn away(&self) -> &BTreeSet<(u64, Seat)> {
        &self.away
    }

    /// The other relays that have anyone at this board.
    pub fn relays(&self) -> BTreeSet<MemberId> {
        self.everyone().filter_map(Entry::relay).collect()
    }

    pub fn presenter(&self) -> Option<&Entry> {
        self.get(self.presenting.last()?.1)
    }

    /// Those who were presenting until someone else took over.
    pub fn displaced(&self) -> impl Iterator<Item = &Entry> {
        self.presenting.iter().rev().skip(1).map(|(_, seat)| &self.seats[seat])
    }

    pub fn followers_of(&self, seat: Seat) -> impl Iterator<Item = Seat> {
        self.followers.range((seat, FIRST_SEAT)..=(seat, LAST_SEAT)).map(|pair| pair.1)
    }

    pub fn doubt_seats_at(&mut self, relay: MemberId) {
        for entry in self.seats.values_mut().filter(|entry| entry.place == Place::At(relay)) {
            entry.place = Place::Doubted(relay);
        }
    }

    pub fn replace(&mut self, seat: Seat, new: Option<Entry>) -> Option<Entry> {
        let old = self.seats.remove(&seat);
        if let Some(Entry { attendee, place }) = &old {
            self.by_person.remove(&(attendee.who.person, seat));
            if let Place::Away(tick) = *place {
                self.away.remove(&(tick, seat));
            }
            if let Some(leader) = attendee.follows {
                self.followers.remove(&(leader, seat));
            }
            if let Some(since) = attendee.presenting {
                self.presenting.remove(&(since, seat));
            }
        }
        if let Some(new) = new {
            self.by_person.insert((new.person(), seat));
            if let Place::Away(tick) = new.place {
                self.away.insert((tick, seat));
            }
            self.followers.extend(new.attendee.follows.map(|leader| (leader, seat)));
            self.presenting.extend(new.attendee.presenting.map(|since| (since, seat)));
            self.seats.insert(seat, new);
        }
        old
    }
}
