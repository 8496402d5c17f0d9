//! What is measured: a server, spoken to plainly or over TLS.

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum System {
    Ours,
    Yjs,
    Tldraw,
    /// A loop that does nothing but write our bytes.
    Bare,
}

impl System {
    pub const ALL: [Self; 4] = [Self::Ours, Self::Yjs, Self::Tldraw, Self::Bare];
    pub const PEERS: [Self; 2] = [Self::Yjs, Self::Tldraw];

    pub fn name(self) -> &'static str {
        ["ours", "yjs", "tldraw", "bare"][self as usize]
    }

    pub const fn plain(self) -> Side {
        Side { system: self, tls: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side {
    pub system: System,
    pub tls: bool,
}

impl Side {
    /// Ours and the peers, without TLS.
    pub const USUAL: [Self; 3] =
        [System::Ours.plain(), System::Yjs.plain(), System::Tldraw.plain()];

    pub fn all() -> Vec<Self> {
        [false, true].map(|tls| System::ALL.map(|system| Self { system, tls })).concat()
    }

    pub fn name(self) -> String {
        format!("{}{}", self.system.name(), if self.tls { "-tls" } else { "" })
    }
}

impl std::str::FromStr for Side {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().into_iter().find(|side| side.name() == name).with_context(|| {
            format!("the sides are ours, yjs, tldraw and bare, with or without -tls; not {name}")
        })
    }
}
