//! The regions that an edge holds: how it comes by each, checks it, and lets it go.

use super::Edge;
use super::message::{EdgeMessage, Request};
use crate::room::regions_holding;
use crate::watch::{Chore, Mode, OVERGROWN};
use crate::{ConnectionId, Hub, MemberId, Store, Stored, Summary};
use protocol::board::{BoardId, Millis, Object};
use protocol::region::Region;
use protocol::session::ToClient;
use std::collections::BTreeMap;

const COPY_TIMEOUT_MS: u64 = 1000;
/// About 400 kB.
const RECORDS_PER_COPY: usize = 4000;
const TIDY_INTERVAL_MS: u64 = 1000;

#[derive(Default)]
pub struct Held {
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

impl Held {
    pub fn is_complete(&self) -> bool {
        self.state == State::Complete
    }
}

impl Edge {
    fn request(&mut self, request: Request) {
        if let Some(upstream) = &mut self.upstream {
            upstream.requests.push(request);
        }
    }

    fn held(&mut self, board: BoardId, region: Region) -> &mut Held {
        if !self.regions.contains_key(&(board, region)) {
            self.request(Request::Follow { board, region, have: None });
        }
        self.regions.entry((board, region)).or_default()
    }

    fn state(&self, board: BoardId, region: Region) -> State {
        self.regions.get(&(board, region)).map(|held| held.state).unwrap_or_default()
    }
}

impl<S: Store> Hub<S> {
    /// A region's totals, also where an edge doesn't hold its objects.
    pub(crate) fn size_of(&mut self, board: BoardId, region: Region) -> Stored<Summary> {
        let held = self.edge.as_ref().and_then(|edge| edge.regions.get(&(board, region)));
        let size = held.filter(|held| held.state != State::Complete).and_then(|held| held.size);
        size.map_or_else(|| self.ledger.summary(board, region), Ok)
    }

    pub(crate) fn holds_complete(&self, board: BoardId, region: Region) -> bool {
        self.edge.as_ref().is_none_or(|edge| edge.state(board, region) == State::Complete)
    }

    /// Sends for whatever a guest's chores need, and says whether the first can be done.
    pub(crate) fn next_chore_is_ready(&mut self, id: ConnectionId) -> bool {
        let (Some(edge), Some(guest)) = (&mut self.edge, self.guests.get(&id)) else { return true };
        let (board, has_keeper) = (guest.board, edge.upstream.is_some());
        let objects_needed = |chore: &Chore| match chore {
            Chore::Join { region, whole: true, .. } | Chore::Compare { region, .. } => {
                Some(*region)
            }
            _ => None,
        };
        let unsent_for = |region: &Region| edge.state(board, *region) == State::Sized;
        let wanted: Vec<_> =
            guest.chores.iter().filter_map(objects_needed).filter(unsent_for).collect();
        let first = guest.chores.front().and_then(objects_needed);
        let mut ready = true;
        if let Some(Chore::Plan { .. }) = guest.chores.front() {
            for &region in guest.regions.keys() {
                ready &= edge.held(board, region).size.is_some() || !has_keeper;
            }
        }
        wanted.into_iter().for_each(|region| self.fetch(board, region));

        let edge = self.edge.as_mut().expect("it was there a moment ago");
        if let Some(held) = first.map(|region| edge.held(board, region)) {
            ready = match held.state {
                _ if held.size.is_some_and(|size| size.bytes > OVERGROWN) => true,
                State::Sized | State::Copying { .. } => false,
                State::Stale => !has_keeper,
                State::Complete => true,
            };
        }
        edge.waiting.extend((!ready).then_some(id));
        ready
    }

    fn fetch(&mut self, board: BoardId, region: Region) {
        let held = self.edge.as_mut().expect("only an edge fetches").held(board, region);
        let worth_copying = held.size.is_none_or(|size| (1..=OVERGROWN).contains(&size.bytes));
        match self.cluster.leader_of(board, region).filter(|_| worth_copying) {
            Some(leader) => {
                held.state = State::Copying { leader, since: self.now };
                self.cluster.transfer_edge_message(
                    leader,
                    EdgeMessage::Copy { of: Some((board, region)), after: None },
                );
            }
            None => self.follow_whole(board, region),
        }
    }

    fn follow_whole(&mut self, board: BoardId, region: Region) {
        let edge = self.edge.as_mut().expect("only an edge follows");
        edge.held(board, region).state = State::Stale;
        let held = self.ledger.unwritten_in(board, region);
        let have = Some(held.map(|object| (object.id(), object.fingerprint())).collect());
        edge.request(Request::Follow { board, region, have });
    }

    pub(super) fn send_copy(
        &mut self,
        to: MemberId,
        of: Option<(BoardId, Region)>,
        after: Option<BoardId>,
    ) {
        let mut through = None;
        let objects = match of {
            Some((board, region)) => {
                self.ledger.unwritten_in(board, region).map(|o| (board, o.clone())).collect()
            }
            None if self.edge.as_ref().is_some_and(|edge| edge.has_records) => {
                let mut records: Vec<(BoardId, Object)> = Vec::new();
                let later = self.ledger.held_objects().filter(|&(board, _)| Some(board) > after);
                for (board, record) in later.filter(|(_, object)| object.id().is_record()) {
                    // A board's records go together, or a grant could come without its purge.
                    let last = records.last().map(|(board, _)| *board);
                    if records.len() >= RECORDS_PER_COPY && last != Some(board) {
                        through = last;
                        break;
                    }
                    records.push((board, record.clone()));
                }
                records
            }
            None => return,
        };
        if let Ok(revoked) = self.revocations(of.map(|(board, _)| board)) {
            let copied = EdgeMessage::Copied { of, objects, through, revoked: Some(revoked) };
            self.cluster.transfer_edge_message(to, copied);
        }
    }

    pub(super) fn handle_copy(
        &mut self,
        from: MemberId,
        of: Option<(BoardId, Region)>,
        objects: Vec<(BoardId, Object)>,
        through: Option<BoardId>,
    ) {
        let Some(edge) = &mut self.edge else { return };
        match of.map(|(board, region)| edge.state(board, region)) {
            None if through.is_none() => edge.has_records = true,
            None if through > edge.copied_through => {
                edge.copied_through = through;
                self.cluster.transfer_edge_message(from, EdgeMessage::Copy { of, after: through });
            }
            None => return,
            Some(State::Copying { leader, .. }) if leader == from => {
                self.counters.regions_copied_from_edges += 1;
            }
            Some(_) => return,
        }
        for (board, object) in objects {
            // Where regions overlap, ours may be the newer copy.
            let held = self.ledger.object(board, object.id()).ok().flatten();
            self.adopt(
                board,
                held.map_or_else(|| object.clone(), |held| held.merge(&object).object),
            );
        }
        if let Some((board, region)) = of {
            self.follow_whole(board, region);
        }
        self.check_complete_regions();
        self.wake_waiting();
    }

    /// A region can come to differ from the keeper's without a word from it: an entry can move an
    /// object here that the keeper knows to be deleted, and a copy can overlap it.
    pub(crate) fn check_complete_regions(&mut self) {
        let Some(edge) = self.edge.as_ref().filter(|edge| edge.ahead.is_empty()) else { return };
        let mut differing = Vec::new();
        for (&(board, region), held) in &edge.regions {
            let differs = |size: Summary| self.ledger.summary(board, region) != Ok(size);
            if held.state == State::Complete && held.size.is_some_and(differs) {
                differing.push((board, region));
            }
        }
        differing.into_iter().for_each(|(board, region)| self.follow_whole(board, region));
    }

    pub(super) fn handle_size(&mut self, board: BoardId, region: Region, summary: Summary) {
        let edge = self.edge.as_mut().expect("only an edge has a feed");
        let Some(held) = edge.regions.get_mut(&(board, region)) else { return };
        if held.size.replace(summary) != Some(summary)
            && let Some(room) =
                self.rooms.get_mut(&board).filter(|r| r.channels.contains_key(&region))
        {
            room.redrawn.insert(region);
            self.tile_if_overgrown(board, region);
        }
    }

    pub(super) fn handle_complete(&mut self, board: BoardId, region: Region) {
        let edge = self.edge.as_mut().expect("only an edge has a feed");
        if edge.state(board, region) == State::Stale {
            edge.held(board, region).state = State::Complete;
            self.tell_whole_viewers(board, region, &ToClient::Differs { region });
        }
    }

    fn tell_whole_viewers(&mut self, board: BoardId, region: Region, message: &ToClient) {
        let channel = self.rooms.get(&board).and_then(|room| room.channels.get(&region));
        for &id in channel.iter().flat_map(|channel| &channel.whole) {
            self.outboxes.send(id, message);
        }
    }

    /// The feed has ended or begun, so nothing is known to be complete.
    pub(super) fn follow_all_afresh(&mut self) {
        let edge = self.edge.as_mut().expect("only an edge follows");
        for ((board, region), held) in std::mem::take(&mut edge.regions) {
            if held.state == State::Sized {
                self.edge.as_mut().expect("it still is one").held(board, region).size = held.size;
            } else {
                self.follow_whole(board, region);
                self.tell_whole_viewers(board, region, &ToClient::Partial { region });
            }
        }
        self.wake_waiting();
    }

    pub(super) fn tidy_regions(&mut self) {
        let due = |edge: &&mut Box<Edge>| self.now.abs_diff(edge.tidied_at) >= TIDY_INTERVAL_MS;
        let Some(edge) = self.edge.as_mut().filter(due) else { return };
        edge.tidied_at = self.now;

        // Whether anyone needs each region's objects, or only its size.
        let mut needed = BTreeMap::<_, bool>::new();
        for guest in self.guests.values() {
            let compared =
                guest.chores.iter().filter_map(Chore::region).map(|region| (region, true));
            let watched =
                guest.regions.iter().map(|(&region, &mode)| (region, mode != Mode::Tiled));
            for (region, whole) in watched.chain(compared) {
                *needed.entry((guest.board, region)).or_default() |= whole;
            }
        }
        let mut to_compare = Vec::new();
        for ((board, region), mut held) in std::mem::take(&mut edge.regions) {
            match (needed.get(&(board, region)), held.state) {
                (None, _) => {
                    edge.untidy = true;
                    edge.request(Request::Unfollow { board, region });
                    continue;
                }
                (Some(false), State::Stale | State::Complete) => {
                    (held.state, edge.untidy) = (State::Sized, true);
                    edge.request(Request::Follow { board, region, have: None });
                }
                (_, State::Copying { since, .. })
                    if self.now.abs_diff(since) >= COPY_TIMEOUT_MS =>
                {
                    to_compare.push((board, region));
                }
                _ => {}
            }
            edge.regions.insert((board, region), held);
        }

        if std::mem::take(&mut edge.untidy) {
            let in_use = |board, object: &Object| {
                let mut regions = object.cell().into_iter().flat_map(regions_holding);
                object.id().is_record()
                    || edge.ahead.contains_key(&(board, object.id()))
                    || regions.any(|region| edge.state(board, region) != State::Sized)
            };
            edge.untidy = self.ledger.forget(in_use).is_err();
        }
        to_compare.into_iter().for_each(|(board, region)| self.follow_whole(board, region));
        self.check_complete_regions();
        self.wake_waiting();
    }
}
