//! The cluster as our relay sees it: the members of its ring, its route to each, and the token.

use crate::app::Board;
use crate::browser::{dom, elements, http, leak};
use catalogue::tr;
use kurbo::Vec2;
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::f64::consts::TAU;
use wasm_bindgen_futures::spawn_local;

elements! { xray_news, xray_relay_template: Template, xray_relays, xray_ring }

/// More names than this don't fit round the drawn ring, and are listed.
const MAX_ON_RING: usize = 4;

#[derive(Default)]
pub struct Relays {
    is_fetching: Cell<bool>,
    /// The members' names at the last answer.
    names: RefCell<Vec<String>>,
}

pub fn mount() -> &'static Relays {
    UI.look_up();
    leak(Relays::default())
}

fn text<'a>(member: &'a Value, field: &str) -> &'a str {
    member[field].as_str().unwrap_or_default()
}

impl Relays {
    pub fn update(&'static self, board: &Board) {
        if board.client.seat().is_none() {
            return self.show(None);
        }
        if !self.is_fetching.replace(true) {
            let url = board.relay_url("");
            spawn_local(async move {
                self.show(fetch_status(&url).await);
                self.is_fetching.set(false);
            });
        }
    }

    /// What happens while nobody looks is no news.
    pub fn forget(&self) {
        self.names.take();
        dom::set_message(&UI.xray_news, None);
    }

    fn show(&self, status: Option<Value>) {
        dom::set_shown(&UI.xray_relays, status.is_some());
        let Some(status) = status else {
            dom::set_message(&UI.xray_news, None);
            return dom::set_text(&UI.xray_ring, &tr!("xray-no-relay"));
        };
        let members = status["ring"]["members"].as_array().map_or(&[][..], Vec::as_slice);
        draw_ring(members);
        self.tell_news(members.iter().map(|member| text(member, "name").to_owned()).collect());
        let summary = match (members.len(), status["ring"]["rotation_ms"].as_f64()) {
            (..=1, _) => tr!("xray-one-relay"),
            (count, Some(millis)) => tr!("xray-token", count, millis = format!("{millis:.1}")),
            (count, None) => tr!("xray-relay-count", count),
        };
        dom::set_text(&UI.xray_ring, &summary);
    }

    /// Says who has left or joined, where it shows even with the details folded.
    fn tell_news(&self, names: Vec<String>) {
        let (before, count) = (self.names.replace(names.clone()), names.len());
        let left = before.iter().find(|name| !names.contains(name));
        let joined = names.iter().find(|name| !before.is_empty() && !before.contains(name));
        let news = match (left, joined) {
            (Some(name), _) => tr!("xray-relay-left", name, count),
            (_, Some(name)) => tr!("xray-relay-joined", name, count),
            _ => return,
        };
        dom::set_message(&UI.xray_news, Some(&news));
    }
}

async fn fetch_status(relay: &str) -> Option<Value> {
    let request = http::Request::new("GET", "api/status");
    let response = request.send_until(relay, &|quiet_ms| quiet_ms > 3000.0).await.ok()?;
    serde_json::from_str(&response.text().await.ok()?).ok()
}

fn draw_ring(members: &[Value]) {
    dom::set_class(&UI.xray_relays, "ring", (2..=MAX_ON_RING).contains(&members.len()));
    let rows = dom::rows(&UI.xray_relays, &UI.xray_relay_template, members.len());
    for (index, (row, member)) in rows.iter().zip(members).enumerate() {
        let is_own = text(member, "route") == "self";
        let route = if is_own { tr!("xray-your-relay") } else { text(member, "route").into() };
        let is_edge = text(member, "role") == "edge";
        let route = if is_edge { tr!("xray-edge-route", route) } else { route };
        dom::set_class(row, "own", is_own);
        dom::set_text(&dom::find(row, "b"), text(member, "name"));
        dom::set_text(&dom::find(row, "span"), &route);
        let at = Vec2::from_angle(TAU * (index as f64 / members.len() as f64 - 0.25)) * 50.0;
        dom::set_style(row, "--x", &format!("{:.1}%", 50.0 + at.x));
        dom::set_style(row, "--y", &format!("{:.1}%", 50.0 + at.y));
    }
}
