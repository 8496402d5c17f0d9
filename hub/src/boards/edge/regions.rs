//! The regions that an edge holds: how it comes by each, checks it, and lets it go.

use crate::boards::ledger::Ledger;
use crate::context::Context;
use crate::effect::{Effect, RegionNews};
use crate::limits::MAX_REGION_BYTES;
use crate::messages::edge::{EdgeMessage, Request};
use crate::store::{Store, Summary};
use protocol::board::{BoardId, Millis};
use protocol::region::Region;
use protocol::ring::MemberId;
use std::collections::BTreeMap;

const COPY_TIMEOUT_MS: u64 = 1000;

/// A region of one board.
pub type RegionKey = (BoardId, Region);
/// The regions that sessions here need, and whether they need the objects or only the size.
pub type Needed = BTreeMap<RegionKey, bool>;

#[derive(Clone, Copy, Default)]
struct Followed {
    /// As the keeper last gave it.
    size: Option<Summary>,
    state: State,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// Only its size is followed, which is all that a tile needs.
    #[default]
    Sized,
    Copying {
        leader: MemberId,
        since: Millis,
    },
    /// It may lack edits: the keeper has yet to compare it, or there is no keeper.
    Stale,
    Complete,
}

#[derive(Default)]
pub struct Regions {
    followed: BTreeMap<RegionKey, Followed>,
    /// For the keeper, at the next sweep.
    pub requests: Vec<Request>,
}

impl Regions {
    fn follow(&mut self, key @ (board, region): RegionKey) -> &mut Followed {
        self.followed.entry(key).or_insert_with(|| {
            self.requests.push(Request::Follow { board, region, have: None });
            Followed::default()
        })
    }

    fn state(&self, key: RegionKey) -> State {
        self.followed.get(&key).map(|it| it.state).unwrap_or_default()
    }

    pub fn is_complete(&self, key: RegionKey) -> bool {
        self.state(key) == State::Complete
    }

    pub fn complete(&self) -> impl Iterator<Item = RegionKey> {
        self.followed.keys().copied().filter(|&key| self.is_complete(key))
    }

    pub fn needs_objects(&self, key: RegionKey) -> bool {
        self.state(key) != State::Sized
    }

    pub fn is_copying_from(&self, key: RegionKey, from: MemberId) -> bool {
        matches!(self.state(key), State::Copying { leader, .. } if leader == from)
    }

    /// The keeper's totals for a region, if this edge's own objects may not add up to them.
    pub fn size_at_keeper(&self, key: RegionKey) -> Option<Summary> {
        self.followed.get(&key).filter(|it| it.state != State::Complete)?.size
    }

    /// Sends for a region's size, and says whether it has come.
    pub fn fetch_size(&mut self, key: RegionKey) -> bool {
        self.follow(key).size.is_some()
    }

    /// Sends for a region's objects, and says whether there is nothing more to wait for.
    pub fn fetch_objects(
        &mut self,
        cx: &mut Context,
        ledger: &Ledger<impl Store>,
        key @ (board, region): RegionKey,
        has_keeper: bool,
    ) -> bool {
        let Followed { size, state } = *self.follow(key);
        if state == State::Sized {
            let worth_copying =
                size.is_none_or(|size| (1..=MAX_REGION_BYTES).contains(&size.bytes));
            match cx.cluster.leader_of(board, region).filter(|_| worth_copying) {
                Some(leader) => {
                    self.follow(key).state = State::Copying { leader, since: cx.now.wall };
                    let copy = EdgeMessage::Copy { of: Some(key), after: None };
                    cx.cluster.queue.transfer_edge(leader, copy);
                }
                None => self.compare(ledger, key),
            }
        }
        match self.state(key) {
            _ if size.is_some_and(|size| size.bytes > MAX_REGION_BYTES) => true,
            State::Sized | State::Copying { .. } => false,
            State::Stale => !has_keeper,
            State::Complete => true,
        }
    }

    /// Has the keeper send whatever differs from what is held of a region, and then every change.
    pub fn compare(&mut self, ledger: &Ledger<impl Store>, key @ (board, region): RegionKey) {
        self.follow(key).state = State::Stale;
        let held = ledger.unwritten_in(board, region);
        let have = Some(held.map(|object| (object.id(), object.fingerprint())).collect());
        self.requests.push(Request::Follow { board, region, have });
    }

    /// A region can come to differ from the keeper's without a word from it: an entry can move an
    /// object here that the keeper knows to be deleted, and a copy can overlap it.
    pub fn compare_differing(&mut self, ledger: &mut Ledger<impl Store>) {
        for key @ (board, region) in Vec::from_iter(self.complete()) {
            let size = self.followed[&key].size;
            if size.is_some_and(|size| ledger.summary(board, region) != Ok(size)) {
                self.compare(ledger, key);
            }
        }
    }

    pub fn handle_size(&mut self, cx: &mut Context, key: RegionKey, size: Summary) {
        if self.followed.get_mut(&key).is_some_and(|it| it.size.replace(size) != Some(size)) {
            report(cx, key, RegionNews::Resized);
        }
    }

    pub fn handle_complete(&mut self, cx: &mut Context, key: RegionKey) {
        if self.state(key) == State::Stale {
            self.follow(key).state = State::Complete;
            report(cx, key, RegionNews::Complete);
        }
    }

    /// A feed has ended or begun, so nothing is known to be complete.
    pub fn follow_afresh(&mut self, cx: &mut Context, ledger: &Ledger<impl Store>) {
        self.requests.clear();
        for (key, before) in std::mem::take(&mut self.followed) {
            if before.state == State::Sized {
                self.follow(key).size = before.size;
            } else {
                self.compare(ledger, key);
                report(cx, key, RegionNews::Stale);
            }
        }
    }

    /// Stops following what isn't needed, and gives up on copies that haven't come. Returns whether
    /// there are objects to let go of.
    pub fn prune(&mut self, cx: &Context, ledger: &Ledger<impl Store>, needed: &Needed) -> bool {
        let mut has_dropped = false;
        for key @ (board, region) in Vec::from_iter(self.followed.keys().copied()) {
            match (needed.get(&key), self.state(key)) {
                (None, _) => {
                    has_dropped = true;
                    self.followed.remove(&key);
                    self.requests.push(Request::Unfollow { board, region });
                }
                (Some(false), State::Stale | State::Complete) => {
                    has_dropped = true;
                    self.follow(key).state = State::Sized;
                    self.requests.push(Request::Follow { board, region, have: None });
                }
                (_, State::Copying { since, .. }) if cx.now.since(since) >= COPY_TIMEOUT_MS => {
                    self.compare(ledger, key);
                }
                _ => {}
            }
        }
        has_dropped
    }
}

fn report(cx: &mut Context, (board, region): RegionKey, news: RegionNews) {
    cx.effects.push_back(Effect::Region { board, region, news });
}
