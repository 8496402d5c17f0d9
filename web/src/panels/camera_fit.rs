//! Holds the window on an area of the board, in the part of it that no control covers.

use crate::app::Board;
use crate::widgets::layout;
use drawing::geometry::rect_of;
use editor::{Camera, Command};
use kurbo::{Point, Rect};
use protocol::board::Millis;
use protocol::region::Bounds;

/// A glide is over well within this time.
const GLIDE_OVER_MS: Millis = 500;
/// Reading the layout is too dear to do in every frame.
const LAYOUT_CHECK_MS: Millis = 180;
/// A bar that appears doesn't move the paper of someone who has paused for less than this.
const BETWEEN_STROKES_MS: Millis = 2000;
/// When a control goes, the board moves only if the area can grow by this much.
const WORTH_GROWING: f64 = 1.25;
/// Pixels for a frame's name, which is above it.
const NAME_HEIGHT: f64 = 10.0;

/// An area that the window was fitted to.
struct Target {
    area: Bounds,
    camera: Camera,
    at: Millis,
    checked_at: Millis,
}

#[derive(Default)]
pub struct CameraFit {
    /// A projector has no controls to keep clear of.
    fills_window: bool,
    /// Until the page has loaded there is nothing to glide from.
    has_loaded: bool,
    /// When this person was last drawing, dragging or typing.
    busy_at: Millis,
    target: Option<Target>,
}

impl CameraFit {
    pub fn new(fills_window: bool) -> Self {
        Self { fills_window, ..Self::default() }
    }

    pub fn release(&mut self) {
        self.target = None;
    }

    /// Goes to an area, and afterwards moves it aside for controls that appear. It jumps to a slide,
    /// since a glide would show, and fetch, every slide on the way.
    pub fn hold(&mut self, board: &mut Board, area: Option<Bounds>, is_slide: bool) {
        self.has_loaded |= !board.is_loading();
        let Some(area) = area else { return self.release() };
        // Moving the paper under someone's pen would spoil their stroke.
        if board.editor.is_busy() {
            self.busy_at = board.now();
            return;
        }
        let (window, now) = (board.editor.camera(), board.now());
        let fitted = || fit(window, rect_of(area), self.fills_window);
        let target =
            self.target.as_mut().filter(|a| a.area == area && a.camera.size() == window.size());
        let jumps = is_slide && target.is_none();
        let camera = match target {
            None => fitted(),
            Some(_) if now.abs_diff(self.busy_at) < BETWEEN_STROKES_MS => return,
            Some(target) if now.abs_diff(target.checked_at) < LAYOUT_CHECK_MS => return,
            Some(target) => {
                target.checked_at = now;
                let best = fitted();
                let can_grow = best.zoom() > target.camera.zoom() * WORTH_GROWING;
                if best == target.camera || !can_grow && is_clear(target.camera, rect_of(area)) {
                    return;
                }
                best
            }
        };
        let (centre, zoom) = (camera.centre(), camera.zoom());
        board.run(match self.has_loaded && !jumps {
            true => Command::GlideTo { centre, zoom },
            false => Command::JumpTo { centre, zoom },
        });
        self.target = Some(Target { area, camera, at: now, checked_at: now });
    }

    /// Goes at once to where the window is gliding.
    pub fn finish_glide(&self, board: &mut Board) {
        if let Some(target) =
            self.target.as_ref().filter(|target| target.camera != board.editor.camera())
        {
            board.run(Command::JumpTo {
                centre: target.camera.centre(),
                zoom: target.camera.zoom(),
            });
        }
    }

    /// Whether something else, such as search or the minimap, has moved the window. Ask in a frame:
    /// only then is a glide sure to have run.
    pub fn has_strayed(&self, board: &Board) -> bool {
        let camera = board.editor.camera();
        self.target.as_ref().is_some_and(|target| {
            let off = camera.screen_point(target.camera.centre()).distance(camera.screen_centre());
            board.now().abs_diff(target.at) > GLIDE_OVER_MS && off > 2.0
        })
    }
}

/// Shows an area as large as it can be, and then as near to the window's middle.
pub fn fit(camera: Camera, area: Rect, fills_window: bool) -> Camera {
    let room = match fills_window {
        true => camera.size().to_rect(),
        false => layout::largest_for(area.size()).inset((0.0, -NAME_HEIGHT, 0.0, 0.0)),
    };
    let zoom = (room.width() / area.width()).min(room.height() / area.height());
    let zoom = camera.at(area.center(), zoom).zoom();
    let (half, middle) = (area.size() * zoom / 2.0, camera.screen_centre());
    let on_screen = Point::new(
        middle.x.max(room.x0 + half.width).min(room.x1 - half.width),
        middle.y.max(room.y0 + half.height).min(room.y1 - half.height),
    );
    camera.at(area.center() + (middle - on_screen) / zoom, zoom)
}

fn is_clear(camera: Camera, area: Rect) -> bool {
    let corners = [Point::new(area.x0, area.y0), Point::new(area.x1, area.y1)];
    let [first, last] = corners.map(|corner| camera.screen_point(corner));
    let on_screen = Rect::from_points(first, last).inset(-1.0);
    layout::free_areas().iter().any(|free| free.contains_rect(on_screen))
}
