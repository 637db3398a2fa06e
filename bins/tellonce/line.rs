//! Sorts the command line for clap, so that text may start with a dash.
//!
//! `allow_hyphen_values` cannot do that: on a list of words it takes every later flag for one more word.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command};

pub struct Line {
    /// The program and its subcommands.
    path: Vec<String>,
    /// Each with its value attached.
    flags: Vec<OsString>,
    operands: Vec<String>,
    takes_operands: bool,
}

impl Line {
    pub fn read(mut command: &Command, words: impl Iterator<Item = OsString>) -> Self {
        let mut words: Vec<OsString> = words.collect();
        let text = words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        // These two hold in any position, even where a value should be.
        let as_json = words.extract_if(.., |word| word == "--json").count() > 0;
        let mut wants_help = words.extract_if(.., |word| word == "-h" || word == "--help").count() > 0;
        let mut words = words.into_iter().chain(text).peekable();
        wants_help |= words.next_if(|word| word == "help").is_some();

        let mut path = vec![command.get_name().to_owned()];
        while let Some(next) = words.peek().and_then(|word| command.find_subcommand(word)) {
            path.push(next.get_name().to_owned());
            command = next;
            words.next();
        }
        wants_help |= command.is_subcommand_required_set() && words.peek().is_none();

        let takes_operands = command.get_positionals().next().is_some();
        let is_query = command.get_positionals().any(|it| it.get_id() == "query");
        let (mut flags, mut operands) = (Vec::new(), Vec::new());
        while let Some(mut word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let name = text.split('=').next().and_then(|name| name.strip_prefix("--"));
            let known = command.get_arguments().find(|it| name.is_some() && it.get_long() == name);
            // "- never run pip" is no flag. In a query, only a long option after the first word is taken for one.
            let is_text = !text.starts_with('-')
                || text == "-"
                || text.contains(char::is_whitespace)
                || (is_query && (operands.is_empty() || !text.starts_with("--")));
            if text == "--" {
                operands.extend(words.by_ref().map(|word| word.to_string_lossy().into_owned()));
            } else if known.is_none() && is_text {
                operands.push(text);
            } else {
                let lacks_value = known.map(Arg::get_action).is_some_and(|it| it.takes_values()) && !text.contains('=');
                if let Some(value) = words.next_if(|_| lacks_value) {
                    word.extend(["=".into(), value]);
                }
                flags.push(word);
            }
        }
        flags.extend(as_json.then(|| "--json".into()));
        // After a word that is no command, the help of its group would hide the mistake.
        if wants_help && (operands.is_empty() || !command.is_subcommand_required_set()) {
            flags.insert(0, "--help".into());
            operands.clear();
        }
        Self { path, flags, operands, takes_operands }
    }

    pub fn name(&self) -> String {
        self.path.join(" ")
    }

    pub fn arguments(&self) -> Vec<OsString> {
        let [path, operands] = [&self.path, &self.operands].map(|words| words.iter().map(OsString::from).collect());
        let flags = self.flags.clone();
        // A word that has no place comes first, as the likelier mistake.
        if self.takes_operands {
            [path, flags, vec!["--".into()], operands].concat()
        } else {
            [path, operands, flags].concat()
        }
    }

    /// clap's message, without the frame that `finish` gives it too.
    pub fn complaint(&self, mut error: clap::Error) -> String {
        let is_first_word = error.kind() == ErrorKind::InvalidSubcommand && self.path.len() == 1;
        if let Some((given, meant)) =
            self.operands.first().filter(|_| is_first_word).and_then(|it| Some((it, meant(it)?)))
        {
            return format!("there is no command `{given}`; try `{meant}`");
        }
        error.remove(ContextKind::Usage);
        let message = error.to_string();
        let message = message.rsplit_once("\n\nFor more information").map_or(&*message, |(message, _)| message);
        message.trim_start_matches("error: ").trim_end().replace("\n\n", "\n")
    }
}

/// For the names that people try first.
fn meant(given: &str) -> Option<&'static str> {
    match given {
        "rules" | "list" | "ls" => Some("tellonce rule list"),
        "status" | "dashboard" => Some("dashboard"),
        "mode" | "observe" | "enforce" | "on" | "off" => Some("pt-mode"),
        "notes" | "search" => Some("tellonce memory search"),
        "forget" => Some("tellonce rule forget"),
        _ => None,
    }
}
