//! Tab walks the objects in view, and says what each is, for a screen reader.
//!
//! The order is that of reading, with pen strokes last since they have nothing to say. Past either
//! end, or after Esc, Tab moves the focus on as it does anywhere else.

use crate::Request;
use crate::context::Context;
use crate::pose::extent_of_all;
use crate::selection::is_locked;
use catalogue::tr;
use drawing::connector::targets;
use drawing::kinds;
use drawing::table::Table;
use protocol::board::grid::Dimension;
use protocol::board::style::Brush;
use protocol::board::{Hyperlink, Object, Text};

/// Objects whose tops are within this many pixels are read as one row.
const ROW_HEIGHT: f64 = 40.0;
const MAX_SPOKEN_CHARS: usize = 500;

fn noun(object: &Object) -> String {
    let kind = kinds::of(object);
    let is_highlight = kind.is_ink && object.get() == Some(Brush::Highlighter);
    tr!("kind-noun", kind = if is_highlight { "highlight" } else { kind.name })
}

fn words(object: &Object) -> Option<String> {
    let text = object.get::<Text>()?.words();
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!words.is_empty()).then(|| words.chars().take(MAX_SPOKEN_CHARS).collect())
}

/// Returns whether the focus stays on the board.
pub fn walk(cx: &mut Context, backwards: bool) -> bool {
    if std::mem::take(&mut cx.state.selection.walk_ended) {
        return false;
    }
    let stops = stops(cx);
    let (reached, kept) = cx.state.selection.walk.take().unzip();
    let current = stops.iter().position(|stop| match reached {
        Some(id) => stop[0].id() == id,
        None => cx.state.selection.has(stop[0].id()),
    });
    let next = match (current, backwards) {
        (None, false) => Some(0),
        (None, true) => None,
        (Some(index), false) => Some(index + 1),
        (Some(index), true) => index.checked_sub(1),
    };
    let Some((index, stop)) = next.and_then(|index| Some((index, stops.get(index)?))) else {
        cx.select([]);
        return false;
    };
    let kept = kept.unwrap_or_default();
    cx.pick_up(stop.iter().map(Object::id).chain(kept.iter().copied()));
    cx.state.selection.walk = Some((stop[0].id(), kept));
    let what = match &stop[..] {
        [only] => describe(cx, only),
        members => {
            let words: Vec<_> = members.iter().filter_map(words).collect();
            let words: String = words.join(", ").chars().take(MAX_SPOKEN_CHARS).collect();
            let what = tr!("spoken-group", count = members.len());
            if words.is_empty() { what } else { tr!("spoken-with-words", what, words) }
        }
    };
    cx.request(Request::Announce(tr!(
        "spoken-stop",
        what,
        number = index + 1,
        count = stops.len()
    )));
    true
}

/// Keeps what is selected, so that Tab adds to it.
pub fn keep_walked(cx: &mut Context) {
    let selection = &mut cx.state.selection;
    let Some(&first) = selection.ids.first() else { return };
    let reached = selection.walk.as_ref().map_or(first, |walk| walk.0);
    selection.walk = Some((reached, selection.ids.clone()));
    let count = selection.ids.len();
    cx.request(Request::Announce(tr!("spoken-kept", count)));
}

fn stops(cx: &Context) -> Vec<Vec<Object>> {
    let in_view: Vec<_> = cx.scene().objects_in(cx.camera().view()).into_iter().cloned().collect();
    let mut stops = cx.state.selection.units(&in_view);
    stops.sort_by_cached_key(|stop| {
        let corner = extent_of_all(stop).unwrap_or_default().origin();
        let corner = cx.camera().screen_point(corner);
        let is_ink = stop.iter().all(|object| kinds::of(object).is_ink);
        (is_ink, (corner.y / ROW_HEIGHT).floor() as i64, corner.x as i64)
    });
    stops
}

fn describe(cx: &Context, object: &Object) -> String {
    let mut what = noun(object);
    if let Some(table) = Table::of(object) {
        let [rows, columns] = [Dimension::Rows, Dimension::Columns].map(|it| table.count(it));
        let first = table.cells_in(Dimension::Rows, 0).into_iter();
        let first = first.filter_map(|slot| words(cx.client.object(slot.id())?));
        let words: String =
            Vec::from_iter(first).join(", ").chars().take(MAX_SPOKEN_CHARS).collect();
        what = tr!("spoken-table", rows, columns);
        if !words.is_empty() {
            what = tr!("spoken-with-words", what, words);
        }
    }
    if let Some(words) = words(object) {
        what = tr!("spoken-with-words", what, words);
    }
    let name = |shape: &Object| words(shape).unwrap_or_else(|| noun(shape).to_lowercase());
    let [start, end] = targets(object).map(|id| cx.client.object(id?).map(name));
    if let Some(shape) = start {
        what = tr!("spoken-from", what, shape);
    }
    if let Some(shape) = end {
        what = tr!("spoken-to", what, shape);
    }
    if object.get::<Hyperlink>().is_some() {
        what = tr!("spoken-with-link", what);
    }
    if is_locked(object) {
        what = tr!("spoken-locked", what);
    }
    what
}
