//! `--model`: a host's own CLI reads the text, a part at a time. Each answer is kept until the import is applied, so
//! that neither an interruption nor a preview costs a second call.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::instructions::{self, Citation, File};
use crate::base::files;
use crate::base::host::Host;
use crate::base::text::{clip, count, one_line, printable, stable_hash};
use crate::context::Context;
use crate::judge::{ask, reading};
use crate::proof::Proposal;
use crate::rulebook::Draft;
use crate::store::session::Turn;
use crate::store::wording::Writer;

const PART_BYTES: usize = 10_000;

/// What is put to a model in one call.
pub struct Part {
    pub host: Host,
    pub task: &'static str,
    pub text: String,
}

pub struct Reader<'a> {
    cx: &'a Context,
    progress: ProgressBar,
    /// The rules that it could not use, a sentence each.
    pub notes: Vec<String>,
}

/// The first host that is installed.
pub fn usual_host(cx: &Context) -> Result<Host> {
    let found = Host::ALL.into_iter().find(|host| host.program(&cx.env).is_ok());
    let programs = Host::command_lines();
    found.with_context(|| {
        format!("--model needs {programs} on PATH. In any agent, \"turn CLAUDE.md into checks\" does the same")
    })
}

/// Whole pieces, joined up to the size of a part.
pub fn in_parts<'t>(pieces: impl IntoIterator<Item = &'t str>) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for piece in pieces {
        match parts.last_mut().filter(|last| last.len() + piece.len() <= PART_BYTES) {
            Some(last) => last.push_str(piece),
            None => parts.push(piece.to_owned()),
        }
    }
    parts
}

impl<'a> Reader<'a> {
    /// Says what is about to be sent. `what` names the text.
    pub fn announce(cx: &'a Context, what: &str, parts: &[Part]) -> Result<Self> {
        let unread: Vec<&Part> = parts
            .iter()
            .filter(|part| !answer_path(cx, part.host, &reading::question(part.task, &part.text)).exists())
            .collect();
        let hosts: Vec<&str> =
            Host::ALL.iter().filter(|it| unread.iter().any(|part| part.host == **it)).map(|it| it.name()).collect();
        if !unread.is_empty() {
            let done = Some(parts.len() - unread.len()).filter(|done| *done > 0);
            let _ = writeln!(
                std::io::stderr(),
                "Sending {} to `{}` on your account, with secrets redacted: {} in {}{}.\nIf you stop it, the next run goes on from there.",
                printable(what),
                hosts.join("` and `"),
                indicatif::DecimalBytes(unread.iter().map(|part| part.text.len() as u64).sum()),
                count(unread.len(), "part"),
                done.map(|done| format!(", with {done} more read before")).unwrap_or_default()
            );
        }
        let style = ProgressStyle::with_template("Reading {wide_bar} {pos}/{len}, {elapsed}")?;
        let progress = ProgressBar::new(parts.len() as u64).with_style(style);
        progress.enable_steady_tick(std::time::Duration::from_secs(1));
        Ok(Self { cx, progress, notes: Vec::new() })
    }

    /// The rules of a part. `place` finds where a quote stands. The model may mend once what is refused.
    pub fn read<T>(&mut self, part: &Part, place: impl Fn(&str) -> Option<T>) -> Result<Vec<(Draft, T)>> {
        let (mut found, mut refusals) = (Vec::<(Draft, T)>::new(), Vec::<String>::new());
        let mut question = reading::question(part.task, &part.text);
        for is_last_try in [false, true] {
            for proposal in self.ask(part.host, &question)? {
                let quote = proposal.quote.as_deref().unwrap_or_default();
                let place = place(quote).context("its quote is not in the text");
                match place.and_then(|place| Ok((proposal.draft(self.cx, &Turn::default())?, place))) {
                    // Asked to mend some, a model may send them all again.
                    Ok(rule) if found.iter().any(|(it, _)| it.statement == rule.0.statement) => {}
                    Ok((mut draft, place)) => {
                        if draft.writer == Writer::Agent {
                            draft.writer = Writer::Model;
                        }
                        found.push((draft, place));
                    }
                    Err(error) if is_last_try => {
                        self.notes.push(clip(&one_line(&format!("Left out: {quote:?}, as {error:#}.")), 300))
                    }
                    Err(error) => {
                        refusals.push(format!("{quote:?} with {}: {error:#}", proposal.fingerprint.unwrap_or_default()))
                    }
                }
            }
            if refusals.is_empty() {
                break;
            }
            question += &format!(
                "\nYou have answered, and these rules were refused. Answer with only these, mended:\n{}\n",
                refusals.join("\n")
            );
        }
        self.progress.inc(1);
        if self.progress.is_hidden() {
            let _ = writeln!(
                std::io::stderr(),
                "Read part {} of {}.",
                self.progress.position(),
                self.progress.length().unwrap_or(0)
            );
        }
        Ok(found)
    }

    fn ask(&self, host: Host, question: &str) -> Result<Vec<Proposal>> {
        let path = answer_path(self.cx, host, question);
        if let Some(kept) = std::fs::read_to_string(&path).ok().and_then(|answer| reading::proposals(&answer)) {
            return Ok(kept);
        }
        let stopped = "nothing was imported; run it again to go on from there";
        let answer = ask::ask_at_length(self.cx, host, question).context(stopped)?;
        let unreadable = || format!("{stopped}: `{}` answered with no list of rules", host.name());
        let proposals = reading::proposals(&answer).with_context(unreadable)?;
        files::replace_derived(&path, answer.as_bytes()).map(|()| proposals)
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

fn answer_path(cx: &Context, host: Host, question: &str) -> PathBuf {
    let model = cx.settings.judging.models.get(host.name());
    cx.store.model_answers().join(format!("{:016x}", stable_hash(format!("{host} {model:?} {question}").as_bytes())))
}

pub struct Reading {
    pub files: Vec<String>,
    pub rules: Vec<(Draft, Citation)>,
    pub notes: Vec<String>,
}

pub fn read_files(cx: &Context, named: &[PathBuf], host: Option<Host>) -> Result<Reading> {
    let (mut files, mut notes) = (Vec::new(), Vec::new());
    for path in instructions::paths_of(cx, named)? {
        match File::read(&path, &cx.project.root, &cx.env) {
            Ok(file) => files.extend(file),
            Err(error) if named.is_empty() => notes.push(format!("Skipped: {error:#}.")),
            Err(error) => return Err(error),
        }
    }
    let host = host.map_or_else(|| usual_host(cx), Ok)?;
    let parts_of = |file: &File| {
        let limits = Some(file.source.limits.join(", ")).filter(|limits| !limits.is_empty());
        let limits =
            limits.map(|it| format!(". It holds only for {it}, so limit each check to that")).unwrap_or_default();
        // At a paragraph's end, unless one is too long for a part.
        let paragraphs = file.text.split_inclusive("\n\n");
        let pieces =
            paragraphs.flat_map(|it| it.split_inclusive(move |letter| letter == '\n' && it.len() > PART_BYTES));
        let part =
            |text| Part { host, task: reading::FILE, text: format!("(From {}{limits}.)\n{text}", file.source.name) };
        in_parts(pieces).into_iter().map(part).collect::<Vec<_>>()
    };
    let (owners, parts): (Vec<&File>, Vec<Part>) =
        files.iter().flat_map(|file| parts_of(file).into_iter().map(move |part| (file, part))).unzip();
    let names: Vec<String> = files.iter().map(|file| file.source.name.clone()).collect();
    let (mut reader, mut rules) = (Reader::announce(cx, &clip(&names.join(", "), 300), &parts)?, Vec::new());
    for (file, part) in owners.iter().zip(&parts) {
        rules.extend(reader.read(part, |quote| file.find(quote))?);
    }
    notes.append(&mut reader.notes);
    Ok(Reading { files: names, rules, notes })
}
