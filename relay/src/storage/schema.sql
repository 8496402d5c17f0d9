-- What users stored. Ids are as `protocol::board` has them; 64-bit numbers are kept as their bits.
-- Each table starts with its key and ends with its row's checksum, as row.rs describes.

-- `records`, `superseded`, `log` and `texts` are the sums of the checksums of the board's rows of
-- each kind, so that a missing row shows. A purge gives the board a new number.
CREATE TABLE boards (
    number INTEGER NOT NULL,
    id BLOB NOT NULL,
    records INTEGER NOT NULL,
    superseded INTEGER NOT NULL,
    log INTEGER NOT NULL,
    texts INTEGER NOT NULL,
    edits INTEGER NOT NULL,
    latest_time INTEGER NOT NULL,
    image_bytes INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (number)
) WITHOUT ROWID;

-- Either this or `boards` is enough to say whose a number is.
CREATE TABLE board_ids (
    id BLOB NOT NULL PRIMARY KEY,
    number INTEGER NOT NULL,
    checksum INTEGER NOT NULL
) WITHOUT ROWID;

-- In order of cell, so that a region is one stretch of the file. Cell 0 holds what is not on the
-- board: deleted objects, and the board's own records.
CREATE TABLE objects (
    board INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    id BLOB NOT NULL,
    data BLOB NOT NULL,
    checksum INTEGER NOT NULL,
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
    checksum INTEGER NOT NULL,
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
    image BLOB,
    checksum INTEGER NOT NULL,
    UNIQUE (origin, number)
);
CREATE INDEX log_by_time ON log (board, time);
CREATE INDEX log_by_person ON log (board, person, time);

-- The log's numbers that this relay has seen. Each is a row of `log` or lies in one of `gaps`.
CREATE TABLE holdings (
    origin INTEGER NOT NULL,
    numbers BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (origin)
) WITHOUT ROWID;

-- Entries that were purged, here or before they came.
CREATE TABLE gaps (
    origin INTEGER NOT NULL,
    first INTEGER NOT NULL,
    after_last INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (origin, first)
) WITHOUT ROWID;

-- A board has an image for as long as its log has an upload of it.
CREATE TABLE images (
    board INTEGER NOT NULL,
    id BLOB NOT NULL,
    size INTEGER NOT NULL,
    uploads INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (board, id)
) WITHOUT ROWID;
CREATE INDEX images_by_id ON images (id);

-- Each image once, however many boards have it, in pieces of 64 KiB.
CREATE TABLE chunks (
    image BLOB NOT NULL,
    number INTEGER NOT NULL,
    data BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    UNIQUE (image, number)
);

-- What purges have left to do: delete the rows of a board's `retired` number, delete an `image`
-- unless a board has it, or, with neither, wipe old bytes from the files.
CREATE TABLE erasures (
    board_id BLOB NOT NULL,
    retired INTEGER NOT NULL,
    image BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (board_id, retired, image)
) WITHOUT ROWID;

-- Entries that damage has spoilt, and `what` went with them, until they have been fetched again.
CREATE TABLE losses (
    origin INTEGER NOT NULL,
    first INTEGER NOT NULL,
    what BLOB NOT NULL,
    after_last INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (origin, first, what)
) WITHOUT ROWID;

-- The rest follow from `objects`. If one is dropped, the relay builds it again when it starts.

CREATE TABLE cells (
    board INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    summary BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (board, cell)
) WITHOUT ROWID;

CREATE TABLE links (
    board INTEGER NOT NULL,
    target BLOB NOT NULL,
    id BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (board, target, id)
) WITHOUT ROWID;

CREATE TABLE texts (
    board INTEGER NOT NULL,
    id BLOB NOT NULL,
    text TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (board, id)
) WITHOUT ROWID;
