//! Rules about sequence: "test before you commit", "after editing X, run Y", "never push without Z".

use super::files::Selection;
use super::shell::{command_of, instance, on_branch, pattern, spellings, unwrapped};
use super::{Draft, edit, set};
use crate::check::{Check, Example, ExampleStep, List, OrderCheck, When};
use crate::compile::cue::Cue::{self, *};
use crate::compile::read::{Passage, Sense, Stance, Word};
use crate::compile::vocabulary::Kind;

/// The parts of one sentence about sequence.
#[derive(Default)]
struct Sequence<'a> {
    /// What must be run or edited.
    duties: Vec<&'a Word>,
    /// What waits for it. Finishing the turn, if empty.
    gates: Vec<&'a Word>,
    /// The edits or commands that make it due.
    causes: Vec<&'a Word>,
}

/// Something to run, as patterns and as a line that matches them.
struct Job {
    patterns: Vec<String>,
    line: String,
}

pub fn drafts(passage: &Passage, spoken_for: &mut Vec<usize>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut sentences: Vec<usize> = passage.words.iter().map(|word| word.sentence).collect();
    sentences.sort_unstable();
    sentences.dedup();
    let mut from_complaints = Vec::new();
    for sentence in sentences {
        let words: Vec<&Word> = passage.words.iter().filter(|word| word.sentence == sentence).collect();
        let Some(sequence) = sequence(passage, &words) else { continue };
        spoken_for.extend(sequence.gates.iter().chain(&sequence.duties).map(|word| word.index));
        if is_understood(passage, &words, &sequence) {
            let is_complaint = words.iter().any(|word| word.is(Blame)) && !words.iter().any(|word| word.is(Want));
            if is_complaint { &mut from_complaints } else { &mut drafts }.extend(lower(passage, &words, &sequence));
        }
    }
    // An instruction says more exactly what the complaint before it was about.
    if drafts.is_empty() { from_complaints } else { drafts }
}

fn is_finish(word: &Word) -> bool {
    word.meant(Kind::Action).is_some_and(|action| action.value("finishes").is_some())
}

fn is_files(word: &Word) -> bool {
    word.means(Sense::Path) || word.means(Sense::Term(Kind::Files))
}

fn is_edited(word: &Word) -> bool {
    is_files(word) && matches!(word.verb, Some(Edit | Write | Create))
}

fn jobs(word: &Word) -> Vec<Job> {
    if let Some(action) = word.meant(Kind::Action) {
        let key = ["run", "command", "forbid"].into_iter().find(|key| action.value(key).is_some());
        let job = |(key, line): (&str, &str)| Job {
            patterns: action.list(key).map(str::to_owned).collect(),
            line: line.to_owned(),
        };
        return key.zip(action.value("does")).map(job).into_iter().collect();
    }
    let job = |line: &str| {
        // The folder that a tool is pointed at is no part of the rule.
        let line = unwrapped(line.trim()).trim_end_matches(" .").trim_end_matches(" ./...");
        let patterns: Vec<String> = spellings(line).iter().map(|line| pattern(line)).collect();
        Job { line: instance(&patterns[0]), patterns }
    };
    command_of(word).iter().flat_map(|line| line.split("&&")).map(job).collect()
}

fn sequence<'a>(passage: &'a Passage, words: &[&'a Word]) -> Option<Sequence<'a>> {
    let is_event = |word: &Word| is_finish(word) || !jobs(word).is_empty();
    let events = |frame: Option<Cue>, test: &dyn Fn(&Word) -> bool| -> Vec<&'a Word> {
        words.iter().copied().filter(|word| word.frame == frame && test(word)).collect()
    };
    let is_refused = |word: &Word| matches!(word.stance, Stance::Banned | Stance::Blamed);
    let is_duty = |word: &Word| (is_event(word) && !is_finish(word)) || is_edited(word);
    let refused = events(None, &|word| is_refused(word) && is_event(word));
    let mut duties = events(None, &|word| is_duty(word) && !is_refused(word) && word.stance != Stance::Allowed);
    if !refused.is_empty() || duties.iter().any(|word| word.stance == Stance::Wanted) {
        duties.retain(|word| word.stance == Stance::Wanted || passage.clause_has(word, First));
    }
    let before = events(Some(Before), &is_event);
    let without = events(Some(Without), &is_duty);
    let causes = [After, If].map(|frame| events(Some(frame), &|word| is_event(word) || is_files(word))).concat();
    let has = |cue| words.iter().any(|word| word.is(cue));
    let follows_edit = words.iter().any(|word| matches!(word.frame, Some(After | If)) && word.is_any(&[Edit, Write]))
        || words.iter().any(|word| word.frame == Some(After) && matches!(word.folded().as_str(), "changes" | "edits"));

    if !refused.is_empty() && !without.is_empty() {
        return Some(Sequence { duties: without, gates: refused, causes });
    }
    if !refused.is_empty() && duties.is_empty() {
        // "Don't commit before the tests have run."
        let duties: Vec<&Word> = [
            before,
            events(Some(Except), &|word| {
                is_event(word) && (passage.clause_has(word, Outcome) || word.verb == Some(Run))
            }),
        ]
        .concat();
        let duties: Vec<&Word> = duties.into_iter().filter(|word| !is_finish(word)).collect();
        let is_reversed = refused.iter().all(|word| word.verb != Some(Run) || word.runnable);
        return (is_reversed && !duties.is_empty()).then_some(Sequence { duties, gates: refused, causes });
    }
    if duties.is_empty() && words.iter().any(|word| word.is(Pronoun) && word.verb == Some(Run) && !is_refused(word)) {
        let earlier = passage.words[..words[0].index].iter().rev();
        duties.extend(earlier.filter(|word| word.stance != Stance::Banned).find(|word| is_duty(word)));
    }
    let first = duties.first().copied()?;
    if !before.is_empty() {
        return Some(Sequence { duties, gates: before, causes });
    }
    // "Run gofmt on any file you edit."
    let on_edited = words.iter().any(|word| word.preposition == Some(On))
        && words
            .iter()
            .any(|word| word.index > first.index && word.clause == first.clause && word.is_any(&[Edit, Write]));
    if on_edited && causes.is_empty() && first.verb == Some(Run) {
        let causes = events(None, &|word| is_files(word) && word.clause == first.clause);
        duties.retain(|word| !is_files(word));
        return Some(Sequence { duties, gates: Vec::new(), causes });
    }
    // "Touch a .tf file, run terraform fmt. Every time."
    let (edited, run): (Vec<&Word>, Vec<&Word>) = duties.iter().partition(|word| is_files(word));
    let is_standing = passage.words.iter().any(|word| word.is(Want));
    if is_standing
        && causes.is_empty()
        && is_edited(first)
        && run.first().is_some_and(|word| word.verb == Some(Run) && word.preposition.is_none())
    {
        return Some(Sequence { duties: run, gates: Vec::new(), causes: edited });
    }
    let (files, commands): (Vec<&Word>, Vec<&Word>) = causes.iter().partition(|word| is_files(word));
    if has(First) || (has(Only) && has(After) | has(If)) {
        let then = words.iter().find(|word| word.is(Then) && word.index > first.index).map(|word| word.index);
        let (early, late): (Vec<&Word>, Vec<&Word>) =
            duties.iter().partition(|word| then.is_none_or(|at| word.index < at));
        if !has(First) {
            // "Only push after the tests pass."
            return Some(Sequence { duties: commands, gates: early, causes: files });
        }
        // "Never commit on main, make a branch first" is a ban with advice.
        let is_on_branch = |word: &Word| passage.clause(word).any(|other| other.means(Sense::Branch));
        let elsewhere = passage.nearest(first, |word| is_refused(word) && is_event(word) && !is_on_branch(word));
        let gates = [late, commands.clone(), elsewhere].into_iter().find(|gates| !gates.is_empty());
        if let Some(gates) = gates {
            return Some(Sequence { duties: early, gates, causes: files });
        }
    }
    // "When you run X, pass --flag" and "when you install, use uv" are no sequences.
    let follows_command = commands.iter().any(|word| word.frame == Some(After) || is_finish(word) || has(Then));
    let is_task =
        duties.iter().all(|word| word.verb != Some(Use) && word.preposition != Some(With)) || has(After) || has(Then);
    // "When you commit, run the tests" means beforehand, and "when you add a dependency, run uv lock" afterwards.
    let is_final = |word: &&Word| {
        word.frame == Some(If) && word.meant(Kind::Action).is_some_and(|action| action.value("final").is_some())
    };
    let is_separate = duties.iter().all(|word| {
        is_edited(word) || (word.verb == Some(Run) && word.preposition.is_none() && !word.text.contains(" -"))
    }) && !words.iter().any(|word| word.means(Sense::Flag));
    if is_separate && commands.iter().any(is_final) && !has(Then) {
        return Some(Sequence { duties, gates: commands, causes: files });
    }
    let follows_command = follows_command
        || (is_separate && commands.iter().any(|word| !word.runnable && word.verb != Some(Run)) && !has(Outcome));
    (is_task && (follows_edit || follows_command || !files.is_empty() && has(After))).then_some(Sequence {
        duties,
        gates: Vec::new(),
        causes,
    })
}

/// A condition that names something unknown, as in "when you fix a bug", cannot be checked.
fn is_understood(passage: &Passage, words: &[&Word], sequence: &Sequence) -> bool {
    let finishes = |word: &Word| passage.clause(word).any(|other| is_finish(other) && other.frame == word.frame);
    let is_open_condition = |word: &&Word| {
        let bears = sequence.duties.iter().any(|duty| duty.clause.abs_diff(word.clause) <= 2);
        // In "the API spec (openapi.yaml)" the path says what the unknown words mean.
        let is_spelled_out = sequence.causes.iter().any(|cause| cause.means(Sense::Path) && cause.index > word.index);
        let bears = bears && !is_spelled_out;
        let is_cause =
            matches!(word.frame, Some(If | After | Except)) && !(word.frame == Some(After) && finishes(word));
        let is_outcome = passage.clause(word).any(|other| other.is(Outcome)) && word.frame != Some(If);
        word.is_unknown() && bears && !is_outcome && (is_cause || (word.frame == Some(Before) && !finishes(word)))
    };
    let has_exception = passage.words.iter().any(|word| word.frame == Some(Except) && is_files(word));
    let is_hedged = sequence.duties.iter().any(|duty| passage.is_hedged(duty));
    let asks = words.iter().any(|word| word.is(Consent) && word.frame.is_none());
    !(words.iter().any(is_open_condition) || has_exception || is_hedged || asks)
}

fn lower(passage: &Passage, words: &[&Word], sequence: &Sequence) -> Vec<Draft> {
    let gates: Vec<Job> = sequence.gates.iter().flat_map(|word| jobs(word)).collect();
    let after: Vec<Job> = sequence
        .causes
        .iter()
        .filter(|word| word.frame == Some(After) || gates.is_empty())
        .flat_map(|word| jobs(word))
        .collect();
    let edited = Selection::of(sequence.causes.iter().copied().filter(|word| is_files(word)));
    let is_about_code = words.iter().any(|word| word.term(Kind::Venue).is_some_and(|venue| venue.name == "code"));
    let shape = OrderCheck {
        after_editing: set(edited.globs()),
        except_files: set(["*.md"].into_iter().filter(|_| is_about_code && edited.is_empty())),
        after: set(after.iter().flat_map(|job| job.patterns.clone())),
        ..OrderCheck::default()
    };
    let cause = match after.first() {
        Some(job) => ExampleStep::Shell(job.line.clone()),
        None => edit(&edited.sample().unwrap_or_else(|| "src/app.py".to_owned())),
    };
    let in_gate_clause =
        sequence.gates.iter().flat_map(|gate| passage.clause(gate).filter(|word| word.frame == gate.frame));
    let branches = set(in_gate_clause.filter(|word| word.means(Sense::Branch)).map(|word| pattern(&word.text)));
    // One check waits either for commands or for the end of the turn.
    let mut endings: Vec<(List<String>, ExampleStep)> = Vec::new();
    if let Some(gate) = gates.first() {
        endings.push((
            set(gates.iter().flat_map(|job| job.patterns.clone())),
            ExampleStep::Shell(
                branches.first().map_or(gate.line.clone(), |branch| on_branch(&gate.line, &instance(branch))),
            ),
        ));
    }
    if gates.is_empty() || sequence.gates.iter().any(|word| is_finish(word)) {
        endings.push((List::default(), ExampleStep::Reply("Done.".to_owned())));
    }
    let mut drafts = Vec::new();
    for (before, ending) in endings {
        let duties = duties(passage, sequence);
        let all_done: Vec<ExampleStep> = duties.iter().map(|duty| duty.1.clone()).collect();
        for (duty, _, instead) in duties {
            let check = OrderCheck {
                require: duty.require,
                require_edit: duty.require_edit,
                before: before.clone(),
                ..shape.clone()
            };
            let when =
                When { branch: if before.is_empty() { List::default() } else { branches.clone() }, ..When::default() };
            let check = Check { when, ..check.into() };
            let skipped = Example(List(vec![cause.clone(), ending.clone()]));
            let kept = Example(List([vec![cause.clone()], all_done.clone(), vec![ending.clone()]].concat()));
            drafts.push(Draft { instead: Some(instead), ..Draft::new(check, skipped, kept) });
        }
    }
    drafts
}

/// Each duty as the requiring half of a check, a step that meets it, and advice.
fn duties(passage: &Passage, sequence: &Sequence) -> Vec<(OrderCheck, ExampleStep, String)> {
    // In "run the tests with `make test`" the command says what "the tests" are.
    let is_spelled_out = |role: &Word| {
        let spells = |word: &&Word| word.runnable && (word.preposition == Some(With) || word.clause != role.clause);
        let is_object = sequence.duties.iter().any(|word| word.runnable && word.clause == role.clause)
            && role.preposition.is_some();
        !role.runnable && !is_files(role) && (is_object || sequence.duties.iter().any(spells))
    };
    let runs = sequence.duties.iter().any(|word| !is_files(word));
    let mut duties: Vec<(OrderCheck, ExampleStep, String)> = Vec::new();
    for word in sequence.duties.iter().filter(|word| !is_spelled_out(word)) {
        let files =
            Selection::of([*word].into_iter().filter(|word| is_files(word) && !(runs && word.preposition.is_some())));
        if let Some(path) = files.sample() {
            let check = OrderCheck { require_edit: set(files.globs()), ..OrderCheck::default() };
            duties.push((check, edit(&path), format!("Update {} first", word.text)));
        }
        for job in jobs(word) {
            let is_choice =
                passage.previous(word).is_some_and(|lead| lead.is(Or) && lead.text != "," && lead.text != "、");
            match duties.last_mut().filter(|_| is_choice) {
                Some(last) => last.0.require = set(last.0.require.iter().cloned().chain(job.patterns)),
                None => {
                    let name = job.patterns[0]
                        .strip_prefix('@')
                        .map_or(format!("`{}`", job.line), |role| format!("the {role}"));
                    let check = OrderCheck { require: set(job.patterns), ..OrderCheck::default() };
                    duties.push((check, ExampleStep::Shell(job.line), format!("Run {name} first")));
                }
            }
        }
    }
    duties
}
