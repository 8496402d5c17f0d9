//! Edges, on hosts in network namespaces and on loopback.

mod forwarding;

use client::Status;
use protocol::session::{Answer, Query};
use quadboard::remote::Api;
use std::collections::BTreeSet;
use std::time::Duration;
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::hosts::Network;
use tests::people::{all_ids, draw, join, screen_at, via};
use tests::relay::succeeds;

const KEEPER: usize = 0;

fn keeper_and_two_edges(network: &Network) -> Cluster {
    let mut cluster = Cluster::empty();
    cluster.start_on(network, KEEPER, &[]);
    (1..3).for_each(|host| cluster.start_on(network, host, &["--edge"]));
    cluster.await_ring(0..3);
    cluster
}

fn keeper_and_edge_on_loopback() -> Cluster {
    let mut cluster = Cluster::on_loopback(1);
    let edge = cluster.prepare_on_loopback(&["--edge"]).started();
    cluster.push(edge);
    cluster.await_ring(0..2);
    cluster
}

#[tokio::test]
async fn a_second_edge_gets_a_busy_cell_from_its_leader_and_survives_the_leaders_death() {
    let Some(network) = Network::lan(3) else { return };
    let mut cluster = keeper_and_two_edges(&network);
    let link = cluster[KEEPER].new_board().edit;
    let mut writer = join(&via(&link, &cluster[1].base), "A").await;
    for i in 0..2000 {
        draw(&mut writer, f64::from(i % 50) * 30.0, f64::from(i / 50) * 25.0);
    }
    writer.saved().await.unwrap();

    let fed = cluster[KEEPER].status().bytes_fed_to_edges;
    let mut viewer = join(&via(&link, &cluster[2].base), "B").await;
    assert_eq!(viewer.client.objects_in(screen_at(0, 0)).len(), 2000);
    assert_eq!(cluster[KEEPER].status().bytes_fed_to_edges, fed);
    eventually("status shows who leads", || {
        cluster[2].status().custody.iter().all(|cells| cells.holders == ["r1", "r2"])
    });
    let Ok(Answer::Holders { regions }) = viewer.ask(Query::Holders).await else { panic!() };
    assert!(regions.iter().all(|(_, holders)| holders[0] == "r1"));

    // The leader is stopped dead, so the copy that is asked of it can't finish before it is killed.
    drop(viewer);
    eventually("the second edge lets go", || cluster[2].status().objects_in_memory < 10);
    cluster[1].signal("STOP");
    let mut viewer =
        quadboard::remote::Session::open(&via(&link, &cluster[2].base), "C").await.unwrap();
    viewer.client.look_at(screen_at(0, 0));
    viewer.run_for(Duration::from_millis(100)).await.unwrap();
    cluster[1].kill();
    viewer.loaded().await.unwrap();
    assert_eq!(viewer.client.objects_in(screen_at(0, 0)).len(), 2000);
}

#[tokio::test]
async fn work_done_with_every_keeper_down_outlives_its_authors_and_its_edge() {
    let Some(network) = Network::lan(3) else { return };
    let mut cluster = keeper_and_two_edges(&network);
    let link = cluster[KEEPER].new_board().edit;
    eventually("the edge knows the link", || cluster[1].status().objects_in_memory > 0);
    cluster[KEEPER].kill();

    let mut writer = join(&via(&link, &cluster[1].base), "A").await;
    writer.until("the truth", |client| client.facts().unwrap().trouble.is_some()).await.unwrap();
    let ids: BTreeSet<_> = (0..50).map(|i| draw(&mut writer, f64::from(i) * 300.0, 0.0)).collect();
    writer.flush().await;
    eventually("the edge has it all", || cluster[1].status().unsaved_edits == 50);
    writer.run_for(Duration::from_millis(300)).await.unwrap();
    assert_eq!(writer.client.status(), Status::Saving);
    drop(writer);

    assert!(cluster[1].stop().success());
    cluster[KEEPER].restart();
    cluster.await_ring([KEEPER, 2]);
    assert_eq!(all_ids(&link).await, ids);
}

#[tokio::test]
async fn a_lone_edge_with_unsaved_work_says_so_and_stops_only_when_forced() {
    let mut cluster = keeper_and_edge_on_loopback();
    let mut writer = join(&cluster[1].new_board().edit, "A").await;
    cluster[KEEPER].kill();
    eventually("the edge is alone", || cluster[1].status().ring.members.len() == 1);
    draw(&mut writer, 0.0, 0.0);
    writer.flush().await;
    eventually("the edge has it", || cluster[1].status().unsaved_edits == 1);

    cluster[1].signal("TERM");
    eventually("it says why it is still running", || {
        cluster[1].log().contains("no other relay has")
    });
    assert_eq!(cluster[1].status().browsers, 1);
    assert!(!cluster[1].stop().success());
}

#[tokio::test]
async fn an_edge_serves_links_images_search_and_export_and_writes_no_file() {
    let cluster = keeper_and_edge_on_loopback();
    let links = cluster[1].new_board();
    let picture = Vec::from_iter((0..200_000u32).map(|i| i as u8));
    let blob = Api::put_blob(&links.edit, &picture).unwrap();
    let served = Api::of_board(&links.edit).get(&format!("blobs/{blob}")).unwrap();
    assert!(served.into_body().read_to_vec().unwrap() == picture);
    assert!(Api::put_blob(&links.view, b"no").unwrap_err().to_string().contains("403"));

    let mut writer = join(&links.edit, "A").await;
    let id = draw(&mut writer, 1e6, 0.0);
    let text = protocol::board::Text::new("Far Away");
    writer.client.commit(vec![protocol::board::Change::new(id).set(&text)]).unwrap();
    writer.saved().await.unwrap();
    let found = join(&links.view, "B").await.ask(Query::Search { text: "far aw".into() }).await;
    assert_eq!(found.unwrap(), Answer::Objects { ids: vec![id], complete: true });

    let file = cluster[1].folder().join("board.svg");
    succeeds(&["export", &links.view.to_string(), "-o", &file.to_string_lossy()]);
    assert!(std::fs::read_to_string(file).unwrap().contains("<path"));
    assert_eq!(cluster[1].status().role, "edge");
    assert!(!cluster[1].data().exists());
    cluster.check(1);
}
