//! SVG export: one group for each object, text as text, and the fonts and images inside.
//!
//! Users' text is only ever escaped character data, and their images only `<image>` data, where
//! even an SVG runs no script.

use super::fonts::{self, FontFiles};
use super::{Decimal, Matrix, NO_IMAGE, Options, decimals_for};
use crate::file::{Blob, Report, Source};
use crate::text::Typeface;
use crate::{ImageItem, Item, Picture, TextRun, Theme, geometry};
use base64::{Engine, engine::general_purpose::STANDARD};
use kurbo::{BezPath, PathEl, Point, Rect};
use protocol::board::style::{Color, Font};
use protocol::board::{BlobId, Hyperlink, Object};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::{self, Write};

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

    let mut svg = Svg {
        out,
        source,
        corner: area.origin(),
        theme: options.theme,
        fonts: HashSet::new(),
        images: HashMap::new(),
        report: Report::default(),
    };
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
    corner: Point,
    theme: Theme,
    fonts: HashSet<Font>,
    /// Whether each image that was met could be written.
    images: HashMap<BlobId, bool>,
    report: Report,
}

impl Svg<'_> {
    fn object(&mut self, object: &Object) -> io::Result<()> {
        let picture = Picture::of(object, &FontFiles);
        let is_web = |link: &Hyperlink| Hyperlink::SCHEMES.iter().any(|s| link.0.starts_with(s));
        let link = object.get().filter(is_web);
        if let Some(link) = &link {
            write!(self.out, r#"<a xlink:href="{}">"#, Escaped(&link.0))?;
        }
        write!(
            self.out,
            r#"<g transform="matrix({})">"#,
            Matrix(picture.to_surface(self.corner, 1.0))
        )?;
        picture.items.iter().try_for_each(|item| self.item(item))?;
        writeln!(self.out, "</g>{}", if link.is_some() { "</a>" } else { "" })
    }

    fn item(&mut self, item: &Item) -> io::Result<()> {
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
            Item::Image(image) => self.image(image),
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
        let fit =
            kurbo::Affine::scale_non_uniform(run.stretch, 1.0).then_translate(run.at.to_vec2());
        write!(
            self.out,
            r#"<text transform="matrix({})" font-family="{}" font-size="{}" {} xml:space="preserve"{}>{}</text>"#,
            Matrix(fit),
            Typeface::of(run.font).css,
            Decimal(run.size, 4),
            self.paint("fill", run.color),
            if run.right_to_left { r#" direction="rtl" text-anchor="end""# } else { "" },
            Escaped(&run.text),
        )
    }

    fn image(&mut self, image: &ImageItem) -> io::Result<()> {
        let id = image.blob;
        if !self.images.contains_key(&id) {
            let url = self.source.blob(id)?.and_then(|bytes| Blob::data_url(&bytes));
            if let Some(url) = &url {
                write!(self.out, r#"<defs><image id="i{id}" width="1" height="1" "#)?;
                write!(self.out, r#"preserveAspectRatio="none" xlink:href="{url}"/></defs>"#)?;
            }
            self.images.insert(id, url.is_some());
        }
        if !self.images[&id] {
            self.report.note(NO_IMAGE);
            return Item::placeholder(image.clip).iter().try_for_each(|part| self.item(part));
        }
        // A nested <svg> clips to its box.
        let Rect { x1, y1, .. } = image.clip;
        let (width, height, opacity) = (Decimal(x1, 4), Decimal(y1, 4), Decimal(image.opacity, 2));
        write!(self.out, r#"<svg width="{width}" height="{height}" opacity="{opacity}">"#)?;
        write!(
            self.out,
            r##"<use xlink:href="#i{id}" transform="matrix({})"/></svg>"##,
            Matrix(image.transform)
        )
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

struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            // XML has no way to write these, and one would spoil the whole file.
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_str(" "),
            _ => write!(f, "{character}"),
        })
    }
}
