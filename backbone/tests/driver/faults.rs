//! Loss, dead hosts, partitions and firewalls.

use crate::hosts::Network;
use crate::support::*;
use backbone::{Backbone, Config, Key, Problem, Route, wait};

#[test]
fn five_members_form_a_ring_and_keep_one_order_at_ten_percent_loss() {
    let Some(network) = Network::lan(5) else { return };
    network.set_loss(10);
    let nodes = on_each_host(&network, &patient(Key::generate()));
    await_ring(&nodes);
    exchange(&nodes, 60);
    let rings: Vec<_> = nodes.iter().map(|node| node.backbone.status().ring).collect();
    assert!(rings.iter().any(|ring| ring.retransmits > 0));
    assert!(rings.iter().any(|ring| ring.token_retransmits > 0));
}

#[test]
fn both_sides_of_a_partition_go_on_and_merge_when_it_heals() {
    let Some(network) = Network::lan(5) else { return };
    let mut config = Config::new(Key::generate(), "");
    config.ring.gather_timeout *= 3;
    let nodes = on_each_host(&network, &config);
    await_ring(&nodes);
    network.partition(&[0, 1]);
    for side in [&nodes[..2], &nodes[2..]] {
        await_ring(side);
        exchange(side, 10);
    }
    network.heal();
    await_ring(&nodes);
    exchange(&nodes, 10);

    // A host that can send but not receive is as good as dead.
    network[4].set_loss(100);
    await_ring(&nodes[..4]);
    exchange(&nodes[..4], 10);
}

#[test]
fn a_path_that_drops_long_packets_gets_short_ones_until_it_widens() {
    let Some(network) = Network::lan(3) else { return };
    network[2].block("ip length > 576");
    let nodes = on_each_host(&network, &patient(Key::generate()));
    await_ring(&nodes);
    nodes[0].send(vec![1; 100_000]);
    let warning = nodes[0].await_warning(Problem::NarrowPath);
    assert!(warning.contains("10.0.1.3:7420") && warning.contains("MTU"), "{warning}");
    await_ring(&nodes);
    exchange(&nodes, 40);

    nodes[0].backbone.send_live(&[nodes[2].id()], vec![2; 5000]).unwrap();
    eventually("a live message arrives", || nodes[2].live() == [vec![2; 5000]]);
    wait(nodes[0].backbone.transfer(nodes[2].id(), vec![3; 100_000])).unwrap();

    assert_eq!(nodes[0].routes(Route::Unicast), 1);
    network.heal();
    eventually("multicast is back", || nodes[0].routes(Route::Multicast) == 2);
}

#[test]
fn a_blocked_udp_port_is_named() {
    let Some(network) = Network::lan(2) else { return };
    network[1].block("udp dport 7420");
    let nodes = on_each_host(&network, &patient(Key::generate()));
    assert!(nodes[0].await_warning(Problem::BlockedPort).contains("10.0.1.2:7420"));
    network.heal();
    await_ring(&nodes);
}

#[test]
fn a_blocked_tcp_port_fails_the_transfer_and_is_named() {
    let Some(network) = Network::lan(2) else { return };
    network[1].block("tcp dport 7420");
    let nodes = on_each_host(&network, &patient(Key::generate()));
    await_ring(&nodes);
    assert!(wait(nodes[0].backbone.transfer(nodes[1].id(), "x")).is_err());
    assert!(nodes[0].await_warning(Problem::BlockedPort).contains("TCP"));
}

#[test]
fn an_address_that_the_host_lacks_is_refused_with_those_that_it_has() {
    let Some(network) = Network::lan(1) else { return };
    let mut config = patient(Key::generate());
    config.address = Some(([10, 0, 1, 9], 7420).into());
    let error = network[0].run(|| Backbone::start(config).err().unwrap().to_string());
    assert!(error.contains("10.0.1.1 (eth0)"), "{error}");
}
