//! Raised hands. A hand is a person's, not a tab's, and keeps its place while they are away.

use super::attendance::{Attendance, Occupant};
use super::seats::{KEPT_TICKS, Seats};
use crate::context::Context;
use crate::session::Session;
use protocol::board::{Millis, PersonId};
use protocol::session::lesson::News;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Hands {
    /// The place of each person's last hand that was lowered. A page that was away doesn't know, and
    /// says again that it is up.
    lowered: BTreeMap<PersonId, Millis>,
}

impl Hands {
    /// `claimed` is the place that the page says its hand had on an earlier connection.
    pub fn raise(
        &self,
        cx: &mut Context,
        seats: &mut Seats,
        session: &Session,
        claimed: Option<Millis>,
    ) {
        let (now, person) = (cx.now.wall, session.member.person);
        let known = seats.all.of_person(person).filter_map(|it| it.attendee.hand).min();
        if known.is_none() && claimed.is_some() && self.lowered.get(&person) == claimed.as_ref() {
            return cx.outboxes.tell(session.id, News::HandLowered);
        }
        // Only a relay that has just started has to take a page's word for its place.
        let believed = claimed.filter(|_| cx.now.ticks < KEPT_TICKS);
        let since = known.or(believed).unwrap_or_else(|| {
            // It goes to the back, whatever the relays' clocks say.
            let last = seats.all.everyone().filter_map(|it| it.attendee.hand).max();
            last.map_or(now, |last| last.saturating_add(1).max(now))
        });
        seats.amend(cx, session.member.seat, |own| own.hand = Some(since));
        cx.outboxes.tell(session.id, News::HandRaised { since });
    }

    /// With nobody named, everyone's.
    pub fn lower(&mut self, cx: &mut Context, seats: &mut Seats, of: Option<PersonId>) {
        let meant: Vec<Occupant> = match of {
            Some(person) => seats.all.of_person(person).cloned().collect(),
            None => seats.all.everyone().filter(|it| it.attendee.hand.is_some()).cloned().collect(),
        };
        for Occupant { attendee, .. } in meant {
            self.lowered.extend(attendee.hand.map(|at| (attendee.who.person, at)));
            seats.amend(cx, attendee.seat, |attendee| attendee.hand = None);
            seats.all.tell(&mut cx.outboxes, attendee.seat, News::HandLowered);
        }
    }

    pub fn forget_those_gone(&mut self, all: &Attendance) {
        self.lowered.retain(|&person, _| all.has(person));
    }
}
