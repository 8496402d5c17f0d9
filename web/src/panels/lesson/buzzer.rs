//! The buzzer's card: the question, the button, and the order in which people pressed.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak};
use catalogue::tr;
use protocol::session::lesson::{Buzzer, LessonCommand};
use std::cell::Cell;
use web_sys::Event;

elements! {
    buzz, buzzer, buzzer_actions, buzzer_asked: Input, buzzer_close, buzzer_dialog: Dialog,
    buzzer_form, buzzer_order, buzzer_question, buzzer_reward, buzzer_verdict, press_row: Template,
}

pub struct BuzzerCard {
    is_projector: bool,
    /// The round that this person has put away.
    dismissed: &'static Cell<u64>,
    shown: Option<(Option<Buzzer>, Option<u32>)>,
}

pub fn mount(app: App, is_projector: bool) -> BuzzerCard {
    UI.look_up();
    app.on(&UI.buzzer_form, "submit", |app, event: Event| {
        event.prevent_default();
        // A question that couldn't be sent is still there for the next try.
        if app.with(|board| {
            board.send_command(LessonCommand::OpenBuzzer { question: UI.buzzer_asked.value() })
        }) {
            UI.buzzer_asked.set_value("");
        }
        UI.buzzer_dialog.close();
    });
    // A click comes only when the finger lifts, but it is all that a keyboard gives.
    for name in ["pointerdown", "click"] {
        app.on(&UI.buzz, name, |app, _: Event| app.with(|b| b.client.press_buzzer()));
    }
    app.on_click(&UI.buzzer_reward, |board| {
        let winner = board.client.lesson().buzzer.as_ref().and_then(|b| b.quickest.first());
        if let Some(person) = winner.map(|press| press.who.person) {
            board.send_command(LessonCommand::GivePen { to: Some(person) });
            board.send_command(LessonCommand::CloseBuzzer);
        }
    });
    let dismissed = leak(Cell::new(0));
    app.on_click(&UI.buzzer_close, move |board| match &board.client.lesson().buzzer {
        Some(_) if board.is_owner() => _ = board.send_command(LessonCommand::CloseBuzzer),
        buzzer => dismissed.set(buzzer.as_ref().map_or(0, |buzzer| buzzer.round)),
    });
    BuzzerCard { is_projector, dismissed, shown: None }
}

fn seconds(millis: u32) -> String {
    tr!("seconds", seconds = format!("{}.{:03}", millis / 1000, millis % 1000))
}

impl Panel for BuzzerCard {
    fn refresh(&mut self, board: &mut Board) {
        let lesson = board.client.lesson();
        let buzzer = lesson.buzzer.as_ref().filter(|buzzer| buzzer.round != self.dismissed.get());
        if !changed(&mut self.shown, (buzzer.cloned(), lesson.reaction_ms)) {
            return;
        }
        dom::set_shown(&UI.buzzer, buzzer.is_some());
        let Some(buzzer) = buzzer else { return dom::set_shown(&UI.buzz, false) };
        let own = board.client.person();
        let question = if buzzer.question.is_empty() {
            tr!("buzzer-default-question")
        } else {
            buzzer.question.clone()
        };
        dom::set_text(&UI.buzzer_question, &question);
        // The button stays once it is pressed, so that nothing else comes under the finger.
        let takes_part = !self.is_projector && buzzer.asker != own;
        let may_press = takes_part && lesson.reaction_ms.is_none();
        let was_offered = !UI.buzz.hidden() && !UI.buzz.class_list().contains("pressed");
        let appears = may_press && !was_offered;
        dom::set_shown(&UI.buzz, takes_part);
        dom::set_class(&UI.buzz, "pressed", !may_press);
        dom::set_state(&UI.buzz, "aria-disabled", !may_press);
        dom::set_text(
            &dom::find(&UI.buzz, "span"),
            &if may_press { tr!("buzz") } else { tr!("buzzed") },
        );
        // Someone who may write could be in the middle of a sentence.
        if appears && !board.client.may_write() {
            let _ = UI.buzz.focus();
        }

        let winner = buzzer.quickest.first().filter(|_| buzzer.decided);
        let mut verdict = match winner {
            Some(press) if press.who.person == own => tr!("buzzer-you-won"),
            Some(press) => tr!("buzzer-winner", name = press.who.name),
            None if buzzer.presses > 0 || lesson.reaction_ms.is_some() => {
                tr!("buzzer-checking")
            }
            None if may_press => String::new(),
            None => tr!("buzzer-nobody"),
        };
        if buzzer.presses as usize > buzzer.quickest.len() {
            let is_listed = buzzer.quickest.iter().any(|press| press.who.person == own);
            let count = buzzer.presses;
            let tally = match lesson.reaction_ms.filter(|_| !is_listed).map(seconds) {
                Some(time) => tr!("buzzer-tally-and-own", count, time),
                None => tr!("buzzer-tally", count),
            };
            verdict = [verdict, tally].join(" ");
        }
        dom::set_text(&UI.buzzer_verdict, &verdict);
        dom::set_class(&UI.buzzer, "decided", winner.is_some());
        dom::set_shown(&UI.buzzer_actions, board.is_owner() && !self.is_projector);
        dom::set_flag(&UI.buzzer_reward, "disabled", winner.is_none());
        let places = dom::rows(&UI.buzzer_order, &UI.press_row, buzzer.quickest.len());
        for (row, press) in places.iter().zip(&buzzer.quickest) {
            dom::set_text(&dom::find(row, ".name"), &press.who.name);
            dom::set_text(&dom::find(row, "small"), &seconds(press.reaction_ms));
            dom::set_class(row, "own", press.who.person == own);
        }
    }

    fn paint(&mut self, board: &mut Board) {
        if board.client.lesson().buzzer.is_some() {
            // The card goes on screen with this frame.
            self.refresh(board);
            board.client.question_is_on_screen();
        }
    }
}
