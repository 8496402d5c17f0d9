//! Shows a presented slide without its neighbours, and fetches the next slide ahead.

use crate::app::{App, Board, Panel, changed};
use crate::browser::location::is_projector;
use crate::browser::{dom, elements, leak};
use crate::slides::surroundings;
use client::Event;
use drawing::geometry::{extent, rect_of};
use kurbo::{Point, Rect};
use protocol::board::{Millis, Object};
use protocol::region::Bounds;
use std::cell::Cell;

elements! { board_page }

const FETCH_AHEAD_MS: Millis = 250;
/// How long a projector's button stays after the pointer has moved.
const POINTER_RESTS_MS: Millis = 2500;

pub struct Alone {
    /// The slide and the version of the list that `free` is for.
    basis: Option<(Option<Bounds>, u32)>,
    free: Option<Rect>,
    /// The slide beside which this person has put something, which must not be hidden from them.
    written_on: Option<Bounds>,
    shown: Option<Option<[i32; 4]>>,
    fetched_at: Millis,
    /// Where in the window the pointer last was, and when.
    pointer: &'static Cell<(Point, Millis)>,
    is_bare: Option<bool>,
}

pub fn mount(app: App) -> Alone {
    UI.look_up();
    let pointer = leak(Cell::default());
    for name in ["pointermove", "pointerdown"] {
        app.on(&UI.board_page, name, move |app, event: web_sys::MouseEvent| {
            pointer.set((dom::client_point(&event), app.read(Board::now)));
        });
    }
    let (basis, free, written_on, shown, fetched_at, is_bare) = Default::default();
    Alone { basis, free, written_on, shown, fetched_at, pointer, is_bare }
}

/// The slide that this window shows in a lesson.
fn presented(board: &Board) -> Option<Bounds> {
    let lesson = board.client.lesson();
    let frame = lesson.slide?.frame;
    (lesson.presenting || board.slides.is_following || is_projector()).then_some(frame)
}

impl Alone {
    fn hide_neighbours(&mut self, board: &Board) {
        let slide = presented(board);
        self.written_on.take_if(|written_on| Some(*written_on) != slide);
        if changed(&mut self.basis, (slide, board.slides.version)) {
            self.free = slide.map(|slide| {
                let seen = || board.slides.seen(&board.client);
                let own = seen().find(|it| it.bounds() == Some(slide));
                let others = seen().filter_map(Object::bounds).map(rect_of);
                surroundings(own.map_or(rect_of(slide), extent), others)
            });
        }
        let (camera, (pointer, pointed_at)) = (board.editor.camera(), self.pointer.get());
        let has_strayed = self.free.is_some_and(|free| !free.contains(camera.board_point(pointer)));
        if has_strayed && board.editor.is_busy() {
            self.written_on = slide;
        }
        let insets = self.free.filter(|_| self.written_on.is_none()).map(|free| {
            let free = free.intersect(camera.view());
            let first = camera.screen_point(free.origin());
            let (last, size) = (camera.screen_point(Point::new(free.x1, free.y1)), camera.size());
            [first.y, size.width - last.x, size.height - last.y, first.x]
                .map(|it| it.round() as i32)
        });
        if changed(&mut self.shown, insets) {
            let clip = insets.map_or("none".into(), |[top, right, bottom, left]| {
                format!("inset({top}px {right}px {bottom}px {left}px)")
            });
            dom::set_style(&UI.board_page, "--slide-clip", &clip);
        }
        let is_bare = slide.is_some() && board.now().abs_diff(pointed_at) > POINTER_RESTS_MS;
        if changed(&mut self.is_bare, is_bare) {
            dom::set_class(&UI.board_page, "bare-slide", is_bare);
        }
    }
}

impl Panel for Alone {
    fn refresh(&mut self, board: &mut Board) {
        self.hide_neighbours(board);
        // The slide in view has the line to itself until it is drawn.
        if let Some(next) = board.client.lesson().slide.and_then(|slide| slide.next)
            && board.now().abs_diff(self.fetched_at) >= FETCH_AHEAD_MS
            && !board.is_loading()
        {
            self.fetched_at = board.now();
            board.renderer.fetch_ahead(&board.client, next);
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        if let Event::Changed { after: Some(area), remote: false, .. } = *event
            && self.free.is_some_and(|free| !free.contains_rect(rect_of(area)))
        {
            self.written_on = presented(board);
        }
    }
}
