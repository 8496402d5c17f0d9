//! What people ask of a keeper over HTTP: uploads, purges, new links and deleting a board.

use crate::editing::note;
use crate::world::{CLASS, KEYS, SCRAP, World};
use hub::purge::PurgedUpload;
use hub::{Author, Caller, Keys, Origin, Ticket};
use protocol::board::{
    BlobId, BoardId, Change, Deleted, Image, Key, Millis, ObjectId, PersonId, Purged, Stamp,
};
use protocol::session::{Refusal, Role};
use std::collections::BTreeMap;

/// A page gives up on an upload after this long, and sends it again.
const UPLOAD_TIMEOUT_MS: Millis = 3000;

enum Awaited {
    Upload { browser: usize, blob: BlobId },
    Rotation { old: Keys, owner: Key },
    Deletion,
}

pub struct Requests {
    awaited: BTreeMap<(Origin, Ticket), Awaited>,
    /// The class's links, as its owner was last told them.
    pub class_keys: Keys,
    pub has_deleted_scrap: bool,
}

impl Default for Requests {
    fn default() -> Self {
        Self { awaited: BTreeMap::new(), class_keys: KEYS, has_deleted_scrap: false }
    }
}

impl World {
    /// The running keeper that takes a relay's requests.
    fn keeper_for(&mut self, relay: usize) -> Option<usize> {
        let keeper = self.relays[relay].running(self.now)?.hub.boards().keeper();
        let keeper = if self.relays[relay].is_edge { self.relay_of(keeper?.0)? } else { relay };
        self.relays[keeper].running(self.now).map(|_| keeper)
    }

    fn await_ticket(&mut self, keeper: usize, ticket: Ticket, awaited: Awaited) {
        let origin = self.relays[keeper].process.as_ref().expect("it gave the ticket").origin;
        self.requests.awaited.insert((origin, ticket), awaited);
    }

    pub fn upload(&mut self, index: usize) {
        let (now, browser) = (self.now, &mut self.browsers[index]);
        let is_due = now >= browser.upload_again_at && browser.wire.is_some();
        let Some(image) = browser.uploads.front().filter(|_| is_due).cloned() else { return };
        let (board, caller, relay) = (browser.board(), browser.caller(), browser.relay);
        browser.upload_again_at = now + 200;
        let Some(keeper) = self.keeper_for(relay) else { return };
        let blob = BlobId::of(&image);
        match self.hub(keeper).put_image(board, caller, image) {
            Ok(ticket) => {
                self.browsers[index].upload_again_at = now + UPLOAD_TIMEOUT_MS;
                self.await_ticket(keeper, ticket, Awaited::Upload { browser: index, blob });
            }
            Err(Refusal::Later { .. }) => {}
            Err(_) => {
                self.reach("an upload refused");
                self.end_upload(index, blob);
            }
        }
    }

    fn end_upload(&mut self, index: usize, blob: BlobId) {
        let browser = &mut self.browsers[index];
        browser.uploads.retain(|image| BlobId::of(image) != blob);
        browser.client.blob_saved(blob);
        browser.upload_again_at = 0;
    }

    /// Purges a board's deleted objects, and the images that nothing shows, as one keeper has them.
    pub fn purge_deleted(&mut self, relay: usize, board: BoardId) {
        let Some(keeper) = self.keeper_for(relay) else { return };
        let disk = self.relays[keeper].disk.clone();
        let contents = disk.contents();
        let deleted = contents.objects(board).filter(|object| object.get::<Deleted>().is_some());
        let mut changes = Vec::from_iter(deleted.map(|o| Change::new(o.id()).set(&Purged)));
        let is_shown = |blob| {
            let mut placed = contents.objects(board).filter(|object| object.cell().is_some());
            placed.any(|object| object.get().is_some_and(|image: Image| image.blob == blob))
        };
        let unshown = contents.uploads.iter().filter(|(_, up)| up.0 == board && !is_shown(up.1));
        let count = changes.len();
        changes.extend(unshown.map(|(&(origin, n), up)| PurgedUpload::change(origin, n, up.1)));
        let case = if changes.len() > count { "an image purged" } else { "a purge" };
        drop(contents);

        let stamp = Stamp { time: self.hub(keeper).board_time(board), ..Stamp::default() };
        let author =
            Author { person: PersonId::default(), link: ObjectId::default(), name: "".into() };
        let patches = changes.into_iter().map(|change| change.stamped(stamp)).collect();
        if self.hub(keeper).rewrite(board, author, patches).is_ok() {
            self.reach(case);
        }
    }

    pub fn replace_link(&mut self, relay: usize, role: Role) {
        let Some(keeper) = self.keeper_for(relay) else { return };
        let [owner, edit, view] = [(); 3].map(|()| Key(self.rng.u128(..).to_be_bytes()));
        let (old, fresh) = (self.requests.class_keys, Keys { owner, edit, view });
        if let Ok(ticket) = self.hub(keeper).rotate(CLASS, old.owner, fresh, role) {
            let owner = if role == Role::Owner { owner } else { old.owner };
            self.await_ticket(keeper, ticket, Awaited::Rotation { old, owner });
        }
    }

    pub fn delete_scrap(&mut self, relay: usize) {
        let Some(keeper) = self.keeper_for(relay) else { return };
        if let Ok(ticket) = self.hub(keeper).purge_board(SCRAP) {
            self.await_ticket(keeper, ticket, Awaited::Deletion);
        }
    }

    pub fn collect_tickets(&mut self, relay: usize) {
        while let Some(process) = self.relays[relay].running(self.now)
            && let Some(ticket) = process.hub.poll_saved()
        {
            match self.requests.awaited.remove(&(process.origin, ticket)) {
                Some(Awaited::Upload { browser, blob }) => {
                    self.reach("an image saved");
                    self.end_upload(browser, blob);
                }
                Some(Awaited::Rotation { old, owner }) => self.end_rotation(relay, old, owner),
                Some(Awaited::Deletion) => {
                    self.reach("a board deleted");
                    self.requests.has_deleted_scrap = true;
                }
                None => {}
            }
        }
    }

    /// The owner takes the new links, and writes something that the old ones must never see.
    fn end_rotation(&mut self, relay: usize, old: Keys, owner: Key) {
        let Ok(links) = self.hub(relay).links(CLASS, owner) else { return };
        let (Some(edit), Some(view)) = (links.edit, links.view) else { return };
        self.requests.class_keys = Keys { owner, edit, view };
        let disk = self.relays[relay].disk.clone();
        let mut revoked = vec![old.owner, old.edit, old.view];
        revoked.retain(|&key| {
            let caller = Caller { key, person: None };
            disk.inspect(|| self.hub(relay).authorize(CLASS, caller)) == Err(Refusal::Revoked)
        });
        let secret = ObjectId::nth(&self.rng.u64(..).to_be_bytes(), 0);
        self.watch.secrets.insert(secret, revoked);
        let _ = self.hub(relay).write(CLASS, vec![note(secret, 300.0, 300.0, 40.0)]);
        self.reach(if owner == old.owner { "a link replaced" } else { "an owner link replaced" });
    }
}
