//! Editing, with no browser in it: the camera, the tools, the selection and the shortcuts.

mod camera;
mod command;
mod input;
mod overlay;

pub use camera::{Camera, MAX_ZOOM, MIN_ZOOM};
pub use command::{Axis, Command, Request, Restack, Side, Tool};
pub use input::{Button, Device, Input, Key, Modifiers, Pointer, Wheel};
pub use overlay::{Caption, Mark, Overlay, Paint};
