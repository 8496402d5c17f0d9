//! A small picture of one slide. The page paints it from objects, just as it does the board, so it
//! shows no more than this link may see.

use crate::app::Board;
use crate::browser::dom;
use crate::raster::Lens;
use crate::render::Canvas;
use client::{Client, Event};
use drawing::geometry::extent;
use editor::Camera;
use kurbo::Size;
use protocol::board::{Millis, Object, ObjectId};
use protocol::region::Bounds;
use protocol::session::{Answer, Query};
use rustc_hash::FxHashSet;
use web_sys::HtmlCanvasElement;

/// In CSS pixels. slides.css has the same.
pub const SIZE: Size = Size::new(128.0, 72.0);
/// Of a fuller slide, the lowest are painted.
const MAX_OBJECTS: usize = 2000;
const REPAINT_MS: Millis = 400;
/// A slide that is only scrolled past isn't fetched.
const LINGER_MS: Millis = 120;

pub struct Thumbnail {
    canvas: Canvas,
    area: Bounds,
    /// What is on the slide. The cache may hold more that has since been deleted.
    objects: FxHashSet<ObjectId>,
    asked: Option<u32>,
    made_at: Millis,
    answered_at: Option<Millis>,
    checked_at: Millis,
    painted: Option<u64>,
}

impl Thumbnail {
    pub fn new(canvas: HtmlCanvasElement, client: &Client, area: Bounds) -> Self {
        Self {
            canvas: Canvas::of(canvas, false),
            area,
            objects: client.objects_in(area).into_iter().map(Object::id).collect(),
            asked: None,
            made_at: client.now(),
            answered_at: None,
            checked_at: 0,
            painted: None,
        }
    }

    pub fn area(&self) -> Bounds {
        self.area
    }

    pub fn is_fetching(&self) -> bool {
        self.asked.is_some()
    }

    /// Asks what is on the slide, unless that is known or was said less than `max_age` ago. Returns
    /// whether it asked.
    pub fn fetch(&mut self, client: &mut Client, max_age: Millis) -> bool {
        let is_due = match self.answered_at {
            Some(at) => client.now().abs_diff(at) >= max_age,
            None => client.now().abs_diff(self.made_at) >= LINGER_MS,
        };
        let asks = is_due
            && self.asked.is_none()
            && client.seat().is_some()
            && !client.holds_all_in(self.area);
        if asks {
            self.asked = Some(client.ask(Query::Within { area: self.area }));
        }
        asks
    }

    pub fn handle_event(&mut self, client: &Client, event: &Event) {
        match event {
            Event::Changed { id, after: Some(area), .. } if area.intersects(self.area) => {
                self.objects.insert(*id);
            }
            Event::Repaint(area) if area.intersects(self.area) => {
                self.objects.extend(client.objects_in(self.area).into_iter().map(Object::id));
            }
            Event::Answer { number, answer } if self.asked == Some(*number) => {
                (self.asked, self.answered_at, self.checked_at) = (None, Some(client.now()), 0);
                if let Answer::Objects { ids, .. } = answer {
                    self.objects = ids.iter().copied().collect();
                    self.objects.extend(client.unsaved_work().map(Object::id));
                }
            }
            _ => {}
        }
    }

    /// Paints it again if it would look different. Returns whether it was time to check.
    pub fn refresh(&mut self, board: &mut Board, frame: ObjectId) -> bool {
        let Board { client, renderer, .. } = board;
        let is_due = client.now().abs_diff(self.checked_at) >= REPAINT_MS;
        let Some(area) = client.object(frame).filter(|_| is_due).map(extent) else { return false };
        self.checked_at = client.now();
        let is_here = |it: &&Object| it.bounds().is_some_and(|own| own.intersects(self.area));
        self.objects.insert(frame);
        self.objects.retain(|&id| client.object(id).filter(is_here).is_some());
        let mut objects =
            Vec::from_iter(self.objects.iter().filter_map(|&id| client.object(id).cloned()));
        objects.sort_by_cached_key(Object::paint_order);
        objects.truncate(MAX_OBJECTS);

        let zoom = (SIZE.width / area.width()).min(SIZE.height / area.height());
        let camera = Camera::new((area.size() * zoom).round()).at(area.center(), zoom);
        let lens = Lens::new(camera, dom::window().device_pixel_ratio());
        renderer.paint_small(client, (&self.canvas, &mut self.painted), lens, &objects);
        true
    }
}
