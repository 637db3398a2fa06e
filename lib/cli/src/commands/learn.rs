//! `tellonce reflect` and `tellonce prune`.

use anyhow::Result;
use serde_json::json;

use super::Report;
use crate::base::environment::Environment;
use crate::base::text::one_line;
use crate::rulebook::{learned, learning, open, pruning};

pub fn reflect(env: &Environment) -> Result<Report> {
    let reflection = learning::reflect(&open::to_change(env)?)?;
    let lists = [
        ("new axiom", &reflection.new_axioms),
        ("reinforced", &reflection.reinforced),
        ("contested", &reflection.contested),
        ("dormant", &reflection.dormant),
    ];
    let mut lines = vec![format!("tellonce: {}.", reflection.summary())];
    for (change, patterns) in lists {
        lines.extend(patterns.iter().map(|words| format!("  {change:<11} {}", one_line(words))));
    }
    Ok(Report::new(lines.join("\n"), json!(reflection)))
}

pub fn prune(env: &Environment, dry_run: bool) -> Result<Report> {
    let cx = open::to_read(env)?;
    let pruned = pruning::prune(&cx.store, &cx.store.project_folders(), cx.now, dry_run)?;
    let archive = learned::pruned(&cx.store);
    let mut lines = vec![match pruned.summary() {
        None => "Nothing to prune.".to_owned(),
        Some(summary) if dry_run => format!("Would archive {summary}:"),
        Some(summary) => format!("Archived {summary} in {}:", archive.path().display()),
    }];
    lines.extend(pruned.corrections.iter().map(|it| format!("  correction  {}", one_line(&it.content))));
    lines.extend(pruned.patterns.iter().map(|it| format!("  pattern     {}", one_line(&it.content))));
    let mut json = json!(pruned);
    (json["dry_run"], json["archive"]) = (dry_run.into(), archive.path().to_string_lossy().into());
    Ok(Report::new(lines.join("\n"), json))
}
