//! Who this browser is, and how people are shown.

use crate::browser::{self, dom};
use protocol::board::{Key, PersonId};
use web_sys::HtmlElement;

const SECRET: &str = "quadboard.person";
const NAME: &str = "quadboard.name";

/// Each is dark enough for white text, and light enough to show on the dark theme's paper.
const COLORS: [&str; 10] = [
    "#c2410c", "#2563eb", "#15803d", "#be185d", "#7c3aed", "#0e7490", "#a16207", "#dc2626",
    "#4d7c0f", "#a21caf",
];
const MOODS: [&str; 16] = [
    "Bold", "Bright", "Calm", "Clever", "Curious", "Eager", "Gentle", "Happy", "Jolly", "Keen",
    "Lively", "Merry", "Nimble", "Quiet", "Swift", "Witty",
];
const ANIMALS: [&str; 16] = [
    "Badger", "Crane", "Dolphin", "Finch", "Fox", "Gecko", "Heron", "Ibis", "Koala", "Lynx",
    "Newt", "Otter", "Panda", "Robin", "Seal", "Wren",
];

/// What makes this browser the same person on every visit.
pub(super) fn secret() -> Key {
    browser::recall(SECRET).and_then(|secret| secret.parse().ok()).unwrap_or_else(|| {
        let secret = Key(browser::random());
        browser::remember(SECRET, &secret.to_string());
        secret
    })
}

/// The name that this person chose. A link opens with no questions, so until then one is made up.
pub(super) fn own_name() -> String {
    browser::recall(NAME).filter(|name| !name.is_empty()).unwrap_or_else(|| {
        let [_, mood, animal, ..] = PersonId::of(secret()).0.map(usize::from);
        format!("{} {}", MOODS[mood % MOODS.len()], ANIMALS[animal % ANIMALS.len()])
    })
}

pub(super) fn set_own_name(name: &str) {
    browser::remember(NAME, name.trim());
}

/// Takes a name from another relay's address, unless one was chosen here.
pub(super) fn suggest_own_name(name: &str) {
    if browser::recall(NAME).is_none() {
        set_own_name(name);
    }
}

pub fn color(person: PersonId) -> &'static str {
    COLORS[usize::from(person.0[0]) % COLORS.len()]
}

/// Makes an element of class `avatar` show a person's initials on their colour.
pub fn draw_avatar(avatar: &HtmlElement, person: PersonId, name: &str) {
    let words =
        name.split_whitespace().filter_map(|word| word.chars().find(|c| c.is_alphanumeric()));
    dom::set_attribute(avatar, "data-initials", &words.take(2).collect::<String>());
    dom::set_style(avatar, "--person", color(person));
}
