//! Tiles that viewers have asked for, in the order of their turns.
//!
//! Most are finished in one turn, so those that have had none go ahead of those that need many.

use super::draw::Job;
use protocol::board::BoardId;
use protocol::region::Region;
use std::collections::VecDeque;

const MAX_JOBS: usize = 2048;
/// After so many new jobs, an unfinished one has a turn.
const NEW_IN_A_ROW: usize = 8;

#[derive(Default)]
pub struct Queue {
    new: VecDeque<Job>,
    unfinished: VecDeque<Job>,
    /// The one that is having its turn.
    current: Option<Job>,
    new_in_a_row: usize,
}

impl Queue {
    pub fn count(&self) -> usize {
        self.new.len() + self.unfinished.len() + usize::from(self.current.is_some())
    }

    pub fn has(&self, board: BoardId, region: Region) -> bool {
        let mut all = self.current.iter().chain(&self.new).chain(&self.unfinished);
        all.any(|job| (job.board, job.region) == (board, region))
    }

    /// A full queue drops it, and the viewer asks again.
    pub fn push(&mut self, job: Job) {
        if self.count() < MAX_JOBS && !self.has(job.board, job.region) {
            self.new.push_back(job);
        }
    }

    /// Takes out the job for a tile, unless it is having its turn.
    pub fn take(&mut self, board: BoardId, region: Region) -> Option<Job> {
        [&mut self.new, &mut self.unfinished].into_iter().find_map(|jobs| {
            jobs.remove(jobs.iter().position(|job| (job.board, job.region) == (board, region))?)
        })
    }

    /// Puts back a job that was taken out, to go next.
    pub fn push_first(&mut self, job: Job) {
        self.new.push_front(job);
    }

    pub fn start_turn(&mut self) -> Option<Job> {
        let is_for_unfinished =
            self.new.is_empty() || self.new_in_a_row >= NEW_IN_A_ROW && !self.unfinished.is_empty();
        (self.current, self.new_in_a_row) = match is_for_unfinished {
            true => (self.unfinished.pop_front(), 0),
            false => (self.new.pop_front(), self.new_in_a_row.saturating_add(1)),
        };
        self.current
    }

    pub fn end_turn(&mut self, is_finished: bool) {
        self.unfinished.extend(self.current.take().filter(|_| !is_finished));
    }
}
