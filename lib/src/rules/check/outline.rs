//! A command as it may be written down: its program, subcommands, flags and paths.
//!
//! No list of secrets' shapes is complete, so a word is kept only when it is known to be something else.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use super::pattern::{self, Pattern};
use crate::action::shell::{Arguments, tools};
use crate::action::world::Scene;
use crate::action::{Action, Invocation, Step, UNKNOWN, absolute};
use crate::base::redact::redact;
use crate::base::table::{Section, Table};

const MAX_WORDS: usize = 40;
const MAX_WORD_BYTES: usize = 160;
const SWITCH_VALUES: [&str; 4] = ["0", "1", "true", "false"];

static KNOWN: LazyLock<Section> =
    LazyLock::new(|| Table(include_str!("../../../data/plain_words.txt")).section("words").unwrap_or_default());

pub struct Outliner<'a> {
    scene: &'a Scene<'a>,
    changed: BTreeSet<&'a Path>,
    /// What the user's rules name is no secret, and their checks need it.
    patterns: Vec<Pattern>,
}

impl<'a> Outliner<'a> {
    /// For the commands among `steps`.
    pub fn new(scene: &'a Scene<'a>, steps: &'a [Step], patterns: Vec<Pattern>) -> Self {
        let changed = |step: &'a Step| if let Action::Change(it) = &step.action { Some(&*it.path) } else { None };
        Self { scene, changed: steps.iter().filter_map(changed).collect(), patterns }
    }

    pub fn is_watched(&self, run: &Invocation) -> bool {
        pattern::matching(&self.patterns, run).next().is_some()
    }

    /// What these commands printed, without the values that their outlines leave out. An error often repeats one.
    pub fn hide_values(&self, steps: &[Step], output: &str) -> String {
        let mut values = BTreeSet::new();
        for step in steps.iter().take(MAX_WORDS) {
            let Action::Run(run) = &step.action else { continue };
            let kept = self.of(run, &step.folder);
            let hidden = run
                .words
                .iter()
                .chain(&run.variables)
                .filter(|it| !kept.words.contains(it) && !kept.variables.contains(it));
            values.extend(
                hidden
                    .take(MAX_WORDS)
                    .flat_map(|word| values_in(word))
                    .filter(|it| (3..=MAX_WORD_BYTES).contains(&it.len())),
            );
        }
        let mut values: Vec<&str> = values.into_iter().collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values.into_iter().fold(output.to_owned(), |text, value| without_word(&text, value))
    }

    /// Every other word is unknown in it.
    pub fn of(&self, run: &Invocation, folder: &Path) -> Invocation {
        let telling = pattern::telling_words(&self.patterns, run);
        let is_plain = |word: &str| {
            let is_path = || {
                let path = absolute(folder, word);
                self.changed.contains(&*path) || self.scene.world.entry(&path).is_some()
            };
            word.len() <= MAX_WORD_BYTES && (telling.contains(&word) || is_path()) && redact(word) == word
        };
        let words = |words: &[String], elsewhere| command(&words[..words.len().min(MAX_WORDS)], elsewhere, &is_plain);
        Invocation {
            words: words(&run.words, run.elsewhere),
            variables: run.variables.iter().take(MAX_WORDS).map(|word| assignment(word, &is_plain)).collect(),
            via: run.via.iter().enumerate().map(|(at, it)| words(it, run.elsewhere && at > 0)).collect(),
            ..Invocation::default()
        }
    }
}

/// The word, and the parts of it that may stand alone: after a flag, a name or a colon, and in quotes.
fn values_in(word: &str) -> impl Iterator<Item = &str> {
    let attached = word.get(2..).filter(|_| word.starts_with('-') && !word.starts_with("--"));
    let given = word.split_whitespace().flat_map(|part| part.split(['=', ':', '@', ';', '&', '%']).skip(1));
    let quoted = word.split(['\'', '"']).skip(1).step_by(2);
    [word].into_iter().chain(attached).chain(given.chain(quoted).take(MAX_WORDS))
}

fn without_word(text: &str, word: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        let end = at + word.len();
        if !text[..at].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric) {
            kept.extend([&text[from..at], "…"]);
            from = end;
        }
    }
    kept + &text[from..]
}

type IsPlain<'a> = &'a dyn Fn(&str) -> bool;

/// After a flag of `docker` or `ssh` that we do not know, what seems a program `may_be_value`.
fn command(words: &[String], may_be_value: bool, is_plain: IsPlain) -> Vec<String> {
    let Some(program) = words.first() else { return Vec::new() };
    let arguments = Arguments::parse(words);
    let (is_known, own) = (tools::section(arguments.program).is_some(), words.len() - arguments.wrapped.len());
    let names = names_in(&arguments);
    let word = |(at, word): (usize, &String)| {
        let before = words[at - 1].as_str();
        let is_operand = !before.starts_with('-')
            || KNOWN.has("switches", before)
            || (is_known && arguments.operand(0) == Some(word));
        let is_listed = || KNOWN.has("anywhere", word) || (at == 1 && KNOWN.has("first", word));
        match word.split_once("::") {
            _ if (is_operand && (is_listed() || names.contains(&&**word))) || is_plain(word) => word.clone(),
            _ if pattern::skips_tests_at(words, at) => word.clone(),
            _ if word.starts_with('-') => flag(word, arguments.has_trait("long_flags"), is_plain),
            Some((file, _)) if !file.is_empty() && is_plain(file) => format!("{file}::{UNKNOWN}"),
            _ => UNKNOWN.to_string(),
        }
    };
    let is_program = is_plain(program) || ((is_known || !may_be_value) && is_name(program));
    let mut kept = vec![if is_program { program.clone() } else { UNKNOWN.to_string() }];
    kept.extend(words[..own].iter().enumerate().skip(1).map(word));
    let (variables, wrapped) =
        arguments.wrapped.split_at(arguments.wrapped.iter().take_while(|it| it.contains('=')).count());
    kept.extend(variables.iter().map(|word| assignment(word, is_plain)));
    kept.extend(command(wrapped, may_be_value || arguments.has_trait("elsewhere"), is_plain));
    kept
}

/// The operands that name a package, a script or a target.
fn names_in<'a>(arguments: &Arguments<'a>) -> Vec<&'a str> {
    let words = [vec![arguments.program], arguments.operands_from(0)].concat();
    let after = |key, most| {
        let opens = |opening: &&str| opening.split(' ').eq(words.iter().copied().take(opening.split(' ').count()));
        let length = KNOWN.list(key).find(opens)?.split(' ').count();
        Some(words[length..].iter().copied().take(most).filter(|word| is_name(word)).collect())
    };
    after("names_follow", MAX_WORDS).or_else(|| after("name_follows", 1)).unwrap_or_default()
}

fn is_name(word: &str) -> bool {
    word.len() <= MAX_WORD_BYTES
        && word.chars().all(|c| c.is_alphanumeric() || "@._:/+-[".contains(c))
        && !word.contains("://")
        && redact(word) == word
}

fn flag(word: &str, has_long_flags: bool, is_plain: IsPlain) -> String {
    let name = word.split('=').next().unwrap_or(word);
    let letters = name.trim_start_matches('-');
    let is_flag = match name.starts_with("--") {
        true => !letters.starts_with(|c: char| !c.is_ascii_lowercase()) && name.len() <= 40 && is_name(name),
        false if has_long_flags && letters.chars().all(|c| c.is_ascii_lowercase() || c == '-') => true,
        // A longer one may have its value attached, as in `-pVALUE`.
        false => name.len() <= 2 || (name.len() <= 5 && letters.chars().all(|c| c.is_ascii_alphabetic())),
    };
    match is_flag {
        true if name == word => word.to_owned(),
        true => assignment(word, is_plain),
        false => word.chars().take(2).chain([UNKNOWN]).collect(),
    }
}

fn assignment(word: &str, is_plain: IsPlain) -> String {
    match word.split_once('=').filter(|(name, _)| is_name(name)) {
        Some((_, value)) if SWITCH_VALUES.contains(&value) || is_plain(word) || is_plain(value) => word.to_owned(),
        Some((name, _)) => format!("{name}={UNKNOWN}"),
        None => UNKNOWN.to_string(),
    }
}
