//! Turns one element into one object.

use super::fields::Fields;
use super::vocabulary::{self, DASHES, FILLS, HEADS, KINDS, PROPORTIONAL_RADIUS};
use super::{label, slide};
use crate::file::report::excerpt;
use crate::file::{
    Blob, ImportError, Imported, MAX_IMAGE_BYTES, Report, bytes_in_data_url, check_length,
    media_type,
};
use crate::kinds::stroke::HIGHLIGHTER_OPACITY;
use crate::{Estimate, painted_bounds};
use catalogue::tr;
use kurbo::{Point, Rect};
use protocol::board::style::{
    Brush, Color, CornerRadius, Corners, EndHead, FillColor, Opacity, Roughness, Route, Seed,
    StartHead, Streamline, StrokeColor, StrokeWidth,
};
use protocol::board::{
    BlobId, Change, Foreign, Groups, Hyperlink, Image, Kind, Locked, ObjectId, ParentFrame, Path,
    PathPoint, Placement, Text,
};
use rustc_hash::FxHashMap;
use serde_json::Value;

/// What the elements of one file share.
pub struct Context<'a> {
    pub seed: &'a [u8],
    /// Of the live elements.
    pub ids: FxHashMap<String, ObjectId>,
    pub files: &'a Value,
    pub images: FxHashMap<String, BlobId>,
    pub imported: Imported,
}

type Made = Result<Change, ImportError>;

pub fn read(
    id: ObjectId,
    kind: Kind,
    mut fields: Fields,
    label: Option<Fields>,
    context: &mut Context,
) -> Made {
    let name = fields.text("type")?.unwrap_or_default();
    let ours = take_our_mark(&mut fields);
    let kind = if kind == Kind::Rectangle && ours == "note" { Kind::Note } else { kind };
    let mut placement = fields.placement()?;
    let was_triangle = kind == Kind::Line && (ours == "triangle" || ours == "round triangle");
    let triangle = was_triangle.then(|| triangle(&placement, &fields)).flatten();
    let kind = if triangle.is_some() { Kind::Triangle } else { kind };
    let mut change = relations(Change::new(id).set(&kind), &mut fields, context)?;
    let report = &mut context.imported.report;

    let mut opacity = fields.number("opacity")?.unwrap_or(100.0);
    match kind {
        Kind::Stroke => {
            let options = fields.value("strokeOptions").unwrap_or_default();
            let brush = match options["variability"].as_str() {
                _ if ours == "highlighter" => Brush::Highlighter,
                Some("constant") => Brush::Fixed,
                _ => Brush::Pen,
            };
            if brush == Brush::Highlighter {
                opacity /= HIGHLIGHTER_OPACITY;
            }
            let streamline = options["streamline"].as_f64().unwrap_or(0.5).clamp(0.0, 1.0);
            change = change.set_unless_default(&Streamline((100.0 * streamline).round() as u8));
            change = paint(change.set_unless_default(&brush), &mut fields, report)?;
            change = path(change, &mut placement, &mut fields)?;
        }
        Kind::Line | Kind::Arrow => {
            change = route(paint(change, &mut fields, report)?, &mut fields, report)?;
            change = path(change, &mut placement, &mut fields)?;
        }
        Kind::Rectangle | Kind::Ellipse | Kind::Diamond | Kind::Note => {
            change = corners(paint(change, &mut fields, report)?, &mut fields)?;
        }
        Kind::Triangle => {
            placement = triangle.unwrap_or(placement);
            change = paint(change, &mut fields, report)?;
            if ours == "round triangle" {
                change = change.set(&Corners::Round);
            }
            fields.value("points");
            fields.value("polygon");
        }
        Kind::Text => change = label::read_free(change, &mut placement, &mut fields, report)?,
        // No type of element is read as these.
        Kind::Table | Kind::Cell => {}
        Kind::Frame => {
            change = slide::read(change, &ours);
            if let Some(name) = fields.text("name")? {
                change = change.set(&Text::new(name));
            }
        }
        Kind::Image | Kind::Page => change = image(change, &mut placement, &mut fields, context)?,
        Kind::Foreign => {
            change = corners(paint(change, &mut fields, report)?, &mut fields)?;
            let name = excerpt(&name);
            report.note(tr!("note-unknown-element", name));
        }
    }
    let opacity = Opacity(opacity.round().clamp(0.0, 100.0) as u8);
    change = change.set(&placement).set_unless_default(&opacity);

    let kind = change.get().unwrap_or(kind);
    let usual_name = if kind == Kind::Note { Some("rectangle") } else { KINDS.theirs(kind) };
    if usual_name != Some(&name) && name != "draw" {
        fields.keep("type", name);
    }
    let mut leftovers = fields.into_leftovers();
    if let Some(mut label) = label {
        change = label::read_bound(change, &mut label, &mut context.imported.report)?;
        let of_label = label.into_leftovers();
        if !of_label.is_empty() {
            leftovers.insert(label::KEPT_UNDER.to_owned(), of_label.into());
        }
    }
    if !leftovers.is_empty() {
        change = change.set(&Foreign(Value::from(leftovers).to_string()));
    }
    let bounds = painted_bounds(&change.preview(), &Estimate);
    Ok(change.set(&Placement { bounds, ..placement }))
}

/// What our own export noted about a thing that Excalidraw has no word for.
fn take_our_mark(fields: &mut Fields) -> Value {
    let Some(Value::Object(mut data)) = fields.value("customData") else { return Value::Null };
    let mark = data.remove("quadboard");
    if !data.is_empty() {
        fields.keep("customData", data);
    }
    mark.unwrap_or_default()
}

/// The box of a line that was exported as a triangle, unless it has been bent into something else.
fn triangle(line: &Placement, fields: &Fields) -> Option<Placement> {
    let points: [[f64; 2]; 4] = serde_json::from_value(fields.peek("points")?.clone()).ok()?;
    let [tip, one, other, end] = points.map(|[x, y]| Point::new(line.x + x, line.y + y));
    let area = Rect::from_points(one, other).union_pt(tip);
    let errors = [tip.distance(end), one.y - other.y, tip.x - one.midpoint(other).x];
    let is_straight = fields.peek("roundness").is_none_or(Value::is_null);
    let is_on_board = points.as_flattened().iter().all(|&at| fields.check_on_board(at).is_ok());
    let upright = Placement::upright(area.x0, area.y0, area.width(), area.height(), 0.0);
    (is_straight && is_on_board && errors.iter().all(|error| error.abs() < 0.5))
        .then_some(Placement { angle: line.angle, flip_y: tip.y > one.y, ..upright })
}

fn relations(mut change: Change, fields: &mut Fields, context: &Context) -> Made {
    let group = |name: &String| ObjectId::nth(&[context.seed, name.as_bytes()].concat(), u64::MAX);
    let groups = fields.ids("groupIds")?.unwrap_or_default();
    change = change.set_unless_default(&Groups(groups.iter().take(64).map(group).collect()));
    if let Some(&frame) = fields.id("frameId")?.and_then(|name| context.ids.get(&name)) {
        change = change.set(&ParentFrame(frame));
    }
    if let Some(link) = fields.text("link")?.filter(|link| !link.is_empty()) {
        change = change.set(&Hyperlink(link));
    }
    Ok(if fields.flag("locked")? == Some(true) { change.set(&Locked) } else { change })
}

fn paint(mut change: Change, fields: &mut Fields, report: &mut Report) -> Made {
    let is_ink = change.get() == Some(Kind::Stroke);
    let scale = if is_ink { vocabulary::ink_width(change.get().unwrap_or_default()) } else { 1.0 };
    let width = fields.number("strokeWidth")?.filter(|&width| width > 0.0).unwrap_or(2.0) * scale;
    let fill = fields.color("backgroundColor", report)?.filter(|fill| !fill.is_transparent());
    change = change
        .set_unless_default(&StrokeColor(
            fields.color("strokeColor", report)?.unwrap_or(Color::INK),
        ))
        .set_unless_default(&StrokeWidth(width.min(1e7) as f32))
        .set_unless_default(&fill.map_or_else(FillColor::default, FillColor));

    let roughness = Roughness(fields.number("roughness")?.unwrap_or(1.0).round() as u8);
    // None of the rest shows on plain ink, of which a board may hold a million.
    if is_ink && fill.is_none() {
        return Ok(change);
    }
    if roughness.0 > 0 {
        change =
            change.set(&roughness).set(&Seed(fields.number("seed")?.unwrap_or(1.0) as i64 as u32));
    }
    Ok(change
        .set_unless_default(&fields.choice("strokeStyle", &DASHES, report)?.unwrap_or_default())
        .set_unless_default(&fields.choice("fillStyle", &FILLS, report)?.unwrap_or_default()))
}

/// The most that a corner's radius grows to, if the element is round.
fn roundness(fields: &mut Fields) -> Result<Option<f32>, ImportError> {
    Ok(match fields.value("roundness") {
        Some(given) if given["type"] == 3.0 => {
            Some(given["value"].as_f64().map_or(32.0, |radius| radius.clamp(0.0, 1e9) as f32))
        }
        Some(_) => Some(PROPORTIONAL_RADIUS),
        None => {
            fields.text("strokeSharpness")?.filter(|s| s == "round").map(|_| PROPORTIONAL_RADIUS)
        }
    })
}

fn corners(change: Change, fields: &mut Fields) -> Made {
    Ok(match roundness(fields)? {
        Some(radius) => change.set(&Corners::Round).set_unless_default(&CornerRadius(radius)),
        None => change,
    })
}

fn route(mut change: Change, fields: &mut Fields, report: &mut Report) -> Made {
    change = change.set_unless_default(&match (fields.flag("elbowed")?, roundness(fields)?) {
        (Some(true), _) => Route::Elbowed,
        (_, Some(_)) => Route::Curved,
        _ => Route::Straight,
    });
    if fields.peek("endArrowhead").is_none() {
        fields.keep("endArrowhead", "arrow");
    }
    for key in ["startArrowhead", "endArrowhead"] {
        let Some(name) = fields.text(key)?.filter(|_| change.get() == Some(Kind::Arrow)) else {
            continue;
        };
        let head = vocabulary::nearest_head(&name);
        change = if key == "endArrowhead" {
            change.set(&EndHead(head))
        } else {
            change.set(&StartHead(head))
        };
        if HEADS.ours(&name).is_none() {
            report.note(tr!("note-unknown-arrowhead", name = excerpt(&name)));
            fields.keep(key, name);
        }
    }
    Ok(change)
}

/// Reads the points, and replaces `placement` with the box round them.
fn path(change: Change, placement: &mut Placement, fields: &mut Fields) -> Made {
    let is_ink = change.get() == Some(Kind::Stroke);
    let offsets = match fields.points("points")?.unwrap_or_default() {
        given if given.len() >= if is_ink { 1 } else { 2 } => given,
        _ => vec![(0.0, 0.0), (placement.width, placement.height)],
    };
    let is_measured = fields.flag("simulatePressure")? != Some(true)
        && change.get::<Brush>().unwrap_or_default() == Brush::Pen;
    let pressures = fields.numbers("pressures")?.filter(|_| is_measured).unwrap_or_default();
    let mut points = Vec::with_capacity(offsets.len());
    for (index, (right, down)) in offsets.into_iter().enumerate() {
        let (x, y) = (placement.x + right, placement.y + down);
        fields.check_on_board(x.abs().max(y.abs()))?;
        points.push(PathPoint { x, y, pressure: pressures.get(index).map(|&p| p as f32) });
    }
    if is_ink && change.get::<Streamline>().is_none() {
        // Our own export repeats some.
        points.dedup();
    }

    let width = f64::from(change.get::<StrokeWidth>().unwrap_or_default().0);
    // Turning a stroke adds its box's error to each point's, so a turned one is kept more finely.
    let tolerance = if is_ink && placement.angle == 0.0 { 0.1 } else { 0.02 };
    let (path, upright) = Path::place(&points, f64::min(tolerance, width / 20.0), 0.0);
    let (change, turned) = (change.set(&path), Placement { angle: placement.angle, ..upright });
    let shift = vocabulary::pivot_shift(&change.preview(), &turned);
    *placement = turned.moved(shift.x, shift.y);
    Ok(change)
}

fn image(
    change: Change,
    placement: &mut Placement,
    fields: &mut Fields,
    context: &mut Context,
) -> Made {
    let name = fields.id("fileId")?.unwrap_or_default();
    let blob = match blob(&name, fields, context)? {
        Ok(blob) => blob,
        Err(note) => {
            context.imported.report.note(note);
            fields.keep("fileId", name);
            return Ok(change.set(&Kind::Foreign).set(&Text::new("Missing image")));
        }
    };
    if let Some([x, y]) = fields.numbers("scale")?.as_deref() {
        (placement.flip_x, placement.flip_y) = (*x < 0.0, *y < 0.0);
    }
    // The crop stays among the leftovers too, since it alone gives an SVG's size in pixels.
    let crop = fields.peek("crop").and_then(|crop| {
        let share =
            |part: &str, whole: &str| Some((crop[part].as_f64()? / crop[whole].as_f64()?) as f32);
        let (across, down) = ("naturalWidth", "naturalHeight");
        Some([
            share("x", across)?,
            share("y", down)?,
            share("width", across)?,
            share("height", down)?,
        ])
    });
    let crop = crop.filter(|crop| crop.iter().all(|share| share.abs() < 1e3));
    corners(change.set(&Image { blob, crop }), fields)
}

/// The image that `name` stands for, or what is wrong with it.
fn blob(
    name: &str,
    fields: &Fields,
    context: &mut Context,
) -> Result<Result<BlobId, String>, ImportError> {
    if let Some(&known) = context.images.get(name) {
        return Ok(Ok(known));
    }
    let Some(url) = context.files[name]["dataURL"].as_str() else {
        return Ok(Err(tr!("note-element-image-missing", element = fields.name())));
    };
    let Some(bytes) = bytes_in_data_url(url).filter(|bytes| media_type(bytes).is_some()) else {
        return Ok(Err(tr!("note-element-image-damaged", element = fields.name())));
    };
    check_length(
        &tr!("file-subject-element-image", element = fields.name()),
        bytes.len(),
        MAX_IMAGE_BYTES,
    )?;
    let blob = Blob::added(bytes);
    let id = blob.id;
    if !context.images.values().any(|&known| known == id) {
        context.imported.blobs.push(blob);
    }
    context.images.insert(name.to_owned(), id);
    Ok(Ok(id))
}
