//! Looking after a data folder: backups, restarts, upgrades, and the admin's commands.

use protocol::board::{Image, ObjectId, Text};
use protocol::session::Link;
use quadboard::remote::{Api, Session};
use quadboard::storage::DATABASE;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use tests::cluster::Cluster;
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
    let (newer, good) = (set_format(99), set_format(1));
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
    assert!(Api::of_board(&links.view).get(&format!("blobs/{}", image.blob)).is_ok());

    succeeds(&["restore", &links.owner.to_string(), "--to", fact("before_the_restore")]);
    assert_eq!(all_ids(&links.view).await.len(), 2 * objects.len());
    save_strokes(&mut join(&links.edit, "B").await, 1).await;
}
