//! Decides what each pointer is for: the tool, a pan, a pinch, or nothing, as a palm is.

use crate::context::Context;
use crate::tools::{self, Next, Sample};
use crate::{Button, Device, Modifiers, Pointer, Tool};
use kurbo::{Point, Vec2};
use protocol::board::Millis;
use std::mem::take;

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
pub struct Pointers {
    /// Space makes any drag a pan.
    pub space_held: bool,
    grip: Grip,
    /// The latest from the pointer that hovers or works the tool.
    pub latest: Option<Pointer>,
    /// It may outlive its press, as a line that is drawn click by click does.
    pub gesture: Next,
    /// Where and when, if a second click could still make it a double.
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
    pub fn has_gesture(&self) -> bool {
        self.gesture.is_some()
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
    pub fn set_modifiers(&mut self, cx: &mut Context, modifiers: Modifiers) {
        if let Some(latest) = self.latest.as_mut().filter(|latest| latest.modifiers != modifiers) {
            latest.modifiers = modifiers;
            cx.state.hover.is_stale = true;
        }
    }

    pub fn sample(&self, cx: &Context, pointer: Pointer) -> Sample {
        let press = match self.grip {
            Grip::Tool(press) => Some(press),
            _ => None,
        };
        Sample {
            at: cx.camera().board_point(pointer.at),
            screen: pointer.at,
            device: pointer.device,
            pressure: (pointer.device == Device::Pen).then_some(pointer.pressure),
            held: pointer.modifiers,
            reach: cx.pixels(if pointer.device == Device::Touch { 14.0 } else { 7.0 }),
            dragged: press.is_some_and(|press| press.dragged),
            double: press.is_some_and(|press| press.double),
        }
    }

    fn note_pen(&mut self, cx: &mut Context, pointer: Pointer) {
        if pointer.device == Device::Pen {
            let settings = &mut cx.state.settings;
            settings.pen_mode |= !std::mem::replace(&mut settings.pen_seen, true);
            self.pen_near_at = Some(cx.now);
        }
    }

    /// Returns whether the press is for the tool, and should [begin](Self::begin) a gesture.
    pub fn press(&mut self, cx: &mut Context, pointer: Pointer) -> bool {
        self.note_pen(cx, pointer);
        if pointer.button == Button::Other || !self.make_way_for(cx, pointer) {
            return false;
        }
        cx.state.viewport.stop();
        cx.state.selection.walk_ended = false;
        // A viewer has no toolbar: a drag pans, and Shift selects, for copying or exporting.
        let is_viewer = !cx.client.may_write();
        let looks_only = is_viewer && !pointer.modifiers.shift;
        let pans = pointer.button == Button::Middle
            || self.space_held
            || cx.state.tool == Tool::Hand
            || (cx.state.settings.pen_mode && pointer.device == Device::Touch);
        if pans || looks_only {
            if !pans {
                cx.state.selection.ids.clear();
            }
            self.grip = Grip::Pan(Pan::new(vec![pointer]));
            return false;
        }
        let double = self.last_click.take().is_some_and(|(at, then)| {
            cx.now.abs_diff(then) < DOUBLE_CLICK_MILLIS
                && at.distance(pointer.at) < 2.0 * slop(pointer.device)
        });
        self.grip = Grip::Tool(Press { pointer, since: cx.now, dragged: false, double });
        self.latest = Some(pointer);
        true
    }

    pub fn begin(&mut self, cx: &mut Context, pointer: Pointer) {
        let (sample, is_viewer) = (self.sample(cx, pointer), !cx.client.may_write());
        cx.client.point_at(sample.at.x, sample.at.y);
        cx.state.began_writable = !is_viewer;
        let next = match self.gesture.take() {
            Some(gesture) => gesture.pressed(cx, sample),
            None if is_viewer => tools::begin(cx, Tool::Select, sample),
            None if pointer.button == Button::Eraser => tools::begin(cx, Tool::Eraser, sample),
            None => tools::begin(cx, cx.state.tool, sample),
        };
        self.set_gesture(cx, next);
    }

    /// Settles whatever other pointers are doing. Returns whether this one is free to start.
    fn make_way_for(&mut self, cx: &mut Context, pointer: Pointer) -> bool {
        let is_touch = pointer.device == Device::Touch;
        let pen_is_near = self.pen_near_at.is_some_and(|at| cx.now.abs_diff(at) < PALM_MILLIS);
        if is_touch && cx.state.settings.pen_mode && pen_is_near {
            return false;
        }
        match &mut self.grip {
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
                let first = self.latest.unwrap_or(press.pointer);
                let by_touch = press.pointer.device == Device::Touch;
                if is_touch && !by_touch {
                    return false;
                }
                let meant = press.dragged && cx.now.abs_diff(press.since) > PINCH_MILLIS;
                // Otherwise the release was lost, and what was drawn must not be.
                if by_touch && !(is_touch && meant) {
                    self.stop_gesture(cx);
                } else {
                    self.release(cx, first);
                }
                if is_touch {
                    self.grip = Grip::Pan(Pan::new(vec![first, pointer]));
                }
                !is_touch
            }
        }
    }

    pub fn move_to(&mut self, cx: &mut Context, pointer: Pointer) {
        if pointer.device == Device::Pen {
            self.pen_near_at = Some(cx.now);
        }
        match &mut self.grip {
            Grip::Pan(_) => return self.pan(cx, pointer),
            Grip::Tool(press) if press.pointer.id == pointer.id => {
                press.dragged |= press.pointer.at.distance(pointer.at) > slop(pointer.device);
            }
            Grip::Free if pointer.device != Device::Touch => {}
            _ => return,
        }
        (self.latest, cx.state.hover.is_stale) = (Some(pointer), true);
        // The other gestures need only the last sample of each frame.
        if self.gesture.as_ref().is_some_and(|gesture| gesture.traces()) {
            self.deliver_move(cx);
        }
    }

    fn pan(&mut self, cx: &mut Context, pointer: Pointer) {
        let Grip::Pan(pan) = &mut self.grip else { return };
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
        let elapsed = cx.now.abs_diff(pan.speed.1).clamp(4, 100) as f64;
        pan.speed = (pan.speed.0.lerp((to - from) / elapsed, 0.5), cx.now);
        let camera = cx.camera().panned(to - from);
        self.latest = (pointer.device != Device::Touch).then_some(pointer);
        cx.state.viewport.steer(camera.zoomed_about(to, camera.zoom() * new_spread / spread));
    }

    /// Tells the gesture, or else the hover, where the pointer has got to.
    fn deliver_move(&mut self, cx: &mut Context) {
        let is_stale = take(&mut cx.state.hover.is_stale) | take(&mut cx.state.viewport.has_moved);
        if !is_stale || matches!(self.grip, Grip::Pan(_)) {
            return;
        }
        let sample = self.latest.map(|pointer| self.sample(cx, pointer));
        if let Some(sample) = sample {
            cx.client.point_at(sample.at.x, sample.at.y);
        }
        match (sample, self.gesture.take()) {
            (Some(sample), Some(gesture)) => {
                let next = gesture.moved(cx, sample);
                self.set_gesture(cx, next);
            }
            (None, Some(gesture)) => self.gesture = Some(gesture),
            (_, None) => tools::hover(cx, sample),
        }
    }

    pub fn release(&mut self, cx: &mut Context, pointer: Pointer) {
        self.note_pen(cx, pointer);
        match &mut self.grip {
            Grip::Pan(pan) if pan.pointers.iter().any(|known| known.id == pointer.id) => {
                let (speed, measured) = take(&mut pan.speed);
                pan.pointers.retain(|known| known.id != pointer.id);
                if pan.pointers.is_empty() {
                    self.grip = Grip::Free;
                    let flicked = speed.hypot() > 0.3 && cx.now.abs_diff(measured) < 50;
                    if flicked && pointer.device == Device::Touch {
                        let to = cx.camera().panned(speed * FLICK_MILLIS);
                        cx.state.viewport.glide(to, cx.now);
                    }
                }
            }
            Grip::Tool(press) if press.pointer.id == pointer.id => {
                // A lifted pen reports no pressure.
                let latest = self.latest.unwrap_or(pointer);
                let pointer = Pointer { pressure: latest.pressure, ..pointer };
                self.move_to(cx, pointer);
                self.deliver_move(cx);
                let sample = self.sample(cx, pointer);

                let is_first_click = !sample.dragged && !sample.double;
                self.last_click = is_first_click.then_some((pointer.at, cx.now));
                self.let_go();
                let next = self.gesture.take().and_then(|it| it.released(cx, sample));
                self.set_gesture(cx, next);
            }
            _ => {}
        }
    }

    /// The system takes back a touch that turned out to be a palm. A pen's ink is kept.
    pub fn cancel(&mut self, cx: &mut Context, id: i32) {
        match (&self.grip, self.latest) {
            (Grip::Tool(press), _) if press.pointer.id != id => {}
            (Grip::Tool(_), Some(latest)) if latest.device != Device::Touch => {
                self.release(cx, latest)
            }
            (Grip::Tool(_), _) => self.stop_gesture(cx),
            _ => self.release(cx, Pointer { id, ..Pointer::default() }),
        }
    }

    pub fn leave(&mut self, cx: &mut Context) {
        if !self.is_down() {
            self.latest = None;
            cx.state.hover.is_stale = true;
        }
    }

    /// A lifted finger is nowhere, while a mouse or a pen still hovers.
    fn let_go(&mut self) {
        self.grip = Grip::Free;
        self.latest.take_if(|latest| latest.device == Device::Touch);
    }

    fn set_gesture(&mut self, cx: &mut Context, next: Next) {
        self.gesture = next;
        if self.gesture.is_none() {
            cx.state.guides.clear();
            cx.state.hover.target = None;
            cx.state.hover.is_stale = true;
            cx.clear_draft();
        }
    }

    /// Takes back the last thing that an unfinished gesture did. Says whether there was one.
    pub fn undo_within_gesture(&mut self, cx: &mut Context) -> bool {
        let Some(gesture) = self.gesture.take() else { return false };
        let next = gesture.undone(cx);
        cx.state.draft.clear();
        self.set_gesture(cx, next);
        cx.state.hover.is_stale = true;
        true
    }

    /// Ends the gesture early. Its pointer is ignored until it is pressed again.
    pub fn stop_gesture(&mut self, cx: &mut Context) {
        if self.is_down() {
            self.let_go();
        }
        if let Some(gesture) = self.gesture.take() {
            gesture.stopped(cx);
            self.set_gesture(cx, None);
        }
    }

    fn scroll_at_edge(&mut self, cx: &mut Context, at: Point, millis: f64) -> bool {
        let camera = cx.camera();
        let past = |at: f64, side: f64| (EDGE - at).max(0.0) - (at - side + EDGE).max(0.0);
        let push = Vec2::new(past(at.x, camera.size().width), past(at.y, camera.size().height));
        let scrolls = push != Vec2::ZERO && self.gesture.as_ref().is_some_and(|it| !it.traces());
        if scrolls {
            cx.state.viewport.steer(
                camera.panned(push.normalize() * (push.hypot() / EDGE).min(2.0) * 0.6 * millis),
            );
        }
        scrolls
    }

    /// Some browsers report a finger or a pen that rests in mid-stroke as a right click.
    pub fn allows_menu(&self) -> bool {
        match self.grip {
            Grip::Free => true,
            Grip::Tool(press) => press.pointer.device == Device::Mouse,
            Grip::Pan(_) => false,
        }
    }

    /// When the finger or pen that rests on the select tool went down.
    fn resting_since(&self, cx: &Context) -> Option<Millis> {
        let Grip::Tool(press) = self.grip else { return None };
        let rests = !press.dragged && press.pointer.device != Device::Mouse;
        (rests && cx.state.tool == Tool::Select).then_some(press.since)
    }

    pub fn long_press(&self, cx: &Context) -> Option<Pointer> {
        let since = self.resting_since(cx)?;
        self.latest.filter(|_| cx.now.abs_diff(since) >= LONG_PRESS_MILLIS)
    }

    /// Returns whether a held pointer is waiting on the clock.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        let elapsed = cx.now.abs_diff(std::mem::replace(&mut self.ticked_at, cx.now));
        let waiting = match (&self.grip, self.latest) {
            (Grip::Tool(press), Some(latest)) if press.dragged => {
                self.scroll_at_edge(cx, latest.at, elapsed.min(32) as f64)
            }
            _ => self.resting_since(cx).is_some(),
        };
        // Someone else may have won the objects that are being dragged.
        cx.state.hover.is_stale |=
            !cx.state.draft.is_empty() && cx.client.claims().next().is_some();
        self.deliver_move(cx);
        waiting | (self.is_down() && self.gesture.as_mut().is_some_and(|it| it.tick(cx)))
    }
}
