//! Other people's drawings, from the folder that `QUADBOARD_EXCALIDRAW_FILES` names.

use crate::*;
use protocol::board::{SessionId, Stamp};
use std::collections::BTreeMap;
use std::path::PathBuf;

fn folder() -> Option<PathBuf> {
    let folder = std::env::var_os("QUADBOARD_EXCALIDRAW_FILES").map(PathBuf::from);
    if folder.is_none() {
        assert!(std::env::var_os("CI").is_none(), "QUADBOARD_EXCALIDRAW_FILES is not set");
        eprintln!("skipped: QUADBOARD_EXCALIDRAW_FILES is not set");
    }
    folder
}

/// For each element but labels, in order: its words, and its ties, as places in that same order.
fn structure(file: &Value) -> Vec<Value> {
    let live: Vec<_> =
        file["elements"].as_array().unwrap().iter().filter(|e| e["isDeleted"] != true).collect();
    let is_label = |text: &Value| live.iter().any(|other| other["id"] == text["containerId"]);
    let own: Vec<_> = live.iter().filter(|element| !is_label(element)).collect();
    let place = |id: &Value| own.iter().position(|element| element["id"] == *id);
    let words = |text: &Value| {
        [text["text"].clone(), text.get("originalText").unwrap_or(&text["text"]).clone()]
    };
    let members = |group: &Value| {
        let has =
            |element: &Value| element["groupIds"].as_array().is_some_and(|ids| ids.contains(group));
        (0..own.len()).filter(|&index| has(own[index])).collect::<Vec<_>>()
    };
    // An import drops a file's metadata, and nothing else.
    let image = |id: &str| {
        let bytes = file::bytes_in_data_url(file["files"][id]["dataURL"].as_str()?)?;
        Some(file::Blob::added(bytes).id.to_string())
    };
    let describe = |element: &Value| {
        let ends = ["startBinding", "endBinding"].map(|end| place(&element[end]["elementId"]));
        json!({
            "type": if element["type"] == "draw" { json!("line") } else { element["type"].clone() },
            "words": words(element),
            "label": live.iter().find(|text| text["containerId"] == element["id"]).map(|text| words(text)),
            "ends": ends,
            "groups": element["groupIds"].as_array().into_iter().flatten().map(members).collect::<Vec<_>>(),
            "frame": place(&element["frameId"]),
            "name": element["name"],
            "link": element["link"],
            "image": element["fileId"].as_str().map(image),
        })
    };
    own.iter().map(|element| describe(element)).collect()
}

#[test]
fn each_imports_with_its_counts_and_keeps_its_structure_through_export() {
    let Some(folder) = folder() else { return };
    let sources = std::fs::read_to_string(folder.join("SOURCES.tsv")).unwrap();
    assert!(sources.lines().count() > 1);
    for row in sources.lines().skip(1) {
        let (name, counts) = (row.split('\t').next().unwrap(), row.rsplit('\t').next().unwrap());
        let counts = counts.split(' ').map(|count| count.split_once('=').unwrap());
        let counts: BTreeMap<_, _> =
            counts.map(|(kind, n)| (kind.to_owned(), n.parse().unwrap())).collect();
        let bytes = std::fs::read(folder.join(name)).unwrap();
        let imported = import(&bytes);
        assert_eq!(imported.report.counts, counts, "{name}");

        let out = exported(&imported);
        assert_eq!(out["elements"].as_array().unwrap().len(), imported.report.total(), "{name}");
        for (before, after) in
            structure(&serde_json::from_slice(&bytes).unwrap()).iter().zip(structure(&out))
        {
            assert_eq!(*before, after, "{name}");
        }
    }
}

#[test]
fn course_notes_keep_every_point_in_under_150_bytes_a_stroke() {
    let Some(folder) = folder() else { return };
    let bytes = std::fs::read(folder.join("handwriting-course-notes.excalidraw")).unwrap();
    let imported = import(&bytes);
    let points = |file: &Value| -> Vec<(f64, f64)> {
        let live = file["elements"].as_array().unwrap().iter().filter(|e| e["isDeleted"] != true);
        let sum = |a: &Value, b: &Value| a.as_f64().unwrap() + b.as_f64().unwrap();
        live.flat_map(|e| {
            e["points"]
                .as_array()
                .unwrap()
                .iter()
                .map(move |p| (sum(&e["x"], &p[0]), sum(&e["y"], &p[1])))
        })
        .collect()
    };
    let (before, after) =
        (points(&serde_json::from_slice(&bytes).unwrap()), points(&exported(&imported)));
    assert_eq!((imported.changes.len(), before.len()), (795, after.len()));
    assert!(before.iter().zip(after).all(|(a, b)| (a.0 - b.0).hypot(a.1 - b.1) <= 0.1));

    let stamp = Stamp { time: NOW, session: SessionId([7; 8]), step: 0 };
    let sizes =
        imported.changes.iter().map(|change| protocol::wire::encode(&change.stamped(stamp)).len());
    let average = sizes.sum::<usize>() as f64 / 795.0;
    println!("{average:.1} bytes a stroke");
    assert!(average < 150.0);
}
