//! How a relay is reached and watched: TLS, IPv6, the create key, metrics and the log.

use protocol::session::Role;
use quadboard::remote::Api;
use serde_json::Value;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Command, Output};
use tests::cluster::Cluster;
use tests::conditions::{eventually, skip};
use tests::people::{all_ids, draw, join, via};
use tests::relay::{Relay, binary, fails, succeeds};
use tests::tls::make_certificate;

const EVERY_KIND: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../drawing/tests/drawing/fixtures/every-kind.excalidraw");

#[test]
fn tls_carries_commands_and_sessions_and_a_renewed_certificate_needs_no_restart() {
    let mut relay = Relay::stopped(&[], "127.0.0.1:0", &[]);
    let folder = relay.folder().to_owned();
    if !["old", "new"].iter().all(|name| make_certificate(&folder, name)) {
        return skip("openssl is not installed");
    }
    let file = |name: &str| folder.join(name).display().to_string();
    let install = |from: &str, to: &str| fs::copy(file(from), file(to)).unwrap();
    let trusting = |certificate: &str, arguments: &[&str]| -> Output {
        let mut command = Command::new(binary());
        command.env("SSL_CERT_FILE", file(certificate)).env_remove("SSL_CERT_DIR");
        command.args(arguments).output().unwrap()
    };
    let flags = ["--tls-cert", &file("chain.pem"), "--tls-key", &file("key.pem")];
    install("old.crt", "chain.pem");
    install("new.key", "key.pem");
    let serve = ["serve", "--listen", "127.0.0.1:0", "--data", &file("data")];
    assert!(fails(&[&serve[..], &flags].concat()).contains("is not the key of"));

    install("old.key", "key.pem");
    relay.flags = flags.map(Into::into).into();
    relay.restart();
    let base = relay.base.as_str();
    let links: Value =
        serde_json::from_slice(&trusting("old.crt", &["new", base, "--json"]).stdout).unwrap();
    let link = links["edit"].as_str().unwrap();
    assert!(link.starts_with("https://"));
    let imported = trusting("old.crt", &["import", link, EVERY_KIND]);
    assert!(imported.status.success(), "{}", String::from_utf8_lossy(&imported.stderr));
    assert!(!trusting("new.crt", &["status", base]).status.success());
    assert!(fails(&["status", &base.replace("https", "http")]).contains("speaks https"));

    install("new.crt", "chain.pem");
    eventually("half a renewal is noticed", || relay.log().contains("still serving the earlier"));
    assert!(trusting("old.crt", &["status", base]).status.success());
    install("new.key", "key.pem");
    eventually("it is renewed", || trusting("new.crt", &["status", base]).status.success());
    assert!(trusting("new.crt", &["export", link, "-o", &file("board.svg")]).status.success());
    assert!(fs::read_to_string(file("board.svg")).unwrap().contains("<path"));
}

#[test]
fn the_page_is_gzipped_for_those_who_accept_it_and_is_not_sent_twice() {
    let relay = Relay::start();
    let get = |headers: &str| {
        let mut stream = TcpStream::connect(&relay.base["http://".len()..]).unwrap();
        write!(stream, "GET / HTTP/1.1\r\nConnection: close\r\n{headers}\r\n").unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let body = bytes.split_off(bytes.windows(4).position(|w| w == b"\r\n\r\n").unwrap() + 4);
        (String::from_utf8(bytes).unwrap(), body)
    };
    let (head, plain) = get("");
    if head.contains(" 404 ") {
        return skip("the page is not built: run `make page`");
    }
    let (gzipped_head, gzipped) = get("Accept-Encoding: br, gzip\r\n");
    let mut unpacked = Vec::new();
    flate2::read::GzDecoder::new(&gzipped[..]).read_to_end(&mut unpacked).unwrap();
    assert!(gzipped_head.contains("content-encoding: gzip") && !head.contains("content-encoding"));
    assert!(unpacked == plain && gzipped.len() < plain.len() / 2);

    let tag = head.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    let (head, body) = get(&format!("If-None-Match: {tag}\r\n"));
    assert!(head.starts_with("HTTP/1.1 304") && body.is_empty(), "{head}");
}

#[tokio::test]
async fn people_draw_over_ipv6() {
    if std::net::TcpListener::bind("[::1]:0").is_err() {
        return skip("this machine has no IPv6");
    }
    let relay = Relay::stopped(&[], "[::1]:0", &[]).started();
    let links = relay.new_board();
    let mut writer = join(&links.edit.to_string().parse().unwrap(), "A").await;
    let id = draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    assert!(links.view.base.starts_with("http://[::1]:"));
    assert_eq!(all_ids(&links.view).await, [id].into());
}

#[tokio::test]
async fn only_those_with_the_create_key_make_boards_and_no_key_reaches_the_log() {
    let mut relay =
        Relay::stopped(&[], "127.0.0.1:0", &["--log-format", "json", "--log-level", "debug"]);
    let [right, saved_on_windows, wrong] =
        [("a", "open sesame"), ("b", "\u{feff}open sesame\r\n"), ("c", "open barley")].map(
            |(name, text)| {
                fs::write(relay.folder().join(name), text).unwrap();
                relay.folder().join(name).display().to_string()
            },
        );
    relay.flags.extend(["--create-key".into(), saved_on_windows]);
    relay.restart();
    let base = relay.base.as_str();
    assert!(fails(&["new", base]).contains("only with its create key"));
    assert!(fails(&["new", base, "--create-key", &wrong]).contains("not this relay's create key"));
    succeeds(&["new", base, "--create-key", &right]);
    succeeds(&["demo", base, "--strokes", "10", "--artists", "0", "--create-key", &right]);

    let links = relay.api().with_key("open sesame").new_board("Secret title").unwrap();
    let mut writer = join(&links.edit, "A").await;
    draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    let rotated = Api::links(&links.owner, Some(Role::View)).unwrap();
    assert!(Api::of_board(&links.view).get("links").is_err());
    relay.stop();

    let log = relay.log();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let board = links.owner.board.to_string();
    assert!(events.iter().any(|e| e["message"] == "a board was made" && e["board"] == board));
    let keys = [links.owner, links.edit, links.view, rotated.view].map(|link| link.key.to_string());
    for secret in keys.iter().map(String::as_str).chain(["sesame", "barley", "Secret title"]) {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
}

#[tokio::test]
async fn metrics_and_the_status_page_follow_what_happens() {
    let relay = Relay::start_with(&["--name", "lab <1>"]);
    let mut writer = join(&relay.new_board().edit, "A").await;
    let edits = relay.metric("quadboard_edits_total");
    draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    assert_eq!(relay.metric("quadboard_edits_total"), edits + 1.0);
    assert_eq!(relay.metric("quadboard_browsers"), 1.0);

    let text = |path| relay.api().get(path).unwrap().body_mut().read_to_string().unwrap();
    assert_eq!(text("healthz"), "ok\n");
    assert!(text("status").contains("<th>lab &lt;1></th><td>self</td>"));
}

#[tokio::test]
async fn a_session_that_a_full_relay_sends_away_moves_to_another() {
    let mut cluster = Cluster::on_loopback(1);
    let full = cluster.prepare_on_loopback(&["--max-data-size", "300kB"]).started();
    cluster.push(full);
    cluster.await_ring(0..2);
    let link = cluster[0].new_board().edit;
    let mut writer = join(&link, "A").await;
    (0..3000).for_each(|x| _ = draw(&mut writer, x.into(), 0.0));
    writer.saved().await.unwrap();
    eventually("it is full", || cluster[1].status().trouble.is_some());
    assert_eq!(join(&via(&link, &cluster[1].base), "B").await.base(), cluster[0].base);
}
