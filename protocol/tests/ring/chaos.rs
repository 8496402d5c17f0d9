//! Every fault at once, then none.

use crate::checker::check;
use crate::history::{ALL, Cluster, Record};
use crate::world::{MS, SECOND, World};
use protocol::ring::Order;
use std::collections::BTreeMap;

const GROUPS: [&str; 6] = [ALL, ALL, ALL, "a", "b", ""];

pub fn run(seed: u64) -> Cluster {
    let mut world = World::new(seed);
    let size = match seed % 50 {
        0 => 32,
        1 | 2 => world.rng.usize(9..32),
        _ => world.rng.usize(1..=8),
    };
    world.roughen();
    world.config.window = [8, 150][world.rng.usize(..2)];
    world.config.send_queue = 20_000;
    (world.config.event_queue, world.config.stall_timeout) = (8_000, 700 * MS);
    let faults_per_second = [0.5, 2.0, 5.0][world.rng.usize(..3)];
    let mut cluster = Cluster::new(world, size);

    let mut step = MS;
    while cluster.world.now < 5 * SECOND {
        let world = &mut cluster.world;
        // A ring that is forming is struck far more often, since those moments are so short.
        let forming =
            world.now < world.last_commit + 20 * world.links.delay && world.now > SECOND / 2;
        let chance =
            faults_per_second * step.as_secs_f64() + if forming { 0.1 / size as f64 } else { 0.0 };
        if world.rng.f64() < chance {
            // Faults find messages in flight.
            (0..world.rng.usize(..12)).for_each(|_| act(&mut cluster));
            let delay = cluster.world.up_to(8 * cluster.world.links.delay);
            cluster.run_for(delay);
            cluster.world.strike();
        }
        if cluster.world.living().len() < size && cluster.world.rng.f64() < 3.0 * step.as_secs_f64()
        {
            cluster.start();
        }
        if cluster.world.rng.f64() < 50.0 * step.as_secs_f64() {
            act(&mut cluster);
        }
        step = 4 * cluster.world.links.delay;
        cluster.run_for(step);
    }

    cluster.world.heal();
    cluster.settle();
    let mut living = cluster.world.living();
    for _ in 0..living.len().min(3) {
        living.rotate_left(1);
        cluster.time_message(&living, Order::Safe);
    }
    cluster
}

fn act(cluster: &mut Cluster) {
    let living = cluster.world.living();
    let rng = &mut cluster.world.rng;
    let Some(node) = rng.choice(living) else { return };
    let group = GROUPS[rng.usize(..GROUPS.len())];
    let order = if rng.u8(..3) == 0 { Order::Safe } else { Order::Agreed };
    let longest = [1, 100, 100, 100, 2500, 2500, 12_000][rng.usize(..7)];
    let length = rng.usize(..longest);
    match rng.u8(..4) {
        0 if group != ALL => cluster.set_membership(node, group, true),
        1 if group != ALL && rng.bool() => cluster.set_membership(node, group, false),
        _ => _ = cluster.send(node, group, length, order),
    }
}

#[test]
fn every_guarantee_holds_under_every_fault() {
    let mut reached = BTreeMap::<&str, u64>::new();
    let usual = crate::for_each_seed(0..300, |seed| {
        let cluster = run(seed);
        check(&cluster.histories).unwrap();
        let mut count = |what, times| *reached.entry(what).or_default() += times;
        count("seeds", 1);
        for node in &cluster.world.nodes {
            let statistics = node.groups.statistics();
            count("messages sent again", statistics.retransmits);
            count("tokens sent again", statistics.token_retransmits);
            count("tokens lost", statistics.tokens_lost);
            count("packets recovered", statistics.packets_recovered);
            count("withdrawals", statistics.withdrawals);
            count("stuck members", statistics.stuck_members);
        }
        for pair in cluster.histories.iter().flat_map(|history| history.records.windows(2)) {
            let safe =
                matches!(pair, [Record::Transition(_), Record::Delivered { safe: true, .. }]);
            count("safe messages in a transition", safe.into());
            if let Record::View { joined, left, members, .. } = &pair[1] {
                count(
                    "merges of two rings",
                    (joined.len() > 1 && joined.len() + 1 < members.len()).into(),
                );
                count(
                    "returns within one change",
                    joined.iter().any(|it| left.contains(it)).into(),
                );
                count("full rings", (members.len() == 32).into());
            }
        }
    });
    println!("{reached:#?}");
    assert!(!usual || reached.values().all(|&times| times > 0), "a hard case went untested");
}

/// The narrowest windows: a view ends with entries missing, and the next breaks as it is installed.
#[test]
fn every_guarantee_holds_when_a_view_breaks_as_it_forms() {
    crate::for_each_seed(0..1000, |seed| {
        let mut cluster = Cluster::new(World::new(seed), 4);
        cluster.run_until("the ring formed", |it| it.world.is_ring(&[0, 1, 2, 3]));
        cluster.run_for(5 * MS);
        let view = cluster.world.nodes[0].groups.ring().view();
        let links = &mut cluster.world.links;
        if seed % 2 == 0 {
            // Only its sender will ever have this message.
            links.narrow.extend(0..3);
        } else {
            (links.loss, links.jitter) = (0.3, 20 * MS);
        }
        for node in [3, 0, 1, 2, 3, 0, 1, 2] {
            let order = if cluster.world.rng.bool() { Order::Safe } else { Order::Agreed };
            cluster.send(node, ALL, if node == 3 { 1500 } else { 10 }, order);
            let pause = cluster.world.up_to(MS + cluster.world.links.jitter);
            cluster.run_for(pause);
        }
        if seed % 4 == 1 {
            cluster.start();
        } else {
            cluster.world.leave(3);
        }
        let moved_on =
            |it: &Cluster| it.world.nodes[..3].iter().any(|it| it.groups.ring().view() != view);
        cluster.run_until("one installed the next view", moved_on);
        let alone = cluster.world.rng.usize(..3);
        cluster.world.partition(&[alone]);
        cluster.run_for(SECOND);
        cluster.world.heal();
        cluster.settle();
        check(&cluster.histories).unwrap();
    });
}

/// A departed member's last packet may arrive at any moment while the next view forms.
#[test]
fn every_guarantee_holds_when_a_packet_outlives_its_view() {
    crate::for_each_seed(0..200, |seed| {
        let mut cluster = Cluster::formed(seed, 3);
        cluster.world.links.jitter = 8 * MS;
        let message = cluster.send(2, ALL, 10, Order::Agreed).unwrap();
        cluster.run_until("it was sent", |it| it.has_delivered(2, message));
        cluster.world.links.jitter = MS / 50;
        cluster.world.leave(2);
        cluster.settle();
        check(&cluster.histories).unwrap();
    });
}
