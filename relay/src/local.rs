//! What an admin may do to any board, without a link. The right to do so is access to the data
//! folder: a running relay takes requests on a socket in it, and for a stopped one the command
//! starts a relay of its own that listens nowhere.

use crate::cluster::Cluster;
use crate::relay::Relay;
use crate::start::start;
use crate::storage::DataFolder;
use crate::{deleting, random};
use anyhow::{Result, anyhow, ensure};
use hub::{Keys, Limits, Standing};
use protocol::board::BoardId;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a request waits for a relay that is behind to catch up.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    Recover(BoardId),
    Delete(BoardId),
    /// Succeeds once the folder has all that the relay could serve.
    AwaitServing,
    /// The asker has found this damage.
    Mend(String),
    AcceptLosses,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    /// Where the relay is, if it is running.
    pub url: Option<String>,
    /// The owner's, the editors' and the viewers'.
    pub keys: Option<[protocol::board::Key; 3]>,
    /// Why the folder may lack something, or the change isn't saved.
    pub caveat: Option<String>,
}

async fn carry_out(
    relay: &Arc<Relay>,
    cluster: Option<&Cluster>,
    request: Request,
) -> Result<Reply> {
    let mut reply = Reply::default();
    match request {
        Request::Recover(board) => {
            await_serving(relay).await?;
            ensure!(is_live(relay, board).await?, NO_SUCH_BOARD);
            let keys @ Keys { owner, edit, view } = random::keys();
            reply.caveat = relay.enforce(|hub| hub.recover(board, keys)).await?;
            tracing::info!(%board, "an admin made new links, and revoked the earlier owner links");
            reply.keys = Some([owner, edit, view]);
        }
        Request::Delete(board) => {
            await_serving(relay).await?;
            if is_live(relay, board).await? {
                relay.enforce(|hub| hub.purge_board(board)).await?;
                tracing::info!(%board, "an admin deleted a board");
            } else {
                // An earlier try may have left it to be erased.
                let is_erased = relay.read(move |reader| Ok(reader.is_erased(board)?)).await?;
                ensure!(!is_erased, NO_SUCH_BOARD);
            }
            deleting::until_erased(relay, cluster, board).await?;
        }
        Request::AwaitServing => reply.caveat = await_serving(relay).await?,
        Request::Mend(cause) => relay.folder.database.report_damage(cause),
        Request::AcceptLosses => relay.accept_losses().await?,
    }
    Ok(reply)
}

const NO_SUCH_BOARD: &str = "there is no such board; `quadboard boards` lists them";

async fn is_live(relay: &Arc<Relay>, board: BoardId) -> Result<bool> {
    relay.read(move |reader| Ok(reader.live_records(board)?.is_some())).await
}

/// Gives the reason why the relay's disk may still lack something.
async fn await_serving(relay: &Relay) -> Result<Option<String>> {
    let started = Instant::now();
    loop {
        let (standing, trouble) = relay
            .with(|hub| (hub.boards().standing(), hub.boards().trouble().map(ToString::to_string)));
        match (standing, trouble) {
            (Standing::Behind(cause), _) => ensure!(
                started.elapsed() < CATCH_UP_TIMEOUT,
                "the relay is not current. {cause}\n  Use another keeper, or try again when \
                 `quadboard status` says that this one is well."
            ),
            (_, Some(trouble)) => return Ok(Some(trouble)),
            (Standing::Partial(cause), None) => {
                return Ok(relay.flushed().await.map(|()| Some(cause.to_string()))?);
            }
            (Standing::Current, None) => return Ok(relay.flushed().await.map(|()| None)?),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub async fn ask(folder: &Path, request: Request) -> Result<Reply> {
    if let Some(reply) = ask_if_running(folder, request.clone()).await? {
        return Ok(reply);
    }
    let relay = start(String::new(), DataFolder::open(folder)?, Limits::default())?;
    let reply = carry_out(&relay, None, request).await;
    if let Err(error) = relay.close().await {
        eprintln!("boards.sqlite is not whole without the files beside it: {error:#}");
    }
    reply
}

#[cfg(unix)]
pub async fn ask_if_running(folder: &Path, request: Request) -> Result<Option<Reply>> {
    socket::ask(folder, request).await?.transpose().map_err(|cause| anyhow!(cause))
}

#[cfg(not(unix))]
pub async fn ask_if_running(_: &Path, _: Request) -> Result<Option<Reply>> {
    Ok(None)
}

#[cfg(unix)]
pub use socket::listen;

#[cfg(not(unix))]
pub fn listen(_: Arc<Relay>, _: Option<Arc<Cluster>>, _: String) -> Result<()> {
    anyhow::bail!("this system has no Unix sockets")
}

#[cfg(unix)]
mod socket {
    use super::{Cluster, Relay, Reply, Request, carry_out};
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
    const PATIENCE: Duration =
        crate::deleting::LONGEST_WAIT.saturating_add(Duration::from_secs(90));
    const MAX_REQUESTS: usize = 16;

    pub fn listen(relay: Arc<Relay>, cluster: Option<Arc<Cluster>>, url: String) -> Result<()> {
        let path = relay.folder.path().join(NAME);
        // This process holds the folder's lock, so any socket there is a dead relay's.
        let _ = fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
        tokio::spawn(async move {
            let places = Arc::new(tokio::sync::Semaphore::new(MAX_REQUESTS));
            loop {
                let place = places.clone().acquire_owned().await;
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let (relay, cluster, url) = (relay.clone(), cluster.clone(), url.clone());
                        tokio::spawn(async move {
                            let _place = place;
                            tokio::time::timeout(
                                PATIENCE,
                                answer(stream, &relay, cluster.as_deref(), &url),
                            )
                            .await
                        });
                    }
                    Err(_) => tokio::time::sleep(Duration::from_millis(250)).await,
                }
            }
        });
        Ok(())
    }

    async fn answer(
        mut stream: UnixStream,
        relay: &Arc<Relay>,
        cluster: Option<&Cluster>,
        url: &str,
    ) -> Result<()> {
        let reply = carry_out(relay, cluster, receive(&mut stream).await?).await;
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
