//! `tellonce audit`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Report, table};
use crate::base::environment::Environment;
use crate::base::text::count;
use crate::context::Context;
use crate::rulebook::audit::{Audit, Audited};
use crate::rulebook::{audit, open};
use crate::rules::id::RuleId;
use crate::rules::rule::{DOMAINS, Domain, Rule, ShelfKind, Status, word};
use crate::store::log::Log;
use crate::store::memory_md::{self, MAX_LINES};
use crate::store::records::{Compliance, Observation};
use crate::store::rule_file;

const UNUSED_DAYS: i64 = 90;
/// From this many lines on, an index is close to leaving rules out.
const NEARLY_FULL: usize = MAX_LINES * 9 / 10 - 10;
const PREVIEWED_LINES: usize = 40;
const NAMED: usize = 8;

#[derive(Serialize)]
struct Health {
    indexes: Vec<IndexPreview>,
    superseded_still_indexed: Vec<RuleId>,
    long_unused: Vec<RuleId>,
    fragments: Vec<[RuleId; 2]>,
    archived: usize,
    superseded: usize,
}

/// A shelf's `MEMORY.md`, as its files now make it.
#[derive(Serialize)]
struct IndexPreview {
    scope: String,
    lines: usize,
    nearly_full: bool,
    preview: String,
}

pub fn audit(env: &Environment, apply: bool) -> Result<Report> {
    let cx = match apply {
        true => open::to_change(env)?,
        false => open::here(env)?,
    };
    let audit = audit::audit(&cx);
    let findings: Vec<Value> = audit.files.iter().flat_map(findings_as_json).collect();
    let mendable = findings.iter().filter(|finding| finding["mendable"] == true).count();
    let applied = if apply { audit::mend(&cx, &audit)? } else { 0 };
    let after = (applied > 0).then(|| audit::audit(&cx));
    let health = health(&cx, after.as_ref().unwrap_or(&audit));

    let mut parts =
        vec![format!("Read {}: {}.", count(audit.files.len(), "rule file"), count(findings.len(), "finding"))];
    parts.extend(DOMAINS.iter().filter_map(|(domain, _)| by_domain(&audit, *domain, apply)));
    parts.push(format!("Health\n{}", health.render()));
    for index in health.indexes.iter().filter(|index| index.lines > 1) {
        let more = index.lines.checked_sub(PREVIEWED_LINES + 1).map(|more| format!("… {} more in --json", more + 1));
        let lines: Vec<&str> = index.preview.lines().take(PREVIEWED_LINES).chain(more.as_deref()).collect();
        parts.push(format!("Index preview, {}\n{}", index.scope, super::show::indented(&lines.join("\n"))));
    }
    parts.push(match (apply, mendable) {
        (_, 0) => "Nothing was changed.".to_owned(),
        (false, _) => {
            format!("Nothing was changed. `tellonce audit --apply` mends the {mendable} marked \"can mend\".")
        }
        (true, _) => format!("Mended {}. Undo: `tellonce undo`", count(applied, "finding")),
    });
    let json = json!({"files": audit.files.len(), "findings": findings, "health": health, "applied": applied});
    Ok(Report::new(parts.join("\n\n"), json))
}

fn domain_of(file: &Audited) -> Domain {
    file.rule.as_ref().map_or(Domain::Other, |rule| rule.domain)
}

fn findings_as_json(file: &Audited) -> impl Iterator<Item = Value> {
    file.findings.iter().map(|finding| {
        json!({
            "kind": finding.flaw,
            "domain": domain_of(file),
            "atomic_id": file.id(),
            "path": file.path.to_string_lossy(),
            "message": finding.message,
            "mendable": finding.remedy.is_some(),
        })
    })
}

fn by_domain(audit: &Audit, domain: Domain, applied: bool) -> Option<String> {
    let files: Vec<&Audited> = audit.files.iter().filter(|file| domain_of(file) == domain).collect();
    let active = files.iter().filter_map(|file| file.active()).count();
    let mut lines = vec![format!("{domain:?}: {}", count(active, "rule"))];
    for file in files.iter().filter(|file| !file.findings.is_empty()) {
        let id = file.id().map(|id| format!(" ({id})")).unwrap_or_default();
        lines.push(format!("  {}{id}", file.path.display()));
        lines.extend(file.findings.iter().map(|finding| {
            let mark = if applied { " (mended)" } else { " (can mend)" };
            format!("    {}{}", finding.message, if finding.remedy.is_some() { mark } else { "" })
        }));
    }
    (active > 0 || lines.len() > 1).then(|| lines.join("\n"))
}

fn health(cx: &Context, audit: &Audit) -> Health {
    let rules = || audit.files.iter().filter(|file| file.id().is_some()).filter_map(|file| file.rule.as_ref());
    let active: Vec<&Rule> = rules().filter(|rule| rule.status == Status::Active).collect();
    let replaced: BTreeSet<String> =
        audit.files.iter().filter(|it| it.active().is_some()).flat_map(|it| it.document.words("supersedes")).collect();
    // One that another rule replaces, and that was never marked so.
    let mut still_indexed: Vec<RuleId> =
        active.iter().map(|rule| rule.atomic_id.clone()).filter(|id| replaced.contains(id.as_str())).collect();
    let mut indexes = Vec::new();
    for kind in [ShelfKind::Project, ShelfKind::Global] {
        let path = cx.rules.shelf(kind).folder.join("MEMORY.md");
        let written = crate::base::files::read_text(&path, rule_file::MAX_FILE_BYTES).unwrap_or_default();
        let is_listed = |rule: &&Rule| rule.shelf == kind && written.contains(&format!("]({})", rule.file));
        let gone = rules().filter(|rule| rule.status == Status::Superseded).filter(is_listed);
        still_indexed.extend(gone.map(|rule| rule.atomic_id.clone()));
        let mut own: Vec<Rule> = active.iter().rev().filter(|it| it.shelf == kind).map(|it| (*it).clone()).collect();
        own.sort_by_key(|rule| rule.tier);
        let total = own.len();
        let preview = memory_md::render(own, total, &written);
        let lines = preview.lines().count();
        indexes.push(IndexPreview { scope: cx.scope(kind), lines, nearly_full: lines >= NEARLY_FULL, preview });
    }
    let (used, limit) = (last_uses(cx), cx.now - TimeDelta::days(UNUSED_DAYS));
    let is_unused = |rule: &&&Rule| {
        rule.updated.or(rule.created).is_some_and(|day| day < limit.date_naive())
            && used.get(&rule.atomic_id).is_none_or(|time| *time < limit)
    };
    Health {
        indexes,
        superseded_still_indexed: still_indexed,
        long_unused: active.iter().filter(is_unused).map(|rule| rule.atomic_id.clone()).collect(),
        fragments: audit.fragments.clone(),
        archived: rules().filter(|rule| rule.status == Status::Archived).count(),
        superseded: rules().filter(|rule| rule.status == Status::Superseded).count(),
    }
}

/// When each rule was last stated or broken, in any project.
fn last_uses(cx: &Context) -> BTreeMap<RuleId, DateTime<Utc>> {
    let mut uses: BTreeMap<RuleId, DateTime<Utc>> = BTreeMap::new();
    for folder in cx.store.project_folders() {
        let log = |name: &str| Log::new(folder.join("obs_log").join(name));
        let stated = log("observations.jsonl")
            .all::<Observation>()
            .filter_map(|line| Some((line.action?.proposed_atomic_id?, line.stamp.timestamp)));
        let broken = log("compliance_log.jsonl")
            .all::<Compliance>()
            .flat_map(|line| line.findings.into_iter().map(move |finding| (finding.rule, line.stamp.timestamp)));
        for (id, time) in stated.chain(broken) {
            uses.entry(id).and_modify(|last| *last = time.max(*last)).or_insert(time);
        }
    }
    uses
}

impl Health {
    fn render(&self) -> String {
        let list = |ids: &[&str]| match ids.len() {
            0 => "none".to_owned(),
            1..=NAMED => ids.join(", "),
            all => format!("{} and {} more", ids[..NAMED].join(", "), all - NAMED),
        };
        let index = |index: &IndexPreview| {
            let warning = if index.nearly_full { "; nearly full, so merge or forget some rules" } else { "" };
            [format!("Index, {}", index.scope), format!("{} of {MAX_LINES} lines{warning}", index.lines)]
        };
        let fragments: Vec<String> = self.fragments.iter().map(|pair| pair.join(" + ")).collect();
        let [archived, superseded] = [Status::Archived, Status::Superseded].map(|status| word(&status));
        let rows = self.indexes.iter().map(index).chain([
            [
                "Superseded, still indexed".to_owned(),
                list(&Vec::from_iter(self.superseded_still_indexed.iter().map(RuleId::as_str))),
            ],
            [
                format!("Not stated or broken in {UNUSED_DAYS} days"),
                list(&Vec::from_iter(self.long_unused.iter().map(RuleId::as_str))),
            ],
            ["Fragments that could merge".to_owned(), list(&Vec::from_iter(fragments.iter().map(String::as_str)))],
            ["Archive".to_owned(), format!("{} {archived}, {} {superseded}", self.archived, self.superseded)],
        ]);
        super::show::indented(&table(rows))
    }
}
