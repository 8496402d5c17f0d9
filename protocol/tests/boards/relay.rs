//! A simulated relay: a hub and a ring member, joined as the real driver joins them.

use crate::disk::Disk;
use bytes::Bytes;
use protocol::board::Millis;
use protocol::group::{self, Groups};
use protocol::ring::{self, MemberId, Order};
use protocol::session::hub::{Batch, Hub, Limits, Origin, Outgoing, TICK_MS};
use std::sync::Arc;
use std::time::Duration;

const GROUP: &str = "boards";

#[derive(Clone)]
pub enum Packet {
    Beacon,
    Ring(Bytes),
    Live(Vec<u8>),
    Transfer(Vec<u8>),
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
    pub disk_fails_until: Millis,
    pub disk_has_failed: bool,
    pub is_edge: bool,
}

pub struct Process {
    pub id: u64,
    pub hub: Hub<Disk>,
    groups: Groups,
    /// The other members of its view.
    pub others: Vec<u64>,
    /// When it last had nobody else in its view.
    pub alone_at: Millis,
    writing: Option<(Arc<Batch>, Millis)>,
    ticked_at: Millis,
}

impl Relay {
    pub fn wall_clock(&self, now: Millis) -> Millis {
        (crate::world::EPOCH + now).saturating_add_signed(self.clock_error)
    }

    pub fn start(&mut self, now: Millis, id: u64, clustered: bool) {
        let wall_clock = self.wall_clock(now);
        let mut hub =
            Hub::new(self.disk.clone(), Origin(id), Limits::default(), wall_clock).unwrap();
        if clustered {
            hub.join_cluster(id.to_string(), Some(format!("http://{id}")));
        }
        if self.is_edge {
            hub.become_edge();
        }
        let mut groups =
            Groups::new(MemberId(id), ring::Config::default(), Duration::from_millis(now));
        groups.join(GROUP).unwrap();
        let others = Vec::new();
        self.process =
            Some(Process { id, hub, groups, others, alone_at: now, writing: None, ticked_at: now });
    }

    /// Its process, with the time set, unless it is down or paused.
    pub fn running(&mut self, now: Millis) -> Option<&mut Process> {
        let wall_clock = self.wall_clock(now);
        let process = self.process.as_mut().filter(|_| now >= self.paused_until)?;
        process.hub.set_time(wall_clock);
        Some(process)
    }

    pub fn step_disk(&mut self, now: Millis, delay: Millis) {
        let (disk, failing) = (self.disk.clone(), now < self.disk_fails_until);
        self.disk_has_failed |= failing;
        let Some(process) = self.running(now) else { return };
        if failing && process.writing.is_some() {
            process.hub.handle_write_failure("the disk is full");
        } else if let Some((batch, _)) = process.writing.take_if(|(_, done_at)| *done_at <= now) {
            disk.write(&batch);
            process.hub.handle_durable(batch.number);
        }
        if let Some(batch) = process.hub.poll_batch() {
            process.writing = Some((batch, now + delay));
        }
    }
}

impl Process {
    pub fn has_unsynced_writes(&self) -> bool {
        self.writing.is_some()
    }

    pub fn receive(&mut self, now: Millis, from: u64, packet: Packet) {
        let now = Duration::from_millis(now);
        match packet {
            Packet::Beacon => self.groups.handle_neighbour(now, MemberId(from)),
            Packet::Ring(packet) => self.groups.handle_packet(now, MemberId(from), packet).unwrap(),
            Packet::Live(bytes) | Packet::Transfer(bytes) => {
                self.hub.handle_peer(Some(from), &bytes)
            }
        }
    }

    /// Runs its timers, and gives what it sends to whom.
    pub fn step(&mut self, now: Millis) -> Vec<(u64, Packet)> {
        if now - self.ticked_at >= TICK_MS {
            self.ticked_at = now;
            self.hub.tick();
        }
        let mut sent = Vec::new();
        let mut ring_has_room = true;
        while let Some(outgoing) = self.hub.poll_peer(ring_has_room) {
            match outgoing {
                Outgoing::Ordered { safe, bytes } => {
                    let order = if safe { Order::Safe } else { Order::Agreed };
                    if self.groups.send(GROUP, &bytes, order).is_err() {
                        self.hub.defer_ordered(safe, bytes);
                        ring_has_room = false;
                    }
                }
                Outgoing::Live { to, bytes } => {
                    sent.extend(to.into_iter().map(|to| (to, Packet::Live(bytes.clone()))));
                }
                Outgoing::Transfer { to, bytes } => sent.push((to, Packet::Transfer(bytes))),
                Outgoing::Supply { to, bytes } => {
                    sent.push((to, Packet::Transfer(bytes)));
                    self.hub.handle_supply_sent(to, true);
                }
            }
        }
        if self.groups.poll_timeout().is_some_and(|due| due <= Duration::from_millis(now)) {
            self.groups.handle_timeout(Duration::from_millis(now));
        }
        while let Some(transmit) = self.groups.poll_transmit() {
            let members = transmit.to.members().iter().filter(|member| member.0 != self.id);
            sent.extend(members.map(|to| (to.0, Packet::Ring(transmit.packet.clone()))));
        }
        self.alone_at = if self.others.is_empty() { now } else { self.alone_at };
        while let Some(event) = self.groups.poll_event() {
            match event {
                group::Event::Group(view) => {
                    self.others =
                        view.members.iter().map(|m| m.0).filter(|&m| m != self.id).collect();
                    self.alone_at = if self.others.is_empty() { now } else { self.alone_at };
                    self.hub.handle_view(&self.others);
                }
                group::Event::Message(message) => {
                    let from = Some(message.sender.0).filter(|&from| from != self.id);
                    self.hub.handle_peer(from, &message.payload);
                }
                _ => {}
            }
        }
        sent
    }
}
