//! What any program needs: files, text, formats, processes and the environment.

pub mod conversation;
pub mod environment;
pub mod files;
pub mod frontmatter;
pub mod git;
pub mod host;
pub mod jsonc;
pub mod marked_block;
pub mod matcher;
pub mod panics;
pub mod platform;
pub mod redact;
pub mod sibling;
pub mod table;
pub mod tail;
pub mod text;
pub mod waiting;
pub mod wildcard;
pub mod yaml;
