//! Another key, recorded datagrams and random ones change nothing.

use crate::support::*;
use backbone::{Key, Problem, wait};
use std::io::Write;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::Duration;

type Recording = Arc<Mutex<Vec<Vec<u8>>>>;

/// An address that leads to `server`, and a recording of what is sent there.
fn tap(server: SocketAddr) -> (SocketAddr, Recording) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    let (address, recording) = (socket.local_addr().unwrap(), Recording::default());
    let recorder = recording.clone();
    std::thread::spawn(move || {
        let (mut buffer, mut client) = ([0; 2000], None);
        while let Ok((length, source)) = socket.recv_from(&mut buffer) {
            assert!(length <= 1200, "a datagram had {length} bytes");
            if source != server {
                client = Some(source);
                recorder.lock().unwrap().push(buffer[..length].to_vec());
            }
            let target = if source == server { client } else { Some(server) };
            target.inspect(|target| _ = socket.send_to(&buffer[..length], target));
        }
    });
    (address, recording)
}

/// Sends the datagrams to a member, slowly enough that none is lost, and returns once it has
/// looked at them all.
fn play(datagrams: &[Vec<u8>], node: &Node) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let seen = || {
        let counters = node.backbone.status().counters;
        counters.rejected + counters.replayed + counters.received
    };
    for some in datagrams.chunks(50) {
        let before = seen();
        some.iter().for_each(|it| _ = socket.send_to(it, node.backbone.address()).unwrap());
        eventually("they are read", || seen() >= before + some.len() as u64);
    }
}

#[test]
fn a_member_with_another_key_stays_out_and_both_sides_say_so() {
    let mut config = on_loopback();
    let nodes = cluster(&config, 2);
    (config.key, config.peers) = (Key::generate(), vec![nodes[0].backbone.address().to_string()]);
    let outsider = Node::start(config);
    outsider.send("from outside");
    let warning = nodes[0].await_warning(Problem::OtherKey);
    assert!(warning.contains(&outsider.backbone.address().to_string()));
    outsider.await_warning(Problem::OtherKey);
    exchange(&nodes, 2);
    assert_eq!((nodes[0].messages().len(), nodes[0].group().len()), (4, 2));
    assert_eq!((outsider.messages().len(), outsider.group().len()), (1, 1));
}

#[test]
fn recorded_datagrams_are_secret_and_do_nothing_when_played_again() {
    let mut config = on_loopback();
    config.multicast = false;
    let server = Node::start(config.clone());
    let (address, recording) = tap(server.backbone.address());
    let mut through_tap = config.clone();
    through_tap.peers = vec![address.to_string()];
    let nodes = [server, Node::start(through_tap)];
    await_ring(&nodes);
    nodes[1].backbone.send_live(&[nodes[0].id()], "a live secret").unwrap();
    nodes[1].send("an ordered secret".repeat(200));
    eventually("both arrive", || nodes[0].live().len() + nodes[0].messages().len() == 2);
    let recorded = recording.lock().unwrap().clone();
    assert!(!recorded.concat().windows(6).any(|window| window == b"secret"));

    play(&recorded, &nodes[0]);
    let replayed = || nodes[0].backbone.status().counters.replayed;
    eventually("all are refused", || replayed() >= recorded.len() as u64);
    exchange(&nodes, 1);
    assert_eq!((nodes[0].live().len(), nodes[0].messages().len()), (1, 3));

    // Nor do they fool a member that was started later, and remembers nothing.
    wait(nodes[1].backbone.shutdown());
    let fresh = Node::start(config);
    play(&recorded, &fresh);
    assert_eq!((fresh.live().len(), fresh.messages().len()), (0, 0));
    assert_eq!(fresh.backbone.status().ring.views, 1);
}

#[test]
fn random_datagrams_and_connections_change_nothing() {
    let nodes = cluster(&on_loopback(), 2);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut noise = |round: usize| {
        let mut bytes = vec![0; rng.usize(1..1500)];
        rng.fill(&mut bytes);
        // Most get past the first check, and some past the second.
        let start = &b"QB\x01"[..(round % 4).min(bytes.len())];
        bytes[..start.len()].copy_from_slice(start);
        bytes
    };
    play(&(0..1000).map(&mut noise).collect::<Vec<_>>(), &nodes[0]);
    eventually("all are refused", || nodes[0].backbone.status().counters.rejected >= 1000);

    // More than are allowed to wait, some silent and some talking nonsense.
    let connect = |round| {
        let mut stream = TcpStream::connect(nodes[0].backbone.address()).unwrap();
        _ = stream.write_all(&if round % 4 == 3 { noise(round) } else { vec![] });
        stream
    };
    let _squatters: Vec<_> = (0..100).map(connect).collect();
    wait(nodes[1].backbone.transfer(nodes[0].id(), "still served")).unwrap();
    exchange(&nodes, 5);
    assert_eq!((nodes[0].messages().len(), nodes[0].transfers().len()), (10, 1));
}
