//! The picture of a first screen.

use crate::images::fetch;
use protocol::board::{Change, Key, Kind, Placement};
use protocol::session::Link;
use quadboard::remote::Api;
use tests::people::{all_ids, draw, join};
use tests::relay::Relay;

/// How many pixels differ much from the corner's, if there is a picture.
fn ink(link: &Link, more: &str) -> Option<usize> {
    let file = fetch(&Api::of_board(link), &format!("glimpse?width=512&height=256&{more}"));
    let greys =
        image::load_from_memory(Some(&file).filter(|it| !it.is_empty())?).unwrap().into_luma8();
    assert_eq!((greys.dimensions(), greys[(0, 0)].0[0] < 60), ((512, 256), more.contains("dark")));
    Some(greys.iter().filter(|grey| grey.abs_diff(greys[(0, 0)].0[0]) > 100).count())
}

#[tokio::test]
async fn a_first_screen_shows_what_is_there_now_to_those_who_may_see_it() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut author = join(&links.edit, "A").await;
    assert_eq!(ink(&links.view, ""), None);
    for x in [-150.0, 50.0] {
        draw(&mut author, x, 0.0);
    }
    author.saved().await.unwrap();
    let both = ink(&links.view, "").unwrap();
    assert!(both > 50 && ink(&links.view, "theme=dark") > Some(50));
    assert_eq!(ink(&links.view, "at=90000,0,1"), None);

    let first = *all_ids(&links.edit).await.iter().next().unwrap();
    let slide = Placement::upright(9000.0, 0.0, 400.0, 300.0, 2.0);
    let slide = Change::create(author.client.new_id(), Kind::Frame, &slide);
    author.client.commit(vec![Change::delete(first)]).unwrap();
    author.saved().await.unwrap();
    assert!((1..both).contains(&ink(&links.view, "").unwrap()));

    // The page may open on the first slide, wherever that is.
    author.client.commit(vec![slide]).unwrap();
    author.saved().await.unwrap();
    assert!(ink(&links.view, "").is_none() && ink(&links.view, "at=0,0,1").is_some());

    let stranger = Api::of_board(&Link { key: Key([7; 16]), ..links.view.clone() });
    assert!(stranger.get("glimpse?width=512&height=256&at=0,0,1").is_err());
    for bad in ["width=0&height=9", "width=9999&height=9", "width=9&height=9&at=1e300,0,1"] {
        let error = Api::of_board(&links.view).get(&format!("glimpse?{bad}")).unwrap_err();
        assert!(error.to_string().contains("400"), "{error}");
    }
}
