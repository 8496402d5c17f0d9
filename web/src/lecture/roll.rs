//! The owner's lesson panel: the rules, and everyone who is in, with what can be done about each.

use super::confirm::Confirm;
use super::{is_owner, order, rows};
use crate::browser::dom;
use crate::page::panels::changed;
use crate::page::{App, Board, Panel, grouped, person, toast};
use protocol::board::PersonId;
use protocol::session::lesson::{Listed, Named, Order, Roll, Rules};
use protocol::session::{Role, Seat};
use web_sys::{Event, HtmlElement, HtmlInputElement, KeyboardEvent};

#[derive(Default)]
pub struct RollPanel {
    is_owner: Option<bool>,
    rules: Option<Rules>,
    roll: Option<Roll>,
}

pub fn mount(app: &App, confirm: &Confirm) -> RollPanel {
    dom::on_click("open-lesson", || set_open(dom::by_id("lesson").hidden()));
    for id in ["close-lesson", "start-presenting", "open-buzzer", "open-history"] {
        dom::on_click(id, || set_open(false));
    }
    dom::on(&dom::by_id("lesson"), "keydown", |event: KeyboardEvent| {
        if event.key() == "Escape" {
            set_open(false);
        }
    });
    app.on_click("rule-read-only", |board| {
        order(board, Order::ReadOnly { on: !board.client.lesson().rules.read_only });
    });
    app.on_click("rule-door", |board| {
        order(board, Order::Door { closed: !board.client.lesson().rules.door_closed });
    });
    app.on_click("lower-hands", |board| order(board, Order::LowerHand { of: None }));
    app.on(&dom::by_id("rule-seats"), "change", |app, _: Event| app.with(limit_seats));
    app.on(&dom::by_id("roll-search"), "input", |app, _: Event| {
        let text = dom::typed::<HtmlInputElement>("roll-search").value();
        app.with(|board| board.client.order(Order::Search { text }));
    });
    let confirm = confirm.clone();
    app.on(&dom::by_id("roll"), "click", move |app, event: Event| {
        act_on_row(app, &confirm, &event);
    });
    RollPanel::default()
}

fn set_open(open: bool) {
    dom::set_shown(&dom::by_id("lesson"), open);
    dom::set_state(&dom::by_id("open-lesson"), "aria-expanded", open);
    let _ = dom::by_id(if open { "lesson" } else { "surface" }).focus();
    // A search left behind would hide raised hands.
    let search: HtmlInputElement = dom::typed("roll-search");
    if !open && !search.value().is_empty() {
        search.set_value("");
        dom::dispatch(&search, "input");
    }
}

fn limit_seats(board: &mut Board) {
    let field: HtmlInputElement = dom::typed("rule-seats");
    let typed: String = field.value().chars().filter(|c| !c.is_whitespace() && *c != ',').collect();
    match typed.parse() {
        Ok(limit) => order(board, Order::Seats { limit: Some(limit) }),
        Err(_) if typed.is_empty() => order(board, Order::Seats { limit: None }),
        Err(_) => {
            field.set_value(&field.default_value());
            toast("The seat limit is a whole number, or empty for no limit.");
        }
    }
}

fn act_on_row(app: &App, confirm: &Confirm, event: &Event) -> Option<()> {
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
                &format!("Remove {name}?"),
                "They are shown out, and that browser stays out until you let it back in. The link \
                 still works in another, so close the door or replace the link as well.",
                "Remove",
                move |app| app.with(|board| order(board, Order::Remove { person })),
            );
            return Some(());
        }
        "pen" => {
            Order::GivePen { to: Some(person).filter(|_| !row.class_list().contains("has-pen")) }
        }
        "lower" => Order::LowerHand { of: Some(person) },
        _ => Order::Readmit { person },
    };
    app.with(|board| order(board, decided));
    Some(())
}

impl Panel for RollPanel {
    fn refresh(&mut self, board: &mut Board) {
        if changed(&mut self.is_owner, is_owner(board)) {
            dom::set_shown(&dom::by_id("open-lesson"), is_owner(board));
        }
        let lesson = board.client.lesson();
        let rules_changed = changed(&mut self.rules, lesson.rules.clone());
        if rules_changed {
            draw_rules(&lesson.rules);
        }
        if rules_changed || self.roll.as_ref() != Some(&lesson.roll) {
            draw_roll(self.roll.insert(lesson.roll.clone()), &lesson.rules, board.client.person());
        }
    }
}

fn draw_rules(rules: &Rules) {
    dom::set_state(&dom::by_id("rule-read-only"), "aria-checked", rules.read_only);
    dom::set_state(&dom::by_id("rule-door"), "aria-checked", rules.door_closed);
    let field: HtmlInputElement = dom::typed("rule-seats");
    field.set_default_value(&rules.seats.map(|seats| seats.to_string()).unwrap_or_default());
    if !field.matches(":focus").unwrap_or(false) {
        field.set_value(&field.default_value());
    }
}

fn draw_roll(roll: &Roll, rules: &Rules, own: PersonId) {
    let is_searching = !dom::typed::<HtmlInputElement>("roll-search").value().trim().is_empty();
    let count = grouped(roll.matches.into());
    let summary = match (is_searching, roll.matches as usize > roll.people.len()) {
        (true, _) => format!("{count} found"),
        (false, true) => format!("First {} of {count} here", roll.people.len()),
        (false, false) => format!("{count} here"),
    };
    dom::set_text(&dom::by_id("roll-count"), &summary);
    dom::set_shown(&dom::by_id("lower-hands"), roll.hands > 0);

    for (row, listed) in rows("roll-here", "roll-row", roll.people.len()).iter().zip(&roll.people) {
        let Listed { seat, who, role, hand_raised } = listed;
        let has_pen = rules.pen.as_ref().is_some_and(|holder| holder.person == who.person);
        let standing = match role {
            _ if who.person == own => "You",
            Role::Owner => "Owner",
            _ if has_pen => "Has the pen",
            Role::Edit if !rules.read_only => "Editing",
            _ => "Viewing",
        };
        draw_person(row, who, standing);
        dom::set_attribute(row, "data-seat", &seat.0.to_string());
        dom::set_class(row, "has-pen", has_pen);
        let is_ruled = *role != Role::Owner && who.person != own;
        let pen = if has_pen { "Take the pen from" } else { "Give the pen to" };
        draw_button(row, "lower", *hand_raised, &format!("Lower the hand of {}", who.name));
        draw_button(row, "pen", is_ruled, &format!("{pen} {}", who.name));
        draw_button(row, "remove", is_ruled, &format!("Remove {}", who.name));
        dom::set_flag(&dom::find(row, "[data-does=follow]"), "disabled", who.person == own);
    }
    for (row, who) in rows("roll-out", "removed-row", roll.removed.len()).iter().zip(&roll.removed)
    {
        draw_person(row, who, "Removed");
    }
}

fn draw_person(row: &HtmlElement, who: &Named, standing: &str) {
    dom::set_attribute(row, "data-person", &who.person.to_string());
    person::draw_avatar(&dom::find(row, ".avatar"), who.person, &who.name);
    dom::set_text(
        &dom::find(row, ".name"),
        if who.name.is_empty() { "Someone" } else { &who.name },
    );
    dom::set_text(&dom::find(row, "small"), standing);
}

fn draw_button(row: &HtmlElement, does: &str, shown: bool, label: &str) {
    let button = dom::find(row, &format!("[data-does={does}]"));
    dom::set_shown(&button, shown);
    ["aria-label", "title"].iter().for_each(|name| dom::set_attribute(&button, name, label));
}
