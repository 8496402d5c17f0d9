//! The lanes, and what the handle promises.

use crate::support::*;
use backbone::{
    Backbone, Bytes, Error, Event, MAX_LIVE, MAX_MESSAGE, MAX_TRANSFER, MemberId, Order, Problem,
    Route, wait,
};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

fn noise(length: usize) -> Bytes {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes.into()
}

#[test]
fn members_on_one_host_find_each_other_and_deliver_in_one_order() {
    let nodes = cluster(&on_loopback(), 4);
    eventually("multicast is used", || nodes.iter().all(|it| it.routes(Route::Multicast) == 3));
    exchange(&nodes, 50);
    for payload in [noise(0), noise(MAX_MESSAGE)] {
        wait(nodes[1].backbone.send(GROUP, payload.clone(), Order::Safe)).unwrap();
        eventually("it arrives", || nodes.iter().all(|it| it.messages().last() == Some(&payload)));
    }
}

#[test]
fn without_multicast_one_peer_introduces_the_rest() {
    let mut config = on_loopback();
    config.multicast = false;
    let mut nodes = vec![Node::start(config.clone())];
    config.peers = vec![format!("localhost:{}", nodes[0].backbone.address().port())];
    nodes.extend((0..3).map(|_| Node::start(config.clone())));
    await_ring(&nodes);
    exchange(&nodes, 10);
    for node in &nodes {
        assert_eq!((node.routes(Route::Local), node.routes(Route::Unicast)), (1, 3));
        assert_eq!(node.backbone.status().counters.multicast_sent, 0);
    }
}

#[test]
fn live_messages_reach_those_named_and_no_others() {
    let nodes = cluster(&on_loopback(), 5);
    eventually("multicast is used", || nodes[0].routes(Route::Multicast) == 4);
    let ids: Vec<_> = nodes.iter().map(Node::id).collect();
    nodes[0].backbone.send_live(&ids[1..2], "one").unwrap();
    nodes[0].backbone.send_live(&ids[1..4], noise(MAX_LIVE)).unwrap();
    eventually("both arrive", || nodes[1].live().len() == 2);
    nodes[0].backbone.send_live(&ids, "").unwrap();
    eventually("the last arrives", || nodes.iter().all(|it| it.live().contains(&noise(0))));
    assert_eq!(nodes.iter().map(|node| node.live().len()).collect::<Vec<_>>(), [1, 3, 2, 2, 1]);
    assert_eq!(nodes[3].live()[0], noise(MAX_LIVE));
}

#[tokio::test]
async fn transfers_arrive_whole_and_in_order_and_fail_once_the_member_has_gone() {
    let nodes = cluster(&on_loopback(), 2);
    let (backbone, to) = (&nodes[0].backbone, nodes[1].id());
    let payloads = [noise(300_000), noise(0), noise(65_519)];
    let [a, b, c] = payloads.clone().map(|payload| backbone.transfer(to, payload));
    tokio::try_join!(biased; a, b, c).unwrap();
    eventually("they are read", || nodes[1].transfers().len() == 3);
    assert_eq!(nodes[1].transfers(), payloads.map(|payload| (nodes[0].id(), payload)));

    nodes[1].backbone.shutdown().await;
    for gone in [to, MemberId(1)] {
        assert!(matches!(backbone.transfer(gone, "x").await, Err(Error::Transfer { .. })));
    }
}

#[tokio::test]
async fn a_stream_carries_bytes_both_ways_and_tells_an_end_from_a_break() {
    let nodes = cluster(&on_loopback(), 2);
    let (caller, callee) = (&nodes[0].backbone, &nodes[1].backbone);
    let mut near = caller.open_stream(callee.id()).await.unwrap();
    let mut far = callee.accept_stream().await.unwrap();
    assert_eq!((near.member(), far.member()), (callee.id(), caller.id()));

    let (sent, mut arrived) = (noise(1_000_000), Vec::new());
    let send = async {
        near.write_all(&sent).await?;
        caller.transfer(callee.id(), "beside it").await.unwrap();
        near.shutdown().await
    };
    tokio::try_join!(send, far.read_to_end(&mut arrived)).unwrap();
    assert!(arrived == sent);

    far.write_u8(7).await.unwrap();
    assert_eq!(near.read_u8().await.unwrap(), 7);
    callee.shutdown().await;
    assert!(near.read(&mut [0]).await.is_err(), "a broken stream seemed to end");
    assert!(callee.accept_stream().await.is_none());
    assert!(matches!(caller.open_stream(callee.id()).await, Err(Error::Transfer { .. })));
}

#[test]
fn what_breaks_a_rule_is_refused_with_its_cause() {
    let node = Node::start(on_loopback());
    let backbone = &node.backbone;
    let too_long = |limit| vec![0; limit + 1];
    for result in [
        backbone.try_send(GROUP, too_long(MAX_MESSAGE), Order::Agreed),
        backbone.send_live(&[], too_long(MAX_LIVE)),
        wait(backbone.transfer(node.id(), too_long(MAX_TRANSFER))),
        backbone.set_about(too_long(backbone::MAX_ABOUT)),
        backbone.join(too_long(255)),
    ] {
        assert!(matches!(result, Err(Error::TooLong { .. })), "{result:?}");
    }
    backbone.leave(GROUP);
    assert!(matches!(backbone.try_send(GROUP, "x", Order::Agreed), Err(Error::NotJoined)));
    wait(backbone.shutdown());
    assert!(matches!(backbone.join(GROUP), Err(Error::Stopped)));
}

#[test]
fn a_member_that_leaves_gets_its_messages_out_and_causes_no_timeout() {
    let mut config = on_loopback();
    config.ring.token_timeout = Duration::from_secs(600);
    let mut nodes = cluster(&config, 3);
    let leaver = nodes.pop().unwrap();
    (0..50).for_each(|_| leaver.send(noise(1000)));
    config.address = Some(leaver.backbone.address());
    wait(leaver.backbone.shutdown());
    await_ring(&nodes);
    assert!(nodes.iter().all(|node| node.messages().len() == 50));

    // Its port is free at once, and the others take the new run for a new member.
    nodes.push(Node::start(config));
    await_ring(&nodes);
}

#[test]
fn descriptions_reach_every_member_and_can_change() {
    let mut config = on_loopback();
    config.about = "first".into();
    let nodes = cluster(&config, 2);
    let described = |node: &Node| {
        node.pick(|event| match event {
            Event::Profile { member, name, about } if *member == nodes[0].id() && name == "0" => {
                Some(about.clone())
            }
            _ => None,
        })
    };
    eventually("the first is known", || nodes.iter().all(|it| described(it) == ["first"]));
    nodes[0].backbone.set_about("second").unwrap();
    eventually("it changes", || nodes.iter().all(|it| described(it) == ["first", "second"]));
    assert!(nodes[1].backbone.status().members.iter().any(|member| member.about == "second"));
}

#[test]
fn a_member_that_stops_reading_holds_senders_back_then_withdraws_and_returns() {
    let mut config = on_loopback();
    (config.ring.event_queue, config.ring.send_queue) = (10_000, 10_000);
    config.ring.stall_timeout = Duration::from_secs(1);
    let sender = Node::start(config.clone());
    let (stuck, unread) = Backbone::start(config).unwrap();
    stuck.join(GROUP).unwrap();
    eventually("both are in", || sender.group().len() == 2);

    let (payload, mut sent) = (noise(20_000), 0);
    while sent < 150 {
        sender.send(payload.clone());
        sent += 1;
    }
    eventually("the sender goes on alone", || sender.messages().len() == sent);
    assert_eq!(sender.group(), [sender.id()]);

    let nodes = [sender, Node::record(stuck, unread)];
    nodes[1].await_warning(Problem::Withdrawn);
    await_ring(&nodes);
    assert!((1..sent).contains(&nodes[1].messages().len()), "its queue had no bound");
    exchange(&nodes, 3);
}
