//! Codex's records of which hooks the user has trusted or switched off. It files each under the hook's position.

use toml_edit::{DocumentMut, Item, TableLike};

use crate::base::jsonc::Object;
use crate::install::handlers::{self, Handler};

/// The endings of a hook's old and new key.
pub type Move = (String, String);

/// Such as `hooks.json:pre_tool_use:0:0`.
pub fn key_ending(handler: &Handler) -> String {
    let words =
        handler.event.chars().flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain(it.to_lowercase()));
    let (event, (group, at)) = (words.collect::<String>(), handler.position);
    format!("hooks.json:{}:{group}:{at}", event.trim_start_matches('_'))
}

/// Of other tools' hooks.
pub fn moves(before: &Object, after: &Object) -> Vec<Move> {
    let keys = |file| handlers::others_in(file).iter().map(key_ending).collect::<Vec<_>>();
    keys(before).into_iter().zip(keys(after)).filter(|(old, new)| old != new).collect()
}

/// Lets each record follow its hook, which Codex would otherwise skip. A record holds the hash of what the user
/// approved, so this trusts nothing new. False if a hook had none.
pub fn follow(config: &mut DocumentMut, is_users: impl Fn(&str) -> bool, moves: &[Move]) -> bool {
    let Some(records) = records(config) else { return moves.is_empty() };
    let mut moved = Vec::new();
    for (old, new) in moves {
        let folder = records.iter().find_map(|(key, _)| key.strip_suffix(old).filter(|it| is_users(it)));
        if let Some(folder) = folder.map(str::to_owned) {
            moved.extend(records.remove(&format!("{folder}{old}")).map(|record| (format!("{folder}{new}"), record)));
        }
    }
    let had_all = moved.len() == moves.len();
    for (key, record) in moved {
        records.insert(&key, record);
    }
    had_all
}

fn records(config: &mut DocumentMut) -> Option<&mut dyn TableLike> {
    config.get_mut("hooks")?.as_table_like_mut()?.get_mut("state").and_then(Item::as_table_like_mut)
}
