//! The dialog that says what became of an import or an export.

use super::dialog;
use crate::browser::dom;

pub fn show_report(heading: &str, summary: &str, notes: &[String]) {
    dom::set_text(&dom::by_id("report-heading"), heading);
    dom::set_text(&dom::by_id("report-summary"), summary);
    let list = dom::by_id("report-notes");
    dom::clear(&list);
    notes.iter().for_each(|note| dom::set_text(&dom::append(&list, "li", ""), note));
    dialog::open("report");
}
