//! An endless grid with three kinds of state, none of which is ever sent as it changes.
//!
//! - Walls never change, so each player computes them from a shared seed.
//! - Keys change in place: one is taken by whoever's `Grab` is ordered first.
//! - Players move. One that steps over a border leaves one region and then enters the next.

use anyhow::Result;
use backbone::{Config, MemberId, Replica};
use protocol::custody::{Application, Holding, Region, Settings};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub type Point = [i64; 2];

const SEED: u64 = 2026;
const CELL_SIZE: u32 = 24;
/// How far a player sees in x and y.
pub const SIGHT: Point = [19, 10];
pub const STEPS: [[i8; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

fn chance_at([x, y]: Point) -> fastrand::Rng {
    fastrand::Rng::with_seed(
        SEED ^ (x as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (y as u64).rotate_left(32),
    )
}

/// Even rows and columns are open, so no place is walled in.
pub fn is_wall(at: Point) -> bool {
    at[0] % 2 != 0 && at[1] % 2 != 0 && chance_at(at).u8(..3) > 0
}

pub fn begins_with_key(at: Point) -> bool {
    !is_wall(at) && chance_at(at).u8(..50) == 7
}

pub fn region_of(at: Point) -> Region {
    Region::containing(at, CELL_SIZE)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Action {
    Enter(Walker),
    Step([i8; 2]),
    /// Takes a key from underfoot or from the next square.
    Grab,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Walker {
    pub at: Point,
    pub score: u32,
    /// Counts borders crossed, so that an `Enter` that is sent twice counts once.
    crossings: u32,
}

/// One region's state.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// Those whose place is outside the region have walked out of it.
    walkers: BTreeMap<MemberId, Walker>,
    pub taken: BTreeMap<Point, MemberId>,
    seed: u64,
}

#[derive(Default)]
pub struct World(pub BTreeMap<Region, Patch>);

impl World {
    pub fn walker_at(&self, at: Point) -> Option<MemberId> {
        let walkers = &self.0.get(&region_of(at))?.walkers;
        walkers.iter().find(|(_, walker)| walker.at == at).map(|(&player, _)| player)
    }

    pub fn has_key(&self, at: Point) -> bool {
        begins_with_key(at)
            && self.0.get(&region_of(at)).is_some_and(|it| !it.taken.contains_key(&at))
    }
}

fn moved([x, y]: Point, [dx, dy]: [i8; 2]) -> Point {
    [x + i64::from(dx), y + i64::from(dy)]
}

fn within_reach(at: Point) -> impl Iterator<Item = Point> {
    let around = STEPS.into_iter().map(move |step| moved(at, step));
    std::iter::once(at).chain(around).filter(move |&square| region_of(square) == region_of(at))
}

impl Application for World {
    fn apply(&mut self, region: Region, player: MemberId, action: &[u8]) {
        let (Some(patch), Ok(action)) = (self.0.get_mut(&region), rmp_serde::from_slice(action))
        else {
            return;
        };
        let known = patch.walkers.get(&player).copied();
        let walker = match (action, known.filter(|walker| region_of(walker.at) == region)) {
            (Action::Enter(walker), _)
                if known.is_none_or(|it| it.crossings < walker.crossings) =>
            {
                walker
            }
            (Action::Step(step), Some(walker)) if STEPS.contains(&step) => {
                let at = moved(walker.at, step);
                let occupied =
                    region_of(at) == region && patch.walkers.values().any(|it| it.at == at);
                if is_wall(at) || occupied { walker } else { Walker { at, ..walker } }
            }
            (Action::Grab, Some(mut walker)) => {
                let free = |at: &Point| begins_with_key(*at) && !patch.taken.contains_key(at);
                if let Some(key) = within_reach(walker.at).find(free) {
                    // What a key is worth is chance, and the same chance for everyone.
                    let mut chance = fastrand::Rng::with_seed(patch.seed);
                    walker.score += chance.u32(1..=9);
                    patch.seed = chance.get_seed();
                    patch.taken.insert(key, player);
                }
                walker
            }
            _ => return,
        };
        patch.walkers.insert(player, walker);
    }

    fn save_region(&self, region: Region) -> Vec<u8> {
        rmp_serde::to_vec(&self.0[&region]).expect("a patch is plain data")
    }

    fn load_region(&mut self, region: Region, saved: Option<&[u8]>) {
        let seed = chance_at([region.column.into(), region.row.into()]).u64(..);
        let saved = saved.and_then(|saved| rmp_serde::from_slice(saved).ok());
        self.0.insert(region, saved.unwrap_or(Patch { seed, ..Patch::default() }));
    }

    fn unload_region(&mut self, region: Region) {
        self.0.remove(&region);
    }

    fn depart(&mut self, region: Region, player: MemberId) {
        self.0.entry(region).and_modify(|patch| _ = patch.walkers.remove(&player));
    }
}

pub struct Player {
    pub replica: Replica<World>,
    /// As last seen in the world.
    pub walker: Walker,
}

impl Player {
    pub fn start(config: Config, at: Point) -> Result<Self> {
        let mut settings = Settings::new("grid world");
        (settings.cell_size, settings.margin) = (CELL_SIZE, 3);
        let replica = Replica::start(config, settings, World::default())?;
        Ok(Self { replica, walker: Walker { at, score: 0, crossings: 0 } })
    }

    pub fn world(&self) -> &World {
        self.replica.custody().application()
    }

    /// Scrolls, and sends the action. Returns whether it could: not while crossing a border.
    pub fn play(&mut self, action: Option<Action>) -> bool {
        let (me, region) = (self.replica.backbone().id(), region_of(self.walker.at));
        let seen = self.world().0.get(&region).and_then(|patch| patch.walkers.get(&me)).copied();
        if let Some(seen) = seen.filter(|seen| seen.crossings == self.walker.crossings) {
            let crossed = region_of(seen.at) != region;
            self.walker = Walker { crossings: seen.crossings + u32::from(crossed), ..seen };
        }
        let inside = seen == Some(self.walker);
        let ([x, y], region) = (self.walker.at, region_of(self.walker.at));
        let custody = self.replica.custody_mut();
        custody.look_at([x - SIGHT[0], y - SIGHT[1]], [x + SIGHT[0], y + SIGHT[1]]);
        let action = if inside { action } else { Some(Action::Enter(self.walker)) };
        let mut send =
            |action| custody.act(region, &rmp_serde::to_vec(&action).expect("it is plain data"));
        action.is_none_or(|action| send(action).is_ok())
            && inside
            && custody.holding(region) == Holding::Complete
    }

    /// A bot grabs what it can reach, and otherwise wanders, never far from home.
    pub fn bot_action(&self, home: Point, leash: i64) -> Action {
        let at = self.walker.at;
        if within_reach(at).any(|square| self.world().has_key(square)) {
            return Action::Grab;
        }
        let distance = |[x, y]: Point| (x - home[0]).abs().max((y - home[1]).abs());
        let allowed = |&step: &[i8; 2]| distance(moved(at, step)) <= leash.max(distance(at));
        let steps: Vec<_> = STEPS.into_iter().filter(allowed).collect();
        fastrand::choice(steps).map_or(Action::Grab, Action::Step)
    }
}
