//! No operation needs disk out of proportion, or holds up other boards.
//!
//! The sizes are small unless `RESTORE_STROKES`, `FILL_STROKES` or `STORED_MB` says otherwise. With
//! `--nocapture` each test prints what it measured.

use crate::history::{moment, note, save};
use crate::purging::{holds, picture};
use hub::{Batch, BatchNumber, Entry, EntryNumber, Origin, Store};
use nix::sched::{CloneFlags, unshare};
use protocol::board::{BoardId, Change};
use protocol::region::Cell;
use protocol::session::Link;
use protocol::session::history::{Rewind, Rewound};
use quadboard::remote::{Api, Session};
use quadboard::storage::{DATABASE, DataFolder};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;
use tests::conditions::{eventually, skip};
use tests::people::{all_ids, draw, draw_while, join, squiggle, stroke, via};
use tests::relay::{Relay, fails, succeeds};

const LOG_BOUND: u64 = 128_000_000;

/// A small file system that only this thread, and what it starts, can see.
pub struct SmallDisk(PathBuf);

impl SmallDisk {
    pub fn at(folder: &Path, bytes: u64) -> Option<Self> {
        fs::create_dir_all(folder).unwrap();
        let mount = |words: &[&str], at: &Path| {
            Command::new("mount").args(words).arg(at).status().is_ok_and(|status| status.success())
        };
        let mounted = unshare(CloneFlags::CLONE_NEWNS).is_ok()
            && mount(&["--make-rprivate"], Path::new("/"))
            && mount(&["-t", "tmpfs", "-o", &format!("size={bytes}"), "small"], folder);
        if !mounted {
            skip("mounting a small disk needs root");
        }
        mounted.then(|| Self(folder.to_owned()))
    }

    /// Fills it until only so much is free.
    pub fn leave(&self, free: u64) {
        let path = self.0.join("filler");
        let mut filler = fs::File::create(&path).unwrap();
        let _full = std::io::copy(&mut std::io::repeat(1), &mut filler);
        filler.set_len(length(&path).saturating_sub(free)).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

fn size_from(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |size| size.parse().expect("a size is a number"))
}

fn length(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |file| file.len())
}

/// Watches a relay's write-ahead log, and counts what it writes to files.
struct Meter {
    pid: u32,
    written_before: u64,
    is_done: Arc<AtomicBool>,
    longest_log: JoinHandle<u64>,
}

struct Measured {
    longest_log: u64,
    written: u64,
}

fn written_by(pid: u32) -> u64 {
    let counts = fs::read_to_string(format!("/proc/{pid}/io")).unwrap();
    counts.lines().find_map(|line| line.strip_prefix("wchar: ")).unwrap().parse().unwrap()
}

impl Meter {
    fn start(relay: &Relay) -> Self {
        let (log, is_done) =
            (relay.data().join("boards.sqlite-wal"), Arc::new(AtomicBool::new(false)));
        let stop = is_done.clone();
        let longest_log = std::thread::spawn(move || {
            let mut longest = length(&log);
            while !stop.load(Ordering::Relaxed) && log.parent().is_some_and(Path::exists) {
                std::thread::sleep(Duration::from_millis(2));
                longest = longest.max(length(&log));
            }
            longest
        });
        Self { pid: relay.pid(), written_before: written_by(relay.pid()), is_done, longest_log }
    }

    fn finish(self, what: &str, relay: &Relay) -> Measured {
        self.is_done.store(true, Ordering::Relaxed);
        let (longest_log, written) =
            (self.longest_log.join().unwrap(), written_by(self.pid) - self.written_before);
        let [log, all, database] =
            [longest_log, written, length(&relay.data().join(DATABASE))].map(|n| n as f64 / 1e6);
        println!("{what}: peak log {log:.1} MB, {all:.2} MB written, database {database:.1} MB");
        Measured { longest_log, written }
    }
}

/// Scatters strokes at about the density of handwriting.
async fn fill(link: &Link, strokes: usize) {
    let mut session = Session::open(link, "Filler").await.unwrap();
    let (mut rng, across) =
        (fastrand::Rng::with_seed(1), (strokes as f64 / 400.0).sqrt() as usize + 1);
    for (block, first) in (0..strokes).step_by(400).enumerate() {
        let (left, top) = ((block % across * 1000) as f64, (block / across * 1000) as f64);
        let scribble = |_| {
            let points = squiggle(left + rng.f64() * 1000.0, top + rng.f64() * 1000.0, 30);
            stroke(session.client.new_id(), &points)
        };
        let changes = (first..strokes.min(first + 400)).map(scribble).collect();
        session.client.commit(changes).unwrap();
        session.client.forget_history();
        session.step(Duration::ZERO).await.unwrap();
        session
            .until("the relay to save", |client| client.unsaved_bytes() < 2 << 20)
            .await
            .unwrap();
    }
    session.saved().await.unwrap();
}

fn restore(owner: &Link, to: u64) -> anyhow::Result<Rewound> {
    Api::of_board(owner).post_json("history", &Rewind::Restore { to })
}

#[tokio::test]
async fn a_restore_keeps_the_log_short_while_another_board_goes_on_saving() {
    let (relay, strokes) = (Relay::start(), size_from("RESTORE_STROKES", 12_000));
    let (links, other, empty) = (relay.new_board(), relay.new_board(), moment());
    fill(&links.edit, strokes).await;

    let (meter, mut writer) = (Meter::start(&relay), join(&other.edit, "Ann").await);
    let edits_before = relay.status().edits;
    let (restoring, mut saves) = (std::thread::spawn(move || restore(&links.owner, empty)), 0);
    while !restoring.is_finished() {
        // How much others write while it plans depends on the machine, so that is capped.
        if saves >= 100 && relay.status().edits == edits_before + saves as u64 {
            writer.run_for(Duration::from_millis(20)).await.unwrap();
            continue;
        }
        draw(&mut writer, 0.0, 0.0);
        writer.saved().await.unwrap();
        saves += 1;
    }
    assert_eq!(restoring.join().unwrap().unwrap().objects, strokes as u64);
    let measured = meter.finish(&format!("a restore of {strokes} strokes"), &relay);
    println!("another board saved {saves} times meanwhile");
    // A restore that held its snapshot made 4.8 kB of log for each stroke.
    assert!(measured.longest_log < LOG_BOUND.min(2500 * strokes as u64));
    assert!(saves >= strokes / 2000, "it takes {} commits", strokes / 500);
}

#[tokio::test]
async fn a_fill_with_tiles_being_drawn_and_a_backup_being_taken_keeps_the_log_short() {
    let (relay, strokes) = (Relay::start(), size_from("FILL_STROKES", 12_000));
    let (links, is_full) = (relay.new_board(), Arc::new(AtomicBool::new(false)));
    let (meter, api, done) = (Meter::start(&relay), Api::of_board(&links.view), is_full.clone());
    let viewer = std::thread::spawn(move || {
        while !done.load(Ordering::Relaxed) {
            let _ = api.get(&format!("tiles/{}?deep=true", u64::from(Cell::at(8, 0, 0))));
            std::thread::sleep(Duration::from_millis(100));
        }
    });
    fill(&links.edit, strokes / 4).await;
    let folders =
        [relay.data(), relay.folder().join("copy")].map(|path| path.display().to_string());
    let backup =
        std::thread::spawn(move || succeeds(&["backup", "--data", &folders[0], &folders[1]]));
    fill(&links.edit, strokes - strokes / 4).await;
    is_full.store(true, Ordering::Relaxed);
    backup.join().unwrap();
    viewer.join().unwrap();
    eventually("a tile is drawn", || relay.data().join("tiles").exists());
    assert!(meter.finish(&format!("a fill of {strokes} strokes"), &relay).longest_log < LOG_BOUND);
}

/// Whatever holds a snapshot, be it an export or a plan, is subject to this.
#[test]
fn a_read_that_never_ends_is_made_to_give_way_before_the_log_passes_its_bound() {
    let folder = tempfile::tempdir().unwrap();
    let data = DataFolder::open(folder.path()).unwrap();
    let (mut writer, reader, origin) = (data.writer().unwrap(), data.reader().unwrap(), Origin(1));
    let mut upload = |number: u64| {
        let (board, blob) = (BoardId([1; 12]), Some(vec![number as u8; 8 << 20].into()));
        let entries = vec![Entry {
            origin,
            number: EntryNumber(number),
            board,
            time: 1,
            author: None,
            patches: Vec::new(),
            blob,
        }];
        let holdings = [(origin, vec![(1, number + 1)].into())].into();
        writer
            .write(&Batch { number: BatchNumber(number), entries, holdings, ..Batch::default() })
            .unwrap();
        let log = length(&folder.path().join("boards.sqlite-wal"));
        writer.trim_log();
        log
    };
    upload(1);
    let (started, has_started) = std::sync::mpsc::channel();
    let reading = std::thread::spawn(move || {
        reader.snapshot::<()>(|reader| {
            loop {
                reader.holdings()?;
                let _ = started.send(());
                std::thread::sleep(Duration::from_millis(5));
            }
        })
    });
    has_started.recv().unwrap();
    let longest = (2..19).map(&mut upload).max().unwrap();
    assert!((LOG_BOUND / 2..LOG_BOUND).contains(&longest), "{longest}");
    assert!(reading.join().unwrap().unwrap_err().to_string().contains("try again"));
}

#[tokio::test]
async fn deleting_a_small_board_writes_little_however_much_else_is_stored() {
    let (relay, megabytes) = (Relay::start(), size_from("STORED_MB", 16));
    let (large, small) = (relay.new_board(), relay.new_board());
    let mut ann = join(&small.edit, "Ann").await;
    // A quarter is strokes of about 250 bytes, and the rest is images.
    fill(&large.edit, (megabytes * 1000).saturating_sub(14_000)).await;
    let mut rng = fastrand::Rng::with_seed(2);
    while length(&relay.data().join(DATABASE)) < megabytes as u64 * 1_000_000 {
        let mut image = vec![0; 4 << 20];
        rng.fill(&mut image);
        Api::put_blob(&large.edit, &image).unwrap();
    }
    let notes = (0..200).map(|i| note(ann.client.new_id(), f64::from(i), "doomed words"));
    let mut changes = Vec::from_iter(notes);
    changes.push(picture(&mut ann, &small.edit, "doomed image"));
    save(&mut ann, changes).await;
    // The large board's tiles are written in the background, and are no part of this.
    let mut last = 0;
    while std::mem::replace(&mut last, written_by(relay.pid())) != last {
        std::thread::sleep(Duration::from_secs(if megabytes > 100 { 10 } else { 0 }));
    }

    let meter = Meter::start(&relay);
    succeeds(&["purge", &small.owner.to_string(), "board", "--yes"]);
    assert!(meter.finish("deleting a small board", &relay).written < 10_000_000);
    assert!(!holds(&relay, "doomed"));
}

#[tokio::test]
async fn a_restore_that_would_fill_the_disk_changes_nothing_and_stops_nobody() {
    let relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    let Some(disk) = SmallDisk::at(&relay.data(), 48 << 20) else { return };
    let relay = relay.started();
    let (links, other, empty) = (relay.new_board(), relay.new_board(), moment());
    fill(&links.edit, 3000).await;
    disk.leave(2 << 20);

    let (mut writers, owner) = ([join(&other.edit, "Ann").await], links.owner.clone());
    let (drawn, refusal) =
        draw_while(&mut writers, move || restore(&owner, empty).unwrap_err()).await;
    assert!(refusal.to_string().contains("Make room first"), "{refusal}");
    assert_eq!((all_ids(&links.view).await.len(), all_ids(&other.view).await), (3000, drawn));

    disk.leave(u64::MAX);
    assert_eq!(restore(&links.owner, empty).unwrap().objects, 3000);
}

#[tokio::test]
async fn deleting_works_on_a_nearly_full_disk_with_no_temporary_folder() {
    for running in [true, false] {
        let no_temporary_folder = ["env", "TMPDIR=/nowhere", "SQLITE_TMPDIR=/nowhere"];
        let relay = Relay::stopped(&no_temporary_folder, "127.0.0.1:0", &[]);
        let Some(disk) = SmallDisk::at(&relay.data(), 48 << 20) else { return };
        let mut relay = relay.started();
        let (doomed, kept) = (relay.new_board(), relay.new_board());
        Api::put_blob(&doomed.edit, "doomed image".repeat(400_000).as_bytes()).unwrap();
        let mut ids = Vec::new();
        for (links, words) in [(&doomed, "doomed words"), (&kept, "erased words")] {
            let mut ann = join(&links.edit, "Ann").await;
            ids = (0..1000).map(|_| ann.client.new_id()).collect();
            save(&mut ann, ids.iter().map(|&id| note(id, 0.0, words)).collect()).await;
            save(&mut ann, ids.drain(..400).map(Change::delete).collect()).await;
        }
        relay.stop();
        disk.leave(1 << 20);
        if running {
            relay.restart();
        }

        let (data, board) = (relay.data(), doomed.owner.board.to_string());
        succeeds(&["delete", "--data", data.to_str().unwrap(), &board, "--yes"]);
        assert!(!holds(&relay, "doomed"));
        if !running {
            relay.restart();
        }
        succeeds(&["purge", &kept.owner.to_string(), "deleted", "--yes"]);
        assert_eq!(all_ids(&via(&kept.view, &relay.base)).await, ids.into_iter().collect());
        succeeds(&["check", &relay.base]);
    }
}

#[tokio::test]
async fn a_deletion_that_cannot_be_finished_says_so_and_is_finished_later() {
    let relay = Relay::start();
    let links = relay.api().new_board("Doomed title").unwrap();
    // It stands for anything that can't be removed.
    let hex = links.owner.board.0.map(|byte| format!("{byte:02x}")).concat();
    let obstacle = relay.data().join("tiles").join(hex);
    fs::create_dir(relay.data().join("tiles")).unwrap();
    fs::write(&obstacle, "Doomed title").unwrap();
    let error = fails(&["purge", &links.owner.to_string(), "board", "--yes"]);
    assert!(error.contains("still on the disk of this relay"), "{error}");
    assert!(relay.status().warnings.concat().contains("still on the disk"));

    fs::remove_file(obstacle).unwrap();
    eventually("it is finished", || relay.status().warnings.is_empty());
    assert!(!holds(&relay, "Doomed title"));
}
