//! The interleavings that chance alone would seldom reach, brought about in the midst of chaos.

use crate::browser::screen_at;
use crate::editing::{MONTH, moved, note, recolour};
use crate::world::{BOARD, KEYS, World};
use client::Status;
use hub::{Keys, Store};
use protocol::board::{Change, Key, Object, ObjectId};
use protocol::region::Cell;
use protocol::session::{Refusal, Role};

/// Where a bystander looks, and nobody else does.
pub const FAR_AWAY: i64 = 50_000;

/// Two people wrote to one object at one moment, and the first moved it far away.
pub struct Race {
    /// What the object became for each.
    results: [Object; 2],
    both_moved: bool,
    across_a_partition: bool,
    an_edge_held_only_the_new_cell: bool,
}

impl World {
    pub fn start_race(&mut self, mover: usize, rival: usize) -> Option<Race> {
        let viewport = self.client(mover).viewport();
        let in_view = self.browsers[mover].client.objects_in(viewport);
        let contested = self.rng.choice(in_view)?.clone();
        let (id, both_moved) = (contested.id(), self.rng.bool());
        let rivals_copy = self.client(rival).object(id).filter(|o| o.cell().is_some())?.clone();
        let changes = [
            moved(&contested, (FAR_AWAY + 300 - contested.bounds()?.left()) as f64),
            if both_moved { moved(&rivals_copy, 700.0) } else { recolour(id, self.rng.u32(..)) },
        ];
        let [first, second] = changes;
        let new_cell = contested.with(&first).cell();
        let results = [self.commit_and_see(mover, first)?, self.commit_and_see(rival, second)?];

        let holds = |relay: &crate::relay::Relay, cell: Option<Cell>| {
            let regions =
                relay.process.iter().flat_map(|p| p.hub.boards().regions_as_the_keeper_has_them());
            regions.into_iter().any(|(board, region)| {
                board == BOARD && cell.is_some_and(|cell| region.contains(cell))
            })
        };
        let mut relays = self.relays.iter();
        let sides = (self.browsers[mover].relay, self.browsers[rival].relay);
        Some(Race {
            an_edge_held_only_the_new_cell: relays
                .any(|relay| holds(relay, new_cell) && !holds(relay, contested.cell())),
            across_a_partition: sides.0 != sides.1 && self.cuts.contains(&sides),
            both_moved,
            results,
        })
    }

    /// Gives the writes that the change made.
    fn commit_and_see(&mut self, person: usize, change: Change) -> Option<Object> {
        let (client, id) = (self.client(person), change.id());
        client.commit(vec![change.clone()]).ok()?;
        let written = client.object(id)?.writes().filter(|w| change.value(w.tag).is_some());
        Some(Object::from_writes(id, written))
    }

    /// Call it once all has settled: the order is read from the first keeper's log.
    pub fn count_race(&mut self, race: &Race) {
        let [Some(moved_at), Some(rival_at)] =
            race.results.each_ref().map(|patch| self.relays[0].disk.contents().place_in_log(patch))
        else {
            return;
        };
        let case = match race {
            Race { both_moved: true, across_a_partition: true, .. } => {
                "two moves across a partition"
            }
            Race { both_moved: true, .. } => "two moves racing",
            Race { an_edge_held_only_the_new_cell: false, .. } => return,
            _ if rival_at < moved_at => "a recolour just before a move to an edge's cell",
            _ => "a recolour just after a move to an edge's cell",
        };
        self.reach(case);
    }

    /// The second keeper, an editor and a viewer are away while a note is deleted and a link revoked.
    pub fn return_after_a_month(&mut self) {
        let edge = self.relays.len() - 1;
        let (stays, leaves) = (self.add_browser(KEYS.edit, 0), self.add_browser(KEYS.edit, edge));
        let leaked = self.add_browser(KEYS.view, 1);
        let doomed: ObjectId = self.client(stays).new_id();
        self.edit(stays, note(doomed, 400.0, 100.0, 50.0));
        self.settle();
        self.relays[1].process = None;
        [leaves, leaked].into_iter().for_each(|away| self.disconnect(away, u64::from(u32::MAX)));
        self.shift(leaves, doomed, 10.0);

        self.let_time_pass(MONTH);
        self.run_for(6000);
        self.edit(stays, Change::delete(doomed));
        let fresh = Keys { view: Key([9; 16]), ..KEYS };
        self.relays[0]
            .running(self.now)
            .unwrap()
            .hub
            .rotate(BOARD, KEYS.owner, fresh, Role::View)
            .unwrap();
        self.heal();
        self.settle();

        let replay = format!("replay with SEED={}", self.seed);
        let kept = self.relays[1].disk.object(BOARD, doomed).unwrap().unwrap();
        let seen = self.client(leaves).objects_in(screen_at(0, 0)).iter().any(|o| o.id() == doomed);
        assert!(kept.cell().is_none() && !seen, "a deleted note is back; {replay}");
        assert_eq!(self.client(leaked).status(), Status::Refused(Refusal::Revoked), "{replay}");
        self.reach("a keeper and a browser back after a month");
    }
}
