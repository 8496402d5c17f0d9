//! The HTTP routes. These calls block.

use crate::http::{BoardKeys, NewBoard};
use crate::status::Status;
use anyhow::{Context, Result, bail};
use protocol::board::{BlobId, Key};
use protocol::session::{Link, Role};
use serde::{Serialize, de::DeserializeOwned};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use ureq::http::{Method, Request, Response, StatusCode, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

/// How long to go on asking a relay that says "later".
const PATIENCE: Duration = Duration::from_secs(20);

/// Trusts the system's authorities, or those that `SSL_CERT_FILE` names, as the WebSocket does.
static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    TlsConfig::builder()
        .root_certs(RootCerts::Specific(roots.into()))
        .unversioned_rustls_crypto_provider(crate::http::ciphers().into())
        .build()
});

#[derive(Clone)]
pub struct Api {
    base: String,
    key: Option<String>,
    /// The secret of the person who asks. With none, a board takes the caller for a newcomer.
    person: Option<Key>,
    agent: Agent,
}

#[derive(Clone, Debug)]
pub struct BoardLinks {
    pub owner: Link,
    pub edit: Link,
    pub view: Link,
}

/// A relay's own words for why a request failed.
#[derive(Debug, thiserror::Error)]
#[error("the relay answered {status}: {cause}")]
struct Answered {
    status: StatusCode,
    cause: String,
}

pub fn agent() -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .tls_config(TLS.clone())
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        // The WebSocket goes direct, so this must too.
        .proxy(None);
    config.build().into()
}

impl Api {
    /// `base` is a relay's address as people type it: the scheme may be missing.
    pub fn new(base: &str) -> Self {
        let base = base.trim().trim_end_matches('/');
        let scheme = if base.contains("://") { "" } else { "http://" };
        Self { base: format!("{scheme}{base}"), key: None, person: None, agent: agent() }
    }

    pub fn with_key(self, key: impl ToString) -> Self {
        Self { key: Some(key.to_string()), ..self }
    }

    pub fn with_person(self, secret: Key) -> Self {
        Self { person: Some(secret), ..self }
    }

    /// The routes of one board: paths are then relative to `api/boards/BOARD/`.
    pub fn of_board(link: &Link) -> Self {
        Self::new(&format!("{}/api/boards/{}", link.base, link.board)).with_key(link.key)
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    /// Gives a response that succeeded, or the relay's own words for why it didn't.
    pub fn call(
        &self,
        method: Method,
        path: &str,
        kind: &str,
        body: &[u8],
    ) -> Result<Response<Body>> {
        let started = Instant::now();
        loop {
            let mut request =
                Request::builder().method(&method).uri(format!("{}/{path}", self.base));
            if let Some(key) = &self.key {
                let person = self.person.map_or(String::new(), |secret| format!(".{secret}"));
                request = request.header(header::AUTHORIZATION, format!("Bearer {key}{person}"));
            }
            let not_an_address = || format!("{} is not a relay's address", self.base);
            let response = if method == Method::GET {
                self.agent.run(request.body(()).with_context(not_an_address)?)
            } else {
                let request = request.header(header::CONTENT_TYPE, kind).body(body);
                self.agent.run(request.with_context(not_an_address)?)
            };
            let response = response.with_context(|| format!("cannot reach {}", self.base))?;
            match response.status() {
                status if status.is_success() => return Ok(response),
                StatusCode::SERVICE_UNAVAILABLE if started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(300));
                }
                status => {
                    let text = response.into_body().read_to_string().unwrap_or_default();
                    let cause: String =
                        text.lines().next().unwrap_or("").chars().take(300).collect();
                    bail!(Answered { status, cause });
                }
            }
        }
    }

    pub fn get(&self, path: &str) -> Result<Response<Body>> {
        self.call(Method::GET, path, "", &[])
    }

    pub fn get_json<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.json_in(self.get(path)?)
    }

    pub fn post_json<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.json_in(self.call(
            Method::POST,
            path,
            "application/json",
            &serde_json::to_vec(body)?,
        )?)
    }

    fn json_in<T: DeserializeOwned>(&self, response: Response<Body>) -> Result<T> {
        serde_json::from_slice(&response.into_body().read_to_vec()?)
            .with_context(|| format!("{} doesn't answer as a Quadboard relay does", self.base))
    }

    pub fn status(&self) -> Result<Status> {
        self.get_json("api/status")
    }

    pub fn new_board(&self, title: &str) -> Result<BoardLinks> {
        let keys = self.post_json("api/boards", &NewBoard { title: title.into() })?;
        BoardLinks::new(&self.base, keys)
    }

    /// A board's links, after replacing one of them if `rotate` says so.
    pub fn links(owner: &Link, rotate: Option<Role>) -> Result<BoardLinks> {
        let api = Self::of_board(owner);
        let keys = match rotate {
            Some(Role::Owner) => return Self::replace_owner(owner, Key(crate::random::bytes())),
            Some(role) => api.post_json("links", &serde_json::json!({ "rotate": role }))?,
            None => api.get_json("links")?,
        };
        BoardLinks::new(&owner.base, keys)
    }

    /// Replaces every link. The caller chooses the new owner key, so a lost answer can't lose it.
    pub fn replace_owner(owner: &Link, successor: Key) -> Result<BoardLinks> {
        let request = serde_json::json!({ "rotate": Role::Owner, "owner": successor.to_string() });
        let error = match Self::of_board(owner).post_json("links", &request) {
            Ok(keys) => return BoardLinks::new(&owner.base, keys),
            Err(error) => error,
        };
        let successor = Link::new(&owner.base, owner.board, successor);
        let is_refusal = |error: &anyhow::Error| {
            error.downcast_ref::<Answered>().is_some_and(|answer| answer.status.is_client_error())
        };
        match Self::links(&successor, None) {
            Ok(links) => Ok(links),
            Err(second) if is_refusal(&error) && is_refusal(&second) => Err(error),
            Err(_) => bail!(
                "cannot tell whether the owner link was replaced: {error:#}\n  Keep the old link \
                 and this one, and use whichever works: {successor}"
            ),
        }
    }

    /// Adds an image to this board, and returns once it is saved.
    pub fn put_image(&self, content: &[u8]) -> Result<BlobId> {
        let id = BlobId::of(content);
        self.call(Method::PUT, &format!("blobs/{id}"), "application/octet-stream", content)?;
        Ok(id)
    }

    /// The same, for a caller who has only a link.
    pub fn put_blob(link: &Link, content: &[u8]) -> Result<BlobId> {
        Self::of_board(link).put_image(content)
    }
}

impl BoardLinks {
    fn new(base: &str, keys: BoardKeys) -> Result<Self> {
        let board = keys.board.parse()?;
        let link = |key: Option<String>, missing| {
            anyhow::Ok(Link::new(base, board, key.context(missing)?.parse()?))
        };
        Ok(Self {
            owner: link(
                keys.owner,
                "that is not the board's owner link\n  An owner's address bar holds only the view link. Take the owner link from Share.",
            )?,
            edit: link(keys.edit, "the edit link was revoked; make a new one with --rotate edit")?,
            view: link(keys.view, "the view link was revoked; make a new one with --rotate view")?,
        })
    }

    pub fn print(&self, json: bool) {
        let [owner, edit, view] = [&self.owner, &self.edit, &self.view].map(Link::to_string);
        if json {
            println!("{}", serde_json::json!({ "owner": owner, "edit": edit, "view": view }));
        } else {
            println!("owner  {owner}\nedit   {edit}\nview   {view}");
        }
    }
}
