use crate::remote::Session;
use anyhow::{Result, bail, ensure};
use drawing::geometry::upright_box;
use drawing::kinds;
use protocol::board::{Object, Text};
use protocol::session::{Answer, Query};
use serde::Serialize;
use std::io::Write;

/// A line of the plain listing shows this many letters on each side of the match.
const CONTEXT: usize = 40;

#[derive(clap::Args)]
pub struct Search {
    /// Any of the board's links
    link: String,
    /// What to find, in any case and with or without accents
    #[arg(required = true)]
    words: Vec<String>,
    /// Print a JSON list, with the whole text of each
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Found {
    id: String,
    kind: &'static str,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    text: String,
}

impl Search {
    pub async fn run(self) -> Result<()> {
        let (link, text) = (super::parse_link(&self.link)?, self.words.join(" "));
        let needle = Text::searchable(&text);
        ensure!(!needle.trim().is_empty(), "there is nothing to search for");
        let mut session = Session::open(&link, "Search").await?;
        let Answer::Objects { ids, complete } = session.ask(Query::Search { text }).await? else {
            bail!("the connection was lost before the relay answered");
        };
        let mut found =
            Vec::from_iter(ids.iter().filter_map(|&id| session.client.object(id)).map(found));
        found.sort_by(|a, b| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
        let mut out = std::io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&found)?)?;
        } else {
            for Found { kind, x, y, text, .. } in &found {
                writeln!(out, "{kind} at {x:.0},{y:.0}  {}", excerpt(text, &needle))?;
            }
        }
        if !complete {
            eprintln!("warning: there are more than these {}. Search for more words.", found.len());
        } else if found.is_empty() && !self.json {
            eprintln!("Nothing was found.");
        }
        Ok(())
    }
}

fn found(object: &Object) -> Found {
    let (id, area) = (object.id().to_string(), upright_box(&object.get_or_default()));
    let (kind, text) = (kinds::of(object).name, object.get_or_default::<Text>().words());
    Found { id, kind, x: area.x0, y: area.y0, width: area.width(), height: area.height(), text }
}

/// One line, with nothing that a terminal would obey.
fn excerpt(text: &str, needle: &str) -> String {
    let at = Text::find(text, needle).unwrap_or_default();
    let start = text[..at.start].char_indices().nth_back(CONTEXT).map(|(start, _)| start);
    let end = text[at.end..].char_indices().nth(CONTEXT).map(|(end, _)| at.end + end);
    let shown = text[start.unwrap_or(0)..end.unwrap_or(text.len())].replace(char::is_control, " ");
    let [before, after] = [start, end].map(|cut| if cut.is_some() { "…" } else { "" });
    format!("{before}{shown}{after}")
}
