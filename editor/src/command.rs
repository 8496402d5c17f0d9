//! What buttons, menus and shortcuts ask of the editor, and what it asks of the page.

use crate::{Property, Tool};
use kurbo::{Point, Rect, Vec2};
use protocol::board::grid::Dimension;
use protocol::board::{ObjectId, Paper};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    UseTool(Tool),
    /// Takes up one of the quick pens, or the next.
    UsePen(Option<usize>),
    /// Whether a shape tool stays in hand after it has made a shape.
    ToggleKeepTool,
    /// Whether fingers pan and only a pen draws. It turns itself on when a pen is first seen.
    TogglePenMode,
    ToggleGrid,
    ToggleSnapping,
    Undo,
    Redo,

    ZoomIn,
    ZoomOut,
    ResetZoom,
    FitAll,
    FitSelection,
    /// Moves the camera at once.
    JumpTo {
        centre: Point,
        zoom: f64,
    },
    GlideTo {
        centre: Point,
        zoom: f64,
    },
    /// Glides until this part of the board fills the window.
    Show(Rect),

    Select(Vec<ObjectId>),
    SelectAll,
    Delete,
    Duplicate,
    Group,
    Ungroup,
    ToggleLock,
    Slide(SlideCommand),
    EditText,
    /// Joins the two selected shapes with an arrow.
    Connect,
    Table(TableCommand),
    Flip(Axis),
    Restack(Restack),
    Align(Axis, Side),
    Distribute(Axis),
    /// Whether the selected image's handles crop it, rather than resize it.
    Crop,
    OpenLink,
    EditLink,
    /// Gives the selected object an address from [`crate::address_from`].
    SetLink(String),
    /// Restyles the selection, and sets what the tools use next.
    SetStyle(Property, u32),
}

/// A `deck` is every slide's id, in order. The client must hold them all.
#[derive(Clone, Debug, PartialEq)]
pub enum SlideCommand {
    /// Gives a slide this number, from 0.
    Move {
        deck: Vec<ObjectId>,
        slide: ObjectId,
        to: usize,
    },
    /// Without a slide to come after, it goes in the middle of the window.
    AddBlank {
        deck: Vec<ObjectId>,
        after: Option<ObjectId>,
        id: ObjectId,
    },
    ToggleSkipped(ObjectId),
    /// Locks or unlocks a slide with all that is on it, except ink.
    ToggleLock(ObjectId),
    /// With all that is on it.
    Delete(ObjectId),
    /// With `None`, it shows the board's.
    SetPaper(ObjectId, Option<Paper>),
    /// Puts a frame round each selected picture that is in none.
    FramePictures,
    /// Whether the selected frames are slides.
    SetIsSlide(bool),
    /// Whether the selected frames cut what sticks out of them.
    SetClips(bool),
}

/// For the cell being typed in, or else for the selected table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableCommand {
    /// On one side of the current cell or, without one, of the table.
    Insert(Dimension, Side),
    Delete(Dimension),
    ToggleHeader,
    /// These type in another cell. Past the end there is a new row.
    Next,
    Previous,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Horizontal,
    Vertical,
}

/// Left, centre or right along the horizontal axis; top, middle or bottom along the vertical.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restack {
    ToFront,
    Forward,
    Backward,
    ToBack,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Tell the person something, briefly and visibly.
    Notice(String),
    /// Tell a screen reader something.
    Announce(String),
    /// Open the context menu at this point of the window.
    ContextMenu(Point),
    PickImage,
    Help,
    /// Open a web or mail address in a new tab. Its scheme has been checked.
    OpenLink(String),
    /// Ask for the address that should replace this one.
    EditLink(String),
}

impl Axis {
    pub(crate) fn span(self, area: Rect) -> (f64, f64) {
        if self == Self::Horizontal { (area.x0, area.x1) } else { (area.y0, area.y1) }
    }

    pub(crate) fn step(self, length: f64) -> Vec2 {
        if self == Self::Horizontal { Vec2::new(length, 0.0) } else { Vec2::new(0.0, length) }
    }
}
