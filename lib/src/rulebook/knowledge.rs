//! The project's notes and graph, where they depend on its place or its rules.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{DateTime, Utc};

use crate::base::files;
use crate::context::Context;
use crate::knowledge::graph::WorkTree;
use crate::knowledge::memory::Notebook;
use crate::knowledge::memory::prune::Surplus;
use crate::rules::rule::{Rule, Status};
use crate::store::records::Observation;
use crate::store::rule_file::MAX_FILE_BYTES;
use crate::store::shelf::Shelf;

pub fn work_tree(cx: &Context) -> Option<WorkTree> {
    WorkTree::of(&cx.project, cx.env.user_home().ok().as_deref())
}

pub fn surplus_notes(cx: &Context, notebook: &Notebook, cutoff: Option<DateTime<Utc>>) -> Result<Surplus> {
    notebook.surplus(&cx.project.root, cutoff, || cited_by_corrections(cx))
}

/// The notes that a rule or a recent correction names, as "note 12" or "note #12".
fn cited_by_corrections(cx: &Context) -> Result<BTreeSet<i64>> {
    let observations: Vec<Observation> = cx.project.observations().recent(1 << 20, "\"content\"");
    let said = observations.into_iter().filter_map(|observation| observation.detection.content);
    let file = |rule: Rule| files::read_text(&cx.rules.shelf(rule.shelf).path_of(&rule), MAX_FILE_BYTES).ok();
    let own = cx.rules.own_shelves().map(Shelf::all).collect::<Result<Vec<_>>>()?.concat();
    let rules = own.into_iter().filter(|rule| rule.status == Status::Active).filter_map(file);
    let mut cited = BTreeSet::new();
    for text in said.chain(rules).map(|text| text.to_lowercase()) {
        let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let citations = words.windows(2).filter(|pair| ["note", "learning", "nota"].contains(&pair[0]));
        cited.extend(citations.filter_map(|pair| pair[1].parse::<i64>().ok()));
    }
    Ok(cited)
}
