//! `quadboard demo`: fills a new board, and keeps bots drawing on it.

mod artist;
mod campus;
mod figures;
mod handwriting;
mod mark;
mod sheet;
mod subjects;

use super::fill::{Progress, fill};
use crate::remote::Session;
use anyhow::{Context, Result};
use protocol::board::Kind;
use protocol::session::{Link, View};
use std::time::Duration;
use tokio::task::JoinSet;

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
    /// Print the links as JSON
    #[arg(long)]
    json: bool,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let mut links = self.create_key.api(&self.base)?.new_board("Quadboard campus")?;
        let mut session = Session::open(&links.edit, "Bot that builds the campus").await?;
        let mut progress = Progress::new("strokes", self.strokes);
        progress.show();
        let changes = campus::changes(self.strokes).inspect(|change| {
            if change.get() == Some(Kind::Stroke) {
                progress.advance();
            }
        });
        fill(&mut session, changes).await.context("the board is only partly filled")?;
        drop(progress);

        let mut bases = vec![links.edit.base.clone()];
        bases.extend(session.client.facts().into_iter().flat_map(|facts| facts.relays.clone()));
        drop(session);
        if !self.json {
            let welcome = Some(View { x: 0.0, y: 0.0, zoom: 1.0 });
            (links.owner.at, links.edit.at, links.view.at) = (welcome, welcome, welcome);
        }
        links.print(self.json);
        self.run_artists(&links.edit, &bases).await
    }

    /// Spreads them over the cluster's relays, and returns only once all have been stopped.
    async fn run_artists(&self, link: &Link, bases: &[String]) -> Result<()> {
        if self.artists == 0 {
            return Ok(());
        }
        let _ = rlimit::increase_nofile_limit(1 << 16);
        eprintln!("{} bots are drawing. Press Ctrl+C to stop them.", self.artists);
        let mut artists = JoinSet::new();
        for (index, base) in (0..self.artists.into()).zip(bases.iter().cycle()) {
            let link = Link::new(base, link.board, link.key);
            artists.spawn(artist::run(link, index + 1, campus::easel(index, self.strokes)));
            tokio::time::sleep(Duration::from_millis(3)).await;
        }
        let mut outcome = Ok(());
        while let Some(ended) = artists.join_next().await {
            outcome = ended?;
        }
        outcome.context("the bots have stopped")
    }
}
