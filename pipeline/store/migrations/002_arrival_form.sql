-- The name of the form that a file was submitted as. NULL lets it be any of those in use.
ALTER TABLE arrivals ADD COLUMN form TEXT;
