//! Editing, with no browser in it: the camera, the tools, the selection and the shortcuts.
//!
//! The page feeds an [`Editor`] with [`Input`]s and [`Command`]s, paints its [`Overlay`] and serves
//! its [`Request`]s. The board itself is the [`Client`]'s: a gesture only drafts changes, and
//! commits them once, when it ends.

mod arrange;
mod camera;
mod clipboard;
mod command;
mod consequences;
mod context;
mod dispatch;
mod frames;
mod handles;
mod input;
mod keyboard;
mod keys;
mod links;
mod marks;
mod overlay;
mod pointers;
mod pose;
mod selection;
mod snap;
mod style;
#[cfg(test)]
mod tests;
mod tool;
mod tools;
mod transform;
mod typing;
mod walk;
mod words;

pub use camera::{Camera, MAX_ZOOM, MIN_ZOOM};
pub use clipboard::Landing;
pub use command::{Axis, Command, Request, Restack, Side};
pub use drawing::kinds::Property;
pub use input::{Button, Device, Input, Key, Modifiers, Pointer, Wheel};
pub use links::address_from;
pub use overlay::{Caption, Mark, Overlay, Paint};
pub use snap::GRID_SIZE;
pub use tool::Tool;
pub use typing::TextField;

use client::{Client, Status};
use context::{Context, Errand};
use drawing::Measure;
use kurbo::{Line, Point, Size};
use protocol::board::{Change, Millis, ObjectId};
use protocol::session::Answer;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub keep_tool: bool,
    pub pen_mode: bool,
    pub pen_seen: bool,
    pub grid: bool,
    pub snapping: bool,
}

pub struct Editor {
    measure: Rc<dyn Measure>,
    camera: Camera,
    glide: Option<camera::Glide>,
    user_moved_camera: bool,
    tool: Tool,
    settings: Settings,
    styles: style::Styles,
    selection: selection::Selection,

    pointers: pointers::Pointers,
    hover: tools::Hover,
    gesture: tools::Next,
    /// What the gesture would commit if it ended now.
    draft: Vec<Change>,
    guides: Vec<Line>,
    typing: Option<typing::Typing>,
    laser: tools::Trail,
    /// Where the last paste was aimed, and how many went there before it.
    landed: Option<(Point, f64)>,

    /// Counts undo steps, so that a late addition can tell whether its step is still the latest.
    steps: u64,
    /// The run of like edits that the latest step holds, and when it last grew.
    run: Option<(context::Run, Millis)>,
    /// The latest step that set words or a font, and on which objects.
    measured: Option<(u64, Vec<ObjectId>)>,
    /// Whether the gesture or the typing began while this person could write.
    is_at_work: bool,
    /// What the latest undo took off the board. Someone's work that it hadn't seen brings it back.
    unmade: Vec<ObjectId>,
    errands: FxHashMap<u32, Errand>,
    requests: VecDeque<Request>,
}

impl Editor {
    /// Starts with the pen in hand, in a window of `size` CSS pixels.
    pub fn new(size: Size, measure: Rc<dyn Measure>) -> Self {
        let (keep_tool, pen_mode, pen_seen, grid) = Default::default();
        Self {
            measure,
            camera: Camera::new(size),
            glide: None,
            user_moved_camera: false,
            tool: Tool::Pen,
            settings: Settings { keep_tool, pen_mode, pen_seen, grid, snapping: true },
            styles: Default::default(),
            selection: Default::default(),
            pointers: Default::default(),
            hover: Default::default(),
            gesture: None,
            draft: Vec::new(),
            guides: Vec::new(),
            typing: None,
            laser: Default::default(),
            landed: None,
            steps: 0,
            run: None,
            measured: None,
            is_at_work: false,
            unmade: Vec::new(),
            errands: FxHashMap::default(),
            requests: VecDeque::new(),
        }
    }

    /// Returns whether the input was used, and the browser should do nothing more with it.
    pub fn handle(&mut self, client: &mut Client, now: Millis, input: Input) -> bool {
        let cx = &mut self.context(client, now);
        match input {
            Input::PointerDown(pointer) => cx.pointer_down(pointer),
            Input::PointerMove(pointer) => cx.pointer_move(pointer),
            Input::PointerUp(pointer) => cx.pointer_up(pointer),
            Input::PointerCancel(id) => cx.pointer_cancel(id),
            Input::PointerLeave => cx.pointer_leave(),
            Input::Wheel(wheel) => cx.wheel(wheel),
            Input::KeyDown(key) => return cx.key_down(&key),
            Input::KeyUp(key) => return cx.key_up(&key),
            Input::ContextMenu(at) => cx.context_click(at),
            Input::Blur => {
                cx.editor.pointers.space_held = false;
                cx.save_typing();
            }
            Input::Resize(size) => cx.resize(size),
        }
        true
    }

    pub fn run(&mut self, client: &mut Client, now: Millis, command: Command) {
        self.context(client, now).run(command);
    }

    /// Call it before painting, and after the client has had news. Returns whether it wants to be
    /// called again at the next frame.
    pub fn tick(&mut self, client: &mut Client, now: Millis) -> bool {
        let cx = &mut self.context(client, now);
        if let Some(glide) = cx.editor.glide {
            cx.look(glide.camera(now));
            cx.editor.glide = (!glide.is_over(now)).then_some(glide);
        }
        cx.prune_selection();
        cx.explain_revivals();
        let busy = [cx.tick_pointers(), cx.tick_typing(), cx.editor.laser.fade(now)];
        cx.editor.is_at_work &= cx.editor.gesture.is_some() || cx.editor.typing.is_some();
        busy.contains(&true) || cx.editor.glide.is_some()
    }

    /// Takes the relay's answer to a question, if it was the editor that asked.
    pub fn handle_answer(
        &mut self,
        client: &mut Client,
        now: Millis,
        number: u32,
        answer: &Answer,
    ) {
        if let Some(errand) = self.errands.remove(&number) {
            errand(&mut self.context(client, now), answer);
        }
    }

    pub fn poll_request(&mut self) -> Option<Request> {
        self.requests.pop_front()
    }

    /// The client's status, except that it isn't saved while words wait in the text field.
    pub fn status(&self, client: &Client) -> Status {
        match client.status() {
            Status::Saved if self.typing.as_ref().is_some_and(|it| it.is_unsaved()) => {
                Status::Saving
            }
            status => status,
        }
    }

    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Whether the person has panned or zoomed since the last call.
    pub fn take_user_moved_camera(&mut self) -> bool {
        std::mem::take(&mut self.user_moved_camera)
    }

    pub fn tool(&self) -> Tool {
        self.tool
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn selection(&self) -> &[ObjectId] {
        &self.selection.ids
    }

    /// Whether something is being drawn or dragged.
    pub fn is_busy(&self) -> bool {
        self.gesture.is_some()
    }

    /// A value for the CSS property.
    pub fn cursor(&self) -> &'static str {
        self.pointers.cursor().unwrap_or(self.hover.cursor)
    }

    fn context<'a>(&'a mut self, client: &'a mut Client, now: Millis) -> Context<'a> {
        Context { editor: self, client, now }
    }
}
