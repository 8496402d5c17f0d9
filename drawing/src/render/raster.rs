//! Paints objects as pixels.

use super::cut::Cut;
use super::fonts::{Bitmap, FontFiles};
use super::hairline;
use super::images::{Images, Paintable};
use crate::file::Report;
use crate::item::faded;
use crate::kinds::stroke::HIGHLIGHTER_OPACITY;
use crate::{Coat, ImageItem, Item, Patches, Picture, Sheets, TextRun, Theme, geometry, kinds};
use catalogue::tr;
use kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape, Size};
use protocol::board::style::{Brush, Color, FillColor, Opacity, StrokeColor, StrokeWidth};
use protocol::board::{Object, Placement};
use resvg::tiny_skia::{
    self as skia, FillRule, FilterQuality, LineCap, LineJoin, Mask, Paint, PathBuilder, Pattern,
    Pixmap, SpreadMode, Stroke, StrokeDash, Transform,
};
use std::io;

/// In pixels. Thinner lines are painted this wide, so that a far view still shows them.
const THINNEST: f64 = 0.2;

/// Letters smaller than this many pixels are painted as a bar.
const SMALLEST_TYPE: f64 = 2.0;

/// A window onto the board.
pub struct Canvas {
    pub pixmap: Pixmap,
    /// The point of the board at the top left.
    pub corner: Point,
    /// Pixels to a board unit.
    pub scale: f64,
    pub report: Report,
    patches: Patches,
    /// Of the coat that is being painted.
    theme: Theme,
    clip: Option<Mask>,
}

/// Ink under a pixel wide looks the same as its centre line, which is far quicker to paint.
struct FineInk {
    placement: Placement,
    /// In the placement's own coordinates.
    points: Vec<Point>,
    color: Color,
    width: f64,
}

impl FineInk {
    fn into_picture(self) -> Picture {
        let Self { placement, points, color, width } = self;
        let line = Item::Stroke { path: geometry::polyline(&points), color, width, dash: None };
        Picture {
            origin: geometry::origin(&placement),
            turn: geometry::turn(&placement),
            items: vec![line],
            frame: None,
        }
    }
}

impl Canvas {
    pub fn new(pixmap: Pixmap, corner: Point, scale: f64, theme: Theme) -> Self {
        let (report, patches) = (Report::default(), Patches::new(theme));
        Self { pixmap, corner, scale, report, patches, theme, clip: None }
    }

    pub fn paint_paper(&mut self) {
        self.pixmap.fill(self.color(self.theme.paper()));
    }

    /// For an overview tile: paints the paper of the frames among its objects, and heeds their edges.
    pub fn lay_sheets(&mut self, objects: &[Object]) -> io::Result<()> {
        let mut sheets = Sheets::default();
        for object in objects {
            sheets.add(object);
        }
        self.paint_papers(sheets.translucent_papers(self.area(), self.scale))?;
        self.patches.sheets = sheets;
        Ok(())
    }

    fn paint_papers(&mut self, papers: Vec<Picture>) -> io::Result<()> {
        let mut no_images = Images::new(&|_| Ok(None), &crate::file::pdfs::NoPdfs);
        papers.iter().try_for_each(|paper| {
            let to_pixels = paper.to_surface(self.corner, self.scale);
            paper.items.iter().try_for_each(|item| self.item(item, to_pixels, &mut no_images))
        })
    }

    /// Paints the paper, with the patches under images, and heeds them from now on.
    pub(super) fn lay_patches(&mut self, patches: Patches) -> io::Result<()> {
        self.paint_papers(patches.sheets.papers(self.area(), self.scale))?;
        let shader = skia::Shader::SolidColor(self.color(patches.own_theme().paper()));
        let outline = patches.outline_in(self.area());
        self.fill(&outline, Affine::scale(self.scale), &Paint { shader, ..Paint::default() });
        self.patches = patches;
        Ok(())
    }

    fn size(&self) -> Size {
        Size::new(self.pixmap.width().into(), self.pixmap.height().into())
    }

    fn area(&self) -> Rect {
        Rect::from_origin_size(self.corner, self.size() / self.scale)
    }

    pub fn paint(&mut self, object: &Object, images: &mut Images) -> io::Result<()> {
        let fine = self.fine_ink(object);
        let picture = fine.map_or_else(|| Picture::of(object, &FontFiles), FineInk::into_picture);
        let to_pixels = picture.to_surface(self.corner, self.scale);
        for Coat { theme, clip } in self.patches.coats(&picture) {
            (self.theme, self.clip) = (theme, clip.and_then(|clip| self.mask(&clip, to_pixels)));
            picture.items.iter().try_for_each(|item| self.item(item, to_pixels, images))?;
        }
        Ok(())
    }

    fn mask(&self, clip: &BezPath, to_pixels: Affine) -> Option<Mask> {
        let mut mask = Mask::new(self.pixmap.width(), self.pixmap.height())?;
        if let Some(path) = pixel_path(clip, to_pixels) {
            mask.fill_path(&path, FillRule::Winding, true, Transform::identity());
        }
        Some(mask)
    }

    /// For an overview tile: as [`Self::paint`], but fine ink takes a quicker way.
    pub fn paint_quickly(&mut self, object: &Object, images: &mut Images) -> io::Result<()> {
        let Some(FineInk { placement, mut points, color, width }) = self.fine_ink(object) else {
            return self.paint(object, images);
        };
        let shift = Affine::translate(geometry::origin(&placement) - self.corner);
        let to_pixels = Affine::scale(self.scale) * shift * geometry::turn(&placement);
        points.iter_mut().for_each(|point| *point = to_pixels * *point);
        let (width, color) = ((width * self.scale).max(THINNEST), self.theme.color(color).rgba());
        hairline::paint(&mut self.pixmap, &points, width, color);
        Ok(())
    }

    fn fine_ink(&self, object: &Object) -> Option<FineInk> {
        let width = f64::from(object.get_or_default::<StrokeWidth>().0);
        if width * self.scale >= 1.0
            || !kinds::of(object).is_ink
            || object.get::<FillColor>().is_some()
        {
            return None;
        }
        let placement = object.get::<Placement>()?;
        let mut points = geometry::local_points(object, &placement);
        let last = *points.last()?;
        points.dedup_by(|a, b| (*a - *b).hypot2() * self.scale * self.scale < 1.0);
        points.push(last);
        let mut opacity = f64::from(object.get_or_default::<Opacity>().0) / 100.0;
        if object.get() == Some(Brush::Highlighter) {
            opacity *= HIGHLIGHTER_OPACITY;
        }
        let color = faded(object.get_or_default::<StrokeColor>().0, opacity);
        Some(FineInk { placement, points, color, width })
    }

    fn item(&mut self, item: &Item, to_pixels: Affine, images: &mut Images) -> io::Result<()> {
        match item {
            Item::Fill { path, color } => self.fill(path, to_pixels, &self.solid(*color)),
            Item::Stroke { path, color, width, dash } => {
                let dash = dash.map(|dash| dash.map(|part| (part * self.scale) as f32));
                let stroke = Stroke {
                    width: (width * self.scale).max(THINNEST) as f32,
                    line_cap: LineCap::Round,
                    line_join: LineJoin::Round,
                    dash: dash
                        .filter(|dash| dash[1] > 1.0)
                        .and_then(|dash| StrokeDash::new(dash.into(), 0.0)),
                    ..Stroke::default()
                };
                if let Some(path) = pixel_path(path, to_pixels) {
                    let (paint, clip) = (self.solid(*color), self.clip.as_ref());
                    self.pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), clip);
                }
            }
            Item::Text(run) if run.size * self.scale < SMALLEST_TYPE => {
                let bar = Rect::from_origin_size(run.at, (run.width, -0.6 * run.size));
                self.fill(&bar.to_path(1.0), to_pixels, &self.solid(faded(run.color, 0.45)));
            }
            Item::Text(run) => self.text(run, to_pixels),
            Item::Image(image) => return self.image(image, to_pixels, images),
        }
        Ok(())
    }

    fn text(&mut self, run: &TextRun, to_pixels: Affine) {
        let (mut letters, to_pixels) = (BezPath::new(), to_pixels * run.transform());
        for glyph in run.glyphs() {
            glyph.report_to(&mut self.report);
            let (form, place) = (glyph.form(), Affine::translate(glyph.offset));
            letters.extend(form.outline.iter().map(|element| place * element));
            if let Some(bitmap) = &form.bitmap {
                self.emoji(bitmap, run, to_pixels * place);
            }
        }
        self.fill(&letters, to_pixels, &self.solid(run.color));
        if let Some(width) = run.outline_width()
            && let Some(path) = pixel_path(&letters, to_pixels)
        {
            let width = (width * self.scale) as f32;
            let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
            let (paint, clip) = (self.solid(run.color), self.clip.as_ref());
            self.pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), clip);
        }
    }

    fn emoji(&mut self, bitmap: &Bitmap, run: &TextRun, to_pixels: Affine) {
        let side = 1.5 * bitmap.area.size().max_side() * run.size * self.scale;
        if let Some(piece) = Paintable::of_emoji(bitmap, side) {
            let opacity = f64::from(run.color.rgba()[3]) / 255.0;
            self.stamp(&piece, Affine::IDENTITY, bitmap.area, to_pixels, opacity);
        }
    }

    fn image(
        &mut self,
        image: &ImageItem,
        to_pixels: Affine,
        images: &mut Images,
    ) -> io::Result<()> {
        let Some(cut) = Cut::on_page(image, to_pixels, self.size().to_rect()) else {
            return Ok(());
        };
        let Some(piece) = images.get(cut, cut.size(image).max_side() * self.scale)? else {
            self.report.note(tr!("note-image-placeholder"));
            return Item::placeholder(image.clip)
                .iter()
                .try_for_each(|part| self.item(part, to_pixels, images));
        };
        if piece.is_simplified {
            self.report.note(tr!("note-svg-simplified"));
        }
        self.stamp(piece, image.transform, image.clip, to_pixels, image.opacity);
        Ok(())
    }

    /// Fills `area` with pixels that `fit` puts in the same coordinates.
    fn stamp(
        &mut self,
        piece: &Paintable,
        fit: Affine,
        area: Rect,
        to_pixels: Affine,
        opacity: f64,
    ) {
        let [a, b, c, d, e, f] = (to_pixels * fit * piece.place).as_coeffs().map(|n| n as f32);
        let shader = Pattern::new(
            piece.pixmap.as_ref(),
            SpreadMode::Pad,
            FilterQuality::Bilinear,
            opacity as f32,
            Transform::from_row(a, b, c, d, e, f),
        );
        self.fill(&area.to_path(1.0), to_pixels, &Paint { shader, ..Paint::default() });
    }

    fn fill(&mut self, path: &BezPath, to_pixels: Affine, paint: &Paint) {
        if let Some(path) = pixel_path(path, to_pixels) {
            let clip = self.clip.as_ref();
            self.pixmap.fill_path(&path, paint, FillRule::Winding, Transform::identity(), clip);
        }
    }

    fn color(&self, shown: Color) -> skia::Color {
        let [red, green, blue, alpha] = shown.rgba();
        skia::Color::from_rgba8(red, green, blue, alpha)
    }

    fn solid(&self, stored: Color) -> Paint<'static> {
        let shader = skia::Shader::SolidColor(self.color(self.theme.color(stored)));
        Paint { shader, ..Paint::default() }
    }
}

/// The transform is applied here, in f64, because the rasteriser works in f32.
fn pixel_path(path: &BezPath, to_pixels: Affine) -> Option<skia::Path> {
    let mut out = PathBuilder::with_capacity(path.elements().len(), 2 * path.elements().len());
    for &element in path.elements() {
        match to_pixels * element {
            PathEl::MoveTo(to) => out.move_to(to.x as f32, to.y as f32),
            PathEl::LineTo(to) => out.line_to(to.x as f32, to.y as f32),
            PathEl::QuadTo(a, to) => out.quad_to(a.x as f32, a.y as f32, to.x as f32, to.y as f32),
            PathEl::CurveTo(a, b, to) => out.cubic_to(
                a.x as f32,
                a.y as f32,
                b.x as f32,
                b.y as f32,
                to.x as f32,
                to.y as f32,
            ),
            PathEl::ClosePath => out.close(),
        }
    }
    out.finish()
}
