//! The web or mail address that an object may carry.

use super::{Context, Editor, Request};
use protocol::board::{Change, Hyperlink};
use protocol::session::Client;

const MAX_BYTES: usize = 8192;
const OTHER_SCHEME: &str = "A link must start with https://, http:// or mailto:";

fn may_open(address: &str) -> bool {
    let lower = address.to_ascii_lowercase();
    Hyperlink::SCHEMES.iter().any(|scheme| lower.starts_with(scheme))
}

/// What was typed as an address, with the scheme that people leave out. Nothing means no link.
pub fn address_from(typed: &str) -> Result<String, &'static str> {
    let typed = typed.trim();
    let host = typed.split(['/', '?', '#']).next().unwrap_or_default();
    let has_port = |(_, port): (_, &str)| port.parse::<u16>().is_ok();
    match typed {
        _ if typed.len() > MAX_BYTES => Err("A link can be 8 kB long at most."),
        _ if typed.is_empty() || may_open(typed) => Ok(typed.into()),
        _ if !host.contains('.') || host.contains(' ') => Err(OTHER_SCHEME),
        _ if !host.split_once(':').is_none_or(has_port) => Err(OTHER_SCHEME),
        _ => Ok([if host.contains('@') { "mailto:" } else { "https://" }, typed].concat()),
    }
}

impl Editor {
    pub(super) fn link(&self, client: &Client) -> Option<String> {
        let [id] = self.selection.ids[..] else { return None };
        Some(client.object(id)?.get::<Hyperlink>()?.0)
    }
}

impl Context<'_> {
    pub fn open_link(&mut self) {
        match self.editor.link(self.client).as_deref().map(str::trim) {
            Some(address) if may_open(address) => self.request(Request::OpenLink(address.into())),
            _ => self
                .notice("Only links that start with https://, http:// or mailto: can be opened."),
        }
    }

    pub fn set_link(&mut self, address: String) {
        let change = Change::new(self.editor.selection.ids[0]);
        self.commit(vec![match address.is_empty() {
            true => change.clear::<Hyperlink>(),
            false => change.set(&Hyperlink(address)),
        }]);
    }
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
