//! What the work taught, in SQLite: notes, sessions and the project graph.

pub mod database;
pub mod graph;
pub mod meaning;
pub mod memory;
pub mod reader;
