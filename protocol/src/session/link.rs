//! Links: `BASE/b/BOARD#key=KEY&at=X,Y,ZOOM`. The key is in the fragment, so it reaches no log.

use crate::board::{BoardId, Key};
use crate::wire::Malformed;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// What a link lets its holder do. Each role includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    View,
    Edit,
    Owner,
}

/// The keys that someone may pass on: their own, and the weaker ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    pub owner: Option<Key>,
    pub edit: Option<Key>,
    pub view: Option<Key>,
}

/// The board point at the window's centre, and CSS pixels per board unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub x: f64,
    pub y: f64,
    pub zoom: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The relay's address, without a closing slash.
    pub base: String,
    pub board: BoardId,
    pub key: Key,
    pub at: Option<View>,
}

impl Link {
    pub fn new(base: &str, board: BoardId, key: Key) -> Self {
        Self { base: base.trim_end_matches('/').to_owned(), board, key, at: None }
    }
}

impl FromStr for Link {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let (address, fragment) =
            text.trim().split_once('#').ok_or("the link has no #key= part")?;
        // Mail and chat programs add tracking queries.
        let address = address.split_once('?').map_or(address, |(path, _)| path);
        let (base, board) = address.rsplit_once("/b/").ok_or("the link has no /b/BOARD part")?;
        let field = |name| fragment.split('&').find_map(|field| field.strip_prefix(name));
        let key = field("key=").ok_or("the link has no #key= part")?;
        Ok(Self {
            base: base.to_owned(),
            board: board.trim_end_matches('/').parse()?,
            key: key.parse().map_err(|_| "the link's key is cut short or mistyped")?,
            at: field("at=").and_then(View::parse),
        })
    }
}

impl View {
    /// Reads `X,Y,ZOOM`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.replace("%2C", ",");
        let mut numbers = text.split(',').map(|n| n.parse::<f64>().ok().filter(|n| n.is_finite()));
        let (x, y, zoom) = (numbers.next()??, numbers.next()??, numbers.next()??);
        (zoom > 0.0).then_some(Self { x, y, zoom })
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/b/{}#key={}", self.base, self.board, self.key)?;
        match self.at {
            Some(View { x, y, zoom }) => write!(f, "&at={x:.2},{y:.2},{}", zoom as f32),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_survives_being_pasted_around() {
        let mut link = Link::new("http://lab:8080/b/sub/", BoardId([7; 12]), Key([9; 16]));
        link.at = Some(View { x: -1e9, y: 2.5, zoom: 0.25 });
        let text = link.to_string();
        let mangled = format!(" {}\r\n", text.replace('#', "/?utm=x#").replace(',', "%2C"));
        assert_eq!(text.parse(), Ok(link.clone()));
        assert_eq!(mangled.parse(), Ok(link));
    }

    #[test]
    fn a_broken_link_says_which_part() {
        let text = Link::new("http://lab", BoardId([7; 12]), Key([9; 16])).to_string();
        let cause = |text: &str| text.parse::<Link>().unwrap_err().0;
        assert!(cause(&text[..text.len() - 3]).contains("cut short"));
        assert!(cause(text.split('#').next().unwrap()).contains("#key="));
    }
}
