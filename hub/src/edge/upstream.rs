//! An edge's side of its feed from a keeper.

use super::FeedPosition;
use super::feed::{HEARTBEAT_MS, SILENCE_MS};
use super::message::{EdgeMessage, News, Request};
use crate::{ConnectionId, Entry, Holdings, Hub, MemberId, Origin, Records, Store, holdings};
use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::session::{Answer, Query, ToClient};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const NO_KEEPER: &str = "This relay has no disk, and no keeper is in reach to save to.";
const MAX_QUESTIONS: usize = 256;
const REQUESTS_PER_MESSAGE: usize = 256;

#[derive(Default)]
pub struct Upstream {
    pub keeper: MemberId,
    feed: u64,
    ups: u64,
    downs: u64,
    heard_at: Millis,
    sent_at: Millis,
    /// What the last `Up` said of the `Down`s seen and the origins retained.
    told: (u64, Vec<Origin>),
    pub requests: Vec<Request>,
    pub has_records: bool,
    /// Until it has them all, the records of which the keeper has all that this edge has.
    agreed: BTreeSet<(BoardId, ObjectId)>,
    /// What the keeper has on disk, of the origins that this edge retains entries of.
    stored: Holdings,
    /// Guests' questions that the keeper has yet to answer.
    questions: BTreeMap<u64, (ConnectionId, u32)>,
    questions_made: u64,
}

impl Upstream {
    pub(super) fn position(&self) -> FeedPosition {
        FeedPosition { feed: self.feed, downs: self.downs }
    }
}

impl<S: Store> Hub<S> {
    /// Keeps a feed going from some keeper, if there is one, and tells guests if there isn't.
    pub(crate) fn choose_upstream(&mut self) {
        let Some(edge) = &mut self.edge else { return };
        let keepers = self.cluster.keepers();
        let is_lost = |upstream: &mut Upstream| {
            !keepers.contains(&upstream.keeper) || self.now.abs_diff(upstream.heard_at) > SILENCE_MS
        };
        let lost = edge.upstream.take_if(is_lost);
        for (id, number) in lost.iter().flat_map(|lost| lost.questions.values().copied()) {
            self.outboxes.send(id, &ToClient::Answer { number, answer: Answer::Unavailable });
        }
        let starts = edge.upstream.is_none() && !keepers.is_empty();
        if starts {
            // Edges spread over the keepers, and each new feed tries the next.
            edge.feeds_made += 1;
            let turn = self.origin.0.wrapping_add(edge.feeds_made) % keepers.len() as u64;
            edge.upstream = Some(Upstream {
                keeper: keepers[turn as usize],
                feed: edge.feeds_made,
                heard_at: self.now,
                requests: vec![Request::Records],
                ..Upstream::default()
            });
        }
        if edge.upstream.is_none()
            && !edge.has_records
            && let Some(other) = self.cluster.other_edge(self.now / HEARTBEAT_MS)
        {
            self.cluster.transfer_edge_message(
                other,
                EdgeMessage::Copy { of: None, after: edge.copied_through },
            );
        }
        if lost.is_some() || starts {
            self.follow_all_afresh();
        }
        let cut_off = self.cluster.writable_keepers() == 0 && self.cluster.is_settled();
        self.set_trouble(cut_off.then(|| NO_KEEPER.to_owned()));
    }

    pub(crate) fn flush_upstream(&mut self) {
        let Some(upstream) = self.edge.as_mut().and_then(|edge| edge.upstream.as_mut()) else {
            return;
        };
        let news = (upstream.downs, Vec::from_iter(self.ledger.holdings.keys().copied()));
        let quiet_for = self.now.abs_diff(upstream.sent_at);
        if upstream.requests.is_empty() && news == upstream.told && quiet_for < HEARTBEAT_MS {
            return;
        }
        let requests =
            upstream.requests.drain(..upstream.requests.len().min(REQUESTS_PER_MESSAGE)).collect();
        let (seen, origins) = news.clone();
        let up =
            EdgeMessage::Up { feed: upstream.feed, number: upstream.ups, seen, origins, requests };
        (upstream.ups, upstream.told, upstream.sent_at) = (upstream.ups + 1, news, self.now);
        self.cluster.transfer_edge_message(upstream.keeper, up);
    }

    pub(super) fn handle_down(&mut self, from: MemberId, feed: u64, number: u64, news: Vec<News>) {
        let upstream = self.edge.as_mut().and_then(|edge| edge.upstream.as_mut());
        let in_turn = |up: &&mut Upstream| (up.keeper, up.feed, up.downs) == (from, feed, number);
        let Some(upstream) = upstream.filter(in_turn) else { return };
        (upstream.downs, upstream.heard_at) = (number + 1, self.now);
        let vouches = |news: &News| matches!(news, News::Complete { .. } | News::Stored { .. });
        let calls_for_a_check = news.iter().any(vouches);
        // A link that is revoked here must not be shown what was written after that.
        let is_record =
            |news: &News| matches!(news, News::Object { object, .. } if object.id().is_record());
        let (records, rest): (Vec<_>, Vec<_>) = news.into_iter().partition(is_record);
        records.into_iter().chain(rest).for_each(|news| self.handle_news(news));
        if calls_for_a_check {
            self.check_complete_regions();
        }
        self.wake_waiting();
    }

    fn handle_news(&mut self, news: News) {
        let edge = self.edge.as_mut().expect("only an edge has a feed");
        let upstream = edge.upstream.as_mut().expect("the news came by it");
        match news {
            News::Object { board, object } => {
                let key = (board, object.id());
                let ours = self.ledger.object(board, object.id()).ok().flatten();
                let theirs = edge
                    .ahead
                    .get(&key)
                    .map_or(object.clone(), |ahead| ahead.merge(&object).object);
                let has_all = ours.is_none_or(|ours| ours.merge(&theirs).object == theirs);
                if object.id().is_record() && !upstream.has_records && has_all {
                    upstream.agreed.insert(key);
                }
                self.adopt(board, object);
            }
            News::Size { board, region, summary } => self.handle_size(board, region, summary),
            News::Complete { board, region } => self.handle_complete(board, region),
            News::Answer { ticket, answer } => {
                if let Some((id, number)) = upstream.questions.remove(&ticket) {
                    self.pass_on_answer(id, number, answer);
                }
            }
            News::Stored { holdings } => {
                upstream.stored = holdings;
                self.release_stored();
            }
            News::RecordsComplete => {
                (edge.has_records, upstream.has_records) = (true, true);
                upstream.agreed.clear();
            }
            News::Time { board, time } => {
                edge.note_time(board, time);
                self.hand_back_records(board);
            }
            News::Unknown => {}
        }
    }

    /// The keeper has sent a board's records. It lacks some if an earlier keeper crashed before it had
    /// written them, and then this edge would go by other links and rules than the rest for ever.
    fn hand_back_records(&mut self, board: BoardId) {
        let Some(edge) = &mut self.edge else { return };
        let Some(upstream) = edge.upstream.as_mut().filter(|it| !it.has_records) else { return };
        let records = Records(self.ledger.records(board).unwrap_or_default());
        let is_retained = |record: &Object| edge.ahead.get(&(board, record.id())) == Some(record);
        let lacked = records
            .0
            .values()
            .filter(|it| upstream.agreed.insert((board, it.id())) && !is_retained(it));
        let lacked = Vec::from_iter(lacked.cloned());
        if !lacked.is_empty() && !records.is_purged() {
            self.rescues.push((board, lacked, None));
        }
    }

    /// Lets go of the entries that the keeper has, and says whether there were any. Our own stay
    /// until they are saved, since the keeper may go before another has them.
    pub(crate) fn release_stored(&mut self) -> bool {
        let Some(edge) = &mut self.edge else { return false };
        let Some(upstream) = &edge.upstream else { return false };
        let mut unsaved = Holdings::new();
        self.unsaved.iter().for_each(|own| holdings::note(&mut unsaved, self.origin, own.entry));
        let released = self.ledger.release(&holdings::lacking(&upstream.stored, &unsaved));
        if released {
            edge.untidy = true;
            edge.ahead.clear();
            self.ledger.retained().iter().for_each(|entry| edge.retain(entry));
        }
        released
    }

    /// Takes another relay's copy of an object, under whatever the retained entries write to it.
    pub(super) fn adopt(&mut self, board: BoardId, object: Object) {
        let edge = self.edge.as_mut().expect("only an edge adopts");
        edge.untidy = true;
        let held = self.ledger.object(board, object.id()).ok().flatten();
        // A keeper that is behind must not bring a revoked link back.
        let on_top = held.as_ref().filter(|held| held.id().is_record());
        let on_top = on_top.or(edge.ahead.get(&(board, object.id())));
        let object = on_top.map_or_else(|| object.clone(), |top| object.merge(top).object);
        if let Ok(Some(applied)) = self.ledger.replace(board, object) {
            self.show(board, vec![applied]);
        }
    }

    /// Passes a guest's question to the keeper. Gives it back if it must be answered from here.
    pub(crate) fn ask_upstream(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        number: u32,
        query: Query,
    ) -> Option<Query> {
        let upstream = self.edge.as_mut().and_then(|edge| edge.upstream.as_mut());
        let has_room = |upstream: &&mut Upstream| upstream.questions.len() < MAX_QUESTIONS;
        let Some(upstream) = upstream.filter(has_room) else { return Some(query) };
        upstream.questions_made += 1;
        upstream.questions.insert(upstream.questions_made, (id, number));
        upstream.requests.push(Request::Ask { ticket: upstream.questions_made, board, query });
        None
    }

    fn pass_on_answer(&mut self, id: ConnectionId, number: u32, mut answer: Answer) {
        let Some(board) = self.guests.get(&id).map(|guest| guest.board) else { return };
        let mut objects = Vec::new();
        if let Answer::Objects { ids, complete } = &mut answer {
            *complete &= self.is_reconciled();
            objects.extend(ids.iter().filter_map(|&id| self.ledger.object(board, id).ok()?));
            objects.retain(|object: &Object| object.cell().is_some());
            *ids = objects.iter().map(Object::id).collect();
        }
        self.send_answer(id, number, objects, answer);
    }
}

impl super::Edge {
    pub(crate) fn retain(&mut self, entry: &Entry) {
        self.note_time(entry.board, entry.time);
        for patch in &entry.patches {
            let ahead =
                self.ahead.entry((entry.board, patch.id())).or_insert_with(|| patch.clone());
            *ahead = ahead.merge(patch).object;
        }
    }
}
