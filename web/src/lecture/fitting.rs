//! Holds the window on an area of the board, in the part of it that no control covers.

use crate::browser::room;
use crate::page::Board;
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
struct Aim {
    area: Bounds,
    camera: Camera,
    at: Millis,
    checked_at: Millis,
}

#[derive(Default)]
pub struct Fitting {
    /// A projector has no controls to keep clear of.
    fills_window: bool,
    /// Until the page has loaded there is nothing to glide from.
    has_loaded: bool,
    /// When this person was last drawing, dragging or typing.
    busy_at: Millis,
    aim: Option<Aim>,
}

impl Fitting {
    pub fn new(fills_window: bool) -> Self {
        Self { fills_window, ..Self::default() }
    }

    pub fn release(&mut self) {
        self.aim = None;
    }

    /// Goes to an area, and afterwards moves it aside for controls that appear.
    pub fn hold(&mut self, board: &mut Board, area: Option<Bounds>) {
        self.has_loaded |= !board.is_loading();
        let Some(area) = area else { return self.release() };
        // Moving the paper under someone's pen would spoil their stroke.
        if board.editor.is_busy() {
            self.busy_at = board.now();
            return;
        }
        let (window, now) = (board.editor.camera(), board.now());
        let fitted = || fit(window, rect_of(area), self.fills_window);
        let aim = self.aim.as_mut().filter(|a| a.area == area && a.camera.size() == window.size());
        let camera = match aim {
            None => fitted(),
            Some(_) if now.abs_diff(self.busy_at) < BETWEEN_STROKES_MS => return,
            Some(aim) if now.abs_diff(aim.checked_at) < LAYOUT_CHECK_MS => return,
            Some(aim) => {
                aim.checked_at = now;
                let best = fitted();
                let can_grow = best.zoom() > aim.camera.zoom() * WORTH_GROWING;
                if best == aim.camera || !can_grow && is_clear(aim.camera, rect_of(area)) {
                    return;
                }
                best
            }
        };
        let (centre, zoom) = (camera.centre(), camera.zoom());
        board.run(match self.has_loaded {
            true => Command::GlideTo { centre, zoom },
            false => Command::JumpTo { centre, zoom },
        });
        self.aim = Some(Aim { area, camera, at: now, checked_at: now });
    }

    /// Goes at once to where the window is gliding.
    pub fn finish_glide(&self, board: &mut Board) {
        if let Some(aim) = self.aim.as_ref().filter(|aim| aim.camera != board.editor.camera()) {
            board.run(Command::JumpTo { centre: aim.camera.centre(), zoom: aim.camera.zoom() });
        }
    }

    /// Whether something else, such as search or the minimap, has moved the window. Ask in a frame:
    /// only then is a glide sure to have run.
    pub fn has_strayed(&self, board: &Board) -> bool {
        let camera = board.editor.camera();
        self.aim.as_ref().is_some_and(|aim| {
            let off = camera.screen_point(aim.camera.centre()).distance(camera.screen_centre());
            board.now().abs_diff(aim.at) > GLIDE_OVER_MS && off > 2.0
        })
    }
}

/// Shows an area as large as it can be, and then as near to the window's middle.
fn fit(camera: Camera, area: Rect, fills_window: bool) -> Camera {
    let room = match fills_window {
        true => camera.size().to_rect(),
        false => room::largest_for(area.size()).inset((0.0, -NAME_HEIGHT, 0.0, 0.0)),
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
    room::free_areas().iter().any(|free| free.contains_rect(on_screen))
}
