//! Editing, with no browser in it: the camera, the tools, the selection and the shortcuts.
//!
//! The page feeds an [`Editor`] with [`Input`]s and [`Command`]s, paints its [`Overlay`] and serves
//! its [`Request`]s. The board itself is the [`Client`]'s: a gesture only drafts changes, and
//! commits them once, when it ends.

mod arrange;
mod camera;
mod cells;
mod clipboard;
mod command;
mod consequences;
mod context;
mod diagram;
mod dispatch;
mod editor;
mod formatting;
mod handles;
mod input;
mod interaction;
mod keyboard;
mod keys;
mod links;
mod marks;
mod markup;
mod navigate;
mod overlay;
mod pointers;
mod pose;
mod restyle;
mod scene;
mod selection;
mod slides;
mod snap;
mod state;
mod straighten;
mod style;
mod tables;
mod taps;
#[cfg(test)]
mod tests;
mod tool;
mod tools;
mod trail;
mod transform;
mod typing;
mod undo;
mod undo_step;
mod viewport;
mod walk;
mod words;

pub use camera::{Camera, MAX_ZOOM, MIN_ZOOM};
pub use clipboard::Landing;
pub use command::{Axis, Command, Request, Restack, Side, SlideCommand, TableCommand};
pub use drawing::kinds::Property;
pub use editor::Editor;
pub use formatting::{Format, Replacement, key_in_list};
pub use input::{Button, Device, Input, Key, Modifiers, Pointer, Wheel};
pub use links::address_from;
pub use overlay::{Caption, Mark, Overlay, Paint};
pub use snap::GRID_SIZE;
pub use state::Settings;
pub use style::{PENS, Pen};
pub use tool::Tool;
pub use typing::TextField;
