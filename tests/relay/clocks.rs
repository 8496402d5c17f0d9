//! A wrong clock reorders nothing.

use crate::history::{note, save};
use protocol::board::{BlobId, Change, Image, ObjectId};
use protocol::session::Link;
use protocol::session::history::{Rewind, Rewound, Timeline};
use quadboard::remote::{Api, Session};
use std::process::Command;
use tests::cluster::Cluster;
use tests::conditions::{eventually, skip};
use tests::people::{all_ids, everything, join, via};
use tests::relay::{Relay, succeeds};

/// What to run a relay through, so that its wall clock is two hours fast.
fn two_hours_fast() -> Option<Vec<String>> {
    // `faketime` itself would stay behind as the relay's parent.
    let asked =
        Command::new("faketime").args(["-m", "-f", "+2h", "printenv", "LD_PRELOAD"]).output();
    let Ok(library) = asked else {
        skip("faketime is not installed");
        return None;
    };
    let library = format!("LD_PRELOAD={}", String::from_utf8_lossy(&library.stdout).trim());
    Some(["env", &library, "FAKETIME=+2h", "DONT_FAKE_MONOTONIC=1"].map(Into::into).into())
}

/// Two keepers, of which the second is two hours fast.
fn skewed_cluster() -> Option<Cluster> {
    let (prefix, mut cluster) = (two_hours_fast()?, Cluster::on_loopback(1));
    let mut fast = cluster.prepare_on_loopback(&[]);
    fast.prefix = prefix;
    cluster.push(fast.started());
    cluster.await_ring(0..2);
    Some(cluster)
}

async fn add_note(session: &mut Session, change: impl FnOnce(Change) -> Change) -> ObjectId {
    let id = session.client.new_id();
    save(session, vec![change(note(id, 0.0, "note"))]).await;
    id
}

async fn add_picture(link: &Link, file: &[u8]) -> (Session, ObjectId) {
    let (blob, mut session) = (Api::put_blob(link, file).unwrap(), join(link, "A").await);
    let id = add_note(&mut session, |note| note.set(&Image { blob, crop: None })).await;
    (session, id)
}

fn has_image(link: &Link, file: &[u8]) -> bool {
    Api::of_board(link).get(&format!("blobs/{}", BlobId::of(file))).is_ok()
}

#[tokio::test]
async fn work_after_a_fast_keepers_goes_on_top_and_history_keeps_the_order() {
    let Some(cluster) = skewed_cluster() else { return };
    let links = cluster[0].new_board();
    let mut later = join(&links.edit, "Later").await;
    let first =
        add_note(&mut join(&via(&links.edit, &cluster[1].base), "First").await, |n| n).await;
    later.until("the first note", |client| client.object(first).is_some()).await.unwrap();
    let second = add_note(&mut later, |note| note).await;

    let mut notes = everything(&links.view).await;
    notes.sort_by_key(|note| note.paint_order());
    assert_eq!(Vec::from_iter(notes.iter().map(|note| note.id())), [first, second]);

    let api = Api::of_board(&links.owner);
    let Timeline { moments, authors } = api.get_json("history").unwrap();
    assert_eq!(Vec::from_iter(authors.iter().map(|author| &author.name)), ["Later", "First"]);
    let to = moments[moments.len() - 2];
    api.post_json::<Rewound>("history", &Rewind::Restore { to }).unwrap();
    assert_eq!(all_ids(&links.view).await, [first].into());
}

#[tokio::test]
async fn an_image_added_through_a_fast_keeper_is_purged_like_any_other() {
    let Some(cluster) = skewed_cluster() else { return };
    let links = cluster[0].new_board();
    let through_fast = via(&links.edit, &cluster[1].base);
    let (mut session, id) = add_picture(&through_fast, b"picture").await;
    save(&mut session, vec![Change::delete(id)]).await;
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
    assert!(!has_image(&links.edit, b"picture"));
    eventually("the fast keeper has dropped it", || !has_image(&through_fast, b"picture"));
}

#[tokio::test]
async fn an_image_purged_under_a_fast_clock_can_be_added_again_once_the_clock_is_right() {
    let Some(prefix) = two_hours_fast() else { return };
    let mut relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    relay.prefix = prefix;
    relay.restart();
    let links = relay.new_board();
    let (mut session, id) = add_picture(&links.edit, b"picture").await;
    save(&mut session, vec![Change::delete(id)]).await;
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
    assert!(!has_image(&links.edit, b"picture"));

    relay.prefix.clear();
    relay.restart();
    add_picture(&links.edit, b"picture").await;
    assert!(has_image(&links.edit, b"picture"));
}
