//! Admits requests from the relay's own pages and those of its cluster, and no other site's.

use super::State;
use super::failure::Failure;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// The host and port of a URL, in the form that an Origin or a Host header has them.
fn authority(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    let usual_port = if url.scheme_str() == Some("https") { ":443" } else { ":80" };
    let authority = url.authority()?.as_str();
    Some(authority.strip_suffix(usual_port).unwrap_or(authority).to_ascii_lowercase())
}

pub async fn check(app: State, request: Request, next: Next) -> Response {
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return with_common_headers(next.run(request).await);
    };
    let from = origin.to_str().ok().and_then(authority);
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let is_ours = |url: &str| from.is_some() && authority(url) == from;
    let own_page = host.is_some_and(is_ours);
    if own_page && let Ok(origin) = origin.to_str() {
        app.relay.with(|hub| hub.note_alias(origin));
    }
    let known = own_page
        || app.public_url.as_deref().is_some_and(is_ours)
        || app.relay.lock().hub.relays_met().any(is_ours);
    if !known {
        let cause = "This relay doesn't serve pages from that address. Behind a proxy, pass on \
                     the Host header or set --public-url.";
        return with_common_headers(Failure::new(StatusCode::FORBIDDEN, cause).into_response());
    }

    let mut response = match *request.method() {
        Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    for (name, value) in [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, DELETE"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, if-none-match, content-type"),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, "*"),
        (header::ACCESS_CONTROL_MAX_AGE, "600"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    with_common_headers(response)
}

fn with_common_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.append(header::VARY, HeaderValue::from_static("origin"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}
