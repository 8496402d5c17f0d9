//! A relay that is behind, full or out of reach never passes for current.

use protocol::board::Text;
use protocol::session::{Answer, Link, Query, Refusal, Role};
use quadboard::remote::{Api, Session};
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::people::{all_ids, draw, join, via};
use tests::relay::{quadboard, succeeds};

use crate::history::{note, save};

/// Adds notes that a search finds, and enough strokes that copying them takes a while.
async fn fill(link: &Link, strokes: usize) {
    let mut writer = join(link, "Writer").await;
    for index in 0..strokes {
        draw(&mut writer, (index % 300 * 50) as f64, (index / 300 * 50 + 2000) as f64);
    }
    let id = writer.client.new_id();
    save(&mut writer, vec![note(id, 0.0, "the last word")]).await;
}

async fn refusal(link: &Link) -> Refusal {
    Session::open(link, "Late").await.err().expect("it is refused").downcast().unwrap()
}

#[tokio::test]
async fn whatever_a_keeper_gives_while_it_catches_up_is_whole() {
    let mut cluster = Cluster::on_loopback(1);
    let old = cluster[0].new_board();
    fill(&old.edit, 6000).await;
    let links = Api::links(&old.owner, Some(Role::Edit)).unwrap();
    let export = |link: &Link| {
        let response = Api::of_board(link).get("export?format=quadboard").unwrap();
        response.into_body().read_to_vec().unwrap()
    };
    let whole = export(&links.view);

    let newcomer = cluster.prepare_on_loopback(&[]).started();
    assert!(!newcomer.status().reconciled && !newcomer.is_healthy());
    let (view, data) = (via(&links.view, &newcomer.base), newcomer.data().display().to_string());
    let backup = newcomer.folder().join("backup").display().to_string();
    let backing_up = std::thread::spawn({
        let backup = backup.clone();
        move || quadboard(&["backup", "--data", &data, &backup]).status.success()
    });
    let exporting = std::thread::spawn({
        let view = view.clone();
        move || export(&view)
    });
    let searching = async {
        let mut reader = Session::open(&view, "Reader").await.unwrap();
        reader.ask(Query::Search { text: "last word".into() }).await.unwrap()
    };
    let revoked = via(&old.edit, &newcomer.base);
    let (found, refusal) = tokio::join!(searching, refusal(&revoked));

    assert!(matches!(found, Answer::Objects { ids, complete: true } if ids.len() == 1));
    assert_eq!(refusal, Refusal::Revoked);
    assert!(exporting.join().unwrap() == whole);
    if backing_up.join().unwrap() {
        assert!(succeeds(&["boards", "--json", "--data", &backup]).contains(r#""objects":6001"#));
    }
    eventually("it is healthy", || newcomer.is_healthy());
}

#[tokio::test]
async fn a_keeper_that_is_full_sends_its_pages_away_and_honours_nothing_that_it_has_missed() {
    let mut cluster = Cluster::on_loopback(1);
    let full = cluster.prepare_on_loopback(&["--max-data-size", "300kB"]).started();
    cluster.push(full);
    cluster.await_ring(0..2);
    let (links, doomed) = (cluster[0].new_board(), cluster[0].new_board());
    let mut viewer = join(&via(&links.view, &cluster[1].base), "Viewer").await;

    fill(&links.edit, 3000).await;
    Api::links(&links.owner, Some(Role::Edit)).unwrap();
    let has_the_note = |client: &client::Client| {
        client.objects_in(client.viewport()).iter().any(|object| object.get::<Text>().is_some())
    };
    viewer.until("the note, from the other keeper", has_the_note).await.unwrap();
    eventually("the full keeper stands aside", || !cluster[1].status().reconciled);
    assert!(cluster[0].is_healthy() && !cluster[1].is_healthy());
    assert!(succeeds(&["status", &cluster[0].base]).contains("r1 does not count as a copy"));
    assert_eq!(refusal(&via(&links.edit, &cluster[1].base)).await, Refusal::Revoked);

    // The full keeper can't erase its copy, so the owner isn't told that the board is gone.
    quadboard(&["purge", &doomed.owner.to_string(), "board", "--yes"]);
    assert_eq!(refusal(&via(&doomed.view, &cluster[1].base)).await, Refusal::Purged);

    cluster[1].flags.retain(|flag| !["--max-data-size", "300kB"].contains(&flag.as_str()));
    cluster[1].restart();
    cluster.await_ring(0..2);
    assert_eq!(all_ids(&via(&links.view, &cluster[1].base)).await.len(), 3001);
}
