//! From packets and live messages to datagrams, by the measured routes.

use super::Driver;
use crate::frame::{Control, FORWARD, RING};
use crate::pieces::SHORT_FRAME;
use crate::routes::{self, Leg};
use crate::socket::Target;
use crate::{Event, MemberId};
use bytes::Bytes;
use protocol::ring::Destination;
use std::sync::Arc;
use std::time::Duration;

/// Fewer listeners than this get live messages by unicast, which spares the rest of the LAN.
const LIVE_CROWD: usize = 3;

impl Driver {
    pub(super) fn plan(&self, targets: &[MemberId], crowd: usize) -> Vec<Leg> {
        routes::plan(self.shared.me, targets, crowd, |listener, speaker| {
            self.peers.hears(listener, speaker)
        })
    }

    pub(super) fn send_queued(&mut self, now: Duration) {
        // A run of packets goes down each leg in turn, so that the kernel can take it whole.
        let mut run = Vec::new();
        while let Some(transmit) = self.groups.poll_transmit() {
            match transmit.to {
                Destination::Many(members) => {
                    if self.plan.as_ref().is_none_or(|plan| !Arc::ptr_eq(&plan.0, &members)) {
                        self.send_run(&mut run);
                        self.plan = Some((members.clone(), self.plan(&members, 1)));
                    }
                    run.push(transmit.packet);
                }
                Destination::One(member) => {
                    self.send_run(&mut run);
                    if transmit.packet.len() >= SHORT_FRAME {
                        self.peers.handle_repeat(now, member);
                    }
                    self.send_leg(&Leg::Unicast(member), &[RING], &[transmit.packet]);
                }
            }
        }
        self.send_run(&mut run);
        for (target, control) in std::mem::take(&mut self.peers.outgoing) {
            self.send_control(now, target, &control);
        }
        self.writer.flush();
    }

    fn send_control(&mut self, now: Duration, target: Target, control: &Control) {
        let frame = control.encode();
        if let Control::Probe { .. } = control {
            // By itself: an interface that refuses a long datagram refuses its whole run.
            self.writer.flush();
            self.writer.send(target, &[&frame]);
            return self.writer.flush();
        }
        if let Target::Member(member, _) = target
            && frame.len() > SHORT_FRAME
        {
            self.peers.handle_repeat(now, member);
        }
        self.send_frame(target, &[&frame]);
    }

    fn send_run(&mut self, run: &mut Vec<Bytes>) {
        if !run.is_empty()
            && let Some(plan) = self.plan.take()
        {
            plan.1.iter().for_each(|leg| self.send_leg(leg, &[RING], run));
            self.plan = Some(plan);
            run.clear();
        }
    }

    pub(super) fn send_live(&mut self, mut to: Vec<MemberId>, payload: Bytes) {
        if to.contains(&self.shared.me) {
            self.arrived_live
                .push(Event::Live { sender: self.shared.me, payload: payload.clone() });
        }
        to.retain(|member| self.peers.known.contains_key(member));
        for leg in self.plan(&to, LIVE_CROWD) {
            let frames = self.live.cut(leg.members(), &payload);
            self.send_leg(&leg, &[], &frames);
        }
    }

    fn send_leg(&mut self, leg: &Leg, prefix: &[u8], frames: &[impl AsRef<[u8]>]) {
        let target = match (leg, leg.members()[0]) {
            (Leg::Multicast(_), _) => Target::Multicast { here: self.shares_host },
            (Leg::Forwarded(_) | Leg::Unicast(_), member) => {
                let Some(peer) = self.peers.known.get(&member) else { return };
                Target::Member(member, peer.address)
            }
        };
        let wrapper: &[u8] = if let Leg::Forwarded(_) = leg { &[FORWARD] } else { &[] };
        frames.iter().for_each(|frame| self.send_frame(target, &[wrapper, prefix, frame.as_ref()]));
    }

    fn send_frame(&mut self, target: Target, parts: &[&[u8]]) {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        match target {
            Target::Member(member, _) if length > SHORT_FRAME && self.peers.is_narrow(member) => {
                for piece in self.pieces.cut(&parts.concat()) {
                    self.writer.send(target, &[&piece]);
                }
            }
            _ => self.writer.send(target, parts),
        }
    }
}
