//! History's list of who changed the board, and the words that say whose work is about to go.

use crate::browser::{dom, elements};
use crate::widgets::{avatar, click_guard};
use crate::words::counted;
use js_sys::{Date, JSON};
use protocol::board::Millis;
use protocol::session::history::{Contributor, Timeline};

elements! { contributor_row: Template, contributors }

pub fn mount() {
    UI.look_up();
}

const MAX_NAMED: usize = 6;

pub fn written(time: Millis) -> String {
    let date = Date::new(&(time as f64).into());
    let style = match date.to_date_string() == Date::new_0().to_date_string() {
        true => r#"{"timeStyle":"medium"}"#,
        false => r#"{"dateStyle":"medium","timeStyle":"short"}"#,
    };
    date.to_locale_string("default", &JSON::parse(style).unwrap_or_default()).into()
}

/// Those who have changed the board after a moment, or ever, each with the name to show.
pub fn since(timeline: &Timeline, at: Option<Millis>) -> Vec<(&Contributor, String)> {
    // Two restores of one name are told apart by their times.
    let id =
        |author: &Contributor| if author.is_person { author.id.clone() } else { String::new() };
    let authors = Vec::from_iter(timeline.authors.iter().map(|author| (id(author), &*author.name)));
    let named = timeline.authors.iter().zip(avatar::distinct_names(&authors));
    named.filter(|(author, _)| Some(author.last) > at).collect()
}

/// What a restore would undo, given the contributors since its moment.
pub fn effect_of_restoring(undone: &[(&Contributor, String)]) -> String {
    let people = undone.iter().filter(|(author, _)| author.is_person);
    let mut names = Vec::from_iter(people.map(|(_, name)| name.clone()));
    if names.len() > MAX_NAMED {
        let others = names.split_off(MAX_NAMED - 1).len();
        names.push(counted(others as u64, "other"));
    }
    let whose = match names.split_last() {
        None => String::new(),
        Some((only, [])) => format!(", including the work of {only}"),
        Some((last, rest)) => format!(", including the work of {} and {last}", rest.join(", ")),
    };
    format!("Every later change is undone for everyone{whose}. You can undo this in the list.")
}

pub fn draw(authors: &[(&Contributor, String)], counts_edits: bool) {
    let elements = dom::rows(&UI.contributors, &UI.contributor_row, authors.len());
    for (row, (author, name)) in elements.iter().zip(authors) {
        click_guard::assign(row, &author.id);
        let avatar = dom::find(row, ".avatar");
        avatar::draw(&avatar, author.id.parse().unwrap_or_default(), &author.name);
        dom::set_class(row, "rewinding", !author.is_person);
        dom::set_text(&dom::find(row, ".name"), name);
        dom::set_attribute(&dom::find(row, ".name"), "title", name);
        let detail = match author.is_person && counts_edits {
            true => format!("{} · {}", written(author.last), counted(author.edits, "edit")),
            false => written(author.last),
        };
        dom::set_text(&dom::find(row, "small"), &detail);
        let (button, verb) =
            (dom::find(row, "button"), if author.is_person { "Take back" } else { "Undo" });
        dom::set_text(&button, verb);
        dom::set_attribute(&button, "aria-label", &format!("{verb}: {name}"));
    }
}
