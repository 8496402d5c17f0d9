//! Raised hands and the pen, as bars over the board, and word of what the owner has changed.

use super::{is_owner, order, show_bar};
use crate::browser::dom;
use crate::page::panels::changed;
use crate::page::{App, Board, Panel, toast, toast_problem};
use protocol::session::lesson::{Listed, Named, Order};
use protocol::session::{Client, Event, Role};

#[derive(Default)]
pub struct Pen {
    hand_raised: Option<bool>,
    /// Who has the pen, whether that is this person, and whether they are an owner or presenting.
    holder: Option<(Option<Named>, bool, bool, bool)>,
    first_hand: Option<Option<(String, u32)>>,
    /// Whether the relay lets this person write, and whether that is by the pen.
    writes: Option<(bool, bool)>,
}

pub fn mount(app: &App) -> Pen {
    for id in ["raise-hand", "menu-hand"] {
        app.on_click(id, |board| board.client.raise_hand(!board.client.lesson().hand_raised));
    }
    app.on_click("take-pen", |board| order(board, Order::GivePen { to: None }));
    app.on_click("call-on-first", |board| {
        if let Some(person) = first_hand(&board.client).map(|first| first.who.person) {
            order(board, Order::GivePen { to: Some(person) });
        }
    });
    app.on_click("lower-first", |board| {
        if let Some(person) = first_hand(&board.client).map(|first| first.who.person) {
            order(board, Order::LowerHand { of: Some(person) });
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
            for button in ["raise-hand", "menu-hand"].map(dom::by_id) {
                let words = if lesson.hand_raised { "Lower hand" } else { "Raise hand" };
                dom::set_text(&dom::find(&button, "span"), words);
                dom::set_class(&button, "raised", lesson.hand_raised);
            }
        }

        let (pen, is_owner) = (&lesson.rules.pen, is_owner(board));
        let has_pen = pen.as_ref().is_some_and(|holder| holder.person == client.person());
        if changed(&mut self.holder, (pen.clone(), has_pen, is_owner, lesson.presenting)) {
            let words = pen.as_ref().map(|holder| match has_pen {
                true => "You have the pen".into(),
                false => format!("{} has the pen", holder.name),
            });
            show_bar("pen-bar", words.filter(|_| has_pen || is_owner).as_deref());
            dom::set_shown(&dom::by_id("take-pen"), is_owner);
            dom::set_shown(&dom::by_id("pen-present"), !is_owner && !lesson.presenting);
            dom::set_shown(&dom::by_id("menu-hand"), !is_owner);
        }

        let first = first_hand(client).map(|first| (first.who.name.clone(), lesson.roll.hands));
        if changed(&mut self.first_hand, first.clone()) {
            let words = first.map(|(name, hands)| match hands {
                ..=1 => format!("{name} raised a hand"),
                _ => format!("{name} and {} more", hands - 1),
            });
            show_bar("hands-bar", words.as_deref());
        }

        match (self.writes.replace((facts.may_write, has_pen)), facts.may_write) {
            (Some((true, true)), false) => toast("You no longer have the pen."),
            (Some((true, false)), false) => toast("The owner has made the board read-only."),
            (Some((false, _)), true) if facts.role == Role::Edit && !lesson.rules.read_only => {
                toast("You can edit the board again.");
            }
            _ => {}
        }
    }

    fn handle_event(&mut self, _: &mut Board, event: &Event) {
        if let Event::Declined(cause) = event {
            toast_problem(cause);
        }
    }
}
