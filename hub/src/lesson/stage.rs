//! Presenting and following: whose view goes to whom.

use super::attendance::{Attendance, Entry};
use crate::{ConnectionId, Hub, Store};
use protocol::board::{BoardId, PersonId};
use protocol::session::Seat;
use protocol::session::lesson::{Named, News};

/// Who is presenting, as everyone is told.
#[derive(PartialEq)]
pub struct Stage {
    presenter: Option<(Seat, Named)>,
    is_away: bool,
}

impl Stage {
    pub fn of(all: &Attendance) -> Self {
        let entry = all.presenter();
        let presenter = entry.map(|entry| (entry.attendee.seat, entry.attendee.who.clone()));
        Self { presenter, is_away: entry.is_some_and(Entry::is_away) }
    }

    /// All that anyone needs in order to follow the presenter.
    pub fn announcement(self, all: &Attendance) -> Vec<News> {
        let news = News::Presenter { presenter: self.presenter, away: Some(self.is_away) };
        [news].into_iter().chain(all.presenter().and_then(Entry::view)).collect()
    }
}

fn leader(asked: Seat, entry: &Entry) -> News {
    let (seat, who) = (entry.attendee.seat, entry.attendee.who.clone());
    News::Leader { asked, seat, who, away: entry.is_away() }
}

impl<S: Store> Hub<S> {
    /// Tells those on this relay what a change to one entry means for their view.
    pub(super) fn review_stage(
        &mut self,
        board: BoardId,
        seat: Seat,
        before: &Stage,
        old: Option<&Entry>,
    ) {
        let all = &self.lesson(board).attendance;
        let (stage, new) = (Stage::of(all), all.get(seat));
        let showing = |entry: Option<&Entry>| entry.and_then(|entry| entry.attendee.showing);
        let moved = new.is_none() || showing(old) != showing(new);
        let view = News::View { seat, area: showing(new) };

        let (mut to_all, mut to_followers) = (Vec::new(), Vec::new());
        let is_presenter = stage.presenter.as_ref().is_some_and(|presenter| presenter.0 == seat);
        if stage != *before {
            to_all = stage.announcement(all);
        } else if moved && is_presenter {
            to_all.push(view.clone());
        }
        to_followers.extend((moved && !is_presenter).then_some(view));
        let [was, is] = [old, new].map(|entry| entry.map(|entry| leader(seat, entry)));
        to_followers.extend(is.filter(|is| Some(is) != was.as_ref()));

        let mut to_one = Vec::new();
        for news in to_followers {
            to_one.extend(all.followers_of(seat).map(|follower| (follower, news.clone())));
        }
        let leaders = [old, new].map(|entry| entry.and_then(|entry| entry.attendee.follows));
        for leader in leaders.into_iter().flatten().filter(|_| leaders[0] != leaders[1]) {
            if all.followers_of(leader).all(|follower| follower == seat) {
                to_one.push((leader, News::Followed { by_anyone: leaders[1] == Some(leader) }));
            }
        }
        let here = |(seat, news)| Some((all.connection(seat)?, news));
        let to_one: Vec<_> = to_one.into_iter().filter_map(here).collect();
        // Another relay withdraws its own guest.
        let displaced = all.displaced().find(|entry| entry.relay().is_none());
        let displaced = displaced.map(|entry| entry.attendee.seat);

        to_all.into_iter().for_each(|news| self.tell_room(board, news));
        to_one.into_iter().for_each(|(id, news)| self.tell(id, news));
        if let Some(seat) = displaced {
            self.end_presenting(board, seat);
        }
    }

    pub(super) fn start_presenting(&mut self, id: ConnectionId, resumes: Option<Seat>) {
        let (now, guest) = (self.now, &self.guests[&id]);
        let (board, person) = (guest.board, guest.member.person);
        let current = self.lesson(board).attendance.presenter();
        let next = current.and_then(|entry| entry.attendee.presenting?.checked_add(1));
        let is_own = |entry: &Entry| {
            entry.person() == person && (entry.is_away() || Some(entry.attendee.seat) == resumes)
        };
        let since = match current {
            Some(entry) if resumes.is_some() && is_own(entry) => next,
            Some(_) if resumes.is_some() => return self.tell(id, News::PresentingEnded),
            // Whoever asks last takes over, whatever the relays' clocks say.
            _ => next.max(Some(now)),
        };
        self.amend_own_seat(id, |own| own.presenting = since);
    }

    pub(super) fn end_presenting(&mut self, board: BoardId, seat: Seat) {
        let entry = self.lesson(board).attendance.get(seat);
        let Some(entry) = entry.filter(|entry| entry.attendee.presenting.is_some()) else { return };
        let connection = entry.connection();
        self.amend_seat(board, seat, |attendee| attendee.presenting = None);
        if let Some(id) = connection {
            self.tell(id, News::PresentingEnded);
        }
    }

    pub(super) fn follow(&mut self, id: ConnectionId, asked: Seat, person: Option<PersonId>) {
        let all = &self.lesson(self.guests[&id].board).attendance;
        // A projector has the view link, so the tab with the better role is the one in use.
        let elsewhere = || all.of_person(person?).max_by_key(|e| (!e.is_away(), e.attendee.role));
        let seat = all.get(asked).or_else(elsewhere).map_or(asked, |entry| entry.attendee.seat);
        self.follow_seat(id, asked, seat);
    }

    /// Has a guest who `asked` for one seat follow whoever is in `seat`.
    pub(super) fn follow_seat(&mut self, id: ConnectionId, asked: Seat, seat: Seat) {
        let (follows, news) = match self.lesson(self.guests[&id].board).attendance.get(seat) {
            Some(entry) => (Some(seat), [Some(leader(asked, entry)), entry.view()]),
            None => (None, [Some(News::View { seat: asked, area: None }), None]),
        };
        self.amend_own_seat(id, |own| own.follows = follows);
        news.into_iter().flatten().for_each(|news| self.tell(id, news));
    }
}
