//! One board's lesson: it takes what pages ask and relays announce to the seats, the hands, the owners'
//! rolls and the race, and keeps them within the owner's settings.

use super::attendance::{Attendance, Occupant, Place};
use super::hands::Hands;
use super::race::Race;
use super::roll::Rolls;
use super::seats::Seats;
use crate::boards::Boards;
use crate::context::Context;
use crate::effect::Effect;
use crate::messages::lesson::LessonMessage;
use crate::records::Settings;
use crate::session::Session;
use crate::store::Store;
use protocol::board::{BoardId, Change, PersonId};
use protocol::ring::MemberId;
use protocol::session::lesson::{LessonCommand, MAX_QUESTION_CHARS, Named, News, Request};
use protocol::session::{Cause, MAX_NAME_CHARS, Refusal, Role, tidy};
use std::collections::BTreeSet;

/// Relays that each gave away the last seat have heard of each other's people within this time.
const SEAT_RACE_MS: u64 = 3000;

pub struct Lesson {
    board: BoardId,
    pub seats: Seats,
    hands: Hands,
    rolls: Rolls,
    /// The buzzer's question, while there is one.
    race: Option<Race>,
    /// Of any race so far, so that one which is announced late doesn't start again.
    latest_round: u64,
    /// Whether the next tick must apply the settings and send the rolls, even if no seat changes.
    needs_review: bool,
}

impl Lesson {
    pub fn new(board: BoardId) -> Self {
        let (hands, rolls, race, latest_round, needs_review) = Default::default();
        Self { board, seats: Seats::new(board), hands, rolls, race, latest_round, needs_review }
    }

    pub fn attendance(&self) -> &Attendance {
        &self.seats.all
    }

    pub fn join(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>, session: &Session) {
        self.seats.join(cx, session);
        if session.member.role == Role::Owner {
            self.rolls.set_search(session.id, String::new());
        }
        let no_race = || vec![News::Buzzer { buzzer: None, open_ms: None }];
        for news in self.race.as_ref().map_or_else(no_race, |race| race.greeting(cx.now)) {
            cx.outboxes.tell(session.id, news);
        }
        self.rename(cx, boards, session);
    }

    pub fn leave(&mut self, cx: &mut Context, session: &Session, may_return: bool) {
        self.rolls.remove(session.id);
        self.seats.keep(cx, session.member.seat);
        self.wait_for_dropped();
        if !may_return {
            self.seats.free(cx, session.member.seat);
        }
    }

    fn wait_for_dropped(&mut self) {
        for person in self.seats.dropped.drain(..) {
            if let Some(race) = &mut self.race {
                race.wait_for(person);
            }
        }
    }

    pub fn rename(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>, session: &Session) {
        self.seats.amend(cx, session.member.seat, |own| own.who = session.named());
        // If the relay can't write just now, the next connection tries again.
        _ = self.set(cx, boards, |settings| settings.rename_pen_holder(session.named()));
    }

    /// Tells a session the settings, and ends what they no longer allow it.
    pub fn review(&mut self, cx: &mut Context, settings: Settings, session: &Session) {
        cx.outboxes.tell(session.id, settings.news());
        self.needs_review = true;
        if !settings.may_present(session.member.person, session.member.role) {
            self.seats.end_presenting(cx, session.member.seat);
        }
    }

    pub fn handle_request(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        session: &Session,
        request: Request,
    ) -> Result<(), Refusal> {
        let (board, member) = (self.board, &session.member);
        let (seat, person, seats) = (member.seat, member.person, &mut self.seats);
        match request {
            Request::Hand { raised: true, since } => self.hands.raise(cx, seats, session, since),
            Request::Hand { raised: false, .. } => {
                self.announce(cx, LessonMessage::LowerHand { board, of: Some(person) });
            }
            Request::Present { on: true, resumes } => {
                if !Settings(&*boards.ledger.records(board)?).may_present(person, member.role) {
                    cx.outboxes.tell(session.id, News::PresentingEnded);
                    return Err(Refusal::denied(Cause::NeedsPenToPresent));
                }
                seats.start_presenting(cx, session, resumes);
            }
            Request::Present { on: false, .. } => {
                seats.amend(cx, seat, |own| own.presenting = None)
            }
            Request::Show { area, slide } => {
                seats.amend(cx, seat, |own| (own.showing, own.slide) = (Some(area), slide))
            }
            Request::Follow { seat: Some(asked), person } => seats.follow(cx, seat, asked, person),
            Request::Follow { seat: None, .. } => seats.amend(cx, seat, |own| own.follows = None),
            Request::Return { seat: from } => {
                if from != seat && seats.all.get(from).is_some_and(|it| it.person() == person) {
                    self.announce(cx, LessonMessage::Returned { board, from, to: seat });
                }
            }
            Request::Press { round, reaction_ms } => {
                let race = in_round(&mut self.race, round);
                if let Some(press) =
                    race.and_then(|it| it.judge(cx.now, session.named(), reaction_ms))
                {
                    self.announce(cx, LessonMessage::Pressed { board, round, press });
                }
            }
            Request::CheckIn { round } => {
                if let Some(race) = in_round(&mut self.race, round) {
                    race.check_in(cx, person);
                }
            }
            Request::Command { command } if member.role == Role::Owner => {
                return self.handle_command(cx, boards, session, command);
            }
            Request::Command { .. } => return Err(Refusal::denied(Cause::NeedsOwner)),
            Request::Unknown => {}
        }
        Ok(())
    }

    fn handle_command(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        session: &Session,
        command: LessonCommand,
    ) -> Result<(), Refusal> {
        let (board, origin) = (self.board, boards.journal.origin);
        match command {
            LessonCommand::GivePen { to } => {
                let find = |person| self.find(person).ok_or(Refusal::denied(Cause::PersonHasLeft));
                let holder = to.map(find).transpose()?;
                self.set(cx, boards, |it| it.give_pen(holder))?;
                if to.is_some() {
                    self.announce(cx, LessonMessage::LowerHand { board, of: to });
                }
            }
            LessonCommand::ReadOnly { on } => self.set(cx, boards, |it| it.set_read_only(on))?,
            LessonCommand::Door { closed } => {
                self.set(cx, boards, |it| it.set_door(closed))?;
                self.note_who_is_inside(cx, boards);
            }
            LessonCommand::Seats { limit } => self.set(cx, boards, |it| it.limit_seats(limit))?,
            LessonCommand::Remove { person } => {
                // Someone who has slipped out can still be kept out.
                let who = self.find(person).unwrap_or(Named { person, name: String::new() });
                self.set(cx, boards, |it| it.remove(who))?;
            }
            LessonCommand::Readmit { person } => {
                self.set(cx, boards, |it| it.readmit(origin, person))?
            }
            LessonCommand::LowerHand { of } => {
                self.announce(cx, LessonMessage::LowerHand { board, of })
            }
            LessonCommand::Search { text } => {
                self.rolls.set_search(session.id, tidy(&text, MAX_NAME_CHARS));
                self.needs_review = true;
            }
            LessonCommand::OpenBuzzer { question } => {
                let round = self.latest_round.saturating_add(1).max(cx.now.wall);
                let (asker, question) =
                    (session.member.person, tidy(&question, MAX_QUESTION_CHARS));
                self.announce(cx, LessonMessage::Asked { board, round, asker, question });
            }
            LessonCommand::CloseBuzzer => {
                self.announce(cx, LessonMessage::Closed { board, round: self.latest_round });
            }
            LessonCommand::Unknown => return Err(Refusal::denied(Cause::RelayTooOld)),
        }
        Ok(())
    }

    fn find(&self, person: PersonId) -> Option<Named> {
        Some(self.seats.all.of_person(person).min_by_key(|it| it.is_away())?.attendee.who.clone())
    }

    /// Writes changes to the settings, if there are any.
    fn set(
        &self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        changes: impl FnOnce(Settings) -> Vec<Change>,
    ) -> Result<(), Refusal> {
        let changes = changes(Settings(&*boards.ledger.records(self.board)?));
        if changes.is_empty() {
            return Ok(());
        }
        let draft = boards.draft(cx.now, self.board, changes)?;
        boards.write_unawaited(cx, draft)
    }

    /// Acts on something here at once, and has the other relays act on it.
    fn announce(&mut self, cx: &mut Context, message: LessonMessage) {
        self.seats.share(cx);
        cx.cluster.share_lesson(message.clone());
        self.handle_message(cx, None, message);
    }

    pub fn handle_message(
        &mut self,
        cx: &mut Context,
        from: Option<MemberId>,
        message: LessonMessage,
    ) {
        let seats = &mut self.seats;
        match (message, from) {
            (LessonMessage::Seats { mut taken, left, kept, slides, .. }, Some(from)) => {
                let slides = slides.unwrap_or_default();
                for attendee in &mut taken {
                    attendee.slide = slides.iter().find(|it| it.0 == attendee.seat).map(|it| it.1);
                }
                seats.handle_shared(cx, from, taken, left, &kept.unwrap_or_default());
            }
            (LessonMessage::Returned { from, to, .. }, _) => seats.handle_return(cx, from, to),
            (LessonMessage::ListBegins, Some(from)) => seats.all.unconfirm_seats_at(from),
            (LessonMessage::ListEnds, Some(from)) => {
                seats.keep_those(cx, |_, it| it.place == Place::Unconfirmed(from));
            }
            (LessonMessage::LowerHand { of, .. }, _) => self.hands.lower(cx, seats, of),
            (LessonMessage::Asked { board, round, asker, question }, _)
                if round > self.latest_round =>
            {
                let race = Race::new(cx.now, &seats.all, board, round, asker, question);
                seats.all.tell_all(&mut cx.outboxes, race.news());
                (self.latest_round, self.race) = (round, Some(race));
            }
            (LessonMessage::Pressed { round, press, .. }, _) => {
                if let Some(race) = in_round(&mut self.race, round) {
                    race.handle_press(cx, &seats.all, press);
                }
            }
            (LessonMessage::Settled { round, .. }, Some(from)) => {
                if let Some(race) = in_round(&mut self.race, round) {
                    race.handle_settled(cx, from);
                }
            }
            (LessonMessage::Closed { round, .. }, _) => {
                self.end_race(cx, |race| race.round <= round)
            }
            _ => {}
        }
        self.wait_for_dropped();
    }

    fn end_race(&mut self, cx: &mut Context, is_over: impl FnOnce(&mut Race) -> bool) {
        if self.race.take_if(is_over).is_some() {
            self.seats.all.tell_all(&mut cx.outboxes, News::Buzzer { buzzer: None, open_ms: None });
        }
    }

    /// Keeps the seats of those whose relay has left the view, and lists our own afresh.
    pub fn introduce_seats(&mut self, cx: &mut Context) {
        self.seats
            .keep_those(cx, |cx, it| it.relay().is_some_and(|at| !cx.cluster.peers.contains(at)));
        self.wait_for_dropped();
        self.seats.share_all(cx);
    }

    pub fn introduce_race(&self, cx: &mut Context) {
        match (&self.race, self.latest_round) {
            (Some(race), _) => race.repeat(cx),
            (None, 0) => {}
            (None, round) => {
                cx.cluster.share_lesson(LessonMessage::Closed { board: self.board, round })
            }
        }
    }

    pub fn tick(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        if std::mem::take(&mut self.seats.have_changed) | std::mem::take(&mut self.needs_review) {
            self.hands.forget_those_gone(&self.seats.all);
            if boards.ledger.is_open(self.board) {
                self.apply_settings(cx, boards);
            }
        }
        self.seats.free_lapsed(cx);
        let now = cx.now;
        self.end_race(cx, |race| race.has_lapsed(now));
        if let Some(race) = &mut self.race {
            race.tick(cx, &self.seats.all);
        }
        self.seats.share(cx);
    }

    fn apply_settings(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        let Ok(records) = boards.ledger.records(self.board) else { return };
        let (settings, removed) = (Settings(&records), Settings(&records).removed());
        // No seat is kept for someone who was removed, and no turn at presenting without the pen.
        let all = &self.seats.all;
        let presenter = all.presenter().filter(|it| it.is_away());
        let presenter = presenter.filter(|it| !settings.may_present(it.person(), it.attendee.role));
        let presenter = presenter.map(|it| it.attendee.seat);
        let kept =
            removed.iter().flat_map(|who| all.of_person(who.person)).filter(|it| it.is_away());
        for seat in Vec::from_iter(kept.map(|it| it.attendee.seat)) {
            self.seats.free(cx, seat);
        }
        if let Some(seat) = presenter {
            self.seats.end_presenting(cx, seat);
        }
        if self.enforce_seat_limit(cx, settings) {
            // The rest is for those who are still in at the next tick.
            self.needs_review = true;
            return;
        }
        self.rolls.send(&mut cx.outboxes, &self.seats.all, &removed);
        self.note_who_is_inside(cx, boards);
    }

    /// Where relays gave away the last seat at once, the later arrivals leave again. Nobody who was
    /// in before the limit was set does. Returns whether anyone here must.
    fn enforce_seat_limit(&self, cx: &mut Context, settings: Settings) -> bool {
        let Some((limit, set_at)) = settings.seat_limit() else { return false };
        let (all, recent) = (&self.seats.all, set_at.max(cx.now.wall.saturating_sub(SEAT_RACE_MS)));
        let queue =
            BTreeSet::from_iter(all.seat_takers().into_iter().map(|(who, since)| (since, who)));
        let late = queue.into_iter().skip(limit).filter(|&(since, _)| since > recent);
        let late = late.flat_map(|(_, person)| all.of_person(person));
        let late = Vec::from_iter(late.filter_map(Occupant::connection));
        cx.effects.extend(late.iter().map(|&id| Effect::Close { id, refusal: Refusal::Full }));
        !late.is_empty()
    }

    /// Behind a closed door, those who are in may reload or move to another relay.
    fn note_who_is_inside(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        let here = self.seats.all.everyone().filter(|it| it.connection().is_some());
        let people = here.filter(|it| it.attendee.role != Role::Owner).map(Occupant::person);
        let origin = boards.journal.origin;
        self.needs_review |= self.set(cx, boards, |it| it.add_insiders(origin, people)).is_err();
    }
}

fn in_round(race: &mut Option<Race>, round: u64) -> Option<&mut Race> {
    race.as_mut().filter(|race| race.round == round)
}
