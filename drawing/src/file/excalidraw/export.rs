//! Writes objects as elements that both today's Excalidraw and older ones open.

use super::label::KEPT_UNDER;
use super::slide;
use super::stand_in;
use super::table::Tables;
use super::vocabulary::{self, ALIGNS, DASHES, FILLS, HEADS, KINDS, LEVELS, PROPORTIONAL_RADIUS};
use crate::file::{Blob, Held, Report, Source, media_type, metadata, svg_size};
use crate::kinds::note::note_color;
use crate::kinds::stroke::HIGHLIGHTER_OPACITY;
use crate::paint::pen::CORNER;
use crate::paint::sketch;
use crate::text::TextBox;
use crate::{Measure, connector, geometry};
use catalogue::tr;
use kurbo::{Point, Rect};
use protocol::board::style::{
    Arrowhead, Brush, Color, CornerRadius, Corners, EndHead, FillColor, FixedWidth, LabelPosition,
    Opacity, Roughness, Route, StartHead, Streamline, StrokeColor, StrokeWidth, VerticalAlign,
};
use protocol::board::{
    Binding, BlobId, Foreign, Groups, Hyperlink, Image, Kind, Locked, Object, ObjectId, Paper,
    ParentFrame, Path, Placement, Text,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

/// Writes a .excalidraw file.
pub fn write(
    source: &dyn Source,
    title: &str,
    measure: &dyn Measure,
    out: &mut dyn Write,
) -> io::Result<Report> {
    let state = slide::app_state(title, source.paper());
    write!(out, r#"{{"type":"excalidraw","version":2,"source":"Quadboard","appState":{state},"#)?;
    write_body(source, measure, out)
}

/// The text to put on the clipboard. `blobs` are the objects' images, as far as they are at hand.
pub fn clipboard(
    objects: impl IntoIterator<Item = Object>,
    blobs: &[Blob],
    measure: &dyn Measure,
) -> String {
    let mut out = br#"{"type":"excalidraw/clipboard","#.to_vec();
    let objects = objects.into_iter().map(|object| crate::pages::as_picture(&object));
    let written = write_body(&Held::new(objects, blobs), measure, &mut out);
    assert!(written.is_ok(), "memory takes any write");
    String::from_utf8(out).expect("JSON is text")
}

fn write_body(
    source: &dyn Source,
    measure: &dyn Measure,
    out: &mut dyn Write,
) -> io::Result<Report> {
    let (targets, arrows, images) = Default::default();
    let mut export = Export { measure, targets, arrows, images };
    let mut papered = Vec::new();
    let mut tables = Tables::default();
    source.each(&mut |object| {
        tables.survey(object);
        export.survey(object);
        papered.extend(object.get::<Paper>().map(|_| object.clone()));
        if let Some(Image { blob, crop }) = object.get() {
            let size = export.images.entry(blob).or_default();
            if size.is_none() && crop.is_some() {
                *size = source.blob(blob)?.and_then(|bytes| pixel_size(&bytes));
            }
        }
        Ok(())
    })?;

    let (mut report, mut separator) = (Report::default(), "");
    let pictured =
        |object: &Object| stand_in::needs_picture(object).then(|| TextBox::of(object, measure))?;
    let mut has_pictured = false;
    write!(out, r#""elements":["#)?;
    for element in papered.iter().flat_map(slide::stand_ins) {
        writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
        serde_json::to_writer(&mut *out, &element)?;
    }
    source.each(&mut |object| {
        let Some(object) = &tables.stand_in(object) else { return Ok(()) };
        let mut elements = export.elements(object);
        if let Some(text) = pictured(object) {
            stand_in::add_picture(&mut elements, object, &text);
            has_pictured = true;
        }
        if elements.is_empty() {
            report.note(tr!("note-newer-object"));
        }
        for element in elements {
            writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
            serde_json::to_writer(&mut *out, &element)?;
        }
        Ok(())
    })?;

    write!(out, "\n],\"files\":{{")?;
    separator = "";
    if has_pictured {
        source.each(&mut |object| {
            let Some(text) = pictured(object) else { return Ok(()) };
            let (id, url) = (stand_in::file_id(object), stand_in::data_url(&text));
            writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
            write!(
                out,
                r#""{id}":{{"id":"{id}","mimeType":"image/svg+xml","created":1,"dataURL":"{url}"}}"#
            )
        })?;
    }
    for &id in export.images.keys() {
        let bytes = source.blob(id)?.unwrap_or_default();
        let Some((kind, url)) = media_type(&bytes).zip(Blob::data_url(&bytes)) else {
            report.note(tr!("note-image-left-out"));
            continue;
        };
        writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
        write!(out, r#""{id}":{{"id":"{id}","mimeType":"{kind}","created":1,"dataURL":"{url}"}}"#)?;
    }
    writeln!(out, "}}}}")?;
    Ok(report)
}

#[derive(Clone, Default)]
struct Element(Map<String, Value>);

impl Element {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    fn set_number(&mut self, key: &str, value: impl Into<f64>) {
        self.set(key, number(value.into()));
    }

    fn set_box(&mut self, area: Rect) {
        let sides =
            [("x", area.x0), ("y", area.y0), ("width", area.width()), ("height", area.height())];
        sides.into_iter().for_each(|(key, value)| self.set_number(key, value));
    }

    fn set_color(&mut self, key: &str, color: Color) {
        self.set(
            key,
            if color.is_transparent() { "transparent".to_owned() } else { color.to_string() },
        );
    }

    fn mark(&mut self, what: impl Into<Value>) {
        let mut data = Self::from(self.0.remove("customData"));
        data.set("quadboard", what);
        self.set("customData", data.0);
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }
}

impl From<Option<Value>> for Element {
    fn from(value: Option<Value>) -> Self {
        if let Some(Value::Object(map)) = value { Self(map) } else { Self::default() }
    }
}

/// Without the digits that only binary rounding put there.
fn number(value: f64) -> Value {
    let rounded = (value * 1e5).round() / 1e5;
    if rounded.fract() == 0.0 { (rounded as i64).into() } else { rounded.into() }
}

struct Export<'a> {
    measure: &'a dyn Measure,
    /// The shapes and frames in the export. References to others are left out.
    targets: FxHashSet<ObjectId>,
    /// Excalidraw moves an arrow with a shape only if the shape lists it.
    arrows: FxHashMap<ObjectId, Vec<ObjectId>>,
    /// Every image, with its size in pixels if it is cropped.
    images: FxHashMap<BlobId, Option<(f64, f64)>>,
}

impl Export<'_> {
    fn survey(&mut self, object: &Object) {
        if connector::is_bindable(object) {
            self.targets.insert(object.id());
        }
        for end in connector::bindings(object).into_iter().flatten() {
            let arrows = self.arrows.entry(end.target).or_default();
            arrows.push(object.id());
            arrows.dedup();
        }
    }

    /// An object's element, then its label's.
    fn elements(&self, object: &Object) -> Vec<Map<String, Value>> {
        let Some((kind, placement)) = object.get::<Kind>().zip(object.get()) else {
            return Vec::new();
        };
        let kept = object.get::<Foreign>().and_then(|kept| serde_json::from_str(&kept.0).ok());
        let mut element = Element::from(kept);
        let mut label = Element::from(element.0.remove(KEPT_UNDER));
        let kept_type = element
            .text("type")
            .filter(|name| KINDS.ours(name).is_none_or(|k| k == kind || kind == Kind::Foreign));
        if kept_type.is_none() {
            let is_plain = matches!(kind, Kind::Note | Kind::Foreign);
            element.set("type", if is_plain { Some("rectangle") } else { KINDS.theirs(kind) });
        }
        self.set_common(&mut element, object, &placement);

        let text = TextBox::of(object, self.measure);
        match kind {
            Kind::Stroke => set_ink(&mut element, object, &placement),
            Kind::Line | Kind::Arrow => self.set_connector(&mut element, object, &placement),
            Kind::Note => {
                element.set_color("backgroundColor", note_color(object));
                element.set("fillStyle", "solid");
                if element.text("type") == Some("rectangle") {
                    element.set_color("strokeColor", Color::TRANSPARENT);
                    element.mark("note");
                }
            }
            Kind::Text => text.iter().for_each(|text| set_words(&mut element, object, text)),
            Kind::Frame => {
                element.set("name", object.get::<Text>().map(|name| name.content));
                if let Some(mark) = slide::mark(object) {
                    element.mark(mark);
                }
            }
            Kind::Image | Kind::Page => self.set_image(&mut element, object, &placement),
            Kind::Triangle => set_triangle(&mut element, object, &placement),
            // These come here as their stand-ins.
            Kind::Table | Kind::Cell => {}
            Kind::Rectangle | Kind::Ellipse | Kind::Diamond | Kind::Foreign => {}
        }

        let arrows = self.arrows.get(&object.id()).into_iter().flatten();
        let mut bound: Vec<_> =
            arrows.map(|id| json!({"type": "arrow", "id": id.to_string()})).collect();
        let is_label = !matches!(kind, Kind::Text | Kind::Frame | Kind::Foreign);
        let has_words = object.get::<Text>().is_some_and(|text| !text.content.is_empty());
        let label = text.filter(|_| is_label && has_words).map(|text| {
            self.set_label(&mut label, object, &placement, &text);
            bound.push(json!({"type": "text", "id": label.text("id")}));
            label.0
        });
        element.set("boundElements", bound);
        [element.0].into_iter().chain(label).collect()
    }

    fn set_common(&self, element: &mut Element, object: &Object, placement: &Placement) {
        element.set("id", object.id().to_string());
        element.set_box(geometry::local_box(placement) + geometry::origin(placement).to_vec2());
        element.set("angle", placement.angle.rem_euclid(std::f64::consts::TAU));
        element.set_color("strokeColor", object.get_or_default::<StrokeColor>().0);
        element.set_color("backgroundColor", object.get_or_default::<FillColor>().0);
        element.set_number("strokeWidth", object.get_or_default::<StrokeWidth>().0);
        element.set("strokeStyle", DASHES.theirs(object.get_or_default()));
        element.set("fillStyle", FILLS.theirs(object.get_or_default()));
        element.set("roughness", object.get_or_default::<Roughness>().0);
        element.set("opacity", object.get_or_default::<Opacity>().0);
        element.set("seed", sketch::seed(object));
        let roundness = match object.get::<CornerRadius>() {
            Some(CornerRadius(PROPORTIONAL_RADIUS)) => json!({"type": 2}),
            Some(CornerRadius(radius)) => json!({"type": 3, "value": radius}),
            None => json!({"type": 3}),
        };
        element.set("roundness", (object.get() == Some(Corners::Round)).then_some(roundness));

        let groups = object.get_or_default::<Groups>().0;
        element.set("groupIds", groups.iter().map(ObjectId::to_string).collect::<Vec<_>>());
        let frame = object.get::<ParentFrame>().filter(|frame| self.targets.contains(&frame.0));
        element.set("frameId", frame.map(|frame| frame.0.to_string()));
        element.set(
            "link",
            object.get::<Hyperlink>().map(|link| link.0).filter(|link| is_inert(link)),
        );
        element.set("locked", object.get::<Locked>().is_some());
        element.set("isDeleted", false);
        element.set("version", 1);
        element.set("versionNonce", 0);
    }

    fn set_label(
        &self,
        label: &mut Element,
        object: &Object,
        placement: &Placement,
        text: &TextBox,
    ) {
        let kept = label.clone();
        self.set_common(label, object, placement);
        set_words(label, object, text);
        label.set("type", "text");
        label.set("id", format!("{}-label", object.id()));
        label.set("containerId", object.id().to_string());
        label.set("verticalAlign", LEVELS.theirs(object.get_or_default::<VerticalAlign>()));
        label.set("boundElements", Value::Null);
        label.set("link", kept.text("link").filter(|link| is_inert(link)));
        label.0.extend(kept.0.get("opacity").map(|own| ("opacity".to_owned(), own.clone())));
        let block = text.block();
        label.set_box(Rect::from_center_size(text.to_board * block.center(), block.size()));
        if matches!(object.get(), Some(Kind::Line | Kind::Arrow)) {
            label.set("angle", 0);
            label.set("labelPosition", object.get::<LabelPosition>().map(|at| number(at.0.into())));
        }
    }

    fn set_connector(&self, element: &mut Element, object: &Object, placement: &Placement) {
        set_points(element, object, placement, &geometry::local_points(object, placement));
        let route = object.get_or_default::<Route>();
        element.set("roundness", (route == Route::Curved).then(|| json!({"type": 2})));
        let heads =
            [object.get().map(|StartHead(head)| head), object.get().map(|EndHead(head)| head)];
        let ends = connector::bindings(object)
            .map(|end| end.filter(|end| self.targets.contains(&end.target)));
        // Only their arrows have heads, bindings, labels and elbows.
        let has_label = object.get::<Text>().is_some_and(|text| !text.content.is_empty());
        if heads != [None; 2] || ends != [None; 2] || route == Route::Elbowed || has_label {
            element.set("type", "arrow");
        }
        if element.text("type") == Some("arrow") {
            element.set("elbowed", route == Route::Elbowed);
        }
        for (side, head, end) in [("start", heads[0], ends[0]), ("end", heads[1], ends[1])] {
            set_head(element, &format!("{side}Arrowhead"), head);
            let binding = end.map(|Binding { target, anchor, gap }| {
                json!({
                    "elementId": target.to_string(),
                    "fixedPoint": anchor.map(|share| number(share.into())),
                    "mode": if gap.is_some() { "orbit" } else { "inside" },
                    "focus": 0,
                    "gap": number(gap.unwrap_or(1.0).into()),
                })
            });
            element.set(&format!("{side}Binding"), binding);
        }
        drop_stale_segments(element);
    }

    fn set_image(&self, element: &mut Element, object: &Object, placement: &Placement) {
        let image = object.get::<Image>();
        element.set("fileId", image.map(|image| image.blob.to_string()));
        element.set("status", "saved");
        element.set(
            "scale",
            [placement.flip_x, placement.flip_y].map(|flip| if flip { -1 } else { 1 }),
        );
        let kept = element.0.remove("crop").unwrap_or_default();
        let Some(Image { blob, crop: Some(crop) }) = image else { return };
        let kept = kept["naturalWidth"].as_f64().zip(kept["naturalHeight"].as_f64());
        if let Some((across, down)) = self.images.get(&blob).copied().flatten().or(kept) {
            let [x, y, width, height] = crop.map(f64::from);
            let mut crop = Element::default();
            crop.set_box(Rect::new(
                x * across,
                y * down,
                (x + width) * across,
                (y + height) * down,
            ));
            crop.set_number("naturalWidth", across);
            crop.set_number("naturalHeight", down);
            element.set("crop", crop.0);
        }
    }
}

/// As it is shown: a photograph may lie on its side.
fn pixel_size(bytes: &[u8]) -> Option<(f64, f64)> {
    let Ok(size) = imagesize::blob_size(bytes) else { return svg_size(bytes).map(Into::into) };
    let (width, height) = (size.width as f64, size.height as f64);
    let is_turned = metadata::strip(bytes).is_some_and(|stripped| stripped.orientation > 4);
    Some(if is_turned { (height, width) } else { (width, height) })
}

/// Whether a link runs no script when followed. Browsers ignore blanks and case in a scheme.
fn is_inert(link: &str) -> bool {
    let squeezed: String = link.chars().filter(|&c| c > ' ').take(11).collect();
    let squeezed = squeezed.to_ascii_lowercase();
    !["javascript:", "vbscript:", "data:"].iter().any(|scheme| squeezed.starts_with(scheme))
}

fn set_head(element: &mut Element, key: &str, head: Option<Arrowhead>) {
    if head.is_none() || element.text(key).map(vocabulary::nearest_head) != head {
        element.set(key, head.and_then(|head| HEADS.theirs(head)));
    }
}

/// An elbowed arrow's pinned segments are true only while its points are where they were.
fn drop_stale_segments(element: &mut Element) {
    let Some(Value::Array(segments)) = element.0.get("fixedSegments") else { return };
    let is_in_place = |segment: &Value| {
        let end = &element.0["points"][segment["index"].as_u64().unwrap_or(0) as usize];
        let apart =
            |axis: usize| Some((end[axis].as_f64()? - segment["end"][axis].as_f64()?).abs());
        (0..2).all(|axis| apart(axis).is_some_and(|apart| apart < 0.5))
    };
    if !segments.iter().all(is_in_place) {
        element.0.remove("fixedSegments");
    }
}

fn set_points(element: &mut Element, object: &Object, placement: &Placement, points: &[Point]) {
    let first = points.first().copied().unwrap_or_default();
    let origin = geometry::origin(placement) - vocabulary::pivot_shift(object, placement);
    element.set_number("x", origin.x + first.x);
    element.set_number("y", origin.y + first.y);
    let offsets =
        points.iter().map(|&at| Value::from([number(at.x - first.x), number(at.y - first.y)]));
    element.set("points", offsets.collect::<Vec<_>>());
}

/// As the closed line that people draw there, starting at its tip.
fn set_triangle(element: &mut Element, object: &Object, placement: &Placement) {
    let Placement { width, height, flip_y, .. } = *placement;
    let (tip, base) = if flip_y { (height, 0.0) } else { (0.0, height) };
    let points = [(width / 2.0, tip), (width, base), (0.0, base), (width / 2.0, tip)];
    set_points(element, object, placement, &points.map(Point::from));
    element.set("polygon", true);
    // A round line is a curve through its points, which would look nothing like it.
    element.set("roundness", Value::Null);
    element.mark(if object.get() == Some(Corners::Round) { "round triangle" } else { "triangle" });
}

/// Which samples to write, in order. Versions up to 0.18 always smooth ink, and would cut a quick
/// corner or end well short. There the sample is repeated, so that their pen catches up.
fn lingering(points: &[Point]) -> Vec<usize> {
    const QUICK_STEP: f64 = 6.0;
    let times = |index: usize| {
        let arriving = points[index] - points[index.saturating_sub(1)];
        let stops = points.get(index + 1).is_none_or(|&next| {
            arriving.normalize().dot((next - points[index]).normalize()) < CORNER
        });
        if stops && arriving.hypot() > QUICK_STEP { 5 } else { 1 }
    };
    (0..points.len()).flat_map(|index| std::iter::repeat_n(index, times(index))).collect()
}

fn set_ink(element: &mut Element, object: &Object, placement: &Placement) {
    let points = geometry::local_points(object, placement);
    let is_ours = object.get::<Streamline>().is_none();
    let order = if is_ours { lingering(&points) } else { (0..points.len()).collect() };
    set_points(element, object, placement, &order.iter().map(|&at| points[at]).collect::<Vec<_>>());
    let (brush, path) = (object.get_or_default::<Brush>(), object.get_or_default::<Path>());
    let width = f64::from(object.get_or_default::<StrokeWidth>().0);
    element.set_number("strokeWidth", width / vocabulary::ink_width(brush));
    // Versions without a constant pen paint the same width at this pressure.
    let even = (brush != Brush::Pen).then_some(0.02);
    let samples = path.points();
    let pressures = order.iter().filter_map(|&index| even.or(samples.get(index)?.pressure));
    let pressures: Vec<_> = pressures.map(|pressure| number(pressure.into())).collect();
    element.set("simulatePressure", pressures.is_empty());
    element.set("pressures", pressures);
    let mut options = Element::default();
    options.set_number("streamline", f64::from(object.get_or_default::<Streamline>().0) / 100.0);
    options.set("variability", if brush == Brush::Pen { "variable" } else { "constant" });
    element.set("strokeOptions", options.0);
    if brush == Brush::Highlighter {
        let opacity = f64::from(object.get_or_default::<Opacity>().0);
        element.set_number("opacity", opacity * HIGHLIGHTER_OPACITY);
        element.mark("highlighter");
    }
}

fn set_words(element: &mut Element, object: &Object, text: &TextBox) {
    let stored = object.get_or_default::<Text>();
    if stored.is_markup {
        stand_in::keep_source(&mut element.0, &stored);
    }
    let (style, typed) = (text.style, stored.words());
    let lines: Vec<_> = text.lines.iter().map(|line| line.text.as_str()).collect();
    let was_wrapped = lines.len() != typed.split('\n').count();
    element.set("text", if was_wrapped { lines.join("\n") } else { typed.clone() });
    element.set("originalText", typed);
    element.set_color("strokeColor", style.color);
    element.set_color("backgroundColor", Color::TRANSPARENT);
    element.set_number("fontSize", style.size);
    element.set_number("lineHeight", style.line_height);
    element.set("textAlign", ALIGNS.theirs(style.align));
    element.set("verticalAlign", "top");
    element.set("containerId", Value::Null);
    element.set("autoResize", object.get::<FixedWidth>().is_none());
    let kept = element.0.get("fontFamily").and_then(Value::as_f64);
    if kept.map(vocabulary::font_of) != Some(style.font) {
        element.set("fontFamily", vocabulary::family_of(style.font));
    }
}
