-- Whether the file is the very one that it follows, and not a new scan under its name.
ALTER TABLE arrivals ADD COLUMN grown INTEGER NOT NULL DEFAULT 1;

-- The working directory that the page was read in, from which a relative source is found again.
ALTER TABLE pages ADD COLUMN directory BLOB;

-- Verified values for which the form that their page was last read with has no field. Columns are as in `fields`.
CREATE TABLE set_aside (
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    confidence REAL NOT NULL,
    status TEXT NOT NULL,
    box TEXT NOT NULL,
    alternatives TEXT NOT NULL,
    reason TEXT,
    audit INTEGER NOT NULL,
    UNIQUE (page, name)
);

CREATE INDEX pages_by_copy ON pages (copy) WHERE copy IS NOT NULL;
