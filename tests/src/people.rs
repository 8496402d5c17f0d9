//! People at a board, for tests that need no browser.

use protocol::board::{Change, Kind, Object, ObjectId, Path, PathPoint};
use protocol::region::Bounds;
use protocol::session::{Answer, Link, Query};
use quadboard::remote::Session;
use std::collections::BTreeSet;
use std::time::Duration;

/// A desktop window at 100%, with its corner at a point.
pub fn screen_at(x: i64, y: i64) -> Bounds {
    Bounds::new(x, y, x + 1920, y + 1080)
}

/// Opens a link, and waits for the screen at the origin.
pub async fn join(link: &Link, name: &str) -> Session {
    let mut session = Session::open(link, name).await.expect("the relay lets them in");
    session.client.look_at(screen_at(0, 0));
    session.loaded().await.expect("the first screen arrives");
    session
}

/// The same link on another relay.
pub fn via(link: &Link, base: &str) -> Link {
    Link::new(base, link.board, link.key)
}

/// A wavy line that starts at a point.
pub fn squiggle(x: f64, y: f64, points: usize) -> Vec<PathPoint> {
    let point =
        |i: f64| PathPoint { x: x + i * 1.5, y: y + (i / 3.0).sin() * 12.0, pressure: None };
    (0..points).map(|i| point(i as f64)).collect()
}

pub fn stroke(id: ObjectId, points: &[PathPoint]) -> Change {
    let (path, placement) = Path::place(points, 0.1, 2.0);
    Change::create(id, Kind::Stroke, &placement).set(&path)
}

/// Commits a short stroke. It is sent with the session's next step.
pub fn draw(session: &mut Session, x: f64, y: f64) -> ObjectId {
    let id = session.client.new_id();
    session.client.commit(vec![stroke(id, &squiggle(x, y, 20))]).expect("they may write");
    id
}

/// Everything on a board, as a newcomer is told it, in order of id.
pub async fn everything(link: &Link) -> Vec<Object> {
    let mut session = Session::open(link, "Reader").await.expect("the relay lets them in");
    match session.ask(Query::Within { area: Bounds::EVERYWHERE }).await {
        Ok(Answer::Objects { ids, complete: true }) => {
            ids.iter().map(|&id| session.client.object(id).expect("it came").clone()).collect()
        }
        other => panic!("no whole answer: {other:?}"),
    }
}

pub async fn all_ids(link: &Link) -> BTreeSet<ObjectId> {
    everything(link).await.iter().map(Object::id).collect()
}

/// Has people draw without a pause until `work`, on another thread, has finished. Gives what they
/// drew, once it is saved, and the work's result.
pub async fn draw_while<T: Send + 'static>(
    writers: &mut [Session],
    work: impl FnOnce() -> T + Send + 'static,
) -> (BTreeSet<ObjectId>, T) {
    let (work, mut ids) = (std::thread::spawn(work), BTreeSet::new());
    while ids.is_empty() || !work.is_finished() {
        for writer in writers.iter_mut() {
            ids.insert(draw(writer, (ids.len() % 1800) as f64, (ids.len() % 1000) as f64));
            writer.run_for(Duration::from_millis(15)).await.expect("nothing is refused");
        }
    }
    for writer in writers {
        writer.saved().await.expect("their work is saved");
    }
    work.join().map(|result| (ids, result)).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
