//! A relay, three editors and an owner, and the clock that they share.

use crate::checks;
use crate::diary::{Deed, Diary, words_of};
use crate::person::Person;
use crate::relay::{KEYS, Relay};
use client::Status;
use protocol::board::{BoardId, Deletion, Kind, Millis, Object, Placement, Text};
use protocol::session::lesson::LessonCommand;

pub const BOARD: BoardId = BoardId([7; 12]);
pub const PEOPLE: [usize; 3] = [0, 1, 2];
const STEP: Millis = 40;

pub fn is_traced() -> bool {
    std::env::var_os("SEED").is_some()
}

/// For a trace.
pub fn described(object: &Object) -> String {
    let targets = drawing::connector::targets(object);
    let parts = [
        Some(format!("{object:?}")),
        object.get::<Placement>().map(|_| format!("{:.2?}", checks::area(object))),
        (targets != [None; 2]).then(|| format!("{targets:?}")),
        object.get::<Deletion>().map(|deletion| format!("{deletion:?}")),
        object.get::<Text>().map(|text| format!("{text:?}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

/// Planted, to show that a check can fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    ReloadForgets,
    ClaimsToHaveSeenAll,
    DeletesBlindly,
    LosesRedoneText,
    NeverRepairs(Kind),
    MovesOneThingAtATime,
    StatusIgnoresTheField,
}

pub struct World {
    pub now: Millis,
    pub relay: Relay,
    pub people: [Person; 3],
    owner: Person,
    pub diary: Diary,
    pub bug: Option<Bug>,
}

impl World {
    pub fn new() -> Self {
        let now = 1_800_000_000_000;
        let mut world = Self {
            now,
            relay: Relay::new(now),
            people: ["Ann", "Bob", "Cat"].map(|name| Person::new(name, KEYS.edit, now)),
            owner: Person::new("Owner", KEYS.owner, now),
            diary: Diary::default(),
            bug: None,
        };
        world.pass(4 * STEP);
        world
    }

    pub fn pass(&mut self, millis: Millis) {
        for _ in 0..millis.div_ceil(STEP) {
            self.now += STEP;
            self.relay.work(self.now, self.bug);
            self.diary.note_undone(std::mem::take(&mut self.relay.undone_words));
            self.owner.exchange(&mut self.relay.hub, self.now, None);
            for who in PEOPLE {
                for (number, answer) in
                    self.people[who].exchange(&mut self.relay.hub, self.now, self.bug)
                {
                    self.act(who, |it| {
                        it.with(|editor, client, now| {
                            editor.handle_answer(client, now, number, &answer)
                        })
                    });
                }
                self.diary.note_saved(&self.relay.saved_words);
                checks::status_is_true(self, who);
            }
        }
    }

    /// Brings everyone back online, and waits until nothing more happens.
    pub fn settle(&mut self) {
        self.people.iter_mut().for_each(|person| person.is_offline = false);
        let mut before = None;
        for _ in 0..40 {
            self.pass(600 + 2 * self.people.iter().map(|person| person.delay).max().unwrap());
            let is_quiet = |it: &Person| matches!(it.status(), Status::Saved | Status::NotSaved);
            let state = self.people.iter().all(is_quiet).then(|| self.relay.hub.stats().edits);
            if state.is_some() && std::mem::replace(&mut before, state) == state {
                return;
            }
        }
        panic!("it never settles");
    }

    /// Has someone do something on purpose, and notes what came of it.
    pub fn act<T>(&mut self, who: usize, act: impl FnOnce(&mut Person) -> T) -> T {
        self.observe(who, Deed::Edit, act)
    }

    pub fn undo(&mut self, who: usize) {
        self.revert(who, editor::Command::Undo);
    }

    pub fn redo(&mut self, who: usize) {
        self.revert(who, editor::Command::Redo);
    }

    fn revert(&mut self, who: usize, command: editor::Command) {
        self.act(who, Person::finish_typing);
        self.observe(who, Deed::Undo, |person| person.run(command));
        // A table can reach out of view, where the diary can't see someone take back their own words.
        let is_unseen = |it: &&Object| self.people[who].client.object(it.id()).is_none();
        let mut cells = self.relay.objects();
        cells.retain(|it| it.get() == Some(Kind::Cell));
        let words = cells.iter().filter(is_unseen).flat_map(words_of);
        let own = Vec::from_iter(words.filter(|word| self.diary.typed.get(word) == Some(&who)));
        self.diary.dropped_words.extend(own);
    }

    fn observe<T>(&mut self, who: usize, deed: Deed, act: impl FnOnce(&mut Person) -> T) -> T {
        let person = &mut self.people[who];
        let before = person.objects();
        let result = act(person);
        self.diary.note(who, deed, person.client.session(), &before, &person.objects());
        result
    }

    pub fn reload(&mut self, who: usize) {
        self.people[who].reload(&mut self.relay.hub, self.bug);
    }

    pub fn order(&mut self, order: LessonCommand) {
        assert!(self.owner.client.command(order));
    }

    pub fn take_back(&mut self, who: usize) {
        let changed = self.relay.take_back(self.people[who].client.person(), 0);
        self.diary.note_take_back(who, &changed);
    }
}
