//! WebSockets over TLS, whose records the relay writes by itself.

use protocol::board::Key;
use protocol::session::{Query, ToClient, ToRelay, VERSION};
use protocol::wire;
use rustls::crypto::ring::cipher_suite;
use rustls::{ClientConnection, StreamOwned};
use std::collections::BTreeSet;
use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;
use tests::conditions::skip;
use tests::people::{join, squiggle, stroke};
use tests::relay::Relay;
use tests::tls::Certificate;
use tokio_tungstenite::tungstenite::{self, Message};

#[tokio::test]
async fn a_slow_reader_gets_everything_across_new_keys_and_a_damaged_record_ends_it() {
    let Ok(certificate) = Certificate::make() else { return skip("openssl is not installed") };
    let mut relay = Relay::start();
    let link = relay.new_board().edit;
    let mut author = join(&link, "Author").await;
    let ids: BTreeSet<_> = (0..1500).map(|_| author.client.new_id()).collect();
    let points = squiggle(0.0, 0.0, 300);
    author.client.commit(ids.iter().map(|&id| stroke(id, &points)).collect()).unwrap();
    author.saved().await.unwrap();
    relay.flags = certificate.flags();
    relay.restart();
    let address: SocketAddr = relay.base["https://".len()..].parse().unwrap();

    for suite in [
        cipher_suite::TLS13_AES_128_GCM_SHA256,
        cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
    ] {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let keys = ClientConnection::new(certificate.client(suite).unwrap(), address.ip().into());
        let stream = StreamOwned::new(keys.unwrap(), stream);
        let (mut socket, _) = tungstenite::client(format!("wss://{address}/ws"), stream).unwrap();

        // The question takes several records, and the answer more than the socket holds.
        let (board, key, secret, name) = (link.board, link.key, Key([7; 16]), "Reader".into());
        let mut frame =
            wire::encode(&ToRelay::Hello { version: VERSION, board, key, secret, name });
        let query = Query::Objects { ids: ids.iter().copied().collect() };
        wire::append(&mut frame, &ToRelay::Ask { number: 1, query });
        socket.send(Message::binary(frame)).unwrap();
        std::thread::sleep(Duration::from_millis(500));
        if suite.tls13().is_some() {
            socket.get_mut().conn.refresh_traffic_keys().unwrap();
        }
        socket.send(Message::Ping("now".into())).unwrap();
        let mut came = BTreeSet::new();
        while came != ids {
            let Message::Binary(frame) = socket.read().unwrap() else { continue };
            let mut rest = &frame[..];
            while !rest.is_empty() {
                match wire::decode_next(&mut rest).unwrap() {
                    ToClient::Objects { objects } => came.extend(objects.iter().map(|it| it.id())),
                    ToClient::Answer { .. } => assert_eq!(came, ids),
                    _ => {}
                }
            }
        }
        socket.send(Message::Ping("later".into())).unwrap();
        while socket.read().unwrap() != Message::Pong("later".into()) {}

        let stream = &mut socket.get_mut().sock;
        stream.write_all(&[&[23, 3, 3, 0, 32][..], &[0; 32]].concat()).unwrap();
        // A connection that lived on would send a beat every two seconds.
        let mut after = Vec::new();
        let ended = stream.take(400).read_to_end(&mut after).map_err(|error| error.kind());
        assert!(matches!(ended, Ok(..400) | Err(ErrorKind::ConnectionReset)), "{ended:?}");
    }
}
