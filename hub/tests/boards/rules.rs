//! The relay's promises beyond saving, each checked against the disks and the network as they are.
//!
//! 1. A relay that is behind, full or damaged never passes for current.
//! 2. Damage is never copied, and is mended from a healthy keeper or reported.
//! 3. Queues and transfers are bounded, and no keeper holds up the others' saving.
//! 4. What is deleted goes from every disk, and nothing else does.
//! 5. A board's time never runs backwards.
//! 6. Access that is taken away ends, by one policy for sockets and requests.

use crate::disk::{Disk, Row};
use crate::relay::{Process, Relay};
use crate::world::{BOARDS, SCRAP, World};
use client::Client;
use hub::purge::PurgedUpload;
use hub::{Batch, Entry, EntryNumber, Holdings, Origin, Records, Standing};
use protocol::board::{BlobId, BoardId, Deleted, Image, Key, Millis, ObjectId, Register};
use protocol::session::Refusal;
use std::collections::{BTreeMap, BTreeSet};

/// The simulation's largest image. It is too large for the ring.
pub const LARGE_IMAGE: usize = 70_000;
const MAX_TRANSFER: usize = 700_000;
/// A keeper that lacks an entry finds that out within this time, however it came to miss it.
const NOTICE_MS: Millis = 25_000;
/// A relay hears that another is well again within this time.
const RECOVERY_MS: Millis = 15_000;
const SAMPLE_MS: Millis = 200;

/// Entries that one keeper had on its disk, and that another must have if it says that it is current.
struct Debt {
    debtor: Origin,
    creditor: Origin,
    /// When the two met.
    since: Millis,
    due_at: Millis,
    entries: Vec<(Origin, EntryNumber)>,
}

#[derive(Default)]
pub struct Watch {
    debts: Vec<Debt>,
    /// When each entry came to each keeper's disk, unless it was there when the keeper started.
    written_at: BTreeMap<(Origin, (Origin, EntryNumber)), Millis>,
    /// Notes that were written after these links were revoked.
    pub secrets: BTreeMap<ObjectId, Vec<Key>>,
    /// Objects that some keeper has had together with their image.
    pictures: BTreeMap<(BoardId, ObjectId), BlobId>,
    once_deleted: BTreeSet<ObjectId>,
    /// Rows that have been damaged, and those of them that no other keeper had.
    pub damaged: BTreeSet<Row>,
    pub lost: BTreeSet<Row>,
    damage_found: BTreeSet<Origin>,
    /// The board of each live stroke.
    pub ink: BTreeMap<[u8; 4], BoardId>,
    pub supplied_bytes: usize,
    /// What was last printed of each relay.
    traced: BTreeMap<usize, String>,
}

pub fn records_on(disk: &Disk, board: BoardId) -> Records {
    let contents = disk.contents();
    let records = contents.objects(board).take_while(|object| object.id().is_record());
    Records(records.map(|record| (record.id(), record.clone())).collect())
}

fn holds(holdings: &Holdings, (origin, number): (Origin, EntryNumber)) -> bool {
    holdings.get(&origin).is_some_and(|numbers| numbers.contains(number))
}

impl World {
    #[track_caller]
    pub fn require(&self, holds: bool, broken: impl std::fmt::Display) {
        assert!(holds, "{broken}; replay with SEED={}", self.seed);
    }

    fn running_keepers(&self) -> impl Iterator<Item = (&Relay, &Process)> {
        self.keepers().filter_map(|relay| Some((relay, relay.process.as_ref()?)))
    }

    pub fn check_rules(&mut self) {
        self.note_standings();
        self.note_debts();
        self.check_debts();
        if self.now.is_multiple_of(SAMPLE_MS) {
            self.check_relays();
            self.check_access();
        }
    }

    fn note_standings(&mut self) {
        for (index, relay) in self.relays.iter_mut().enumerate() {
            let standing = relay.process.as_ref().map(|process| process.hub.boards().standing());
            if self.is_traced {
                let view = relay.process.as_ref().map(|process| process.others.len() + 1);
                let line = format!("relay {index} is {standing:?} in a view of {view:?}");
                if self.watch.traced.insert(index, line.clone()).as_ref() != Some(&line) {
                    println!("{:6} {line}", self.now);
                }
            }
            let is_cut = self.cuts.iter().any(|&(from, to)| from == index || to == index);
            if standing != Some(Standing::Current) || relay.has_fault(self.now) || is_cut {
                relay.unwell_at = self.now;
            }
        }
    }

    /// On meeting, a keeper owes all that the other had. Afterwards it has time to hear of each entry.
    fn note_debts(&mut self) {
        let (now, mut debts) = (self.now, Vec::new());
        for (_, debtor) in self.running_keepers() {
            let is_sampled = now.is_multiple_of(25 * SAMPLE_MS);
            let others = debtor.others.iter().filter(|&(_, &since)| since == now || is_sampled);
            for (&other, &since) in others {
                let keeper = self.running_keepers().find(|(_, process)| process.id == other);
                let Some((relay, creditor)) = keeper else { continue };
                // It said what it had when it saw the view, which may have been a little earlier.
                let said_at = creditor.others.get(&debtor.id).map_or(now, |&at| at.min(now));
                let is_owed = |(key, entry): &(&(Origin, EntryNumber), &Entry)| {
                    let is_large = entry.blob.as_ref().is_some_and(|b| b.len() >= LARGE_IMAGE);
                    !is_large && !holds(debtor.hub.boards().holdings(), **key)
                };
                let contents = relay.disk.contents();
                let entries =
                    Vec::from_iter(contents.log.iter().filter(is_owed).map(|(key, _)| *key));
                let is_meeting = since == now && said_at + SAMPLE_MS > now;
                let was_said = |key: &(Origin, EntryNumber)| {
                    let at = self.watch.written_at.get(&(creditor.origin, *key));
                    at.is_none_or(|&at| at + SAMPLE_MS < said_at)
                };
                let (at_once, later) =
                    entries.into_iter().partition(|key| is_meeting && was_said(key));
                for (entries, due_at) in [(at_once, now), (later, now + NOTICE_MS)] {
                    let (debtor, creditor) = (debtor.origin, creditor.origin);
                    debts.push(Debt { debtor, creditor, since, due_at, entries });
                }
            }
        }
        if debts.iter().any(|debt| debt.due_at == now && !debt.entries.is_empty()) {
            self.reach("a keeper meeting one that has more");
        }
        self.watch.debts.extend(debts);
    }

    fn check_debts(&mut self) {
        let mut debts = std::mem::take(&mut self.watch.debts);
        debts.retain_mut(|debt| {
            let of = |origin| self.running_keepers().find(|(_, process)| process.origin == origin);
            let (Some((relay, debtor)), Some((_, creditor))) = (of(debt.debtor), of(debt.creditor))
            else {
                return false;
            };
            debt.entries.retain(|&entry| !holds(debtor.hub.boards().holdings(), entry));
            if debt.entries.is_empty() || debtor.others.get(&creditor.id) != Some(&debt.since) {
                return false;
            }
            let is_awake = self.now >= relay.paused_until;
            let claims = debtor.hub.boards().standing() == Standing::Current && self.now >= debt.due_at;
            let Debt { entries, since, .. } = &debt;
            let broken = format_args!("a keeper that lacks entries passes for current: {} lacks {entries:?} of {}, met at {since}", debtor.id, creditor.id);
            self.require(!(claims && is_awake), broken);
            true
        });
        self.watch.debts = debts;
    }

    fn check_relays(&mut self) {
        let (mut cases, mut damage_found) = (Vec::new(), BTreeSet::new());
        for relay in self.relays.iter().filter(|relay| self.now >= relay.paused_until) {
            let Some(process @ Process { hub, .. }) = &relay.process else { continue };
            // The driver has had time to report what was found by the last sample.
            let is_found = relay.disk.1.borrow().damage_found;
            let is_known = is_found && self.watch.damage_found.contains(&process.origin);
            damage_found.extend(is_found.then_some(process.origin));
            self.require(
                !is_known || !hub.boards().is_current(),
                "a damaged keeper passes for current",
            );
            // One entry can cross the bound, and what it makes the relay rescue is never refused.
            let bound = self.limits.backlog_bytes + 4 * LARGE_IMAGE;
            self.require(
                hub.boards().backlog() <= bound,
                "what waits for a disk is past its bound",
            );
            cases.extend(
                (hub.boards().backlog() > self.limits.backlog_bytes).then_some("a full backlog"),
            );
            cases.extend(match hub.boards().standing() {
                Standing::Partial(_) if !relay.is_edge => Some("a keeper serving what it has"),
                Standing::Behind(_) if hub.boards().trouble().is_some() => {
                    Some("a full keeper standing aside")
                }
                _ => None,
            });
            for warning in hub.cluster().warnings() {
                let is_named = |process: &Process| warning.contains(&process.id.to_string());
                let named = self.relays.iter().find(|r| r.process.as_ref().is_some_and(is_named));
                let unwell_at =
                    named.map_or(self.now, |named| named.unwell_at.max(relay.unwell_at));
                self.require(self.now - unwell_at < RECOVERY_MS, format_args!("untrue: {warning}"));
                cases.extend(warning.contains("confirm").then_some("a silent keeper given up on"));
            }
        }
        self.watch.damage_found = damage_found;
        cases.into_iter().for_each(|case| self.reach(case));
    }

    /// Whoever has a seat has a link that their relay's disk honours, and gets HTTP's answer too.
    fn check_access(&mut self) {
        for index in 0..self.browsers.len() {
            let browser = &self.browsers[index];
            let (board, caller) = (browser.board(), browser.caller());
            let Some((relay, id)) =
                browser.wire.as_ref().and_then(|w| Some((self.relay_of(w.process)?, w.id)))
            else {
                continue;
            };
            let disk = self.relays[relay].disk.clone();
            let Some(process) = self.relays[relay].running(self.now) else { continue };
            if !process.hub.is_admitted(id) {
                continue;
            }
            let answer = disk.inspect(|| process.hub.authorize(board, caller));
            let agrees = matches!(answer, Ok(_) | Err(Refusal::Later { .. }));
            self.require(
                agrees,
                format_args!("browser {index} has a seat, but HTTP says {answer:?}"),
            );
            let stored = records_on(&disk, board).role_of(caller.key);
            let is_dead = matches!(stored, Err(Refusal::Revoked | Refusal::Purged));
            self.require(!is_dead, format_args!("browser {index} has a seat by a revoked link"));
        }
    }

    pub fn check_shown(&mut self, browser: usize, id: ObjectId) {
        let (key, relay) = (self.browsers[browser].caller().key, self.browsers[browser].relay);
        let is_secret = self.watch.secrets.get(&id).is_some_and(|revoked| revoked.contains(&key));
        let is_excused = self.records_were_damaged(self.browsers[browser].board());
        self.require(
            !is_secret || is_excused,
            format_args!("a revoked link on relay {relay} was shown what came after"),
        );
    }

    pub fn check_ink(&mut self, index: usize) {
        let browser = &self.browsers[index];
        let strokes = browser.client.peers().flat_map(|peer| &peer.ink);
        let boards = Vec::from_iter(strokes.filter_map(|ink| self.watch.ink.get(&ink.stroke)));
        self.require(
            boards.iter().all(|&&b| b == browser.board()),
            "live ink crossed to another board",
        );
        if !boards.is_empty() {
            self.reach("live ink seen");
        }
    }

    pub fn check_transfer(&self, bytes: usize) {
        self.require(
            bytes <= MAX_TRANSFER,
            format_args!("a transfer of {bytes} bytes is past its bound"),
        );
    }

    /// Call it just before a batch is written.
    pub fn check_batch(&mut self, index: usize, batch: &Batch) {
        let relay = &self.relays[index];
        let process = relay.process.as_ref().expect("it has a batch");
        let (own, clock, mut latest) =
            (process.origin, relay.wall_clock(self.now), BTreeMap::new());
        let mut was_held_back = false;
        for entry in &batch.entries {
            let stored = || relay.disk.contents().latest_time(entry.board);
            let latest = latest.entry(entry.board).or_insert_with(stored);
            self.require(
                entry.origin != own || entry.time >= *latest,
                "a board's time ran backwards",
            );
            was_held_back |= entry.origin == own && *latest > clock;
            *latest = entry.time.max(*latest);
            self.watch.written_at.entry((own, (entry.origin, entry.number))).or_insert(self.now);
            let deleted = entry.patches.iter().filter(|patch| patch.write(Deleted::TAG).is_some());
            self.watch.once_deleted.extend(deleted.map(|patch| patch.id()));
        }
        let rescues = |entry: &Entry| entry.origin == own && entry.blob.is_some();
        if !batch.purged_uploads.is_empty() && batch.entries.iter().any(rescues) {
            self.reach("a purged image kept because it is in use");
        }
        if was_held_back {
            self.reach("a board's time ahead of its relay's clock");
        }
    }

    pub fn note_images_in_use(&mut self, index: usize, batch: &Batch) {
        let contents = self.relays[index].disk.contents();
        for (&(board, id), object) in batch.objects.iter().filter(|(_, o)| o.cell().is_some()) {
            let image = object.get::<Image>().filter(|image| contents.has_image(board, image.blob));
            self.watch.pictures.extend(image.map(|image| ((board, id), image.blob)));
        }
    }

    /// A rebuild has dropped these entries. What no other keeper can give back is reported as lost.
    pub fn note_losses(&mut self, index: usize, dropped: Vec<(Entry, Vec<Row>)>) {
        for (entry, rows) in dropped {
            let has_it = |relay: &Relay| {
                relay.disk.contents().log.contains_key(&(entry.origin, entry.number))
            };
            if self.keepers().any(has_it) {
                self.reach("damage mended from another keeper");
            } else {
                self.watch.lost.extend(rows);
                self.reach("damage that no keeper could mend");
            }
        }
        self.relays[index].unwell_at = self.now;
    }

    pub fn records_were_damaged(&self, board: BoardId) -> bool {
        let is_record =
            |row: &Row| matches!(*row, Row::Object(its, id) if its == board && id.is_record());
        self.watch.damaged.iter().any(is_record)
    }

    /// What a keeper still has that was deleted, or lacks that wasn't, once all is quiet.
    pub fn wrongly_deleted(&self, disk: &Disk) -> Option<String> {
        let contents = disk.contents();
        if self.requests.has_deleted_scrap && !self.records_were_damaged(SCRAP) {
            let has_images = contents.uploads.values().any(|upload| upload.0 == SCRAP);
            if !contents.is_purged(SCRAP) || contents.objects(SCRAP).count() > 1 || has_images {
                return Some("a deleted board is still there".into());
            }
        }
        for (&(origin, number), &(board, _)) in &contents.uploads {
            if contents.objects.contains_key(&(board, PurgedUpload::record(origin, number))) {
                return Some("a purged image is still there".into());
            }
        }
        let is_missing = |(&(board, id), &blob): (&(BoardId, ObjectId), &BlobId)| {
            let rows = [Row::Object(board, id), Row::Image(board, blob)];
            contents.objects.get(&(board, id)).is_some_and(|object| object.cell().is_some())
                && !contents.has_image(board, blob)
                && !self.watch.once_deleted.contains(&id)
                && !rows.iter().any(|row| self.watch.damaged.contains(row))
        };
        self.watch.pictures.iter().any(is_missing).then(|| "an image in use is gone".into())
    }

    /// Those who are in on one board agree on its lesson, and each knows their own part in it.
    pub fn lessons_differ(&self) -> Option<String> {
        BOARDS.into_iter().find_map(|board| {
            let clients = self.browsers.iter().filter(|b| b.board() == board).map(|b| &b.client);
            let clients = Vec::from_iter(clients.filter(|client| client.seat().is_some()));
            let lessons = clients.iter().map(|client| client.lesson());
            let lessons = Vec::from_iter(lessons.map(|lesson| (&lesson.rules, &lesson.presenter)));
            if lessons.windows(2).any(|pair| pair[0] != pair[1]) {
                return Some(format!("people disagree on the lesson: {lessons:?}"));
            }
            let mistake = clients.iter().find_map(|client| mistaken_part(client, &clients))?;
            Some(format!("someone in a lesson is wrong about {mistake}"))
        })
    }
}

fn mistaken_part(client: &Client, class: &[&Client]) -> Option<&'static str> {
    let lesson = client.lesson();
    let presenter = lesson.presenter.as_ref().map(|(seat, _)| *seat);
    let rolls = class.iter().flat_map(|other| &other.lesson().roll.people);
    let mut listings = rolls.filter(|listed| listed.who.person == client.person());
    let leader = class.iter().find(|other| other.seat() == lesson.followed.map(|(seat, _)| seat));
    let is_with = |leader: &&Client| lesson.followed.and_then(|f| f.1) == Some(leader.viewport());
    if lesson.presenting != (presenter == client.seat()) {
        Some("presenting")
    } else if listings.any(|listed| listed.hand_raised != lesson.hand_raised) {
        Some("their hand")
    } else if lesson.followed.is_some() && !leader.is_some_and(is_with) {
        Some("whom they follow")
    } else {
        None
    }
}
