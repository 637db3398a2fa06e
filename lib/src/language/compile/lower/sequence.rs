//! Finds what must come before what in a sentence. `order.rs` makes the checks.

use super::shell::command_of;
use crate::language::compile::cue::Cue::{self, *};
use crate::language::compile::read::{Passage, Sense, Stance, Word, asks_consent};
use crate::language::compile::vocabulary::{Kind, is_listed};

pub struct Sequence<'a> {
    /// What must be run or edited.
    pub duties: Vec<&'a Word>,
    /// What waits for it. Finishing the turn, if empty.
    pub gates: Vec<&'a Word>,
    /// The edits or commands that make it due.
    pub causes: Vec<&'a Word>,
}

/// One sentence, which each method tries to read as one way of stating an order.
pub struct Sentence<'a> {
    pub passage: &'a Passage,
    pub words: Vec<&'a Word>,
}

fn action_has(word: &Word, key: &str) -> bool {
    word.meant(Kind::Action).is_some_and(|action| action.value(key).is_some())
}

pub fn is_finish(word: &Word) -> bool {
    action_has(word, "finishes")
}

fn is_runnable(word: &Word) -> bool {
    command_of(word).is_some() || action_has(word, "run") || action_has(word, "forbid")
}

fn is_event(word: &Word) -> bool {
    is_runnable(word) || is_finish(word)
}

fn is_edited(word: &Word) -> bool {
    word.names_files() && matches!(word.verb, Some(Edit | Write | Create))
}

fn is_duty(word: &Word) -> bool {
    is_runnable(word) || is_edited(word)
}

fn is_refused(word: &Word) -> bool {
    word.stance == Stance::Banned
}

impl<'a> Sentence<'a> {
    pub fn sequence(&self) -> Option<Sequence<'a>> {
        let refused = self.framed(None, |word| is_refused(word) && is_event(word));
        let duties = self.duties(!refused.is_empty());
        if let Some(sequence) = self.never_without(refused) {
            return Some(sequence);
        }
        duties.first()?;
        let readings = [Self::before, Self::on_what_is_edited, Self::first, Self::only_after, Self::whenever];
        readings.iter().find_map(|reading| reading(self, &duties))
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.words.iter().any(|word| word.is(cue))
    }

    fn framed(&self, frame: Option<Cue>, test: impl Fn(&Word) -> bool) -> Vec<&'a Word> {
        self.words.iter().copied().filter(|word| word.frame == frame && test(word)).collect()
    }

    fn causes(&self) -> Vec<&'a Word> {
        let named = [After, If].map(|frame| self.framed(Some(frame), |word| is_event(word) || word.names_files()));
        // "Before committing Python changes."
        [named.concat(), self.framed(Some(Before), |word| word.means(Sense::Term(Kind::Files)))].concat()
    }

    /// The files and the commands among the causes.
    fn split_causes(&self) -> (Vec<&'a Word>, Vec<&'a Word>) {
        self.causes().iter().partition(|word| word.names_files())
    }

    fn duties(&self, refuses_something: bool) -> Vec<&'a Word> {
        let mut duties = self.framed(None, |word| is_duty(word) && !is_refused(word) && word.stance != Stance::Allowed);
        if refuses_something || duties.iter().any(|word| word.stance == Stance::Wanted) {
            duties.retain(|word| word.stance == Stance::Wanted || self.passage.clause_has(word, First));
        }
        let says_run_it = self.words.iter().any(|word| word.is(Pronoun) && word.verb == Some(Run) && !is_refused(word));
        if duties.is_empty() && says_run_it {
            let mut earlier = self.passage.words[..self.words[0].index].iter().rev();
            duties.extend(earlier.find(|word| word.stance != Stance::Banned && is_duty(word)));
        }
        duties
    }

    /// "Never push without testing", "… before testing", "… unless the tests pass".
    fn never_without(&self, gates: Vec<&'a Word>) -> Option<Sequence<'a>> {
        let is_outcome = |word: &Word| self.passage.clause_has(word, Outcome) || word.verb == Some(Run);
        let mut duties = self.framed(Some(Without), is_duty);
        // "Don't run the linter before committing" does not ask for a commit first.
        if duties.is_empty() && gates.iter().all(|word| word.verb != Some(Run) || word.runnable) {
            let in_same_clause = |word: &Word| gates.iter().any(|gate| gate.clause == word.clause);
            duties = self
                .framed(Some(Before), |word| is_runnable(word) && in_same_clause(word) && !action_has(word, "final"));
            duties.extend(self.framed(Some(Except), |word| is_runnable(word) && is_outcome(word)));
        }
        (!gates.is_empty() && !duties.is_empty()).then(|| Sequence { duties, gates, causes: self.causes() })
    }

    /// "Test before you commit."
    fn before(&self, duties: &[&'a Word]) -> Option<Sequence<'a>> {
        let gates = self.framed(Some(Before), is_event);
        (!gates.is_empty()).then(|| Sequence { duties: duties.to_vec(), gates, causes: self.causes() })
    }

    /// "Run gofmt on any file you edit", and "touch a .tf file, run terraform fmt, every time".
    fn on_what_is_edited(&self, duties: &[&'a Word]) -> Option<Sequence<'a>> {
        let first = duties[0];
        let runs: Vec<&Word> = duties.iter().copied().filter(|word| !word.names_files()).collect();
        let is_run = runs.first().is_some_and(|word| word.verb == Some(Run) && word.preposition.is_none());
        let edits_later = |word: &Word| word.index > first.index && word.is_any(&[Edit, Write]);
        let is_target = self.passage.clause_has(first, On) && self.passage.clause(first).any(edits_later);
        let is_habit = is_edited(first) && self.passage.words.iter().any(|word| word.is(Want));
        let causes = self.framed(None, |word| word.names_files() && word.clause == first.clause);
        let applies = is_run && (is_target || is_habit) && self.causes().is_empty();
        applies.then_some(Sequence { duties: runs, gates: Vec::new(), causes })
    }

    /// "Plan first, then apply", and "never apply blind. Plan first."
    fn first(&self, duties: &[&'a Word]) -> Option<Sequence<'a>> {
        let start = duties[0];
        let then = self.words.iter().find(|word| word.is(Then) && word.index > start.index).map(|word| word.index);
        let is_late = |word: &Word| then.is_some_and(|at| word.index > at);
        let late = self.framed(None, |word| is_late(word) && is_event(word) && !is_refused(word));
        // "Never commit on main, make a branch first" is a ban with advice.
        let is_on_branch = |word: &Word| self.passage.clause(word).any(|other| other.means(Sense::Branch));
        let refused = self.passage.nearest(start, |word| is_refused(word) && is_event(word) && !is_on_branch(word));
        let (files, commands) = self.split_causes();
        // The "every time" may be a sentence of its own.
        let is_stress = |word: &Word| word.is(Want) && self.passage.clause(word).all(|other| !other.may_name());
        let is_insisted = self.has(Want) || self.has(Only) || self.passage.words.iter().any(is_stress);
        let is_ordered = self.has(First) || (!late.is_empty() && is_insisted && self.causes().is_empty());
        let gates = [late, commands, refused].into_iter().find(|gates| !gates.is_empty())?;
        let duties = duties.iter().copied().filter(|word| !is_late(word)).collect();

        is_ordered.then_some(Sequence { duties, gates, causes: files })
    }

    /// "Only push after the tests pass."
    fn only_after(&self, gates: &[&'a Word]) -> Option<Sequence<'a>> {
        let (files, commands) = self.split_causes();
        let applies = self.has(Only) && !commands.is_empty();
        applies.then(|| Sequence { duties: commands, gates: gates.to_vec(), causes: files })
    }

    /// "After editing X, run Y", and "when you commit, run the tests".
    fn whenever(&self, duties: &[&'a Word]) -> Option<Sequence<'a>> {
        let (files, commands) = self.split_causes();
        // "When you run X, pass --flag" and "when you install, use uv" say how, and not what else.
        let is_own_step =
            |word: &&Word| word.verb == Some(Run) && word.preposition.is_none() && !word.text.contains(" -");
        let is_separate = duties.iter().all(|word| is_edited(word) || is_own_step(word))
            && !self.words.iter().any(|word| word.means(Sense::Flag));
        let is_final = |word: &&Word| word.frame == Some(If) && action_has(word, "final");
        if is_separate && commands.iter().any(is_final) && !self.has(Then) {
            return Some(Sequence { duties: duties.to_vec(), gates: commands, causes: files });
        }
        let follows_edit = self.words.iter().any(|word| match word.frame {
            Some(After) => word.is_any(&[Edit, Write]) || word.names_files(),
            Some(If) => word.is_any(&[Edit, Write]),
            _ => false,
        });
        let follows_command = commands.iter().any(|word| {
            let is_deed = is_separate && !word.runnable && word.verb != Some(Run) && !self.has(Outcome);
            word.frame == Some(After) || is_finish(word) || self.has(Then) || is_deed
        });
        let is_manner = duties.iter().any(|word| word.verb == Some(Use) || word.preposition == Some(With));
        let applies = (follows_edit || follows_command) && (!is_manner || self.has(After) || self.has(Then));
        applies.then(|| Sequence { duties: duties.to_vec(), gates: Vec::new(), causes: self.causes() })
    }

    /// A condition that names something unknown, as in "when you fix a bug", cannot be checked.
    pub fn is_understood(&self, sequence: &Sequence) -> bool {
        let passage = self.passage;
        let is_open_condition = |word: &Word| {
            let is_near = sequence.duties.iter().any(|duty| duty.clause.abs_diff(word.clause) <= 2);
            // In "the API spec (openapi.yaml)" the path says what the unknown words mean.
            let is_spelled_out =
                sequence.causes.iter().any(|cause| cause.means(Sense::Path) && cause.index > word.index);
            let is_about_the_end = passage.clause(word).any(|other| is_finish(other) && other.frame == word.frame);
            let narrows = match word.frame {
                Some(If) => true,
                Some(Before | After | Except) => !is_about_the_end && !passage.clause_has(word, Outcome),
                // "In a fresh clone, run X before Y."
                _ => {
                    word.clause == self.words[0].clause
                        && word.preposition == Some(In)
                        && passage.clause(word).all(|other| !is_duty(other))
                }
            };
            narrows && is_near && !is_spelled_out
        };
        let is_unclear = self.words.iter().any(|word| {
            let is_thing = word.frame.is_some() && is_listed("things to add", &word.folded());
            (is_thing || matches!(word.sense, Some(Sense::Code | Sense::Library))) && is_open_condition(word)
        });
        let has_exception = passage.words.iter().any(|word| word.is(Except))
            && sequence.duties.iter().all(|duty| duty.frame != Some(Except));
        let asks = self.words.iter().any(|word| asks_consent(word, self.words.iter().copied()));
        !(is_unclear || has_exception || asks)
    }
}
