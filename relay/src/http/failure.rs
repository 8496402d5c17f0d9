use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use protocol::session::{Cause, Refusal};

/// Proxies refuse long headers.
const MAX_HEADER_BYTES: usize = 1000;

/// An error as a status and a sentence of plain text. Where it has a code, a header gives that too,
/// so that a page can word it from its catalogue.
#[derive(Clone, Debug)]
pub struct Failure {
    status: StatusCode,
    refusal: Refusal,
}

impl Failure {
    pub fn new(status: StatusCode, cause: Cause) -> Self {
        let may_pass = status == StatusCode::SERVICE_UNAVAILABLE;
        Self {
            status,
            refusal: if may_pass { Refusal::later(cause) } else { Refusal::denied(cause) },
        }
    }

    /// For a script's mistake or the relay's own fault, which no catalogue words.
    pub fn in_english(status: StatusCode, cause: impl ToString) -> Self {
        Self { status, refusal: Refusal::Denied { cause: cause.to_string(), code: None } }
    }

    pub fn bad_request(cause: impl ToString) -> Self {
        Self::in_english(StatusCode::BAD_REQUEST, cause)
    }

    pub fn unavailable(cause: Cause) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, cause)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::Later { .. } => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::FORBIDDEN,
        };
        Self { status, refusal }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("a request failed: {error:#}");
        Self::in_english(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self { status, refusal } = self;
        let has_code = !matches!(refusal, Refusal::Denied { code: None, .. });
        let code = Some(refusal.to_header()).filter(|it| has_code && it.len() <= MAX_HEADER_BYTES);
        let code = code.map(|code| [(Refusal::HEADER, code)]);
        (status, [(header::CACHE_CONTROL, "no-store")], code, refusal.to_string()).into_response()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_has_the_code_unless_there_is_none_or_it_is_long() {
        let code_of = |failure: Failure| {
            let response = failure.into_response();
            Refusal::from_header(response.headers().get(Refusal::HEADER)?.to_str().ok()?)
        };
        assert_eq!(code_of(Refusal::Revoked.into()), Some(Refusal::Revoked));
        let busy = Failure::unavailable(Cause::KeeperBusy);
        assert_eq!(code_of(busy), Some(Refusal::later(Cause::KeeperBusy)));
        assert_eq!(code_of(Failure::bad_request("not a key")), None);
        let long = Cause::CannotRead { error: "x".repeat(MAX_HEADER_BYTES) };
        assert_eq!(code_of(Failure::unavailable(long)), None);
    }
}
