mod bad_files;
mod connectors;
mod excalidraw;
#[cfg(feature = "render")]
mod exports;
#[cfg(feature = "render")]
mod hidden;
mod hits;
#[cfg(feature = "render")]
mod likeness;
mod looks;
mod quadboard_file;
mod real_files;
mod rules;
#[cfg(feature = "render")]
mod slides;
mod tables;
mod triangles;
mod wrapped;

use drawing::file::{self, Held, Imported};
use drawing::{Estimate, fitted};
use protocol::board::{Change, Kind, Object, ObjectId, Placement};
use serde_json::{Value, json};

const NOW: u64 = 1_800_000_000_000;
const EVERY_KIND: &[u8] = include_bytes!("fixtures/every-kind.excalidraw");

fn import(bytes: &[u8]) -> Imported {
    file::read(bytes, b"seed", NOW).unwrap()
}

fn file_of(elements: Value) -> Vec<u8> {
    json!({"type": "excalidraw", "elements": elements}).to_string().into_bytes()
}

fn objects(imported: &Imported) -> Vec<Object> {
    imported.changes.iter().map(Change::preview).collect()
}

fn held(imported: &Imported) -> Held<'_> {
    Held::new(objects(imported), &imported.blobs)
}

fn exported(imported: &Imported) -> Value {
    let mut out = Vec::new();
    file::excalidraw::write(&held(imported), "", &Estimate, &mut out).unwrap();
    serde_json::from_slice(&out).unwrap()
}

/// An upright object, with more registers from `style`.
fn shape(
    kind: Kind,
    [x, y, width, height]: [f64; 4],
    style: impl FnOnce(Change) -> Change,
) -> Object {
    let id = ObjectId::nth(&[x.to_be_bytes(), y.to_be_bytes()].concat(), kind as u64);
    let change = Change::create(id, kind, &Placement::upright(x, y, width, height, 0.0));
    fitted(None, style(change), &Estimate).preview()
}

fn touches_box(object: &Object, area: kurbo::Rect) -> bool {
    let kurbo::Rect { x0, y0, x1, y1 } = area;
    drawing::hit::touches_lasso(object, &[(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Into::into))
}
