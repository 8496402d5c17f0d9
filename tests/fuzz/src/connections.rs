//! What comes over TCP: a link's handshake, its transfers and streams, and the HTTP that an edge and
//! its keeper exchange on a stream.

use crate::link::{Link, PATIENCE, Request};
use crate::stream::Stream;
use crate::tunnel::{self, Tunnel};
use crate::{Key, MemberId, joined, packets};
use axum::Router;
use axum::body::{Body, to_bytes};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};

pub const MAX_TRANSFER: usize = 32 << 20;
const ME: MemberId = MemberId(1);
const CALLER: MemberId = MemberId(2);

fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    runtime.expect("it needs nothing of the system").block_on(work)
}

/// So roomy that no write waits.
fn wire() -> (DuplexStream, DuplexStream) {
    tokio::io::duplex(1 << 30)
}

/// Lets every task do what it can.
async fn settle() {
    for _ in 0..20 {
        tokio::task::yield_now().await;
    }
}

/// Does what a member does with a connection, and counts the transfers and streams that came whole.
async fn serve(socket: DuplexStream, whole: &mut usize) -> io::Result<()> {
    let (mut link, caller) = Link::answer(socket, &[Key], ME).await?;
    while let Request::Transfer { length } = link.next_request(PATIENCE).await? {
        assert_eq!(link.receive(length).await?.len(), length);
        link.acknowledge().await?;
        *whole += 1;
    }
    let (mut stream, carry) = Stream::over(link, caller);
    let read = async move { stream.read_to_end(&mut Vec::new()).await };
    tokio::join!(read, carry).0.map(|_| *whole += 1)
}

/// The input is tried as it is, from a stranger. Then each packet is a record from a member, and
/// the input follows them unsealed.
pub fn transfer(bytes: &[u8]) -> bool {
    let mut whole = 0;
    let (mut stranger, socket) = wire();
    let call = async {
        stranger.write_all(bytes).await?;
        stranger.shutdown().await
    };
    block_on(async { _ = tokio::join!(call, serve(socket, &mut whole)) });
    assert_eq!(whole, 0, "a stranger was believed");

    let (mut member, socket) = wire();
    let call = async {
        let mut link = Link::call(&mut member, &Key, CALLER, ME).await?;
        for record in packets(bytes) {
            // One that is too long to seal spoils those after it, as any damage would.
            _ = link.split().1.write(record).await;
        }
        member.write_all(bytes).await?;
        member.shutdown().await
    };
    block_on(async { _ = tokio::join!(call, serve(socket, &mut whole)) });
    whole > 0
}

pub fn transfer_seeds() -> Vec<Vec<u8>> {
    let transfers: [&[u8]; 4] = [&[0, 0, 0, 5], b"hel", b"lo", &[0; 4]];
    let stream: [&[u8]; 4] = [&[255; 4], b"\0hello", &[], &[1]];
    vec![joined(transfers), joined(stream)]
}

fn echo(understood: Arc<AtomicBool>) -> Router {
    Router::new().fallback(async move |body: Body| {
        let body = to_bytes(body, usize::MAX).await;
        understood.fetch_or(body.is_ok(), Relaxed);
        body.unwrap_or_default()
    })
}

/// Says whether the answer came whole.
async fn ask(socket: DuplexStream) -> bool {
    let request = axum::http::Request::put("/api/boards/board/blobs/image?size=2")
        .header("authorization", "Bearer key")
        .header("content-length", 5)
        .body("hello".into());
    let Ok(tunnel) = Tunnel::open(socket).await else { return false };
    let Ok(answer) = tunnel.request(request.expect("it is well formed")).await else {
        return false;
    };
    to_bytes(answer.into_body(), usize::MAX).await.is_ok()
}

/// The input is tried as what a keeper hears from an edge, and as what an edge hears back.
pub fn forward(bytes: &[u8]) -> bool {
    let say = async |mut socket: DuplexStream| {
        settle().await;
        _ = socket.write_all(bytes).await;
        settle().await;
    };
    block_on(async {
        let (asked, (edge, socket)) = (Arc::<AtomicBool>::default(), wire());
        _ = tokio::join!(tunnel::answer(socket, echo(asked.clone())), say(edge));
        let (keeper, socket) = wire();
        tokio::join!(ask(socket), say(keeper)).0 || asked.load(Relaxed)
    })
}

/// What each end says in one exchange.
pub fn forward_seeds() -> Vec<Vec<u8>> {
    let (mut from_edge, mut from_keeper) = (Vec::new(), Vec::new());
    block_on(async {
        let ((edge, near), (far, keeper)) = (wire(), wire());
        let ((near_in, near_out), (far_in, far_out)) =
            (tokio::io::split(near), tokio::io::split(far));
        tokio::spawn(tunnel::answer(keeper, echo(Arc::default())));
        tokio::select! {
            _ = ask(edge) => {}
            _ = record(near_in, far_out, &mut from_edge) => {}
            _ = record(far_in, near_out, &mut from_keeper) => {}
        }
    });
    vec![from_edge, from_keeper]
}

async fn record(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    heard: &mut Vec<u8>,
) -> io::Result<()> {
    while let length @ 1.. = from.read_buf(heard).await? {
        to.write_all(&heard[heard.len() - length..]).await?;
    }
    Ok(())
}
