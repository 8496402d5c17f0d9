-- What users stored. Ids are as `protocol::board` has them; 64-bit numbers are kept as their bits.

CREATE TABLE boards (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE
);

-- In order of cell, so that a region is one stretch of the file. Cell 0 holds what is not on the
-- board: deleted objects, and the board's own records.
CREATE TABLE objects (
    board INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    id BLOB NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (board, cell, id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX objects_by_id ON objects (board, id);

-- Register values that lost a merge.
CREATE TABLE superseded (
    board INTEGER NOT NULL,
    id BLOB NOT NULL,
    tag INTEGER NOT NULL,
    time INTEGER NOT NULL,
    session BLOB NOT NULL,
    step INTEGER NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (board, id, tag, time, session, step)
) WITHOUT ROWID;

-- Every edit. `skeleton` has its ids, tags and stamps; each value is in `objects` or `superseded`.
CREATE TABLE log (
    origin INTEGER NOT NULL,
    number INTEGER NOT NULL,
    board INTEGER NOT NULL,
    time INTEGER NOT NULL,
    person BLOB,
    link BLOB,
    name TEXT,
    skeleton BLOB NOT NULL,
    blob BLOB,
    UNIQUE (origin, number)
);
CREATE INDEX log_by_time ON log (board, time);
CREATE INDEX log_by_person ON log (board, person, time);

-- The log's numbers that this relay has seen, including those of entries since erased.
CREATE TABLE holdings (
    origin INTEGER PRIMARY KEY,
    numbers BLOB NOT NULL
);

CREATE TABLE blobs (
    id BLOB NOT NULL UNIQUE,
    data BLOB NOT NULL
);

CREATE TABLE board_blobs (
    board INTEGER NOT NULL,
    id BLOB NOT NULL,
    PRIMARY KEY (board, id)
) WITHOUT ROWID;

-- Boards whose purged content may still be in this file's unused bytes.
CREATE TABLE residue (
    board BLOB PRIMARY KEY
) WITHOUT ROWID;
