//! How a page's annotations look. Most bring an appearance, and for plain marks that don't, one is made.

use super::syntax::numbers;
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object, Stream};
use hayro::hayro_syntax::page::Page;
use kurbo::{Affine, Ellipse, PathEl, Point, Rect, Shape};

/// The flags Hidden and NoView.
const UNSEEN: u32 = 0b10_0010;

pub enum Look<'a> {
    Given {
        form: Stream<'a>,
        place: Affine,
    },
    /// The entries of a graphics state, and what to draw with it.
    Made {
        state: String,
        content: String,
    },
}

pub fn of<'a>(page: &Page<'a>) -> impl Iterator<Item = Look<'a>> + use<'a> {
    let all = page.raw().get::<Array>("Annots").unwrap_or_default();
    let all: Vec<Dict> = all.filter_iter().collect();
    let seen = all.into_iter().filter(|it| it.get::<u32>("F").unwrap_or(0) & UNSEEN == 0);
    seen.filter_map(|it| if it.contains_key("AP") { given(&it) } else { made(&it) })
}

fn area(dict: &Dict, key: &str) -> Option<Rect> {
    Some(dict.get::<object::Rect>(key)?.to_kurbo().abs())
}

fn given<'a>(annotation: &Dict<'a>) -> Option<Look<'a>> {
    let form: Stream = match annotation.get::<Dict>("AP")?.get::<Object>("N")? {
        Object::Dict(states) => states.get(annotation.get::<Name>("AS")?)?,
        normal => normal.into_stream()?,
    };
    let matrix = form.dict().get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
    let (from, to) =
        (matrix.transform_rect_bbox(area(form.dict(), "BBox")?), area(annotation, "Rect")?);
    let place = Affine::translate(-from.origin().to_vec2())
        .then_scale_non_uniform(to.width() / from.width(), to.height() / from.height())
        .then_translate(to.origin().to_vec2());
    place.is_finite().then_some(Look::Given { form, place })
}

fn made<'a>(annotation: &Dict) -> Option<Look<'a>> {
    let kind = annotation.get::<Name>("Subtype")?;
    let list = |key: &str| annotation.get::<Vec<f64>>(key).unwrap_or_default();
    let width = annotation.get::<Dict>("BS").and_then(|style| style.get("W"));
    let width =
        width.or_else(|| annotation.get::<Array>("Border")?.iter::<f64>().nth(2)).unwrap_or(1.0);
    let inside = colour(&list("IC"), ["g", "rg", "k"]);
    let closed = match (&inside, width > 0.0) {
        (Some(_), true) => "b",
        (Some(_), false) => "f",
        (None, true) => "s",
        (None, false) => "n",
    };
    let quads = list("QuadPoints");
    // Each has its top corners first, from the left.
    let each_quad = |draw: &dyn Fn([Point; 4]) -> String| -> String {
        let corners = |quad: &[f64]| [0, 2, 4, 6].map(|at| Point::new(quad[at], quad[at + 1]));
        quads.chunks_exact(8).map(corners).map(draw).collect()
    };
    let across = |share: f64| {
        each_quad(&|[a, b, c, d]| {
            format!("1 w {} S ", polyline([c.lerp(a, share), d.lerp(b, share)]))
        })
    };
    let within = || Some(area(annotation, "Rect")?.inset(-width / 2.0));
    let marks = match kind.as_str() {
        "Highlight" => each_quad(&highlight),
        "Text" => comment_icon(area(annotation, "Rect")?),
        "Underline" | "Squiggly" => across(0.05),
        "StrikeOut" => across(0.5),
        "Ink" => {
            let strokes = annotation.get::<Vec<Vec<f64>>>("InkList")?;
            strokes.iter().map(|stroke| polyline(points(stroke)) + " S ").collect()
        }
        "Line" => polyline(points(&list("L"))) + " S",
        "PolyLine" => polyline(points(&list("Vertices"))) + " S",
        "Polygon" => format!("{} {closed}", polyline(points(&list("Vertices")))),
        "Square" => format!("{} {closed}", path(within()?.path_elements(0.1))),
        "Circle" => format!("{} {closed}", path(Ellipse::from_rect(within()?).path_elements(0.1))),
        _ => return None,
    };
    let alpha = numbers(&[annotation.get("CA").unwrap_or(1.0)]);
    let blend = if kind.as_str() == "Highlight" { "Multiply" } else { "Normal" };
    let colours =
        [colour(&list("C"), ["G", "RG", "K"]), colour(&list("C"), ["g", "rg", "k"]), inside];
    let colours = colours.map(Option::unwrap_or_default).join(" ");
    Some(Look::Made {
        state: format!("/CA {alpha}/ca {alpha}/BM/{blend}"),
        content: format!("{colours} {} w {marks}", numbers(&[width])),
    })
}

/// With round ends, as readers draw one.
fn highlight([a, b, c, d]: [Point; 4]) -> String {
    let bulge = (a - c).turn_90() / 4.0;
    let outline = [
        PathEl::MoveTo(c),
        PathEl::CurveTo(c + bulge + (a - c) / 4.0, a + bulge - (a - c) / 4.0, a),
        PathEl::LineTo(b),
        PathEl::CurveTo(b - bulge - (a - c) / 4.0, d - bulge + (a - c) / 4.0, d),
    ];
    path(outline.into_iter()) + " f "
}

/// A small grey sheet with lines on it, which hangs from an area's top left corner.
fn comment_icon(area: Rect) -> String {
    let corner = numbers(&[area.x0, area.y1 - 24.0]);
    format!(
        "1 0 0 1 {corner} cm 0.65 G 1 j 2 w 4 3 15 16 re S 1.2 w 7 7 m 16 7 l 7 11 m 16 11 l 7 15 m 16 15 l S"
    )
}

fn colour(channels: &[f64], [grey, rgb, cmyk]: [&str; 3]) -> Option<String> {
    let operator = match channels.len() {
        1 => grey,
        3 => rgb,
        4 => cmyk,
        _ => return None,
    };
    Some(format!("{} {operator}", numbers(channels)))
}

fn points(list: &[f64]) -> impl Iterator<Item = Point> {
    list.chunks_exact(2).map(|pair| Point::new(pair[0], pair[1]))
}

fn polyline(points: impl IntoIterator<Item = Point>) -> String {
    let mut points = points.into_iter();
    path(points.next().map(PathEl::MoveTo).into_iter().chain(points.map(PathEl::LineTo)))
}

fn path(elements: impl Iterator<Item = PathEl>) -> String {
    let written = elements.filter_map(|element| match element {
        PathEl::MoveTo(to) => Some(numbers(&[to.x, to.y]) + " m"),
        PathEl::LineTo(to) => Some(numbers(&[to.x, to.y]) + " l"),
        PathEl::CurveTo(a, b, to) => Some(numbers(&[a.x, a.y, b.x, b.y, to.x, to.y]) + " c"),
        PathEl::QuadTo(..) | PathEl::ClosePath => None,
    });
    written.collect::<Vec<_>>().join(" ")
}
