-- The word network's frames, for fields that it has read.
ALTER TABLE inks ADD COLUMN words BLOB;

-- What each field of each form has been verified to say. A row goes when its field is erased, or is no longer verified.
CREATE TABLE verified_values (
    field INTEGER PRIMARY KEY REFERENCES fields ON DELETE CASCADE,
    form TEXT,
    name TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX verified_values_by_name ON verified_values (form, name, field, value);
CREATE VIEW verified_now AS
    SELECT fields.number AS field, form, name, json_extract(value, '$') AS value
    FROM fields JOIN pages ON pages.number = fields.page WHERE fields.status = 'verified' AND value GLOB '"?*"';
INSERT INTO verified_values SELECT * FROM verified_now;
CREATE TRIGGER value_changes AFTER UPDATE OF status, value ON fields
    BEGIN DELETE FROM verified_values WHERE field = new.number;
    INSERT INTO verified_values SELECT * FROM verified_now WHERE field = new.number; END;

CREATE INDEX fields_in_doubt ON fields (name, number) WHERE status = 'review' AND reason IS NULL;
