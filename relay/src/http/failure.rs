use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use protocol::session::Refusal;

/// An error as a status and a sentence of plain text.
#[derive(Debug)]
pub struct Failure(pub StatusCode, pub String);

impl Failure {
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self(status, cause.to_string())
    }

    pub fn bad_request(cause: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Later { .. } => Self::new(StatusCode::SERVICE_UNAVAILABLE, refusal),
            _ => Self::new(StatusCode::FORBIDDEN, refusal),
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("a request failed: {error:#}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, [(header::CACHE_CONTROL, "no-store")], self.1).into_response()
    }
}
