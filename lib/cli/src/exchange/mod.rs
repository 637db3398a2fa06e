//! Rules that come from elsewhere: files, transcripts, the Python tool and other machines.

pub mod import;
pub mod sync;
