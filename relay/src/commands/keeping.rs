//! The commands that work on a data folder, on the relay's own machine, whether or not it is running.

use crate::local::{self, Request};
use crate::remote::{Api, BoardLinks};
use crate::storage;
use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;
use protocol::board::BoardId;
use protocol::session::Link;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct DataFlag {
    /// The folder for boards [default: "quadboard" in your user data folder]
    #[arg(long, env = "QUADBOARD_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
}

impl DataFlag {
    pub fn folder(&self) -> Result<PathBuf> {
        let folder = self.data.clone().or_else(|| Some(dirs::data_dir()?.join("quadboard")));
        folder.context("there is no home folder; name a folder for boards with --data")
    }

    /// A mistyped path must not become a new, empty data folder.
    fn existing(&self) -> Result<PathBuf> {
        let folder = self.folder()?;
        storage::existing(&folder).map(|()| folder)
    }
}

/// A board's id, alone or in a link or an address.
fn board_in(text: &str) -> Result<BoardId> {
    let address = text.trim().split(['#', '?']).next().unwrap_or_default();
    let id = address.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    id.parse().ok().context("that is not a board's id or link; `quadboard boards` lists the ids")
}

fn losses_in(folder: &Path) -> Result<Vec<storage::Loss>> {
    storage::read_folder(folder, |reader| Ok(reader.losses()?))
}

/// Says where a change that an admin has made doesn't hold yet.
fn print_caveats(reply: &local::Reply) {
    if reply.url.is_none() {
        eprintln!(
            "No relay is running on this folder. If it is a keeper of a cluster, nothing has changed \
             on the others until it is started."
        );
    }
    if let Some(cause) = &reply.caveat {
        eprintln!("This holds only while the relay runs, until it can be saved. {cause}");
    }
}

#[derive(clap::Args)]
pub struct Backup {
    #[command(flatten)]
    data: DataFlag,
    /// A new or empty folder. To restore, serve it with --data
    dest: PathBuf,
}

impl Backup {
    pub async fn run(self) -> Result<()> {
        let (folder, name) = (self.data.existing()?, self.dest.display());
        let cannot = || format!("cannot back up {} into {name}", folder.display());
        let running =
            local::ask_if_running(&folder, Request::AwaitServing).await.with_context(cannot)?;
        let size = match storage::back_up(&folder, &self.dest) {
            Ok(size) => ByteSize(size),
            Err(error) => {
                let Some(cause) = storage::damage_in(&error) else {
                    return Err(error.context(cannot()));
                };
                // The damage is the news, whether or not a relay hears of it.
                let _ = local::ask_if_running(&folder, Request::Mend(cause.clone())).await;
                let error = anyhow!(
                    "its database is damaged: {cause}\n  A relay that serves this folder mends it. \
                     Back up again when `quadboard check` passes."
                );
                return Err(error.context(cannot()));
            }
        };
        println!("Backed up {size} into {name}");
        if let Some(caveat) = running.and_then(|reply| reply.caveat) {
            eprintln!("The backup may lack recent edits. {caveat}");
        }
        for loss in losses_in(&self.dest)? {
            eprintln!("It lacks what earlier damage destroyed, from {loss}.");
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Losses {
    #[command(flatten)]
    data: DataFlag,
    /// Print them as JSON, with every id
    #[arg(long)]
    json: bool,
    /// Stop reporting them, and remove the damaged database that was kept
    #[arg(long)]
    accept: bool,
}

impl Losses {
    pub async fn run(self) -> Result<()> {
        let folder = self.data.folder()?;
        let losses = losses_in(&folder)?;
        match (self.json, losses.is_empty()) {
            (true, _) => println!("{}", serde_json::to_string(&losses)?),
            (false, true) => println!("Nothing is known to be lost."),
            (false, false) => losses.iter().for_each(|loss| println!("Lost from {loss}")),
        }
        if self.accept && !losses.is_empty() {
            local::ask(&folder, Request::AcceptLosses).await?;
            eprintln!(
                "Accepted. They still come back if a keeper that has them joins the cluster."
            );
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Boards {
    #[command(flatten)]
    data: DataFlag,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

impl Boards {
    pub fn run(self) -> Result<()> {
        use std::io::Write;
        let boards = storage::read_folder(&self.data.folder()?, storage::Reader::listings)?;
        let mut lines = vec![format!(
            "{:16}  {:>9}  {:>10}  {:>10}  {:>9}  {:20}  TITLE",
            "BOARD", "OBJECTS", "SIZE", "IMAGES", "EDITS", "CHANGED"
        )];
        lines.extend(boards.iter().map(|board| {
            let [size, images] =
                [board.object_bytes, board.image_bytes].map(|n| ByteSize(n).to_string());
            let changed = super::history::written(board.changed_ms);
            let storage::Listing { board, objects, edits, title, .. } = board;
            format!("{board}  {objects:9}  {size:>10}  {images:>10}  {edits:9}  {changed}  {title}")
        }));
        let text = if self.json { serde_json::to_string(&boards)? } else { lines.join("\n") };
        match writeln!(std::io::stdout(), "{text}") {
            // `head` has seen enough.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}

#[derive(clap::Args)]
pub struct Recover {
    #[command(flatten)]
    data: DataFlag,
    /// The board's id, or any link to it
    #[arg(allow_hyphen_values = true)]
    board: String,
    /// The address to put in the links [default: the running relay's]
    #[arg(long, env = "QUADBOARD_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// Print the links as JSON
    #[arg(long)]
    json: bool,
}

impl Recover {
    pub async fn run(self) -> Result<()> {
        let board = board_in(&self.board)?;
        let reply = local::ask(&self.data.existing()?, Request::Recover(board)).await?;
        let api =
            Api::new(self.public_url.or(reply.url.clone()).as_deref().unwrap_or("127.0.0.1:8080"));
        let keys = reply.keys.context("the relay made no links")?;
        let [owner, edit, view] = keys.map(|key| Link::new(api.base(), board, key));
        BoardLinks { owner, edit, view }.print(self.json);
        eprintln!(
            "These links are new, and the board's earlier owner links have ended. Its earlier edit \
             and view links still work: to end them too, run `quadboard links OWNER_LINK --rotate owner`."
        );
        print_caveats(&reply);
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    data: DataFlag,
    /// The board's id, or any link to it
    #[arg(allow_hyphen_values = true)]
    board: String,
    /// Go ahead: it can't be undone
    #[arg(long)]
    yes: bool,
}

impl Delete {
    pub async fn run(self) -> Result<()> {
        let (board, folder) = (board_in(&self.board)?, self.data.existing()?);
        ensure!(
            self.yes,
            "deleting can't be undone, and nothing was deleted\n  Add --yes to go ahead."
        );
        let reply = local::ask(&folder, Request::Delete(board)).await?;
        println!("Deleted {board}.");
        print_caveats(&reply);
        Ok(())
    }
}
