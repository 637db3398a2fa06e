CREATE TABLE graph_version (version INTEGER NOT NULL);

CREATE TABLE graph_trees (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    -- Null until the first build is complete.
    updated_at TEXT,
    -- The fingerprint of the layout that the edges were resolved against, and the extra files that went into it.
    layout INTEGER,
    extras TEXT NOT NULL DEFAULT '[]'
);

-- Kept narrow, as every update reads all of it.
CREATE TABLE graph_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tree INTEGER NOT NULL,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    declarations TEXT,
    -- Its edges follow from its present text.
    is_linked INTEGER NOT NULL,
    -- What an edge to it names: its path, or in Go its package's folder with a `/`.
    unit TEXT NOT NULL,
    subject TEXT NOT NULL,
    holds_tests INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    skipped TEXT,
    UNIQUE (tree, path)
);
CREATE INDEX graph_files_by_unit ON graph_files (tree, unit);
CREATE INDEX graph_files_by_subject ON graph_files (tree, subject);

CREATE TABLE graph_outlines (
    file INTEGER PRIMARY KEY,
    exports TEXT NOT NULL,
    imports TEXT NOT NULL,
    mentions TEXT NOT NULL
);

CREATE TABLE graph_edges (
    file INTEGER NOT NULL,
    unit TEXT NOT NULL,
    tree INTEGER NOT NULL,
    PRIMARY KEY (file, unit)
) WITHOUT ROWID;
CREATE INDEX graph_edges_by_unit ON graph_edges (tree, unit);
