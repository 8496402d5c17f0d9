//! Looking after a data folder: backups, restarts, upgrades, and the admin's commands.

use crate::disk_use::SmallDisk;
use crate::purging::holds;
use protocol::board::{BlobId, Image, Object, ObjectId, Text};
use protocol::session::Link;
use quadboard::remote::{Api, Session};
use quadboard::storage::DATABASE;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::people::{all_ids, draw, draw_while, everything, join, via};
use tests::relay::{Relay, fails, succeeds};

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn json(arguments: &[&str]) -> Value {
    serde_json::from_str(&succeeds(&[arguments, &["--json"]].concat())).unwrap()
}

async fn save_strokes(writer: &mut Session, count: u32) -> BTreeSet<ObjectId> {
    let ids = (0..count).map(|n| draw(writer, n.into(), 0.0)).collect();
    writer.saved().await.unwrap();
    ids
}

#[tokio::test]
async fn a_backup_taken_under_load_is_a_data_folder_with_all_that_was_saved() {
    let (relay, restored) = (Relay::start(), Relay::stopped(&[], "127.0.0.1:0", &[]));
    let links = relay.new_board();
    let image = Api::put_blob(&links.edit, b"picture").unwrap();
    let mut writers = [join(&links.edit, "A").await];
    let before = save_strokes(&mut writers[0], 2000).await;

    let (data, copy) = (relay.data(), restored.data());
    let (during, ()) = draw_while(&mut writers, move || {
        let backup = ["backup", "--data", text(&data), text(&copy)];
        succeeds(&backup);
        assert!(fails(&backup).contains("overwrites nothing"));
    })
    .await;
    let all = &before | &during;
    assert_eq!(all_ids(&links.view).await, all);

    let restored = restored.started();
    let link = via(&links.edit, &restored.base);
    let held = all_ids(&link).await;
    assert!(held.is_superset(&before) && held.is_subset(&all));
    assert!(Api::of_board(&link).get(&format!("blobs/{image}")).is_ok());
    save_strokes(&mut join(&link, "B").await, 1).await;
}

#[tokio::test]
async fn a_restored_backup_rejoins_its_cluster_and_gets_even_its_own_later_edits() {
    let mut cluster = Cluster::on_loopback(2);
    let links = cluster[1].new_board();
    let mut writer = join(&links.edit, "A").await;
    let before = save_strokes(&mut writer, 5).await;
    let (data, copy) = (cluster[1].data(), cluster[1].folder().join("copy"));
    succeeds(&["backup", "--data", text(&data), text(&copy)]);
    let after = save_strokes(&mut writer, 5).await;
    drop(writer);

    cluster[1].kill();
    fs::remove_dir_all(&data).unwrap();
    fs::rename(&copy, &data).unwrap();
    cluster[1].restart();
    cluster.await_ring(0..2);
    cluster.check(0);
    assert_eq!(all_ids(&links.view).await, &before | &after);
}

#[tokio::test]
async fn three_relays_restart_in_turn_to_change_their_key_while_people_draw() {
    let mut cluster = Cluster::on_loopback(3);
    let links = cluster[0].new_board();
    let mut writers = Vec::new();
    for relay in cluster.iter() {
        writers.push(join(&via(&links.edit, &relay.base), "A").await);
    }
    let (old, new) = (cluster.key_file(), cluster.key_file().with_extension("new"));
    succeeds(&["keygen", text(&new)]);

    let (drawn, cluster) = draw_while(&mut writers, move || {
        let plain: Vec<_> = cluster.iter().map(|relay| relay.flags.clone()).collect();
        for (first, second) in [(&old, Some(&new)), (&new, Some(&old)), (&new, None)] {
            for (number, flags) in plain.iter().enumerate() {
                let relay = &mut cluster[number];
                assert!(relay.stop().success(), "{}", relay.log());
                relay.flags =
                    flags.iter().map(|flag| flag.replace(text(&old), text(first))).collect();
                relay.flags.extend(second.map(|key| format!("--second-cluster-key={}", text(key))));
                // Its usual peer may be itself.
                let others = plain.iter().flat_map(|flags| flags.windows(2));
                let others = others.filter(|pair| pair[0] == "--backbone");
                relay.flags.extend(others.map(|pair| format!("--peer={}", pair[1])));
                relay.restart();
                cluster.await_ring(0..3);
            }
        }
        cluster
    })
    .await;
    cluster.check(0);
    for relay in cluster.iter() {
        assert_eq!(all_ids(&via(&links.view, &relay.base)).await, drawn);
    }
}

#[tokio::test]
async fn an_admin_lists_recovers_and_deletes_boards_whether_or_not_the_relay_runs() {
    for running in [true, false] {
        let mut relay = Relay::start();
        let (kept, doomed) = (relay.new_board(), relay.api().new_board("Doomed title").unwrap());
        let ids = save_strokes(&mut join(&kept.edit, "A").await, 3).await;
        Api::put_blob(&kept.edit, b"picture").unwrap();
        if !running {
            relay.kill();
        }
        let (data, id) = (relay.data(), doomed.owner.board.to_string());
        let data = text(&data);
        let largest = &json(&["boards", "--data", data])[0];
        assert_eq!(largest["board"], kept.owner.board.to_string());
        assert_eq!((&largest["objects"], &largest["image_bytes"]), (&3.into(), &7.into()));
        assert!(succeeds(&["boards", "--data", data]).contains("Doomed title"));

        let recovered = json(&["recover", "--data", data, &kept.view.to_string()]);
        assert!(fails(&["delete", "--data", data, &id]).contains("--yes"));
        succeeds(&["delete", "--data", data, &id, "--yes"]);
        assert!(fails(&["recover", "--data", data, &id]).contains("no such board"));
        assert!(fails(&["recover", "--data", data, "-AAAAAAAAAAAAAAA"]).contains("no such board"));
        assert_eq!(json(&["boards", "--data", data]).as_array().unwrap().len(), 1);
        if !running {
            let bytes = fs::read(relay.data().join(DATABASE)).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("Doomed title"));
            relay.restart();
        }

        let owner: Link = recovered["owner"].as_str().unwrap().parse().unwrap();
        assert_eq!(owner.base == relay.base, running);
        let owner = via(&owner, &relay.base);
        assert_eq!(all_ids(&Api::links(&owner, None).unwrap().view).await, ids);
        assert_eq!(all_ids(&kept.view).await, ids);
        assert!(Session::open(&doomed.owner, "A").await.is_err());
        assert!(Session::open(&kept.owner, "A").await.is_err());
    }
}

#[tokio::test]
async fn a_folder_that_is_in_use_damaged_or_newer_is_refused_and_left_as_it_is() {
    let mut relay = Relay::start();
    save_strokes(&mut join(&relay.new_board().edit, "A").await, 200).await;
    let (data, copy) = (relay.data(), relay.folder().join("copy"));
    let serve = ["serve", "--listen", "127.0.0.1:0", "--data", text(&data)];
    let backup = ["backup", "--data", text(&data), text(&copy)];
    assert!(fails(&serve).contains("another relay is using"));
    assert!(fails(&["boards", "--data", text(&copy)]).contains("not a data folder"));

    relay.kill();
    let database = data.join(DATABASE);
    let aside = relay.folder().join("aside");
    fs::rename(&database, &aside).unwrap();
    assert!(fails(&serve).contains("though its write-ahead log is not"));
    fs::rename(&aside, &database).unwrap();

    let set_format = |format: i32| {
        let connection = rusqlite::Connection::open(&database).unwrap();
        connection.pragma_update(None, "user_version", format).unwrap();
        drop(connection);
        fs::read(&database).unwrap()
    };
    let (newer, good) = (set_format(99), set_format(2));
    let cut_short = good[..good.len() / 2].to_vec();
    for (bytes, cause) in
        [(newer, "newer Quadboard"), (cut_short, "damaged"), (vec![7; 9000], "damaged")]
    {
        fs::write(&database, &bytes).unwrap();
        for command in [&serve[..], &backup] {
            let error = fails(command);
            assert!(error.contains(cause), "{error}");
        }
        assert!(fs::read(&database).unwrap() == bytes && !copy.exists());
    }

    // A start reads too little to notice this, but a backup reads everything.
    let (mut holed, middle) = (good.clone(), good.len() / 2);
    holed[middle..].fill(0xff);
    fs::write(&database, holed).unwrap();
    assert!(fails(&backup).contains("damaged"));
    assert!(!copy.join(DATABASE).exists());
}

/// The folder was written by 0.1.0, and must never be written again. Its board had the same file
/// imported twice, was restored to the moment between the two, and had its view link replaced.
#[tokio::test]
async fn a_data_folder_of_format_1_opens_whole() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("relay/fixtures/format-1");
    let relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    fs::create_dir(relay.data()).unwrap();
    fs::copy(fixture.join(DATABASE), relay.data().join(DATABASE)).unwrap();
    assert_eq!(succeeds(&["boards", "--data", text(&relay.data())]).lines().count(), 2);
    let [copy, original] = [&relay.data(), &fixture].map(|it| fs::read(it.join(DATABASE)).unwrap());
    assert!(copy == original, "looking at a folder must leave it for the earlier version to open");
    let relay = relay.started();
    let facts: Value =
        serde_json::from_slice(&fs::read(fixture.join("facts.json")).unwrap()).unwrap();
    let fact = |name: &str| facts[name].as_str().unwrap();
    let link = |name| via(&fact(name).parse().unwrap(), &relay.base);

    let links = Api::links(&link("owner"), None).unwrap();
    assert_eq!((&links.edit, &links.view), (&link("edit"), &link("view")));
    assert!(Session::open(&link("revoked"), "A").await.is_err());
    let writer = join(&links.edit, "A").await;
    assert_eq!(writer.client.facts().unwrap().title, fact("title"));

    let objects = everything(&links.view).await;
    assert_eq!(facts["objects"], objects.len());
    assert!(objects.iter().filter_map(|o| o.get::<Text>()).any(|t| t.content == fact("a_text")));
    let image = objects.iter().find_map(|object| object.get::<Image>()).unwrap();
    assert!(Api::of_board(&links.edit).get(&format!("blobs/{}", image.blob)).is_ok());

    succeeds(&["restore", &links.owner.to_string(), "--to", fact("before_the_restore")]);
    assert_eq!(all_ids(&links.view).await.len(), 2 * objects.len());
    save_strokes(&mut join(&links.edit, "B").await, 1).await;
}

fn crashed_fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("relay/fixtures/format-1-crashed")
}

const WITH_ITS_LOG: [&str; 2] = [DATABASE, "boards.sqlite-wal"];

/// A stopped relay with a folder that 0.1.0 left when it was killed, and the facts about that.
///
/// It has two boards that share an image and a third that was purged. One had its edit link replaced
/// and was restored; the other had its view link replaced and its deleted content purged.
fn crashed_in_format_1() -> (Relay, Value) {
    let relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    fs::create_dir(relay.data()).unwrap();
    copy_crashed_fixture(&relay.data());
    (
        relay,
        serde_json::from_slice(&fs::read(crashed_fixture().join("facts.json")).unwrap()).unwrap(),
    )
}

fn copy_crashed_fixture(to: &Path) {
    for file in WITH_ITS_LOG {
        fs::copy(crashed_fixture().join(file), to.join(file)).unwrap();
    }
}

fn link_on(relay: &Relay, link: &Value) -> Link {
    via(&link.as_str().unwrap().parse().unwrap(), &relay.base)
}

fn has_text(objects: &[Object], words: &str) -> bool {
    objects.iter().filter_map(Object::get::<Text>).any(|text| text.content == words)
}

#[tokio::test]
async fn a_folder_that_format_1_left_in_a_crash_opens_whole_with_its_links_and_history() {
    let ((relay, facts), (untouched, _)) = (crashed_in_format_1(), crashed_in_format_1());
    let old = rusqlite::Connection::open(untouched.data().join(DATABASE)).unwrap();
    let relay = relay.started();
    for board in facts["boards"].as_array().unwrap() {
        let [owner, edit, view] =
            ["owner", "edit", "view"].map(|role| link_on(&relay, &board[role]));
        let links = Api::links(&owner, None).unwrap();
        assert_eq!((&links.edit, &links.view), (&edit, &view));
        assert_eq!(json(&["history", &owner.to_string()]), board["history"]);

        let placed = "SELECT data FROM objects JOIN boards ON number = board
                      WHERE boards.id = ? AND cell != 0 ORDER BY objects.id";
        let mut placed = old.prepare(placed).unwrap();
        let placed = placed.query_map([owner.board.0], |row| row.get::<_, Vec<u8>>(0)).unwrap();
        let objects = everything(&owner).await;
        assert!(placed.map(Result::unwrap).eq(objects.iter().map(|object| object.as_bytes())));
        for Image { blob, .. } in objects.iter().filter_map(Object::get) {
            let served = Api::of_board(&edit).get(&format!("blobs/{blob}")).unwrap();
            assert_eq!(BlobId::of(&served.into_body().read_to_vec().unwrap()), blob);
        }
    }
    assert_eq!(json(&["boards", "--data", text(&relay.data())]), facts["listing"]);
    for link in facts["revoked"].as_array().unwrap().iter().chain([&facts["purged"]]) {
        assert!(Session::open(&link_on(&relay, link), "A").await.is_err());
    }
    assert!(!holds(&relay, "purged board words") && !holds(&relay, "purged object words"));
    succeeds(&["check", &relay.base]);

    let [lecture, seminar] = [0, 1].map(|board| link_on(&relay, &facts["boards"][board]["owner"]));
    assert!(has_text(&everything(&seminar).await, "only in the write-ahead log"));
    succeeds(&[
        "restore",
        &lecture.to_string(),
        "--to",
        facts["before_the_restore"].as_str().unwrap(),
    ]);
    assert!(has_text(&everything(&lecture).await, "taken away again"));
}

#[tokio::test]
async fn an_upgrade_undoes_or_reports_earlier_damage() {
    for (altered, is_undone) in [("Room 901", true), ("Room 999", false)] {
        let (relay, facts) = crashed_in_format_1();
        let file = relay.data().join(DATABASE);
        // The log has checksums of its own, so it is moved into the database first.
        rusqlite::Connection::open(&file).unwrap().execute_batch("PRAGMA wal_checkpoint").unwrap();
        let mut bytes = fs::read(&file).unwrap();
        for at in 0..bytes.len() {
            if bytes[at..].starts_with(b"Room 101") {
                bytes[at..at + 8].copy_from_slice(altered.as_bytes());
            }
        }
        fs::write(file, bytes).unwrap();
        let relay = relay.started();
        let objects = everything(&link_on(&relay, &facts["boards"][0]["owner"])).await;
        assert_eq!(has_text(&objects, "Room 101"), is_undone);
        assert_eq!(succeeds(&["status", &relay.base]).contains("may be altered"), !is_undone);
    }
}

#[test]
fn an_upgrade_with_no_room_says_so_and_leaves_format_1() {
    let relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    let Some(disk) = SmallDisk::at(&relay.data(), 4 << 20) else { return };
    copy_crashed_fixture(&relay.data());
    disk.leave(200_000);
    let error = fails(&["serve", "--listen", "127.0.0.1:0", "--data", text(&relay.data())]);
    assert!(error.contains("nothing was changed") && error.contains("free disk"), "{error}");
    let database = rusqlite::Connection::open(relay.data().join(DATABASE)).unwrap();
    assert_eq!(database.query_row("PRAGMA user_version", [], |row| row.get(0)), Ok(1));
    drop(database);

    disk.leave(u64::MAX);
    assert_eq!(json(&["boards", "--data", text(&relay.data())]).as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn the_one_file_of_a_stopped_relay_or_a_backup_can_be_copied_over_another() {
    let mut relay = Relay::start();
    let (links, database, copy) =
        (relay.new_board(), relay.data().join(DATABASE), relay.folder().join("copy"));
    let backed_up = save_strokes(&mut join(&links.edit, "A").await, 5).await;
    succeeds(&["backup", "--data", text(&relay.data()), text(&copy)]);
    let at_the_stop = &backed_up | &save_strokes(&mut join(&links.edit, "A").await, 5).await;
    assert!(relay.stop().success());
    assert!(!relay.data().join("boards.sqlite-wal").exists());
    let stopped = fs::read(&database).unwrap();

    for (file, ids) in [(fs::read(copy.join(DATABASE)).unwrap(), backed_up), (stopped, at_the_stop)]
    {
        // The crash leaves a log that belongs to neither file.
        relay.restart();
        save_strokes(&mut join(&links.edit, "A").await, 300).await;
        relay.kill();
        fs::write(&database, file).unwrap();
        relay.restart();
        assert_eq!(all_ids(&links.view).await, ids);
        succeeds(&["check", &relay.base]);
    }
}

#[tokio::test]
async fn data_and_backups_are_private_even_in_folders_that_were_not() {
    let is_private = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o077 == 0;
    let open_up =
        |path: &Path| fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    let ((upgraded, _), shared) = (crashed_in_format_1(), Relay::stopped(&[], "127.0.0.1:0", &[]));
    let copy = upgraded.folder().join("copy");
    fs::create_dir_all(shared.data().join("photos")).unwrap();
    fs::create_dir(&copy).unwrap();
    for folder in [&upgraded.data(), &shared.data(), &shared.data().join("photos"), &copy] {
        open_up(folder);
    }

    let (upgraded, shared) = (upgraded.started(), shared.started());
    shared.new_board();
    succeeds(&["backup", "--data", text(&upgraded.data()), text(&copy)]);
    for folder in [upgraded.data(), copy, shared.data()] {
        // A folder that holds other things is not the relay's to close.
        assert_eq!(is_private(&folder), folder != shared.data());
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            assert_eq!(is_private(&path), !path.ends_with("photos"), "{path:?}");
        }
    }
}

#[tokio::test]
async fn a_keeper_that_is_behind_is_not_backed_up() {
    let mut cluster = Cluster::on_loopback(1);
    let full = cluster.prepare_on_loopback(&["--max-data-size", "200kB"]).started();
    cluster.push(full);
    cluster.await_ring(0..2);
    Api::put_blob(&cluster[0].new_board().edit, &[7; 300_000]).unwrap();
    eventually("it falls behind", || cluster[1].status().standing == "behind");
    let copy = cluster[1].folder().join("copy");
    let error = fails(&["backup", "--data", text(&cluster[1].data()), text(&copy)]);
    assert!(error.contains("not current") && !copy.exists(), "{error}");
}
