//! The orders in a text that tellonce may act on alone.
//!
//! An order is a run of clauses in which the compiler accounts for every word. The clauses around it may tell a story
//! or give a reason, but one word in them that could limit it leaves the whole to the agent.

use super::clauses::{Clause, clauses};
use super::plain::{Phrases, Plain};
use super::prose;
use crate::base::table::Table;
use crate::language::compile::{self, Compiled};
use crate::rules::check::Access;
use crate::rules::check::{Check, Kind, When};

const WORDS: Table = Table(include_str!("../../../data/notice/orders.txt"));
/// A longer line is a brief or a paste, whose constraints are its own.
const MAX_LINE_CHARACTERS: usize = 400;
const MAX_LINES: usize = 30;
const MAX_REMINDER_CHARACTERS: usize = 160;

fn list(key: &'static str) -> Phrases {
    Phrases(WORDS, key)
}

fn plain(text: &str) -> Plain {
    Plain::of(text).without(list("idiom"))
}

struct Order {
    words: String,
    compiled: Compiled,
    /// A clause beside it says that it lasts.
    is_marked_aside: bool,
}

/// The orders of a line, and whether they are all that it says.
struct Found {
    orders: Vec<Order>,
    is_whole: bool,
}

pub fn heard(message: &str) -> Vec<String> {
    let is_short = |line: &&str| line.chars().nth(MAX_LINE_CHARACTERS).is_none();
    let Some(lines) = prose::typed_only(message).filter(|it| it.len() <= MAX_LINES && it.iter().all(is_short)) else {
        return Vec::new();
    };
    let whole = plain(&lines.join("\n"));
    let may_order = ["lasting", "explicit", "ban", "habit"].into_iter().any(|key| whole.has(list(key)));
    if !may_order || whole.has(list("task")) || whole.has(list("reported")) {
        return Vec::new();
    }
    let mut heard = Vec::new();
    for line in &lines {
        if without_reason(line).is_some() {
            heard.push((*line).to_owned());
            continue;
        }
        let Found { mut orders, is_whole } = find(line);
        let count = orders.len();
        orders.retain(|order| is_standing(order, is_whole));
        // Beside other lines it may be one of a task's constraints, or of a pasted list.
        if lines.len() > 1 && !(is_whole && orders.len() == count) {
            return Vec::new();
        }
        heard.extend(orders.into_iter().map(|order| order.words));
    }
    match lines[..] {
        [line] if heard.is_empty() && is_reminder(line) => vec![line.to_owned()],
        _ => heard,
    }
}

/// The two parts of "use uv, not pip, because it is faster". A reason for a bare ban may be one that passes.
pub fn without_reason(line: &str) -> Option<(&str, &str)> {
    let clauses = clauses(line);
    let reason = clauses.last().filter(|last| last.sentence == 0 && last.at.start > 0)?.at.clone();
    let (order, reason) = (line[..reason.start].trim_end_matches([',', ' ']), line[reason].trim());
    let why = list("reason").all().find_map(|word| reason.strip_prefix(word)?.strip_prefix(' '))?;
    let is_plain = !may_limit(why) && !plain(why).has(list("passing")) && !why.ends_with(['?', '？']);
    let [whole] = &is_plain.then(|| find(order)).filter(|found| found.is_whole)?.orders[..] else { return None };
    let is_choice = whole.compiled.fingerprint.instead.is_some();
    (is_standing(whole, is_choice)).then(|| (order, why.trim_end_matches('.')))
}

/// The check for a text that is known to be a rule.
pub fn compile_stated(text: &str) -> Option<Compiled> {
    compile::compile(text).or_else(|| {
        // If the compiler knows every word and still doubts, a part of the text is no safer.
        let has_aside = text.chars().nth(MAX_LINE_CHARACTERS).is_none() && !compile::loose_words(text).is_empty();
        let orders: Vec<String> = has_aside.then(|| find(text))?.orders.into_iter().map(|order| order.words).collect();
        compile::compile(&orders.join("\n"))
    })
}

/// Whether it says that it holds in all the user's projects.
pub fn holds_everywhere(text: &str) -> bool {
    plain(text).has(list("everywhere"))
}

fn find(line: &str) -> Found {
    let clauses = clauses(line);
    let text = |run: &[Clause]| &line[run[0].at.start..run[run.len() - 1].at.end];
    let loose: Vec<String> = compile::loose_words(line).iter().map(|word| spaced(word)).collect();
    let is_aside = |clause: &Clause| {
        let own = spaced(&line[clause.at.clone()]);
        loose.iter().any(|word| own.contains(word)) || says_nothing(&line[clause.at.clone()])
    };
    let marked: Vec<(bool, &Clause)> = clauses.iter().map(|clause| (is_aside(clause), clause)).collect();
    let (mut found, mut start) = (Found { orders: Vec::new(), is_whole: true }, 0);
    for chunk in marked.chunk_by(|a, b| a.0 == b.0) {
        let (before, rest) = clauses.split_at(start);
        let (run, after) = rest.split_at(chunk.len());
        start += chunk.len();
        let own = if chunk[0].0 || is_limited(line, before, run, after) { None } else { split(line, run) };
        let is_marked = |it: &Clause| {
            let words = plain(&line[it.at.clone()]);
            run.iter().any(|own| own.sentence == it.sentence)
                && (words.has(list("explicit")) || words.has(list("closing")))
        };
        match own {
            Some(own) => {
                let is_marked_aside = before.iter().chain(after).any(is_marked);
                found.is_whole &= own.is_whole;
                found.orders.extend(own.orders.into_iter().map(|order| Order { is_marked_aside, ..order }));
            }
            None => found.is_whole &= says_nothing(text(run)) || (!found.orders.is_empty() && is_remedy(text(run))),
        }
    }
    found
}

fn says_nothing(text: &str) -> bool {
    plain(text).without(list("interjection")).words().next().is_none()
}

/// "…; write prose", after a ban.
fn is_remedy(text: &str) -> bool {
    let words = plain(text);
    words.opens_with(list("remedy")) && words.words().count() <= 4
}

/// So that one text contains another only as whole words, in a script that has them.
fn spaced(text: &str) -> String {
    let words = crate::language::tokens::split(text).into_iter().map(|token| token.text + " ");
    [" ".to_owned()].into_iter().chain(words).collect()
}

/// Whether the clauses around a run could narrow it, excuse some of it, or put it in another's mouth.
fn is_limited(line: &str, before: &[Clause], run: &[Clause], after: &[Clause]) -> bool {
    let text = |clause: &Clause| line[clause.at.clone()].trim();
    let is_near = |clause: &Clause| run.iter().any(|own| own.sentence == clause.sentence);
    let limits = |clause: &Clause| may_limit(text(clause)) || plain(text(clause)).has(list("passing"));
    let frames = |clause: &Clause| {
        (is_near(clause) || text(clause).starts_with('(')) && plain(text(clause)).opens_with(list("frame"))
    };
    let leads_in = |clause: &Clause| {
        text(clause).ends_with([':', '：'])
            && !["lasting", "explicit"].iter().any(|key| plain(text(clause)).has(list(key)))
    };
    let asks = |clause: &Clause| {
        let is_about_it = is_near(clause) || plain(text(clause)).has(list("pronoun"));
        is_about_it && text(clause).ends_with(['?', '？']) && !says_nothing(text(clause))
    };
    // "…, not ruff" and "They need a prefix" lean on words that were not understood.
    let opening = plain(text(&run[0]));
    let leans = before.last().is_some_and(|last| {
        !says_nothing(text(last))
            && (opening.opens_with(list("carries-on")) || (is_near(last) && opening.opens_with(list("contrast"))))
    });
    leans
        || before.iter().any(|it| leads_in(it) || frames(it) || (is_near(it) && limits(it)))
        || run.iter().any(|it| plain(text(it)).has(list("passing")))
        || after.first().is_some_and(frames)
        || after.iter().any(|it| limits(it) || asks(it))
}

fn may_limit(text: &str) -> bool {
    !says_nothing(text) && (plain(text).has(list("limit")) || compile::concedes(text))
}

/// One order for each sentence that stands by itself, or one for them all.
fn split(line: &str, run: &[Clause]) -> Option<Found> {
    let text = |run: &[Clause]| {
        let words = line[run[0].at.start..run[run.len() - 1].at.end].trim();
        let opening = ["so ", "and ", "but "].iter().find_map(|word| words.strip_prefix(word));
        opening.unwrap_or(words).trim_end_matches([',', ';', '，', '；', '—', ' ']).trim_end_matches(" -")
    };
    let order = |words: &str| {
        Some(Order { compiled: compile::compile(words)?, words: words.to_owned(), is_marked_aside: false })
    };
    let sentences: Vec<&str> = run.chunk_by(|a, b| a.sentence == b.sentence).map(text).collect();
    let alone: Vec<Option<Order>> = sentences.iter().map(|words| order(words)).collect();
    let is_whole = alone.iter().all(Option::is_some);
    let leans = |(words, own): (&&str, &Option<Order>)| {
        may_limit(words) || (own.is_none() && ["choice", "lasting"].into_iter().any(|key| plain(words).has(list(key))))
    };
    if sentences.len() > 1 && (alone.iter().all(Option::is_none) || sentences.iter().zip(&alone).any(leans)) {
        return order(text(run)).map(|order| Found { orders: vec![order], is_whole: true });
    }
    Some(Found { orders: alone.into_iter().flatten().collect(), is_whole })
}

/// Whether it is plainly meant to last. `is_alone`: its line holds nothing but orders.
fn is_standing(order: &Order, is_alone: bool) -> bool {
    let words = plain(&order.words);
    let is_marked = words.has(list("lasting")) || words.has(list("explicit"));
    let is_general = (words.has(list("ban")) || words.has(list("habit"))) && !words.has(list("doubt"));
    let is_for_now = |check: &Check| may_be_for_now(check, &words);
    !order.words.trim_end().ends_with(['?', '？'])
        && !words.has(list("pointer"))
        && !describes(&order.words, &words)
        && !is_quotation(&order.words)
        && !has_foreign_no(&words)
        && !order.compiled.fingerprint.checks.iter().any(|check| overreaches(check, &words))
        && (is_marked
            || (order.is_marked_aside && is_general)
            || (is_alone && is_general && !order.compiled.fingerprint.checks.iter().any(is_for_now)))
}

/// "TODO: never use eval" may be text to write somewhere.
fn is_quotation(order: &str) -> bool {
    let lead = clauses(order).first().map(|first| order[first.at.clone()].trim_end());
    lead.filter(|lead| lead.ends_with([':', '：']))
        .is_some_and(|lead| !["lasting", "explicit", "ban", "label"].into_iter().any(|key| plain(lead).has(list(key))))
}

/// In Portuguese, "use yarn no docker" says where.
fn has_foreign_no(words: &Plain) -> bool {
    let pairs = words.clauses().flat_map(|clause| clause.split(' ').zip(clause.split(' ').skip(1)));
    pairs.into_iter().any(|(word, next)| next == "no" && compile::is_program(word))
}

/// "Always use pip in Dockerfiles" does not ask for it in each one.
fn overreaches(check: &Check, words: &Plain) -> bool {
    matches!(&check.kind, Kind::Content(it) if it.forbid.is_empty() && it.condition.is_empty())
        && words.has(list("choice"))
        && !words.has(list("reach"))
}

/// "Don't push" may mean this once, "don't change app.py" this task, and "no pnpm" may mean "no, pnpm".
fn may_be_for_now(check: &Check, words: &Plain) -> bool {
    let is_source_file = |glob: &String| {
        let ending = glob.rsplit_once('.').filter(|_| !glob.contains('*')).map(|(_, ending)| ending);
        list("source").all().any(|source| Some(source) == ending)
    };
    let command = match &check.kind {
        Kind::Command(command) => command,
        Kind::Path(path) => return path.changes[..] != [Access::Create] && path.forbid.iter().any(is_source_file),
        _ => return false,
    };
    let is_routine = |pattern: &String| list("routine").all().any(|routine| routine == pattern);
    let mut opening = words.words().filter(|word| *word != "use");
    let lacks_comma = matches!(opening.next(), Some("no" | "not")) && opening.next().is_some_and(compile::is_program);
    (lacks_comma && command.forbid.iter().any(|pattern| !pattern.contains(' ')))
        || (command.prefer.is_empty() && check.when == When::default() && command.forbid.iter().any(is_routine))
}

/// "Docker never starts" reports a fault, and "never ran make" the past.
fn describes(order: &str, words: &Plain) -> bool {
    let is_past = |verb: &str| (verb.ends_with("ed") && !verb.ends_with("eed")) || compile::is_past_verb(verb);
    let is_third_person = |verb: &str| verb.ends_with('s') && !verb.ends_with("ss");
    let is_verb = |word: &str| !list("duty").all().any(|duty| duty == word) && !compile::is_program(word);
    let tells = |clause: &str| {
        let mut pairs = clause.split(' ').zip(clause.split(' ').skip(1)).enumerate();
        // With nothing before it, "never tabs" is an order.
        pairs.any(|(at, (word, next))| {
            ["never", "always"].contains(&word) && is_verb(next) && (is_past(next) || (at > 0 && is_third_person(next)))
        })
    };
    // Only its accent tells "nunca usé" from an order.
    let mut as_typed = order.split(' ').zip(order.split(' ').skip(1));
    words.clauses().any(tells)
        || as_typed.any(|(word, next)| word.eq_ignore_ascii_case("nunca") && next.ends_with(['é', 'í', 'ó']))
}

/// "From now on, explain trade-offs first". "Always" alone is no such mark, as requirements for the software have it too.
fn is_reminder(line: &str) -> bool {
    let words = plain(line);
    let is_one_sentence = clauses(line).last().is_some_and(|last| last.sentence == 0) && !line.contains(['?', '？']);
    line.chars().count() <= MAX_REMINDER_CHARACTERS
        && is_one_sentence
        && words.has(list("explicit"))
        && ["pointer", "pronoun", "limit", "passing"].into_iter().all(|key| !words.has(list(key)))
        && {
            let order = words.without(list("explicit")).without(list("interjection"));
            Plain::of(&order.words().collect::<Vec<_>>().join(" ")).opens_with(list("conduct"))
        }
}
