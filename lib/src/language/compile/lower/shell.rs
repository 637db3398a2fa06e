//! Command patterns and sample lines for the words that name something to run.

use super::escape_wildcards;
use crate::language::compile::read::{Sense, Word};
use crate::language::compile::vocabulary::{Kind, is_listed, names};

/// The command that a word stands for, as one would type it.
pub fn command_of(word: &Word) -> Option<String> {
    match word.sense? {
        Sense::Command | Sense::Name => Some(typed(word)).filter(|line| !line.is_empty()),
        Sense::Term(Kind::Action) => word.term(Kind::Action)?.value("command").map(str::to_owned),
        _ => None,
    }
}

/// Without placeholders such as `<name>`, and with a known program in lower case even at the start of a sentence.
fn typed(word: &Word) -> String {
    let words =
        word.text.split_whitespace().filter(|word| !word.starts_with('<') && !matches!(*word, "..." | "…" | "$"));
    let mut words: Vec<String> = words.map(str::to_owned).collect();
    let is_known = |program: &str| is_listed("programs", program) || !word.marked;
    if let Some(program) =
        words.first_mut().filter(|first| !first.contains(['=', '/']) && is_known(&first.to_lowercase()))
    {
        *program = program.to_lowercase();
    }
    words.join(" ")
}

/// The lines that mean the same as this one: `maven` is run as `mvn`.
pub fn spellings(line: &str) -> Vec<String> {
    let (program, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
    let others: Vec<String> = names("also").list(program).map(|other| format!("{other}{rest}")).collect();
    if others.is_empty() { vec![line.to_owned()] } else { others }
}

/// The pattern for a line that the user typed. A star inside a word stays a wildcard.
pub fn pattern(line: &str) -> String {
    let word = |word| if word == "*" { "[*]".to_owned() } else { escape_wildcards(word) };
    line.split(' ').map(word).collect::<Vec<_>>().join(" ").replace('@', "[@]")
}

/// A line that a pattern matches.
pub fn instance(pattern: &str) -> String {
    let word = |word: &str| super::files::first_choice(word).replace("[*]", "\0").replace('*', "x").replace('\0', "*");
    let words = pattern.split(' ').filter(|word| *word != "...").map(word);
    words.collect::<Vec<_>>().join(" ").replace("[@]", "@")
}

/// A line that only names a command.
pub fn mention(line: &str) -> String {
    format!("echo '{}'", line.replace('\'', ""))
}

pub fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word != "--"
        || word.split_once('=').is_some_and(|(name, _)| !name.contains(char::is_lowercase))
}

/// A line split into the command and its flags, each flag with what follows it.
pub fn split_flags(line: &str) -> (String, Vec<String>) {
    let (mut command, mut flags) = (Vec::new(), Vec::<String>::new());
    for word in line.split(' ') {
        match flags.last_mut().filter(|flag| flag.starts_with('-')) {
            _ if word == "-m" && command.len() == 1 => command.push(word),
            _ if is_flag(word) => flags.push(word.to_owned()),
            Some(flag) if !word.contains(['.', '/']) => *flag = format!("{flag} {word}"),
            Some(_) => {}
            None => command.push(word),
        }
    }
    (command.join(" "), flags)
}

pub fn with_flag(command: &str, flag: &str) -> String {
    if flag.starts_with('-') { format!("{command} {flag}") } else { format!("{flag} {command}") }
}

/// Whether the words of `line` open with those of `start`.
pub fn starts_with(line: &str, start: &str) -> bool {
    line.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// The command itself, however the user happened to start it: `php artisan migrate` is also `./artisan migrate`.
pub fn unwrapped(line: &str) -> &str {
    let rest = |wrapper: &str| line.strip_prefix(wrapper)?.strip_prefix(' ');
    let wrapped = names("wrappers").list("names").filter(|wrapper| *wrapper != "sudo").find_map(rest);
    let script = names("wrappers")
        .list("interpreters")
        .find_map(rest)
        .filter(|rest| rest.split(' ').next().is_some_and(|script| script.contains('.') || script == "artisan"));
    let inner = wrapped.or(script).filter(|rest| !rest.starts_with('-')).unwrap_or(line);
    inner.trim_start_matches("./").trim_start_matches("vendor/bin/").trim_start_matches("bin/")
}

/// A line that does the same on a branch.
pub fn on_branch(line: &str, branch: &str) -> String {
    match line.strip_suffix(" topic").filter(|start| start.starts_with("git push")) {
        Some(start) => format!("{start} {branch}"),
        None => format!("git switch {branch} && {line}"),
    }
}
