//! Lessons: who may come in and write, who is there, whose view is followed, and the buzzer.
//!
//! What the owner sets is kept in the board's records (`rules`), so it lasts and merges. The rest is
//! in memory, and each relay tells the others about its own guests.

mod attendance;
mod buzzer;
mod hands;
mod roll;
mod rules;
mod seats;
mod stage;

use super::cluster::MemberId;
use super::{ConnectionId, Hub, Store};
use attendance::{Attendance, Attendee};
use protocol::board::{BoardId, Millis, PersonId};
use protocol::session::lesson::{LessonCommand, News, Press, Request};
use protocol::session::{MAX_NAME_CHARS, Refusal, Role, Seat, ToClient, tidy};
use protocol::wire::{self, tagged_enum};
use std::collections::{BTreeMap, BTreeSet};

/// A request may cost the whole ring or the whole crowd, so it is charged as far more than its size.
const REQUEST_COST: usize = 4096;

tagged_enum! {
    /// What relays tell each other, in the ring's order.
    #[derive(Clone, Debug, PartialEq)]
    pub enum Bulletin {
        /// `kept` are those of `left` whose people may come back.
        1 => Seats { board: BoardId, taken: Vec<Attendee>, left: Vec<Seat>, kept: Option<Vec<Seat>> },
        /// Between these two the sender lists all of its guests. Any others have gone.
        2 => ListBegins,
        3 => ListEnds,
        4 => LowerHand { board: BoardId, of: Option<PersonId> },
        5 => Asked { board: BoardId, round: u64, asker: PersonId, question: String },
        6 => Pressed { board: BoardId, round: u64, press: Press },
        /// None of the sender's guests can still beat the presses so far.
        7 => Settled { board: BoardId, round: u64 },
        8 => Closed { board: BoardId, round: u64 },
        /// A page has reloaded or reconnected, and has another seat now.
        9 => Returned { board: BoardId, from: Seat, to: Seat },
    }
}

/// Every board that anyone has open, on any relay.
#[derive(Default)]
pub struct Lessons {
    by_board: BTreeMap<BoardId, Lesson>,
    /// Our own seats that have changed since the other relays were told.
    unshared: BTreeMap<BoardId, BTreeSet<Seat>>,
}

impl Lessons {
    /// How many people have a board open, on any relay.
    pub fn people_at(&self, board: BoardId) -> u32 {
        self.by_board.get(&board).map_or(0, |lesson| lesson.attendance.people_present() as u32)
    }
}

#[derive(Default)]
struct Lesson {
    attendance: Attendance,
    /// The place of the last hand of each attendee's that was lowered. A page that was away doesn't
    /// know, and says again that it is up.
    lowered: BTreeMap<PersonId, Millis>,
    /// Of the owners who are on this relay.
    rolls: BTreeMap<ConnectionId, roll::Reader>,
    /// Whether anyone has come, gone or changed, or the rules have, since the last tick.
    stirred: bool,
    race: Option<buzzer::Race>,
    latest_round: u64,
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_lesson(&mut self, id: ConnectionId, request: Request) {
        let now = self.now;
        let guest = self.guests.get_mut(&id).expect("only guests ask");
        let (board, person, role) = (guest.board, guest.member.person, guest.member.role);
        if !guest.allowance.spend(now, REQUEST_COST) {
            return;
        }
        let mut done = Ok(());
        match request {
            Request::Hand { raised: true, since } => self.raise_hand(id, since),
            Request::Hand { raised: false, .. } => self.lower_own_hand(id),
            Request::Present { on: true, .. }
                if !self.rooms[&board].records.may_present(person, role) =>
            {
                self.tell(id, News::PresentingEnded);
                done = Err(Refusal::denied("Only an owner, or whoever has the pen, can present."));
            }
            Request::Present { on: true, resumes } => self.start_presenting(id, resumes),
            Request::Present { on: false, .. } => {
                self.amend_own_seat(id, |own| own.presenting = None);
            }
            Request::Show { area } => self.amend_own_seat(id, |own| own.showing = Some(area)),
            Request::Follow { seat: Some(seat), person } => self.follow(id, seat, person),
            Request::Follow { seat: None, .. } => self.amend_own_seat(id, |own| own.follows = None),
            Request::Return { seat } => self.return_from(id, seat),
            Request::Press { round, reaction_ms } => self.press(id, round, reaction_ms),
            Request::CheckIn { round } => self.check_in(id, round),
            Request::Command { command } if role == Role::Owner => {
                done = self.obey(id, board, command)
            }
            Request::Command { .. } => done = Err(Refusal::denied("Only an owner can do that.")),
            Request::Unknown => {}
        }
        if let Err(refusal) = done {
            self.tell(id, News::Declined { cause: refusal.to_string() });
        }
    }

    fn obey(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        order: LessonCommand,
    ) -> Result<(), Refusal> {
        match order {
            LessonCommand::GivePen { to } => {
                self.give_pen(board, to)?;
                to.inspect(|_| self.announce(Bulletin::LowerHand { board, of: to }));
            }
            LessonCommand::ReadOnly { on } => self.set_read_only(board, on)?,
            LessonCommand::Door { closed } => self.set_door(board, closed)?,
            LessonCommand::Seats { limit } => self.limit_seats(board, limit)?,
            LessonCommand::Remove { person } => self.remove(board, person)?,
            LessonCommand::Readmit { person } => self.readmit(board, person)?,
            LessonCommand::LowerHand { of } => self.announce(Bulletin::LowerHand { board, of }),
            LessonCommand::Search { text } => {
                let lesson = self.lesson(board);
                lesson.rolls.entry(id).or_default().search = tidy(&text, MAX_NAME_CHARS);
                lesson.stirred = true;
            }
            LessonCommand::OpenBuzzer { question } => self.ask(id, &question),
            LessonCommand::CloseBuzzer => {
                let round = self.lesson(board).latest_round;
                self.announce(Bulletin::Closed { board, round });
            }
            LessonCommand::Unknown => {
                return Err(Refusal::denied("This relay is too old to do that."));
            }
        }
        Ok(())
    }

    /// Acts on something here at once, and has the other relays act on it.
    fn announce(&mut self, bulletin: Bulletin) {
        self.share_seats();
        self.cluster.share_bulletin(bulletin.clone());
        self.handle_bulletin(None, bulletin);
    }

    pub(super) fn handle_bulletin(&mut self, from: Option<MemberId>, bulletin: Bulletin) {
        match (bulletin, from) {
            (Bulletin::Seats { board, taken, left, kept }, Some(from)) => {
                self.handle_seats(from, board, taken, left, &kept.unwrap_or_default());
            }
            (Bulletin::Returned { board, from, to }, _) => self.handle_return(board, from, to),
            (Bulletin::ListBegins, Some(from)) => self.doubt_seats_at(from),
            (Bulletin::ListEnds, Some(from)) => self.keep_doubted_seats_at(from),
            (Bulletin::LowerHand { board, of }, _) => self.lower_hands(board, of),
            (Bulletin::Asked { board, round, asker, question }, _) => {
                self.start_race(board, round, asker, question);
            }
            (Bulletin::Pressed { board, round, press }, _) => self.note_press(board, round, press),
            (Bulletin::Settled { board, round }, Some(from)) => {
                self.note_settled(from, board, round)
            }
            (Bulletin::Closed { board, round }, _) => self.end_race(board, round),
            _ => {}
        }
    }

    /// Tells a new ring all that the others keep of this relay's lessons.
    pub(super) fn introduce_lessons(&mut self) {
        self.keep_seats_of_departed();
        self.cluster.share_bulletin(Bulletin::ListBegins);
        for guest in self.guests.values() {
            self.lessons.unshared.entry(guest.board).or_default().insert(guest.member.seat);
        }
        self.share_seats();
        self.cluster.share_bulletin(Bulletin::ListEnds);
        self.repeat_races();
    }

    pub(super) fn tick_lessons(&mut self) {
        let busy = |(&board, lesson): (&BoardId, &mut Lesson)| {
            let stirred = std::mem::take(&mut lesson.stirred);
            if stirred {
                lesson.lowered.retain(|&person, _| lesson.attendance.has(person));
            }
            let has_timers = lesson.race.is_some() || !lesson.attendance.away().is_empty();
            (stirred || has_timers).then_some((board, stirred))
        };
        for (board, stirred) in Vec::from_iter(self.lessons.by_board.iter_mut().filter_map(busy)) {
            if stirred && self.rooms.contains_key(&board) {
                self.apply_rules_to_those_away(board);
                self.turn_out_overflow(board);
                self.note_who_is_inside(board);
                self.send_rolls(board);
            }
            self.free_lapsed_seats(board);
            self.tick_race(board);
        }
        self.lessons.by_board.retain(|_, lesson| !lesson.attendance.is_empty());
    }

    fn lesson(&mut self, board: BoardId) -> &mut Lesson {
        self.lessons.by_board.entry(board).or_default()
    }

    pub(super) fn tell(&mut self, id: ConnectionId, news: News) {
        self.outboxes.send(id, &ToClient::Lesson { news });
    }

    fn tell_room(&mut self, board: BoardId, news: News) {
        let Some(room) = self.rooms.get(&board) else { return };
        let message = wire::encode(&ToClient::Lesson { news });
        room.guests.iter().for_each(|&id| self.outboxes.send_bytes(id, &message));
    }
}
