//! Who is at a board on every relay, and what follows from that: raised hands, the presenter, and
//! whose view goes to whom. Only a guest's own relay changes their entry.

use super::Bulletin;
use crate::board::{BoardId, Millis, PersonId};
use crate::region::Bounds;
use crate::session::hub::{ConnectionId, Hub, MemberId, Store};
use crate::session::lesson::{Named, News};
use crate::session::{Role, Seat};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// With the longest names, so many are 80 kB.
const SEATS_PER_BULLETIN: usize = 300;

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
}

#[derive(Default)]
pub struct Attendance {
    seats: BTreeMap<Seat, (Attendee, Place)>,
    /// Who is followed, and by whom.
    followers: BTreeSet<(Seat, Seat)>,
    /// The last of them is the presenter. The others' relays are about to withdraw them.
    presenting: BTreeSet<(Millis, Seat)>,
}

impl Attendance {
    pub fn is_empty(&self) -> bool {
        self.seats.is_empty()
    }

    pub fn everyone(&self) -> impl Iterator<Item = &Attendee> {
        self.seats.values().map(|(attendee, _)| attendee)
    }

    pub fn here(&self) -> impl Iterator<Item = (ConnectionId, &Attendee)> {
        self.everyone().filter_map(|attendee| Some((self.connection(attendee.seat)?, attendee)))
    }

    /// The other relays that have anyone at this board.
    pub fn relays(&self) -> BTreeSet<MemberId> {
        let relay = |(_, place): &(_, Place)| match *place {
            Place::Here(_) => None,
            Place::At(relay) | Place::Doubted(relay) => Some(relay),
        };
        self.seats.values().filter_map(relay).collect()
    }

    fn get(&self, seat: Seat) -> Option<&Attendee> {
        Some(&self.seats.get(&seat)?.0)
    }

    fn connection(&self, seat: Seat) -> Option<ConnectionId> {
        match self.seats.get(&seat)?.1 {
            Place::Here(id) => Some(id),
            _ => None,
        }
    }

    fn presenter(&self) -> Option<&Attendee> {
        self.get(self.presenting.last()?.1)
    }

    fn followers_of(&self, seat: Seat) -> impl Iterator<Item = Seat> {
        self.followers.range((seat, Seat(0))..=(seat, Seat(u32::MAX))).map(|pair| pair.1)
    }

    fn replace(&mut self, seat: Seat, new: Option<(Attendee, Place)>) -> Option<Attendee> {
        let old = self.seats.remove(&seat).map(|(old, _)| old);
        if let Some(old) = &old {
            old.follows.inspect(|&leader| _ = self.followers.remove(&(leader, seat)));
            old.presenting.inspect(|&since| _ = self.presenting.remove(&(since, seat)));
        }
        if let Some((new, place)) = new {
            self.followers.extend(new.follows.map(|leader| (leader, seat)));
            self.presenting.extend(new.presenting.map(|since| (since, seat)));
            self.seats.insert(seat, (new, place));
        }
        old
    }

    /// All that anyone needs in order to follow the presenter.
    fn stage(&self) -> (Option<(Seat, Named)>, Option<News>) {
        let presenter = self.presenter();
        (presenter.map(|p| (p.seat, p.who.clone())), presenter.and_then(Attendee::view))
    }
}

impl Attendee {
    fn view(&self) -> Option<News> {
        self.showing.map(|area| News::View { seat: self.seat, area: Some(area) })
    }
}

impl<S: Store> Hub<S> {
    pub(in crate::session::hub) fn join_lesson(&mut self, id: ConnectionId) {
        let Some(guest) = self.guests.get(&id) else { return };
        let (board, member) = (guest.board, guest.member.clone());
        let attendee = Attendee {
            seat: member.seat,
            who: Named { person: member.person, name: member.name },
            role: member.role,
            since: self.now,
            hand: None,
            presenting: None,
            follows: None,
            showing: None,
        };
        self.set_own_seat(board, member.seat, Some((attendee, Place::Here(id))));

        let lesson = self.lesson(board);
        lesson.rolls.extend((member.role == Role::Owner).then(|| (id, Default::default())));
        let (presenter, view) = lesson.attendance.stage();
        let buzzer = lesson.race.as_ref().map(|race| race.standings());
        let greeting = [News::Presenter { presenter }, News::Buzzer { buzzer }];
        greeting.into_iter().chain(view).for_each(|news| self.tell(id, news));
    }

    pub(in crate::session::hub) fn leave_lesson(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        seat: Seat,
    ) {
        self.lesson(board).rolls.remove(&id);
        self.set_own_seat(board, seat, None);
        self.stop_waiting_for(board, id);
    }

    pub(in crate::session::hub) fn rename_in_lesson(&mut self, id: ConnectionId) {
        let name = self.guests[&id].member.name.clone();
        self.amend_seat(id, |own| own.who.name = name);
    }

    pub(super) fn amend_seat(&mut self, id: ConnectionId, amend: impl FnOnce(&mut Attendee)) {
        let (board, seat) = (self.guests[&id].board, self.guests[&id].member.seat);
        let Some(old) = self.lesson(board).attendance.get(seat) else { return };
        let mut new = old.clone();
        amend(&mut new);
        if new != *old {
            self.set_own_seat(board, seat, Some((new, Place::Here(id))));
        }
    }

    fn set_own_seat(&mut self, board: BoardId, seat: Seat, new: Option<(Attendee, Place)>) {
        self.lessons.unshared.entry(board).or_default().insert(seat);
        self.set_seat(board, seat, new);
    }

    /// Changes one entry, and tells those on this relay whom that concerns.
    fn set_seat(&mut self, board: BoardId, seat: Seat, new: Option<(Attendee, Place)>) {
        let lesson = self.lesson(board);
        let all = &mut lesson.attendance;
        let (was_presenter, _) = all.stage();
        let old = all.replace(seat, new);
        let (old, new) = (old.as_ref(), all.get(seat));
        let listing = |attendee: &Attendee| (attendee.who.clone(), attendee.hand);
        lesson.stirred |= old.map(listing) != new.map(listing);

        let (mut to_all, mut to_one) = (Vec::new(), Vec::new());
        let (presenter, presenters_view) = all.stage();
        let showing = |attendee: Option<&Attendee>| attendee.and_then(|attendee| attendee.showing);
        let moved = new.is_none() || showing(old) != showing(new);
        let view = News::View { seat, area: showing(new) };
        if presenter != was_presenter {
            to_all.extend([News::Presenter { presenter }].into_iter().chain(presenters_view));
        } else if moved && presenter.is_some_and(|presenter| presenter.0 == seat) {
            to_all.push(view.clone());
        }
        if moved && (new.is_none() || to_all.is_empty()) {
            to_one.extend(all.followers_of(seat).map(|follower| (follower, view.clone())));
        }
        let leaders = [old, new].map(|attendee| attendee.and_then(|attendee| attendee.follows));
        for leader in leaders.into_iter().flatten().filter(|_| leaders[0] != leaders[1]) {
            if all.followers_of(leader).all(|follower| follower == seat) {
                to_one.push((leader, News::Followed { by_anyone: leaders[1] == Some(leader) }));
            }
        }
        let here = |(seat, news)| Some((all.connection(seat)?, news));
        let to_one: Vec<_> = to_one.into_iter().filter_map(here).collect();
        let displaced = all.presenting.iter().rev().skip(1).find_map(|&(_, s)| all.connection(s));

        to_all.into_iter().for_each(|news| self.tell_room(board, news));
        to_one.into_iter().for_each(|(id, news)| self.tell(id, news));
        displaced.inspect(|&id| self.end_presenting(id));
    }

    pub(super) fn present(&mut self, id: ConnectionId, on: bool) {
        let latest = self.lesson(self.guests[&id].board).attendance.presenting.last().copied();
        // Whoever asks last takes over, whatever the relays' clocks say.
        let since = latest.map_or(0, |(since, _)| since.saturating_add(1)).max(self.now);
        self.amend_seat(id, |own| own.presenting = on.then_some(since));
    }

    pub(super) fn end_presenting(&mut self, id: ConnectionId) {
        let mut was_presenting = false;
        self.amend_seat(id, |own| was_presenting = own.presenting.take().is_some());
        if was_presenting {
            self.tell(id, News::PresentingEnded);
        }
    }

    pub(super) fn follow(&mut self, id: ConnectionId, leader: Option<Seat>) {
        self.amend_seat(id, |own| own.follows = leader);
        let Some(seat) = leader else { return };
        let leader = self.lesson(self.guests[&id].board).attendance.get(seat);
        if let Some(view) = leader.map_or(Some(News::View { seat, area: None }), Attendee::view) {
            self.tell(id, view);
        }
    }

    pub(super) fn lower_hands(&mut self, board: BoardId, of: Option<PersonId>) {
        let is_meant = |attendee: &Attendee| of.is_none_or(|person| attendee.who.person == person);
        let here = self.lesson(board).attendance.here();
        let raised = here.filter(|(_, attendee)| attendee.hand.is_some() && is_meant(attendee));
        for id in Vec::from_iter(raised.map(|(id, _)| id)) {
            self.amend_seat(id, |own| own.hand = None);
            self.tell(id, News::HandLowered);
        }
    }

    pub(in crate::session::hub) fn share_seats(&mut self) {
        for (board, seats) in std::mem::take(&mut self.lessons.unshared) {
            let lesson = self.lessons.by_board.get(&board);
            let attendee = |seat: &Seat| lesson.and_then(|lesson| lesson.attendance.get(*seat));
            for seats in Vec::from_iter(seats).chunks(SEATS_PER_BULLETIN) {
                let taken = seats.iter().filter_map(attendee).cloned().collect();
                let left = seats.iter().filter(|seat| attendee(seat).is_none()).copied().collect();
                self.cluster.share_bulletin(Bulletin::Seats { board, taken, left });
            }
        }
    }

    pub(super) fn handle_seats(
        &mut self,
        from: MemberId,
        board: BoardId,
        taken: Vec<Attendee>,
        left: Vec<Seat>,
    ) {
        let taken = taken.into_iter().map(|new| (new.seat, Some((new, Place::At(from)))));
        for (seat, new) in left.into_iter().map(|seat| (seat, None)).chain(taken) {
            // Seat numbers are random, so one in four billion is also one of ours.
            if self.lesson(board).attendance.connection(seat).is_none() {
                self.set_seat(board, seat, new);
            }
        }
    }

    pub(super) fn doubt_seats_at(&mut self, relay: MemberId) {
        let seats =
            self.lessons.by_board.values_mut().flat_map(|l| l.attendance.seats.values_mut());
        for (_, place) in seats.filter(|(_, place)| *place == Place::At(relay)) {
            *place = Place::Doubted(relay);
        }
    }

    pub(super) fn drop_doubted_seats_at(&mut self, relay: MemberId) {
        self.drop_seats(|_, place| place == Place::Doubted(relay));
    }

    pub(super) fn drop_seats_of_departed(&mut self) {
        self.drop_seats(|hub, place| match place {
            Place::Here(_) => false,
            Place::At(relay) | Place::Doubted(relay) => !hub.cluster.has_peer(relay),
        });
    }

    fn drop_seats(&mut self, is_gone: impl Fn(&Self, Place) -> bool) {
        let mut gone = Vec::new();
        for (&board, lesson) in &self.lessons.by_board {
            let seats = lesson.attendance.seats.iter().filter(|(_, entry)| is_gone(self, entry.1));
            gone.extend(seats.map(|(&seat, _)| (board, seat)));
        }
        gone.into_iter().for_each(|(board, seat)| self.set_seat(board, seat, None));
    }
}
