//! Whether a command succeeded: by its line's exit code where that tells, and else by what the line printed.

use std::path::PathBuf;

use regex::bytes::RegexBuilder;
use serde::{Deserialize, Serialize};

use super::history::Deed;
use super::outline::Outliner;
use super::pattern::{self, Pattern};
use crate::action::shell::Arguments;
use crate::action::{Action, Ending, Invocation, Step};
use crate::base::table::{Section, Table};
use crate::base::text::{stable_hash, without_colours};

const RUNNERS: Table = Table(include_str!("../../../data/runners.txt"));
const MAX_CLAIMS: usize = 200;
/// Against an exit code of 0, only a summary at the very end of the output counts.
const LAST_LINES: usize = 6;

/// A step, with all that it takes to judge it once its line has ended. It is fit to store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Claim {
    Edit(PathBuf),
    Run(Attempt),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub run: Invocation,
    pub is_test: bool,
    /// The line's exit code is 0 only if this succeeded.
    pub decides_exit: bool,
    /// See [`crate::action::Exit`]; the line as a hash.
    witness: Option<(u16, usize)>,
    /// The runners whose summaries may be its own.
    runners: Vec<String>,
    /// A later command may have cut a failure out of the output.
    is_filtered: bool,
}

impl Claim {
    pub fn all(steps: &[Step], outliner: &Outliner) -> Vec<Self> {
        let steps = &steps[..steps.len().min(MAX_CLAIMS)];
        let last_filter = steps.iter().rposition(may_hide_failure);
        let claim = |(at, step): (usize, &Step)| {
            let run = match Deed::of(step)? {
                Deed::Edited(path) => {
                    return Some(Claim::Edit(crate::base::redact::redact(&path.to_string_lossy()).into()));
                }
                deed => deed.command()?.clone(),
            };
            let is_test = pattern::runs_tests(&run);
            Some(Claim::Run(Attempt {
                is_test,
                decides_exit: step.exit.masked_from.is_none(),
                witness: step.exit.witness.as_ref().map(|(line, times)| (mark(line), *times)),
                runners: if is_test || outliner.is_watched(&run) { runners_of(&run) } else { Vec::new() },
                is_filtered: last_filter > Some(at),
                run: outliner.of(&run, &step.folder),
            }))
        };
        steps.iter().enumerate().filter_map(claim).collect()
    }

    /// `ending` is `None` while the line runs. A command that failed is no deed.
    pub fn deed(&self, ending: Option<&Ending>) -> Option<Deed> {
        match self {
            Claim::Edit(path) => Some(Deed::Edited(path.clone())),
            Claim::Run(attempt) => match ending.and_then(|ending| attempt.has_succeeded(ending)) {
                Some(succeeded) => succeeded.then(|| Deed::Ran(attempt.run.clone())),
                None => Some(Deed::Unproven(attempt.run.clone())),
            },
        }
    }
}

impl Attempt {
    /// `None` if nothing tells.
    pub fn has_succeeded(&self, ending: &Ending) -> Option<bool> {
        let is_read = !self.runners.is_empty() || self.witness.is_some();
        let output = if is_read { without_colours(&ending.output).replace('\r', "") } else { String::new() };
        let is_witnessed = self.witness.is_some_and(|(witness, times)| {
            output.lines().filter(|line| mark(line.trim()) == witness).count() >= times
        });
        if is_witnessed || (self.decides_exit && ending.succeeded) {
            // The masking may be inside a script or a Makefile.
            let start = output.trim_end().rmatch_indices('\n').nth(LAST_LINES - 1).map_or(0, |(at, _)| at);
            let last = |key| self.last_match(key, &output[start..]);
            return Some(!self.is_test || last("fail").is_none_or(|failure| last("pass") > Some(failure)));
        }
        if self.decides_exit || self.last_match("fail", &output).is_some() {
            return Some(false);
        }
        let tells_all = |runner: Section| runner.has("traits", "one_line");
        let is_whole = !self.is_filtered || self.sections().filter(|it| it.value("pass").is_some()).all(tells_all);
        (is_whole && self.last_match("pass", &output).is_some()).then_some(true)
    }

    fn sections(&self) -> impl Iterator<Item = Section> {
        self.runners.iter().filter_map(|name| RUNNERS.section(name))
    }

    /// Where the last line starts that one of its runners prints on a `pass`, or on a `fail`.
    fn last_match(&self, key: &str, output: &str) -> Option<usize> {
        let patterns = self.sections().flat_map(Section::entries).filter(|(name, _)| *name == key);
        let any = patterns.map(|(_, pattern)| format!("(?:{pattern})")).reduce(|all, one| all + "|" + &one)?;
        let regex = RegexBuilder::new(&any).multi_line(true).unicode(false).build().expect("the samples test each");
        let start = regex.find_iter(output.as_bytes()).last()?.start();
        Some(memchr::memrchr(b'\n', &output.as_bytes()[..start]).unwrap_or(0))
    }
}

/// Short, so that it gives nothing of the line away.
fn mark(line: &str) -> u16 {
    (stable_hash(line.as_bytes()) % 65521) as u16
}

/// A known runner's own section. For a launcher such as `make test`, all those of its job.
fn runners_of(run: &Invocation) -> Vec<String> {
    let inner = |words: &&[String]| -> Option<Vec<String>> {
        let arguments = Arguments::parse(words);
        [arguments.wrapped, arguments.script_or_program].into_iter().find(|it| !it.is_empty()).map(<[_]>::to_vec)
    };
    let layers = std::iter::successors(Some(run.words.clone()), |words| inner(&&words[..])).take(8);
    let layers: Vec<Invocation> = layers.map(|words| Invocation { words, ..Invocation::default() }).collect();
    let runs_any = |texts: Vec<String>| Pattern::all(&texts).any(|it| layers.iter().any(|layer| it.matches(layer)));
    let listed = |runner: &Section, key| runner.list(key).map(str::to_owned).collect::<Vec<_>>();
    let mut runners: Vec<Section> = RUNNERS.sections().filter(|it| runs_any(listed(it, "commands"))).collect();
    if runners.is_empty() {
        let jobs: Vec<&str> = ["@tests", "@linter", "@formatter", "@typecheck", "@build"].into();
        let jobs: Vec<&str> = jobs.into_iter().filter(|job| runs_any(vec![(*job).to_owned()])).collect();
        runners.extend(RUNNERS.sections().filter(|runner| runner.list("job").any(|job| jobs.contains(&job))));
    }
    let names = runners.iter().map(|runner| runner.name).chain((!runners.is_empty()).then_some("any"));
    names.map(str::to_owned).collect()
}

fn may_hide_failure(step: &Step) -> bool {
    let Action::Run(run) = &step.action else { return false };
    let arguments = Arguments::parse(&run.words);
    let names = |part| run.words[1..].iter().any(|word| word.to_lowercase().contains(part));
    match arguments.program.to_lowercase().as_str() {
        "grep" | "rg" | "findstr" | "select-string" => {
            let lets_it_through = if arguments.has("-v") { !names("fail") } else { names("fail") || names("result") };
            !lets_it_through || arguments.has("-m")
        }
        "select-object" | "select" => !names("-last"),
        program => ["head", "sed", "awk"].contains(&program),
    }
}

#[cfg(test)]
mod tests;
