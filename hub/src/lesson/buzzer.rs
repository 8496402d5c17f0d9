//! A race between people, judged by the game clock: each one's own, started when the question
//! reached their screen. So a slow link is no handicap.
//!
//! After the first press, each relay calls its guests to check in once as long has passed for them.
//! When all have pressed, checked in or timed out, on every relay, no quicker press can come.
//! Someone whose connection drops meanwhile is waited for like anyone whose link is slow.

use super::Bulletin;
use super::attendance::Place;
use crate::{ConnectionId, Hub, MemberId, Store, TICK_MS};
use protocol::board::{BoardId, Millis, PersonId};
use protocol::session::lesson::{Buzzer, MAX_QUESTION_CHARS, Named, News, Press};
use protocol::session::tidy;
use std::collections::{BTreeMap, BTreeSet};

/// The slowest round trip that is made up for. It is how long a silent guest is waited for, and
/// the most that a page which lies about its clock can gain.
const MAX_DELAY_MS: u64 = 3000;
/// A question whose asker forgot it doesn't greet the next class.
const LAPSE_MS: u64 = 10 * 60_000;
const PLACES_SHOWN: usize = 10;

pub struct Race {
    round: u64,
    asker: PersonId,
    question: String,
    /// When this relay passed the question on.
    asked_at: Millis,
    asked_tick: u64,
    /// Who was in at the first press, on any relay, and has neither pressed nor checked in here.
    unheard: BTreeSet<PersonId>,
    /// Those of them that this relay waits for: its own guests, and those who have just dropped out.
    awaited: BTreeSet<PersonId>,
    pressed: BTreeSet<PersonId>,
    order: BTreeMap<(u32, PersonId), Named>,
    stage: Stage,
    /// The other relays that have yet to settle.
    unsettled: BTreeSet<MemberId>,
    changed: bool,
}

enum Stage {
    Open,
    Calling {
        after_ms: u32,
    },
    /// None of our own guests can beat `after_ms` now.
    Settled {
        after_ms: u32,
    },
    Decided {
        after_ms: u32,
    },
}

impl Race {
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

    /// The least that a guest's reaction can have taken.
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
}

impl<S: Store> Hub<S> {
    fn race(&mut self, board: BoardId) -> Option<&mut Race> {
        self.lessons.by_board.get_mut(&board)?.race.as_mut()
    }

    fn race_of(&mut self, board: BoardId, round: u64) -> Option<&mut Race> {
        self.race(board).filter(|race| race.round == round)
    }

    pub(super) fn ask(&mut self, id: ConnectionId, question: &str) {
        let (board, asker) = (self.guests[&id].board, self.guests[&id].member.person);
        let round = self.lesson(board).latest_round.saturating_add(1).max(self.now);
        let question = tidy(question, MAX_QUESTION_CHARS);
        self.announce(Bulletin::Asked { board, round, asker, question });
    }

    pub(super) fn start_race(
        &mut self,
        board: BoardId,
        round: u64,
        asker: PersonId,
        question: String,
    ) {
        let (asked_at, asked_tick) = (self.now, self.ticks);
        let lesson = self.lesson(board);
        if round <= lesson.latest_round {
            return;
        }
        let race = Race {
            round,
            asker,
            question,
            asked_at,
            asked_tick,
            unheard: BTreeSet::new(),
            awaited: BTreeSet::new(),
            pressed: BTreeSet::new(),
            order: BTreeMap::new(),
            stage: Stage::Open,
            unsettled: lesson.attendance.relays(),
            changed: false,
        };
        let buzzer = Some(race.standings());
        (lesson.latest_round, lesson.race) = (round, Some(race));
        self.tell_room(board, News::Buzzer { buzzer, open_ms: None });
    }

    pub(super) fn greet_with_race(&mut self, id: ConnectionId) {
        let now = self.now;
        let race = self.race(self.guests[&id].board).map(|race| &*race);
        let open_ms = race.map(|race| now.saturating_sub(race.asked_at).min(LAPSE_MS) as u32);
        let call = race.and_then(|race| match race.stage {
            Stage::Calling { after_ms } | Stage::Settled { after_ms } => {
                Some(News::Call { round: race.round, after_ms })
            }
            Stage::Open | Stage::Decided { .. } => None,
        });
        let greeting = News::Buzzer { buzzer: race.map(Race::standings), open_ms };
        [greeting].into_iter().chain(call).for_each(|news| self.tell(id, news));
    }

    pub(super) fn end_race(&mut self, board: BoardId, round: u64) {
        if self.lesson(board).race.take_if(|race| race.round <= round).is_some() {
            self.tell_room(board, News::Buzzer { buzzer: None, open_ms: None });
        }
    }

    pub(super) fn press(&mut self, id: ConnectionId, round: u64, reaction_ms: u32) {
        let (now, guest) = (self.now, &self.guests[&id]);
        let who = Named { person: guest.member.person, name: guest.member.name.clone() };
        let board = guest.board;
        let Some(race) = self.race_of(board, round) else { return };
        if who.person != race.asker && !race.pressed.contains(&who.person) {
            // Nor can it have taken longer than the race so far, for which others would have to wait.
            let so_far = now.saturating_sub(race.asked_at).min(LAPSE_MS) as u32;
            let reaction_ms = reaction_ms.min(so_far).max(race.floor(now, who.person));
            self.announce(Bulletin::Pressed { board, round, press: Press { who, reaction_ms } });
        }
    }

    pub(super) fn note_press(&mut self, board: BoardId, round: u64, press: Press) {
        let Some(lesson) = self.lessons.by_board.get_mut(&board) else { return };
        let Some(race) = lesson.race.as_mut().filter(|race| race.round == round) else { return };
        let Press { who, mut reaction_ms } = press;
        if !race.pressed.insert(who.person) {
            return;
        }
        // It was held up by a partition, and a winner stays the winner.
        if let (Stage::Decided { .. }, Some(&(best, _))) = (&race.stage, race.order.keys().next()) {
            reaction_ms = reaction_ms.max(best.saturating_add(1));
        }
        race.hear_from(who.person);
        race.order.insert((reaction_ms, who.person), who);
        race.changed = true;
        if let Stage::Open = race.stage {
            let is_rival = |person| person != race.asker && !race.pressed.contains(&person);
            for entry in lesson.attendance.everyone().filter(|entry| is_rival(entry.person())) {
                race.unheard.insert(entry.person());
                let is_awaited = match entry.place {
                    Place::Here(_) => true,
                    Place::Away(since) => since + MAX_DELAY_MS / TICK_MS >= race.asked_tick,
                    Place::At(_) | Place::Doubted(_) => false,
                };
                race.awaited.extend(is_awaited.then_some(entry.person()));
            }
            race.stage = Stage::Calling { after_ms: reaction_ms };
            self.tell_room(board, News::Call { round, after_ms: reaction_ms });
        }
        self.advance(board);
    }

    pub(super) fn check_in(&mut self, id: ConnectionId, round: u64) {
        let (board, person) = (self.guests[&id].board, self.guests[&id].member.person);
        if let Some(race) = self.race_of(board, round) {
            race.hear_from(person);
            self.advance(board);
        }
    }

    /// Someone has lost their connection, or their relay. They may bring a press to any other.
    pub(super) fn await_in_race(&mut self, board: BoardId, person: PersonId) {
        if let Some(race) = self.race(board).filter(|race| race.unheard.contains(&person)) {
            race.awaited.insert(person);
        }
    }

    pub(super) fn note_settled(&mut self, from: MemberId, board: BoardId, round: u64) {
        if let Some(race) = self.race_of(board, round) {
            race.unsettled.remove(&from);
            self.advance(board);
        }
    }

    fn advance(&mut self, board: BoardId) {
        let lesson = self.lessons.by_board.get_mut(&board);
        let Some(race) = lesson.and_then(|lesson| lesson.race.as_mut()) else { return };
        let elapsed = self.now.abs_diff(race.asked_at);
        let has_heard =
            |after_ms| race.awaited.is_empty() || elapsed > u64::from(after_ms) + MAX_DELAY_MS;
        if let Stage::Calling { after_ms } = race.stage
            && has_heard(after_ms)
        {
            race.stage = Stage::Settled { after_ms };
            self.cluster.share_bulletin(Bulletin::Settled { board, round: race.round });
        }
        race.unsettled.retain(|&relay| self.cluster.has_peer(relay));
        if let Stage::Settled { after_ms } = race.stage
            && has_heard(after_ms)
            && (race.unsettled.is_empty() || elapsed > u64::from(after_ms) + 2 * MAX_DELAY_MS)
        {
            (race.stage, race.changed) = (Stage::Decided { after_ms }, true);
        }
    }

    /// The order goes out once a tick, however many press.
    pub(super) fn tick_race(&mut self, board: BoardId) {
        self.advance(board);
        let now = self.now;
        let Some(race) = self.race(board) else { return };
        if now.abs_diff(race.asked_at) > LAPSE_MS {
            self.end_race(board, u64::MAX);
        } else if std::mem::take(&mut race.changed) {
            let buzzer = Some(race.standings());
            self.tell_room(board, News::Buzzer { buzzer, open_ms: None });
        }
    }

    /// For relays that have just joined the ring, or missed some of it.
    pub(super) fn repeat_races(&mut self) {
        for (&board, lesson) in &self.lessons.by_board {
            let round = lesson.latest_round;
            let mut share = |bulletin| self.cluster.share_bulletin(bulletin);
            match &lesson.race {
                None if round == 0 => {}
                None => share(Bulletin::Closed { board, round }),
                Some(race) => {
                    let (asker, question) = (race.asker, race.question.clone());
                    share(Bulletin::Asked { board, round, asker, question });
                    race.quickest()
                        .for_each(|press| share(Bulletin::Pressed { board, round, press }));
                    if let Stage::Settled { .. } | Stage::Decided { .. } = race.stage {
                        share(Bulletin::Settled { board, round });
                    }
                }
            }
        }
    }
}
