//! One board that someone has open on this relay.

use super::claims::Claims;
use super::live::Live;
use super::roster::Roster;
use super::subscriptions::{Mode, Subscriptions};
use crate::boards::Boards;
use crate::connection::ConnectionId;
use crate::context::Context;
use crate::effect::{Applied, RegionNews};
use crate::limits::MAX_REGION_BYTES;
use crate::messages::Routed;
use crate::store::Store;
use protocol::board::{BoardId, Object};
use protocol::region::{Cell, Region};
use protocol::session::{Answer, Claim, ToClient};
use protocol::wire;
use std::collections::BTreeSet;

const OBJECTS_MESSAGE_BYTES: usize = 24 * 1024;

pub struct Room {
    pub board: BoardId,
    /// In order of arrival.
    pub sessions: BTreeSet<ConnectionId>,
    pub subscriptions: Subscriptions,
    pub live: Live,
    pub claims: Claims,
    pub roster: Roster,
}

impl Room {
    pub fn new(board: BoardId) -> Self {
        let (sessions, live, claims, roster) = Default::default();
        Self { board, sessions, subscriptions: Subscriptions::new(board), live, claims, roster }
    }

    /// From now on a session gets a region's changes. One that is new there gets the ink so far.
    pub fn subscribe(&mut self, cx: &mut Context, id: ConnectionId, region: Region, mode: Mode) {
        if self.subscriptions.set(&mut cx.cluster, id, region, mode) == Some(Mode::Joining) {
            self.live.ink_in(region).for_each(|ink| cx.outboxes.send_live(id, &ink.to_client()));
        }
    }

    pub fn send_tile(&mut self, cx: &mut Context, id: ConnectionId, region: Region, version: u64) {
        cx.outboxes.send(id, &ToClient::Overview { region, version });
        self.subscribe(cx, id, region, Mode::Tiled);
    }

    pub fn show(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        changes: Vec<Applied>,
    ) {
        let mut grown = BTreeSet::new();
        for change in changes {
            grown.extend(self.subscriptions.show(&mut cx.outboxes, change));
        }
        grown.into_iter().for_each(|region| self.tile_if_too_large(cx, boards, region));
    }

    pub fn handle_region_news(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        region: Region,
        news: RegionNews,
    ) {
        let Some(viewers) = self.subscriptions.viewers(region) else { return };
        let whole = viewers.whole.iter().copied();
        match news {
            RegionNews::Complete => cx.outboxes.send_to_all(whole, &ToClient::Differs { region }),
            RegionNews::Stale => cx.outboxes.send_to_all(whole, &ToClient::Partial { region }),
            RegionNews::Resized => {
                self.subscriptions.redraw(region);
                self.tile_if_too_large(cx, boards, region);
            }
        }
    }

    /// Should the size be unreadable just now, the viewers stay as they were.
    fn tile_if_too_large(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        region: Region,
    ) {
        if let Ok(size) = boards.size_of(self.board, region)
            && size.bytes > MAX_REGION_BYTES
            && let Some(viewers) = self.subscriptions.viewers(region)
        {
            for id in viewers.whole.clone() {
                self.send_tile(cx, id, region, size.digest);
            }
        }
    }

    pub fn send_answer(
        &self,
        cx: &mut Context,
        boards: &Boards<impl Store>,
        id: ConnectionId,
        number: u32,
        (objects, mut answer): (Vec<Object>, Answer),
    ) {
        match &mut answer {
            Answer::Objects { complete, .. } => *complete &= boards.is_current(),
            Answer::Pulse { messages, bytes, .. } => {
                (*messages, *bytes) = self.roster.traffic(&cx.cluster, self.board);
            }
            _ => {}
        }
        objects_messages(objects).iter().for_each(|message| cx.outboxes.send_bytes(id, message));
        cx.outboxes.send(id, &ToClient::Answer { number, answer });
    }

    /// Passes on a live update that starts on this relay.
    pub fn send_live(&mut self, cx: &mut Context, from: Option<ConnectionId>, update: Routed) {
        cx.cluster.interest.share_live(self.board, &update);
        self.roster.count_message(update.size());
        self.live.receive(cx.now, &self.subscriptions, from, update);
    }

    /// Settles a claim, and tells those nearby who could have a use for it.
    pub fn settle_claim(
        &mut self,
        cx: &mut Context,
        cell: Cell,
        claim: Claim,
        may_write: impl Fn(ConnectionId) -> bool,
    ) {
        let earlier = self.claims.cell_of(claim.seat).filter(|&earlier| earlier != cell);
        let news = self.claims.settle(cx.now, cell, claim);
        let cells = [cell].into_iter().chain(earlier);
        for id in cells.flat_map(|cell| self.subscriptions.viewers_of_cell(cell)) {
            if may_write(id) {
                cx.outboxes.send_live(id, &news);
            }
        }
    }

    pub fn tick(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        self.live.expire(cx.now);
        self.claims.expire(cx.now);
        let version = |region| Some(boards.size_of(self.board, region).ok()?.digest);
        self.subscriptions.announce_redrawn(cx.now, &mut cx.outboxes, version);
    }
}

/// Objects as messages, each short enough to leave a slow link responsive.
pub fn objects_messages(objects: Vec<Object>) -> Vec<Vec<u8>> {
    let runs = wire::pack(objects, OBJECTS_MESSAGE_BYTES, |object| object.as_bytes().len());
    runs.into_iter().map(|objects| wire::encode(&ToClient::Objects { objects })).collect()
}
