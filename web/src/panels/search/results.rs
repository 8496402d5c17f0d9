//! The list of results.

use super::needle::Needle;
use crate::browser::{dom, elements};
use protocol::board::{Object, ObjectId, Text};

elements! { search_result: Template, search_results, search_summary }

pub fn mount() {
    UI.look_up();
}

/// How many characters of a result are shown before the match, and after it.
const CONTEXT: (usize, usize) = (16, 80);

/// Rows are reused, so that a new answer takes neither the focus nor a click.
pub fn show(found: &[&Object], needle: &Needle, summary: &str) {
    dom::set_text(&UI.search_summary, summary);
    let rows = dom::rows(&UI.search_results, &UI.search_result, found.len());
    for (row, object) in rows.iter().zip(found) {
        dom::set_attribute(&dom::find(row, "button"), "data-id", &object.id().to_string());
        let parts = excerpt(&object.get_or_default::<Text>().words(), needle);
        for (element, part) in dom::find_all(row, "button > *").iter().zip(parts) {
            dom::set_text(element, &part);
        }
    }
}

pub fn show_chosen(chosen: Option<ObjectId>, scrolls: bool) {
    let chosen = chosen.map(|id| id.to_string());
    for button in dom::find_all(&UI.search_results, "button") {
        let is_chosen = button.get_attribute("data-id") == chosen;
        dom::set_state(&button, "aria-current", is_chosen);
        if is_chosen && scrolls {
            button.scroll_into_view_with_bool(false);
        }
    }
}

/// What comes before the match, the match, and what follows, on one line.
fn excerpt(content: &str, needle: &Needle) -> [String; 3] {
    let line = content.split_whitespace().collect::<Vec<_>>().join(" ");
    let found = needle.find_in(&line).unwrap_or_default();
    let before = &line[..found.start];
    let before = match before.char_indices().nth_back(CONTEXT.0 - 1) {
        Some((start @ 1.., _)) => format!("…{}", &before[start..]),
        _ => before.into(),
    };
    let after = line[found.end..].chars().take(CONTEXT.1).collect();
    [before, line[found].into(), after]
}
