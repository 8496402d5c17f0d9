//! Who is at one board, on every relay. Someone whose connection has ended stays here for a while as
//! *away*, so that a reload or a short drop costs them nothing.
//!
//! The door, the seat limit, the owner's roll and the roster all go by this one list.
//! This is only the table and its indexes. `seats` changes it, and tells those whom that concerns.

use crate::connection::ConnectionId;
use crate::messages::lesson::Attendee;
use crate::outbox::Outboxes;
use protocol::board::{Millis, PersonId};
use protocol::ring::MemberId;
use protocol::session::lesson::News;
use protocol::session::{Role, Seat, ToClient};
use std::collections::{BTreeMap, BTreeSet};

const FIRST_SEAT: Seat = Seat(0);
const LAST_SEAT: Seat = Seat(u32::MAX);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Here(ConnectionId),
    At(MemberId),
    /// That relay is listing its seats afresh, and hasn't named this one yet.
    Unconfirmed(MemberId),
    /// Since this tick of ours. Each relay keeps the seat by itself, since the person's may be gone.
    Away(u64),
}

#[derive(Clone, PartialEq)]
pub struct Occupant {
    pub attendee: Attendee,
    pub place: Place,
}

impl Occupant {
    pub fn is_away(&self) -> bool {
        matches!(self.place, Place::Away(_))
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        if let Place::Here(id) = self.place { Some(id) } else { None }
    }

    /// The other relay that they are on.
    pub fn relay(&self) -> Option<MemberId> {
        if let Place::At(relay) | Place::Unconfirmed(relay) = self.place {
            Some(relay)
        } else {
            None
        }
    }

    pub fn person(&self) -> PersonId {
        self.attendee.who.person
    }

    pub fn view(&self) -> Option<News> {
        let Attendee { seat, showing, slide, .. } = self.attendee;
        showing.map(|area| News::View { seat, area: Some(area), slide })
    }
}

#[derive(Default)]
pub struct Attendance {
    seats: BTreeMap<Seat, Occupant>,
    /// The rest are indexes of that.
    by_person: BTreeSet<(PersonId, Seat)>,
    here: BTreeSet<ConnectionId>,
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
    pub fn everyone(&self) -> impl Iterator<Item = &Occupant> {
        self.seats.values()
    }

    pub fn is_present(&self, seat: Seat) -> bool {
        self.get(seat).is_some_and(|occupant| !occupant.is_away())
    }

    /// How many people are connected, however many tabs they have.
    pub fn people_present(&self) -> usize {
        let present = self.everyone().filter(|occupant| !occupant.is_away());
        BTreeSet::from_iter(present.map(Occupant::person)).len()
    }

    /// Those who count against a seat limit, and when each came in. Someone who is away for a moment
    /// does, and an owner's projector doesn't.
    pub fn seat_takers(&self) -> BTreeMap<PersonId, Millis> {
        let mut takers = BTreeMap::new();
        for Occupant { attendee, .. } in self.everyone() {
            let since = takers.entry(attendee.who.person).or_insert(attendee.since);
            *since = attendee.since.min(*since);
        }
        for owner in self.everyone().filter(|it| it.attendee.role == Role::Owner) {
            takers.remove(&owner.person());
        }
        takers
    }

    /// Tells everyone who is on this relay.
    pub fn tell_all(&self, outboxes: &mut Outboxes, news: News) {
        outboxes.send_to_all(self.here.iter().copied(), &ToClient::Lesson { news });
    }

    /// Tells whoever is in a seat, if they are on this relay.
    pub fn tell(&self, outboxes: &mut Outboxes, seat: Seat, news: News) {
        if let Some(id) = self.connection(seat) {
            outboxes.tell(id, news);
        }
    }

    pub fn get(&self, seat: Seat) -> Option<&Occupant> {
        self.seats.get(&seat)
    }

    pub fn connection(&self, seat: Seat) -> Option<ConnectionId> {
        self.get(seat)?.connection()
    }

    pub fn of_person(&self, person: PersonId) -> impl Iterator<Item = &Occupant> {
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
        self.everyone().filter_map(Occupant::relay).collect()
    }

    pub fn presenter(&self) -> Option<&Occupant> {
        self.get(self.presenting.last()?.1)
    }

    /// Those who were presenting until someone else took over.
    pub fn displaced(&self) -> impl Iterator<Item = &Occupant> {
        self.presenting.iter().rev().skip(1).map(|(_, seat)| &self.seats[seat])
    }

    pub fn followers_of(&self, seat: Seat) -> impl Iterator<Item = Seat> {
        self.followers.range((seat, FIRST_SEAT)..=(seat, LAST_SEAT)).map(|pair| pair.1)
    }

    pub fn unconfirm_seats_at(&mut self, relay: MemberId) {
        for occupant in
            self.seats.values_mut().filter(|occupant| occupant.place == Place::At(relay))
        {
            occupant.place = Place::Unconfirmed(relay);
        }
    }

    pub fn replace(&mut self, seat: Seat, new: Option<Occupant>) -> Option<Occupant> {
        let old = self.seats.remove(&seat);
        if let Some(Occupant { attendee, place }) = &old {
            self.by_person.remove(&(attendee.who.person, seat));
            match *place {
                Place::Here(id) => _ = self.here.remove(&id),
                Place::Away(tick) => _ = self.away.remove(&(tick, seat)),
                Place::At(_) | Place::Unconfirmed(_) => {}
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
            self.here.extend(new.connection());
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
