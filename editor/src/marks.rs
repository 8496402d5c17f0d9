//! Puts the overlay together: the draft, outlines, handles, guides and other people's claims.

use crate::cells::Cursor;
use crate::context::name_or_someone;
use crate::handles::{Handle, Handles, on_screen};
use crate::interaction::Interaction;
use crate::pointers::Pointers;
use crate::pose::{Pose, extent_of_all, outline_on_screen};
use crate::scene::Scene;
use crate::selection::is_locked;
use crate::tools::{eraser_ring, uncropped};
use crate::{Caption, Mark, Overlay, Paint, Tool, links, markup};
use catalogue::tr;
use client::Client;
use drawing::geometry::polyline;
use drawing::kinds::{self, Label};
use kurbo::{BezPath, Circle, Line, Point, Rect, Shape, Vec2};
use protocol::board::style::{Brush, Color, StrokeWidth, TextColor};
use protocol::board::{Change, Hyperlink, Millis, Object, ObjectId, ZOrder};
use rustc_hash::FxHashMap;

/// With more objects selected than this, only the box round them is drawn.
const MAX_OUTLINES: usize = 300;

pub fn overlay(scene: Scene, interaction: &Interaction, now: Millis) -> Overlay {
    let mut overlay = Overlay::default();
    let mut drafted = FxHashMap::default();
    for change in &scene.state.draft {
        let before = scene.client.object(change.id());
        overlay.hidden.extend(before.map(Object::id));
        let mut object = before.map_or_else(|| change.preview(), |before| before.with(change));
        if interaction.text.id() == Some(object.id()) {
            // The text field shows the words, but a connector still leaves a gap for them.
            object = markup::as_typed(object, scene.measure);
            object = object.with(&Change::new(object.id()).set(&TextColor(Color::TRANSPARENT)));
        }
        if object.bounds().is_some_and(|bounds| bounds.intersects(scene.camera.view_bounds())) {
            overlay.objects.push(object.clone());
        }
        drafted.insert(object.id(), object);
    }
    overlay.objects.sort_by_cached_key(|o| (o.get::<ZOrder>().is_none(), o.get::<ZOrder>()));

    show_claims(scene, &mut overlay);
    let cursor = Cursor::of(scene, interaction.text.object().as_ref());
    let cell = cursor.and_then(|cursor| Some(cursor.cell?.id()));
    if let Some(cell) =
        cell.and_then(|id| drafted.remove(&id).or_else(|| as_shown(scene.client, id)))
    {
        overlay.marks.push(Mark::line(outline_of(scene, &cell), Paint::Accent, 2.0));
    }
    if !interaction.text.is_open() {
        show_hover(scene, &interaction.pointers, &mut overlay);
        let selected = scene.selection.ids.iter();
        let selected =
            selected.filter_map(|id| drafted.remove(id).or_else(|| as_shown(scene.client, *id)));
        show_selection(scene, &selected.collect::<Vec<_>>(), &mut overlay);
    }
    if let Some(gesture) = &interaction.pointers.gesture {
        gesture.show(scene, &mut overlay);
    }
    overlay.marks.extend(scene.state.guides.iter().map(|guide| {
        let line =
            Line::new(scene.camera.screen_point(guide.p0), scene.camera.screen_point(guide.p1));
        Mark::line(line.to_path(0.1), Paint::Guide, 1.0)
    }));
    overlay.marks.extend(scene.state.laser.marks(scene.camera, now));
    overlay.hidden.sort();
    overlay
}

fn show_claims(scene: Scene, overlay: &mut Overlay) {
    for claim in scene.client.claims() {
        let objects: Vec<_> =
            claim.objects.iter().filter_map(|&id| as_shown(scene.client, id)).collect();
        let Some(area) = extent_of_all(&objects) else { continue };
        let frame = on_screen(Pose::upright(area), &scene.camera).grown(5.0);
        overlay.marks.push(Mark::line(border(frame), Paint::Muted, 1.0).dashed());
        let text = tr!("claimed-caption", name = name_or_someone(&claim.name));
        overlay.captions.push(Caption { at: frame.corners()[0] - Vec2::new(0.0, 4.0), text });
    }
}

fn show_hover(scene: Scene, pointers: &Pointers, overlay: &mut Overlay) {
    if let Some(object) = &scene.state.hover.target.and_then(|id| as_shown(scene.client, id)) {
        let outline = outline_of(scene, object);
        if scene.state.tool == Tool::Arrow || pointers.has_gesture() {
            overlay.marks.push(Mark::line(outline.clone(), Paint::AccentWash, 14.0));
            overlay.marks.push(Mark::line(outline, Paint::Accent, 1.5));
            let pose = on_screen(Pose::of(object), &scene.camera);
            let ports =
                kinds::of(object).ports.map(|port| port.map(|share| f64::from(2.0 * share - 1.0)));
            overlay.marks.extend(ports.map(|[x, y]| knob(pose.board(pose.towards(x, y)), 3.0)));
        } else if !scene.selection.has(object.id()) {
            overlay.marks.push(Mark::line(outline, Paint::Accent, 1.5));
        }
    }
    let erases =
        scene.state.tool == Tool::Eraser && !pointers.has_gesture() && scene.client.may_write();
    overlay.marks.extend(pointers.latest.filter(|_| erases).map(|it| eraser_ring(it.at)));
}

/// A line down the middle of a highlight would strike out the words under it.
fn outline_of(scene: Scene, object: &Object) -> BezPath {
    match (object.get(), object.get_or_default::<StrokeWidth>()) {
        (Some(Brush::Highlighter), StrokeWidth(width)) => {
            border(on_screen(Pose::of(object).grown(f64::from(width) / 2.0), &scene.camera))
        }
        _ => outline_on_screen(object, &scene.camera),
    }
}

fn show_selection(scene: Scene, objects: &[Object], overlay: &mut Overlay) {
    let Some(pose) = Pose::around(objects) else { return };
    let frozen = !scene.client.may_write() || objects.iter().all(is_locked);
    let paint = if frozen { Paint::Muted } else { Paint::Accent };
    if (2..=MAX_OUTLINES).contains(&objects.len()) && scene.state.draft.is_empty()
        || matches!(objects, [one] if kinds::of(one).is_connector)
    {
        let outlines = objects.iter().map(|object| outline_of(scene, object));
        overlay.marks.extend(outlines.map(|outline| Mark::line(outline, paint, 1.0)));
    }
    let frame = on_screen(pose, &scene.camera).grown(5.0);
    let below = Point::new(frame.corners()[3].x, frame.corners()[3].y + 32.0);
    if frozen {
        overlay.marks.push(Mark::line(border(frame), paint, 1.0).dashed());
        overlay.captions.extend(
            scene.client.may_write().then(|| Caption { at: below, text: locked_caption(scene) }),
        );
    } else if scene.state.draft.is_empty() || objects.len() == 1 {
        show_handles(scene, objects, overlay);
    }
    if scene.selection.is_cropping() && !frozen {
        let whole = on_screen(uncropped(&objects[0]), &scene.camera);
        overlay.marks.push(Mark::line(border(whole), Paint::Muted, 1.0).dashed());
        overlay.captions.push(Caption { at: below, text: tr!("crop-caption") });
    } else if let [only] = objects
        && let Some(Hyperlink(address)) = only.get()
        && kinds::of(only).label != Label::Placeholder
        && !frozen
    {
        let text = links::caption(scene.client, &address).chars().take(60).collect();
        overlay.captions.push(Caption { at: below, text });
    }
}

fn show_handles(scene: Scene, objects: &[Object], overlay: &mut Overlay) {
    let unlocked: Vec<_> = objects.iter().filter(|object| !is_locked(object)).cloned().collect();
    let Handles { frame, spots } = Handles::of(&unlocked, &scene.camera);
    if let Some(frame) = frame {
        let is_group = objects.len() > 1 && scene.selection.units(objects).len() == 1;
        let mark = Mark::line(border(frame), Paint::Accent, 1.25);
        overlay.marks.push(Mark { dashed: is_group, ..mark });
    }
    for (handle, at) in spots {
        overlay.marks.push(match handle {
            Handle::Resize(_) if scene.state.draft.is_empty() => {
                let square = Rect::from_center_size(at, (9.0, 9.0)).to_rounded_rect(2.0);
                let turn = kurbo::Affine::rotate_about(frame.map_or(0.0, |it| it.angle), at);
                Mark::line(turn * square.to_path(0.1), Paint::Accent, 1.5).filled(Paint::Paper)
            }
            Handle::Rotate if scene.state.draft.is_empty() => knob(at, 4.5),
            Handle::Vertex(_) => knob(at, 5.0),
            Handle::Bend(_) if scene.state.draft.is_empty() => knob(at, 3.0).filled(Paint::Accent),
            _ => continue,
        });
    }
}

/// An object where it appears, which is wherever someone else is dragging it.
fn as_shown(client: &Client, id: ObjectId) -> Option<Object> {
    let object = client.object(id)?;
    let dragged = client.peers().flat_map(|peer| &peer.previews).find(|change| change.id() == id);
    Some(dragged.map_or_else(|| object.clone(), |change| object.with(change)))
}

fn knob(at: Point, radius: f64) -> Mark {
    Mark::line(Circle::new(at, radius).to_path(0.1), Paint::Accent, 1.5).filled(Paint::Paper)
}

fn border(frame: Pose) -> BezPath {
    let mut path = polyline(&frame.corners());
    path.close_path();
    path
}

fn locked_caption(scene: Scene) -> String {
    match scene.selection.ids.iter().any(|&id| scene.client.is_guarded(id)) {
        true => tr!("locked-by-owner-caption"),
        false => tr!("locked-caption"),
    }
}
