//! Accepts connections up to a limit, and gives each a bounded time and buffer to say what it wants.

use super::failure::Failure;
use super::{App, routes};
use anyhow::{Context, Result};
use axum::Router;
use axum::http::{Request, header};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use protocol::session::Cause;
use socket2::{Domain, Socket, Type};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower_service::Service;

/// For a TLS handshake, and for each request's head.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// A whole hall reconnects at once when a relay returns.
const BACKLOG: i32 = 16_384;
/// So many connections past the limit are told why. Any more are just closed.
const MAX_REFUSALS: usize = 128;
/// Left for the database, the backbone and those refusals.
const SPARE_FILES: u64 = 512;
const WARNING_INTERVAL: Duration = Duration::from_secs(60);
const TLS_HANDSHAKE: u8 = 22;

/// A connection's place under the limit. It goes with each request, so a WebSocket can keep it.
#[derive(Clone)]
pub struct Place {
    _held: Arc<OwnedSemaphorePermit>,
}

/// The addresses of a request's connection.
#[derive(Clone, Copy)]
pub struct Ends {
    pub local: IpAddr,
    pub peer: IpAddr,
}

pub fn bind(address: SocketAddr) -> Result<TcpListener> {
    let listen = || {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        // Connections inherit this. It ends one that asks for something and never reads it.
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(Some(Duration::from_secs(120)))?;
        // Otherwise the kernel holds megabytes for each slow download, and a memory cap counts them.
        #[cfg(target_os = "linux")]
        socket.set_tcp_notsent_lowat(128 * 1024)?;
        socket.set_reuse_address(cfg!(unix))?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        socket.listen(BACKLOG)?;
        TcpListener::from_std(socket.into())
    };
    listen().with_context(|| format!("cannot listen on {address} (choose another with --listen)"))
}

/// Raises the limit on open files as far as it goes, and gives the connections that then fit.
fn room_for(wanted: u64) -> usize {
    let files = rlimit::increase_nofile_limit(u64::MAX).unwrap_or(u64::MAX);
    let room = files.saturating_sub(SPARE_FILES).max(files / 2);
    if room < wanted {
        tracing::info!(connections = room, "the system's limit on open files bounds connections");
    }
    room.min(wanted) as usize
}

/// Answers every request with one failure, and closes.
fn refusing(failure: Failure) -> Router {
    let close = [(header::CONNECTION, "close")];
    Router::new().fallback(async move || (close, failure))
}

pub async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, app: Arc<App>) -> ! {
    let limit = room_for(app.limits.max_connections.into());
    let (places, refusals) =
        (Arc::new(Semaphore::new(limit)), Arc::new(Semaphore::new(MAX_REFUSALS)));
    let full = Failure::unavailable(Cause::TooManyConnections { limit });
    let (routes, full) = (routes(app), refusing(full));
    let mut next_warning = Instant::now();
    loop {
        let (stream, from) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(250)).await;
                continue;
            }
        };
        let (permit, routes) = match places.clone().try_acquire_owned() {
            Ok(permit) => (permit, routes.clone()),
            Err(_) => {
                if Instant::now() >= next_warning {
                    next_warning = Instant::now() + WARNING_INTERVAL;
                    tracing::warn!(limit, "refusing connections; see --max-connections");
                }
                let Ok(permit) = refusals.clone().try_acquire_owned() else { continue };
                (permit, full.clone())
            }
        };
        let (tls, place) = (tls.clone(), Place { _held: Arc::new(permit) });
        tokio::spawn(async move {
            stream.set_nodelay(true).ok();
            let Ok(local) = stream.local_addr() else { return };
            let ends = Ends { local: local.ip(), peer: from.ip() };
            let served = match tls {
                Some(tls) => Box::pin(serve_tls(stream, tls, routes, place, ends)).await,
                None => serve_http(stream, routes, place, ends).await,
            };
            if let Err(error) = served {
                tracing::debug!(%from, %error, "a connection ended");
            }
        });
    }
}

async fn serve_tls(
    stream: TcpStream,
    tls: TlsAcceptor,
    routes: Router,
    place: Place,
    ends: Ends,
) -> io::Result<()> {
    let (deadline, mut first) = (Instant::now() + HEADER_TIMEOUT, [0]);
    timeout(HEADER_TIMEOUT, stream.peek(&mut first)).await??;
    if first != [TLS_HANDSHAKE] {
        let cause = "This relay speaks https. Start its address with https://";
        return serve_http(stream, refusing(Failure::bad_request(cause)), place, ends).await;
    }
    let stream = tokio::time::timeout_at(deadline.into(), tls.accept(stream)).await??;
    serve_http(stream, routes, place, ends).await
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    routes: Router,
    place: Place,
    ends: Ends,
) -> io::Result<()> {
    let service = hyper::service::service_fn(move |mut request: Request<_>| {
        request.extensions_mut().insert(place.clone());
        request.extensions_mut().insert(ends);
        routes.clone().call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        // The first bounds a head that never ends, and the second one that came in a single read.
        .max_buf_size(MAX_HEADER_BYTES)
        .max_header_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    connection.with_upgrades().await.map_err(io::Error::other)
}
