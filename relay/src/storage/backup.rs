//! Copies a data folder, whether or not a relay is using it, as it is at one moment.
//!
//! One snapshot for the whole copy would make the relay's write-ahead log grow for as long as the
//! copy took. So the rows are verified and copied in slices, and then whatever newer log entries have
//! changed, until what is left fits in one snapshot. That one is the moment.

use super::board::Board;
use super::database::Database;
use super::file::{self, DATABASE, Format};
use super::folder::connect_to_existing;
use super::log::{self, Edit};
use super::rebuild::{Rebuild, Rebuilt};
use super::row::{
    BOARD_IDS, CHUNKS, ERASURES, GAPS, HOLDINGS, IMAGES, LOG, LOSSES, OBJECTS, Row, SUPERSEDED,
    values, verify,
};
use super::tables::{GO_ON, STOP, Tables};
use super::{Reader, Scrub, disk, format_1};
use anyhow::{Context, Result, ensure};
use hub::{Holdings, holdings};
use protocol::board::ObjectId;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// How much of what has changed is copied in one snapshot.
const ROUND_BYTES: usize = 4 << 20;

/// Makes `destination` a data folder, and gives its size. It gets a database only if the whole of
/// the original verifies, and only once the copy is on the disk.
pub fn back_up(folder: &Path, destination: &Path) -> Result<u64> {
    let (source, format) = connect_to_existing(folder)?;
    let name = destination.display();
    disk::make_private_folder(destination)
        .with_context(|| format!("cannot make the folder {name}"))?;
    ensure!(
        fs::read_dir(destination)?.next().is_none(),
        "{name} is not empty, and a backup overwrites nothing\n  Name a new folder."
    );
    disk::make_private(destination)?;
    let mut rebuild = Rebuild::new(destination)?;
    if format == Format::One {
        format_1::copy(&source, &mut rebuild)?;
    } else {
        file::verify_schema(&source)?;
        copy(&Reader::new(Database::new(Some(folder.join(DATABASE)))), &mut rebuild)?;
    }
    let rebuilt: Rebuilt = rebuild.finish()?;
    verify!(!rebuilt.has_lost, "some of what it held is missing or altered");
    rebuilt.install()?;
    Ok(disk::length(&destination.join(DATABASE)))
}

fn copy(reader: &Reader, rebuild: &mut Rebuild) -> Result<()> {
    let (mut copied, mut scrub) = (reader.tables(log::holdings)?, Scrub::default());
    let copy_if_large = &mut |row: Row| match row.table {
        OBJECTS | SUPERSEDED | LOG | CHUNKS => rebuild.add(row),
        _ => Ok(()),
    };
    while !scrub.step_with(reader, copy_if_large)? {}
    while !reader.tables(|tables| copy_changes(tables, &mut copied, rebuild))? {}
    Ok(())
}

/// Copies entries beyond `copied`. If that was all of them, it finishes with the small tables.
fn copy_changes(tables: Tables, copied: &mut Holdings, rebuild: &mut Rebuild) -> Result<bool> {
    let mut round = Round { tables, rebuild, objects: BTreeSet::new(), bytes: 0 };
    let uncopied = holdings::lacking(&log::holdings(tables)?, copied);
    for (origin, mut numbers) in holdings::ranges(&uncopied) {
        log::each_row(tables, origin, numbers.clone(), |row| {
            round.copy_entry(row)?;
            if round.bytes < ROUND_BYTES {
                return GO_ON;
            }
            numbers.end = row.number(1) + 1;
            STOP
        })?;
        copied.entry(origin).or_default().insert(numbers);
        if round.bytes >= ROUND_BYTES {
            return Ok(false);
        }
    }
    for table in [BOARD_IDS, HOLDINGS, GAPS, IMAGES, ERASURES, LOSSES] {
        tables.each(table, &[], |row| round.add(row).and(GO_ON))?;
    }
    Ok(true)
}

struct Round<'a> {
    tables: Tables<'a>,
    rebuild: &'a mut Rebuild,
    /// Those that have been copied, with their boards' numbers.
    objects: BTreeSet<(u64, ObjectId)>,
    bytes: usize,
}

impl Round<'_> {
    fn add(&mut self, row: Row) -> Result<()> {
        self.bytes += row.size();
        self.rebuild.add(row)
    }

    fn copy_entry(&mut self, row: Row) -> Result<()> {
        let (tables, edit) = (self.tables, Edit::from_row(row));
        self.add(row)?;
        let Some(board) = Board::of_row(tables, row)? else { return Ok(()) };
        if let Some(image) = edit.image {
            tables.each(CHUNKS, values![image.0], |row| self.add(row).and(GO_ON))?;
        }
        for id in edit.skeletons()?.iter().map(|patch| patch.id()) {
            if self.objects.insert((board.number, id))
                && let Some(object) = board.object(tables, id)?
            {
                self.bytes += object.as_bytes().len();
                self.rebuild.add_object(board.number, &object)?;
                tables.each(SUPERSEDED, values![board.number, id.0], |row| {
                    self.add(row).and(GO_ON)
                })?;
            }
        }
        Ok(())
    }
}
