//! The WebSocket handshake. It is done here because `socket` needs the bare stream.

use super::State;
use super::failure::Failure;
use axum::extract::Request;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

pub async fn open(app: State, request: Request) -> Result<Response, Failure> {
    let accepted = create_response_with_body(&request, || ()).map_err(|error| {
        let advice = "Behind a proxy, pass on the Upgrade and Connection headers";
        Failure::bad_request(format!("{error}. {advice}."))
    })?;
    let (relay, max_message_bytes) = (app.relay.clone(), app.limits.max_message_size.0 as usize);
    let place = request.extensions().get::<super::listener::Place>().cloned();
    let upgrade = hyper::upgrade::on(request);
    tokio::spawn(async move {
        if let Ok(upgraded) = upgrade.await {
            crate::socket::serve(relay, upgraded, max_message_bytes).await;
        }
        drop(place);
    });
    Ok((accepted.into_parts().0, [(header::CACHE_CONTROL, "no-store")], ()).into_response())
}
