//! The owner's lesson panel: the rules, and everyone who is in, with what can be done about each.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::panels::confirm::Confirm;
use crate::widgets::toast::toast;
use crate::widgets::{avatar, click_guard, focus};
use catalogue::tr;
use client::Lesson;
use protocol::board::PersonId;
use protocol::session::lesson::{LessonCommand, Listed, Named, Roll, Rules};
use protocol::session::{Role, Seat};
use std::cell::Cell;
use std::rc::Rc;
use web_sys::{Event, HtmlElement, KeyboardEvent};

elements! {
    close_lesson, lesson, lower_hands, open_buzzer, open_history, open_lesson,
    removed_row: Template, roll, roll_count, roll_here, roll_out, roll_row: Template,
    roll_search: Input, rule_door, rule_read_only, rule_seats: Input, start_presenting,
}

const MAX_HELD_ROWS: usize = 200;

#[derive(Default)]
pub struct RollPanel {
    is_owner: Option<bool>,
    rules: Option<Rules>,
    roll: Option<Roll>,
    /// Those who are reconnecting.
    away: Vec<PersonId>,
    /// While the pointer is on the list, its rows stay where they are.
    is_pointed_at: Rc<Cell<bool>>,
    /// Whether the rows were being kept in place at the last refresh.
    was_held: bool,
    rows: Vec<Row>,
}

struct Row {
    listed: Listed,
    has_left: bool,
}

pub fn mount(app: App, confirm: Confirm) -> RollPanel {
    UI.look_up();
    dom::on_click(&UI.open_lesson, || set_open(UI.lesson.hidden()));
    for button in [&UI.close_lesson, &UI.start_presenting, &UI.open_buzzer, &UI.open_history] {
        dom::on_click(button, || set_open(false));
    }
    dom::on(&UI.lesson, "keydown", |event: KeyboardEvent| {
        if event.key() == "Escape" {
            set_open(false);
        }
    });
    app.on_click(&UI.rule_read_only, |board| {
        board.send_command(LessonCommand::ReadOnly { on: !board.client.lesson().rules.read_only });
    });
    app.on_click(&UI.rule_door, |board| {
        board
            .send_command(LessonCommand::Door { closed: !board.client.lesson().rules.door_closed });
    });
    app.on_click(&UI.lower_hands, |board| {
        _ = board.send_command(LessonCommand::LowerHand { of: None })
    });
    app.on(&UI.rule_seats, "change", |app, _: Event| app.with(limit_seats));
    app.on(&UI.roll_search, "input", |app, _: Event| {
        let text = UI.roll_search.value();
        app.with(|board| board.client.command(LessonCommand::Search { text }));
    });
    app.on(&UI.roll, "click", move |app, event: Event| {
        act_on_row(app, confirm, &event);
    });
    let panel = RollPanel::default();
    for (name, is_on) in [("pointerenter", true), ("pointerleave", false)] {
        let is_pointed_at = panel.is_pointed_at.clone();
        app.on(&UI.roll, name, move |app, _: Event| app.with(|_| is_pointed_at.set(is_on)));
    }
    panel
}

fn set_open(open: bool) {
    dom::set_shown(&UI.lesson, open);
    dom::set_state(&UI.open_lesson, "aria-expanded", open);
    match open {
        true => _ = UI.lesson.focus(),
        false => focus::to_board(),
    }
    // A search left behind would hide raised hands.
    if !open && !UI.roll_search.value().is_empty() {
        UI.roll_search.set_value("");
        dom::dispatch(&UI.roll_search, "input");
    }
}

fn limit_seats(board: &mut Board) {
    let typed = UI.rule_seats.value();
    let is_sent = match typed.trim() {
        "" => board.send_command(LessonCommand::Seats { limit: None }),
        digits => match digits.parse() {
            Ok(limit) => board.send_command(LessonCommand::Seats { limit: Some(limit) }),
            Err(_) => {
                toast(&tr!("seat-limit-invalid"));
                false
            }
        },
    };
    if !is_sent {
        UI.rule_seats.set_value(&UI.rule_seats.default_value());
    }
}

fn act_on_row(app: App, confirm: Confirm, event: &Event) -> Option<()> {
    let row = dom::closest(event, "li")?;
    let person: PersonId = row.get_attribute("data-person")?.parse().ok()?;
    let decided = match dom::closest(event, "button")?.get_attribute("data-does")?.as_str() {
        "follow" => {
            let seat = Seat(row.get_attribute("data-seat")?.parse().ok()?);
            app.with(|board| board.client.follow(Some(seat)));
            return Some(());
        }
        "remove" => {
            let name = dom::find(&row, ".name").text_content()?;
            confirm.ask(
                &tr!("remove-person-question", name),
                &tr!("remove-person-effect"),
                &tr!("remove-person-confirm"),
                move |app| {
                    app.with(|board| _ = board.send_command(LessonCommand::Remove { person }))
                },
            );
            return Some(());
        }
        "pen" => LessonCommand::GivePen {
            to: Some(person).filter(|_| !row.class_list().contains("has-pen")),
        },
        "lower" => LessonCommand::LowerHand { of: Some(person) },
        _ => LessonCommand::Readmit { person },
    };
    app.with(|board| board.send_command(decided));
    Some(())
}

impl Panel for RollPanel {
    fn refresh(&mut self, board: &mut Board) {
        if changed(&mut self.is_owner, board.is_owner()) {
            dom::set_shown(&UI.open_lesson, board.is_owner());
        }
        let lesson = board.client.lesson();
        let rules_changed = changed(&mut self.rules, lesson.rules.clone());
        if rules_changed {
            draw_rules(&lesson.rules);
        }
        let is_held = self.is_pointed_at.get() && !is_searching() && !UI.lesson.hidden();
        let is_let_go = std::mem::replace(&mut self.was_held, is_held) && !is_held;
        let is_same = self.roll.as_ref() == Some(&lesson.roll) && self.away == lesson.away;
        if rules_changed || is_let_go || !is_same {
            (self.roll, self.away) = (Some(lesson.roll.clone()), lesson.away.clone());
            self.arrange(&lesson.roll, is_held);
            draw_roll(&self.rows, lesson, board.client.person());
        }
    }
}

impl RollPanel {
    fn arrange(&mut self, roll: &Roll, is_held: bool) {
        // However long the pointer rests there, the list doesn't grow without end.
        if !is_held || self.rows.len() > MAX_HELD_ROWS {
            self.rows.clear();
        }
        self.rows.iter_mut().for_each(|row| row.has_left = true);
        for listed in &roll.people {
            let new = Row { listed: listed.clone(), has_left: false };
            match self.rows.iter_mut().find(|row| row.listed.who.person == listed.who.person) {
                Some(row) => *row = new,
                None => self.rows.push(new),
            }
        }
    }
}

fn is_searching() -> bool {
    !UI.roll_search.value().trim().is_empty()
}

fn draw_rules(rules: &Rules) {
    dom::set_state(&UI.rule_read_only, "aria-checked", rules.read_only);
    dom::set_state(&UI.rule_door, "aria-checked", rules.door_closed);
    UI.rule_seats
        .set_default_value(&rules.seats.map(|seats| seats.to_string()).unwrap_or_default());
    if !UI.rule_seats.matches(":focus").unwrap_or(false) {
        UI.rule_seats.set_value(&UI.rule_seats.default_value());
    }
}

fn draw_roll(here: &[Row], lesson: &Lesson, own: PersonId) {
    let Lesson { roll, rules, away, .. } = lesson;
    let count = roll.matches;
    let is_partial = roll.matches as usize > roll.people.len();
    let summary = match (is_searching(), is_partial) {
        (true, _) => tr!("roll-found", count),
        (false, true) => tr!("roll-partial", shown = roll.people.len(), count),
        (false, false) => tr!("roll-count", count),
    };
    dom::set_text(&UI.roll_count, &summary);
    dom::set_shown(&UI.lower_hands, roll.hands > 0);
    let everyone = here.iter().map(|row| &row.listed.who).chain(&roll.removed);
    let names =
        avatar::distinct_names(&Vec::from_iter(everyone.map(|w| (w.person.to_string(), &*w.name))));
    let (names, removed_names) = names.split_at(here.len());
    let elements = dom::rows(&UI.roll_here, &UI.roll_row, here.len());
    for ((row, Row { listed, has_left }), name) in elements.iter().zip(here).zip(names) {
        let Listed { seat, who, role, hand_raised } = listed;
        let has_pen = rules.pen.as_ref().is_some_and(|holder| holder.person == who.person);
        let standing = match role {
            _ if *has_left && is_partial => tr!("roll-out-of-list"),
            _ if *has_left => tr!("roll-left"),
            _ if who.person == own => tr!("you"),
            _ if away.contains(&who.person) => tr!("roll-reconnecting"),
            Role::Owner => tr!("owner"),
            _ if has_pen => tr!("roll-has-pen"),
            Role::Edit if !rules.read_only => tr!("roll-editing"),
            _ => tr!("viewing"),
        };
        draw_person(row, who, name, &standing);
        dom::set_attribute(row, "data-seat", &seat.0.to_string());
        dom::set_class(row, "has-pen", has_pen);
        let is_ruled = *role != Role::Owner && who.person != own && !has_left;
        let pen = if has_pen { tr!("take-pen-from", name) } else { tr!("give-pen-to", name) };
        draw_button(row, "lower", *hand_raised && !has_left, &tr!("lower-hand-of", name));
        draw_button(row, "pen", is_ruled, &pen);
        draw_button(row, "remove", is_ruled, &tr!("remove-person", name));
        let follow = dom::find(row, "[data-does=follow]");
        dom::set_flag(&follow, "disabled", who.person == own || *has_left);
    }
    let elements = dom::rows(&UI.roll_out, &UI.removed_row, roll.removed.len());
    for ((row, who), name) in elements.iter().zip(&roll.removed).zip(removed_names) {
        draw_person(row, who, name, &tr!("roll-removed"));
    }
}

fn draw_person(row: &HtmlElement, who: &Named, name: &str, standing: &str) {
    click_guard::assign(row, &who.person.to_string());
    avatar::draw(&dom::find(row, ".avatar"), who.person, &who.name);
    dom::set_text(&dom::find(row, ".name"), name);
    dom::set_text(&dom::find(row, "small"), standing);
}

fn draw_button(row: &HtmlElement, does: &str, shown: bool, label: &str) {
    let button = dom::find(row, &format!("[data-does={does}]"));
    dom::set_shown(&button, shown);
    dom::set_label(&button, label);
}
