//! Light cycles as a plain replicated state machine: one region, and only turns and ticks are sent.
//!
//! The region's leader sends the ticks. If it goes, the next leader carries on. A player who
//! arrives during a round gets the state, watches, and rides in the next.

use anyhow::Result;
use backbone::{Config, MemberId, Replica};
use protocol::custody::{Application, Holding, Region, Settings};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub type Point = [i8; 2];

pub const SIZE: Point = [78, 42];
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);
const PAUSE_TICKS: u32 = 30;
const HEADINGS: [Point; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
const ARENA: Region = Region::ORIGIN;

#[derive(Serialize, Deserialize)]
enum Action {
    Enrol,
    Steer(Point),
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    at: Point,
    heading: Point,
    steering: Point,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arena {
    /// Everyone who plays, with the rounds that they have won.
    pub wins: BTreeMap<MemberId, u32>,
    pub cycles: BTreeMap<MemberId, Cycle>,
    pub trails: BTreeMap<Point, MemberId>,
    pub round: u32,
    pub ticks: u32,
    /// Ticks until the cycles move.
    pause: u32,
    seed: u64,
}

/// The same for all players of a match.
#[derive(Clone, Copy)]
pub struct Rules {
    /// How many must be there before the first round.
    pub players: usize,
    /// After this many ticks nothing changes any more.
    pub ticks: u32,
}

pub struct Match {
    rules: Rules,
    pub arena: Arena,
}

fn ahead(at: Point, heading: Point) -> Point {
    [at[0] + heading[0], at[1] + heading[1]]
}

impl Arena {
    fn is_free(&self, at: Point) -> bool {
        (0..SIZE[0]).contains(&at[0])
            && (0..SIZE[1]).contains(&at[1])
            && !self.trails.contains_key(&at)
    }

    fn tick(&mut self) {
        self.ticks += 1;
        if self.cycles.len() < self.wins.len().min(2) {
            self.begin_round();
        } else if self.pause > 0 {
            self.pause -= 1;
        } else {
            let mut moved = std::mem::take(&mut self.cycles);
            for cycle in moved.values_mut() {
                (cycle.at, cycle.heading) = (ahead(cycle.at, cycle.steering), cycle.steering);
            }
            let alone_at = |at| moved.values().filter(|other| other.at == at).count() == 1;
            let survivors = moved.iter().filter(|(_, it)| self.is_free(it.at) && alone_at(it.at));
            self.cycles = survivors.map(|(&player, &cycle)| (player, cycle)).collect();
            self.trails.extend(self.cycles.iter().map(|(&player, cycle)| (cycle.at, player)));
            if let (Some(winner), 1, 2..) =
                (self.cycles.keys().next(), self.cycles.len(), moved.len())
            {
                self.wins.entry(*winner).and_modify(|wins| *wins += 1);
            }
        }
    }

    fn begin_round(&mut self) {
        let mut chance = fastrand::Rng::with_seed(self.seed);
        let mut places: Vec<Point> =
            (1..=8).flat_map(|x| (1..=4).map(move |y| [x * 9 - 2, y * 8])).collect();
        chance.shuffle(&mut places);
        (self.round, self.pause, self.seed) = (self.round + 1, PAUSE_TICKS, chance.get_seed());
        self.trails = places.into_iter().zip(self.wins.keys().copied()).collect();
        let cycle = |(&at, &player): (&Point, &MemberId)| {
            let heading = if at[0] < SIZE[0] / 2 { [1, 0] } else { [-1, 0] };
            (player, Cycle { at, heading, steering: heading })
        };
        self.cycles = self.trails.iter().map(cycle).collect();
    }
}

impl Match {
    pub fn is_over(&self) -> bool {
        self.arena.ticks >= self.rules.ticks
    }
}

impl Application for Match {
    fn apply(&mut self, _: Region, player: MemberId, action: &[u8]) {
        let action = rmp_serde::from_slice(action).ok().filter(|_| !self.is_over());
        let arena = &mut self.arena;
        match action {
            Some(Action::Enrol) => _ = arena.wins.entry(player).or_default(),
            Some(Action::Steer(heading)) => {
                if let Some(cycle) = arena.cycles.get_mut(&player)
                    && HEADINGS.contains(&heading)
                    && ahead(heading, cycle.heading) != [0, 0]
                {
                    cycle.steering = heading;
                }
            }
            Some(Action::Tick) if arena.round > 0 || arena.wins.len() >= self.rules.players => {
                arena.tick()
            }
            Some(Action::Tick) | None => {}
        }
    }

    fn save_region(&self, _: Region) -> Vec<u8> {
        rmp_serde::to_vec(&self.arena).expect("an arena is plain data")
    }

    fn load_region(&mut self, _: Region, saved: Option<&[u8]>) {
        self.arena = saved.and_then(|saved| rmp_serde::from_slice(saved).ok()).unwrap_or_default();
    }

    fn depart(&mut self, _: Region, player: MemberId) {
        if !self.is_over() {
            self.arena.wins.remove(&player);
            self.arena.cycles.remove(&player);
        }
    }
}

pub struct Player {
    pub replica: Replica<Match>,
    next_frame: Instant,
}

impl Player {
    pub fn start(config: Config, rules: Rules) -> Result<Self> {
        let game = Match { rules, arena: Arena::default() };
        let mut replica = Replica::start(config, Settings::new("light cycles"), game)?;
        replica.custody_mut().watch([ARENA]);
        Ok(Self { replica, next_frame: Instant::now() })
    }

    pub fn game(&self) -> &Match {
        self.replica.custody().application()
    }

    /// Plays one frame, which takes one tick.
    pub fn play(&mut self, steering: Option<Point>) -> Result<()> {
        let (me, custody) = (self.replica.backbone().id(), self.replica.custody_mut());
        if custody.holding(ARENA) == Holding::Complete {
            let enrol =
                (!custody.application().arena.wins.contains_key(&me)).then_some(Action::Enrol);
            let tick = (custody.leader(ARENA) == Some(me)).then_some(Action::Tick);
            for action in [enrol, steering.map(Action::Steer), tick].into_iter().flatten() {
                // If the ring is too busy to take it, the next frame tries again.
                _ = custody.act(ARENA, &rmp_serde::to_vec(&action)?);
            }
        }
        // A frame that ran late is made up for, but a long stall isn't.
        self.next_frame = (self.next_frame + TICK).max(Instant::now() - 3 * TICK);
        Ok(self.replica.run_for(self.next_frame.saturating_duration_since(Instant::now()))?)
    }

    /// A bot heads for the most room, and prefers to go straight on.
    pub fn bot_steering(&self) -> Option<Point> {
        let arena = &self.game().arena;
        let cycle = arena.cycles.get(&self.replica.backbone().id())?;
        HEADINGS.into_iter().max_by_key(|&heading| {
            let path = std::iter::successors(Some(cycle.at), |&at| Some(ahead(at, heading)));
            let room = path.skip(1).take(6).take_while(|&at| arena.is_free(at)).count();
            (room, heading == cycle.heading || fastrand::u8(..8) == 0, fastrand::u8(..))
        })
    }
}
