//! Edges: relays with no disk, which hold only the regions that their browsers look at.
//!
//! An edge follows those regions on one keeper, and shows the keeper's objects with its own unsaved
//! entries on top, as a browser does. It copies a region first from the edge that has held it
//! longest, so a keeper sends each busy region once, not once for each lab.
//!
//! An edge retains an entry until it is saved. With no keeper in reach, every edge
//! retains every edge's entries, so any one of them can bring the work to a keeper that returns.

mod regions;
mod upstream;

pub use regions::Needed;
pub use upstream::Question;

use super::journal::{Draft, Journal};
use super::ledger::Ledger;
use crate::context::Context;
use crate::effect::Effect;
use crate::holdings::{self, Origin};
use crate::messages::edge::{EdgeMessage, HEARTBEAT_MS, News};
use crate::records::Exclusions;
use crate::store::{Entry, Store};
use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::region::Region;
use protocol::ring::MemberId;
use protocol::session::Answer;
use regions::{RegionKey, Regions};
use std::collections::BTreeMap;
use upstream::Upstream;

/// About 400 kB.
const RECORDS_PER_COPY: usize = 4000;
const PRUNE_INTERVAL_MS: u64 = 1000;

#[derive(Default)]
pub struct Edge {
    /// The feed from a keeper, while one is in reach.
    pub upstream: Option<Upstream>,
    pub regions: Regions,
    /// What the retained entries write to each object.
    ahead: BTreeMap<(BoardId, ObjectId), Object>,
    feeds_made: u64,
    /// Whether it has ever had every board's records, from a keeper or from another edge.
    has_records: bool,
    /// The last board whose records have come from another edge, while there is no keeper.
    copied_through: Option<BoardId>,
    /// The greatest time in each board's log, which an edge doesn't hold.
    times: BTreeMap<BoardId, Millis>,
    pruned_at: Millis,
    /// Whether objects may be held that nobody needs.
    has_spare_objects: bool,
}

impl Edge {
    pub fn latest_time(&self, board: BoardId) -> Millis {
        self.times.get(&board).copied().unwrap_or(0)
    }

    pub fn note_time(&mut self, board: BoardId, time: Millis) {
        self.times.insert(board, time.max(self.latest_time(board)));
    }

    /// Whether it shows edits that no keeper is known to have.
    pub fn is_ahead(&self) -> bool {
        !self.ahead.is_empty()
    }

    pub fn retain(&mut self, entry: &Entry) {
        self.note_time(entry.board, entry.time);
        for patch in &entry.patches {
            let ahead =
                self.ahead.entry((entry.board, patch.id())).or_insert_with(|| patch.clone());
            *ahead = ahead.merge(patch).object;
        }
    }

    /// Keeps a feed going from some keeper, if there is one.
    pub fn choose_upstream(&mut self, cx: &mut Context, ledger: &Ledger<impl Store>, me: Origin) {
        let keepers = cx.cluster.peers.keepers_to_follow();
        let lost =
            self.upstream.take_if(|it| !keepers.contains(&it.keeper) || it.is_silent(cx.now));
        for &Question { id, number, .. } in lost.iter().flat_map(|lost| lost.questions.values()) {
            let (objects, answer) = (Vec::new(), Answer::Unavailable);
            cx.effects.push_back(Effect::Answered { id, number, objects, answer });
        }
        let starts = self.upstream.is_none() && !keepers.is_empty();
        if starts {
            // Edges spread over the keepers, and each new feed tries the next.
            self.feeds_made += 1;
            let turn = me.0.wrapping_add(self.feeds_made) % keepers.len() as u64;
            self.upstream = Some(Upstream::new(cx.now, keepers[turn as usize], self.feeds_made));
        }
        if self.upstream.is_none() && !self.has_records {
            let edges = cx.cluster.peers.those(|peer| peer.is_edge);
            if let Some(turn) = (cx.now.wall / HEARTBEAT_MS).checked_rem(edges.len() as u64) {
                let copy = EdgeMessage::Copy { of: None, after: self.copied_through };
                cx.cluster.queue.transfer_edge(edges[turn as usize], copy);
            }
        }
        if lost.is_some() || starts {
            self.regions.follow_afresh(cx, ledger);
            cx.effects.push_back(Effect::Fetched);
        }
    }

    pub fn flush(&mut self, cx: &mut Context, ledger: &Ledger<impl Store>) {
        let requests = self.regions.requests.drain(..);
        if let Some(upstream) = &mut self.upstream {
            upstream.requests.extend(requests);
            upstream.flush(cx, &ledger.holdings);
        }
    }

    /// Returns the records that must be logged, because the keeper lacks them.
    pub fn handle_message(
        &mut self,
        cx: &mut Context,
        ledger: &mut Ledger<impl Store>,
        journal: &Journal,
        from: MemberId,
        message: EdgeMessage,
    ) -> Vec<Draft> {
        match message {
            EdgeMessage::Down { feed, number, news } => {
                if self.upstream.as_mut().is_some_and(|it| it.accept(cx.now, from, feed, number)) {
                    return self.handle_down(cx, ledger, journal, news);
                }
            }
            EdgeMessage::Copy { of, after } => self.send_copy(cx, ledger, from, of, after),
            EdgeMessage::Copied { of, objects, through, .. } => {
                self.handle_copy(cx, ledger, from, of, objects, through);
            }
            EdgeMessage::Up { .. } | EdgeMessage::Unknown => {}
        }
        Vec::new()
    }

    fn handle_down(
        &mut self,
        cx: &mut Context,
        ledger: &mut Ledger<impl Store>,
        journal: &Journal,
        mut news: Vec<News>,
    ) -> Vec<Draft> {
        let vouches =
            news.iter().any(|it| matches!(it, News::Complete { .. } | News::Stored { .. }));
        // Records first: a link that is revoked here must not be shown what was written after that.
        news.sort_by_key(
            |it| !matches!(it, News::Object { object, .. } if object.id().is_record()),
        );
        let mut lacked = Vec::new();
        for news in news {
            let Some(upstream) = &mut self.upstream else { break };
            match news {
                News::Object { board, object } => {
                    self.note_agreement(ledger, board, &object);
                    self.adopt(cx, ledger, board, object);
                }
                News::Size { board, region, summary } => {
                    self.regions.handle_size(cx, (board, region), summary);
                }
                News::Complete { board, region } => {
                    self.regions.handle_complete(cx, (board, region))
                }
                News::Answer { ticket, answer } => {
                    let question = upstream.questions.remove(&ticket);
                    cx.effects.extend(question.map(|question| answered(ledger, question, answer)));
                }
                News::Stored { holdings } => {
                    upstream.stored = holdings;
                    self.release_stored(ledger, journal);
                }
                News::RecordsComplete => {
                    (self.has_records, upstream.has_records) = (true, true);
                    upstream.agreed.clear();
                }
                News::Time { board, time } => {
                    self.note_time(board, time);
                    lacked.extend(self.records_that_keeper_lacks(ledger, board));
                }
                News::Unknown => {}
            }
        }
        if vouches {
            self.check_regions(ledger);
        }
        cx.effects.push_back(Effect::Fetched);
        lacked
    }

    /// While the keeper sends its records, notes those that leave nothing of ours out.
    fn note_agreement(&mut self, ledger: &Ledger<impl Store>, board: BoardId, theirs: &Object) {
        let (id, upstream) = (theirs.id(), self.upstream.as_mut());
        let Some(upstream) = upstream.filter(|it| !it.has_records && id.is_record()) else {
            return;
        };
        let ahead = self.ahead.get(&(board, id));
        let theirs = ahead.map_or(theirs.clone(), |ahead| ahead.merge(theirs).object);
        let ours = ledger.object(board, id).ok().flatten();
        if ours.is_none_or(|ours| ours.merge(&theirs).object == theirs) {
            upstream.agreed.insert((board, id));
        }
    }

    /// The keeper has sent a board's records. It lacks some if an earlier keeper crashed before it had
    /// written them, and then this edge would go by other links and rules than the rest for ever.
    fn records_that_keeper_lacks(
        &mut self,
        ledger: &Ledger<impl Store>,
        board: BoardId,
    ) -> Option<Draft> {
        let upstream = self.upstream.as_mut().filter(|it| !it.has_records)?;
        let records = ledger.records(board).ok()?;
        let is_retained = |record: &Object| self.ahead.get(&(board, record.id())) == Some(record);
        let is_lacked = |it: &&Object| upstream.agreed.insert((board, it.id())) && !is_retained(it);
        let lacked = Vec::from_iter(records.0.values().filter(is_lacked).cloned());
        (!lacked.is_empty() && !records.is_purged()).then(|| Draft::of_patches(board, lacked))
    }

    /// Lets go of the entries that the keeper has, and says whether there were any. Our own stay
    /// until they are saved, since the keeper may go before another has them.
    pub fn release_stored(&mut self, ledger: &mut Ledger<impl Store>, journal: &Journal) -> bool {
        let Some(upstream) = &self.upstream else { return false };
        let released =
            ledger.release(&holdings::lacking(&upstream.stored, &journal.unsaved_entries()));
        if released {
            self.has_spare_objects = true;
            self.ahead.clear();
            ledger.retained().iter().for_each(|entry| self.retain(entry));
        }
        released
    }

    /// Takes another relay's copy of an object, under whatever the retained entries write to it.
    fn adopt(
        &mut self,
        cx: &mut Context,
        ledger: &mut Ledger<impl Store>,
        board: BoardId,
        object: Object,
    ) {
        self.has_spare_objects = true;
        let held = ledger.object(board, object.id()).ok().flatten();
        // A keeper that is behind must not bring a revoked link back.
        let on_top = held.as_ref().filter(|held| held.id().is_record());
        let on_top = on_top.or(self.ahead.get(&(board, object.id())));
        let object = on_top.map_or_else(|| object.clone(), |top| object.merge(top).object);
        if let Ok(Some(change)) = ledger.replace(board, object) {
            cx.effects.push_back(Effect::Changed { board, changes: vec![change] });
        }
    }

    /// Checks each complete region against the keeper's digest, unless edits of ours lie on top.
    pub fn check_regions(&mut self, ledger: &mut Ledger<impl Store>) {
        if !self.is_ahead() {
            self.regions.compare_differing(ledger);
        }
    }

    fn send_copy(
        &self,
        cx: &mut Context,
        ledger: &Ledger<impl Store>,
        to: MemberId,
        of: Option<RegionKey>,
        after: Option<BoardId>,
    ) {
        let (objects, through) = match of {
            Some((board, region)) => {
                (ledger.unwritten_in(board, region).map(|it| (board, it.clone())).collect(), None)
            }
            None if self.has_records => records_after(ledger, after),
            None => return,
        };
        if let Ok(Exclusions { revoked, removed }) = ledger.exclusions(of.map(|(board, _)| board)) {
            let copied = EdgeMessage::Copied { of, objects, through, revoked, removed };
            cx.cluster.queue.transfer_edge(to, copied);
        }
    }

    fn handle_copy(
        &mut self,
        cx: &mut Context,
        ledger: &mut Ledger<impl Store>,
        from: MemberId,
        of: Option<RegionKey>,
        objects: Vec<(BoardId, Object)>,
        through: Option<BoardId>,
    ) {
        match of {
            None if through.is_none() => self.has_records = true,
            None if through > self.copied_through => {
                self.copied_through = through;
                cx.cluster.queue.transfer_edge(from, EdgeMessage::Copy { of, after: through });
            }
            Some(key) if self.regions.is_copying_from(key, from) => {
                cx.stats.regions_copied_from_edges += 1;
            }
            _ => return,
        }
        for (board, object) in objects {
            // Where regions overlap, ours may be the newer copy.
            let held = ledger.object(board, object.id()).ok().flatten();
            let merged = held.map_or_else(|| object.clone(), |held| held.merge(&object).object);
            self.adopt(cx, ledger, board, merged);
        }
        if let Some(key) = of {
            self.regions.compare(ledger, key);
        }
        self.check_regions(ledger);
        cx.effects.push_back(Effect::Fetched);
    }

    /// Now and then, lets go of the regions and objects that nobody here needs.
    pub fn prune(
        &mut self,
        cx: &mut Context,
        ledger: &mut Ledger<impl Store>,
        needed: impl FnOnce() -> Needed,
    ) {
        if cx.now.since(self.pruned_at) < PRUNE_INTERVAL_MS {
            return;
        }
        self.pruned_at = cx.now.wall;
        if self.regions.prune(cx, ledger, &needed()) || self.has_spare_objects {
            let in_use = |board, object: &Object| {
                let mut regions = object.cell().into_iter().flat_map(Region::holding);
                object.id().is_record()
                    || self.ahead.contains_key(&(board, object.id()))
                    || regions.any(|region| self.regions.needs_objects((board, region)))
            };
            self.has_spare_objects = ledger.forget(in_use).is_err();
        }
        self.check_regions(ledger);
        cx.effects.push_back(Effect::Fetched);
    }
}

/// The keeper's answer, with the objects as this edge has them.
fn answered(ledger: &Ledger<impl Store>, question: Question, mut answer: Answer) -> Effect {
    let Question { id, board, number } = question;
    let mut objects = Vec::new();
    if let Answer::Objects { ids, .. } = &mut answer {
        objects.extend(ids.iter().filter_map(|&id| ledger.object(board, id).ok()?));
        objects.retain(|object: &Object| object.cell().is_some());
        *ids = objects.iter().map(Object::id).collect();
    }
    Effect::Answered { id, number, objects, answer }
}

/// The records of the next boards and, if there are more, the last of those boards.
fn records_after(
    ledger: &Ledger<impl Store>,
    after: Option<BoardId>,
) -> (Vec<(BoardId, Object)>, Option<BoardId>) {
    let mut records: Vec<(BoardId, Object)> = Vec::new();
    let later = ledger.held_objects().filter(|&(board, _)| Some(board) > after);
    for (board, record) in later.filter(|(_, object)| object.id().is_record()) {
        // A board's records go together, or a grant could come without its purge.
        let last = records.last().map(|(board, _)| *board);
        if records.len() >= RECORDS_PER_COPY && last != Some(board) {
            return (records, last);
        }
        records.push((board, record.clone()));
    }
    (records, None)
}
