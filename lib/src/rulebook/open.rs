//! A context whose rules can be searched by word, brought as far up to date as its use needs.

use std::path::Path;

use anyhow::Result;

use super::{learning, promotion, rewording};
use crate::base::environment::Environment;
use crate::context::{Context, RuleSet};
use crate::habits::profile;
use crate::knowledge::memory::Notebook;
use crate::language::compare;
use crate::rules::key::Key;
use crate::rules::rule::Rule;
use crate::store::backlog::Backlog;
use crate::store::indexer::Indexer;
use crate::store::{Store, settings};

pub const INDEXER: Indexer = Indexer::with_words(word_keys);

fn word_keys(rule: &Rule) -> Vec<Key> {
    let mut keys = compare::word_keys(&compare::words_of(&rule.description, &rule.fingerprint));
    keys.extend(profile::of_rule(rule, true).map(|_| Key::FillsProfile));
    keys
}

/// Reads no rule yet, and writes nothing.
pub fn at(env: &Environment, store: Store, cwd: &Path, session_start: Option<&Path>) -> Context {
    Context::at(env, store.indexing(Some(INDEXER)), cwd, session_start)
}

/// As [`at`], in the working folder.
pub fn here(env: &Environment) -> Result<Context> {
    Ok(at(env, Store::open(env)?, env.working_dir(), None))
}

/// For a command run by hand. It works on a store that cannot be written to, or on none.
pub fn to_read(env: &Environment) -> Result<Context> {
    let has_store = env.store_root().is_ok();
    let mut cx = at(env, if has_store { Store::open(env) } else { Store::nowhere() }?, env.working_dir(), None);
    cx.settings.problems.retain(|_| has_store);
    // So that half a change is never shown. It cannot be helped in a store that cannot be written to.
    let _ = cx.store.recover();
    cx.rules.revalidate()?;
    Ok(cx)
}

/// As [`to_read`], with the checks of rules that were reworded by hand brought up to date.
pub fn current(env: &Environment) -> Result<Context> {
    let cx = to_read(env)?;
    // On a store that cannot be written to, their old checks are still out of force.
    let _ = rewording::follow_rewordings(&cx);
    Ok(cx)
}

pub fn to_change(env: &Environment) -> Result<Context> {
    let mut cx = here(env)?;
    settle(&mut cx)?;
    cx.rules.revalidate()?;
    rewording::follow_rewordings(&cx)?;
    Ok(cx)
}

/// Follows a change of the project's remote, and completes any change that a crash cut short.
pub fn settle(cx: &mut Context) -> Result<()> {
    cx.store.establish()?;
    // First, as the change names its files by where they were.
    cx.store.recover()?;
    let old_key = cx.project.settle(&cx.store)?;
    let backlog = Backlog::of_old_keys(&cx.project);
    for item in backlog.abandoned() {
        // Its failure was reported the first time, and must not stop every later command.
        let _ = follow(cx, &item.text).and_then(|()| backlog.strike_off(item));
    }
    let Some(old_key) = old_key else { return Ok(()) };
    cx.rules = RuleSet::of(&cx.store, &cx.project);
    let written_down = backlog.add(old_key.clone());
    follow(cx, &old_key)?;
    backlog.strike_off(written_down?)
}

/// Takes over what is kept outside the project's folder, under its earlier key.
fn follow(cx: &Context, old_key: &str) -> Result<()> {
    let adopt = |notebook: &Notebook| notebook.adopt(old_key);
    let moved = [
        settings::move_project_mode(&cx.env, old_key, &cx.project.key).map(drop),
        promotion::rekey_acceptances(cx, old_key),
        learning::rekey_learned(cx, old_key),
        cx.store.rekey_history(old_key, &cx.project.key),
        Notebook::if_present(&cx.store, &cx.project.key, cx.now, adopt).map(drop),
    ];
    moved.into_iter().collect()
}
