//! Finds every row that still verifies in a database file, by reading its pages one by one.
//!
//! It needs neither the schema nor the trees' inner pages, so damage costs only the rows that it
//! touches. The layout is in <https://www.sqlite.org/fileformat2.html>, sections 1.6 and 2.1.

use super::file::PAGE_BYTES;
use super::row::{MAX_COLUMNS, Row, TABLES};
use super::wiping::is_tree_page;
use anyhow::{Result, ensure};
use protocol::wire::Reader;
use rusqlite::types::ValueRef;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// More than this is a failing disk, not a few bad sectors, and the rows may yet be readable.
const MAX_UNREADABLE_PAGES: u32 = 256;
const MAX_ROW_BYTES: u64 = 64 << 20;

type Page = [u8; PAGE_BYTES];

/// The kinds of page that hold rows, by their first byte.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    InnerIndex = 0x02,
    LeafIndex = 0x0a,
    LeafTable = 0x0d,
}

struct Pages {
    file: File,
    count: u64,
    unreadable: u32,
}

/// The write-ahead log must be empty.
pub fn each_row(database: &Path, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
    let file = File::open(database)?;
    let mut pages =
        Pages { count: file.metadata()?.len() / PAGE_BYTES as u64, file, unreadable: 0 };
    for number in 2..=pages.count {
        // An overflow page is skipped, since an image in it could be made to look like rows.
        if let Some(page) = pages.read(number).filter(|page| is_tree_page(page, pages.count)) {
            let mut layouts = [Layout::LeafIndex, Layout::LeafTable, Layout::InnerIndex];
            // The others are tried in case it is the first byte that is damaged.
            layouts.sort_by_key(|&layout| layout as u8 != page[0]);
            for layout in layouts {
                if pages.visit_rows(&page, layout, visit)? {
                    break;
                }
            }
        }
        ensure!(pages.unreadable <= MAX_UNREADABLE_PAGES, "the disk fails to read the database");
    }
    Ok(())
}

impl Pages {
    fn read(&mut self, number: u64) -> Option<Page> {
        let offset =
            (2..=self.count).contains(&number).then(|| (number - 1) * PAGE_BYTES as u64)?;
        let mut page = [0; PAGE_BYTES];
        let read =
            self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.read_exact(&mut page));
        read.map(|()| page).inspect_err(|_| self.unreadable += 1).ok()
    }

    /// Says whether there were any.
    fn visit_rows(
        &mut self,
        page: &Page,
        layout: Layout,
        visit: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<bool> {
        let number_at = |at: usize| usize::from(u16::from_be_bytes([page[at], page[at + 1]]));
        let header = if layout == Layout::InnerIndex { 12 } else { 8 };
        let (counted_end, content) = (header + 2 * number_at(3), number_at(5));
        // The count may be damaged, but zeroes follow the last pointer.
        let is_pointer = |&at: &usize| at < counted_end || at < content && number_at(at) != 0;
        let mut found = false;
        for at in (header..PAGE_BYTES).step_by(2).take_while(is_pointer) {
            let cell = page.get(number_at(at)..).and_then(|cell| self.record(cell, layout));
            let Some(values) = cell.as_deref().and_then(columns) else { continue };
            if let Some(row) = TABLES.iter().find_map(|table| Row::verified(table, &values)) {
                visit(row)?;
                found = true;
            }
        }
        Ok(found)
    }

    /// A cell's record, with the part that is in overflow pages.
    fn record(&mut self, cell: &[u8], layout: Layout) -> Option<Vec<u8>> {
        let mut cell = Reader(cell);
        if layout == Layout::InnerIndex {
            cell.take(4)?;
        }
        let size = varint(&mut cell).filter(|&size| size <= MAX_ROW_BYTES)? as usize;
        let most_local = match layout {
            Layout::LeafTable => varint(&mut cell).map(|_rowid| PAGE_BYTES - 35)?,
            Layout::InnerIndex | Layout::LeafIndex => (PAGE_BYTES - 12) * 64 / 255 - 23,
        };
        if size <= most_local {
            return cell.take(size).map(<[u8]>::to_vec);
        }
        let least_local = (PAGE_BYTES - 12) * 32 / 255 - 23;
        let local = least_local + (size - least_local) % (PAGE_BYTES - 4);
        let mut record = cell.take(if local <= most_local { local } else { least_local })?.to_vec();
        let mut next = u32::from_be_bytes(cell.array()?);
        while record.len() < size {
            let page = self.read(next.into())?;
            let (link, content) = page.split_first_chunk()?;
            next = u32::from_be_bytes(*link);
            record.extend(content.iter().take(size - record.len()));
        }
        Some(record)
    }
}

fn columns(record: &[u8]) -> Option<Vec<ValueRef<'_>>> {
    let (header, body) = record.split_at_checked(varint(&mut Reader(record))? as usize)?;
    let (mut header, mut body) = (Reader(header), Reader(body));
    varint(&mut header)?;
    let mut values = Vec::new();
    while !header.0.is_empty() && values.len() <= MAX_COLUMNS {
        values.push(match varint(&mut header)? {
            0 => ValueRef::Null,
            size @ 1..=4 => integer(body.take(size as usize)?),
            5 => integer(body.take(6)?),
            6 => integer(body.take(8)?),
            8 => ValueRef::Integer(0),
            9 => ValueRef::Integer(1),
            kind @ 12.. if kind % 2 == 0 => ValueRef::Blob(body.take((kind as usize - 12) / 2)?),
            kind @ 13.. => ValueRef::Text(body.take((kind as usize - 13) / 2)?),
            _ => return None,
        });
    }
    Some(values)
}

fn integer(bytes: &[u8]) -> ValueRef<'static> {
    let sign = if bytes[0] < 0x80 { 0 } else { -1 };
    ValueRef::Integer(bytes.iter().fold(sign, |number: i64, &byte| number << 8 | i64::from(byte)))
}

/// SQLite's, which is big-endian.
fn varint(from: &mut Reader) -> Option<u64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = from.byte()?;
        number = number << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
    Some(number << 8 | u64::from(from.byte()?))
}
