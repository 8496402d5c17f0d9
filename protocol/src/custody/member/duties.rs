//! Brings what this member watches and holds into line with its wishes and with the ledger.

use super::{Custody, Fetch};
use crate::custody::ledger::Custodians;
use crate::custody::message::{Notice, Parcel};
use crate::custody::{Application, Region, Request};
use std::collections::BTreeSet;
use std::time::Duration;

/// Spreads a large hand-over out in time.
const HAND_OVERS_PER_ROUND: usize = 256;

impl<A: Application> Custody<A> {
    /// Tries again whatever has gone unanswered. Call it a few times a second, with the time since
    /// any fixed moment.
    pub fn handle_time(&mut self, now: Duration) {
        self.now = now;
        if now < self.next_round {
            return;
        }
        self.next_round = now + self.settings.patience / 2;
        // Each try waits longer, so that a large region on a slow link gets through in the end.
        let overdue = |fetch: &Fetch| {
            now >= fetch.asked_at + self.settings.patience * (1 + fetch.attempt.min(15))
        };
        let late: Vec<_> =
            self.fetches.iter().filter(|(_, it)| overdue(it)).map(|(&it, _)| it).collect();
        late.into_iter().for_each(|region| self.ask(region));

        // Leaders come and go, and the regions that they keep go with the leadership.
        let kept: Vec<_> =
            self.store.list().filter(|copy| !copy.loaded).map(|it| it.region).collect();
        let before = self.requests.len();
        for region in kept {
            if self.requests.len() - before < HAND_OVERS_PER_ROUND {
                self.hand_over(region);
            }
        }
    }

    pub(super) fn attend_to_all(&mut self) {
        let mut regions: BTreeSet<_> = self.store.list().map(|copy| copy.region).collect();
        regions.extend(self.ledger.watchers.keys().chain(self.ledger.custody.keys()));
        regions.into_iter().for_each(|region| self.attend(region));
    }

    pub(super) fn attend(&mut self, region: Region) {
        let watching = self.ledger.watches(region, self.me);
        let exists = self.ledger.custody.contains_key(&region);
        let keeps = self.settings.keeper && (watching || exists);
        let wanted = !self.retiring && (keeps || self.wanted.contains(&region));
        if wanted != watching && self.changing.insert(region) {
            self.fetches.remove(&region);
            let request = if wanted { Request::Join } else { Request::Leave };
            self.requests.push_back(request(self.group(region)));
        }
        if self.ledger.in_census() || self.ledger.census_began.is_none() {
            return;
        }
        match (watching, self.ledger.holders(region).contains(&self.me)) {
            (true, true) => {
                self.store.take_out(region);
                self.following.insert(region);
                self.fetches.remove(&region);
            }
            (true, false) => {
                let under_way =
                    self.following.contains(&region) || self.fetches.contains_key(&region);
                if !under_way && !self.changing.contains(&region) {
                    self.ask(region);
                }
            }
            (false, true) => self.store.put_away(region),
            (false, false) => self.store.discard(region),
        }
    }

    pub(super) fn ask(&mut self, region: Region) {
        let Some(census) = self.ledger.census_began else { return };
        let attempt = self.fetches.get(&region).map_or(0, |fetch| fetch.attempt.saturating_add(1));
        self.statistics.retries += u64::from(attempt > 0);
        self.serial += 1;
        let (serial, asked_at, may_begin) = (self.serial, self.now, !self.settings.needs_keeper);
        let fetch = Fetch { serial, attempt, asked_at, steps: None, step_bytes: 0, answer: None };
        self.fetches.insert(region, fetch);
        self.notify(&Notice::Ask { census, region, serial, attempt, may_begin });
    }

    /// Offers a region that this member keeps to the one that should.
    pub(super) fn hand_over(&mut self, region: Region) {
        let Some(&Custodians::PutAway { member, since }) = self.ledger.custody.get(&region) else {
            return;
        };
        // A region that has a watcher is about to be asked for.
        if member != self.me || self.ledger.watchers.contains_key(&region) {
            return;
        }
        // With nobody watching anything, a member that retires tries the others in turn.
        let round = self.now.as_nanos() / (self.settings.patience / 2).as_nanos().max(1);
        let others: Vec<_> = self.ledger.members.iter().filter(|&&it| it != self.me).collect();
        let anyone = others.get(round as usize % others.len().max(1)).filter(|_| self.retiring);
        if let Some(heir) = self.ledger.nearest_leader(region).or(anyone.map(|it| **it))
            && heir != self.me
            && let Some(snapshot) = self.store.snapshot(region)
        {
            self.post(heir, &Parcel::Orphan { region, since, snapshot });
        }
    }
}
