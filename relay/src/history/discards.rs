//! Finds what a board keeps only for the sake of its history, and makes the patches that purge it.

use super::plan::Plan;
use crate::storage::past::{Board, By, GO_ON, Tables, each_edit};
use anyhow::Result;
use hub::purge::{BLANK, PurgedUpload};
use protocol::board::style::Typesetting;
use protocol::board::{
    Change, Deleted, Image, Millis, Object, Purged, Register, Stamp, Write, is_content,
};
use protocol::region::Region;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

pub fn purge(tables: Tables, board: &Board, stamp: Stamp, plan: &mut Plan) -> Result<()> {
    let is_deleted = |object: &Object| object.get::<Deleted>().is_some();
    board.each_unplaced(tables, |object| {
        if is_deleted(&object) {
            plan.add(Change::new(object.id()).set(&Purged).stamped(stamp), 0)?;
        }
        GO_ON
    })?;

    board.each_superseded(tables, |id, Write { tag, stamp, value }| {
        // A blank would beat a current value that shared its stamp.
        let stays = |object: Object| !is_deleted(&object) && object.stamp(tag) > Some(stamp);
        let has_content = is_content(tag) && !value.is_empty() && value != BLANK;
        if has_content && board.object(tables, id)?.is_some_and(stays) {
            plan.add(Object::from_writes(id, [Write { tag, stamp, value: BLANK }]), 0)?;
        }
        Ok(())
    })?;

    let mut uploads = BTreeMap::<_, Vec<_>>::new();
    each_edit(tables, board, By::Only(None), 0..=Millis::MAX, |edit| {
        if let Some(image) = edit.image {
            uploads.entry(image).or_default().push(PurgedUpload::change(
                edit.origin,
                edit.number,
                image,
            ));
        }
        GO_ON
    })?;
    let mut retyped = Vec::new();
    board.scan(tables, Region::EVERYTHING, &mut |object| {
        object.get::<Image>().map(|image| uploads.remove(&image.blob));
        if Typesetting::has_old_words(&object) {
            retyped.extend(object.stamp(Typesetting::TAG).map(|stamp| (object.id(), stamp)));
        }
        ControlFlow::Continue(())
    })?;
    for (id, written) in retyped {
        let later = Stamp::after(Some(written), stamp.time, stamp.session);
        plan.add(Change::new(id).clear::<Typesetting>().stamped(later), 0)?;
        let blank = Write { tag: Typesetting::TAG, stamp: written, value: BLANK };
        plan.add(Object::from_writes(id, [blank]), 0)?;
    }
    uploads.values().flatten().try_for_each(|record| plan.add(record.stamped(stamp), 0))
}
