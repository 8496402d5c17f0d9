//! The parts of the page for running a lesson, and for going back in a board's history. They only
//! ask: it is the relay that decides.

mod buzzer;
mod confirm;
mod contributors;
mod fitting;
mod history;
mod links;
mod past;
mod pen;
mod projector;
mod reloading;
mod roll;
mod stage;
mod steady;

use crate::browser::http::{self, Failure};
use crate::browser::{self, dom};
use crate::page::{App, Board, Panel, toast};
use protocol::session::Role;
use protocol::session::lesson::LessonCommand;

pub fn mount(app: &App) -> Vec<Box<dyn Panel>> {
    // After a click, the keys should still work the board.
    dom::on(&dom::by_id("lesson-bars"), "mousedown", |event: web_sys::Event| {
        event.prevent_default();
    });
    steady::mount();
    let (confirm, is_projector) = (confirm::mount(app), projector::mount(app));
    vec![
        Box::new(stage::mount(app, is_projector)),
        Box::new(pen::mount(app)),
        Box::new(roll::mount(app, &confirm)),
        Box::new(buzzer::mount(app, is_projector)),
        Box::new(history::mount(app, &confirm)),
        Box::new(links::mount(&confirm)),
    ]
}

fn is_owner(board: &Board) -> bool {
    board.client.facts().is_some_and(|facts| facts.role == Role::Owner)
}

/// Returns whether it was sent.
fn order(board: &mut Board, order: LessonCommand) -> bool {
    let sent = board.client.command(order);
    if !sent {
        toast("That can’t be done while you are offline.");
    }
    sent
}

/// The names of people, given with their ids. A name that two have gets the start of each one's id.
fn distinct_names(people: &[(String, &str)]) -> Vec<String> {
    let distinct = |(id, name): &(String, &str)| {
        let is_shared = people.iter().any(|other| other.1 == *name && other.0 != *id);
        let name = if name.is_empty() { "Someone" } else { name };
        match is_shared {
            true => format!("{name} #{}", id.chars().take(4).collect::<String>()),
            false => name.into(),
        }
    };
    people.iter().map(distinct).collect()
}

/// Posts JSON to one of the board's routes, and gives the answer.
async fn post(app: &App, path: &str, json: &str) -> Result<String, Failure> {
    let body = browser::blob(json.as_bytes(), "application/json")?;
    http::text(&app.fetch("POST", path, Some(&body)).await?).await
}

/// Shows a bar with these words, or hides it.
fn show_bar(id: &str, words: Option<&str>) {
    let bar = dom::by_id(id);
    dom::set_shown(&bar, words.is_some());
    dom::set_text(&dom::find(&bar, "p"), words.unwrap_or_default());
}

/// Makes a list hold so many rows. Rows are reused, so that a keyboard user keeps the focus.
fn rows(list: &str, template: &str, count: usize) -> Vec<web_sys::HtmlElement> {
    let list = dom::by_id(list);
    let mut rows = dom::find_all(&list, "li");
    rows.drain(count.min(rows.len())..).for_each(|row| row.remove());
    rows.resize_with(count, || dom::append_template(&list, template));
    rows
}
