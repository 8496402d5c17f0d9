//! What the page reports to the editor. Positions are CSS pixels from the board's top left corner.
//!
//! Events come as the browser gives them. Double clicks, long presses, pinches and palms are
//! recognised by the editor.

use kurbo::{Point, Size, Vec2};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    PointerDown(Pointer),
    /// One for each coalesced sample, and also while no button is down.
    PointerMove(Pointer),
    PointerUp(Pointer),
    /// The browser took this pointer away.
    PointerCancel(i32),
    /// A hovering pointer left the board.
    PointerLeave,
    Wheel(Wheel),
    /// Any key pressed outside a text field or a dialog, modifier keys too.
    KeyDown(Key),
    KeyUp(Key),
    /// The browser's `contextmenu` event.
    ContextMenu(Point),
    /// The window lost the focus, so releases of keys won't be reported.
    Blur,
    Resize(Size),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub id: i32,
    pub device: Device,
    pub at: Point,
    /// As the browser reports it: 0.5 from a device that measures none.
    pub pressure: f32,
    /// The button that went down. It matters only in [`Input::PointerDown`].
    pub button: Button,
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    #[default]
    Mouse,
    Touch,
    Pen,
}

impl Device {
    /// From a pointer event's `pointerType`.
    pub fn named(pointer_type: &str) -> Self {
        match pointer_type {
            "touch" => Self::Touch,
            "pen" => Self::Pen,
            _ => Self::Mouse,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Button {
    #[default]
    Primary,
    Middle,
    /// The far end of a pen.
    Eraser,
    Other,
}

impl Button {
    /// From a pointer event's `button`.
    pub fn numbered(button: i16) -> Self {
        match button {
            0 => Self::Primary,
            1 => Self::Middle,
            5 => Self::Eraser,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub shift: bool,
    pub alt: bool,
    /// Ctrl or Cmd.
    pub command: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wheel {
    pub at: Point,
    pub delta: Vec2,
    /// The event's `deltaMode`: 0 for pixels, 1 for lines, 2 for pages.
    pub mode: u32,
    /// A pinch on a trackpad comes with `command` set.
    pub modifiers: Modifiers,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Key {
    /// The event's `key`: what the layout makes of it.
    pub key: String,
    /// The event's `code`: where it is on the keyboard.
    pub code: String,
    pub modifiers: Modifiers,
}
