//! Objects with their registers and stroke points, and imported files.

use drawing::file::{self, Held, delimited, excalidraw, quadboard};
use drawing::{Estimate, Picture, connector, hit, table};
use protocol::board::{Change, Object};

const EXCALIDRAW: &[u8] =
    include_bytes!("../../../drawing/tests/drawing/fixtures/every-kind.excalidraw");
const QUADBOARD: &[u8] =
    include_bytes!("../../../drawing/tests/drawing/fixtures/version-1.quadboard");
const WRAPPED: [&[u8]; 5] = [
    include_bytes!("../../../drawing/tests/drawing/fixtures/wrapped.excalidraw.png"),
    include_bytes!("../../../drawing/tests/drawing/fixtures/wrapped.excalidraw.svg"),
    include_bytes!("../../../drawing/tests/drawing/fixtures/wrapped.excalidraw.md"),
    include_bytes!("../../../drawing/tests/drawing/fixtures/compressed.excalidraw.md"),
    include_bytes!("../../../drawing/tests/drawing/fixtures/wrapped.whiteboard"),
];
const CSV: &[u8] = b"Title\r\nItem;Mass\r\n\"A \"\"b\"\"\nc\";1,5\r\n";
/// A .quadboard file ends with a checksum, which no fuzzer would guess.
const END: [u8; 2] = [0, 8];

pub fn every_kind() -> Vec<Change> {
    file::read(EXCALIDRAW, b"seed", 0).expect("it is a good file").changes
}

/// Does what a page does with an object that it is sent.
fn show(object: &Object) {
    let picture = Picture::of(object, &Estimate);
    let _ = (picture.extent(), object.cell(), object.paint_order(), object.references());
    let _ = drawing::painted_bounds(object, &Estimate);
    let _ = hit::segment(object, (0.0, 0.0).into(), (300.0, 200.0).into(), 4.0);
    let _ = connector::reroute(object, Some(object), Some(object), &Estimate);
    let _ = table::mend::<()>(object, Vec::new(), &|_| Ok(None), &Estimate);
}

fn export(objects: Vec<Object>) {
    let (held, out) = (Held::new(objects, &[]), &mut std::io::sink());
    excalidraw::write(&held, "", &Estimate, out).expect("a sink takes any write");
    quadboard::write(&held, "", out).expect("a sink takes any write");
}

pub fn object(bytes: &[u8]) -> bool {
    let Ok(object) = Object::from_bytes(bytes) else { return false };
    assert_eq!(object.merge(&object).object, object);
    show(&object);
    export(vec![object]);
    true
}

pub fn object_seeds() -> Vec<Vec<u8>> {
    let table = delimited::read(CSV, b"seed", 0).expect("it is a good file").changes;
    every_kind().iter().chain(&table).map(|change| change.preview().as_bytes().to_vec()).collect()
}

pub fn import(bytes: &[u8]) -> bool {
    let sealed = [bytes, &END, &xxhash_rust::xxh3::xxh3_64(bytes).to_be_bytes()].concat();
    let file = if bytes.starts_with(b"QUADBOARD") { &sealed } else { bytes };
    let _ = table::pasted::rows_in(&String::from_utf8_lossy(bytes));
    let read = if bytes.starts_with(b"Title") { delimited::read } else { file::read };
    let Ok(imported) = read(file, b"seed", 0) else { return false };
    assert!(imported.changes.iter().all(|change| change.check_size().is_ok()));
    imported.changes.iter().for_each(|change| show(&change.preview()));
    true
}

/// Small files, each with one kind of object, are quicker to vary than one with them all.
pub fn import_seeds() -> Vec<Vec<u8>> {
    let mut seeds =
        vec![EXCALIDRAW.to_vec(), QUADBOARD[..QUADBOARD.len() - END.len() - 8].to_vec()];
    seeds.extend(WRAPPED.map(<[u8]>::to_vec));
    seeds.extend([CSV.to_vec(), b"a\t\"b\nc\"\n1\t2".to_vec()]);
    for change in every_kind() {
        let (held, mut file) = (Held::new([change.preview()], &[]), Vec::new());
        excalidraw::write(&held, "", &Estimate, &mut file).expect("a Vec takes any write");
        seeds.push(file);
    }
    seeds
}
