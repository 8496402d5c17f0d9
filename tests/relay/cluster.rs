//! Several relays on loopback.

use client::Status;
use protocol::board::Object;
use protocol::session::InkStyle;
use quadboard::remote::Api;
use std::collections::BTreeSet;
use std::time::Duration;
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::people::{all_ids, draw, join, screen_at, squiggle, stroke, via};
use tests::relay::{fails, succeeds};

#[tokio::test]
async fn a_saved_edit_and_its_image_outlive_the_relay_that_took_them() {
    let mut cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    let picture = vec![7; 3 << 20];
    let blob = Api::put_blob(&links.edit, &picture).unwrap();
    let mut writer = join(&links.edit, "A").await;
    let id = draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();

    // Only what is on the other's disk at this moment is left.
    cluster.iter_mut().for_each(|relay| relay.kill());
    cluster[1].restart();
    let elsewhere = via(&links.edit, &cluster[1].base);
    assert_eq!(all_ids(&elsewhere).await, [id].into());
    let served = Api::of_board(&elsewhere).get(&format!("blobs/{blob}")).unwrap();
    assert!(served.into_body().read_to_vec().unwrap() == picture);
}

#[tokio::test]
async fn a_stroke_arrives_though_its_relay_dies_under_the_pen_and_only_watchers_hear_the_ink() {
    let mut cluster = Cluster::on_loopback(3);
    let links = cluster[0].new_board();
    let mut near = join(&via(&links.view, &cluster[1].base), "Near").await;
    let mut far = join(&via(&links.view, &cluster[2].base), "Far").await;
    far.client.look_at(screen_at(50_000, 0));
    far.loaded().await.unwrap();
    let mut writer = join(&links.edit, "A").await;
    // The roster goes round the ring behind the news of where its people look.
    let far_has_moved = |client: &client::Client| {
        client.roster().0 == 3 && client.roster().1.iter().any(|m| m.viewport.left() == 50_000)
    };
    writer.until("the whole roster", far_has_moved).await.unwrap();

    let (id, points) = (writer.client.new_id(), squiggle(100.0, 100.0, 40));
    writer.client.ink(id, InkStyle::default(), &points[..20]);
    writer.flush().await;
    near.until("live ink", |client| client.peers().any(|peer| !peer.ink.is_empty())).await.unwrap();
    assert_eq!(cluster[2].status().live_updates_from_other_relays, 0);

    cluster[0].kill();
    writer.client.commit(vec![stroke(id, &points)]).unwrap();
    writer.saved().await.unwrap();
    assert_ne!(writer.base(), cluster[0].base);
    near.until("the stroke", |client| client.object(id).is_some()).await.unwrap();
}

#[tokio::test]
async fn catching_up_costs_what_was_missed_and_an_empty_disk_gets_everything() {
    let mut cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    let mut writer = join(&links.edit, "A").await;
    let mut ids: BTreeSet<_> =
        (0..3000).map(|i| draw(&mut writer, f64::from(i) * 9.0, 0.0)).collect();
    writer.saved().await.unwrap();

    cluster[1].kill();
    ids.extend((0..10).map(|i| draw(&mut writer, f64::from(i), 99.0)));
    writer.saved().await.unwrap();
    cluster[1].restart();
    cluster.await_ring(0..2);
    let status = cluster[1].status();
    assert_eq!(status.entries_caught_up, 10);
    assert!(status.ring.transfer_bytes_received < 5000, "{status:?}");

    cluster[1].kill();
    std::fs::remove_dir_all(cluster[1].data()).unwrap();
    cluster[1].restart();
    cluster.await_ring(0..2);
    cluster.check(1);
    cluster[0].kill();
    assert_eq!(all_ids(&via(&links.view, &cluster[1].base)).await, ids);
}

#[tokio::test]
async fn a_paused_relay_is_left_behind_and_merges_when_it_wakes() {
    let cluster = Cluster::on_loopback(3);
    let links = cluster[0].new_board();
    let mut writer = join(&via(&links.edit, &cluster[2].base), "A").await;
    writer
        .until("the other relays' addresses", |c| c.facts().unwrap().relays.len() == 2)
        .await
        .unwrap();
    cluster[2].signal("STOP");
    let id = draw(&mut writer, 0.0, 0.0);
    writer.until("the silence to be noticed", |c| c.status() == Status::Offline).await.unwrap();
    writer.saved().await.unwrap();

    cluster[2].signal("CONT");
    cluster.await_ring(0..3);
    cluster.check(2);
    let mut viewer = join(&via(&links.view, &cluster[2].base), "B").await;
    viewer.run_for(Duration::from_millis(100)).await.unwrap();
    assert_eq!(
        Vec::from_iter(viewer.client.objects_in(screen_at(0, 0)).into_iter().map(Object::id)),
        [id]
    );
}

#[test]
fn a_relay_with_another_key_stays_outside_and_the_log_says_why() {
    let mut cluster = Cluster::on_loopback(2);
    let other = Cluster::empty();
    let mut stranger = cluster.prepare_on_loopback(&[]);
    let key = stranger.flags.iter().position(|flag| flag == "--cluster-key").unwrap() + 1;
    stranger.flags[key] = other.key_file().display().to_string();
    let stranger = stranger.started();
    let foreign = stranger.new_board();

    eventually("the admin is told", || cluster[0].log().contains("key"));
    assert!(succeeds(&["status", &cluster[0].base]).contains("warning"));
    assert_eq!(cluster[0].status().ring.members.len(), 2);
    assert!(
        fails(&["links", &via(&foreign.owner, &cluster[0].base).to_string()])
            .contains("opens no board")
    );
}
