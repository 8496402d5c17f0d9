//! The cluster as our relay sees it: the members of its ring, its route to each, and the token.

use crate::app::Board;
use crate::browser::{dom, elements, http};
use catalogue::tr;
use serde_json::Value;
use wasm_bindgen_futures::spawn_local;

elements! { xray_relays, xray_ring }

pub fn mount() {
    UI.look_up();
}

pub fn update(board: &Board) {
    if board.client.seat().is_none() {
        return show(None);
    }
    let url = board.relay_url("");
    spawn_local(async move { show(fetch_status(&url).await) });
}

async fn fetch_status(relay: &str) -> Option<Value> {
    let response = http::Request::new("GET", "api/status").send_to(relay).await.ok()?;
    serde_json::from_str(&response.text().await.ok()?).ok()
}

fn show(status: Option<Value>) {
    dom::clear(&UI.xray_relays);
    let Some(status) = status else {
        return dom::set_text(&UI.xray_ring, &tr!("xray-no-relay"));
    };
    let members = status["ring"]["members"].as_array().map_or(&[][..], Vec::as_slice);
    for member in members {
        let text = |name: &str| member[name].as_str().unwrap_or_default().to_owned();
        let is_own = text("route") == "self";
        let item = dom::append(&UI.xray_relays, "li", if is_own { "own" } else { "" });
        dom::set_text(&item, &text("name"));
        let route = if is_own { tr!("xray-your-relay") } else { text("route") };
        let route = if text("role") == "edge" { tr!("xray-edge-route", route) } else { route };
        dom::set_text(&dom::append(&item, "span", ""), &route);
    }
    let text = match (members.len(), status["ring"]["rotation_ms"].as_f64()) {
        (..=1, _) => tr!("xray-one-relay"),
        (count, Some(millis)) => tr!("xray-token", count, millis = format!("{millis:.1}")),
        (count, None) => tr!("xray-relay-count", count),
    };
    dom::set_text(&UI.xray_ring, &text);
}
