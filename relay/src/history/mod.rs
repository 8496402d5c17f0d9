//! A board's past: looking at it, going back to it, and purging it.
//!
//! A restore or a take-back is ordinary edits by a contributor of its own, so taking back that
//! contributor undoes it. Each is worked out on a reader's thread and fed to the hub as it is saved.

mod discards;
pub mod looking;
mod rewind;

use crate::random;
use crate::relay::{Relay, now};
use crate::storage::Reader;
use anyhow::{Context, Result};
use protocol::board::{
    BoardId, MAX_EDIT_BYTES, Millis, Object, ObjectId, PersonId, SessionId, Stamp,
};
use protocol::session::Refusal;
use protocol::session::history::Rewound;
use protocol::session::hub::Author;
use std::ops::ControlFlow;
use std::sync::Arc;
use tokio::sync::{Semaphore, mpsc};

/// The author of purges, which are no part of history.
const PURGER: PersonId = PersonId([0; 12]);
/// Starts the person and session ids of restores and take-backs.
const REWINDER_MARK: [u8; 4] = [0; 4];
/// The hub takes an edit in one step, during which it serves nobody.
const PATCHES_PER_EDIT: usize = 500;

/// Work on history can take seconds, and must leave readers for images, tiles and exports.
static TURNS: Semaphore = Semaphore::const_new(3);

type Emit<'a> = &'a mut dyn FnMut(Object) -> ControlFlow<()>;

fn is_rewinder(id: &[u8]) -> bool {
    id.starts_with(&REWINDER_MARK)
}

fn rewinder_id<const N: usize>() -> [u8; N] {
    let mut id = random::bytes();
    id[..REWINDER_MARK.len()].copy_from_slice(&REWINDER_MARK);
    id
}

fn number_of(reader: &Reader, board: BoardId) -> Result<i64> {
    let mut find = reader.connection().prepare_cached("SELECT number FROM boards WHERE id = ?")?;
    find.query_row([board.0], |row| row.get(0)).context("the board isn't stored")
}

/// Reads a snapshot that has every edit so far.
pub async fn read<T: Send + 'static>(
    relay: &Arc<Relay>,
    read: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
) -> Result<T> {
    let turn = TURNS.acquire().await?;
    relay.flushed().await?;
    relay.read(move |reader| (reader.snapshot(read), turn).0).await
}

/// An owner's request to change a board from its history.
pub struct Job {
    pub relay: Arc<Relay>,
    pub board: BoardId,
    /// The grant of the owner's link.
    pub link: ObjectId,
}

impl Job {
    pub async fn restore(self, to: Millis) -> Result<Rewound> {
        self.rewind(rewind::Undone { after: to, by: None }, "Restored an earlier moment".into())
            .await
    }

    pub async fn take_back(self, person: PersonId, after: Millis) -> Result<Rewound> {
        let board = self.board;
        let name = read(&self.relay, move |reader| looking::name_of(reader, board, person)).await?;
        let nobody = Refusal::denied("Nobody with that id has changed this board.");
        let name = name.filter(|_| person != PURGER).ok_or(nobody)?;
        let name = match (is_rewinder(&person.0), name.strip_prefix("Undid: ")) {
            (false, _) => format!("Took back changes by {name}"),
            (true, Some(redone)) => redone.to_owned(),
            (true, None) => format!("Undid: {name}"),
        };
        self.rewind(rewind::Undone { after, by: Some(person) }, name).await
    }

    async fn rewind(self, undone: rewind::Undone, name: String) -> Result<Rewound> {
        let (board, person, session) =
            (self.board, PersonId(rewinder_id()), SessionId(rewinder_id()));
        let plan = move |reader: &Reader, emit: Emit| {
            rewind::each(reader, board, undone, &mut |_| true, &mut |current, past| {
                rewind::patch(current, &past, session).map_or(ControlFlow::Continue(()), &mut *emit)
            })
        };
        Ok(Rewound { id: person.to_string(), objects: self.run(person, name, plan).await? })
    }

    pub async fn purge_deleted(self) -> Result<()> {
        let (board, stamp) = (self.board, Stamp::after(None, now(), SessionId(rewinder_id())));
        let plan = move |reader: &Reader, emit: Emit| discards::purge(reader, board, stamp, emit);
        self.run(PURGER, String::new(), plan).await.map(drop)
    }

    /// Saves the patches that `plan` gives, and counts them. It goes on if the asker hangs up.
    async fn run(
        self,
        person: PersonId,
        name: String,
        plan: impl FnOnce(&Reader, Emit) -> Result<()> + Send + 'static,
    ) -> Result<u64> {
        let Self { relay, board, link } = self;
        let (edits, mut planned) = mpsc::channel(2);
        let (reading, author) = (relay.clone(), Author { person, link, name });
        let planning =
            async move { read(&reading, move |r| cut_up(|emit| plan(r, emit), &edits)).await };
        let saving = async move {
            let mut count = 0;
            while let Some(patches) = planned.recv().await {
                count += patches.len() as u64;
                relay.save(|hub| hub.rewrite(board, author.clone(), patches)).await?;
            }
            anyhow::Ok(count)
        };
        let (planned, saved) = tokio::spawn(async { tokio::join!(planning, saving) }).await?;
        planned.and(saved)
    }
}

/// Sends a plan's patches as edits, waiting while the receiver is behind.
fn cut_up(plan: impl FnOnce(Emit) -> Result<()>, edits: &mpsc::Sender<Vec<Object>>) -> Result<()> {
    let (mut edit, mut size) = (Vec::new(), 0);
    plan(&mut |patch| {
        size += patch.as_bytes().len();
        if !edit.is_empty() && (size > MAX_EDIT_BYTES || edit.len() >= PATCHES_PER_EDIT) {
            size = patch.as_bytes().len();
            if edits.blocking_send(std::mem::take(&mut edit)).is_err() {
                return ControlFlow::Break(());
            }
        }
        edit.push(patch);
        ControlFlow::Continue(())
    })?;
    // If nobody is receiving, it is the saving that has the error to report.
    let _ = (!edit.is_empty()).then(|| edits.blocking_send(edit));
    Ok(())
}
