//! `tellonce export`: the rules as text, for agents that have no hooks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{Report, Usage};
use crate::base::environment::Environment;
use crate::base::text::{as_markdown, count};
use crate::base::{files, marked_block};
use crate::context::Context;
use crate::rulebook::open;
use crate::rules::id::RuleId;
use crate::rules::rule::{Rule, ShelfKind, Status, from_word};

const OPENING: [&str; 4] = [
    "## Rules",
    "",
    "Follow those that fit, and say so when you set one aside. `tellonce export` rewrites this block.",
    "",
];

/// `target` is a file or `-`. With no `scopes`, all the rules that hold here.
pub fn export(env: &Environment, target: Option<&str>, scopes: &[String]) -> Result<Report> {
    let shelf =
        |word: &String| from_word(word).context(Usage(format!("{word:?} is not a scope; use team, project or global")));
    let shelves: Vec<ShelfKind> = scopes.iter().map(shelf).collect::<Result<_>>()?;
    let cx = open::to_read(env)?;
    let mut rules = chosen(&cx, &shelves)?;
    // The file says those already, outside the block.
    rules.retain(|rule| rule.origin.as_ref().and_then(|origin| origin.file()) != Some(target.unwrap_or("AGENTS.md")));
    let mut lines: Vec<String> = if rules.is_empty() { Vec::new() } else { OPENING.map(String::from).into() };
    lines.extend(rules.iter().map(line));
    let ids: Vec<&RuleId> = rules.iter().map(|rule| &rule.atomic_id).collect();
    if target == Some("-") {
        let block = String::from_utf8(marked_block::put(b"", &lines)?)?;
        return Ok(Report::new(&block, json!({"rules": ids, "block": block})));
    }
    let path = target.map_or_else(|| agents_md(&cx.project.root), |file| Ok(env.working_dir().join(file)))?;
    let before = files::read_if_present(&path)?;
    let old = before.as_deref().unwrap_or_default();
    // ASCII is the same in any encoding that the block can be put in.
    let fits = if lines.iter().all(|line| line.is_ascii()) { Ok(()) } else { files::decode_text(old).map(drop) };
    let after = fits
        .and_then(|()| marked_block::put(old, &lines))
        .with_context(|| format!("{} was left as it is", path.display()))?;
    let is_needless = rules.is_empty() && marked_block::is_absent(old);
    let changed = !is_needless && before.as_ref() != Some(&after);
    if changed {
        // Created first, so that it has the permissions of any new file, which replacing it keeps.
        let created = fs::OpenOptions::new().append(true).create(true).open(&path);
        created.with_context(|| format!("cannot write {}", path.display()))?;
        files::replace(&path, &after)?;
    }
    let (shown, listed) = (path.display(), count(rules.len(), "rule"));
    let mut text = match () {
        () if is_needless => "There are no rules to export.".to_owned(),
        () if changed => format!("Wrote {listed} to {shown}."),
        () => format!("{shown} is up to date, with {listed}."),
    };
    if changed && shelves.is_empty() && rules.iter().any(|rule| rule.shelf != ShelfKind::Team) {
        text += " Your personal rules are among them; `--scope team` leaves those out.";
    }
    let problems = cx.problems()?;
    text.extend(problems.iter().map(|problem| format!("\nProblem: {problem}")));
    Ok(Report::new(
        text,
        json!({"file": path.to_string_lossy(), "changed": changed, "rules": ids, "problems": problems}),
    ))
}

/// The team's rules alone come as the repository has them, so that every teammate writes the same block.
fn chosen(cx: &Context, shelves: &[ShelfKind]) -> Result<Vec<Rule>> {
    let is_chosen = |shelf| shelves.is_empty() || shelves.contains(&shelf);
    let mut rules =
        if shelves == [ShelfKind::Team] { cx.rules.shelf(ShelfKind::Team).all()? } else { cx.rules.all()? };
    rules.retain(|rule| rule.status == Status::Active && is_chosen(rule.shelf));
    rules.retain(|rule| !is_chosen(ShelfKind::Project) || !cx.rules.is_overruled(rule).unwrap_or(false));
    rules.sort_by_cached_key(|rule| (std::cmp::Reverse(rule.shelf), rule.atomic_id.clone(), rule.uid.clone()));
    Ok(rules)
}

fn line(rule: &Rule) -> String {
    let aside =
        |label: &str, text: &Option<String>| text.as_ref().map(|text| format!(" ({label}: {})", as_markdown(text)));
    let asides: String =
        [aside("read as", &rule.reading), aside("when", &rule.condition)].into_iter().flatten().collect();
    format!("- {}{asides} (`{}`)", as_markdown(&rule.description), rule.atomic_id)
}

/// It is often a link to `CLAUDE.md`. In a cloned repository it could be a link to anything.
fn agents_md(root: &Path) -> Result<PathBuf> {
    let path = root.join("AGENTS.md");
    let is_harmless = |real: PathBuf| {
        let inside = fs::canonicalize(root).ok().and_then(|root| real.strip_prefix(root).map(Path::to_owned).ok());
        inside.is_some_and(|inside| !inside.starts_with(".git"))
    };
    ensure!(
        !path.is_symlink() || fs::canonicalize(&path).is_ok_and(is_harmless),
        "{} is a link to nothing or to outside the project; to write there, name it: `tellonce export AGENTS.md`",
        path.display()
    );
    Ok(path)
}
