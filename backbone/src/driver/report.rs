//! Keeps the application and the admin told: events, status and the log.

use super::{Address, Driver};
use crate::frame::Profile;
use crate::peers::Peer;
use crate::seal::MAX_DATAGRAM;
use crate::{Event, MAX_MEMBERS, Member, MemberId, Problem, Route, lock};
use std::time::Duration;

impl Driver {
    pub(super) fn meet_neighbours(&mut self, now: Duration) {
        for neighbour in self.peers.neighbours(now) {
            let members = self.groups.ring().members();
            if members.len() == MAX_MEMBERS && !members.contains(&neighbour) {
                let address = self.peers.known[&neighbour].address;
                self.shared.warnings.raise(Problem::RingFull, Some(address), || {
                    format!(
                        "{address} cannot join, since a ring holds at most {MAX_MEMBERS} members"
                    )
                });
            }
            self.groups.handle_neighbour(now, neighbour);
        }
    }

    pub(super) fn report(&mut self) {
        // Status comes first, so that whoever reads an event finds it there too.
        let statistics = self.groups.statistics();
        let mut status = lock(&self.shared.status);
        let before = std::mem::replace(&mut status.ring, statistics);
        status.counters = self.writer.counters;
        drop(status);
        let new_view = before.views != statistics.views;
        if std::mem::take(&mut self.peers.changed) || new_view {
            self.report_members();
        }
        if before.withdrawals != statistics.withdrawals {
            self.shared.warnings.raise(Problem::Withdrawn, None, || {
                "this member could not keep up with the ring, and left it until it has caught up. \
                 Check its disk and its load."
                    .into()
            });
        }
        if before.stuck_members != statistics.stuck_members
            && let Some(peer) = statistics.last_stuck.and_then(|id| self.peers.known.get(&id))
        {
            self.shared.warnings.raise(Problem::NarrowPath, Some(peer.address), || {
                format!(
                    "{} gets the token but not the messages, and is left out of the ring for a \
                     while. Check that every link, tunnel and firewall on the way passes UDP \
                     datagrams of {MAX_DATAGRAM} bytes (an MTU of 1,280).",
                    peer.describe()
                )
            });
        }
        let (events, mut live) =
            (self.shared.events.clone(), std::mem::take(&mut self.arrived_live));
        self.writer.counters.live_dropped += events.fill(|| self.next_event(), &mut live);
        self.arrived_live = live;
        events.announce();
    }

    fn next_event(&mut self) -> Option<Event> {
        if let Some(event) =
            std::iter::from_fn(|| self.groups.poll_event()).find_map(Event::from_group)
        {
            if let Event::View(view) = &event {
                self.reported_profiles.retain(|member, _| !view.left.contains(member));
                self.profiles_pending = true;
            }
            return Some(event);
        }
        if !self.profiles_pending {
            return None;
        }
        let unreported = self.groups.ring().members().iter().find_map(|&member| {
            let profile = self.profile(member)?;
            let reported = self.reported_profiles.get(&member) == Some(&profile.version);
            (!reported).then(|| (member, profile.clone()))
        });
        self.profiles_pending = unreported.is_some();
        let (member, Profile { version, name, about }) = unreported?;
        self.reported_profiles.insert(member, version);
        Some(Event::Profile { member, name, about })
    }

    fn profile(&self, member: MemberId) -> Option<&Profile> {
        if member == self.shared.me {
            Some(&self.peers.profile)
        } else {
            self.peers.known.get(&member)?.profile.as_ref()
        }
    }

    fn report_members(&mut self) {
        (self.plan, self.profiles_pending) = (None, true);
        let (me, known) = (self.shared.me, &self.peers.known);
        let mut hosts = known.values().map(|peer| peer.address.ip());
        self.shares_host = hosts.any(|ip| ip.is_loopback() || self.own_addresses.contains(&ip));
        let address =
            |peer: &Peer| Address { address: peer.address, narrow: peer.path.is_narrow() };
        *lock(&self.shared.addresses) =
            known.iter().map(|(&id, peer)| (id, address(peer))).collect();

        let ring = self.groups.ring();
        let others: Vec<_> =
            ring.members().iter().copied().filter(|&member| member != me).collect();
        let legs = self.plan(&others, 1);
        let describe = |&id: &MemberId| {
            let leg = legs.iter().find(|leg| leg.members().contains(&id));
            let address = known.get(&id).map(|peer| peer.address);
            Member {
                id,
                name: self.profile(id).map_or_else(|| id.to_string(), |it| it.name.clone()),
                about: self.profile(id).map(|profile| profile.about.clone()).unwrap_or_default(),
                address: if id == me { Some(self.writer.sockets.address) } else { address },
                route: leg.map_or(Route::Local, |leg| leg.route()),
            }
        };
        let members: Vec<_> = ring.members().iter().map(describe).collect();
        let mut status = lock(&self.shared.status);
        status.view = ring.view();
        let before = std::mem::replace(&mut status.members, members.clone());
        drop(status);
        log_changes(&before, &members);
    }
}

fn log_changes(before: &[Member], after: &[Member]) {
    for Member { id, name, route, .. } in after.iter().filter(|it| it.route != Route::Local) {
        match before.iter().find(|old| old.id == *id) {
            None => tracing::info!("{name:?} joined the ring ({} members)", after.len()),
            Some(old) if old.route != *route => {
                tracing::info!("the route to {name:?} is now {route}")
            }
            Some(_) => {}
        }
    }
    for gone in before.iter().filter(|old| after.iter().all(|new| new.id != old.id)) {
        tracing::info!("{:?} left the ring ({} members)", gone.name, after.len());
    }
}
