use crate::*;
use protocol::board::style::{
    Arrowhead, Brush, CornerRadius, Corners, EndHead, Font, FontSize, StrokeWidth,
};
use protocol::board::{Path, PathPoint, Text};

fn of_type<'a>(file: &'a Value, name: &str) -> Vec<&'a Value> {
    file["elements"].as_array().unwrap().iter().filter(|element| element["type"] == name).collect()
}

#[test]
fn what_we_cannot_show_is_named_and_comes_back_out() {
    let imported = import(EVERY_KIND);
    let notes = imported.report.notes().join("\n");
    assert!(notes.contains("\"embeddable\"") && notes.contains("\"crowfoot_many\""), "{notes}");
    assert_eq!(imported.blobs.len(), 1);

    let out = exported(&imported);
    assert_eq!(of_type(&out, "embeddable")[0]["link"], "https://example.org/lecture");
    assert_eq!(of_type(&out, "arrow")[2]["endArrowhead"], "crowfoot_many");
    assert_eq!(of_type(&out, "rectangle")[0]["customData"]["owner"], "ops");
    assert_eq!(of_type(&out, "image")[0]["scale"], json!([-1, 1]));
    assert_eq!(of_type(&out, "image")[1]["crop"]["x"], 8);
    assert_eq!(of_type(&out, "stickynote").len(), 1);
}

#[test]
fn a_kept_value_gives_way_to_an_edit() {
    let arrow = json!([{"type": "arrow", "width": 90, "endArrowhead": "crowfoot_many"}]);
    let mut imported = import(&file_of(arrow));
    imported.changes[0] = imported.changes[0].clone().set(&EndHead(Arrowhead::Circle));
    assert_eq!(exported(&imported)["elements"][0]["endArrowhead"], "circle");
}

#[test]
fn old_dialects_mean_what_they_meant() {
    let read = objects(&import(&file_of(json!([
        {"type": "draw", "points": [[0, 0], [-5, 9]]},
        {"type": "arrow", "points": [[0, 0], [50, 0]]},
        {"type": "arrow", "points": [[0, 0], [50, 0]], "endArrowhead": null},
        {"type": "rectangle", "x": 50, "width": -40, "height": 9, "strokeSharpness": "round"},
        {"type": "text", "text": "a", "font": "36px Cascadia", "containerId": "gone"},
        {"type": "rectangle", "roundness": {"type": 3.0, "value": 8.0}},
    ]))));
    assert_eq!((read[0].get(), read[5].get()), (Some(Kind::Line), Some(CornerRadius(8.0))));
    assert_eq!((read[1].get(), read[2].get::<EndHead>()), (Some(EndHead(Arrowhead::Arrow)), None));
    assert_eq!(
        (read[3].get(), read[3].get::<Placement>().unwrap().x),
        (Some(Corners::Round), 10.0)
    );
    assert_eq!((read[4].get(), read[4].get()), (Some(Font::Mono), Some(FontSize(36.0))));
}

#[test]
fn our_own_notes_and_highlighter_survive_the_clipboard() {
    let points = [(0.0, 0.0), (80.0, 5.0)].map(|(x, y)| PathPoint { x, y, pressure: None });
    let (path, _) = Path::place(&points, 0.1, 0.0);
    let copied = [
        shape(Kind::Note, [0.0, 0.0, 200.0, 200.0], |note| note.set(&Text::new("Buy milk"))),
        shape(Kind::Stroke, [9.0, 9.0, 80.0, 5.0], |ink| {
            ink.set(&path).set(&Brush::Highlighter).set(&StrokeWidth(18.0))
        }),
    ];
    let text = file::excalidraw::clipboard(copied.clone(), &[], &Estimate);
    let pasted = objects(&import(text.as_bytes()));
    for original in copied {
        let copy = pasted.iter().find(|copy| copy.get::<Kind>() == original.get()).unwrap();
        let [before, after] =
            [&original, copy].map(|object| drawing::Picture::of(object, &Estimate));
        assert_eq!(before.items.len(), after.items.len());
        assert_eq!(copy.get::<Brush>(), original.get());
        assert_eq!(copy.get::<Text>(), original.get());
        let (before, after) = (before.extent().unwrap(), after.extent().unwrap());
        assert!(
            before.origin().distance(after.origin()) + (before.area() - after.area()).abs() < 0.1
        );
    }
}

#[test]
fn quick_corners_and_ends_are_repeated_for_a_pen_that_lags_and_come_back_once() {
    let points = [(0.0, 0.0), (40.0, 2.0), (80.0, 0.0), (60.0, 50.0)];
    let points = points.map(|(x, y)| PathPoint { x, y, pressure: Some(0.5) });
    let (path, _) = Path::place(&points, 0.1, 0.0);
    let ink = shape(Kind::Stroke, [0.0, 0.0, 80.0, 50.0], |ink| ink.set(&path));
    let text = file::excalidraw::clipboard([ink], &[], &Estimate);
    let element = &serde_json::from_str::<Value>(&text).unwrap()["elements"][0];
    let [written, pressures] = ["points", "pressures"].map(|key| element[key].as_array().unwrap());
    let repeats: Vec<_> = written.chunk_by(PartialEq::eq).map(<[_]>::len).collect();
    assert_eq!((repeats, pressures.len()), (vec![1, 1, 5, 5], 12));
    assert_eq!(objects(&import(text.as_bytes()))[0].get::<Path>().unwrap().points().len(), 4);
}

#[test]
fn a_stroke_too_long_for_one_edit_comes_in_pieces() {
    let points: Vec<_> = (0..30_000).map(|step| [step * 20, step % 2 * 300]).collect();
    let pieces = objects(&import(&file_of(json!([{"type": "freedraw", "points": points}]))));
    let lengths = pieces.iter().map(|piece| piece.get::<Path>().unwrap().points().len() - 1);
    assert!(pieces.len() > 1);
    assert_eq!(lengths.sum::<usize>(), 29_999);
}

#[test]
fn a_link_that_would_run_a_script_is_not_exported() {
    for link in ["javascript:alert(1)", " JaVa\tScRiPt:alert(1)", "data:text/html,x"] {
        let out = exported(&import(&file_of(json!([{"type": "ellipse", "link": link}]))));
        assert_eq!(out["elements"][0]["link"], Value::Null);
    }
}
