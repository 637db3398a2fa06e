//! Sorts a command's words into subcommands, flags and operands, as its program would.

use super::tools;
use crate::base::table::Section;

#[derive(Clone, Debug, Default)]
pub struct Arguments<'a> {
    pub program: &'a str,
    /// Subcommands first, in their long form.
    pub operands: Vec<Operand<'a>>,
    pub flags: Vec<Flag<'a>>,
    /// The command that this one wraps. Its words are not among the operands and flags.
    pub wrapped: &'a [String],
    /// `yarn jest`: a script's name, which may as well be a program's.
    pub script_or_program: &'a [String],
    /// The program's section, then each subcommand's.
    scopes: Vec<Section>,
}

#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub text: &'a str,
    /// It follows a flag that the vocabulary does not know, so it may be that flag's value.
    pub may_be_value: bool,
}

#[derive(Clone, Debug)]
pub struct Flag<'a> {
    pub name: String,
    /// The flag's value, when it is attached or the flag is known to take one.
    pub value: Option<&'a str>,
    /// The word after a flag with no known value.
    pub next: Option<&'a str>,
    /// It follows a subcommand: `git switch -C` is not `git -C`.
    pub after_subcommand: bool,
    /// It is one letter of a word such as `-rf`, which is listed too.
    pub from_cluster: bool,
}

impl<'a> Arguments<'a> {
    pub fn parse(words: &'a [String]) -> Self {
        let Some((first, rest)) = words.split_first() else { return Self::default() };
        let name = tools::usual_name(first);
        let (program, subcommand) = name.split_once(' ').map_or((name, None), |(program, sub)| (program, Some(sub)));
        let scopes = vec![tools::section(program).unwrap_or_default()];
        let mut reader =
            Reader { parsed: Self { program, scopes, ..Self::default() }, in_subcommands: true, skipped: 0 };
        subcommand.into_iter().for_each(|word| reader.operand(word, false));
        reader.read(rest);
        reader.parsed
    }

    /// Reads more words as this command would have, without those it already has.
    pub fn read_alike(&self, words: &'a [String]) -> Self {
        let parsed = Self { program: self.program, scopes: self.scopes.clone(), ..Self::default() };
        let mut reader = Reader { parsed, in_subcommands: false, skipped: 0 };
        reader.read(words);
        reader.parsed
    }

    /// The section of the deepest known subcommand.
    pub fn scope(&self) -> Section {
        self.scopes.last().copied().unwrap_or_default()
    }

    pub fn has_trait(&self, name: &str) -> bool {
        self.scopes.iter().any(|scope| scope.has("traits", name))
    }

    pub fn operand(&self, index: usize) -> Option<&'a str> {
        self.operands.get(index).map(|operand| operand.text)
    }

    pub fn operands_from(&self, index: usize) -> Vec<&'a str> {
        self.operands.iter().skip(index).map(|operand| operand.text).collect()
    }

    /// Each use of a flag, in any of its spellings.
    pub fn uses_of<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Flag<'a>> {
        let groups = self.flag_scopes().flat_map(|scope| scope.list("same"));
        let group = groups.into_iter().find(|group| group.split(' ').any(|spelling| spelling == name));
        let spelled = move |flag: &&Flag| group.map_or(flag.name == name, |all| all.split(' ').any(|s| s == flag.name));
        self.flags.iter().filter(spelled)
    }

    pub fn has(&self, name: &str) -> bool {
        self.uses_of(name).next().is_some()
    }

    /// Whether it only says what it would do. A script may ignore the flag, so it must be an installed program's.
    pub fn is_dry_run(&self) -> bool {
        let listed = self.flag_scopes().flat_map(|scope| scope.list("dry"));
        let is_on =
            |flag: &Flag| !matches!(flag.value, Some("false" | "none" | "no" | "0")) && flag.next != Some("false");
        let is_script = self.program.contains('.') || self.operand(0) == Some("run");
        !is_script
            && listed.chain(["--dry-run", "--dryrun"]).any(|name| self.uses_of(name).last().is_some_and(is_on))
            && !self.has("--no-dry-run")
    }

    pub fn values_of(&self, name: &str) -> Vec<&'a str> {
        self.uses_of(name).filter_map(|flag| flag.value).collect()
    }

    /// The values of the flags that the vocabulary lists under `key`.
    pub fn values_listed(&self, key: &str) -> Vec<&'a str> {
        let own = self.has_trait("own_flags");
        let listed = |flag: &&Flag| {
            !(own && flag.after_subcommand) && self.scopes.iter().any(|scope| scope.has(key, &flag.name))
        };
        self.flags.iter().filter(listed).filter_map(|flag| flag.value).collect()
    }

    /// The sections whose flags hold here, innermost first.
    fn flag_scopes(&self) -> impl Iterator<Item = Section> + use<'_> {
        let depth = if self.has_trait("own_flags") { 1 } else { self.scopes.len() };
        self.scopes.iter().rev().take(depth).copied()
    }

    fn takes_value(&self, flag: &str) -> bool {
        self.flag_scopes().any(|scope| scope.has("values", flag))
    }
}

struct Reader<'a> {
    parsed: Arguments<'a>,
    in_subcommands: bool,
    /// Operands since the last subcommand.
    skipped: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, words: &'a [String]) {
        let (mut at, mut flags_ended, mut after_switch) = (0, false, false);
        while let Some(word) = words.get(at).map(String::as_str) {
            let scope = self.parsed.scope();
            at += 1;
            if scope.has("runs_after", word) {
                self.push_flag(word, None, None, false);
                self.parsed.wrapped = &words[at..];
                return;
            } else if word == "--" && !flags_ended {
                // After a script's name, the flags that follow `--` are the script's.
                flags_ended = self.parsed.operand(0) != Some("run") || scope.value("runs").is_some();
                self.push_flag(word, None, None, false);
            } else if !flags_ended && word.len() > 1 && word.starts_with('-') {
                let took_value = self.flag(word, words.get(at).map(String::as_str));
                at += usize::from(took_value);
                after_switch = !took_value && !word.contains('=');
                continue;
            } else if self.starts_wrapped_command(scope) && !scope.has("own", word) {
                self.parsed.wrapped = &words[at - 1..];
                return;
            } else if word.starts_with('+') && self.in_subcommands && self.parsed.operands.is_empty() {
                // `cargo +nightly test`
                self.push_flag(word, None, None, false);
            } else {
                if self.names_script(scope, word) {
                    self.operand("run", false);
                    self.parsed.script_or_program = &words[at - 1..];
                }
                let flags_known = self.parsed.flag_scopes().any(|scope| scope.value("values").is_some());
                self.operand(word, after_switch && !flags_known);
            }
            after_switch = false;
        }
    }

    fn starts_wrapped_command(&self, scope: Section) -> bool {
        scope.value("runs").and_then(|count| count.parse().ok()) == Some(self.skipped)
            && !scope.list("not_with").any(|flag| self.parsed.has(flag))
    }

    fn names_script(&self, scope: Section, word: &str) -> bool {
        self.in_subcommands
            && scope.value("builtins").is_some()
            && !scope.has("builtins", word)
            && tools::meaning(scope, word).is_none()
            && !word.contains(['*', '{', '.'])
    }

    fn operand(&mut self, word: &'a str, may_be_value: bool) {
        let long = self.in_subcommands.then(|| tools::meaning(self.parsed.scope(), word)).flatten();
        for text in long.map_or_else(|| vec![word], |long| long.split(' ').collect()) {
            self.parsed.operands.push(Operand { text, may_be_value });
            self.skipped += 1;
            self.in_subcommands &= self.parsed.scope().value("runs").is_none() || self.parsed.scope().has("own", text);
            if !self.in_subcommands {
                continue;
            }
            let path = [vec![self.parsed.program], self.parsed.operands_from(0)].concat().join(" ");
            match tools::section(&path) {
                Some(section) => {
                    self.parsed.scopes.push(section);
                    self.skipped = 0;
                }
                // `uv tool run` is known although `uv tool` is not, so look one word further.
                None if self.parsed.operands.len() == 1 => self.parsed.scopes.push(Section::default()),
                None => self.in_subcommands = false,
            }
        }
    }

    /// Returns whether the next word was taken as the value.
    fn flag(&mut self, word: &'a str, next: Option<&'a str>) -> bool {
        if self.parsed.takes_value(word) {
            self.push_flag(word, next, None, false);
            return next.is_some();
        }
        let is_long = word.starts_with("--") || self.parsed.has_trait("long_flags");
        if !is_long && self.is_cluster(word) {
            self.push_flag(word, None, next, false);
            for (at, letter) in word.char_indices().skip(1).take_while(|(_, letter)| letter.is_ascii_alphanumeric()) {
                let (name, attached) = (format!("-{letter}"), &word[at + 1..]);
                if self.parsed.takes_value(&name) {
                    let value = if attached.is_empty() { next } else { Some(attached.trim_start_matches('=')) };
                    self.push_flag(&name, value, None, true);
                    return attached.is_empty() && next.is_some();
                }
                self.push_flag(&name, None, next.filter(|_| attached.is_empty()), true);
            }
        } else if let Some((name, value)) = word.split_once('=') {
            self.push_flag(name, Some(value), None, false);
        } else {
            self.push_flag(word, None, next, false);
        }
        false
    }

    /// For a program that is not known, a long word is more likely one flag than many.
    fn is_cluster(&self, word: &str) -> bool {
        let known = self.parsed.scopes.first().is_some_and(|scope| !scope.name.is_empty());
        word.len() > 2 && (known || (word.len() <= 5 && word[1..].bytes().all(|byte| byte.is_ascii_alphabetic())))
    }

    fn push_flag(&mut self, name: &str, value: Option<&'a str>, next: Option<&'a str>, from_cluster: bool) {
        let after_subcommand = !self.parsed.operands.is_empty();
        self.parsed.flags.push(Flag { name: name.to_owned(), value, next, after_subcommand, from_cluster });
    }
}
