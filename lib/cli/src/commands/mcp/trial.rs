//! Tries a check on the project as it stands, so that its writer sees what else it would stop.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::base::files;
use crate::base::git::Git;
use crate::base::redact::excerpt;
use crate::base::text::{count, one_line};
use crate::context::Context;
use crate::exchange::import::instructions::InstructionFiles;
use crate::proof::Quote;
use crate::rules::check::{ExampleStep, Fingerprint, Kind, gate};

const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: u64 = 256 << 10;
const COMMITS: &str = "--max-count=50";
/// For each kind of material, and each rule.
const PATIENCE: Duration = Duration::from_millis(400);
const SAMPLES: usize = 3;

pub struct Trial<'a> {
    cx: &'a Context,
    instructions: &'a InstructionFiles<'a>,
    paths: OnceCell<Vec<PathBuf>>,
    messages: OnceCell<Vec<String>>,
}

impl<'a> Trial<'a> {
    pub fn of(cx: &'a Context, instructions: &'a InstructionFiles<'a>) -> Self {
        Self { cx, instructions, paths: OnceCell::new(), messages: OnceCell::new() }
    }

    /// A sentence on each kind of material in which it would have stopped something. `quote` is the rule's own words.
    pub fn report(&self, fingerprint: &Fingerprint, quote: &str) -> Vec<String> {
        let only = |is_kind: fn(&Kind) -> bool| Some(fingerprint.only(is_kind)).filter(|it| !it.checks.is_empty());
        let on_files = only(|kind| matches!(kind, Kind::Content(_) | Kind::Syntax(_) | Kind::Path(_)))
            .and_then(|it| summary(&it, "file", "here, were they written anew", self.files()));
        let on_commits = only(|kind| matches!(kind, Kind::Commit(_)))
            .and_then(|it| summary(&it, "recent commit message", "", self.commits()));
        let on_commands = only(|kind| matches!(kind, Kind::Command(_)))
            .and_then(|it| summary(&it, "command", "in the instruction files", self.commands(quote).into_iter()));
        [on_files, on_commits, on_commands].into_iter().flatten().collect()
    }

    fn files(&self) -> impl Iterator<Item = ExampleStep> {
        let root = &self.cx.project.root;
        let list = || {
            let listed = Git::in_work_tree(root).run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
            let listed = String::from_utf8_lossy(&listed.unwrap_or_default()).into_owned();
            let all: Vec<&str> = listed.split_terminator('\0').collect();
            // From all over a large project.
            all.iter().step_by(all.len() / MAX_FILES + 1).map(PathBuf::from).collect()
        };
        let write = |path: &PathBuf| {
            let is_plain = root.join(path).symlink_metadata().ok()?.is_file();
            let content = files::decode_for_search(
                &is_plain.then(|| files::read_regular(&root.join(path), MAX_FILE_BYTES).ok())??,
            );
            Some(ExampleStep::Write { path: path.to_str()?.to_owned(), content })
        };
        self.paths.get_or_init(list).iter().filter_map(write)
    }

    fn commits(&self) -> impl Iterator<Item = ExampleStep> {
        let list = || {
            let arguments = ["log", "-z", "--no-merges", "--no-show-signature", "--format=%B", COMMITS];
            let log = Git::in_work_tree(&self.cx.project.root).text(&arguments).unwrap_or_default();
            log.split_terminator('\0').map(|message| message.trim().to_owned()).collect()
        };
        self.messages.get_or_init(list).iter().cloned().map(ExampleStep::Commit)
    }

    /// The code in the instruction files, but for what the rule itself names.
    fn commands(&self, quote: &str) -> Vec<ExampleStep> {
        let (quote, mut lines) = (Quote::of(quote), Vec::new());
        for text in self.instructions.texts() {
            let mut in_block = false;
            for event in Parser::new(text) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => in_block = true,
                    Event::End(TagEnd::CodeBlock) => in_block = false,
                    Event::Text(code) if in_block => {
                        lines.extend(code.lines().map(|it| it.trim_start_matches("$ ").to_owned()))
                    }
                    Event::Code(code) if code.contains(' ') && !Quote::of(&code).is_in(&quote) => {
                        lines.push(code.into_string())
                    }
                    _ => {}
                }
            }
        }
        lines.retain(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
        lines.into_iter().map(ExampleStep::Shell).collect()
    }
}

fn summary(
    fingerprint: &Fingerprint,
    noun: &str,
    place: &str,
    steps: impl Iterator<Item = ExampleStep>,
) -> Option<String> {
    let (started, mut tried) = (Instant::now(), 0);
    let steps = steps.take_while(|_| started.elapsed() < PATIENCE).inspect(|_| tried += 1);
    let sample = |step: ExampleStep| {
        let violation = gate::play(fingerprint, &[], std::slice::from_ref(&step))?;
        let told =
            if let ExampleStep::Commit(text) = &step { format!("{:?}", text.lines().next()?) } else { violation };
        Some(excerpt(&told, 120))
    };
    let stopped: Vec<String> = steps.filter_map(sample).collect();
    let samples = stopped[..stopped.len().min(SAMPLES)].join("; ");
    let material = one_line(&format!("{} {place}", count(tried, noun)));
    (!stopped.is_empty()).then(|| format!("It would have stopped {} of {material}: {samples}.", stopped.len()))
}
