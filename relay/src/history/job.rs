//! Changes a board from its history: first it makes a [`Plan`], and then it saves that an edit at a
//! time.
//!
//! All jobs together have one edit on its way to the disk, so other boards' saves share each commit
//! with one edit at most. A job that would fill the disk doesn't start.

use super::plan::Plan;
use super::{PURGER, discards, is_rewinder, looking, moments, on_board, read, rewind, rewinder_id};
use crate::clock::now;
use crate::relay::Relay;
use crate::storage::past::{Board, Tables, verify_history};
use crate::transfer::Turns;
use anyhow::{Result, bail};
use hub::Author;
use protocol::board::{BoardId, Millis, Object, ObjectId, PersonId, SessionId, Stamp};
use protocol::session::history::Rewound;
use protocol::session::{Cause, Refusal};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// What a restore leaves of the disk, for other boards.
const RESERVED_BYTES: u64 = 8 << 20;

static SAVING: Semaphore = Semaphore::const_new(1);
/// A board has one job at a time, so that it can't take every turn at planning.
static JOBS: Turns = Turns::new(Semaphore::MAX_PERMITS, 1);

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
        let nobody = Refusal::denied(Cause::UnknownAuthor);
        let name = name.filter(|_| person != PURGER).ok_or(nobody)?;
        let name = match (is_rewinder(&person.0), name.strip_prefix("Undid: ")) {
            (false, _) => format!("Took back changes by {name}"),
            (true, Some(redone)) => redone.to_owned(),
            (true, None) => format!("Undid: {name}"),
        };
        self.rewind(rewind::Undone { after, by: Some(person) }, name).await
    }

    async fn rewind(self, undone: rewind::Undone, name: String) -> Result<Rewound> {
        self.check_room(0).await?;
        let (person, session) = (PersonId(rewinder_id()), SessionId(rewinder_id()));
        let planner = move |tables: Tables, board: &Board, plan: &mut Plan| {
            moments::check(tables, board, undone.after, now())?;
            rewind::each_patch_in(tables, board, undone, session, &mut |current, patch| {
                plan.add(patch, current.as_bytes().len())
            })
        };
        Ok(Rewound { id: person.to_string(), objects: self.run(person, name, planner).await? })
    }

    /// Returns once the purge is saved. Its bytes are erased afterwards.
    pub async fn purge_deleted(self) -> Result<()> {
        let time = self.relay.with(|hub| hub.board_time(self.board));
        let stamp = Stamp::after(None, time, SessionId(rewinder_id()));
        let planner = move |tables: Tables, board: &Board, plan: &mut Plan| {
            discards::purge(tables, board, stamp, plan)
        };
        self.run(PURGER, String::new(), planner).await.map(drop)
    }

    /// Saves the patches that `planner` finds, and counts them. It goes on if the asker hangs up.
    async fn run(
        self,
        person: PersonId,
        name: String,
        planner: impl FnOnce(Tables, &Board, &mut Plan) -> Result<()> + Send + 'static,
    ) -> Result<u64> {
        let turn = JOBS.take(self.board).await;
        let (board, mut plan) = (self.board, Plan::new(self.relay.folder.path()));
        let job = async move {
            let _turn = turn;
            let planning = read(&self.relay, move |reader| {
                on_board(reader, board, |tables, board| {
                    // A gap in history would give a past that never was.
                    verify_history(tables, board)?;
                    planner(tables, board, &mut plan).map(|()| plan)
                })
            });
            self.save(planning.await?, Author { person, link: self.link, name }).await
        };
        tokio::spawn(job).await?
    }

    async fn save(&self, plan: Plan, author: Author) -> Result<u64> {
        let (total, mut saved) = (plan.patches, 0);
        if total > 0 && author.person != PURGER {
            self.check_room(plan.growth).await?;
        }
        for edit in plan.into_edits()? {
            let cause = match self.save_edit(edit, &author).await {
                Ok(patches) => {
                    saved += patches;
                    continue;
                }
                Err(error) => format!("{error:#}"),
            };
            // Not a refusal, which would mean that nothing has changed.
            let stopped = format!("It stopped after {saved} of {total} changes");
            tracing::warn!(board = %self.board, "a restore or a purge is unfinished. {stopped}: {cause}");
            match author.person {
                PURGER => bail!("{stopped}, so purge again to finish. {cause}"),
                id => bail!(
                    "{stopped}, so the board is partly restored. Ask again to finish, or take back \
                     {id} to undo it. {cause}"
                ),
            }
        }
        Ok(saved)
    }

    async fn save_edit(&self, edit: Result<Vec<Object>>, author: &Author) -> Result<u64> {
        let (patches, _turn) = (edit?, SAVING.acquire().await?);
        // A purge is what makes room.
        if author.person != PURGER {
            self.check_room(0).await?;
        }
        let count = patches.len() as u64;
        self.relay.save(|hub| hub.rewrite(self.board, author.clone(), patches)).await?;
        Ok(count)
    }

    async fn check_room(&self, growth: u64) -> Result<()> {
        self.relay.check_room(growth + RESERVED_BYTES).await
    }
}
