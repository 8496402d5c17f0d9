//! The tables of schema.sql, and rows that vouch for themselves.
//!
//! A row's last column is a checksum of its table's name and all its other columns. So a row can be
//! verified wherever it is found, and one flipped bit spoils one row.

use rusqlite::types::ValueRef;
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    pub name: &'static str,
    /// Its first columns.
    pub key: &'static [&'static str],
    /// Without the checksum.
    pub columns: usize,
    /// The column that has its board's number.
    pub board: Option<usize>,
}

pub const MAX_COLUMNS: usize = 9;

const fn table(
    name: &'static str,
    key: &'static [&'static str],
    columns: usize,
    board: Option<usize>,
) -> Table {
    Table { name, key, columns, board }
}

pub const BOARDS: &Table = &table("boards", &["number"], 9, None);
pub const BOARD_IDS: &Table = &table("board_ids", &["id"], 2, None);
pub const OBJECTS: &Table = &table("objects", &["board", "cell", "id"], 4, Some(0));
pub const SUPERSEDED: &Table =
    &table("superseded", &["board", "id", "tag", "time", "session", "step"], 7, Some(0));
pub const LOG: &Table = &table("log", &["origin", "number"], 9, Some(2));
pub const HOLDINGS: &Table = &table("holdings", &["origin"], 2, None);
pub const GAPS: &Table = &table("gaps", &["origin", "first"], 3, None);
pub const IMAGES: &Table = &table("images", &["board", "id"], 4, Some(0));
pub const CHUNKS: &Table = &table("chunks", &["image", "number"], 3, None);
pub const ERASURES: &Table = &table("erasures", &["board_id", "retired", "image"], 3, None);
pub const LOSSES: &Table = &table("losses", &["origin", "first", "what"], 4, None);
pub const CELLS: &Table = &table("cells", &["board", "cell"], 3, Some(0));
pub const LINKS: &Table = &table("links", &["board", "target", "id"], 3, Some(0));
pub const TEXTS: &Table = &table("texts", &["board", "id"], 3, Some(0));

/// In the order of a scrub: first the small tables that say what else there is.
pub const TABLES: [&Table; 14] = [
    BOARD_IDS, BOARDS, HOLDINGS, GAPS, ERASURES, LOSSES, IMAGES, CELLS, OBJECTS, LINKS, TEXTS,
    SUPERSEDED, LOG, CHUNKS,
];

/// Stored data is not as it was written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub String);

/// Fails with [`Damage`] unless a condition holds.
macro_rules! verify {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            return Err($crate::storage::row::Damage(format!($($cause)+)).into());
        }
    };
}
pub(super) use verify;

/// The cause, if an error says that the database is damaged.
pub fn damage_in(error: &anyhow::Error) -> Option<String> {
    use rusqlite::ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase};
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let is_damage = matches!(code, Some(DatabaseCorrupt | NotADatabase | ConstraintViolation));
    (is_damage || error.is::<Damage>()).then(|| error.to_string())
}

/// The checksum covers each column's type, so reading a column as its own type can't fail.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub table: &'static Table,
    pub values: &'a [ValueRef<'a>],
    pub checksum: i64,
}

impl<'a> Row<'a> {
    pub fn new(table: &'static Table, values: &'a [ValueRef<'a>]) -> Self {
        let mix = |hash: u64, value: &ValueRef| match value {
            ValueRef::Null => xxh3_64_with_seed(&[], hash),
            ValueRef::Integer(number) => xxh3_64_with_seed(&number.to_be_bytes(), hash ^ 1),
            ValueRef::Real(number) => xxh3_64_with_seed(&number.to_be_bytes(), hash ^ 2),
            ValueRef::Text(bytes) => xxh3_64_with_seed(bytes, hash ^ 3),
            ValueRef::Blob(bytes) => xxh3_64_with_seed(bytes, hash ^ 4),
        };
        let hash = values.iter().fold(xxh3_64_with_seed(table.name.as_bytes(), 0), mix);
        // SQLite stores 48 bits in six bytes.
        Self { table, values, checksum: hash as i64 >> 16 }
    }

    /// The row that these columns are, if the last of them is its checksum.
    pub fn verified(table: &'static Table, stored: &'a [ValueRef<'a>]) -> Option<Self> {
        let (checksum, values) = stored.split_last().filter(|row| row.1.len() == table.columns)?;
        Some(Self::new(table, values)).filter(|row| *checksum == ValueRef::Integer(row.checksum))
    }

    pub fn key(&self) -> &'a [ValueRef<'a>] {
        &self.values[..self.table.key.len()]
    }

    pub fn board(&self) -> Option<u64> {
        self.table.board.map(|column| self.number(column))
    }

    pub fn number(&self, column: usize) -> u64 {
        self.values[column].as_i64().unwrap_or_default() as u64
    }

    pub fn bytes(&self, column: usize) -> &'a [u8] {
        self.values[column].as_bytes().unwrap_or_default()
    }

    pub fn optional_id<const N: usize>(&self, column: usize) -> Option<[u8; N]> {
        self.bytes(column).try_into().ok()
    }

    pub fn id<const N: usize>(&self, column: usize) -> [u8; N] {
        self.optional_id(column).unwrap_or([0; N])
    }

    /// Roughly what it takes on the disk, and so what it costs to read or delete.
    pub fn size(&self) -> usize {
        64 + (0..self.values.len()).map(|column| self.bytes(column).len()).sum::<usize>()
    }
}

/// What can be a column's value.
pub trait Column {
    fn value(&self) -> ValueRef<'_>;
}

impl Column for u64 {
    fn value(&self) -> ValueRef<'_> {
        ValueRef::Integer(*self as i64)
    }
}

impl Column for [u8] {
    fn value(&self) -> ValueRef<'_> {
        ValueRef::Blob(self)
    }
}

impl<const N: usize> Column for [u8; N] {
    fn value(&self) -> ValueRef<'_> {
        ValueRef::Blob(self)
    }
}

impl Column for str {
    fn value(&self) -> ValueRef<'_> {
        ValueRef::Text(self.as_bytes())
    }
}

impl<T: Column + ?Sized> Column for &T {
    fn value(&self) -> ValueRef<'_> {
        (**self).value()
    }
}

impl<T: Column> Column for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

/// A slice of columns' values.
macro_rules! values {
    ($($column:expr),* $(,)?) => { &[$($crate::storage::row::Column::value(&$column)),*] };
}
pub(super) use values;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_is_part_of_the_stored_format() {
        assert_eq!(
            Row::new(TEXTS, values![1u64, [7u8; 16], "room 101"]).checksum,
            -74_662_049_851_957
        );
    }
}
