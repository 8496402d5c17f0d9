use super::fill::{Progress, fill};
use crate::clock::now;
use crate::export::without_keys;
use crate::remote::Session;
use crate::{limits, random};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use drawing::file::{self, Imported, delimited, quadboard};
use protocol::board::{Change, ZOrder};
use protocol::session::Role;
use std::io::Read;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Import {
    /// The board's edit or owner link
    link: String,
    /// A .quadboard, .excalidraw, .csv or .tsv file, or a PNG, SVG, .whiteboard or Markdown file with a drawing in it
    file: PathBuf,
    /// The largest file to take [default: 256MiB, or 1GiB as .quadboard]
    #[arg(long, env = "QUADBOARD_MAX_IMPORT_SIZE", value_name = "SIZE", value_parser = limits::size)]
    max_size: Option<ByteSize>,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let (link, name) = (super::parse_link(&self.link)?, self.file.display());
        let Imported { changes, blobs, title, report } = self.read()?;
        let mut session = Session::open(&link, "Import").await?;
        let is_editor = session.client.facts().is_some_and(|facts| facts.role == Role::Edit);
        ensure!(
            session.client.may_write() || !is_editor,
            "the board's owner has made it read-only, so nothing was imported\n  Ask them to turn that off, or use the owner link."
        );
        ensure!(
            session.client.may_write(),
            "that link can't write to the board, so nothing was imported\n  Use its edit or owner link."
        );
        let api = session.api();
        for blob in &blobs {
            api.put_image(&blob.bytes).context("cannot add an image, so nothing was imported")?;
        }
        let is_untitled = session.client.facts().is_some_and(|facts| facts.title.is_empty());
        if let Some(title) = title.filter(|title| is_untitled && !title.is_empty()) {
            session.client.retitle(&title);
        }

        let total = changes.len();
        let mut progress = Progress::new("objects", total);
        // The session stacks them by the relay's clock, which this machine's may not match.
        let changes = changes.into_iter().map(|change| change.without::<ZOrder>());
        // An old export of this board may hold one of its keys, which viewers would then be sent.
        let changes = changes.map(|change| {
            without_keys(&change.preview(), link.board).into_iter().fold(change, Change::then)
        });
        let filled = fill(&mut session, changes.inspect(|_| progress.advance())).await;
        filled.with_context(|| {
            format!("the import of {name} is incomplete: up to {} of its {total} objects are on the board", progress.done())
        })?;
        drop(progress);
        println!("Imported {report}");
        report.notes().iter().for_each(|note| eprintln!("warning: {note}"));
        Ok(())
    }

    fn read(&self) -> Result<Imported> {
        let (name, mut bytes) = (self.file.display(), Vec::new());
        // One byte over the largest limit is enough for the reader to name that limit.
        let most =
            self.max_size.map_or(quadboard::MAX_BYTES as u64, |size| size.0).saturating_add(1);
        std::fs::File::open(&self.file)
            .and_then(|file| file.take(most).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        let is_within = self.max_size.is_none_or(|limit| bytes.len() as u64 <= limit.0);
        let is_table = is_within && delimited::is_named(&name.to_string());
        let read = match self.max_size {
            _ if is_table => delimited::read,
            None => file::read,
            Some(limit) if bytes.len() as u64 <= limit.0 => file::read_any_size,
            Some(limit) => {
                bail!("{name} is too large: the limit is {limit}\n  Nothing was imported.")
            }
        };
        read(&bytes, &random::bytes::<16>(), now())
            .map_err(|error| anyhow!("{name} {error}\n  Nothing was imported."))
    }
}
