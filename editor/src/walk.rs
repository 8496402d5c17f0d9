//! Tab walks the objects in view, and says what each is, for a screen reader.
//!
//! The order is that of reading, with pen strokes last since they have nothing to say. Past either
//! end, or after Esc, Tab moves the focus on as it does anywhere else.

use super::pose::extent;
use super::selection::is_locked;
use super::{Context, Request};
use drawing::connector::targets;
use protocol::board::style::Brush;
use protocol::board::{Hyperlink, Kind, Object, Text};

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
                let colon = if words.is_empty() { "" } else { ": " };
                format!("Group of {}{colon}{words}", members.len())
            }
        };
        self.request(Request::Announce(format!("{what}. {} of {}.", index + 1, stops.len())));
        true
    }

    /// Keeps what is selected, so that Tab adds to it.
    pub fn keep_walked(&mut self) {
        let selection = &mut self.editor.selection;
        let Some(&first) = selection.ids.first() else { return };
        let reached = selection.walk.as_ref().map_or(first, |walk| walk.0);
        selection.walk = Some((reached, selection.ids.clone()));
        let count = selection.ids.len();
        self.request(Request::Announce(format!("{count} kept selected. Tab adds another.")));
    }

    fn stops(&self) -> Vec<Vec<Object>> {
        let in_view: Vec<_> =
            self.objects_in(self.editor.camera.view()).into_iter().cloned().collect();
        let mut stops = self.editor.selection.units(&in_view);
        stops.sort_by_cached_key(|stop| {
            let corner =
                stop.iter().map(extent).reduce(|a, b| a.union(b)).unwrap_or_default().origin();
            let corner = self.editor.camera.screen_point(corner);
            let is_ink = stop.iter().all(|object| object.get() == Some(Kind::Stroke));
            (is_ink, (corner.y / ROW_HEIGHT).floor() as i64, corner.x as i64)
        });
        stops
    }

    fn describe(&self, object: &Object) -> String {
        let mut said = String::from(noun(object));
        if let Some(words) = words(object) {
            said += &format!(": {words}");
        }
        for (word, shape) in ["from", "to"].into_iter().zip(targets(object)) {
            if let Some(shape) = shape.and_then(|id| self.client.object(id)) {
                said += &format!(
                    ", {word} {}",
                    words(shape).unwrap_or(noun(shape).to_ascii_lowercase())
                );
            }
        }
        if object.get::<Hyperlink>().is_some() {
            said += ", with a link";
        }
        if is_locked(object) {
            said += ", locked";
        }
        said
    }
}

fn words(object: &Object) -> Option<String> {
    let text = object.get::<Text>()?.content;
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!words.is_empty()).then(|| words.chars().take(MAX_SPOKEN_CHARS).collect())
}

fn noun(object: &Object) -> &'static str {
    match object.get() {
        Some(Kind::Stroke) if object.get() == Some(Brush::Highlighter) => "Highlight",
        Some(Kind::Stroke) => "Pen stroke",
        Some(Kind::Line) => "Line",
        Some(Kind::Arrow) => "Arrow",
        Some(Kind::Rectangle) => "Rectangle",
        Some(Kind::Ellipse) => "Ellipse",
        Some(Kind::Diamond) => "Diamond",
        Some(Kind::Triangle) => "Triangle",
        Some(Kind::Text) => "Text",
        Some(Kind::Note) => "Sticky note",
        Some(Kind::Frame) => "Frame",
        Some(Kind::Image) => "Image",
        Some(Kind::Foreign) | None => "Imported object",
    }
}
