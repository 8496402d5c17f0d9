//! Coming, going and coming back. While a guest is connected, their own relay tells the others what
//! their entry is. Once they are away, every relay keeps it until they return or the time is up.

use super::Bulletin;
use super::attendance::{Attendee, Entry, Place};
use super::stage::Stage;
use crate::{ConnectionId, Hub, MemberId, Store, TICK_MS};
use protocol::board::BoardId;
use protocol::session::lesson::{Named, News};
use protocol::session::{Refusal, Role, Seat};

/// How long a seat is kept. A slow phone reloads, and a page gives up on a frozen relay, in less.
pub const KEPT_TICKS: u64 = 30_000 / TICK_MS;
/// Past this many on one board, those who went first lose their seats early.
const MAX_AWAY: usize = 20_000;
/// With the longest names, so many are 80 kB.
const SEATS_PER_BULLETIN: usize = 300;

impl<S: Store> Hub<S> {
    pub(crate) fn join_lesson(&mut self, id: ConnectionId) {
        let Some(guest) = self.guests.get(&id) else { return };
        let (board, member, now) = (guest.board, guest.member.clone(), self.now);
        // A person has one place in the room and one in the queue, whichever tab they use.
        let all = &self.lesson(board).attendance;
        let earlier = || all.of_person(member.person).map(|entry| &entry.attendee);
        let hand = earlier().filter_map(|attendee| attendee.hand).min();
        let attendee = Attendee {
            seat: member.seat,
            who: Named { person: member.person, name: member.name },
            role: member.role,
            since: earlier().map(|attendee| attendee.since).min().unwrap_or(now),
            hand,
            presenting: None,
            follows: None,
            showing: None,
        };
        self.set_seat(board, member.seat, Some(Entry { attendee, place: Place::Here(id) }));

        let lesson = self.lesson(board);
        lesson.rolls.extend((member.role == Role::Owner).then(|| (id, Default::default())));
        let stage = Stage::of(&lesson.attendance).announcement(&lesson.attendance);
        for news in stage.into_iter().chain(hand.map(|since| News::HandRaised { since })) {
            self.tell(id, news);
        }
        self.greet_with_race(id);
        self.rename_pen_holder(id);
    }

    pub(crate) fn leave_lesson(&mut self, id: ConnectionId, board: BoardId, seat: Seat) {
        self.lesson(board).rolls.remove(&id);
        self.keep_seat(board, seat);
    }

    fn keep_seat(&mut self, board: BoardId, seat: Seat) {
        let place = Place::Away(self.ticks);
        let entry = self.lesson(board).attendance.get(seat).filter(|entry| !entry.is_away());
        let Some(entry) = entry else { return };
        let (person, attendee) =
            (entry.person(), Attendee { follows: None, ..entry.attendee.clone() });
        self.set_seat(board, seat, Some(Entry { attendee, place }));
        self.await_in_race(board, person);
    }

    /// For someone who can't come back, or has come back in another seat.
    pub(crate) fn free_seat(&mut self, board: BoardId, seat: Seat) {
        self.set_seat(board, seat, None);
    }

    pub(super) fn free_lapsed_seats(&mut self, board: BoardId) {
        let now = self.ticks;
        while let away = self.lesson(board).attendance.away()
            && let Some(&(since, seat)) = away.first()
            && (now - since >= KEPT_TICKS || away.len() > MAX_AWAY)
        {
            self.free_seat(board, seat);
        }
    }

    pub(super) fn return_from(&mut self, id: ConnectionId, from: Seat) {
        let guest = &self.guests[&id];
        let (board, to, person) = (guest.board, guest.member.seat, guest.member.person);
        let former = self.lesson(board).attendance.get(from);
        if from != to && former.is_some_and(|former| former.person() == person) {
            self.announce(Bulletin::Returned { board, from, to });
        }
    }

    pub(super) fn handle_return(&mut self, board: BoardId, from: Seat, to: Seat) {
        let all = &self.lesson(board).attendance;
        let lingering = all.connection(from);
        for follower in Vec::from_iter(all.followers_of(from).filter_map(|s| all.connection(s))) {
            self.follow_seat(follower, from, to);
        }
        if let Some(id) = lingering {
            self.dismiss(id, Refusal::later("The page has connected again."));
        }
        self.free_seat(board, from);
    }

    pub(crate) fn rename_in_lesson(&mut self, id: ConnectionId) {
        let name = self.guests[&id].member.name.clone();
        self.amend_own_seat(id, |own| own.who.name = name);
        self.rename_pen_holder(id);
    }

    pub(super) fn amend_own_seat(&mut self, id: ConnectionId, amend: impl FnOnce(&mut Attendee)) {
        self.amend_seat(self.guests[&id].board, self.guests[&id].member.seat, amend);
    }

    pub(super) fn amend_seat(
        &mut self,
        board: BoardId,
        seat: Seat,
        amend: impl FnOnce(&mut Attendee),
    ) {
        let Some(old) = self.lesson(board).attendance.get(seat) else { return };
        let mut new = old.clone();
        amend(&mut new.attendee);
        if new != *old {
            self.set_seat(board, seat, Some(new));
        }
    }

    /// Changes one entry, and tells those whom that concerns.
    fn set_seat(&mut self, board: BoardId, seat: Seat, new: Option<Entry>) {
        let lesson = self.lesson(board);
        let stage = Stage::of(&lesson.attendance);
        let old = lesson.attendance.replace(seat, new);
        let entries = [old.as_ref(), lesson.attendance.get(seat)];
        let [before, after] = entries
            .map(|entry| entry.map(|e| (e.attendee.who.clone(), e.attendee.hand, e.is_away())));
        let [was_present, is_present] = entries.map(|entry| entry.is_some_and(|e| !e.is_away()));
        let is_ours = entries.into_iter().flatten().any(|entry| entry.connection().is_some());
        lesson.stirred |= before != after;
        if is_ours {
            self.lessons.unshared.entry(board).or_default().insert(seat);
        } else if let Some(room) = self.rooms.get_mut(&board).filter(|_| was_present != is_present)
        {
            room.roster.changed_elsewhere();
        }
        self.review_stage(board, seat, &stage, old.as_ref());
    }

    pub(crate) fn share_seats(&mut self) {
        for (board, seats) in std::mem::take(&mut self.lessons.unshared) {
            let lesson = self.lessons.by_board.get(&board);
            for seats in Vec::from_iter(seats).chunks(SEATS_PER_BULLETIN) {
                let (mut taken, mut left, mut kept) = (Vec::new(), Vec::new(), Vec::new());
                for &seat in seats {
                    match lesson.and_then(|lesson| lesson.attendance.get(seat)) {
                        Some(entry) if !entry.is_away() => taken.push(entry.attendee.clone()),
                        entry => {
                            left.push(seat);
                            kept.extend(entry.map(|_| seat));
                        }
                    }
                }
                let kept = Some(kept);
                self.cluster.share_bulletin(Bulletin::Seats { board, taken, left, kept });
            }
        }
    }

    pub(super) fn handle_seats(
        &mut self,
        from: MemberId,
        board: BoardId,
        taken: Vec<Attendee>,
        left: Vec<Seat>,
        kept: &[Seat],
    ) {
        // Seat numbers are random, so one in four billion is also one of ours.
        let is_ours = |hub: &mut Self, s| hub.lesson(board).attendance.connection(s).is_some();
        for seat in left {
            match kept.contains(&seat) {
                _ if is_ours(self, seat) => {}
                true => self.keep_seat(board, seat),
                false => self.free_seat(board, seat),
            }
        }
        for attendee in taken {
            let seat = attendee.seat;
            if !is_ours(self, seat) {
                self.set_seat(board, seat, Some(Entry { attendee, place: Place::At(from) }));
            }
        }
    }

    pub(super) fn doubt_seats_at(&mut self, relay: MemberId) {
        for lesson in self.lessons.by_board.values_mut() {
            lesson.attendance.doubt_seats_at(relay);
        }
    }

    pub(super) fn keep_doubted_seats_at(&mut self, relay: MemberId) {
        self.keep_seats(|_, entry| entry.place == Place::Doubted(relay));
    }

    pub(super) fn keep_seats_of_departed(&mut self) {
        self.keep_seats(|hub, entry| entry.relay().is_some_and(|at| !hub.cluster.has_peer(at)));
    }

    fn keep_seats(&mut self, has_gone: impl Fn(&Self, &Entry) -> bool) {
        let mut gone = Vec::new();
        for (&board, lesson) in &self.lessons.by_board {
            let entries = lesson.attendance.everyone().filter(|entry| has_gone(self, entry));
            gone.extend(entries.map(|entry| (board, entry.attendee.seat)));
        }
        for (board, seat) in gone {
            self.keep_seat(board, seat);
        }
    }
}
