//! What browsers, relays and keepers say to each other, fed to the state machines that hear it.

use crate::drawings::every_kind;
use crate::{joined, packets};
use bytes::Bytes;
use client::{Client, Config, Event, KeptEdit};
use hub::{
    CellSummary, ConnectionId, Entry, Full, Holdings, Hub, Keys, Limits, Origin, Store, Stored,
    Transmit, Transport, Visit,
};
use protocol::board::{BlobId, BoardId, Change, Key, Object, ObjectId, PathPoint, Write};
use protocol::region::{Bounds, Cell, Region};
use protocol::ring::{MemberId, Order};
use protocol::session::{InkStyle, Link, LiveUpdate, Query, ToClient};
use protocol::wire;
use std::ops::Range;

const BOARD: BoardId = BoardId([1; 12]);
const KEYS: Keys = Keys { owner: Key([2; 16]), edit: Key([3; 16]), view: Key([4; 16]) };
const NOW: u64 = 1_800_000_000_000;
const KEEPER: u64 = 2;

/// The hub is never asked for a batch, so it holds everything itself.
struct EmptyDisk;

impl Store for EmptyDisk {
    fn boards_after(&self, _: Option<BoardId>, _: usize) -> Stored<Vec<BoardId>> {
        Ok(Vec::new())
    }
    fn latest_time(&self, _: BoardId) -> Stored<u64> {
        Ok(0)
    }
    fn image(&self, _: BoardId, _: BlobId) -> Stored<Option<Bytes>> {
        Ok(None)
    }
    fn image_bytes(&self, _: BoardId) -> Stored<u64> {
        Ok(0)
    }
    fn object(&self, _: BoardId, _: ObjectId) -> Stored<Option<Object>> {
        Ok(None)
    }
    fn records(&self, _: BoardId) -> Stored<Vec<Object>> {
        Ok(Vec::new())
    }
    fn scan(&self, _: BoardId, _: Region, _: Visit<Object>) -> Stored<()> {
        Ok(())
    }
    fn summary(&self, _: BoardId, _: Cell) -> Stored<CellSummary> {
        Ok(CellSummary::default())
    }
    fn linked(&self, _: BoardId, _: ObjectId, _: Visit<ObjectId>) -> Stored<()> {
        Ok(())
    }
    fn search(&self, _: BoardId, _: &str, _: Visit<ObjectId>) -> Stored<()> {
        Ok(())
    }
    fn was_superseded(&self, _: BoardId, _: ObjectId, _: Write) -> Stored<bool> {
        Ok(false)
    }
    fn holdings(&self) -> Stored<Holdings> {
        Ok(Holdings::default())
    }
    fn entries(&self, _: Origin, _: Range<u64>, _: Visit<Entry>) -> Stored<()> {
        Ok(())
    }
}

/// A client that has connected, and has yet to say hello.
fn person(secret: u8) -> Client {
    let (key, secret) = (KEYS.owner, Key([secret; 16]));
    let mut client =
        Client::new(Config { board: BOARD, key, secret, seed: 1, name: "A".into() }, NOW);
    client.look_at(Bounds::new(0, 0, 400, 300));
    client.handle_connected();
    client
}

/// A relay soon gives up on another that sends it nothing.
fn wait_until_serving(hub: &mut Hub<EmptyDisk>) {
    while hub.boards().standing().check().is_err() {
        hub.tick();
    }
}

/// A relay with one board, and one person watching it.
struct Scene {
    hub: Hub<EmptyDisk>,
    watcher: ConnectionId,
}

impl Scene {
    fn new(origin: u64, other_relay: Option<u64>) -> Self {
        let mut hub =
            Hub::keeper(EmptyDisk, Origin(origin), Limits::default(), NOW).expect("no disk fails");
        hub.create_board(BOARD, KEYS, "").expect("it has room");
        if let Some(other) = other_relay {
            hub.join_cluster("relay".into(), None);
            hub.handle_view(Default::default(), &[MemberId(other)]);
            wait_until_serving(&mut hub);
        }
        let watcher = hub.connect();
        hub.handle_frame(watcher, &person(1).poll_transmit().expect("it says hello"));
        let mut scene = Self { hub, watcher };
        scene.frames_for(watcher);
        scene
    }

    fn for_peers(&mut self) -> Vec<Vec<u8>> {
        let mut sent = Sent::default();
        self.hub.transmit(&mut sent).expect("it always has room");
        sent.0
    }

    fn frames_for(&mut self, id: ConnectionId) -> Vec<Vec<u8>> {
        self.hub.sweep();
        let next = || {
            self.hub.respond(id);
            if let Transmit::Frame(frame) = self.hub.poll_transmit(id) { Some(frame) } else { None }
        };
        std::iter::from_fn(next).collect()
    }

    /// Whatever one party sent, the watcher must stay seated and be able to read what it is told.
    fn settle(&mut self) {
        self.hub.set_time(NOW + 5000);
        self.hub.tick();
        for frame in self.frames_for(self.watcher) {
            let mut rest = &frame[..];
            while !rest.is_empty() {
                wire::decode_next::<ToClient>(&mut rest)
                    .expect("the relay sends only good messages");
            }
        }
    }

    /// Has someone do a bit of everything. Gives what they sent, and what they were sent.
    fn converse(&mut self) -> [Vec<Vec<u8>>; 2] {
        let (mut client, id, [mut sent, mut heard]) =
            (person(2), self.hub.connect(), [vec![], vec![]]);
        let changes: Vec<_> = every_kind().into_iter().take(3).collect();
        let first = changes[0].id();
        for turn in 0..6 {
            match turn {
                1 => client.commit(changes.clone()).expect("they may write"),
                2 => {
                    client.ink(first, InkStyle::default(), &[PathPoint::default(); 2]);
                    client.claim(&[first]);
                    client.preview(&changes[..1]);
                }
                3 => {
                    let (area, ids) = (Bounds::EVERYWHERE, vec![first]);
                    client.ask(Query::Search { text: "a".into() });
                    client.ask(Query::Pages);
                    for query in
                        [Query::Within { area }, Query::Linked { ids }, Query::Extent, Query::Pulse]
                    {
                        client.ask(query);
                    }
                }
                4 => client.commit(vec![Change::delete(first)]).expect("they may write"),
                5 => drop((client.retitle("B"), client.set_paper(Default::default()))),
                _ => {}
            }
            while let Some(frame) = client.poll_transmit() {
                self.hub.handle_frame(id, &frame);
                sent.push(frame);
            }
            self.hub.tick();
            for frame in self.frames_for(id) {
                client.handle_frame(&frame);
                heard.push(frame);
            }
        }
        [sent, heard]
    }
}

pub fn relay(bytes: &[u8]) -> bool {
    let mut scene = Scene::new(1, None);
    let id = scene.hub.connect();
    scene.hub.handle_frame(id, bytes);
    scene.frames_for(id);
    let understood = scene.hub.is_admitted(id);
    scene.settle();
    scene.hub.disconnect(id);
    scene.settle();
    assert!(scene.hub.is_admitted(scene.watcher), "one page got another shown out");
    understood
}

pub fn relay_seeds() -> Vec<Vec<u8>> {
    let [sent, _] = Scene::new(1, None).converse();
    sent.iter().skip(1).map(|frame| [&sent[0][..], frame].concat()).chain([sent.concat()]).collect()
}

pub fn client(bytes: &[u8]) -> bool {
    let mut client = person(3);
    client.poll_transmit();
    client.handle_frame(bytes);
    let understood = client.facts().is_some();
    let shown: Vec<_> = client.objects_in(Bounds::EVERYWHERE).iter().map(|o| o.id()).collect();
    let _ = client.commit(shown.into_iter().map(Change::delete).collect());
    let _ = client.peers().flat_map(|peer| &peer.ink).flat_map(|ink| ink.runs()).count();
    client.tick(NOW + 1000);
    while client.poll_transmit().is_some() || client.poll_event().is_some() {}
    understood
}

pub fn client_seeds() -> Vec<Vec<u8>> {
    let [_, heard] = Scene::new(1, None).converse();
    vec![heard.concat()]
}

pub fn keeper(bytes: &[u8]) -> bool {
    let mut scene = Scene::new(1, Some(KEEPER));
    for message in packets(bytes) {
        scene.hub.handle_peer(Some(MemberId(KEEPER)), message);
    }
    let understood = scene.hub.title(BOARD).is_ok_and(|title| !title.is_empty());
    scene.settle();
    scene.for_peers();
    understood
}

pub fn keeper_seeds() -> Vec<Vec<u8>> {
    let mut other = Scene::new(KEEPER, Some(1));
    // First, since a relay serves nobody once it has heard of entries that it lacks.
    other.converse();
    Scene::new(1, Some(KEEPER))
        .for_peers()
        .iter()
        .for_each(|bytes| other.hub.handle_peer(Some(MemberId(1)), bytes));
    other.settle();
    vec![joined(other.for_peers())]
}

/// Live updates, links, and the records that a browser keeps of unsent edits.
pub fn small(bytes: &[u8]) -> bool {
    let live = LiveUpdate::decode(bytes).map(|update| update.encode());
    let link = str::from_utf8(bytes).ok().and_then(|text| text.parse::<Link>().ok());
    let kept = person(2).restore(&KeptEdit { key: "key".into(), record: bytes.to_vec() });
    live.is_some() || link.is_some() || kept.is_ok()
}

pub fn small_seeds() -> Vec<Vec<u8>> {
    let points = vec![PathPoint { x: 3.0, y: -4.0, pressure: Some(0.5) }; 3];
    let style = InkStyle { width: 5.0, opacity: 50, ..InkStyle::default() };
    let changes: Vec<_> = every_kind().into_iter().take(2).collect();
    let mut client = person(2);
    client.commit(changes.clone()).expect("they may write");
    let kept = std::iter::from_fn(|| client.poll_event()).filter_map(|event| match event {
        Event::Keep(kept) => Some(kept.record),
        _ => None,
    });
    let others = [
        LiveUpdate::Ink { stroke: [1; 4], style, first: 2, points }.encode(),
        LiveUpdate::Preview { changes }.encode(),
        format!("{}&at=1,-2,0.5", Link::new("http://a/b", BOARD, KEYS.view)).into_bytes(),
    ];
    kept.chain(others).collect()
}

/// Keeps every message for other relays, whichever way it would go.
#[derive(Default)]
struct Sent(Vec<Vec<u8>>);

impl Transport for Sent {
    fn broadcast(&mut self, _: Order, message: &[u8]) -> Result<(), Full> {
        self.0.push(message.to_vec());
        Ok(())
    }

    fn send_live(&mut self, _: &[MemberId], message: Vec<u8>) {
        self.0.push(message);
    }

    fn transfer(&mut self, _: MemberId, message: Vec<u8>) {
        self.0.push(message);
    }

    fn supply(&mut self, _: MemberId, message: Vec<u8>) {
        self.0.push(message);
    }
}
