//! Copies of objects: duplicating, and what goes to and comes from the clipboard.

use super::links::without_own_key;
use super::pose::extent_of_all;
use super::selection::{held, is_locked};
use super::{Context, Editor, Tool, transform};
use catalogue::tr;
use client::{Client, CommitError};
use drawing::rules::sorted_ids;

use drawing::geometry::{bounds_of, extent, rect_of};
use drawing::{Measure, repair};
use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::style::FixedWidth;
use protocol::board::{
    BlobId, Change, Image, Locked, MAX_TEXT_BYTES, Millis, Object, ObjectId, Placement, Target,
    Text, ZOrder,
};
use protocol::session::{Answer, Query};

/// How many pixels a duplicate is from its original.
const DUPLICATE_OFFSET: f64 = 16.0;
/// The most of the window that a pasted text or picture takes.
const WINDOW_SHARE: f64 = 0.6;

/// Pixels between an imported drawing and what it steps aside from, and how often it does.
const IMPORT_GAP: f64 = 120.0;
const MAX_SIDESTEPS: usize = 16;

/// Where an imported drawing goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Landing {
    Pointer,
    /// At this point of the window or the pointer, or as far to the right as covers nothing.
    Clear(Option<Point>),
    /// Centred on this point of the window.
    At(Point),
    /// Where it was, for work that came from this board.
    InPlace,
}

/// A file's objects, on their way to a place.
struct Import {
    changes: Vec<Change>,
    objects: Vec<Object>,
    area: Rect,
    by: Vec2,
    /// How many more times it may step aside.
    sidesteps: usize,
}

impl Import {
    /// `is_known` says that the relay has been asked about the place that it has got to.
    fn find_room(mut self, cx: &mut Context, is_known: bool) {
        let place = self.area + self.by;
        if self.sidesteps == 0 {
            return self.land(cx);
        }
        match cx.objects_in(place).into_iter().map(|other| extent(other).x1).reduce(f64::max) {
            Some(edge) if self.sidesteps > 1 => {
                self.step_past(cx, edge);
                self.find_room(cx, false);
            }
            Some(edge) => cx.ask(Query::Extent, move |cx, answer| {
                let all = if let Answer::Extent { bounds, .. } = answer { *bounds } else { None };
                self.step_past(cx, all.map_or(edge, |all| rect_of(all).x1.max(edge)));
                self.land(cx);
            }),
            None if is_known || !cx.lacks(place) => self.land(cx),
            None => {
                cx.ask(Query::Within { area: bounds_of(place) }, |cx, _| self.find_room(cx, true));
            }
        }
    }

    fn step_past(&mut self, cx: &Context, edge: f64) {
        self.by.x = edge + cx.pixels(IMPORT_GAP) - self.area.x0;
        self.sidesteps -= 1;
    }

    fn land(self, cx: &mut Context) {
        let Self { changes, objects, area, by, .. } = self;
        let moved = |(new, it): (Change, &Object)| new.then(transform::moved(it, by.round()));
        let moved = changes.into_iter().zip(&objects).map(moved);
        let moved = moved.map(|change| without_own_key(cx.client, change)).collect();
        // An answer may find the person at something else.
        let is_busy = cx.editor.pointers.is_down();
        if !is_busy {
            cx.stop_gesture();
            cx.finish_typing();
        }
        cx.editor.is_at_work = true;
        if cx.commit_exactly(None, moved) && !is_busy {
            cx.pick_up(objects.iter().map(Object::id));
            cx.show_whole(area + by.round());
        }
    }
}

/// New objects like `objects`, moved `by`. They are grouped, framed and bound to each other as the
/// originals are, and to nothing else. The same `seed` gives the same ids.
pub(super) fn copies(
    objects: &[Object],
    seed: ObjectId,
    by: Vec2,
    measure: &dyn Measure,
) -> Vec<Change> {
    let originals = sorted_ids(objects);
    let renamed = |id: ObjectId| id.renamed(&seed.0);
    let remap = |target| match target {
        Target::Group(id) => Some(renamed(id)),
        Target::Object(id) => originals.binary_search(&id).is_ok().then(|| renamed(id)),
        _ => None,
    };
    let copy = |object: &Object| {
        // The original may be waiting for a repair, which its copy would never get.
        let mended = repair::mended_box(object, measure).map(|change| object.with(&change));
        let object = mended.as_ref().unwrap_or(object);
        let moved = object.with(&transform::moved(object, by));
        Change::copy_of(&moved, renamed(object.id()))
            .without::<ZOrder>()
            .without::<Locked>()
            .remapped(&remap)
    };
    objects.iter().map(copy).collect()
}

impl Editor {
    /// The selection and the contents of its frames, bottom first.
    pub fn copy(&self, client: &Client) -> Vec<Object> {
        self.with_contents(client, held(client, &self.selection.ids))
    }

    pub fn can_cut(&self, client: &Client) -> bool {
        !self.editable(client).is_empty()
    }

    /// Deletes all that [`Self::copy`] gives, except what is locked.
    pub fn cut(&mut self, client: &mut Client, now: Millis) {
        let cx = &mut self.context(client, now);
        let mut objects = cx.movable();
        objects.retain(|object| !is_locked(object));
        cx.delete(&objects);
    }

    /// Adds copies of objects, given bottom first, at this point of the window or the pointer.
    pub fn paste(
        &mut self,
        client: &mut Client,
        now: Millis,
        objects: &[Object],
        at: Option<Point>,
    ) {
        let cx = &mut self.context(client, now);
        let Some(area) = extent_of_all(objects) else { return };
        let (by, seed) = ((cx.landing(at) - area.center()).round(), cx.client.new_id());
        let view = cx.editor.camera.view();
        let overflows = area.width() > view.width() || area.height() > view.height();
        let copies = copies(objects, seed, by, &*cx.editor.measure)
            .into_iter()
            .map(|it| without_own_key(cx.client, it));
        if cx.add(copies.collect()) && overflows {
            cx.show_whole(area + by);
        }
    }

    /// Adds the new objects of a file, just as they are but for their place. Returns whether it could.
    pub fn import(
        &mut self,
        client: &mut Client,
        now: Millis,
        changes: Vec<Change>,
        landing: Landing,
    ) -> bool {
        let cx = &mut self.context(client, now);
        let objects: Vec<_> = changes.iter().map(Change::preview).collect();
        let Some(area) = extent_of_all(&objects) else { return false };
        let checked =
            changes.iter().try_for_each(Change::check_size).map_err(CommitError::TooLarge);
        if let Err(error) = cx.client.check_writable().and(checked) {
            cx.notice(super::context::explain(&error));
            return false;
        }
        let mut import = Import { changes, objects, area, by: Vec2::ZERO, sidesteps: 0 };
        match landing {
            Landing::InPlace => {}
            Landing::At(at) => import.by = cx.landing(Some(at)) - area.center(),
            Landing::Pointer => import.by = cx.landing(None) - area.center(),
            Landing::Clear(at) => {
                (import.by, import.sidesteps) = (cx.landing(at) - area.center(), MAX_SIDESTEPS);
            }
        }
        import.find_room(cx, false);
        true
    }

    pub fn paste_text(&mut self, client: &mut Client, now: Millis, text: &str, at: Option<Point>) {
        let cx = &mut self.context(client, now);
        let text = text.replace("\r\n", "\n").replace('\t', "    ");
        let text = cx.without_owner_key(text);
        let text = text.trim_matches('\n').trim_end();
        if text.len() > MAX_TEXT_BYTES {
            let (size, most) = (text.len().div_ceil(1024), MAX_TEXT_BYTES / 1024);
            return cx.notice(tr!("pasted-text-too-long", size, most));
        }
        let Some(blank) = cx.blank(Tool::Text).filter(|_| !text.is_empty()) else { return };
        let mut change = cx.fitted(None, blank.set(&Text::new(text)));
        let widest = (WINDOW_SHARE * cx.editor.camera.view().width()).min(800.0 * cx.style_scale());
        if change.get::<Placement>().is_some_and(|placement| placement.width > widest) {
            change = change.set(&FixedWidth).set(&Placement::upright(0.0, 0.0, widest, 0.0, 0.0));
        }
        let text = cx.fitted(None, change.clone()).preview();
        let by = cx.landing(at) - extent(&text).center();
        cx.add(vec![change.then(transform::moved(&text, by))]);
    }

    /// Adds pictures of these sizes in pixels, side by side.
    pub fn add_images(
        &mut self,
        client: &mut Client,
        now: Millis,
        images: &[(BlobId, Size)],
        at: Option<Point>,
    ) {
        let cx = &mut self.context(client, now);
        let room = cx.editor.camera.view().size() * WINDOW_SHARE;
        let (mut changes, mut next, first) = (Vec::new(), None, cx.landing(at));
        for &(blob, size) in images {
            let Some(blank) = cx.blank(Tool::Image) else { return };
            let size =
                size * cx.pixels(1.0).min(room.width / size.width).min(room.height / size.height);
            let centre = next.map_or(first, |left: Point| left + Vec2::new(size.width / 2.0, 0.0));
            let area = Rect::from_center_size(centre, size);
            next = Some(Point::new(area.x1 + cx.pixels(DUPLICATE_OFFSET), centre.y));
            let placement = Placement::upright(area.x0, area.y0, size.width, size.height, 0.0);
            changes.push(blank.set(&Image { blob, crop: None }).set(&placement));
        }
        cx.add(changes);
    }
}

impl Context<'_> {
    fn landing(&mut self, at: Option<Point>) -> Point {
        let camera = self.editor.camera;
        let at = at.or(self.editor.pointers.latest.map(|pointer| pointer.at));
        let spot = at.map_or(camera.centre(), |at| camera.board_point(at));
        // Pasting again in one place must not hide each copy under the next.
        let again = self
            .editor
            .landed
            .filter(|last| last.0 == spot && !self.editor.selection.ids.is_empty());
        let count = again.map_or(0.0, |last| last.1 + 1.0);
        self.editor.landed = Some((spot, count));
        spot + Vec2::new(count, count) * self.pixels(DUPLICATE_OFFSET)
    }

    /// Commits new objects and selects them.
    pub fn add(&mut self, changes: Vec<Change>) -> bool {
        self.stop_gesture();
        self.finish_typing();
        let ids: Vec<_> = changes.iter().map(Change::id).collect();
        let made = self.commit(changes);
        if made {
            self.pick_up(ids);
        }
        made
    }

    pub fn duplicate(&mut self) {
        let (objects, seed) = (self.editor.copy(self.client), self.client.new_id());
        let step = match self.editor.settings.grid {
            true => super::GRID_SIZE * self.style_scale(),
            false => self.pixels(DUPLICATE_OFFSET),
        };
        self.add(copies(&objects, seed, Vec2::new(step, step), &*self.editor.measure));
    }
}
