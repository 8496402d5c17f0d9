//! Works out how objects would be without some of the log's edits.
//!
//! Only the edits to be undone are read, and the objects that they touch, one at a time. The list of
//! them is a temporary table, which SQLite sorts on the disk if it is large.

use super::{PURGER, is_rewinder};
use crate::storage::Reader;
use anyhow::{Context, Result};
use protocol::board::{
    BoardId, Deleted, Kind, Millis, Object, PersonId, Purged, Register, SessionId, Stamp, Tag,
    Text, Write,
};
use protocol::session::hub::Store;
use protocol::session::hub::purge::{BLANK, CONTENT_TAGS};
use protocol::wire;
use rusqlite::{Connection, params};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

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
/// patches, without values and the latest first. Call it within a snapshot.
pub fn each(
    reader: &Reader,
    board: BoardId,
    undone: Undone,
    wanted: &mut dyn FnMut(&Object) -> bool,
    visit: &mut dyn FnMut(&Object, Object) -> ControlFlow<()>,
) -> Result<()> {
    let (db, number) = (reader.connection(), super::number_of(reader, board)?);
    // It goes with the snapshot.
    db.execute("CREATE TEMP TABLE undone (id BLOB, kept INTEGER, patch BLOB)", [])?;
    list_patches(db, number, undone, wanted)?;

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
        let current = reader.object(board, id)?.context("the log names a missing object")?;
        let (writes, by_one) = (std::mem::take(&mut writes), undone.by.is_some());
        if current.write(Purged::TAG).is_none() {
            let past = Versions { db, board: number, current: &current, writes, by_one }.past()?;
            if visit(&current, past).is_break() {
                break;
            }
        }
    }
    Ok(())
}

fn list_patches(
    db: &Connection,
    board: i64,
    Undone { after, by }: Undone,
    wanted: &mut dyn FnMut(&Object) -> bool,
) -> Result<()> {
    let mut insert = db.prepare("INSERT INTO undone VALUES (?, ?, ?)")?;
    let mut list = |patch: &Object, kept: bool| {
        let listed = !patch.id().is_record() && wanted(patch);
        if listed {
            insert.execute(params![patch.id().0, kept, patch.as_bytes()])?;
        }
        anyhow::Ok(listed)
    };
    let patches_in =
        |row: &rusqlite::Row| anyhow::Ok(wire::decode::<Vec<Object>>(row.get_ref(0)?.as_blob()?)?);

    let whose = if by.is_some() { "person = ?3" } else { "person IS NOT ?3" };
    let mut later = db.prepare(&format!(
        "SELECT skeleton, person FROM log WHERE board = ?1 AND time > ?2 AND {whose}
         ORDER BY time DESC"
    ))?;
    let mut rows = later.query(params![board, after as i64, by.unwrap_or(PURGER).0])?;
    let mut oldest = BTreeMap::<Option<[u8; 12]>, Millis>::new();
    while let Some(row) = rows.next()? {
        for patch in patches_in(row)? {
            if list(&patch, false)? {
                let time = oldest.entry(row.get(1)?).or_insert(Millis::MAX);
                *time = patch.writes().map(|write| write.stamp.time).fold(*time, Millis::min);
            }
        }
    }

    // An edit that was sent again is in the log twice, and it is the first time that counts.
    let mut earlier = db.prepare(
        "SELECT skeleton FROM log WHERE board = ? AND person IS ? AND time BETWEEN ? AND ?",
    )?;
    for (person, stamped) in oldest {
        let from = stamped.saturating_sub(CLOCK_LEAD_MS) as i64;
        let mut rows = earlier.query(params![board, person, from, after as i64])?;
        while let Some(row) = rows.next()? {
            patches_in(row)?.iter().try_for_each(|patch| list(patch, true).map(drop))?;
        }
    }
    Ok(())
}

/// Every value that one object's registers have had.
struct Versions<'a> {
    db: &'a Connection,
    board: i64,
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
                Some((_, value)) if value == BLANK && CONTENT_TAGS.contains(&now.tag) => {
                    Some((now.tag, (now.stamp, now.value.to_vec())))
                }
                found => found.map(|found| (now.tag, found)),
            });
        }
        let writes = values.iter().map(|&(tag, (stamp, ref value))| Write { tag, stamp, value });
        let past = Object::from_writes(self.current.id(), writes);

        // Someone else's words keep the note that they are in, whoever made it.
        let has_words = past.get::<Text>().is_some_and(|text| !text.content.trim().is_empty());
        let by_a_person = past.stamp(Text::TAG).is_some_and(|stamp| !is_rewinder(&stamp.session.0));
        if self.by_one && past.write(Kind::TAG).is_none() && has_words && by_a_person {
            let lacking =
                |write: &Write| write.tag != Deleted::TAG && past.write(write.tag).is_none();
            let writes = self.current.writes().filter(lacking).chain(past.writes());
            return Ok(Object::from_writes(past.id(), writes));
        }
        Ok(past)
    }

    /// A value that a restore merely put back is still its first author's.
    fn is_undone(&self, write: Write) -> Result<bool> {
        let listed = |write: Write| self.writes.contains(&(write.tag, write.stamp));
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
        let mut earlier = self.db.prepare_cached(
            "SELECT time, session, step, value FROM superseded WHERE board = ? AND id = ? AND tag = ?
             ORDER BY time DESC, session DESC, step DESC",
        )?;
        let mut rows = earlier.query(params![self.board, self.current.id().0, tag])?;
        while let Some(row) = rows.next()? {
            let (time, session) = (row.get::<_, i64>(0)? as u64, SessionId(row.get(1)?));
            let (stamp, value) = (Stamp { time, session, step: row.get(2)? }, row.get_ref(3)?);
            if passes(Write { tag, stamp, value: value.as_blob()? })? {
                return Ok(Some((stamp, value.as_blob()?.to_vec())));
            }
        }
        Ok(None)
    }
}

fn says_the_same(a: Write, b: Write) -> bool {
    let words = |write: Write| Some(Text::decode(write.value)?.content);
    a.value == b.value || a.tag == Text::TAG && words(a).is_some() && words(a) == words(b)
}

/// The patch that makes an object as it was, if it differs.
///
/// Each write is stamped just above the one that it replaces. So whatever anyone has written since
/// the object was read beats it, on every relay.
pub fn patch(current: &Object, past: &Object, session: SessionId) -> Option<Object> {
    let mut values = Vec::new();
    if past.write(Kind::TAG).is_none() {
        values.extend(current.cell().map(|_| (Deleted::TAG, Deleted.encode())));
    } else {
        for now in current.writes() {
            let then = past.write(now.tag).unwrap_or(Write { value: &[], ..now });
            if says_the_same(then, now) {
                continue;
            }
            // Text that didn't name what it replaces would be taken for a clash, and both be kept.
            let text = Text::decode(then.value).filter(|_| now.tag == Text::TAG);
            let text = text.map(|text| Text { replaces: Some(now.stamp), ..text }.encode());
            values.push((now.tag, text.unwrap_or_else(|| then.value.to_vec())));
        }
    }
    let stamp = |tag| Stamp::after(current.stamp(tag).or(current.stamp(Kind::TAG)), 0, session);
    let writes = values.iter().map(|(tag, value)| Write { tag: *tag, stamp: stamp(*tag), value });

    (!values.is_empty()).then(|| Object::from_writes(current.id(), writes))
}
