//! What an admin does naturally works, or says why not.

use protocol::session::Link;
use quadboard::remote::Api;
use quadboard::status::Status;
use serde_json::Value;
use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use tests::cluster::Cluster;
use tests::conditions::{eventually, skip};
use tests::hosts::Network;
use tests::people::via;
use tests::relay::{Relay, binary, fails, quadboard, succeeds};

/// The status and the whole answer that a request gets. Its head lacks only the last lines.
fn ask(relay: &Relay, head: &str, body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(&relay.base["http://".len()..]).unwrap();
    let framing = "Connection: close\r\nContent-Type: application/json\r\nContent-Length";
    write!(stream, "{head}\r\n{framing}: {}\r\n\r\n{body}", body.len()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer)
}

/// As a page that was loaded from `origin` asks for a board, when that name leads to the relay.
fn make_board_from(relay: &Relay, origin: &str) -> (u16, String) {
    let host = origin.split_once("://").unwrap().1;
    ask(relay, &format!("POST /api/boards HTTP/1.1\r\nHost: {host}\r\nOrigin: {origin}"), "{}")
}

#[test]
fn a_strangers_name_that_leads_to_a_private_relay_makes_no_boards() {
    let mut relay = Relay::start();
    let port = relay.base.rsplit(':').next().unwrap().to_owned();
    for name in ["rebound.example.com", "localhost.example.com", "127.0.0.1.example.com", "a.xtest"]
    {
        for origin in [format!("http://{name}"), format!("http://{name}:{port}")] {
            let (status, answer) = make_board_from(&relay, &origin);
            assert!(status == 403 && answer.contains("--public-url"), "{origin}: {answer}");
        }
    }
    assert_eq!(
        succeeds(&["boards", "--json", "--data", relay.data().to_str().unwrap()]).trim(),
        "[]"
    );

    for name in ["127.0.0.1", "[::1]", "192.168.1.9", "localhost", "lab", "Lab.local.", "a.test"] {
        assert_eq!(make_board_from(&relay, &format!("http://{name}:{port}")).0, 200, "{name}");
    }
    assert_eq!(make_board_from(&relay, "https://example.edu").0, 200, "behind a proxy with TLS");

    // A link is proof enough under any name.
    let link = relay.new_board().view;
    let head = format!(
        "GET /api/boards/{}/links HTTP/1.1\r\nHost: example.edu\r\nOrigin: http://example.edu\r\n\
         Authorization: Bearer {}",
        link.board, link.key
    );
    assert_eq!(ask(&relay, &head, "").0, 200);

    let base = relay.base.clone();
    relay.flags = vec!["--public-url".into(), "http://example.edu/board".into()];
    relay.restart();
    relay.base = base;
    assert_eq!(make_board_from(&relay, "http://example.edu").0, 200);
    assert_eq!(make_board_from(&relay, "http://rebound.example.com").0, 403);
}

#[test]
fn a_strangers_name_is_not_passed_on_to_the_cluster() {
    let cluster = Cluster::on_loopback(2);
    let status_at = |relay: usize, host: &str, origin: &str| {
        let head = format!("GET /healthz HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{origin}");
        ask(&cluster[relay], &head, "").0
    };
    for name in ["rebound.example.com", "lab.local"] {
        assert_eq!(status_at(0, name, name), 200);
    }
    eventually("the later name is taken in", || status_at(1, "localhost", "lab.local") == 200);
    assert_eq!(status_at(1, "localhost", "rebound.example.com"), 403);
}

#[test]
fn guesses_at_the_create_key_wait_their_turn_and_hold_up_nobody_else() {
    let mut relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    let file = relay.folder().join("create.key");
    fs::write(&file, "open sesame").unwrap();
    relay.flags = vec!["--create-key".into(), file.display().to_string()];
    relay.restart();
    let offer = |from: &str, key: &str| {
        let head = "POST /api/boards HTTP/1.1\r\nX-Forwarded-For: ";
        ask(&relay, &format!("{head}{from}\r\nAuthorization: Bearer {key}"), "{}").0
    };
    let statuses: Vec<_> = std::thread::scope(|scope| {
        let guesses = Vec::from_iter((0..100).map(|_| scope.spawn(|| offer("10.0.0.1", "barley"))));
        for _ in 0..20 {
            assert_eq!(offer("10.0.0.2", "open sesame"), 200);
        }
        guesses.into_iter().map(|guess| guess.join().unwrap()).collect()
    });
    let count = |status| statuses.iter().filter(|&&given| given == status).count();
    assert!((5..50).contains(&count(401)) && count(401) + count(429) == 100, "{statuses:?}");
    assert_eq!(offer("10.0.0.1", "open sesame"), 200);
}

fn links_in(json: &str) -> [Link; 3] {
    let links: Value = serde_json::from_str(json).unwrap();
    ["owner", "edit", "view"].map(|role| links[role].as_str().unwrap().parse().unwrap())
}

#[test]
fn replacing_a_link_ends_those_that_its_holders_could_read_and_says_so() {
    let relay = Relay::start();
    let mut links = links_in(&succeeds(&["new", &relay.base, "--json"]));
    let works = |link: &Link| Api::of_board(link).get("links").is_ok();
    for (role, kept, before, after) in [
        ("view", [true, true, false], "every view link", "The view link is new"),
        ("edit", [true, false, true], "editors could pass on", "Your view link still works"),
        ("owner", [false; 3], "with it the edit and view links", "All three links are new"),
    ] {
        let editors: Value = Api::of_board(&links[1]).get_json("links").unwrap();
        let key = editors["view"].as_str().unwrap().parse().unwrap();
        let output = quadboard(&["links", &links[0].to_string(), "--rotate", role, "--json"]);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(before) && said.contains(after) && !said.contains("key="), "{said}");
        assert_eq!(links.each_ref().map(works), kept, "{role}");
        assert!(!works(&Link { key, ..links[1].clone() }), "{role}");
        links = links_in(&String::from_utf8(output.stdout).unwrap());
        assert!(links.iter().all(works), "{role}");
    }
    let refused = fails(&["links", &links[1].to_string(), "--rotate", "owner"]);
    assert!(refused.contains("403") && !refused.contains("key="), "{refused}");
}

/// A proxy that passes on a POST but not its answer. After that it goes on only if it `recovers`.
fn lose_an_answer(relay: &Relay, recovers: bool) -> String {
    let (listener, far) = (TcpListener::bind("127.0.0.1:0").unwrap(), relay.base.clone());
    let base = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for near in listener.incoming() {
            let (near, far) = (near.unwrap(), TcpStream::connect(&far["http://".len()..]).unwrap());
            let mut first = [0];
            let is_post = near.peek(&mut first).is_ok() && first == *b"P";
            std::thread::scope(|scope| {
                scope
                    .spawn(|| (std::io::copy(&mut &near, &mut &far), far.shutdown(Shutdown::Both)));
                let _ = match is_post {
                    true => (&far).read_exact(&mut [0]),
                    false => std::io::copy(&mut &far, &mut &near).map(drop),
                };
                let _ = near.shutdown(Shutdown::Both);
            });
            if is_post && !recovers {
                return;
            }
        }
    });
    base
}

#[test]
fn a_lost_answer_does_not_cost_the_owner_the_new_link() {
    let relay = Relay::start();
    let first = relay.new_board().owner;
    let lossy = via(&first, &lose_an_answer(&relay, true)).to_string();
    let [second, ..] = links_in(&succeeds(&["links", &lossy, "--rotate", "owner", "--json"]));

    let cut_off = via(&second, &lose_an_answer(&relay, false)).to_string();
    let said = fails(&["links", &cut_off, "--rotate", "owner"]);
    let third = said.split_whitespace().last().unwrap().parse().unwrap();
    let works =
        [first, second, third].map(|link| Api::links(&via(&link, &relay.base), None).is_ok());
    assert_eq!(works, [false, false, true], "{said}");
}

#[test]
fn a_command_takes_its_link_from_a_file_or_standard_input() {
    let relay = Relay::start();
    let (owner, file) = (relay.new_board().owner.to_string(), relay.folder().join("link"));
    let expected = succeeds(&["links", &owner]);
    fs::write(&file, format!("\u{feff}{owner}\r\n\r\nKeep this safe.\r\n")).unwrap();
    assert_eq!(succeeds(&["links", &format!("@{}", file.display())]), expected);
    let input = Stdio::from(fs::File::open(&file).unwrap());
    let piped = Command::new(binary()).args(["links", "-"]).stdin(input).output().unwrap();
    assert_eq!(piped.stdout, expected.as_bytes());
    let slip = fails(&["links", &format!("@{owner}")]);
    assert!(slip.contains("cannot read a link from") && !slip.contains("key="), "{slip}");
}

/// Writes a two-day certificate that signs itself, `days` from now. Gives the flags that serve it.
fn certify(folder: &Path, curve: &str, names: &str, days: i32) -> Option<Vec<String>> {
    let request = format!(
        "-f {days:+}d openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:{curve} -nodes \
         -days 2 -subj /CN=relay -addext subjectAltName={names} -keyout key.pem -out chain.pem"
    );
    let made = Command::new("faketime").args(request.split(' ')).current_dir(folder).output();
    if !made.is_ok_and(|made| made.status.success()) {
        skip("openssl or faketime is not installed");
        return None;
    }
    let file = |name| folder.join(name).display().to_string();
    Some(vec!["--tls-cert".into(), file("chain.pem"), "--tls-key".into(), file("key.pem")])
}

#[test]
fn a_certificate_that_cannot_work_is_named_with_its_cause() {
    let mut relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    let folder = relay.folder().to_owned();
    let certify = |curve, days| certify(&folder, curve, "IP:127.0.0.1", days);
    let Some(flags) = certify("P-521", 0) else { return };
    let serve = ["serve", "--listen", "127.0.0.1:0", "--data", folder.to_str().unwrap()];
    let said = fails(&Vec::from_iter(serve.into_iter().chain(flags.iter().map(String::as_str))));
    assert!(said.contains("a P-521 key, which is not supported"), "{said}");

    relay.flags = flags;
    for (days, cause) in [(-9, "it expired at 2"), (9, "it is not valid until 2")] {
        certify("P-256", days);
        relay.restart();
        assert!(relay.log().contains(cause), "{}", relay.log());
    }
    certify("P-256", -1);
    eventually("it is renewed", || relay.log().contains("now serving a new certificate"));
    certify("P-256", 9);
    eventually("a good one is not given up", || relay.log().contains("chain.pem is not valid"));
    assert_eq!(relay.log().matches("now serving").count(), 1);
}

#[test]
fn a_cluster_advertises_only_addresses_that_pages_can_use() {
    let Some(network) = Network::lan(1) else { return };
    let (cluster, command) = (Cluster::empty(), network[0].command("env"));
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let prefix = Vec::from_iter(words.map(|word| word.to_str().unwrap()));
    let key = cluster.key_file().display().to_string();
    let start = |listen, names: &str| {
        let mut relay = Relay::stopped(&prefix, listen, &["--name", "hall", "--cluster-key", &key]);
        if !names.is_empty() {
            relay.flags.extend(certify(relay.folder(), "P-256", names, 0)?);
        }
        Some(relay.started())
    };
    for (names, said) in [
        ("", "http://10.0.1.1:8080"),
        ("IP:10.0.1.1,DNS:a.test", "https://10.0.1.1:8080"),
        ("DNS:board.test", "https://board.test:8080"),
        ("DNS:lab.board.test,DNS:hall.board.test", "https://hall.board.test:8080"),
        ("DNS:a.board.test,DNS:b.board.test", "doesn't show which name is its own"),
    ] {
        let Some(relay) = start("0.0.0.0:8080", names) else { return };
        assert!(relay.log().contains(said), "{names}: {}", relay.log());
    }

    let _relay = start("127.0.0.1:8080", "");
    let asked = network[0].command(binary()).args(["status", "127.0.0.1:8080", "--json"]).output();
    let status: Status = serde_json::from_slice(&asked.unwrap().stdout).unwrap();
    assert_eq!(status.ring.members[0].public_url, None);
    assert!(status.ring.warnings.iter().any(|warning| warning.contains("--listen 0.0.0.0:8080")));
}
