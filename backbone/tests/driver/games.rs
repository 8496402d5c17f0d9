//! The two example games, played by bots over real UDP.

#[allow(dead_code, reason = "some of it is for the screen")]
#[path = "../../../examples/light_cycles/game.rs"]
mod cycles;
#[allow(dead_code, reason = "some of it is for the screen")]
#[path = "../../../examples/grid_world/game.rs"]
mod grid;

use crate::support::*;
use grid::{Action, Point, region_of};
use std::time::Duration;

/// Runs the players, idle, until each is in the world and the condition holds for it.
#[track_caller]
fn stand_until(
    players: &mut [grid::Player],
    what: &str,
    condition: impl Fn(&grid::Player) -> bool,
) {
    let count = players.len();
    eventually(what, || {
        let ready = players.iter_mut().map(|player| {
            player.replica.run_for(Duration::from_millis(5)).unwrap();
            player.play(None)
                && player.replica.custody().members().len() == count
                && condition(player)
        });
        ready.filter(|&ready| ready).count() == count
    });
}

#[test]
fn two_players_grab_one_key_all_agree_who_has_it_and_it_stays_taken_once_they_have_left() {
    let in_the_open = (4..20).flat_map(|x| (2..10).map(move |y| [x, 2 * y]));
    let alone = |&[x, y]: &Point| {
        let near = (-2..=2).flat_map(|dx| (-1..=1).map(move |dy| [x + dx, y + dy]));
        near.filter(|&at| grid::begins_with_key(at)).eq([[x, y]])
    };
    let key @ [x, y] = in_the_open.clone().find(alone).unwrap();
    let config = on_loopback();
    let start = |at| grid::Player::start(config.clone(), at).unwrap();
    let mut players = vec![start([x - 1, y]), start([x + 1, y]), start([x, y + 2])];
    let both_there =
        |it: &grid::Player| [x - 1, x + 1].iter().all(|&x| it.world().walker_at([x, y]).is_some());
    stand_until(&mut players, "all see both", both_there);

    assert!(players[0].play(Some(Action::Grab)) && players[1].play(Some(Action::Grab)));
    let taker = |it: &grid::Player| it.world().0.get(&region_of(key))?.taken.get(&key).copied();
    stand_until(&mut players, "it is taken", |player| taker(player).is_some());
    let winner = taker(&players[2]);
    for player in &players {
        assert_eq!(taker(player), winner);
        assert_eq!(player.walker.score > 0, winner == Some(player.replica.backbone().id()));
    }

    // Only a player who has never seen the place is left to keep it.
    players.push(start([10_000, 10_000]));
    stand_until(&mut players, "the far player is in", |_| true);
    let mut rest = vec![players.pop().unwrap()];
    std::thread::scope(|scope| {
        let leave =
            |player: grid::Player| scope.spawn(|| player.replica.retire(Duration::from_secs(50)));
        let leavers: Vec<_> = players.into_iter().map(leave).collect();
        stand_until(&mut rest, "the others have gone", |_| {
            leavers.iter().all(|it| it.is_finished())
        });
        assert!(leavers.into_iter().all(|leaver| leaver.join().unwrap().unwrap()));
    });
    assert_eq!(taker(&rest[0]), None);
    // Far enough away that it changes nothing there while it is still alone.
    rest.push(start([x + 24, y]));
    stand_until(&mut rest, "a newcomer sees it taken", |it| {
        it.walker.at[0] > 1000 || taker(it) == winner
    });
}

#[test]
fn a_player_walks_across_regions_and_holds_only_those_in_sight() {
    let mut player = grid::Player::start(on_loopback(), [0, 0]).unwrap();
    eventually("it has walked far", || {
        player.play(Some(Action::Step([1, 0])));
        player.replica.run_for(Duration::from_millis(2)).unwrap();
        player.walker.at[0] >= 100 && !player.world().0.contains_key(&region_of([0, 0]))
    });
    assert!(player.world().0.len() <= 8);
}

#[test]
fn light_cycles_end_alike_for_all_though_one_joins_late_and_the_leader_quits() {
    let (config, rules) = (on_loopback(), cycles::Rules { players: 3, ticks: u32::MAX });
    let start = || cycles::Player::start(config.clone(), rules).unwrap();
    let play_until =
        |players: &mut [cycles::Player], what, condition: &dyn Fn(&cycles::Arena) -> bool| {
            eventually(what, || {
                // Nobody steers, so rounds are short.
                players.iter_mut().for_each(|player| player.play(None).unwrap());
                players.iter().all(|player| condition(&player.game().arena))
            });
        };
    let mut players = vec![start(), start(), start()];
    play_until(&mut players, "a round is under way", &|arena| arena.trails.len() > 3);
    players.push(start());
    play_until(&mut players, "the late player rides", &|arena| {
        arena.round > 1 && arena.cycles.len() == 4
    });

    let leader = players[0].replica.custody().leader(protocol::custody::Region::ORIGIN);
    let ticks = players[0].game().arena.ticks;
    players.retain(|player| Some(player.replica.backbone().id()) != leader);
    play_until(&mut players, "the game goes on", &|arena| {
        arena.wins.len() == 3 && arena.ticks > ticks + 35
    });
    eventually("the last actions have arrived", || {
        players.iter_mut().for_each(|it| it.replica.run_for(cycles::TICK).unwrap());
        players.iter().all(|player| player.game().arena == players[0].game().arena)
    });
}
