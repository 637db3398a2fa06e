//! The Python tool's files and settings that hold here as they are. `exchange/import/python` brings over the rest.

pub mod fingerprints;
pub mod settings;
