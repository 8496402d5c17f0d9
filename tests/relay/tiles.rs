//! Overview tiles, fetched as the page fetches them.

use client::Holding;
use drawing::Theme;
use drawing::render::Pixmap;
use drawing::render::overview::Rendition;
use protocol::board::style::{Color, StrokeColor, StrokeWidth};
use protocol::board::{Change, Key, ObjectId};
use protocol::region::{Bounds, Cell, Region};
use protocol::session::Link;
use quadboard::remote::{Api, Session};
use quadboard::storage::DataFolder;
use quadboard::tiles::Tiles;
use tests::conditions::eventually;
use tests::people::{squiggle, stroke};
use tests::relay::{Relay, fails};

/// Where there is no other ink.
const CLEARING: (f64, f64) = (2600.0, 300.0);

/// Holds all the writing, and is too full to be painted at once.
fn top_cell() -> Cell {
    Cell::at(4, 0, 0)
}

async fn fill(link: &Link) -> Session {
    let mut session = Session::open(link, "Writer").await.unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut scribble = |_| {
        let points = squiggle(rng.f64() * 1900.0, rng.f64() * 1000.0, 40);
        stroke(session.client.new_id(), &points)
    };
    let changes = (0..6000).map(&mut scribble).collect();
    session.client.commit(changes).unwrap();
    session.saved().await.unwrap();
    session
}

fn fresh_tile(link: &Link, cell: Cell, deep: bool, more: &str) -> Vec<u8> {
    let mut png = Vec::new();
    eventually("the tile is fresh", || {
        let path = format!("tiles/{}?deep={deep}&{more}", u64::from(cell));
        Api::of_board(link).get(&path).is_ok_and(|mut response| {
            png = response.body_mut().read_to_vec().unwrap();
            !response.headers().contains_key("quadboard-stale")
        })
    });
    png
}

/// Red, green, blue and alpha where the top cell's tile shows a point of the board.
fn color_at(link: &Link, (x, y): (f64, f64), theme: &str) -> [u8; 4] {
    let png = fresh_tile(link, top_cell(), true, &format!("theme={theme}&budget=80000"));
    color_in(&png, top_cell(), (x, y))
}

fn color_in(png: &[u8], cell: Cell, (x, y): (f64, f64)) -> [u8; 4] {
    let (tile, reach) = (Pixmap::decode_png(png).unwrap(), cell.reach());
    let pixel = |at: f64, edge: i64| {
        ((at - edge as f64) / reach.width() as f64 * f64::from(tile.width())) as u32
    };
    let color = tile.pixel(pixel(x, reach.left()), pixel(y, reach.top())).unwrap().demultiply();
    [color.red(), color.green(), color.blue(), color.alpha()]
}

fn red_blot(id: ObjectId) -> Change {
    let points = squiggle(CLEARING.0, CLEARING.1, 2);
    let (_, placement) = protocol::board::Path::place(&points, 0.1, 100.0);
    stroke(id, &points)
        .set(&placement)
        .set(&StrokeWidth(120.0))
        .set(&StrokeColor(Color(0xe031_31ff)))
}

#[tokio::test]
async fn a_tile_shows_the_drawing_follows_edits_and_is_rebuilt_when_lost() {
    let mut relay = Relay::start();
    let links = relay.new_board();
    let mut writer = fill(&links.edit).await;
    let [light, dark] = ["light", "dark"].map(|theme| color_at(&links.view, (900.0, 500.0), theme));
    assert!(light[0] < 60 && light[3] > 40 && dark[0] > 200, "{light:?} {dark:?}");
    assert_eq!(color_at(&links.view, CLEARING, "light")[3], 0);

    let blot = writer.client.new_id();
    writer.client.commit(vec![red_blot(blot)]).unwrap();
    writer.saved().await.unwrap();
    let [red, green, _, alpha] = color_at(&links.view, CLEARING, "light");
    assert!(red > 200 && green < 70 && alpha > 200);
    writer.client.commit(vec![Change::delete(blot)]).unwrap();
    writer.saved().await.unwrap();
    assert_eq!(color_at(&links.view, CLEARING, "light")[3], 0);

    let before = fresh_tile(&links.view, top_cell(), true, "");
    relay.kill();
    let folder =
        std::fs::read_dir(relay.data().join("tiles")).unwrap().next().unwrap().unwrap().path();
    for file in std::fs::read_dir(folder).unwrap() {
        std::fs::write(file.unwrap().path(), b"torn by a power cut").unwrap();
    }
    relay.restart();
    assert!(fresh_tile(&links.view, top_cell(), true, "") == before);
    std::fs::remove_dir_all(relay.data().join("tiles")).unwrap();
    assert!(fresh_tile(&links.view, top_cell(), true, "") == before);
}

#[tokio::test]
async fn a_full_screen_is_tiles_within_their_budget_and_only_for_those_with_a_key() {
    let relay = Relay::start();
    let links = relay.new_board();
    fill(&links.edit).await;
    eventually("tiles are prepared unasked", || relay.data().join("tiles").exists());

    let mut viewer = Session::open(&links.view, "Viewer").await.unwrap();
    viewer.client.look_at(Bounds::new(0, 0, 1920, 1080));
    viewer.loaded().await.unwrap();
    let regions =
        viewer.client.regions().filter(|(_, held)| matches!(held, Holding::Overview { .. }));
    let tiled: Vec<_> = regions.map(|(region, _)| region).collect();
    assert!(tiled.len() >= 8);
    for region in &tiled {
        let png = fresh_tile(&links.view, region.cell, region.deep, "budget=15000");
        assert!((100..=15_000).contains(&png.len()), "{} bytes", png.len());
    }
    assert!(fresh_tile(&links.view, Cell::at(0, 1_000_000, 0), true, "").is_empty());

    let path = format!("tiles/{}?deep=true", u64::from(top_cell()));
    for key in [Key([1; 16]), relay.new_board().owner.key] {
        let refusal = Api::of_board(&Link { key, ..links.view.clone() }).get(&path).unwrap_err();
        assert!(refusal.to_string().contains("403"));
    }
    assert!(Api::of_board(&links.view).get("tiles/2").unwrap_err().to_string().contains("400"));
}

#[tokio::test]
async fn a_restart_prepares_missing_tiles_and_a_rough_picture_is_never_taken_for_one() {
    let mut relay = Relay::start();
    let link = relay.new_board().edit;
    fill(&link).await;
    relay.stop();
    let _ = std::fs::remove_dir_all(relay.data().join("tiles"));
    let (writing, data) = ((900.0, 500.0), relay.data());
    let [leaf, top] = [Cell::at(0, 900, 500), top_cell()].map(|cell| Region { cell, deep: true });
    let alpha = |rough: &Rendition, region: Region, at| {
        color_in(&rough.to_png(Theme::Light), region.cell, at)[3]
    };
    {
        let folder = DataFolder::open(&data).unwrap();
        let (tiles, reader) = (Tiles::new(&folder), folder.reader().unwrap());
        let sketch = tiles.rough(&reader, link.board, top, 20_000).unwrap().unwrap();
        assert!(alpha(&sketch, top, writing) > 0 && alpha(&sketch, top, CLEARING) == 0);
        assert!(tiles.stored(link.board, top, 20_000).is_none());
        assert!(tiles.rough(&reader, link.board, leaf, 20_000).unwrap().is_none());
    }

    relay.restart();
    eventually("nothing is left to draw", || relay.metric("quadboard_tiles_waiting") == 0.0);
    relay.stop();
    let folder = DataFolder::open(&data).unwrap();
    let (tiles, reader) = (Tiles::new(&folder), folder.reader().unwrap());
    let above = Region { cell: leaf.cell.ancestor(1), deep: true };
    assert!(tiles.stored(link.board, above, 20_000).is_some(), "nobody had to ask for it");
    let piece = tiles.rough(&reader, link.board, leaf, 8000).unwrap().unwrap();
    assert!(piece.png_size() <= 8000, "{} bytes", piece.png_size());
    assert!((400..500).any(|y| alpha(&piece, leaf, (900.0, f64::from(y))) > 0));
    assert!(tiles.stored(link.board, leaf, 20_000).is_none());
    tiles.forget(link.board).unwrap();
    assert!(tiles.rough(&reader, link.board, leaf, 8000).unwrap().is_none(), "it outlived a purge");
    let too_small = ["serve", "--data", data.to_str().unwrap(), "--max-tile-cache", "1MB"];
    assert!(fails(&too_small).contains("16.0 MiB"));
}
