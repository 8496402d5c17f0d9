//! SVG export: one group for each object, text as text, and the fonts and images inside.
//!
//! Users' text is only ever escaped character data, and their images only `<image>` data, where
//! even an SVG runs no script. The file holds only the pixels that it shows.

use super::cut::{Cut, Cutter, Piece};
use super::fonts::{self, FontFiles};
use super::xml::Escaped;
use super::{Decimal, Matrix, Options, decimals_for};
use crate::file::{Blob, Report, Source, metadata, svg_size};
use crate::text::Typeface;
use crate::{Coat, ImageItem, Item, Patches, Picture, TextRun, Theme, geometry};
use base64::{Engine, engine::general_purpose::STANDARD};
use catalogue::tr;
use kurbo::{Affine, BezPath, PathEl, Point, Rect, Size};
use protocol::board::style::{Color, Font};
use protocol::board::{Hyperlink, Object};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::{self, Write};

/// Of the part that is shown of a cropped image, unless that is long and narrow.
const MAX_IMAGE_SIDE: u32 = 4096;
/// Of the part that is shown of a PDF's page: two pixels to each unit of a slide.
const PAGE_SIDE: u32 = 2560;

pub fn write(source: &dyn Source, options: &Options, out: &mut dyn Write) -> io::Result<Report> {
    let area = options.area_in(source)?;
    let (width, height) = (Decimal(area.width(), 2), Decimal(area.height(), 2));
    write!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" "#
    )?;
    write!(out, r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}" "#)?;
    writeln!(out, r#"stroke-linecap="round" stroke-linejoin="round">"#)?;
    writeln!(out, "<title>{}</title>", Escaped(&options.title))?;
    if !options.transparent {
        writeln!(
            out,
            r#"<rect width="{width}" height="{height}" fill="{}"/>"#,
            options.theme.paper()
        )?;
    }

    let patches = options.patches_in(source, area)?;
    let mut svg = Svg {
        out,
        source,
        area,
        patches,
        theme: options.theme,
        clips: 0,
        fonts: HashSet::new(),
        images: HashMap::new(),
        cutter: Cutter::default(),
        report: Report::default(),
    };
    svg.lay_patches()?;
    source.each_in(geometry::bounds_of(area), &mut |object| svg.object(object))?;
    for font in Typeface::FONTS.into_iter().filter(|font| svg.fonts.contains(font)) {
        let Typeface { family, file, .. } = Typeface::of(font);
        let data = STANDARD.encode(fonts::web_file(file).unwrap_or_default());
        let rule = format!("font-family:'{family}';src:url(data:font/woff2;base64,{data})");
        writeln!(svg.out, "<style>@font-face{{{rule}}}</style>")?;
    }
    writeln!(svg.out, "</svg>")?;
    Ok(svg.report)
}

struct Svg<'a> {
    out: &'a mut dyn Write,
    source: &'a dyn Source,
    area: Rect,
    patches: Patches,
    /// Of the coat that is being written.
    theme: Theme,
    clips: usize,
    fonts: HashSet<Font>,
    /// `None` for one that is missing or unreadable.
    images: HashMap<Cut, Option<Defined>>,
    cutter: Cutter,
    report: Report,
}

/// An image, or a piece of one, that the file has.
#[derive(Clone, Copy)]
struct Defined {
    number: usize,
    /// From its own units to shares of the whole picture.
    place: Affine,
}

impl Svg<'_> {
    fn lay_patches(&mut self) -> io::Result<()> {
        for paper in self.patches.sheets.papers(self.area, 1.0) {
            let to_page = paper.to_surface(self.area.origin(), 1.0);
            write!(self.out, r#"<g transform="matrix({})">"#, Matrix(to_page))?;
            paper.items.iter().try_for_each(|item| self.item(item, to_page))?;
            writeln!(self.out, "</g>")?;
        }
        if !self.patches.is_empty() {
            let (outline, paper) =
                (self.patches.outline_in(self.area), self.patches.own_theme().paper());
            writeln!(self.out, r#"<path d="{}" fill="{paper}"/>"#, Data(&outline))?;
        }
        Ok(())
    }

    fn object(&mut self, object: &Object) -> io::Result<()> {
        let picture = Picture::of(object, &FontFiles);
        let is_web = |link: &Hyperlink| Hyperlink::SCHEMES.iter().any(|s| link.0.starts_with(s));
        let link = object.get().filter(is_web);
        if let Some(link) = &link {
            write!(self.out, r#"<a xlink:href="{}">"#, Escaped(&link.0))?;
        }
        let to_page = picture.to_surface(self.area.origin(), 1.0);
        write!(self.out, r#"<g transform="matrix({})">"#, Matrix(to_page))?;
        for Coat { theme, clip } in self.patches.coats(&picture) {
            self.theme = theme;
            if let Some(clip) = &clip {
                self.clips += 1;
                let (id, data) = (self.clips, Data(clip));
                write!(self.out, r#"<clipPath id="c{id}"><path d="{data}"/></clipPath>"#)?;
                write!(self.out, r#"<g clip-path="url(#c{id})">"#)?;
            }
            picture.items.iter().try_for_each(|item| self.item(item, to_page))?;
            write!(self.out, "{}", if clip.is_some() { "</g>" } else { "" })?;
        }
        writeln!(self.out, "</g>{}", if link.is_some() { "</a>" } else { "" })
    }

    fn item(&mut self, item: &Item, to_page: Affine) -> io::Result<()> {
        match item {
            Item::Fill { path, color } => {
                write!(self.out, r#"<path d="{}" {}/>"#, Data(path), self.paint("fill", *color))
            }
            Item::Stroke { path, color, width, dash } => {
                let (paint, width) = (self.paint("stroke", *color), Decimal(*width, 4));
                write!(
                    self.out,
                    r#"<path d="{}" fill="none" {paint} stroke-width="{width}""#,
                    Data(path)
                )?;
                if let Some([on, off]) = dash {
                    write!(
                        self.out,
                        r#" stroke-dasharray="{} {}""#,
                        Decimal(*on, 4),
                        Decimal(*off, 4)
                    )?;
                }
                write!(self.out, "/>")
            }
            Item::Text(run) => self.text(run),
            Item::Image(image) => self.image(image, to_page),
        }
    }

    /// Opacity is an attribute of its own, since drawing programs don't read `#rrggbbaa`.
    fn paint(&self, property: &str, stored: Color) -> String {
        let shown = self.theme.color(stored);
        let solid = format!(r#"{property}="{}""#, Color(shown.0 | 0xff));
        match shown.rgba()[3] {
            0xff => solid,
            alpha => {
                format!(r#"{solid} {property}-opacity="{}""#, Decimal(f64::from(alpha) / 255.0, 3))
            }
        }
    }

    fn text(&mut self, run: &TextRun) -> io::Result<()> {
        self.fonts.insert(run.font);
        self.fonts.extend(run.needs_sans().then_some(Font::Sans));
        let outline = run.outline_width().map(|width| {
            format!(r#" {} stroke-width="{}""#, self.paint("stroke", run.color), Decimal(width, 4))
        });
        if let Some(link) = &run.link {
            write!(self.out, r#"<a xlink:href="{}">"#, Escaped(link))?;
        }
        write!(
            self.out,
            r#"<text transform="matrix({})" font-family="{}" font-size="{}" {} xml:space="preserve"{}>{}</text>"#,
            Matrix(run.place()),
            Typeface::of(run.font).css_for(&run.text),
            Decimal(run.size, 4),
            self.paint("fill", run.color) + &outline.unwrap_or_default(),
            if run.right_to_left { r#" direction="rtl" text-anchor="end""# } else { "" },
            Escaped(&run.text),
        )?;
        write!(self.out, "{}", if run.link.is_some() { "</a>" } else { "" })
    }

    fn image(&mut self, image: &ImageItem, to_page: Affine) -> io::Result<()> {
        let Some(cut) = Cut::on_page(image, to_page, self.area) else { return Ok(()) };
        if !self.images.contains_key(&cut) {
            let defined = self.define(cut, cut.side_like(MAX_IMAGE_SIDE, image))?;
            self.images.insert(cut, defined);
        }
        let Some(Defined { number, place }) = self.images[&cut] else {
            self.report.note(tr!("note-image-placeholder"));
            let placeholder = Item::placeholder(image.clip);
            return placeholder.iter().try_for_each(|part| self.item(part, to_page));
        };
        // A nested <svg> clips to its box.
        let Rect { x1, y1, .. } = image.clip;
        let (width, height, opacity) = (Decimal(x1, 4), Decimal(y1, 4), Decimal(image.opacity, 2));
        write!(self.out, r#"<svg width="{width}" height="{height}" opacity="{opacity}">"#)?;
        write!(
            self.out,
            r##"<use xlink:href="#i{number}" transform="matrix({})"/></svg>"##,
            Matrix(image.transform * place)
        )
    }

    fn define(&mut self, cut: Cut, side: u32) -> io::Result<Option<Defined>> {
        let (pdfs, side) = (self.source.pdfs(), cut.page.map_or(side, |_| PAGE_SIDE));
        let ready = match cut.page {
            Some(page) if !cut.is_crossed() => pdfs.picture(page, cut.shares(), side)?,
            None if cut.is_whole() => {
                self.source.blob(cut.blob)?.and_then(|it| Some(metadata::strip(&it)?.bytes))
            }
            _ => None,
        };
        let (file, place) = match ready {
            Some(file) => (Some(file), cut.place()),
            None => match self.cutter.cut(cut, side, &|id| self.source.blob(id), pdfs)? {
                Some(piece @ Piece { place, is_simplified, .. }) => {
                    if is_simplified {
                        self.report.note(tr!("note-svg-simplified"));
                    }
                    (piece.encode(), place)
                }
                None => return Ok(None),
            },
        };
        // An SVG is laid out in the box that it is given, and in a tiny one it vanishes.
        let own = file.as_deref().and_then(svg_size);
        let size = own.map_or(Size::new(1.0, 1.0), |own| own * (1000.0 / own.min_side()));
        let Size { width, height } = size.round();
        let place = place.pre_scale_non_uniform(1.0 / width, 1.0 / height);
        let Some(url) = file.and_then(|file| Blob::data_url(&file)) else { return Ok(None) };
        let number = self.images.len();
        write!(self.out, r#"<defs><image id="i{number}" width="{width}" height="{height}" "#)?;
        write!(self.out, r#"preserveAspectRatio="none" xlink:href="{url}"/></defs>"#)?;
        Ok(Some(Defined { number, place }))
    }
}

struct Data<'a>(&'a BezPath);

impl fmt::Display for Data<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let decimals = decimals_for(self.0);
        for element in self.0.elements() {
            let (command, points): (_, &[Point]) = match *element {
                PathEl::MoveTo(to) => ("M", &[to]),
                PathEl::LineTo(to) => ("L", &[to]),
                PathEl::QuadTo(a, to) => ("Q", &[a, to]),
                PathEl::CurveTo(a, b, to) => ("C", &[a, b, to]),
                PathEl::ClosePath => ("Z", &[]),
            };
            f.write_str(command)?;
            for (index, point) in points.iter().enumerate() {
                let gap = if index == 0 { "" } else { " " };
                write!(f, "{gap}{} {}", Decimal(point.x, decimals), Decimal(point.y, decimals))?;
            }
        }
        Ok(())
    }
}
