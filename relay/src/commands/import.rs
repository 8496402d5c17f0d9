use super::fill::{Progress, fill};
use super::import_pdf::PdfFlags;
use crate::clock::now;
use crate::export::without_keys;
use crate::remote::Session;
use crate::{limits, random};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use drawing::file::{self, Imported, delimited, document, quadboard};
use drawing::pages::{MAX_PDF_BYTES, is_pdf};
use drawing::render::fonts::FontFiles;
use protocol::board::{Change, ZOrder};
use protocol::session::{Link, Role};
use std::io::Read;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Import {
    /// The board's edit or owner link
    link: String,
    /// A .pdf, .quadboard, .excalidraw, .md or .csv file, or a PNG, SVG or .whiteboard file with a drawing in it; - is standard input
    file: PathBuf,
    /// The largest file to take [default: 256MiB, or 1GiB as .quadboard]
    #[arg(long, env = "QUADBOARD_MAX_IMPORT_SIZE", value_name = "SIZE", value_parser = limits::size)]
    max_size: Option<ByteSize>,
    #[command(flatten)]
    pdf: PdfFlags,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        ensure!(
            self.link != "-" || !self.is_piped(),
            "the link and the file can't both come from standard input\n  Give the link as @FILE."
        );
        let (link, name, bytes) = (super::parse_link(&self.link)?, self.name(), self.bytes()?);
        if is_pdf(&bytes) || self.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("pdf"))
        {
            return self.import_pdf(&link, &bytes).await;
        }
        ensure!(
            !self.pdf.ask_for_a_pdf(),
            "--pages and --replace are for a PDF, and {name} isn't one"
        );
        let Imported { changes, blobs, title, paper, report } = self.read(bytes)?;
        let mut session = open_to_write(&link).await?;
        let api = session.api();
        for blob in &blobs {
            api.put_image(&blob.bytes).context("cannot add an image, so nothing was imported")?;
        }
        let is_untitled = session.client.facts().is_some_and(|facts| facts.title.is_empty());
        if let Some(title) = title.filter(|title| is_untitled && !title.is_empty()) {
            session.client.retitle(&title);
        }

        let has_paper = session.client.facts().is_some_and(|facts| facts.paper.is_some());
        if let Some(paper) = paper.filter(|_| !has_paper) {
            session.client.set_paper(paper);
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

    async fn import_pdf(&self, link: &Link, bytes: &[u8]) -> Result<()> {
        let (name, most) = (self.name(), ByteSize(MAX_PDF_BYTES as u64));
        let limit = self.max_size.map_or(most, |size| size.min(most));
        ensure!(
            bytes.len() as u64 <= limit.0,
            "{name} is too large: the limit is {limit}\n  Nothing was imported."
        );
        let mut session = open_to_write(link).await?;
        let title =
            self.file.file_stem().filter(|_| !self.is_piped()).map(|it| it.to_string_lossy());
        self.pdf.import(&mut session, bytes, &name, title.as_deref()).await
    }

    fn is_piped(&self) -> bool {
        self.file.as_os_str() == "-"
    }

    fn name(&self) -> String {
        if self.is_piped() { "standard input".into() } else { self.file.display().to_string() }
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        let (name, mut bytes) = (self.name(), Vec::new());
        // One byte over the largest limit is enough for the reader to name that limit.
        let most =
            self.max_size.map_or(quadboard::MAX_BYTES as u64, |size| size.0).saturating_add(1);
        match self.is_piped() {
            true => std::io::stdin().take(most).read_to_end(&mut bytes),
            false => {
                std::fs::File::open(&self.file).and_then(|it| it.take(most).read_to_end(&mut bytes))
            }
        }
        .with_context(|| format!("cannot read {name}"))?;
        Ok(bytes)
    }

    fn read(&self, bytes: Vec<u8>) -> Result<Imported> {
        let name = self.name();
        let is_within = self.max_size.is_none_or(|limit| bytes.len() as u64 <= limit.0);
        let is_table = is_within && delimited::is_named(&name);
        let read = match self.max_size {
            _ if is_table => delimited::read,
            None => file::read,
            Some(limit) if bytes.len() as u64 <= limit.0 => file::read_any_size,
            Some(limit) => {
                bail!("{name} is too large: the limit is {limit}\n  Nothing was imported.")
            }
        };
        let seed = random::bytes::<16>();
        let imported = match document::is_markdown(&name.to_string(), &bytes) {
            true => typeset::markdown::read(&bytes)
                .map(|it| it.lay_out(&seed, now(), &FontFiles, Some(&typeset::Ratex))),
            false => read(&bytes, &seed, now()),
        };
        imported.map_err(|error| anyhow!("{name} {error}\n  Nothing was imported."))
    }
}

async fn open_to_write(link: &Link) -> Result<Session> {
    let session = Session::open(link, "Import").await?;
    let is_editor = session.client.facts().is_some_and(|facts| facts.role == Role::Edit);
    ensure!(
        session.client.may_write() || !is_editor,
        "the board's owner has made it read-only, so nothing was imported\n  Ask them to turn that off, or use the owner link."
    );
    ensure!(
        session.client.may_write(),
        "that link can't write to the board, so nothing was imported\n  Use its edit or owner link."
    );
    Ok(session)
}
