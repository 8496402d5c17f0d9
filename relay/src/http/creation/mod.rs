//! Who may make boards, and how many.

mod guesses;

use super::State;
use super::access::bearer;
use super::failure::Failure;
use super::listener::Ends;
use crate::create_key::CreateKey;
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use guesses::{Guesser, Guesses};
use protocol::session::Cause;
use std::net::Ipv4Addr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);
/// How long a key waits for its verdict, behind wrong ones from the same address.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Creation {
    key: Option<CreateKey>,
    guesses: Mutex<Guesses>,
    per_minute: u32,
    /// When this minute began, and the boards made in it.
    made: Mutex<(Instant, u32)>,
}

impl Creation {
    pub fn new(key: Option<CreateKey>, per_minute: u32) -> Self {
        Self { key, guesses: Mutex::default(), per_minute, made: Mutex::new((Instant::now(), 0)) }
    }

    pub fn needs_key(&self) -> bool {
        self.key.is_some()
    }

    async fn check_key(&self, offered: Option<&str>, guesser: Guesser) -> Result<(), Failure> {
        let Some(key) = &self.key else { return Ok(()) };
        let refuse = |cause| Err(Failure::new(StatusCode::UNAUTHORIZED, cause));
        let Some(offered) = offered else {
            return refuse(Cause::NeedsCreateKey);
        };
        let deadline = Instant::now() + VERDICT_TIMEOUT;
        while Instant::now() < deadline {
            let wait = {
                let mut guesses = self.guesses.lock().expect("a panic ends the process");
                match guesses.wait(Instant::now(), guesser) {
                    Duration::ZERO if key.is(offered) => return Ok(()),
                    Duration::ZERO => {
                        guesses.note_wrong(Instant::now(), guesser);
                        return refuse(Cause::WrongCreateKey);
                    }
                    wait => wait,
                }
            };
            tokio::time::sleep(wait).await;
        }
        Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, Cause::TooManyGuesses))
    }

    fn count_board(&self) -> Result<(), Failure> {
        let mut made = self.made.lock().expect("a panic ends the process");
        if made.0.elapsed() >= MINUTE {
            *made = (Instant::now(), 0);
        }
        if made.1 >= self.per_minute {
            let cause = Cause::TooManyBoards { limit: self.per_minute };
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, cause));
        }
        made.1 += 1;
        Ok(())
    }
}

/// A proxy on this machine may say whose request it is. The last address is the one that it added.
fn guesser(request: &Request) -> Guesser {
    let peer = request.extensions().get::<Ends>().map(|ends| ends.peer.to_canonical());
    let peer = peer.unwrap_or(Ipv4Addr::UNSPECIFIED.into());
    let header = request.headers().get_all("x-forwarded-for").iter().next_back();
    let forwarded = header
        .filter(|_| peer.is_loopback())
        .and_then(|value| value.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    Guesser { address: forwarded.unwrap_or(peer), is_forwarded: forwarded.is_some() }
}

/// It stands before the routes so that an edge applies it too.
pub async fn check(app: State, request: Request, next: Next) -> Result<Response, Failure> {
    if request.method() == Method::POST && request.uri().path() == "/api/boards" {
        let (offered, guesser) = (bearer(request.headers()), guesser(&request));
        app.creation.check_key(offered, guesser).await?;
        app.creation.count_board()?;
    }
    Ok(next.run(request).await)
}
