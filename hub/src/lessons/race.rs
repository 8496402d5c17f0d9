//! A race between people, judged by the game clock: each one's own, started when the question
//! reached their screen. So a slow link is no handicap.
//!
//! After the first press, each relay calls its own people to check in once as long has passed for them.
//! When all have pressed, checked in or timed out, on every relay, no quicker press can come.
//! Someone whose connection drops meanwhile is waited for like anyone whose link is slow.

use super::attendance::{Attendance, Place};
use crate::context::Context;
use crate::messages::lesson::LessonMessage;
use crate::time::{Now, TICK_MS};
use protocol::board::{BoardId, Millis, PersonId};
use protocol::ring::MemberId;
use protocol::session::lesson::{Buzzer, Named, News, Press};
use std::collections::{BTreeMap, BTreeSet};

/// The slowest round trip that is made up for. It is how long a silent page is waited for, and
/// the most that a page which lies about its clock can gain.
const MAX_DELAY_MS: u64 = 3000;
/// A question whose asker forgot it doesn't greet the next class.
const LAPSE_MS: u64 = 10 * 60_000;
const PLACES_SHOWN: usize = 10;

pub struct Race {
    board: BoardId,
    pub round: u64,
    asker: PersonId,
    question: String,
    /// When this relay passed the question on.
    asked_at: Millis,
    asked_tick: u64,
    /// Who was in at the first press, on any relay, and has neither pressed nor checked in here.
    unheard: BTreeSet<PersonId>,
    /// Those of them that this relay waits for: its own people, and those who have just dropped out.
    awaited: BTreeSet<PersonId>,
    /// Everyone who has pressed, and the same by their time.
    pressed: BTreeSet<PersonId>,
    order: BTreeMap<(u32, PersonId), Named>,
    stage: Stage,
    /// The other relays that have yet to settle.
    unsettled: BTreeSet<MemberId>,
    /// Whether the standings have changed since the last tick.
    changed: bool,
}

enum Stage {
    Open,
    Calling {
        after_ms: u32,
    },
    /// None of our own people can beat `after_ms` now.
    Settled {
        after_ms: u32,
    },
    Decided {
        after_ms: u32,
    },
}

impl Race {
    pub fn new(
        now: Now,
        all: &Attendance,
        board: BoardId,
        round: u64,
        asker: PersonId,
        question: String,
    ) -> Self {
        Self {
            board,
            round,
            asker,
            question,
            asked_at: now.wall,
            asked_tick: now.ticks,
            unheard: BTreeSet::new(),
            awaited: BTreeSet::new(),
            pressed: BTreeSet::new(),
            order: BTreeMap::new(),
            stage: Stage::Open,
            unsettled: all.relays(),
            changed: false,
        }
    }

    pub fn news(&self) -> News {
        News::Buzzer { buzzer: Some(self.standings()), open_ms: None }
    }

    /// What someone who has just come in is told.
    pub fn greeting(&self, now: Now) -> Vec<News> {
        let open_ms = Some(self.open_ms(now));
        let mut news = vec![News::Buzzer { buzzer: Some(self.standings()), open_ms }];
        if let Stage::Calling { after_ms } | Stage::Settled { after_ms } = self.stage {
            news.push(News::Call { round: self.round, after_ms });
        }
        news
    }

    fn open_ms(&self, now: Now) -> u32 {
        now.wall.saturating_sub(self.asked_at).min(LAPSE_MS) as u32
    }

    pub fn has_lapsed(&self, now: Now) -> bool {
        now.since(self.asked_at) > LAPSE_MS
    }

    fn standings(&self) -> Buzzer {
        Buzzer {
            round: self.round,
            asker: self.asker,
            question: self.question.clone(),
            quickest: self.quickest().collect(),
            presses: self.order.len() as u32,
            decided: matches!(self.stage, Stage::Decided { .. }),
        }
    }

    fn quickest(&self) -> impl Iterator<Item = Press> {
        let first = self.order.iter().take(PLACES_SHOWN);
        first.map(|(&(reaction_ms, _), who)| Press { who: who.clone(), reaction_ms })
    }

    fn hear_from(&mut self, person: PersonId) {
        self.unheard.remove(&person);
        self.awaited.remove(&person);
    }

    /// The least that someone's reaction can have taken.
    fn floor(&self, now: Millis, person: PersonId) -> u32 {
        let by_delay = now.saturating_sub(self.asked_at + MAX_DELAY_MS).min(LAPSE_MS) as u32;
        match &self.stage {
            Stage::Open => by_delay,
            Stage::Calling { .. } | Stage::Settled { .. } if self.unheard.contains(&person) => {
                by_delay
            }
            Stage::Calling { after_ms }
            | Stage::Settled { after_ms }
            | Stage::Decided { after_ms } => by_delay.max(after_ms.saturating_add(1)),
        }
    }

    /// The press that a page on this relay is credited with, if its person is in the race.
    pub fn judge(&self, now: Now, who: Named, reaction_ms: u32) -> Option<Press> {
        // Nor can it have taken longer than the race so far, for which others would have to wait.
        let reaction_ms = reaction_ms.min(self.open_ms(now)).max(self.floor(now.wall, who.person));
        self.is_rival(who.person).then_some(Press { who, reaction_ms })
    }

    fn is_rival(&self, person: PersonId) -> bool {
        person != self.asker && !self.pressed.contains(&person)
    }

    pub fn handle_press(&mut self, cx: &mut Context, all: &Attendance, press: Press) {
        let Press { who, mut reaction_ms } = press;
        if !self.pressed.insert(who.person) {
            return;
        }
        // It was held up by a partition, and a winner stays the winner.
        if let (Stage::Decided { .. }, Some(&(best, _))) = (&self.stage, self.order.keys().next()) {
            reaction_ms = reaction_ms.max(best.saturating_add(1));
        }
        self.hear_from(who.person);
        self.order.insert((reaction_ms, who.person), who);
        self.changed = true;
        if let Stage::Open = self.stage {
            for rival in Vec::from_iter(all.everyone().filter(|it| self.is_rival(it.person()))) {
                self.unheard.insert(rival.person());
                let is_awaited = match rival.place {
                    Place::Here(_) => true,
                    Place::Away(since) => since + MAX_DELAY_MS / TICK_MS >= self.asked_tick,
                    Place::At(_) | Place::Unconfirmed(_) => false,
                };
                self.awaited.extend(is_awaited.then_some(rival.person()));
            }
            self.stage = Stage::Calling { after_ms: reaction_ms };
            all.tell_all(&mut cx.outboxes, News::Call { round: self.round, after_ms: reaction_ms });
        }
        self.advance(cx);
    }

    pub fn check_in(&mut self, cx: &mut Context, person: PersonId) {
        self.hear_from(person);
        self.advance(cx);
    }

    /// Someone has lost their connection, or their relay. They may bring a press to any other.
    pub fn wait_for(&mut self, person: PersonId) {
        if self.unheard.contains(&person) {
            self.awaited.insert(person);
        }
    }

    pub fn handle_settled(&mut self, cx: &mut Context, from: MemberId) {
        self.unsettled.remove(&from);
        self.advance(cx);
    }

    fn advance(&mut self, cx: &mut Context) {
        let elapsed = cx.now.since(self.asked_at);
        let has_heard =
            |after_ms| self.awaited.is_empty() || elapsed > u64::from(after_ms) + MAX_DELAY_MS;
        if let Stage::Calling { after_ms } = self.stage
            && has_heard(after_ms)
        {
            self.stage = Stage::Settled { after_ms };
            cx.cluster
                .share_lesson(LessonMessage::Settled { board: self.board, round: self.round });
        }
        self.unsettled.retain(|&relay| cx.cluster.peers.contains(relay));
        if let Stage::Settled { after_ms } = self.stage
            && has_heard(after_ms)
            && (self.unsettled.is_empty() || elapsed > u64::from(after_ms) + 2 * MAX_DELAY_MS)
        {
            (self.stage, self.changed) = (Stage::Decided { after_ms }, true);
        }
    }

    /// The standings go out once a tick, however many press.
    pub fn tick(&mut self, cx: &mut Context, all: &Attendance) {
        self.advance(cx);
        if std::mem::take(&mut self.changed) {
            all.tell_all(&mut cx.outboxes, self.news());
        }
    }

    /// For relays that have just joined the view, or missed some of it.
    pub fn repeat(&self, cx: &mut Context) {
        let Self { board, round, asker, .. } = *self;
        let mut share = |message| cx.cluster.share_lesson(message);
        share(LessonMessage::Asked { board, round, asker, question: self.question.clone() });
        self.quickest().for_each(|press| share(LessonMessage::Pressed { board, round, press }));
        if let Stage::Settled { .. } | Stage::Decided { .. } = self.stage {
            share(LessonMessage::Settled { board, round });
        }
    }
}
