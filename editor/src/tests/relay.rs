//! A stand-in for a relay. It never sends a region, so a person holds only what they made, asked
//! for, or were sent by the test: the hardest case for the editor.

use super::*;
use client::Event;
use protocol::session::Answer;
use protocol::session::{Claim, Query, Seat, ToClient, ToRelay};
use protocol::wire;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Relay {
    objects: BTreeMap<ObjectId, Object>,
    pub claims: BTreeMap<Seat, Claim>,
    pub live_updates: usize,
    seats: u32,
}

pub fn deliver(to: &mut Person, message: &ToClient) {
    to.client.handle_frame(&wire::encode(message));
}

impl Relay {
    pub fn admit(&mut self, name: &str) -> Person {
        let mut person = Person::named(name);
        self.seats += 1;
        person.client.handle_connected();
        let welcome = ToClient::Welcome { seat: Seat(self.seats), time: person.now };
        deliver(&mut person, &welcome);
        person
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[&id]
    }

    pub fn send(&self, to: &mut Person, ids: &[ObjectId]) {
        deliver(
            to,
            &ToClient::Objects { objects: ids.iter().map(|id| self.objects[id].clone()).collect() },
        );
        to.wait(16);
    }

    pub fn send_claims(&self, to: &mut Person) {
        self.claims
            .values()
            .for_each(|claim| deliver(to, &ToClient::Claimed { claim: claim.clone() }));
        to.wait(16);
    }

    /// Takes a person's edits and answers their questions, until they have no more to say.
    pub fn serve(&mut self, person: &mut Person) {
        while let Some(frame) = person.client.poll_transmit() {
            let mut frame = &frame[..];
            while !frame.is_empty() {
                self.handle(person, wire::decode_next(&mut frame).unwrap());
            }
            while let Some(event) = person.client.poll_event() {
                if let Event::Answer { number, answer } = event {
                    person.editor.handle_answer(&mut person.client, person.now, number, &answer);
                }
            }
        }
    }

    fn handle(&mut self, from: &mut Person, message: ToRelay) {
        match message {
            ToRelay::Edit { number, objects, .. } => {
                for patch in objects {
                    let held = self.objects.entry(patch.id()).or_insert_with(|| patch.clone());
                    *held = held.merge(&patch).object;
                }
                deliver(from, &ToClient::Saved { numbers: vec![number] });
            }
            ToRelay::Ask { number, query } => {
                let found =
                    self.objects.values().filter(|object| match (&query, object.bounds()) {
                        (Query::Objects { ids }, Some(_)) => ids.contains(&object.id()),
                        (Query::Linked { ids }, Some(_)) => {
                            object.references().iter().any(|id| ids.contains(id))
                        }
                        (Query::Within { area }, Some(bounds)) => area.intersects(bounds),
                        (Query::Extent, Some(_)) => true,
                        _ => false,
                    });
                let objects: Vec<_> = found.cloned().collect();
                let answer = if query == Query::Extent {
                    let bounds = objects.iter().filter_map(Object::bounds).reduce(Bounds::union);
                    Answer::Extent { bounds, patches: Vec::new() }
                } else {
                    let ids = objects.iter().map(Object::id).collect();
                    deliver(from, &ToClient::Objects { objects });
                    Answer::Objects { ids, complete: true }
                };
                deliver(from, &ToClient::Answer { number, answer });
            }
            ToRelay::Claim { objects, .. } => {
                let (seat, name) = (from.client.seat().unwrap(), from.client.config().name.clone());
                self.claims.insert(seat, Claim { seat, name, objects });
            }
            ToRelay::Live { .. } => self.live_updates += 1,
            _ => {}
        }
    }
}
