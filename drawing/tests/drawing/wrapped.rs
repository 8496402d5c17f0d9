//! Drawings inside other files. Each fixture has the same box and text.

use crate::*;
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::ZlibEncoder};
use protocol::board::Text;
use std::io::Write;

const PNG: &[u8] = include_bytes!("fixtures/wrapped.excalidraw.png");
const SVG: &str = include_str!("fixtures/wrapped.excalidraw.svg");
const NOTE: &str = include_str!("fixtures/wrapped.excalidraw.md");
/// Packed by the lz-string library itself.
const COMPRESSED: &str = include_str!("fixtures/compressed.excalidraw.md");
const NEXTCLOUD: &[u8] = include_bytes!("fixtures/wrapped.whiteboard");
const WORDS: &str = "Größe λ 💡 aaaaaaa";

fn words_in(bytes: &[u8]) -> String {
    let found = objects(&import(bytes));
    assert_eq!(found[0].get(), Some(Kind::Rectangle));
    found[1].get_or_default::<Text>().content
}

fn refusal(bytes: &[u8]) -> String {
    file::read(bytes, b"seed", NOW).unwrap_err().to_string()
}

/// As the first version of the payload, which is UTF-8.
fn svg_holding(payload: Value) -> Vec<u8> {
    let mark = "<!-- payload-type:application/vnd.excalidraw+json -->";
    let digits = STANDARD.encode(payload.to_string());
    format!("<svg>{mark}<!-- payload-start -->\n{digits}\n<!-- payload-end --></svg>").into()
}

#[test]
fn each_kind_of_wrapped_drawing_gives_its_shapes() {
    let mut bare: Value = serde_json::from_slice(NEXTCLOUD).unwrap();
    bare["type"] = "excalidraw".into();
    let resaved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let texts = [SVG, NOTE, COMPRESSED].into_iter().flat_map(|text| [text.into(), resaved(text)]);
    for bytes in texts.chain([PNG.to_vec(), svg_holding(bare)]) {
        assert!(file::holds_drawing(&bytes));
        assert_eq!(words_in(&bytes), WORDS);
    }
    assert_eq!(words_in(NEXTCLOUD), WORDS);
}

#[test]
fn words_edited_in_a_notes_markdown_outrank_its_drawing() {
    assert_eq!(words_in(COMPRESSED.replace(WORDS, "two\nlines").as_bytes()), "two\nlines");
    let after_another = NOTE.replace("box00001", "b").replace("Elements\n", "Elements\nBox ^b\n\n");
    assert_eq!(words_in(after_another.as_bytes()), WORDS);
}

#[test]
fn a_file_with_no_drawing_in_it_is_not_taken_for_one() {
    let quoting = file_of(json!([{"type": "text", "text": format!("{SVG}{NOTE}")}]));
    let plain: [&[u8]; 4] =
        [include_bytes!("fixtures/located.png"), b"<svg/>", b"# Drawing\nis fun", &quoting];
    assert!(!plain.into_iter().any(file::holds_drawing));
    assert!(refusal(plain[0]).contains("a picture with no drawing in it"));
    assert!(refusal(br#"{"elements": [{"type": "node"}]}"#).contains("not an Excalidraw"));
}

#[test]
fn a_wrapped_drawing_that_is_cut_or_damaged_is_refused() {
    for whole in [PNG, SVG.as_bytes(), NOTE.as_bytes(), COMPRESSED.as_bytes()] {
        assert!(refusal(&whole[..whole.len() - 60]).contains("cut short"));
        for at in 0..whole.len() {
            let mut changed = whole.to_vec();
            changed[at] ^= 1;
            for bytes in [&changed, &whole[..at]] {
                assert!(
                    file::read(bytes, b"seed", NOW).ok().is_none_or(|it| it.changes.len() <= 2)
                );
            }
        }
    }
}

#[test]
fn unpacking_stops_at_its_bound() {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
    (0..129).for_each(|_| packer.write_all(&vec![b' '; 1 << 20]).unwrap());
    let encoded: String = packer.finish().unwrap().into_iter().map(char::from).collect();
    let svg = svg_holding(json!({"compressed": true, "encoded": encoded}));

    // One letter, and then always the phrase that is being defined, which is one longer each time.
    let codes = (4..20_000u32).map(|code| (code, code.ilog2() + 1));
    let numbers = [(0, 2), (97, 8)].into_iter().chain(codes);
    let bits: Vec<_> =
        numbers.flat_map(|(n, width)| (0..width).map(move |at| (n >> at & 1) as u8)).collect();
    let bytes: Vec<_> =
        bits.chunks(8).map(|b| b.iter().fold(0, |all, bit| all << 1 | bit)).collect();
    let note = format!("## Drawing\n```compressed-json\n{}\n```", STANDARD.encode(bytes));
    for bomb in [svg, note.into_bytes()] {
        assert!(refusal(&bomb).contains("unpacks to over 128 MiB"));
    }
}
