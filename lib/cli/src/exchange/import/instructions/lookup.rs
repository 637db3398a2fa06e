//! An instruction file's text, and the lines of it that a rule cites.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use super::narrow;
use super::sources::{self, Source};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::frontmatter::Document;
use crate::base::redact::{MARK, redact};
use crate::base::text::without_colours;
use crate::context::Context;
use crate::proof::Quote;
use crate::rulebook::Draft;
use crate::rulebook::cited::{MAX_SOURCE_BYTES, line_hash, path_of};
use crate::rules::origin::WORKING_ON;

pub struct File {
    pub source: Source,
    /// Redacted.
    pub text: String,
    /// Of each line as it is written.
    pub(super) hashes: Vec<String>,
    /// The number in the file of each line of `text`.
    numbers: Vec<usize>,
    /// Each word of `text`, and its line.
    words: OnceCell<(Vec<String>, Vec<usize>)>,
}

/// Where in a file a rule stands.
#[derive(Clone)]
pub struct Citation {
    pub source: Source,
    line: usize,
    /// Of that line and the others that it spans.
    pub hashes: Vec<String>,
}

impl File {
    /// `None` for a rule of the Python tool's, which keeps them among Claude Code's notes.
    pub fn read(path: &Path, root: &Path, env: &Environment) -> Result<Option<Self>> {
        let written = files::read_text(path, MAX_SOURCE_BYTES)?.replace("\r\n", "\n").replace('\r', "\n");
        // Markdown knows only the plain space, so an item with another after its bullet would join the one above.
        let plain =
            written.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ").replace(['\u{200b}', '\u{feff}'], "");
        let (text, lines) = (redact(&without_colours(&plain)), written.lines().collect::<Vec<_>>());
        let header = Document::parse(&text);
        Ok(header.word("atomic_id").is_none().then(|| Self {
            source: Source::of(path, &header, root, env),
            hashes: lines.iter().copied().map(line_hash).collect(),
            numbers: line_numbers(&lines, &text),
            words: OnceCell::new(),
            text,
        }))
    }

    /// `lines` are those of `text`, from 1.
    pub(super) fn cite(&self, lines: RangeInclusive<usize>) -> Citation {
        let [first, last] = [lines.start(), lines.end()].map(|line| self.numbers.get(line - 1).copied().unwrap_or(1));
        let hashes = self.hashes.iter().take(last).skip(first - 1).cloned().collect();
        Citation { source: self.source.clone(), line: first, hashes }
    }

    pub fn find(&self, quote: &str) -> Option<Citation> {
        let of_line = |(line, number)| Quote::of_redacted(line).0.into_iter().map(move |word| (word, number));
        let (words, lines) = self.words.get_or_init(|| self.text.lines().zip(1..).flat_map(of_line).unzip());
        let quote = Quote::of(quote);
        let start = quote.place_in(words)?;
        Some(self.cite(lines[start]..=lines[start + quote.0.len() - 1]))
    }
}

impl Citation {
    /// Makes a draft this file's rule.
    pub fn claim(&self, draft: &mut Draft) {
        draft.shelf = self.source.shelf;
        draft.reason.get_or_insert_with(|| format!("{} says so.", self.source.name));
    }

    /// Limits a check that someone wrote to the files that this one is for, where that can be done.
    pub fn narrow(&self, draft: &mut Draft) {
        let limits = Some(&self.source.limits).filter(|limits| !limits.is_empty());
        if let Some(narrow) = limits.and_then(|limits| narrow::within(limits, &draft.fingerprint)) {
            draft.fingerprint = narrow;
        }
    }

    pub fn describe(&self, document: &mut Document, draft: &Draft) {
        let Source { name, limits, loaded_by, .. } = &self.source;
        if !limits.is_empty() {
            document.set("condition", &format!("{WORKING_ON}{}", limits.join(", ")));
        }
        // Behind what the user has said in person, when there is not room for all.
        document.set("priority_tier", &if draft.has_checks() { 2 } else { 3 });
        document.set("imported_from", &format!("{name}:{}", self.line));
        document.set("line_hash", &self.hashes.first());
        if !loaded_by.is_empty() {
            document.set("loaded_by", loaded_by);
        }
    }
}

/// Each redacted line's number in the file, as a secret may have spanned several.
fn line_numbers(written: &[&str], redacted: &str) -> Vec<usize> {
    let (mut spare, mut next) = (written.len().saturating_sub(redacted.lines().count()), 0);
    let number = |line: &str| {
        let mut ahead = written.iter().skip(next).take(spare + 1);
        let opening = line.split(MARK).next().unwrap_or(line);
        let skipped = ahead.position(|it| it.starts_with(opening)).unwrap_or(0);
        (spare, next) = (spare - skipped, next + skipped + 1);
        next
    };
    redacted.lines().map(number).collect()
}

/// The project's and the user's instruction files, and any other that they have imported. Read when first needed.
pub struct InstructionFiles<'a> {
    cx: &'a Context,
    files: OnceCell<Vec<File>>,
}

impl<'a> InstructionFiles<'a> {
    pub fn of(cx: &'a Context) -> Self {
        Self { cx, files: OnceCell::new() }
    }

    fn all(&self) -> &[File] {
        let (root, env) = (&self.cx.project.root, &self.cx.env);
        self.files.get_or_init(|| {
            let mut paths = [sources::in_repository(root), sources::of_user(env)].concat();
            for rule in self.cx.rules.active().unwrap_or_default() {
                let path = rule.origin.as_ref().and_then(|origin| origin.file()).map(|file| path_of(self.cx, file));
                paths.extend(path.filter(|path| !paths.contains(path)));
            }
            paths.sort_by_key(|path| path.is_symlink());
            paths.iter().filter_map(|path| File::read(path, root, env).ok().flatten()).collect()
        })
    }

    pub fn find(&self, quote: &str) -> Option<Citation> {
        self.all().iter().find_map(|file| file.find(quote))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.all().iter().map(|file| file.text.as_str())
    }
}
