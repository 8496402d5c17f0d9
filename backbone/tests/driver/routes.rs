//! What really crosses the wire, counted by the kernel.

use crate::hosts::Network;
use crate::support::*;
use backbone::{Key, Problem, Route};

/// Only datagrams that carry this are so long.
const MARKED: [u8; 900] = [0; 900];
const LONG: &str = "udp length > 900";
const LONG_MULTICAST: &str = "ip daddr 224.0.0.0/4 udp length > 900";

/// Sends marked messages one at a time. Returns how many were sent again, by anyone.
fn send_marked(nodes: &[Node], count: u64) -> u64 {
    let repeats = || -> u64 {
        let rings = nodes.iter().map(|node| node.backbone.status().ring);
        rings.map(|ring| ring.retransmits + ring.packets_recovered).sum()
    };
    let before = repeats();
    for _ in 0..count {
        let delivered: Vec<_> = nodes.iter().map(|node| node.messages().len()).collect();
        nodes[0].send(&MARKED[..]);
        eventually("it arrives", || {
            nodes.iter().zip(&delivered).all(|(it, &n)| it.messages().len() > n)
        });
    }
    repeats() - before
}

#[test]
fn a_message_leaves_once_until_multicast_is_dropped_and_again_once_it_returns() {
    let Some(network) = Network::lan(4) else { return };
    let nodes = on_each_host(&network, &patient(Key::generate()));
    await_ring(&nodes);
    let check = |route, multicasts: u64, copies: u64| {
        eventually("the routes settle", || nodes.iter().all(|node| node.routes(route) == 3));
        let [all, multicast] = [LONG, LONG_MULTICAST].map(|it| network[0].count_sent(it));
        let repeats = send_marked(&nodes, 20);
        assert_eq!(multicast.packets(), 20 * multicasts);
        assert!((20 * copies..=20 * copies + repeats).contains(&all.packets()) && repeats < 10);
    };
    check(Route::Multicast, 1, 1);
    let departures = || {
        nodes[0].pick(|event| match event {
            backbone::Event::View(view) if !view.left.is_empty() => Some(view.id),
            _ => None,
        })
    };
    let before = departures();

    network.drop_multicast(true);
    exchange(&nodes, 10);
    check(Route::Unicast, 0, 3);
    assert!(nodes[0].await_warning(Problem::NoMulticast).contains("IGMP snooping"));

    network.drop_multicast(false);
    check(Route::Multicast, 1, 1);
    assert_eq!(departures(), before, "a member was lost on the way");
}

#[test]
fn one_copy_crosses_the_router_between_two_lans() {
    let Some(network) = Network::lans(&[2, 3]) else { return };
    let mut config = patient(Key::generate());
    config.peers = vec![network[4].ip.to_string()];
    let nodes = on_each_host(&network, &config);
    await_ring(&nodes);
    let settled = |node: &Node| node.routes(Route::Multicast) + node.routes(Route::Forwarded) == 4;
    eventually("the routes settle", || nodes.iter().all(settled));
    assert_eq!(nodes[0].routes(Route::Forwarded), 3);

    let crossing = network.count_routed(LONG);
    let repeats = send_marked(&nodes, 20);
    assert!((20..=20 + repeats).contains(&crossing.packets()) && repeats < 20, "{repeats} repeats");

    let crossing = network.count_routed(LONG);
    let others: Vec<_> = nodes[1..].iter().map(Node::id).collect();
    nodes[0].backbone.send_live(&others, &MARKED[..]).unwrap();
    eventually("live arrives", || nodes[1..].iter().all(|node| node.live().len() == 1));
    assert_eq!(crossing.packets(), 1);
    exchange(&nodes, 20);
}

#[test]
fn live_traffic_for_one_member_reaches_it_alone_and_for_many_leaves_once() {
    let Some(network) = Network::lan(4) else { return };
    let nodes = on_each_host(&network, &patient(Key::generate()));
    await_ring(&nodes);
    eventually("the routes settle", || nodes[0].routes(Route::Multicast) == 3);
    let sent = network[0].count_sent(LONG);
    let received = [1, 2, 3].map(|host| network[host].count_received(LONG));
    nodes[0].backbone.send_live(&[nodes[1].id()], &MARKED[..]).unwrap();
    eventually("it arrives", || nodes[1].live().len() == 1);
    assert_eq!(received.each_ref().map(|counter| counter.packets()), [1, 0, 0]);

    nodes[0].backbone.send_live(&[1, 2, 3].map(|index| nodes[index].id()), &MARKED[..]).unwrap();
    eventually("it arrives", || nodes.iter().map(|node| node.live().len()).eq([0, 2, 1, 1]));
    assert_eq!(sent.packets(), 2);
}
