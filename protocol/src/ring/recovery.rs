//! Lets the members that come from one old ring finish it alike, before the new one begins.
//!
//! They send each other, over the new ring, every old entry that one of them may lack. Nothing is
//! delivered until all hold the same entries, so an attempt that fails has changed no history.

use super::circuit::Circuit;
use super::context::Context;
use super::id::Places;
use super::packet::{CommitToken, Content, Entry, Token};
use super::{Event, MemberId, View};
use bytes::Bytes;
use std::collections::BTreeSet;
use std::time::Duration;

pub struct Recovery {
    pub circuit: Circuit,
    /// The members that come from this member's old ring, itself included.
    companions: Vec<MemberId>,
    /// Senders, by their old places, of whose entries none can be missing once all is resent.
    complete_senders: Places,
    safe_through: u64,
    to_resend: BTreeSet<u64>,
    /// Who was given up on while this ring was agreed.
    pub excluded: BTreeSet<MemberId>,
}

impl Recovery {
    pub fn new(circuit: Circuit, old: &Circuit, token: &CommitToken) -> Self {
        let mut recovery = Self {
            circuit,
            companions: Vec::new(),
            complete_senders: Places::default(),
            safe_through: 0,
            to_resend: BTreeSet::new(),
            excluded: BTreeSet::new(),
        };
        let mut all_have = u64::MAX;
        for (member, past) in token.members.iter().zip(&token.pasts) {
            if past.view == old.view
                && let Ok(place) = old.members.binary_search(member)
            {
                recovery.companions.push(*member);
                recovery.complete_senders.set(place, true);
                recovery.complete_senders = recovery.complete_senders.union(past.owed);
                recovery.safe_through = recovery.safe_through.max(past.safe_through);
                all_have = all_have.min(past.received_through);
            }
        }
        if recovery.companions.len() > 1 {
            recovery.to_resend = old.log.after(all_have).map(|entry| entry.sequence).collect();
        }
        recovery
    }

    pub fn handle_entry(
        &mut self,
        now: Duration,
        cx: &mut Context,
        old: &mut Circuit,
        entry: Entry,
    ) {
        let sender = self.circuit.members.get(usize::from(entry.sender));
        let ours = entry.content == Content::Recovered
            && sender.is_some_and(|sender| self.companions.contains(sender));
        let payload = entry.payload.clone();
        if self.circuit.handle_entry(now, cx, entry)
            && ours
            && let Ok(recovered) = Entry::decode(payload)
        {
            self.to_resend.remove(&recovered.sequence);
            old.log.insert(recovered);
        }
    }

    /// Does this member's part. Returns whether every member has now recovered.
    ///
    /// Once this member has recovered, another may install the view and deliver on that promise.
    /// So `owed` keeps the promise, in case this member never hears the end.
    pub fn visit(
        &mut self,
        cx: &mut Context,
        old: &Circuit,
        owed: &mut Places,
        token: &mut Token,
    ) -> bool {
        let (size, place) = (self.circuit.members.len(), self.circuit.place);
        for _ in 0..self.circuit.allowance(cx, token) {
            let next = self.to_resend.pop_first().and_then(|sequence| old.log.get(sequence));
            let Some(entry) = next else { break };
            let mut payload = Vec::new();
            if entry.content == Content::Recovered {
                // Every member had it before the old view began, so only its number matters.
                Entry { payload: Bytes::new(), ..entry.clone() }.put(&mut payload);
            } else {
                entry.put(&mut payload);
            }
            cx.statistics.packets_recovered += 1;
            self.circuit.send(cx, token, Content::Recovered, payload.into());
        }
        token.resent.set(place, self.to_resend.is_empty());
        if token.resent.len() == size && self.circuit.log.received_through() >= token.sequence {
            token.recovered.set(place, true);
            *owed = self.complete_senders;
        }
        token.recovered.len() == size
    }

    /// Delivers the rest of the old view, and announces the new one.
    pub fn finish(self, cx: &mut Context, old: &mut Circuit) -> Circuit {
        old.log.mark_safe(self.safe_through);
        old.deliver(cx);
        cx.inbox.push(Event::Transition(self.companions.clone()));
        for entry in old.log.undelivered() {
            // Past a hole, a message may depend on the lost one, unless its sender is here: a
            // sender has everything that it had delivered.
            let before_hole = entry.sequence <= old.log.received_through();
            let sender = usize::from(entry.sender);
            if before_hole || sender < old.members.len() && self.complete_senders.contains(sender) {
                cx.inbox.unpack(old.view, &old.members, entry);
            }
        }
        let strangers = |members: &[MemberId]| {
            members.iter().copied().filter(|member| !self.companions.contains(member)).collect()
        };
        cx.inbox.push(Event::View(View {
            id: self.circuit.view,
            members: self.circuit.members.clone(),
            joined: strangers(&self.circuit.members),
            left: strangers(&old.members),
        }));
        self.circuit
    }
}
