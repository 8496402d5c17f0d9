//! The command line. Results go to standard output, progress and errors to standard error.

mod address;
mod cluster;
mod copy;
mod demo;
mod export;
mod fill;
mod history;
mod import;
mod import_pdf;
mod keeping;
mod links;
mod new;
mod search;
mod serve;
mod status;
mod stop;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use std::io::{BufRead, BufReader, Read};

const LINK_HELP: &str = "Other users of this machine can see a command's arguments. In place of a \
    link, give @FILE to read it from a file, or - to read it from standard input.";
const MAX_LINK_BYTES: u64 = 8192;

/// A shared whiteboard for a lecture hall, a team or a campus.
#[derive(Parser)]
#[command(name = "quadboard", version, after_help = LINK_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a relay: serve the page, and keep the boards
    Serve(Box<serve::Serve>),
    /// Make a board, and print its links
    New(new::New),
    /// Add a PDF, or an Excalidraw or Quadboard file, to a board
    Import(import::Import),
    /// Save a board as a drawing or a picture
    Export(export::Export),
    /// Make a copy of a board, and print its links
    Copy(copy::Copy),
    /// Find words on a board
    Search(search::Search),
    /// Make a huge board to explore, with bots drawing on it
    Demo(demo::Demo),
    /// Print a board's links, or replace one that has leaked
    Links(links::Links),
    /// List who has changed a board, and when
    History(history::History),
    /// Make a board as it was at an earlier moment
    Restore(history::Restore),
    /// Take back one person's changes, or undo a restore
    TakeBack(history::TakeBack),
    /// Erase a board, or its deleted content, for good
    Purge(history::Purge),
    /// Show how a relay and its cluster are doing
    Status(status::Status),
    /// Copy a data folder, safely even while it is being served
    Backup(keeping::Backup),
    /// List what damage to a data folder has destroyed
    Losses(keeping::Losses),
    /// List the boards in a data folder, largest first
    Boards(keeping::Boards),
    /// Make a new owner link for a board in a data folder
    Recover(keeping::Recover),
    /// Erase a board in a data folder for good, without its owner link
    Delete(keeping::Delete),
    /// Make the key that lets relays join one cluster
    Keygen(cluster::Keygen),
    /// List the relays on this network that have a cluster's key
    Discover(cluster::Discover),
    /// Check that every keeper of a cluster holds the same boards
    Check(cluster::Check),
    /// The process in which a relay reads a PDF
    #[command(hide = true)]
    ReadPdf,
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> Result<()> {
    match Arguments::parse().command {
        Command::Serve(command) => block_on(command.run()),
        Command::New(command) => command.run(),
        Command::Import(command) => block_on(command.run()),
        Command::Export(command) => command.run(),
        Command::Copy(command) => block_on(command.run()),
        Command::Search(command) => block_on(command.run()),
        Command::Demo(command) => block_on(command.run()),
        Command::Links(command) => command.run(),
        Command::History(command) => command.run(),
        Command::Restore(command) => command.run(),
        Command::TakeBack(command) => command.run(),
        Command::Purge(command) => command.run(),
        Command::Status(command) => command.run(),
        Command::Backup(command) => block_on(command.run()),
        Command::Losses(command) => block_on(command.run()),
        Command::Boards(command) => command.run(),
        Command::Recover(command) => block_on(command.run()),
        Command::Delete(command) => block_on(command.run()),
        Command::Keygen(command) => command.run(),
        Command::Discover(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::ReadPdf => crate::pdf::child::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "quadboard", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
    }
}

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // Don't wait for an export or a tile that nobody will receive.
    runtime.shutdown_background();
    result
}

/// Takes a link from an argument: the link itself, `@FILE`, or `-` for standard input. Clap's own
/// error would repeat it, key and all.
fn parse_link(argument: &str) -> Result<protocol::session::Link> {
    let text = match (argument, argument.strip_prefix('@')) {
        ("-", _) => {
            first_line(std::io::stdin()).context("cannot read a link from standard input")?
        }
        (_, Some(file)) => std::fs::File::open(file).and_then(first_line).with_context(|| {
            // A link with an @ before it is a slip, and its key must not be repeated.
            format!("cannot read a link from {}", file.split("#key=").next().unwrap_or(file))
        })?,
        (link, None) => link.to_owned(),
    };
    text.trim_start_matches('\u{feff}').parse().map_err(|protocol::wire::Malformed(cause)| {
        anyhow::anyhow!(
            "{cause}\n  A link looks like http://HOST/b/BOARD#key=KEY. Put it in quotes."
        )
    })
}

fn first_line(source: impl Read) -> std::io::Result<String> {
    let mut line = String::new();
    BufReader::new(source.take(MAX_LINK_BYTES)).read_line(&mut line)?;
    Ok(line)
}
