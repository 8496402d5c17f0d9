//! What must hold when an edit is called saved, and what must come to hold once the faults stop.

use crate::disk::{Disk, Row};
use crate::relay::Relay;
use crate::rules::records_on;
use crate::world::{BOARD, BOARDS, KEYS, World};
use client::{Holding, KeptEdit, Status};
use hub::purge::PurgedUpload;
use hub::{BOARD_RECORD, Entry, Summary};
use protocol::board::{BoardId, Object, ObjectId};
use protocol::region::{Bounds, Cell};
use protocol::session::Refusal;
use protocol::wire;
use std::collections::BTreeSet;

/// The edits that browsers have let go of.
#[derive(Default)]
pub struct Promises {
    pub saved: Vec<(BoardId, Object)>,
    /// The boards whose owners have removed someone, closed the door or limited the seats.
    pub kept_out_of: BTreeSet<BoardId>,
}

/// With the reason why it was refused, if it was.
fn read(kept: &KeptEdit) -> (Vec<Object>, Option<String>) {
    let (_, _, patches, refused): (u8, u64, _, _) = wire::decode(&kept.record).unwrap();
    (patches, refused)
}

fn patches_in(kept: &KeptEdit) -> Vec<Object> {
    read(kept).0
}

/// Whether a disk has each of a patch's writes, or a later one, or has erased the board.
fn has(disk: &Disk, board: BoardId, patch: &Object) -> bool {
    let contents = disk.contents();
    let held = contents.objects.get(&(board, patch.id()));
    held.is_some_and(|held| held.merge(patch).object == *held) || contents.is_purged(board)
}

impl World {
    /// A browser drops its only copy of an edit, so this is the moment at which it must be safe.
    pub fn forget(&mut self, index: usize, key: &str) {
        let browser = &mut self.browsers[index];
        let (patches, refused) = read(&browser.storage.remove(key).expect("it was kept"));
        let (board, kept_at) = (browser.board(), browser.kept_at.remove(key).expect("it was kept"));
        let browser = &self.browsers[index];
        if refused.is_some() {
            let kept = Vec::from_iter(browser.storage.values().flat_map(patches_in));
            let is_kept = |object: &Object| kept.iter().any(|patch| patch.id() == object.id());
            self.require(patches.iter().all(is_kept), "refused work was dropped");
            return self.reach("refused work sent again");
        }
        let is_damaged = |p: &Object| self.watch.damaged.contains(&Row::Object(board, p.id()));
        let on_disk =
            |relay: &&Relay| patches.iter().all(|p| has(&relay.disk, board, p) || is_damaged(p));
        let copies = self.keepers().filter(on_disk).count();
        let values = |patches: &[Object]| -> Vec<(ObjectId, u8, Vec<u8>)> {
            let writes = patches.iter().flat_map(|p| p.writes().map(|write| (p.id(), write)));
            writes.map(|(id, write)| (id, write.tag, write.value.to_vec())).collect()
        };
        if (copies < 2 || patches.iter().any(is_damaged))
            && browser.storage.values().any(|k| values(&patches_in(k)) == values(&patches))
        {
            return self.reach("an edit stamped again");
        }
        self.require(copies > 0, "an edit was called saved but is on no disk");

        let always_had_company = browser.wire.as_ref().is_some_and(|wire| {
            let mut processes = self.relays.iter().filter_map(|relay| relay.process.as_ref());
            processes.any(|p| p.id == wire.process && p.short_at < wire.opened_at.max(kept_at))
        });
        if always_had_company {
            self.require(copies > 1, "an edit was saved on one disk of several");
            self.reach("an edit saved on two disks");
        }
        self.promises.saved.extend(patches.into_iter().map(|patch| (board, patch)));
    }

    /// What isn't yet as it should be once all is quiet.
    pub fn disagreement(&self) -> Option<String> {
        for (index, relay) in self.relays.iter().enumerate() {
            let Some(process) = &relay.process else {
                return Some(format!("relay {index} is down"));
            };
            if process.others.len() + 1 != self.relays.len() || !process.hub.boards().is_current() {
                let standing = process.hub.boards().standing();
                return Some(format!(
                    "relay {index} has not met all the others, or is {standing:?}"
                ));
            }
            if process.hub.entries_only_here() > 0
                || process.has_unsynced_writes()
                || process.hub.stats().unsaved_edits > 0
            {
                return Some(format!("relay {index} has not saved everything"));
            }
            if relay.disk.is_damaged() {
                return Some(format!("relay {index} has not been mended"));
            }
            if let Some(warning) = process.hub.cluster().warnings().pop() {
                return Some(format!("relay {index} says that {warning}"));
            }
        }
        self.disks_disagree()
            .or_else(|| (0..self.browsers.len()).find_map(|browser| self.wrong_view(browser)))
            .or_else(|| self.lessons_differ())
    }

    fn disks_disagree(&self) -> Option<String> {
        if let Some(wrong) = self.keepers().find_map(|relay| self.wrongly_deleted(&relay.disk)) {
            return Some(wrong);
        }
        let first = &self.relays[0].disk;
        for (index, relay) in self.keepers().enumerate() {
            let (ours, theirs) = (first.contents(), relay.disk.contents());
            let mut objects = ours.objects.keys().chain(theirs.objects.keys());
            if let Some(key) = objects.find(|key| ours.objects.get(key) != theirs.objects.get(key))
            {
                let (ours, theirs) = (ours.objects.get(key), theirs.objects.get(key));
                return Some(format!(
                    "relays 0 and {index} hold different boards: {ours:?}, {theirs:?}"
                ));
            }
            // One keeper may have carried out a purge whose record it lost before any other had it.
            let mut entries =
                ours.log.iter().chain(&theirs.log).filter(|((origin, number), entry)| {
                    let purge = Row::Object(entry.board, PurgedUpload::record(*origin, *number));
                    !self.watch.lost.contains(&purge)
                });
            if let Some((_, entry)) =
                entries.find(|(key, _)| ours.log.contains_key(key) != theirs.log.contains_key(key))
            {
                let Entry { origin, number, patches, blob, .. } = entry;
                return Some(format!(
                    "relays 0 and {index} hold different logs: {origin:?} {number:?} {patches:?} {:?}",
                    blob.as_ref().map(|it| it.len())
                ));
            }
        }
        let is_lost = |(board, patch): &&(BoardId, Object)| {
            !has(first, *board, patch)
                && [patch.id(), BOARD_RECORD]
                    .iter()
                    .all(|&id| !self.watch.lost.contains(&Row::Object(*board, id)))
        };
        if let Some((_, lost)) = self.promises.saved.iter().find(is_lost) {
            return Some(format!("a saved edit is lost: {lost:?}"));
        }
        for board in BOARDS {
            let (contents, mut total) = (first.contents(), Summary::default());
            contents
                .objects(board)
                .filter(|o| o.cell().is_some())
                .for_each(|o| total.add(Summary::of(o)));
            let stored =
                |relay: &Relay| relay.disk.contents().summaries.get(&(board, Cell::ROOT)).copied();
            if self.keepers().any(|relay| stored(relay).unwrap_or_default().subtree != total) {
                return Some("a summary has drifted from its objects".into());
            }
        }
        None
    }

    fn is_rightly_refused(&self, browser: usize, refusal: &Refusal) -> bool {
        let (board, key) = (self.browsers[browser].board(), self.browsers[browser].caller().key);
        let stored = records_on(&self.relays[0].disk, board).role_of(key);
        match refusal {
            _ if self.records_were_damaged(board) => true,
            // A new link is unknown across a split.
            Refusal::WrongKey => ![KEYS.owner, KEYS.edit, KEYS.view].contains(&key),
            // A relay that crashed may have acted on what it never got to write.
            Refusal::Revoked | Refusal::Purged => {
                stored.is_err() || board != BOARD && self.has_crashed()
            }
            Refusal::Removed | Refusal::DoorClosed | Refusal::Full => {
                self.promises.kept_out_of.contains(&board)
            }
            _ => false,
        }
    }

    fn has_crashed(&self) -> bool {
        let crashes = ["a crash", "a crash with unsynced writes"];
        crashes.iter().any(|it| self.reached.contains_key(it)) || !self.watch.damaged.is_empty()
    }

    fn wrong_view(&self, browser: usize) -> Option<String> {
        let (client, board) = (&self.browsers[browser].client, self.browsers[browser].board());
        let is_current = client.facts().is_some_and(|facts| facts.reconciled);
        match client.status() {
            Status::Refused(refusal) if self.is_rightly_refused(browser, &refusal) => return None,
            Status::Saved if is_current => {}
            // Refused work waits for the right to write.
            Status::NotSaved if is_current && !client.may_write() && client.view_is_loaded() => {}
            status => return Some(format!("browser {browser} is {status:?}")),
        }
        let contents = self.relays[0].disk.contents();
        fn placed<'a>(objects: impl IntoIterator<Item = &'a Object>) -> BTreeSet<(Cell, &'a [u8])> {
            objects.into_iter().filter_map(|o| Some((o.cell()?, o.as_bytes()))).collect()
        }
        let (stored, held) =
            (placed(contents.objects(board)), placed(client.objects_in(Bounds::EVERYWHERE)));
        let differing = Vec::from_iter(stored.symmetric_difference(&held).map(|object| object.0));
        let (region, holding) = client.regions().find(|&(region, holding)| {
            holding != Holding::Complete || differing.iter().any(|&cell| region.contains(cell))
        })?;
        Some(format!("browser {browser} is wrong about {region:?}, {holding:?}"))
    }
}
