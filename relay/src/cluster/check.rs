//! Has every keeper hash all that is on its disk, for `quadboard check`.

use super::{Cluster, FOR_CHECK};
use crate::relay::Relay;
use anyhow::Result;
use backbone::MemberId;
use protocol::session::hub::Store;
use protocol::wire;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Mutex, Semaphore, watch};

/// A keeper reads its whole database to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);

/// Anyone may ask, so a relay does one of these at a time.
static READING: Semaphore = Semaphore::const_new(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeeperState {
    /// A hash of which edits it has had.
    pub log: u64,
    /// A hash of what it has made of them.
    pub boards: u64,
}

/// Each keeper's name, and its state if it gave one.
pub type Report = Vec<(String, Option<KeeperState>)>;

#[derive(Serialize, Deserialize)]
enum Message {
    Ask(u64),
    Answer(u64, Option<KeeperState>),
}

#[derive(Default)]
pub struct Checks {
    /// Held by the check that is under way.
    turn: Mutex<()>,
    answers: watch::Sender<(u64, BTreeMap<MemberId, Option<KeeperState>>)>,
}

impl KeeperState {
    pub async fn of(relay: &Arc<Relay>) -> Result<Self> {
        let _turn = READING.acquire().await?;
        relay.flushed().await?;
        relay
            .read(|reader| {
                reader.snapshot(|reader| {
                    let log = xxhash_rust::xxh3::xxh3_64(&wire::encode(&reader.holdings()?));
                    Ok(Self { log, boards: reader.state_digest()? })
                })
            })
            .await
    }
}

impl Cluster {
    pub async fn check(&self) -> Report {
        let _turn = self.checks.turn.lock().await;
        let (round, me) = (crate::random::number(), self.backbone.id());
        self.checks.answers.send_replace((round, BTreeMap::new()));
        let mut members = self.backbone.status().members;
        members.retain(|member| !self.is_edge(member.id));
        for member in members.iter().filter(|member| member.id != me) {
            self.transfer(member.id, FOR_CHECK, &wire::encode(&Message::Ask(round)));
        }
        if !self.relay.is_edge() {
            self.record_answer(me, round, KeeperState::of(&self.relay).await.ok());
        }

        let mut answers = self.checks.answers.subscribe();
        let all_in = async {
            loop {
                let present = self.backbone.status().members;
                let awaited = |id| {
                    present.iter().any(|m| m.id == id) && !answers.borrow().1.contains_key(&id)
                };
                if !members.iter().any(|member| awaited(member.id)) {
                    return;
                }
                let _ = tokio::time::timeout(Duration::from_millis(500), answers.changed()).await;
            }
        };
        let _ = tokio::time::timeout(ANSWER_TIMEOUT, all_in).await;
        let answers = &self.checks.answers.borrow().1;
        members.into_iter().map(|m| (m.name, answers.get(&m.id).copied().flatten())).collect()
    }

    pub(super) fn handle_check(self: &Arc<Self>, from: MemberId, bytes: &[u8]) {
        match wire::decode(bytes) {
            Ok(Message::Ask(round)) => {
                let Ok(permit) = self.transfers.clone().try_acquire_owned() else { return };
                let cluster = self.clone();
                tokio::spawn(async move {
                    let state = KeeperState::of(&cluster.relay).await.ok();
                    drop(permit);
                    cluster.transfer(
                        from,
                        FOR_CHECK,
                        &wire::encode(&Message::Answer(round, state)),
                    );
                });
            }
            Ok(Message::Answer(round, state)) => self.record_answer(from, round, state),
            Err(_) => {}
        }
    }

    fn record_answer(&self, from: MemberId, round: u64, state: Option<KeeperState>) {
        self.checks.answers.send_modify(|(current, answers)| {
            answers.extend((*current == round).then_some((from, state)));
        });
    }
}
