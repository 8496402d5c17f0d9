//! The page's own `Client` on a native WebSocket. It reconnects, and moves to another relay of the
//! cluster, as a page does.

use super::Api;
use crate::clock::now;
use crate::random;
use anyhow::{Result, anyhow, bail};
use client::{Client, Config, Event, Status};
use futures_util::{SinkExt, StreamExt};
use protocol::board::Key;
use protocol::session::{Answer, Link, Query, Refusal};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

const IDLE_STEP: Duration = Duration::from_millis(50);
const REDIAL_PAUSE: Duration = Duration::from_millis(200);
const SOCKET_TIMEOUT: Duration = Duration::from_secs(4);

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub struct Session {
    pub client: Client,
    /// How long a wait may go on with nothing coming of it.
    pub patience: Duration,
    /// The relay in use, or the next to try.
    base: String,
    first_base: String,
    socket: Option<Socket>,
    /// Why there is no socket.
    fault: Option<String>,
    answers: BTreeMap<u32, Answer>,
    refusal: Option<Refusal>,
}

impl Session {
    /// Connects as a new person, and waits to be let in.
    pub async fn open(link: &Link, name: &str) -> Result<Self> {
        Self::open_as(link, name, Key(random::bytes())).await
    }

    pub async fn open_as(link: &Link, name: &str, secret: Key) -> Result<Self> {
        let (board, key, seed) = (link.board, link.key, random::number());
        let base = Api::new(&link.base).base().to_owned();
        let mut session = Self {
            client: Client::new(Config { board, key, secret, seed, name: name.into() }, now()),
            patience: Duration::from_secs(60),
            first_base: base.clone(),
            base,
            socket: None,
            fault: None,
            answers: BTreeMap::new(),
            refusal: None,
        };
        session.dial().await?;
        session.until("the relay to answer", |client| client.facts().is_some()).await?;
        Ok(session)
    }

    /// The relay that it is using.
    pub fn base(&self) -> &str {
        &self.base
    }

    /// The board's routes on that relay, as this session's person.
    pub fn api(&self) -> Api {
        let Config { board, key, secret, .. } = *self.client.config();
        Api::of_board(&Link::new(&self.base, board, key)).with_person(secret)
    }

    async fn dial(&mut self) -> Result<()> {
        let url = format!("{}/ws", self.base.replacen("http", "ws", 1));
        let config = WebSocketConfig::default().read_buffer_size(16 * 1024);
        let dial = tokio_tungstenite::connect_async_with_config(url, Some(config), true);
        let socket = timeout(SOCKET_TIMEOUT, dial).await.map_err(|_| anyhow!("no answer"));
        let socket = socket.and_then(|socket| socket.map_err(|error| anyhow!("{error}")));
        self.socket =
            Some(socket.map_err(|error| anyhow!("cannot reach {}: {error}", self.base))?.0);
        self.fault = None;
        self.client.tick(now());
        self.client.handle_connected();
        Ok(())
    }

    /// Drops the connection, as a failing network would. The next step makes another.
    pub fn hang_up(&mut self) {
        self.socket = None;
        self.client.handle_disconnected();
    }

    /// Takes the relay after this one, going round those that the cluster has listed.
    fn try_next_relay(&mut self) {
        let others = self.client.relays().iter().filter(|&url| *url != self.first_base);
        let mut relays = Vec::from_iter(others.chain([&self.first_base]));
        relays.sort();
        let next = relays.iter().find(|&&url| *url > self.base).unwrap_or(&relays[0]);
        self.base = next.to_string();
    }

    /// Sends whatever the client has to send.
    pub async fn flush(&mut self) {
        self.client.tick(now());
        while let Some(socket) = &mut self.socket
            && let Some(frame) = self.client.poll_transmit()
        {
            let sent = timeout(SOCKET_TIMEOUT, socket.send(Message::binary(frame))).await;
            if !matches!(sent, Ok(Ok(()))) {
                self.hang_up();
            }
        }
    }

    /// Sends, then takes one frame if it comes within `wait`. Fails only on a final refusal.
    pub async fn step(&mut self, wait: Duration) -> Result<()> {
        self.flush().await;
        match &mut self.socket {
            Some(socket) => {
                let message = timeout(wait, socket.next()).await;
                self.client.tick(now());
                match message {
                    Ok(Some(Ok(Message::Binary(frame)))) => self.client.handle_frame(&frame),
                    Ok(Some(Err(_)) | None) => self.hang_up(),
                    Ok(Some(Ok(_))) | Err(_) => {}
                }
            }
            None if matches!(self.client.status(), Status::Refused(_)) => {}
            None => {
                tokio::time::sleep(REDIAL_PAUSE).await;
                if let Err(error) = self.dial().await {
                    self.fault = Some(error.to_string());
                    self.try_next_relay();
                }
            }
        }
        while let Some(event) = self.client.poll_event() {
            match event {
                Event::Disconnect => {
                    self.socket = None;
                    if matches!(self.client.farewell(), Some(Refusal::Later { .. })) {
                        self.try_next_relay();
                    }
                }
                Event::Answer { number, answer } => drop(self.answers.insert(number, answer)),
                Event::Refused(refusal) => self.refusal = Some(refusal),
                _ => {}
            }
        }
        match (self.client.status(), self.refusal.take()) {
            (Status::Refused(refusal), _) | (_, Some(refusal)) => Err(refusal.into()),
            _ => Ok(()),
        }
    }

    /// Keeps the session going for a while.
    pub async fn run_for(&mut self, duration: Duration) -> Result<()> {
        let until = Instant::now() + duration;
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            self.step(left.min(IDLE_STEP)).await?;
        }
        Ok(())
    }

    /// Keeps the session going until something is so. `what` is for the error if it never is.
    pub async fn until(&mut self, what: &str, mut done: impl FnMut(&Client) -> bool) -> Result<()> {
        self.wait(what, |session| done(&session.client)).await
    }

    async fn wait(&mut self, what: &str, mut done: impl FnMut(&Self) -> bool) -> Result<()> {
        let (mut since, mut unsaved) = (Instant::now(), self.client.unsaved_edits());
        while !done(self) {
            if std::mem::replace(&mut unsaved, self.client.unsaved_edits()) > unsaved {
                since = Instant::now();
            }
            if since.elapsed() > self.patience {
                let trouble = self.client.facts().and_then(|facts| facts.trouble.clone());
                let farewell = self.client.farewell().map(Refusal::to_string);
                let cause = self.fault.clone().or(farewell).or(trouble);
                bail!(
                    "gave up waiting for {what}{}",
                    cause.map_or(String::new(), |c| format!(": {c}"))
                );
            }
            self.step(IDLE_STEP).await?;
        }
        Ok(())
    }

    /// Waits until every edit is saved.
    pub async fn saved(&mut self) -> Result<()> {
        self.until("the relay to save", |client| client.unsaved_edits() == 0).await
    }

    /// Waits until what is in view has arrived.
    pub async fn loaded(&mut self) -> Result<()> {
        self.until("the view to load", Client::view_is_loaded).await
    }

    pub async fn ask(&mut self, query: Query) -> Result<Answer> {
        self.until("a connection", |client| client.seat().is_some()).await?;
        let number = self.client.ask(query);
        self.wait("an answer", |session| session.answers.contains_key(&number)).await?;
        Ok(self.answers.remove(&number).expect("it has just come"))
    }
}
