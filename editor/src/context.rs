//! What every tool and command works through: finding objects, drafting, committing and asking.

use super::camera::Glide;
use super::snap::{GRID_SIZE, Snapper};
use super::{Camera, Editor, Modifiers, Property, Request, Tool, style};
use catalogue::tr;
use client::{Client, CommitError};
use drawing::kinds;
use drawing::rules::sorted_ids;
use drawing::{geometry, hit};
use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::style::Font;
use protocol::board::{Change, Millis, Object, ObjectId, Register, Text};
use protocol::session::{Answer, Query};

const MAX_REQUESTS: usize = 32;
/// In a window wider than the first, the style panel reaches this far past the usual margin.
const WIDE_WINDOW: f64 = 1000.0;
const PANEL_WIDTH: f64 = 180.0;
/// Like edits this close together are one undo step.
const RUN_MILLIS: Millis = 700;

pub(super) struct Context<'a> {
    pub editor: &'a mut Editor,
    pub client: &'a mut Client,
    pub now: Millis,
}

/// What to do once the relay has answered.
pub(super) type Errand = Box<dyn FnOnce(&mut Context, &Answer)>;

/// Edits that come in bursts, from a held key or a slider.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Run {
    Nudging,
    Styling(Property),
}

impl Context<'_> {
    /// So many pixels, in board units.
    pub fn pixels(&self, count: f64) -> f64 {
        count / self.editor.camera.zoom()
    }

    pub fn style_scale(&self) -> f64 {
        style::scale_at(self.editor.camera.zoom())
    }

    /// A new object of the kind that `tool` makes, in the current style.
    pub fn blank(&mut self, tool: Tool) -> Option<Change> {
        let id = self.client.new_id();
        self.editor.styles.blank(tool, id, self.style_scale())
    }

    pub fn fitted(&self, before: Option<&Object>, change: Change) -> Change {
        drawing::fitted(before, change, &*self.editor.measure)
    }

    /// The held objects whose boxes touch an area, bottom first.
    pub fn objects_in(&self, area: Rect) -> Vec<&Object> {
        self.client.objects_in(geometry::bounds_of(area))
    }

    pub fn objects_near(&self, at: Point, reach: f64) -> Vec<&Object> {
        self.objects_in(Rect::from_points(at, at).inflate(reach, reach))
    }

    /// The topmost object at a point. One that is right under it beats one that is merely near.
    pub fn object_at(&self, at: Point, reach: f64) -> Option<&Object> {
        let near = self.objects_near(at, reach);
        let mut hits = near.into_iter().rev().filter(|object| hit::point(object, at, reach));
        let top = hits.next()?;
        let exact = |object: &&Object| hit::point(object, at, reach / 4.0);
        // A line on a filled shape is always the nearer target, or it could hardly be picked.
        let rival = hits.find(exact).filter(|under| !exact(&top) && !hit::interior(under, at));
        Some(rival.unwrap_or(top))
    }

    /// The smallest hollow shape round a point.
    pub fn shape_around(&self, at: Point) -> Option<&Object> {
        let around = self.objects_near(at, 0.0).into_iter().filter(|it| kinds::of(it).is_shape);
        around.filter(|shape| hit::interior(shape, at)).min_by_key(|shape| girth(shape))
    }

    /// What to snap to, leaving out the objects that are `moving`. Mod reverses the setting.
    pub fn snapper(&self, held: Modifiers, near: Point, moving: &[Object]) -> Option<Snapper> {
        let Editor { settings, camera, .. } = &self.editor;
        if settings.grid {
            return (!held.command).then(|| Snapper::Grid(GRID_SIZE * self.style_scale()));
        }
        (settings.snapping != held.command).then(|| {
            let moving = sorted_ids(moving);
            let others = self.objects_in(camera.view()).into_iter();
            let others = others.filter(|object| moving.binary_search(&object.id()).is_err());
            Snapper::neighbours(others, near, camera.zoom())
        })
    }

    /// Shows changes, here and to others, without making them.
    pub fn draft(&mut self, changes: Vec<Change>) {
        self.editor.draft = self.with_connectors(changes);
        self.client.preview(&self.editor.draft);
    }

    pub fn commit_draft(&mut self) -> bool {
        let draft = std::mem::take(&mut self.editor.draft);
        self.commit(draft)
    }

    /// Makes changes and all that follows from them, as one undo step. Says why if it can't.
    pub fn commit(&mut self, changes: Vec<Change>) -> bool {
        self.commit_after(None, changes)
    }

    /// As [`Self::commit`], but joins the undo step numbered `step` if that is still the latest.
    pub fn commit_after(&mut self, step: Option<u64>, changes: Vec<Change>) -> bool {
        if changes.iter().all(Change::is_empty) {
            return false;
        }
        let changes = self.with_frames(self.with_connectors(self.with_true_bounds(changes)));
        let worded =
            changes.iter().filter(|it| it.value(Text::TAG).or(it.value(Font::TAG)).is_some());
        let worded = worded.map(Change::id).collect();
        let made = self.commit_exactly(step, changes);
        if made {
            self.editor.measured = Some((self.editor.steps, worded));
        }
        made
    }

    /// Makes these changes and no others. Work that has lost its right to be made is set aside.
    pub fn commit_exactly(&mut self, step: Option<u64>, changes: Vec<Change>) -> bool {
        let changes = self.with_placed_crops(changes);
        if self.editor.is_at_work && self.client.check_writable().is_err() {
            self.client.set_aside(changes);
            return false;
        }
        self.editor.unmade.clear();
        let joins = step == Some(self.editor.steps);
        let made = if joins { self.client.amend(changes) } else { self.client.commit(changes) };
        if let Err(error) = &made {
            self.notice(explain(error));
            return false;
        }
        self.editor.steps += u64::from(!joins);
        self.editor.run = None;
        true
    }

    pub fn commit_in_run(&mut self, run: Run, changes: Vec<Change>) {
        let goes_on = |(last, at): (Run, Millis)| last == run && self.now.abs_diff(at) < RUN_MILLIS;
        let step = self.editor.run.is_some_and(goes_on).then_some(self.editor.steps);
        if self.commit_after(step, changes) {
            self.editor.run = Some((run, self.now));
        }
    }

    /// Whether someone else is dragging or typing in any of these. If so, the person is told who.
    pub fn is_taken(&mut self, objects: &[Object]) -> bool {
        let ids = sorted_ids(objects);
        let wanted = |id: &ObjectId| ids.binary_search(id).is_ok();
        let Some(claim) = self.client.claims().find(|claim| claim.objects.iter().any(wanted))
        else {
            return false;
        };
        self.notice(tr!("claimed", name = name_or_someone(&claim.name)));
        true
    }

    /// Claims objects for a gesture. Returns false if it must give way to someone else.
    pub fn claim(&mut self, objects: &[Object]) -> bool {
        let free = !self.is_taken(objects);
        if free {
            self.client.claim(&objects.iter().map(Object::id).collect::<Vec<_>>());
        }
        free
    }

    /// Whether there may be objects in an area that only the relay knows of, and it can be asked.
    pub fn lacks(&self, area: Rect) -> bool {
        self.client.seat().is_some() && !self.client.holds_all_in(geometry::bounds_of(area))
    }

    pub fn ask(&mut self, query: Query, errand: impl FnOnce(&mut Context, &Answer) + 'static) {
        self.editor.errands.insert(self.client.ask(query), Box::new(errand));
    }

    /// Asks for objects. `then` gets their ids and whether those are all, unless no answer comes.
    pub fn fetch(
        &mut self,
        query: Query,
        then: impl FnOnce(&mut Context, &[ObjectId], bool) + 'static,
    ) {
        self.ask(query, |cx, answer| {
            if let Answer::Objects { ids, complete } = answer {
                then(cx, ids, *complete);
            }
        });
    }

    pub fn request(&mut self, request: Request) {
        let requests = &mut self.editor.requests;
        if requests.len() < MAX_REQUESTS && requests.back() != Some(&request) {
            requests.push_back(request);
        }
    }

    pub fn notice(&mut self, text: String) {
        self.request(Request::Notice(text));
    }

    /// Moves the camera at once. A drag goes on from wherever the pointer now is on the board.
    pub fn look(&mut self, camera: Camera) {
        self.editor.glide = None;
        self.editor.camera = camera;
        self.editor.pointers.mark_moved();
    }

    /// Moves the camera because the person did.
    pub fn steer(&mut self, camera: Camera) {
        self.editor.user_moved_camera = true;
        self.look(camera);
    }

    pub fn glide(&mut self, to: Camera) {
        self.editor.glide = Some(Glide { from: self.editor.camera, to, started: self.now });
    }

    /// A camera that shows all of an area, clear of the style panel where that is always open.
    pub fn fitted_view(&self, area: Rect, closest: f64) -> Camera {
        let (camera, size) = (self.editor.camera, self.editor.camera.size());
        let has_panel = size.width > WIDE_WINDOW && self.client.may_write();
        let covered = if has_panel { PANEL_WIDTH } else { 0.0 };
        let rest = camera.resized(size - Size::new(covered, 0.0)).fitted(area, closest);
        rest.resized(size).panned(Vec2::new(covered / 2.0, 0.0))
    }

    /// Glides, because of something that the person did.
    pub fn steer_to(&mut self, camera: Camera) {
        self.editor.user_moved_camera = true;
        self.glide(camera);
    }

    /// Pans just far enough to show an area with room round it, or zooms out if that isn't enough.
    pub fn show_whole(&mut self, area: Rect) {
        let camera = self.editor.camera;
        let room = camera.view().inset(-self.pixels(camera.size().min_side() / 8.0));
        let past = |low: f64, high: f64| low.min(0.0) + high.max(0.0);
        let by = Vec2::new(
            past(area.x0 - room.x0, area.x1 - room.x1),
            past(area.y0 - room.y0, area.y1 - room.y1),
        );
        if area.width() > room.width() || area.height() > room.height() {
            self.steer_to(self.fitted_view(area, camera.zoom()));
        } else if by != Vec2::ZERO {
            self.steer_to(camera.at(camera.centre() + by, camera.zoom()));
        }
    }

    /// Brings an area into view if none of it is there.
    pub fn reveal(&mut self, area: Rect) {
        if !self.editor.camera.view().overlaps(area) {
            self.steer_to(self.fitted_view(area, self.editor.camera.zoom()));
        }
    }
}

pub(super) fn girth(object: &Object) -> i64 {
    object.bounds().map_or(0, |bounds| bounds.width() + bounds.height())
}

pub(super) fn name_or_someone(name: &str) -> String {
    if name.is_empty() { tr!("someone") } else { name.into() }
}

pub(super) fn explain(error: &CommitError) -> String {
    match error {
        CommitError::ReadOnly => tr!("refusal-read-only"),
        CommitError::TooLarge(cause) => tr!("edit-too-large", cause = cause.0),
        CommitError::Full => tr!("too-much-unsaved"),
    }
}
