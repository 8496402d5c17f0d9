//! Relays, browsers and the network between them, stepped through simulated time.

use crate::browser::{Browser, Wire};
use crate::checks::Promises;
use crate::feeds::FeedHistory;
use crate::relay::{Packet, Relay};
use protocol::board::{BoardId, Key, Millis};
use protocol::session::hub::{Keys, Transmit};
use protocol::session::{Client, Event, Status};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub const BOARD: BoardId = BoardId([1; 12]);
pub const KEYS: Keys = Keys { owner: Key([1; 16]), edit: Key([2; 16]), view: Key([3; 16]) };
pub const EPOCH: Millis = 1_800_000_000_000;
const STEP_MS: Millis = 4;
const BEACON_MS: Millis = 200;
/// After this long, the others have formed a ring without a paused relay.
const GIVEN_UP_MS: Millis = 1500;

/// How badly things behave. Shares are in percent, and delays are the longest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    pub loss: u8,
    pub duplication: u8,
    pub packet_delay: Millis,
    pub browser_delay: Millis,
    pub disk_delay: Millis,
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
    /// By time of arrival, then order of sending.
    packets: BTreeMap<(Millis, u64), (u64, u64, Packet)>,
    packets_sent: u64,
    /// Wires that a browser has let go of, and its relay doesn't know yet.
    dangling: Vec<Wire>,
}

impl World {
    /// Relays that have found each other and have one board.
    pub fn new(seed: u64, relays: usize) -> Self {
        Self::with_edges(seed, relays, 0)
    }

    /// The keepers come first.
    pub fn with_edges(seed: u64, keepers: usize, edges: usize) -> Self {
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
            packets: BTreeMap::new(),
            packets_sent: 0,
            dangling: Vec::new(),
        };
        (0..relays).for_each(|relay| world.start_relay(relay));
        world.settle();
        world.relays[0]
            .running(world.now)
            .unwrap()
            .hub
            .create_board(BOARD, KEYS, "Simulated")
            .unwrap();
        world.settle();
        world
    }

    pub fn start_relay(&mut self, relay: usize) {
        let (id, clustered) = (self.rng.u64(1..), self.relays.len() > 1);
        self.relays[relay].start(self.now, id, clustered);
    }

    /// Adds a person, and gives their number.
    pub fn add_browser(&mut self, key: Key, relay: usize) -> usize {
        let person = self.browsers.len();
        self.browsers.push(Browser::new(key, person as u8, relay, self.now));
        person
    }

    pub fn client(&mut self, browser: usize) -> &mut Client {
        let browser = &mut self.browsers[browser];
        browser.client.tick(browser.clock(self.now));
        &mut browser.client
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
            (relay.paused_until, relay.disk_fails_until) = (0, 0);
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
        process.is_some_and(|process| process.hub.is_edge() && process.hub.keeper_url().is_none())
    }

    fn relay_of(&self, process: u64) -> Option<usize> {
        self.relays.iter().position(|relay| relay.process.as_ref().is_some_and(|p| p.id == process))
    }

    fn step(&mut self) {
        self.now += STEP_MS;
        while let Some(due) = self.packets.first_entry().filter(|due| due.key().0 <= self.now) {
            let (from, to, packet) = due.remove();
            let Some(relay) = self.relay_of(to) else { continue };
            let resumes = self.relays[relay].paused_until;
            match self.relays[relay].running(self.now) {
                Some(process) => process.receive(self.now, from, packet),
                // A paused process finds old packets in its socket, an old token among them.
                None if matches!(packet, Packet::Ring(_)) => {
                    let grows_old = packet.is_token() && resumes - self.now > GIVEN_UP_MS;
                    self.promises.old_tokens += usize::from(grows_old);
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
    }

    fn step_relay(&mut self, index: usize) {
        let now = self.now;
        self.relays[index].step_disk(now, self.rng.u64(..=self.weather.disk_delay));
        let Some(process) = self.relays[index].running(now) else { return };
        for id in process.hub.sweep() {
            let mut wires = self.browsers.iter_mut().filter_map(|browser| browser.wire.as_mut());
            let Some(wire) = wires.find(|wire| (wire.process, wire.id) == (process.id, id)) else {
                continue;
            };
            while let Transmit::Frame(frame) = process.hub.poll_transmit(id) {
                wire.down.push_back((now + self.rng.u64(..=self.weather.browser_delay), frame));
            }
        }
        self.check_feeds(index);
        let process = self.relays[index].running(now).expect("it ran a moment ago");
        let (from, mut sent) = (process.id, process.step(now));
        if (now + index as u64 * STEP_MS).is_multiple_of(BEACON_MS) {
            let everyone = self.relays.iter().filter_map(|relay| Some(relay.process.as_ref()?.id));
            sent.extend(everyone.filter(|&to| to != from).map(|to| (to, Packet::Beacon)));
        }
        for (to, packet) in sent {
            let cut = self.relay_of(to).is_none_or(|to| self.cuts.contains(&(index, to)));
            if cut || self.rng.u8(..100) < self.weather.loss {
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

    fn step_browser(&mut self, index: usize) {
        let now = self.now;
        self.client(index);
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
                    drop(self.browsers[index].storage.insert(kept.key.clone(), kept))
                }
                Event::Forget(key) => self.forget(index, &key),
                Event::Disconnect => broken = true,
                _ => {}
            }
        }
        if broken {
            self.promises.unsaved_when_cut_off += self.browsers[index].client.unsaved_edits();
            self.disconnect(index, 50);
        }
    }
}
