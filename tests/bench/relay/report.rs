//! target/bench/NAME.json, and a table and a chart of every such file, whoever wrote it.

use crate::machine;
use crate::server::Side;
use crate::settings::Settings;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

/// One measure beside a peer's, a baseline or a limit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Figure {
    ours: Value,
    peer: Value,
    unit: String,
    target: Value,
    met: bool,
}

impl Figure {
    pub fn new(ours: f64, peer: f64, unit: &str, target: &str, met: bool) -> Self {
        Self { ours: json!(ours), peer: json!(peer), unit: unit.into(), target: json!(target), met }
    }

    pub fn under(ours: f64, limit: f64, unit: &str) -> Self {
        let unit = format!("{unit}; the peer is the limit");
        Self::new(ours, limit, &unit, &format!("under {limit}"), ours < limit)
    }
}

pub struct Report {
    pub name: &'static str,
    /// The headline comes first.
    pub figures: Vec<Figure>,
    pub detail: Value,
}

pub fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join("bench")
}

impl Report {
    pub fn save(self, steal: f64) -> Result<()> {
        let mut report = json!(self.figures[0]);
        report["name"] = json!(self.name);
        report["met"] = json!(self.figures.iter().all(|figure| figure.met));
        report["figures"] = json!(self.figures);
        report["detail"] = self.detail;
        report["machine"] = json!({ "processor": machine::processor(), "steal": steal });
        for Figure { ours, peer, unit, .. } in &self.figures {
            println!("{}: {} beside {} ({unit})", self.name, shown(ours), shown(peer));
        }
        fs::create_dir_all(folder())?;
        Ok(fs::write(folder().join(format!("{}.json", self.name)), format!("{report:#}\n"))?)
    }
}

/// What the last run of a workload reported, or null.
pub fn earlier(name: &str) -> Value {
    let text = fs::read(folder().join(format!("{name}.json"))).unwrap_or_default();
    serde_json::from_slice(&text).unwrap_or_default()
}

/// Measures the sides that were asked for. The others keep their earlier results, marked as such.
pub fn by_side(
    name: &str,
    settings: &Settings,
    mut measure: impl FnMut(Side) -> Result<Value>,
) -> Result<Value> {
    let mut detail = json!({});
    for side in Side::ALL {
        if settings.sides.contains(&side) {
            detail[side.name()] = measure(side)?;
        } else if let mut kept @ Value::Object(_) = earlier(name)["detail"][side.name()].take() {
            kept["from_an_earlier_run"] = json!(true);
            detail[side.name()] = kept;
        }
    }
    Ok(detail)
}

/// One field of our result, and of the peer that `better` picks. Either is NaN if it wasn't run.
pub fn ours_and_best(detail: &Value, field: &str, better: fn(f64, f64) -> f64) -> (f64, f64) {
    let [ours, yjs, tldraw] =
        Side::ALL.map(|side| detail[side.name()][field].as_f64().unwrap_or(f64::NAN));
    (ours, better(yjs, tldraw))
}

fn shown(value: &Value) -> String {
    match (value, value.as_f64()) {
        (_, Some(number)) if number.abs() >= 100.0 || number.fract() == 0.0 => {
            format!("{number:.0}")
        }
        (_, Some(number)) if number.abs() >= 10.0 => format!("{number:.1}"),
        (_, Some(number)) => format!("{number:.2}"),
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) => "-".into(),
        (other, _) => other.to_string(),
    }
}

pub fn summarise() -> Result<()> {
    fs::create_dir_all(folder())?;
    let mut files =
        fs::read_dir(folder())?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();

    let mut table = String::from("| Name | Ours | Peer | Unit | Target | Met | Steal |\n");
    table += "|---|--:|--:|---|---|---|--:|\n";
    let mut rows = Vec::new();
    for file in files {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let report = earlier(&name);
        let figures = report.get("figures").cloned().unwrap_or_else(|| json!([report]));
        let figures: Vec<Figure> =
            serde_json::from_value(figures).with_context(|| format!("cannot read {name}.json"))?;
        let steal = report["machine"]["steal"].as_f64().or(report["steal"].as_f64());
        let steal = steal.map_or("-".into(), |share| format!("{:.0}%", share * 100.0));
        for figure in figures {
            let [ours, peer, target] = [&figure.ours, &figure.peer, &figure.target].map(shown);
            let (unit, met) = (&figure.unit, if figure.met { "yes" } else { "NO" });
            writeln!(table, "| {name} | {ours} | {peer} | {unit} | {target} | {met} | {steal} |")?;
            rows.push((name.clone(), figure));
        }
    }
    print!("{table}");
    fs::write(folder().join("results.md"), table)?;
    Ok(fs::write(folder().join("results.svg"), chart(&rows)?)?)
}

/// A pair of bars for each figure, each pair to a scale of its own.
fn chart(rows: &[(String, Figure)]) -> Result<String> {
    const ROW: usize = 62;
    let text = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;");
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="860" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>"##,
        rows.len() * ROW + 16
    );
    for (row, (name, figure)) in rows.iter().enumerate() {
        let (top, verdict) = (row * ROW + 22, if figure.met { "met" } else { "missed" });
        let about = text(&format!("{} ({}: {verdict})", figure.unit, shown(&figure.target)));
        writeln!(svg, r#"<text x="12" y="{top}" font-weight="bold">{}</text>"#, text(name))?;
        writeln!(svg, r##"<text x="120" y="{top}" fill="#555">{about}</text>"##)?;
        let size = |value: &Value| value.as_f64().unwrap_or(0.0).max(0.0);
        let longest = size(&figure.ours).max(size(&figure.peer)).max(f64::MIN_POSITIVE);
        let ours = ("ours", &figure.ours, if figure.met { "#2f6fde" } else { "#d9480f" });
        for (y, (label, value, fill)) in
            [(top + 7, ours), (top + 22, ("peer", &figure.peer, "#adb5bd"))]
        {
            let width = (600.0 * size(value) / longest).max(1.0);
            writeln!(
                svg,
                r#"<rect x="120" y="{y}" width="{width:.0}" height="12" fill="{fill}"/>"#
            )?;
            let (x, y, value) = (126.0 + width, y + 11, text(&shown(value)));
            writeln!(svg, r#"<text x="{x:.0}" y="{y}">{label} {value}</text>"#)?;
        }
    }
    Ok(svg + "</svg>\n")
}
