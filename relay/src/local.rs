//! What an admin may do to any board, without a link. The right to do so is access to the data
//! folder: a running relay takes requests on a socket in it, and for a stopped one the command
//! starts a relay of its own that listens nowhere.

use crate::random;
use crate::relay::Relay;
use crate::storage::DataFolder;
use anyhow::{Result, anyhow, ensure};
use protocol::board::BoardId;
use protocol::session::hub::{Keys, Limits};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Request {
    AddLinks(BoardId),
    Delete(BoardId),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    /// Where the relay is, if it is running.
    pub url: Option<String>,
    /// The owner's, the editors' and the viewers'.
    pub keys: Option<[protocol::board::Key; 3]>,
}

async fn carry_out(relay: &Arc<Relay>, request: Request) -> Result<Reply> {
    let (Request::AddLinks(board) | Request::Delete(board)) = request;
    let records = relay.read(move |reader| Ok(reader.live_records(board)?)).await?;
    ensure!(records.is_some(), "there is no such board; `quadboard boards` lists them");
    match request {
        Request::AddLinks(board) => {
            let keys @ Keys { owner, edit, view } = random::keys();
            relay.save(|hub| hub.recover(board, keys)).await?;
            tracing::info!(%board, "an admin made new links");
            Ok(Reply { url: None, keys: Some([owner, edit, view]) })
        }
        Request::Delete(board) => {
            relay.save(|hub| hub.purge_board(board)).await?;
            relay.erased(board).await?;
            tracing::info!(%board, "an admin deleted a board");
            Ok(Reply::default())
        }
    }
}

pub async fn ask(folder: &Path, request: Request) -> Result<Reply> {
    #[cfg(unix)]
    if let Some(reply) = socket::ask(folder, request).await? {
        return reply.map_err(|cause| anyhow!(cause));
    }
    let relay = Relay::start(String::new(), DataFolder::open(folder)?, Limits::default())?;
    carry_out(&relay, request).await
}

#[cfg(unix)]
pub use socket::listen;

#[cfg(not(unix))]
pub fn listen(_: Arc<Relay>, _: String) -> Result<()> {
    anyhow::bail!("this system has no Unix sockets")
}

#[cfg(unix)]
mod socket {
    use super::{Relay, Reply, Request, carry_out};
    use anyhow::{Context, Result};
    use protocol::wire;
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::sync::Arc;
    use std::time::Duration;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::{UnixListener, UnixStream};

    const NAME: &str = "admin.socket";
    const MAX_BYTES: u64 = 4096;
    const PATIENCE: Duration = Duration::from_secs(60);

    pub fn listen(relay: Arc<Relay>, url: String) -> Result<()> {
        let path = relay.folder.path().join(NAME);
        // This process holds the folder's lock, so any socket there is a dead relay's.
        let _ = fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let _ = tokio::time::timeout(PATIENCE, answer(stream, &relay, &url)).await;
                    }
                    Err(_) => tokio::time::sleep(Duration::from_millis(250)).await,
                }
            }
        });
        Ok(())
    }

    async fn answer(mut stream: UnixStream, relay: &Arc<Relay>, url: &str) -> Result<()> {
        let reply = carry_out(relay, receive(&mut stream).await?).await;
        let reply = reply.map(|reply| Reply { url: Some(url.to_owned()), ..reply });
        let reply = reply.map_err(|error| format!("{error:#}"));
        Ok(stream.write_all(&wire::encode(&reply)).await?)
    }

    async fn receive<T: serde::de::DeserializeOwned>(stream: &mut UnixStream) -> Result<T> {
        let mut bytes = Vec::new();
        stream.take(MAX_BYTES).read_to_end(&mut bytes).await?;
        Ok(wire::decode(&bytes)?)
    }

    /// Gives `None` if no relay is listening.
    pub async fn ask(folder: &Path, request: Request) -> Result<Option<Result<Reply, String>>> {
        let Ok(mut stream) = UnixStream::connect(folder.join(NAME)).await else { return Ok(None) };
        stream.write_all(&wire::encode(&request)).await?;
        stream.shutdown().await?;
        let reply = tokio::time::timeout(PATIENCE, receive(&mut stream)).await;
        reply.ok().and_then(Result::ok).map(Some).context("the running relay didn't answer")
    }
}
