//! The part of `import` that makes slides of a PDF.

use super::fill::{Progress, fill};
use crate::remote::Session;
use anyhow::{Context, Result, bail};
use drawing::deck::{self, Placed, Surroundings};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::board::{Change, Object};
use protocol::session::{Answer, Query};
use protocol::wire;
use std::io::{IsTerminal, Read};
use ureq::http::Method;

const NOT_LISTED: &str = "the relay didn't list the board's slides; try again";

#[derive(clap::Args)]
#[command(next_help_heading = "For a PDF")]
pub struct PdfFlags {
    /// The pages to take, as in 1-3,7,9- [default: all]
    #[arg(long, value_name = "PAGES", allow_hyphen_values = true)]
    pages: Option<String>,
    /// The password that opens it; other users of this machine can see this flag, but not the variable
    #[arg(long, env = "QUADBOARD_PDF_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Put its pages in the place of the deck on the board, and keep the ink
    #[arg(long)]
    replace: bool,
}

impl PdfFlags {
    pub fn ask_for_a_pdf(&self) -> bool {
        self.pages.is_some() || self.replace
    }

    pub async fn import(
        &self,
        session: &mut Session,
        file: &[u8],
        name: &str,
        title: Option<&str>,
    ) -> Result<()> {
        let nothing = || format!("nothing of {name} was imported");
        if std::io::stderr().is_terminal() {
            eprintln!("Sending {name}, for the relay to read...");
        }
        let pages = self.upload(session, file).await.with_context(nothing)?;
        let Placed { changes, added, replaced, blanked, is_unlike, .. } =
            self.place(session, &pages).await.with_context(nothing)?;
        if changes.iter().any(|it| session.client.is_guarded(it.id())) {
            bail!(
                "{}: the owner has locked this deck, so replacing it takes the owner link",
                nothing()
            );
        }
        let is_untitled = session.client.facts().is_some_and(|facts| facts.title.is_empty());
        if let Some(title) = title.filter(|_| is_untitled) {
            session.client.retitle(title);
        }
        let mut progress = Progress::new("objects", changes.len());
        let filled = fill(session, changes.into_iter().inspect(|_| progress.advance())).await;
        filled.with_context(|| format!("the import of {name} is incomplete"))?;
        drop(progress);
        let count = format!("{} page{}", pages.len(), if pages.len() == 1 { "" } else { "s" });
        match self.replace {
            true => println!("Imported {count}: {replaced} replaced, {added} added"),
            false => println!("Imported {count}"),
        }
        if is_unlike {
            eprintln!("warning: the file has little in common with the deck that it replaced");
        }
        if blanked > 0 {
            eprintln!(
                "warning: slides no longer in the PDF are blank but for their ink: {blanked}"
            );
        }
        Ok(())
    }

    async fn upload(&self, session: &mut Session, file: &[u8]) -> Result<Vec<Change>> {
        let password = self.password.as_deref().unwrap_or_default();
        let pages =
            utf8_percent_encode(self.pages.as_deref().unwrap_or_default(), NON_ALPHANUMERIC);
        let path = format!("pdf?pages={pages}&password_bytes={}", password.len());
        let (api, body) = (session.api(), [password.as_bytes(), file].concat());
        let sending = tokio::task::spawn_blocking(move || {
            let (response, mut answer) =
                (api.call(Method::POST, &path, "application/pdf", &body)?, Vec::new());
            response.into_body().into_reader().read_to_end(&mut answer)?;
            anyhow::Ok(wire::decode::<(u32, Vec<Change>)>(&answer)?.1)
        });
        // A relay lets go of a session that has gone quiet.
        while !sending.is_finished() {
            session.step(std::time::Duration::from_millis(10)).await?;
        }
        sending.await?
    }

    async fn place(&self, session: &mut Session, new: &[Change]) -> Result<Placed> {
        let Answer::Extent { bounds: extent, .. } = session.ask(Query::Extent).await? else {
            bail!(NOT_LISTED);
        };
        let (pages, are_all) = listed(session, Query::Pages).await?;
        let frames =
            if self.replace { listed(session, Query::Frames).await?.0 } else { Vec::new() };
        let around = Surroundings { extent, pages: &pages, frames: &frames };
        let seed = session.client.new_id();
        match self.replace {
            false => Ok(deck::add(new, &around, seed)),
            true if are_all => {
                deck::replace(new, &around, seed).context("the board has no deck to replace")
            }
            true => bail!("the board has too many pages for the relay to list"),
        }
    }
}

/// The objects that a query finds, and whether that is all of them.
async fn listed(session: &mut Session, query: Query) -> Result<(Vec<Object>, bool)> {
    let Answer::Objects { ids, complete } = session.ask(query).await? else { bail!(NOT_LISTED) };
    let objects = Vec::from_iter(ids.iter().filter_map(|&id| session.client.object(id).cloned()));
    let are_all = complete && objects.len() == ids.len();
    Ok((objects, are_all))
}
