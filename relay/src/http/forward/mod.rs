//! An edge has no disk, so it passes the board routes (images, tiles, export, history, new boards)
//! to its keeper, over a stream of the backbone. The keeper answers them as it does any others, and
//! so checks the key.

mod tunnel;

use super::App;
use super::body::Content;
use super::failure::Failure;
use super::listener::Ends;
use crate::cluster::Cluster;
use axum::Router;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, map_request};
use axum::response::{IntoResponse, Response};
use backbone::MemberId;
use protocol::session::Cause;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;
use tunnel::{Error, Tunnel};

/// It includes the wait for another request's attempt.
const OPEN_TIMEOUT: Duration = Duration::from_secs(12);

/// The edge's address and its caller's, so that a keeper tells callers apart as it does its own.
const ENDS: &str = "quadboard-ends";

pub struct Forwarder {
    app: Arc<App>,
    /// One to an earlier keeper lasts until its requests have ended.
    tunnel: Mutex<Option<(MemberId, Arc<Tunnel>)>>,
}

/// A keeper's side: gives `routes` the requests of every edge.
pub async fn answer_edges(cluster: Arc<Cluster>, routes: Router) {
    let routes = routes.layer(map_request(read_ends));
    while let Some(stream) = cluster.accept_stream().await {
        let (edge, routes) = (stream.member(), routes.clone());
        tokio::spawn(async move {
            if let Err(error) = tunnel::answer(stream, routes).await {
                tracing::debug!(%edge, %error, "an edge's requests ended");
            }
        });
    }
}

async fn read_ends(mut request: Request) -> Request {
    let ends = request.headers().get(ENDS).and_then(|ends| {
        let (local, peer) = ends.to_str().ok()?.split_once(' ')?;
        Some(Ends { local: local.parse().ok()?, peer: peer.parse().ok()? })
    });
    if let Some(ends) = ends {
        request.extensions_mut().insert(ends);
    }
    request
}

fn write_ends(request: &mut Request) {
    let ends = request.extensions().get::<Ends>();
    let text = ends.map(|ends| format!("{} {}", ends.local, ends.peer)).unwrap_or_default();
    request.headers_mut().insert(ENDS, HeaderValue::try_from(text).expect("addresses are ASCII"));
}

/// An edge's side.
pub async fn to_keeper(forwarder: State<Arc<Forwarder>>, request: Request, next: Next) -> Response {
    if !forwarder.app.relay.is_edge() || !request.uri().path().starts_with("/api/boards") {
        return next.run(request).await;
    }
    forwarder.forward(request).await.into_response()
}

impl Forwarder {
    pub fn new(app: Arc<App>) -> Arc<Self> {
        Arc::new(Self { app, tunnel: Mutex::default() })
    }

    async fn forward(&self, mut request: Request) -> Result<Response, Failure> {
        if request.method() == Method::PUT {
            let declared = request.body().size_hint().lower();
            Content::Image.check_length(declared, self.app.limits.max_image_size)?;
        }
        // The edge has judged it, and the keeper may not know the edge by that address.
        request.headers_mut().remove(header::ORIGIN);
        write_ends(&mut request);
        let opened = tokio::time::timeout(OPEN_TIMEOUT, self.tunnel()).await;
        let tunnel = opened.map_err(|_| Failure::unavailable(Cause::KeeperSilent))??;
        tunnel.request(request).await.map_err(|error| match error {
            Error::Source => Failure::new(StatusCode::BAD_REQUEST, Cause::RequestCutShort),
            Error::Busy => Failure::unavailable(Cause::KeeperBusy),
            Error::Stalled | Error::Broken(_) => {
                tracing::debug!(%error, "a request to the keeper failed");
                Failure::unavailable(Cause::KeeperStopped)
            }
        })
    }

    async fn tunnel(&self) -> Result<Arc<Tunnel>, Failure> {
        let mut current = self.tunnel.lock().await;
        let keeper = self.app.relay.lock().hub.boards().keeper();
        let (Some(keeper), Some(cluster)) = (keeper, &self.app.cluster) else {
            return Err(Failure::unavailable(Cause::KeeperOutOfReach));
        };
        if let Some((member, tunnel)) = &*current
            && *member == keeper
            && tunnel.is_open()
        {
            return Ok(tunnel.clone());
        }
        let open = async { anyhow::Ok(Tunnel::open(cluster.open_stream(keeper).await?).await?) };
        // The cause may name an address, which is for the admin and not for whoever asked.
        let tunnel = open.await.map_err(|error| {
            tracing::warn!("cannot pass requests to the keeper: {error}");
            Failure::unavailable(Cause::KeeperSilent)
        })?;
        Ok(current.insert((keeper, Arc::new(tunnel))).1.clone())
    }
}
