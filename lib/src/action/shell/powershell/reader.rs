//! PowerShell's syntax: quoting, variables, brackets, pipelines. It does not recurse, so no nesting is too deep.

use std::collections::HashMap;
use std::mem::take;

use super::{Word, cmdlets, quote, quote_path};
use crate::action::UNKNOWN;
use crate::base::redact::names_a_secret;

/// Once this much has been copied from variables and brackets they count as unknown, so `$a = "$a$a"` ends.
const MAX_EXPANDED_BYTES: usize = 256 << 10;

pub fn to_posix(script: &str) -> String {
    let mut reader = Reader::default();
    let mut rest = script;
    while let Some(letter) = rest.chars().next() {
        let after = &rest[letter.len_utf8()..];
        rest = match reader.level.string_ends_at {
            Some(end) => reader.in_string(rest, letter, end),
            None => reader.in_code(letter, after),
        };
    }
    while !reader.outer.is_empty() {
        reader.close_bracket("");
    }
    reader.end_command(";");
    reader.posix.trim_end_matches([' ', ';', '|', '&']).to_owned()
}

#[derive(Default)]
struct Reader {
    posix: String,
    level: Level,
    outer: Vec<Level>,
    /// By name in lower case.
    variables: HashMap<String, Word>,
    expanded_bytes: usize,
}

/// The script, or what is inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// In a hash table or a `switch`, what starts a line is a key.
    has_keys: bool,
    /// In an expanding string, what ends it.
    string_ends_at: Option<&'static str>,
    word: Option<Word>,
    command: Command,
    /// The commands before this one in its pipeline.
    pipeline: String,
    assigns_to: Option<String>,
    /// Of the last statement.
    value: Option<Word>,
    statements: usize,
}

#[derive(Default)]
struct Command {
    words: Vec<Word>,
    /// By `&` or `.`, which make a value the name of a command.
    is_called: bool,
    /// Each operator, and the place of its target among the words.
    redirections: Vec<(&'static str, usize)>,
}

impl Reader {
    fn in_code<'a>(&mut self, letter: char, after: &'a str) -> &'a str {
        let starts_word = self.level.word.is_none();
        let starts_command = starts_word && self.level.command.words.is_empty();
        match (letter, after.chars().next().unwrap_or(' ')) {
            ('@', '\'') => return self.here_string(&after[1..]),
            ('@', '"') => return self.open_string("\n\"@", after.split_once('\n').map_or("", |(_, body)| body)),
            ('\'', _) => return self.literal_string(after),
            ('"', _) => return self.open_string("\"", after),
            ('$' | '@', '(') | ('@', '{') => {
                self.open_bracket(after.starts_with('{'));
                return &after[1..];
            }
            ('$', _) => return self.variable(after),
            ('@', next) if starts_word && next.is_alphabetic() => self.push(&UNKNOWN.to_string(), true),
            ('`', '\r' | '\n') => {
                self.end_word();
                return after.trim_start();
            }
            ('`', _) => return self.escape(after),
            ('#', _) if starts_word => return after.find('\n').map_or("", |end| &after[end..]),
            ('<', '#') => return after[1..].split_once("#>").map_or("", |(_, rest)| rest),
            ('&', '&') | ('|', '|') => {
                self.end_command(if letter == '&' { "&&" } else { "||" });
                return after[1..].trim_start();
            }
            ('&', _) | ('.', ' ') if starts_command => self.level.command.is_called = true,
            ('|', _) => {
                self.end_command("|");
                return after.trim_start();
            }
            (';' | '\n' | '&', _) => self.end_command(";"),
            ('(', _) => {
                // The arguments of `[IO.File]::WriteAllText(…)` are a word of their own.
                if self.level.command.words.is_empty() {
                    self.end_word();
                }
                self.open_bracket(false);
            }
            ('{', _) => {
                self.end_word();
                let first = self.level.command.words.first().map(|word| &word.items[0]);
                self.open_bracket(first.is_some_and(|first| first.eq_ignore_ascii_case("switch")));
            }
            (')' | '}', _) => self.close_bracket(after),
            (',', _) => {
                let word = self.level.word.take().or_else(|| self.level.command.words.pop());
                self.level.word.insert(word.unwrap_or_default()).items.push(String::new());
                return after.trim_start();
            }
            ('>', _) => return self.redirect(after),
            ('0'..='9', _) if starts_command && self.level.assigns_to.is_some() => self.push(&letter.to_string(), true),
            ('-' | '!', _) if starts_command => self.push(&UNKNOWN.to_string(), true),
            ('\\', _) => self.push("/", false),
            (space, _) if space.is_whitespace() => self.end_word(),
            _ => self.push(letter.encode_utf8(&mut [0; 4]), false),
        }
        after
    }

    fn in_string<'a>(&mut self, text: &'a str, letter: char, end: &str) -> &'a str {
        let after = &text[letter.len_utf8()..];
        match letter {
            '"' if end == "\"" && after.starts_with('"') => return self.escape(after),
            _ if let Some(rest) = text.strip_prefix('\r').unwrap_or(text).strip_prefix(end) => {
                self.level.string_ends_at = None;
                return rest;
            }
            '`' => return self.escape(after),
            '$' if after.starts_with('(') => {
                self.open_bracket(false);
                return &after[1..];
            }
            '$' => return self.variable(after),
            _ => self.push(letter.encode_utf8(&mut [0; 4]), true),
        }
        after
    }

    fn open_string<'a>(&mut self, end: &'static str, text: &'a str) -> &'a str {
        self.push("", true);
        self.level.string_ends_at = Some(end);
        text
    }

    fn here_string<'a>(&mut self, text: &'a str) -> &'a str {
        let (body, rest) = text.split_once("\n'@").unwrap_or((text, ""));
        self.push(body.trim_matches(['\r', '\n']), true);
        rest
    }

    fn literal_string<'a>(&mut self, mut text: &'a str) -> &'a str {
        loop {
            let (part, rest) = text.split_once('\'').unwrap_or((text, ""));
            self.push(part, true);
            let Some(rest) = rest.strip_prefix('\'') else { return rest };
            self.push("'", true);
            text = rest;
        }
    }

    fn escape<'a>(&mut self, text: &'a str) -> &'a str {
        let mut letters = text.chars();
        let letter = letters.next().map(|letter| match letter {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        });
        self.push(&String::from_iter(letter), false);
        letters.as_str()
    }

    /// `text` follows a `$`.
    fn variable<'a>(&mut self, text: &'a str) -> &'a str {
        let (name, rest) = variable_name(text);
        if name.is_empty() {
            self.push("$", false);
            return text;
        }
        let level = &mut self.level;
        let is_type = |word: &Word| !word.is_value && word.items[0].starts_with('[') && word.items[0].ends_with(']');
        let operator = rest.trim_start_matches([' ', '\t']);
        if level.command.words.len() < 2
            && level.command.words.iter().chain(&level.word).all(is_type)
            && level.string_ends_at.is_none()
            && let Some(value) = operator.strip_prefix('=').or_else(|| operator.strip_prefix("+="))
        {
            (level.word, level.command) = (None, Command::default());
            level.assigns_to = operator.starts_with('=').then(|| name.to_owned());
            if level.assigns_to.is_none() {
                self.variables.remove(&name.to_lowercase());
            }
            return value.trim_start();
        }
        let name = name.to_lowercase();
        if operator.starts_with("in ") {
            self.variables.remove(&name);
        }
        let known = |text: &str| Some(Word { items: vec![text.to_owned()], is_value: true });
        let value = match name.as_str() {
            "home" | "env:home" | "env:userprofile" => known("~"),
            "pwd" => known("."),
            "null" => known("nul"),
            "true" | "false" => known(&name),
            _ => self.variables.get(&name).filter(|_| self.expanded_bytes < MAX_EXPANDED_BYTES).cloned(),
        };
        self.push_value(value, rest);
        rest
    }

    fn open_bracket(&mut self, has_keys: bool) {
        self.outer.push(std::mem::replace(&mut self.level, Level { has_keys, ..Level::default() }));
    }

    fn close_bracket(&mut self, rest: &str) {
        self.end_command(";");
        if let Some(outer) = self.outer.pop() {
            let inner = std::mem::replace(&mut self.level, outer);
            self.push_value(inner.value.filter(|_| inner.statements == 1), rest);
        }
    }

    /// `rest` shows whether only a member or an element of the value is meant.
    fn push_value(&mut self, value: Option<Word>, rest: &str) {
        let is_whole = self.level.string_ends_at.is_some() || !rest.starts_with(['.', '[']);
        let value =
            value.filter(|_| is_whole && self.expanded_bytes < MAX_EXPANDED_BYTES).unwrap_or_else(Word::unknown);
        self.expanded_bytes += value.items.iter().map(|item| item.len() + size_of::<String>()).sum::<usize>();
        match self.level.word {
            None => self.level.word = Some(value),
            Some(_) => self.push(&value.items.join(" "), true),
        }
    }

    fn push(&mut self, text: &str, is_value: bool) {
        let word = self.level.word.get_or_insert_with(|| Word { items: vec![String::new()], is_value });
        word.items.last_mut().into_iter().for_each(|item| item.push_str(text));
    }

    fn redirect<'a>(&mut self, text: &'a str) -> &'a str {
        let stream = self.level.word.take_if(|word| matches!(word.text().as_bytes(), [b'1'..=b'6' | b'*']));
        self.end_word();
        if let Some(rest) = text.strip_prefix("&1") {
            return rest;
        }
        let operator = match stream.map(|stream| stream.text()).as_deref() {
            None | Some("1" | "*") if text.starts_with('>') => ">>",
            None | Some("1" | "*") => ">",
            Some(_) => "2>",
        };
        self.level.command.redirections.push((operator, self.level.command.words.len()));
        text.strip_prefix('>').unwrap_or(text)
    }

    fn end_word(&mut self) {
        self.level.command.words.extend(self.level.word.take());
    }

    fn end_command(&mut self, separator: &str) {
        self.end_word();
        let level = &mut self.level;
        let Command { mut words, is_called, redirections } = take(&mut level.command);
        let mut tail = String::new();
        for (operator, at) in redirections.into_iter().rev() {
            if let Some(target) = words.get_mut(at).map(take).filter(|target| !target.items.is_empty()) {
                tail += &format!(" {operator} {}", quote_path(&target.text()));
            }
        }
        words.retain(|word| !word.items.is_empty());
        if words.is_empty() && level.pipeline.is_empty() {
            return;
        }
        let is_expression = level.has_keys || (!is_called && words.first().is_none_or(|first| first.is_value));
        let is_used = separator == "|" || !tail.is_empty() || !level.pipeline.is_empty();
        let command = if is_expression { None } else { cmdlets::as_posix(&words) };
        let value = words.pop().filter(|_| is_expression && words.is_empty() && !level.has_keys);
        let echo = || format!("echo {}", quote(&value.clone().unwrap_or_else(Word::unknown).items.join("\n")));
        if let Some(command) = command.or_else(|| is_used.then(echo)) {
            level.pipeline += &format!("{command}{tail} {separator} ");
        }
        if separator != "|" {
            self.end_statement(value.filter(|_| !is_used));
        }
    }

    fn end_statement(&mut self, value: Option<Word>) {
        let level = &mut self.level;
        self.posix += &take(&mut level.pipeline);
        level.statements += 1;
        let Some(name) = level.assigns_to.take() else { return level.value = value };
        let value = value.unwrap_or_else(Word::unknown);
        if let Some((_, variable)) = name.split_once(':').filter(|(scope, _)| scope.eq_ignore_ascii_case("env")) {
            self.posix += &format!("export {} ; ", quote(&format!("{variable}={}", value.text())));
        }
        // Once a secret is expanded, nothing shows what it is.
        let is_secret = names_a_secret(name.rsplit(':').next().unwrap_or_default());
        self.variables.insert(name.to_lowercase(), if is_secret { Word::unknown() } else { value });
    }
}

/// `name`, `env:NAME` or `{any name}`, and what follows it.
fn variable_name(text: &str) -> (&str, &str) {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').unwrap_or((braced, ""));
    }
    if text.starts_with('?') {
        return text.split_at(1);
    }
    let length = |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let end = length(text);
    let scoped = text[end..].strip_prefix(':').map(length).filter(|length| *length > 0);
    text.split_at(scoped.map_or(end, |length| end + 1 + length))
}
