//! What every part is handed, beside its own state.

use crate::cluster::Cluster;
use crate::effect::Effect;
use crate::limits::Limits;
use crate::outbox::Outboxes;
use crate::stats::Stats;
use crate::time::Now;
use std::collections::VecDeque;

pub struct Context {
    pub now: Now,
    pub limits: Limits,
    /// The way to the other relays.
    pub cluster: Cluster,
    /// The way to the browsers.
    pub outboxes: Outboxes,
    /// The way to the parts above. It is empty whenever the hub has returned.
    pub effects: VecDeque<Effect>,
    /// Only the running totals are kept here.
    pub stats: Stats,
}
