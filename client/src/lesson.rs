//! A client's part in a lesson. A raised hand, presenting, following and a press of the buzzer are
//! all said again on a new connection, in a way that takes nothing from anyone else.

use crate::connection::Connection;
use crate::events::Event;
use protocol::board::{Millis, PersonId};
use protocol::region::Bounds;
use protocol::session::lesson::{
    Buzzer, LessonCommand, Named, News, OnSlide, Request, Roll, Rules,
};
use protocol::session::{Refusal, Seat};
use serde::{Deserialize, Serialize};

const SHOW_INTERVAL_MS: u64 = 80;

/// How the lesson stands, as far as this client knows.
#[derive(Default)]
pub struct Lesson {
    pub rules: Rules,
    pub presenter: Option<(Seat, Named)>,
    /// The presenter has lost their connection, and is being waited for.
    pub presenter_is_away: bool,
    pub presenters_view: Option<Bounds>,
    /// The slide that the presenter is showing, and the one that whoever is followed is.
    pub presenters_slide: Option<OnSlide>,
    pub leaders_slide: Option<OnSlide>,
    /// Whom this client asked to follow, until they leave, and what they are showing.
    pub followed: Option<(Seat, Option<Bounds>)>,
    /// Who that is, once a relay has said.
    pub leader: Option<Named>,
    pub leader_is_away: bool,
    /// Empty but for an owner.
    pub roll: Roll,
    /// Those on the roll who have lost their connection with a hand up.
    pub away: Vec<PersonId>,
    pub buzzer: Option<Buzzer>,
    /// How long this person took to press, by their own clock.
    pub reaction_ms: Option<u32>,
    pub hand_raised: bool,
    pub presenting: bool,
    /// This page has chosen not to write, whatever it may.
    pub(crate) only_looking: bool,
    /// What an owner has narrowed their roll to.
    search: String,
    is_followed: bool,
    /// What to show followers in place of the whole window.
    pub(crate) focus: Option<Bounds>,
    /// The slide that this window is held on, for whatever reason.
    pub slide: Option<OnSlide>,
    /// What they were last shown, and when.
    shown: Option<((Bounds, Option<OnSlide>), Millis)>,
    clock: GameClock,
    /// The latest seat that this page has had, even before a reload.
    seat: Option<Seat>,
    /// Whether it had another before that.
    has_returned: bool,
    /// The seat in which a relay last named this page as the presenter.
    presented_from: Option<Seat>,
    /// The place that a relay gave the raised hand.
    hand_since: Option<Millis>,
    /// The person has raised or lowered their hand, and no relay has answered yet.
    hand_is_unconfirmed: bool,
}

/// What a page keeps over a reload, to carry on where it was. The relays keep the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    seat: Option<Seat>,
    presented_from: Option<Seat>,
    focus: Option<Bounds>,
    leader: Option<(Seat, Named)>,
    clock: GameClock,
    reaction_ms: Option<u32>,
}

/// Times one person's reaction to one question, by their device's clock.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct GameClock {
    round: u64,
    started: Millis,
    /// How long the question had been open when this person came in.
    missed_ms: u32,
    on_screen: bool,
    check_in_after: Option<u32>,
}

impl Lesson {
    /// Whether there is someone else's view for this window to show.
    pub fn is_led(&self) -> bool {
        self.followed.is_some() || self.presenter.is_some() && !self.presenting
    }

    fn confirm_hand(&mut self, since: Option<Millis>) {
        (self.hand_raised, self.hand_since) = (since.is_some(), since);
        self.hand_is_unconfirmed = false;
    }

    pub(crate) fn command(&mut self, connection: &mut Connection, command: LessonCommand) -> bool {
        if let LessonCommand::Search { text } = &command {
            self.search.clone_from(text);
        }
        connection.request(Request::Command { command })
    }

    pub(crate) fn raise_hand(&mut self, connection: &mut Connection, raised: bool) {
        (self.hand_raised, self.hand_since, self.hand_is_unconfirmed) = (raised, None, true);
        connection.request(Request::Hand { raised, since: None });
    }

    pub(crate) fn present(&mut self, connection: &mut Connection, viewport: Bounds, on: bool) {
        (self.presenting, self.presented_from) = (on, None);
        self.request_presenting(connection, viewport);
    }

    fn request_presenting(&mut self, connection: &mut Connection, viewport: Bounds) {
        let (on, resumes) = (self.presenting, self.presented_from);
        // The view goes first, so that nobody is sent to an older one.
        self.shown = None;
        self.flush(connection, viewport);
        connection.request(Request::Present { on, resumes });
    }

    pub(crate) fn follow(&mut self, connection: &mut Connection, seat: Option<Seat>) {
        (self.followed, self.leaders_slide) = (seat.map(|seat| (seat, None)), None);
        (self.leader, self.leader_is_away) = (None, false);
        connection.request(Request::Follow { seat, person: None });
    }

    pub(crate) fn part(&self) -> Part {
        let Lesson { seat, presented_from, focus, clock, reaction_ms, .. } = *self;
        let followed = self.followed.map(|(seat, _)| seat);
        let leader = followed.zip(self.leader.clone());
        Part { seat, presented_from, focus, leader, clock, reaction_ms }
    }

    pub(crate) fn take_up_part(&mut self, part: Part) {
        let Part { seat, presented_from, focus, leader, clock, reaction_ms } = part;
        *self = Lesson {
            presenting: presented_from.is_some(),
            followed: leader.as_ref().map(|&(seat, _)| (seat, None)),
            leader: leader.map(|(_, who)| who),
            only_looking: self.only_looking,
            seat,
            presented_from,
            focus,
            clock,
            reaction_ms,
            ..Lesson::default()
        };
    }

    pub(crate) fn question_is_on_screen(&mut self, now: Millis) {
        if !std::mem::replace(&mut self.clock.on_screen, true) {
            self.clock.started = now;
        }
    }

    pub(crate) fn press_buzzer(&mut self, connection: &mut Connection) {
        if self.buzzer.is_some() && self.reaction_ms.is_none() {
            let (round, reaction_ms) = (self.clock.round, self.game_time(connection.now));
            self.reaction_ms = Some(reaction_ms);
            connection.request(Request::Press { round, reaction_ms });
        }
    }

    fn game_time(&self, now: Millis) -> u32 {
        let GameClock { started, missed_ms, .. } = self.clock;
        let elapsed = now.saturating_sub(started).try_into().unwrap_or(u32::MAX);
        elapsed.saturating_add(missed_ms)
    }

    /// A relay has let this client in.
    pub(crate) fn resume(&mut self, connection: &mut Connection, viewport: Bounds) {
        let seat = connection.seat();
        let former_seat = std::mem::replace(&mut self.seat, seat);
        (self.has_returned, self.is_followed) = (former_seat.is_some(), false);
        // The new seat shows nothing until it is told to.
        self.shown = None;
        let (round, text) = (self.clock.round, self.search.clone());
        let hand = Request::Hand { raised: self.hand_raised, since: self.hand_since };
        let person = self.leader.as_ref().map(|who| who.person);
        let requests = [
            (self.hand_raised || self.hand_is_unconfirmed).then_some(hand),
            self.followed.map(|(seat, _)| Request::Follow { seat: Some(seat), person }),
            self.reaction_ms.map(|reaction_ms| Request::Press { round, reaction_ms }),
            (!text.is_empty())
                .then_some(Request::Command { command: LessonCommand::Search { text } }),
        ];
        for request in requests.into_iter().flatten() {
            connection.request(request);
        }
        if self.presenting {
            self.request_presenting(connection, viewport);
        }
        // The old seat goes last, so that the class is never without its presenter.
        if let Some(seat) = former_seat {
            connection.request(Request::Return { seat });
        }
    }

    pub(crate) fn handle_news(&mut self, connection: &mut Connection, news: News) {
        match news {
            News::Rules { read_only, door_closed, seats, pen } => {
                self.rules = Rules { read_only, door_closed, seats, pen };
            }
            News::Presenter { presenter, away } => {
                let seat = presenter.as_ref().map(|&(seat, _)| seat);
                if self.presenting && seat == self.seat {
                    self.presented_from = seat;
                }
                (self.presenter, self.presenters_view) = (presenter, None);
                self.presenters_slide = None;
                self.presenter_is_away = away == Some(true);
            }
            News::View { seat, area, slide } => {
                if self.presenter.as_ref().is_some_and(|presenter| presenter.0 == seat) {
                    (self.presenters_view, self.presenters_slide) = (area, slide);
                }
                if self.followed.is_some_and(|followed| followed.0 == seat) {
                    self.followed = area.map(|area| (seat, Some(area)));
                    self.leaders_slide = slide;
                    self.leader.take_if(|_| area.is_none());
                }
            }
            News::Leader { asked, seat, who, away } => {
                if let Some(followed) = self.followed.as_mut().filter(|f| f.0 == asked) {
                    (followed.0, self.leader, self.leader_is_away) = (seat, Some(who), away);
                }
            }
            News::Followed { by_anyone } => self.is_followed = by_anyone,
            // The request to lower it is still on its way.
            News::HandRaised { .. } if self.hand_is_unconfirmed && !self.hand_raised => {}
            News::HandRaised { since } => self.confirm_hand(Some(since)),
            News::HandLowered => self.confirm_hand(None),
            News::PresentingEnded => (self.presenting, self.presented_from) = (false, None),
            News::Roll { roll, away } => {
                (self.roll, self.away) = (roll, away.unwrap_or_default());
            }
            News::Buzzer { buzzer, open_ms } => {
                if let Some(new) = buzzer.as_ref().filter(|new| new.round != self.clock.round) {
                    // A short drop is no handicap, and a new tab is no way to restart the clock.
                    let missed_ms = open_ms.filter(|_| !self.has_returned).unwrap_or(0);
                    let (round, started) = (new.round, connection.now);
                    self.clock = GameClock { round, started, missed_ms, ..GameClock::default() };
                    self.reaction_ms = None;
                }
                self.buzzer = buzzer;
            }
            News::Call { round, after_ms } if round == self.clock.round => {
                self.clock.check_in_after = Some(after_ms);
            }
            News::Declined { cause, refusal } => {
                let refusal = refusal.unwrap_or(Refusal::Denied { cause, code: None });
                connection.events.push_back(Event::Declined(refusal));
            }
            News::Call { .. } | News::Unknown => {}
        }
    }

    /// Says whatever has fallen due.
    pub(crate) fn flush(&mut self, connection: &mut Connection, viewport: Bounds) {
        let elapsed = self.game_time(connection.now);
        if self.clock.check_in_after.take_if(|after| elapsed > *after).is_some() {
            connection.request(Request::CheckIn { round: self.clock.round });
        }
        let view @ (area, slide) = (self.focus.unwrap_or(viewport), self.slide);
        let due = |(last, at)| last != view && connection.now.abs_diff(at) >= SHOW_INTERVAL_MS;
        if !self.presenting && !self.is_followed {
            self.shown = None;
        } else if self.shown.is_none_or(due) {
            self.shown = Some((view, connection.now));
            connection.request(Request::Show { area, slide });
        }
    }
}
