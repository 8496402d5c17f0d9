//! Reads a whole file: finds its live elements and images, and ties the elements together.

use super::dark_canvas;
use super::element::{self, Context};
use super::fields::{Fields, id_of};
use super::slide;
use super::stand_in;
use super::vocabulary::KINDS;
use crate::file::report::excerpt;
use crate::file::{ImportError, Imported, media_type};
use crate::{Estimate, Patches, Theme, connector, geometry, painted_bounds};
use catalogue::tr;
use protocol::board::{
    Binding, Change, EndBinding, Kind, MAX_PATH_POINTS, Millis, Object, ObjectId, Path, Placement,
    StartBinding, ZOrder,
};
use rustc_hash::FxHashMap;
use serde_json::Value;

/// `file` comes from [`parse`].
pub fn read(mut file: Value, seed: &[u8], now: Millis) -> Result<Imported, ImportError> {
    let mut imported = Imported::default();
    stand_in::drop_pictures(&mut file["elements"]);
    let mut elements = live_elements(file["elements"].take(), &mut imported)?;
    let state = &file["appState"];
    imported.title = state["name"].as_str().map(str::to_owned);
    let paper = state["viewBackgroundColor"].as_str().and_then(|css| css.parse().ok());
    imported.paper = slide::paper_in(state);
    let paper = paper.filter(|_| imported.paper.is_none());
    let is_dark = paper.is_some_and(dark_canvas::is_dark);
    if is_dark {
        imported.report.note(tr!("note-dark-canvas"));
    } else if paper
        .is_some_and(|paper: svgtypes::Color| paper.alpha > 0 && paper != svgtypes::Color::white())
    {
        imported.report.note(tr!("note-canvas-colour"));
    }

    let mut positions = FxHashMap::default();
    for (index, (_, fields)) in elements.iter_mut().enumerate() {
        if let Some(id) = fields.id("id")? {
            positions.entry(id).or_insert(index);
        }
    }
    let containers = containers(&elements, &positions);
    // Whatever names a label gets the label's container.
    let id_at = |index: usize| ObjectId::nth(seed, containers[index].unwrap_or(index) as u64);
    let ids = positions.into_iter().map(|(name, index)| (name, id_at(index))).collect();
    let (mut labels, mut others) = (FxHashMap::default(), Vec::new());
    for (index, (kind, fields)) in elements.into_iter().enumerate() {
        match containers[index] {
            Some(container) => drop(labels.insert(container, fields)),
            None => others.push((index, kind, fields)),
        }
    }

    let mut context =
        Context { seed, ids, files: &file["files"], images: FxHashMap::default(), imported };
    let mut made = Vec::with_capacity(others.len());
    for (index, kind, mut fields) in others {
        let ends = ["startBinding", "endBinding"].map(|key| fields.value(key));
        let name = fields.name().to_owned();
        let change =
            element::read(id_at(index), kind, fields, labels.remove(&index), &mut context)?;
        made.push((name, change, ends));
    }

    let shapes = made.iter().map(|(_, change, _)| change.preview()).filter(connector::is_bindable);
    let shapes: FxHashMap<_, _> = shapes.map(|shape| (shape.id(), shape)).collect();
    let Context { ids, mut imported, .. } = context;
    let mut images = Patches::new(Theme::Dark);
    if is_dark {
        made.iter().for_each(|(_, change, _)| images.add(&change.preview()));
    }
    for (name, mut change, ends) in made {
        if is_dark {
            change = dark_canvas::recolored(change, &images);
        }
        let change = bound(change, &ends, &|name| shapes.get(ids.get(name)?));
        for piece in in_pieces(change) {
            let piece = piece.set(&ZOrder::top(now, imported.changes.len() as u32));
            piece
                .check_size()
                .map_err(|_| ImportError::TooLarge(tr!("file-element-too-large", name)))?;
            imported.changes.push(piece);
        }
    }
    Ok(imported)
}

/// Gives an object that has a list of `elements`.
pub fn parse(bytes: &[u8]) -> Result<Value, ImportError> {
    let not_a_drawing = |why| Err(ImportError::NotADrawing(why));
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_end();
    match text.trim_ascii_start() {
        [] => return Err(ImportError::Empty),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            return not_a_drawing(tr!("file-is-utf16"));
        }
        [b'{' | b'[', ..] => {}
        _ if media_type(text).is_some() => {
            return not_a_drawing(tr!("file-is-picture"));
        }
        _ => return not_a_drawing(tr!("file-is-not-json")),
    }
    let file: Value = serde_json::from_slice(text).map_err(|error| match error.is_eof() {
        true => ImportError::Truncated(tr!("file-json-stops", line = error.line().to_string())),
        false => ImportError::Damaged(tr!("file-json-fault", error = error.to_string())),
    })?;
    match (file["type"].as_str(), file["elements"].is_array()) {
        (Some("excalidraw" | "excalidraw/clipboard" | "excalidraw-api/clipboard"), true) => {
            Ok(file)
        }
        // Nextcloud's whiteboards name no type.
        (None, true) if ["files", "scrollToContent"].iter().any(|key| file.get(key).is_some()) => {
            Ok(file)
        }
        (Some("excalidraw"), false) => Err(ImportError::Damaged(tr!("file-has-no-elements"))),
        (Some("excalidrawlib"), _) => not_a_drawing(tr!("file-is-library")),
        (Some(other), _) => not_a_drawing(tr!("file-is-other-json", name = excerpt(other))),
        _ if file.get("tldrawFileFormatVersion").is_some() => not_a_drawing(tr!("file-is-tldraw")),
        _ => not_a_drawing(tr!("file-has-no-type")),
    }
}

fn live_elements(list: Value, imported: &mut Imported) -> Result<Vec<(Kind, Fields)>, ImportError> {
    let Value::Array(list) = list else { return Ok(Vec::new()) };
    let mut live = Vec::with_capacity(list.len());
    for (number, element) in (1usize..).zip(list) {
        let (Some(name), Value::Object(map)) = (element["type"].as_str().map(excerpt), element)
        else {
            return Err(ImportError::Damaged(tr!("file-element-has-no-type", number)));
        };
        let mut fields = Fields::new(tr!("file-subject-element", number, name), map);
        // Early versions saved the selection box as an element.
        if fields.flag("isDeleted")? != Some(true)
            && name != "selection"
            && !slide::is_stand_in(&fields)
        {
            imported.report.count(&name);
            live.push((KINDS.ours(&name).unwrap_or(Kind::Foreign), fields));
        }
    }
    Ok(live)
}

/// For each element that is a label, its container. A text whose container is gone stands alone.
fn containers(
    elements: &[(Kind, Fields)],
    positions: &FxHashMap<String, usize>,
) -> Vec<Option<usize>> {
    use Kind::{Arrow, Diamond, Ellipse, Line, Note, Rectangle};
    let mut is_labelled = vec![false; elements.len()];
    let mut container = |(kind, fields): &(Kind, Fields)| {
        let named = id_of(fields.peek("containerId").filter(|_| *kind == Kind::Text)?)?;
        let index = *positions.get(&named)?;
        let takes_one =
            matches!(elements[index].0, Rectangle | Ellipse | Diamond | Note | Arrow | Line);
        (takes_one && !std::mem::replace(&mut is_labelled[index], true)).then_some(index)
    };
    elements.iter().map(&mut container).collect()
}

fn bound<'a>(
    mut change: Change,
    [start, end]: &[Option<Value>; 2],
    shape: &dyn Fn(&str) -> Option<&'a Object>,
) -> Change {
    if start.is_none() && end.is_none() {
        return change;
    }
    let points = connector::points(&change.preview());
    let binding = |given: &Option<Value>, tip: kurbo::Point, behind: kurbo::Point| {
        let given = given.as_ref()?;
        let target = shape(&id_of(&given["elementId"])?)?;
        let placement = target.get::<Placement>()?;
        let own = geometry::local_box(&placement);
        let [tip, behind] = [tip, behind].map(|at| geometry::to_local(&placement, at));
        // Older bindings have no point, so we aim on along the arrow to where it is nearest the centre.
        let heading = (tip - behind) / tip.distance(behind).max(1e-9);
        let aim = tip + heading * (own.center() - tip).dot(heading).max(0.0);
        let aimed = [aim.x / own.width().max(1e-9), aim.y / own.height().max(1e-9)];
        let share = |axis: usize| {
            let fixed = given["fixedPoint"][axis].as_f64().map(|share| share.clamp(-10.0, 10.0));
            fixed.unwrap_or(aimed[axis].clamp(0.0, 1.0)) as f32
        };
        let gap = given["gap"].as_f64().unwrap_or(6.0).clamp(0.0, 1000.0) as f32;
        let gap = (given["mode"] != "inside").then_some(gap);
        Some(Binding { target: target.id(), anchor: [share(0), share(1)], gap })
    };
    if let ([first, second, ..], [.., before, last]) = (&points[..], &points[..]) {
        if let Some(start) = binding(start, *first, *second) {
            change = change.set(&StartBinding(start));
        }
        if let Some(end) = binding(end, *last, *before) {
            change = change.set(&EndBinding(end));
        }
    }
    change
}

/// A stroke too long for one edit, as several that join up.
fn in_pieces(change: Change) -> Vec<Change> {
    if change.check_size().is_ok() || change.get() != Some(Kind::Stroke) {
        return vec![change];
    }
    let whole = change.preview();
    let points = whole.get_or_default::<Path>().on_board(&whole.get_or_default());
    let pieces = (0..points.len()).step_by(MAX_PATH_POINTS - 1).map(|from| {
        let to = points.len().min(from + MAX_PATH_POINTS);
        let (path, placement) = Path::place(&points[from..to], 0.01, 0.0);
        let id = ObjectId::nth(&whole.id().0, from as u64);
        let piece = Change::copy_of(&whole, id).set(&path).set(&placement);
        let bounds = painted_bounds(&piece.preview(), &Estimate);
        piece.set(&Placement { bounds, ..placement })
    });
    pieces.collect()
}
