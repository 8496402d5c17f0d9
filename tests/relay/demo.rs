//! `quadboard demo`.

use protocol::board::{Kind, Object};
use protocol::region::Bounds;
use protocol::session::Link;
use quadboard::remote::Session;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use tests::people::everything;
use tests::relay::{Relay, binary, quadboard};

fn view_link(json: &[u8]) -> Link {
    serde_json::from_slice::<serde_json::Value>(json).unwrap()["view"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap()
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn without_artists_it_fills_a_board_with_things_of_every_size_and_exits() {
    let relay = Relay::start();
    let output = quadboard(&["demo", &relay.base, "--strokes", "2500", "--artists", "0", "--json"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("100%  2500 of 2500 strokes"));
    let mut strokes = everything(&view_link(&output.stdout)).await;
    strokes.retain(|object| object.get() == Some(Kind::Stroke));
    assert_eq!(strokes.len(), 2500);
    let sides = || strokes.iter().filter_map(Object::bounds).map(Bounds::longest_side);
    assert!(sides().min().unwrap() < 5 && sides().max().unwrap() > 500);
}

#[tokio::test]
async fn its_artists_are_named_bots_whose_ink_is_live_and_then_saved() {
    let relay = Relay::start();
    let mut command = Command::new(binary());
    command.args(["demo", &relay.base, "--strokes", "0", "--artists", "2", "--json"]);
    let mut demo = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(demo.0.stdout.take().unwrap()).read_line(&mut line).unwrap();

    let mut visitor = Session::open(&view_link(line.as_bytes()), "Visitor").await.unwrap();
    let screen = Bounds::new(-640, -360, 640, 360);
    visitor.client.look_at(screen);
    let is_here =
        |client: &client::Client, name| client.roster().1.iter().any(|member| member.name == name);
    visitor
        .until("both bots", |client| is_here(client, "Bot 1") && is_here(client, "Bot 2"))
        .await
        .unwrap();
    visitor
        .until("ink under a pen", |client| client.peers().any(|peer| !peer.ink.is_empty()))
        .await
        .unwrap();
    visitor.until("finished strokes", |client| client.objects_in(screen).len() >= 5).await.unwrap();
}
