//! "Saved" means on the disk, whatever becomes of the process or the disk.

use client::Status;
use std::collections::BTreeSet;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use tests::conditions::{eventually, skip};
use tests::people::{all_ids, draw, everything, join};
use tests::relay::Relay;

/// Makes some of a relay's system calls misbehave, for as long as it lives.
struct Sabotage(Child);

impl Sabotage {
    fn of(relay: &Relay, calls: &str, effect: &str) -> Option<Self> {
        let strace = Command::new("strace")
            .args(["-f", "-o", "/dev/null", "-p", &relay.pid().to_string()])
            .args([format!("--trace={calls}"), format!("--inject={calls}:{effect}")])
            .stderr(Stdio::null())
            .spawn();
        let mut sabotage = strace.map(Self).map_err(|_| skip("strace is not installed")).ok()?;
        let mut refused = false;
        eventually("strace is attached", || {
            refused = sabotage.0.try_wait().unwrap().is_some();
            let mut threads = std::fs::read_dir(format!("/proc/{}/task", relay.pid())).unwrap();
            refused
                || threads.all(|thread| {
                    let status = std::fs::read_to_string(thread.unwrap().path().join("status"));
                    !status.unwrap_or_default().contains("TracerPid:\t0")
                })
        });
        if refused {
            skip("strace may not attach to another process");
        }
        (!refused).then_some(sabotage)
    }
}

impl Drop for Sabotage {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn kill_9_loses_no_saved_edit_and_the_rest_arrive_on_reconnecting() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut relay = Relay::start();
    let links = relay.new_board();
    let mut writer = join(&links.edit, "A").await;
    let (mut ids, mut unsaved_at_kills) = (Vec::new(), 0);
    for _ in 0..12 {
        // A round can be shorter than the time between commits, and must still have saved work.
        ids.push(draw(&mut writer, 0.0, 0.0));
        writer.saved().await.unwrap();
        for _ in 0..rng.usize(1..60) {
            ids.push(draw(&mut writer, rng.f64() * 1800.0, rng.f64() * 1000.0));
            writer.step(Duration::from_micros(rng.u64(..2000))).await.unwrap();
        }
        ids.push(draw(&mut writer, 0.0, 0.0));
        writer.flush().await;
        relay.restart();

        // The writer hasn't reconnected, so what is there came from the disk.
        let unsaved: BTreeSet<_> = writer.client.unsaved_work().map(|object| object.id()).collect();
        let kept = all_ids(&links.view).await;
        assert!(ids.iter().all(|id| unsaved.contains(id) || kept.contains(id)));
        unsaved_at_kills += unsaved.len();
        writer.hang_up();
        writer.until("a connection", |client| client.seat().is_some()).await.unwrap();
    }
    writer.saved().await.unwrap();
    assert!(unsaved_at_kills > 0 && unsaved_at_kills < ids.len());
    assert_eq!(all_ids(&links.view).await, BTreeSet::from_iter(ids));
}

#[tokio::test]
async fn nothing_is_called_saved_while_the_disk_is_full_or_its_sync_fails_or_hangs() {
    for (calls, effect, complaint) in [
        ("pwrite64", "error=ENOSPC", Some("full")),
        ("fsync,fdatasync", "error=EIO", Some("I/O error")),
        ("fsync,fdatasync", "delay_enter=600s", None),
    ] {
        let mut relay = Relay::start();
        let links = relay.new_board();
        let (mut writer, mut viewer) = (join(&links.edit, "A").await, join(&links.view, "B").await);
        let Some(sabotage) = Sabotage::of(&relay, calls, effect) else { return };

        let id = draw(&mut writer, 0.0, 0.0);
        writer.flush().await;
        viewer.until("the stroke", |client| client.object(id).is_some()).await.unwrap();
        if let Some(complaint) = complaint {
            let told = |trouble: &String| trouble.contains(complaint);
            let told =
                writer.until(complaint, |c| c.facts().unwrap().trouble.as_ref().is_some_and(told));
            told.await.unwrap();
        }
        writer.run_for(Duration::from_secs(1)).await.unwrap();
        assert_eq!(writer.client.status(), Status::Saving, "with {effect}");

        drop(sabotage);
        writer.saved().await.unwrap();
        assert_eq!(relay.status().trouble, None);
        relay.restart();
        assert_eq!(all_ids(&links.view).await, [id].into());
    }
}

#[tokio::test]
async fn a_relay_that_is_told_to_stop_says_goodbye_and_keeps_everything() {
    let mut relay = Relay::start();
    let links = relay.new_board();
    let mut writer = join(&links.edit, "A").await;
    let id = draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    assert!(relay.stop().success());
    writer.until("a goodbye", |client| client.farewell().is_some()).await.unwrap();
    relay.restart();
    assert_eq!(all_ids(&links.view).await, [id].into());
}

#[tokio::test]
async fn indexes_that_are_deleted_are_built_again() {
    let mut relay = Relay::start();
    let links = relay.new_board();
    let mut writer = join(&links.edit, "A").await;
    (0..300).for_each(|i| _ = draw(&mut writer, f64::from(i * i) - 500.0, f64::from(i)));
    writer.saved().await.unwrap();
    let before = everything(&links.view).await;
    relay.stop();

    let file = relay.data().join("boards.sqlite");
    let database = || rusqlite::Connection::open(&file).unwrap();
    let cells = "SELECT group_concat(cell || hex(summary)) FROM cells";
    let summaries: String = database().query_row(cells, [], |row| row.get(0)).unwrap();
    database().execute_batch("DROP TABLE cells; DROP TABLE links; DROP TABLE texts").unwrap();
    relay.restart();
    assert_eq!(everything(&links.view).await, before);
    assert_eq!(database().query_row(cells, [], |row| row.get(0)), Ok(summaries));
}
