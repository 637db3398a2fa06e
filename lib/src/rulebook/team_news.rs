//! What the user has yet to be told about a project's team rules. Going back to a branch is no news.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::files;
use crate::base::text::{count, hash, stable_hash};
use crate::context::Context;
use crate::rulebook::cite;
use crate::rules::id::RuleId;
use crate::rules::rule::{Rule, ShelfKind, Status};
use crate::store::team::choices::{self, Choices};

const MAX_CITED: usize = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Told {
    /// Of all the shelves, when they were last compared.
    pub stamp: u64,
    /// The ids of the rules that there were then, by their names.
    present: BTreeMap<String, RuleId>,
    said: BTreeSet<u64>,
}

/// A team rule as the repository has it.
struct Standing {
    pub rule: Rule,
    /// One of the user's own rules says the same, or they have switched it off.
    pub is_idle: bool,
    /// The user chose its level, so that is no news to them.
    pub has_own_level: bool,
    pub contradicts: Option<Rule>,
}

#[derive(Debug, Default)]
pub struct News {
    pub notices: Vec<String>,
    /// The ids of the rules that are no longer there.
    pub gone: Vec<RuleId>,
}

/// What has happened to the team's rules since the user was last told. Each thing is returned once.
pub fn take(cx: &Context) -> Result<News> {
    let (shelf, path) = (cx.rules.shelf(ShelfKind::Team), cx.project.folder.join("team_told.json"));
    let written = files::read_if_present(&path)?;
    if written.is_none() && shelf.stamp()? == 0 {
        return Ok(News::default());
    }
    let mut told: Told = written.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let stamps = cx.rules.stamps()?;
    let stamp = hash(&stamps);
    if std::mem::replace(&mut told.stamp, stamp) == stamp {
        return Ok(News::default());
    }
    let chosen = Choices::read(&choices::path(&cx.project)).unwrap_or_default();
    let standing = |rule: Rule| {
        let (is_idle, contradicts) = (cx.rules.is_idle(&rule)?, cx.rules.contradicted_by(&rule));
        Ok(Standing { has_own_level: chosen.has(&rule), is_idle, contradicts, rule })
    };
    let active = shelf.all()?.into_iter().filter(|rule| rule.status == Status::Active);
    let news = told.catch_up(&active.map(standing).collect::<Result<Vec<_>>>()?);
    files::replace_derived(&path, &serde_json::to_vec(&told)?)?;
    Ok(news)
}

impl Told {
    fn is_new(&mut self, fact: serde_json::Value) -> bool {
        self.said.insert(stable_hash(fact.to_string().as_bytes()))
    }

    fn catch_up(&mut self, standings: &[Standing]) -> News {
        let (mut added, mut changed, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
        for Standing { rule, contradicts, has_own_level, .. } in standings.iter().filter(|it| !it.is_idle) {
            let name = choices::name(rule);
            let words = json!([rule.description, rule.condition, rule.reading, rule.fingerprint.instead]);
            let is_other_version = self.is_new(json!([name, words, rule.fingerprint.checks]))
                | (!has_own_level && self.is_new(json!([name, rule.enforcement])));
            if self.is_new(json!([name])) {
                added.push(cite(rule));
            } else if is_other_version {
                changed.push(cite(rule));
            }
            if let Some(own) = contradicts.as_ref().filter(|own| self.is_new(json!([name, own.atomic_id]))) {
                conflicts.push(format!("{} contradicts your {}", cite(rule), cite(own)));
            }
        }
        let present = standings.iter().map(|it| (choices::name(&it.rule), it.rule.atomic_id.clone())).collect();
        let mut left = std::mem::replace(&mut self.present, present);
        left.retain(|name, _| !self.present.contains_key(name));
        let removed: Vec<String> =
            left.iter().filter(|(name, _)| self.is_new(json!([name, null]))).map(|(_, id)| id.to_string()).collect();

        let part = |(rules, how): (&Vec<String>, &str)| {
            (!rules.is_empty()).then(|| format!("{} {how}: {}.", count(rules.len(), "team rule"), some_of(rules)))
        };
        let parts = [(&added, "came with this repository"), (&changed, "changed"), (&removed, "left")];
        let parts: Vec<String> = parts.into_iter().filter_map(part).collect();
        let mut notices = Vec::new();
        if !parts.is_empty() {
            let remedy = "`tellonce rule list` shows them; `tellonce rule set team:ID warn|off` changes one for you.";
            let remedy = if added.is_empty() && changed.is_empty() { "" } else { remedy };
            notices.push(format!("tellonce: {} {remedy}", parts.join(" ")).trim_end().to_owned());
        }
        if !conflicts.is_empty() {
            notices.push(format!("tellonce: {}. Yours holds, and the team's only reminds.", some_of(&conflicts)));
        }
        News { notices, gone: left.into_values().collect() }
    }
}

fn some_of(items: &[String]) -> String {
    let more = (items.len() > MAX_CITED).then(|| format!("and {} more", items.len() - MAX_CITED));
    items.iter().take(MAX_CITED).cloned().chain(more).collect::<Vec<_>>().join(", ")
}
