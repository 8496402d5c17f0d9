//! The cluster as our relay sees it: the members of its ring, its route to each, and the token.

use crate::app::Board;
use crate::browser::{dom, elements, http};
use catalogue::tr;
use js_sys::{Array, JSON, Reflect};
use wasm_bindgen::JsValue;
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
    spawn_local(async move { show(fetch_status(&url).await.ok().as_ref()) });
}

async fn fetch_status(relay: &str) -> Result<JsValue, http::Failure> {
    let response = http::Request::new("GET", "api/status").send_to(relay).await?;
    Ok(JSON::parse(&response.text().await?)?)
}

fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

fn show(status: Option<&JsValue>) {
    dom::clear(&UI.xray_relays);
    let Some(status) = status else {
        return dom::set_text(&UI.xray_ring, &tr!("xray-no-relay"));
    };
    let ring = field(status, "ring");
    let members = Some(field(&ring, "members")).filter(JsValue::is_array);
    let members = members.map_or_else(Array::new, |members| Array::from(&members));
    for member in members.iter() {
        let text = |name| field(&member, name).as_string().unwrap_or_default();
        let is_own = text("route") == "self";
        let item = dom::append(&UI.xray_relays, "li", if is_own { "own" } else { "" });
        dom::set_text(&item, &text("name"));
        let route = if is_own { tr!("xray-your-relay") } else { text("route") };
        let route = if text("role") == "edge" { tr!("xray-edge-route", route) } else { route };
        dom::set_text(&dom::append(&item, "span", ""), &route);
    }
    let text = match (members.length(), field(&ring, "rotation_ms").as_f64()) {
        (..=1, _) => tr!("xray-one-relay"),
        (count, Some(millis)) => tr!("xray-token", count, millis = format!("{millis:.1}")),
        (count, None) => tr!("xray-relay-count", count),
    };
    dom::set_text(&UI.xray_ring, &text);
}
