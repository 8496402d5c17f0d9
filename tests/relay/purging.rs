//! What an owner ends stays ended: revoked links and purged content, across partitions and absences.

use crate::history::{note, save, set_clock, with_a_clock};
use protocol::board::style::Typesetting;
use protocol::board::{Change, Image, Kind, Placement, Text};
use protocol::region::{Bounds, Cell};
use protocol::session::history::{Rewind, Rewound, Timeline};
use protocol::session::{Link, Refusal};
use quadboard::remote::{Api, Session};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::hosts::Network;
use tests::people::{all_ids, everything, join, via};
use tests::relay::{Relay, fails, succeeds};

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Whether any file of a data folder has these bytes, in use or not.
pub fn holds(relay: &Relay, words: &str) -> bool {
    let mut contents = files_in(&relay.data()).into_iter().flat_map(std::fs::read);
    contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(words))
}

async fn refusal(link: &Link) -> Option<Refusal> {
    Session::open(link, "Caller").await.err().map(|error| error.downcast().unwrap())
}

/// An object that shows an image made of these words.
pub fn picture(session: &mut Session, link: &Link, words: &str) -> Change {
    let image =
        Image { blob: Api::put_blob(link, words.repeat(2000).as_bytes()).unwrap(), crop: None };
    let placement = Placement::upright(0.0, 0.0, 50.0, 50.0, 0.0);
    Change::create(session.client.new_id(), Kind::Image, &placement).set(&image)
}

#[tokio::test]
async fn a_link_revoked_on_one_side_of_a_partition_is_revoked_everywhere_after_it_heals() {
    let Some(network) = Network::lan(2) else { return };
    let mut cluster = Cluster::empty();
    (0..2).for_each(|host| cluster.start_on(&network, host, &[]));
    cluster.await_ring(0..2);
    let links = cluster[0].new_board();
    let leaked = via(&links.edit, &cluster[1].base);

    network.partition(&[0]);
    cluster.await_ring([0]);
    cluster.await_ring([1]);
    succeeds(&["links", &links.owner.to_string(), "--rotate", "edit"]);
    // The other side changes the same records later, and still mustn't win.
    succeeds(&["links", &via(&links.owner, &cluster[1].base).to_string(), "--rotate", "view"]);
    let mut intruder = join(&leaked, "Intruder").await;

    network.heal();
    let shown_out = intruder.until("the end", |_| false).await.unwrap_err();
    assert_eq!(shown_out.downcast_ref(), Some(&Refusal::Revoked));
    cluster.await_ring(0..2);
    cluster.check(0);
    for relay in cluster.iter() {
        for link in [&links.edit, &links.view] {
            assert_eq!(refusal(&via(link, &relay.base)).await, Some(Refusal::Revoked));
        }
    }
}

#[tokio::test]
async fn a_purged_board_leaves_no_trace_and_does_not_return_with_a_keeper_that_was_away() {
    let mut cluster = Cluster::on_loopback(2);
    let [doomed, spared] =
        ["Doomed title", "Spared"].map(|t| cluster[0].api().new_board(t).unwrap());
    for (links, name, words) in [(&doomed, "Doomed author", "doomed"), (&spared, "Ann", "spared")] {
        let mut writer = join(&links.edit, name).await;
        let mut changes: Vec<_> = (0..300)
            .map(|i| note(writer.client.new_id(), f64::from(i), &format!("{words} text")))
            .collect();
        changes.extend(
            [words, "shared"].map(|w| picture(&mut writer, &links.edit, &format!("{w} image"))),
        );
        save(&mut writer, changes).await;
    }
    cluster.check(0);
    let cell = u64::from(Cell::of(Bounds::new(0, 300, 80, 380)));
    for relay in cluster.iter() {
        let api = Api::of_board(&via(&doomed.view, &relay.base));
        eventually("a tile is drawn", || api.get(&format!("tiles/{cell}?deep=true&v=1")).is_ok());
        eventually("it is stored", || !files_in(&relay.data().join("tiles")).is_empty());
    }

    // The keeper that will be away also has work that the other has never seen.
    cluster[0].kill();
    let mut late = join(&via(&doomed.edit, &cluster[1].base), "Doomed author").await;
    let id = late.client.new_id();
    save(&mut late, vec![note(id, 0.0, "doomed afterthought")]).await;
    cluster[1].kill();
    cluster[0].restart();

    let traces =
        ["Doomed title", "Doomed author", "doomed text", "doomed image", "doomed afterthought"];
    assert!(traces.iter().all(|trace| holds(&cluster[1], trace)));
    let (mut watcher, owner) = (join(&doomed.view, "Watcher").await, doomed.owner.to_string());
    assert!(fails(&["purge", &owner, "board"]).contains("--yes"));
    succeeds(&["purge", &owner, "board", "--yes"]);
    let shown_out = watcher.until("the end", |_| false).await.unwrap_err();
    assert_eq!(shown_out.downcast_ref(), Some(&Refusal::Purged));

    cluster[0].restart();
    cluster[1].restart();
    cluster.await_ring(0..2);
    cluster.check(0);
    for relay in cluster.iter() {
        eventually("every trace is gone", || !traces.iter().any(|trace| holds(relay, trace)));
        assert_eq!(files_in(&relay.data().join("tiles")), [] as [PathBuf; 0]);
        assert_eq!(refusal(&via(&doomed.owner, &relay.base)).await, Some(Refusal::Purged));
        assert_eq!(all_ids(&via(&spared.view, &relay.base)).await.len(), 302);
        assert!(holds(relay, "shared image"));
    }
}

#[tokio::test]
async fn purging_deleted_content_wipes_it_on_every_keeper_and_leaves_the_board_as_it_is() {
    let mut cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    let mut ann = join(&links.edit, "Ann").await;
    let [erased, retyped] = [(); 2].map(|()| ann.client.new_id());
    let pictures =
        ["erased image", "kept image", "kept image"].map(|w| picture(&mut ann, &links.edit, w));
    let mut deletions = [erased, pictures[0].id(), pictures[1].id()].map(Change::delete).to_vec();
    let notes = [note(erased, 0.0, "erased words"), note(retyped, 100.0, "typed over")];
    save(&mut ann, notes.into_iter().chain(pictures).collect()).await;
    cluster.check(0);

    cluster[1].kill();
    deletions.push(Change::new(retyped).set(&Text::new("kept words")));
    save(&mut ann, deletions).await;
    let (before, traces) =
        (everything(&links.view).await, ["erased words", "erased image", "typed over"]);
    assert!(traces.iter().all(|trace| holds(&cluster[0], trace) && holds(&cluster[1], trace)));
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);

    cluster[1].restart();
    let newcomer = cluster.prepare_on_loopback(&[]).started();
    cluster.push(newcomer);
    cluster.await_ring(0..3);
    cluster.check(0);
    for relay in cluster.iter() {
        eventually("every trace is gone", || !traces.iter().any(|trace| holds(relay, trace)));
        assert!(holds(relay, "kept image"));
        assert_eq!(everything(&via(&links.view, &relay.base)).await, before);
    }

    // History can't bring any of it back, and spoils nothing by trying.
    let api = Api::of_board(&links.owner);
    let moments = api.get_json::<Timeline>("history").unwrap().moments;
    let before_deleting = Rewind::Restore { to: moments[1] };
    assert_eq!(api.post_json::<Rewound>("history", &before_deleting).unwrap().objects, 0);

    // The same image can be added again.
    let again = picture(&mut ann, &links.edit, "erased image").get::<Image>().unwrap().blob;
    assert!(api.get(&format!("blobs/{again}")).is_ok());
}

/// Rows of all sizes that come in no order make SQLite move them between pages, and leave copies.
#[tokio::test]
async fn the_lines_of_an_imported_text_keep_no_words_that_were_typed_over() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut ann = join(&links.edit, "Ann").await;
    let [retyped, left_over, untouched] = [(); 3].map(|()| ann.client.new_id());
    let imported = |id, words: &str, wrapped: &str| {
        let wrapped = Some(wrapped.to_owned());
        note(id, 0.0, words).set(&Typesetting { basis: 0, width: 50.0, wrapped, shift: [0.0; 2] })
    };
    let notes = vec![
        imported(retyped, "first answer", "first\nanswer"),
        // As the first release left a text that was imported and then changed.
        imported(left_over, "", "second\nanswer"),
        imported(untouched, "a question", "a\nquestion"),
    ];
    save(&mut ann, notes).await;
    save(&mut ann, vec![Change::new(retyped).set(&Text::new("?"))]).await;
    let with_lines = async || {
        let objects = everything(&links.view).await.into_iter();
        BTreeSet::from_iter(
            objects.filter(|it| it.get::<Typesetting>().is_some()).map(|it| it.id()),
        )
    };
    assert_eq!(with_lines().await, [left_over, untouched].into());

    let traces = ["first\nanswer", "second\nanswer"];
    assert!(traces.iter().all(|trace| holds(&relay, trace)));
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
    assert!(!traces.iter().any(|trace| holds(&relay, trace)));
    assert_eq!(with_lines().await, [untouched].into());
}

#[tokio::test]
async fn when_a_purge_says_done_no_file_of_any_keeper_in_reach_has_a_copy() {
    let (cluster, mut rng) = (Cluster::on_loopback(2), fastrand::Rng::with_seed(4));
    let [kept, doomed] = [(); 2].map(|()| cluster[0].new_board());
    let mut writers = [join(&kept.edit, "Ann").await, join(&doomed.edit, "Bob").await];
    let mut secrets = Vec::new();
    for _ in 0..12 {
        for (writer, others) in writers.iter_mut().zip(["plain ", "doomed "]) {
            let mut changes = Vec::new();
            for is_secret in std::iter::repeat_with(|| rng.bool()).take(120).collect::<Vec<_>>() {
                let (id, is_secret) = (writer.client.new_id(), is_secret && others == "plain ");
                let words = if is_secret { "secret " } else { others }.repeat(rng.usize(1..90));
                changes.push(note(id, rng.f64() * 1800.0, &words));
                secrets.extend(is_secret.then_some(id));
            }
            save(writer, changes).await;
        }
    }
    let [ann, _] = &mut writers;
    let (deleted, retyped) = secrets.split_at(secrets.len() / 2);
    save(ann, deleted.iter().copied().map(Change::delete).collect()).await;
    save(ann, retyped.iter().map(|&id| Change::new(id).set(&Text::new("plain"))).collect()).await;

    for (links, what, words) in [(&kept, "deleted", "secret"), (&doomed, "board", "doomed")] {
        assert!(cluster.iter().all(|relay| holds(relay, words)));
        succeeds(&["purge", &links.owner.to_string(), what, "--yes"]);
        assert!(!cluster.iter().any(|relay| holds(relay, words)), "{words}");
        // Nor may a later save bring one back from a cache.
        let ids = (0..200).map(|_| ann.client.new_id()).collect::<Vec<_>>();
        save(ann, ids.into_iter().map(|id| note(id, rng.f64() * 1800.0, "plain")).collect()).await;
        assert!(!cluster.iter().any(|relay| holds(relay, words)), "{words}");
    }
    cluster.check(0);
}

fn has_image(link: &Link, picture: &Change) -> bool {
    Api::of_board(link).get(&format!("blobs/{}", picture.get::<Image>().unwrap().blob)).is_ok()
}

#[tokio::test]
async fn an_image_that_nothing_shows_is_purged_whatever_the_clock_and_can_be_added_again() {
    let Some(mut relay) = with_a_clock() else { return };
    let links = relay.new_board();
    for (added_at, purged_at) in [("+0", "+1h"), ("+2h", "+0")] {
        set_clock(&mut relay, added_at);
        let mut ann = join(&links.edit, "Ann").await;
        let [deleted, never_shown] =
            ["deleted", "unshown"].map(|w| picture(&mut ann, &links.edit, w));
        save(&mut ann, vec![deleted.clone()]).await;
        save(&mut ann, vec![Change::delete(deleted.id())]).await;

        set_clock(&mut relay, purged_at);
        succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
        assert!(!has_image(&links.owner, &deleted) && !has_image(&links.owner, &never_shown));
        assert!(!holds(&relay, "deleteddeleted") && !holds(&relay, "unshown"));

        set_clock(&mut relay, "+0");
        let again = picture(&mut ann, &links.edit, "deleted");
        assert!(has_image(&links.owner, &again));
    }
}

#[tokio::test]
async fn a_picture_added_on_one_side_of_a_split_outlives_a_purge_of_its_file_on_the_other() {
    let mut cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    let mut ann = join(&links.edit, "Ann").await;
    let first = picture(&mut ann, &links.edit, "shared file");
    save(&mut ann, vec![first.clone()]).await;
    save(&mut ann, vec![Change::delete(first.id())]).await;
    drop(ann);

    cluster[0].stop();
    let there = via(&links.edit, &cluster[1].base);
    let mut bob = join(&there, "Bob").await;
    let second = picture(&mut bob, &there, "shared file");
    save(&mut bob, vec![second.clone()]).await;
    cluster[1].stop();
    cluster[0].restart();
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
    assert!(!holds(&cluster[0], "shared file"));

    cluster[1].restart();
    cluster.await_ring(0..2);
    cluster.check(0);
    assert!(cluster.iter().all(|relay| has_image(&via(&links.owner, &relay.base), &second)));
}
