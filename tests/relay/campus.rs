//! Relays on hosts of their own, in network namespaces, finding each other by multicast.

mod keepers;
pub mod wires;

use protocol::board::{Change, ObjectId};
use protocol::session::Link;
use quadboard::remote::Session;
use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use tests::cluster::{BACKBONE_PORT, Cluster};
use tests::conditions::eventually;
use tests::hosts::Network;
use tests::people::{all_ids, draw, join, squiggle, stroke, via};
use tests::relay::{binary, fails, succeeds};

/// Only datagrams that carry part of a long stroke are this long.
const FULL_DATAGRAMS: &str = "udp length > 1000";

fn relays_on(network: &Network, hosts: usize) -> Cluster {
    let mut cluster = Cluster::empty();
    (0..hosts).for_each(|host| cluster.start_on(network, host, &[]));
    cluster.await_ring(0..hosts);
    cluster
}

fn await_routes(cluster: &Cluster, relay: usize, expected: &[&str]) {
    eventually(&format!("the routes are {expected:?}"), || {
        let mut routes =
            Vec::from_iter(cluster[relay].status().ring.members.into_iter().map(|m| m.route));
        routes.sort();
        routes == expected
    });
}

async fn draw_through(link: &Link, base: &str, strokes: u32) -> Vec<ObjectId> {
    let mut writer = join(&via(link, base), "Writer").await;
    let ids = (0..strokes).map(|i| draw(&mut writer, f64::from(i) * 40.0, 0.0)).collect();
    writer.saved().await.unwrap();
    ids
}

/// Makes edits that fill datagrams, waits until a viewer has them, and gives their size.
async fn long_strokes(writer: &mut Session, viewer: &mut Session) -> u64 {
    let mut bytes = 0;
    for _ in 0..20 {
        let id = writer.client.new_id();
        let change: Change = stroke(id, &squiggle(0.0, 0.0, 4000));
        bytes += change.preview().as_bytes().len() as u64;
        writer.client.commit(vec![change]).unwrap();
        writer.saved().await.unwrap();
        viewer.until("the stroke", |client| client.object(id).is_some()).await.unwrap();
    }
    bytes
}

#[tokio::test]
async fn five_relays_find_each_other_and_work_through_loss_a_crash_and_a_partition() {
    let Some(network) = Network::lan(5) else { return };
    let mut cluster = relays_on(&network, 5);
    let mut discover = network[0].command(binary());
    let found =
        discover.arg("discover").arg("--cluster-key").arg(cluster.key_file()).output().unwrap();
    assert_eq!(String::from_utf8(found.stdout).unwrap().lines().count(), 5);
    let link = cluster[0].new_board().edit;
    let mut ids = BTreeSet::new();

    network.set_loss(10);
    for relay in cluster.iter() {
        ids.extend(draw_through(&link, &relay.base, 20).await);
    }
    network.set_loss(0);

    for victim in 0..5 {
        cluster[victim].kill();
        let mut viewer = join(&via(&link, &cluster[(victim + 2) % 5].base), "Viewer").await;
        let drawn = draw_through(&link, &cluster[(victim + 1) % 5].base, 1).await;
        viewer.until("edits to flow", |client| client.object(drawn[0]).is_some()).await.unwrap();
        ids.extend(drawn);
        cluster[victim].restart();
    }
    cluster.await_ring(0..5);

    network.partition(&[0, 1]);
    cluster.await_ring(0..2);
    cluster.await_ring(2..5);
    let one_side = draw_through(&link, &cluster[0].base, 10).await;
    ids.extend(draw_through(&link, &cluster[4].base, 10).await);
    assert!(!all_ids(&via(&link, &cluster[3].base)).await.contains(&one_side[0]));
    ids.extend(one_side);

    network.heal();
    cluster.await_ring(0..5);
    cluster.check(2);
    assert_eq!(all_ids(&via(&link, &cluster[3].base)).await, ids);
}

#[tokio::test]
async fn an_edit_leaves_its_relay_once_by_multicast_and_once_for_each_peer_without() {
    let Some(network) = Network::lan(4) else { return };
    let cluster = relays_on(&network, 4);
    let link = cluster[0].new_board().edit;
    let mut writer = join(&link, "A").await;
    let mut viewer = join(&via(&link, &cluster[3].base), "B").await;

    for (dropped, route, copies) in
        [(false, "multicast", 1.0), (true, "unicast", 3.0), (false, "multicast", 1.0)]
    {
        network.drop_multicast(dropped);
        let mut routes = [route, route, route, "self"];
        routes.sort_unstable();
        await_routes(&cluster, 0, &routes);
        let sent = network[0].count_sent(FULL_DATAGRAMS);
        let edits = long_strokes(&mut writer, &mut viewer).await;
        let ratio = sent.bytes() as f64 / edits as f64;
        assert!((0.8..1.6).contains(&(ratio / copies)), "{ratio} copies by {route}");
    }
    assert!(cluster[0].log().contains("multicast"));
}

#[tokio::test]
async fn a_relay_behind_a_path_that_drops_long_datagrams_keeps_up_cheaply_and_is_named() {
    let Some(network) = Network::lan(3) else { return };
    network[2].block(FULL_DATAGRAMS);
    let cluster = relays_on(&network, 3);
    let link = cluster[0].new_board().edit;
    let mut writer = join(&link, "A").await;
    let mut viewer = join(&via(&link, &cluster[2].base), "B").await;

    let sent = network.hosts.iter().map(|host| host.count_sent("udp length > 300"));
    let (sent, mut edits) = (Vec::from_iter(sent), 0);
    for _ in 0..3 {
        edits += long_strokes(&mut writer, &mut viewer).await;
    }
    let sent: u64 = sent.iter().map(|counter| counter.bytes()).sum();
    let retransmits: u64 = cluster.iter().map(|relay| relay.status().ring.retransmits).sum();
    println!("{edits} bytes of edits took {sent} bytes and {retransmits} retransmits");
    assert!(sent < 6 * edits && retransmits < edits / 300);

    eventually("status names the path and the remedy", || {
        let status = succeeds(&["status", &cluster[0].base]);
        status.lines().any(|line| line.contains("10.0.1.3:7420") && line.contains("MTU"))
    });
    cluster.await_ring(0..3);
    cluster.check(2);
}

#[test]
fn relays_meet_on_the_lan_though_one_has_an_idle_docker_bridge_and_the_other_a_vpn() {
    let Some(network) = Network::lan(2) else { return };
    network[0].ip_commands(
        "link add docker0 up type bridge
         address add 172.17.0.1/16 dev docker0
         route replace default dev docker0",
    );
    network[1].ip_commands(
        "link add tap0 up type veth peer name far
         link set far up
         address add 10.8.0.2/24 dev tap0
         route replace default via 10.8.0.1",
    );
    let cluster = relays_on(&network, 2);
    for (relay, host) in cluster.iter().zip(&network.hosts) {
        assert!(relay.log().contains(&format!("multicast on {} (eth0)", host.ip)));
    }
}

#[test]
fn a_cluster_key_that_every_user_can_read_is_refused_with_the_remedy() {
    let mut cluster = Cluster::empty();
    let key = cluster.key_file().display().to_string();
    let allow = |mode| std::fs::set_permissions(&key, PermissionsExt::from_mode(mode)).unwrap();
    allow(0o644);
    let alone = ["--listen", "127.0.0.1:0", "--backbone", "127.0.0.1:0", "--no-multicast"];
    let error = fails(&[&["serve", "--edge", "--cluster-key", &key], &alone[..]].concat());
    assert!(error.contains(&format!("chmod o-rw {key}")), "{error}");
    allow(0o640);
    assert_eq!(cluster.prepare_on_loopback(&[]).started().status().ring.members.len(), 1);
}

#[tokio::test]
async fn one_copy_crosses_the_router_between_two_lans() {
    let Some(network) = Network::lans(&[1, 3]) else { return };
    let mut cluster = Cluster::empty();
    cluster.start_on(&network, 0, &["--peer", &network[1].address(BACKBONE_PORT).to_string()]);
    (1..4).for_each(|host| cluster.start_on(&network, host, &[]));
    cluster.await_ring(0..4);
    eventually("the far LAN is reached through one relay", || {
        cluster[0].status().ring.members.iter().filter(|m| m.route == "forwarded").count() >= 2
    });
    let link = cluster[0].new_board().edit;
    let mut writer = join(&link, "A").await;
    let mut viewer = join(&via(&link, &cluster[3].base), "B").await;

    let crossed = network.count_routed(FULL_DATAGRAMS);
    let edits = long_strokes(&mut writer, &mut viewer).await;
    let ratio = crossed.bytes() as f64 / edits as f64;
    assert!((0.8..1.6).contains(&ratio), "{ratio} copies crossed");
    cluster.check(0);
}
