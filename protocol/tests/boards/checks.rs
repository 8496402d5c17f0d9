//! What must hold at every step, and what must come to hold once the faults stop.

use crate::relay::Relay;
use crate::world::{BOARD, World};
use protocol::board::{Object, ObjectId};
use protocol::region::Region;
use protocol::session::hub::{Store, Summary};
use protocol::session::{Holding, KeptEdit, Status};
use protocol::wire;
use std::collections::BTreeSet;

/// The edits that browsers have let go of, and counts of the hard cases that were met.
#[derive(Default)]
pub struct Promises {
    pub saved: Vec<Object>,
    pub saved_on_two: usize,
    pub restamped: usize,
    pub unsaved_when_cut_off: usize,
    pub old_tokens: usize,
}

fn patches_in(kept: &KeptEdit) -> Vec<Object> {
    let (_, _, patches, _): (u8, u64, _, Option<String>) = wire::decode(&kept.record).unwrap();
    patches
}

/// Whether a disk has each of a patch's writes, or a later one.
fn has(disk: &impl Store, patch: &Object) -> bool {
    disk.object(BOARD, patch.id()).unwrap().is_some_and(|held| held.merge(patch).object == held)
}

impl World {
    /// A browser drops its only copy of an edit, so this is the moment at which it must be safe.
    pub fn forget(&mut self, index: usize, key: &str) {
        let browser = &mut self.browsers[index];
        let patches = patches_in(&browser.storage.remove(key).expect("it was kept"));
        let on_disk = |relay: &&Relay| patches.iter().all(|p| has(&relay.disk, p));
        let copies = self.relays.iter().filter(on_disk).count();
        let values = |patches: &[Object]| -> Vec<(ObjectId, u8, Vec<u8>)> {
            let writes = patches.iter().flat_map(|p| p.writes().map(|write| (p.id(), write)));
            writes.map(|(id, write)| (id, write.tag, write.value.to_vec())).collect()
        };
        if copies < 2
            && browser.storage.values().any(|k| values(&patches_in(k)) == values(&patches))
        {
            self.promises.restamped += 1;
            return;
        }
        assert!(
            copies > 0,
            "an edit was called saved but is on no disk; replay with SEED={}",
            self.seed
        );

        let always_had_company = browser.wire.as_ref().is_some_and(|wire| {
            let mut processes = self.relays.iter().filter_map(|relay| relay.process.as_ref());
            processes.any(|process| process.id == wire.process && process.alone_at < wire.opened_at)
        });
        if always_had_company
            && self.relays.iter().all(|relay| !relay.disk_has_failed && !relay.is_edge)
        {
            assert!(
                copies > 1,
                "an edit was saved on one disk of several; replay with SEED={}",
                self.seed
            );
            self.promises.saved_on_two += 1;
        }
        self.promises.saved.extend(patches);
    }

    /// What isn't yet as it should be once all is quiet.
    pub fn disagreement(&self) -> Option<String> {
        for (index, relay) in self.relays.iter().enumerate() {
            let Some(process) = &relay.process else {
                return Some(format!("relay {index} is down"));
            };
            if process.others.len() + 1 != self.relays.len() || !process.hub.is_reconciled() {
                return Some(format!("relay {index} has not met all the others"));
            }
            if process.hub.entries_only_here() > 0
                || process.has_unsynced_writes()
                || process.hub.stats().unsaved_edits > 0
            {
                return Some(format!("relay {index} has not saved everything"));
            }
        }
        let first = &self.relays[0].disk;
        let objects = first.objects(BOARD);
        let differs = |relay: &Relay| {
            relay.disk.objects(BOARD) != objects || relay.disk.log_length() != first.log_length()
        };
        let keepers = || self.relays.iter().filter(|relay| !relay.is_edge);
        if let Some(index) = keepers().position(differs) {
            return Some(format!("relays 0 and {index} hold different boards"));
        }
        if let Some(lost) = self.promises.saved.iter().find(|patch| !has(first, patch)) {
            return Some(format!("a saved edit is lost: {lost:?}"));
        }
        let mut total = Summary::default();
        objects.iter().filter(|o| o.cell().is_some()).for_each(|o| total.add(Summary::of(o)));
        if keepers()
            .any(|r| r.disk.summary(BOARD, Region::EVERYTHING.cell).unwrap().subtree != total)
        {
            return Some("a summary has drifted from its objects".into());
        }
        (0..self.browsers.len()).find_map(|browser| self.wrong_view(browser, &objects))
    }

    fn wrong_view(&self, browser: usize, objects: &[Object]) -> Option<String> {
        let client = &self.browsers[browser].client;
        match client.status() {
            Status::Refused(_) => return None,
            Status::Saved => {}
            status => return Some(format!("browser {browser} is {status:?}")),
        }
        for (region, holding) in client.regions() {
            let in_region = |object: &&Object| object.cell().is_some_and(|c| region.contains(c));
            let bytes = |object: &Object| object.as_bytes().to_vec();
            let expected: BTreeSet<_> = objects.iter().filter(in_region).map(bytes).collect();
            let held = client.objects_in(region.cell.reach()).into_iter().filter(in_region);
            if holding != Holding::Complete || held.map(bytes).collect::<BTreeSet<_>>() != expected
            {
                return Some(format!("browser {browser} is wrong about {region:?}, {holding:?}"));
            }
        }
        None
    }
}
