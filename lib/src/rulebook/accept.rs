//! Lets imported checks block.

use anyhow::{Result, ensure};

use crate::base::frontmatter::Document;
use crate::base::text::count;
use crate::context::Context;
use crate::rulebook::{cite, save};
use crate::rules::origin;
use crate::rules::rule::{Rule, ShelfKind, Status};
use crate::store::shelf::Shelf;

#[derive(Default)]
pub struct Acceptance {
    pub accepted: Vec<Rule>,
    /// These would have stopped too many of the project's recent tool calls to be accepted unnamed.
    pub held: Vec<Rule>,
}

pub fn why_held(rule: &Rule) -> String {
    let id = &rule.atomic_id;
    format!(
        "{} still only warns: it would have stopped many recent tool calls. `tellonce import accept {id}`",
        cite(rule)
    )
}

/// Accepts the rules with these ids; with none, those that wait here, or with `everywhere` in any project.
pub fn accept(cx: &Context, ids: &[String], everywhere: bool) -> Result<Acceptance> {
    let is_wanted = everywhere && ids.is_empty();
    let folders = cx.store.project_folders().into_iter().filter(|it| *it != cx.project.folder && is_wanted);
    let others: Vec<Shelf> = folders.map(|it| Shelf::new(&cx.store, ShelfKind::Project, it.join("memory"))).collect();
    others.iter().try_for_each(Shelf::revalidate)?;
    let mut transaction = cx.begin()?;
    let named = ids.iter().map(|id| cx.rules.active_by_id(id)).collect::<Result<Vec<_>>>()?;
    for rule in &named {
        let id = &rule.atomic_id;
        ensure!(
            rule.awaits_acceptance() && rule.shelf != ShelfKind::Team,
            "{id} has no imported check that waits; `tellonce rule show {id}` says more"
        );
    }
    let mut done = Acceptance::default();
    for (shelf, is_here) in cx.rules.own_shelves().map(|it| (it, true)).chain(others.iter().map(|it| (it, false))) {
        let is_meant = |rule: &Rule| if ids.is_empty() { rule.awaits_acceptance() } else { named.contains(rule) };
        for rule in shelf.all()?.into_iter().filter(|rule| rule.status == Status::Active && is_meant(rule)) {
            let is_too_wide = || save::replay(cx, &rule.fingerprint).is_too_wide(&rule.fingerprint, &rule.description);
            if ids.is_empty() && is_here && is_too_wide() {
                done.held.push(rule);
                continue;
            }
            let path = shelf.path_of(&rule);
            let Some(text) = transaction.read(&path)? else { continue };
            let mut document = Document::parse(&text);
            origin::accept(&mut document);
            document.set("updated", &cx.today());
            transaction.write(&path, document.to_string())?;
            done.accepted.push(rule);
        }
    }
    transaction.commit(&format!("accepting {}", count(done.accepted.len(), "imported check")), cx.now)?;
    others.iter().try_for_each(Shelf::revalidate)?;
    Ok(done)
}
