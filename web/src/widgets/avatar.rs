//! How people are shown: a colour, initials, and a name that tells them apart.

use crate::browser::dom;
use catalogue::tr;
use protocol::board::PersonId;
use web_sys::HtmlElement;

/// Each is dark enough for white text, and light enough to show on the dark theme's paper.
const COLORS: [&str; 10] = [
    "#c2410c", "#2563eb", "#15803d", "#be185d", "#7c3aed", "#0e7490", "#a16207", "#dc2626",
    "#4d7c0f", "#a21caf",
];

pub fn color(person: PersonId) -> &'static str {
    COLORS[usize::from(person.0[0]) % COLORS.len()]
}

/// Makes an element of class `avatar` show a person's initials on their colour.
pub fn draw(avatar: &HtmlElement, person: PersonId, name: &str) {
    let words =
        name.split_whitespace().filter_map(|word| word.chars().find(|c| c.is_alphanumeric()));
    dom::set_attribute(avatar, "data-initials", &words.take(2).collect::<String>());
    dom::set_style(avatar, "--person", color(person));
}

/// The names of people, given with their ids. A name that two have gets the start of each one's id.
pub fn distinct_names(people: &[(String, &str)]) -> Vec<String> {
    let distinct = |(id, name): &(String, &str)| {
        let is_shared = people.iter().any(|other| other.1 == *name && other.0 != *id);
        let name = if name.is_empty() { tr!("someone") } else { name.to_string() };
        match is_shared {
            true => format!("{name} #{}", id.chars().take(4).collect::<String>()),
            false => name,
        }
    };
    people.iter().map(distinct).collect()
}
