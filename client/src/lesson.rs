//! A client's part in a lesson. A raised hand, presenting, following and a press of the buzzer are
//! all said again on a new connection, in a way that takes nothing from anyone else.

use super::{Client, Event, Peer};
use protocol::board::{Millis, PersonId};
use protocol::region::Bounds;
use protocol::session::lesson::{Buzzer, LessonCommand, Named, News, Request, Roll, Rules};
use protocol::session::{Role, Seat, ToRelay};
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
    pub(super) only_looking: bool,
    search: String,
    is_followed: bool,
    /// What to show followers in place of the whole window.
    focus: Option<Bounds>,
    shown: Option<(Bounds, Millis)>,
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
}

impl Client {
    pub fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    /// Returns false if there is no connection to do it on.
    pub fn command(&mut self, command: LessonCommand) -> bool {
        if let LessonCommand::Search { text } = &command {
            self.lesson.search.clone_from(text);
        }
        self.request(Request::Command { command })
    }

    pub fn raise_hand(&mut self, raised: bool) {
        let lesson = &mut self.lesson;
        (lesson.hand_raised, lesson.hand_since, lesson.hand_is_unconfirmed) = (raised, None, true);
        self.request(Request::Hand { raised, since: None });
    }

    pub fn present(&mut self, on: bool) {
        (self.lesson.presenting, self.lesson.presented_from) = (on, None);
        self.request_presenting();
    }

    fn request_presenting(&mut self) {
        let (on, resumes) = (self.lesson.presenting, self.lesson.presented_from);
        // The view goes first, so that nobody is sent to an older one.
        self.lesson.shown = None;
        self.flush_lesson();
        self.request(Request::Present { on, resumes });
    }

    /// Has followers fit this area, such as a slide, rather than this client's whole window.
    pub fn focus_on(&mut self, area: Option<Bounds>) {
        self.lesson.focus = area;
    }

    pub fn follow(&mut self, seat: Option<Seat>) {
        self.lesson.followed = seat.map(|seat| (seat, None));
        (self.lesson.leader, self.lesson.leader_is_away) = (None, false);
        self.request(Request::Follow { seat, person: None });
    }

    /// Why the relay doesn't let this person write, if it doesn't.
    pub fn why_read_only(&self) -> Option<&'static str> {
        self.facts().filter(|facts| !facts.may_write).map(|facts| match facts.role {
            Role::View => "This link only lets you view the board.",
            Role::Edit | Role::Owner => "The board’s owner has made it read-only for now.",
        })
    }

    /// What to keep over a reload, for [`Self::take_up_part`].
    pub fn part(&self) -> Part {
        let Lesson { seat, presented_from, focus, clock, reaction_ms, .. } = self.lesson;
        let followed = self.lesson.followed.map(|(seat, _)| seat);
        let leader = followed.zip(self.lesson.leader.clone());
        Part { seat, presented_from, focus, leader, clock, reaction_ms }
    }

    /// Carries on from before a reload. Call it before the first connection.
    pub fn take_up_part(&mut self, part: Part) {
        let Part { seat, presented_from, focus, leader, clock, reaction_ms } = part;
        self.lesson = Lesson {
            presenting: presented_from.is_some(),
            followed: leader.as_ref().map(|&(seat, _)| (seat, None)),
            leader: leader.map(|(_, who)| who),
            only_looking: self.lesson.only_looking,
            seat,
            presented_from,
            focus,
            clock,
            reaction_ms,
            ..Lesson::default()
        };
    }

    /// Makes [`Self::may_write`] false, as for a projector or while looking at the past.
    pub fn look_only(&mut self, on: bool) {
        self.lesson.only_looking = on;
    }

    /// Starts the game clock afresh, the first time that the question is painted.
    pub fn question_is_on_screen(&mut self) {
        if !std::mem::replace(&mut self.lesson.clock.on_screen, true) {
            self.lesson.clock.started = self.now;
        }
    }

    pub fn press_buzzer(&mut self) {
        if self.lesson.buzzer.is_some() && self.lesson.reaction_ms.is_none() {
            let (round, reaction_ms) = (self.lesson.clock.round, self.game_time());
            self.lesson.reaction_ms = Some(reaction_ms);
            self.request(Request::Press { round, reaction_ms });
        }
    }

    /// Whether someone's pointer is within `reach` board units of this person's. Their movements
    /// should then be shown as they come, since the two may be after the same thing.
    pub fn is_near(&self, peer: &Peer, reach: f64) -> bool {
        let pointers = self.gesture.cursor.zip(peer.cursor);
        pointers.is_some_and(|(own, theirs)| (own.0 - theirs.0).hypot(own.1 - theirs.1) <= reach)
    }

    fn game_time(&self) -> u32 {
        let GameClock { started, missed_ms, .. } = self.lesson.clock;
        let elapsed = self.now.saturating_sub(started).try_into().unwrap_or(u32::MAX);
        elapsed.saturating_add(missed_ms)
    }

    fn request(&mut self, request: Request) -> bool {
        self.seat().is_some() && self.send(ToRelay::Lesson { request })
    }

    /// A relay has let this client in.
    pub(super) fn resume_lesson(&mut self) {
        let (seat, lesson) = (self.seat(), &mut self.lesson);
        let former_seat = std::mem::replace(&mut lesson.seat, seat);
        (lesson.has_returned, lesson.is_followed) = (former_seat.is_some(), false);
        // The new seat shows nothing until it is told to.
        lesson.shown = None;
        let (round, text) = (lesson.clock.round, lesson.search.clone());
        let hand = Request::Hand { raised: lesson.hand_raised, since: lesson.hand_since };
        let person = lesson.leader.as_ref().map(|who| who.person);
        let requests = [
            (lesson.hand_raised || lesson.hand_is_unconfirmed).then_some(hand),
            lesson.followed.map(|(seat, _)| Request::Follow { seat: Some(seat), person }),
            lesson.reaction_ms.map(|reaction_ms| Request::Press { round, reaction_ms }),
            (!text.is_empty())
                .then_some(Request::Command { command: LessonCommand::Search { text } }),
        ];
        for request in requests.into_iter().flatten() {
            self.request(request);
        }
        if self.lesson.presenting {
            self.request_presenting();
        }
        // The old seat goes last, so that the class is never without its presenter.
        if let Some(seat) = former_seat {
            self.request(Request::Return { seat });
        }
    }

    pub(super) fn handle_news(&mut self, news: News) {
        let lesson = &mut self.lesson;
        match news {
            News::Rules { read_only, door_closed, seats, pen } => {
                lesson.rules = Rules { read_only, door_closed, seats, pen };
            }
            News::Presenter { presenter, away } => {
                let seat = presenter.as_ref().map(|&(seat, _)| seat);
                if lesson.presenting && seat == lesson.seat {
                    lesson.presented_from = seat;
                }
                (lesson.presenter, lesson.presenters_view) = (presenter, None);
                lesson.presenter_is_away = away == Some(true);
            }
            News::View { seat, area } => {
                if lesson.presenter.as_ref().is_some_and(|presenter| presenter.0 == seat) {
                    lesson.presenters_view = area;
                }
                if lesson.followed.is_some_and(|followed| followed.0 == seat) {
                    lesson.followed = area.map(|area| (seat, Some(area)));
                    lesson.leader.take_if(|_| area.is_none());
                }
            }
            News::Leader { asked, seat, who, away } => {
                if let Some(followed) = lesson.followed.as_mut().filter(|f| f.0 == asked) {
                    (followed.0, lesson.leader, lesson.leader_is_away) = (seat, Some(who), away);
                }
            }
            News::Followed { by_anyone } => lesson.is_followed = by_anyone,
            // The request to lower it is still on its way.
            News::HandRaised { .. } if lesson.hand_is_unconfirmed && !lesson.hand_raised => {}
            News::HandRaised { since } => lesson.confirm_hand(Some(since)),
            News::HandLowered => lesson.confirm_hand(None),
            News::PresentingEnded => (lesson.presenting, lesson.presented_from) = (false, None),
            News::Roll { roll, away } => {
                (lesson.roll, lesson.away) = (roll, away.unwrap_or_default());
            }
            News::Buzzer { buzzer, open_ms } => {
                if let Some(new) = buzzer.as_ref().filter(|new| new.round != lesson.clock.round) {
                    // A short drop is no handicap, and a new tab is no way to restart the clock.
                    let missed_ms = open_ms.filter(|_| !lesson.has_returned).unwrap_or(0);
                    let (round, started) = (new.round, self.now);
                    lesson.clock = GameClock { round, started, missed_ms, ..GameClock::default() };
                    lesson.reaction_ms = None;
                }
                lesson.buzzer = buzzer;
            }
            News::Call { round, after_ms } if round == lesson.clock.round => {
                lesson.clock.check_in_after = Some(after_ms);
            }
            News::Declined { cause, .. } => self.events.push(Event::Declined(cause)),
            News::Call { .. } | News::Unknown => {}
        }
    }

    /// Says whatever has fallen due.
    pub(super) fn flush_lesson(&mut self) {
        let elapsed = self.game_time();
        if self.lesson.clock.check_in_after.take_if(|after| elapsed > *after).is_some() {
            self.request(Request::CheckIn { round: self.lesson.clock.round });
        }
        let area = self.lesson.focus.unwrap_or(self.viewport());
        let due = |(last, at)| last != area && self.now.abs_diff(at) >= SHOW_INTERVAL_MS;
        if !self.lesson.presenting && !self.lesson.is_followed {
            self.lesson.shown = None;
        } else if self.lesson.shown.is_none_or(due) {
            self.lesson.shown = Some((area, self.now));
            self.request(Request::Show { area });
        }
    }
}
