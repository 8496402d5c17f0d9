//! What comes over UDP: the seal, the frames inside it, and the packets of the ring and its groups.

use crate::frame::{Control, Hello, LIVE, PIECE};
use crate::live::Live;
use crate::pieces::Pieces;
use crate::seal::Sealer;
use crate::{joined, packets};
use bytes::Bytes;
use protocol::group::Groups;
use protocol::ring::{self, MemberId, Order};
use std::time::Duration;

pub const MAX_LIVE: usize = 16 << 10;
const ME: MemberId = MemberId(1);
const OTHER: MemberId = MemberId(2);
const STEP: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Config {
    pub key: Key,
    pub second_key: Option<Key>,
}

#[derive(Default)]
pub struct Key;

impl Key {
    pub fn derive(&self, _: &str) -> [u8; 32] {
        [7; 32]
    }

    pub fn fingerprint(&self) -> [u8; 4] {
        [7; 4]
    }
}

/// Each packet is tried as a sealed datagram, and as the frame inside one.
pub fn datagram(bytes: &[u8]) -> bool {
    let (sealer, mut live) = (Sealer::new(ME, &Config::default()), Live::default());
    let mut pieces = Pieces::default();
    let understood = |packet: &&[u8]| match packet {
        [LIVE, piece @ ..] => live.receive(ME, OTHER, piece).is_some(),
        [PIECE, piece @ ..] => pieces.receive(OTHER, piece).is_some(),
        _ => Control::decode(packet).is_some() || sealer.open(&mut packet.to_vec()).is_ok(),
    };
    packets(bytes).filter(understood).count() > 0
}

pub fn datagram_seeds() -> Vec<Vec<u8>> {
    let hello = Control::Hello(Hello { hears: vec![ME], ..Hello::default() }).encode();
    let introductions = Control::Introductions(vec![(ME, ([127, 0, 0, 1], 7420).into())]).encode();
    let mut sealed = Vec::new();
    Sealer::new(OTHER, &Config::default()).seal(Some(ME), &[&hello], &mut sealed);
    let live = Live::default().cut(&[ME], &[5; 1500]);
    let pieces = Pieces::default().cut(&live[0]);
    vec![joined([hello]), joined([introductions]), joined([sealed]), joined(live), joined(pieces)]
}

fn member(me: MemberId, other: MemberId) -> Groups {
    let mut member = Groups::new(me, ring::Config::default(), Duration::ZERO);
    member.handle_neighbour(Duration::ZERO, other);
    member.join("group").expect("it has room");
    member
}

/// Lets time pass, and gives what the member sends.
fn step(member: &mut Groups, now: Duration) -> Vec<Bytes> {
    member.handle_timeout(now);
    while member.poll_event().is_some() {}
    std::iter::from_fn(|| Some(member.poll_transmit()?.packet)).collect()
}

/// One member, which hears one packet from another at each step. An empty one is silence.
pub fn ring(bytes: &[u8]) -> bool {
    let (mut me, mut now) = (member(ME, OTHER), Duration::ZERO);
    let mut joined = false;
    for packet in packets(bytes) {
        now += STEP;
        let _ = me.handle_packet(now, OTHER, Bytes::copy_from_slice(packet));
        step(&mut me, now);
        joined |= me.members("group").len() == 2;
    }
    (1..4).for_each(|seconds| drop(step(&mut me, now + Duration::from_secs(seconds))));
    joined
}

/// What a member hears while a ring forms and carries messages.
pub fn ring_seeds() -> Vec<Vec<u8>> {
    let (mut me, mut other) = (member(ME, OTHER), member(OTHER, ME));
    let (mut on_the_way, mut heard) = (std::collections::VecDeque::<Bytes>::new(), Vec::new());
    let mut steps_together = 0;
    for now in (1..4000).map(|count| STEP * count) {
        let packet = on_the_way.pop_front().unwrap_or_default();
        let _ = me.handle_packet(now, OTHER, packet.clone());
        heard.push(packet);
        for packet in step(&mut me, now) {
            other.handle_packet(now, ME, packet).expect("it is well formed");
        }
        steps_together += usize::from(me.members("group").len() == 2);
        match steps_together {
            1 | 9 => {
                let (length, order) = (steps_together * 150, Order::Safe);
                other.send("group", &vec![3; length], order).expect("it has room");
            }
            24 => break,
            _ => {}
        }
        on_the_way.extend(step(&mut other, now));
    }
    vec![joined(heard)]
}
