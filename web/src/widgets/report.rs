//! The dialog that says what became of an import or an export.

use super::dialog;
use crate::browser::{dom, elements};

elements! { report: Dialog, report_heading, report_notes, report_summary }

pub fn mount() {
    UI.look_up();
}

pub fn show_report(heading: &str, summary: &str, notes: &[String]) {
    dom::set_text(&UI.report_heading, heading);
    dom::set_text(&UI.report_summary, summary);
    dom::clear(&UI.report_notes);
    notes.iter().for_each(|note| dom::set_text(&dom::append(&UI.report_notes, "li", ""), note));
    dialog::open(&UI.report);
}
