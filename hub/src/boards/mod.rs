//! Every board's objects and log, on a keeper or on an edge.
//!
//! Whatever changes a board is an entry: it is merged here, passed to the other relays, and reported
//! as an effect for viewers to see before it is on any disk. This part alone says when an entry is
//! *saved*, and whether the relay is *current*. It leaves who may ask for what to `access`, and
//! fetching and supplying entries to `replication`.

mod checks;
mod edge;
mod feed;
mod images;
mod journal;
mod keeper;
mod ledger;
mod queries;
mod standing;
mod text_conflict;

pub use crate::messages::edge::FeedPosition;
pub use edge::{Needed, Question};
pub use journal::{Draft, Ticket};
pub use ledger::Ledger;
pub use standing::{Progress, Standing};

use crate::cluster::Cluster;
use crate::context::Context;
use crate::effect::Effect;
use crate::holdings::{Holdings, Origin};
use crate::messages::edge::EdgeMessage;
use crate::messages::{PeerMessage, Report};
use crate::records::{BOARD_RECORD, Exclusions, Revoked, lock_records, purges_board};
use crate::session::Session;
use crate::store::{Batch, BatchNumber, Entry, Store, Stored, Summary};
use crate::time::Now;
use bytes::Bytes;
use edge::Edge;
use journal::{Journal, Unsaved, Waiter};
use keeper::Keeper;
use ledger::Outcome;
use protocol::board::{
    BlobId, BoardId, Change, MAX_EDIT_BYTES, Millis, Object, ObjectId, PersonId, SessionId, Stamp,
};
use protocol::region::Region;
use protocol::ring::MemberId;
use protocol::session::{Answer, Cause, EditNumber, Query, Refusal};
use std::ops::ControlFlow;
use std::sync::Arc;

/// Twice a client's own window.
const MAX_UNSAVED_EACH: usize = 2 << 20;
/// Past the backlog's limit, which the last edit before it may have crossed.
const RECORDS_RESERVE: usize = 2 * MAX_EDIT_BYTES;

enum Role {
    Keeper(Keeper),
    Edge(Box<Edge>),
}

pub struct Boards<S> {
    /// Other parts only read it, open and close boards in it, and note the entries that were erased.
    pub(crate) ledger: Ledger<S>,
    pub(crate) journal: Journal,
    role: Role,
    /// What must be logged, or a merge, a purge or a keeper's crash would lose it.
    rescues: Vec<Draft>,
    /// Why the relay can't save just now.
    trouble: Option<Cause>,
    standing: Standing,
}

/// What a driver may ask.
impl<S: Store> Boards<S> {
    pub fn standing(&self) -> Standing {
        self.standing
    }

    pub fn is_current(&self) -> bool {
        self.standing == Standing::Current
    }

    /// Why the relay can't save just now.
    pub fn trouble(&self) -> Option<&Cause> {
        self.trouble.as_ref()
    }

    /// The first damage that was found since the store was opened.
    pub fn damage(&self) -> Option<&str> {
        match &self.role {
            Role::Keeper(keeper) => keeper.damage.as_deref(),
            Role::Edge(_) => None,
        }
    }

    pub fn is_edge(&self) -> bool {
        self.edge().is_some()
    }

    /// The keeper that serves what this edge doesn't hold.
    pub fn keeper(&self) -> Option<MemberId> {
        Some(self.edge()?.upstream.as_ref()?.keeper)
    }

    /// An object as it is now, saved or not.
    pub fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        self.ledger.object(board, id)
    }

    /// In order of id, saved or not.
    pub fn objects_in(&self, board: BoardId, region: Region) -> Stored<Vec<Object>> {
        let mut objects = Vec::new();
        self.ledger.scan(board, region, &mut |object| {
            objects.push(object);
            ControlFlow::Continue(())
        })?;
        objects.sort_by_key(Object::id);
        Ok(objects)
    }

    /// The batch that must be durable for the store to show everything so far.
    pub fn latest_batch(&self) -> BatchNumber {
        if self.is_edge() { BatchNumber(0) } else { self.ledger.latest_batch() }
    }

    /// The entries that a keeper has, written or not.
    pub fn holdings(&self) -> &Holdings {
        &self.ledger.holdings
    }

    /// The bytes that wait for the disk.
    pub fn backlog(&self) -> usize {
        self.ledger.backlog()
    }

    /// On a keeper, one for each edge that it feeds. On an edge, its keeper's.
    pub fn feed_positions(&self) -> Vec<(MemberId, FeedPosition)> {
        match &self.role {
            Role::Keeper(keeper) => keeper.feed_positions(),
            Role::Edge(edge) => edge.upstream.iter().map(|it| (it.keeper, it.position())).collect(),
        }
    }

    /// The regions that an edge calls complete, unless edits that no keeper has lie on top of them.
    pub fn regions_as_the_keeper_has_them(&self) -> Vec<(BoardId, Region)> {
        let edge = self.edge().filter(|edge| !edge.is_ahead());
        edge.into_iter().flat_map(|edge| edge.regions.complete()).collect()
    }
}

/// Starting, and reading.
impl<S: Store> Boards<S> {
    pub(crate) fn keeper_of(store: S, origin: Origin) -> Stored<Self> {
        Ok(Self::new(Ledger::new(store, origin)?, origin, Role::Keeper(Keeper::default())))
    }

    pub(crate) fn edge_of(empty_store: S, origin: Origin) -> Stored<Self> {
        Ok(Self::new(Ledger::new(empty_store, origin)?, origin, Role::Edge(Box::default())))
    }

    fn new(ledger: Ledger<S>, origin: Origin, role: Role) -> Self {
        let mut journal = Journal::default();
        journal.start(origin);
        Self {
            ledger,
            journal,
            role,
            rescues: Vec::new(),
            trouble: None,
            standing: Standing::Current,
        }
    }

    /// Starts a keeper afresh on a rebuilt store. If that can't be read, nothing changes.
    pub(crate) fn reopen(&mut self, store: S, origin: Origin) -> Stored<()> {
        self.ledger = self.ledger.reopened(store, origin)?;
        self.journal.start(origin);
        (self.role, self.rescues, self.trouble) =
            (Role::Keeper(Keeper::default()), Vec::new(), None);
        Ok(())
    }

    fn edge(&self) -> Option<&Edge> {
        if let Role::Edge(edge) = &self.role { Some(edge) } else { None }
    }

    /// The time on a board: the relay's clock, unless the board has already seen a later time.
    pub(crate) fn time(&mut self, now: Now, board: BoardId) -> Millis {
        // Nothing can be written to a board that can't be read, so then any time will do.
        self.latest_time(board).unwrap_or(0).max(now.wall)
    }

    fn latest_time(&mut self, board: BoardId) -> Stored<Millis> {
        let at_the_keeper = self.edge().map_or(0, |edge| edge.latest_time(board));
        Ok(self.ledger.latest_time(board)?.max(at_the_keeper))
    }

    /// A region's totals, also where an edge doesn't hold its objects.
    pub(crate) fn size_of(&mut self, board: BoardId, region: Region) -> Stored<Summary> {
        let at_the_keeper =
            self.edge().and_then(|edge| edge.regions.size_at_keeper((board, region)));
        at_the_keeper.map_or_else(|| self.ledger.summary(board, region), Ok)
    }

    pub(crate) fn is_complete(&self, board: BoardId, region: Region) -> bool {
        self.edge().is_none_or(|edge| edge.regions.is_complete((board, region)))
    }

    /// Says whether a region's size can be read. If not, an [`Effect::Fetched`] will follow.
    pub(crate) fn fetch_size(&mut self, board: BoardId, region: Region) -> bool {
        let Role::Edge(edge) = &mut self.role else { return true };
        edge.regions.fetch_size((board, region)) || edge.upstream.is_none()
    }

    /// As [`Self::fetch_size`], for its objects.
    pub(crate) fn fetch_objects(
        &mut self,
        cx: &mut Context,
        board: BoardId,
        region: Region,
    ) -> bool {
        let Role::Edge(edge) = &mut self.role else { return true };
        edge.regions.fetch_objects(cx, &self.ledger, (board, region), edge.upstream.is_some())
    }

    /// Gives an answer and the objects that it names, or `None` if an [`Effect::Answered`] will.
    pub(crate) fn ask(
        &mut self,
        question: Question,
        query: Query,
    ) -> Stored<Option<(Vec<Object>, Answer)>> {
        if let Role::Edge(edge) = &mut self.role
            && let Some(upstream) = edge.upstream.as_mut().filter(|it| it.can_ask())
        {
            upstream.ask(question, query);
            return Ok(None);
        }
        let (objects, mut answer) = queries::look_up(&mut self.ledger, question.board, query)?;
        if let Answer::Objects { complete, .. } = &mut answer {
            *complete &= !self.is_edge();
        }
        Ok(Some((objects, answer)))
    }
}

/// Writing. The caller has checked access.
impl<S: Store> Boards<S> {
    /// Logs a page's edit, and later tells the page that this `number` is saved.
    pub(crate) fn edit(
        &mut self,
        cx: &mut Context,
        session: &Session,
        number: EditNumber,
        seed: u64,
        patches: Vec<Object>,
    ) -> Result<(), Refusal> {
        self.check_backlog(cx, cx.limits.backlog_bytes)?;
        if self.journal.unsaved_bytes_of(session.id) > MAX_UNSAVED_EACH {
            return Err(Refusal::later(Cause::StillSaving));
        }
        let (board, signer) = (session.board, SessionId::of(session.member.person, seed));
        checks::check_edit(&mut self.ledger, &cx.limits, cx.now.wall, board, signer, &patches)?;
        checks::check_owners_locks(&self.ledger, board, session.member.role, &patches)?;
        let draft = Draft { board, author: Some(session.author()), patches, blob: None };
        Ok(self.log(cx, draft, Waiter::Session(session.id, number))?)
    }

    /// Stamps changes in the relay's own name, to records or to any other object.
    pub(crate) fn draft(
        &mut self,
        now: Now,
        board: BoardId,
        changes: Vec<Change>,
    ) -> Stored<Draft> {
        let session = SessionId::of(PersonId::default(), self.journal.origin.0);
        let (time, mut patches) = (self.time(now, board), Vec::new());
        for change in changes {
            let held = self.ledger.object(board, change.id())?;
            let latest = held.iter().flat_map(Object::writes).map(|write| write.stamp).max();
            patches.push(change.stamped(Stamp::after(latest, time, session)));
        }
        Ok(Draft::of_patches(board, patches))
    }

    pub(crate) fn write(&mut self, cx: &mut Context, draft: Draft) -> Result<Ticket, Refusal> {
        let ticket = self.journal.new_ticket();
        self.write_for(cx, draft, Waiter::Ticket(ticket, None)).map(|()| ticket)
    }

    pub(crate) fn write_unawaited(
        &mut self,
        cx: &mut Context,
        draft: Draft,
    ) -> Result<(), Refusal> {
        self.write_for(cx, draft, Waiter::Nobody)
    }

    fn write_for(&mut self, cx: &mut Context, draft: Draft, waiter: Waiter) -> Result<(), Refusal> {
        self.standing.check()?;
        // Whoever has filled the backlog must not keep their link by that.
        let is_for_records = draft.patches.iter().all(|patch| patch.id().is_record());
        let reserve = if is_for_records { RECORDS_RESERVE } else { 0 };
        self.check_backlog(cx, cx.limits.backlog_bytes + reserve)?;
        Ok(self.log(cx, draft, waiter)?)
    }

    pub(crate) fn check_room_for_image(
        &mut self,
        cx: &Context,
        board: BoardId,
        bytes: u64,
    ) -> Result<(), Refusal> {
        let objects = self.ledger.summary(board, Region::EVERYTHING)?.bytes;
        let size = objects.saturating_add(self.ledger.store.image_bytes(board)?);
        checks::check_board_size(&cx.limits, size.saturating_add(bytes))
    }

    /// Each upload is an entry of its own, which any number of objects may show. One `from_a_page` is
    /// about to be shown.
    pub(crate) fn put_image(
        &mut self,
        cx: &mut Context,
        board: BoardId,
        image: Bytes,
        from_a_page: bool,
    ) -> Result<Ticket, Refusal> {
        let blob = BlobId::of(&image);
        // A page that has given up waiting sends it again, and it needn't cross to a keeper twice.
        if let Some(ticket) = self.journal.await_unsaved_image(board, blob) {
            return Ok(ticket);
        }
        self.check_room_for_image(cx, board, image.len() as u64)?;
        // Images always leave room for edits.
        self.check_backlog(cx, cx.limits.backlog_bytes / 3)?;
        let ticket = self.journal.new_ticket();
        self.log(cx, Draft::of_image(board, image), Waiter::Ticket(ticket, Some((board, blob))))?;
        if from_a_page {
            self.ledger.awaited_images.add(cx.now, board, blob);
        }
        Ok(ticket)
    }

    fn check_backlog(&self, cx: &Context, most: usize) -> Result<(), Refusal> {
        let most_unsaved = most.max(cx.limits.backlog_bytes);
        if self.ledger.backlog() > most || self.journal.unsaved_bytes > most_unsaved {
            return Err(Refusal::later(self.trouble.clone().unwrap_or(Cause::BehindWithSaving)));
        }
        Ok(())
    }

    fn log(&mut self, cx: &mut Context, draft: Draft, waiter: Waiter) -> Stored<()> {
        self.append(cx, draft, waiter)?;
        self.log_rescues(cx);
        Ok(())
    }

    /// What can't be logged now is tried again at each tick.
    fn log_rescues(&mut self, cx: &mut Context) {
        while let Some(draft) = self.rescues.pop() {
            if self.append(cx, draft.clone(), Waiter::Nobody).is_err() {
                return self.rescues.push(draft);
            }
        }
    }

    /// Makes one entry of this relay's own.
    fn append(&mut self, cx: &mut Context, mut draft: Draft, waiter: Waiter) -> Stored<()> {
        draft.patches.extend(lock_records(&draft.patches));
        let board = draft.board;
        let latest = self.latest_time(board)?;
        let is_shared = !cx.cluster.is_alone();
        let exclusions = is_shared.then(|| self.ledger.exclusions_of(board)).transpose()?;
        let entry = self.journal.next_entry(cx.now, latest, draft);
        self.apply(cx, entry.clone())?;
        self.journal.push(cx.now, &entry, self.ledger.latest_batch(), waiter);
        cx.stats.edits += 1;
        if entry.blob.is_none() {
            cx.effects.push_back(Effect::Logged { board, bytes: entry.size() });
        }
        cx.cluster.share(cx.now, entry, exclusions);
        Ok(())
    }

    /// Merges an entry from any relay.
    fn apply(&mut self, cx: &mut Context, entry: Entry) -> Stored<()> {
        let board = entry.board;
        // An edge has no disk to fail, so the merge that follows is sure to be made.
        if let Role::Edge(edge) = &mut self.role {
            edge.retain(&entry);
        }
        let Outcome { applied, rescued, images_in_use } = self.ledger.apply(entry)?;
        if let Role::Keeper(keeper) = &mut self.role {
            keeper.feed_changes(board, &applied);
        }
        if self.ledger.is_open(board) {
            cx.effects.push_back(Effect::Changed { board, changes: applied });
        }
        self.rescues.extend(rescued.into_iter().map(|copy| Draft::of_patches(board, vec![copy])));
        self.rescues.extend(images_in_use.into_values().map(|image| Draft::of_image(board, image)));
        Ok(())
    }
}

/// The disk, and what follows from it.
impl<S: Store> Boards<S> {
    pub(crate) fn poll_batch(&mut self) -> Option<Arc<Batch>> {
        // The batch that purges an image must be the one that rescues it.
        let must_wait = self.is_edge() || self.rescues.iter().any(|draft| draft.blob.is_some());
        if must_wait { None } else { self.ledger.poll_batch() }
    }

    pub(crate) fn handle_durable(
        &mut self,
        cx: &mut Context,
        number: BatchNumber,
    ) -> Option<Arc<Batch>> {
        let batch = self.ledger.handle_durable(number)?;
        self.set_trouble(cx, None);
        cx.stats.batches += 1;
        self.report_saved(cx);
        Some(batch)
    }

    pub(crate) fn handle_write_failure(&mut self, cx: &mut Context, error: String) {
        self.set_trouble(cx, Some(Cause::CannotSave { error }));
    }

    pub(crate) fn handle_damage(&mut self, cause: &str) {
        if let Role::Keeper(keeper) = &mut self.role {
            keeper.damage.get_or_insert_with(|| cause.to_owned());
        }
    }

    fn set_trouble(&mut self, cx: &mut Context, trouble: Option<Cause>) {
        if self.trouble != trouble {
            self.trouble = trouble;
            cx.effects.push_back(Effect::TroubleChanged);
        }
    }

    /// The one rule for *saved*: on two keepers' disks, or on one where only one counts as a copy.
    pub(crate) fn report_saved(&mut self, cx: &mut Context) {
        let (peers, durable) = (&cx.cluster.peers, self.ledger.durable_batch());
        let others = peers.copy_keepers();
        // A damaged disk is better than none, but it is no second copy.
        let own_disk_counts = !self.is_edge() && (self.damage().is_none() || others == 0);
        let needed = (others + usize::from(own_disk_counts && self.trouble.is_none())).clamp(1, 2);
        let is_saved = |it: &Unsaved| {
            peers.copies_of(it.entry) + usize::from(own_disk_counts && it.batch <= durable)
                >= needed
        };
        if self.journal.report(&mut cx.outboxes, is_saved)
            && let Role::Edge(edge) = &mut self.role
            && edge.release_stored(&mut self.ledger, &self.journal)
        {
            edge.check_regions(&mut self.ledger);
        }
    }

    /// Works out the standing afresh, and tells the other relays if it has changed.
    pub(crate) fn update_standing(
        &mut self,
        cluster: &mut Cluster,
        progress: Progress,
    ) -> Standing {
        let (is_damaged, can_save) = (self.damage().is_some(), self.trouble.is_none());
        self.standing = match &self.role {
            Role::Keeper(_) => Standing::of_keeper(cluster, progress, is_damaged, can_save),
            Role::Edge(edge) => {
                let upstream = edge.upstream.as_ref().filter(|it| it.has_records);
                Standing::of_edge(cluster, upstream.map(|it| it.keeper))
            }
        };
        cluster.set_report(Report {
            can_write: can_save && !is_damaged,
            is_current: self.is_current(),
            is_serving: !matches!(self.standing, Standing::Behind(_)),
            is_damaged,
        });
        if !self.is_edge() && cluster.peers.has_stranger() {
            self.standing = self.standing.beside_a_stranger(progress);
        }
        self.standing
    }
}

/// The other relays.
impl<S: Store> Boards<S> {
    /// An edge keeps a board's time even by the entries that it leaves to the keepers.
    pub(crate) fn note_time(&mut self, board: BoardId, time: Millis) {
        if let Role::Edge(edge) = &mut self.role {
            edge.note_time(board, time);
        }
    }

    pub(crate) fn handle_edge_message(
        &mut self,
        cx: &mut Context,
        from: MemberId,
        mut message: EdgeMessage,
    ) {
        if let EdgeMessage::Copied { revoked, removed, .. } = &mut message
            && let exclusions = (Exclusions { revoked: revoked.take(), removed: removed.take() })
            && self.adopt_exclusions(cx, exclusions).is_err()
        {
            return;
        }
        match &mut self.role {
            Role::Keeper(keeper) => keeper.handle_message(cx.now, from, message),
            Role::Edge(edge) => {
                let lacked =
                    edge.handle_message(cx, &mut self.ledger, &self.journal, from, message);
                self.rescues.extend(lacked);
            }
        }
    }

    /// Merges another relay's entry. Returns false if it must come again later.
    pub(crate) fn apply_remote(&mut self, cx: &mut Context, entry: Entry) -> bool {
        if self.ledger.has(entry.origin, entry.number) {
            return true;
        }
        if self.ledger.backlog() > cx.limits.backlog_bytes {
            return false;
        }
        cx.cluster.sharing.note_if_large(cx.now, &entry);
        self.apply(cx, entry).map(|()| self.log_rescues(cx)).is_ok()
    }

    /// Tells the others who is shut out of a board that is open here. Until they agree on that, they
    /// show none of its live updates from here.
    pub(crate) fn share_exclusions(&self, cluster: &mut Cluster, board: BoardId) {
        if let Ok(exclusions) = self.ledger.exclusions([board])
            && !exclusions.is_empty()
        {
            let Exclusions { revoked, removed } = exclusions;
            cluster.broadcast(&PeerMessage::Entries { entries: Vec::new(), revoked, removed });
        }
    }

    pub(crate) fn exclusions_digest(&self, board: BoardId) -> Option<u64> {
        Some(self.ledger.exclusions_of(board).ok()?.digest)
    }

    /// Shuts out whom another relay does. The entry that did it may be out of reach, so this relay
    /// logs one of its own.
    pub(crate) fn adopt_exclusions(
        &mut self,
        cx: &mut Context,
        exclusions: Exclusions,
    ) -> Stored<()> {
        for (board, grants) in exclusions.revoked.into_iter().flatten() {
            let mut changes = Vec::new();
            for grant in grants {
                if self.object(board, grant)?.is_none_or(|it| it.get::<Revoked>().is_none()) {
                    changes.push(Change::new(grant).set(&Revoked));
                }
            }
            if !changes.is_empty() {
                let draft = self.draft(cx.now, board, changes)?;
                self.log_unless_purged(cx, draft)?;
            }
        }
        for (board, removals) in exclusions.removed.into_iter().flatten() {
            let mut news = Vec::new();
            for patch in removals {
                if self.object(board, patch.id())?.is_none_or(|it| it.merge(&patch).object != it) {
                    news.push(patch);
                }
            }
            if !news.is_empty() {
                self.log_unless_purged(cx, Draft::of_patches(board, news))?;
            }
        }
        Ok(())
    }

    fn log_unless_purged(&mut self, cx: &mut Context, draft: Draft) -> Stored<()> {
        let is_purged = self.object(draft.board, BOARD_RECORD)?.is_some_and(|it| purges_board(&it));
        if is_purged { Ok(()) } else { self.log(cx, draft, Waiter::Nobody) }
    }

    pub(crate) fn choose_upstream(&mut self, cx: &mut Context) {
        if let Role::Edge(edge) = &mut self.role {
            edge.choose_upstream(cx, &self.ledger, self.journal.origin);
            let is_cut_off = !cx.cluster.peers.has_writable_keeper() && cx.cluster.is_settled();
            self.set_trouble(cx, is_cut_off.then_some(Cause::NoKeeper));
        }
    }

    pub(crate) fn flush(&mut self, cx: &mut Context) {
        let is_serving = !matches!(self.standing, Standing::Behind(_));
        match &mut self.role {
            Role::Keeper(keeper) => keeper.flush(cx, &mut self.ledger, is_serving),
            Role::Edge(edge) => edge.flush(cx, &self.ledger),
        }
        let Cluster { interest, queue, .. } = &mut cx.cluster;
        interest.flush_live(queue, |board| self.exclusions_digest(board));
    }

    pub(crate) fn tick(&mut self, cx: &mut Context, regions_needed: impl FnOnce() -> Needed) {
        self.ledger.awaited_images.tick(cx.now);
        self.log_rescues(cx);
        match &mut self.role {
            Role::Keeper(keeper) => keeper.tick(cx.now),
            Role::Edge(edge) => edge.prune(cx, &mut self.ledger, regions_needed),
        }
    }
}
