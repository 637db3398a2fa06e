-- What a note rests on: the commit at which it was saved, and a JSON object with a sample of each file's lines.
ALTER TABLE notes ADD COLUMN commit_id TEXT;
ALTER TABLE notes ADD COLUMN samples TEXT;

-- Derived from notes and reminders. `stamp` tells which text a vector is of, and `name` is a reminder's id.
CREATE TABLE vectors (
    scope TEXT NOT NULL,
    item INTEGER NOT NULL,
    stamp INTEGER NOT NULL,
    name TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (scope, item)
) WITHOUT ROWID;
