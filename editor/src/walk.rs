//! Tab walks the objects in view, and says what each is, for a screen reader.
//!
//! The order is that of reading, with pen strokes last since they have nothing to say. Past either
//! end, or after Esc, Tab moves the focus on as it does anywhere else.

use super::pose::extent_of_all;
use super::selection::is_locked;
use super::{Context, Request};
use catalogue::tr;
use drawing::connector::targets;
use drawing::kinds;
use protocol::board::style::Brush;
use protocol::board::{Hyperlink, Object, Text};

/// Objects whose tops are within this many pixels are read as one row.
const ROW_HEIGHT: f64 = 40.0;
const MAX_SPOKEN_CHARS: usize = 500;

impl Context<'_> {
    /// Returns whether the focus stays on the board.
    pub fn walk(&mut self, backwards: bool) -> bool {
        if std::mem::take(&mut self.editor.selection.walk_ended) {
            return false;
        }
        let stops = self.stops();
        let (reached, kept) = self.editor.selection.walk.take().unzip();
        let current = stops.iter().position(|stop| match reached {
            Some(id) => stop[0].id() == id,
            None => self.editor.selection.has(stop[0].id()),
        });
        let next = match (current, backwards) {
            (None, false) => Some(0),
            (None, true) => None,
            (Some(index), false) => Some(index + 1),
            (Some(index), true) => index.checked_sub(1),
        };
        let Some((index, stop)) = next.and_then(|index| Some((index, stops.get(index)?))) else {
            self.select([]);
            return false;
        };
        let kept = kept.unwrap_or_default();
        self.pick_up(stop.iter().map(Object::id).chain(kept.iter().copied()));
        self.editor.selection.walk = Some((stop[0].id(), kept));
        let what = match &stop[..] {
            [only] => self.describe(only),
            members => {
                let words: Vec<_> = members.iter().filter_map(words).collect();
                let words: String = words.join(", ").chars().take(MAX_SPOKEN_CHARS).collect();
                let what = tr!("spoken-group", count = members.len());
                if words.is_empty() { what } else { tr!("spoken-with-words", what, words) }
            }
        };
        self.request(Request::Announce(tr!(
            "spoken-stop",
            what,
            number = index + 1,
            count = stops.len()
        )));
        true
    }

    /// Keeps what is selected, so that Tab adds to it.
    pub fn keep_walked(&mut self) {
        let selection = &mut self.editor.selection;
        let Some(&first) = selection.ids.first() else { return };
        let reached = selection.walk.as_ref().map_or(first, |walk| walk.0);
        selection.walk = Some((reached, selection.ids.clone()));
        let count = selection.ids.len();
        self.request(Request::Announce(tr!("spoken-kept", count)));
    }

    fn stops(&self) -> Vec<Vec<Object>> {
        let in_view: Vec<_> =
            self.objects_in(self.editor.camera.view()).into_iter().cloned().collect();
        let mut stops = self.editor.selection.units(&in_view);
        stops.sort_by_cached_key(|stop| {
            let corner = extent_of_all(stop).unwrap_or_default().origin();
            let corner = self.editor.camera.screen_point(corner);
            let is_ink = stop.iter().all(|object| kinds::of(object).is_ink);
            (is_ink, (corner.y / ROW_HEIGHT).floor() as i64, corner.x as i64)
        });
        stops
    }

    fn describe(&self, object: &Object) -> String {
        let mut what = noun(object);
        if let Some(words) = words(object) {
            what = tr!("spoken-with-words", what, words);
        }
        let name = |shape: &Object| words(shape).unwrap_or_else(|| noun(shape).to_lowercase());
        let [start, end] = targets(object).map(|id| self.client.object(id?).map(name));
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
}

fn noun(object: &Object) -> String {
    let kind = kinds::of(object);
    let is_highlight = kind.is_ink && object.get() == Some(Brush::Highlighter);
    tr!("kind-noun", kind = if is_highlight { "highlight" } else { kind.name })
}

fn words(object: &Object) -> Option<String> {
    let text = object.get::<Text>()?.content;
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!words.is_empty()).then(|| words.chars().take(MAX_SPOKEN_CHARS).collect())
}
