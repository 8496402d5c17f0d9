//! What the minimap and the X-ray's map share: the board's outline, and a small canvas to draw it on.

use crate::app::Board;
use crate::browser::dom;
use crate::render::{Canvas, color_of};
use crate::widgets::avatar;
use client::{Client, Event};
use drawing::Theme;
use drawing::geometry::rect_of;
use editor::{Camera, Paint};
use kurbo::{Affine, Circle, Point, Rect, Shape, Size};
use protocol::board::Millis;
use protocol::board::style::Color;
use protocol::region::Bounds;
use protocol::session::{Answer, Query};
use web_sys::HtmlCanvasElement;

/// Even the largest outline then costs under a kilobyte a second.
const REFRESH_MS: Millis = 5000;
const REFRESH_MS_PER_PATCH: Millis = 25;
const AFTER_OWN_EDIT_MS: Millis = 800;

/// Where the whole board's content is, by the relay's summary.
#[derive(Default)]
pub struct Outline {
    pub bounds: Option<Bounds>,
    patches: Vec<(Bounds, u64)>,
    due_at: Millis,
}

impl Outline {
    /// Call it only while the outline is on screen.
    pub fn keep_fresh(&mut self, client: &mut Client) {
        if self.due_at <= client.now() && client.seat().is_some() {
            self.due_at = client.now() + REFRESH_MS;
            client.ask(Query::Extent);
        }
    }

    /// Takes the answers to anyone's question, so two maps cost no more than one.
    pub fn handle_event(&mut self, now: Millis, event: &Event) {
        match event {
            Event::Answer { answer: Answer::Extent { bounds, patches }, .. } => {
                (self.bounds, self.patches) = (*bounds, patches.clone());
                self.due_at = now + REFRESH_MS + REFRESH_MS_PER_PATCH * patches.len() as Millis;
            }
            Event::Keep(_) if self.patches.len() < 100 => {
                self.due_at = self.due_at.min(now + AFTER_OWN_EDIT_MS);
            }
            _ => {}
        }
    }
}

/// A canvas that is drawn on in CSS pixels, through a camera of its own.
pub struct Map {
    pub canvas: Canvas,
    pub camera: Camera,
    pub theme: Theme,
}

impl Map {
    pub fn new(element: &HtmlCanvasElement) -> Self {
        let canvas = Canvas::of(element.clone(), false);
        Self { canvas, camera: Camera::new(Size::ZERO), theme: Theme::Light }
    }

    /// Blanks the map, and fits it to its element.
    pub fn begin(&mut self, theme: Theme) {
        let element = &self.canvas.element;
        let size = Size::new(element.client_width().into(), element.client_height().into());
        let density = dom::window().device_pixel_ratio().min(2.0);
        self.canvas.resize((size * density).round());
        self.canvas.clear();
        self.canvas.set_transform(Affine::scale(density));
        (self.camera, self.theme) = (self.camera.resized(size), theme);
    }

    pub fn look_at(&mut self, area: Rect) {
        let size = self.camera.size();
        let zoom = (size.width / area.width()).min(size.height / area.height());
        self.camera = self.camera.at(area.center(), zoom);
    }

    /// A part of the board on the map, at least `least` pixels across and cut off just outside it.
    pub fn rect(&self, area: Rect, least: f64) -> Rect {
        let size = area.size() * self.camera.zoom();
        let size = Size::new(size.width.max(least), size.height.max(least));
        let edges = self.camera.size().to_rect().inset(8.0);
        Rect::from_center_size(self.camera.screen_point(area.center()), size).intersect(edges)
    }

    pub fn dot(&self, at: Point, radius: f64) -> kurbo::BezPath {
        Circle::new(self.camera.screen_point(at), radius).to_path(0.1)
    }

    /// The denser a patch, the darker.
    pub fn draw_content(&self, outline: &Outline, strength: f64) {
        let density = |&(bounds, count): &(Bounds, u64)| {
            count as f64 / self.rect_size(bounds).area().max(9.0)
        };
        let densest = outline.patches.iter().map(density).fold(f64::MIN_POSITIVE, f64::max);
        let ink = self.theme.color(Color(0x3c4a_4700)).0;
        for patch in &outline.patches {
            let alpha = strength * (0.2 + 0.8 * (density(patch) / densest).sqrt());
            let color = Color(ink | (255.0 * alpha) as u32);
            self.canvas.fill_rect(self.rect(rect_of(patch.0), 2.0).round(), &color.to_string());
        }
    }

    fn rect_size(&self, bounds: Bounds) -> Size {
        rect_of(bounds).size() * self.camera.zoom()
    }

    pub fn draw_people(&self, client: &Client) {
        let paper = self.theme.paper().to_string();
        for member in client.roster().1.iter().filter(|member| Some(member.seat) != client.seat()) {
            let dot = self.dot(rect_of(member.viewport).center(), 3.5);
            self.canvas.stroke(&dot, &paper, 2.5, None);
            self.canvas.fill(&dot, avatar::color(member.person));
        }
    }

    /// Outlines what this person's window shows, and returns that on the map.
    pub fn draw_window(&self, board: &Board, color: Color) -> Rect {
        let window = self.rect(board.editor.camera().view(), 7.0);
        let path = window.to_rounded_rect(2.0).to_path(0.1);
        self.canvas.stroke(&path, &color_of(Paint::Paper, self.theme).to_string(), 4.0, None);
        self.canvas.stroke(&path, &color.to_string(), 2.0, None);
        window
    }
}
