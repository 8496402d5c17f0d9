use crate::*;
use drawing::Picture;

fn refusal(bytes: &[u8]) -> String {
    file::read(bytes, b"seed", NOW).unwrap_err().to_string()
}

#[test]
fn a_refusal_names_its_cause() {
    let long_text =
        file_of(json!([{"type": "line"}, {"type": "text", "text": "a".repeat(50_000)}]));
    let cases: [(&[u8], &str); 12] = [
        (b" \n", "is empty"),
        (b"hello", "not JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "it is a picture"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (br#"{"name": "left-pad"}"#, r#"JSON without "type""#),
        (br#"{"type": "FeatureCollection"}"#, "FeatureCollection"),
        (br#"{"type": "excalidrawlib"}"#, "library"),
        (br#"{"type": "excalidraw",, }"#, "line 1 column 23"),
        (
            &file_of(json!([{"type": "line", "x": "left"}])),
            r#""x" of element 1 (line) is not a number"#,
        ),
        (
            &file_of(json!([{"type": "line", "points": [[0, 0], [1e12, 0]]}])),
            "past the board's edge",
        ),
        (&long_text, "element 2 (text) has 49 KiB of text, and the limit is 48 KiB"),
        (&vec![0; file::excalidraw::MAX_BYTES + 1], "the limit is 256 MiB"),
    ];
    for (bytes, cause) in cases {
        assert!(refusal(bytes).contains(cause), "{} lacks {cause}", refusal(bytes));
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_as_cut_short() {
    for whole in [EVERY_KIND.trim_ascii_end(), crate::quadboard_file::VERSION_1] {
        for length in (1..whole.len()).step_by(7) {
            assert!(refusal(&whole[..length]).contains("cut short"), "at {length}");
        }
    }
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let resaved = format!("\u{feff}{}", str::from_utf8(EVERY_KIND).unwrap().replace('\n', "\r\n"));
    assert_eq!(import(resaved.as_bytes()).changes, import(EVERY_KIND).changes);
}

#[test]
fn a_missing_image_is_reported_and_marked_where_it_was() {
    let imported =
        import(&file_of(json!([{"type": "image", "fileId": "x", "width": 200, "height": 90}])));
    assert!(imported.report.notes()[0].contains("image of element 1 (image) is missing"));
    let picture = Picture::of(&objects(&imported)[0], &Estimate);
    assert_eq!(picture.text_runs().next().unwrap().text, "Missing image");
    assert_eq!(exported(&imported)["elements"][0]["fileId"], "x");
}

#[test]
fn no_value_in_any_field_causes_a_panic() {
    let odd = json!([null, true, 0, -1, 1e-300, 3e10, -1e300, "", "box", [], [[0, 0]], [0, 0], {}]);
    let original: Value = serde_json::from_slice(EVERY_KIND).unwrap();
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut file = original.clone();
        for _ in 0..2 {
            let element = rng.choice(file["elements"].as_array_mut().unwrap()).unwrap();
            let field = rng.choice(element.as_object_mut().unwrap().values_mut()).unwrap();
            *field = rng.choice(odd.as_array().unwrap()).unwrap().clone();
        }
        if let Ok(imported) = file::read(file.to_string().as_bytes(), b"seed", NOW) {
            accepted += usize::from(exported(&imported)["elements"].is_array());
        }
    }
    assert!(accepted > 30);
}
