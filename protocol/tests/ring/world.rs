//! Members on a network that loses, repeats, delays and reorders, with clocks that disagree.
//! It knows nothing about what is correct.

use bytes::Bytes;
use protocol::group::{Event, Groups};
use protocol::ring::{Config, MAX_PACKET, MemberId};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub const MS: Duration = Duration::from_millis(1);
pub const SECOND: Duration = Duration::from_secs(1);
const BEACON: Duration = Duration::from_millis(500);

pub struct World {
    pub now: Duration,
    pub rng: fastrand::Rng,
    pub config: Config,
    pub links: Links,
    /// Every run of every member. A restart is a new one.
    pub nodes: Vec<Node>,
    /// When the latest commit token was sent: faults just after it hit the hardest cases.
    pub last_commit: Duration,
    indexes: BTreeMap<MemberId, usize>,
    agenda: BTreeMap<(Duration, u64), (usize, Task)>,
    serial: u64,
}

#[derive(Clone, Default)]
pub struct Links {
    pub delay: Duration,
    pub jitter: Duration,
    pub loss: f64,
    pub repeats: f64,
    /// The share of packets that take up to two seconds.
    pub stragglers: f64,
    /// Pairs from the first of which nothing gets to the second.
    pub cuts: BTreeSet<(usize, usize)>,
    /// Nodes that receive only small packets.
    pub narrow: BTreeSet<usize>,
}

pub struct Node {
    pub id: MemberId,
    pub groups: Groups,
    pub alive: bool,
    pub paused_until: Duration,
    pub reads_from: Duration,
    /// A multicast counts once.
    pub sent: Traffic,
    pub received: Traffic,
    clock_offset: Duration,
    /// Its clock's nanoseconds in a true microsecond.
    clock_rate: u32,
    timer: Option<Duration>,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub packets: u64,
    pub bytes: u64,
}

enum Task {
    Packet(MemberId, Bytes),
    Direct(MemberId, Bytes),
    Timer,
    Beacon,
    Attend,
}

/// What a node's application is given.
pub enum Input {
    Event(Event),
    Direct(Bytes),
}

impl Node {
    fn clock(&self, now: Duration) -> Duration {
        self.clock_offset + now * self.clock_rate / 1000
    }
}

impl Traffic {
    fn add(&mut self, packet: &[u8]) {
        (self.packets, self.bytes) = (self.packets + 1, self.bytes + packet.len() as u64);
    }
}

impl World {
    /// A sound LAN with nobody on it.
    pub fn new(seed: u64) -> Self {
        Self {
            now: Duration::ZERO,
            rng: fastrand::Rng::with_seed(seed),
            config: Config::default(),
            links: Links { delay: MS / 10, jitter: MS / 50, ..Links::default() },
            nodes: Vec::new(),
            last_commit: Duration::ZERO,
            indexes: BTreeMap::new(),
            agenda: BTreeMap::new(),
            serial: 0,
        }
    }

    pub fn start(&mut self) -> usize {
        let (index, id) = (self.nodes.len(), MemberId(self.rng.u64(..)));
        let (clock_offset, clock_rate) =
            (self.rng.u32(..100_000) * SECOND, self.rng.u32(950..1050));
        self.nodes.push(Node {
            id,
            groups: Groups::new(
                id,
                self.config.clone(),
                clock_offset + self.now * clock_rate / 1000,
            ),
            alive: true,
            paused_until: Duration::ZERO,
            reads_from: Duration::ZERO,
            sent: Traffic::default(),
            received: Traffic::default(),
            clock_offset,
            clock_rate,
            timer: None,
        });
        self.indexes.insert(id, index);
        let first_beacon = self.now + self.up_to(20 * MS);
        self.schedule(first_beacon, index, Task::Beacon);
        index
    }

    pub fn up_to(&mut self, limit: Duration) -> Duration {
        limit.mul_f64(self.rng.f64())
    }

    pub fn living(&self) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].alive).collect()
    }

    pub fn partition(&mut self, side: &[usize]) {
        for other in (0..self.nodes.len()).filter(|node| !side.contains(node)) {
            self.links.cuts.extend(side.iter().flat_map(|&node| [(node, other), (other, node)]));
        }
    }

    /// Whether these nodes are on one ring, with no other.
    pub fn is_ring(&self, nodes: &[usize]) -> bool {
        let rings = || nodes.iter().map(|&node| self.nodes[node].groups.ring());
        let view = rings().next().map(|ring| ring.view());
        rings().all(|ring| Some(ring.view()) == view && ring.members().len() == nodes.len())
    }

    /// Lets the application call its member, with the time by that member's clock.
    pub fn call<T>(&mut self, node: usize, call: impl FnOnce(&mut Groups, Duration) -> T) -> T {
        self.schedule(self.now, node, Task::Attend);
        let node = &mut self.nodes[node];
        let now = node.clock(self.now);
        call(&mut node.groups, now)
    }

    pub fn leave(&mut self, node: usize) {
        self.call(node, Groups::leave_ring);
        self.transmit(node);
        self.nodes[node].alive = false;
    }

    /// Sends off the ring, as over TCP: whole and once, or else not at all.
    pub fn send_direct(&mut self, from: usize, to: MemberId, payload: Bytes, delay: Duration) {
        let (sender, to) = (self.nodes[from].id, self.indexes[&to]);
        self.schedule(self.now + delay, to, Task::Direct(sender, payload));
    }

    fn schedule(&mut self, at: Duration, node: usize, task: Task) {
        self.serial += 1;
        self.agenda.insert((at, self.serial), (node, task));
    }

    pub fn run_for(
        &mut self,
        time: Duration,
        mut application: impl FnMut(&mut Self, usize, Input),
    ) {
        let end = self.now + time;
        while let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= end) {
            let ((at, _), (index, task)) = next.remove_entry();
            self.now = at;
            let node = &self.nodes[index];
            if node.alive && at < node.paused_until {
                let task = if let Task::Timer = task { Task::Attend } else { task };
                self.schedule(node.paused_until, index, task);
            } else if node.alive {
                if let Some(input) = self.perform(index, task) {
                    application(self, index, input);
                }
                while self.now >= self.nodes[index].reads_from
                    && let Some(event) = self.nodes[index].groups.poll_event()
                {
                    application(self, index, Input::Event(event));
                }
                self.transmit(index);
                self.set_timer(index);
            }
        }
        self.now = end;
    }

    fn perform(&mut self, index: usize, task: Task) -> Option<Input> {
        let node = &mut self.nodes[index];
        let now = node.clock(self.now);
        match task {
            Task::Packet(from, packet) => {
                node.received.add(&packet);
                node.groups.handle_packet(now, from, packet).expect("members send sound packets");
            }
            Task::Direct(from, payload) => {
                let cut = self.links.cuts.contains(&(self.indexes[&from], index));
                return (!cut).then_some(Input::Direct(payload));
            }
            Task::Timer if node.timer == Some(self.now) => {
                node.timer = None;
                node.groups.handle_timeout(now);
                if node.groups.poll_timeout().is_some_and(|due| due <= now) {
                    node.groups.handle_timeout(now);
                }
                let again = node.groups.poll_timeout().filter(|&due| due <= now && !due.is_zero());
                assert_eq!(again, None, "a timer that doesn't move would spin the driver");
            }
            Task::Beacon => {
                for other in self.living() {
                    if !self.links.cuts.contains(&(other, index)) {
                        let id = self.nodes[other].id;
                        self.nodes[index].groups.handle_neighbour(now, id);
                    }
                }
                self.schedule(self.now + BEACON, index, Task::Beacon);
            }
            Task::Timer | Task::Attend => {}
        }
        None
    }

    fn set_timer(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        let Some(due) = node.groups.poll_timeout() else { return };
        let wait = due.saturating_sub(node.clock(self.now)) * 1000 / node.clock_rate;
        let at = self.now + wait + Duration::from_micros(1);
        if node.timer.is_none_or(|timer| at < timer || timer <= self.now) {
            node.timer = Some(at);
            self.schedule(at, index, Task::Timer);
        }
    }

    fn transmit(&mut self, from: usize) {
        while let Some(transmit) = self.nodes[from].groups.poll_transmit() {
            let packet = transmit.packet;
            assert!(packet.len() <= MAX_PACKET);
            self.nodes[from].sent.add(&packet);
            if packet[0] == 2 {
                self.last_commit = self.now;
            }
            for member in transmit.to.members() {
                let Some(&to) = self.indexes.get(member) else { continue };
                let blocked = self.links.cuts.contains(&(from, to))
                    || self.links.narrow.contains(&to) && packet.len() > 1100;
                for _ in 0..1 + u8::from(self.rng.f64() < self.links.repeats) {
                    if !blocked && self.rng.f64() >= self.links.loss {
                        let straggles = self.rng.f64() < self.links.stragglers;
                        let extra =
                            self.up_to(if straggles { 2 * SECOND } else { self.links.jitter });
                        let task = Task::Packet(self.nodes[from].id, packet.clone());
                        self.schedule(self.now + self.links.delay + extra, to, task);
                    }
                }
            }
        }
    }

    /// Picks this run's fault rates.
    pub fn roughen(&mut self) {
        let mut pick = |choices: &[f64]| choices[self.rng.usize(..choices.len())];
        self.links = Links {
            delay: MS.mul_f64(pick(&[0.1, 0.3, 1.0, 3.0])),
            jitter: MS.mul_f64(pick(&[0.01, 0.3, 3.0])),
            loss: pick(&[0.0, 0.01, 0.1, 0.1, 0.3]),
            repeats: pick(&[0.0, 0.02, 0.3]),
            stragglers: pick(&[0.0, 0.0, 0.02]),
            ..Links::default()
        };
    }

    /// Does one bad thing, or undoes some. A member that goes is replaced only by the caller.
    pub fn strike(&mut self) {
        let mut living = self.living();
        self.rng.shuffle(&mut living);
        let (Some(&victim), Some(&other)) = (living.first(), living.last()) else { return };
        let until = self.now + self.up_to(1500 * MS);
        match self.rng.u8(..14) {
            0..3 => {
                let size = self.rng.usize(1..=living.len().div_ceil(2));
                self.partition(&living[..size]);
            }
            3 => _ = self.links.cuts.insert((victim, other)),
            4 => self.links.cuts.extend(living.iter().map(|&node| (node, victim))),
            5 => self.links.cuts.extend(living.iter().map(|&node| (victim, node))),
            6 => self.nodes[victim].paused_until = until,
            7 => self.nodes[victim].alive = false,
            8 => self.leave(victim),
            9 => self.nodes[victim].reads_from = until,
            10 => _ = self.links.narrow.insert(victim),
            _ => self.links.cuts.clear(),
        }
    }

    pub fn heal(&mut self) {
        self.links =
            Links { delay: self.links.delay, jitter: self.links.jitter, ..Links::default() };
    }
}
