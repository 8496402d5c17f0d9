//! A keeper without its sockets and threads: the hub, its database, its repairs and its take-backs.

use crate::diary::words_of;
use crate::world::{BOARD, Bug, described, is_traced};
use hub::{Author, Hub, Keys, Limits, Origin, Store, TICK_MS};
use protocol::board::{
    Key, Kind, Millis, Object, ObjectId, PersonId, Register, SessionId, Stamp, Text,
};
use protocol::region::Region;
use quadboard::history::{Undone, each_patch};
use quadboard::repair::Waiting;
use quadboard::storage::{DataFolder, Reader, Writer};
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use tempfile::TempDir;

pub const KEYS: Keys = Keys { owner: Key([1; 16]), edit: Key([2; 16]), view: Key([3; 16]) };

pub struct Relay {
    pub hub: Hub<Reader>,
    writer: Writer,
    reader: Reader,
    waiting: Waiting,
    ticked_at: Millis,
    take_backs: u8,
    /// Every word that has reached the disk.
    pub saved_words: BTreeSet<String>,
    /// The words that a session's undo took out of its own text, which its page may not have held.
    pub undone_words: Vec<(SessionId, String)>,
    pub rescues: usize,
    pub repairs: usize,
    _folder: (DataFolder, TempDir),
}

impl Relay {
    pub fn new(now: Millis) -> Self {
        // Syncing a real disk would take most of the time.
        let place = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let folder = DataFolder::open(place.path()).unwrap();
        let (writer, reader) = (folder.writer().unwrap(), folder.reader().unwrap());
        let mut hub =
            Hub::keeper(folder.reader().unwrap(), Origin(1), Limits::default(), now).unwrap();
        hub.create_board(BOARD, KEYS, "").unwrap();
        Self {
            hub,
            writer,
            reader,
            waiting: Waiting::default(),
            ticked_at: now,
            take_backs: 0,
            saved_words: BTreeSet::new(),
            undone_words: Vec::new(),
            rescues: 0,
            repairs: 0,
            _folder: (folder, place),
        }
    }

    pub fn work(&mut self, now: Millis, bug: Option<Bug>) {
        self.hub.set_time(now);
        self.save();
        if now - self.ticked_at >= TICK_MS {
            self.ticked_at = now;
            self.hub.tick();
            if let Some(turn) = self.waiting.next_turn() {
                for patch in turn.repairs(&self.reader, &drawing::Estimate).unwrap() {
                    let kind = self.object(patch.id()).and_then(|object| object.get::<Kind>());
                    if bug != kind.map(Bug::NeverRepairs) || bug.is_none() {
                        self.repairs += 1;
                        self.hub.repair(BOARD, patch).unwrap();
                    }
                }
            }
        }
        self.hub.sweep();
    }

    fn save(&mut self) {
        while let Some(batch) = self.hub.poll_batch() {
            self.writer.write(&batch).unwrap();
            self.waiting.note(&batch);
            for entry in &batch.entries {
                for patch in entry.patches.iter().filter(|_| is_traced()) {
                    let author = entry.author.as_ref().map(|author| &author.name);
                    println!("    logged for {author:?}: {}", described(patch));
                }
                self.saved_words.extend(entry.patches.iter().flat_map(words_of));
                for patch in &entry.patches {
                    let Some(undo) = patch.stamp(Text::TAG).filter(|it| it.step > 0) else {
                        continue;
                    };
                    let is_undone = |old: &&Object| {
                        let is_of_it = |it: Stamp| it.original() == undo.original() && it < undo;
                        old.id() == patch.id() && old.stamp(Text::TAG).is_some_and(is_of_it)
                    };
                    let old = batch.superseded.iter().map(|it| &it.1).filter(is_undone);
                    let gone = old.flat_map(words_of).filter(|it| !words_of(patch).contains(it));
                    self.undone_words.extend(gone.map(|word| (undo.session, word)));
                }
                let is_copy =
                    |patch: &&Object| entry.author.is_none() && patch.write(Kind::TAG).is_some();
                self.rescues += entry.patches.iter().filter(is_copy).count();
            }
            self.hub.handle_durable(batch.number);
        }
        while self.hub.poll_saved().is_some() {}
    }

    /// Gives the objects that it changed.
    pub fn take_back(&mut self, person: PersonId, after: Millis) -> Vec<Object> {
        self.save();
        self.take_backs += 1;
        // The relay's own contributors start with four zeroes.
        let (mut id, mut session, mut patches) = ([0; 12], [0; 8], Vec::new());
        (id[4], session[4]) = (self.take_backs, self.take_backs);
        let undone = Undone { after, by: Some(person) };
        each_patch(&self.reader, BOARD, undone, SessionId(session), &mut |_, patch| {
            patches.push(patch);
            Ok(())
        })
        .unwrap();
        let author =
            Author { person: PersonId(id), link: ObjectId::default(), name: String::new() };
        self.hub.rewrite(BOARD, author, patches.clone()).unwrap();
        patches.iter().filter_map(|patch| self.object(patch.id())).collect()
    }

    /// In any state.
    pub fn object(&self, id: ObjectId) -> Option<Object> {
        self.hub.boards().object(BOARD, id).unwrap()
    }

    /// What is on the board and on the disk, bottom first.
    pub fn objects(&self) -> Vec<Object> {
        let mut objects = Vec::new();
        let mut keep = |object| {
            objects.push(object);
            ControlFlow::Continue(())
        };
        self.reader.scan(BOARD, Region::EVERYTHING, &mut keep).unwrap();
        objects.sort_by_key(Object::paint_order);
        objects
    }
}
