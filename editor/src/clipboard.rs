//! Duplicating, importing, and what goes to and comes from the clipboard.

use crate::context::{Context, Deferred, explain};
use crate::interaction::Interaction;
use crate::links::{without_own_key, without_own_keys, without_owner_key};
use crate::pose::extent_of_all;
use crate::scene::Scene;
use crate::selection::is_locked;
use crate::transform::{self, copies};
use crate::{GRID_SIZE, Tool, arrange, markup, navigate};
use catalogue::tr;
use client::CommitError;

use drawing::geometry::{bounds_of, extent, rect_of};
use drawing::table::{self, TooLarge};
use drawing::text::Outlined;

use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::style::FixedWidth;
use protocol::board::{BlobId, Change, Image, MAX_TEXT_BYTES, Object, Placement, Text};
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
        let in_the_way = cx.scene().objects_in(place).into_iter();
        match in_the_way.map(|other| extent(other).x1).reduce(f64::max) {
            Some(edge) if self.sidesteps > 1 => {
                self.step_past(cx, edge);
                self.find_room(cx, false);
            }
            Some(edge) => cx.ask(Query::Extent, move |cx, answer| {
                let all = if let Answer::Extent { bounds, .. } = answer { *bounds } else { None };
                self.step_past(cx, all.map_or(edge, |all| rect_of(all).x1.max(edge)));
                self.land(cx);
            }),
            None if is_known || !cx.scene().lacks(place) => self.land(cx),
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
        let keyless = |mut change: Change| {
            if let Some(text) = change.get::<Text>() {
                change = change.set(&Text { content: without_owner_key(cx, text.content), ..text });
            }
            without_own_key(cx.client, change)
        };
        let moved = moved.map(keyless).collect();
        cx.defer(Deferred::Import { changes: moved, area: area + by.round() });
    }
}

pub fn copy(scene: Scene) -> Vec<Object> {
    scene.with_contents(scene.selected())
}

pub fn cut(cx: &mut Context) {
    let mut objects = cx.scene().movable();
    objects.retain(|object| !is_locked(object));
    arrange::delete(cx, &objects);
}

pub fn paste(
    cx: &mut Context,
    interaction: &mut Interaction,
    objects: &[Object],
    at: Option<Point>,
) {
    let Some(area) = extent_of_all(objects) else { return };
    let (by, seed) = ((aim(cx, interaction, at) - area.center()).round(), cx.client.new_id());
    let view = cx.camera().view();
    let overflows = area.width() > view.width() || area.height() > view.height();
    let copies = copies(objects, seed, by, &*cx.state.measure)
        .into_iter()
        .map(|it| without_own_key(cx.client, it));
    if add(cx, interaction, copies.collect()) && overflows {
        navigate::show_whole(cx, area + by);
    }
}

pub fn import(
    cx: &mut Context,
    interaction: &mut Interaction,
    changes: Vec<Change>,
    landing: Landing,
) -> bool {
    let objects: Vec<_> = changes.iter().map(Change::preview).collect();
    let Some(area) = extent_of_all(&objects) else { return false };
    let checked = changes.iter().try_for_each(Change::check_size).map_err(CommitError::TooLarge);
    if let Err(error) = cx.client.check_writable().and(checked) {
        cx.notice(explain(&error));
        return false;
    }
    let mut import = Import { changes, objects, area, by: Vec2::ZERO, sidesteps: 0 };
    match landing {
        Landing::InPlace => {}
        Landing::At(at) => import.by = aim(cx, interaction, Some(at)) - area.center(),
        Landing::Pointer => import.by = aim(cx, interaction, None) - area.center(),
        Landing::Clear(at) => {
            (import.by, import.sidesteps) =
                (aim(cx, interaction, at) - area.center(), MAX_SIDESTEPS);
        }
    }
    import.find_room(cx, false);
    true
}

pub fn paste_text(cx: &mut Context, interaction: &mut Interaction, text: &str, at: Option<Point>) {
    if let Some(rows) = table::pasted::rows_in(&without_owner_key(cx, text.into())) {
        return paste_rows(cx, interaction, &rows, at);
    }
    let text = text.replace("\r\n", "\n").replace('\t', "    ");
    let text = without_owner_key(cx, text);
    let text = without_own_keys(cx.client, text);
    let text = text.trim_matches('\n').trim_end();
    if text.len() > MAX_TEXT_BYTES {
        let (size, most) = (text.len().div_ceil(1024), MAX_TEXT_BYTES / 1024);
        return cx.notice(tr!("pasted-text-too-long", size, most));
    }
    let Some(blank) = cx.blank(Tool::Text).filter(|_| !text.is_empty()) else { return };
    let outlined = Outlined::new(Text::from_source(text), &[], cx.state.typesetter.as_deref());
    markup::explain(cx, &outlined);
    let mut change = cx.scene().fitted(None, blank.set(&outlined.text));
    let widest = (WINDOW_SHARE * cx.camera().view().width()).min(800.0 * cx.scene().style_scale());
    if change.get::<Placement>().is_some_and(|placement| placement.width > widest) {
        change = change.set(&FixedWidth).set(&Placement::upright(0.0, 0.0, widest, 0.0, 0.0));
    }
    let text = cx.scene().fitted(None, change.clone()).preview();
    let by = aim(cx, interaction, at) - extent(&text).center();
    add(cx, interaction, vec![change.then(transform::moved(&text, by))]);
}

fn paste_rows(
    cx: &mut Context,
    interaction: &mut Interaction,
    rows: &[Vec<String>],
    at: Option<Point>,
) {
    let (id, scale) = (cx.client.new_id(), cx.scene().style_scale());
    match table::from_rows(rows, id, Point::ZERO, scale, &*cx.state.measure) {
        Ok(new) => paste(cx, interaction, &Vec::from_iter(new.iter().map(Change::preview)), at),
        Err(TooLarge(cause)) => cx.notice(tr!("table-too-large", cause)),
    }
}

pub fn add_images(
    cx: &mut Context,
    interaction: &mut Interaction,
    images: &[(BlobId, Size)],
    at: Option<Point>,
) {
    let room = cx.camera().view().size() * WINDOW_SHARE;
    let (mut changes, mut next, first) = (Vec::new(), None, aim(cx, interaction, at));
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
    add(cx, interaction, changes);
}

/// The point of the board where a paste goes, given one of the window or else the pointer.
fn aim(cx: &Context, interaction: &mut Interaction, at: Option<Point>) -> Point {
    let camera = cx.camera();
    let at = at.or(interaction.pointers.latest.map(|pointer| pointer.at));
    let spot = at.map_or(camera.centre(), |at| camera.board_point(at));
    // Pasting again in one place must not hide each copy under the next.
    let again =
        interaction.last_paste.filter(|last| last.0 == spot && !cx.state.selection.ids.is_empty());
    let count = again.map_or(0.0, |last| last.1 + 1.0);
    interaction.last_paste = Some((spot, count));
    spot + Vec2::new(count, count) * cx.pixels(DUPLICATE_OFFSET)
}

pub fn duplicate(cx: &mut Context) {
    let (objects, seed) = (copy(cx.scene()), cx.client.new_id());
    let step = match cx.state.settings.grid {
        true => GRID_SIZE * cx.scene().style_scale(),
        false => cx.pixels(DUPLICATE_OFFSET),
    };
    cx.add(copies(&objects, seed, Vec2::new(step, step), &*cx.state.measure));
}

fn add(cx: &mut Context, interaction: &mut Interaction, changes: Vec<Change>) -> bool {
    interaction.finish(cx);
    cx.add(changes)
}
