//! The table of tools. The editor needs nothing else to draw a new kind of shape.

use kurbo::Size;
use protocol::board::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Select,
    Lasso,
    Hand,
    Pen,
    Highlighter,
    Eraser,
    Rectangle,
    Ellipse,
    Diamond,
    Triangle,
    Arrow,
    Line,
    Text,
    Note,
    Table,
    Frame,
    /// Never the tool in hand: choosing it asks the page for a picture.
    Image,
    Laser,
}

impl Tool {
    /// Each tool, its name in the page's markup, the key that picks it, and what it makes.
    pub const ALL: [(Self, &str, char, Option<Kind>); 18] = [
        (Self::Select, "select", 'v', None),
        (Self::Lasso, "lasso", 'q', None),
        (Self::Hand, "hand", 'h', None),
        (Self::Pen, "pen", 'p', Some(Kind::Stroke)),
        (Self::Highlighter, "highlighter", 'b', Some(Kind::Stroke)),
        (Self::Eraser, "eraser", 'e', None),
        (Self::Rectangle, "rectangle", 'r', Some(Kind::Rectangle)),
        (Self::Ellipse, "ellipse", 'o', Some(Kind::Ellipse)),
        (Self::Diamond, "diamond", 'd', Some(Kind::Diamond)),
        (Self::Triangle, "triangle", 'g', Some(Kind::Triangle)),
        (Self::Arrow, "arrow", 'a', Some(Kind::Arrow)),
        (Self::Line, "line", 'l', Some(Kind::Line)),
        (Self::Text, "text", 't', Some(Kind::Text)),
        (Self::Note, "note", 'n', Some(Kind::Note)),
        (Self::Table, "table", 'u', Some(Kind::Table)),
        (Self::Frame, "frame", 'f', Some(Kind::Frame)),
        (Self::Image, "image", 'i', Some(Kind::Image)),
        (Self::Laser, "laser", 'k', None),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn kind(self) -> Option<Kind> {
        Self::ALL[self as usize].3
    }

    /// What a click makes, for the tools that drag out a box.
    pub(crate) fn usual_size(self) -> Option<Size> {
        Some(match self {
            Self::Rectangle | Self::Ellipse => Size::new(160.0, 80.0),
            Self::Diamond => Size::new(200.0, 120.0),
            Self::Triangle => Size::new(160.0, 140.0),
            Self::Note => Size::new(200.0, 200.0),
            Self::Frame => Size::new(960.0, 540.0),
            _ => return None,
        })
    }
}
