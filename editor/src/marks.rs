//! Puts the overlay together: the draft, outlines, handles, guides and other people's claims.

use super::context::name_or_someone;
use super::handles::{Handle, Handles, on_screen};
use super::pose::{Pose, extent_of_all, outline_on_screen};
use super::selection::is_locked;
use super::tools::{eraser_ring, uncropped};
use super::{Caption, Editor, Mark, Overlay, Paint, Tool};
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

impl Editor {
    pub fn overlay(&self, client: &Client, now: Millis) -> Overlay {
        let mut overlay = Overlay::default();
        let mut drafted = FxHashMap::default();
        for change in &self.draft {
            let before = client.object(change.id());
            overlay.hidden.extend(before.map(Object::id));
            let mut object = before.map_or_else(|| change.preview(), |before| before.with(change));
            if self.typing.as_ref().is_some_and(|typing| typing.id() == object.id()) {
                // The text field shows the words, but a connector still leaves a gap for them.
                object = object.with(&Change::new(object.id()).set(&TextColor(Color::TRANSPARENT)));
            }
            if object.bounds().is_some_and(|bounds| bounds.intersects(self.camera.view_bounds())) {
                overlay.objects.push(object.clone());
            }
            drafted.insert(object.id(), object);
        }
        overlay.objects.sort_by_cached_key(|o| (o.get::<ZOrder>().is_none(), o.get::<ZOrder>()));

        self.show_claims(client, &mut overlay);
        if self.typing.is_none() {
            self.show_hover(client, &mut overlay);
            let selected = self.selection.ids.iter();
            let selected =
                selected.filter_map(|id| drafted.remove(id).or_else(|| as_shown(client, *id)));
            self.show_selection(client, &selected.collect::<Vec<_>>(), &mut overlay);
        }
        if let Some(gesture) = &self.gesture {
            gesture.show(self, client, &mut overlay);
        }
        overlay.marks.extend(self.guides.iter().map(|guide| {
            let line =
                Line::new(self.camera.screen_point(guide.p0), self.camera.screen_point(guide.p1));
            Mark::line(line.to_path(0.1), Paint::Guide, 1.0)
        }));
        overlay.marks.extend(self.laser.marks(self.camera, now));
        overlay.hidden.sort_by(Ord::cmp);
        overlay
    }

    fn show_claims(&self, client: &Client, overlay: &mut Overlay) {
        for claim in client.claims() {
            let objects: Vec<_> =
                claim.objects.iter().filter_map(|&id| as_shown(client, id)).collect();
            let Some(area) = extent_of_all(&objects) else { continue };
            let frame = on_screen(Pose::upright(area), &self.camera).grown(5.0);
            overlay.marks.push(Mark::line(border(frame), Paint::Muted, 1.0).dashed());
            let text = tr!("claimed-caption", name = name_or_someone(&claim.name));
            overlay.captions.push(Caption { at: frame.corners()[0] - Vec2::new(0.0, 4.0), text });
        }
    }

    fn show_hover(&self, client: &Client, overlay: &mut Overlay) {
        if let Some(object) = &self.hover.target.and_then(|id| as_shown(client, id)) {
            let outline = self.outline(object);
            if self.tool == Tool::Arrow || self.gesture.is_some() {
                overlay.marks.push(Mark::line(outline.clone(), Paint::AccentWash, 14.0));
                overlay.marks.push(Mark::line(outline, Paint::Accent, 1.5));
                let pose = on_screen(Pose::of(object), &self.camera);
                let ports = kinds::of(object)
                    .ports
                    .map(|port| port.map(|share| f64::from(2.0 * share - 1.0)));
                overlay.marks.extend(ports.map(|[x, y]| knob(pose.board(pose.towards(x, y)), 3.0)));
            } else if !self.selection.has(object.id()) {
                overlay.marks.push(Mark::line(outline, Paint::Accent, 1.5));
            }
        }
        let erases = self.tool == Tool::Eraser && self.gesture.is_none() && client.may_write();
        overlay.marks.extend(self.pointers.latest.filter(|_| erases).map(|it| eraser_ring(it.at)));
    }

    /// A line down the middle of a highlight would strike out the words under it.
    fn outline(&self, object: &Object) -> BezPath {
        match (object.get(), object.get_or_default::<StrokeWidth>()) {
            (Some(Brush::Highlighter), StrokeWidth(width)) => {
                border(on_screen(Pose::of(object).grown(f64::from(width) / 2.0), &self.camera))
            }
            _ => outline_on_screen(object, &self.camera),
        }
    }

    fn show_selection(&self, client: &Client, objects: &[Object], overlay: &mut Overlay) {
        let Some(pose) = Pose::around(objects) else { return };
        let frozen = !client.may_write() || objects.iter().all(is_locked);
        let paint = if frozen { Paint::Muted } else { Paint::Accent };
        if (2..=MAX_OUTLINES).contains(&objects.len()) && self.draft.is_empty()
            || matches!(objects, [one] if kinds::of(one).is_connector)
        {
            let outlines = objects.iter().map(|object| self.outline(object));
            overlay.marks.extend(outlines.map(|outline| Mark::line(outline, paint, 1.0)));
        }
        let frame = on_screen(pose, &self.camera).grown(5.0);
        let below = Point::new(frame.corners()[3].x, frame.corners()[3].y + 32.0);
        if frozen {
            overlay.marks.push(Mark::line(border(frame), paint, 1.0).dashed());
            overlay.captions.extend(
                client.may_write().then(|| Caption { at: below, text: tr!("locked-caption") }),
            );
        } else if self.draft.is_empty() || objects.len() == 1 {
            self.show_handles(objects, overlay);
        }
        if self.selection.is_cropping() && !frozen {
            let whole = on_screen(uncropped(&objects[0]), &self.camera);
            overlay.marks.push(Mark::line(border(whole), Paint::Muted, 1.0).dashed());
            overlay.captions.push(Caption { at: below, text: tr!("crop-caption") });
        } else if let [only] = objects
            && let Some(Hyperlink(address)) = only.get()
            && kinds::of(only).label != Label::Placeholder
            && !frozen
        {
            let text = super::links::caption(client, &address).chars().take(60).collect();
            overlay.captions.push(Caption { at: below, text });
        }
    }

    fn show_handles(&self, objects: &[Object], overlay: &mut Overlay) {
        let unlocked: Vec<_> =
            objects.iter().filter(|object| !is_locked(object)).cloned().collect();
        let Handles { frame, spots } = Handles::of(&unlocked, &self.camera);
        if let Some(frame) = frame {
            let is_group = objects.len() > 1 && self.selection.units(objects).len() == 1;
            let mark = Mark::line(border(frame), Paint::Accent, 1.25);
            overlay.marks.push(Mark { dashed: is_group, ..mark });
        }
        for (handle, at) in spots {
            overlay.marks.push(match handle {
                Handle::Resize(_) if self.draft.is_empty() => {
                    let square = Rect::from_center_size(at, (9.0, 9.0)).to_rounded_rect(2.0);
                    let turn = kurbo::Affine::rotate_about(frame.map_or(0.0, |it| it.angle), at);
                    Mark::line(turn * square.to_path(0.1), Paint::Accent, 1.5).filled(Paint::Paper)
                }
                Handle::Rotate if self.draft.is_empty() => knob(at, 4.5),
                Handle::Vertex(_) => knob(at, 5.0),
                Handle::Bend(_) if self.draft.is_empty() => knob(at, 3.0).filled(Paint::Accent),
                _ => continue,
            });
        }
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
