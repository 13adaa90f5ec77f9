-- A state folder's ledger. The later migrations add to it.

-- The models and forms that pages were read with, by digest.
CREATE TABLE assets (key TEXT PRIMARY KEY, data BLOB NOT NULL);

-- The files that a daemon has taken from its inbox. Each has a copy in the archive.
CREATE TABLE arrivals (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    source BLOB NOT NULL, -- the path it arrived at, as results give it
    writer TEXT, -- if the path or the settings name one
    received REAL NOT NULL,
    refusal TEXT, -- why no copy could be made
    follows INTEGER REFERENCES arrivals ON DELETE SET NULL, -- the same file when it was shorter, or first tried
    done INTEGER NOT NULL DEFAULT 0, -- pages that have their result
    finished INTEGER NOT NULL DEFAULT 0,
    forgotten INTEGER NOT NULL DEFAULT 0 -- to be erased once its other writers' pages are read
);
CREATE INDEX arrivals_to_read ON arrivals (number) WHERE NOT finished;
CREATE INDEX arrivals_by_follows ON arrivals (follows) WHERE follows IS NOT NULL;

-- Files that have been taken, and are still in the inbox.
CREATE TABLE leftovers (
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL, -- JSON: size, time of change, inode and mode
    arrival INTEGER REFERENCES arrivals ON DELETE SET NULL,
    stays INTEGER NOT NULL -- it could not be copied, so it must not be removed
);
CREATE INDEX leftovers_by_arrival ON leftovers (arrival);

CREATE TABLE pages (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    page INTEGER NOT NULL,
    status TEXT NOT NULL,
    form TEXT,
    writer TEXT,
    message TEXT,
    model TEXT,
    profile INTEGER,
    revision INTEGER NOT NULL DEFAULT 1,
    form_page INTEGER,
    form_pages INTEGER,
    copy TEXT, -- the id of the first page of the same filled-in form
    form_key TEXT,
    options TEXT, -- JSON: the settings that a reread needs
    arrival INTEGER REFERENCES arrivals ON DELETE SET NULL,
    original INTEGER REFERENCES pages ON DELETE CASCADE, -- of a duplicate
    received REAL NOT NULL -- seconds since 1970
);
CREATE INDEX pages_by_id ON pages (id);
CREATE INDEX pages_by_writer ON pages (writer, number);
CREATE INDEX pages_by_original ON pages (original) WHERE original IS NOT NULL;
CREATE INDEX pages_by_arrival ON pages (arrival, page) WHERE arrival IS NOT NULL;
CREATE INDEX pages_by_time ON pages (received);
CREATE INDEX pages_not_read ON pages (status) WHERE status != 'ok';

-- Values, boxes and alternatives are JSON. The first_ columns keep the reading that the page was given on arrival.
CREATE TABLE fields (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    confidence REAL NOT NULL,
    status TEXT NOT NULL,
    box TEXT NOT NULL,
    alternatives TEXT NOT NULL,
    reason TEXT,
    audit INTEGER NOT NULL,
    first_value TEXT NOT NULL,
    first_confidence REAL NOT NULL,
    first_status TEXT NOT NULL,
    held_back INTEGER NOT NULL DEFAULT 0, -- in review only because audits had tightened the threshold
    likeness REAL, -- log odds, for each character, that the profile's owner wrote it and not a stranger
    characters INTEGER, -- that the likeness was measured on
    UNIQUE (page, name)
);
CREATE INDEX fields_audited ON fields (number) WHERE audit;

-- What a field looked like, and the soft labels (`lesson`) that its writer's profile learned from it.
-- Images are PNG; records are msgpack.
CREATE TABLE inks (
    field INTEGER PRIMARY KEY REFERENCES fields ON DELETE CASCADE,
    lesson BLOB NOT NULL,
    taught_at REAL, -- the profile's age when it took the lesson; NULL if it does not hold it
    inside TEXT NOT NULL,
    evidence BLOB NOT NULL,
    crop BLOB NOT NULL,
    ink BLOB NOT NULL,
    glyphs BLOB -- the candidates, one above another
);

-- Every change to a field after its first reading.
CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    field INTEGER NOT NULL REFERENCES fields ON DELETE CASCADE,
    at REAL NOT NULL,
    author TEXT NOT NULL,
    old_value TEXT NOT NULL,
    old_status TEXT NOT NULL,
    new_value TEXT NOT NULL,
    new_status TEXT NOT NULL,
    cause INTEGER, -- of a reread, the correction that led to it; of an undo, the change taken back
    before BLOB -- what else undo has to put back
);
CREATE INDEX changes_by_cause ON changes (cause) WHERE cause IS NOT NULL;
CREATE INDEX changes_by_field ON changes (field);

CREATE TABLE profiles (writer TEXT NOT NULL, model TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (writer, model));

-- What a field that was read under another model, and verified, has taught a profile.
CREATE TABLE carried (
    writer TEXT NOT NULL,
    model TEXT NOT NULL,
    field INTEGER NOT NULL REFERENCES fields ON DELETE CASCADE,
    value TEXT NOT NULL,
    taught BLOB NOT NULL, -- the characters' features, and the lesson
    taught_at REAL NOT NULL,
    PRIMARY KEY (writer, model, field)
);
CREATE INDEX carried_by_field ON carried (field);
CREATE TRIGGER profile_erased AFTER DELETE ON profiles
    BEGIN DELETE FROM carried WHERE writer = old.writer AND model = old.model; END;

-- The fields that a person should look at: those in review, and audits. Triggers keep it in step.
CREATE TABLE waiting (
    field INTEGER PRIMARY KEY REFERENCES fields ON DELETE CASCADE,
    writer TEXT,
    reread INTEGER, -- the last correction after which it was reread, or 0; NULL if no reread may settle it
    holder TEXT, -- the reviewer who has it on screen
    held_until REAL NOT NULL DEFAULT 0
);
CREATE INDEX waiting_by_writer ON waiting (writer, field);
CREATE INDEX waiting_by_reread ON waiting (writer, reread);
CREATE INDEX waiting_by_holder ON waiting (holder) WHERE holder IS NOT NULL;
CREATE VIEW due AS
    SELECT fields.number AS field, writer, iif(fields.status = 'review' AND reason IS NULL, 0, NULL) AS reread
    FROM fields JOIN pages ON pages.number = fields.page
    WHERE fields.status = 'review' OR (audit AND fields.status != 'verified');
CREATE TRIGGER field_arrives AFTER INSERT ON fields
    BEGIN INSERT INTO waiting (field, writer, reread) SELECT * FROM due WHERE field = new.number; END;
CREATE TRIGGER field_moves AFTER UPDATE OF status, reason, audit ON fields
    BEGIN DELETE FROM waiting WHERE field = new.number;
    INSERT INTO waiting (field, writer, reread) SELECT * FROM due WHERE field = new.number; END;
CREATE TRIGGER writer_changes AFTER UPDATE OF writer ON pages
    BEGIN UPDATE waiting SET writer = new.writer WHERE field IN (SELECT number FROM fields WHERE page = new.number); END;

-- Pages whose latest revision is not in an outbox yet, and every folder that has served as one.
CREATE TABLE unsent (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE);
CREATE TABLE outboxes (path BLOB PRIMARY KEY);
CREATE TRIGGER page_arrives AFTER INSERT ON pages BEGIN INSERT INTO unsent VALUES (new.number); END;
CREATE TRIGGER page_revised AFTER UPDATE OF revision ON pages
    BEGIN INSERT OR IGNORE INTO unsent VALUES (new.number); END;

-- Rises when the past is rewritten, so that whoever follows the ledger starts again.
CREATE TABLE epoch (number INTEGER NOT NULL);
INSERT INTO epoch VALUES (0);
CREATE TRIGGER page_erased AFTER DELETE ON pages WHEN old.status = 'ok'
    BEGIN UPDATE epoch SET number = number + 1; END;
CREATE TRIGGER page_reassigned AFTER UPDATE OF writer ON pages WHEN old.writer IS NOT new.writer
    BEGIN UPDATE epoch SET number = number + 1; END;
