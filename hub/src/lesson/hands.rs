//! Raised hands. A hand is a person's, not a tab's, and keeps its place while they are away.

use super::Bulletin;
use super::attendance::Entry;
use super::seats::KEPT_TICKS;
use crate::{ConnectionId, Hub, Store};
use protocol::board::{BoardId, Millis, PersonId};
use protocol::session::lesson::News;

impl<S: Store> Hub<S> {
    /// `claimed` is the place that the page says its hand had on an earlier connection.
    pub(super) fn raise_hand(&mut self, id: ConnectionId, claimed: Option<Millis>) {
        let (now, guest) = (self.now, &self.guests[&id]);
        let (board, person) = (guest.board, guest.member.person);
        // Only a relay that has just started has to take a page's word for its place.
        let believed = claimed.filter(|_| self.ticks < KEPT_TICKS);
        let lesson = self.lesson(board);
        let all = &lesson.attendance;
        let known = all.of_person(person).filter_map(|entry| entry.attendee.hand).min();
        if known.is_none() && claimed.is_some() && lesson.lowered.get(&person) == claimed.as_ref() {
            return self.tell(id, News::HandLowered);
        }
        let since = known.or(believed).unwrap_or_else(|| {
            // It goes to the back, whatever the relays' clocks say.
            let last = all.everyone().filter_map(|entry| entry.attendee.hand).max();
            last.map_or(now, |last| last.saturating_add(1).max(now))
        });
        self.amend_own_seat(id, |own| own.hand = Some(since));
        self.tell(id, News::HandRaised { since });
    }

    pub(super) fn lower_own_hand(&mut self, id: ConnectionId) {
        let guest = &self.guests[&id];
        self.announce(Bulletin::LowerHand { board: guest.board, of: Some(guest.member.person) });
    }

    pub(super) fn lower_hands(&mut self, board: BoardId, of: Option<PersonId>) {
        let all = &self.lesson(board).attendance;
        let meant: Vec<Entry> = match of {
            Some(person) => all.of_person(person).cloned().collect(),
            None => all.everyone().filter(|entry| entry.attendee.hand.is_some()).cloned().collect(),
        };
        for entry in meant {
            self.lesson(board).lowered.extend(entry.attendee.hand.map(|at| (entry.person(), at)));
            self.amend_seat(board, entry.attendee.seat, |attendee| attendee.hand = None);
            if let Some(id) = entry.connection() {
                self.tell(id, News::HandLowered);
            }
        }
    }
}
