//! The rules that a few words refer to.

use anyhow::Result;

use crate::context::Context;
use crate::language::{compare, compile, notice};
use crate::rules::check::Fingerprint;
use crate::rules::relation;
use crate::rules::rule::{Rule, TEAM_PREFIX};

/// The checks that would forbid what these words may name: "pip", "use pip", "force pushing".
pub fn bans_on(named: &str) -> impl Iterator<Item = Fingerprint> + use<> {
    let wordings = ["never X", "never use X", "never run `X`", "不要X"].map(|form| form.replace('X', named));
    wordings.into_iter().filter_map(|words| compile::compile(&words)).map(|compiled| compiled.fingerprint)
}

/// The active rules that a text such as "the pip rule" refers to.
pub fn matching(cx: &Context, text: &str) -> Result<Vec<Rule>> {
    let parts: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
    let in_full = |id: &&str| {
        if text.contains(&format!("{TEAM_PREFIX}{id}")) { format!("{TEAM_PREFIX}{id}") } else { (*id).to_owned() }
    };
    let ids = parts.iter().filter(|word| word.matches('-').count() == 2).map(in_full);
    let cited: Vec<Rule> = ids.filter_map(|id| cx.rules.active_by_id(&id).ok()).collect();
    if !cited.is_empty() {
        return Ok(cited);
    }
    let words = notice::topic_words(text);
    Ok(compare::best_matches(&words, cx.rules.candidates(&compare::word_keys(&words))?))
}

/// The only rule that bans all that these words name, and their own check.
pub fn banning(cx: &Context, named: &str) -> Result<Option<(Rule, Fingerprint)>> {
    for ban in bans_on(named) {
        let mut rules = cx.rules.candidates(&relation::keys_about(&ban))?;
        rules.retain(|it| relation::bans_all_of(&it.fingerprint, &ban) && !cx.rules.is_overruled(it).unwrap_or(false));
        if let Some(rule) = rules.pop() {
            // The compiler passes over words such as "I" and "my branch", which here may narrow the request.
            let own = format!("{} {}", rule.description, rule.fingerprint.describe());
            let is_exact = rules.is_empty() && notice::adds_nothing(named, &own);
            return Ok(is_exact.then_some((rule, ban)));
        }
    }
    Ok(None)
}

/// The rule with this id, or the only one that bans this and nothing more.
pub fn named_exactly(cx: &Context, named: &str) -> Result<Option<Rule>> {
    let id = named.trim_matches('`').to_lowercase();
    if notice::is_rule_id(&id) {
        return Ok(cx.rules.active_by_id(&id).ok());
    }
    Ok(banning(cx, named)?.filter(|(rule, ban)| !compare::bans_more_than(rule, ban)).map(|(rule, _)| rule))
}
