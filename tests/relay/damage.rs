//! Damage to a keeper's database is noticed, never served or copied, and mended or reported.

use crate::disk_use::SmallDisk;
use crate::history::{note, save};
use crate::purging::picture;
use hub::{Entry, Store, Stored, Visit, image_target};
use protocol::board::{BlobId, BoardId, Change, Image, Object, ObjectId, Text};
use protocol::region::Region;
use protocol::session::history::{Rewind, Rewound, Timeline};
use protocol::session::{Link, Role};
use quadboard::remote::{Api, BoardLinks, Session};
use quadboard::storage::{DATABASE, DataFolder, Reader};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::people::{draw, everything, join, via};
use tests::relay::{Relay, fails, succeeds};
use tests::seeds;

const PAGE: usize = 4096;

/// A board with something in every table, and what it should go on showing.
struct Sample {
    links: BoardLinks,
    revoked: Link,
    objects: Vec<Object>,
    room: ObjectId,
    image: BlobId,
}

const IMAGE_WORDS: &str = "pixel";

impl Sample {
    async fn on(relay: &Relay) -> Self {
        let (first, purged) = (relay.new_board(), relay.new_board());
        let links = Api::links(&first.owner, Some(Role::Edit)).unwrap();
        let mut ann = join(&links.edit, "Ann").await;
        let [room, retyped] = [(); 2].map(|()| ann.client.new_id());
        let picture = picture(&mut ann, &links.edit, IMAGE_WORDS);
        let image = picture.get::<Image>().unwrap().blob;
        save(&mut ann, vec![note(room, 0.0, "Room 101"), note(retyped, 99.0, "draft"), picture])
            .await;
        for round in 0..6 {
            let at = |i: u32| (f64::from(i * 130), f64::from(round * 170));
            let ids = Vec::from_iter((0..14).map(at).map(|(x, y)| draw(&mut ann, x, y)));
            ann.saved().await.unwrap();
            let words = Change::new(retyped).set(&Text::new(format!("version {round}")));
            save(&mut ann, vec![Change::delete(ids[0]), words]).await;
        }
        succeeds(&["purge", &purged.owner.to_string(), "board", "--yes"]);
        Self { objects: everything(&links.owner).await, links, revoked: first.edit, room, image }
    }

    fn image_on(&self, relay: &Relay) -> anyhow::Result<Vec<u8>> {
        let api = Api::of_board(&via(&self.links.owner, &relay.base));
        Ok(api.get(&format!("blobs/{}", self.image))?.into_body().read_to_vec()?)
    }

    async fn assert_whole_on(&self, relay: &Relay) {
        assert!(everything(&via(&self.links.owner, &relay.base)).await == self.objects);
        assert!(BlobId::of(&self.image_on(relay).unwrap()) == self.image);
        assert!(Session::open(&via(&self.revoked, &relay.base), "Caller").await.is_err());
    }
}

fn alter(relay: &Relay, change: impl FnOnce(&mut Vec<u8>)) {
    let file = relay.data().join(DATABASE);
    let mut bytes = fs::read(&file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

fn place_of(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).position(|window| window == wanted).expect("it is in the file")
}

/// "Room 101" becomes "Room 901".
fn flip_the_text(bytes: &mut [u8]) {
    bytes[place_of(bytes, b"Room 101") + 5] ^= 8;
}

fn flip_the_image(bytes: &mut [u8]) {
    bytes[place_of(bytes, IMAGE_WORDS.repeat(9).as_bytes()) + 20] ^= 1;
}

/// The name is followed by the entry's skeleton: two lengths, an id, a tag, and then a stamp.
fn flip_a_stamp(bytes: &mut [u8]) {
    bytes[place_of(bytes, b"Ann\x93") + 25] ^= 4;
}

fn zero_a_page(bytes: &mut [u8]) {
    let page = place_of(bytes, b"Room 101") / PAGE * PAGE;
    bytes[page..page + PAGE].fill(0);
}

fn await_mending(relay: &Relay) {
    eventually("it has mended itself", || relay.status().mends > 0);
}

/// Each keeper's hash of its boards, once all verify and have lost nothing.
fn settled_hashes(relay: &Relay, keepers: usize) -> Vec<Value> {
    let mut hashes = Vec::new();
    eventually("every keeper is sound and whole", || {
        let report: Vec<(String, Value)> = relay.api().post_json("api/check", &()).unwrap();
        let is_settled = |state: &Value| {
            let is_whole = state["losses"].as_array().is_some_and(Vec::is_empty);
            state["damage"].is_null() && is_whole && state["log"] == report[0].1["log"]
        };
        hashes = report.iter().map(|(_, state)| state["boards"].clone()).collect();
        report.len() == keepers && report.iter().all(|(_, state)| is_settled(state))
    });
    hashes
}

#[tokio::test]
async fn a_damaged_keeper_is_mended_from_a_healthy_one_and_a_newcomer_gets_the_truth() {
    let mut cluster = Cluster::on_loopback(2);
    let sample = Sample::on(&cluster[0]).await;
    let mut writer = join(&sample.links.edit, "Bob").await;
    for damage in [flip_the_text, flip_the_image, flip_a_stamp, zero_a_page] {
        let before = settled_hashes(&cluster[0], 2);
        assert!(cluster[1].stop().success());
        alter(&cluster[1], |bytes| damage(bytes));
        cluster[1].restart();
        // Nobody reads from it, so this is the scrub.
        await_mending(&cluster[1]);
        assert_eq!(settled_hashes(&cluster[0], 2), before);
        sample.assert_whole_on(&cluster[1]).await;
        assert!(!cluster[1].data().join("damaged.sqlite").exists());
        assert_eq!(cluster[0].status().mends, 0);
    }
    assert!(cluster[1].log().contains(&sample.room.to_string()));

    let (id, newcomer) = (draw(&mut writer, 0.0, 0.0), cluster.prepare_on_loopback(&[]));
    writer.saved().await.unwrap();
    cluster.push(newcomer.started());
    cluster.await_ring(0..3);
    cluster.check(2);
    let mut copied = everything(&via(&sample.links.owner, &cluster[2].base)).await;
    copied.retain(|object| object.id() != id);
    assert!(copied == sample.objects);
}

#[tokio::test]
async fn alone_it_says_what_is_lost_passes_on_the_rest_and_takes_it_back_from_a_backup() {
    let mut cluster = Cluster::on_loopback(1);
    let sample = Sample::on(&cluster[0]).await;
    let [newcomer, mut restored] = [(); 2].map(|()| cluster.prepare_on_loopback(&[]));
    let text = |path: &Path| path.to_str().unwrap().to_owned();
    let (data, refused) = (text(&cluster[0].data()), cluster[0].folder().join("refused"));
    succeeds(&["backup", "--data", &data, &text(&restored.data())]);
    cluster[0].stop();
    for damage in [flip_the_image, flip_the_text] {
        alter(&cluster[0], |bytes| damage(bytes));
        assert!(fails(&["backup", "--data", &data, &text(&refused)]).contains("is damaged"));
        assert_eq!(fs::read_dir(&refused).unwrap().count(), 0);
    }

    cluster[0].restart();
    await_mending(&cluster[0]);
    let (keeper, lost) = (&cluster[0], [sample.room.to_string(), sample.image.to_string()]);
    let page = keeper.api().get("status").unwrap().into_body().read_to_string().unwrap();
    let reports = [
        keeper.log(),
        page,
        succeeds(&["status", &keeper.base]),
        succeeds(&["status", &keeper.base, "--json"]),
        succeeds(&["losses", "--data", &data]),
    ];
    assert!(reports.iter().all(|report| lost.iter().all(|id| report.contains(id))), "{reports:?}");
    assert_eq!(keeper.metric("quadboard_boards_with_losses"), 1.0);
    assert!(fails(&["check", &keeper.base]).contains("damage to r0 destroyed"));
    assert!(keeper.data().join("damaged.sqlite").exists());

    // The other objects of the spoilt edit survive, and reach a new keeper too.
    let mut rest = sample.objects.clone();
    rest.retain(|object| object.id() != sample.room);
    cluster.push(newcomer.started());
    cluster.await_ring(0..2);
    for relay in cluster.iter() {
        assert!(everything(&via(&sample.links.owner, &relay.base)).await == rest);
    }

    restored.restart();
    cluster.push(restored);
    settled_hashes(&cluster[0], 3);
    for relay in cluster.iter() {
        sample.assert_whole_on(relay).await;
    }
    assert!(!cluster[0].data().join("damaged.sqlite").exists());
}

#[tokio::test]
async fn lost_history_spoils_no_object_and_a_loss_can_be_accepted() {
    let mut cluster = Cluster::on_loopback(1);
    let sample = Sample::on(&cluster[0]).await;
    cluster[0].stop();
    alter(&cluster[0], |bytes| flip_a_stamp(bytes));
    cluster[0].restart();
    await_mending(&cluster[0]);
    let newcomer = cluster.prepare_on_loopback(&[]).started();
    cluster.push(newcomer);
    cluster.await_ring(0..2);
    sample.assert_whole_on(&cluster[1]).await;

    let api = Api::of_board(&sample.links.owner);
    let to = *api.get_json::<Timeline>("history").unwrap().moments.last().unwrap();
    assert_eq!(api.post_json::<Rewound>("history", &Rewind::Restore { to }).unwrap().objects, 0);

    let data = cluster[0].data();
    let accepted = succeeds(&["losses", "--accept", "--data", data.to_str().unwrap()]);
    assert!(accepted.contains("1 edit of history"), "{accepted}");
    cluster.check(0);
    assert!(!data.join("damaged.sqlite").exists());
}

#[tokio::test]
async fn a_keeper_with_no_room_to_rebuild_is_named_stops_no_saving_and_mends_when_it_has_room() {
    let mut cluster = Cluster::on_loopback(1);
    let second = cluster.prepare_on_loopback(&[]);
    let Some(disk) = SmallDisk::at(&second.data(), 16 << 20) else { return };
    cluster.push(second.started());
    cluster.await_ring(0..2);
    let mut sample = Sample::on(&cluster[0]).await;
    cluster[1].stop();
    alter(&cluster[1], |bytes| zero_a_page(bytes));
    disk.leave(150_000);
    cluster[1].restart();

    eventually("it says why", || {
        cluster[1].status().trouble.is_some_and(|t| t.contains("free disk"))
    });
    eventually("the other knows", || cluster[0].status().warnings.concat().contains("r1"));
    assert!(fails(&["check", &cluster[0].base]).contains("the database of r1 is damaged"));
    assert_eq!([0, 1].map(|relay| cluster[relay].metric("quadboard_damaged")), [0.0, 1.0]);
    let health = cluster[0].api().get("healthz").unwrap().into_body().read_to_string().unwrap();
    assert!(health.starts_with("ok\n") && health.contains("r1"), "{health}");
    let mut writer = join(&sample.links.edit, "Bob").await;
    draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    sample.objects = everything(&sample.links.owner).await;

    disk.leave(u64::MAX);
    await_mending(&cluster[1]);
    settled_hashes(&cluster[0], 2);
    sample.assert_whole_on(&cluster[1]).await;
}

#[tokio::test]
async fn rows_that_vanish_whole_are_noticed_and_fetched_again() {
    let mut cluster = Cluster::on_loopback(2);
    let sample = Sample::on(&cluster[0]).await;
    let before = settled_hashes(&cluster[0], 2);
    for rows in [
        "objects WHERE cell != 0",
        "objects WHERE cell = 0",
        "log WHERE number % 3 = 0",
        "superseded",
        "board_ids",
        "chunks",
    ] {
        cluster[1].stop();
        let database = rusqlite::Connection::open(cluster[1].data().join(DATABASE)).unwrap();
        database.execute_batch(&format!("PRAGMA secure_delete = ON; DELETE FROM {rows}")).unwrap();
        drop(database);
        cluster[1].restart();
        await_mending(&cluster[1]);
        assert_eq!(settled_hashes(&cluster[0], 2), before, "without {rows}");
        sample.assert_whole_on(&cluster[1]).await;
    }
}

/// What one read gave before it ended, and whether it claimed that to be all.
#[derive(PartialEq)]
struct Reading {
    items: Vec<String>,
    succeeded: bool,
}

fn reading<T: Debug>(read: impl FnOnce(Visit<T>) -> Stored<()>) -> Reading {
    let mut items = Vec::new();
    let result = read(&mut |item| {
        items.push(format!("{item:?}"));
        ControlFlow::Continue(())
    });
    Reading { items, succeeded: result.is_ok() }
}

fn whole<T: Debug>(result: Stored<T>) -> Reading {
    Reading {
        succeeded: result.is_ok(),
        items: Vec::from_iter(result.map(|item| format!("{item:?}"))),
    }
}

/// Every read that a hub serves or supplies another keeper from, by name. `sound` says what to ask.
fn readings(store: &Reader, sound: &Reader, sample: &Sample) -> BTreeMap<String, Reading> {
    let (board, mut all): (BoardId, _) = (sample.links.owner.board, BTreeMap::new());
    let bytes = |object: &Object| object.as_bytes().to_vec();
    let mut add = |name: &str, reading| drop(all.insert(name.to_owned(), reading));
    add("records", whole(store.records(board).map(|all| Vec::from_iter(all.iter().map(bytes)))));
    add("scan", reading(|visit| store.scan(board, Region::EVERYTHING, &mut |o| visit(bytes(&o)))));
    add("search", reading(|visit| store.search(board, "room 101", visit)));
    add("linked", reading(|visit| store.linked(board, image_target(sample.image), visit)));
    add(
        "image",
        whole(store.image(board, sample.image).map(|image| image.as_deref().map(BlobId::of))),
    );
    for object in &sample.objects {
        let found = store.object(board, object.id()).map(|found| found.as_ref().map(bytes));
        add(&format!("object {}", object.id()), whole(found));
    }
    for (origin, numbers) in sound.holdings().unwrap() {
        for range in numbers.ranges() {
            let encoded = |entry: Entry| protocol::wire::encode(&entry);
            let name = format!("entries {range:?} of {origin:?}");
            add(&name, reading(|visit| store.entries(origin, range, &mut |e| visit(encoded(e)))));
        }
    }
    all
}

/// Unused bytes are zero. A page's header is a small part of it, but gets a fifth of the flips.
fn flip_a_bit_in_use(bytes: &mut [u8], rng: &mut fastrand::Rng) -> usize {
    let place = match rng.u8(..5) {
        0 => rng.usize(1..bytes.len() / PAGE) * PAGE + rng.usize(..16),
        _ => {
            std::iter::repeat_with(|| rng.usize(..bytes.len())).find(|&at| bytes[at] != 0).unwrap()
        }
    };
    bytes[place] ^= 1 << rng.u8(..8);
    place
}

/// Ids are random, so a seed picks the same place in the file but not always the same row.
#[tokio::test]
async fn no_flipped_bit_is_served_or_copied_and_each_is_mended_or_reported() {
    let mut cluster = Cluster::on_loopback(2);
    let sample = Sample::on(&cluster[0]).await;
    let truth = settled_hashes(&cluster[0], 2);
    cluster[1].stop();
    let (data, original) = (cluster[1].data(), fs::read(cluster[1].data().join(DATABASE)).unwrap());
    let folder_with = |bytes: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(DATABASE), bytes).unwrap();
        (DataFolder::open(folder.path()).and_then(|opened| opened.reader()), folder)
    };
    let (sound, _folder) = folder_with(&original);
    let sound = sound.unwrap();
    let expected = readings(&sound, &sound, &sample);
    assert!(expected.values().all(|reading| reading.succeeded && !reading.items.is_empty()));

    let mut outcomes = BTreeMap::<&str, u32>::new();
    for seed in seeds(0..12) {
        let mut bytes = original.clone();
        let place = flip_a_bit_in_use(&mut bytes, &mut fastrand::Rng::with_seed(seed));
        let case = format!("SEED={seed}, byte {} of page {}", place % PAGE, place / PAGE + 1);
        fs::write(data.join(DATABASE), &bytes).unwrap();

        // A running keeper may mend itself before anything is asked of it, so ask the store first.
        let (Ok(store), _folder) = folder_with(&bytes) else {
            let error =
                fails(&["serve", "--listen", "127.0.0.1:0", "--data", data.to_str().unwrap()]);
            assert!(error.contains("damaged") || error.contains("newer"), "{case}: {error}");
            *outcomes.entry("refused at the start").or_default() += 1;
            continue;
        };
        for (name, reading) in readings(&store, &sound, &sample) {
            let is_true = reading.items.iter().all(|item| expected[&name].items.contains(item));
            assert!(
                is_true && (!reading.succeeded || reading == expected[&name]),
                "{case}: {name}"
            );
        }

        let logged = cluster[1].log().len();
        cluster[1].restart();
        assert_eq!(settled_hashes(&cluster[0], 2), truth, "{case}");
        cluster.await_ring(0..2);
        sample.assert_whole_on(&cluster[1]).await;
        let was_mended = cluster[1].log()[logged..].contains("rebuil");
        *outcomes.entry(if was_mended { "mended" } else { "harmless" }).or_default() += 1;
        assert!(cluster[1].stop().success(), "{case}");
    }
    println!("{outcomes:?}");
    assert_eq!(cluster[0].status().mends, 0);
    assert!(seeds(0..12).count() < 12 || outcomes.contains_key("mended"), "no flip did any harm");
}

#[tokio::test]
async fn a_backup_brings_back_no_link_whose_revocation_was_damaged() {
    let mut cluster = Cluster::on_loopback(1);
    let (links, mut restored) = (cluster[0].new_board(), cluster.prepare_on_loopback(&[]));
    let text = |path: &Path| path.to_str().unwrap().to_owned();
    succeeds(&["backup", "--data", &text(&cluster[0].data()), &text(&restored.data())]);
    Api::links(&links.owner, Some(Role::Edit)).unwrap();
    cluster[0].stop();
    let database = rusqlite::Connection::open(cluster[0].data().join(DATABASE)).unwrap();
    let grant = hub::grant_of(links.edit.key).0;
    assert_eq!(database.execute("UPDATE objects SET checksum = 0 WHERE id = ?", [grant]), Ok(1));
    drop(database);

    cluster[0].restart();
    await_mending(&cluster[0]);
    restored.restart();
    cluster.push(restored);
    settled_hashes(&cluster[0], 2);
    for relay in cluster.iter() {
        let refusal = Session::open(&via(&links.edit, &relay.base), "Caller").await.err().unwrap();
        assert_eq!(refusal.downcast_ref(), Some(&protocol::session::Refusal::Revoked));
    }
}

#[tokio::test]
async fn no_flip_in_an_entry_of_the_index_passes_for_a_missing_object() {
    let mut relay = Relay::start();
    let sample = Sample::on(&relay).await;
    relay.stop();
    let original = fs::read(relay.data().join(DATABASE)).unwrap();
    let index = 4 * PAGE + place_of(&original[4 * PAGE..5 * PAGE], &sample.room.0);
    for bit in 0..8 * 8 {
        let mut bytes = original.clone();
        bytes[index - 6 + bit / 8] ^= 1 << (bit % 8);
        fs::write(relay.data().join(DATABASE), bytes).unwrap();
        let store = DataFolder::open(&relay.data()).unwrap().reader().unwrap();
        for object in &sample.objects {
            let found = store.object(sample.links.owner.board, object.id());
            assert!(found.is_err() || found == Ok(Some(object.clone())), "bit {bit}");
        }
    }
}
