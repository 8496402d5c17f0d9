//! A simulated browser: a client, its device's storage, and a connection that delays but keeps order.

use crate::world::EPOCH;
use bytes::Bytes;
use client::{Client, Config, KeptEdit};
use hub::{Caller, ConnectionId};
use protocol::board::{BlobId, BoardId, Key, Millis, ObjectId};
use protocol::region::Bounds;
use std::collections::{BTreeMap, VecDeque};

pub struct Browser {
    pub client: Client,
    /// What survives a reload.
    pub storage: BTreeMap<String, KeptEdit>,
    /// Images that no relay has saved yet, which also survive. The first is sent next.
    pub uploads: VecDeque<Bytes>,
    pub upload_again_at: Millis,
    /// The stroke that is under the pen.
    pub stroke: Option<ObjectId>,
    /// When each edit in storage was made.
    pub kept_at: BTreeMap<String, Millis>,
    pub wire: Option<Wire>,
    /// The relay to try next.
    pub relay: usize,
    pub offline_until: Millis,
    pub clock_error: i64,
    /// What relays have said that they wouldn't do.
    pub declined: Vec<String>,
}

pub struct Wire {
    /// The start of the relay that it goes to.
    pub process: u64,
    pub id: ConnectionId,
    pub opened_at: Millis,
    pub up: VecDeque<(Millis, Vec<u8>)>,
    pub down: VecDeque<(Millis, Vec<u8>)>,
}

pub fn screen_at(x: i64, y: i64) -> Bounds {
    Bounds::new(x, y, x + 1200, y + 800)
}

impl Browser {
    pub fn new(board: BoardId, key: Key, person: u8, relay: usize, now: Millis) -> Self {
        let name = format!("Person {person}");
        let config = Config { board, key, secret: Key([person; 16]), seed: 0, name };
        let mut client = Client::new(config, EPOCH + now);
        client.look_at(screen_at(0, 0));
        Self {
            client,
            storage: BTreeMap::new(),
            uploads: VecDeque::new(),
            upload_again_at: 0,
            stroke: None,
            kept_at: BTreeMap::new(),
            wire: None,
            relay,
            offline_until: 0,
            clock_error: 0,
            declined: Vec::new(),
        }
    }

    pub fn clock(&self, now: Millis) -> Millis {
        (EPOCH + now).saturating_add_signed(self.clock_error)
    }

    pub fn board(&self) -> BoardId {
        self.client.config().board
    }

    pub fn caller(&self) -> Caller {
        Caller { key: self.client.config().key, person: Some(self.client.person()) }
    }

    /// The caller has cut its connection.
    pub fn reload(&mut self, now: Millis) {
        let (mut config, viewport) = (self.client.config().clone(), self.client.viewport());
        config.seed += 1;
        let part = self.client.part();
        self.client = Client::new(config, self.clock(now));
        self.client.take_up_part(part);
        self.client.look_at(viewport);
        self.stroke = None;
        self.uploads.iter().for_each(|image| self.client.await_blob(BlobId::of(image)));
        self.storage.values().for_each(|kept| self.client.restore(kept).unwrap());
    }
}
