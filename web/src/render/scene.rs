//! What there is to paint in a part of the board, and whether all of it has arrived.

use super::canvas::Canvas;
use super::fonts::Fonts;
use super::images::Images;
use super::overviews::Overviews;
use super::painter::Painter;
use super::tile::Shown;
use crate::raster::Lens;
use client::{Client, Holding};
use drawing::geometry::{bounds_of, rect_of};
use drawing::pages::PageId;
use drawing::{Part, Patches, Sheets, Theme, slides};
use editor::GRID_SIZE;
use kurbo::{Affine, Point, Rect};
use protocol::board::style::Color;
use protocol::board::{Object, ObjectId, Paper, Register, Text};
use protocol::region::Bounds;
use std::hash::{BuildHasher, Hash};
use web_sys::FontFaceLoadStatus;

/// In CSS pixels. A finer grid gives way to one five times as coarse.
const FINEST_GRID: f64 = 8.0;
const GRID_COLORS: [(f64, Color); 2] = [(1.0, Color(0xf1f3_f3ff)), (5.0, Color(0xe2e6_e6ff))];

pub struct Scene<'a> {
    pub client: &'a Client,
    pub theme: Theme,
    /// Sorted.
    pub hidden: &'a [ObjectId],
    pub grid: bool,
    /// The frames that may cut something that has been painted.
    pub cutting: Vec<ObjectId>,
    overviews: &'a Overviews,
    images: &'a mut Images,
    /// What is reached by regions whose objects or tiles are on their way.
    awaited: Vec<Rect>,
    fonts_loaded: usize,
}

/// What lies under the objects of a square.
pub struct Backdrop {
    /// A hash of it, unless it is bare paper.
    pub look: Option<u64>,
    pub patches: Patches,
    under_tiles: Vec<Object>,
}

impl<'a> Scene<'a> {
    pub fn new(
        client: &'a Client,
        overviews: &'a Overviews,
        images: &'a mut Images,
        theme: Theme,
    ) -> Self {
        let unanswered = client.seat().is_some() && !client.view_is_loaded();
        let awaited = client.regions().filter(|&(region, holding)| match holding {
            Holding::Complete => false,
            Holding::Unknown | Holding::Stale => unanswered,
            Holding::Overview { .. } => overviews.is_awaited(region),
        });
        let awaited = awaited.map(|(region, _)| region.cell.reach());
        let awaited = awaited.filter(|reach| reach.intersects(client.viewport()));
        let awaited = awaited.map(rect_of).collect();
        let fonts_loaded = Fonts::count(FontFaceLoadStatus::Loaded);
        Self {
            client,
            theme,
            hidden: &[],
            grid: false,
            cutting: Vec::new(),
            overviews,
            images,
            awaited,
            fonts_loaded,
        }
    }

    pub fn is_fetching(&self, area: Rect) -> bool {
        self.awaited.iter().any(|awaited| awaited.overlaps(area))
    }

    pub fn painter<'b>(&'b mut self, canvas: &'b Canvas, lens: Lens) -> Painter<'b> {
        Painter { canvas, lens, theme: self.theme, images: self.images }
    }

    /// The settled objects that a lens shows, bottom first.
    pub fn objects(&self, lens: Lens) -> Vec<Object> {
        // Smoothing colours a pixel beyond an object's box.
        let area = lens.view().inflate(1.0 / lens.scale, 1.0 / lens.scale);
        let objects = self.client.objects_in(bounds_of(area)).into_iter();
        objects.filter(|object| self.hidden.binary_search(&object.id()).is_err()).cloned().collect()
    }

    /// Those of the settled images in an area, and of the images among `moving`.
    pub fn patches_in<'b>(
        &self,
        area: Bounds,
        moving: impl Iterator<Item = &'b Object>,
    ) -> Patches {
        let mut patches = Patches::of(self.theme, moving);
        if !self.images.is_empty() {
            let settled = self.client.objects_in(area).into_iter();
            settled
                .filter(|it| self.hidden.binary_search(&it.id()).is_err())
                .for_each(|it| patches.add(it));
        }
        patches
    }

    /// A hash of how `object` looks over whatever `beneath` is the hash of.
    pub fn look(&mut self, beneath: u64, object: &Object) -> u64 {
        let image = Part::shown_by(object)
            .map(|(blob, part)| self.images.need(blob, part, object.fingerprint()));
        let page = PageId::shown_by(object).map(|page| self.images.pages.version(page));
        let fonts = object.write(Text::TAG).map(|_| self.fonts_loaded);
        hash((beneath, object.fingerprint(), image, page, fonts))
    }

    /// Takes from `objects`, which are all that a lens shows, those that belong under its tiles.
    pub fn backdrop(&mut self, lens: Lens, objects: &mut Vec<Object>) -> Backdrop {
        let (sheets, frames) = self.sheets(objects);
        let patches = Patches::on(sheets, self.theme, &*objects);
        let tiles: Vec<_> =
            self.overviews.shown(self.client, lens.view()).map(|t| t.serial).collect();
        // A worksheet may be held whole while the writing on it is tiled. It must not hide that.
        let is_held_image = |object: &Object| {
            Patches::has_one(object)
                && object.cell().is_some_and(|cell| !self.client.is_tiled(cell))
        };
        let last = (!tiles.is_empty()).then(|| objects.iter().rposition(is_held_image)).flatten();
        let under_tiles: Vec<_> = objects.drain(..last.map_or(0, |last| last + 1)).collect();

        let images = objects.iter().filter(|it| !patches.is_empty() && Patches::has_one(it));
        let images: Vec<_> = images.map(Object::fingerprint).collect();
        let beneath = under_tiles.iter().fold(0, |beneath, object| self.look(beneath, object));
        let paper = self.client.paper();
        let is_plain = paper == Paper::default() && frames.is_empty();
        let is_bare = is_plain && !self.grid && tiles.is_empty() && patches.is_empty();
        let look = (!is_bare).then(|| hash((paper, frames, self.grid, tiles, images, beneath)));
        Backdrop { look, patches, under_tiles }
    }

    /// The frames among some objects, and those further off that cut them, with their fingerprints.
    fn sheets(&mut self, objects: &[Object]) -> (Sheets, Vec<u64>) {
        let mut named = Vec::from_iter(objects.iter().filter_map(slides::frame_that_may_cut));
        named.sort();
        named.dedup();
        let is_elsewhere = |id: &&ObjectId| {
            self.hidden.binary_search(id).is_err() && objects.iter().all(|it| it.id() != **id)
        };
        let elsewhere = named.iter().filter(is_elsewhere).filter_map(|&id| self.client.object(id));
        let mut sheets = Sheets::on(self.client.paper());
        let frames = objects.iter().chain(elsewhere).filter(|object| sheets.add(object));
        let frames = frames.map(Object::fingerprint).collect();
        self.cutting.extend(named);
        (sheets, frames)
    }

    pub fn paint_backdrop(&mut self, canvas: &Canvas, lens: Lens, backdrop: &Backdrop) {
        let Backdrop { patches, under_tiles, .. } = backdrop;
        canvas.set_transform(Affine::IDENTITY);
        canvas.fill_rect(lens.size.to_rect(), &self.theme.paper().to_string());
        self.painter(canvas, lens).papers(&patches.sheets);
        canvas.set_transform(Affine::IDENTITY);
        if self.grid {
            self.paint_grid(canvas, lens);
        }
        // The tiles of large objects alone come first, as those are mostly backgrounds.
        let tiles = self.overviews.shown(self.client, lens.view());
        let (fine, coarse): (Vec<Shown>, _) = tiles.partition(|tile| tile.is_deep);
        coarse.iter().for_each(|tile| tile.paint(canvas, lens));
        let mut painter = self.painter(canvas, lens);
        painter.patches(patches);
        under_tiles.iter().for_each(|object| painter.object_over(object, patches));
        fine.iter().for_each(|tile| tile.paint_over(canvas, lens, patches));
    }

    fn paint_grid(&self, canvas: &Canvas, lens: Lens) {
        let crowding = FINEST_GRID * lens.density / (GRID_SIZE * lens.scale);
        let finest = GRID_SIZE * 5f64.powf(crowding.log(5.0).ceil().max(0.0));
        let (view, thickness) = (lens.view(), lens.density.round().max(1.0));
        for (multiple, color) in GRID_COLORS {
            let (step, color) = (finest * multiple, self.theme.color(color).to_string());
            let lines = |from: f64, to: f64| {
                ((from / step).floor() as i64..=(to / step).ceil() as i64).map(|n| n as f64 * step)
            };
            for x in lines(view.x0, view.x1).map(|x| lens.point(Point::new(x, 0.0)).x.round()) {
                canvas.fill_rect(Rect::new(x, 0.0, x + thickness, lens.size.height), &color);
            }
            for y in lines(view.y0, view.y1).map(|y| lens.point(Point::new(0.0, y)).y.round()) {
                canvas.fill_rect(Rect::new(0.0, y, lens.size.width, y + thickness), &color);
            }
        }
    }
}

/// Not the quicker hash that the maps use, which has only 32 bits in wasm.
pub fn hash(value: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(value)
}
