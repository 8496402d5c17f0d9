//! The load generator: one thread, the same for every side.
//!
//! Nothing is decoded while the clock runs. Probes are woken by each arrival, and record it with its
//! time. Everyone else's bytes are counted and dropped a few times a second.

use crate::ink::{POINTS_PER_STROKE, POINTS_PER_TICK, TICKS_PER_STROKE};
use crate::machine::{self, Steal};
use crate::plan::{Person, Plan};
use crate::server::{Recording, Server, Sighting};
use crate::socket::{Socket, frame};
use anyhow::{Result, ensure};
use mio::{Events, Interest, Poll, Token, unix::SourceFd};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, OpCode};

/// So many connect at a time, which every server's backlog has room for.
pub const WAVE: usize = 250;
const TIME_PER_DISCARD: Duration = Duration::from_micros(25);
/// The most that is done between two looks at the probes.
const BURST: usize = 32;
/// Those who don't read can't answer pings, so they send pongs unasked.
const PONG_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Default, Serialize)]
pub struct Outcome {
    pub people: usize,
    pub p50_ms: f64,
    pub p99_ms: f64,
    /// Of those that the probes should have had.
    pub points_checked: usize,
    pub points_missing: usize,
    /// Finished strokes that a probe saw only as live ink, or not at all.
    pub strokes_missing: usize,
    /// Those who aren't probes, and got much less than any probe did.
    pub people_short: usize,
    /// What the probe with the least got, and what anyone with the least did.
    pub probe_bytes: u64,
    pub least_bytes: u64,
    pub dropped_bytes: u64,
    pub strokes_lost: usize,
    /// Shares of a core.
    pub server_cpu: f64,
    pub generator_cpu: f64,
    /// How far behind their schedule the writers were.
    pub generator_late_p99_ms: f64,
    pub server_peak_mb: f64,
    pub steal: f64,
    /// The server's memory, each second.
    #[serde(skip)]
    pub resident_mb: Vec<f64>,
    #[serde(skip)]
    pub recordings: Vec<Recording>,
}

impl Outcome {
    pub fn is_whole(&self) -> bool {
        self.points_checked > 0
            && self.points_missing + self.strokes_missing == 0
            && self.people_short + self.strokes_lost == 0
            && self.dropped_bytes == 0
    }
}

pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).copied().unwrap_or(f64::INFINITY)
}

/// Connects people, `wave` at a time, and waits until each has the board open.
pub fn seat(server: &dyn Server, people: &[Person], wave: usize) -> Result<Vec<Socket>> {
    let mut sockets: Vec<Socket> = Vec::new();
    for arrivals in people.chunks(wave) {
        let first = sockets.len();
        for _ in arrivals {
            sockets.push(Socket::dial(server.address())?);
        }
        sockets[first..].iter_mut().try_for_each(Socket::shake_hands)?;
        let mut welcomes = Vec::new();
        for (number, socket) in sockets.iter_mut().enumerate().skip(first) {
            let (greeting, welcome) = server.greeting(number, people[number].screen);
            socket.await_upgrade()?;
            socket.send(&greeting)?;
            welcomes.push(welcome);
        }
        for (socket, mut welcome) in sockets[first..].iter_mut().zip(welcomes) {
            loop {
                match socket.next_message()? {
                    Some(message) if welcome(&message)? => break,
                    Some(_) => {}
                    None => ensure!(socket.fill()?, "the server didn't open the board"),
                }
            }
            socket.stream.set_nonblocking(true)?;
        }
    }
    Ok(sockets)
}

/// The sockets, and the reading of them.
struct Audience<'a> {
    plan: &'a Plan,
    sockets: Vec<Socket>,
    poll: Poll,
    events: Events,
    recordings: HashMap<usize, Recording>,
    started: Instant,
    heard_at: Duration,
    /// How many turns there have been, going round the sockets, and the time that each has.
    turns: usize,
    turn: Duration,
    scratch: Box<[std::mem::MaybeUninit<u8>]>,
}

impl<'a> Audience<'a> {
    fn new(plan: &'a Plan, sockets: Vec<Socket>) -> Result<Self> {
        let poll = Poll::new()?;
        for (number, _) in plan.people.iter().enumerate().filter(|(_, person)| person.is_probe) {
            let mut source = SourceFd(&sockets[number].stream.as_raw_fd());
            poll.registry().register(&mut source, Token(number), Interest::READABLE)?;
        }
        let mut audience = Self {
            plan,
            turn: TIME_PER_DISCARD.max(Duration::from_millis(40) / sockets.len() as u32),
            sockets,
            poll,
            events: Events::with_capacity(64),
            recordings: HashMap::new(),
            started: Instant::now(),
            heard_at: Duration::ZERO,
            turns: 0,
            scratch: Box::new_uninit_slice(16 << 20),
        };
        audience.catch_up()?;
        audience.sockets.iter_mut().for_each(|socket| socket.received = 0);
        audience.recordings.clear();
        audience.started = Instant::now();
        Ok(audience)
    }

    fn read(&mut self, number: usize) -> Result<()> {
        let socket = &mut self.sockets[number];
        if !self.plan.people[number].is_probe {
            return socket.discard(&mut self.scratch);
        }
        while socket.fill()? {
            let at = self.started.elapsed();
            while let Some(message) = socket.next_message()? {
                // A heartbeat is shorter than any ink.
                self.heard_at = if message.len() > 8 { at } else { self.heard_at };
                self.recordings.entry(number).or_default().push((at, message));
            }
        }
        Ok(())
    }

    fn catch_up(&mut self) -> Result<()> {
        (0..self.sockets.len()).try_for_each(|number| self.read(number))
    }

    /// Does a little reading. With nothing to do and `may_wait`, waits up to a millisecond.
    fn step(&mut self, may_wait: bool) -> Result<()> {
        let count = self.sockets.len();
        let due = self.started.elapsed().div_duration_f64(self.turn) as usize;
        let rounds_per_pong = PONG_INTERVAL.div_duration_f64(self.turn) as usize / count + 1;
        for turn in (self.turns..due).take(BURST) {
            self.turns += 1;
            self.read(turn % count)?;
            let pong_due = (turn / count + turn % count).is_multiple_of(rounds_per_pong);
            let pong = pong_due.then(|| frame(OpCode::Control(Control::Pong), &[]));
            self.sockets[turn % count].send(&pong.unwrap_or_default())?;
        }
        let wait = Duration::from_millis((may_wait && self.turns >= due).into());
        self.poll.poll(&mut self.events, Some(wait))?;
        let ready: Vec<_> = self.events.iter().map(|event| event.token().0).collect();
        ready.into_iter().try_for_each(|number| self.read(number))
    }

    fn await_stragglers(&mut self) -> Result<()> {
        let since = self.started.elapsed();
        loop {
            self.step(true)?;
            let now = self.started.elapsed();
            let quiet = now - self.heard_at.max(since) > self.plan.silence;
            if quiet || now - since > self.plan.patience {
                return self.catch_up();
            }
        }
    }

    fn count_bytes(&self, outcome: &mut Outcome) {
        let listeners = || self.plan.listeners.iter().copied();
        let received = |number: usize| self.sockets[number].received;
        let probes = listeners().filter(|&number| self.plan.people[number].is_probe);
        outcome.probe_bytes = probes.map(received).min().expect("every plan has a probe");
        outcome.least_bytes = listeners().map(received).min().expect("probes are listeners");
        let enough = (outcome.probe_bytes as f64 * self.plan.least_share) as u64;
        outcome.people_short = listeners().filter(|&number| received(number) < enough).count();
    }
}

pub fn run(server: &dyn Server, plan: &Plan) -> Result<Outcome> {
    let mut pens = server.pens(plan)?;
    let mut audience = Audience::new(plan, seat(server, &plan.people, WAVE)?)?;
    let mut outcome = Outcome { people: plan.people.len(), ..Outcome::default() };

    let cpu = || {
        anyhow::Ok([machine::cpu_seconds(server.pid())?, machine::cpu_seconds(std::process::id())?])
    };
    let mut at_warm_up = None;
    let (mut sent, mut lateness) = (vec![Vec::new(); pens.len()], Vec::new());
    let writers = (0..pens.len()).filter(|&writer| plan.ticks(writer) > 0);
    let mut schedule: BinaryHeap<_> = writers.map(|w| Reverse((plan.time_of(w, 0), w))).collect();
    let mut burst = 0;
    while let Some(&Reverse((due, writer))) = schedule.peek() {
        let now = audience.started.elapsed();
        if now >= plan.warm_up && at_warm_up.is_none() {
            at_warm_up = Some((cpu()?, Steal::from_now()));
        }
        if outcome.resident_mb.len() as u64 <= now.as_secs() {
            outcome.resident_mb.push(machine::resident_mb(server.pid())?);
        }
        if due > now || burst == BURST {
            burst = 0;
            audience.step(due > now)?;
            continue;
        }
        schedule.pop();
        burst += 1;
        let frames = pens[writer](sent[writer].len());
        sent[writer].push(audience.started.elapsed());
        audience.sockets[plan.writers[writer]].send(&frames)?;
        lateness.push((now - due).as_secs_f64() * 1e3);
        if sent[writer].len() < plan.ticks(writer) {
            schedule.push(Reverse((plan.time_of(writer, sent[writer].len()), writer)));
        }
    }
    if let Some((before, steal)) = at_warm_up {
        let (after, seconds) = (cpu()?, (audience.started.elapsed() - plan.warm_up).as_secs_f64());
        [outcome.server_cpu, outcome.generator_cpu] =
            [0, 1].map(|i| (after[i] - before[i]) / seconds);
        outcome.steal = steal.share();
    }
    audience.await_stragglers()?;
    if plan.patience > Duration::from_secs(1) {
        // A long stall is as quiet as the end is. Once the server answers, it is over.
        outcome.strokes_lost = server.lost_strokes(plan)?;
        audience.await_stragglers()?;
    }
    outcome.generator_late_p99_ms = percentile(&mut lateness, 0.99);
    audience.count_bytes(&mut outcome);
    outcome.dropped_bytes = server.dropped_bytes()?;
    outcome.strokes_lost = server.lost_strokes(plan)?;
    outcome.server_peak_mb = machine::peak_mb(server.pid())?;

    let probes = || plan.people.iter().enumerate().filter(|(_, person)| person.is_probe);
    let recordings = probes().map(|(number, _)| audience.recordings.remove(&number));
    let recordings: Vec<_> = recordings.map(Option::unwrap_or_default).collect();
    let mut latencies = Vec::new();
    let sightings = server.read(plan, &recordings)?;
    for (((_, probe), recording), sightings) in probes().zip(&recordings).zip(sightings) {
        let whole =
            sightings.iter().filter(|it| it.finished && it.points.len() == POINTS_PER_STROKE);
        let finished: HashSet<_> = whole.map(|it| (it.writer, it.stroke)).collect();
        let arrivals = arrivals(plan, recording, sightings)?;
        let in_view = |&w: &usize| plan.screen_of(w) == probe.screen && probe.writer != Some(w);
        for writer in (0..sent.len()).filter(in_view) {
            let strokes = 0..sent[writer].len() / TICKS_PER_STROKE;
            outcome.strokes_missing +=
                strokes.filter(|&n| !finished.contains(&(writer, n))).count();
            for point in 0..sent[writer].len() * POINTS_PER_TICK {
                let sent_at = sent[writer][point / POINTS_PER_TICK];
                outcome.points_checked += 1;
                match arrivals[writer][point] {
                    None => outcome.points_missing += 1,
                    Some(_) if sent_at < plan.warm_up => {}
                    Some(at) => latencies.push((at - sent_at).as_secs_f64() * 1e3),
                }
            }
        }
    }
    outcome.p50_ms = percentile(&mut latencies, 0.5);
    outcome.p99_ms = percentile(&mut latencies, 0.99);
    Ok(Outcome { recordings, ..outcome })
}

/// When each point of each writer first reached a probe. A point that was changed is an error.
fn arrivals(
    plan: &Plan,
    recording: &Recording,
    sightings: Vec<Sighting>,
) -> Result<Vec<Vec<Option<Duration>>>> {
    let none = |writer| vec![None; plan.strokes_begun(writer) * POINTS_PER_STROKE];
    let mut arrivals: Vec<_> = (0..plan.writers.len()).map(none).collect();
    let mut drawn = HashMap::new();
    for Sighting { message, writer, stroke, first, points, .. } in sightings {
        let drawn = drawn.entry((writer, stroke)).or_insert_with(|| plan.stroke(writer, stroke));
        ensure!(
            drawn.get(first..first + points.len()) == Some(&points[..]),
            "stroke {stroke} of writer {writer} arrived changed, from point {first} on"
        );
        for arrival in &mut arrivals[writer][stroke * POINTS_PER_STROKE + first..][..points.len()] {
            arrival.get_or_insert(recording[message].0);
        }
    }
    Ok(arrivals)
}
