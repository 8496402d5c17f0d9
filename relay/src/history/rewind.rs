//! Works out how objects would be without some of the log's edits.
//!
//! Only the edits to be undone are read, and the objects that they touch, one at a time. The list of
//! them is a temporary table, which SQLite sorts on the disk if it is large.

use super::{PURGER, is_rewinder, on_board};
use crate::storage::Reader;
use crate::storage::past::{Board, By, Edit, Flow, GO_ON, STOP, Tables, each_edit};
use anyhow::Result;
use hub::purge::BLANK;
use protocol::board::{
    BoardId, Deleted, Deletion, Kind, Millis, Object, PersonId, PlacedCrop, Placement, Purged,
    Register, SessionId, Stamp, Tag, Text, Write, is_content,
};
use rusqlite::params;
use std::collections::{BTreeMap, BTreeSet};

/// No relay admits a write this long before the time in its stamp.
const CLOCK_LEAD_MS: u64 = 60_000;

/// The edits that relays admitted after a time: everyone's, or one contributor's.
#[derive(Clone, Copy)]
pub struct Undone {
    pub after: Millis,
    pub by: Option<PersonId>,
}

type Writes = BTreeSet<(Tag, Stamp)>;

/// Visits each object that the edits touched, as it is and as it would be. `wanted` sees the edits'
/// patches, without values and the latest first.
pub fn each(
    tables: Tables,
    board: &Board,
    undone: Undone,
    wanted: &mut dyn FnMut(&Object) -> bool,
    visit: &mut dyn FnMut(&Object, Object) -> Flow,
) -> Result<()> {
    let db = tables.connection;
    // It goes with the snapshot.
    db.execute("CREATE TEMP TABLE undone (id BLOB, kept INTEGER, patch BLOB)", [])?;
    list_patches(tables, board, undone, wanted)?;

    let mut sorted = db.prepare("SELECT patch, kept FROM undone ORDER BY id, kept")?;
    let read = |row: &rusqlite::Row| {
        anyhow::Ok((Object::from_stored(row.get_ref(0)?.as_blob()?)?, row.get::<_, bool>(1)?))
    };
    let mut patches = sorted.query_and_then([], read)?.peekable();
    let mut writes = Writes::new();
    while let Some((patch, kept)) = patches.next().transpose()? {
        for Write { tag, stamp, .. } in patch.writes() {
            let _ = if kept { writes.remove(&(tag, stamp)) } else { writes.insert((tag, stamp)) };
        }
        let id = patch.id();
        if matches!(patches.peek(), Some(Ok((next, _))) if next.id() == id) || writes.is_empty() {
            continue;
        }
        let current = board.logged_object(tables, id)?;
        let (writes, by_one) = (std::mem::take(&mut writes), undone.by.is_some());
        if current.write(Purged::TAG).is_none() {
            let past = Versions { tables, board, current: &current, writes, by_one }.past()?;
            if visit(&current, past)?.is_break() {
                break;
            }
        }
    }
    Ok(())
}

fn list_patches(
    tables: Tables,
    board: &Board,
    Undone { after, by }: Undone,
    wanted: &mut dyn FnMut(&Object) -> bool,
) -> Result<()> {
    let mut insert = tables.connection.prepare("INSERT INTO undone VALUES (?, ?, ?)")?;
    let mut list = |patch: &Object, kept: bool| {
        let listed = !patch.id().is_record() && wanted(patch);
        if listed {
            insert.execute(params![patch.id().0, kept, patch.as_bytes()])?;
        }
        anyhow::Ok(listed)
    };

    let mut oldest = BTreeMap::<Option<PersonId>, Millis>::new();
    let whose = by.map_or(By::Anyone, |person| By::Only(Some(person)));
    each_edit(tables, board, whose, after.saturating_add(1)..=Millis::MAX, |edit| {
        for patch in edit.skeletons()?.iter().filter(|_| edit.person() != Some(PURGER)) {
            if list(patch, false)? {
                let time = oldest.entry(edit.person()).or_insert(Millis::MAX);
                *time = patch.writes().map(|write| write.stamp.time).fold(*time, Millis::min);
            }
        }
        GO_ON
    })?;

    // An edit that was sent again is in the log twice, and it is the first time that counts.
    for (person, stamped) in oldest {
        let keep = |edit: Edit| {
            edit.skeletons()?.iter().try_for_each(|patch| list(patch, true).map(drop)).and(GO_ON)
        };
        each_edit(
            tables,
            board,
            By::Only(person),
            stamped.saturating_sub(CLOCK_LEAD_MS)..=after,
            keep,
        )?;
    }
    Ok(())
}

/// Every value that one object's registers have had.
struct Versions<'a> {
    tables: Tables<'a>,
    board: &'a Board,
    current: &'a Object,
    /// The ones to undo.
    writes: Writes,
    by_one: bool,
}

impl Versions<'_> {
    fn past(&self) -> Result<Object> {
        let mut values = Vec::new();
        for now in self.current.writes() {
            let stands = &mut |write: Write| Ok(!self.is_undone(write)?);
            values.extend(match self.latest(now.tag, stands)? {
                // What was purged can't come back, so what replaced it stays.
                Some((_, value)) if value == BLANK && is_content(now.tag) => {
                    Some((now.tag, (now.stamp, now.value.to_vec())))
                }
                found => found.map(|found| (now.tag, found)),
            });
        }
        let writes = values.iter().map(|&(tag, (stamp, ref value))| Write { tag, stamp, value });
        let mut past = Object::from_writes(self.current.id(), writes);

        // Someone else's words keep the note that they are in, whoever made it.
        let has_words = past.get::<Text>().is_some_and(|text| !text.content.trim().is_empty());
        let keeps_words = self.by_one && has_words && self.was_typed(past.write(Text::TAG))?;
        if keeps_words && past.write(Kind::TAG).is_none() {
            let lacking =
                |write: &Write| write.tag != Deleted::TAG && past.write(write.tag).is_none();
            let writes = self.current.writes().filter(lacking).chain(past.writes());
            past = Object::from_writes(past.id(), writes);
        }
        // Nor does undoing one person's undelete take what others have written there since, even
        // if it was one of them who had deleted it.
        let is_typed_since = past.stamp(Text::TAG) > self.current.stamp(Deleted::TAG);
        if keeps_words && is_typed_since && self.current.cell().is_some() {
            let writes = past.writes().filter(|write| write.tag != Deleted::TAG);
            return Ok(Object::from_writes(past.id(), writes));
        }
        let revival = past.revival().filter(|_| self.by_one);
        Ok(revival.map_or_else(|| past.clone(), |revival| past.merge(&revival).object))
    }

    /// Whether a person wrote these words, though it may be a restore that has put them back.
    fn was_typed(&self, words: Option<Write>) -> Result<bool> {
        let Some(words) = words else { return Ok(false) };
        let is_typed = &mut |write: Write| {
            let is_a_persons = !is_rewinder(&write.stamp.session.0);
            Ok(is_a_persons && says_the_same(write, words) && !self.is_undone(write)?)
        };
        Ok(is_typed(words)? || self.latest(Text::TAG, is_typed)?.is_some())
    }

    /// A value that a restore merely put back is still its first author's.
    fn is_undone(&self, write: Write) -> Result<bool> {
        // A relay's repair goes with the write that it repaired.
        let listed = |Write { tag, stamp, .. }: Write| {
            [stamp, stamp.before_repairs()].iter().any(|&stamp| self.writes.contains(&(tag, stamp)))
        };
        if listed(write) || !self.by_one || !is_rewinder(&write.stamp.session.0) {
            return Ok(listed(write));
        }
        let original = &mut |earlier: Write| {
            Ok(listed(earlier) && earlier.stamp < write.stamp && says_the_same(earlier, write))
        };
        Ok(self.latest(write.tag, original)?.is_some())
    }

    fn latest(
        &self,
        tag: Tag,
        passes: &mut dyn FnMut(Write) -> Result<bool>,
    ) -> Result<Option<(Stamp, Vec<u8>)>> {
        if let Some(write) = self.current.write(tag)
            && passes(write)?
        {
            return Ok(Some((write.stamp, write.value.to_vec())));
        }
        let mut found = None;
        self.board.each_earlier_value(self.tables, (self.current.id(), tag), |write| {
            found = passes(write)?.then(|| (write.stamp, write.value.to_vec()));
            if found.is_some() { STOP } else { GO_ON }
        })?;
        Ok(found)
    }
}

fn is_taken_back(value: &[u8]) -> bool {
    matches!(Deletion::decode(value), Some(Deletion::TakenBack { .. }))
}

fn says_the_same(a: Write, b: Write) -> bool {
    let words = |write: Write| Some(Text { replaces: None, ..Text::decode(write.value)? });
    let deletion = |write: Write| (write.value.is_empty(), is_taken_back(write.value));
    match a.tag {
        Text::TAG if words(a).is_some() => words(a) == words(b),
        Deleted::TAG => deletion(a) == deletion(b),
        _ => a.value == b.value,
    }
}

/// Visits the patches that undo the edits, each with the object that it changes.
pub fn each_patch(
    reader: &Reader,
    board: BoardId,
    undone: Undone,
    session: SessionId,
    visit: &mut dyn FnMut(&Object, Object) -> Result<()>,
) -> Result<()> {
    on_board(reader, board, |tables, board| each_patch_in(tables, board, undone, session, visit))
}

pub(super) fn each_patch_in(
    tables: Tables,
    board: &Board,
    undone: Undone,
    session: SessionId,
    visit: &mut dyn FnMut(&Object, Object) -> Result<()>,
) -> Result<()> {
    each(tables, board, undone, &mut |_| true, &mut |current, past| {
        let patch = patch(current, &past, session, undone.by.is_some());
        patch.map_or(Ok(()), |patch| visit(current, patch)).and(GO_ON)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Deleted,
    TakenBack,
}

/// The patch that makes an object as it was, if it differs.
///
/// Each write is stamped just above the one that it replaces. So whatever anyone has written since
/// the object was read beats it, on every relay.
fn patch(current: &Object, past: &Object, session: SessionId, by_one: bool) -> Option<Object> {
    let stamp = |tag| Stamp::after(current.stamp(tag).or(current.stamp(Kind::TAG)), 0, session);
    let mut values = BTreeMap::new();
    let deleted_as = |object: &Object| match object.write(Deleted::TAG)?.value {
        [] => None,
        value => Some(if is_taken_back(value) { Cause::TakenBack } else { Cause::Deleted }),
    };
    let cause = match past.write(Kind::TAG) {
        // It must stay away even if someone else's deletion of it is taken back.
        None if by_one && current.write(Kind::TAG).is_some() => Some(Cause::TakenBack),
        None => deleted_as(current).or(current.cell().map(|_| Cause::Deleted)),
        Some(_) => {
            for now in current.writes().filter(|write| write.tag != Deleted::TAG) {
                let then = past.write(now.tag).unwrap_or(Write { value: &[], ..now });
                // A placement's crop counts only under the same stamp.
                let goes_along = now.tag == PlacedCrop::TAG && values.contains_key(&Placement::TAG);
                if says_the_same(then, now) && !goes_along {
                    continue;
                }
                // Text that didn't name what it replaces would be taken for a clash, and both be kept.
                let text = Text::decode(then.value).filter(|_| now.tag == Text::TAG);
                let text = text.map(|text| Text { replaces: Some(now.stamp), ..text }.encode());
                values.insert(now.tag, text.unwrap_or_else(|| then.value.to_vec()));
            }
            deleted_as(past)
        }
    };
    // A deletion that didn't name these writes would be taken for one that had missed them.
    if cause != deleted_as(current) || cause.is_some() && !values.is_empty() {
        let rewritten = values.contains_key(&Text::TAG).then(|| stamp(Text::TAG));
        let text = rewritten.or(current.stamp(Text::TAG)).unwrap_or_default();
        let value = match cause {
            // An undone making goes on giving way to work that is still on its way.
            Some(Cause::Deleted)
                if by_one && matches!(past.get(), Some(Deletion::Undone { .. })) =>
            {
                let kept = current.writes().filter(|write| !values.contains_key(&write.tag));
                let rewritten =
                    values.iter().map(|(&tag, value)| Write { tag, stamp: stamp(tag), value });
                let after = Object::from_writes(current.id(), kept.chain(rewritten));
                Deletion::undoing(Some(&after), session).encode()
            }
            Some(Cause::Deleted) => Deletion::Deleted { text }.encode(),
            Some(Cause::TakenBack) => Deletion::TakenBack { text }.encode(),
            None => Vec::new(),
        };
        values.insert(Deleted::TAG, value);
    }
    let writes = values.iter().map(|(&tag, value)| Write { tag, stamp: stamp(tag), value });
    (!values.is_empty()).then(|| Object::from_writes(current.id(), writes))
}
