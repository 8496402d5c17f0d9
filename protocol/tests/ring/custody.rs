//! Viewers that roam a small world, whose actions don't commute.

use crate::world::{Input, MS, SECOND, World};
use protocol::custody::{Application, Custody, Holding, Region, Request, Settings};
use protocol::group::Event;
use protocol::ring::{MemberId, Order, Position};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// A region's state is every action, in order, with a zero for each departure.
#[derive(Default)]
struct Logs(BTreeMap<Region, Vec<u32>>);

impl Application for Logs {
    fn apply(&mut self, region: Region, _: MemberId, action: &[u8]) {
        self.0.get_mut(&region).unwrap().push(u32::from_be_bytes(action.try_into().unwrap()));
    }

    fn save_region(&self, region: Region) -> Vec<u8> {
        self.0[&region].iter().flat_map(|action| action.to_be_bytes()).collect()
    }

    fn load_region(&mut self, region: Region, saved: Option<&[u8]>) {
        let actions = saved.unwrap_or_default().as_chunks().0;
        self.0.insert(region, actions.iter().copied().map(u32::from_be_bytes).collect());
    }

    fn unload_region(&mut self, region: Region) {
        self.0.remove(&region).unwrap();
    }

    fn depart(&mut self, region: Region, _: MemberId) {
        self.0.get_mut(&region).unwrap().push(0);
    }
}

const SIDE: i32 = 3;
const A: Region = Region { column: 0, row: 0 };
const NEAR_A: Region = Region { column: 1, row: 0 };
const FAR: Region = Region { column: 2, row: 2 };

fn all_regions() -> impl Iterator<Item = Region> {
    (0..SIDE * SIDE).map(|index| Region { column: index % SIDE, row: index / SIDE })
}

struct Game {
    world: World,
    settings: Settings,
    players: Vec<Custody<Logs>>,
    transitional: BTreeSet<usize>,
    transfer_loss: f64,
    /// Each accepted action's sender and region. Its number is its index plus one.
    actions: Vec<(usize, Region)>,
    /// The first complete copy seen of each region just after each message.
    seen: BTreeMap<(Position, Region), Vec<u32>>,
    comparisons: u64,
}

impl Game {
    fn new(seed: u64) -> Self {
        let mut settings = Settings::new("test");
        (settings.cell_size, settings.margin, settings.patience) = (10, 1, 300 * MS);
        Self {
            world: World::new(seed),
            settings,
            players: Vec::new(),
            transitional: BTreeSet::new(),
            transfer_loss: 0.0,
            actions: Vec::new(),
            seen: BTreeMap::new(),
            comparisons: 0,
        }
    }

    fn start(&mut self, keeper: bool, regions: &[Region]) -> usize {
        let (node, mut settings) = (self.world.start(), self.settings.clone());
        settings.keeper = keeper;
        self.players.push(Custody::new(self.world.nodes[node].id, settings, Logs::default()));
        self.players[node].watch(regions.iter().copied());
        node
    }

    fn act(&mut self, node: usize, region: Region) {
        let number = self.actions.len() as u32 + 1;
        if self.players[node].act(region, &number.to_be_bytes()).is_ok() {
            self.actions.push((node, region));
        }
    }

    fn run_for(&mut self, time: Duration) {
        for _ in 0..time.as_micros().div_ceil(5000) {
            for node in self.world.living() {
                self.players[node].handle_time(self.world.now);
                serve(&mut self.world, node, &mut self.players[node], self.transfer_loss);
            }
            self.world.run_for(time.min(5 * MS), |world, node, input| {
                let player = &mut self.players[node];
                match &input {
                    Input::Direct(payload) => assert!(player.handle_transfer(payload)),
                    Input::Event(event) => player.handle_event(event),
                }
                match input {
                    Input::Event(Event::Transition(_)) => _ = self.transitional.insert(node),
                    Input::Event(Event::View(_)) => _ = self.transitional.remove(&node),
                    Input::Event(Event::Message(message)) if !self.transitional.contains(&node) => {
                        for region in
                            all_regions().filter(|&it| player.holding(it) == Holding::Complete)
                        {
                            let log = &player.application().0[&region];
                            let first = self.seen.entry((message.position, region));
                            assert_eq!(
                                first.or_insert_with(|| log.clone()),
                                log,
                                "{region:?} differs"
                            );
                            self.comparisons += 1;
                        }
                    }
                    _ => {}
                }
                serve(world, node, player, self.transfer_loss);
            });
        }
    }

    #[track_caller]
    fn run_until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) {
        let deadline = self.world.now + 90 * SECOND;
        while !condition(self) {
            assert!(self.world.now < deadline, "it never happened that {what}");
            self.run_for(20 * MS);
        }
    }

    #[track_caller]
    fn settle(&mut self) {
        self.run_until("the ring formed", |it| it.world.is_ring(&it.world.living()));
        self.run_for(200 * MS);
    }

    fn actions_in(&self, node: usize, region: Region) -> Vec<u32> {
        assert_eq!(self.players[node].holding(region), Holding::Complete);
        self.players[node].application().0[&region].iter().copied().filter(|&it| it != 0).collect()
    }

    fn ids(&self, nodes: &[usize]) -> Vec<MemberId> {
        nodes.iter().map(|&node| self.world.nodes[node].id).collect()
    }
}

fn serve(world: &mut World, node: usize, player: &mut Custody<Logs>, transfer_loss: f64) {
    while let Some(request) = player.poll_request() {
        match request {
            Request::Join(group) => world.call(node, |it, _| it.join(group)).unwrap(),
            Request::Leave(group) => world.call(node, |it, _| it.leave(group)).unwrap(),
            Request::Send(group, payload) => {
                world.call(node, |it, _| it.send(group, &payload, Order::Agreed)).unwrap();
            }
            Request::Transfer(to, payload) => {
                let longest = [MS / 10, 20 * MS, 500 * MS][world.rng.usize(..3)];
                let delay = world.up_to(longest);
                if world.rng.f64() >= transfer_loss {
                    world.send_direct(node, to, payload, delay);
                }
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Weather {
    /// Members come, and retire before they go. No action may be lost.
    Mild,
    /// They crash, but a keeper stays. No action of a survivor may be lost.
    Crashes,
    /// Every fault. Actions may be lost, but complete copies must agree.
    Storm,
}

fn roam(seed: u64, weather: Weather) -> Game {
    let mut game = Game::new(seed);
    game.world.roughen();
    game.world.links.loss = game.world.links.loss.min(0.1);
    game.world.links.stragglers = 0.0;
    game.transfer_loss = [0.0, 0.3][game.world.rng.usize(..2)];
    let keeper = weather == Weather::Crashes || game.world.rng.u8(..4) == 0;
    let size = game.world.rng.usize(2..7);
    (0..size).for_each(|node| _ = game.start(keeper && node == 0, &[]));
    game.settle();

    let mut retiring = BTreeSet::new();
    for _ in 0..500 {
        let living = game.world.living();
        let rng = &mut game.world.rng;
        let Some(&node) = rng.choice(&living) else { break };
        let (x, y, region) = (rng.i64(0..25), rng.i64(0..25), rng.usize(..9));
        match (rng.u8(..100), weather) {
            (0..20, _) => game.players[node].look_at([x + 1, y + 1], [x + 3, y + 3]),
            (20..23, _) => game.players[node].watch([]),
            (23..26, _) if living.len() < size + 1 => _ = game.start(false, &[A]),
            (26, _) if node > 0 => {
                game.players[node].retire();
                retiring.insert(node);
            }
            (27, Weather::Crashes) if node > 0 => game.world.nodes[node].alive = false,
            (27..30, Weather::Storm) => game.world.strike(),
            // A newcomer that is still alone has a world of its own.
            _ if weather == Weather::Storm
                || game.players[node].members().contains(&game.world.nodes[0].id) =>
            {
                for region in all_regions().skip(region % 3) {
                    if weather == Weather::Storm
                        || game.players[node].holding(region) == Holding::Complete
                    {
                        game.act(node, region);
                    }
                }
            }
            _ => {}
        }
        let pause = [MS / 10, MS, 20 * MS][game.world.rng.usize(..3)];
        game.run_for(pause);
        for node in living.into_iter().filter(|node| retiring.contains(node)) {
            if game.players[node].has_retired() && game.world.nodes[node].alive {
                game.world.leave(node);
            }
        }
    }

    game.world.heal();
    game.run_for(2 * SECOND);
    game.transfer_loss = 0.0;
    let witness = game.start(false, &[]);
    game.settle();
    let viewers: Vec<_> =
        game.world.living().into_iter().filter(|it| !retiring.contains(it)).collect();
    viewers.iter().for_each(|&node| game.players[node].watch(all_regions()));
    game.run_until("everyone had everything", |game| {
        let complete = |&it: &usize| {
            all_regions().all(|region| game.players[it].holding(region) == Holding::Complete)
        };
        let mut stopping = retiring.iter().filter(|&&node| game.world.nodes[node].alive);
        viewers.iter().all(complete) && stopping.all(|&node| game.players[node].has_retired())
    });
    game.run_for(200 * MS);
    for region in all_regions() {
        let log = game.actions_in(witness, region);
        assert!(viewers.iter().all(|&node| game.actions_in(node, region) == log));
        assert_eq!(BTreeSet::from_iter(&log).len(), log.len(), "an action was applied twice");
        for (number, &(sender, _)) in (1..).zip(&game.actions).filter(|(_, it)| it.1 == region) {
            let owed = weather == Weather::Mild
                || weather == Weather::Crashes && game.world.nodes[sender].alive;
            assert!(!owed || log.contains(&number), "action {number} in {region:?} was lost");
        }
    }
    game
}

#[test]
fn complete_copies_agree_and_nothing_is_lost_that_was_promised() {
    let mut reached = BTreeMap::<&str, u64>::new();
    let usual = crate::for_each_seed(0..150, |seed| {
        let game = roam(seed, [Weather::Mild, Weather::Crashes, Weather::Storm][seed as usize % 3]);
        let mut count = |what, times| *reached.entry(what).or_default() += times;
        count("comparisons", game.comparisons - game.seen.len() as u64);
        for player in &game.players {
            count("regions fetched", player.statistics().fetched);
            count("fetches tried again", player.statistics().retries);
            count("regions handed over", player.statistics().adopted);
            count("copies replaced after a merge", player.statistics().replaced);
            count("retirements", player.has_retired().into());
        }
    });
    println!("{reached:#?}");
    assert!(!usual || reached.values().all(|&times| times > 0), "a hard case went untested");
}

#[test]
fn an_empty_region_goes_to_the_nearest_leader_and_follows_the_leadership() {
    let mut game = Game::new(1);
    let [far, near, visitor] = [FAR, NEAR_A, A].map(|region| game.start(false, &[region]));
    game.settle();
    game.act(visitor, A);
    game.players[visitor].watch([]);
    game.run_for(2 * SECOND);
    assert_eq!(game.players[far].holders(A), game.ids(&[near]));
    assert_eq!(game.players[visitor].snapshots().count(), 0);
    assert_eq!(game.players[near].holding(A), Holding::Unknown, "it is kept, not loaded");

    game.players[near].retire();
    game.run_until("it retired", |game| game.players[near].has_retired());
    game.world.leave(near);
    game.players[visitor].watch([A]);
    game.run_for(2 * SECOND);
    assert_eq!(game.actions_in(visitor, A), [1]);
}

#[test]
fn a_busy_region_comes_from_its_leader_and_from_the_keeper_only_once_that_has_crashed() {
    let mut game = Game::new(1);
    let [keeper, leader, second, third] = [true, false, false, false].map(|it| game.start(it, &[]));
    game.settle();
    game.players[leader].watch([A]);
    game.run_for(2 * SECOND);
    game.act(leader, A);
    game.players[second].watch([A]);
    game.run_until("it arrived", |game| game.players[second].holding(A) == Holding::Complete);
    game.players[second].watch([]);
    game.run_for(SECOND);
    assert_eq!(game.players[third].holders(A), game.ids(&[leader, keeper]));
    let served = |game: &Game, node: usize| game.players[node].statistics().served;
    let (by_leader, by_keeper) = (served(&game, leader), served(&game, keeper));

    // The leader dies with its answer on the way.
    game.transfer_loss = 1.0;
    game.players[third].watch([A]);
    game.run_for(100 * MS);
    assert_eq!((served(&game, leader), served(&game, keeper)), (by_leader + 1, by_keeper));
    (game.world.nodes[leader].alive, game.transfer_loss) = (false, 0.0);
    game.run_for(3 * SECOND);
    assert_eq!(game.actions_in(third, A), [1]);
    assert_eq!(game.players[keeper].leader(A), Some(game.world.nodes[third].id));
}

#[test]
fn without_its_keeper_a_world_is_stale_or_unknown_and_work_waits_for_its_return() {
    let mut game = Game::new(1);
    game.settings.needs_keeper = true;
    let [keeper, edge] = [true, false].map(|keeper| game.start(keeper, &[A, FAR]));
    game.settle();
    game.run_for(2 * SECOND);
    game.act(edge, FAR);
    game.players[edge].watch([A]);
    game.run_for(SECOND);
    let stored: Vec<_> = game.players[keeper].snapshots().collect();
    let stored = rmp_serde::to_vec(&stored).unwrap();
    game.world.nodes[keeper].alive = false;
    game.players[edge].watch([A, FAR]);
    game.run_for(3 * SECOND);
    assert_eq!(
        [A, FAR].map(|it| game.players[edge].holding(it)),
        [Holding::Stale, Holding::Unknown]
    );
    game.act(edge, A);
    game.players[edge].retire();
    game.run_for(3 * SECOND);
    assert!(!game.players[edge].has_retired(), "it alone has that action");

    let keeper = game.start(true, &[]);
    for (region, snapshot) in rmp_serde::from_slice::<Vec<_>>(&stored).unwrap() {
        game.players[keeper].restore(region, snapshot);
    }
    game.run_until("the edge retired", |game| game.players[edge].has_retired());
    assert_eq!([FAR, A].map(|region| game.actions_in(keeper, region)), [[1], [2]]);
}

#[test]
fn after_a_partition_the_copy_with_more_actions_goes_on() {
    let mut game = Game::new(1);
    let nodes = [(); 3].map(|()| game.start(false, &[A]));
    game.settle();
    game.run_for(2 * SECOND);
    game.world.partition(&[0]);
    game.run_for(2 * SECOND);
    [0, 1, 2].into_iter().for_each(|node| game.act(node, A));
    game.run_for(SECOND);
    let majority = game.actions_in(1, A);
    game.world.heal();
    game.settle();
    game.run_for(2 * SECOND);
    assert!(majority.len() == 2 && nodes.iter().all(|&node| game.actions_in(node, A) == majority));
}

#[test]
fn a_snapshot_stored_by_the_first_version_loads() {
    let mut game = Game::new(1);
    let node = game.start(false, &[A]);
    let snapshot = rmp_serde::from_slice(b"\x92\x92\x01\x02\xc4\x04\0\0\0\x07").unwrap();
    game.players[node].restore(A, snapshot);
    game.settle();
    assert_eq!(game.actions_in(node, A), [7]);
}
