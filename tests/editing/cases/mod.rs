//! Particular ways in which two people's work meets.

mod arrows;
mod boxes;
mod erasing;
mod frames;
mod tables;
mod take_backs;
mod undo;
mod words;

use crate::actions::{add_picture, draw};
use crate::checks::{
    area, drawing_is_coherent, no_word_is_lost, undoing_and_redoing_all_changes_nothing,
};
use crate::diary::{proportions, words_of};
use crate::person::{At, Person};
use crate::world::World;
use client::Status;
use drawing::connector;
use editor::{Command, Editor, Input, Landing, Property, Tool};
use protocol::board::{Change, Kind, Object, ObjectId, Placement, Text};
use protocol::session::lesson::LessonCommand;

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;

impl World {
    /// Has someone do something, and lets everyone hear of it, unless they are offline.
    fn by<T>(&mut self, who: usize, act: impl FnOnce(&mut Person) -> T) -> T {
        let result = self.act(who, act);
        self.pass(1000);
        result
    }

    fn make(&mut self, who: usize, tool: Tool, path: &[At]) -> ObjectId {
        self.by(who, |it| {
            draw(it, tool, path);
            it.finish_typing();
            it.objects().last().unwrap().id()
        })
    }

    fn note(&mut self, who: usize, at: At, words: &str) -> ObjectId {
        self.by(who, |it| {
            draw(it, Tool::Note, &[at]);
            it.type_on(words);
            it.finish_typing();
            it.editor.selection()[0]
        })
    }

    fn add_words(&mut self, who: usize, id: ObjectId, words: &str) {
        self.by(who, |it| {
            it.open_text(id);
            it.type_on(words);
            it.finish_typing();
        });
    }

    fn come_back(&mut self, who: usize) {
        self.people[who].is_offline = false;
        self.pass(2000);
    }

    fn retype(&mut self, who: usize, id: ObjectId, words: &str) {
        self.by(who, |it| {
            it.open_text(id);
            it.set_field(words);
            it.finish_typing();
        });
    }

    /// Has someone hold a text open while it is removed, and bring it back by typing on.
    fn type_back(&mut self, who: usize, id: ObjectId, remove: impl FnOnce(&mut Self)) {
        self.by(who, |it| it.open_text(id));
        self.drop_out(who);
        self.pass(5000);
        remove(self);
        self.settle();
        self.by(who, |it| it.type_on(" cat"));
        self.by(who, Person::finish_typing);
    }

    /// Changes a box, and nothing that should follow from that.
    fn reshape(&mut self, who: usize, id: ObjectId, how: impl FnOnce(Placement) -> Placement) {
        self.by(who, |it| {
            let object = it.client.object(id).unwrap();
            let change = Change::new(id).set(&how(object.get_or_default()));
            let change = drawing::fitted(Some(object), change, &drawing::Estimate);
            it.client.commit(vec![change]).unwrap();
        });
    }

    fn shift_alone(&mut self, who: usize, id: ObjectId, (dx, dy): At) {
        self.reshape(who, id, |placement| placement.moved(dx, dy));
    }

    /// Leaves someone offline, with a note in hand whose words are too many for its box, as two
    /// edits that cross do.
    fn outgrow(&mut self, who: usize, id: ObjectId) {
        self.drop_out(who);
        self.by(who, |it| {
            it.client.commit(vec![Change::new(id).set(&Text::new("line\n".repeat(20)))]).unwrap();
            it.select(&[id]);
        });
    }

    fn carry(&mut self, who: usize, id: ObjectId, (dx, dy): At) {
        self.by(who, |it| {
            let own = area(it.client.object(id).unwrap());
            let grip = (own.x0 + 0.3 * own.width(), own.y0);
            it.select(&[id]);
            it.held.command = true;
            it.drag(&[grip, (grip.0 + dx, grip.1 + dy)]);
            it.held.command = false;
        });
    }

    fn delete(&mut self, who: usize, id: ObjectId) {
        self.by(who, |it| {
            it.select(&[id]);
            it.run(Command::Delete);
        });
    }

    fn undo_and_wait(&mut self, who: usize) {
        self.undo(who);
        self.pass(1000);
    }

    fn drop_out(&mut self, who: usize) {
        self.people[who].is_offline = true;
        self.pass(100);
    }

    fn stored(&self, id: ObjectId) -> Object {
        self.relay.object(id).unwrap()
    }

    fn texts(&self) -> Vec<String> {
        let texts = self.relay.objects().into_iter().map(|it| words_of(&it).join(" "));
        let mut texts = Vec::from_iter(texts.filter(|text| !text.is_empty()));
        texts.sort();
        texts
    }

    fn was_told(&self, who: usize, words: &str) -> bool {
        self.people[who].notices.iter().any(|notice| notice.contains(words))
    }

    /// Two boxes and an arrow between them, by A.
    fn diagram(&mut self) -> [ObjectId; 3] {
        let (from, to) = ((200.0, 200.0), (600.0, 200.0));
        let [left, right] = [from, to].map(|at| self.make(A, Tool::Rectangle, &[at]));
        [left, right, self.make(A, Tool::Arrow, &[from, to])]
    }
}
