//! What the work taught: notes and the history of sessions, in one SQLite database. `docs/memory.md` is the manual.

pub mod database;
