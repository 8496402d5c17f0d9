//! Chooses where the camera goes, for a command or to show what has just happened.

use crate::context::Context;
use crate::pose::extent_of_all;
use crate::{Camera, Command, MAX_ZOOM};
use catalogue::tr;
use drawing::geometry::rect_of;
use kurbo::{Rect, Size, Vec2};
use protocol::board::Object;
use protocol::region::Bounds;
use protocol::session::{Answer, Query};

/// Zooming by key or button stops at the powers of this, so it always comes back to 100%.
const ZOOM_STEP: f64 = std::f64::consts::SQRT_2;
/// In a window wider than the first, the style panel reaches this far past the usual margin.
const WIDE_WINDOW: f64 = 1000.0;
const PANEL_WIDTH: f64 = 180.0;

/// Returns whether the command was one for the camera.
pub fn run(cx: &mut Context, command: &Command) -> bool {
    let camera = cx.state.viewport.destination();
    let zoomed = |zoom| camera.at(camera.centre(), zoom);
    let level = camera.zoom().log(ZOOM_STEP);
    match *command {
        Command::ZoomIn => steer_to(cx, zoomed(ZOOM_STEP.powf((level + 0.25).floor() + 1.0))),
        Command::ZoomOut => steer_to(cx, zoomed(ZOOM_STEP.powf((level - 0.25).ceil() - 1.0))),
        Command::ResetZoom => steer_to(cx, zoomed(1.0)),
        Command::FitAll => cx.ask(Query::Extent, fit_all),
        Command::FitSelection => {
            if let Some(area) = extent_of_all(&cx.scene().selected()) {
                steer_to(cx, fitted_view(cx, area, camera.zoom().max(2.0)));
            }
        }
        Command::JumpTo { centre, zoom } => cx.state.viewport.jump(camera.at(centre, zoom)),
        Command::GlideTo { centre, zoom } => {
            cx.state.viewport.glide(camera.at(centre, zoom), cx.now)
        }
        Command::Show(area) => cx.state.viewport.glide(camera.fitted(area, MAX_ZOOM), cx.now),
        _ => return false,
    }
    true
}

fn fit_all(cx: &mut Context, answer: &Answer) {
    let known = match answer {
        Answer::Extent { bounds, .. } => {
            let unsaved = cx.client.unsaved_work().filter_map(Object::bounds);
            unsaved.chain(*bounds).reduce(Bounds::union)
        }
        _ => {
            let all = cx.client.objects_in(Bounds::EVERYWHERE);
            all.into_iter().filter_map(Object::bounds).reduce(Bounds::union)
        }
    };
    match known {
        Some(bounds) => steer_to(cx, fitted_view(cx, rect_of(bounds), 1.0)),
        None => cx.notice(tr!("nothing-to-fit")),
    }
}

/// A camera that shows all of an area, clear of the style panel where that is always open.
fn fitted_view(cx: &Context, area: Rect, closest: f64) -> Camera {
    let (camera, size) = (cx.camera(), cx.camera().size());
    let has_panel = size.width > WIDE_WINDOW && cx.client.may_write();
    let covered = if has_panel { PANEL_WIDTH } else { 0.0 };
    let rest = camera.resized(size - Size::new(covered, 0.0)).fitted(area, closest);
    rest.resized(size).panned(Vec2::new(covered / 2.0, 0.0))
}

/// Pans just far enough to show an area with room round it, or zooms out if that isn't enough.
pub fn show_whole(cx: &mut Context, area: Rect) {
    let camera = cx.camera();
    let room = camera.view().inset(-cx.pixels(camera.size().min_side() / 8.0));
    let past = |low: f64, high: f64| low.min(0.0) + high.max(0.0);
    let by = Vec2::new(
        past(area.x0 - room.x0, area.x1 - room.x1),
        past(area.y0 - room.y0, area.y1 - room.y1),
    );
    if area.width() > room.width() || area.height() > room.height() {
        steer_to(cx, fitted_view(cx, area, camera.zoom()));
    } else if by != Vec2::ZERO {
        steer_to(cx, camera.at(camera.centre() + by, camera.zoom()));
    }
}

/// Brings an area into view if none of it is there.
pub fn reveal(cx: &mut Context, area: Rect) {
    if !cx.camera().view().overlaps(area) {
        steer_to(cx, fitted_view(cx, area, cx.camera().zoom()));
    }
}

fn steer_to(cx: &mut Context, camera: Camera) {
    cx.state.viewport.steer_smoothly(camera, cx.now);
}
