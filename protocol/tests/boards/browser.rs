//! A simulated browser: a client, its device's storage, and a connection that delays but keeps order.

use crate::world::{BOARD, EPOCH};
use protocol::board::{Key, Millis};
use protocol::region::Bounds;
use protocol::session::hub::ConnectionId;
use protocol::session::{Client, Config, KeptEdit};
use std::collections::{BTreeMap, VecDeque};

pub struct Browser {
    pub client: Client,
    /// What survives a reload.
    pub storage: BTreeMap<String, KeptEdit>,
    pub wire: Option<Wire>,
    /// The relay to try next.
    pub relay: usize,
    pub offline_until: Millis,
    pub clock_error: i64,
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
    pub fn new(key: Key, person: u8, relay: usize, now: Millis) -> Self {
        let name = format!("Person {person}");
        let config = Config { board: BOARD, key, secret: Key([person; 16]), seed: 0, name };
        let mut client = Client::new(config, EPOCH + now);
        client.look_at(screen_at(0, 0));
        Self {
            client,
            storage: BTreeMap::new(),
            wire: None,
            relay,
            offline_until: 0,
            clock_error: 0,
        }
    }

    pub fn clock(&self, now: Millis) -> Millis {
        (EPOCH + now).saturating_add_signed(self.clock_error)
    }

    /// The caller has cut its connection.
    pub fn reload(&mut self, now: Millis) {
        let (mut config, viewport) = (self.client.config().clone(), self.client.viewport());
        config.seed += 1;
        self.client = Client::new(config, self.clock(now));
        self.client.look_at(viewport);
        self.storage.values().for_each(|kept| self.client.restore(kept).unwrap());
    }
}
