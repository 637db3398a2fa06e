//! Makes a rule's check follow its words when the user edits them by hand.

use anyhow::Result;

use super::{Draft, Rulebook, cite};
use crate::base::frontmatter::Document;
use crate::rules::check::Fingerprint;
use crate::rules::rule::{Enforcement, Rule};
use crate::store::wording::{self, REWORDED, Source};

impl Rulebook {
    /// Returns a line for the user about each rule that it changed.
    pub fn follow_rewordings(&self) -> Result<Vec<String>> {
        let key = REWORDED.to_owned();
        let reworded = || self.own_shelves().map(|shelf| shelf.find([&key])).collect::<Result<Vec<_>>>();
        if reworded()?.iter().all(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let mut transaction = self.store.begin(&self.shelves)?;
        let mut lines = Vec::new();
        for old in reworded()?.concat() {
            let mut remark = None;
            let rule = self.edit(&mut transaction, &old, |document| remark = self.follow_words(document, &old))?;
            lines.extend(remark.map(|it| format!("{} was reworded. {}{it}", cite(&rule), self.effect(&rule))));
        }
        // An undo would only bring back the mismatch.
        transaction.commit_for_good(self.now)?;
        Ok(lines)
    }

    /// `rule` is the document as it reads now. Returns what to add to the line about it, if it has changed.
    pub fn follow_words(&self, document: &mut Document, rule: &Rule) -> Option<String> {
        let source = wording::reworded(document)?;
        let is_compiled = source == Source::Compiled || document.raw("fingerprint").is_none();
        if is_compiled && !wording::has_condition(document) {
            let draft = Draft::from_text(&rule.description).ok();
            let is_literal = draft.as_ref().is_some_and(|draft| draft.is_literal);
            let fingerprint = draft.map(|draft| draft.fingerprint).unwrap_or_default();
            document.copy_key("fingerprint", &Document::default());
            self.fit_fingerprint(document, &fingerprint, is_literal);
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
}

/// Whether these words alone give these checks.
pub(super) fn compiles_to(words: &str, fingerprint: &Fingerprint) -> bool {
    let compiled = Draft::from_text(words).map(|draft| draft.fingerprint).unwrap_or_default();
    compiled.illustrated().checks == fingerprint.illustrated().checks
}
