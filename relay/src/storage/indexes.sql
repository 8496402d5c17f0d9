-- What follows from `objects`. If any of these tables is missing, all are built again.

DROP TABLE IF EXISTS cells;
CREATE TABLE cells (
    board INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    summary BLOB NOT NULL,
    PRIMARY KEY (board, cell)
) WITHOUT ROWID;

DROP TABLE IF EXISTS links;
CREATE TABLE links (
    board INTEGER NOT NULL,
    id BLOB NOT NULL,
    target BLOB NOT NULL,
    PRIMARY KEY (board, id, target)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (board, target);

DROP TABLE IF EXISTS texts;
CREATE TABLE texts (
    board INTEGER NOT NULL,
    id BLOB NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (board, id)
) WITHOUT ROWID;
