//! The input of the tools that write rules, as the hook and the server both read it. Their descriptions in
//! `lib/data/agent` explain the fields, which costs fewer tokens than the schema would.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Quote;
use crate::base::redact::excerpt;
use crate::base::yaml;
use crate::context::Context;
use crate::language::compare;
use crate::language::notice::{is_bare_negation, stems, topic_words};
use crate::rulebook::{Amendment, Draft, save};
use crate::rules::check::{Fingerprint, List, gate};
use crate::rules::relation;
use crate::rules::rule::{Confidence, Rule, ShelfKind};
use crate::store::session::{Turn, Waiver};
use crate::store::wording::Writer;

const MAX_AT_ONCE: usize = 100;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub quote: Option<String>,
    pub text: Option<String>,
    #[schemars(with = "Option<String>")]
    pub fingerprint: Option<Value>,
    pub reason: Option<String>,
    pub everywhere: Option<bool>,
    pub unsure: Option<bool>,
    pub replaces: Option<String>,
    pub repeats: Option<String>,
    #[schemars(with = "Option<Vec<serde_json::Map<String, Value>>>")]
    pub rules: Option<Vec<Proposal>>,
}

/// One proposal, or several under `rules`.
pub type SaveRule = Proposal;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeRule {
    pub id: String,
    pub quote: Option<String>,
    text: Option<String>,
    #[schemars(with = "Option<String>")]
    fingerprint: Option<Value>,
    everywhere: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaiveRule {
    pub id: String,
    pub quote: Option<String>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    only: List<String>,
    #[schemars(with = "Option<String>", extend("enum" = ["turn", "session"]))]
    until: Option<Until>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Until {
    Turn,
    Session,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetRule {
    /// One, or several with commas between.
    #[schemars(with = "String")]
    id: List<String>,
}

/// Models also send a fingerprint as an object.
pub fn as_yaml(fingerprint: &Value) -> String {
    fingerprint.as_str().map_or_else(|| yaml::write(fingerprint), str::to_owned)
}

/// `None` if it was left out or is blank.
fn admit(fingerprint: Option<&Value>) -> Result<Option<Fingerprint>> {
    let source = fingerprint.map(as_yaml).filter(|source| !source.trim().is_empty());
    let admit = |source: String| match source.trim() {
        "none" => Ok(Fingerprint::default()),
        _ => Draft::admit_fingerprint(&source),
    };
    source.map(admit).transpose()
}

fn tidy(text: Option<&String>, limit: usize) -> Option<String> {
    text.map(|text| excerpt(text, limit)).filter(|text| !text.is_empty())
}

impl Proposal {
    pub fn each(mut self) -> Result<Vec<Self>> {
        let mut all = self.rules.take().unwrap_or_default();
        if all.is_empty() || self.text.is_some() {
            all.insert(0, self);
        }
        ensure!(all.len() <= MAX_AT_ONCE, "one call may have {MAX_AT_ONCE} rules; send the rest in another");
        Ok(all)
    }

    pub fn draft(&self, cx: &Context, turn: &Turn) -> Result<Draft> {
        let text =
            self.text.as_ref().or(self.quote.as_ref()).context("`text` is missing: give the rule in one line")?;
        let mut draft = Draft::from_text(text)?;
        draft.passage = tidy(self.quote.as_ref(), 4000).unwrap_or(draft.passage);
        draft.reason = tidy(self.reason.as_ref(), 2000).or(draft.reason);
        let written = admit(self.fingerprint.as_ref())?;
        let is_compiled = written.is_none();
        written.into_iter().for_each(|fingerprint| draft.set_fingerprint(fingerprint, Writer::Agent));
        draft.first_reading = first_reading(cx, turn, &draft);
        if let Some(own) = &draft.first_reading {
            draft.shelf = own.shelf;
            if is_compiled && !draft.has_checks() {
                draft.set_fingerprint(cx.rules.shelf(own.shelf).load(own)?.rule.fingerprint, Writer::Compiler);
            }
        }
        if let Some(everywhere) = self.everywhere {
            draft.shelf = if everywhere { ShelfKind::Global } else { ShelfKind::Project };
        }
        let is_said_before = |(relation, old): &(relation::Relation, Rule)| {
            *relation == relation::Relation::Covered && !turn.stated.contains(&old.atomic_id) && !old.cites_a_file()
        };
        if self.unsure == Some(true) && !save::relatives(cx, &draft)?.iter().any(is_said_before) {
            draft.confidence = Confidence::Medium;
        }
        let named = |id: &Option<String>| {
            let rule = id.as_deref().filter(|id| !id.is_empty()).map(|id| cx.rules.active_by_id(id)).transpose()?;
            rule.iter().try_for_each(|rule| cx.rules.ensure_own(rule)).map(|()| rule)
        };
        (draft.replaces, draft.repeats) = (named(&self.replaces)?, named(&self.repeats)?);
        Ok(draft)
    }
}

/// The rule that the hook made of the same words in this turn.
fn first_reading(cx: &Context, turn: &Turn, draft: &Draft) -> Option<Rule> {
    let quote = Quote::of(&draft.passage);
    // A quote of the whole message may be for another of its rules.
    let is_about_it = |rule: &Rule| {
        let own = compare::words_of(&rule.description, &rule.fingerprint);
        let words = topic_words(&draft.statement);
        compare::relate(&draft.statement, &draft.fingerprint, rule) > relation::Relation::Unrelated
            || words.iter().filter(|word| own.contains(*word)).count() * 2 >= words.len().min(own.len()).max(1)
    };
    let has_same_words = |rule: &Rule| {
        let own = Quote::of(&rule.description);
        quote.is_in(&own) || (own.is_in(&quote) && is_about_it(rule))
    };
    turn.created_by_hook.iter().filter_map(|id| cx.rules.active_by_id(id).ok()).find(has_same_words)
}

impl ChangeRule {
    /// The rule, and what is to become of it. A call that it has just blocked, and no longer does, becomes an example.
    pub fn amendment(&self, cx: &Context, turn: &Turn) -> Result<(Rule, Amendment)> {
        let rule = cx.rules.active_by_id(&self.id)?;
        cx.rules.ensure_own(&rule)?;
        let text = self.text.as_deref().filter(|text| !text.is_empty()).map(Draft::from_text).transpose()?;
        let mut fingerprint = admit(self.fingerprint.as_ref())?;
        ensure!(
            text.is_some() || fingerprint.is_some() || self.everywhere == Some(true),
            "give the new `text`, the new `fingerprint`, or both"
        );
        let blocks = turn.answered.iter().chain(&turn.blocked).filter(|it| it.rule == rule.atomic_id);
        let example =
            blocks.filter_map(|it| it.example.as_ref()).find(|it| gate::play(&rule.fingerprint, &[], &it.0).is_some());
        if let Some((new, example)) = fingerprint.as_mut().filter(|it| !it.checks.is_empty()).zip(example) {
            let is_allowed = gate::play(new, &[], &example.0).is_none();
            // The new check may go by a value that was not kept.
            let is_partial = example.to_string().contains('…');
            ensure!(
                is_allowed || is_partial || !turn.disputes_block,
                "the new check still blocks {example}, which the user allows"
            );
            if is_allowed && !new.examples.allow.contains(example) {
                new.examples.allow.push(example.clone());
            }
        }
        let amendment = Amendment {
            quote: tidy(self.quote.as_ref(), 1000).unwrap_or_default(),
            text: text.map(|draft| draft.statement),
            fingerprint,
            everywhere: self.everywhere == Some(true),
        };
        Ok((rule, amendment))
    }
}

impl WaiveRule {
    pub fn waiver(&self, cx: &Context) -> Result<(Rule, Waiver)> {
        let rule = cx.rules.active_by_id(&self.id)?;
        let only: Vec<String> = self.only.iter().filter_map(|it| tidy(Some(it), 400)).collect();
        ensure!(only.len() <= MAX_AT_ONCE, "`only` may have {MAX_AT_ONCE} entries; use a glob");
        let outlasts_turn = self.until == Some(Until::Session);
        Ok((rule.clone(), Waiver { rule: rule.atomic_id, only, violation: None, outlasts_turn }))
    }

    /// A blocked agent could quote anything, so the message must also be about this rule.
    pub fn ensure_called_for(&self, rule: &Rule, turn: &Turn) -> Result<()> {
        let id = &rule.atomic_id;
        let quoted: BTreeSet<String> = stems(self.quote.as_deref().unwrap_or_default()).into_iter().collect();
        let is_refusal = is_bare_negation(self.quote.as_deref().unwrap_or_default());
        let is_about_it = turn.named.contains(id)
            || turn.answered.iter().any(|block| block.rule == *id)
            || compare::names_its_ban(rule, &quoted);
        ensure!(
            is_about_it && !is_refusal && !turn.stated.contains(id),
            "the user's latest message neither allows what {id} bans nor answers a block by it; ask them first"
        );
        Ok(())
    }
}

impl ForgetRule {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.id.iter().flat_map(|ids| ids.split(',')).map(str::trim).filter(|id| !id.is_empty())
    }
}
