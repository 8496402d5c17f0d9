//! `quadboard import` and `export`, and the export route.

use drawing::render::Pixmap;
use protocol::board::{Key, Kind};
use protocol::session::Link;
use quadboard::remote::Api;
use serde_json::Value;
use std::path::Path;
use tests::conditions::skip;
use tests::people::everything;
use tests::relay::{Relay, fails, quadboard, succeeds};

const EVERY_KIND: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../drawing/tests/drawing/fixtures/every-kind.excalidraw");

fn export(relay: &Relay, link: &Link, name: &str, flags: &[&str]) -> Vec<u8> {
    let file = relay.folder().join(name);
    succeeds(&[&["export", &link.to_string(), "-o", file.to_str().unwrap()], flags].concat());
    std::fs::read(file).unwrap()
}

fn elements(file: &[u8]) -> Vec<Value> {
    let all: Vec<Value> =
        serde_json::from_value(serde_json::from_slice::<Value>(file).unwrap()["elements"].take())
            .unwrap();
    all.into_iter().filter(|element| element["isDeleted"] != true).collect()
}

#[test]
fn course_notes_are_saved_when_import_exits_and_come_back_point_for_point() {
    let Some(folder) = std::env::var_os("QUADBOARD_EXCALIDRAW_FILES") else {
        return skip("QUADBOARD_EXCALIDRAW_FILES is not set");
    };
    let notes = Path::new(&folder).join("handwriting-course-notes.excalidraw");
    let mut relay = Relay::start();
    let links = relay.new_board();
    let printed = succeeds(&["import", &links.edit.to_string(), notes.to_str().unwrap()]);
    assert_eq!(printed.trim(), "Imported 795 elements (793 freedraw, 2 line)");
    relay.restart();

    let points = |element: &Value| -> Vec<[f64; 2]> {
        let offsets: Vec<[f64; 2]> = serde_json::from_value(element["points"].clone()).unwrap();
        let [x, y] = ["x", "y"].map(|axis| element[axis].as_f64().unwrap());
        offsets.iter().map(|at| [x + at[0], y + at[1]]).collect()
    };
    let before = elements(&std::fs::read(notes).unwrap());
    let after = elements(&export(&relay, &links.view, "out.excalidraw", &[]));
    assert_eq!(after.len(), 795);
    for (before, after) in before.iter().map(points).zip(after.iter().map(points)) {
        assert_eq!(before.len(), after.len());
        assert!(before.iter().zip(after).all(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) <= 0.1));
    }
}

#[test]
fn a_quadboard_file_carries_a_board_to_another_with_its_images_and_title() {
    let relay = Relay::start();
    let (first, second) = (relay.new_board().edit, relay.api().new_board("").unwrap().edit);
    let output = quadboard(&["import", &first.to_string(), EVERY_KIND]);
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("warning: An element of type \"embeddable\"")
    );
    export(&relay, &first, "copy.QUADBOARD", &[]);
    succeeds(&[
        "import",
        &second.to_string(),
        relay.folder().join("copy.QUADBOARD").to_str().unwrap(),
    ]);

    let [original, copy] = [&first, &second].map(|link| export(&relay, link, "out.svg", &[]));
    assert!(String::from_utf8_lossy(&copy).contains("data:image/png"));
    assert!(original == copy);
}

#[tokio::test]
async fn a_region_a_frame_or_a_selection_exports_alone() {
    let relay = Relay::start();
    let link = relay.new_board().edit;
    succeeds(&["import", &link.to_string(), EVERY_KIND]);
    let png = export(&relay, &link, "part.png", &["--region", "-10,-10,500,100", "--scale", "1"]);
    let png = Pixmap::decode_png(&png).unwrap();
    assert_eq!((png.width(), png.height(), png.pixel(400, 70).unwrap().green()), (500, 100, 0xf2));
    assert!(export(&relay, &link, "all.pdf", &[]).windows(8).any(|text| text == b"/Count 2"));

    let all = everything(&link).await;
    let ids = |kind| all.iter().filter(move |o| o.get() == Some(kind)).map(|o| o.id().to_string());
    let api = Api::of_board(&link);
    let selection = ids(Kind::Image).collect::<Vec<_>>().join(",");
    let response = api.call(
        "POST".parse().unwrap(),
        "export?format=excalidraw",
        "text/plain",
        selection.as_bytes(),
    );
    let selected = elements(&response.unwrap().into_body().read_to_vec().unwrap());
    assert_eq!(selected.iter().map(|e| &e["type"]).collect::<Vec<_>>(), ["image", "image"]);

    let frames =
        ids(Kind::Frame).map(|id| api.get(&format!("export?format=svg&frame={id}")).unwrap());
    let frames = frames.map(|response| response.into_body().read_to_string().unwrap());
    let mut has: Vec<_> =
        frames.map(|svg| (svg.contains("Größe"), svg.contains("Привет"))).collect();
    has.sort();
    assert_eq!(has, [(false, true), (true, false)]);
}

#[tokio::test]
async fn a_bad_file_or_link_is_refused_by_name_and_changes_nothing() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (edit, file) = (links.edit.to_string(), relay.folder().join("bad.excalidraw"));
    let (name, whole) = (file.to_str().unwrap(), std::fs::read(EVERY_KIND).unwrap());
    assert!(fails(&["import", &edit, name]).contains("cannot read"));
    for (content, cause) in
        [(&whole[..whole.len() - 9], "is cut short"), (b"[1]", "is not an Excalidraw")]
    {
        std::fs::write(&file, content).unwrap();
        assert!(fails(&["import", &edit, name]).contains(&format!("bad.excalidraw {cause}")));
    }
    assert!(fails(&["import", &links.view.to_string(), EVERY_KIND]).contains("can't write"));
    assert_eq!(everything(&links.edit).await, []);

    let stranger = Link { key: Key([1; 16]), ..links.view };
    assert!(fails(&["export", &stranger.to_string(), "-o", name]).contains("403"));
    assert_eq!(std::fs::read(&file).unwrap(), b"[1]", "a failed export leaves the old file");
    assert!(fails(&["export", &edit, "-o", "board.docx"]).contains(".pdf"));
    assert!(fails(&["export", &edit, "-o", name, "--region", "0,0,NaN,5"]).contains("at least 1"));
}

#[test]
fn a_title_stays_text_in_the_headers_of_an_export() {
    let relay = Relay::start();
    let link = relay.api().new_board("\"; x=<b>ü").unwrap().view;
    let response = Api::of_board(&link).get("export?format=svg").unwrap();
    let expected = "attachment; filename*=UTF-8''%22%3B%20x%3D%3Cb%3E%C3%BC.svg";
    assert_eq!(response.headers()["content-disposition"], expected);
}

#[test]
fn an_svg_image_nested_without_end_gets_a_placeholder_and_the_relay_lives() {
    let relay = Relay::start();
    let (link, file) = (relay.new_board().edit.to_string(), relay.folder().join("deep.excalidraw"));
    let (open, close) = ("<g opacity='0.9'>".repeat(1000), "</g>".repeat(1000));
    let svg = format!("<svg xmlns='http://www.w3.org/2000/svg'>{open}<circle r='9'/>{close}</svg>");
    let drawing = serde_json::json!({
        "type": "excalidraw",
        "elements": [{"type": "image", "fileId": "a", "width": 900, "height": 900}],
        "files": {"a": {"dataURL": format!("data:image/svg+xml,{svg}")}},
    });
    std::fs::write(&file, drawing.to_string()).unwrap();
    succeeds(&["import", &link, file.to_str().unwrap()]);
    let output = quadboard(&["export", &link, "-o", file.with_extension("png").to_str().unwrap()]);
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("placeholder")
    );
}
