//! Chooses the paper of the board, or of one slide.

use crate::app::{App, Board, Panel};
use crate::browser::{dom, elements, leak};
use crate::widgets::dialog;
use crate::widgets::toast::toast;
use catalogue::tr;
use editor::{Command, SlideCommand};
use protocol::board::style::Color;
use protocol::board::{ObjectId, Paper, Ruling};
use std::cell::Cell;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlInputElement};

elements! { board_page, menu_paper, paper: Dialog, paper_heading, paper_of_board }

#[derive(Clone, Copy)]
pub struct PaperDialog(&'static Shared);

#[derive(Default)]
struct Shared {
    /// With none, the dialog is for the board.
    slide: Cell<Option<ObjectId>>,
    /// The paper that it shows, and whether that is a slide's own.
    shown: Cell<Option<(Paper, bool)>>,
    is_offered: Cell<Option<bool>>,
    /// The colour behind the canvases, which shows where a slide's neighbours are hidden.
    behind: Cell<Option<Color>>,
}

pub fn mount(app: App) -> PaperDialog {
    UI.look_up();
    let paper = PaperDialog(leak(Shared::default()));
    app.on_click(&UI.menu_paper, move |board| paper.open(board, None));
    app.on_click(&UI.paper_of_board, move |board| paper.choose(board, None));
    app.on(&UI.paper, "change", move |app, _: Event| {
        let chosen = |name| choices(name).find(|it| it.0.checked()).map(|it| it.1);
        let ruling = chosen("ruling").map_or(Ruling::Plain, |number| Ruling::from(number as u8));
        let color = chosen("paper-colour").map_or(Paper::default().color, Color);
        app.with(|board| paper.choose(board, Some(Paper { ruling, color })));
    });
    paper
}

/// The radio buttons of one name, with their values.
fn choices(name: &str) -> impl Iterator<Item = (HtmlInputElement, u32)> + use<> {
    let inputs = dom::find_all(&UI.paper, &format!("[name={name}]")).into_iter();
    inputs.map(JsCast::unchecked_into).map(|input: HtmlInputElement| {
        let value = u32::from_str_radix(&input.value(), 16).unwrap_or(0);
        (input, value)
    })
}

impl PaperDialog {
    pub fn open(self, board: &Board, slide: Option<ObjectId>) {
        self.0.slide.set(slide);
        self.0.shown.set(None);
        let heading = if slide.is_some() { tr!("paper-of-slide") } else { tr!("paper-of-board") };
        dom::set_text(&UI.paper_heading, &heading);
        dom::set_shown(&UI.paper_of_board, slide.is_some());
        for (input, color) in choices("paper-colour") {
            dom::set_style(
                &input,
                "--swatch",
                &board.renderer.theme().color(Color(color)).to_string(),
            );
        }
        self.show(board);
        dialog::open(&UI.paper);
    }

    fn choose(self, board: &mut Board, paper: Option<Paper>) {
        match self.0.slide.get() {
            Some(slide) => board.run(Command::Slide(SlideCommand::SetPaper(slide, paper))),
            None if board.client.set_paper(paper.unwrap_or_default()) => return,
            None => toast(&tr!("needs-connection")),
        }
        // If that did nothing, the buttons go back to what is true.
        self.0.shown.set(None);
    }

    fn show(self, board: &Board) {
        let own = self.0.slide.get().and_then(|id| board.client.object(id)?.get::<Paper>());
        let paper = own.unwrap_or(board.client.paper());
        if self.0.shown.replace(Some((paper, own.is_some()))) == Some((paper, own.is_some())) {
            return;
        }
        for (name, chosen) in
            [("ruling", u8::from(paper.ruling).into()), ("paper-colour", paper.color.0)]
        {
            choices(name).for_each(|(input, value)| input.set_checked(value == chosen));
        }
        dom::set_flag(&UI.paper_of_board, "disabled", own.is_none());
    }
}

impl Panel for PaperDialog {
    fn refresh(&mut self, board: &mut Board) {
        let is_offered = board.client.facts().is_some_and(|facts| facts.may_retitle());
        if self.0.is_offered.replace(Some(is_offered)) != Some(is_offered) {
            dom::set_shown(&UI.menu_paper, is_offered);
        }
        let behind = board.renderer.theme().color(board.client.paper().color);
        if self.0.behind.replace(Some(behind)) != Some(behind) {
            dom::set_style(&UI.board_page, "background", &behind.to_string());
        }
        if UI.paper.open() {
            self.show(board);
        }
    }
}
