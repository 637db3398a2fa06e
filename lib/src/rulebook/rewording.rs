//! Makes a rule's check follow its words when the user edits them by hand.

use anyhow::Result;

use super::{Draft, cite};
use crate::base::frontmatter::Document;
use crate::context::Context;
use crate::rulebook::{change, confirmation, save};
use crate::rules::check::Fingerprint;
use crate::rules::key::Key;
use crate::rules::rule::{Enforcement, Rule};
use crate::store::wording::{self, Source};

/// Returns a line for the user about each rule that it changed.
pub fn follow_rewordings(cx: &Context) -> Result<Vec<String>> {
    let reworded = || cx.rules.own_shelves().map(|shelf| shelf.find([&Key::Reworded])).collect::<Result<Vec<_>>>();
    if reworded()?.iter().all(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let mut transaction = cx.begin()?;
    let mut lines = Vec::new();
    for old in reworded()?.concat() {
        let mut remark = None;
        let rule = change::edit(cx, &mut transaction, &old, |document| remark = follow_words(cx, document, &old))?;
        lines.extend(remark.map(|it| format!("{} was reworded. {}{it}", cite(&rule), confirmation::effect(cx, &rule))));
    }
    // An undo would only bring back the mismatch.
    transaction.commit_for_good(cx.now)?;
    Ok(lines)
}

/// `rule` is the document as it reads now. Returns what to add to the line about it, if it has changed.
pub fn follow_words(cx: &Context, document: &mut Document, rule: &Rule) -> Option<String> {
    let source = wording::reworded(document)?;
    let is_compiled = source == Source::Compiled || document.raw("fingerprint").is_none();
    if is_compiled && !wording::has_condition(document) {
        let draft = Draft::from_text(&rule.description).ok();
        let is_literal = draft.as_ref().is_some_and(|draft| draft.is_literal);
        let fingerprint = draft.map(|draft| draft.fingerprint).unwrap_or_default();
        document.copy_key("fingerprint", &Document::default());
        save::fit_fingerprint(cx, document, &fingerprint, is_literal, Some(wording::Writer::Compiler));
        return Some(String::new());
    }
    wording::stamp(document, false);
    if !rule.has_checks() {
        return None;
    }
    document.set("enforcement", &rule.enforcement.min(Enforcement::Warn));
    let id = &rule.atomic_id;
    Some(format!(" Its check was made for the old words; if it still fits, `tellonce rule set {id} block`."))
}

/// Whether these words alone give these checks.
pub(super) fn compiles_to(words: &str, fingerprint: &Fingerprint) -> bool {
    let compiled = Draft::from_text(words).map(|draft| draft.fingerprint).unwrap_or_default();
    compiled.illustrated().checks == fingerprint.illustrated().checks
}
