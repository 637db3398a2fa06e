//! A call from a host that we do not know. Nothing is checked there, and the user is told so once.

use std::io::Write;

use crate::base::environment::Environment;
use crate::base::{files, text};
use crate::hosts::Stranger;
use crate::store::Store;

/// The notice, in the one form that several hosts read, or nothing if it has been given.
pub fn tell(env: &Environment, binary: &str, stranger: &Stranger) -> String {
    let Ok(store) = Store::open(env) else { return String::new() };
    let marker = store.cache().join("unknown_hosts").join(format!("{:x}", text::stable_hash(stranger.0.as_bytes())));
    // If it cannot be noted, it would be said at every call.
    if marker.exists() || files::replace_derived(&marker, b"").is_err() {
        return String::new();
    }
    super::record(env, binary, &[stranger.to_string()]);
    let notice = format!("tellonce: {stranger}.");
    let _ = writeln!(std::io::stderr(), "{notice}");
    format!("{}\n", serde_json::json!({"systemMessage": notice}))
}
