//! Relays, browsers and the network between them, stepped through simulated time.

use crate::browser::{Browser, Wire};
use crate::checks::Promises;
use crate::disk::Disk;
use crate::feeds::FeedHistory;
use crate::planted::Bug;
use crate::relay::{Packet, Relay};
use crate::requests::Requests;
use crate::rules::Watch;
use client::{Client, Event, Status};
use hub::{Hub, Keys, Limits, Origin, Transmit};
use protocol::board::{BoardId, Key, Millis};
use protocol::session::lesson::LessonCommand;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub const BOARD: BoardId = BoardId([1; 12]);
pub const KEYS: Keys = Keys { owner: Key([1; 16]), edit: Key([2; 16]), view: Key([3; 16]) };
/// Where lessons are run and links replaced, and a board that is deleted sooner or later.
pub const CLASS: BoardId = BoardId([2; 12]);
pub const SCRAP: BoardId = BoardId([3; 12]);
pub const BOARDS: [BoardId; 3] = [BOARD, CLASS, SCRAP];
pub const EPOCH: Millis = 1_800_000_000_000;
const STEP_MS: Millis = 4;
const BEACON_MS: Millis = 200;
/// After this long, the others have formed a ring without a paused relay.
const GIVEN_UP_MS: Millis = 1500;

/// The backbone gives up on a transfer that makes no progress for this long.
const TRANSFER_TIMEOUT_MS: Millis = 10_000;

/// How often each hard case came up.
pub type Reached = BTreeMap<&'static str, usize>;

/// How badly things behave. Shares are in percent, and delays are the longest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    pub loss: u8,
    pub duplication: u8,
    pub packet_delay: Millis,
    pub browser_delay: Millis,
    pub disk_delay: Millis,
    /// What each kilobyte of a supply takes.
    pub kilobyte_delay: Millis,
}

pub struct World {
    pub seed: u64,
    pub rng: fastrand::Rng,
    pub now: Millis,
    pub relays: Vec<Relay>,
    pub browsers: Vec<Browser>,
    pub weather: Weather,
    /// Pairs of relays, from and to, between which nothing passes.
    pub cuts: BTreeSet<(usize, usize)>,
    pub promises: Promises,
    pub feeds: FeedHistory,
    pub watch: Watch,
    pub requests: Requests,
    pub reached: Reached,
    /// Whether to print what happens, as a replay of one seed does.
    pub is_traced: bool,
    /// For the relays that start from now on.
    pub limits: Limits,
    /// The ids that edges have had.
    edge_processes: BTreeSet<u64>,
    /// By time of arrival, then order of sending.
    packets: BTreeMap<(Millis, u64), (u64, u64, Packet)>,
    packets_sent: u64,
    /// Wires that a browser has let go of, and its relay doesn't know yet.
    dangling: Vec<Wire>,
}

impl World {
    /// Relays that have found each other and have the three boards.
    pub fn new(seed: u64, relays: usize) -> Self {
        Self::with_edges(seed, relays, 0)
    }

    /// The keepers come first.
    pub fn with_edges(seed: u64, keepers: usize, edges: usize) -> Self {
        Self::with_limits(seed, keepers, edges, Limits::default())
    }

    pub fn with_limits(seed: u64, keepers: usize, edges: usize, limits: Limits) -> Self {
        let relays = keepers + edges;
        let mut world = Self {
            seed,
            rng: fastrand::Rng::with_seed(seed),
            now: 0,
            relays: (0..relays)
                .map(|i| Relay { is_edge: i >= keepers, ..Relay::default() })
                .collect(),
            browsers: Vec::new(),
            weather: Weather::default(),
            cuts: BTreeSet::new(),
            promises: Promises::default(),
            feeds: FeedHistory::default(),
            watch: Watch::default(),
            requests: Requests::default(),
            reached: Reached::new(),
            is_traced: std::env::var_os("SEED").is_some(),
            limits,
            edge_processes: BTreeSet::new(),
            packets: BTreeMap::new(),
            packets_sent: 0,
            dangling: Vec::new(),
        };
        (0..relays).for_each(|relay| world.start_relay(relay));
        world.settle();
        for board in BOARDS {
            world.hub(0).create_board(board, KEYS, "Simulated").unwrap();
        }
        world.settle();
        world
    }

    pub fn start_relay(&mut self, relay: usize) {
        let (id, clustered) = (self.rng.u64(1..), self.relays.len() > 1);
        self.relays[relay].start(self.now, id, clustered, self.limits);
        self.edge_processes.extend(self.relays[relay].is_edge.then_some(id));
    }

    pub fn hub(&mut self, relay: usize) -> &mut Hub<Disk> {
        &mut self.relays[relay].running(self.now).expect("the relay is running").hub
    }

    pub fn keepers(&self) -> impl Iterator<Item = &Relay> {
        self.relays.iter().filter(|relay| !relay.is_edge)
    }

    pub fn reach(&mut self, case: &'static str) {
        if self.is_traced {
            println!("{:6} {case}", self.now);
        }
        *self.reached.entry(case).or_default() += 1;
    }

    /// Adds a person, and gives their number.
    pub fn add_browser(&mut self, key: Key, relay: usize) -> usize {
        self.add_browser_on(BOARD, key, relay)
    }

    pub fn add_browser_on(&mut self, board: BoardId, key: Key, relay: usize) -> usize {
        let person = self.browsers.len();
        self.browsers.push(Browser::new(board, key, person as u8, relay, self.now));
        person
    }

    pub fn client(&mut self, browser: usize) -> &mut Client {
        let browser = &mut self.browsers[browser];
        browser.client.tick(browser.clock(self.now));
        &mut browser.client
    }

    /// Has an owner give an order. Returns false if there is no connection to give it on.
    pub fn give_order(&mut self, owner: usize, order: LessonCommand) -> bool {
        if let LessonCommand::Remove { .. }
        | LessonCommand::Door { closed: true }
        | LessonCommand::Seats { .. } = order
        {
            self.promises.kept_out_of.insert(self.browsers[owner].board());
        }
        self.client(owner).command(order)
    }

    /// Cuts a browser off. What it had sent may still arrive.
    pub fn disconnect(&mut self, browser: usize, duration: Millis) {
        let browser = &mut self.browsers[browser];
        self.dangling.extend(browser.wire.take());
        browser.offline_until = self.now + duration;
        browser.client.handle_disconnected();
    }

    pub fn partition(&mut self, side: &[usize]) {
        for other in (0..self.relays.len()).filter(|other| !side.contains(other)) {
            self.cuts.extend(side.iter().flat_map(|&one| [(one, other), (other, one)]));
        }
    }

    /// Ends every fault but the errors of clocks.
    pub fn heal(&mut self) {
        self.weather = Weather::default();
        self.cuts.clear();
        self.browsers.iter_mut().for_each(|browser| browser.offline_until = 0);
        for index in 0..self.relays.len() {
            let relay = &mut self.relays[index];
            relay.end_faults();
            if relay.process.is_none() {
                self.start_relay(index);
            }
        }
    }

    pub fn run_for(&mut self, duration: Millis) {
        for _ in 0..duration.div_ceil(STEP_MS) {
            self.step();
        }
    }

    /// Runs until all relays agree, all is saved and every view is right. Fails if that never comes.
    pub fn settle(&mut self) {
        for _ in 0..1000 {
            self.run_for(100);
            if self.disagreement().is_none() {
                return;
            }
        }
        panic!("{}; replay with SEED={}", self.disagreement().unwrap(), self.seed);
    }

    pub fn is_on_a_lost_edge(&self, browser: usize) -> bool {
        let relay = self.browsers[browser].wire.as_ref().and_then(|w| self.relay_of(w.process));
        let process = relay.and_then(|relay| self.relays[relay].process.as_ref());
        process.is_some_and(|process| {
            process.hub.boards().is_edge() && process.hub.boards().keeper().is_none()
        })
    }

    pub fn relay_of(&self, process: u64) -> Option<usize> {
        self.relays.iter().position(|relay| relay.process.as_ref().is_some_and(|p| p.id == process))
    }

    fn step(&mut self) {
        self.now += STEP_MS;
        while let Some(due) = self.packets.first_entry().filter(|due| due.key().0 <= self.now) {
            let (from, to, packet) = due.remove();
            let Some(relay) = self.relay_of(to) else {
                if let Packet::Supply(_) = packet {
                    self.end_supply(self.now, from, to, false);
                }
                continue;
            };
            let resumes = self.relays[relay].paused_until;
            if let Packet::Supply(_) = packet {
                self.end_supply(self.now, from, to, self.now >= resumes);
            }
            match self.relays[relay].running(self.now) {
                Some(process) => process.receive(self.now, from, packet),
                // A paused process finds old packets in its socket, an old token among them.
                None if matches!(packet, Packet::Ring(_) | Packet::SupplyEnded(_)) => {
                    let grows_old = packet.is_token() && resumes - self.now > GIVEN_UP_MS;
                    if grows_old {
                        self.reach("a paused relay resuming with an old token");
                    }
                    self.post(resumes, from, to, packet);
                }
                None => {}
            }
        }
        for browser in 0..self.browsers.len() {
            self.step_browser(browser);
        }
        for wire in std::mem::take(&mut self.dangling) {
            let Some(relay) = self.relay_of(wire.process) else { continue };
            let arriving = self.rng.usize(..=wire.up.len());
            let Some(process) = self.relays[relay].running(self.now) else {
                self.dangling.push(wire);
                continue;
            };
            wire.up.iter().take(arriving).for_each(|up| process.hub.handle_frame(wire.id, &up.1));
            process.hub.disconnect(wire.id);
        }
        for relay in 0..self.relays.len() {
            self.step_relay(relay);
        }
        self.check_rules();
    }

    fn step_disk(&mut self, index: usize) {
        let (now, delay) = (self.now, self.rng.u64(..=self.weather.disk_delay));
        let relay = &mut self.relays[index];
        let is_flaky = now < relay.reads_fail_until;
        relay.disk.1.borrow_mut().flaky = is_flaky.then(|| self.rng.fork());
        if let Some(batch) = relay.step_disk(now, delay) {
            self.check_batch(index, &batch);
            let relay = &mut self.relays[index];
            relay.disk.write(&batch);
            relay.running(now).expect("it wrote").hub.handle_durable(batch.number);
            self.note_images_in_use(index, &batch);
        }
        if self.relays[index].disk.is_damaged() {
            self.step_mending(index);
        }
    }

    /// As the driver does: damage, once found, is reported and the store rebuilt, if there is room.
    fn step_mending(&mut self, index: usize) {
        let (now, relay) = (self.now, &mut self.relays[index]);
        let (disk, has_room) = (relay.disk.clone(), now >= relay.disk_full_until);
        if relay.running(now).is_none() {
            return;
        }
        if relay.scrub_at.take_if(|at| *at <= now).is_some() && !disk.1.borrow().damage_found {
            disk.1.borrow_mut().damage_found = true;
            *self.reached.entry("damage found by the scrub").or_default() += 1;
        }
        if !disk.1.borrow().damage_found || disk.has_bug(Bug::HidesDamage) {
            return;
        }
        let done_at = has_room.then(|| *relay.rebuilt_at.get_or_insert(now + self.rng.u64(..1500)));
        let process = relay.running(now).expect("it ran a moment ago");
        process.hub.handle_damage("a row fails its checksum");
        process.note_copies(now);
        if done_at.is_some_and(|done_at| done_at <= now) {
            let dropped = disk.rebuild(Origin(self.rng.u64(..)));
            process.reopen(now, disk, Origin(self.rng.u64(..)));
            (relay.rebuilt_at, relay.scrub_at) = (None, None);
            self.note_losses(index, dropped);
        }
    }

    fn end_supply(&mut self, at: Millis, from: u64, to: u64, succeeded: bool) {
        let sender = self.relay_of(from).map(|sender| &self.relays[sender].disk);
        if !sender.is_some_and(|disk| disk.has_bug(Bug::NeverEndsASupply)) {
            self.post(at, to, from, Packet::SupplyEnded(succeeded));
        }
    }

    fn step_relay(&mut self, index: usize) {
        let now = self.now;
        self.step_disk(index);
        self.collect_tickets(index);
        let Some(process) = self.relays[index].running(now) else { return };
        for id in process.hub.sweep() {
            let mut wires = self.browsers.iter_mut().filter_map(|browser| browser.wire.as_mut());
            let Some(wire) = wires.find(|wire| (wire.process, wire.id) == (process.id, id)) else {
                continue;
            };
            process.hub.respond(id);
            while let Transmit::Frame(frame) = process.hub.poll_transmit(id) {
                wire.down.push_back((now + self.rng.u64(..=self.weather.browser_delay), frame));
                process.hub.respond(id);
            }
        }
        self.check_feeds(index);
        let process = self.relays[index].running(now).expect("it ran a moment ago");
        let (from, mut sent) =
            (process.id, process.step(now, |id| self.edge_processes.contains(&id)));
        if (now + index as u64 * STEP_MS).is_multiple_of(BEACON_MS) {
            let everyone = self.relays.iter().filter_map(|relay| Some(relay.process.as_ref()?.id));
            sent.extend(everyone.filter(|&to| to != from).map(|to| (to, Packet::Beacon)));
        }
        for (to, packet) in sent {
            let receiver = self.relay_of(to);
            let mut cut = receiver.is_none_or(|to| self.cuts.contains(&(index, to)));
            if let Packet::Transfer(bytes) | Packet::Supply(bytes) = &packet {
                self.check_transfer(bytes.len());
                cut |= receiver.is_some_and(|to| now < self.relays[to].port_blocked_until);
            }
            let is_lost = cut || self.rng.u8(..100) < self.weather.loss;
            if let Packet::Supply(bytes) = &packet {
                // A firewall may refuse a connection, or drop it without a word.
                let is_silent = cut && self.rng.bool();
                let takes = bytes.len() as u64 / 1000 * self.weather.kilobyte_delay
                    + self.rng.u64(..=self.weather.packet_delay);
                self.watch.supplied_bytes += bytes.len();
                match is_lost {
                    true if is_silent => {
                        self.end_supply(now + TRANSFER_TIMEOUT_MS, from, to, false)
                    }
                    true => self.end_supply(now + takes, from, to, false),
                    false => self.post(now + takes, from, to, packet),
                }
                continue;
            } else if is_lost {
                continue;
            }
            for _ in 0..=u8::from(self.rng.u8(..100) < self.weather.duplication) {
                let arrives = now + self.rng.u64(..=self.weather.packet_delay);
                self.post(arrives, from, to, packet.clone());
            }
        }
    }

    fn post(&mut self, arrives: Millis, from: u64, to: u64, packet: Packet) {
        self.packets_sent += 1;
        self.packets.insert((arrives, self.packets_sent), (from, to, packet));
    }

    fn move_if_sent_away(&mut self, index: usize) {
        let client = &self.browsers[index].client;
        let url = self.rng.choice(client.relays()).filter(|_| client.farewell().is_some());
        if let Some(relay) =
            url.and_then(|url| self.relay_of(url.strip_prefix("http://")?.parse().ok()?))
        {
            self.browsers[index].relay = relay;
            self.reach("a page sent to another relay");
        }
    }

    fn step_browser(&mut self, index: usize) {
        let now = self.now;
        self.client(index);
        self.upload(index);
        let relay = self.browsers[index].wire.as_ref().map(|wire| self.relay_of(wire.process));
        let browser = &mut self.browsers[index];
        let mut broken = relay == Some(None);
        if let Some(wire) = &mut browser.wire {
            let due = |queue: &mut VecDeque<(Millis, Vec<u8>)>| queue.pop_front_if(|f| f.0 <= now);
            while let Some((_, frame)) = due(&mut wire.down) {
                browser.client.handle_frame(&frame);
            }
            while let Some(frame) = browser.client.poll_transmit() {
                wire.up.push_back((now + self.rng.u64(..=self.weather.browser_delay), frame));
            }
            if let Some(process) = relay.flatten().and_then(|r| self.relays[r].running(now)) {
                while let Some((_, frame)) = due(&mut wire.up) {
                    process.hub.handle_frame(wire.id, &frame);
                }
            }
        } else if now >= browser.offline_until
            && !matches!(browser.client.status(), Status::Refused(_))
        {
            if let Some(process) = self.relays[browser.relay].running(now) {
                let (id, (up, down)) = (process.hub.connect(), Default::default());
                browser.wire = Some(Wire { process: process.id, id, opened_at: now, up, down });
                browser.client.handle_connected();
            } else {
                browser.relay = self.rng.usize(..self.relays.len());
                browser.offline_until = now + 100;
            }
        }

        while let Some(event) = self.browsers[index].client.poll_event() {
            match event {
                Event::Keep(kept) => {
                    self.browsers[index].kept_at.insert(kept.key.clone(), now);
                    self.browsers[index].storage.insert(kept.key.clone(), kept);
                }
                Event::Changed { id, .. } => self.check_shown(index, id),
                Event::Live => self.check_ink(index),
                Event::Forget(key) => self.forget(index, &key),
                Event::Declined(cause) => self.browsers[index].declined.push(cause.to_string()),
                Event::Disconnect => broken = true,
                _ => {}
            }
        }
        if broken {
            if self.browsers[index].client.unsaved_edits() > 0 {
                self.reach("an edit sent again after its relay went");
            }
            self.disconnect(index, 50);
            self.move_if_sent_away(index);
        }
    }
}
