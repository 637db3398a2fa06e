-- Times are seconds since 1970; lists are JSON arrays; `project` is a project's key.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    status TEXT NOT NULL,
    origin TEXT NOT NULL,
    type TEXT NOT NULL,
    importance TEXT NOT NULL,
    confidence REAL NOT NULL,
    content TEXT NOT NULL,
    tags TEXT NOT NULL,
    affects TEXT NOT NULL,
    related TEXT NOT NULL,
    topic_key TEXT,
    change_name TEXT,
    rationale TEXT,
    error TEXT,
    solution TEXT,
    code_snippet TEXT,
    project_path TEXT,
    session TEXT,
    author TEXT,
    shareable INTEGER NOT NULL,
    superseded_by INTEGER,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    uses INTEGER NOT NULL DEFAULT 0,
    last_used INTEGER,
    -- Derived from the rest.
    fingerprint INTEGER NOT NULL,
    terms TEXT NOT NULL
);
CREATE INDEX notes_by_time ON notes (project, status, updated);
CREATE INDEX notes_by_topic ON notes (project, topic_key) WHERE topic_key IS NOT NULL;
CREATE INDEX notes_by_fingerprint ON notes (fingerprint);
CREATE INDEX notes_saved_unasked ON notes (project, status) WHERE origin = 'auto';

CREATE TABLE sessions (
    id TEXT NOT NULL,
    project TEXT NOT NULL,
    host TEXT NOT NULL,
    started INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    summary TEXT NOT NULL,
    files TEXT NOT NULL DEFAULT '[]',
    todos TEXT NOT NULL DEFAULT '[]',
    tests TEXT,
    plan TEXT,
    archived INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, id)
);
CREATE INDEX sessions_by_time ON sessions (project, archived, updated);

-- Derived from `notes`. The text is split into terms before it gets here.
CREATE VIRTUAL TABLE note_index USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);
CREATE TABLE note_index_version (version INTEGER NOT NULL);
