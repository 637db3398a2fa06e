//! Carries stances across clauses: to what a pronoun stands for, and to the rival of a wanted tool.

use super::antecedent::ban_antecedent;
use super::word::{Sense, Stance, Word};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::vocabulary::{Kind, listed_under};

pub fn resolve(words: &mut [Word]) {
    ban_what_needs_consent(words);
    for at in 0..words.len() {
        if words[at].is_any(&[Not, Banned]) {
            ban_antecedent(words, at);
        }
        // "Never commit it" is no ban on committing.
        let follows_ban = words[..at]
            .last()
            .is_some_and(|last| last.means(Sense::Term(Kind::Action)) && last.stance == Stance::Banned);
        words[at].is_unresolved |= follows_ban && words[at].is(Pronoun) && words.get(at + 1).is_none_or(Word::is_break);
    }
    except_conceded(words);
    allow_what_was_just_named(words);
    want_antecedents(words);
    want_opening_actions(words);
    want_alternatives(words);
    ban_rivals(words);
    want_bare_statement(words);
}

/// The passage is known to be a rule, so one that takes no side, such as "kebab-case names", asks for what it names.
fn want_bare_statement(words: &mut [Word]) {
    if words.iter().all(|word| word.stance == Stance::Mentioned && !word.is_any(&[Denial, Because])) {
        words.iter_mut().for_each(|word| word.stance = Stance::Wanted);
    }
}

/// "For apt it's fine" is an exception to the ban before it.
fn except_conceded(words: &mut [Word]) {
    for clause in words.chunk_by_mut(|a, b| a.clause == b.clause) {
        if clause.iter().any(|word| word.is(Fine) && word.folded().starts_with("its ")) {
            let is_case = |word: &&mut Word| {
                word.stance == Stance::Allowed && word.frame.is_none() && word.preposition == Some(For)
            };
            clause.iter_mut().filter(is_case).for_each(|word| word.frame = Some(Except));
        }
    }
}

/// BUILD 文件是我们维护的，可以改 leaves out what may be changed.
fn allow_what_was_just_named(words: &mut [Word]) {
    for at in 1..words.len() {
        let clause = words[at].clause;
        let opens = words[at].is(Fine) && words[at - 1].text == ",";
        if opens && words.iter().filter(|word| word.clause == clause).all(|word| !word.may_name()) {
            let is_named = |word: &&mut Word| {
                word.clause + 1 == clause && word.stance == Stance::Mentioned && word.sense.is_some()
            };
            words.iter_mut().filter(is_named).for_each(|word| word.stance = Stance::Allowed);
        }
    }
}

/// "Ask me before you push" forbids the push until the user says yes.
fn ban_what_needs_consent(words: &mut [Word]) {
    for sentence in words.chunk_by_mut(|a, b| a.sentence == b.sentence) {
        let asks = sentence.iter().any(|word| word.stance != Stance::Banned && asks_consent(word, sentence.iter()));
        let is_conditional = sentence.iter().any(|word| word.is(Only))
            && sentence.iter().any(|word| word.is(Consent) && matches!(word.frame, Some(If | After)));
        for word in sentence {
            if (asks && word.frame == Some(Before)) || (is_conditional && word.frame.is_none()) {
                (word.stance, word.frame) = (Stance::Banned, None);
            }
        }
    }
}

/// True at the "ask" of "ask me first", but not where the user does the asking: "I won't ask twice".
pub fn asks_consent<'a>(word: &Word, sentence: impl Iterator<Item = &'a Word>) -> bool {
    let opener = |word: &Word| word.folded().split(' ').next().unwrap_or_default().to_owned();
    let is_user = |word: &Word| matches!(opener(word).as_str(), "i" | "im" | "ive");
    let is_person = |lead: &&Word| is_user(lead) || lead.folded().split(' ').any(|part| part.starts_with("you"));
    let subject =
        sentence.filter(|lead| lead.clause == word.clause && lead.index < word.index).filter(is_person).last();
    let is_own = is_user(word)
        || (subject.is_some_and(|lead| is_user(lead) && !lead.is(Want))
            && matches!(opener(word).as_str(), "ask" | "asking" | "told"));
    word.is(Consent) && word.frame.is_none() && !is_own
}

/// "It's `poetry run pytest`, every time", and "--no-pager stops that, so always pass it".
fn want_antecedents(words: &mut [Word]) {
    for at in 0..words.len() {
        let clause = words[at].clause;
        let own = || words.iter().filter(|word| word.clause == clause);
        if !words[at].is(Want)
            || words[at].stance != Stance::Wanted
            || own().any(|word| word.sense.is_some() || word.is_unknown())
        {
            continue;
        }
        let has_pronoun = own().any(|word| word.is(Pronoun));
        let sentence = words[at].sentence;
        // "Preview, then up. Every time."
        let steps =
            words[..at].iter().rfind(|word| word.is(Then) && word.clause + 1 == clause).map(|word| word.sentence);
        let mut earlier = words[..at].iter_mut().rev().filter(|word| word.sense.is_some());
        if !has_pronoun {
            let is_open = |word: &&mut Word| {
                (word.clause + 1 == clause || Some(word.sentence) == steps) && word.stance == Stance::Mentioned
            };
            earlier.filter(is_open).for_each(|word| word.stance = Stance::Wanted);
        } else if let Some(flag) = earlier.find(|word| word.means(Sense::Flag) && word.stance != Stance::Banned) {
            // A flag that is already asked for stays with its command.
            if flag.stance != Stance::Wanted || flag.frame.is_some() {
                (flag.stance, flag.frame, flag.clause, flag.sentence) = (Stance::Wanted, None, clause, sentence);
            }
        }
    }
}

/// "Stage files by name" is an order, although its verb is part of a term.
fn want_opening_actions(words: &mut [Word]) {
    for clause in words.chunk_by_mut(|a, b| a.clause == b.clause) {
        let is_statement = clause.iter().any(|word| word.is_any(&[Is, Denial]));
        let first = &mut clause[0];
        let is_habit = first
            .meant(Kind::Action)
            .is_some_and(|action| action.value("opposite").or(action.value("require")).is_some());
        if is_habit && !is_statement && first.stance == Stance::Mentioned {
            first.stance = Stance::Wanted;
        }
    }
}

fn is_tool(word: &Word) -> bool {
    matches!(word.sense, Some(Sense::Command | Sense::Library | Sense::Name))
}

/// The groups of tools that do the same job as this one.
fn rival_groups(word: &Word) -> Vec<&'static str> {
    let text = word.text.to_lowercase();
    let program = text.split(' ').next().unwrap_or_default().trim_start_matches("./");
    ["rivals", "exclusive rivals"]
        .iter()
        .flat_map(|list| [listed_under(list, &text), listed_under(list, program)])
        .flatten()
        .collect()
}

pub fn are_rivals(a: &Word, b: &Word) -> bool {
    let program = |word: &Word| word.text.to_lowercase().split(' ').next().map(str::to_owned);
    let groups = rival_groups(a);
    is_tool(a) && is_tool(b) && program(a) != program(b) && rival_groups(b).iter().any(|group| groups.contains(group))
}

/// Two ways to do one job: `bun test` and `bun bd test`, or `pytest` and `make pytest`.
fn are_variants(a: &Word, b: &Word) -> bool {
    let job = |word: &Word| word.text.rsplit(' ').find(|part| !part.starts_with('-')).map(str::to_owned);
    a.means(Sense::Command) && b.means(Sense::Command) && !b.text.starts_with(&a.text) && job(a) == job(b)
}

/// In "we are a yarn repo, never npm" the first tool is the one to use.
fn want_alternatives(words: &mut [Word]) {
    for at in 0..words.len() {
        let word = &words[at];
        let is_refused = |other: &Word| other.stance == Stance::Banned;
        let is_alternative = words.iter().any(|other| is_refused(other) && are_rivals(word, other));
        let is_contrasted = words[at + 1..].iter().take(4).collect::<Vec<_>>().windows(3).any(|next| {
            next[0].text == "," && next[1].is(Not) && next[2].sense.is_some() && next[2].sense == word.sense
        });
        let is_denied = words.iter().any(|other| other.clause == word.clause && other.is(Denial));
        if word.stance == Stance::Mentioned && word.frame.is_none() && !is_denied && (is_alternative || is_contrasted) {
            words[at].stance = Stance::Wanted;
        }
    }
}

/// In "we had pip, stick to uv" the first tool is the one to avoid.
fn ban_rivals(words: &mut [Word]) {
    for at in 0..words.len() {
        let word = &words[at];
        let replaces = |other: &Word| {
            let is_offered = other.verb == Some(Use) && other.frame.is_none() && other.text != word.text;
            // "Use uv if it is installed, otherwise pip."
            let is_fallback =
                words.iter().any(|lead| lead.clause == other.clause && lead.index > other.index && lead.is(If))
                    && word.index > other.index;
            // "It's always `bun bd test`."
            let is_declared = other.frame.is_none()
                && other.index > 1
                && words[other.index - 1].is(Want)
                && words[other.index - 2].is(Is);
            let is_variant = word.index < other.index && are_variants(word, other);
            let is_better_way = (is_offered || is_declared) && is_variant;
            // "Credo misses things, so use `credo --strict`" asks for the flag.
            let only_adds = other.text.starts_with(&format!("{} -", word.text));
            other.stance == Stance::Wanted && !is_fallback && (are_rivals(word, other) || (is_better_way && !only_adds))
        };
        let is_open = word.stance == Stance::Mentioned && word.frame.is_none();
        let has_ban = words.iter().any(|other| other.stance == Stance::Banned && are_rivals(word, other));
        if is_open && !has_ban && word.sense.is_some() && words.iter().any(replaces) {
            let own_clause = words.len() + at;
            let word = &mut words[at];
            (word.stance, word.preposition, word.clause) = (Stance::Banned, None, own_clause);
            word.verb = word.verb.filter(|&verb| verb == Run || verb == Import).or(Some(Use));
        }
    }
}
