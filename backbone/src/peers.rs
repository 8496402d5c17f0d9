//! Who else is out there: finds members, proves that they are alive, and tests the paths to them.
//!
//! A sender is a stranger until it echoes a recent challenge in a datagram sealed for this run of
//! this member. No recording can do that. Only then does it get a replay window, starting at that
//! datagram, and only then is anything else of its own believed. This module does no I/O.

use crate::contacts::{Contacts, PATIENCE};
use crate::frame::{Control, Hello, Profile};
use crate::path::Path;
use crate::replay::ReplayWindow;
use crate::seal::{MAX_DATAGRAM, Opened};
use crate::socket::Target;
use crate::warnings::{Problem, Warnings};
use crate::{MAX_ABOUT, MAX_NAME, MemberId};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

/// More than a ring holds, since restarted members linger and full rings have neighbours.
pub const MAX_PEERS: usize = 96;
pub const INTRODUCTIONS_PER_FRAME: usize = 16;
/// Beacons go out each tick, and hellos each second tick.
const TICK: Duration = Duration::from_millis(500);
/// Lets a burst of news go out as one. It counts for each peer, since each is sent a hello.
const SETTLE: Duration = Duration::from_millis(8);
/// Three beacons in a row must be lost.
const MULTICAST_SILENCE: Duration = Duration::from_millis(1750);
const IN_TOUCH: Duration = Duration::from_secs(3);
const FORGET: Duration = Duration::from_secs(15);
const CHALLENGE_LIFE: Duration = Duration::from_secs(3);
/// Bounds what a flood of recorded datagrams can make this member send.
const ANSWERS_PER_TICK: u32 = 256;
const CLOCK_TOLERANCE_SECONDS: u64 = 30;

pub struct Peers {
    me: MemberId,
    multicasts: bool,
    pub profile: Profile,
    pub known: BTreeMap<MemberId, Peer>,
    pub contacts: Contacts,
    /// Where beacons come from that no answer follows, with when first and last.
    strangers: BTreeMap<SocketAddr, (Duration, Duration)>,
    pub outgoing: Vec<(Target, Control)>,
    /// Whether an address, a route or a profile has changed.
    pub changed: bool,
    /// Whether a piece of a frame has arrived since the last tick.
    pub got_piece: bool,
    warnings: Warnings,
    ticks: u64,
    tick_at: Duration,
    has_news: bool,
    answers_left: u32,
}

pub struct Peer {
    pub address: SocketAddr,
    pub profile: Option<Profile>,
    /// Whose multicast it hears.
    pub hears: Vec<MemberId>,
    pub path: Path,
    window: ReplayWindow,
    /// The counter of its latest hello, which an overtaken one must not undo.
    hello_counter: u64,
    knows_me: bool,
    multicasts: bool,
    met_at: Duration,
    heard_at: Duration,
    multicast_heard_at: Duration,
    multicast_arrives: bool,
}

impl Peer {
    fn in_touch(&self, now: Duration) -> bool {
        now < self.heard_at + IN_TOUCH
    }

    pub fn describe(&self) -> String {
        match &self.profile {
            Some(profile) => format!("{:?} at {}", profile.name, self.address),
            None => self.address.to_string(),
        }
    }
}

impl Peers {
    pub fn new(me: MemberId, profile: Profile, multicasts: bool, warnings: Warnings) -> Self {
        Self {
            me,
            multicasts,
            profile,
            known: BTreeMap::new(),
            contacts: Contacts::default(),
            strangers: BTreeMap::new(),
            outgoing: Vec::new(),
            changed: true,
            got_piece: false,
            warnings,
            ticks: 0,
            tick_at: Duration::ZERO,
            has_news: true,
            answers_left: ANSWERS_PER_TICK,
        }
    }

    /// Whether multicast can serve. It can't where either member needs its frames cut.
    pub fn hears(&self, listener: MemberId, speaker: MemberId) -> bool {
        self.known.get(&listener).is_some_and(|peer| peer.hears.contains(&speaker))
            && !self.is_narrow(listener)
            && !self.is_narrow(speaker)
    }

    pub fn is_narrow(&self, member: MemberId) -> bool {
        self.known.get(&member).is_some_and(|peer| peer.path.is_narrow())
    }

    /// Notes a long frame for one member, of a kind that is sent again when it is lost.
    pub fn handle_repeat(&mut self, now: Duration, member: MemberId) {
        if let Some(peer) = self.known.get_mut(&member)
            && peer.path.handle_repeat(now)
        {
            let target = Target::Member(member, peer.address);
            self.outgoing.extend([false, true].map(|long| (target, Control::Probe { long })));
        }
    }

    /// Members that the ring may merge with.
    pub fn neighbours(&self, now: Duration) -> impl Iterator<Item = MemberId> {
        let ready =
            move |peer: &Peer| peer.knows_me && peer.profile.is_some() && peer.in_touch(now);
        self.known.iter().filter(move |(_, peer)| ready(peer)).map(|(&id, _)| id)
    }

    /// Brings the next tick forward, with hellos for everyone.
    pub fn spread_news(&mut self, now: Duration) {
        (self.has_news, self.changed) = (true, true);
        self.tick_at = self.tick_at.min(now + SETTLE * (1 + self.known.len() as u32));
    }

    /// Returns whether the datagram is fresh, and from a member known to be alive.
    pub fn admit(&mut self, now: Duration, datagram: &Opened, by_multicast: bool) -> bool {
        let Some(peer) = self.known.get_mut(&datagram.sender) else { return false };
        if !peer.window.accept(datagram.counter) {
            return false;
        }
        if by_multicast {
            peer.multicast_heard_at = now;
            if !std::mem::replace(&mut peer.multicast_arrives, true) {
                self.spread_news(now);
            }
        } else {
            peer.heard_at = now;
        }
        true
    }

    /// Handles a datagram whose sender isn't known. Returns whether it was more than noise.
    pub fn handle_stranger(
        &mut self,
        now: Duration,
        source: SocketAddr,
        datagram: &Opened,
    ) -> bool {
        let id = datagram.sender;
        let answer = match Control::decode(datagram.frame) {
            Some(Control::Hello(hello)) => {
                let age = hello.echo.and_then(|echo| now.checked_sub(Duration::from_micros(echo)));
                if datagram.addressed && age.is_some_and(|age| age < CHALLENGE_LIFE) {
                    self.meet(now, source, datagram, hello);
                    return true;
                }
                Control::Hello(self.hello(now, None, Some(hello.challenge)))
            }
            Some(Control::Beacon) => {
                if self.strangers.len() < MAX_PEERS {
                    self.strangers.entry(source).or_insert((now, now)).1 = now;
                }
                Control::Hello(self.hello(now, None, None))
            }
            Some(Control::Query) => Control::Profile(self.profile.clone()),
            _ => return false,
        };
        self.answer(Target::Member(id, source), answer);
        true
    }

    fn answer(&mut self, target: Target, control: Control) {
        if let Some(left) = self.answers_left.checked_sub(1) {
            self.answers_left = left;
            self.outgoing.push((target, control));
        }
    }

    fn meet(&mut self, now: Duration, address: SocketAddr, datagram: &Opened, hello: Hello) {
        // Whoever was at this address has been restarted.
        self.known.retain(|_, peer| peer.address != address);
        if self.known.len() == MAX_PEERS {
            return;
        }
        let peer = Peer {
            address,
            profile: None,
            hears: Vec::new(),
            path: Path::default(),
            window: ReplayWindow::after(datagram.counter),
            hello_counter: 0,
            knows_me: false,
            multicasts: false,
            met_at: now,
            heard_at: now,
            multicast_heard_at: now,
            multicast_arrives: false,
        };
        self.known.insert(datagram.sender, peer);
        self.strangers.remove(&address);
        self.handle_control(now, address, datagram, Control::Hello(hello));
        self.spread_news(now);
    }

    /// Handles a frame that [`Self::admit`] let in.
    pub fn handle_control(
        &mut self,
        now: Duration,
        source: SocketAddr,
        datagram: &Opened,
        control: Control,
    ) {
        match control {
            Control::Hello(hello) => self.handle_hello(now, source, datagram, hello),
            Control::Profile(profile) => {
                if let Some(peer) = self.known.get_mut(&datagram.sender)
                    && peer.profile.as_ref().is_none_or(|old| old.version < profile.version)
                    && (profile.name.len() <= MAX_NAME && profile.about.len() <= MAX_ABOUT)
                {
                    peer.profile = Some(profile);
                    self.spread_news(now);
                }
            }
            Control::Introductions(members) => {
                for (id, address) in members {
                    // A loopback address means something only on the host that it came from.
                    let reachable = !address.ip().is_loopback() || source.ip().is_loopback();
                    if reachable && id != self.me && !self.known.contains_key(&id) {
                        let hello = Control::Hello(self.hello(now, None, None));
                        self.answer(Target::Member(id, address), hello);
                    }
                }
            }
            Control::ProbeRequest => {
                if let Some(peer) = self.known.get_mut(&datagram.sender) {
                    peer.path.requested = true;
                }
            }
            Control::Probe { long } => {
                let target = Target::Member(datagram.sender, source);
                self.outgoing.push((target, Control::ProbeAnswer { long }));
            }
            Control::ProbeAnswer { long } => {
                if let Some(peer) = self.known.get_mut(&datagram.sender) {
                    self.changed |= peer.path.handle_answer(now, long);
                }
            }
            Control::Beacon | Control::Query => {}
        }
    }

    fn handle_hello(&mut self, now: Duration, source: SocketAddr, datagram: &Opened, hello: Hello) {
        let id = datagram.sender;
        let acquaintances = self.acquaintances(now);
        let Some(peer) = self.known.get_mut(&id) else { return };
        if datagram.counter < peer.hello_counter {
            return;
        }
        self.contacts.answered(now, source);
        let address = if datagram.addressed { source } else { peer.address };
        self.changed |= peer.hears != hello.hears || peer.address != address;
        (peer.address, peer.hello_counter) = (address, datagram.counter);
        (peer.hears, peer.multicasts) = (hello.hears, hello.multicasts);
        peer.knows_me |= hello.knows_you;
        let seconds = hello.unix_seconds.abs_diff(unix_seconds());
        if seconds > CLOCK_TOLERANCE_SECONDS {
            self.warnings.raise(Problem::ClockOff, Some(address), || {
                let way = if hello.unix_seconds > unix_seconds() { "ahead of" } else { "behind" };
                let peer = peer.describe();
                format!("the clock of {peer} is {seconds} s {way} this one. Run NTP on both.")
            });
        }
        let target = Target::Member(id, address);
        // Echoes are answered until both know each other. Then they stop.
        if !hello.knows_you || (peer.met_at == now && hello.echo.is_some()) {
            let reply = self.hello(now, self.known.get(&id), Some(hello.challenge));
            self.answer(target, Control::Hello(reply));
        }
        if hello.knows_you && hello.has_profile != Some(self.profile.version) {
            self.outgoing.push((target, Control::Profile(self.profile.clone())));
        }
        if hello.knows_you && hello.acquaintances != acquaintances {
            let others = self.known.iter().filter(|(other, it)| **other != id && it.in_touch(now));
            let others: Vec<_> = others.map(|(&other, peer)| (other, peer.address)).collect();
            let frames = others.chunks(INTRODUCTIONS_PER_FRAME);
            self.outgoing.extend(frames.map(|some| (target, Control::Introductions(some.into()))));
        }
    }

    fn acquaintances(&self, now: Duration) -> u64 {
        let in_touch = self.known.iter().filter(|(_, peer)| peer.in_touch(now));
        in_touch.fold(self.me.0, |sum, (id, _)| sum ^ id.0)
    }

    fn hello(&self, now: Duration, to: Option<&Peer>, echo: Option<u64>) -> Hello {
        let heard = self.known.iter().filter(|(_, peer)| peer.multicast_arrives);
        Hello {
            challenge: now.as_micros() as u64,
            echo,
            knows_you: to.is_some(),
            unix_seconds: unix_seconds(),
            multicasts: self.multicasts,
            hears: heard.map(|(&id, _)| id).collect(),
            has_profile: to.and_then(|peer| peer.profile.as_ref()).map(|profile| profile.version),
            acquaintances: self.acquaintances(now),
        }
    }

    pub fn set_about(&mut self, now: Duration, about: bytes::Bytes) {
        (self.profile.about, self.profile.version) = (about, self.profile.version + 1);
        for (&id, peer) in &self.known {
            self.outgoing
                .push((Target::Member(id, peer.address), Control::Profile(self.profile.clone())));
        }
        self.spread_news(now);
    }

    pub fn tick_at(&self) -> Duration {
        self.tick_at
    }

    /// `ring` lists the members that must not be forgotten.
    pub fn tick(&mut self, now: Duration, ring: &[MemberId]) {
        (self.ticks, self.tick_at, self.answers_left) =
            (self.ticks + 1, now + TICK, ANSWERS_PER_TICK);
        self.expire(now, ring);
        self.review_paths(now);
        if self.multicasts {
            self.outgoing.push((Target::Multicast { here: true }, Control::Beacon));
        }
        if !std::mem::take(&mut self.has_news) && self.ticks % 2 == 1 {
            return;
        }
        for (&id, peer) in &self.known {
            let hello = Control::Hello(self.hello(now, Some(peer), None));
            self.outgoing.push((Target::Member(id, peer.address), hello));
        }
        for address in self.contacts.due(now, self.ticks / 2, &self.warnings) {
            if !self.known.values().any(|peer| peer.address == address && peer.in_touch(now)) {
                let hello = Control::Hello(self.hello(now, None, None));
                self.outgoing.push((Target::Address(address), hello));
            }
        }
    }

    /// Probes narrow paths too, to see them widen, and warns of more than a moment's congestion.
    fn review_paths(&mut self, now: Duration) {
        let got_piece = std::mem::take(&mut self.got_piece);
        for (&id, peer) in self.known.iter().filter(|(_, peer)| peer.in_touch(now)) {
            let target = Target::Member(id, peer.address);
            if got_piece {
                self.outgoing.push((target, Control::ProbeRequest));
            }
            if peer.path.requested || peer.path.is_narrow() {
                self.outgoing.extend([false, true].map(|long| (target, Control::Probe { long })));
            }
            if peer.path.narrow_since().is_some_and(|since| now > since + PATIENCE) {
                self.warnings.raise(Problem::NarrowPath, Some(peer.address), || {
                    format!(
                        "the path to {} drops long UDP datagrams, so it is sent short ones, by \
                         unicast. Check that every link, tunnel and firewall on the way passes \
                         datagrams of {MAX_DATAGRAM} bytes (an MTU of 1,280).",
                        peer.describe()
                    )
                });
            }
        }
    }

    fn expire(&mut self, now: Duration, ring: &[MemberId]) {
        self.known.retain(|id, peer| {
            let keep = now < peer.heard_at + FORGET || ring.contains(id);
            if !keep {
                self.contacts.lose(now, peer.address);
                self.changed = true;
            }
            keep
        });
        for peer in self.known.values_mut() {
            if peer.multicast_arrives && now > peer.multicast_heard_at + MULTICAST_SILENCE {
                peer.multicast_arrives = false;
                self.has_news = true;
            }
            let expected = self.multicasts && peer.multicasts && now < peer.heard_at + 3 * TICK;
            if expected && now > peer.multicast_heard_at + PATIENCE {
                self.warnings.raise(Problem::NoMulticast, Some(peer.address), || {
                    format!(
                        "multicast from {} does not arrive, so unicast is used. That is normal \
                         across a router. On one LAN, check the firewall, and that a switch with \
                         IGMP snooping has a querier.",
                        peer.describe()
                    )
                });
            }
        }
        self.strangers.retain(|_, (_, last)| now < *last + IN_TOUCH);
        for (&address, _) in self.strangers.iter().filter(|(_, it)| it.1 > it.0 + PATIENCE) {
            self.warnings.raise(Problem::BlockedPort, Some(address), || {
                format!(
                    "beacons arrive from {address}, but no answer does. A firewall probably blocks \
                     its UDP port or this member's."
                )
            });
        }
    }
}

fn unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn greeted(now: Duration, addressed: bool, hello: Hello) -> Peers {
        let profile = Profile { version: 0, name: "a".into(), about: "".into() };
        let mut peers = Peers::new(MemberId(1), profile, true, Warnings::default());
        let frame = &Control::Hello(hello).encode();
        let datagram = Opened { sender: MemberId(2), counter: 9, addressed, frame };
        peers.handle_stranger(now, ([127, 0, 0, 1], 9).into(), &datagram);
        peers
    }

    #[test]
    fn only_a_recent_echo_sealed_for_this_member_makes_a_stranger_known() {
        let hello = |echo| Hello { echo, ..Hello::default() };
        assert_eq!(greeted(SECOND, true, hello(Some(0))).known.len(), 1);
        assert!(greeted(SECOND, true, hello(None)).known.is_empty());
        assert!(greeted(SECOND, false, hello(Some(0))).known.is_empty());
        assert!(greeted(5 * SECOND, true, hello(Some(0))).known.is_empty());
        assert!(greeted(SECOND, true, hello(Some(u64::MAX))).known.is_empty());
    }

    #[test]
    fn a_clock_that_is_far_off_is_reported() {
        let hello = |unix_seconds| Hello { echo: Some(0), unix_seconds, ..Hello::default() };
        assert_eq!(greeted(SECOND, true, hello(unix_seconds())).warnings.current(), []);
        let warnings = greeted(SECOND, true, hello(unix_seconds() + 7200)).warnings.current();
        assert_eq!(warnings[0].problem, Problem::ClockOff);
        assert!(warnings[0].text.contains("ahead of this one"), "{warnings:?}");
    }
}
