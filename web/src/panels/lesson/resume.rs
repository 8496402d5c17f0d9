//! Keeps a tab's part in a lesson over a reload.
//!
//! It is stored only as the page goes, and taken out as the next one loads. So a duplicate of the
//! tab, which gets a copy of its storage, doesn't take its place.

use crate::app::Board;
use crate::browser::location::is_projector;
use crate::browser::storage::Storage;
use crate::browser::time;
use crate::slides::Slide;
use client::Part;
use protocol::board::Millis;
use protocol::session::lesson::Named;

/// Whoever opens the tab later than this is starting afresh.
const LONGEST_RELOAD_MS: Millis = 60_000;

/// Where the window stood in the lesson.
#[derive(Default)]
pub struct Position {
    pub presenter: Option<Named>,
    pub looking_away: bool,
    pub slide: Option<Slide>,
    pub on_slide: bool,
}

type Record = (Millis, Part, Option<Named>, bool, Option<Slide>, bool);

fn name(board: &Board) -> String {
    let kind = if is_projector() { "projector" } else { "lesson" };
    format!("quadboard.{kind}.{}", board.link.board)
}

pub fn keep(board: &Board, Position { presenter, looking_away, slide, on_slide }: Position) {
    let record: Record =
        (time::now(), board.client.part(), presenter, looking_away, slide, on_slide);
    if let Ok(json) = serde_json::to_string(&record) {
        Storage::Tab.set(&name(board), &json);
    }
}

pub fn forget(board: &Board) {
    Storage::Tab.remove(&name(board));
}

/// Gives the client its part back, and returns the rest.
pub fn restore(board: &mut Board) -> Option<Position> {
    let json = Storage::Tab.get(&name(board))?;
    forget(board);
    let (at, part, presenter, looking_away, slide, on_slide): Record =
        serde_json::from_str(&json).ok()?;
    (time::now().abs_diff(at) <= LONGEST_RELOAD_MS).then(|| {
        board.client.take_up_part(part);
        Position { presenter, looking_away, slide, on_slide }
    })
}
