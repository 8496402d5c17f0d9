//! Presenting and following: whose view goes to whom.

use super::attendance::{Attendance, Occupant};
use crate::outbox::Outboxes;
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
        let occupant = all.presenter();
        let presenter =
            occupant.map(|occupant| (occupant.attendee.seat, occupant.attendee.who.clone()));
        Self { presenter, is_away: occupant.is_some_and(Occupant::is_away) }
    }

    /// All that anyone needs in order to follow the presenter.
    pub fn announcement(self, all: &Attendance) -> Vec<News> {
        let news = News::Presenter { presenter: self.presenter, away: Some(self.is_away) };
        [news].into_iter().chain(all.presenter().and_then(Occupant::view)).collect()
    }
}

/// What to tell a follower who `asked` for a seat.
pub fn leader(asked: Seat, occupant: &Occupant) -> News {
    let (seat, who) = (occupant.attendee.seat, occupant.attendee.who.clone());
    News::Leader { asked, seat, who, away: occupant.is_away() }
}

/// Tells those on this relay what a change to one seat means for their view. `before` and `old` are
/// the stage and the seat's occupant as they were.
pub fn announce_change(
    outboxes: &mut Outboxes,
    all: &Attendance,
    seat: Seat,
    before: &Stage,
    old: Option<&Occupant>,
) {
    let (stage, new) = (Stage::of(all), all.get(seat));
    let showing =
        |occupant: Option<&Occupant>| occupant.and_then(|occupant| occupant.attendee.showing);
    let slide = |occupant: Option<&Occupant>| occupant.and_then(|occupant| occupant.attendee.slide);
    let moved = new.is_none() || showing(old) != showing(new) || slide(old) != slide(new);
    let view = News::View { seat, area: showing(new), slide: slide(new) };

    let is_presenter = stage.presenter.as_ref().is_some_and(|presenter| presenter.0 == seat);
    if stage != *before {
        stage.announcement(all).into_iter().for_each(|news| all.tell_all(outboxes, news));
    } else if moved && is_presenter {
        all.tell_all(outboxes, view.clone());
    }

    let [was, is] = [old, new].map(|occupant| occupant.map(|occupant| leader(seat, occupant)));
    let renamed_or_away = is.filter(|is| Some(is) != was.as_ref());
    for news in (moved && !is_presenter).then_some(view).into_iter().chain(renamed_or_away) {
        all.followers_of(seat).for_each(|follower| all.tell(outboxes, follower, news.clone()));
    }

    let leaders =
        [old, new].map(|occupant| occupant.and_then(|occupant| occupant.attendee.follows));
    for leader in leaders.into_iter().flatten().filter(|_| leaders[0] != leaders[1]) {
        if all.followers_of(leader).all(|follower| follower == seat) {
            all.tell(outboxes, leader, News::Followed { by_anyone: leaders[1] == Some(leader) });
        }
    }
}
