//! Our side: the real binary with its default settings, spoken to by the page's own `Client`.

use crate::ink::{self, Board, POINTS_PER_TICK, TICKS_PER_STROKE};
use crate::machine::ON_SERVER_CORE;
use crate::plan::Plan;
use crate::server::{Opening, Pen, Recording, Server, Sighting, Welcome};
use crate::settings::Settings;
use crate::socket::{Address, BINARY, Socket, frame};
use anyhow::{Context, Result, bail, ensure};
use client::{Client, Config};
use protocol::board::{Key, Object, ObjectId, Path, PathPoint, Placement};
use protocol::region::Bounds;
use protocol::session::{
    Answer, InkStyle, Link, LiveUpdate, Query, Seat, ToClient, ToRelay, VERSION,
};
use protocol::wire;
use quadboard::remote::Session;
use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};
use tests::people::stroke;
use tests::relay::Relay;
use tests::tls::Certificate;

const STORE_PATIENCE: Duration = Duration::from_secs(30);

pub struct Ours {
    pub relay: Relay,
    pub link: Link,
    /// Its address, and its certificate, once it speaks TLS.
    tls: Option<(Address, Certificate)>,
    /// By the screen's corner.
    watches: RefCell<HashMap<(i64, i64), Watch>>,
}

/// What a client sends to watch a screen, and how many regions that is.
type Watch = (Vec<u8>, usize);

pub fn block_on<T>(task: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(task)
}

/// Each message in a frame, with its length.
pub fn messages<T: serde::de::DeserializeOwned>(
    mut frame: &[u8],
) -> impl Iterator<Item = (T, usize)> {
    std::iter::from_fn(move || {
        let before = Some(frame.len()).filter(|&left| left > 0)?;
        Some((wire::decode_next(&mut frame).expect("it is well formed"), before - frame.len()))
    })
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

fn secret(person: usize) -> Key {
    Key((person as u128).to_be_bytes())
}

/// As a client makes them, but no two end alike: live ink names a stroke by that end.
fn stroke_id(writer: usize, number: usize) -> ObjectId {
    let unique = (writer << 16 | number) as u32;
    let mut id = ObjectId::nth(b"bench", unique.into());
    id.0[12..].copy_from_slice(&unique.to_be_bytes());
    id
}

/// The message with which a client, once it has connected, asks for its regions.
fn watch_of(client: &mut Client) -> (Vec<u8>, usize) {
    client.handle_connected();
    let frame = client.poll_transmit().expect("it says hello");
    let watch = messages(&frame).find(|(message, _)| matches!(message, ToRelay::Watch { .. }));
    (wire::encode(&watch.expect("it looks somewhere").0), client.regions().count())
}

impl Ours {
    pub fn start(settings: &Settings) -> Self {
        let prefix = if settings.smoke { &[][..] } else { &ON_SERVER_CORE };
        let relay = Relay::stopped(prefix, "127.0.0.1:0", &[]).started();
        Self { link: relay.new_board().edit, relay, tls: None, watches: RefCell::default() }
    }

    /// Restarts it with TLS. Only a [`Socket`] trusts it then, so it can't be filled or opened.
    pub fn with_tls(mut self, certificate: Certificate) -> Result<Self> {
        self.relay.flags = certificate.flags();
        self.relay.restart();
        let Address { port, path, .. } = self.address();
        self.tls = Some((Address::new(port, path, Some(&certificate))?, certificate));
        Ok(self)
    }

    fn hello(&self, person: usize) -> Vec<u8> {
        let Link { board, key, .. } = self.link;
        let (secret, name) = (secret(person), format!("Guest {person}"));
        wire::encode(&ToRelay::Hello { version: VERSION, board, key, secret, name })
    }

    fn metric(&self, name: &str) -> Result<u64> {
        let text = Socket::get(Address { path: "/metrics", ..self.address() })?;
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        Ok(value.with_context(|| format!("the relay has no {name}"))?.parse()?)
    }

    /// Draws a board as a client would, and waits until it is saved.
    pub fn fill(&self, board: Board) -> Result<()> {
        block_on(async {
            let mut session = Session::open(&self.link, "Filler").await?;
            for screen in 0..board.screens() {
                let client = &mut session.client;
                let new = |points: Vec<_>| stroke(client.new_id(), &ink::path_points(&points));
                let strokes = board.strokes_in(screen).map(new).collect();
                session.client.commit(strokes)?;
                session.client.forget_history();
                session.flush().await;
                session.until("room", |client| client.unsaved_bytes() < 1 << 20).await?;
            }
            session.saved().await
        })
    }

    /// From now on, people who open this screen hold it already, as after a lost connection.
    pub fn arrive_holding(&self, screen: Bounds) -> Result<()> {
        let mut session = block_on(async {
            let mut session = Session::open(&self.link, "Reader").await?;
            session.client.look_at(screen);
            session.ask(Query::Pulse).await?;
            session.loaded().await?;
            Ok(session.client)
        })?;
        self.watches.borrow_mut().insert((screen.left(), screen.top()), watch_of(&mut session));
        Ok(())
    }

    pub fn objects(&self) -> Result<usize> {
        let mut socket = Socket::dial(self.address())?;
        socket.await_upgrade()?;
        let ask = wire::encode(&ToRelay::Ask { number: 1, query: Query::Pulse });
        socket.send(&frame(BINARY, &[self.hello(usize::MAX), ask].concat()))?;
        let started = Instant::now();
        loop {
            let Some(frame) = socket.next_message()? else {
                let in_time = socket.fill()? && started.elapsed() < 2 * STORE_PATIENCE;
                ensure!(in_time, "the relay didn't count its objects");
                continue;
            };
            for (message, _) in messages(&frame) {
                match message {
                    ToClient::Answer { answer: Answer::Pulse { objects, .. }, .. } => {
                        return Ok(objects as usize);
                    }
                    ToClient::Answer { answer, .. } => bail!("the relay answered {answer:?}"),
                    ToClient::Goodbye { refusal } => return Err(refusal.into()),
                    _ => {}
                }
            }
        }
    }
}

impl Server for Ours {
    fn pid(&self) -> u32 {
        self.relay.pid()
    }

    fn address(&self) -> Address {
        let port = self.relay.base.rsplit(':').next().and_then(|port| port.parse().ok());
        let plain = Address { port: port.expect("it names its port"), path: "/ws", tls: None };
        self.tls.as_ref().map_or(plain, |(address, _)| address.clone())
    }

    fn greeting(&self, person: usize, screen: Bounds) -> (Vec<u8>, Welcome) {
        let hello = self.hello(person);
        let mut watches = self.watches.borrow_mut();
        let (watch, regions) = watches.entry((screen.left(), screen.top())).or_insert_with(|| {
            let mut client = client(&self.link, person);
            client.look_at(screen);
            watch_of(&mut client)
        });
        let mut unanswered = *regions;
        let welcome = move |frame: &[u8]| {
            for (message, _) in messages(frame) {
                match message {
                    ToClient::Joined { .. } | ToClient::Overview { .. } => unanswered -= 1,
                    ToClient::Goodbye { refusal } => return Err(refusal.into()),
                    _ => {}
                }
            }
            Ok(unanswered == 0)
        };
        (frame(BINARY, &[&hello[..], watch].concat()), Box::new(welcome))
    }

    fn pens<'a>(&self, plan: &'a Plan) -> Result<Vec<Pen<'a>>> {
        let pen = |writer| -> Pen<'a> {
            let mut write = writing(&self.link, plan, writer);
            Box::new(move |tick| frame(BINARY, &write(tick)))
        };
        Ok((0..plan.writers.len()).map(pen).collect())
    }

    fn read(&self, plan: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>> {
        sightings(plan, recordings)
    }

    fn open(&self, screen: Bounds) -> Result<Opening> {
        block_on(async {
            let started = Instant::now();
            let mut session = Session::open(&self.link, "Reader").await?;
            session.client.look_at(screen);
            session.loaded().await?;
            ensure!(session.client.holds_all_in(screen), "the screen came as tiles, not strokes");
            let mut strokes = Vec::new();
            for object in session.client.objects_in(screen) {
                let points = points_of(object)?;
                if screen.contains(Bounds::around(
                    points[0].x,
                    points[0].y,
                    points[0].x,
                    points[0].y,
                )) {
                    strokes.push(points.iter().flat_map(|point| [point.x, point.y]).collect());
                }
            }
            let ms = started.elapsed().as_secs_f64() * 1e3;
            Ok(Opening { bytes: session.client.traffic().bytes, ms, strokes })
        })
    }

    fn dropped_bytes(&self) -> Result<u64> {
        self.metric("quadboard_dropped_live_bytes_total")
    }

    fn lost_strokes(&self, plan: &Plan) -> Result<usize> {
        let started = Instant::now();
        loop {
            let lost = plan.strokes_finished().abs_diff(self.objects()?);
            let unsaved = self.metric("quadboard_unsaved_edits")? as usize;
            if lost + unsaved == 0 || started.elapsed() > STORE_PATIENCE {
                return Ok(lost + unsaved);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn client(link: &Link, person: usize) -> Client {
    let Link { board, key, .. } = *link;
    let (secret, name) = (secret(person), format!("Guest {person}"));
    Client::new(Config { board, key, secret, seed: 1, name }, now())
}

/// A pen that gives a writer's messages, not yet framed.
pub fn writing<'a>(link: &Link, plan: &'a Plan, writer: usize) -> Pen<'a> {
    // The socket's replies aren't read, so the client is told what they would say.
    let mut client = client(link, plan.writers[writer]);
    client.handle_connected();
    client.poll_transmit();
    client.handle_frame(&wire::encode(&ToClient::Welcome { seat: Seat(0), time: now() }));
    let beat = wire::encode(&ToClient::Beat);
    let (mut id, mut points) = (stroke_id(writer, 0), Vec::new());
    Box::new(move |tick| {
        let (number, place) = (tick / TICKS_PER_STROKE, tick % TICKS_PER_STROKE);
        client.tick(now());
        client.handle_frame(&beat);
        if place == 0 {
            id = stroke_id(writer, number);
            points = ink::path_points(&plan.stroke(writer, number));
        }
        let new_points = &points[place * POINTS_PER_TICK..][..POINTS_PER_TICK];
        client.ink(id, InkStyle::default(), new_points);
        if place + 1 < TICKS_PER_STROKE {
            return client.poll_transmit().expect("it has ink to send");
        }
        client.end_ink(false);
        client.commit(vec![stroke(id, &points)]).expect("it may write");
        let last = client.poll_transmit().expect("it has an edit to send");
        for (message, _) in messages(&last) {
            if let ToRelay::Edit { number, .. } = message {
                let saved = ToClient::Saved { numbers: vec![number] };
                client.handle_frame(&wire::encode(&saved));
            }
        }
        while client.poll_event().is_some() {}
        last
    })
}

pub fn sightings(plan: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>> {
    let mut strokes = HashMap::new();
    for writer in 0..plan.writers.len() {
        for number in 0..plan.strokes_begun(writer) {
            strokes.insert(LiveUpdate::stroke_of(stroke_id(writer, number)), (writer, number));
        }
    }
    let read = |recording: &Recording| {
        let mut sightings = Vec::new();
        for (message, (_, frame)) in recording.iter().enumerate() {
            let mut see = |id, first, points: Vec<PathPoint>, finished| {
                let &(writer, stroke) = strokes.get(&id).context("nobody drew that stroke")?;
                let points = points.iter().map(|point| [point.x, point.y]).collect();
                sightings.push(Sighting { message, writer, stroke, first, points, finished });
                anyhow::Ok(())
            };
            for (news, _) in messages(frame) {
                match news {
                    ToClient::Live { update, .. } => {
                        if let Some(LiveUpdate::Ink { stroke, first, points, .. }) =
                            LiveUpdate::decode(&update)
                        {
                            see(stroke, first as usize, points, false)?;
                        }
                    }
                    ToClient::Objects { objects } => {
                        for object in &objects {
                            see(LiveUpdate::stroke_of(object.id()), 0, points_of(object)?, true)?;
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(sightings)
    };
    recordings.iter().map(read).collect()
}

/// A stroke's points, without the rounding error of fitting them to its box.
fn points_of(object: &Object) -> Result<Vec<PathPoint>> {
    let (path, placement) =
        object.get::<Path>().zip(object.get::<Placement>()).context("no path")?;
    let exact = |at: f64| (at * 65536.0).round() / 65536.0;
    let exact = |point: PathPoint| PathPoint { x: exact(point.x), y: exact(point.y), ..point };
    Ok(path.on_board(&placement).into_iter().map(exact).collect())
}
