//! Sends the work that this device keeps for a board, without opening the board.
//!
//! It makes one try, and stops at the first difficulty. The work then stays for the board's own
//! page, which can explain.

use crate::app::outbox::record_of;
use crate::browser::http::Request;
use crate::browser::location::home_url;
use crate::browser::socket::{Socket, SocketEvent};
use crate::browser::{self, time};
use crate::device::database::{Device, EDITS, IMAGES};
use crate::device::person;
use client::{Client, Config, Event, KeptEdit};
use protocol::board::{BoardId, Key, Millis};
use std::cell::RefCell;
use std::rc::Rc;

/// How long it goes on with no edit saved.
const PATIENCE_MS: Millis = 20_000;
const TURN_MS: u32 = 50;

pub async fn send(device: Device, board: BoardId, key: Key) -> Option<()> {
    let (prefix, secret) = (format!("{board}/"), person::secret());
    let edits = device.scan(EDITS, &prefix).await.ok()?;
    for (id, record) in device.scan(IMAGES, &prefix).await.ok()? {
        let file = browser::blob(&record.bytes(), &record.text("type")).ok()?;
        let request = Request::new("PUT", &format!("api/boards/{board}/blobs/{id}"));
        let request = request.with_key(Some(format!("{key}.{secret}"))).with_body(Some(&file));
        request.send_to(&home_url()).await.ok()?;
        device.write(IMAGES, vec![(format!("{prefix}{id}"), None)]).await.ok()?;
    }

    let mut session = Session::open(person::config(board, key))?;
    while session.client.facts().is_none() {
        session.turn().await?;
    }
    session.client.facts().filter(|facts| facts.may_write)?;
    for (key, record) in edits {
        // One from a newer version stays where it is.
        let _ = session.client.restore(&KeptEdit { key, record: record.bytes() });
    }
    while session.client.unsaved_edits() > 0 {
        session.turn().await?;
        let mut changes = Vec::new();
        while let Some(event) = session.client.poll_event() {
            changes.extend(match event {
                Event::Keep(kept) => {
                    Some((format!("{prefix}{}", kept.key), Some(record_of(key, &kept.record))))
                }
                Event::Forget(key) => Some((format!("{prefix}{key}"), None)),
                _ => None,
            });
        }
        if !changes.is_empty() {
            session.progress_at = time::now();
            device.write(EDITS, changes).await.ok()?;
        }
    }
    Some(())
}

struct Session {
    client: Client,
    socket: Socket,
    heard: Rc<RefCell<Vec<SocketEvent>>>,
    progress_at: Millis,
}

impl Session {
    fn open(config: Config) -> Option<Self> {
        let heard = Rc::new(RefCell::new(Vec::new()));
        let (hearing, now) = (heard.clone(), time::now());
        let url = home_url().replacen("http", "ws", 1) + "ws";
        let socket = Socket::open(&url, move |event| hearing.borrow_mut().push(event))?;
        Some(Self { client: Client::new(config, now), socket, heard, progress_at: now })
    }

    /// Gives `None` when there is no use in going on.
    async fn turn(&mut self) -> Option<()> {
        time::sleep(TURN_MS).await;
        self.client.tick(time::now());
        for event in self.heard.take() {
            match event {
                SocketEvent::Opened => self.client.handle_connected(),
                SocketEvent::Frame(frame) => self.client.handle_frame(&frame),
                SocketEvent::Closed => return None,
            }
        }
        while let Some(frame) = self.client.poll_transmit() {
            self.socket.send(&frame);
        }
        (time::now().abs_diff(self.progress_at) < PATIENCE_MS).then_some(())
    }
}
