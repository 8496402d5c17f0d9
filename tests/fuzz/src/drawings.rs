//! Objects with their registers and stroke points, and imported files.

use drawing::deck::{self, Surroundings};
use drawing::file::{self, Held, delimited, excalidraw, quadboard};
use drawing::{Estimate, Picture, Sheets, connector, hit, pages, table};
use protocol::board::{
    BlobId, Change, Image, Kind, Object, ObjectId, Paper, PdfPage, Rank, Ruling, Text, WordBoxes,
};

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
const MARKDOWN: &str =
    "# A *b*\n1. [c](http://d) $\\sqrt{x}$\n   - `e`\n\n> $$\\frac12$$\n\n|f|\n|-|\n```\ng\n```";
const HTML: &str =
    "<h1>A</h1><ol><li><b>b</b><pre>c</pre></ol><table><td><a href=http://d>e</table>";
const CSV: &[u8] = b"Title\r\nItem;Mass\r\n\"A \"\"b\"\"\nc\";1,5\r\n";
/// A .quadboard file ends with a checksum, which no fuzzer would guess.
const END: [u8; 2] = [0, 8];

pub fn every_kind() -> Vec<Change> {
    let mut changes = file::read(EXCALIDRAW, b"seed", 0).expect("it is a good file").changes;
    let nothing = Surroundings { extent: None, pages: &[], frames: &[] };
    changes.extend(deck::add(&[page_of_a_pdf()], &nothing, ObjectId([1; 16])).changes);
    let paper = Paper { ruling: Ruling::Dotted, ..Paper::default() };
    let as_slide = |change: Change| match change.get() {
        Some(Kind::Frame) => change.set(&paper).set(&Rank(7)),
        _ => change,
    };
    changes.into_iter().map(as_slide).collect()
}

fn page_of_a_pdf() -> Change {
    Change::new(ObjectId([0; 16]))
        .set(&Image { blob: BlobId::of(b"deck"), crop: None })
        .set(&PdfPage { size: [400.0, 300.0], ..PdfPage::default() })
        .set(&Text::new("two words"))
        .set(&WordBoxes(vec![[0.1, 0.1, 0.2, 0.2], [0.3, 0.1, 0.4, 0.2]]))
}

/// Does what a page does with an object that it is sent.
fn show(object: &Object) {
    let picture = Picture::of(object, &Estimate);
    let _ = (picture.extent(), object.cell(), object.paint_order(), object.references());
    let _ = drawing::painted_bounds(object, &Estimate);
    let mut sheets = Sheets::default();
    sheets.add(object);
    let _ = sheets.papers(drawing::geometry::rect_of(object.bounds().unwrap_or_default()), 1.0);
    let _ = hit::segment(object, (0.0, 0.0).into(), (300.0, 200.0).into(), 4.0);
    let _ = pages::area_of_words(object, 2..7);
    let alone = std::slice::from_ref(object);
    let around = Surroundings { extent: object.bounds(), pages: alone, frames: alone };
    let _ = deck::replace(&[page_of_a_pdf(), page_of_a_pdf()], &around, object.id());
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
    let document = typeset::markdown::read(MARKDOWN.as_bytes()).expect("it is a good file");
    let texts = document.lay_out(b"seed", 0, &Estimate, Some(&typeset::Ratex)).changes;
    every_kind()
        .iter()
        .chain(&texts)
        .chain(&table)
        .map(|change| change.preview().as_bytes().to_vec())
        .collect()
}

/// The same bytes as a Markdown file, as pasted HTML and as typed marks.
pub fn document(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    assert_eq!(Text::from_source(&text).source(), text);
    let read = [typeset::markdown::read(bytes), typeset::html::read(&text)];
    for document in read.iter().flatten() {
        for change in document.lay_out(b"seed", 0, &Estimate, Some(&typeset::Ratex)).changes {
            assert!(change.check_size().is_ok());
            show(&change.preview());
        }
    }
    read[0].is_ok() && str::from_utf8(bytes).is_ok()
}

pub fn document_seeds() -> Vec<Vec<u8>> {
    vec![MARKDOWN.into(), HTML.into()]
}

pub fn import(bytes: &[u8]) -> bool {
    let sealed = [bytes, &END, &xxhash_rust::xxh3::xxh3_64(bytes).to_be_bytes()].concat();
    let file = if bytes.starts_with(b"QUADBOARD") { &sealed } else { bytes };
    let is_cells = table::pasted::rows_in(&String::from_utf8_lossy(bytes)).is_some();
    let read = if bytes.starts_with(b"Title") { delimited::read } else { file::read };
    let Ok(imported) = read(file, b"seed", 0) else { return is_cells };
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
