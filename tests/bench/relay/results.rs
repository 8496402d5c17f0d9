//! A table and a chart of every file in target/bench/, whoever wrote it.

use crate::report::{Figure, earlier, folder};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::fmt::Write;
use std::fs;

fn shown(value: &Value) -> String {
    match (value, value.as_f64()) {
        (_, Some(number)) if number.abs() >= 100.0 || number.fract() == 0.0 => {
            format!("{number:.0}")
        }
        (_, Some(number)) if number.abs() >= 10.0 => format!("{number:.1}"),
        (_, Some(number)) if number.abs() < 0.1 => format!("{number:.4}"),
        (_, Some(number)) => format!("{number:.2}"),
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) => "-".into(),
        (other, _) => other.to_string(),
    }
}

/// A median, with the least and the most of its runs if they differ.
fn with_spread(median: &Value, range: &Value) -> String {
    let [median, least, most] = [median, &range[0], &range[1]].map(shown);
    if least == most { median } else { format!("{median} ({least} to {most})") }
}

pub fn summarise() -> Result<()> {
    fs::create_dir_all(folder())?;
    let mut files =
        fs::read_dir(folder())?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();

    let mut table = String::from(
        "Where there were several runs, a figure is their median, with the least and the most.\n\n\
         | Name | Ours | Peer | Ours / peer | Unit | Target | Met | Runs | Steal |\n\
         |---|--:|--:|--:|---|---|---|--:|--:|\n",
    );
    let mut rows = Vec::new();
    for file in files {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let report = earlier(&name);
        let figures = report.get("figures").cloned().unwrap_or_else(|| json!([report]));
        let figures: Vec<Figure> =
            serde_json::from_value(figures).with_context(|| format!("cannot read {name}.json"))?;
        let steal = report["machine"]["steal"].as_f64().or(report["steal"].as_f64());
        let steal = steal.map_or("-".into(), |share| format!("{:.0}%", share * 100.0));
        let note = if report["mixes_runs"] == true { ", with earlier sides" } else { "" };
        for figure in figures {
            let cells = [
                name.clone(),
                with_spread(&figure.ours, &figure.spread["ours"]),
                with_spread(&figure.peer, &figure.spread["peer"]),
                with_spread(&figure.ratio["median"], &figure.ratio["spread"]),
                figure.unit.clone(),
                shown(&figure.target),
                format!("{}{note}", if figure.met { "yes" } else { "NO" }),
                shown(&report["run_count"]),
                steal.clone(),
            ];
            writeln!(table, "| {} |", cells.join(" | "))?;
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
