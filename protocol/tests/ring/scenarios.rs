//! How well the ring behaves, beyond being correct. All times are simulated.

use crate::checker::check;
use crate::history::{ALL, Cluster};
use crate::world::{MS, SECOND};
use protocol::group::Error;
use protocol::ring::{MAX_MEMBERS, MAX_MESSAGE, Order};

#[test]
fn a_crash_pauses_a_ring_of_any_size_for_under_a_second() {
    for (seed, size) in (0..).zip([2, 3, 3, 5, 5, 8, 16, 32]) {
        let mut cluster = Cluster::formed(seed, size);
        cluster.world.links.loss = 0.01;
        let losses = cluster.losses(0);
        cluster.world.nodes[size - 1].alive = false;
        let pause = cluster.time_message(&cluster.world.living(), Order::Safe);
        assert!(pause < 900 * MS, "{size} members paused for {pause:?}");
        assert_eq!(cluster.losses(0), losses + 1);
    }
}

#[test]
fn a_goodbye_or_a_newcomer_pauses_the_ring_for_milliseconds() {
    let mut cluster = Cluster::formed(1, 8);
    cluster.world.leave(7);
    cluster.start();
    for _ in 0..200 {
        assert!(cluster.time_message(&[0, 1, 2, 3, 4, 5, 6], Order::Safe) < 30 * MS);
        cluster.run_for(5 * MS);
    }
    assert!(cluster.world.is_ring(&cluster.world.living()));
}

#[test]
fn stalls_of_half_a_second_and_heavy_loss_cost_no_member_its_place() {
    crate::for_each_seed(0..10, |seed| {
        let mut cluster = Cluster::formed(seed, 5);
        let losses = cluster.losses(0);
        cluster.world.links.loss = 0.1;
        for round in 0..30 {
            let until = cluster.world.now + 550 * MS;
            // Sometimes one process stalls, and sometimes the machine that all share.
            let stalled = if round % 6 == 5 { 0..5 } else { round % 5..round % 5 + 1 };
            cluster.world.nodes[stalled].iter_mut().for_each(|node| node.paused_until = until);
            cluster.send(round % 3, ALL, 10, Order::Agreed);
            let gap = SECOND + cluster.world.up_to(SECOND);
            cluster.run_for(gap);
        }
        assert_eq!(cluster.losses(0), losses);
    });
}

#[test]
fn members_that_start_together_form_a_ring_without_losing_one_another() {
    crate::for_each_seed(0..40, |seed| {
        let size = [3, 5, 8, 12][seed as usize % 4];
        let mut cluster = Cluster::new(crate::world::World::new(seed), size);
        let time = cluster.run_until("it formed", |it| it.world.is_ring(&it.world.living()));
        assert!(time < 700 * MS, "{size} members took {time:?}");
    });
}

#[test]
fn an_idle_ring_is_quiet_and_a_sender_gets_the_token_in_one_round_trip() {
    let mut cluster = Cluster::formed(1, 16);
    let before = cluster.world.nodes[0].sent.packets;
    cluster.run_for(10 * SECOND);
    let per_second = (cluster.world.nodes[0].sent.packets - before) / 10;
    assert!(per_second <= 22, "{per_second} packets a second");
    let mut times = [3, 9, 3, 14, 0].map(|node| {
        cluster.run_for(7 * MS);
        cluster.time_message(&[node], Order::Agreed)
    });
    times.sort();
    assert!(times[3] < 3 * cluster.world.links.delay + MS / 20, "{times:?}");
}

#[test]
fn loss_costs_round_trips_not_timeouts() {
    let mut cluster = Cluster::formed(1, 5);
    cluster.world.links.loss = 0.1;
    let mut times: Vec<_> = (0..300)
        .map(|round| {
            cluster.run_for(10 * MS);
            cluster.time_message(&[round % 5, (round + 2) % 5], Order::Safe)
        })
        .collect();
    times.sort();
    assert!(times[296] < 25 * MS, "the 99th percentile is {:?}", times[296]);
}

#[test]
fn a_newcomer_that_cannot_reach_everyone_stays_out_and_tries_ever_less_often() {
    crate::for_each_seed(0..10, |seed| {
        let mut cluster = Cluster::formed(seed, 4);
        let (losses, newcomer) = (cluster.losses(0), cluster.start());
        cluster
            .world
            .links
            .cuts
            .extend((1..4).flat_map(|node| [(node, newcomer), (newcomer, node)]));
        cluster.run_for(40 * SECOND);
        let views = cluster.world.nodes[0].groups.statistics().views;
        cluster.run_for(60 * SECOND);
        let attempts = cluster.world.nodes[0].groups.statistics().views - views;
        assert!(attempts <= 4, "{attempts} attempts in a minute");
        assert_eq!(cluster.losses(0), losses, "the working ring was broken up");
        cluster.world.heal();
        cluster.settle();
    });
}

#[test]
fn a_member_that_gets_the_token_but_no_long_packet_is_dropped() {
    let mut cluster = Cluster::formed(1, 4);
    cluster.world.links.narrow.insert(3);
    cluster.send(0, ALL, 5000, Order::Safe);
    assert!(cluster.time_message(&[0, 1, 2], Order::Safe) < 3 * SECOND);
    assert!(cluster.world.is_ring(&[0, 1, 2]));
}

#[test]
fn a_path_that_drops_long_packets_costs_little_traffic_and_its_member_is_named() {
    crate::for_each_seed(0..8, |seed| {
        let size = [2, 3, 5, 8][seed as usize % 4];
        let mut cluster = Cluster::formed(seed, size);
        let (narrow, sound) = (size - 1, Vec::from_iter(0..size - 1));
        cluster.world.links.narrow.insert(narrow);
        let bytes = |it: &Cluster| it.world.nodes.iter().map(|node| node.sent.bytes).sum::<u64>();
        let before = bytes(&cluster);
        // 20 kB a second, for half a minute.
        for _ in 0..300 {
            cluster.send(0, ALL, 2000, Order::Agreed).expect("the ring keeps moving");
            cluster.run_for(100 * MS);
        }
        assert!(cluster.time_message(&sound, Order::Safe) < 3 * SECOND);

        let rings = || cluster.world.nodes.iter().map(|node| node.groups.statistics());
        let (sent, retransmits) =
            (bytes(&cluster) - before, rings().map(|it| it.retransmits).sum::<u64>());
        println!("{size} members sent {sent} bytes, with {retransmits} retransmits");
        assert!(sent < 1_000_000 * size as u64 && retransmits < 600 * size as u64);
        let named = Vec::from_iter(rings().filter_map(|it| it.last_stuck));
        assert!(!named.is_empty() && named.iter().all(|&it| it == cluster.world.nodes[narrow].id));

        cluster.world.heal();
        cluster.settle();
        check(&cluster.histories).unwrap();
    });
}

#[test]
fn a_full_ring_turns_newcomers_away_until_there_is_room() {
    let mut cluster = Cluster::formed(1, MAX_MEMBERS);
    let (view, extra) = (cluster.world.nodes[0].groups.ring().view(), cluster.start());
    cluster.run_for(3 * SECOND);
    assert!(cluster.world.is_ring(&[extra]) && cluster.world.nodes[0].groups.ring().view() == view);
    cluster.world.leave(5);
    cluster.settle();
}

#[test]
fn the_longest_message_survives_a_change_of_view_and_a_full_queue_refuses() {
    let mut cluster = Cluster::formed(1, 3);
    let too_long =
        cluster.world.call(0, |it, _| it.send(ALL, &vec![0; MAX_MESSAGE + 1], Order::Safe));
    assert_eq!(too_long, Err(Error::TooLong(MAX_MESSAGE + 1)));
    let message = cluster.send(0, ALL, MAX_MESSAGE - 8, Order::Safe).unwrap();
    assert_eq!(cluster.send(0, ALL, 0, Order::Safe), None);
    cluster.run_for(2 * MS);
    cluster.world.nodes[2].alive = false;
    assert!(!cluster.has_delivered(1, message));
    cluster.settle();
    assert!(cluster.has_delivered(1, message));
    check(&cluster.histories).unwrap();
}

#[test]
fn the_longest_standing_member_leads_whoever_comes_and_goes() {
    crate::for_each_seed(0..10, |seed| {
        let mut cluster = Cluster::formed(seed, 3);
        for node in [2, 0, 1] {
            cluster.set_membership(node, "a", true);
            cluster.run_for(SECOND);
        }
        // It joins while it is still alone, and so leads the group there.
        let late = cluster.start();
        cluster.set_membership(late, "a", true);
        let expect = |cluster: &mut Cluster, order: &[usize]| {
            cluster.settle();
            let ids: Vec<_> = order.iter().map(|&node| cluster.world.nodes[node].id).collect();
            assert!(order.iter().all(|&node| cluster.world.nodes[node].groups.members("a") == ids));
        };
        expect(&mut cluster, &[2, 0, 1, late]);
        cluster.world.nodes[2].alive = false;
        expect(&mut cluster, &[0, 1, late]);
    });
}

#[test]
fn thousands_of_groups_survive_a_merge() {
    let mut cluster = Cluster::formed(1, 1);
    (0..3000).for_each(|group| cluster.set_membership(0, &format!("{group:0100}"), true));
    cluster.start();
    cluster.settle();
    check(&cluster.histories).unwrap();
}

#[test]
fn damaged_packets_never_cause_a_panic() {
    crate::for_each_seed(0..60, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let ids = [0, 1, 2].map(protocol::ring::MemberId);
        let mut members = ids.map(|id| protocol::group::Groups::new(id, Default::default(), MS));
        for tick in 1..1500 {
            let (now, from) = (tick * MS, rng.usize(..3));
            _ = members[from].join(ALL).and(members[from].send(ALL, &[0; 700], Order::Safe));
            members[from].handle_neighbour(now, ids[rng.usize(..3)]);
            members[from].handle_timeout(now);
            while members[from].poll_event().is_some() {}
            while let Some(transmit) = members[from].poll_transmit() {
                let mut packet = transmit.packet.to_vec();
                if rng.u8(..20) == 0 {
                    let index = rng.usize(..packet.len().min(100));
                    packet[index] = [0, 255, packet[index] ^ 1, rng.u8(..)][rng.usize(..4)];
                    packet.truncate(if rng.u8(..8) == 0 { index } else { usize::MAX });
                }
                for to in transmit.to.members().iter().filter(|to| ids.contains(to)) {
                    _ = members[to.0 as usize].handle_packet(now, ids[from], packet.clone().into());
                }
            }
        }
    });
}
