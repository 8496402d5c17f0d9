use super::directory::{Directory, without};
use super::record::{self, Claim, Record};
use super::{Delivery, Error, Event, GroupName, GroupView, MAX_GROUPS, MAX_NAME};
use crate::ring::{
    self, BadPacket, Config, MAX_MESSAGE, MemberId, Message, Order, Position, Ring, Statistics,
    Transmit, View,
};
use bytes::Bytes;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

/// One member of a ring, and of any number of groups on it.
pub struct Groups {
    ring: Ring,
    directory: Directory,
    /// The groups that this member will be in once its queued requests are delivered.
    requested: BTreeSet<GroupName>,
    /// The groups that it is in, and since when.
    joined: BTreeMap<GroupName, Duration>,
    /// Who has yet to greet in this view, and what the others have claimed.
    awaited: Vec<MemberId>,
    claims: Vec<(MemberId, Claim)>,
    events: VecDeque<Event>,
    unread: usize,
}

impl Groups {
    /// Starts a ring of this member alone, in no group.
    pub fn new(me: MemberId, config: Config, now: Duration) -> Self {
        let mut groups = Self {
            ring: Ring::start(me, config, now, true),
            directory: Directory::default(),
            requested: BTreeSet::new(),
            joined: BTreeMap::new(),
            awaited: Vec::new(),
            claims: Vec::new(),
            events: VecDeque::new(),
            unread: 0,
        };
        groups.follow_ring(now);
        groups
    }

    /// The ring beneath, for its id, members and state.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// See [`Ring::statistics`].
    pub fn statistics(&self) -> Statistics {
        self.ring.statistics()
    }

    /// A group's members, longest-standing first, as of the latest event, which may be unread.
    pub fn members(&self, group: impl AsRef<[u8]>) -> &[MemberId] {
        self.directory.members(group.as_ref())
    }

    /// Asks to join a group. A view marks the place from which its messages are delivered.
    /// Joining twice changes nothing.
    pub fn join(&mut self, group: impl AsRef<[u8]>) -> Result<(), Error> {
        let group = group.as_ref();
        if group.len() > MAX_NAME {
            return Err(Error::NameTooLong(group.len()));
        }
        if !self.requested.contains(group) {
            if self.requested.len() == MAX_GROUPS {
                return Err(Error::TooManyGroups);
            }
            self.ring.enqueue(record::join(group), Order::Agreed)?;
            self.requested.insert(GroupName::new(group));
        }
        Ok(())
    }

    /// Asks to leave a group. Its messages are delivered until a view without this member.
    pub fn leave(&mut self, group: impl AsRef<[u8]>) -> Result<(), Error> {
        let group = group.as_ref();
        if self.requested.contains(group) {
            self.ring.enqueue(record::leave(group), Order::Agreed)?;
            self.requested.remove(group);
        }
        Ok(())
    }

    /// Queues a message for a group's members, this one included. It may follow
    /// [`join`](Self::join) at once.
    pub fn send(
        &mut self,
        group: impl AsRef<[u8]>,
        payload: &[u8],
        order: Order,
    ) -> Result<(), Error> {
        let group = group.as_ref();
        if payload.len() > MAX_MESSAGE {
            return Err(Error::TooLong(payload.len()));
        }
        if !self.requested.contains(group) {
            return Err(Error::NotJoined);
        }
        Ok(self.ring.enqueue(record::message(group, payload), order)?)
    }

    /// Leaves the ring, and with it every other member's groups. See [`Ring::leave`].
    pub fn leave_ring(&mut self, now: Duration) {
        self.ring.leave(now);
        self.follow_ring(now);
    }

    /// See [`Ring::handle_neighbour`].
    pub fn handle_neighbour(&mut self, now: Duration, member: MemberId) {
        self.ring.handle_neighbour(now, member);
    }

    /// See [`Ring::handle_packet`].
    pub fn handle_packet(
        &mut self,
        now: Duration,
        from: MemberId,
        packet: Bytes,
    ) -> Result<(), BadPacket> {
        self.ring.handle_packet(now, from, packet)?;
        self.follow_ring(now);
        Ok(())
    }

    /// See [`Ring::handle_timeout`].
    pub fn handle_timeout(&mut self, now: Duration) {
        self.ring.handle_timeout(now);
        self.follow_ring(now);
    }

    /// See [`Ring::poll_timeout`].
    pub fn poll_timeout(&self) -> Option<Duration> {
        self.ring.poll_timeout()
    }

    /// See [`Ring::poll_transmit`].
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.ring.poll_transmit()
    }

    /// The next event. Leaving events unread slows every sender on the ring.
    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.events.pop_front()?;
        self.unread -= weight(&event);
        self.ring.set_unread_above(self.unread);
        Some(event)
    }

    /// The ring's events are taken at once, since other members wait for this one's greeting.
    fn follow_ring(&mut self, now: Duration) {
        while let Some(event) = self.ring.take_event() {
            match event {
                ring::Event::Message(message) => self.handle_message(now, message),
                ring::Event::Transition(members) => self.emit(Event::Transition(members)),
                ring::Event::View(view) => self.handle_view(now, view),
            }
        }
        self.ring.set_unread_above(self.unread);
    }

    fn handle_view(&mut self, now: Duration, view: View) {
        let shrunk = self.directory.remove_everywhere(&view.left, Position::start_of(view.id));
        let claim = |(group, &since): (&GroupName, &Duration)| {
            let members = self.directory.members(group.as_bytes());
            Some(Claim {
                group: group.clone(),
                leader: *members.first()?,
                rank: members.iter().position(|&member| member == self.ring.id())? as u8,
                milliseconds_in_group: now.saturating_sub(since).as_millis() as u64,
            })
        };
        let claims: Vec<_> = self.joined.iter().filter_map(claim).collect();
        record::greetings(&claims).for_each(|greeting| self.ring.greet(view.id, greeting));
        self.awaited = view.members.clone();
        self.claims.clear();
        self.emit(Event::View(view));
        self.emit_views(shrunk);
    }

    fn handle_message(&mut self, now: Duration, message: Message) {
        let Message { sender, payload, order, position } = message;
        let mine = sender == self.ring.id();
        match Record::decode(payload) {
            Some(Record::Message { group, payload }) => {
                if let Some((group, _)) = self.joined.get_key_value(&group[..]) {
                    let group = group.clone();
                    self.emit(Event::Message(Delivery { group, sender, payload, order, position }));
                }
            }
            Some(Record::Join(group)) => {
                let mut members = without(self.members(&group), &[sender]);
                members.push(sender);
                if mine {
                    self.joined.insert(group.clone(), now);
                }
                let view = self.directory.set(group, members, position);
                self.emit_views(view);
            }
            Some(Record::Leave(group)) => {
                let members = without(self.members(&group), &[sender]);
                if mine {
                    self.joined.remove(&group);
                }
                let view = self.directory.set(group, members, position);
                self.emit_views(view);
            }
            Some(Record::Greeting { claims, last }) if self.awaited.contains(&sender) => {
                self.claims.extend(claims.into_iter().map(|claim| (sender, claim)));
                self.awaited.retain(|&member| !(last && member == sender));
                if self.awaited.is_empty() {
                    let views = self.directory.rebuild(std::mem::take(&mut self.claims), position);
                    self.emit_views(views);
                    self.ring.end_greetings(position.view());
                }
            }
            // A later version may add kinds of record.
            Some(Record::Greeting { .. }) | None => {}
        }
    }

    fn emit_views(&mut self, views: impl IntoIterator<Item = GroupView>) {
        views.into_iter().for_each(|view| self.emit(Event::Group(view)));
    }

    fn emit(&mut self, event: Event) {
        self.unread += weight(&event);
        self.events.push_back(event);
    }
}

fn weight(event: &Event) -> usize {
    size_of::<Event>() + if let Event::Message(message) = event { message.payload.len() } else { 0 }
}
