//! What a page shows, and whether it holds more than that.
//!
//! Slides keep answers in the file and out of sight: off the page, under a box, cropped away, or in
//! the colour of the paper. This errs towards "hidden", which costs only a page's vectors.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, LumaData, Paint, RasterImage, SoftMask, TransformExt,
    interpret_page,
};
use hayro::hayro_syntax::page::Page;
use kurbo::{Affine, BezPath, Point, Rect, Shape, Stroke};

/// In a glyph's own units.
pub const EM: f64 = 1000.0;
/// Of the page. A smaller fill is a bullet or a plot's marker, and no cover.
const LEAST_COVER: f64 = 1e-4;
/// The largest are kept, which bounds the work for each mark.
const MOST_COVERS: usize = 512;
/// A picture is tried at so many points each way.
const PROBES: usize = 24;
/// Of a path that could be a letter or a figure, and not just a rule or a box.
const LEAST_TELLING_STEPS: usize = 7;
/// In points. A thinner line strikes words out, and doesn't hide them.
const LEAST_COVERING_LINE: f64 = 5.0;
/// In points: how far a picture may be cut or covered at its edge by rounding alone.
const RIM: f64 = 1.0;
const WHITE: [u8; 3] = [255; 3];

pub struct Sight {
    pub area: Rect,
    /// Those that show, in the order that they are drawn, and the unpainted ones of a scan.
    pub letters: Vec<Letter>,
    pub hides_something: bool,
    /// The colours at points all over the page, unless a picture or a pattern is at most of them.
    pub ground: Option<Vec<[u8; 3]>>,
}

pub struct Letter {
    pub text: String,
    pub advance: f64,
    pub place: Affine,
}

pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Sight {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let (upright, settings) =
        (page.initial_transform(true).to_kurbo(), InterpreterSettings::default());
    let mut marks = Marks { area, ..Marks::default() };
    interpret_page(
        page,
        &mut Context::new(upright, area, cache, page.xref(), settings),
        &mut marks,
    );
    marks.into_sight()
}

struct Region {
    path: BezPath,
    bounds: Rect,
    rule: FillRule,
}

impl Region {
    fn new(mut path: BezPath, rule: FillRule) -> Self {
        if !path.is_empty() {
            path.close_path();
        }
        Self { bounds: path.bounding_box(), path, rule }
    }

    fn contains(&self, point: Point) -> bool {
        self.bounds.contains(point)
            && match self.rule {
                FillRule::NonZero => self.path.winding(point) != 0,
                FillRule::EvenOdd => self.path.winding(point) % 2 != 0,
            }
    }
}

/// A fill or a picture, which lies under later marks and may lie over earlier ones.
struct Cover {
    order: usize,
    region: Region,
    clip: Rect,
    is_opaque: bool,
    is_picture: bool,
    /// If it is one plain colour.
    colour: Option<[u8; 3]>,
}

impl Cover {
    fn is_at(&self, point: Point) -> bool {
        self.clip.contains(point) && self.region.contains(point)
    }
}

/// So many points each way, spread evenly.
fn grid(area: Rect, across: usize) -> impl Iterator<Item = Point> {
    let share = move |nth: usize| (nth as f64 + 0.5) / across as f64;
    (0..across * across)
        .map(move |nth| Point::new(area.x1 * share(nth % across), area.y1 * share(nth / across)))
}

/// Something that could tell a reader something.
struct Mark {
    order: usize,
    /// Where it is, as far as that isn't clipped away.
    points: Vec<Point>,
    kind: MarkKind,
}

enum MarkKind {
    Letter { letter: Letter, colour: Option<[u8; 3]>, is_painted: bool },
    Figure,
    Picture { bounds: Rect },
}

#[derive(Default)]
struct Marks {
    area: Rect,
    clips: Vec<Region>,
    /// For each open group, how much of its paint shows. A mask or a blend counts as half.
    groups: Vec<f32>,
    covers: Vec<Cover>,
    marks: Vec<Mark>,
    drawn: usize,
    has_cropped_picture: bool,
}

fn share_shown(opacity: f32, mask: &Option<SoftMask>, blend: BlendMode) -> f32 {
    if mask.is_some() || blend != BlendMode::Normal { opacity / 2.0 } else { opacity }
}

impl Marks {
    fn is_unclipped(&self, point: &Point) -> bool {
        self.area.contains(*point) && self.clips.iter().all(|clip| clip.contains(*point))
    }

    /// Its opacity from 0 to 1, and its colour if that is all that shows there.
    fn paint(&self, props: &DrawProps) -> (f32, Option<[u8; 3]>) {
        let rgba = match &props.paint {
            Paint::Color(colour) => Some(colour.to_rgba().to_rgba8()),
            Paint::Pattern(_) => None,
        };
        let own = rgba.map_or(1.0, |rgba| f32::from(rgba[3]) / 255.0);
        let opacity = share_shown(own, &props.soft_mask, props.blend_mode) * self.group_opacity();
        (opacity, rgba.filter(|_| opacity > 0.99).map(|[red, green, blue, _]| [red, green, blue]))
    }

    fn group_opacity(&self) -> f32 {
        self.groups.iter().product()
    }

    fn mark(&mut self, mut points: Vec<Point>, opacity: f32, kind: MarkKind) {
        points.retain(|point| opacity > 0.01 && self.is_unclipped(point));
        self.marks.push(Mark { order: self.drawn, points, kind });
    }

    fn cover(&mut self, region: Region, opacity: f32, colour: Option<[u8; 3]>, is_picture: bool) {
        let clip = self.clips.iter().fold(region.bounds, |all, clip| all.intersect(clip.bounds));
        if clip.area() >= LEAST_COVER * self.area.area() {
            let is_opaque = opacity > 0.99;
            self.covers.push(Cover {
                order: self.drawn,
                region,
                clip,
                is_opaque,
                is_picture,
                colour,
            });
        }
    }

    /// Takes out of sight the earlier marks that lie under the opaque parts of a picture with a mask.
    fn hide_under(&mut self, picture: &RasterImage, place: Affine, area: Rect) {
        let last = self.drawn;
        let earlier = self.marks.iter_mut().filter(|mark| mark.order < last);
        let under =
            Vec::from_iter(earlier.filter(|it| it.points.iter().any(|&at| area.contains(at))));
        if under.is_empty() {
            return;
        }
        let to_shares = place.inverse().then_scale_non_uniform(
            1.0 / f64::from(picture.width()),
            1.0 / f64::from(picture.height()),
        );
        let hide = |_, mask: Option<LumaData>| {
            let is_opaque = |at: Point| {
                let Some(LumaData { data, width, height, .. }) = &mask else { return true };
                let Point { x, y } = to_shares * at;
                let (column, row) = (x * f64::from(*width), y * f64::from(*height));
                data.get(row as usize * *width as usize + column as usize) > Some(&0xf0)
            };
            for mark in under {
                mark.points.retain(|&at| !area.contains(at) || !is_opaque(at));
            }
        };
        picture.with_rgba(hide, None);
    }

    fn into_sight(mut self) -> Sight {
        self.covers.sort_by(|a, b| b.clip.area().total_cmp(&a.clip.area()));
        let has_all_covers = self.covers.len() <= MOST_COVERS;
        self.covers.truncate(MOST_COVERS);
        self.covers.sort_by_key(|cover| std::cmp::Reverse(cover.order));
        let ground = Vec::from_iter(grid(self.area, 8).filter_map(|point| {
            let top = self.covers.iter().find(|cover| cover.is_at(point));
            top.map_or(Some(WHITE), |cover| cover.colour)
        }));
        let ground = (ground.len() > 8 * 8 / 2).then_some(ground);
        let (mut letters, mut hides_something) = (Vec::new(), self.has_cropped_picture);
        for Mark { order, points, kind } in self.marks {
            let at = |point: Point| self.covers.iter().filter(move |cover| cover.is_at(point));
            let is_covered =
                |point: &Point| at(*point).take_while(|it| it.order > order).any(|it| it.is_opaque);
            match kind {
                MarkKind::Picture { bounds } => {
                    let later = self.covers.iter().take_while(|it| it.order > order);
                    let mut over = later.filter(|it| it.is_opaque || it.is_picture);
                    hides_something |= over.any(|it| it.clip.intersect(bounds).area() > 0.0);
                    hides_something |= points.is_empty();
                }
                MarkKind::Figure => hides_something |= points.iter().all(is_covered),
                MarkKind::Letter { letter, colour, is_painted } => {
                    let ground = |point: Point| match at(point).find(|it| it.order < order) {
                        Some(cover) => cover.colour,
                        None => Some(WHITE).filter(|_| has_all_covers),
                    };
                    // Text recognition may put a scan's words under its picture.
                    let is_boxed = |point: Point| {
                        at(point).take_while(|it| it.order > order).any(|it| it.colour.is_some())
                    };
                    let shows = |point: &Point| match is_painted {
                        true => {
                            !is_covered(point) && (colour.is_none() || colour != ground(*point))
                        }
                        false => !is_boxed(*point),
                    };
                    let is_blank = !letter.text.is_empty() && letter.text.trim().is_empty();
                    match points.iter().any(shows) {
                        true => letters.push(letter),
                        false => hides_something |= !is_blank,
                    }
                }
            }
        }
        Sight { area: self.area, letters, hides_something, ground }
    }
}

impl<'a> Device<'a> for Marks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.drawn += 1;
        let (opacity, colour) = self.paint(&props);
        let colour = colour.filter(|_| matches!(mode, DrawMode::Fill(_)));
        let is_painted = !matches!(mode, DrawMode::Invisible);
        for glyph in run.glyphs() {
            let advance = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let text = match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.into(),
                Some(BfString::String(letters)) => letters,
                None => String::new(),
            };
            let (advance, place) =
                (advance.map_or(EM / 2.0, f64::from), props.transform * glyph.transform());
            let middle = place * Point::new(advance / 2.0, 0.3 * EM);
            let letter = Letter { text, advance, place };
            self.mark(vec![middle], opacity, MarkKind::Letter { letter, colour, is_painted });
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.drawn += 1;
        let ((opacity, colour), path) = (self.paint(&props), props.transform * path);
        let steps = path.elements();
        // A pattern or a shading is drawn through a path of its own choosing.
        if steps.len() >= LEAST_TELLING_STEPS && matches!(props.paint, Paint::Color(_)) {
            let ends =
                steps.iter().step_by(steps.len().div_ceil(8)).filter_map(|it| it.end_point());
            let points = ends.chain([path.control_box().center()]).collect();
            self.mark(points, opacity, MarkKind::Figure);
        }
        if let DrawMode::Stroke(line) | DrawMode::FillAndStroke(_, line) = mode {
            let width = f64::from(line.line_width) * props.transform.determinant().abs().sqrt();
            if width >= LEAST_COVERING_LINE {
                let outline = kurbo::stroke(&path, &Stroke::new(width), &Default::default(), 0.5);
                self.cover(Region::new(outline, FillRule::NonZero), opacity, colour, false);
            }
        }
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            self.cover(Region::new(path, *rule), opacity, colour, false);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.drawn += 1;
        let whole = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let region = Region::new(props.transform * whole.to_path(1.0), FillRule::NonZero);
        let (bounds, opacity) = (region.bounds.inset(-RIM), self.group_opacity());
        let points = Vec::from_iter(grid(whole, PROBES).map(|point| props.transform * point));
        let clip = self.clips.iter().fold(self.area, |all, clip| all.intersect(clip.bounds));
        self.has_cropped_picture |=
            !clip.contains_rect(bounds) || !points.iter().all(|point| self.is_unclipped(point));
        self.mark(points, opacity, MarkKind::Picture { bounds });
        let has_mask = |raster: &RasterImage| {
            ["SMask", "Mask"].iter().any(|key| raster.stream().dict().contains_key(*key))
        };
        let opacity = match &image {
            Image::Raster(raster) if !has_mask(raster) => opacity,
            Image::Raster(raster) if opacity > 0.99 => {
                self.hide_under(raster, props.transform, clip.intersect(bounds));
                0.5
            }
            _ => 0.5,
        };
        self.cover(region, opacity, None, true);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.clips.push(Region::new(clip.path.clone(), clip.fill));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.groups.push(share_shown(opacity, &mask, blend));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }
}
