//! Sends requests to whichever relay has the page's socket.
//!
//! The socket has a heartbeat, so it is the judge of whether a quiet relay is busy or gone. A
//! request to a relay that is gone is stopped, and made again on the next if that is safe.

use super::board::Board;
use crate::browser::http::{Failure, Request, Response};
use crate::browser::{self, time};
use protocol::board::Millis;
use std::cell::RefCell;
use web_sys::Blob;

/// How long a request may be quiet once the socket that it began beside has failed. It doubles
/// with each try, because a large upload on a slow link can itself starve the socket.
const SUSPECT_MS: f64 = 3000.0;
/// Long enough to time out on a frozen relay and be let in by the next.
const FAILOVER_MS: Millis = 10_000;
const MAX_TRIES: u32 = 4;
const CHECK_MS: u32 = 200;

/// The relays' HTTP interface, for tasks to keep. It only reads the board.
pub struct Api(&'static RefCell<Board>);

impl Api {
    pub(super) fn new(board: &'static RefCell<Board>) -> Self {
        Self(board)
    }

    pub(super) fn read<T>(&self, look: impl FnOnce(&Board) -> T) -> T {
        look(&self.0.borrow())
    }

    /// Posts JSON to one of the board's routes, and gives the answer.
    pub async fn post_json(&self, path: &str, json: &str) -> Result<String, Failure> {
        let body = browser::blob(json.as_bytes(), "application/json")?;
        self.fetch("POST", path, Some(&body)).await?.text().await
    }

    /// Asks for something of this board's, such as `history`.
    pub async fn fetch(
        &self,
        method: &str,
        path: &str,
        body: Option<&Blob>,
    ) -> Result<Response, Failure> {
        let request = self.board_request(method, path).with_body(body);
        self.send(if method == "POST" { request.long_job() } else { request }).await
    }

    /// A request under this board's path, with this person's key.
    pub fn board_request(&self, method: &str, path: &str) -> Request {
        self.read(|board| {
            let key = format!("{}.{}", board.link.key, board.client.config().secret);
            Request::new(method, &format!("api/boards/{}/{path}", board.link.board))
                .with_key(Some(key))
        })
    }

    pub async fn send(&self, request: Request) -> Result<Response, Failure> {
        let mut tries = 0;
        loop {
            let (relay, admissions) = self.read(|board| (board.relay_url(""), board.admissions()));
            let suspect_ms = SUSPECT_MS * f64::from(1 << tries);
            let gives_up = |quiet_ms| {
                self.read(|board| {
                    // Before the first admission there is no socket to judge by.
                    let has_failed = board.connection.lost_at().is_some()
                        || admissions > 0 && board.admissions() != admissions;
                    let has_moved = board.connection.relay() != relay;
                    has_moved && request.is_repeatable || has_failed && quiet_ms > suspect_ms
                })
            };
            let failure = match request.send_until(&relay, &gives_up).await {
                Err(failure) if failure.status.is_none() => failure,
                answered => return answered,
            };
            tries += 1;
            let may_repeat = request.is_repeatable && tries < MAX_TRIES;
            if !may_repeat || !self.is_let_in_again(admissions, &request).await {
                return Err(failure);
            }
        }
    }

    /// Waits for a connection after the one that a failed request began beside, if one is likely.
    async fn is_let_in_again(&self, admissions: u32, request: &Request) -> bool {
        loop {
            // A request may hear of a relay's end just before the socket does.
            time::sleep(CHECK_MS).await;
            let (latest, lost_at) = self.read(|b| (b.admissions(), b.connection.lost_at()));
            match lost_at {
                _ if request.transfer.is_cancelled() => return false,
                None => return latest != admissions,
                Some(lost_at) if time::now().abs_diff(lost_at) > FAILOVER_MS => return false,
                Some(_) => {}
            }
        }
    }
}
