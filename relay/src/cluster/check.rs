//! Questions for every keeper: whether its disk is sound and what it holds, for `quadboard check`,
//! and whether it has erased what was purged.

use super::outbound::{FOR_CHECK, begin_transfer};
use crate::erasing::{self, Progress, Purges};
use crate::relay::Relay;
use crate::storage::{Loss, Scrub};
use anyhow::Result;
use backbone::{Backbone, MemberId};
use hub::Store;
use protocol::wire;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Mutex, Semaphore, watch};

/// A keeper reads its whole database to answer.
const CHECK_TIMEOUT: Duration = Duration::from_secs(280);
const PROGRESS_TIMEOUT: Duration = Duration::from_secs(5);
/// Past this many at once one is dropped, and its asker times out.
const MAX_TRANSFERS: usize = 96;

/// Anyone may ask, so a relay does one of these at a time.
static READING: Semaphore = Semaphore::const_new(1);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeeperState {
    /// A hash of which edits it has had.
    pub log: u64,
    /// A hash of what it has made of them.
    pub boards: u64,
    /// What it found wrong with its own database. The hashes then mean nothing.
    pub damage: Option<String>,
    /// What earlier damage destroyed, and it has not fetched again.
    pub losses: Vec<Loss>,
}

/// Each keeper's name, and its state if it gave one.
pub type Report = Vec<(String, Option<KeeperState>)>;

/// Each has the number of its round.
#[derive(Serialize, Deserialize)]
enum Message {
    Ask(u64),
    Answer(u64, Option<KeeperState>),
    AskProgress(u64, Purges),
    Progress(u64, Progress),
}

pub struct Checks {
    backbone: Backbone,
    relay: Arc<Relay>,
    transfers: Arc<Semaphore>,
    /// Held by the check that is under way.
    turn: Mutex<()>,
    /// The answers so far, for each round that someone waits for.
    rounds: watch::Sender<BTreeMap<u64, BTreeMap<MemberId, Message>>>,
}

/// Its answers are collected until this is dropped.
struct Round<'a> {
    checks: &'a Checks,
    number: u64,
}

impl<'a> Round<'a> {
    fn open(checks: &'a Checks) -> Self {
        let number = crate::random::number();
        checks.rounds.send_modify(|rounds| drop(rounds.insert(number, BTreeMap::new())));
        Self { checks, number }
    }

    fn has_heard(&self, member: MemberId) -> bool {
        self.checks.rounds.borrow()[&self.number].contains_key(&member)
    }

    fn take(&self, member: MemberId) -> Option<Message> {
        let mut answer = None;
        self.checks.rounds.send_modify(|rounds| {
            answer = rounds.get_mut(&self.number).and_then(|answers| answers.remove(&member));
        });
        answer
    }
}

impl Drop for Round<'_> {
    fn drop(&mut self) {
        self.checks.rounds.send_modify(|rounds| drop(rounds.remove(&self.number)));
    }
}

impl KeeperState {
    pub async fn of(relay: &Arc<Relay>) -> Result<Self> {
        let turn = READING.acquire().await?;
        let damaged = |cause| Self { damage: Some(cause), ..Self::default() };
        if let Some(cause) = relay.folder.database.damage() {
            return Ok(damaged(cause));
        }
        // A keeper that can't save can still be verified.
        if relay.trouble().is_none() {
            let _ = relay.flushed().await;
        }
        let state = relay.read(move |reader| {
            let _turn = turn;
            Scrub::run(reader)?;
            reader.snapshot(|reader| {
                let log = xxhash_rust::xxh3::xxh3_64(&wire::encode(&reader.holdings()?));
                Ok(Self {
                    log,
                    boards: reader.state_digest()?,
                    damage: None,
                    losses: reader.losses()?,
                })
            })
        });
        state.await.or_else(|error| {
            let cause = crate::storage::damage_in(&error).or(relay.folder.database.damage());
            cause.map(damaged).ok_or(error)
        })
    }
}

impl Checks {
    pub fn new(backbone: Backbone, relay: Arc<Relay>) -> Self {
        let (transfers, (turn, rounds)) =
            (Arc::new(Semaphore::new(MAX_TRANSFERS)), Default::default());
        Self { backbone, relay, transfers, turn, rounds }
    }

    /// This relay too.
    pub fn is_edge(&self, member: MemberId) -> bool {
        member == self.backbone.id() && self.relay.is_edge()
            || self.relay.lock().hub.cluster().is_edge(member)
    }

    fn transfer(&self, to: MemberId, bytes: &[u8]) {
        if let Ok(permit) = self.transfers.clone().try_acquire_owned() {
            begin_transfer(&self.backbone, to, FOR_CHECK, bytes, permit);
        }
    }

    pub async fn check(&self) -> Report {
        let _turn = self.turn.lock().await;
        let own = async {
            if self.relay.is_edge() {
                return None;
            }
            Some((self.relay.name.clone(), KeeperState::of(&self.relay).await.ok()))
        };
        let (own, others) = tokio::join!(own, self.ask_other_keepers(Message::Ask, CHECK_TIMEOUT));
        let others = others.into_iter().map(|(name, answer)| match answer {
            Some(Message::Answer(_, state)) => (name, state),
            _ => (name, None),
        });
        let mut report: Report = own.into_iter().chain(others).collect();
        report.sort_by(|a, b| a.0.cmp(&b.0));
        report
    }

    /// How far each of the other keepers has got with erasing.
    pub async fn erasure_progress(&self, purges: &Purges) -> Vec<(String, Progress)> {
        let question = |round| Message::AskProgress(round, purges.clone());
        let answers = self.ask_other_keepers(question, PROGRESS_TIMEOUT).await.into_iter();
        let progress = answers.map(|(name, answer)| match answer {
            Some(Message::Progress(_, progress)) => (name, progress),
            _ => (name, Progress::Stuck("it doesn't answer".into())),
        });
        progress.collect()
    }

    /// Waits until each has answered or left the ring.
    async fn ask_other_keepers(
        &self,
        question: impl FnOnce(u64) -> Message,
        timeout: Duration,
    ) -> Vec<(String, Option<Message>)> {
        let (round, me) = (Round::open(self), self.backbone.id());
        let question = wire::encode(&question(round.number));
        let mut members = self.backbone.status().members;
        members.retain(|member| member.id != me && !self.is_edge(member.id));
        members.iter().for_each(|member| self.transfer(member.id, &question));

        let mut rounds = self.rounds.subscribe();
        let all_in = async {
            loop {
                let present = self.backbone.status().members;
                let awaited = |id| present.iter().any(|m| m.id == id) && !round.has_heard(id);
                if !members.iter().any(|member| awaited(member.id)) {
                    return;
                }
                let _ = tokio::time::timeout(Duration::from_millis(500), rounds.changed()).await;
            }
        };
        let _ = tokio::time::timeout(timeout, all_in).await;
        members.into_iter().map(|member| (member.name, round.take(member.id))).collect()
    }

    pub fn handle_message(self: &Arc<Self>, from: MemberId, bytes: &[u8]) {
        let relay = self.relay.clone();
        match wire::decode(bytes) {
            Ok(Message::Ask(round)) => self.answer(from, async move {
                Message::Answer(round, KeeperState::of(&relay).await.ok())
            }),
            Ok(Message::AskProgress(round, purges)) => self.answer(from, async move {
                Message::Progress(round, erasing::progress(&relay, purges).await)
            }),
            Ok(answer @ (Message::Answer(round, _) | Message::Progress(round, _))) => {
                self.rounds.send_modify(|rounds| {
                    rounds.get_mut(&round).map(|answers| answers.insert(from, answer));
                });
            }
            Err(_) => {}
        }
    }

    fn answer(
        self: &Arc<Self>,
        to: MemberId,
        answer: impl Future<Output = Message> + Send + 'static,
    ) {
        let Ok(permit) = self.transfers.clone().try_acquire_owned() else { return };
        let checks = self.clone();
        tokio::spawn(async move {
            let answer = wire::encode(&answer.await);
            drop(permit);
            checks.transfer(to, &answer);
        });
    }
}
