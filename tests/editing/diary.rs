//! What each person did and saw, which is all that the checks go by.

use protocol::board::{
    Image, Kind, Object, ObjectId, Path, Placement, Register, SessionId, Stamp, Tag, Text,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Deed {
    Edit,
    /// Or redo.
    Undo,
}

/// A change by someone to a thing that they didn't make.
pub struct Work {
    pub object: ObjectId,
    pub tag: Tag,
    pub stamp: Stamp,
}

#[derive(Default)]
pub struct Diary {
    /// Each word, with its author.
    pub typed: BTreeMap<String, usize>,
    /// Those that are owed, and have yet to reach the disk.
    pub unsaved: BTreeMap<String, usize>,
    /// The words and the objects that someone saw and deleted, or that their own author took back.
    pub dropped_words: BTreeSet<String>,
    pub dropped_objects: BTreeSet<ObjectId>,
    pub work: Vec<Work>,
    /// The pictures that someone has pulled out of shape.
    pub stretched: BTreeSet<ObjectId>,
    sessions: BTreeMap<SessionId, usize>,
    values: BTreeSet<(ObjectId, Tag, Vec<u8>)>,
}

/// With their marks, so that a formatted word which has become literal counts as lost.
pub fn words_of(object: &Object) -> Vec<String> {
    object.get_or_default::<Text>().source().split_whitespace().map(String::from).collect()
}

/// Of the whole picture, if all of it were shown at this scale.
pub fn proportions(picture: &Object) -> Option<f64> {
    let ([.., across, down], placement) =
        (picture.get::<Image>()?.part_shown(), picture.get::<Placement>()?);
    Some((placement.width / across) / (placement.height / down))
}

pub fn is_out_of_shape(picture: &Object) -> bool {
    proportions(picture).is_some_and(|ratio| !(1.96..2.04).contains(&ratio))
}

impl Diary {
    pub fn new_word(&mut self, who: usize, may_format: bool) -> String {
        let mark = ["", "", "**", "", "$"][if may_format { self.typed.len() % 5 } else { 0 }];
        let word = format!("{mark}w{}x{mark}", self.typed.len());
        self.typed.insert(word.clone(), who);
        self.unsaved.insert(word.clone(), who);
        word
    }

    pub fn note_saved(&mut self, saved: &BTreeSet<String>) {
        self.unsaved.retain(|word, _| !saved.contains(word) && !self.dropped_words.contains(word));
    }

    pub fn note_undone(&mut self, words: Vec<(SessionId, String)>) {
        for (session, word) in words {
            if self.sessions.get(&session) == self.typed.get(&word) {
                self.dropped_words.insert(word);
            }
        }
    }

    /// The words that must still be somewhere.
    pub fn owed(&self) -> impl Iterator<Item = (&String, usize)> {
        let owed = self.typed.iter().filter(|(word, _)| !self.dropped_words.contains(*word));
        owed.map(|(word, &who)| (word, who))
    }

    pub fn note(
        &mut self,
        who: usize,
        deed: Deed,
        session: SessionId,
        before: &[Object],
        after: &[Object],
    ) {
        self.sessions.insert(session, who);
        let mut after = BTreeMap::from_iter(after.iter().map(|object| (object.id(), object)));
        for old in before {
            let new = after.remove(&old.id());
            match (deed, new) {
                (_, Some(new)) if new == old => {}
                (Deed::Edit, None) => {
                    self.dropped_words.extend(words_of(old));
                    self.dropped_objects.insert(old.id());
                }
                (Deed::Edit, Some(new)) => self.note_edit(who, Some(old), new),
                (Deed::Undo, _) => self.note_undo(who, session, old, new),
            }
        }
        for new in after.into_values().filter(|_| deed == Deed::Edit) {
            self.note_edit(who, None, new);
        }
    }

    fn maker(&self, object: &Object) -> Option<usize> {
        self.sessions.get(&object.stamp(Kind::TAG)?.session).copied()
    }

    fn note_edit(&mut self, who: usize, old: Option<&Object>, new: &Object) {
        let id = new.id();
        if is_out_of_shape(new) {
            self.stretched.insert(id);
        }
        let values = old.iter().flat_map(|old| old.writes());
        self.values.extend(values.map(|write| (id, write.tag, write.value.to_vec())));
        for write in new.deliberate_writes().filter(|write| write.tag != Text::TAG) {
            let is_news = self.values.insert((id, write.tag, write.value.to_vec()));
            if is_news && !write.value.is_empty() && self.maker(new) != Some(who) {
                self.work.push(Work { object: id, tag: write.tag, stamp: write.stamp });
            }
        }
    }

    fn note_undo(&mut self, who: usize, session: SessionId, old: &Object, new: Option<&Object>) {
        let left = new.map(words_of).unwrap_or_default();
        let gone = words_of(old).into_iter().filter(|word| !left.contains(word));
        self.dropped_words.extend(gone.filter(|word| self.typed.get(word) == Some(&who)));
        // A box or a route may have to follow what was undone.
        let follows = [Placement::TAG, Path::TAG];
        let others = old
            .deliberate_writes()
            .filter(|it| it.stamp.session != session && !follows.contains(&it.tag));
        for write in others {
            let stays = new.is_none_or(|new| new.write(write.tag) == Some(write));
            assert!(
                stays,
                "an undo changed someone else's work: register {} of {old:?}",
                write.tag
            );
        }
    }

    pub fn note_take_back(&mut self, who: usize, changed: &[Object]) {
        let own = self.typed.iter().filter(|(_, author)| **author == who);
        self.dropped_words.extend(own.map(|(word, _)| word.clone()));
        // A write that changed nothing needs no taking back, and so keeps its stamp.
        let is_taken_back = |work: &Work| {
            self.sessions.get(&work.stamp.session) == Some(&who)
                && changed
                    .iter()
                    .any(|it| it.id() == work.object && it.stamp(work.tag) == Some(work.stamp))
        };
        self.work.retain(|work| !is_taken_back(work));
        let made = Vec::from_iter(changed.iter().filter(|it| self.maker(it) == Some(who)));
        self.dropped_objects.extend(made.into_iter().map(Object::id));
    }
}
