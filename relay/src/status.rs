//! What `api/status` and `quadboard status` report. Scripts read it, so fields are only ever added.

pub use crate::storage::Loss;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub name: String,
    pub version: String,
    /// `keeper` or `edge`.
    pub role: String,
    pub browsers: usize,
    pub boards_open: usize,
    pub cells_held: usize,
    /// Those cells, by which relays have viewers in them.
    pub custody: Vec<Custody>,
    pub objects_in_memory: usize,
    pub unsaved_edits: usize,
    /// False while it may be missing edits that others in its cluster have.
    pub reconciled: bool,
    /// Why it can't save, if it can't.
    pub trouble: Option<String>,
    /// `current`; `partial` if it serves but may lack something; or `behind` if it serves nothing.
    pub standing: String,
    /// Why it isn't current.
    pub standing_cause: Option<String>,
    /// What it has found wrong with its database, until that is rebuilt.
    pub damage: Option<String>,
    /// What damage has destroyed, and no other keeper has supplied.
    pub losses: Vec<Loss>,
    /// Keepers that don't count as a copy, and purged content that can't be erased.
    pub warnings: Vec<String>,
    /// Running totals since it started.
    pub mends: u64,
    pub edits: u64,
    pub live_updates: u64,
    pub live_updates_from_other_relays: u64,
    pub entries_caught_up: u64,
    pub bytes_fed_to_edges: u64,
    pub ring: Ring,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ring {
    pub members: Vec<Member>,
    /// How long the token takes to go round, unless this relay is alone.
    pub rotation_ms: Option<f64>,
    /// Running totals since it started.
    pub retransmits: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub transfer_bytes_received: u64,
    /// Those under another key, forged, replayed or malformed.
    pub rejected_datagrams: u64,
    /// What is wrong with the network just now, each with its remedy.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    pub name: String,
    pub role: String,
    /// `self`, `multicast`, `forwarded` or `unicast`.
    pub route: String,
    pub public_url: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Custody {
    pub cells: usize,
    /// The first is the leader.
    pub holders: Vec<String>,
}

impl Status {
    /// Why it isn't serving and saving as it should.
    pub fn fault(&self) -> Option<&str> {
        self.trouble.as_deref().or(self.standing_cause.as_deref())
    }

    /// All else that an admin should know, a sentence each.
    pub fn notices(&self) -> Vec<String> {
        let damage = self.damage.iter().map(|cause| format!("its database is damaged: {cause}."));
        let losses = self.losses.iter().map(|loss| format!("lost to damage, from {loss}."));
        let others = self.warnings.iter().chain(&self.ring.warnings).cloned();
        damage.chain(losses).chain(others).collect()
    }
}

pub fn role(is_edge: bool) -> String {
    if is_edge { "edge" } else { "keeper" }.into()
}
