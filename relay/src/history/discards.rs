//! Finds what a board keeps only for the sake of its history, and makes the patches that purge it.

use super::{Emit, number_of};
use crate::storage::Reader;
use anyhow::Result;
use protocol::board::{
    BoardId, Change, Deleted, Image, Object, ObjectId, Purged, Register, SessionId, Stamp, Write,
};
use protocol::region::Region;
use protocol::session::hub::Store;
use protocol::session::hub::purge::{BLANK, CONTENT_TAGS, PurgedImage};
use std::collections::BTreeSet;
use std::ops::ControlFlow;

pub fn purge(reader: &Reader, board: BoardId, stamp: Stamp, emit: Emit) -> Result<()> {
    let (db, number) = (reader.connection(), number_of(reader, board)?);
    let mut images = BTreeSet::new();
    let is_deleted = |object: &Object| object.get::<Deleted>().is_some();

    let mut unplaced = db.prepare("SELECT data FROM objects WHERE board = ? AND cell = 0")?;
    let mut rows = unplaced.query([number])?;
    while let Some(row) = rows.next()? {
        let object = Object::from_stored(row.get_ref(0)?.as_blob()?)?;
        if is_deleted(&object) {
            images.extend(object.get::<Image>().map(|image| image.blob));
            if emit(Change::new(object.id()).set(&Purged).stamped(stamp)).is_break() {
                return Ok(());
            }
        }
    }

    let mut overwritten =
        db.prepare("SELECT id, tag, time, session, step, value FROM superseded WHERE board = ?")?;
    let mut rows = overwritten.query([number])?;
    while let Some(row) = rows.next()? {
        let (id, tag, value) = (ObjectId(row.get(0)?), row.get(1)?, row.get_ref(5)?.as_blob()?);
        if !CONTENT_TAGS.contains(&tag) || value.is_empty() || value == BLANK {
            continue;
        }
        images.extend(Image::decode(value).filter(|_| tag == Image::TAG).map(|image| image.blob));
        let (time, session) = (row.get::<_, i64>(2)? as u64, SessionId(row.get(3)?));
        let stamp = Stamp { time, session, step: row.get(4)? };
        // A blank would beat a current value that shared its stamp.
        let stays = |object: Object| !is_deleted(&object) && object.stamp(tag) > Some(stamp);
        if reader.object(board, id)?.is_some_and(stays)
            && emit(Object::from_writes(id, [Write { tag, stamp, value: BLANK }])).is_break()
        {
            return Ok(());
        }
    }

    reader.scan(board, Region::EVERYTHING, &mut |object| {
        object.get::<Image>().inspect(|image| _ = images.remove(&image.blob));
        if images.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let record = |blob| Change::new(PurgedImage::record(blob)).set(&PurgedImage(blob));
    let _ = images.into_iter().try_for_each(|blob| emit(record(blob).stamped(stamp)));
    Ok(())
}
