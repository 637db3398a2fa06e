//! The behaviour behind the tellonce binaries. `docs/architecture.md` is the map.

mod notice;
mod table;
