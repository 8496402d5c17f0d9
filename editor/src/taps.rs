//! A tap with two fingers undoes, and one with three redoes.

use crate::{Command, Device, Input};
use kurbo::Point;
use protocol::board::Millis;

/// From the first finger's landing to the last one's lifting.
const TAP_MILLIS: Millis = 350;
/// In pixels. Fingers that travel further are panning or pinching.
const SLOP: f64 = 10.0;
/// Touches this soon after a pen was near are the hand that holds it.
const PALM_MILLIS: Millis = 500;
const MOST_FINGERS: usize = 3;

#[derive(Default)]
pub struct Taps {
    /// The fingers that are down, and where each landed.
    down: Vec<(i32, Point)>,
    /// When the first landed and how many have, for as long as this may be a tap.
    tap: Option<(Millis, usize)>,
    pen_near_at: Option<Millis>,
}

impl Taps {
    /// Gives the command of a tap that this input ends.
    pub fn watch(&mut self, input: &Input, now: Millis) -> Option<Command> {
        match *input {
            Input::PointerDown(it) | Input::PointerMove(it) | Input::PointerUp(it)
                if it.device != Device::Touch =>
            {
                self.pen_near_at = self.pen_near_at.max((it.device == Device::Pen).then_some(now));
                self.tap = None;
            }
            Input::PointerDown(finger) => self.land(finger.id, finger.at, now),
            Input::PointerMove(finger) => {
                let has_left =
                    |&(id, at): &(i32, Point)| id == finger.id && at.distance(finger.at) > SLOP;
                self.tap.take_if(|_| self.down.iter().any(has_left));
            }
            Input::PointerUp(finger) => return self.lift(finger.id, now),
            Input::PointerCancel(id) => {
                self.tap = None;
                self.lift(id, now);
            }
            Input::Blur => (self.tap, self.down) = Default::default(),
            _ => {}
        }
        None
    }

    fn land(&mut self, id: i32, at: Point, now: Millis) {
        let is_palm = self.pen_near_at.is_some_and(|then| now.abs_diff(then) < PALM_MILLIS);
        self.down.retain(|finger| finger.0 != id);
        self.tap = match self.tap {
            _ if self.down.is_empty() => (!is_palm).then_some((now, 1)),
            tap => tap.map(|(since, count)| (since, count + 1)),
        };
        // A lift can be lost, and mustn't leave a finger here for ever.
        if self.down.len() > MOST_FINGERS {
            self.down.clear();
        }
        self.down.push((id, at));
    }

    fn lift(&mut self, id: i32, now: Millis) -> Option<Command> {
        self.down.retain(|finger| finger.0 != id);
        match self.tap.take_if(|_| self.down.is_empty())? {
            (since, _) if now.abs_diff(since) > TAP_MILLIS => None,
            (_, 2) => Some(Command::Undo),
            (_, MOST_FINGERS) => Some(Command::Redo),
            _ => None,
        }
    }
}
