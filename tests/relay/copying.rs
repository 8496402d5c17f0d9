//! `quadboard copy` and `search`.

use drawing::kinds;
use protocol::board::{Change, Image, Kind, Object, Paper, Placement, Ruling, Text};
use protocol::session::Link;
use quadboard::remote::Api;
use serde_json::{Value, json};
use tests::people::{draw, everything, join};
use tests::relay::{Relay, fails, succeeds};

const EVERY_KIND: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../drawing/tests/drawing/fixtures/every-kind.excalidraw");

fn copy(link: &Link, flags: &[&str]) -> Link {
    let links = succeeds(&[&["copy", &link.to_string(), "--json"], flags].concat());
    serde_json::from_str::<Value>(&links).unwrap()["owner"].as_str().unwrap().parse().unwrap()
}

fn unstamped(objects: &[Object]) -> Vec<Change> {
    objects.iter().map(|it| Change::copy_of(it, it.id())).collect()
}

#[tokio::test]
async fn a_copy_has_everything_or_all_but_the_ink_and_outlasts_its_original() {
    let mut relay = Relay::start();
    let links = relay.api().new_board("Week 1").unwrap();
    succeeds(&["import", &links.edit.to_string(), EVERY_KIND]);
    let mut session = join(&links.edit, "Ann").await;
    (0..700).for_each(|number| _ = draw(&mut session, f64::from(number), 0.0));
    let paper = Paper { ruling: Ruling::Dotted, ..Paper::default() };
    session.client.set_paper(paper);
    session.until("the paper", |client| client.paper() == paper).await.unwrap();
    session.saved().await.unwrap();
    let mut original = everything(&links.edit).await;

    let (whole, bare) = (copy(&links.edit, &[]), copy(&links.view, &["--without-ink"]));
    Api::of_board(&links.owner).post_json::<Value>("purge", &json!({ "purge": "board" })).unwrap();
    relay.kill();
    relay.restart();
    assert_eq!(unstamped(&everything(&whole).await), unstamped(&original));
    assert_eq!(join(&whole, "Ann").await.client.facts().unwrap().title, "Week 1");

    assert_eq!(join(&bare, "Ann").await.client.paper(), paper);
    original.retain(|it| !kinds::of(it).is_ink);
    let copied = everything(&bare).await;
    assert!(copied.iter().map(Object::id).eq(original.iter().map(Object::id)));
    let Image { blob, .. } = copied.iter().find_map(Object::get).unwrap();
    Api::of_board(&bare).get(&format!("blobs/{blob}")).unwrap();
}

#[test]
fn copying_takes_a_key_to_the_original_and_the_copys_owner_link() {
    let relay = Relay::start();
    let (from, to) = (relay.new_board(), relay.new_board());
    let copy = |by: &Link, key: &Link| {
        let original = json!({ "board": from.view.board.to_string(), "key": key.key.to_string() });
        Api::of_board(by).post_json::<Value>("copy", &original).map_err(|it| it.to_string())
    };
    assert!(copy(&to.owner, &to.owner).unwrap_err().contains("403"));
    assert!(copy(&to.edit, &from.view).unwrap_err().contains("403"));
    assert_eq!(copy(&to.owner, &from.view).unwrap()["objects"], 0);
}

#[tokio::test]
async fn search_lists_texts_from_the_top_down_and_prints_nothing_that_a_terminal_obeys() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut session = join(&links.edit, "Ann").await;
    let texts = [(9e6, "CAFÉ au\nlait \x1b[2J"), (0.0, "un café au lait"), (5.0, "thé")];
    for (y, words) in texts {
        let placement = Placement::upright(0.0, y, 200.0, 200.0, 0.0);
        let note = Change::create(session.client.new_id(), Kind::Note, &placement);
        session.client.commit(vec![note.set(&Text::new(words))]).unwrap();
    }
    session.saved().await.unwrap();

    let view = links.view.to_string();
    let found: Value =
        serde_json::from_str(&succeeds(&["search", &view, "cafe au lait", "--json"])).unwrap();
    let found =
        Vec::from_iter(found.as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()));
    assert_eq!(found, [texts[1].1, texts[0].1]);
    let listed = succeeds(&["search", &view, "cafe", "au"]);
    assert_eq!(listed, "note at 0,0  un café au lait\nnote at 0,9000000  CAFÉ au lait  [2J\n");
    assert!(fails(&["search", &view, " "]).contains("nothing to search for"));
}
