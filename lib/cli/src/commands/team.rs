//! `tellonce init` and `tellonce rule share`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::Report;
use super::rule::{as_json, look_up, one_or_several};
use crate::base::environment::Environment;
use crate::base::frontmatter::Document;
use crate::base::git::Git;
use crate::context::Context;
use crate::rulebook::{Shared, cite, open, share};
use crate::rules::rule::ShelfKind;
use crate::store::team::folder;

const IGNORED: &str = "\
# Only the team's rules are committed. Anything else here belongs to one machine.
/*
!/.gitignore
!/memory/
/memory/MEMORY.md
/memory/.draft-*
";

const README: &str = "\
# Team rules

Each Markdown file here is a rule for the coding agents that work in this repository. tellonce's hooks and
`tellonce check` read them. They can remind and block; they never run anything or change anyone's own rules.

- Add one: `tellonce rule share ID`, then commit the file.
- Change or remove one: edit or delete its file.
- Relax one for yourself: `tellonce rule set team:ID warn`, or `off`.
";

pub fn init(env: &Environment) -> Result<Report> {
    let cx = open::to_read(env)?;
    let folder = usable_folder(&cx)?;
    let mut created = Vec::new();
    for (path, text) in [(folder.with_file_name(".gitignore"), IGNORED), (folder.join("README.md"), README)] {
        folder::refuse_links(&path)?;
        if !path.exists() {
            folder::write(&path, text.as_bytes())?;
            created.push(path);
        }
    }
    let opening = if created.is_empty() { "is there already" } else { "is ready" };
    let warning = why_not_committed(&cx.project.root, &folder.join("README.md"));
    let mut text = format!(
        "{} {opening} for the team's rules. Add one with `tellonce rule share ID`, and commit the folder.",
        folder.display()
    );
    text.extend(warning.iter().map(|warning| format!("\n{warning}")));
    Ok(Report::new(text, json!({"folder": folder, "created": created, "warning": warning})))
}

pub fn share(env: &Environment, ids: &[String]) -> Result<Report> {
    let cx = open::to_change(env)?;
    let (root, folder) = (&cx.project.root, usable_folder(&cx)?);
    let own = look_up(ids, |id| cx.rules.active_by_id(id))?;
    let shared = share::share(&cx, &own, &former_ids(root))?;
    let (mut lines, mut results, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (own, (how, rule)) in own.iter().zip(&shared) {
        let path = folder.join(&rule.file);
        let shown = path.strip_prefix(root).unwrap_or(&path).display();
        lines.push(match how {
            Shared::New => format!("Shared {} as {}. Commit {shown}; you keep your own.", cite(own), rule.atomic_id),
            Shared::Updated => format!("Updated {} from your {}. Commit {shown}.", cite(rule), own.atomic_id),
            Shared::Unchanged => format!("The team has this already, as {}, in {shown}.", cite(rule)),
        });
        let warning = why_not_committed(root, &path);
        results.push(json!({"result": how, "rule": as_json(&cx, rule), "warning": warning}));
        warnings.extend(warning);
    }
    warnings.dedup();
    let mut text = lines.join("\n");
    text.extend(shared.iter().any(|(how, _)| *how != Shared::Unchanged).then_some(" Undo: `tellonce undo`"));
    text.extend(warnings.iter().map(|warning| format!("\n{warning}")));
    Ok(Report::new(text, one_or_several(ids, results)))
}

fn usable_folder(cx: &Context) -> Result<PathBuf> {
    let folder = cx.rules.shelf(ShelfKind::Team).folder.clone();
    folder::refuse_links(&folder)?;
    ensure!(
        !folder::is_the_store(&folder, cx.store.root()),
        "{} is your own store, not a project's; run this inside the project",
        cx.store.root().display()
    );
    Ok(folder)
}

fn why_not_committed(root: &Path, file: &Path) -> Option<String> {
    let git = Git::in_work_tree(root);
    if git.run(&["rev-parse", "--git-dir"]).is_err() {
        return Some(format!("Note: {} is not a git repository, so nothing takes this to others yet.", root.display()));
    }
    let file = file.strip_prefix(root).ok()?.to_str()?;
    git.run(&["check-ignore", "--quiet", "--", file]).ok()?;
    Some(format!(
        "Note: git ignores it, so it will reach nobody. `git check-ignore -v {file}` shows the line to remove."
    ))
}

/// The ids in every branch's history, so that the number of a deleted rule is not given out again.
fn former_ids(root: &Path) -> Vec<String> {
    let log =
        ["log", "--all", "--format=", "--patch", "--no-color", "--no-ext-diff", "--no-textconv", "--", folder::TOP];
    let patches = Git::in_work_tree(root).text(&log).unwrap_or_default();
    let id = |line: &str| Document::parse(&format!("---\n{}\n", line.strip_prefix('+')?)).word("atomic_id");
    patches.lines().filter(|line| line.contains("atomic_id")).filter_map(id).map(|id| id.to_lowercase()).collect()
}
