//! Other people's pointers, with their names. They are elements, so moving one repaints nothing.

use crate::app::{Board, Panel, changed};
use crate::browser::{dom, elements, time};
use crate::replay::{DANGER_ZONE, Replay};
use crate::widgets::avatar;
use client::Peer;
use kurbo::Point;
use protocol::board::PersonId;
use protocol::session::Seat;
use rustc_hash::FxHashMap;
use web_sys::HtmlElement;

elements! { cursor_template: Template, cursors }

/// More than this would hide the board.
const MAX_CURSORS: usize = 40;

struct Cursor {
    element: HtmlElement,
    position: [Replay; 2],
    placed_at: Option<Point>,
    label: Option<(Option<PersonId>, String)>,
}

impl Drop for Cursor {
    fn drop(&mut self) {
        self.element.remove();
    }
}

#[derive(Default)]
pub struct Cursors(FxHashMap<Seat, Cursor>);

pub fn mount() -> Cursors {
    UI.look_up();
    Cursors::default()
}

impl Panel for Cursors {
    fn refresh(&mut self, board: &mut Board) {
        let (camera, now) = (board.editor.camera(), time::precise());
        // Over a slide, followers see only the pointers of the presenter and whoever has the pen.
        let lesson = board.client.lesson();
        let presenter = lesson.presenter.as_ref().filter(|_| board.slides.is_following);
        let has_the_floor = |peer: &&Peer| match presenter.filter(|_| lesson.slide.is_some()) {
            Some((seat, _)) => {
                peer.seat == *seat
                    || lesson.rules.pen.as_ref().is_some_and(|pen| Some(pen.person) == peer.person)
            }
            None => true,
        };
        let in_view = board.client.peers().filter(has_the_floor).filter_map(|peer| {
            Some((peer, Point::from(peer.cursor?))).filter(|(_, at)| camera.view().contains(*at))
        });
        let mut before = std::mem::take(&mut self.0);
        let mut moving = false;
        for (peer, at) in in_view.take(MAX_CURSORS) {
            let mut cursor = before.remove(&peer.seat).unwrap_or_else(|| Cursor {
                element: dom::append_template(&UI.cursors, &UI.cursor_template),
                position: [at.x, at.y].map(|value| Replay::new(value, now)),
                placed_at: None,
                label: None,
            });
            if board.client.is_near(peer, DANGER_ZONE / camera.zoom()) {
                cursor.position = [at.x, at.y].map(|value| Replay::new(value, now));
            }
            let [x, y] = &mut cursor.position;
            let shown = camera.screen_point(Point::new(x.follow(at.x, now), y.follow(at.y, now)));
            moving |= x.is_moving(now) || y.is_moving(now);
            if changed(&mut cursor.placed_at, shown) {
                let transform = format!("translate({}px, {}px)", shown.x.round(), shown.y.round());
                dom::set_style(&cursor.element, "transform", &transform);
            }
            if changed(&mut cursor.label, (peer.person, peer.name.clone())) {
                let label = dom::find(&cursor.element, "span");
                let color = peer.person.map_or("gray", avatar::color);
                dom::set_style(&cursor.element, "--person", color);
                dom::set_text(&label, &peer.name);
                dom::set_shown(&label, !peer.name.is_empty());
            }
            self.0.insert(peer.seat, cursor);
        }
        if moving {
            board.request_frame();
        }
    }
}
