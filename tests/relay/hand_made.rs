//! Clients that don't behave as the page does harm nobody but themselves.

use futures_util::{SinkExt, StreamExt};
use protocol::board::{Change, Key, ObjectId, PersonId, Purged, SessionId, Stamp};
use protocol::region::{Bounds, Cell, Region};
use protocol::session::{
    EditNumber, Lane, Link, MAX_FRAME_BYTES, Refusal, ToClient, ToRelay, VERSION,
};
use protocol::wire;
use quadboard::remote::Api;
use std::time::Duration;
use tests::people::{all_ids, draw, join, squiggle, stroke};
use tests::relay::Relay;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{Message, client::IntoClientRequest};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

const SECRET: Key = Key([5; 16]);

struct Raw(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Raw {
    async fn connect(base: &str) -> Self {
        Self(connect_async(format!("{}/ws", base.replacen("http", "ws", 1))).await.unwrap().0)
    }

    async fn greet(link: &Link) -> Self {
        let mut raw = Self::connect(&link.base).await;
        let Link { board, key, .. } = *link;
        raw.send(&ToRelay::Hello {
            version: VERSION,
            board,
            key,
            secret: SECRET,
            name: "Raw".into(),
        })
        .await;
        raw
    }

    async fn send(&mut self, message: &ToRelay) {
        self.0.send(Message::binary(wire::encode(message))).await.unwrap();
    }

    /// Reads up to the first refusal or the end, and gives all that came.
    async fn until_refused(&mut self) -> Vec<ToClient> {
        let mut messages = Vec::new();
        let refused =
            |m: &ToClient| matches!(m, ToClient::Goodbye { .. } | ToClient::Refused { .. });
        while !messages.iter().any(refused)
            && let Some(Ok(message)) =
                tokio::time::timeout(Duration::from_secs(60), self.0.next()).await.unwrap()
        {
            let frame = message.into_data();
            let mut rest = &frame[..];
            while !rest.is_empty() {
                messages.push(wire::decode_next(&mut rest).unwrap());
            }
        }
        messages
    }

    async fn refusal_of(&mut self, change: Change, stamp: Stamp) -> Refusal {
        self.send(&ToRelay::Edit {
            number: EditNumber(1),
            seed: 0,
            objects: vec![change.stamped(stamp)],
        })
        .await;
        let refusal =
            |m| if let ToClient::Refused { refusal, .. } = m { Some(refusal) } else { None };
        self.until_refused().await.into_iter().find_map(refusal).expect("the edit is refused")
    }
}

fn own_stamp() -> Stamp {
    Stamp { time: 1, session: SessionId::of(PersonId::of(SECRET), 0), step: 0 }
}

fn any_stroke() -> Change {
    stroke(ObjectId([9; 16]), &squiggle(0.0, 0.0, 5))
}

#[tokio::test]
async fn a_view_link_can_write_nothing() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut raw = Raw::greet(&links.view).await;
    raw.send(&ToRelay::Retitle { title: "Mine".into() }).await;
    raw.send(&ToRelay::Live { lane: Lane::Ink, cell: Cell::ROOT, update: vec![1].into() }).await;
    assert_eq!(raw.refusal_of(any_stroke(), own_stamp()).await, Refusal::ReadOnly);
    assert!(Api::put_blob(&links.view, b"picture").unwrap_err().to_string().contains("403"));
    let rotate = Api::links(&links.edit, Some(protocol::session::Role::View));
    assert!(rotate.unwrap_err().to_string().contains("Only the owner"));

    let viewer = join(&links.view, "B").await;
    let facts = viewer.client.facts().unwrap();
    assert_eq!((&facts.title[..], facts.links.edit, facts.links.owner), ("Test", None, None));
    assert_eq!((relay.status().live_updates, all_ids(&links.view).await.len()), (0, 0));
}

#[tokio::test]
async fn an_editor_cannot_forge_a_stamp_a_record_or_a_purge() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut raw = Raw::greet(&links.edit).await;
    let another = Stamp { session: SessionId([1; 8]), ..own_stamp() };
    for stamp in [another, Stamp { time: u64::MAX, ..own_stamp() }] {
        assert_eq!(raw.refusal_of(any_stroke(), stamp).await, Refusal::Stamp);
    }
    let record = Change::new(ObjectId([0; 16])).set_raw(6, vec![1]);
    for change in [record, any_stroke().set(&Purged), any_stroke().set_raw(200, vec![1])] {
        assert!(matches!(raw.refusal_of(change, own_stamp()).await, Refusal::Denied { .. }));
    }
    assert_eq!(all_ids(&links.view).await.len(), 0);
}

#[tokio::test]
async fn a_wrong_key_gets_nothing_and_another_sites_page_gets_no_socket() {
    let relay = Relay::start();
    let (links, other) = (relay.new_board(), relay.new_board());
    let blob = Api::put_blob(&links.edit, b"picture").unwrap();
    let wrong = Link { key: other.owner.key, ..links.edit.clone() };
    let heard = Raw::greet(&wrong).await.until_refused().await;
    assert_eq!(heard, [ToClient::Goodbye { refusal: Refusal::WrongKey }]);
    for link in [&wrong, &other.owner] {
        assert!(Api::of_board(link).get(&format!("blobs/{blob}")).is_err());
    }

    let url = format!("{}/ws", relay.base.replacen("http", "ws", 1));
    let mut request = url.into_client_request().unwrap();
    request.headers_mut().insert("origin", "http://elsewhere.test".parse().unwrap());
    assert!(connect_async(request).await.unwrap_err().to_string().contains("403"));
}

#[tokio::test]
async fn garbage_and_oversized_messages_end_only_their_own_connection() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut writer = join(&links.edit, "A").await;
    let mut rng = fastrand::Rng::with_seed(4);
    let mut frames = vec![Message::text("hello"), Message::binary(vec![0x91; MAX_FRAME_BYTES])];
    frames.push(Message::binary(vec![0; MAX_FRAME_BYTES + 1]));
    frames.extend((0..40).map(|_| Message::binary(Vec::from_iter((0..200).map(|_| rng.u8(..))))));
    for frame in frames {
        let mut raw = Raw::greet(&links.edit).await;
        // The relay may hang up before the whole of it is sent.
        let _ = raw.0.send(frame).await;
        let heard = raw.until_refused().await;
        assert!(!heard.iter().any(|message| matches!(message, ToClient::Saved { .. })));
        draw(&mut writer, 0.0, 0.0);
        writer.step(Duration::ZERO).await.unwrap();
    }
    writer.saved().await.unwrap();
    assert_eq!(all_ids(&links.view).await.len(), 43);
    tests::conditions::eventually("they are all gone", || relay.status().browsers == 1);
}

#[tokio::test]
async fn an_admin_sets_how_large_a_message_and_how_much_live_traffic_may_be() {
    let relay = Relay::start_with(&["--max-message-size", "1MiB", "--max-live-rate", "32KiB"]);
    let mut raw = Raw::greet(&relay.new_board().edit).await;
    let ink = ToRelay::Live { lane: Lane::Ink, cell: Cell::ROOT, update: vec![1; 10_000].into() };
    raw.0.send(Message::binary(wire::encode(&ink).repeat(50))).await.unwrap();
    let forged = Stamp { session: SessionId([1; 8]), ..own_stamp() };
    assert_eq!(raw.refusal_of(any_stroke(), forged).await, Refusal::Stamp);
    assert_eq!(relay.status().live_updates, 3);

    let _ = raw.0.send(Message::binary(vec![0; (1 << 20) + 1])).await;
    let goodbye = format!("{:?}", raw.until_refused().await);
    assert!(goodbye.contains("limit of 1048576 bytes"), "{goodbye}");
}

#[tokio::test]
async fn a_reader_that_stalls_is_dropped_and_holds_nobody_up() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut stalled = Raw::greet(&links.view).await;
    let join_all = vec![(Region::EVERYTHING, 0)];
    stalled
        .send(&ToRelay::Watch { viewport: Bounds::EVERYWHERE, join: join_all, leave: Vec::new() })
        .await;
    let mut writer = join(&links.edit, "A").await;
    let id = draw(&mut writer, 0.0, 0.0);

    let mut rewrites = 0;
    while relay.status().browsers == 2 {
        for _ in 0..16 {
            rewrites += 1;
            writer
                .client
                .commit(vec![Change::new(id).set_raw(100, vec![rewrites as u8; 60_000])])
                .unwrap();
        }
        writer.saved().await.unwrap();
        assert!(rewrites < 1000, "the relay queued 60 MB for one reader");
    }
    assert_eq!(writer.client.status(), client::Status::Saved);
}
