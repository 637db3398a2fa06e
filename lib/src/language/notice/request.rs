//! The messages that are, from first word to last, a request to tellonce.

use super::plain::{Phrases, Plain};
use crate::base::table::Table;

const FORMS: Table = Table(include_str!("../../../data/notice/requests.txt"));
const MAX_BYTES: usize = 200;
/// Stands in a form for the thing that it is about.
const BLANK: &str = "X";

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// A rule's id, or what it bans.
    Forget(String),
    /// What is allowed for this turn.
    Waive(String),
    EndWaivers,
    WrongBlock,
    /// "Undo that", which may mean the agent's work.
    Undo,
    /// "That's not a rule".
    Disown,
    AcceptChecks,
    Quiet(bool),
    Yes,
}

pub fn read(message: &str) -> Option<Request> {
    if message.len() > MAX_BYTES || message.contains(['?', '？']) {
        return None;
    }
    let words = |text: &str| Plain::of(text).without(Phrases(FORMS, "courtesy")).words().collect::<Vec<_>>().join(" ");
    let (whole, as_typed) = (words(message), Plain::of(message).words().collect::<Vec<_>>().join(" "));
    let fixed = [
        ("yes", Request::Yes),
        ("undo", Request::Undo),
        ("disown", Request::Disown),
        ("wrong-block", Request::WrongBlock),
        ("end-waivers", Request::EndWaivers),
        ("accept", Request::AcceptChecks),
        ("quiet", Request::Quiet(true)),
        ("loud", Request::Quiet(false)),
    ];
    let is_said = |key| Phrases(FORMS, key).all().any(|form| form == whole || form == as_typed);
    let about = |key| Phrases(FORMS, key).all().find_map(|form| blank_of(form, message, &whole, words));
    let fixed = fixed.into_iter().find(|(key, _)| is_said(key)).map(|(_, request)| request);
    fixed.or_else(|| about("forget").map(Request::Forget)).or_else(|| about("waive").map(Request::Waive))
}

/// What stands in a form's blank, as it was typed: `rm -rf` needs its dash.
fn blank_of(form: &str, message: &str, whole: &str, words: impl Fn(&str) -> String) -> Option<String> {
    let (opening, closing) = form.split_once(BLANK)?;
    let blank = whole.strip_prefix(opening)?.strip_suffix(closing)?.trim();
    let is_gap = |letter: char| letter.is_whitespace() || ",!，。！".contains(letter);
    let cuts = message.char_indices().filter(|(at, letter)| {
        [Some(*letter), message[..*at].chars().next_back()].into_iter().flatten().any(|it| is_gap(it) || !it.is_ascii())
    });
    let cuts: Vec<usize> = [0].into_iter().chain(cuts.map(|(at, _)| at)).chain([message.len()]).collect();
    let spans = cuts.iter().flat_map(|start| cuts.iter().filter(move |end| *end > start).map(move |end| *start..*end));
    let typed = spans.map(|span| &message[span]).filter(|text| text.len() >= blank.len() && words(text) == blank);
    // A second clause is a second request.
    let is_one_clause = |text: &&str| super::clauses::clauses(text).len() == 1;
    typed.min_by_key(|text| text.len()).filter(is_one_clause).map(|text| text.trim_end_matches('.').to_owned())
}

/// `tool-pref-001`, and `team:tool-pref-001`.
pub fn is_rule_id(word: &str) -> bool {
    let parts: Vec<&str> = word.trim_start_matches(crate::rules::rule::TEAM_PREFIX).split('-').collect();
    matches!(parts[..], [domain, kind, number] if number.len() >= 3
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && [domain, kind].iter().all(|part| part.bytes().all(|byte| byte.is_ascii_alphabetic())))
}
