//! What can be done to the current slide.

use super::paper::PaperDialog;
use crate::app::{App, Board};
use crate::browser::{dom, elements};
use crate::panels::confirm::Confirm;
use crate::widgets::popup;
use catalogue::tr;
use editor::{Command, SlideCommand};
use protocol::board::{Locked, ObjectId, Skipped};

elements! {
    open_slide_menu, slide_add, slide_delete, slide_earlier, slide_later, slide_lock, slide_menu,
    slide_paper, slide_skip, strip_add,
}

#[derive(Clone, Copy)]
pub struct Menu(Confirm);

pub fn mount(app: App, confirm: Confirm, paper: PaperDialog) -> Menu {
    UI.look_up();
    let menu = Menu(confirm);
    let run = |board: &mut Board, command: Option<SlideCommand>| {
        if let Some(command) = command {
            board.run(Command::Slide(command));
        }
    };
    app.on_click(&UI.open_slide_menu, |board| fill(board));
    app.on_click(&UI.slide_add, add_blank);
    app.on_click(&UI.strip_add, add_blank);
    app.on_click(&UI.slide_earlier, |board| shift(board, -1));
    app.on_click(&UI.slide_later, |board| shift(board, 1));
    app.on_click(&UI.slide_skip, move |board| {
        run(board, current(board).map(SlideCommand::ToggleSkipped))
    });
    app.on_click(&UI.slide_lock, move |board| {
        run(board, current(board).map(SlideCommand::ToggleLock))
    });
    app.on_click(&UI.slide_paper, move |board| {
        if let Some(slide) = current(board) {
            paper.open(board, Some(slide));
        }
    });
    app.on_click(&UI.slide_delete, move |board| menu.delete(board));
    menu
}

fn current(board: &Board) -> Option<ObjectId> {
    board.slides.deck.listed().map(|(_, id)| id)
}

fn can(board: &Board, command: Option<SlideCommand>) -> bool {
    command.is_some_and(|command| board.editor.can(&board.client, &Command::Slide(command)))
}

fn shifting(board: &Board, by: isize) -> Option<SlideCommand> {
    let deck = &board.slides.deck;
    let (number, slide) = deck.listed()?;
    let to = number.checked_add_signed(by).filter(|&to| Some(to) < deck.count())?;
    Some(SlideCommand::Move { deck: deck.ids(), slide, to })
}

/// Moves the current slide so many places later.
pub fn shift(board: &mut Board, by: isize) {
    if let Some(command) = shifting(board, by) {
        board.run(Command::Slide(command));
    }
}

fn add_blank(board: &mut Board) {
    let (deck, id) = (board.slides.deck.ids(), board.client.new_id());
    let after = current(board).or(deck.last().copied());
    board.slides.deck.go_to_once_listed(id);
    board.run(Command::Slide(SlideCommand::AddBlank { deck, after, id }));
}

/// Shows only what would work.
fn fill(board: &Board) {
    let slide = current(board);
    let may_change = can(board, slide.map(SlideCommand::Delete));
    for button in [&UI.slide_skip, &UI.slide_lock, &UI.slide_paper, &UI.slide_delete] {
        dom::set_shown(button, may_change);
    }
    dom::set_shown(&UI.slide_earlier, can(board, shifting(board, -1)));
    dom::set_shown(&UI.slide_later, can(board, shifting(board, 1)));
    let frame = slide.and_then(|id| board.client.object(id));
    dom::set_state(
        &UI.slide_skip,
        "aria-checked",
        frame.is_some_and(|it| it.get::<Skipped>().is_some()),
    );
    dom::set_state(
        &UI.slide_lock,
        "aria-checked",
        frame.is_some_and(|it| it.get::<Locked>().is_some()),
    );
}

impl Menu {
    pub fn open(self, board: &Board) {
        if board.client.may_write() {
            fill(board);
            popup::open(&UI.slide_menu);
        }
    }

    pub fn delete(self, board: &Board) {
        let listed = board.slides.deck.listed();
        let Some((number, id)) = listed.filter(|it| can(board, Some(SlideCommand::Delete(it.1))))
        else {
            return;
        };
        let heading = tr!("slide-delete-question", number = number + 1);
        self.0.ask(&heading, &tr!("slide-delete-effect"), &tr!("delete"), move |app| {
            app.with(|board| {
                let deck = &mut board.slides.deck;
                if let Some(number) = deck.slides().iter().position(|slide| slide.id == id) {
                    let is_last = Some(number + 1) == deck.count();
                    deck.go_to(if is_last { number.saturating_sub(1) } else { number + 1 });
                }
                board.run(Command::Slide(SlideCommand::Delete(id)));
            });
        });
    }
}
