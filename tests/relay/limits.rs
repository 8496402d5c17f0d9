//! Input past a limit is refused clearly, at little cost, while others keep drawing.

use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::board::{BlobId, Change};
use protocol::session::Link;
use quadboard::remote::Api;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use tests::conditions::eventually;
use tests::people::{all_ids, draw, draw_while, join};
use tests::relay::{Relay, fails, quadboard, succeeds};

/// Far below what any of these inputs would take if it were believed.
const MEMORY_CAP_KB: u64 = 200_000;

fn send(relay: &Relay, bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut stream = TcpStream::connect(&relay.base["http://".len()..]).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    // The relay may hang up before the whole of it is sent.
    let _ = stream.write_all(bytes.as_ref());
    stream
}

/// All that the relay says before it hangs up, which it must.
fn answer(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&bytes).into()
}

fn upload_head(link: &Link, framing: &str) -> String {
    let (board, key, id) = (link.board, link.key, BlobId::of(b""));
    format!(
        "PUT /api/boards/{board}/blobs/{id} HTTP/1.1\r\nAuthorization: Bearer {key}\r\n{framing}\r\n\r\n"
    )
}

/// Two megabytes of PNG, and two gibibytes of black.
fn huge_png() -> Vec<u8> {
    let mut mebibyte = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::best());
    mebibyte.write_all(&vec![0; 1 << 20]).and_then(|()| mebibyte.flush()).unwrap();
    let adler = ((1u32 << 31) % 65_521) << 16 | 1;
    let data = [&[0x78, 0xda][..], &mebibyte.get_ref().repeat(2048), &[3, 0], &adler.to_be_bytes()];
    let head = [&65_535u32.to_be_bytes()[..], &32_768u32.to_be_bytes(), &[8, 0, 0, 0, 0]];
    let mut png = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, content) in [(b"IHDR", head.concat()), (b"IDAT", data.concat()), (b"IEND", vec![])] {
        let (chunk, mut sum) = ([&kind[..], &content].concat(), flate2::Crc::new());
        sum.update(&chunk);
        png.extend(
            [&(content.len() as u32).to_be_bytes()[..], &chunk, &sum.sum().to_be_bytes()].concat(),
        );
    }
    png
}

fn bad_files(relay: &Relay, link: &str) {
    let file = relay.folder().join("bad.excalidraw");
    let name = file.to_str().unwrap();
    std::fs::write(&file, format!(r#"{{"elements":{}"#, "[".repeat(1_000_000))).unwrap();
    assert!(fails(&["import", link, name]).contains("bad.excalidraw is"));
    std::fs::File::create(&file).unwrap().set_len(2 << 30).unwrap();
    assert!(fails(&["import", link, name]).contains("too large"));

    let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(huge_png()));
    let drawing = serde_json::json!({
        "type": "excalidraw",
        "elements": [{"type": "image", "fileId": "a", "width": 300, "height": 300}],
        "files": {"a": {"dataURL": url}},
    });
    std::fs::write(&file, drawing.to_string()).unwrap();
    assert!(fails(&["import", link, name, "--max-size", "1MiB"]).contains("the limit is 1.0 MiB"));
    succeeds(&["import", link, name, "--max-size", "5MiB"]);
    for format in ["png", "pdf"] {
        let output =
            quadboard(&["export", link, "-o", file.with_extension(format).to_str().unwrap()]);
        assert!(output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("placeholder"));
    }
}

#[tokio::test]
async fn huge_deep_and_unfinished_input_is_refused_while_others_draw() {
    let relay = Relay::start_with(&["--max-image-size", "3MiB"]);
    let (links, other) = (relay.new_board(), relay.new_board().edit);
    let mut writers = [join(&links.edit, "A").await];
    let (drawn, relay) = draw_while(&mut writers, move || {
        let upgrade = "GET /ws HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
            Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
        let unfinished = [
            ("", ""),
            ("GET /ws HTTP/1.1\r\nUpgr", ""),
            (upgrade, "HTTP/1.1 101"),
            ("POST /api/boards HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", "HTTP/1.1 408"),
        ];
        let unfinished = unfinished.iter().cycle().take(120);
        let mut waiting: Vec<_> =
            unfinished.map(|&(sent, reply)| (send(&relay, sent), reply)).collect();
        waiting.push((send(&relay, upload_head(&other, "Content-Length: 9")), "HTTP/1.1 408"));

        let promised = answer(send(&relay, upload_head(&other, "Content-Length: 99999999999")));
        assert!(promised.contains("The image is over this relay's limit of 3.0 MiB"), "{promised}");
        let mut endless = send(&relay, upload_head(&other, "Transfer-Encoding: chunked"));
        let chunk = format!("100000\r\n{}\r\n", "x".repeat(1 << 20));
        assert!((0..64).any(|_| endless.write_all(chunk.as_bytes()).is_err()), "it took 64 MiB");
        let long_head =
            answer(send(&relay, format!("GET / HTTP/1.1\r\nA: {}", "a".repeat(1 << 20))));
        assert!(long_head.is_empty() || long_head.starts_with("HTTP/1.1 431"));
        let deep = format!(r#"{{"title":{}"#, "[".repeat(60_000));
        let deep = relay.api().call(
            "POST".parse().unwrap(),
            "api/boards",
            "application/json",
            deep.as_bytes(),
        );
        assert!(deep.unwrap_err().to_string().contains("answered 4"));
        bad_files(&relay, &other.to_string());

        for (stream, reply) in waiting {
            assert!(answer(stream).starts_with(reply), "no {reply}");
        }
        relay
    })
    .await;
    assert_eq!(all_ids(&links.view).await, drawn);
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{}/status", relay.pid())).unwrap();
        let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
        assert!(peak.parse::<u64>().unwrap() < MEMORY_CAP_KB, "it took {peak} kB");
    }
}

#[tokio::test]
async fn connections_and_new_boards_past_their_limits_are_told_so() {
    let relay = Relay::start_with(&["--max-connections", "3", "--max-new-boards", "1"]);
    let links = relay.new_board();
    assert!(fails(&["new", &relay.base]).contains("at most 1 boards a minute"));

    let health = || answer(send(&relay, "GET /healthz HTTP/1.0\r\n\r\n"));
    let mut people = Vec::new();
    for _ in 0..3 {
        eventually("there is room", || health().ends_with("ok\n"));
        people.push(join(&links.edit, "A").await);
    }
    assert!(health().ends_with("This relay is at its limit of 3 connections."));
    draw(&mut people[0], 0.0, 0.0);
    people[0].saved().await.unwrap();
    people.pop();
    eventually("there is room again", || health().ends_with("ok\n"));
}

#[tokio::test]
async fn a_full_board_takes_deletions_but_no_additions_and_other_boards_go_on() {
    let relay = Relay::start_with(&["--max-board-size", "1kB"]);
    let mut writer = join(&relay.new_board().edit, "A").await;
    let mut ids = Vec::new();
    let refusal = loop {
        ids.push(draw(&mut writer, 0.0, 0.0));
        match writer.saved().await {
            Ok(()) => assert!(ids.len() < 20, "the board has no limit"),
            Err(refusal) => break refusal.to_string(),
        }
    };
    assert!(refusal.contains("limit of 1000 bytes"), "{refusal}");
    let mut elsewhere = join(&relay.new_board().edit, "B").await;
    writer.client.commit(ids[..2].iter().copied().map(Change::delete).collect()).unwrap();
    for writer in [&mut writer, &mut elsewhere] {
        draw(writer, 0.0, 0.0);
        writer.saved().await.unwrap();
    }
}

#[tokio::test]
async fn work_past_the_data_limit_waits_with_its_author_until_the_limit_is_raised() {
    let mut relay = Relay::start_with(&["--max-data-size", "200kB"]);
    let links = relay.new_board();
    let mut writer = join(&links.edit, "A").await;
    let ids = (0..1500).map(|x| draw(&mut writer, x.into(), 0.0)).collect();
    let is_told = |client: &client::Client| client.facts().unwrap().trouble.is_some();
    writer.until("the relay says that it can't save", is_told).await.unwrap();
    assert!(writer.client.unsaved_edits() > 0);
    assert_eq!(relay.metric("quadboard_can_save"), 0.0);
    assert!(Api::of_board(&links.view).get("links").is_ok());

    relay.flags.clear();
    relay.restart();
    writer.saved().await.unwrap();
    assert_eq!(all_ids(&links.view).await, ids);
}

#[tokio::test]
async fn a_relay_that_cannot_save_still_replaces_a_link_and_closes_a_board() {
    let relay = Relay::start_with(&["--max-data-size", "200kB"]);
    let (links, doomed) = (relay.new_board(), relay.new_board());
    let mut vandal = join(&links.edit, "Vandal").await;
    (0..1500).for_each(|x| _ = draw(&mut vandal, x.into(), 0.0));
    let is_told = |client: &client::Client| client.facts().unwrap().trouble.is_some();
    vandal.until("the relay says that it can't save", is_told).await.unwrap();

    let new = Api::links(&links.owner, Some(protocol::session::Role::Edit)).unwrap();
    let failure = tests::relay::fails(&["purge", &doomed.owner.to_string(), "board", "--yes"]);
    assert!(failure.contains("still on the disk"), "{failure}");
    let works = |link| Api::of_board(link).get("links").is_ok();
    assert_eq!([&links.edit, &doomed.view, &new.edit].map(works), [false, false, true]);
}

#[test]
fn a_request_head_over_64_kib_is_refused() {
    let relay = Relay::start();
    for (bytes, status) in [(65_000, 200), (65_536, 431), (100_000, 431)] {
        let padding = "a".repeat(bytes);
        let head = format!("GET /healthz HTTP/1.1\r\nConnection: close\r\nA: {padding}\r\n\r\n");
        let answer = answer(send(&relay, head));
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{bytes} bytes: {answer}");
    }
}
