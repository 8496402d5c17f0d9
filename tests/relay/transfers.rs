//! Images and exports over slow connections: memory stays bounded, and no board holds up another.
#![cfg(target_os = "linux")]

use crate::images::{LEFT_HALF, fetch, place};
use futures_util::future::join_all;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use protocol::board::{BlobId, Change, Image, Placement};
use protocol::session::Link;
use quadboard::remote::{Api, Session};
use std::collections::BTreeSet;
use std::time::Duration;
use tests::people::{all_ids, draw_while, join, squiggle, stroke};
use tests::relay::Relay;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};

const MEMORY_CAP: u64 = 300_000_000;

fn setting(name: &str, usual: usize) -> usize {
    std::env::var(name).map_or(usual, |number| number.parse().expect("a number"))
}

/// A PNG of about so many bytes.
fn noise(bytes: usize, seed: u64) -> Vec<u8> {
    let side = (bytes / 3).isqrt() as u32;
    let (mut pixels, mut file) = (image::RgbImage::new(side, side), Vec::new());
    fastrand::Rng::with_seed(seed).fill(&mut pixels);
    let (effort, filter) = (CompressionType::Uncompressed, FilterType::NoFilter);
    pixels.write_with_encoder(PngEncoder::new_with_quality(&mut file, effort, filter)).unwrap();
    file
}

/// Sends the head of a request from a socket with as small a buffer as a phone's.
async fn request(link: &Link, method: &str, path: &str, length: usize) -> BufReader<TcpStream> {
    let (Link { board, key, .. }, host) = (link, link.base.trim_start_matches("http://"));
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(64 * 1024).unwrap();
    let mut stream = socket.connect(host.parse().unwrap()).await.unwrap();
    let head = format!(
        "{method} /api/boards/{board}/{path} HTTP/1.1\r\nHost: {host}\r\n\
         Authorization: Bearer {key}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    BufReader::new(stream)
}

/// Reads the head of a response that succeeded, and gives its body's length.
async fn length_from(stream: &mut BufReader<TcpStream>) -> u64 {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(stream.read_line(&mut head).await.unwrap() > 0, "it hung up after {head}");
    }
    assert!(head.starts_with("HTTP/1.1 20"), "{head}");
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    length.map_or(0, |length| length.parse().unwrap())
}

/// Starts every download, and takes nothing of any until all have started and `meanwhile` is done.
/// Gives the checksum of each.
async fn download_slowly(link: &Link, paths: &[String], meanwhile: impl FnOnce()) -> Vec<u32> {
    let started = join_all(paths.iter().map(async |path| {
        let mut stream = request(link, "GET", path, 0).await;
        (length_from(&mut stream).await, stream)
    }));
    let started = started.await;
    meanwhile();
    join_all(started.into_iter().map(async |(length, mut stream)| {
        let (mut sum, mut piece) = (flate2::Crc::new(), vec![0; 64 * 1024]);
        while let count @ 1.. = stream.read(&mut piece).await.unwrap() {
            sum.update(&piece[..count]);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        assert_eq!(u64::from(sum.amount()), length);
        sum.sum()
    }))
    .await
}

fn uses_images_and_exports(link: &Link) {
    let api = Api::of_board(link);
    for image in [noise(1000, 1), noise(200_000, 2)] {
        let blob = api.put_image(&image).unwrap();
        assert!(fetch(&api, &format!("blobs/{blob}")) == image);
    }
    assert!(fetch(&api, "export?format=svg").starts_with(b"<svg"));
}

fn peak_resident_bytes(relay: &Relay) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", relay.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    1024 * peak.unwrap().trim().parse::<u64>().unwrap()
}

/// `VIEWERS` fetch `IMAGES` different images of 8 MB between them.
async fn crowd(crop: Option<[f32; 4]>) {
    let (viewers, images) = (setting("VIEWERS", 48), setting("IMAGES", 1));
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let capped = ["prlimit", &format!("--data={MEMORY_CAP}")];
    let relay = Relay::stopped(&capped, "127.0.0.1:0", &[]).started();
    let (links, other) = (relay.new_board(), relay.new_board().edit);
    let mut artists = [join(&links.edit, "Ann").await, join(&links.edit, "Bob").await];
    let mut paths = Vec::new();
    for seed in 0..images {
        let blob = artists[0].api().put_image(&noise(8_000_000, seed as u64)).unwrap();
        place(&mut artists[0], Image { blob, crop }).await;
        artists[1].run_for(Duration::from_millis(1)).await.unwrap();
        paths.push(format!("blobs/{blob}"));
    }

    let (view, first) = (links.view.clone(), paths[0].clone());
    let paths: Vec<_> = paths.into_iter().cycle().take(viewers).collect();
    let (drawn, sums) = draw_while(&mut artists, move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(download_slowly(&view, &paths, || uses_images_and_exports(&other)))
    })
    .await;

    let (whole, mut sum) = (fetch(&Api::of_board(&links.view), &first), flate2::Crc::new());
    sum.update(&whole);
    assert_eq!(first == format!("blobs/{}", BlobId::of(&whole)), crop.is_none());
    assert!(sums.iter().step_by(images).all(|&slow| slow == sum.sum()));
    assert!(all_ids(&links.view).await.is_superset(&drawn));
    let peak = peak_resident_bytes(&relay);
    let (size, strokes) = (whole.len() as f64 / 1e6, drawn.len());
    println!(
        "{viewers} viewers, {images} images of {size:.1} MB, {strokes} strokes drawn meanwhile: {} MB resident at most",
        peak / 1_000_000
    );
    assert!(peak < MEMORY_CAP);
}

#[tokio::test]
async fn a_slow_crowd_fetches_an_image_under_a_memory_cap() {
    crowd(None).await;
}

#[tokio::test]
async fn a_slow_crowd_fetches_a_cropped_image_under_a_memory_cap() {
    crowd(Some([0.0, 0.0, 0.97, 1.0])).await;
}

#[tokio::test]
async fn slow_uploads_hold_up_no_other() {
    let relay = Relay::start();
    let (busy, other) = (relay.new_board().edit, relay.new_board().edit);
    // This much earns an upload over two minutes, so none is ended for being slow.
    const SENT_AT_ONCE: usize = 1 << 20;
    let image = noise(SENT_AT_ONCE + 50_000, 3);
    let (path, mut uploads) = (format!("blobs/{}", BlobId::of(&image)), Vec::new());
    for _ in 0..12 {
        let mut upload = request(&busy, "PUT", &path, image.len()).await;
        upload.write_all(&image[..SENT_AT_ONCE]).await.unwrap();
        uploads.push(upload);
    }
    [&other, &busy].into_iter().for_each(uses_images_and_exports);
    for mut upload in uploads {
        upload.write_all(&image[SENT_AT_ONCE..]).await.unwrap();
        length_from(&mut upload).await;
    }
    assert!(fetch(&Api::of_board(&busy), &path) == image);
}

#[tokio::test]
async fn slow_downloads_of_exports_hold_up_no_other_and_need_no_temporary_folder() {
    let relay = Relay::stopped(&["env", "TMPDIR=/dev/null"], "127.0.0.1:0", &[]).started();
    let (busy, other) = (relay.new_board().edit, relay.new_board().edit);
    let mut editor = join(&busy, "Ann").await;
    let blob = editor.api().put_image(&noise(3_000_000, 4)).unwrap();
    place(&mut editor, Image { blob, crop: LEFT_HALF }).await;
    let paths = vec!["export?format=quadboard".to_owned(); 20];
    let sums = download_slowly(&busy, &paths, || uses_images_and_exports(&other)).await;
    assert_eq!(BTreeSet::from_iter(sums).len(), 1);
}

#[tokio::test]
async fn an_export_misses_nothing_that_moves_while_it_is_read() {
    let relay = Relay::start();
    let link = relay.new_board().edit;
    let (mut writer, strokes) =
        (Session::open(&link, "Ann").await.unwrap(), setting("STROKES", 20_000));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut anywhere = move || (rng.f64() * 40_000.0, rng.f64() * 40_000.0);
    let mut scribble = |(x, y)| stroke(writer.client.new_id(), &squiggle(x, y, 20));
    let changes: Vec<_> = (0..strokes).map(|_| scribble(anywhere())).collect();
    let moving: Vec<_> = changes.iter().take(20).map(Change::id).collect();
    writer.client.commit(changes).unwrap();
    writer.saved().await.unwrap();

    let export = std::thread::spawn(move || {
        let response = Api::of_board(&link).get("export?format=quadboard").unwrap();
        let (head, body) = response.into_parts();
        let file = body.into_with_config().read_to_vec().unwrap();
        let objects = drawing::file::read(&file, b"seed", 0).unwrap().changes.len();
        (objects, !head.headers["quadboard-notes"].is_empty())
    });
    while !export.is_finished() {
        let (x, y) = anywhere();
        let to = Placement::upright(x, y, 30.0, 30.0, 2.0);
        writer.client.commit(moving.iter().map(|&id| Change::new(id).set(&to)).collect()).unwrap();
        writer.saved().await.unwrap();
    }
    let (objects, has_warned) = export.join().unwrap();
    assert!(objects == strokes || has_warned && objects + moving.len() >= strokes, "{objects}");
}
