//! Two keepers, with a slow or blocked link between them.

use super::relays_on;
use super::wires::{Exchange, image, limit_rate};
use protocol::board::BlobId;
use protocol::session::{Link, Role};
use quadboard::remote::{Api, Session};
use tests::conditions::eventually;
use tests::hosts::Network;
use tests::people::{all_ids, draw, join, via};
use tests::relay::succeeds;

const A: usize = 0;
const B: usize = 1;
const TRANSFERS: &str = "tcp dport 7420";
const FILLER: usize = 250_000;

/// Gives the bytes that it added.
fn fill(link: &Link, images: u64) -> u64 {
    (0..images).for_each(|seed| _ = Api::put_blob(link, &image(seed, FILLER)).unwrap());
    images * FILLER as u64
}

#[tokio::test]
async fn a_replaced_link_never_works_on_a_keeper_that_is_filling() {
    let Some(network) = Network::lan(2) else { return };
    let mut cluster = relays_on(&network, 1);
    let old = cluster[A].new_board();
    let stored = fill(&old.edit, 12);
    let new = Api::links(&old.owner, Some(Role::Edit)).unwrap();
    let first = BlobId::of(&image(0, FILLER));

    limit_rate(&network[A], "5mbit");
    let crossed = network[B].count_received(TRANSFERS);
    cluster.start_on(&network, B, &[]);
    eventually("the old link's grant has crossed", || crossed.bytes() > stored / 3);
    assert!(!cluster[B].status().reconciled, "it filled too soon to be tested");

    let (host, leaked) = (network[B].clone(), via(&old.edit, &cluster[B].base));
    let (link, api) = (leaked.clone(), cluster[B].api());
    let requests = std::thread::spawn(move || {
        eventually("it has filled", || {
            let filled = api.status().unwrap().reconciled;
            let tries = [Exchange::get(&host, &link, first), Exchange::put(&host, &link, b"x")];
            let statuses = tries.map(Exchange::status);
            assert!(statuses.iter().all(|status| [403, 503].contains(status)), "{statuses:?}");
            filled && statuses == [403, 403]
        })
    });
    assert!(Session::open(&leaked, "Intruder").await.is_err());
    requests.join().unwrap();
    assert!(Session::open(&leaked, "Intruder").await.is_err());
    assert_eq!(Exchange::get(&network[B], &new.edit, first).body().len(), FILLER);
}

#[tokio::test]
async fn a_keeper_whose_tcp_port_is_blocked_stops_no_save_and_does_not_pass_for_current() {
    let Some(network) = Network::lan(2) else { return };
    let cluster = relays_on(&network, 2);
    let (link, picture) = (cluster[A].new_board().edit, image(1, 200_000));
    let id = BlobId::of(&picture);
    network[B].block(TRANSFERS);

    assert_eq!(Exchange::put(&network[A], &link, &picture).status(), 204);
    let mut writer = join(&link, "A").await;
    let drawn = draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    eventually("status names the port", || {
        let status = succeeds(&["status", &cluster[A].base]);
        status.lines().any(|line| line.contains("10.0.1.2:7420") && line.contains("firewall"))
    });
    assert!(!cluster[B].status().reconciled);
    assert_eq!(Exchange::get(&network[B], &link, id).status(), 503);

    network.heal();
    cluster.await_ring([A, B]);
    assert!(Exchange::get(&network[B], &link, id).body() == picture);
    assert!(all_ids(&via(&link, &cluster[B].base)).await.contains(&drawn));
}

#[test]
fn a_small_image_is_saved_while_a_second_keeper_has_most_of_its_filling_to_do() {
    let Some(network) = Network::lan(2) else { return };
    let mut cluster = relays_on(&network, 1);
    let link = cluster[A].new_board().edit;
    let stored = fill(&link, 24);

    limit_rate(&network[A], "2mbit");
    let crossed = network[B].count_received(TRANSFERS);
    cluster.start_on(&network, B, &[]);
    eventually("it is filling", || crossed.bytes() > 100_000);
    let picture = image(100, 50_000);
    assert_eq!(Exchange::put(&network[A], &link, &picture).status(), 204);
    assert!(crossed.bytes() < stored / 3, "it waited for {} bytes", crossed.bytes());

    limit_rate(&network[A], "1gbit");
    cluster.await_ring([A, B]);
    assert!(Exchange::get(&network[B], &link, BlobId::of(&picture)).body() == picture);
}

#[test]
fn large_images_cross_a_slow_link_once_each_and_are_saved_at_the_first_try() {
    let Some(network) = Network::lan(2) else { return };
    let cluster = relays_on(&network, 2);
    let link = cluster[A].new_board().edit;
    // Each takes longer to cross than a keeper waits for an answer that has shown no sign of life.
    let pictures = [1, 2, 3].map(|seed| image(seed, 2_000_000));
    limit_rate(&network[A], "4mbit");
    let crossed = network[B].count_received(TRANSFERS);

    let uploads = pictures.each_ref().map(|picture| Exchange::put(&network[A], &link, picture));
    assert_eq!(uploads.map(Exchange::status), [204; 3]);
    cluster.await_ring([A, B]);
    for picture in &pictures {
        assert!(Exchange::get(&network[B], &link, BlobId::of(picture)).body() == *picture);
    }
    cluster.check(A);
    let copies = crossed.bytes() as f64 / 6e6;
    assert!((1.0..1.25).contains(&copies), "{copies} copies crossed");
}
