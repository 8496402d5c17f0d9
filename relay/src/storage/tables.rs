//! Reads and writes rows within one transaction. Every row that is read has been verified, and is
//! one that was asked for: a damaged tree can lead to a sound row of another board.

use super::row::{Damage, MAX_COLUMNS, Row, Table, verify};
use anyhow::{Result, ensure};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, params_from_iter};
use std::cmp::Ordering;
use std::ops::ControlFlow;

pub type Values<'a> = &'a [ValueRef<'a>];
pub type Flow = Result<ControlFlow<()>>;
pub const GO_ON: Flow = Ok(ControlFlow::Continue(()));
pub const STOP: Flow = Ok(ControlFlow::Break(()));

/// The key of the last row that a walk has visited.
#[derive(Default)]
pub struct Cursor(Vec<Value>);

#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub connection: &'a Connection,
    /// Says when a long read must end, so that the write-ahead log can be emptied.
    must_give_way: &'a dyn Fn() -> bool,
}

impl<'a> Tables<'a> {
    pub(super) fn new(connection: &'a Connection) -> Self {
        Self { connection, must_give_way: &|| false }
    }

    pub(super) fn giving_way(connection: &'a Connection, when: &'a dyn Fn() -> bool) -> Self {
        Self { connection, must_give_way: when }
    }

    /// Visits the rows that `clause` selects, and says whether it came to their end.
    pub(super) fn select(
        self,
        table: &'static Table,
        clause: &str,
        parameters: Values,
        mut visit: impl FnMut(Row) -> Flow,
    ) -> Result<bool> {
        let sql = format!("SELECT * FROM {} {clause}", table.name);
        let mut statement = self.connection.prepare_cached(&sql)?;
        let mut rows = statement.query(params_from_iter(parameters))?;
        while let Some(found) = rows.next()? {
            ensure!(
                !(self.must_give_way)(),
                "the relay is saving too much to finish so long a read; try again when it is quieter"
            );
            let mut stored = [ValueRef::Null; MAX_COLUMNS + 1];
            let stored = &mut stored[..=table.columns];
            for (column, value) in stored.iter_mut().enumerate() {
                *value = found.get_ref(column)?;
            }
            let failed = || Damage(format!("a row of the table {} fails its checksum", table.name));
            if visit(Row::verified(table, stored).ok_or_else(failed)?)?.is_break() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Visits the rows whose key starts with `prefix`, in order.
    pub(super) fn each(
        self,
        table: &'static Table,
        prefix: Values,
        mut visit: impl FnMut(Row) -> Flow,
    ) -> Result<bool> {
        let clause = format!("{} ORDER BY {}", filter(table, prefix, "="), table.key.join(", "));
        self.select(table, &clause, prefix, |row| {
            verify!(row.values.starts_with(prefix), "the table {} is out of order", table.name);
            visit(row)
        })
    }

    /// Reads the first row whose key starts with `prefix`.
    pub(super) fn get<T>(
        self,
        table: &'static Table,
        prefix: Values,
        mut read: impl FnMut(Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut found = None;
        self.each(table, prefix, |row| {
            found = Some(read(row)?);
            STOP
        })?;
        Ok(found)
    }

    pub(super) fn has(self, table: &'static Table, prefix: Values) -> Result<bool> {
        Ok(self.get(table, prefix, |_| Ok(()))?.is_some())
    }

    /// As [`Self::get`], where a false "there is none" would do harm.
    pub(super) fn get_surely<T>(
        self,
        table: &'static Table,
        prefix: Values,
        read: impl FnMut(Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let found = self.get(table, prefix, read)?;
        if found.is_none() {
            self.verify_neighbours(table, prefix)?;
        }
        Ok(found)
    }

    /// A search that a damaged key leads astray ends beside that key.
    pub(super) fn verify_neighbours(self, table: &'static Table, prefix: Values) -> Result<()> {
        for (side, order) in [("<", " DESC"), (">", "")] {
            let order = table.key.join(&format!("{order}, ")) + order;
            let clause = format!("{} ORDER BY {order}", filter(table, prefix, side));
            self.select(table, &clause, prefix, |_| STOP)?;
        }
        Ok(())
    }

    /// Goes on through a table from `cursor`, and says whether it came to the end.
    pub(super) fn walk(
        self,
        table: &'static Table,
        cursor: &mut Cursor,
        mut visit: impl FnMut(Row) -> Flow,
    ) -> Result<bool> {
        let start = cursor.0.clone();
        let start: Vec<_> = start.iter().map(ValueRef::from).collect();
        let clause = format!("{} ORDER BY {}", filter(table, &start, ">"), table.key.join(", "));
        self.select(table, &clause, &start, |row| {
            verify!(cursor.is_before(row.key()), "the table {} is out of order", table.name);
            cursor.0 = owned(row.key())?;
            visit(row)
        })
    }

    /// Whether an index has an entry.
    pub(super) fn exists(self, sql: &str, parameters: Values) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists(params_from_iter(parameters))?)
    }

    /// Says whether the row is new. One that has its key stays as it is.
    pub(super) fn insert(self, row: Row) -> Result<bool> {
        self.put("INSERT OR IGNORE", row)
    }

    pub(super) fn replace(self, row: Row) -> Result<()> {
        self.put("REPLACE", row).map(drop)
    }

    fn put(self, verb: &str, row: Row) -> Result<bool> {
        let sql =
            format!("{verb} INTO {} VALUES ({}?)", row.table.name, "?,".repeat(row.values.len()));
        let values = row.values.iter().copied().chain([ValueRef::Integer(row.checksum)]);
        Ok(self.connection.prepare_cached(&sql)?.execute(params_from_iter(values))? > 0)
    }

    /// Deletes the rows whose key starts with `prefix`.
    pub(super) fn delete(self, table: &'static Table, prefix: Values) -> Result<usize> {
        let sql = format!("DELETE FROM {} {}", table.name, filter(table, prefix, "="));
        Ok(self.connection.prepare_cached(&sql)?.execute(params_from_iter(prefix))?)
    }
}

impl Cursor {
    fn is_before(&self, key: Values) -> bool {
        let compare = |(last, next): (&Value, &ValueRef)| match (last, next) {
            (Value::Integer(last), ValueRef::Integer(next)) => last.cmp(next),
            (Value::Blob(last), ValueRef::Blob(next)) => last[..].cmp(next),
            _ => Ordering::Greater,
        };
        let difference = self.0.iter().zip(key).map(compare).find(|order| order.is_ne());
        self.0.is_empty() || difference == Some(Ordering::Less)
    }
}

/// A copy of some columns that outlives the read.
pub(super) fn owned(values: Values) -> Result<Vec<Value>> {
    values.iter().map(|&value| Ok(Value::try_from(value)?)).collect()
}

pub(super) fn borrowed(values: &[Value]) -> Vec<ValueRef<'_>> {
    values.iter().map(ValueRef::from).collect()
}

fn filter(table: &Table, prefix: Values, operator: &str) -> String {
    match prefix.len() {
        0 => String::new(),
        length => {
            let (columns, marks) = (table.key[..length].join(", "), "?,".repeat(length - 1));
            format!("WHERE ({columns}) {operator} ({marks}?)")
        }
    }
}
