//! Pans the board to keep the caret in sight: in the window, above an on-screen keyboard, and
//! clear of the controls.

use crate::app::{App, Board};
use crate::browser::{dom, elements};
use crate::widgets::layout;
use editor::Command;
use kurbo::{Rect, Vec2};
use web_sys::{Event, HtmlTextAreaElement};

elements! { text_copy, text_field: TextArea }

/// Pixels kept in sight on either side of the caret.
const LOOK_AHEAD: f64 = 16.0;
/// A narrower gap between two controls shows too little of the line.
const LEAST_WIDTH: f64 = 300.0;

/// Follows the caret when it or the keyboard moves, and so leaves the person free to pan away.
#[derive(Default)]
pub struct Follower {
    seen: Option<(String, u32, Rect)>,
}

pub fn mount(app: App) -> Follower {
    UI.look_up();
    let look = |app: App, _: Event| {
        if !UI.text_field.hidden() {
            app.with(|_| ());
        }
    };
    app.on(&dom::document(), "selectionchange", look);
    if let Some(view) = dom::window().visual_viewport() {
        app.on(&view, "resize", look);
        app.on(&view, "scroll", look);
    }
    Follower::default()
}

impl Follower {
    pub fn forget(&mut self) {
        self.seen = None;
    }

    /// Returns whether it moved the camera. The field must have been laid out.
    pub fn follow(&mut self, board: &mut Board, field: &HtmlTextAreaElement) -> bool {
        let now = (field.value(), caret_index(field), layout::visible());
        if self.seen.as_ref() == Some(&now) {
            return false;
        }
        let (text, index, visible) = self.seen.insert(now);
        let caret = caret_box(field, text, *index).inflate(LOOK_AHEAD, 0.0);
        let least_width = LEAST_WIDTH.min(0.75 * visible.width());
        let fits = |area: &Rect| area.width() >= least_width && area.height() >= caret.height();
        let ways = layout::free_areas().into_iter().filter(fits).map(|area| way_into(area, caret));
        let shortest = ways.min_by(|a, b| a.hypot2().total_cmp(&b.hypot2()));
        let by = shortest.unwrap_or_else(|| way_into(*visible, caret));
        if by.hypot() < 1.0 {
            return false;
        }
        let camera = board.editor.camera().panned(by);
        board.run(Command::JumpTo { centre: camera.centre(), zoom: camera.zoom() });
        true
    }
}

/// The end of the selection that moves, in UTF-16 units.
fn caret_index(field: &HtmlTextAreaElement) -> u32 {
    let backward = matches!(field.selection_direction(), Ok(Some(way)) if way == "backward");
    let index = if backward { field.selection_start() } else { field.selection_end() };
    index.ok().flatten().unwrap_or(0)
}

/// A browser doesn't say where a field's caret is. So an unseen copy of the field is laid out, with
/// the letter after the caret in an element of its own.
fn caret_box(field: &HtmlTextAreaElement, text: &str, index: u32) -> Rect {
    let mut units = 0;
    let split = text.char_indices().find_map(|(at, letter)| {
        units += letter.len_utf16();
        (units > index as usize).then_some(at)
    });
    let (before, after) = text.split_at(split.unwrap_or(text.len()));
    let (letter, after) = match after.chars().next().filter(|&letter| letter != '\n') {
        Some(letter) => after.split_at(letter.len_utf8()),
        None => ("\u{200b}", after),
    };
    UI.text_copy.style().set_css_text(&field.style().css_text());
    let [_, marker, _] = [before, letter, after].map(|words| {
        let part = dom::append(&UI.text_copy, "span", "");
        dom::set_text(&part, words);
        part
    });
    let found = layout::rect_of(&marker);
    dom::clear(&UI.text_copy);
    found
}

/// The shortest move that brings `caret` inside `area`, or to its middle if it is too big.
fn way_into(area: Rect, caret: Rect) -> Vec2 {
    let along = |least: f64, most: f64| match least <= most {
        true => 0f64.clamp(least, most),
        false => least.midpoint(most),
    };
    Vec2::new(
        along(area.x0 - caret.x0, area.x1 - caret.x1),
        along(area.y0 - caret.y0, area.y1 - caret.y1),
    )
}
