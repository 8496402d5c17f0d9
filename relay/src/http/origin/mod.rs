//! Admits requests from the relay's own pages and those of its cluster, and no other site's.
//!
//! A page under a name that may not be the relay's gets only what a key opens anyway: it makes no
//! board, and the other relays are not told to take it in.

mod names;

pub(super) use names::MACHINE_NAMES;

use super::failure::Failure;
use super::listener::Ends;
use super::{App, State};
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use protocol::session::Cause;

/// The host and port of a URL, in the form that an Origin or a Host header has them.
fn authority(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    let usual_port = if url.scheme_str() == Some("https") { ":443" } else { ":80" };
    let authority = url.authority()?.as_str();
    Some(authority.strip_suffix(usual_port).unwrap_or(authority).to_ascii_lowercase())
}

/// Whether a page that came from this relay came by a name that is surely the relay's.
fn is_own_name(app: &App, origin: &str, request: &Request) -> bool {
    let host_of = |url: &str| Some(names::normal(url.parse::<Uri>().ok()?.host()?));
    let Some(host) = host_of(origin) else { return false };
    // Over https, the browser has checked the name against our certificate or our proxy's.
    origin.starts_with("https://")
        || names::is_local(&host)
        || app.public_url.as_deref().and_then(host_of) == Some(host)
        || request.extensions().get::<Ends>().is_some_and(|ends| names::is_public(ends.local))
}

/// Whether a request would do something for a caller who has no key of any kind.
fn acts_without_key(app: &App, request: &Request) -> bool {
    request.method() == Method::POST
        && match request.uri().path() {
            "/api/boards" => !app.creation.needs_key(),
            path => !path.starts_with("/api/boards/"),
        }
}

fn admit(app: &App, origin: &str, request: &Request) -> Result<(), Failure> {
    let from = authority(origin);
    let is_origin = |url: &str| from.is_some() && authority(url) == from;
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let own_page = host.is_some_and(is_origin);
    if own_page && is_own_name(app, origin, request) {
        app.relay.with(|hub| hub.note_alias(origin));
        return Ok(());
    }
    if app.public_url.as_deref().is_some_and(is_origin)
        || app.relay.lock().hub.cluster().urls_met().any(is_origin)
        || own_page && !acts_without_key(app, request)
    {
        return Ok(());
    }
    let cause = match own_page {
        true => Cause::NotOwnAddress { origin: origin.into() },
        false => Cause::ForeignPage,
    };
    Err(Failure::new(StatusCode::FORBIDDEN, cause))
}

pub async fn check(app: State, request: Request, next: Next) -> Response {
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return with_common_headers(next.run(request).await);
    };
    if let Err(failure) = admit(&app, origin.to_str().unwrap_or_default(), &request) {
        return with_common_headers(failure.into_response());
    }

    let mut response = match *request.method() {
        Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => next.run(request).await,
    };
    let headers = response.headers_mut();
    // A page that has moved here from another relay still counts its bytes for the X-ray.
    headers.insert("timing-allow-origin", origin.clone());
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
