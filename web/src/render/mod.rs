//! Paints the board on two layers. Below is what has settled, cached as bitmaps; above is whatever
//! is moving. So a frame of writing costs the same however full the board is.

mod canvas;
mod carried;
mod coverage;
mod fonts;
mod images;
mod live;
mod overviews;
mod pages;
mod painter;
mod scene;
mod settled;
mod sliding;
mod tile;

pub use canvas::Canvas;
pub use fonts::Fonts;
pub use images::{Fetched, Images};
pub use live::{color_of, gaps};
pub use overviews::{Overviews, TileRequest};
pub use painter::Painter;

use crate::browser::dom;
use crate::raster::Lens;
use client::{Client, Event, Status};
use coverage::{Coverage, Survey};
use drawing::geometry::{bounds_of, rect_of};
use drawing::pages::PageId;
use drawing::{Part, Patches, Theme};
use editor::{Editor, Overlay};
use kurbo::{Affine, Point, Rect};
use live::Live;
use protocol::board::{Change, Millis, Object, ObjectId, Paper, Placement};
use protocol::region::Bounds;
use rustc_hash::FxHashSet;
use scene::Scene;
use settled::Settled;
use web_sys::{Element, FontFaceLoadStatus};

/// Milliseconds of a frame to spend on settled ink: little while a hand is moving, else most.
const BUSY_BUDGET: f64 = 3.0;
const IDLE_BUDGET: f64 = 14.0;
/// For a first screen, which is whole sooner if it is put on screen in few frames.
const OPENING_BUDGET: f64 = 90.0;
/// A frame between two steps of a wheel must not hold up the next step.
const STILL_MOVING_MS: Millis = 150;
/// Past this many changed areas in a frame, they are treated as one.
const MAX_DAMAGE: usize = 32;
const MAX_CUTTING: usize = 16_384;

pub struct Renderer {
    pub images: Images,
    pub overviews: Overviews,
    theme: Theme,
    coverage: Coverage,
    settled: Settled,
    live: Live,
    lens: Lens,
    moved_at: Millis,
    /// Left out of the settled layer, because someone is moving or editing them. Sorted.
    hidden: Vec<ObjectId>,
    /// Areas that may look different, to be checked in the next frame.
    damage: Vec<Bounds>,
    /// Frames whose changes show beyond their own bounds, on what sticks out of them.
    cutting: FxHashSet<ObjectId>,
    paper: Paper,
    loading: bool,
    /// Until the first screen is whole, or the person moves the view or edits.
    is_opening: bool,
    /// The picture that glimpse.js has shown meanwhile.
    glimpse: Option<Element>,
}

impl Renderer {
    pub fn new(settled: Canvas, live: Canvas, theme: Theme) -> Self {
        let glimpse = dom::document().get_element_by_id("glimpse");
        glimpse.iter().for_each(|picture| drop(settled.element.after_with_node_1(picture)));
        Self {
            images: Images::default(),
            overviews: Overviews::default(),
            theme,
            coverage: Coverage::default(),
            settled: Settled::new(settled),
            live: Live::new(live),
            lens: Lens::default(),
            moved_at: 0,
            hidden: Vec::new(),
            damage: Vec::new(),
            cutting: FxHashSet::default(),
            paper: Paper::default(),
            loading: true,
            is_opening: true,
            glimpse,
        }
    }

    pub fn theme(&self) -> Theme {
        self.theme
    }

    /// The theme that something at a point of the board is painted in: over an image, it may be the other.
    pub fn theme_at(&self, client: &Client, point: Point) -> Theme {
        let near = client.objects_in(bounds_of(Rect::from_points(point, point)));
        Patches::of(self.theme, near).theme_at(point)
    }

    /// Whether part of the view is hatched, because it isn't loaded and can't be just now.
    pub fn shows_unloaded(&self) -> bool {
        !self.live.unloaded.is_empty()
    }

    pub fn set_theme(&mut self, theme: Theme) {
        if std::mem::replace(&mut self.theme, theme) != theme {
            self.overviews.refetch_all();
            self.clear_cache();
        }
    }

    /// Forgets every bitmap, as is needed when the browser has lost their pixels.
    pub fn clear_cache(&mut self) {
        self.settled.clear();
    }

    pub fn handle_event(&mut self, now: Millis, event: &Event) {
        match *event {
            Event::Changed { id, before, after, remote } => {
                before.into_iter().chain(after).for_each(|area| self.repaint(area));
                self.live.object_changed(id, remote);
                if !remote {
                    self.overviews.allowance.note_own_edit(now);
                    // The relay's picture would hide it.
                    self.is_opening = false;
                }
                if self.cutting.remove(&id) {
                    self.repaint(Bounds::EVERYWHERE);
                }
            }
            Event::Repaint(area) => self.repaint(area),
            _ => {}
        }
    }

    /// Says that something in an area may look different. Whatever doesn't is not painted again.
    pub fn repaint(&mut self, area: Bounds) {
        if self.damage.len() >= MAX_DAMAGE {
            self.damage = vec![self.damage.iter().copied().fold(area, Bounds::union)];
        } else if self.damage.last() != Some(&area) {
            self.damage.push(area);
        }
    }

    /// Whether part of the view has yet to be shown for the first time.
    pub fn is_loading(&self, editor: &Editor) -> bool {
        self.loading || self.lens != lens_of(editor)
    }

    /// The settled layer, as it is on screen.
    pub fn picture(&self) -> &Canvas {
        self.settled.screen()
    }

    /// Memory held in bitmaps, in bytes.
    pub fn bitmap_bytes(&self) -> usize {
        self.settled.bytes() + self.overviews.bytes()
    }

    /// Paints a frame. Returns whether there is more to paint.
    pub fn draw(&mut self, editor: &Editor, client: &mut Client) -> bool {
        let overlay = editor.overlay(client, client.now());
        let lens = lens_of(editor);
        let (before, now) = (std::mem::replace(&mut self.lens, lens), client.now());
        let moved = before != lens;
        if moved && before != Lens::default() {
            (self.moved_at, self.is_opening) = (now, false);
        }
        self.hide(&overlay, client);
        let has_new_paper = std::mem::replace(&mut self.paper, client.paper()) != self.paper;
        if has_new_paper || self.cutting.len() > MAX_CUTTING {
            self.cutting.clear();
            self.repaint(Bounds::EVERYWHERE);
        }
        self.overviews.confirm(client);
        self.images.set_may_write(client.may_write());
        let Survey { gaps, stand_ins } = self.coverage.survey(client, &self.overviews);
        self.live.unloaded = gaps;
        for region in self.overviews.set_stand_ins(stand_ins) {
            self.repaint(region.cell.reach());
        }
        if self.images.pages.has_spared() && now.abs_diff(self.moved_at) >= STILL_MOVING_MS {
            self.images.pages.outdate_spared();
            self.repaint(Bounds::EVERYWHERE);
        }
        self.images.pages.window_scale = Some(lens.scale);
        for area in self.damage.drain(..) {
            self.settled.invalidate(rect_of(area));
        }

        let mut scene = Scene::new(client, &self.overviews, &mut self.images, self.theme);
        (scene.hidden, scene.grid) = (&self.hidden, editor.settings().grid);
        let busy = now.abs_diff(self.moved_at) < STILL_MOVING_MS || !overlay.objects.is_empty();
        let budget = match (busy, self.is_opening) {
            (true, _) => BUSY_BUDGET,
            (false, true) => OPENING_BUDGET,
            (false, false) => IDLE_BUDGET,
        };
        let progress = self.settled.draw(lens, &mut scene, budget);
        self.cutting.extend(scene.cutting.drain(..));
        let is_painted = |area| self.settled.is_painted(rect_of(area));
        let animating = self.live.draw(lens, &mut scene, &overlay, &is_painted);

        // An edit to what is on screen is not loading, so only other causes set this.
        let fetching = scene.is_fetching(lens.view())
            || scene.client.status() == Status::Loading
            || self.images.are_loading()
            || Fonts::count(FontFaceLoadStatus::Loading) > 0;
        self.loading = fetching || (self.loading || moved) && !progress.complete;
        self.is_opening &= self.loading;
        self.glimpse.take_if(|_| !self.is_opening).inspect(Element::remove);
        self.images.pages.window_scale = None;
        animating || progress.more_to_paint || self.images.pages.has_spared()
    }

    /// Asks for the pictures of the objects in the next slide's area, before it is in view. The page
    /// doesn't count as loading meanwhile.
    pub fn fetch_ahead(&mut self, client: &Client, area: Bounds) {
        let scale = (self.lens.size.width / area.width() as f64)
            .min(self.lens.size.height / area.height() as f64);
        for object in client.objects_in(area) {
            if let Some(page) = PageId::shown_by(object) {
                let Placement { width, height, .. } = object.get_or_default();
                self.images.pages.want_ahead(page, width.max(height) * scale);
            } else if let Some((blob, _)) = Part::shown_by(object) {
                self.images.want_ahead(blob);
            }
        }
    }

    /// Paints objects, given bottom first, on a canvas of a panel's. `painted` is a hash of what that
    /// shows already, so nothing is painted twice.
    pub fn paint_small(
        &mut self,
        client: &Client,
        (canvas, painted): (&Canvas, &mut Option<u64>),
        lens: Lens,
        objects: &[Object],
    ) {
        let mut scene = Scene::new(client, &self.overviews, &mut self.images, self.theme);
        let setting = scene::hash((self.theme, client.paper(), lens.scale.to_bits()));
        let look = objects.iter().fold(setting, |beneath, object| scene.look(beneath, object));
        if painted.replace(look) != Some(look) {
            canvas.resize(lens.size);
            canvas.set_transform(Affine::IDENTITY);
            canvas.fill_rect(lens.size.to_rect(), &self.theme.paper().to_string());
            scene.painter(canvas, lens).board(client.paper(), objects);
        }
    }

    fn hide(&mut self, overlay: &Overlay, client: &Client) {
        let dragged = client.peers().flat_map(|peer| &peer.previews).map(Change::id);
        let mut hidden: Vec<_> = dragged.chain(overlay.hidden.iter().copied()).collect();
        hidden.sort_by(Ord::cmp);
        let before = std::mem::replace(&mut self.hidden, hidden);
        if before == self.hidden {
            return;
        }
        let only_in = |these: &[ObjectId], those: &[ObjectId]| -> Vec<ObjectId> {
            these.iter().copied().filter(|id| those.binary_search(id).is_err()).collect()
        };
        let (returned, gone) = (only_in(&before, &self.hidden), only_in(&self.hidden, &before));
        returned.iter().for_each(|&id| self.live.object_changed(id, false));
        for area in returned.into_iter().chain(gone).filter_map(|id| client.object(id)?.bounds()) {
            self.repaint(area);
        }
    }
}

pub fn lens_of(editor: &Editor) -> Lens {
    Lens::new(editor.camera(), dom::window().device_pixel_ratio())
}
