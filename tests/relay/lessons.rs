//! Lessons on real relays: the buzzer over a slow link, a crowd, and a class behind one address.

use client::Client;
use futures_util::future::join_all;
use protocol::session::lesson::LessonCommand;
use protocol::session::{Link, Refusal};
use quadboard::remote::{Api, Session};
use std::collections::BTreeSet;
use std::time::Duration;
use tests::cluster::Cluster;
use tests::people::{all_ids, join, squiggle, stroke, via};
use tests::relay::{Relay, fails};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep_until};

/// The same link, through a proxy that holds everything back for a time in each direction.
async fn delayed(link: &Link, delay: Duration) -> Link {
    async fn forward(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) {
        let (held, mut due) = tokio::sync::mpsc::channel::<(Instant, Vec<u8>)>(1024);
        tokio::spawn(async move {
            while let Some((at, bytes)) = due.recv().await {
                sleep_until(at).await;
                let _ = to.write_all(&bytes).await;
            }
        });
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = from.read(&mut buffer).await {
            let _ = held.send((Instant::now() + delay, buffer[..count].to_vec())).await;
        }
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    let relay = link.base.trim_start_matches("http://").to_owned();
    tokio::spawn(async move {
        let (near, far) =
            (listener.accept().await.unwrap().0, TcpStream::connect(relay).await.unwrap());
        let ((from_near, to_near), (from_far, to_far)) = (near.into_split(), far.into_split());
        tokio::join!(forward(from_near, to_far, delay), forward(from_far, to_near, delay));
    });
    via(link, &base)
}

/// The order of the presses, once a winner is named and both students have pressed.
async fn result(session: &mut Session) -> Vec<(String, u32)> {
    let over = |c: &Client| c.lesson().buzzer.as_ref().is_some_and(|b| b.decided && b.presses == 2);
    session.until("the result", over).await.unwrap();
    let quickest = &session.client.lesson().buzzer.as_ref().unwrap().quickest;
    quickest.iter().map(|press| (press.who.name.clone(), press.reaction_ms)).collect()
}

/// Presses when the student's own clock says so, however busy this machine is.
async fn react(session: &mut Session, reaction_ms: u64) -> Vec<(String, u32)> {
    session.until("the question", |client| client.lesson().buzzer.is_some()).await.unwrap();
    let seen_at = session.client.now();
    session.client.question_is_on_screen();
    tokio::time::sleep(Duration::from_millis(reaction_ms + 5)).await;
    session.client.tick(seen_at + reaction_ms);
    session.client.press_buzzer();
    result(session).await
}

#[tokio::test]
async fn with_300_ms_of_delay_the_quicker_student_still_wins_the_buzzer() {
    let cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    let far_link = delayed(&via(&links.view, &cluster[1].base), Duration::from_millis(300)).await;
    let mut quick = join(&far_link, "Quick").await;
    let (mut slow, mut teacher) = (join(&links.view, "Slow").await, join(&links.owner, "T").await);
    teacher.until("both", |client| client.lesson().roll.matches == 3).await.unwrap();

    // The slow student's press reaches a relay half a second before the quick one's.
    teacher.client.command(LessonCommand::OpenBuzzer { question: "Ready?".into() });
    let seen = tokio::join!(react(&mut quick, 200), react(&mut slow, 300), result(&mut teacher));
    let expected = vec![("Quick".to_owned(), 200), ("Slow".to_owned(), 300)];
    assert_eq!(seen, (expected.clone(), expected.clone(), expected));
}

#[tokio::test]
async fn joining_a_thousand_costs_no_more_than_joining_a_few_and_the_owner_can_find_anyone() {
    let cluster = Cluster::on_loopback(2);
    let links = cluster[0].new_board();
    rlimit::increase_nofile_limit(4096).unwrap();
    let (mut crowd, mut costs) = (Vec::new(), Vec::new());
    for size in [20, 1000] {
        while crowd.len() < size {
            let arrive = async |number: usize| {
                let link = via(&links.view, &cluster[number % 2].base);
                Session::open(&link, &format!("Student {number:04}")).await.unwrap()
            };
            crowd.extend(join_all((crowd.len()..crowd.len() + 20).map(arrive)).await);
        }
        let mut early = Session::open(&links.view, "Early").await.unwrap();
        early.until("the count", |client| client.roster().0 as usize > size).await.unwrap();
        let mut newcomer = join(&links.view, "Newcomer").await;
        newcomer.until("the roster", |client| client.roster().0 as usize > size).await.unwrap();
        costs.push(newcomer.client.traffic().bytes);
    }
    println!("bytes to join 20 and 1,000: {costs:?}");
    // A later roster may come with the first, in either case.
    assert!(costs[1] <= 2 * costs[0] && costs[1] < 4000, "{costs:?}");

    let mut teacher = join(&links.owner, "Teacher").await;
    teacher.until("the roll", |client| client.lesson().roll.matches > 1000).await.unwrap();
    assert_eq!(teacher.client.lesson().roll.people.len(), 50);
    teacher.client.command(LessonCommand::Search { text: "DENT 0777".into() });
    teacher.until("the search", |client| client.lesson().roll.matches == 1).await.unwrap();
    assert_eq!(teacher.client.lesson().roll.people[0].who.person, crowd[777].client.person());
}

#[tokio::test]
async fn thirty_pupils_behind_one_address_lose_no_ink() {
    const STROKES: u32 = 10;
    let relay = Relay::start();
    let links = relay.new_board();
    let mut teacher = join(&links.owner, "Teacher").await;
    let mut pupils = join_all((0..30).map(|_| join(&links.edit, "Pupil"))).await;
    let mut drawn = BTreeSet::new();
    for round in 0..STROKES {
        let points = squiggle(f64::from(round) * 100.0, 100.0, 60);
        let ids: Vec<_> = pupils.iter_mut().map(|pupil| pupil.client.new_id()).collect();
        for batch in points.chunks(2) {
            for (pupil, &id) in pupils.iter_mut().zip(&ids) {
                pupil.client.ink(id, Default::default(), batch);
                pupil.flush().await;
            }
        }
        let sees_every_point = |client: &Client| {
            let inks =
                client.peers().flat_map(|peer| &peer.ink).filter(|ink| ink.ended_at.is_none());
            inks.filter(|ink| ink.runs().map(<[_]>::len).eq([points.len()])).count() == 30
        };
        teacher.until("all the live ink", sees_every_point).await.unwrap();
        for (pupil, &id) in pupils.iter_mut().zip(&ids) {
            pupil.client.end_ink(false);
            pupil.client.commit(vec![stroke(id, &points)]).unwrap();
        }
        join_all(pupils.iter_mut().map(Session::saved)).await.into_iter().for_each(Result::unwrap);
        let has_all = |client: &Client| ids.iter().all(|&id| client.object(id).is_some());
        teacher.until("the strokes", has_all).await.unwrap();
        drawn.extend(ids);
    }
    assert_eq!(all_ids(&links.view).await, drawn);
}

#[tokio::test]
async fn a_read_only_board_takes_no_images_from_an_editor() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut teacher = join(&links.owner, "Teacher").await;
    teacher.client.command(LessonCommand::ReadOnly { on: true });
    teacher.until("the rule", |client| client.lesson().rules.read_only).await.unwrap();
    let refused = Api::put_blob(&links.edit, b"image").unwrap_err().to_string();
    assert!(refused.contains(&Refusal::ReadOnly.to_string()), "{refused}");
    Api::put_blob(&links.owner, b"image").unwrap();
}

#[tokio::test]
async fn import_tells_an_editor_that_the_board_is_read_only() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut teacher = join(&links.owner, "Teacher").await;
    teacher.client.command(LessonCommand::ReadOnly { on: true });
    teacher.until("the rule", |client| client.lesson().rules.read_only).await.unwrap();
    let file = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../drawing/tests/drawing/fixtures/every-kind.excalidraw"
    );
    let refused = fails(&["import", &links.edit.to_string(), file]);
    assert!(refused.contains("read-only") && !refused.contains("edit or owner"), "{refused}");
}
