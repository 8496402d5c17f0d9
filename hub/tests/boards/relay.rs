//! A simulated relay: a hub and a ring member, joined as the real driver joins them.

use crate::disk::Disk;
use crate::planted::Bug;
use bytes::Bytes;
use hub::{Batch, Full, Hub, Limits, Origin, TICK_MS, Transport, ViewName};
use protocol::board::Millis;
use protocol::group::{self, Groups};
use protocol::ring::{self, MemberId, Order};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

const GROUP: &str = "boards";

#[derive(Clone)]
pub enum Packet {
    Beacon,
    Ring(Bytes),
    Live(Vec<u8>),
    Transfer(Vec<u8>),
    Supply(Vec<u8>),
    /// Tells the sender of a supply whether it arrived.
    SupplyEnded(bool),
}

impl Packet {
    pub fn is_token(&self) -> bool {
        matches!(self, Self::Ring(bytes) if bytes[0] == 1)
    }
}

#[derive(Default)]
pub struct Relay {
    pub disk: Disk,
    pub process: Option<Process>,
    /// Added to the true time to give its wall clock.
    pub clock_error: i64,
    pub paused_until: Millis,
    pub disk_full_until: Millis,
    /// Writes neither finish nor fail.
    pub disk_hangs_until: Millis,
    pub reads_fail_until: Millis,
    /// No transfer reaches it.
    pub port_blocked_until: Millis,
    /// When the scrub will come upon the disk's damage, and when a rebuild will be finished.
    pub scrub_at: Option<Millis>,
    pub rebuilt_at: Option<Millis>,
    /// When it last had a fault or was behind.
    pub unwell_at: Millis,
    pub is_edge: bool,
}

pub struct Process {
    pub id: u64,
    pub hub: Hub<Disk>,
    groups: Groups,
    /// The other members of its view, and since when each has been.
    pub others: BTreeMap<u64, Millis>,
    /// Those of them that are edges.
    pub edges: Vec<u64>,
    /// When it last said that fewer than two keepers count as copies.
    pub short_at: Millis,
    was_short: bool,
    /// When it started, or its store was last rebuilt.
    pub opened_at: Millis,
    pub origin: Origin,
    ignores_newcomers: bool,
    writing: Option<(Arc<Batch>, Millis)>,
    ticked_at: Millis,
}

impl Relay {
    pub fn wall_clock(&self, now: Millis) -> Millis {
        (crate::world::EPOCH + now).saturating_add_signed(self.clock_error)
    }

    pub fn start(&mut self, now: Millis, id: u64, clustered: bool, limits: Limits) {
        let wall_clock = self.wall_clock(now);
        let start = if self.is_edge { Hub::edge } else { Hub::keeper };
        let mut hub = start(self.disk.clone(), Origin(id), limits, wall_clock).unwrap();
        if clustered {
            hub.join_cluster(id.to_string(), Some(format!("http://{id}")));
        }
        let mut groups =
            Groups::new(MemberId(id), ring::Config::default(), Duration::from_millis(now));
        groups.join(GROUP).unwrap();
        self.process = Some(Process {
            id,
            hub,
            groups,
            others: BTreeMap::new(),
            edges: Vec::new(),
            short_at: now,
            was_short: true,
            opened_at: now,
            origin: Origin(id),
            ignores_newcomers: self.disk.has_bug(Bug::IgnoresNewcomers),
            writing: None,
            ticked_at: now,
        });
    }

    pub fn has_fault(&self, now: Millis) -> bool {
        let faults = [self.disk_full_until, self.disk_hangs_until, self.reads_fail_until];
        now < faults.into_iter().fold(self.paused_until.max(self.port_blocked_until), Ord::max)
            || self.disk.is_damaged()
    }

    pub fn end_faults(&mut self) {
        (self.paused_until, self.port_blocked_until) = (0, 0);
        (self.disk_full_until, self.disk_hangs_until, self.reads_fail_until) = (0, 0, 0);
    }

    /// Its process, with the time set, unless it is down or paused.
    pub fn running(&mut self, now: Millis) -> Option<&mut Process> {
        let wall_clock = self.wall_clock(now);
        let process = self.process.as_mut().filter(|_| now >= self.paused_until)?;
        process.hub.set_time(wall_clock);
        Some(process)
    }

    /// Gives the batch that the disk has finished with, if any. The caller writes it.
    pub fn step_disk(&mut self, now: Millis, delay: Millis) -> Option<Arc<Batch>> {
        let (is_full, hangs) = (now < self.disk_full_until, now < self.disk_hangs_until);
        let is_rebuilding = self.rebuilt_at.is_some();
        let process = self.running(now)?;
        if process.writing.is_none() {
            process.writing = Some((process.hub.poll_batch()?, now + delay));
            None
        } else if is_full || is_rebuilding {
            process.hub.handle_write_failure("the disk is full, or is being mended");
            process.note_copies(now);
            None
        } else {
            Some(process.writing.take_if(|(_, done_at)| *done_at <= now && !hangs)?.0)
        }
    }
}

impl Process {
    pub fn has_unsynced_writes(&self) -> bool {
        self.writing.is_some()
    }

    pub fn reopen(&mut self, now: Millis, disk: Disk, origin: Origin) {
        self.hub.reopen(disk, origin).unwrap();
        (self.writing, self.origin, self.opened_at, self.short_at) = (None, origin, now, now);
    }

    /// Goes by what the relay tells its admin, which another check holds against the facts.
    pub fn note_copies(&mut self, now: Millis) {
        let hub = &self.hub;
        let own = !hub.boards().is_edge()
            && hub.boards().trouble().is_none()
            && hub.boards().damage().is_none();
        let others = self.others.len() - self.edges.len();
        self.was_short = others + usize::from(own) < 2 + hub.cluster().warnings().len();
        if self.was_short {
            self.short_at = now;
        }
    }

    pub fn receive(&mut self, now: Millis, from: u64, packet: Packet) {
        let now = Duration::from_millis(now);
        match packet {
            Packet::Beacon => self.groups.handle_neighbour(now, MemberId(from)),
            Packet::Ring(packet) => self.groups.handle_packet(now, MemberId(from), packet).unwrap(),
            Packet::Live(bytes) | Packet::Transfer(bytes) | Packet::Supply(bytes) => {
                self.hub.handle_peer(Some(MemberId(from)), &bytes)
            }
            Packet::SupplyEnded(succeeded) => {
                self.hub.handle_supply_sent(MemberId(from), succeeded)
            }
        }
    }

    /// Runs its timers, and gives what it sends to whom.
    pub fn step(&mut self, now: Millis, is_edge: impl Fn(u64) -> bool) -> Vec<(u64, Packet)> {
        if now - self.ticked_at >= TICK_MS {
            self.ticked_at = now;
            self.hub.tick();
            self.note_copies(now);
        }
        let mut sent = Vec::new();
        // What the ring has no room for is offered again at the next step.
        _ = self.hub.transmit(&mut Network { groups: &mut self.groups, sent: &mut sent });
        if self.groups.poll_timeout().is_some_and(|due| due <= Duration::from_millis(now)) {
            self.groups.handle_timeout(Duration::from_millis(now));
        }
        while let Some(transmit) = self.groups.poll_transmit() {
            let members = transmit.to.members().iter().filter(|member| member.0 != self.id);
            sent.extend(members.map(|to| (to.0, Packet::Ring(transmit.packet.clone()))));
        }
        while let Some(event) = self.groups.poll_event() {
            match event {
                group::Event::Group(view) => {
                    let members = view.members.iter().map(|member| member.0);
                    let others = Vec::from_iter(members.filter(|&member| member != self.id));
                    let since = |other| (other, self.others.get(&other).copied().unwrap_or(now));
                    self.others = others.iter().copied().map(since).collect();
                    self.edges = others.iter().copied().filter(|&other| is_edge(other)).collect();
                    let others: &[_] = if self.ignores_newcomers { &[] } else { &others };
                    let others = Vec::from_iter(others.iter().copied().map(MemberId));
                    self.hub.handle_view(ViewName::at(&view.position), &others);
                }
                group::Event::Message(message) => {
                    let from = Some(message.sender.0).filter(|&from| from != self.id);
                    self.hub.handle_peer(from.map(MemberId), &message.payload);
                }
                _ => {}
            }
            self.note_copies(now);
        }
        if self.was_short {
            self.note_copies(now);
        }
        sent
    }
}

struct Network<'a> {
    groups: &'a mut Groups,
    sent: &'a mut Vec<(u64, Packet)>,
}

impl Transport for Network<'_> {
    fn broadcast(&mut self, order: Order, message: &[u8]) -> Result<(), Full> {
        self.groups.send(GROUP, message, order).map_err(|_| Full)
    }

    fn send_live(&mut self, to: &[MemberId], message: Vec<u8>) {
        self.sent.extend(to.iter().map(|to| (to.0, Packet::Live(message.clone()))));
    }

    fn transfer(&mut self, to: MemberId, message: Vec<u8>) {
        self.sent.push((to.0, Packet::Transfer(message)));
    }

    fn supply(&mut self, to: MemberId, message: Vec<u8>) {
        self.sent.push((to.0, Packet::Supply(message)));
    }
}
