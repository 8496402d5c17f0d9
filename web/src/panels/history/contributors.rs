//! History's list of who changed the board, and the words that say whose work is about to go.

use crate::browser::{dom, elements};
use crate::widgets::{avatar, click_guard};
use catalogue::tr;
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
    let others = if names.len() > MAX_NAMED { names.split_off(MAX_NAMED - 1).len() } else { 0 };
    let last = if others == 0 { names.pop() } else { None };
    match (names.join(&tr!("list-separator")), last) {
        (_, None) if others == 0 => tr!("restore-effect"),
        (names, None) => tr!("restore-effect-many", names, others),
        (names, Some(name)) if names.is_empty() => tr!("restore-effect-one", name),
        (names, Some(last)) => tr!("restore-effect-some", names, last),
    }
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
            true => tr!("history-edits", time = written(author.last), count = author.edits),
            false => written(author.last),
        };
        dom::set_text(&dom::find(row, "small"), &detail);
        let (verb, label) = match author.is_person {
            true => (tr!("take-back"), tr!("take-back-label", name)),
            false => (tr!("undo"), tr!("undo-label", name)),
        };
        let button = dom::find(row, "button");
        dom::set_text(&button, &verb);
        dom::set_attribute(&button, "aria-label", &label);
    }
}
