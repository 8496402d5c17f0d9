//! Who may make boards, and how many.

use super::State;
use super::access::bearer;
use super::failure::Failure;
use crate::create_key::CreateKey;
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

pub struct Creation {
    key: Option<CreateKey>,
    per_minute: u32,
    /// When this minute began, and the boards made in it.
    made: Mutex<(Instant, u32)>,
}

impl Creation {
    pub fn new(key: Option<CreateKey>, per_minute: u32) -> Self {
        Self { key, per_minute, made: Mutex::new((Instant::now(), 0)) }
    }

    fn admit(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let refuse = |cause| Err(Failure::new(StatusCode::UNAUTHORIZED, cause));
        match (&self.key, bearer(headers)) {
            (Some(_), None) => return refuse("This relay makes boards only with its create key."),
            (Some(key), Some(offered)) if !key.is(offered) => {
                return refuse("That is not this relay's create key.");
            }
            _ => {}
        }
        let mut made = self.made.lock().expect("a panic ends the process");
        if made.0.elapsed() >= MINUTE {
            *made = (Instant::now(), 0);
        }
        if made.1 >= self.per_minute {
            let cause = format!("This relay makes at most {} boards a minute.", self.per_minute);
            return Err(Failure(StatusCode::TOO_MANY_REQUESTS, cause));
        }
        made.1 += 1;
        Ok(())
    }
}

/// It stands before the routes so that an edge applies it too.
pub async fn check(app: State, request: Request, next: Next) -> Result<Response, Failure> {
    if request.method() == Method::POST && request.uri().path() == "/api/boards" {
        app.creation.admit(request.headers())?;
    }
    Ok(next.run(request).await)
}
