//! Follows the ordered events and the parcels, and keeps the ledger.

use super::{Custody, MAX_REQUESTS};
use crate::custody::message::{self, Notice, Parcel};
use crate::custody::store::Step;
use crate::custody::{Application, Region};
use crate::group::{Event, GroupView};
use crate::ring::{MemberId, Position};

const COPIES_PER_MANIFEST: usize = 4096;
/// A fetch that has this much to catch up on is begun again.
const MAX_STEP_BYTES: usize = 16 << 20;

impl<A: Application> Custody<A> {
    /// Takes an event of the group layer. Those of other groups are ignored.
    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::Group(view) if view.group == self.world => self.begin_census(view),
            Event::Group(view) => {
                if let Some(region) = self.region(&view.group) {
                    self.handle_watchers(region, view);
                }
            }
            Event::Message(message) if message.group == self.world => {
                if let Some(notice) = message::decode(&message.payload) {
                    self.handle_notice(message.sender, notice, message.position);
                }
            }
            Event::Message(message) => {
                if let Some(region) = self.region(&message.group) {
                    let action = Some(message.payload.clone());
                    self.step(region, Step { member: message.sender, action });
                }
            }
            Event::Transition(_) | Event::View(_) => {}
        }
    }

    /// Takes what another member's [`Request::Transfer`](crate::custody::Request::Transfer) sent.
    /// Returns whether it was meant for this world.
    pub fn handle_transfer(&mut self, payload: &[u8]) -> bool {
        let Some(parcel) = payload.strip_prefix(self.world.as_bytes()) else { return false };
        match message::decode(parcel) {
            Some(Parcel::Answer { region, serial, snapshot }) => {
                if let Some(fetch) = self.fetches.get_mut(&region).filter(|it| it.serial == serial)
                {
                    fetch.answer = Some(snapshot);
                    self.finish_fetch(region);
                }
            }
            Some(Parcel::Orphan { region, since, snapshot }) => {
                let willing = !self.retiring && self.orphans.len() < MAX_REQUESTS;
                if willing && self.orphans.insert((region, since), snapshot).is_none() {
                    self.notify(&Notice::Adopted { region, since });
                }
            }
            None => {}
        }
        true
    }

    fn step(&mut self, region: Region, step: Step) {
        // A copy that is put away hears nothing, so nothing may happen while it is the true one.
        if !self.ledger.is_active(region) && !self.ledger.in_census() {
            return;
        }
        if self.following.contains(&region) {
            self.store.step(region, &step);
        } else if let Some(fetch) = self.fetches.get_mut(&region)
            && let Some(steps) = &mut fetch.steps
        {
            fetch.step_bytes += size_of::<Step>() + step.action.as_ref().map_or(0, |it| it.len());
            steps.push(step);
            if fetch.step_bytes > MAX_STEP_BYTES {
                self.ask(region);
            }
        }
    }

    fn handle_watchers(&mut self, region: Region, view: &GroupView) {
        view.left.iter().for_each(|&member| self.step(region, Step { member, action: None }));
        self.ledger.set_watchers(region, &view.members, &view.left, view.position);
        if view.joined.contains(&self.me) || view.left.contains(&self.me) {
            self.changing.remove(&region);
        }
        if view.left.contains(&self.me) {
            self.following.remove(&region);
            if self.ledger.in_census() {
                self.store.put_away(region);
            }
        }
        self.attend(region);
        if view.members.is_empty() {
            self.hand_over(region);
        }
    }

    /// Until it ends, every loaded copy follows its region and none is dropped.
    fn begin_census(&mut self, view: &GroupView) {
        if !view.members.contains(&self.me) {
            return;
        }
        let copies: Vec<_> = self.store.list().collect();
        let loaded = || copies.iter().filter(|copy| copy.loaded).map(|copy| copy.region);
        self.in_doubt |=
            !view.joined.is_empty() || loaded().any(|it| !self.following.contains(&it));
        self.following = loaded().collect();
        self.fetches.clear();
        self.ledger.begin_census(&view.members, view.position);
        let parts = copies.len().div_ceil(COPIES_PER_MANIFEST).max(1);
        for part in 0..parts {
            let copies = copies.iter().skip(part * COPIES_PER_MANIFEST).take(COPIES_PER_MANIFEST);
            self.notify(&Notice::Manifest {
                census: view.position,
                keeper: self.settings.keeper,
                copies: copies.copied().collect(),
                last: part + 1 == parts,
            });
        }
    }

    fn handle_notice(&mut self, sender: MemberId, notice: Notice, at: Position) {
        match notice {
            Notice::Manifest { census, keeper, copies, last } => {
                if self.ledger.census_began == Some(census)
                    && self.ledger.count(sender, keeper, copies, last, at)
                {
                    self.in_doubt = false;
                    self.following.retain(|&region| self.ledger.holders(region).contains(&self.me));
                    self.attend_to_all();
                }
            }
            Notice::Ask { census, region, serial, attempt, may_begin }
                if self.ledger.goes_by(census) =>
            {
                self.handle_ask(sender, region, serial, attempt, may_begin);
            }
            Notice::Loaded { census, region } if self.ledger.goes_by(census) => {
                self.ledger.add_holder(region, sender);
                self.attend(region);
            }
            Notice::Ask { .. } | Notice::Loaded { .. } => {}
            Notice::Adopted { region, since } => {
                let orphan = (sender == self.me).then(|| self.orphans.remove(&(region, since)));
                if self.ledger.adopt(region, sender, since, at) {
                    // A copy that is loaded already is the same, since nothing has happened.
                    if let Some(snapshot) =
                        orphan.flatten().filter(|_| !self.following.contains(&region))
                    {
                        self.statistics.adopted += 1;
                        self.store.keep(region, snapshot);
                    }
                    self.attend(region);
                }
            }
        }
    }

    fn handle_ask(
        &mut self,
        asker: MemberId,
        region: Region,
        serial: u64,
        attempt: u32,
        may_begin: bool,
    ) {
        let sources = self.ledger.sources(region);
        if sources.is_empty() {
            if (may_begin || !self.ledger.keepers.is_empty()) && self.ledger.watches(region, asker)
            {
                self.ledger.add_holder(region, asker);
                if asker == self.me {
                    self.store.load(region, None);
                }
                self.attend(region);
            }
        } else if asker == self.me {
            if let Some(fetch) = self.fetches.get_mut(&region).filter(|it| it.serial == serial) {
                fetch.steps = Some(Vec::new());
                self.finish_fetch(region);
            }
        } else if sources[attempt as usize % sources.len()] == self.me
            && let Some(snapshot) = self.store.snapshot(region)
        {
            self.statistics.served += 1;
            self.post(asker, &Parcel::Answer { region, serial, snapshot });
        }
    }

    /// The answer travels off the ring, so it may come before or after the request is delivered.
    fn finish_fetch(&mut self, region: Region) {
        let ready =
            self.fetches.get(&region).is_some_and(|it| it.steps.is_some() && it.answer.is_some());
        if let Some(census) = self.ledger.census_began.filter(|_| ready)
            && let Some(fetch) = self.fetches.remove(&region)
        {
            self.statistics.fetched += 1;
            self.statistics.replaced += u64::from(self.store.is_loaded(region));
            self.store.load(region, fetch.answer);
            fetch.steps.iter().flatten().for_each(|step| self.store.step(region, step));
            self.following.insert(region);
            self.notify(&Notice::Loaded { census, region });
        }
    }
}
