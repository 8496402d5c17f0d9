//! PDF export: a page for each frame, in the slides' order, or one page where there are none.
//!
//! The file holds only the pixels that its pages show. A page of a PDF goes in whole, as it was,
//! or else as a picture with its words unseen over it.

mod file;
mod forms;
mod resources;
mod sheets;

pub use forms::write_alone;

use super::cut::Cut;
use super::fonts::FontFiles;
use super::{Decimal, Matrix, Options, decimals_for};
use crate::file::{Report, Source};
use crate::pages::{self, PageId};
use crate::{Coat, ImageItem, Item, Patches, Picture, TextRun, Theme, geometry, kinds, slides};
use catalogue::tr;
use file::{File, hex};
use forms::Form;
use kurbo::{Affine, BezPath, PathEl, Point, QuadBez, Rect, Shape};
use protocol::board::style::Color;
use protocol::board::{Image, Object};
use resources::{Resources, Written};
use sheets::Sheet;
use std::collections::BTreeSet;
use std::io::{self, Write};

/// PDF puts an image's first row at the top of a unit square whose y grows upwards.
const UPRIGHT: Affine = Affine::new([1.0, 0.0, 0.0, -1.0, 0.0, 1.0]);

/// In points: 200 inches, the most that readers open.
const MAX_SIDE: f64 = 14_400.0;

/// In pixels, unless the image is long and narrow.
const IMAGE_SIDE: u32 = 2048;

pub fn write(source: &dyn Source, options: &Options, out: &mut dyn Write) -> io::Result<Report> {
    let (mut file, mut resources) = (File::new(out)?, Resources::default());
    let (mut frames, mut has_images) = (Vec::new(), false);
    source.each(&mut |object| {
        if kinds::of(object).holds_others {
            frames.push(object.clone());
        }
        has_images |= object.get::<Image>().is_some();
        Ok(())
    })?;
    let slides = slides::in_order(&frames);
    let mut report = Report::default();
    let pages = match options.area {
        None if !slides.is_empty() => sheets::of_slides(&slides, &frames, source, &mut report)?,
        _ => vec![Sheet::of_area(options.area_in(source)?)],
    };
    let originals = originals_on(&pages, &frames, source)?;
    resources.embedded.add(&originals, source.pdfs(), options.is_for_viewer, &mut file)?;

    let (tree, shared) = (file.reserve(), file.reserve());
    let mut listed = String::new();
    for sheet @ &Sheet { area, points_per_unit, .. } in &pages {
        let scale = points_per_unit.min(MAX_SIDE / area.size().max_side());
        let [width, height] =
            [area.width(), area.height()].map(|side| Decimal((side * scale).max(3.0), 2));
        if has_images {
            add_images(source, area, &mut resources, &mut file)?;
        }
        let content = file.deflated("", |out| {
            writeln!(out, "1 J 1 j 1 0 0 -1 0 {height} cm")?;
            let mut page = Page {
                out,
                area,
                patches: options.patches_in(source, area)?,
                theme: options.theme,
                resources: &mut resources,
                report: &mut report,
            };
            if !options.transparent {
                page.color(Color(0xffff_ffff), "rg")?;
                writeln!(page.out, "0 0 {width} {height} re f")?;
            }
            page.lay_patches(scale)?;
            source.each_in(geometry::bounds_of(area), &mut |object| match sheet
                .shows(object, &frames)
            {
                true => page.object(object, scale),
                false => Ok(()),
            })
        })?;
        let page = file.add(format!(
            "<</Type/Page/Parent {tree}/MediaBox[0 0 {width} {height}]/Resources {shared}/Contents {content}>>"
        ))?;
        listed += &format!("{page} ");
    }
    resources.write(shared, &mut file)?;
    file.object(tree, format!("<</Type/Pages/Count {}/Kids[{listed}]>>", pages.len()))?;
    let layers = resources.embedded.layers();
    let catalog = file.add(format!("<</Type/Catalog/Pages {tree}{layers}>>"))?;
    let info = file.add(format!("<</Title<feff{}>/Producer(Quadboard)>>", hex(&options.title)))?;
    file.finish(catalog, info)?;
    Ok(report)
}

/// The pages of PDFs that some sheet shows.
fn originals_on(
    sheets: &[Sheet],
    frames: &[Object],
    source: &dyn Source,
) -> io::Result<BTreeSet<PageId>> {
    let mut originals = BTreeSet::new();
    source.each(&mut |object| {
        let Some(page) = PageId::shown_by(object) else { return Ok(()) };
        let own = geometry::rect_of(object.bounds().unwrap_or_default());
        if sheets.iter().any(|sheet| sheet.area.overlaps(own) && sheet.shows(object, frames)) {
            originals.insert(page);
        }
        Ok(())
    })?;
    Ok(originals)
}

/// A page's images are written before it, since one stream can't interrupt another.
fn add_images(
    source: &dyn Source,
    area: Rect,
    resources: &mut Resources,
    file: &mut File,
) -> io::Result<()> {
    source.each_in(geometry::bounds_of(area), &mut |object| {
        if !kinds::of(object).shows_image && !resources.embedded.lacks(object) {
            return Ok(());
        }
        let picture = Picture::of(object, &FontFiles);
        let to_page = picture.to_surface(area.origin(), 1.0);
        let mut cuts = picture.items.iter().filter_map(|item| match item {
            Item::Image(image) => Some((Cut::on_page(image, to_page, area)?, image)),
            _ => None,
        });
        cuts.try_for_each(|(cut, image)| {
            resources.add_image(cut, cut.side_like(IMAGE_SIDE, image), source, file)
        })
    })
}

struct Page<'a> {
    out: &'a mut dyn Write,
    area: Rect,
    patches: Patches,
    /// Of the coat that is being written.
    theme: Theme,
    resources: &'a mut Resources,
    report: &'a mut Report,
}

impl Page<'_> {
    fn lay_patches(&mut self, scale: f64) -> io::Result<()> {
        for paper in self.patches.sheets.papers(self.area, 1.0) {
            writeln!(self.out, "q {} cm", Matrix(paper.to_surface(self.area.origin(), scale)))?;
            paper.items.iter().try_for_each(|item| self.item(item, Affine::IDENTITY))?;
            writeln!(self.out, "Q")?;
        }
        self.theme = self.patches.own_theme();
        let path = Affine::scale(scale) * self.patches.outline_in(self.area);
        self.item(&Item::Fill { path, color: Theme::Light.paper() }, Affine::IDENTITY)
    }

    fn object(&mut self, object: &Object, scale: f64) -> io::Result<()> {
        let (corner, mut picture) = (self.area.origin(), Picture::of(object, &FontFiles));
        if self.resources.embedded.lacks(object) {
            picture.items.extend(pages::unseen_words(object, &FontFiles));
        }
        let picture = &picture;
        for Coat { theme, clip } in self.patches.coats(picture) {
            self.theme = theme;
            writeln!(self.out, "q {} cm", Matrix(picture.to_surface(corner, scale)))?;
            if let Some(clip) = clip {
                write_path(&clip, 4, self.out)?;
                writeln!(self.out, "W n")?;
            }
            let to_page = picture.to_surface(corner, 1.0);
            picture.items.iter().try_for_each(|item| self.item(item, to_page))?;
            writeln!(self.out, "Q")?;
        }
        Ok(())
    }

    fn item(&mut self, item: &Item, to_page: Affine) -> io::Result<()> {
        match item {
            Item::Fill { path, .. } | Item::Stroke { path, .. } if path.elements().is_empty() => {
                Ok(())
            }
            Item::Fill { path, color } => {
                self.color(*color, "rg")?;
                write_path(path, decimals_for(path), self.out)?;
                writeln!(self.out, "f")
            }
            Item::Stroke { path, color, width, dash } => {
                self.color(*color, "RG")?;
                let dash = dash.map(|[on, off]| format!("{} {}", Decimal(on, 4), Decimal(off, 4)));
                writeln!(self.out, "{} w [{}] 0 d", Decimal(*width, 4), dash.unwrap_or_default())?;
                write_path(path, decimals_for(path), self.out)?;
                writeln!(self.out, "S")
            }
            Item::Text(run) => self.text(run),
            Item::Image(image) => self.image(image, to_page),
        }
    }

    fn color(&mut self, stored: Color, operator: &str) -> io::Result<()> {
        let shown = self.theme.color(stored).rgba();
        let [red, green, blue, _] = shown.map(|channel| Decimal(f64::from(channel) / 255.0, 3));
        writeln!(self.out, "{red} {green} {blue} {operator} {}", self.resources.alpha(shown[3]))
    }

    fn text(&mut self, run: &TextRun) -> io::Result<()> {
        self.color(run.color, "rg")?;
        writeln!(self.out, "BT")?;
        let (mut pen, mut marks, mut emoji) = (None, BezPath::new(), Vec::new());
        let mut bold = BezPath::new();
        for glyph in run.glyphs() {
            let (form, place) = (glyph.form(), run.transform() * Affine::translate(glyph.offset));
            if run.is_bold {
                bold.extend(place * &form.outline);
            }
            if let Some(bitmap) = &form.bitmap {
                emoji.push((self.resources.emoji(&glyph), place * bitmap.place()));
            }
            // An accent whose letter carries the text would split the word for a search.
            if glyph.text.is_empty() {
                marks.extend(place * &form.outline);
                continue;
            }
            glyph.report_to(self.report);
            let (font, code, advance) = self.resources.glyph(&glyph);
            let follows = |(last, at): (usize, kurbo::Vec2)| {
                last == font && (at - glyph.offset).hypot() < 2e-3
            };
            let at = match pen.filter(|&pen| follows(pen)) {
                Some((_, at)) => at,
                None => {
                    write!(self.out, "/F{font} 1 Tf {} Tm ", Matrix(place * Affine::FLIP_Y))?;
                    glyph.offset
                }
            };
            write!(self.out, "<{code:02x}> Tj ")?;
            pen = Some((font, at + kurbo::Vec2::new(advance, 0.0)));
        }
        writeln!(self.out, "ET")?;
        for (number, place) in emoji {
            writeln!(self.out, "q {} cm /E{number} Do Q", Matrix(place * UPRIGHT))?;
        }
        // A Type 3 font can only be filled.
        if let Some(width) = run.outline_width() {
            let outline = Item::Stroke { path: bold, color: run.color, width, dash: None };
            self.item(&outline, Affine::IDENTITY)?;
        }
        self.item(&Item::Fill { path: marks, color: run.color }, Affine::IDENTITY)
    }

    /// A form inherits the state of the pen, and was made for the state that a page starts with.
    fn original(&mut self, image: &ImageItem, form: Form) -> io::Result<()> {
        let Form { number, size: [width, height], .. } = form;
        let place = (image.transform * UPRIGHT).pre_scale_non_uniform(1.0 / width, 1.0 / height);
        let alpha = self.resources.alpha((image.opacity * 255.0).round() as u8);
        writeln!(self.out, "q {alpha} {} cm 1 g 0 0 {width} {height} re f", Matrix(place))?;
        writeln!(self.out, "0 g 0 G 1 w 0 J 0 j [] 0 d /P{number} Do Q")
    }

    fn image(&mut self, image: &ImageItem, to_page: Affine) -> io::Result<()> {
        if let Some(form) = PageId::of_item(image).and_then(|it| self.resources.embedded.get(it)) {
            return self.original(image, form);
        }
        let Some(cut) = Cut::on_page(image, to_page, self.area) else { return Ok(()) };
        let Some(Written { number, place, is_simplified, .. }) = self.resources.image(cut) else {
            self.report.note(tr!("note-image-placeholder"));
            let placeholder = Item::placeholder(image.clip);
            return placeholder.iter().try_for_each(|part| self.item(part, to_page));
        };
        if is_simplified {
            self.report.note(tr!("note-svg-simplified"));
        }
        writeln!(self.out, "q {}", self.resources.alpha((image.opacity * 255.0).round() as u8))?;
        write_path(&image.clip.to_path(1.0), 4, self.out)?;
        writeln!(self.out, "W n {} cm /I{number} Do Q", Matrix(image.transform * place * UPRIGHT))
    }
}

fn write_path(path: &BezPath, decimals: i32, out: &mut dyn Write) -> io::Result<()> {
    let mut at = Point::ZERO;
    for element in path.elements() {
        let (points, operator): (&[Point], _) = match *element {
            PathEl::MoveTo(to) => (&[to], "m"),
            PathEl::LineTo(to) => (&[to], "l"),
            PathEl::QuadTo(control, to) => {
                let cubic = QuadBez::new(at, control, to).raise();
                (&[cubic.p1, cubic.p2, to], "c")
            }
            PathEl::CurveTo(a, b, to) => (&[a, b, to], "c"),
            PathEl::ClosePath => (&[], "h"),
        };
        for point in points {
            write!(out, "{} {} ", Decimal(point.x, decimals), Decimal(point.y, decimals))?;
        }
        writeln!(out, "{operator}")?;
        at = element.end_point().unwrap_or(at);
    }
    Ok(())
}
