//! The log, and the account of its numbers: each that this relay holds is a row or lies in a gap.
//! So a relay never tells another that an entry was purged when in truth it has lost it.

use super::board::Board;
use super::images::Image;
use super::row::{Damage, GAPS, HOLDINGS, LOG, Row, values, verify};
use super::tables::{Flow, GO_ON, STOP, Tables};
use anyhow::Result;
use hub::{Author, Entry, EntryNumber, Holdings, Origin, Sequences, Visit};
use protocol::board::{BlobId, Millis, Object, ObjectId, PersonId, Purged, Register, Write};
use protocol::wire;
use std::ops::{Range, RangeInclusive};

/// The database's numbers are signed.
const LAST_NUMBER: u64 = i64::MAX as u64;

/// A row of `log`: an entry without its values.
pub struct Edit {
    pub origin: Origin,
    pub number: EntryNumber,
    pub time: Millis,
    pub author: Option<Author>,
    /// The patches' ids, tags and stamps.
    skeleton: Vec<u8>,
    pub image: Option<BlobId>,
}

impl Edit {
    pub(super) fn of(entry: &Entry) -> Self {
        let Entry { origin, number, time, .. } = *entry;
        let (author, image) = (entry.author.clone(), entry.blob.as_deref().map(BlobId::of));
        Self { origin, number, time, author, skeleton: Vec::new(), image }.with(&entry.patches)
    }

    pub(super) fn with(self, patches: &[Object]) -> Self {
        let without_values = |patch: &Object| {
            let writes = patch.writes().map(|write| Write { value: &[], ..write });
            Object::from_writes(patch.id(), writes)
        };
        Self { skeleton: wire::encode(&Vec::from_iter(patches.iter().map(without_values))), ..self }
    }

    /// One by a relay, that has no number yet and changes nothing.
    pub(super) fn bare(time: Millis) -> Self {
        let (origin, number) = Default::default();
        Self { origin, number, time, author: None, skeleton: Vec::new(), image: None }.with(&[])
    }

    pub(super) fn from_row(row: Row) -> Self {
        let author = row.optional_id(4).map(|person| Author {
            person: PersonId(person),
            link: ObjectId(row.id(5)),
            name: String::from_utf8_lossy(row.bytes(6)).into_owned(),
        });
        Self {
            origin: Origin(row.number(0)),
            number: EntryNumber(row.number(1)),
            time: row.number(3),
            author,
            skeleton: row.bytes(7).to_vec(),
            image: row.optional_id(8).map(BlobId),
        }
    }

    /// Says whether it is new.
    pub(super) fn insert(&self, tables: Tables, board: &mut Board) -> Result<bool> {
        let (author, board_number) = (self.author.as_ref(), board.number);
        let (person, link) = (author.map(|a| a.person.0), author.map(|a| a.link.0));
        let (name, image) = (author.map(|a| &a.name[..]), self.image.map(|image| image.0));
        let Self { origin, number, time, skeleton, .. } = self;
        let values = values![
            origin.0,
            number.0,
            board_number,
            time,
            person,
            link,
            name,
            skeleton[..],
            image
        ];
        board.insert(tables, Row::new(LOG, values))
    }

    pub fn person(&self) -> Option<PersonId> {
        self.author.as_ref().map(|author| author.person)
    }

    /// Its patches, with every value empty.
    pub fn skeletons(&self) -> Result<Vec<Object>> {
        Ok(wire::decode(&self.skeleton)?)
    }

    pub(super) fn patches(&self, tables: Tables, board: &Board) -> Result<Vec<Object>> {
        let flesh_out = |skeleton: &Object| {
            let missing =
                || Damage(format!("an object of board {} or its history is missing", board.id));
            let found = surviving_part(tables, board, skeleton)?.filter(|part| part.is_whole);
            Ok(found.ok_or_else(missing)?.patch)
        };
        self.skeletons()?.iter().map(flesh_out).collect()
    }

    pub(super) fn stored_image(&self, tables: Tables, board: &Board) -> Result<Option<Image>> {
        let Some(id) = self.image else { return Ok(None) };
        let image = Image::find(tables, board, id)?;
        verify!(image.is_some(), "image {id} of board {} is missing", board.id);
        Ok(image)
    }
}

pub(super) struct Part {
    pub patch: Object,
    pub is_whole: bool,
}

/// Puts the values that are stored back into a patch from the log, unless its object is missing.
pub(super) fn surviving_part(
    tables: Tables,
    board: &Board,
    skeleton: &Object,
) -> Result<Option<Part>> {
    let id = skeleton.id();
    let Some(current) = board.object(tables, id)? else { return Ok(None) };
    if current.write(Purged::TAG).is_some() {
        return Ok(Some(Part { patch: current, is_whole: true }));
    }
    let (mut standing, mut overwritten, mut is_whole) = (Vec::new(), Vec::new(), true);
    for named in skeleton.writes() {
        if let Some(write) = current.write(named.tag).filter(|write| write.stamp == named.stamp) {
            standing.push(write);
        } else if let Some(value) = board.superseded_value(tables, id, named)? {
            overwritten.push((named, value));
        } else {
            is_whole = false;
        }
    }
    let overwritten = overwritten.iter().map(|(named, value)| Write { value, ..*named });
    let patch = Object::from_writes(id, standing.iter().copied().chain(overwritten));
    Ok(Some(Part { patch, is_whole }))
}

/// Whose edits to read.
#[derive(Clone, Copy)]
pub enum By {
    Anyone,
    /// `None` is the relays themselves.
    Only(Option<PersonId>),
}

/// Visits a board's edits of some times, the latest first. Over all times and authors, it also
/// verifies that none is missing.
pub fn each_edit(
    tables: Tables,
    board: &Board,
    by: By,
    times: RangeInclusive<Millis>,
    mut visit: impl FnMut(Edit) -> Flow,
) -> Result<()> {
    let (first, last) = ((*times.start()).min(LAST_NUMBER), (*times.end()).min(LAST_NUMBER));
    let (mut found, mut latest) = (Board::default(), last);
    let visit = |row: Row| {
        let edit = Edit::from_row(row);
        let is_theirs = !matches!(by, By::Only(person) if person != edit.person());
        let is_in_place =
            row.board() == Some(board.number) && (first..=latest).contains(&edit.time);
        verify!(is_theirs && is_in_place, "an index of the log is out of order");
        latest = edit.time;
        found.tally(row, 1);
        visit(edit)
    };
    let when = "board = ? AND time BETWEEN ? AND ?";
    match by {
        By::Only(person) => {
            let clause =
                format!("INDEXED BY log_by_person WHERE {when} AND person IS ? ORDER BY time DESC");
            tables.select(
                LOG,
                &clause,
                values![board.number, first, last, person.map(|p| p.0)],
                visit,
            )?;
        }
        By::Anyone => {
            let clause = format!("INDEXED BY log_by_time WHERE {when} ORDER BY time DESC");
            let ended = tables.select(LOG, &clause, values![board.number, first, last], visit)?;
            let saw_all = ended && (first, last) == (0, LAST_NUMBER);
            verify!(
                !saw_all || found.log == board.log,
                "some of the log of board {} is missing",
                board.id
            );
        }
    }
    Ok(())
}

/// Verifies that both of the log's indexes have an edit.
pub(super) fn verify_indexed(tables: Tables, board: &Board, edit: &Edit) -> Result<()> {
    let it = "board = ?1 AND time = ?2
              AND rowid = (SELECT rowid FROM log WHERE origin = ?3 AND number = ?4)";
    let person = edit.person().map(|person| person.0);
    let key = values![board.number, edit.time, edit.origin.0, edit.number.0, person];
    let by_time = format!("SELECT 1 FROM log INDEXED BY log_by_time WHERE {it}");
    let by_person =
        format!("SELECT 1 FROM log INDEXED BY log_by_person WHERE {it} AND person IS ?5");
    let is_indexed = tables.exists(&by_time, &key[..4])? && tables.exists(&by_person, key)?;
    verify!(is_indexed, "an index of the log lacks an edit of board {}", board.id);
    Ok(())
}

/// Verifies that a board's log, its indexes and its overwritten values are all there.
pub fn verify_history(tables: Tables, board: &Board) -> Result<()> {
    let indexed = |edit| verify_indexed(tables, board, &edit).and(GO_ON);
    each_edit(tables, board, By::Anyone, 0..=Millis::MAX, indexed)?;
    board.each_superseded(tables, |_, _| Ok(()))
}

/// The rows of some of an origin's numbers, in order.
pub(super) fn each_row(
    tables: Tables,
    origin: Origin,
    numbers: Range<u64>,
    mut visit: impl FnMut(Row) -> Flow,
) -> Result<()> {
    let (mut next, end) = (numbers.start.min(LAST_NUMBER), numbers.end.min(LAST_NUMBER));
    let clause = "WHERE origin = ? AND number >= ? AND number < ? ORDER BY number";
    let first = next;
    let ended = tables.select(LOG, clause, values![origin.0, first, end], |row| {
        let is_in_place = row.number(0) == origin.0 && (next..end).contains(&row.number(1));
        verify!(is_in_place, "the log is out of order");
        verify_purged(tables, origin, next..row.number(1))?;
        next = row.number(1) + 1;
        visit(row)
    })?;
    if ended { verify_purged(tables, origin, next..end) } else { Ok(()) }
}

fn verify_purged(tables: Tables, origin: Origin, mut numbers: Range<u64>) -> Result<()> {
    while !numbers.is_empty() {
        let gap = gap_around(tables, origin, numbers.start)?;
        numbers.start = gap.ok_or_else(|| Damage("an entry of the log is missing".into()))?.end;
    }
    Ok(())
}

pub(super) fn gap_around(
    tables: Tables,
    origin: Origin,
    number: u64,
) -> Result<Option<Range<u64>>> {
    let (clause, mut gap) = ("WHERE origin = ? AND first <= ? ORDER BY first DESC", None);
    tables.select(GAPS, clause, values![origin.0, number], |row| {
        gap = (row.number(0) == origin.0).then(|| row.number(1)..row.number(2));
        STOP
    })?;
    Ok(gap.filter(|gap| gap.contains(&number)))
}

pub(super) fn put_gap(tables: Tables, origin: Origin, numbers: Range<u64>) -> Result<()> {
    tables.insert(Row::new(GAPS, values![origin.0, numbers.start, numbers.end])).map(drop)
}

pub(super) fn entries(
    tables: Tables,
    origin: Origin,
    numbers: Range<u64>,
    visit: Visit<Entry>,
) -> Result<()> {
    each_row(tables, origin, numbers, |row| {
        let Some(board) = Board::of_row(tables, row)? else { return GO_ON };
        let edit = Edit::from_row(row);
        let image = edit.stored_image(tables, &board)?;
        let blob = image.map(|image| image.content(tables)).transpose()?.map(Into::into);
        let patches = edit.patches(tables, &board)?;
        let Edit { number, time, author, .. } = edit;
        Ok(visit(Entry { origin, number, board: board.id, time, author, patches, blob }))
    })
}

pub(super) fn holdings(tables: Tables) -> Result<Holdings> {
    let mut holdings = Holdings::new();
    tables.each(HOLDINGS, &[], |row| {
        holdings.insert(Origin(row.number(0)), wire::decode(row.bytes(1))?);
        GO_ON
    })?;
    Ok(holdings)
}

pub(super) fn held(tables: Tables, origin: Origin) -> Result<Sequences> {
    let read = |row: Row| Ok(wire::decode(row.bytes(1))?);
    Ok(tables.get(HOLDINGS, values![origin.0], read)?.unwrap_or_default())
}

pub(super) fn put_held(tables: Tables, origin: Origin, numbers: &Sequences) -> Result<()> {
    tables.replace(Row::new(HOLDINGS, values![origin.0, wire::encode(numbers)[..]]))
}
