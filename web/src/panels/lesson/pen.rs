//! Raised hands and the pen, as bars over the board, and word of what the owner has changed.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::refusals;
use crate::widgets::click_guard;
use crate::widgets::toast::{toast_problem, toast_rights};
use catalogue::tr;
use client::{Client, Event};
use protocol::board::PersonId;
use protocol::session::Role;
use protocol::session::lesson::{LessonCommand, Listed, Named};

elements! {
    call_on_first, hands_bar, lower_first, menu_hand, pen_bar, pen_present, raise_hand, take_pen,
    view_only_reason,
}

#[derive(Default)]
pub struct Pen {
    hand_raised: Option<bool>,
    /// Who has the pen, whether that is this person, and whether they are an owner or presenting.
    holder: Option<(Option<Named>, bool, bool, bool)>,
    first_hand: Option<Option<(Named, u32)>>,
    /// All that decides where the two bars' buttons are, and whom they act on.
    layout: Option<Layout>,
    is_editor_held_back: Option<bool>,
    /// Whether the relay lets this person write, and whether that is by the pen.
    writes: Option<(bool, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Layout {
    bars_above: [bool; 2],
    holder: Option<PersonId>,
    first_hand: Option<PersonId>,
}

pub fn mount(app: App) -> Pen {
    UI.look_up();
    for button in [&UI.raise_hand, &UI.menu_hand] {
        app.on_click(button, |board| board.client.raise_hand(!board.client.lesson().hand_raised));
    }
    app.on_click(&UI.take_pen, |board| _ = board.send_command(LessonCommand::GivePen { to: None }));
    // These act on whoever the bar names, which can be a frame behind the client.
    let named = || UI.hands_bar.get_attribute("data-person")?.parse().ok();
    app.on_click(&UI.call_on_first, move |board| {
        if let Some(person) = named() {
            board.send_command(LessonCommand::GivePen { to: Some(person) });
        }
    });
    app.on_click(&UI.lower_first, move |board| {
        if let Some(person) = named() {
            board.send_command(LessonCommand::LowerHand { of: Some(person) });
        }
    });
    Pen::default()
}

fn first_hand(client: &Client) -> Option<&Listed> {
    client.lesson().roll.people.first().filter(|first| first.hand_raised)
}

impl Panel for Pen {
    fn refresh(&mut self, board: &mut Board) {
        let (client, lesson) = (&board.client, board.client.lesson());
        let Some(facts) = client.facts() else { return };
        if changed(&mut self.hand_raised, lesson.hand_raised) {
            for button in [&UI.raise_hand, &UI.menu_hand] {
                let words = if lesson.hand_raised { tr!("lower-hand") } else { tr!("raise-hand") };
                dom::set_text(&dom::find(button, "span"), &words);
                dom::set_class(button, "raised", lesson.hand_raised);
            }
        }

        let (pen, is_owner) = (&lesson.rules.pen, board.is_owner());
        let has_pen = pen.as_ref().is_some_and(|holder| holder.person == client.person());
        if changed(&mut self.holder, (pen.clone(), has_pen, is_owner, lesson.presenting)) {
            let words = pen.as_ref().map(|holder| match has_pen {
                true => tr!("pen-yours"),
                false => tr!("pen-holder", name = holder.name),
            });
            dom::set_message(&UI.pen_bar, words.filter(|_| has_pen || is_owner).as_deref());
            dom::set_shown(&UI.take_pen, is_owner);
            dom::set_shown(&UI.pen_present, !is_owner && !lesson.presenting);
            dom::set_shown(&UI.menu_hand, !is_owner);
        }

        let first = first_hand(client).map(|first| (first.who.clone(), lesson.roll.hands));
        if changed(&mut self.first_hand, first.clone()) {
            let words = first.as_ref().map(|(Named { name, .. }, hands)| match hands {
                ..=1 => tr!("hand-raised", name),
                _ => tr!("hands-raised", name, count = hands - 1),
            });
            dom::set_message(&UI.hands_bar, words.as_deref());
            let person = first.as_ref().map(|(who, _)| who.person.to_string());
            dom::set_attribute(&UI.hands_bar, "data-person", &person.unwrap_or_default());
        }

        let layout = Layout {
            bars_above: [lesson.presenting, lesson.is_led()],
            holder: pen.as_ref().map(|holder| holder.person),
            first_hand: first.map(|(who, _)| who.person),
        };
        if let Some(before) = self.layout.replace(layout).filter(|&before| before != layout) {
            click_guard::pause(&UI.hands_bar);
            if (before.bars_above, before.holder) != (layout.bars_above, layout.holder) {
                click_guard::pause(&UI.pen_bar);
            }
        }

        let is_held_back = facts.role == Role::Edit && !facts.may_write;
        if changed(&mut self.is_editor_held_back, is_held_back) {
            let reason = if is_held_back { tr!("read-only-reason") } else { tr!("view-only") };
            dom::set_text(&UI.view_only_reason, &reason);
        }

        match (self.writes.replace((facts.may_write, has_pen)), facts.may_write) {
            (Some((true, true)), false) => toast_rights(&tr!("pen-lost")),
            (Some((true, false)), false) => toast_rights(&tr!("made-read-only")),
            (Some((false, _)), true) if facts.role == Role::Edit && !lesson.rules.read_only => {
                toast_rights(&tr!("may-edit-again"));
            }
            _ => {}
        }
    }

    fn handle_event(&mut self, _: &mut Board, event: &Event) {
        if let Event::Declined(cause) = event {
            toast_problem(&refusals::explain(cause));
        }
    }
}
