//! An application that only sends, and writes down all that it does and sees.

use crate::world::{Input, MS, World};
use protocol::group::{Error, Event, GroupName};
use protocol::ring::{MemberId, Order, Position, ViewId};
use std::collections::BTreeSet;
use std::time::Duration;

/// Every member is in this group from its start.
pub const ALL: &str = "all";

/// A sender, and the count of its messages before this one.
pub type MessageId = (MemberId, u64);

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Sent(MessageId),
    Delivered { message: MessageId, group: GroupName, safe: bool, position: Position },
    Group { group: GroupName, members: Vec<MemberId>, position: Position },
    Transition(Vec<MemberId>),
    View { id: ViewId, members: Vec<MemberId>, joined: Vec<MemberId>, left: Vec<MemberId> },
}

#[derive(Clone)]
pub struct History {
    pub member: MemberId,
    pub records: Vec<Record>,
    pub survived: bool,
    pub sent: u64,
    pub groups: BTreeSet<GroupName>,
}

pub struct Cluster {
    pub world: World,
    pub histories: Vec<History>,
}

fn payload(serial: u64, length: usize) -> Vec<u8> {
    let mut payload = vec![0; 8 + length];
    fastrand::Rng::with_seed(serial ^ length as u64).fill(&mut payload);
    payload[..8].copy_from_slice(&serial.to_be_bytes());
    payload
}

impl Cluster {
    pub fn new(world: World, size: usize) -> Self {
        let mut cluster = Self { world, histories: Vec::new() };
        (0..size).for_each(|_| _ = cluster.start());
        cluster
    }

    /// A ring that has formed on a sound network, and fallen idle.
    pub fn formed(seed: u64, size: usize) -> Self {
        let mut cluster = Self::new(World::new(seed), size);
        cluster.settle();
        cluster
    }

    pub fn start(&mut self) -> usize {
        let node = self.world.start();
        let (member, groups) = (self.world.nodes[node].id, BTreeSet::new());
        self.histories.push(History {
            member,
            records: Vec::new(),
            survived: true,
            sent: 0,
            groups,
        });
        self.set_membership(node, ALL, true);
        self.run_for(MS / 100);
        node
    }

    pub fn set_membership(&mut self, node: usize, group: &str, member: bool) {
        let request =
            self.world.call(node, |it, _| if member { it.join(group) } else { it.leave(group) });
        match request {
            Ok(()) if member => _ = self.histories[node].groups.insert(GroupName::new(group)),
            Ok(()) => _ = self.histories[node].groups.remove(group.as_bytes()),
            Err(error) => assert_eq!(error, Error::Full),
        }
    }

    pub fn send(
        &mut self,
        node: usize,
        group: &str,
        length: usize,
        order: Order,
    ) -> Option<MessageId> {
        let history = &mut self.histories[node];
        let message = (history.member, history.sent);
        match self.world.call(node, |it, _| it.send(group, &payload(message.1, length), order)) {
            Ok(()) => {}
            Err(Error::Full) => return None,
            Err(error) => {
                assert!(error == Error::NotJoined && !history.groups.contains(group.as_bytes()));
                return None;
            }
        }
        history.sent += 1;
        history.records.push(Record::Sent(message));
        Some(message)
    }

    pub fn run_for(&mut self, time: Duration) {
        self.world.run_for(time, |_, node, input| {
            let Input::Event(event) = input else { return };
            self.histories[node].records.push(match event {
                Event::Message(it) => {
                    let serial = u64::from_be_bytes(*it.payload.first_chunk().unwrap());
                    assert!(it.payload == payload(serial, it.payload.len() - 8), "it is damaged");
                    let (message, safe) = ((it.sender, serial), it.order == Order::Safe);
                    Record::Delivered { message, group: it.group, safe, position: it.position }
                }
                Event::Group(it) => {
                    Record::Group { group: it.group, members: it.members, position: it.position }
                }
                Event::Transition(members) => Record::Transition(members),
                Event::View(it) => Record::View {
                    id: it.id,
                    members: it.members,
                    joined: it.joined,
                    left: it.left,
                },
                other => panic!("unknown event {other:?}"),
            });
        });
        for (history, node) in self.histories.iter_mut().zip(&self.world.nodes) {
            history.survived = node.alive;
        }
    }

    /// Runs until the condition holds, and returns how long that took.
    #[track_caller]
    pub fn run_until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> Duration {
        let started = self.world.now;
        while !condition(self) {
            let waited = self.world.now - started;
            assert!(waited < Duration::from_secs(90), "it never happened that {what}");
            self.run_for((waited / 100).clamp(MS / 20, 20 * MS));
        }
        self.world.now - started
    }

    /// Runs until the living are on one ring, and have sent and delivered everything.
    #[track_caller]
    pub fn settle(&mut self) {
        // Long enough for stragglers to arrive and for pauses to end.
        let calm = 2100 * MS;
        loop {
            self.run_until("the ring formed and fell idle", Self::is_settled);
            let view =
                self.world.living().first().map(|&it| self.world.nodes[it].groups.ring().view());
            self.run_for(calm);
            let same = |&it: &usize| Some(self.world.nodes[it].groups.ring().view()) == view;
            if self.world.living().iter().all(same) && self.is_settled() {
                return;
            }
            assert!(self.world.now < 200 * calm, "the ring never stays formed");
        }
    }

    fn is_settled(&self) -> bool {
        let living = self.world.living();
        self.world.is_ring(&living)
            && living.iter().all(|&it| self.world.nodes[it].groups.ring().is_flushed())
    }

    pub fn has_delivered(&self, node: usize, wanted: MessageId) -> bool {
        let mut records = self.histories[node].records.iter().rev().take(500);
        records
            .any(|record| matches!(record, Record::Delivered { message, .. } if *message == wanted))
    }

    /// How long a message from the first of these nodes takes to be delivered by them all.
    #[track_caller]
    pub fn time_message(&mut self, nodes: &[usize], order: Order) -> Duration {
        let message = self.send(nodes[0], ALL, 200, order).expect("there is room");
        self.run_until("all delivered", |it| {
            nodes.iter().all(|&node| it.has_delivered(node, message))
        })
    }

    /// How many views this node has seen in which someone had left.
    pub fn losses(&self, node: usize) -> usize {
        let records = self.histories[node].records.iter();
        records.filter(|it| matches!(it, Record::View { left, .. } if !left.is_empty())).count()
    }
}
