//! Decides what each pointer is for: the tool, a pan, a pinch, or nothing, as a palm is.

use super::tools::{self, Sample};
use super::{Button, Context, Device, Modifiers, Pointer, Request, Tool, Wheel};
use kurbo::{Point, Size, Vec2};
use protocol::board::Millis;

const DOUBLE_CLICK_MILLIS: Millis = 450;
const LONG_PRESS_MILLIS: Millis = 550;
/// A touch this soon after the pen was near is the writing hand.
const PALM_MILLIS: Millis = 500;
/// A second finger this soon after the first was meant as a pinch from the start.
const PINCH_MILLIS: Millis = 250;
/// A drag this many pixels from the window's edge scrolls the board.
const EDGE: f64 = 16.0;
/// A flick goes on as far as it would in this time at its last speed.
const FLICK_MILLIS: f64 = 93.0;

#[derive(Default)]
pub(super) struct Pointers {
    pub space_held: bool,
    grip: Grip,
    /// The latest from the pointer that hovers or works the tool.
    pub latest: Option<Pointer>,
    /// Whether `latest`, or what is under it, has changed since the tool last heard.
    moved: bool,
    last_click: Option<(Point, Millis)>,
    pen_near_at: Option<Millis>,
    ticked_at: Millis,
}

#[derive(Default)]
enum Grip {
    #[default]
    Free,
    Tool(Press),
    Pan(Pan),
}

#[derive(Clone, Copy)]
struct Press {
    pointer: Pointer,
    since: Millis,
    dragged: bool,
    double: bool,
}

/// One pointer that drags the board, or two fingers that also zoom it.
struct Pan {
    pointers: Vec<Pointer>,
    started: bool,
    /// In pixels a millisecond, and when that was measured.
    speed: (Vec2, Millis),
}

impl Pan {
    fn new(pointers: Vec<Pointer>) -> Self {
        // A resting hand wobbles, so one finger has to travel before it pans.
        let started = pointers.len() > 1 || pointers[0].device != Device::Touch;
        Self { pointers, started, speed: (Vec2::ZERO, 0) }
    }

    fn centre_and_spread(&self) -> (Point, f64) {
        let (first, last) = (self.pointers[0].at, self.pointers[self.pointers.len() - 1].at);
        (first.midpoint(last), first.distance(last).max(1.0))
    }
}

/// How many pixels a pointer may wander and still be clicking.
fn slop(device: Device) -> f64 {
    if device == Device::Mouse { 4.0 } else { 9.0 }
}

impl Pointers {
    pub fn mark_moved(&mut self) {
        self.moved = true;
    }

    pub fn is_down(&self) -> bool {
        matches!(self.grip, Grip::Tool(_))
    }

    pub fn cursor(&self) -> Option<&'static str> {
        match self.grip {
            Grip::Pan(_) => Some("grabbing"),
            _ => self.space_held.then_some("grab"),
        }
    }

    /// Shift and Alt take effect in mid-drag, without waiting for the pointer to move.
    pub fn set_modifiers(&mut self, modifiers: Modifiers) {
        if let Some(latest) = self.latest.as_mut().filter(|latest| latest.modifiers != modifiers) {
            latest.modifiers = modifiers;
            self.moved = true;
        }
    }
}

impl Context<'_> {
    fn sample(&self, pointer: Pointer) -> Sample {
        let press = match self.editor.pointers.grip {
            Grip::Tool(press) => Some(press),
            _ => None,
        };
        Sample {
            at: self.editor.camera.board_point(pointer.at),
            screen: pointer.at,
            device: pointer.device,
            pressure: (pointer.device == Device::Pen).then_some(pointer.pressure),
            held: pointer.modifiers,
            reach: self.pixels(if pointer.device == Device::Touch { 14.0 } else { 7.0 }),
            dragged: press.is_some_and(|press| press.dragged),
            double: press.is_some_and(|press| press.double),
        }
    }

    fn note_pen(&mut self, pointer: Pointer) {
        if pointer.device == Device::Pen {
            let settings = &mut self.editor.settings;
            settings.pen_mode |= !std::mem::replace(&mut settings.pen_seen, true);
            self.editor.pointers.pen_near_at = Some(self.now);
        }
    }

    pub fn pointer_down(&mut self, pointer: Pointer) {
        self.note_pen(pointer);
        if pointer.button == Button::Other || !self.make_way_for(pointer) {
            return;
        }
        let Self { editor, now, .. } = self;
        editor.glide = None;
        editor.selection.walk_ended = false;
        // A viewer has no toolbar: a drag pans, and Shift selects, for copying or exporting.
        let is_viewer = !self.client.may_write();
        let looks_only = is_viewer && !pointer.modifiers.shift;
        let pans = pointer.button == Button::Middle
            || editor.pointers.space_held
            || editor.tool == Tool::Hand
            || (editor.settings.pen_mode && pointer.device == Device::Touch);
        if pans || looks_only {
            if !pans {
                editor.selection.ids.clear();
            }
            editor.pointers.grip = Grip::Pan(Pan::new(vec![pointer]));
            return;
        }
        let double = editor.pointers.last_click.take().is_some_and(|(at, then)| {
            now.abs_diff(then) < DOUBLE_CLICK_MILLIS
                && at.distance(pointer.at) < 2.0 * slop(pointer.device)
        });
        editor.pointers.grip = Grip::Tool(Press { pointer, since: *now, dragged: false, double });
        editor.pointers.latest = Some(pointer);
        let sample = self.sample(pointer);
        self.client.point_at(sample.at.x, sample.at.y);
        self.finish_typing();
        self.editor.is_at_work = !is_viewer;
        let next = match self.editor.gesture.take() {
            Some(gesture) => gesture.pressed(self, sample),
            None if is_viewer => tools::begin(self, Tool::Select, sample),
            None if pointer.button == Button::Eraser => tools::begin(self, Tool::Eraser, sample),
            None => tools::begin(self, self.editor.tool, sample),
        };
        self.go_on(next);
    }

    /// Settles whatever other pointers are doing. Returns whether this one is free to start.
    fn make_way_for(&mut self, pointer: Pointer) -> bool {
        let is_touch = pointer.device == Device::Touch;
        let pointers = &mut self.editor.pointers;
        let pen_is_near =
            pointers.pen_near_at.is_some_and(|at| self.now.abs_diff(at) < PALM_MILLIS);
        if is_touch && self.editor.settings.pen_mode && pen_is_near {
            return false;
        }
        match &mut pointers.grip {
            Grip::Free => true,
            Grip::Pan(pan) if is_touch => {
                if matches!(pan.pointers[..], [first] if first.device == Device::Touch) {
                    *pan = Pan::new(vec![pan.pointers[0], pointer]);
                }
                false
            }
            Grip::Pan(_) => true,
            Grip::Tool(press) => {
                let press = *press;
                let first = pointers.latest.unwrap_or(press.pointer);
                let by_touch = press.pointer.device == Device::Touch;
                if is_touch && !by_touch {
                    return false;
                }
                let meant = press.dragged && self.now.abs_diff(press.since) > PINCH_MILLIS;
                // Otherwise the release was lost, and what was drawn must not be.
                if by_touch && !(is_touch && meant) {
                    self.stop_gesture();
                } else {
                    self.pointer_up(first);
                }
                if is_touch {
                    self.editor.pointers.grip = Grip::Pan(Pan::new(vec![first, pointer]));
                }
                !is_touch
            }
        }
    }

    pub fn pointer_move(&mut self, pointer: Pointer) {
        if pointer.device == Device::Pen {
            self.editor.pointers.pen_near_at = Some(self.now);
        }
        let pointers = &mut self.editor.pointers;
        match &mut pointers.grip {
            Grip::Pan(_) => return self.pan(pointer),
            Grip::Tool(press) if press.pointer.id == pointer.id => {
                press.dragged |= press.pointer.at.distance(pointer.at) > slop(pointer.device);
            }
            Grip::Free if pointer.device != Device::Touch => {}
            _ => return,
        }
        (pointers.latest, pointers.moved) = (Some(pointer), true);
        // The other gestures need only the last sample of each frame.
        if self.editor.gesture.as_ref().is_some_and(|gesture| gesture.traces()) {
            self.deliver_move();
        }
    }

    fn pan(&mut self, pointer: Pointer) {
        let Grip::Pan(pan) = &mut self.editor.pointers.grip else { return };
        let (from, spread) = pan.centre_and_spread();
        let Some(known) = pan.pointers.iter_mut().find(|known| known.id == pointer.id) else {
            return;
        };
        pan.started |= known.at.distance(pointer.at) > slop(pointer.device);
        if !pan.started {
            return;
        }
        *known = pointer;
        let (to, new_spread) = pan.centre_and_spread();
        let elapsed = self.now.abs_diff(pan.speed.1).clamp(4, 100) as f64;
        pan.speed = (pan.speed.0.lerp((to - from) / elapsed, 0.5), self.now);
        let camera = self.editor.camera.panned(to - from);
        self.editor.pointers.latest = (pointer.device != Device::Touch).then_some(pointer);
        self.steer(camera.zoomed_about(to, camera.zoom() * new_spread / spread));
    }

    /// Tells the gesture, or else the hover, where the pointer has got to.
    pub fn deliver_move(&mut self) {
        let pointers = &mut self.editor.pointers;
        if !std::mem::take(&mut pointers.moved) || matches!(pointers.grip, Grip::Pan(_)) {
            return;
        }
        let sample = self.editor.pointers.latest.map(|pointer| self.sample(pointer));
        if let Some(sample) = sample {
            self.client.point_at(sample.at.x, sample.at.y);
        }
        match (sample, self.editor.gesture.take()) {
            (Some(sample), Some(gesture)) => {
                let next = gesture.moved(self, sample);
                self.go_on(next);
            }
            (None, Some(gesture)) => self.editor.gesture = Some(gesture),
            (_, None) => tools::hover(self, sample),
        }
    }

    pub fn pointer_up(&mut self, pointer: Pointer) {
        self.note_pen(pointer);
        match &mut self.editor.pointers.grip {
            Grip::Pan(pan) if pan.pointers.iter().any(|known| known.id == pointer.id) => {
                let (speed, measured) = std::mem::take(&mut pan.speed);
                pan.pointers.retain(|known| known.id != pointer.id);
                if pan.pointers.is_empty() {
                    self.editor.pointers.grip = Grip::Free;
                    let flicked = speed.hypot() > 0.3 && self.now.abs_diff(measured) < 50;
                    if flicked && pointer.device == Device::Touch {
                        self.glide(self.editor.camera.panned(speed * FLICK_MILLIS));
                    }
                }
            }
            Grip::Tool(press) if press.pointer.id == pointer.id => {
                // A lifted pen reports no pressure.
                let latest = self.editor.pointers.latest.unwrap_or(pointer);
                let pointer = Pointer { pressure: latest.pressure, ..pointer };
                self.pointer_move(pointer);
                self.deliver_move();
                let sample = self.sample(pointer);
                let pointers = &mut self.editor.pointers;
                let is_first_click = !sample.dragged && !sample.double;
                pointers.last_click = is_first_click.then_some((pointer.at, self.now));
                pointers.grip = Grip::Free;
                pointers.latest.take_if(|latest| latest.device == Device::Touch);
                let next = self.editor.gesture.take().and_then(|it| it.released(self, sample));
                self.go_on(next);
            }
            _ => {}
        }
    }

    /// The system takes back a touch that turned out to be a palm. A pen's ink is kept.
    pub fn pointer_cancel(&mut self, id: i32) {
        let pointers = &self.editor.pointers;
        match (&pointers.grip, pointers.latest) {
            (Grip::Tool(press), _) if press.pointer.id != id => {}
            (Grip::Tool(_), Some(latest)) if latest.device != Device::Touch => {
                self.pointer_up(latest)
            }
            (Grip::Tool(_), _) => self.stop_gesture(),
            _ => self.pointer_up(Pointer { id, ..Pointer::default() }),
        }
    }

    pub fn pointer_leave(&mut self) {
        if !self.editor.pointers.is_down() {
            self.editor.pointers.latest = None;
            self.editor.pointers.mark_moved();
        }
    }

    fn go_on(&mut self, next: tools::Next) {
        self.editor.gesture = next;
        if self.editor.gesture.is_none() {
            self.editor.guides.clear();
            self.editor.hover.target = None;
            self.editor.pointers.mark_moved();
            if self.editor.typing.is_none() {
                self.editor.draft.clear();
                self.client.preview(&[]);
                self.client.claim(&[]);
            }
        }
    }

    /// Takes back the last thing that an unfinished gesture did. Says whether there was one.
    pub fn undo_within_gesture(&mut self) -> bool {
        let Some(gesture) = self.editor.gesture.take() else { return false };
        let next = gesture.undone(self);
        self.editor.draft.clear();
        self.go_on(next);
        self.editor.pointers.mark_moved();
        true
    }

    /// Ends the gesture early. Its pointer is ignored until it is pressed again.
    pub fn stop_gesture(&mut self) {
        let pointers = &mut self.editor.pointers;
        if pointers.is_down() {
            pointers.grip = Grip::Free;
            pointers.latest.take_if(|latest| latest.device == Device::Touch);
        }
        if let Some(gesture) = self.editor.gesture.take() {
            gesture.stopped(self);
            self.go_on(None);
        }
    }

    pub fn wheel(&mut self, Wheel { at, delta, mode, modifiers }: Wheel) {
        let camera = self.editor.camera;
        let delta = match mode {
            0 => delta,
            1 => delta * 32.0,
            _ => delta * camera.size().height,
        };
        self.steer(if modifiers.command {
            // A pinch sends small steps, and a mouse's wheel a hundred pixels at a time.
            camera.zoomed_about(at, camera.zoom() * (-delta.y.clamp(-20.0, 20.0) / 100.0).exp())
        } else if modifiers.shift && delta.x == 0.0 {
            camera.panned(Vec2::new(-delta.y, 0.0))
        } else {
            camera.panned(-delta)
        });
    }

    pub fn resize(&mut self, size: Size) {
        let glide = self.editor.glide;
        self.look(self.editor.camera.resized(size));
        if let Some(glide) = glide {
            self.glide(glide.to.resized(size));
        }
    }

    pub fn context_click(&mut self, at: Point) {
        match self.editor.pointers.grip {
            // Some browsers report a finger or a pen that rests in mid-stroke this way.
            Grip::Tool(press) if press.pointer.device != Device::Mouse => {}
            Grip::Pan(_) => {}
            _ => self.open_menu(Pointer { at, ..Pointer::default() }),
        }
    }

    fn open_menu(&mut self, pointer: Pointer) {
        self.stop_gesture();
        self.finish_typing();
        tools::select_for_menu(self, self.sample(pointer));
        self.request(Request::ContextMenu(pointer.at));
    }

    /// Returns whether a held pointer is waiting on the clock.
    pub fn tick_pointers(&mut self) -> bool {
        let elapsed =
            self.now.abs_diff(std::mem::replace(&mut self.editor.pointers.ticked_at, self.now));
        let mut waiting = false;
        if let (Grip::Tool(press), Some(latest)) =
            (&self.editor.pointers.grip, self.editor.pointers.latest)
        {
            if press.dragged {
                waiting = self.scroll_at_edge(latest.at, elapsed.min(32) as f64);
            } else if latest.device != Device::Mouse && self.editor.tool == Tool::Select {
                waiting = true;
                if self.now.abs_diff(press.since) >= LONG_PRESS_MILLIS {
                    self.open_menu(latest);
                }
            }
        }
        // Someone else may have won the objects that are being dragged.
        self.editor.pointers.moved |=
            !self.editor.draft.is_empty() && self.client.claims().next().is_some();
        self.deliver_move();
        waiting
    }

    fn scroll_at_edge(&mut self, at: Point, millis: f64) -> bool {
        let camera = self.editor.camera;
        let past = |at: f64, side: f64| (EDGE - at).max(0.0) - (at - side + EDGE).max(0.0);
        let push = Vec2::new(past(at.x, camera.size().width), past(at.y, camera.size().height));
        let scrolls =
            push != Vec2::ZERO && self.editor.gesture.as_ref().is_some_and(|it| !it.traces());
        if scrolls {
            self.steer(
                camera.panned(push.normalize() * (push.hypot() / EDGE).min(2.0) * 0.6 * millis),
            );
        }
        scrolls
    }
}
