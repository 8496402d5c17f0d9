use crate::http::{Copied, Original};
use crate::remote::{Api, Session};
use anyhow::{Context, Result};
use protocol::session::history::Purge;

#[derive(clap::Args)]
pub struct Copy {
    /// Any of the board's links
    link: String,
    /// Leave out what was written with the pen or the highlighter
    #[arg(long)]
    without_ink: bool,
    /// The copy's title [default: the board's]
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    create_key: crate::create_key::CreateKeyFlag,
    /// Print the links as JSON
    #[arg(long)]
    json: bool,
}

impl Copy {
    pub async fn run(self) -> Result<()> {
        let link = super::parse_link(&self.link)?;
        // A link that doesn't open the board makes no copy.
        let own_title =
            Session::open(&link, "Copy").await?.client.facts().map(|it| it.title.clone());
        let title = self.title.or(own_title).unwrap_or_default();
        let links = self.create_key.api(&link.base)?.new_board(&title)?;
        let (board, key) = (link.board.to_string(), link.key.to_string());
        let api = Api::of_board(&links.owner);
        let copied = api.post_json("copy", &Original { board, key, without_ink: self.without_ink });
        let Copied { notes, .. } = copied
            .inspect_err(|_| drop(api.post_json::<Purge>("purge", &Purge::Board)))
            .context("the board was not copied")?;
        notes.iter().for_each(|note| eprintln!("warning: {note}"));
        links.print(self.json);
        Ok(())
    }
}
