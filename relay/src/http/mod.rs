//! The relay's one port: the page, the WebSocket and the HTTP routes.

mod access;
mod blobs;
mod boards;
mod body;
mod copy;
mod creation;
mod export;
mod failure;
mod forward;
mod glimpse;
mod history;
mod listener;
mod metrics;
mod origin;
mod page;
mod pdf;
mod policy;
mod status;
mod status_page;
mod tiles;
mod tls;
mod upgrade;

pub use boards::{BoardKeys, NewBoard};
pub use copy::{Copied, Original};
pub use creation::Creation;
pub use export::NOTES as EXPORT_NOTES;
pub use listener::{bind, serve};
pub use tls::*;

use crate::cluster::Cluster;
use crate::limits::Limits;
use crate::relay::Relay;
use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::{get, post};
use std::sync::Arc;

/// What every handler is given.
pub struct App {
    pub relay: Arc<Relay>,
    pub cluster: Option<Arc<Cluster>>,
    pub public_url: Option<String>,
    pub limits: Limits,
    pub creation: Creation,
}

type State = axum::extract::State<Arc<App>>;

/// Gives the port's routes. A keeper also starts to answer its edges with those of the boards.
fn routes(app: Arc<App>) -> Router {
    let check = |routes: Router<Arc<App>>| {
        let routes = routes.layer(from_fn_with_state(app.clone(), creation::check));
        routes.layer(from_fn(body::bound_posts)).with_state(app.clone())
    };
    if let Some(cluster) = app.cluster.clone().filter(|_| !app.relay.is_edge()) {
        tokio::spawn(forward::answer_edges(cluster, check(board_routes())));
    }
    let routes = board_routes()
        .route("/ws", get(upgrade::open))
        .route("/healthz", get(status::health))
        .route("/status", get(status_page::show))
        .route("/metrics", get(metrics::report))
        .route("/api/status", get(status::report))
        .route("/api/check", post(status::check))
        .route("/", get(page::home))
        .route("/b/{board}", get(page::board))
        .route("/b/{board}/", get(page::board))
        .route("/{*name}", get(page::asset))
        .layer(from_fn_with_state(forward::Forwarder::new(app.clone()), forward::to_keeper));
    check(routes).layer(from_fn_with_state(app.clone(), origin::check))
}

/// Those that need a disk.
fn board_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/boards", post(boards::create))
        .route("/api/boards/{board}/links", get(boards::links).post(boards::rotate))
        .route("/api/boards/{board}/blobs/{blob}", get(blobs::get).put(blobs::put))
        .route("/api/boards/{board}/copy", post(copy::fill))
        .route("/api/boards/{board}/glimpse", get(glimpse::get))
        .route("/api/boards/{board}/pdf", post(pdf::import))
        .route("/api/boards/{board}/pages/{blob}/{index}", get(pdf::page))
        .route("/api/boards/{board}/history", get(history::timeline).post(history::rewind))
        .route("/api/boards/{board}/history/view", get(history::view))
        .route("/api/boards/{board}/purge", post(history::purge))
        .route("/api/boards/{board}/export", get(export::send).post(export::send))
        .route("/api/boards/{board}/tiles/{cell}", get(tiles::get))
}
