//! Slides and paper, which Excalidraw has no words for. A frame carries its registers in
//! `customData`. Its paper is also drawn, by elements that an import passes over.

use super::fields::Fields;
use crate::geometry;
use crate::paper::{self, Ground, LINE_COLOR};
use kurbo::Rect;
use protocol::board::{Change, Clips, NotASlide, Object, Paper, Rank, Ruling, Skipped};
use serde_json::{Map, Value, json};

const PAPER_KEY: &str = "quadboardPaper";
const STAND_IN: &str = "paper";

/// The board's paper, as part of `appState`.
pub fn app_state(title: &str, paper: Paper) -> Value {
    let mut state = json!({"name": title, "viewBackgroundColor": paper.color.to_string()});
    if paper != Paper::default() {
        state["gridModeEnabled"] = (paper.ruling != Ruling::Plain).into();
        state[PAPER_KEY] = json!(paper);
    }
    state
}

pub fn paper_in(state: &Value) -> Option<Paper> {
    let paper: Paper = serde_json::from_value(state.get(PAPER_KEY)?.clone()).ok()?;
    paper.is_pale().then_some(paper)
}

/// What to [`read`] back, unless the frame is just what Excalidraw's are.
pub fn mark(frame: &Object) -> Option<Value> {
    let flag = |is_set: bool| is_set.then_some(Value::Bool(true));
    let fields = [
        // JavaScript would round so large a number.
        ("rank", frame.get().map(|Rank(rank)| rank.to_string().into())),
        ("skipped", flag(frame.get::<Skipped>().is_some())),
        ("notASlide", flag(frame.get::<NotASlide>().is_some())),
        ("unclipped", flag(frame.get::<Clips>().is_none())),
        (PAPER_KEY, frame.get::<Paper>().map(|paper| json!(paper))),
    ];
    let set = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    Some(Map::from_iter(set)).filter(|mark| !mark.is_empty()).map(Value::Object)
}

pub fn read(mut frame: Change, mark: &Value) -> Change {
    if let Some(rank) = mark["rank"].as_str().and_then(|rank| rank.parse().ok()) {
        frame = frame.set(&Rank(rank));
    }
    if let Some(paper) = paper_in(mark) {
        frame = frame.set(&paper);
    }
    if mark["skipped"] == true {
        frame = frame.set(&Skipped);
    }
    if mark["notASlide"] == true {
        frame = frame.set(&NotASlide);
    }
    if mark["unclipped"] == true { frame } else { frame.set(&Clips) }
}

pub fn is_stand_in(element: &Fields) -> bool {
    element.peek("customData").is_some_and(|data| data["quadboard"] == STAND_IN)
}

/// A locked rectangle and lines that look like a frame's paper. They go under everything else.
pub fn stand_ins(frame: &Object) -> Vec<Value> {
    let Some(paper) = frame.get::<Paper>() else { return Vec::new() };
    let area = geometry::upright_box(&frame.get_or_default());
    let element = |number: usize, kind: &str, area: Rect| {
        json!({
            "type": kind, "id": format!("{}-paper-{number}", frame.id()),
            "x": area.x0, "y": area.y0, "width": area.width(), "height": area.height(), "angle": 0,
            "strokeColor": "transparent", "backgroundColor": "transparent", "fillStyle": "solid",
            "strokeWidth": 1, "strokeStyle": "solid", "roughness": 0, "opacity": 100, "seed": 1,
            "roundness": null, "groupIds": [], "frameId": frame.id().to_string(), "link": null,
            "boundElements": null, "locked": true, "isDeleted": false, "version": 1,
            "versionNonce": 0, "customData": {"quadboard": STAND_IN},
        })
    };
    let mut sheet = element(0, "rectangle", area);
    sheet["backgroundColor"] = paper.color.to_string().into();
    let lines = Ground { paper, edges: Some(area) }.lines(area, paper::spacing(area, 1.0));
    let lines = lines.into_iter().zip(1..).map(|(line, number)| {
        let mut rule = element(number, "line", Rect::from_points(line.p0, line.p1));
        rule["points"] = json!([[0, 0], [line.p1.x - line.p0.x, line.p1.y - line.p0.y]]);
        rule["strokeColor"] = LINE_COLOR.to_string().into();
        if paper.ruling == Ruling::Dotted {
            rule["strokeStyle"] = "dotted".into();
        }
        rule
    });
    [sheet].into_iter().chain(lines).collect()
}
