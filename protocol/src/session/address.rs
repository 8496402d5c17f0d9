//! A board's address, which unlike a [`Link`] need not hold a key: `BASE/b/BOARD#at=X,Y,ZOOM`.
//!
//! One without a key grants nothing, so it may be stored in an object or shown to a room.

use super::{Link, View};
use crate::board::{BoardId, Key};
use std::fmt;

/// Lets `Link` read and write the rest of an address.
const STAND_IN: Key = Key([0; 16]);

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub base: String,
    pub board: BoardId,
    pub key: Option<Key>,
    pub at: Option<View>,
}

impl Address {
    /// A key that is cut short or mistyped counts as none.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, fragment) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
        let Link { base, board, at, .. } =
            format!("{path}#key={STAND_IN}&{fragment}").parse().ok()?;
        Some(Self { base, board, key: text.parse().ok().map(|link: Link| link.key), at })
    }

    pub fn with_key(self, key: Key) -> Link {
        Link { base: self.base, board: self.board, key, at: self.at }
    }

    pub fn without_key(self) -> Self {
        Self { key: None, ..self }
    }
}

impl From<Link> for Address {
    fn from(Link { base, board, key, at }: Link) -> Self {
        Self { base, board, key: Some(key), at }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let link = self.clone().with_key(self.key.unwrap_or(STAND_IN)).to_string();
        match link.split_once(&format!("#key={STAND_IN}")).filter(|_| self.key.is_none()) {
            Some((path, place)) => write!(f, "{path}{}", place.replacen('&', "#", 1)),
            None => f.write_str(&link),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_reads_back_with_or_without_its_key_and_its_place() {
        for key in [None, Some(Key([9; 16]))] {
            for at in [None, Some(View { x: -1.5, y: 2.0, zoom: 0.25 })] {
                let address =
                    Address { base: "http://lab/b".into(), board: BoardId([7; 12]), key, at };
                assert_eq!(address.to_string().contains("key"), key.is_some());
                assert_eq!(Address::parse(&address.to_string()), Some(address));
            }
        }
        assert_eq!(Address::parse("https://example.org/b/notes#key=1"), None);
    }
}
