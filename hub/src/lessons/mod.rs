//! Lessons: who is at each board on any relay, whose view is followed, hands and the buzzer.
//!
//! What the owner sets is kept in the board's records, so it lasts and merges. The rest is in memory,
//! and each relay tells the others about its own sessions.

mod attendance;
mod hands;
mod lesson;
mod race;
mod roll;
mod seats;
mod stage;

pub use attendance::Attendance;

use crate::boards::Boards;
use crate::context::Context;
use crate::messages::lesson::LessonMessage;
use crate::store::Store;
use lesson::Lesson;
use protocol::board::BoardId;
use protocol::ring::MemberId;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Lessons {
    /// Every board that anyone has open, on any relay.
    by_board: BTreeMap<BoardId, Lesson>,
    /// Those that may have something to tell the other relays at the next sweep.
    touched: BTreeSet<BoardId>,
}

impl Lessons {
    pub fn attendance(&self, board: BoardId) -> Option<&Attendance> {
        self.by_board.get(&board).map(Lesson::attendance)
    }

    pub fn of(&mut self, board: BoardId) -> &mut Lesson {
        self.touched.insert(board);
        self.by_board.entry(board).or_insert_with(|| Lesson::new(board))
    }

    pub fn handle_message(&mut self, cx: &mut Context, from: MemberId, message: LessonMessage) {
        let boards =
            message.board().map_or_else(|| self.by_board.keys().copied().collect(), |it| vec![it]);
        for board in boards {
            self.of(board).handle_message(cx, Some(from), message.clone());
        }
    }

    /// Tells a new view all that the other relays keep of these lessons.
    pub fn introduce(&mut self, cx: &mut Context) {
        cx.cluster.share_lesson(LessonMessage::ListBegins);
        self.by_board.values_mut().for_each(|lesson| lesson.introduce_seats(cx));
        cx.cluster.share_lesson(LessonMessage::ListEnds);
        self.by_board.values().for_each(|lesson| lesson.introduce_race(cx));
    }

    pub fn flush(&mut self, cx: &mut Context) {
        for board in std::mem::take(&mut self.touched) {
            if let Some(lesson) = self.by_board.get_mut(&board) {
                lesson.seats.share(cx);
            }
        }
    }

    pub fn tick(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        self.by_board.retain(|_, lesson| {
            lesson.tick(cx, boards);
            !lesson.attendance().is_empty()
        });
    }
}
