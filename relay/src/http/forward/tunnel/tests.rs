use super::*;
use axum::body::{Body, to_bytes};
use axum::http::StatusCode;
use axum::routing::{get, put};
use futures_util::{StreamExt, stream};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CHUNK: Bytes = Bytes::from_static(&[7; 16 << 10]);

async fn tunnel_to(routes: Router) -> Tunnel {
    let (near, far) = tokio::io::duplex(32 << 10);
    tokio::spawn(answer(far, routes));
    Tunnel::open(near).await.unwrap()
}

fn request(method: &str, body: Body) -> Request {
    http::Request::builder().method(method).uri("/").body(body).unwrap()
}

/// It declares no length, so only the way that it ends shows that it is broken.
fn broken_body() -> Body {
    let chunks = stream::repeat(CHUNK).take(20).map(Ok);
    Body::from_stream(chunks.chain(stream::iter([Err(io::Error::other("it broke"))])))
}

fn endless_body(chunks: Arc<AtomicUsize>) -> Body {
    Body::from_stream(stream::repeat(CHUNK).map(move |chunk| {
        chunks.fetch_add(1, Relaxed);
        io::Result::Ok(chunk)
    }))
}

#[tokio::test]
async fn a_body_that_breaks_ends_in_an_error_in_either_direction() {
    let (report, mut reports) = tokio::sync::mpsc::channel(1);
    let upload = async move |body: Body| {
        // The handler is dropped when its request breaks, so another task reads.
        let read = async move { report.send(to_bytes(body, usize::MAX).await.is_ok()).await };
        _ = tokio::spawn(read).await;
    };
    let tunnel = tunnel_to(Router::new().route("/", get(async || broken_body()).put(upload))).await;

    let download = tunnel.request(request("GET", Body::empty())).await.unwrap();
    assert!(to_bytes(download.into_body(), usize::MAX).await.is_err());
    assert!(matches!(tunnel.request(request("PUT", broken_body())).await, Err(Error::Source)));
    assert_eq!(reports.recv().await, Some(false));
}

#[tokio::test]
async fn a_refusal_arrives_whole_and_ends_the_upload() {
    let refuse = async || (StatusCode::FORBIDDEN, "Not with this link.");
    let (tunnel, chunks) = (tunnel_to(Router::new().route("/", put(refuse))).await, Arc::default());
    let response = tunnel.request(request("PUT", endless_body(Arc::clone(&chunks)))).await.unwrap();
    assert_eq!(response.status(), StatusCode::FORBIDDEN);
    assert_eq!(to_bytes(response.into_body(), usize::MAX).await.unwrap(), "Not with this link.");
    assert!(chunks.load(Relaxed) <= 1 + WINDOW as usize / CHUNK.len());
}

#[tokio::test]
async fn unread_downloads_cost_a_window_each_and_end_at_their_source_when_dropped() {
    let chunks = Arc::<AtomicUsize>::default();
    let counter = Arc::downgrade(&chunks);
    let endless = async move || endless_body(counter.upgrade().unwrap());
    let tunnel = tunnel_to(
        Router::new()
            .route("/", get(endless).put(async |it: Body| to_bytes(it, usize::MAX).await.unwrap())),
    )
    .await;
    let echo = async || {
        let response = tunnel.request(request("PUT", vec![1; 1 << 20].into())).await.unwrap();
        assert!(to_bytes(response.into_body(), usize::MAX).await.unwrap() == vec![1; 1 << 20]);
    };

    let mut unread = Vec::new();
    for _ in 0..100 {
        unread.push(tunnel.request(request("GET", Body::empty())).await.unwrap());
    }
    echo().await;
    assert!(chunks.load(Relaxed) <= 100 * (1 + WINDOW as usize / CHUNK.len()));

    drop(unread);
    echo().await;
    assert_eq!(Arc::strong_count(&chunks), 1, "a download outlived its reader");
}
