//! The web or mail address that an object may carry.
//!
//! One that leads to this board is stored without its key, and is followed by moving the camera.

use crate::context::Context;
use crate::scene::Scene;
use crate::{Command, Request, navigate};
use catalogue::tr;
use client::Client;
use drawing::text::TextBox;
use kurbo::Point;
use protocol::board::{Change, Hyperlink, Object, Text, markup};
use protocol::session::{Address, View};

const MAX_BYTES: usize = 8192;

fn may_open(address: &str) -> bool {
    let lower = address.to_ascii_lowercase();
    Hyperlink::SCHEMES.iter().any(|scheme| lower.starts_with(scheme))
}

/// What was typed as an address, with the scheme that people leave out. Nothing means no link.
pub fn address_from(typed: &str) -> Result<String, String> {
    let typed = typed.trim();
    let host = typed.split(['/', '?', '#']).next().unwrap_or_default();
    let has_port = |(_, port): (_, &str)| port.parse::<u16>().is_ok();
    match typed {
        _ if typed.len() > MAX_BYTES => Err(tr!("link-too-long", most = MAX_BYTES / 1024)),
        _ if typed.is_empty() || may_open(typed) => Ok(typed.into()),
        _ if !host.contains('.') || host.contains(' ') => Err(tr!("link-other-scheme")),
        _ if !host.split_once(':').is_none_or(has_port) => Err(tr!("link-other-scheme")),
        _ => Ok([if host.contains('@') { "mailto:" } else { "https://" }, typed].concat()),
    }
}

/// The place that an address names on this board, through whichever relay.
fn place_in(client: &Client, address: &str) -> Option<Address> {
    Some(Address::parse(address).filter(|to| to.board == client.config().board)?.without_key())
}

/// A text's source, with no key to this board behind the words of a link, where nobody would see it.
pub fn without_own_keys(client: &Client, source: String) -> String {
    let keyless = |address: &str| {
        Some(place_in(client, address).filter(|_| address.contains("key="))?.to_string())
    };
    if source.contains("key=") { markup::with_addresses(&source, keyless) } else { source }
}

/// A new object, with no key to this board in its links.
pub fn without_own_key(client: &Client, mut change: Change) -> Change {
    if let Some(text) = change.get::<Text>().filter(|text| text.is_markup) {
        change = change.set(&Text { content: without_own_keys(client, text.content), ..text });
    }
    match change.get().and_then(|Hyperlink(address)| place_in(client, &address)) {
        Some(place) => change.set(&Hyperlink(place.to_string())),
        None => change,
    }
}

/// What is shown under an object that has a link. A room may be reading it.
pub fn caption(client: &Client, address: &str) -> String {
    match Address::parse(address) {
        Some(to) if to.board == client.config().board => tr!("link-on-this-board"),
        Some(to) => tr!("link-to-another-board", address = to.base),
        None => address.into(),
    }
}

/// The link of the one selected object.
pub fn selected(scene: Scene) -> Option<String> {
    let [id] = scene.selection.ids[..] else { return None };
    let Hyperlink(address) = scene.client.object(id)?.get()?;
    Some(place_in(scene.client, &address).map_or(address, |place| place.to_string()))
}

/// What Open link opens: the one selected object's link, or else the first in its text.
pub fn to_open(scene: Scene) -> Option<String> {
    let [id] = scene.selection.ids[..] else { return None };
    selected(scene).or_else(|| {
        let text = scene.client.object(id)?.get::<Text>().filter(|text| text.is_markup)?;
        let mut spans = markup::parse(&text.content).into_iter().flat_map(|it| it.spans);
        Some(text.content[spans.find_map(|span| span.link)?].into())
    })
}

/// The address behind the words at a point of the board.
pub fn in_text_at(scene: Scene, object: &Object, at: Point) -> Option<String> {
    TextBox::of(object, scene.measure)?.link_at(at)
}

pub fn open(cx: &mut Context) {
    if let Some(address) = to_open(cx.scene()) {
        follow(cx, &address);
    }
}

pub fn follow(cx: &mut Context, address: &str) {
    match place_in(cx.client, address).map(|place| place.at) {
        Some(Some(View { x, y, zoom })) => {
            navigate::run(cx, &Command::GlideTo { centre: Point::new(x, y), zoom });
        }
        Some(None) => {
            navigate::run(cx, &Command::FitAll);
        }
        None if may_open(address.trim()) => {
            cx.request(Request::OpenLink(address.trim().into()));
        }
        None => cx.notice(tr!("link-not-opened")),
    }
}

/// The owner link may well be on the clipboard, since its maker is asked to copy it.
pub fn without_owner_key(cx: &mut Context, text: String) -> String {
    let links = cx.client.facts().map(|facts| facts.links).unwrap_or_default();
    let [owner, view] = [links.owner, links.view].map(|key| key.map(|key| key.to_string()));
    let Some(owner) = owner.filter(|owner| text.contains(owner)) else { return text };
    cx.notice(tr!("owner-link-pasted"));
    text.replace(&owner, &view.unwrap_or_default())
}

pub fn set(cx: &mut Context, address: String) {
    let change = Change::new(cx.state.selection.ids[0]);
    cx.commit(vec![match address.is_empty() {
        true => change.clear::<Hyperlink>(),
        false => without_own_key(cx.client, change.set(&Hyperlink(address))),
    }]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_taken_as_people_type_it() {
        for (typed, address) in [
            (" HTTP://example.org ", "HTTP://example.org"),
            ("example.org/a:b?c=d@e", "https://example.org/a:b?c=d@e"),
            ("example.org:8080", "https://example.org:8080"),
            ("ann@example.org", "mailto:ann@example.org"),
            ("  ", ""),
        ] {
            assert_eq!(address_from(typed).as_deref(), Ok(address));
        }
        let long = "example.org/".repeat(700);
        for typed in ["javascript:top.close()", "file:///a.txt", "see p. 4", "notes", &long] {
            assert!(address_from(typed).is_err(), "{typed}");
        }
    }
}
