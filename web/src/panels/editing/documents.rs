//! Markdown files and pasted HTML, which become formatted texts.

use super::typesetter;
use crate::browser::modules::Instance;
use crate::browser::random;
use crate::render::Fonts;
use catalogue::tr;
use drawing::file::Imported;
use drawing::file::document::{Block, Document};
use drawing::text::Typesetter;
use modules::document::{Documents, Written};
use modules::import::{Drawing, Report};
use protocol::board::Millis;
use protocol::board::style::Font;

/// Whether pasted HTML says more than the plain text that came with it. A spreadsheet's cells don't.
pub fn has_structure(html: &str, text: &str) -> bool {
    const SIGNS: [&str; 22] = [
        "<h1",
        "<h2",
        "<h3",
        "<h4",
        "<h5",
        "<h6",
        "<li>",
        "<li ",
        "<pre",
        "<code",
        "<blockquote",
        "<b>",
        "<b ",
        "<strong",
        "<i>",
        "<i ",
        "<em",
        "<s>",
        "<del",
        "<a ",
        "<math",
        "monospace",
    ];
    const STYLES: [&str; 4] =
        ["font-weight:700", "font-weight:bold", "font-style:italic", "line-through"];
    let html = html.to_ascii_lowercase();
    let is_column =
        !text.contains('\t') && html.matches("<tr").count() >= text.trim().lines().count();
    let is_cells = html.contains("<table")
        && (is_column
            || drawing::table::pasted::rows_in(text).is_some()
            || text.lines().all(|it| it.is_empty() || it.contains('\t')));
    let css = html.replace(": ", ":");
    !is_cells
        && !text.trim().is_empty()
        && (SIGNS.iter().any(|sign| html.contains(sign))
            || STYLES.iter().any(|it| css.contains(it)))
}

/// An error is a sentence that says why it can't be read.
pub async fn read(relay: &str, name: &str, written: Written) -> Result<Document, String> {
    let answer =
        Instance::<Documents>::start(relay).await.and_then(|it| it.ask((name.into(), written)));
    answer.map_err(|cause| tr!("file-unreadable", name, cause))?
}

/// The source of the whole document, for typing into a field.
pub fn source(document: &Document) -> String {
    document.blocks.iter().flat_map(Block::sources).collect::<Vec<_>>().join("\n\n")
}

/// Its height depends on its fonts and formulas, so this waits for those, unless they can't be had.
pub async fn lay_out(relay: &str, document: &Document, now: Millis) -> Drawing {
    if source(document).contains('$') {
        let _ = typesetter::start(relay).await;
    }
    Fonts::wait_for(&[Font::Sans, Font::Mono]).await;
    let typesetter: &dyn Typesetter = &typesetter::Module;
    let Imported { changes, report, .. } =
        document.lay_out(&random::<16>(), now, &Fonts, Some(typesetter));
    let report = Report { contents: report.to_string(), notes: report.notes() };
    Drawing { paper: None, changes, images: Vec::new(), title: None, report }
}
