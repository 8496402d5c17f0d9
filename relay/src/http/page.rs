//! The page's files: inside the binary in a release build, and read from dist/ in a debug one.

use super::failure::Failure;
use super::{State, policy};
use axum::extract::Path;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use flate2::{Compression, read::GzEncoder};
use std::io::Read;
use std::path::{Component, PathBuf};
use std::sync::OnceLock;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Each file's name, its content, and that gzipped.
static EMBEDDED: &[(&str, &[u8], &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

/// What index.html names. It is served with them under a folder that changes when any of them does,
/// so a browser keeps them without asking.
const VERSIONED: [&str; 6] =
    ["glimpse.js", "logo.svg", "page.css", "start.js", "web.js", "web_bg.wasm"];
const FOLDER_PREFIX: &str = "build-";

#[derive(Clone)]
struct File {
    plain: Bytes,
    gzipped: Option<Bytes>,
}

fn find(name: &str) -> Result<File, Failure> {
    let missing = |cause| Failure::in_english(StatusCode::NOT_FOUND, cause);
    if let Some(font) = name.strip_prefix("fonts/").and_then(drawing::render::fonts::web_file) {
        return Ok(File { plain: font.into(), gzipped: None });
    }
    if !EMBEDDED.is_empty() {
        let file =
            EMBEDDED.iter().find(|file| file.0 == name).ok_or(missing("There is no such page."))?;
        return Ok(File { plain: file.1.into(), gzipped: Some(file.2.into()) });
    }
    let stays_inside =
        std::path::Path::new(name).components().all(|c| matches!(c, Component::Normal(_)));
    let content = stays_inside.then(|| std::fs::read(dist().join(name)).ok()).flatten();
    let content =
        content.ok_or(missing("There is no such page. A debug build needs `make page`."))?;
    Ok(File { plain: content.into(), gzipped: None })
}

fn dist() -> PathBuf {
    let usual = concat!(env!("CARGO_MANIFEST_DIR"), "/../dist");
    std::env::var_os("QUADBOARD_PAGE").map_or(usual.into(), PathBuf::from)
}

fn versioned_folder() -> String {
    static OF_EMBEDDED: OnceLock<u64> = OnceLock::new();
    let of_embedded = || EMBEDDED.iter().fold(0, |hash, file| xxh3_64_with_seed(file.2, hash));
    let changed_at = |name| std::fs::metadata(dist().join(name)).and_then(|it| it.modified()).ok();
    let hash = match EMBEDDED.is_empty() {
        true => xxh3_64(format!("{:?}", VERSIONED.map(changed_at)).as_bytes()),
        false => *OF_EMBEDDED.get_or_init(of_embedded),
    };
    format!("{FOLDER_PREFIX}{hash:x}")
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("woff2") => "font/woff2",
        _ => "text/plain; charset=utf-8",
    }
}

/// A browser asks each time whether its copy is still good.
fn respond(name: &str, file: File, request: &HeaderMap) -> Response {
    let has = |name, wanted: &str| {
        request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|v| v.contains(wanted))
    };
    let tag = format!("W/\"{:x}\"", xxh3_64(&file.plain));
    let unchanged = has(header::IF_NONE_MATCH, &tag);
    let headers = [
        (header::CONTENT_TYPE, content_type(name)),
        (header::CACHE_CONTROL, "no-cache"),
        (header::VARY, "accept-encoding"),
        (header::ETAG, &tag),
    ];
    match file.gzipped.filter(|_| has(header::ACCEPT_ENCODING, "gzip")) {
        _ if unchanged => (StatusCode::NOT_MODIFIED, headers).into_response(),
        Some(gzipped) => (headers, [(header::CONTENT_ENCODING, "gzip")], gzipped).into_response(),
        None => (headers, file.plain).into_response(),
    }
}

/// The page for an address `depth` folders down. Its base is relative, so any sub-path works.
fn index_at(depth: usize) -> Result<File, Failure> {
    // A hall arrives all at once, and the thread that would compress this also carries the ink.
    static PACKED: [OnceLock<File>; 3] = [const { OnceLock::new() }; 3];
    let html = find("index.html")?.plain;
    let pack = || {
        let head = format!("<head><base href=\"{}\">", ["./", "../", "../../"][depth]);
        let html = String::from_utf8_lossy(&html).replacen("<head>", &head, 1);
        let folder = versioned_folder();
        let html = VERSIONED.iter().fold(html, |html, name| {
            html.replace(&format!("=\"{name}\""), &format!("=\"{folder}/{name}\""))
        });
        let mut gzipped = Vec::new();
        let mut encoder = GzEncoder::new(html.as_bytes(), Compression::best());
        encoder.read_to_end(&mut gzipped).expect("memory can be read");
        File { plain: html.into(), gzipped: Some(gzipped.into()) }
    };
    Ok(if EMBEDDED.is_empty() { pack() } else { PACKED[depth].get_or_init(pack).clone() })
}

fn index(app: &State, depth: usize, request: &HeaderMap) -> Result<Response, Failure> {
    let mut response = respond("index.html", index_at(depth)?, request);
    let agent = request.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
    let in_cluster = app.relay.lock().hub.cluster().is_joined();
    let policy = policy::for_browser(agent.unwrap_or_default(), in_cluster);
    let headers = response.headers_mut();
    let policy = HeaderValue::try_from(policy).expect("it is plain ASCII");
    headers.insert(header::CONTENT_SECURITY_POLICY, policy);
    headers.insert(header::VARY, HeaderValue::from_static("accept-encoding, user-agent"));
    Ok(response)
}

pub async fn home(app: State, request: HeaderMap) -> Result<Response, Failure> {
    index(&app, 0, &request)
}

pub async fn board(app: State, uri: Uri, request: HeaderMap) -> Result<Response, Failure> {
    index(&app, if uri.path().ends_with('/') { 2 } else { 1 }, &request)
}

pub async fn asset(
    app: State,
    Path(name): Path<String>,
    request: HeaderMap,
) -> Result<Response, Failure> {
    match name.split_once('/').filter(|(folder, _)| folder.starts_with(FOLDER_PREFIX)) {
        None if name == "index.html" => home(app, request).await,
        None => Ok(respond(&name, find(&name)?, &request)),
        Some((folder, name)) => {
            let mut response = respond(name, find(name)?, &request);
            // During an upgrade, a proxy may send another build's request here.
            if folder == versioned_folder() {
                let for_good = HeaderValue::from_static("max-age=31536000, immutable");
                response.headers_mut().insert(header::CACHE_CONTROL, for_good);
            }
            Ok(response)
        }
    }
}
