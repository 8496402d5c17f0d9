//! What the person is in the middle of: a gesture or typing, and never both.

use crate::context::{Context, Deferred};
use crate::pointers::Pointers;
use crate::taps::Taps;
use crate::typing::TextEditor;
use crate::{Pointer, Request, navigate, tools};
use kurbo::{Point, Rect};
use protocol::board::Change;

#[derive(Default)]
pub struct Interaction {
    pub pointers: Pointers,
    pub taps: Taps,
    pub text: TextEditor,
    /// Where the last paste was aimed, and how many went there before it.
    pub last_paste: Option<(Point, f64)>,
}

impl Interaction {
    /// Ends whichever is going on, to make way for something else.
    pub fn finish(&mut self, cx: &mut Context) {
        self.pointers.stop_gesture(cx);
        self.text.finish(cx);
    }

    pub fn press(&mut self, cx: &mut Context, pointer: Pointer) {
        if self.pointers.press(cx, pointer) {
            // The press may have ended another whose release was lost, and that may open a text.
            self.run_deferred(cx);
            self.text.finish(cx);
            self.pointers.begin(cx, pointer);
        }
    }

    pub fn right_click(&mut self, cx: &mut Context, at: Point) {
        if self.pointers.allows_menu() {
            self.open_menu(cx, Pointer { at, ..Pointer::default() });
        }
    }

    fn open_menu(&mut self, cx: &mut Context, pointer: Pointer) {
        self.finish(cx);
        tools::select_for_menu(cx, self.pointers.sample(cx, pointer));
        cx.request(Request::ContextMenu(pointer.at));
    }

    /// Returns whether anything is waiting on the clock.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        if let Some(pointer) = self.pointers.long_press(cx) {
            self.open_menu(cx, pointer);
        }
        let is_waiting = self.pointers.tick(cx) | self.text.tick(cx);
        cx.state.began_writable &= self.pointers.has_gesture() || self.text.is_open();
        is_waiting
    }

    pub fn run_deferred(&mut self, cx: &mut Context) {
        while let Some(work) = cx.effects.deferred.pop_front() {
            match work {
                Deferred::TypeIn { id, step } => self.text.start(cx, id, step),
                Deferred::TypeNew(change) => self.text.start_new(cx, change),
                Deferred::Import { changes, area } => self.import(cx, changes, area),
                Deferred::Click(_) if self.pointers.has_gesture() => {}
                Deferred::Click(object) => cx.select(object),
            }
        }
    }

    fn import(&mut self, cx: &mut Context, changes: Vec<Change>, area: Rect) {
        // An answer may find the person at something else.
        let is_busy = self.pointers.is_down();
        if !is_busy {
            self.finish(cx);
        }
        cx.state.began_writable = true;
        let ids: Vec<_> = changes.iter().map(Change::id).collect();
        if cx.commit_exactly(None, changes) && !is_busy {
            cx.pick_up(ids);
            navigate::show_whole(cx, area);
        }
    }
}
