//! Going back: looking at the past, restoring it, and taking back one person's changes.

use client::Client;
use futures_util::SinkExt;
use protocol::board::style::{Color, StrokeColor};
use protocol::board::{
    Change, Key, Kind, Millis, Object, ObjectId, PersonId, Placement, Register, SessionId, Stamp,
    Text,
};
use protocol::session::history::{Rewind, Rewound, Timeline};
use protocol::session::{EditNumber, Link, Refusal, ToRelay, VERSION};
use protocol::wire;
use quadboard::remote::{Api, Session};
use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Duration, SystemTime};
use tests::cluster::Cluster;
use tests::conditions::{eventually, skip};
use tests::people::{draw, everything, join, squiggle, stroke, via};
use tests::relay::{Relay, fails, succeeds};
use tokio_tungstenite::tungstenite::Message;

type Looks = BTreeMap<ObjectId, Vec<(u8, Vec<u8>)>>;

/// All that shows of some objects, without who wrote it or when.
fn looks<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Looks {
    let look = |object: &Object| {
        let set = object.writes().filter(|write| !write.value.is_empty());
        let value = set.map(|write| match write.tag {
            Text::TAG => (write.tag, object.get::<Text>().unwrap().content.into_bytes()),
            tag => (tag, write.value.to_vec()),
        });
        (object.id(), value.collect())
    };
    objects.into_iter().map(look).collect()
}

async fn board(link: &Link) -> Looks {
    looks(&everything(link).await)
}

pub fn note(id: ObjectId, x: f64, words: &str) -> Change {
    Change::create(id, Kind::Note, &Placement::upright(x, 300.0, 80.0, 80.0, 1.0))
        .set(&Text::new(words))
}

pub async fn save(session: &mut Session, changes: Vec<Change>) {
    session.client.commit(changes).unwrap();
    session.saved().await.unwrap();
}

async fn sees(session: &mut Session, id: ObjectId, test: impl Fn(&Object) -> bool) {
    session.until("an edit", |client| client.object(id).is_some_and(&test)).await.unwrap();
}

fn moved(client: &Client, id: ObjectId, dx: f64) -> Change {
    Change::new(id).set(&client.object(id).unwrap().get::<Placement>().unwrap().moved(dx, 0.0))
}

/// A time after every edit so far, and before any to come.
pub fn moment() -> Millis {
    std::thread::sleep(Duration::from_millis(3));
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as Millis;
    std::thread::sleep(Duration::from_millis(3));
    now
}

fn rewind(owner: &Link, rewind: Rewind) -> Rewound {
    Api::of_board(owner).post_json("history", &rewind).unwrap()
}

fn take_back(owner: &Link, id: impl ToString) -> Rewound {
    rewind(owner, Rewind::TakeBack { id: id.to_string(), after: None })
}

fn as_it_was(owner: &Link, at: Millis) -> Looks {
    let path = format!("history/view?at={at}&left=0&top=0&right=1920&bottom=1080");
    let bytes = Api::of_board(owner).get(&path).unwrap().into_body().read_to_vec().unwrap();
    let (objects, complete): (Vec<Object>, bool) = wire::decode(&bytes).unwrap();
    assert!(complete);
    looks(&objects)
}

#[tokio::test]
async fn after_a_vandal_is_shut_out_and_taken_back_the_board_is_exactly_the_others_work() {
    let cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    let elsewhere = via(&links.edit, &cluster[1].base);
    let (mut ann, mut bob) = (join(&links.edit, "Ann").await, join(&elsewhere, "Bob").await);
    let mut vandal = join(&elsewhere, "Vandal").await;

    // What the board would be if there were no vandal, worked out apart from any relay.
    let mut theirs = BTreeMap::<ObjectId, Object>::new();
    let mut work = async |session: &mut Session, change: Change| {
        let id = change.id();
        session.client.commit(vec![change.clone()]).unwrap();
        let made = || session.client.object(id).unwrap().clone();
        theirs.insert(id, theirs.get(&id).map_or_else(made, |held| held.with(&change)));
        session.saved().await.unwrap();
    };
    let [erased, defaced, dragged, contested, dropped] = [(); 5].map(|()| ann.client.new_id());
    for (x, id) in (1..).zip([erased, defaced, dragged, contested, dropped]) {
        work(&mut ann, note(id, f64::from(x) * 100.0, "Ann's")).await;
    }
    sees(&mut vandal, dropped, |_| true).await;

    let red = StrokeColor(Color(0xff00_00ff));
    let damage = vec![
        Change::delete(erased),
        Change::new(defaced).set(&Text::new("rubbish")).set(&red),
        moved(&vandal.client, dragged, 500.0),
        Change::new(contested).set(&Text::new("rubbish")),
        Change::new(dropped).set(&red),
    ];
    save(&mut vandal, damage).await;
    for round in 0..10 {
        let (x, ids) = (f64::from(round) * 50.0, [ann.client.new_id(), bob.client.new_id()]);
        draw(&mut vandal, x, 600.0);
        work(&mut ann, stroke(ids[0], &squiggle(x, 50.0, 20))).await;
        work(&mut bob, stroke(ids[1], &squiggle(x, 90.0, 20))).await;
        sees(&mut vandal, ids[round as usize % 2], |_| true).await;
        save(&mut vandal, vec![Change::delete(ids[round as usize % 2])]).await;
    }
    sees(&mut bob, contested, |note| note.get::<Text>().unwrap().content == "rubbish").await;
    work(&mut bob, Change::new(contested).set(&Text::new("Bob's"))).await;
    work(&mut bob, Change::new(dragged).set(&StrokeColor(Color(0x0000_ffff)))).await;
    work(&mut bob, Change::delete(dropped)).await;

    let owner = links.owner.to_string();
    succeeds(&["links", &owner, "--rotate", "edit"]);
    let shown_out = vandal.until("the end", |_| false).await.unwrap_err();
    assert_eq!(shown_out.downcast_ref(), Some(&Refusal::Revoked));
    cluster.check(0);
    let vandalised = board(&links.view).await;
    let listing = succeeds(&["history", &owner]);
    let id =
        listing.lines().find(|line| line.ends_with("Vandal")).unwrap().split(' ').next().unwrap();

    let expected = looks(theirs.values().filter(|object| object.cell().is_some()));
    assert_ne!(vandalised, expected);
    let printed = succeeds(&["take-back", &owner, id]);
    cluster.check(0);
    assert_eq!(board(&via(&links.view, &cluster[1].base)).await, expected);

    // It can be undone, and then done again.
    succeeds(&["take-back", &owner, printed.split_whitespace().last().unwrap()]);
    assert_eq!(board(&links.view).await, vandalised);
    take_back(&links.owner, id);
    assert_eq!(board(&links.view).await, expected);
}

#[tokio::test]
async fn any_moment_can_be_seen_and_restored_and_a_restore_can_be_undone() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut ann = join(&links.edit, "Ann").await;
    let [a, b, c] = [(); 3].map(|()| ann.client.new_id());
    let mut past = vec![(moment(), Looks::new())];
    for step in 0..7 {
        match step {
            0 => ann.client.commit(vec![note(a, 0.0, "one"), note(b, 200.0, "two")]).unwrap(),
            1 => ann.client.commit(vec![Change::new(a).set(&Text::new("uno"))]).unwrap(),
            2 => ann.client.commit(vec![Change::delete(b), note(c, 400.0, "three")]).unwrap(),
            // An undo's stamp has the time of what it undoes.
            3 => drop(ann.client.undo()),
            4 => drop(ann.client.redo()),
            5 => ann.client.commit(vec![moved(&ann.client, c, 300.0)]).unwrap(),
            _ => ann.client.commit(vec![moved(&ann.client, a, 1e6)]).unwrap(),
        }
        ann.saved().await.unwrap();
        past.push((moment(), board(&links.view).await));
    }
    let (_, latest) = past.pop().unwrap();
    for (at, then) in &past {
        assert_eq!(as_it_was(&links.owner, *at), *then);
        let restored = rewind(&links.owner, Rewind::Restore { to: *at });
        assert_eq!(board(&links.view).await, *then);
        take_back(&links.owner, restored.id);
        assert_eq!(board(&links.view).await, latest);
    }
    let timeline: Timeline = Api::of_board(&links.owner).get_json("history").unwrap();
    assert_eq!(as_it_was(&links.owner, timeline.moments[0]), Looks::new());

    let owner = links.owner.to_string();
    let zone = chrono::FixedOffset::east_opt(5 * 3600 + 1800).unwrap();
    let then =
        chrono::DateTime::from_timestamp_millis(past[2].0 as i64).unwrap().with_timezone(&zone);
    succeeds(&["restore", &owner, "--to", &then.to_rfc3339()]);
    assert_eq!(board(&links.view).await, past[2].1);
    sees(&mut ann, b, |_| true).await;

    assert!(fails(&["restore", &owner, "--to", "2026-03-09 10:15"]).contains("zone"));
    assert!(fails(&["restore", &owner, "--to", "2999-01-01T00:00:00Z"]).contains("future"));
    assert!(fails(&["take-back", &owner, "-AAAAAAAAAAAAAAA"]).contains("Nobody"));
    let editor = links.edit.to_string();
    assert!(fails(&["restore", &editor, "--to", &then.to_rfc3339()]).contains("owner link"));
    assert!(fails(&["history", &editor]).contains("owner link"));
    assert!(fails(&["purge", &editor, "board", "--yes"]).contains("owner link"));
    assert!(
        Api::of_board(&links.edit).get("history/view?at=1&left=0&top=0&right=1&bottom=1").is_err()
    );
}

#[tokio::test]
async fn taking_back_spares_earlier_work_and_a_note_that_someone_else_wrote_in() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (mut ann, mut bob) = (join(&links.edit, "Ann").await, join(&links.edit, "Bob").await);
    let [earlier, shared, later] = [(); 3].map(|()| ann.client.new_id());
    save(&mut ann, vec![note(earlier, 0.0, "good")]).await;
    let after = Some(moment());
    save(&mut ann, vec![note(shared, 100.0, "bad"), note(later, 200.0, "bad")]).await;
    sees(&mut bob, later, |_| true).await;
    save(&mut bob, vec![Change::new(shared).set(&Text::new("Bob's answer"))]).await;

    let mut expected = board(&links.view).await;
    expected.remove(&later);
    rewind(&links.owner, Rewind::TakeBack { id: ann.client.person().to_string(), after });
    assert_eq!(board(&links.view).await, expected);
}

#[tokio::test]
async fn an_edit_that_was_sent_twice_dates_from_the_first_time() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (Link { board: id, key, .. }, secret) = (links.edit.clone(), Key([5; 16]));
    let stamp = Stamp::after(None, moment(), SessionId::of(PersonId::of(secret), 0));
    let objects = vec![note(ObjectId([7; 16]), 0.0, "once").stamped(stamp)];
    let url = format!("{}/ws", relay.base.replacen("http", "ws", 1));
    let mut socket = tokio_tungstenite::connect_async(url).await.unwrap().0;
    let hello = ToRelay::Hello { version: VERSION, board: id, key, secret, name: "Ann".into() };
    socket.send(Message::binary(wire::encode(&hello))).await.unwrap();

    let mut moments = Vec::new();
    for number in 1..=2 {
        let edit = ToRelay::Edit { number: EditNumber(number), seed: 0, objects: objects.clone() };
        socket.send(Message::binary(wire::encode(&edit))).await.unwrap();
        eventually("the edit is logged", || {
            let timeline: Timeline = Api::of_board(&links.owner).get_json("history").unwrap();
            timeline.authors.first().is_some_and(|author| author.edits == number)
        });
        moments.push(moment());
    }
    assert_eq!(rewind(&links.owner, Rewind::Restore { to: moments[0] }).objects, 0);
}

#[tokio::test]
async fn a_take_back_of_more_than_one_edit_holds_is_whole() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (mut ann, mut vandal) = (join(&links.edit, "Ann").await, join(&links.edit, "V").await);
    let ids: Vec<_> = (0..3000).map(|i| draw(&mut ann, f64::from(i) * 500.0, 5000.0)).collect();
    ann.saved().await.unwrap();
    let before = board(&links.view).await;
    save(&mut vandal, ids.into_iter().map(Change::delete).collect()).await;
    assert!(board(&links.view).await.is_empty());
    assert_eq!(take_back(&links.owner, vandal.client.person()).objects, 3000);
    assert!(board(&links.view).await == before);
}

#[tokio::test]
async fn after_a_fast_clock_the_listed_moments_can_be_restored_and_a_real_time_is_refused() {
    let Some(mut relay) = with_a_clock() else { return };
    let links = relay.new_board();
    let mut ann = join(&links.edit, "Ann").await;
    let mut versions = Vec::new();
    for (x, clock) in [(0.0, "+0"), (100.0, "+2h"), (200.0, "+0"), (300.0, "+0")] {
        set_clock(&mut relay, clock);
        let id = ann.client.new_id();
        save(&mut ann, vec![note(id, x, "words")]).await;
        versions.push((moment(), board(&links.view).await));
    }
    let (owner, api) = (links.owner.to_string(), Api::of_board(&links.owner));
    let written =
        |time: Millis| chrono::DateTime::from_timestamp_millis(time as i64).unwrap().to_rfc3339();
    let (real, person) = (written(versions[2].0), ann.client.person().to_string());
    for command in
        [&["restore", &owner, "--to", &real][..], &["take-back", &owner, &person, "--after", &real]]
    {
        assert!(fails(command).contains("fast clock"));
    }
    assert_eq!(board(&links.view).await, versions[3].1);

    let moments = api.get_json::<Timeline>("history").unwrap().moments;
    for version in [2, 1, 0] {
        succeeds(&["restore", &owner, "--to", &written(moments[version + 1])]);
        assert_eq!(board(&links.view).await, versions[version].1);
    }
    let listing = succeeds(&["history", &owner]);
    let anns_last =
        listing.lines().find(|line| line.ends_with("Ann")).unwrap().split_whitespace().nth(2);
    succeeds(&["restore", &owner, "--to", anns_last.unwrap()]);
    assert_eq!(board(&links.view).await, versions[3].1);
}

/// A relay whose clock [`set_clock`] can set.
pub fn with_a_clock() -> Option<Relay> {
    let library =
        Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
    let library = library.map_err(|_| skip("faketime is not installed")).ok()?.stdout;
    let preload = format!("LD_PRELOAD={}", String::from_utf8(library).unwrap().trim());
    // The shell finds the offset beside the data folder, which is the relay's fifth argument.
    let script = r#"FAKETIME=$(cat "$5/../clock") exec "$0" "$@""#;
    let prefix = ["env", &preload, "FAKETIME_DONT_FAKE_MONOTONIC=1", "sh", "-c", script];
    let mut relay = Relay::stopped(&prefix, "127.0.0.1:0", &[]);
    std::fs::create_dir(relay.data()).unwrap();
    set_clock(&mut relay, "+0");
    Some(relay)
}

/// Restarts the relay with its clock off by this much, such as `+2h`.
pub fn set_clock(relay: &mut Relay, offset: &str) {
    std::fs::write(relay.folder().join("clock"), offset).unwrap();
    relay.restart();
}
