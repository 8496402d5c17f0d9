//! A client's part in a lesson. A raised hand, presenting, following and a press of the buzzer are
//! all said again on a new connection.

use super::{Client, Event, Peer};
use crate::board::Millis;
use crate::region::Bounds;
use crate::session::lesson::{Buzzer, Named, News, Order, Request, Roll, Rules};
use crate::session::{Seat, ToRelay};

const SHOW_INTERVAL_MS: u64 = 80;

/// How the lesson stands, as far as this client knows.
#[derive(Default)]
pub struct Lesson {
    pub rules: Rules,
    pub presenter: Option<(Seat, Named)>,
    pub presenters_view: Option<Bounds>,
    /// Whom this client asked to follow, until they leave, and what they are showing.
    pub followed: Option<(Seat, Option<Bounds>)>,
    /// Empty but for an owner.
    pub roll: Roll,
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
}

#[derive(Default)]
struct GameClock {
    round: u64,
    started: Millis,
    on_screen: bool,
    check_in_after: Option<u32>,
}

impl Client {
    pub fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    /// Returns false if there is no connection to do it on.
    pub fn order(&mut self, order: Order) -> bool {
        if let Order::Search { text } = &order {
            self.lesson.search.clone_from(text);
        }
        self.request(Request::Order { order })
    }

    pub fn raise_hand(&mut self, raised: bool) {
        self.lesson.hand_raised = raised;
        self.request(Request::Hand { raised });
    }

    pub fn present(&mut self, on: bool) {
        self.lesson.presenting = on;
        // The view goes first, so that nobody is sent to an older one.
        self.lesson.shown = None;
        self.flush_lesson();
        self.request(Request::Present { on });
    }

    /// Has followers fit this area, such as a slide, rather than this client's whole window.
    pub fn focus_on(&mut self, area: Option<Bounds>) {
        self.lesson.focus = area;
    }

    pub fn follow(&mut self, seat: Option<Seat>) {
        self.lesson.followed = seat.map(|seat| (seat, None));
        self.request(Request::Follow { seat });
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
        self.now.saturating_sub(self.lesson.clock.started).try_into().unwrap_or(u32::MAX)
    }

    fn request(&mut self, request: Request) -> bool {
        self.seat().is_some() && self.send(ToRelay::Lesson { request })
    }

    /// A relay has let this client in, and knows nothing of its part so far.
    pub(super) fn resume_lesson(&mut self) {
        let lesson = &mut self.lesson;
        lesson.is_followed = false;
        let (round, text) = (lesson.clock.round, lesson.search.clone());
        let requests = [
            lesson.hand_raised.then_some(Request::Hand { raised: true }),
            lesson.followed.map(|(seat, _)| Request::Follow { seat: Some(seat) }),
            lesson.reaction_ms.map(|reaction_ms| Request::Press { round, reaction_ms }),
            (!text.is_empty()).then_some(Request::Order { order: Order::Search { text } }),
        ];
        requests.into_iter().flatten().for_each(|request| _ = self.request(request));
        if self.lesson.presenting {
            self.present(true);
        }
    }

    pub(super) fn handle_news(&mut self, news: News) {
        let lesson = &mut self.lesson;
        match news {
            News::Rules { read_only, door_closed, seats, pen } => {
                lesson.rules = Rules { read_only, door_closed, seats, pen };
            }
            News::Presenter { presenter } => {
                (lesson.presenter, lesson.presenters_view) = (presenter, None);
            }
            News::View { seat, area } => {
                if lesson.presenter.as_ref().is_some_and(|presenter| presenter.0 == seat) {
                    lesson.presenters_view = area;
                }
                if lesson.followed.is_some_and(|followed| followed.0 == seat) {
                    lesson.followed = area.map(|area| (seat, Some(area)));
                }
            }
            News::Followed { by_anyone } => lesson.is_followed = by_anyone,
            News::HandLowered => lesson.hand_raised = false,
            News::PresentingEnded => lesson.presenting = false,
            News::Roll { roll } => lesson.roll = roll,
            News::Buzzer { buzzer } => {
                if let Some(new) = buzzer.as_ref().filter(|new| new.round != lesson.clock.round) {
                    let (round, started) = (new.round, self.now);
                    lesson.clock = GameClock { round, started, ..GameClock::default() };
                    lesson.reaction_ms = None;
                }
                lesson.buzzer = buzzer;
            }
            News::Call { round, after_ms } if round == lesson.clock.round => {
                lesson.clock.check_in_after = Some(after_ms);
            }
            News::Declined { cause } => self.events.push(Event::Declined(cause)),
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
