//! What tools and commands share. None of these parts knows of a gesture or of the text field.

use crate::Tool;
use crate::selection::Selection;
use crate::style::Styles;
use crate::trail::Trail;
use crate::undo_step::UndoStep;
use crate::viewport::Viewport;
use drawing::Measure;
use drawing::text::Typesetter;
use kurbo::{Line, Rect, Size};
use protocol::board::{Change, ObjectId};
use std::collections::BTreeSet;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// A tool stays in hand after it has made something.
    pub keep_tool: bool,
    /// Fingers pan, and only a pen draws.
    pub pen_mode: bool,
    /// A pen has been used here, so pen mode is worth offering.
    pub pen_seen: bool,
    pub grid: bool,
    /// Things line up with their neighbours.
    pub snapping: bool,
}

/// What is under the pointer.
#[derive(Default)]
pub struct Hover {
    /// A value for the CSS property.
    pub cursor: &'static str,
    /// The object that a click would select, or a connector would bind to.
    pub target: Option<ObjectId>,
    /// The last area whose objects were asked for, and whether the answer is still to come.
    pub fetched: Option<Rect>,
    pub fetching: bool,
    /// Whether the pointer, or what is under it, has changed since the tool last heard.
    pub is_stale: bool,
}

pub struct State {
    pub measure: Rc<dyn Measure>,
    pub typesetter: Option<Rc<dyn Typesetter>>,
    /// Texts that this person has saved, whose formulas may be waiting for the typesetter.
    pub with_formulas: BTreeSet<ObjectId>,
    pub viewport: Viewport,
    pub tool: Tool,
    pub settings: Settings,
    pub styles: Styles,
    pub selection: Selection,
    pub hover: Hover,
    /// What the gesture or the typing would commit if it ended now.
    pub draft: Vec<Change>,
    /// Lines through what the draft has snapped to.
    pub guides: Vec<Line>,
    pub laser: Trail,
    pub undo_step: UndoStep,
    /// Whether the work in hand began while this person could write. If so it is kept when they can't.
    pub began_writable: bool,
}

impl State {
    pub fn new(size: Size, measure: Rc<dyn Measure>) -> Self {
        Self {
            measure,
            typesetter: None,
            with_formulas: BTreeSet::new(),
            viewport: Viewport::new(size),
            tool: Tool::Pen,
            settings: Settings { snapping: true, ..Settings::default() },
            styles: Styles::default(),
            selection: Selection::default(),
            hover: Hover { cursor: "crosshair", ..Hover::default() },
            draft: Vec::new(),
            guides: Vec::new(),
            laser: Trail::default(),
            undo_step: UndoStep::default(),
            began_writable: false,
        }
    }
}
