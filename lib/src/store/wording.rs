//! Ties a rule's check to the words that it was made for, so that an edit of the words alone can be noticed.

use serde::{Deserialize, Serialize};

use crate::base::frontmatter::Document;
use crate::base::text::{slug, stable_hash};
use crate::rules::rule::from_word;

const KEY: &str = "fingerprint_for";
const WRITER: &str = "check_by";
const CONDITIONS: [&str; 3] = ["condition", "applies_when", "does_not_apply_when"];

/// Where a check came from, which decides what new words do to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The words alone give it, so new words give the new one.
    Compiled,
    /// Someone wrote it, and only they can say whether it still fits.
    Written,
}

/// Who wrote a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Writer {
    /// tellonce, from the rule's words.
    Compiler,
    Agent,
    User,
    /// The judge's, or an import's.
    Model,
    Repository,
}

pub fn credit(document: &mut Document, writer: Writer) {
    document.set(WRITER, &writer);
}

/// A check that has changed since it was stamped was edited by hand.
pub fn writer(document: &Document) -> Option<Writer> {
    let stamp = document.word(KEY).unwrap_or_default();
    if !stamp.is_empty() && !stamp.ends_with(&hashes(document)[1]) {
        return Some(Writer::User);
    }
    let named = document.word(WRITER).and_then(|word| from_word(&word));
    named.or(stamp.starts_with("compiled").then_some(Writer::Compiler))
}

/// Neither letter case and punctuation in the words, nor the layout of the YAML, make a difference.
fn hashes(document: &Document) -> [String; 2] {
    let said: Vec<String> = ["description"].iter().chain(&CONDITIONS).filter_map(|key| document.text(key)).collect();
    let words = slug(&said.join(" "), usize::MAX);
    let check: String = document.raw("fingerprint").unwrap_or_default().split_whitespace().collect();
    [words, check].map(|text| format!("{:08x}", stable_hash(text.as_bytes()) >> 32))
}

/// Whether the rule says in words when it applies, which the compiler does not read.
pub fn has_condition(document: &Document) -> bool {
    CONDITIONS.iter().any(|key| document.text(key).is_some())
}

/// Records that the fingerprint, or the lack of one, goes with the words as they are now.
pub fn stamp(document: &mut Document, is_compiled: bool) {
    let [words, check] = hashes(document);
    document.set(KEY, &format!("{}-{words}-{check}", if is_compiled { "compiled" } else { "written" }));
}

/// `Some` if the words have been edited since, and the fingerprint has not.
pub fn reworded(document: &Document) -> Option<Source> {
    let stamp = document.word(KEY)?;
    let [source, old_words, old_check] = stamp.split('-').collect::<Vec<_>>()[..] else { return None };
    let [words, check] = hashes(document);
    (words != old_words && check == old_check).then_some(if source == "compiled" {
        Source::Compiled
    } else {
        Source::Written
    })
}
