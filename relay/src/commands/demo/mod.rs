//! `quadboard demo`: fills a new board, and keeps bots drawing on it. It can be opened meanwhile.

mod artist;
mod campus;
mod figures;
mod handwriting;
mod mark;
mod opening;
mod sheet;
mod subjects;

use super::fill::{Progress, fill};
use crate::remote::{BoardLinks, Session};
use anyhow::{Context, Result};
use kurbo::Rect;
use protocol::board::{Change, Kind};
use protocol::session::{Link, View};
use std::time::Duration;
use tokio::task::JoinSet;

/// The links are printed after so many objects: the middle department, and a hundred emblems.
const OPENING: usize = 32_000;
const PARTLY_FILLED: &str = "the board is only partly filled";

#[derive(clap::Args)]
pub struct Demo {
    /// The relay's address, such as http://127.0.0.1:8080
    base: String,
    /// How many strokes to fill the board with
    #[arg(long, value_name = "N", default_value_t = 200_000)]
    strokes: usize,
    /// How many bots keep drawing; with 0, exit once the board is filled
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u16).range(..=5000))]
    artists: u16,
    #[command(flatten)]
    create_key: crate::create_key::CreateKeyFlag,
    /// Print the links as JSON, and not until the board is filled
    #[arg(long)]
    json: bool,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let links = self.create_key.api(&self.base)?.new_board("Quadboard campus")?;
        let mut session = Session::open(&links.edit, "Bot that builds the campus").await?;
        let mut bases = vec![links.edit.base.clone()];
        bases.extend(session.client.facts().into_iter().flat_map(|facts| facts.relays.clone()));

        let mut changes = campus::changes(self.strokes);
        let first: Vec<_> = changes.by_ref().take(OPENING).collect();
        let mut progress = Progress::new("strokes", self.strokes);
        progress.start_at(first.iter().filter(|change| is_stroke(change)).count());
        fill(&mut session, first.into_iter()).await.context(PARTLY_FILLED)?;
        let is_watched = !self.json && self.artists > 0;
        if is_watched {
            opening::draw_tiles(&links.view, campus::tour(self.strokes)[0]).await;
        }
        let mut artists = self.start_artists(&links.edit, &bases).await;
        if !self.json {
            self.print(&links);
        }

        progress.show();
        let mut rest = changes.inspect(|change| {
            if is_stroke(change) {
                progress.advance();
            }
        });
        if is_watched {
            opening::fill_gently(&mut session, &mut rest).await.context(PARTLY_FILLED)?;
        }
        fill(&mut session, rest).await.context(PARTLY_FILLED)?;
        drop((progress, session));
        if self.json {
            self.print(&links);
        }

        if self.artists > 0 {
            eprintln!("{} bots are drawing. Press Ctrl+C to stop them.", self.artists);
        }
        let mut outcome = Ok(());
        while let Some(ended) = artists.join_next().await {
            outcome = ended?;
        }
        outcome.context("the bots have stopped")
    }

    /// Spreads them over the cluster's relays.
    async fn start_artists(&self, link: &Link, bases: &[String]) -> JoinSet<Result<()>> {
        let _ = rlimit::increase_nofile_limit(1 << 16);
        let mut artists = JoinSet::new();
        for (index, base) in (0..self.artists.into()).zip(bases.iter().cycle()) {
            let link = Link::new(base, link.board, link.key);
            let (easel, department) = campus::easel(index, self.strokes);
            artists.spawn(artist::run(link, index + 1, easel, department));
            tokio::time::sleep(Duration::from_millis(3)).await;
        }
        artists
    }

    fn print(&self, links: &BoardLinks) {
        let tour = tour_link(&links.edit, &campus::tour(self.strokes));
        let BoardLinks { owner, edit, view } = links;
        if self.json {
            let [owner, edit, view] = [owner, edit, view].map(Link::to_string);
            let all =
                serde_json::json!({ "owner": owner, "edit": edit, "view": view, "tour": tour });
            return println!("{all}");
        }
        let at = Some(View { x: 0.0, y: 0.0, zoom: 1.0 });
        let [owner, edit, view] = [owner, edit, view].map(|link| Link { at, ..link.clone() });
        BoardLinks { owner, edit, view }.print(false);
        eprintln!("\nOpen this link now, and watch the board fill:");
        println!("tour   {tour}");
        eprintln!();
    }
}

fn is_stroke(change: &Change) -> bool {
    change.get() == Some(Kind::Stroke)
}

/// Its place is near the first stop's, for whatever the page shows before it has measured its window.
fn tour_link(link: &Link, stops: &[Rect; 4]) -> String {
    let zoom = (6e6 / stops[0].height()).round() / 1e4;
    let at = Some(View { x: stops[0].center().x, y: stops[0].center().y, zoom });
    let sides = stops.map(|Rect { x0, y0, x1, y1 }| format!("{x0:.0},{y0:.0},{x1:.0},{y1:.0}"));
    format!("{}&tour={}", Link { at, ..link.clone() }, sides.join(","))
}
