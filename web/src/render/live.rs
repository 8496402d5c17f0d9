//! The upper layer: ink under pens, dragged objects, lasers and the selection's handles.

use super::canvas::Canvas;
use super::carried::Carried;
use super::scene::Scene;
use crate::browser::{dom, time};
use crate::raster::Lens;
use crate::replay::{DANGER_ZONE, Replay};
use catalogue::tr;
use client::{Client, Holding, LiveInk};
use drawing::geometry::{bounds_of, rect_of};
use drawing::{Patches, Picture, Theme};
use editor::{Caption, Overlay, Paint};
use kurbo::{Affine, BezPath, Point, Rect, Shape};
use protocol::board::style::{Brush, Color};
use protocol::board::{Object, ObjectId, PathPoint};
use protocol::region::Bounds;
use protocol::session::LiveUpdate;
use rustc_hash::FxHashMap;

const MAX_LANDING: usize = 256;
/// How quickly the tail of a laser's trail catches up with its tip.
const LASER_TAIL_MS: f64 = 350.0;
const LASER_PIXELS: f64 = 5.0;
const GAP_COLOR: &str = "#f5a62399";
const UNLOADED_COLOR: Color = Color(0xdcdf_e0ff);
/// In CSS pixels: the least room that those words are written in.
const ROOM_FOR_WORDS: f64 = 90.0;

/// How much of someone's stroke is on screen, counted in points.
struct Shown {
    tip: Replay,
    tail: f64,
}

pub struct Live {
    /// Parts of the view that must not pass for empty paper.
    pub unloaded: Vec<Bounds>,
    canvas: Canvas,
    carried: Carried,
    is_blank: bool,
    strokes: FxHashMap<[u8; 4], Shown>,
    /// Objects that were live a moment ago. They stay here until the settled layer has them.
    landing: Vec<ObjectId>,
    drawn_at: f64,
}

impl Live {
    pub fn new(canvas: Canvas) -> Self {
        Self {
            unloaded: Vec::new(),
            canvas,
            carried: Carried::default(),
            is_blank: true,
            strokes: FxHashMap::default(),
            landing: Vec::new(),
            drawn_at: 0.,
        }
    }

    pub fn object_changed(&mut self, id: ObjectId, remote: bool) {
        let was_live = !remote || self.strokes.contains_key(&LiveUpdate::stroke_of(id));
        if was_live && self.landing.len() < MAX_LANDING && !self.landing.contains(&id) {
            self.landing.push(id);
        }
    }

    /// Returns whether something is still moving by itself.
    pub fn draw(
        &mut self,
        lens: Lens,
        scene: &mut Scene,
        overlay: &Overlay,
        is_painted: &dyn Fn(Bounds) -> bool,
    ) -> bool {
        let (client, theme) = (scene.client, scene.theme);
        self.landing.retain(|id| {
            let area = client.object(*id).and_then(|object| object.bounds());
            area.is_some_and(|area| !is_painted(area)) && scene.hidden.binary_search(id).is_err()
        });
        let (ink, animating) = self.replay_ink(lens, scene);
        let previews = client.peers().flat_map(|peer| &peer.previews).map(|change| {
            client.object(change.id()).map_or_else(|| change.preview(), |held| held.with(change))
        });
        let mut objects: Vec<_> =
            self.landing.iter().filter_map(|&id| client.object(id)).cloned().collect();
        objects.extend(previews.filter(|object| object.bounds().is_some()));

        let counts = [
            objects.len(),
            ink.len(),
            overlay.objects.len(),
            overlay.marks.len(),
            self.unloaded.len(),
        ];
        let gaps: Vec<_> = gaps(client).collect();
        let is_blank = counts == [0; 5] && overlay.captions.is_empty() && gaps.is_empty();
        if !std::mem::replace(&mut self.is_blank, is_blank) {
            self.canvas.clear();
        }
        // Even a clear canvas is copied and blended into every frame.
        dom::set_style(&self.canvas.element, "display", if is_blank { "none" } else { "block" });
        if !is_blank {
            self.canvas.resize(lens.size);
        }
        gaps.into_iter().for_each(|gap| self.hatch(lens, gap, GAP_COLOR));
        self.mark_unloaded(lens, theme);
        let moving = objects.iter().chain(&overlay.objects);
        let patches = patches_under(moving.clone(), &ink, scene);
        let mut painter = scene.painter(&self.canvas, lens);
        painter.patches(&Patches::of(theme, moving));
        objects.iter().for_each(|object| painter.object_over(object, &patches));
        ink.iter().for_each(|picture| painter.picture_over(picture, &patches));
        self.carried.draw(&overlay.objects, &self.canvas, scene, lens, &patches);
        self.draw_marks(lens, overlay, theme);
        animating
    }

    /// Other people's unfinished strokes, as far as each has been replayed.
    fn replay_ink(&mut self, lens: Lens, scene: &Scene) -> (Vec<Picture>, bool) {
        let now = time::precise();
        let catching_up = 1.0 - (-(now - self.drawn_at).min(50.0) / LASER_TAIL_MS).exp();
        self.drawn_at = now;
        let mut before = std::mem::take(&mut self.strokes);
        let (mut pictures, mut animating) = (Vec::new(), false);
        for (peer, ink) in scene.client.peers().flat_map(|p| p.ink.iter().map(move |ink| (p, ink)))
        {
            let points = ink.runs().map(<[_]>::len).sum::<usize>() as f64;
            let new = || Shown { tip: Replay::new(points, now), tail: 0.0 };
            let mut shown = before.remove(&ink.stroke).unwrap_or_else(new);
            if scene.client.is_near(peer, DANGER_ZONE * lens.density / lens.scale) {
                shown.tip = Replay::new(points, now);
            }
            let tip = shown.tip.follow(points, now);
            if ink.style.laser {
                shown.tail = tip.min(shown.tail + (tip - shown.tail + 4.0) * catching_up);
            }
            animating |= shown.tip.is_moving(now) || ink.style.laser && shown.tail < tip;
            let stretch = shown.tail as usize..tip.ceil() as usize;
            pictures.extend(pictures_of(ink, stretch, lens));
            self.strokes.insert(ink.stroke, shown);
        }
        (pictures, animating)
    }

    fn mark_unloaded(&self, lens: Lens, theme: Theme) {
        let color = theme.color(UNLOADED_COLOR).to_string();
        self.unloaded.iter().for_each(|&area| self.hatch(lens, area, &color));
        let shown =
            self.unloaded.iter().map(|&it| lens.rect(rect_of(it)).intersect(lens.size.to_rect()));
        let roomy: Vec<_> =
            shown.filter(|it| it.size().min_side() > ROOM_FOR_WORDS * lens.density).collect();
        let Some(all) = roomy.iter().copied().reduce(|a, b| a.union(b)) else { return };
        // In the middle of them all, unless that is loaded.
        let area = if roomy.iter().any(|it| it.contains(all.center())) { all } else { roomy[0] };
        let (context, at) = (&self.canvas.context, area.center().to_vec2());
        self.canvas.set_transform(Affine::scale(lens.density).then_translate(at));
        context.set_font("14px system-ui, sans-serif");
        context.set_text_align("center");
        context.set_fill_style_str(&theme.color(Color(0x6c75_7dff)).to_string());
        let _ = context.fill_text(&tr!("part-not-loaded"), 0.0, 5.0);
    }

    fn hatch(&self, lens: Lens, area: Bounds, color: &str) {
        let shown = lens.rect(rect_of(area)).intersect(lens.size.to_rect());
        // Each line is where x + y is constant, so that neighbours' hatching joins up.
        let spacing = 24.0 * lens.density;
        let sums =
            ((shown.x0 + shown.y0) / spacing) as i32 + 1..=((shown.x1 + shown.y1) / spacing) as i32;
        let mut lines = BezPath::new();
        for sum in sums.map(|index| f64::from(index) * spacing) {
            let (from, to) = (shown.x0.max(sum - shown.y1), shown.x1.min(sum - shown.y0));
            lines.move_to((from, sum - from));
            lines.line_to((to, sum - to));
        }
        self.canvas.set_transform(Affine::IDENTITY);
        self.canvas.stroke(&lines, color, lens.density, None);
    }

    fn draw_marks(&self, lens: Lens, overlay: &Overlay, theme: Theme) {
        self.canvas.set_transform(Affine::scale(lens.density));
        for mark in &overlay.marks {
            if let Some(paint) = mark.fill {
                self.canvas.fill(&mark.path, &color_of(paint, theme).to_string());
            }
            if let Some(paint) = mark.stroke {
                let color = color_of(paint, theme).to_string();
                self.canvas.stroke(&mark.path, &color, mark.width, mark.dashed.then_some([4., 5.]));
            }
        }
        for Caption { at, text } in &overlay.captions {
            let context = &self.canvas.context;
            context.set_font("600 12px system-ui, sans-serif");
            let width = context.measure_text(text).map_or(0.0, |metrics| metrics.width());
            let pill = Rect::new(at.x, at.y - 20.0, at.x + width + 14.0, at.y).to_rounded_rect(6.0);
            self.canvas.fill(&pill.to_path(0.1), &color_of(Paint::Accent, theme).to_string());
            context.set_fill_style_str(&theme.paper().to_string());
            context.set_text_align("left");
            let _ = context.fill_text(text, at.x + 7.0, at.y - 6.0);
        }
    }
}

/// The patches that whatever is moving may be over.
fn patches_under<'a>(
    objects: impl Iterator<Item = &'a Object> + Clone,
    ink: &[Picture],
    scene: &Scene,
) -> Patches {
    let of_ink = ink.iter().filter_map(Picture::extent).map(bounds_of);
    let areas = objects.clone().filter_map(Object::bounds).chain(of_ink);
    match areas.reduce(Bounds::union) {
        Some(area) => scene.patches_in(area, objects),
        None => Patches::new(scene.theme),
    }
}

/// The parts of the view that the relay has answered for, but may not have all of.
pub fn gaps(client: &Client) -> impl Iterator<Item = Bounds> {
    let in_trouble = client.facts().is_some_and(|facts| facts.trouble.is_some());
    let regions = (in_trouble && client.view_is_loaded()).then(|| client.regions());
    let unsure = regions.into_iter().flatten().filter(|(region, holding)| {
        region.deep && matches!(holding, Holding::Unknown | Holding::Stale)
    });
    unsure.map(|(region, _)| region.cell.square()).filter(|area| area.intersects(client.viewport()))
}

/// Pictures of the points in `stretch`, one for each unbroken run of them.
fn pictures_of(ink: &LiveInk, stretch: std::ops::Range<usize>, lens: Lens) -> Vec<Picture> {
    let mut passed = 0;
    let runs = ink.runs().filter_map(|run| {
        let within = |index: usize| index.saturating_sub(passed).min(run.len());
        let part = run.get(within(stretch.start)..within(stretch.end));
        passed += run.len();
        let (part, first) = (part?, *part?.first()?);

        // A laser's trail thins towards its tail.
        let taper = |index: usize| (index + 1) as f32 / part.len() as f32;
        let local = part.iter().enumerate().map(|(index, point)| PathPoint {
            x: point.x - first.x,
            y: point.y - first.y,
            pressure: if ink.style.laser { Some(taper(index)) } else { point.pressure },
        });
        let (brush, width, color) = match ink.style {
            style if style.laser => {
                let width = LASER_PIXELS * lens.density / lens.scale;
                (Brush::Pen, width, color_of(Paint::Guide, Theme::Light))
            }
            style => {
                let alpha = u32::from(style.color.rgba()[3]) * u32::from(style.opacity) / 100;
                (style.brush, style.width.into(), Color(style.color.0 & !0xff | alpha))
            }
        };
        let items = vec![drawing::ink(&local.collect::<Vec<_>>(), brush, width, color)];
        Some(Picture { origin: Point::new(first.x, first.y), items, ..Picture::default() })
    });
    runs.collect()
}

/// The accent is that of `base.css`.
pub fn color_of(paint: Paint, theme: Theme) -> Color {
    let accent = if theme == Theme::Dark { 0x52d3_c200 } else { 0x0b7a_7000 };
    match paint {
        Paint::Accent => Color(accent | 0xff),
        Paint::AccentWash => Color(accent | 0x20),
        Paint::Paper => theme.paper(),
        Paint::Muted => Color(0x8a95_93ff),
        Paint::Guide => Color(0xf03e_3eff),
    }
}
