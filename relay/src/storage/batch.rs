//! Turns one of the hub's batches into rows. Writing a batch twice does no harm.
//!
//! What a batch purges can't be read once it is written. Whatever would take long to delete, and
//! the bytes that deleted rows leave behind, are queued for [`erasure`].

use super::board::Board;
use super::erasure::Erasure;
use super::images::{self, Image};
use super::log::{self, By, Edit};
use super::losses;
use super::row::{BOARDS, LOG, SUPERSEDED, values};
use super::tables::{GO_ON, Tables};
use anyhow::Result;
use hub::purge::{BLANK, PurgedImage, purges_board};
use hub::{BOARD_RECORD, Batch, Entry, EntryNumber, Holdings, Origin, holdings, image_target};
use protocol::board::{BoardId, Object, Purged, Register, Write, is_content};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

/// What a batch leaves the writer to see to.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub has_purged: bool,
    /// It brought back something that damage had destroyed.
    pub has_refetched: bool,
}

pub(super) fn write(tables: Tables, batch: &Batch) -> Result<Written> {
    let ids = batch.entries.iter().map(|entry| entry.board);
    let ids: BTreeSet<_> = ids.chain(batch.purged_uploads.iter().map(|upload| upload.0)).collect();
    let mut boards = BTreeMap::new();
    for id in ids {
        boards.insert(id, BoardWriter::open(tables, id, batch)?);
    }
    let mut logged = Holdings::new();
    for entry in &batch.entries {
        if writer_of(&mut boards, entry.board).put_entry(entry)? {
            holdings::note(&mut logged, entry.origin, entry.number);
        }
    }
    for (board, lost) in &batch.superseded {
        writer_of(&mut boards, *board).put_superseded(lost)?;
    }
    for ((board, _), object) in &batch.objects {
        writer_of(&mut boards, *board).put_object(object)?;
    }
    for ((board, cell), summary) in &batch.summaries {
        let writer = writer_of(&mut boards, *board);
        if !writer.is_gone {
            writer.board.put_summary(tables, *cell, summary)?;
        }
    }
    let mut written = Written::default();
    for (&origin, numbers) in &batch.holdings {
        let (before, logged) =
            (log::held(tables, origin)?, logged.remove(&origin).unwrap_or_default());
        let new = numbers.ranges().flat_map(|range| before.missing_from(range));
        for gap in new.flat_map(|range| logged.missing_from(range)) {
            log::put_gap(tables, origin, gap)?;
        }
        log::put_held(tables, origin, numbers)?;
        written.has_refetched |= losses::forget_refetched(tables, origin, numbers)?;
    }
    for &(board, origin, number) in &batch.purged_uploads {
        writer_of(&mut boards, board).drop_upload(origin, number)?;
    }
    for ((board, _), record) in batch.objects.iter().filter(|((_, id), _)| id.is_record()) {
        writer_of(&mut boards, *board).drop_uploads_before(record)?;
    }
    for BoardWriter { board, has_purged, .. } in boards.values() {
        board.save(tables)?;
        if *has_purged {
            Erasure::Wipe.queue(tables, board.id)?;
            written.has_purged = true;
        }
    }
    Ok(written)
}

fn writer_of<'a, 'b>(
    boards: &'a mut BTreeMap<BoardId, BoardWriter<'b>>,
    id: BoardId,
) -> &'a mut BoardWriter<'b> {
    boards.get_mut(&id).expect("whatever a batch changes, it has an entry for")
}

struct BoardWriter<'a> {
    tables: Tables<'a>,
    board: Board,
    /// The batch purges the whole board. All that is kept of it is the purge, for keepers that are away.
    is_gone: bool,
    has_purged: bool,
}

impl<'a> BoardWriter<'a> {
    fn open(tables: Tables<'a>, id: BoardId, batch: &Batch) -> Result<Self> {
        let is_gone = batch.objects.get(&(id, BOARD_RECORD)).is_some_and(purges_board);
        let was_gone = |board: &Board| {
            anyhow::Ok(board.object(tables, BOARD_RECORD)?.as_ref().is_some_and(purges_board))
        };
        let board = match Board::find(tables, id)? {
            // Under a new number the board has no rows, however many the old one has left to delete.
            Some(old) if is_gone && !was_gone(&old)? => {
                let new = Board::create(tables, id)?;
                tables.delete(BOARDS, values![old.number])?;
                Erasure::Board { retired: old.number }.queue(tables, id)?;
                losses::forget(tables, |board| board == Some(id))?;
                new
            }
            Some(board) => board,
            None => Board::create(tables, id)?,
        };
        Ok(Self { tables, board, is_gone, has_purged: is_gone })
    }

    /// Says whether the log has it now.
    fn put_entry(&mut self, entry: &Entry) -> Result<bool> {
        if self.is_gone && !entry.patches.iter().any(purges_board) {
            return Ok(false);
        }
        let edit = Edit::of(entry);
        if edit.insert(self.tables, &mut self.board)?
            && let Some((id, content)) = edit.image.zip(entry.blob.as_ref())
        {
            let uploads =
                Image::find(self.tables, &self.board, id)?.map_or(0, |image| image.uploads);
            if uploads == 0 {
                images::put_chunks(self.tables, id, content)?;
            }
            let image = Image { id, size: content.len() as u64, uploads: uploads + 1 };
            image.save(self.tables, &mut self.board)?;
        }
        Ok(true)
    }

    fn put_superseded(&mut self, lost: &Object) -> Result<()> {
        for write @ Write { tag, value, .. } in lost.writes().filter(|_| !self.is_gone) {
            self.has_purged |= value == BLANK && is_content(tag);
            self.board.put_superseded(self.tables, lost.id(), write)?;
        }
        Ok(())
    }

    fn put_object(&mut self, object: &Object) -> Result<()> {
        if self.is_gone && object.id() != BOARD_RECORD {
            return Ok(());
        }
        if object.write(Purged::TAG).is_some() {
            let number = self.board.number;
            self.board.delete(self.tables, SUPERSEDED, values![number, object.id().0])?;
            self.has_purged = true;
        }
        self.board.put_object(self.tables, object)
    }

    fn drop_upload(&mut self, origin: Origin, number: EntryNumber) -> Result<()> {
        let (tables, key) = (self.tables, values![origin.0, number.0]);
        let ours = |row: super::row::Row| {
            Ok((row.board() == Some(self.board.number)).then(|| Edit::from_row(row)))
        };
        let Some(edit) = tables.get_surely(LOG, key, ours)?.flatten() else { return Ok(()) };
        let Some(image) = edit.stored_image(tables, &self.board)? else { return Ok(()) };
        self.board.delete(tables, LOG, key)?;
        log::put_gap(tables, origin, number.range())?;
        Image { uploads: image.uploads - 1, ..image }.save(tables, &mut self.board)?;
        if image.uploads == 1 {
            Erasure::Image(image.id).queue(tables, self.board.id)?;
            self.has_purged = true;
        }
        Ok(())
    }

    /// Format 1 purged an image by time, and its records still reach a keeper that was away. Such a
    /// record acts once, as it arrives, and spares an image that is in use.
    fn drop_uploads_before(&mut self, record: &Object) -> Result<()> {
        let Some((PurgedImage(image), stamp)) = record.get().zip(record.stamp(PurgedImage::TAG))
        else {
            return Ok(());
        };
        let (mut is_shown, mut uploads) = (false, Vec::new());
        self.board.linked(self.tables, image_target(image), &mut |_| {
            is_shown = true;
            ControlFlow::Break(())
        })?;
        let before = 0..=stamp.time.saturating_sub(1);
        log::each_edit(self.tables, &self.board, By::Only(None), before, |edit| {
            uploads.extend((edit.image == Some(image) && !is_shown).then_some(edit));
            GO_ON
        })?;
        uploads.iter().try_for_each(|edit| self.drop_upload(edit.origin, edit.number))
    }
}
