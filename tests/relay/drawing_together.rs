use protocol::board::{Change, Placement};
use protocol::session::InkStyle;
use std::time::Duration;
use tests::people::{draw, everything, join, screen_at, squiggle, stroke};
use tests::relay::Relay;

#[tokio::test]
async fn ink_shows_before_the_pen_lifts_even_to_a_latecomer() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (mut writer, mut early) = (join(&links.edit, "A").await, join(&links.view, "B").await);

    let (id, points) = (writer.client.new_id(), squiggle(100.0, 100.0, 30));
    writer.client.ink(id, InkStyle::default(), &points);
    writer.flush().await;
    let has_ink = |client: &client::Client| {
        let ink = client.peers().flat_map(|peer| &peer.ink);
        ink.flat_map(|ink| ink.runs()).any(|run| run.len() == points.len())
    };
    early.until("live ink", has_ink).await.unwrap();
    join(&links.view, "C").await.until("the ink so far", has_ink).await.unwrap();

    writer.client.commit(vec![stroke(id, &points)]).unwrap();
    writer.client.end_ink(false);
    writer.saved().await.unwrap();
    early.until("the stroke", |client| client.object(id).is_some()).await.unwrap();
    assert!(!has_ink(&early.client));
}

#[tokio::test]
async fn a_far_viewer_gets_nothing_until_it_pans_there_and_a_return_costs_little() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (mut writer, mut far) = (join(&links.edit, "A").await, join(&links.view, "B").await);
    far.client.look_at(screen_at(19_200, 0));
    far.loaded().await.unwrap();
    far.run_for(Duration::from_millis(600)).await.unwrap();

    let before = far.client.traffic().bytes;
    for i in 0..500 {
        draw(&mut writer, f64::from(i % 25) * 70.0, f64::from(i / 25) * 50.0);
    }
    writer.saved().await.unwrap();
    far.run_for(Duration::from_millis(300)).await.unwrap();
    // At most a roster and a beat.
    assert!(far.client.traffic().bytes - before < 300);

    let mut cost_of_visit = async |x| {
        let before = far.client.traffic().bytes;
        far.client.look_at(screen_at(x, 0));
        far.loaded().await.unwrap();
        (far.client.traffic().bytes - before, far.client.objects_in(screen_at(x, 0)).len())
    };
    let (first, seen) = cost_of_visit(0).await;
    assert_eq!(seen, 500);
    cost_of_visit(19_200).await;
    draw(&mut writer, 300.0, 300.0);
    writer.saved().await.unwrap();
    let (again, seen) = cost_of_visit(0).await;
    assert_eq!(seen, 501);
    assert!(again * 20 < first, "{again} bytes to return, after {first}");
}

#[tokio::test]
async fn a_stroke_moved_between_regions_leaves_one_viewer_and_reaches_another() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut mover = join(&links.edit, "A").await;
    let id = draw(&mut mover, 100.0, 100.0);
    mover.saved().await.unwrap();
    let (mut here, mut there) = (join(&links.view, "B").await, join(&links.view, "C").await);
    there.client.look_at(screen_at(1_000_000_000, 0));
    there.loaded().await.unwrap();

    let placement = mover.client.object(id).unwrap().get::<Placement>().unwrap();
    mover.client.commit(vec![Change::new(id).set(&placement.moved(1e9, 0.0))]).unwrap();
    mover.saved().await.unwrap();
    here.until("it to leave", |client| client.object(id).is_none()).await.unwrap();
    there.until("it to arrive", |c| c.objects_in(c.viewport()).len() == 1).await.unwrap();
    assert_eq!(everything(&links.view).await, [there.client.object(id).unwrap().clone()]);
}
