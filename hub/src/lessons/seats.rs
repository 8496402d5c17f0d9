//! Coming, going and coming back, presenting and following. While someone is connected, their own relay
//! tells the others about their seat. Once they are away, every relay keeps it until they return or
//! the time is up.

use super::attendance::{Attendance, Occupant, Place};
use super::stage::{self, Stage};
use crate::context::Context;
use crate::effect::Effect;
use crate::messages::lesson::{Attendee, LessonMessage};
use crate::session::Session;
use crate::time::TICK_MS;
use protocol::board::{BoardId, PersonId};
use protocol::ring::MemberId;
use protocol::session::lesson::News;
use protocol::session::{Cause, Refusal, Seat};
use std::collections::BTreeSet;

/// How long a seat is kept. A slow phone reloads, and a page gives up on a frozen relay, in less.
pub const KEPT_TICKS: u64 = 30_000 / TICK_MS;
/// Past this many on one board, those who went first lose their seats early.
const MAX_AWAY: usize = 20_000;
/// With the longest names, so many are 80 kB.
const SEATS_PER_MESSAGE: usize = 300;

pub struct Seats {
    board: BoardId,
    /// Others only read it, since each change has someone to tell.
    pub all: Attendance,
    /// Our own seats that have changed since the other relays were told.
    unshared: BTreeSet<Seat>,
    /// Whether anyone has come, gone, been renamed or moved their hand since the last tick.
    pub have_changed: bool,
    /// Those who have just lost their connection, for the buzzer to wait for.
    pub dropped: Vec<PersonId>,
}

impl Seats {
    pub fn new(board: BoardId) -> Self {
        let (all, unshared, have_changed, dropped) = Default::default();
        Self { board, all, unshared, have_changed, dropped }
    }

    /// Changes one seat, and tells those whom that concerns.
    fn set(&mut self, cx: &mut Context, seat: Seat, new: Option<Occupant>) {
        let stage = Stage::of(&self.all);
        let old = self.all.replace(seat, new);
        let both = [old.as_ref(), self.all.get(seat)];
        let [before, after] =
            both.map(|it| it.map(|it| (&it.attendee.who, it.attendee.hand, it.is_away())));
        let [was_present, is_present] = both.map(|it| it.is_some_and(|it| !it.is_away()));
        self.have_changed |= before != after;
        if both.into_iter().flatten().any(|it| it.connection().is_some()) {
            self.unshared.insert(seat);
        } else if was_present != is_present {
            cx.effects.push_back(Effect::AttendanceChanged { board: self.board });
        }
        stage::announce_change(&mut cx.outboxes, &self.all, seat, &stage, old.as_ref());
        // Another relay withdraws its own presenter.
        let displaced = self.all.displaced().find(|it| it.relay().is_none());
        if let Some(seat) = displaced.map(|it| it.attendee.seat) {
            self.end_presenting(cx, seat);
        }
    }

    pub fn amend(&mut self, cx: &mut Context, seat: Seat, amend: impl FnOnce(&mut Attendee)) {
        let Some(old) = self.all.get(seat) else { return };
        let mut new = old.clone();
        amend(&mut new.attendee);
        if new != *old {
            self.set(cx, seat, Some(new));
        }
    }

    pub fn join(&mut self, cx: &mut Context, session: &Session) {
        let Session { id, member, .. } = session;
        // A person has one place in the room and one in the queue, whichever tab they use.
        let earlier = || self.all.of_person(member.person).map(|it| &it.attendee);
        let hand = earlier().filter_map(|attendee| attendee.hand).min();
        let attendee = Attendee {
            seat: member.seat,
            who: session.named(),
            role: member.role,
            since: earlier().map(|attendee| attendee.since).min().unwrap_or(cx.now.wall),
            hand,
            presenting: None,
            follows: None,
            showing: None,
            slide: None,
        };
        self.set(cx, member.seat, Some(Occupant { attendee, place: Place::Here(*id) }));
        let stage = Stage::of(&self.all).announcement(&self.all);
        for news in stage.into_iter().chain(hand.map(|since| News::HandRaised { since })) {
            cx.outboxes.tell(*id, news);
        }
    }

    /// For someone whose connection has ended, and who may come back.
    pub fn keep(&mut self, cx: &mut Context, seat: Seat) {
        let Some(occupant) = self.all.get(seat).filter(|it| !it.is_away()) else { return };
        self.dropped.push(occupant.person());
        let attendee = Attendee { follows: None, ..occupant.attendee.clone() };
        self.set(cx, seat, Some(Occupant { attendee, place: Place::Away(cx.now.ticks) }));
    }

    pub fn keep_those(&mut self, cx: &mut Context, has_gone: impl Fn(&Context, &Occupant) -> bool) {
        let gone = self.all.everyone().filter(|it| has_gone(cx, it)).map(|it| it.attendee.seat);
        Vec::from_iter(gone).into_iter().for_each(|seat| self.keep(cx, seat));
    }

    /// For someone who can't come back, or has come back in another seat.
    pub fn free(&mut self, cx: &mut Context, seat: Seat) {
        self.set(cx, seat, None);
    }

    pub fn free_lapsed(&mut self, cx: &mut Context) {
        while let Some(&(since, seat)) = self.all.away().first()
            && (cx.now.ticks - since >= KEPT_TICKS || self.all.away().len() > MAX_AWAY)
        {
            self.free(cx, seat);
        }
    }

    pub fn handle_return(&mut self, cx: &mut Context, from: Seat, to: Seat) {
        for follower in Vec::from_iter(self.all.followers_of(from)) {
            if self.all.connection(follower).is_some() {
                self.follow_seat(cx, follower, from, to);
            }
        }
        if let Some(id) = self.all.connection(from) {
            cx.effects.push_back(Effect::Close { id, refusal: Refusal::later(Cause::Reconnected) });
        }
        self.free(cx, from);
    }

    pub fn start_presenting(&mut self, cx: &mut Context, session: &Session, resumes: Option<Seat>) {
        let current = self.all.presenter();
        let next = current.and_then(|it| it.attendee.presenting?.checked_add(1));
        let is_own = |it: &Occupant| {
            it.person() == session.member.person
                && (it.is_away() || Some(it.attendee.seat) == resumes)
        };
        let since = match current {
            Some(current) if resumes.is_some() && is_own(current) => next,
            Some(_) if resumes.is_some() => {
                return cx.outboxes.tell(session.id, News::PresentingEnded);
            }
            // Whoever asks last takes over, whatever the relays' clocks say.
            _ => next.max(Some(cx.now.wall)),
        };
        self.amend(cx, session.member.seat, |own| own.presenting = since);
    }

    pub fn end_presenting(&mut self, cx: &mut Context, seat: Seat) {
        if self.all.get(seat).is_some_and(|it| it.attendee.presenting.is_some()) {
            self.amend(cx, seat, |attendee| attendee.presenting = None);
            self.all.tell(&mut cx.outboxes, seat, News::PresentingEnded);
        }
    }

    /// Follows whoever is in the seat that was `asked` for or, if it is gone, that `person`.
    pub fn follow(
        &mut self,
        cx: &mut Context,
        follower: Seat,
        asked: Seat,
        person: Option<PersonId>,
    ) {
        // A projector has the view link, so the tab with the better role is the one in use.
        let elsewhere =
            || self.all.of_person(person?).max_by_key(|it| (!it.is_away(), it.attendee.role));
        let seat = self.all.get(asked).or_else(elsewhere).map_or(asked, |it| it.attendee.seat);
        self.follow_seat(cx, follower, asked, seat);
    }

    fn follow_seat(&mut self, cx: &mut Context, follower: Seat, asked: Seat, seat: Seat) {
        let (follows, news) = match self.all.get(seat) {
            Some(leader) => (Some(seat), [Some(stage::leader(asked, leader)), leader.view()]),
            None => (None, [Some(News::View { seat: asked, area: None, slide: None }), None]),
        };
        self.amend(cx, follower, |own| own.follows = follows);
        news.into_iter().flatten().for_each(|news| self.all.tell(&mut cx.outboxes, follower, news));
    }

    /// Tells the other relays what has changed of our own seats.
    pub fn share(&mut self, cx: &mut Context) {
        for seats in Vec::from_iter(std::mem::take(&mut self.unshared)).chunks(SEATS_PER_MESSAGE) {
            let (mut taken, mut left, mut kept) = (Vec::new(), Vec::new(), Vec::new());
            for &seat in seats {
                match self.all.get(seat) {
                    Some(occupant) if !occupant.is_away() => taken.push(occupant.attendee.clone()),
                    occupant => {
                        left.push(seat);
                        kept.extend(occupant.map(|_| seat));
                    }
                }
            }
            let (board, kept) = (self.board, Some(kept));
            let slides = Some(taken.iter().filter_map(|it| Some((it.seat, it.slide?))).collect());
            cx.cluster.share_lesson(LessonMessage::Seats { board, taken, left, kept, slides });
        }
    }

    pub fn share_all(&mut self, cx: &mut Context) {
        let ours = self.all.everyone().filter(|it| it.connection().is_some());
        self.unshared.extend(ours.map(|it| it.attendee.seat));
        self.share(cx);
    }

    pub fn handle_shared(
        &mut self,
        cx: &mut Context,
        from: MemberId,
        mut taken: Vec<Attendee>,
        mut left: Vec<Seat>,
        kept: &[Seat],
    ) {
        // Seat numbers are random, so one in four billion is also one of ours.
        left.retain(|&seat| self.all.connection(seat).is_none());
        taken.retain(|attendee| self.all.connection(attendee.seat).is_none());
        for seat in left {
            if kept.contains(&seat) { self.keep(cx, seat) } else { self.free(cx, seat) }
        }
        for attendee in taken {
            self.set(cx, attendee.seat, Some(Occupant { attendee, place: Place::At(from) }));
        }
    }
}
