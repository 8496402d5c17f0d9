//! What a view link gets of an image, by every route, and what exports leave out.

use drawing::file;
use image::{ImageFormat, Rgb, RgbImage};
use protocol::board::{BlobId, Change, Foreign, Hyperlink, Image, Kind, ObjectId, Placement};
use protocol::region::Cell;
use protocol::session::Link;
use protocol::session::lesson::LessonCommand;
use quadboard::remote::{Api, Session};
use std::io::{Cursor, Read, Write};
use std::net::TcpStream;
use tests::people::join;
use tests::relay::{Relay, succeeds};

/// Its metadata has the word SECRET.
const LOCATED: &[u8] = include_bytes!("../../drawing/tests/drawing/fixtures/located.jpg");
const QUESTION: [u8; 3] = [0, 0, 200];
const ANSWER: [u8; 3] = [200, 0, 0];
pub const LEFT_HALF: Option<[f32; 4]> = Some([0.0, 0.0, 0.5, 1.0]);

/// The answer is on the right.
fn worksheet() -> Vec<u8> {
    let pixels = RgbImage::from_fn(200, 100, |x, _| Rgb(if x < 100 { QUESTION } else { ANSWER }));
    let mut file = Cursor::new(Vec::new());
    pixels.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

pub async fn place(editor: &mut Session, image: Image) -> ObjectId {
    let (id, placement) =
        (editor.client.new_id(), Placement::upright(50.0, 50.0, 200.0, 200.0, 0.0));
    commit(editor, Change::create(id, Kind::Image, &placement).set(&image)).await;
    id
}

async fn commit(editor: &mut Session, change: Change) {
    editor.client.commit(vec![change]).unwrap();
    editor.saved().await.unwrap();
}

pub fn fetch(api: &Api, path: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    api.get(path).unwrap().into_body().into_reader().read_to_end(&mut bytes).unwrap();
    bytes
}

fn rgb(file: &[u8]) -> Vec<u8> {
    image::load_from_memory(file).unwrap().into_rgb8().into_raw()
}

/// Whether there is any of the question's blue, and any trace of the answer's red.
fn sees(rgb: &[u8]) -> (bool, bool) {
    let leans_to = |channel: usize| rgb.chunks(3).any(|it| it[channel] > it[1].saturating_add(8));
    (leans_to(2), leans_to(0))
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The image files in an export.
fn files_in(api: &Api, format: &str) -> Vec<Vec<u8>> {
    let export = fetch(api, &format!("export?format={format}"));
    if format == "svg" {
        let text = String::from_utf8(export).unwrap();
        let urls = text.split('"').filter(|text| text.starts_with("data:image"));
        return urls.flat_map(file::bytes_in_data_url).collect();
    }
    let imported = file::read(&export, b"seed", 0).unwrap();
    assert_eq!(imported.report.notes(), [""; 0]);
    imported.blobs.into_iter().map(|blob| blob.bytes).collect()
}

fn pixels_in_pdf(file: &[u8]) -> Vec<u8> {
    let mut pixels = Vec::new();
    for start in (0..file.len()).filter(|&at| file[at..].starts_with(b"/DeviceRGB")) {
        let data = file[start..].windows(7).position(|text| text == b"stream\n").unwrap() + 7;
        flate2::read::ZlibDecoder::new(&file[start + data..]).read_to_end(&mut pixels).unwrap();
    }
    pixels
}

/// The routes by which a link gets some of the answer. Each must give the question.
fn routes_to_answer(link: &Link, image: BlobId) -> Vec<&'static str> {
    let (api, cell) = (Api::of_board(link), u64::from(Cell::at(1, 0, 0)));
    let routes = [
        ("tile", rgb(&fetch(&api, &format!("tiles/{cell}?deep=true")))),
        ("blob", rgb(&fetch(&api, &format!("blobs/{image}")))),
        ("excalidraw", rgb(&files_in(&api, "excalidraw")[0])),
        ("quadboard", rgb(&files_in(&api, "quadboard")[0])),
        ("svg", rgb(&files_in(&api, "svg")[0])),
        ("pdf", pixels_in_pdf(&fetch(&api, "export?format=pdf"))),
        ("png", rgb(&fetch(&api, "export?format=png"))),
    ];
    routes.iter().for_each(|(route, pixels)| assert!(sees(pixels).0, "no question in the {route}"));
    routes.into_iter().filter(|(_, pixels)| sees(pixels).1).map(|(route, _)| route).collect()
}

/// The status and the tag of an image, for a browser that holds the one with `tag`.
fn revalidate(link: &Link, image: BlobId, tag: &str) -> (u16, String) {
    let (Link { board, key, .. }, host) = (link, link.base.trim_start_matches("http://"));
    let (mut stream, mut response) = (TcpStream::connect(host).unwrap(), Vec::new());
    let request = format!(
        "GET /api/boards/{board}/blobs/{image} HTTP/1.1\r\nHost: {host}\r\n\
         Authorization: Bearer {key}\r\nIf-None-Match: {tag}\r\nConnection: close\r\n\r\n"
    );
    stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut response)).unwrap();
    let response = String::from_utf8_lossy(&response);
    let header = |name| response.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("");
    assert!(["private, no-cache", "no-store"].contains(&header("cache-control: ")));
    (header("HTTP/1.1 ")[..3].parse().unwrap(), header("etag: ").to_owned())
}

#[tokio::test]
async fn what_is_cropped_off_reaches_a_view_link_by_no_route() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut editor = join(&links.edit, "Teacher").await;
    let blob = editor.api().put_image(&worksheet()).unwrap();
    let id = place(&mut editor, Image { blob, crop: None }).await;
    assert_eq!(routes_to_answer(&links.view, blob).len(), 7);

    commit(&mut editor, Change::new(id).set(&Image { blob, crop: LEFT_HALF })).await;
    assert_eq!(routes_to_answer(&links.view, blob), [""; 0]);
    assert_eq!(routes_to_answer(&links.edit, blob), ["blob", "excalidraw", "quadboard"]);

    place(&mut editor, Image { blob, crop: Some([0.9, 0.0, 0.1, 1.0]) }).await;
    let copy = rgb(&fetch(&Api::of_board(&links.view), &format!("blobs/{blob}")));
    assert_eq!(sees(&copy), (true, true), "a second object shows another part");
}

#[tokio::test]
async fn a_cached_image_lasts_only_while_the_board_shows_the_same_of_it() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut editor = join(&links.edit, "Teacher").await;
    let blob = editor.api().put_image(&worksheet()).unwrap();
    assert_eq!(revalidate(&links.view, blob, "").0, 404, "nothing shows it yet");
    let id = place(&mut editor, Image { blob, crop: None }).await;
    let (_, whole) = revalidate(&links.view, blob, "");
    assert_eq!(revalidate(&links.view, blob, &format!("W/{whole}")).0, 304);

    commit(&mut editor, Change::new(id).set(&Image { blob, crop: LEFT_HALF })).await;
    let ((status, cropped), (_, editors)) =
        (revalidate(&links.view, blob, &whole), revalidate(&links.edit, blob, ""));
    assert_eq!((status, revalidate(&links.view, blob, &editors).0), (200, 200));
    commit(&mut editor, Change::delete(id)).await;
    assert_eq!(revalidate(&links.view, blob, &cropped).0, 404);

    assert_eq!(revalidate(&links.edit, blob, &editors).0, 304);
    succeeds(&["links", &links.owner.to_string(), "--rotate", "edit"]);
    assert_eq!(revalidate(&links.edit, blob, &editors).0, 403);
}

#[tokio::test]
async fn only_the_viewer_with_the_pen_gets_an_image_whole_and_may_add_one() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut teacher = join(&links.owner, "Teacher").await;
    let blob = teacher.api().put_image(&worksheet()).unwrap();
    place(&mut teacher, Image { blob, crop: LEFT_HALF }).await;
    let (mut ann, bob) = (join(&links.view, "Ann").await, join(&links.view, "Bob").await);
    teacher.client.command(LessonCommand::GivePen { to: Some(ann.client.person()) });
    teacher.flush().await;
    ann.until("the pen", |client| client.may_write()).await.unwrap();

    let sees_answer = |api: Api| sees(&rgb(&fetch(&api, &format!("blobs/{blob}")))).1;
    assert_eq!([ann.api(), bob.api()].map(sees_answer), [true, false]);
    assert_eq!([ann.api(), bob.api()].map(|api| api.put_image(LOCATED).is_ok()), [true, false]);
}

#[tokio::test]
async fn a_photographs_position_is_not_imported_and_one_that_was_stored_is_not_passed_on() {
    let relay = Relay::start();
    let (old, new) = (relay.new_board(), relay.new_board());
    let mut editor = join(&old.edit, "Teacher").await;
    let blob = editor.api().put_image(LOCATED).unwrap();
    place(&mut editor, Image { blob, crop: None }).await;
    let (viewer, stripped) = (Api::of_board(&old.view), file::metadata::strip(LOCATED).unwrap());
    assert!(holds(LOCATED, "SECRET") && !holds(&stripped.bytes, "SECRET"));
    assert!(fetch(&viewer, &format!("blobs/{blob}")) == stripped.bytes);
    assert!(files_in(&editor.api(), "svg")[0] == stripped.bytes);
    assert!(!holds(&fetch(&viewer, "export?format=quadboard"), "SECRET"));
    let drawing = String::from_utf8(fetch(&viewer, "export?format=excalidraw")).unwrap();
    let url = drawing.split('"').find(|text| text.starts_with("data:")).unwrap();
    assert!(file::bytes_in_data_url(url).unwrap() == stripped.bytes);

    let (copy, path) = (fetch(&editor.api(), "export?format=quadboard"), relay.folder().join("a"));
    assert!(holds(&copy, "SECRET"));
    std::fs::write(&path, copy).unwrap();
    succeeds(&["import", &new.edit.to_string(), path.to_str().unwrap()]);
    let imported = fetch(&Api::of_board(&new.edit), "export?format=quadboard");
    assert!(holds(&imported, "JFIF") && !holds(&imported, "SECRET"));
}

#[tokio::test]
async fn no_export_holds_a_key_that_was_pasted_into_a_link() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut editor = join(&links.owner, "Teacher").await;
    let (id, pasted) = (editor.client.new_id(), format!("{}&at=1,2,3", links.owner));
    let shape = Change::create(id, Kind::Rectangle, &Placement::upright(0.0, 0.0, 9.0, 9.0, 0.0));
    let extras = serde_json::json!({"customData": {"from": links.edit.to_string()}}).to_string();
    commit(&mut editor, shape.set(&Hyperlink(pasted)).set(&Foreign(extras))).await;
    for format in ["svg", "excalidraw", "quadboard"] {
        let export = fetch(&Api::of_board(&links.view), &format!("export?format={format}"));
        assert!(holds(&export, &format!("/b/{}#at=1,2,3", links.view.board)), "{format}");
        assert!(
            [&links.owner, &links.edit].iter().all(|link| !holds(&export, &link.key.to_string()))
        );
    }
}
