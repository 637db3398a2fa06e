//! Whether a command succeeded: by its line's exit code where that tells, and else by what the line printed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::history::Deed;
use super::outline::Outliner;
use super::pattern::{self, Pattern};
use crate::action::shell::Arguments;
use crate::action::{Action, Ending, Invocation, Step};
use crate::base::table::{Section, Table};
use crate::base::text::{short_hash, without_colours};

const RUNNERS: Table = Table(include_str!("../../../data/runners.txt"));
const MAX_CLAIMS: usize = 200;
/// Against an exit code of 0, only a summary at the very end of the output counts.
const LAST_LINES: usize = 6;

thread_local! {
    static COMPILED: RefCell<BTreeMap<String, Regex>> = RefCell::default();
}

/// A step, with all that it takes to judge it once its line has ended. It is fit to store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Claim {
    Edit(PathBuf),
    Run(Box<Attempt>),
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
    /// The fewest lines that a later `head` lets through, and a later `tail`.
    cuts: [Option<usize>; 2],
    /// No command follows it in its line.
    is_last: bool,
}

impl Claim {
    pub fn all(steps: &[Step], outliner: &Outliner) -> Vec<Self> {
        // What a script runs matters only to a rule that names it.
        let is_idle =
            |step: &&Step| matches!(&step.action, Action::Run(run) if run.is_projects && !outliner.is_watched(run));
        let steps: Vec<&Step> = steps.iter().filter(|step| !is_idle(step)).take(MAX_CLAIMS).collect();
        let last_filter = steps.iter().rposition(|step| may_hide_failure(step));
        let runs_from = |at: usize| {
            let runs = steps[at..]
                .iter()
                .filter_map(|step| if let Action::Run(run) = &step.action { Some(run) } else { None });
            runs.filter(|run| !run.is_projects)
        };
        let claim = |(at, step): (usize, &&Step)| {
            let run = match Deed::of(step)? {
                Deed::Edited(path) => {
                    return Some(Claim::Edit(crate::base::redact::redact(&path.to_string_lossy()).into()));
                }
                deed => deed.command()?.clone(),
            };
            let is_test = pattern::runs_tests(&run);
            let runners = if is_test || outliner.is_watched(&run) { runners_of(&run) } else { Vec::new() };
            let later: Vec<&Invocation> = runs_from(at + 1).filter(|_| !runners.is_empty()).collect();
            let mut attempt = Attempt {
                is_test: is_test && !pattern::skips_tests(&run.words),
                decides_exit: step.exit.masked_from.is_none(),
                witness: step.exit.witness.as_ref().map(|(line, times)| (short_hash(line), *times)),
                runners,
                is_filtered: last_filter > Some(at),
                cuts: ["head", "tail"].map(|program| later.iter().filter_map(|it| lines_kept(program, it)).min()),
                is_last: !run.is_projects && runs_from(at + 1).next().is_none(),
                run: outliner.of(&run, &step.folder),
            };
            if later.iter().any(|it| attempt.may_forge_pass(it)) {
                attempt.runners.clear();
            }
            Some(Claim::Run(Box::new(attempt)))
        };
        steps.iter().enumerate().filter_map(claim).collect()
    }

    /// `ending` is `None` while the line runs. A command that may not have run is no deed.
    pub fn deed(&self, ending: Option<&Ending>) -> Option<Deed> {
        match self {
            Claim::Edit(path) => Some(Deed::Edited(path.clone())),
            Claim::Run(attempt) => match ending.and_then(|ending| attempt.has_succeeded(ending)) {
                Some(true) => Some(Deed::Ran(attempt.run.clone())),
                Some(false) => {
                    let is_shown = || ending.is_some_and(|it| attempt.last_match("fail", &plain(&it.output)).is_some());
                    (!attempt.runners.is_empty() && (attempt.is_last || is_shown()))
                        .then(|| Deed::Failed(attempt.run.clone()))
                }
                None => Some(Deed::Unproven(attempt.run.clone())),
            },
        }
    }
}

impl Attempt {
    /// `None` if nothing tells.
    pub fn has_succeeded(&self, ending: &Ending) -> Option<bool> {
        let is_read = !self.runners.is_empty() || self.witness.is_some();
        let output = if is_read { plain(&ending.output) } else { String::new() };
        let is_witnessed = self.witness.is_some_and(|(witness, times)| {
            output.lines().filter(|line| short_hash(line.trim()) == witness).count() >= times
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
        let [is_end_cut, is_start_cut] = self.cuts.map(|kept| kept.is_some_and(|kept| output.lines().count() >= kept));
        let is_whole =
            !(self.is_filtered || is_end_cut) || self.sections().filter(|it| it.value("pass").is_some()).all(tells_all);
        let lacks_start =
            is_start_cut && self.last_match("follows", output.lines().next().unwrap_or_default()).is_some();
        let has_ended =
            self.last_match("pass", &output).is_some_and(|pass| self.last_match("goes_on", &output) < Some(pass));
        (is_whole && !lacks_start && has_ended).then_some(true)
    }

    /// Whether a later command could print what reads as its pass, although it failed.
    fn may_forge_pass(&self, later: &Invocation) -> bool {
        let arguments = Arguments::parse(&later.words);
        match arguments.program {
            "echo" | "printf" => self.last_match("pass", &later.words[1..].join(" ")).is_some(),
            "grep" | "rg" => arguments.has("-o") && may_drop_failure(later, &arguments),
            _ => false,
        }
    }

    fn sections(&self) -> impl Iterator<Item = Section> {
        self.runners.iter().filter_map(|name| RUNNERS.section(name))
    }

    /// Where the last line starts that one of its runners prints on a `pass`, or on a `fail`.
    fn last_match(&self, key: &str, output: &str) -> Option<usize> {
        (!output.trim().is_empty()).then_some(())?;
        let patterns = self.sections().flat_map(Section::entries).filter(|(name, _)| *name == key);
        let any = patterns.map(|(_, pattern)| format!("(?:{pattern})")).reduce(|all, one| all + "|" + &one)?;
        let compile = |any: &String| {
            RegexBuilder::new(any).multi_line(true).unicode(false).build().expect("the samples test each")
        };
        let start = COMPILED.with_borrow_mut(|known| {
            known.entry(any).or_insert_with_key(compile).find_iter(output.as_bytes()).last().map(|found| found.start())
        })?;
        Some(memchr::memrchr(b'\n', &output.as_bytes()[..start]).unwrap_or(0))
    }
}

/// Without colours, and without the package's name that a workspace's launcher puts before each line.
fn plain(output: &str) -> String {
    let unprefixed = |line: &'_ str| {
        let rest =
            [" test: ", ":test: "].iter().find_map(|it| line.split_once(it).filter(|(name, _)| !name.contains(' ')));
        rest.map_or(line, |(_, rest)| rest).replace('\r', "") + "\n"
    };
    without_colours(output).lines().map(unprefixed).collect()
}

/// By `head` or `tail`; 0 if it does not go by a number of lines.
fn lines_kept(program: &str, run: &Invocation) -> Option<usize> {
    let (_, words) = run.words.split_first().filter(|(name, _)| *name == program)?;
    let number = |word: &String| word.trim_start_matches("--lines=").trim_start_matches(['-', 'n']).parse().ok();
    Some(if words.iter().any(|word| word.starts_with("-c")) { 0 } else { words.iter().find_map(number).unwrap_or(10) })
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
    match arguments.program.to_lowercase().as_str() {
        "grep" | "rg" | "findstr" | "select-string" => may_drop_failure(run, &arguments),
        "select-object" | "select" => !names(run, "-last"),
        program => ["sed", "awk"].contains(&program),
    }
}

fn may_drop_failure(search: &Invocation, arguments: &Arguments) -> bool {
    let names = |part| names(search, part);
    let lets_it_through =
        if arguments.has("-v") { !names("fail") } else { names("fail") || (names("result") && !names("ok")) };
    !lets_it_through || arguments.has("-m")
}

fn names(run: &Invocation, part: &str) -> bool {
    run.words[1..].iter().any(|word| word.to_lowercase().contains(part))
}

#[cfg(test)]
mod tests;
