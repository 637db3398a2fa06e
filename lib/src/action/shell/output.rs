//! What the simplest commands print, so that text can be followed through pipes into files and messages.

use super::{Arguments, Input, Output, Shell};
use crate::action::world::with_slashes;

impl Shell<'_> {
    pub(super) fn printed_by(&mut self, words: &[String], arguments: &Arguments, input: &Input) -> Output {
        match arguments.program {
            "echo" => Some(echo(&words[1..])),
            "printf" => printf(&words[1..]),
            "tee" => input.text.clone(),
            "true" | ":" => Some(String::new()),
            "which" | "command" if arguments.operands.len() == 1 => arguments.operand(0).map(str::to_owned),
            "dirname" => Some(arguments.operand(0)?.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned()),
            "pwd" => self.state.folder.as_deref().map(with_slashes),
            "cat" if arguments.operands.is_empty() => input.text.clone(),
            // A file that is only copied adds nothing that the agent wrote.
            "cat" => {
                let part = |path| {
                    let text = if path == "-" { input.text.clone() } else { self.written_in_this_line(path) }?;
                    self.spend(text.len()).map(|()| text)
                };
                arguments.operands_from(0).into_iter().map(part).collect()
            }
            "git" if names_current_branch(words) => self.branch(),
            _ => None,
        }
    }
}

fn names_current_branch(words: &[String]) -> bool {
    words[1..] == ["branch", "--show-current"] || words[1..] == ["rev-parse", "--abbrev-ref", "HEAD"]
}

fn echo(words: &[String]) -> String {
    let is_option =
        |word: &&String| word.len() > 1 && word.strip_prefix('-').is_some_and(|o| o.chars().all(|c| "neE".contains(c)));
    let (options, rest) = words.split_at(words.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let text = if has('e') { unescape(&rest.join(" ")) } else { rest.join(" ") };
    if has('n') { text } else { text + "\n" }
}

fn printf(words: &[String]) -> Output {
    let (format, values) = words.strip_prefix(&["--".to_owned()]).unwrap_or(words).split_first()?;
    let format = unescape(format);
    let mut values = values.iter();
    let mut printed = String::new();
    // The format is used again until the values run out.
    loop {
        let left = values.len();
        let mut letters = format.chars();
        while let Some(letter) = letters.next() {
            match (letter == '%').then(|| letters.find(|c| c.is_alphabetic() || *c == '%')) {
                None => printed.push(letter),
                Some(Some('%') | None) => printed.push('%'),
                Some(Some('b')) => printed.extend(values.next().map(|value| unescape(value))),
                Some(Some(_)) => printed.extend(values.next().cloned()),
            }
        }
        if values.len() == 0 || values.len() == left || printed.len() > 1 << 20 {
            return Some(printed);
        }
    }
}

/// Resolves the backslash escapes that matter to lines and quotes, and keeps the rest.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()) {
            None | Some(None) => plain.push(letter),
            Some(Some('n')) => plain.push('\n'),
            Some(Some('t')) => plain.push('\t'),
            Some(Some(quoted @ ('\\' | '\'' | '"'))) => plain.push(quoted),
            Some(Some(other)) => plain.extend(['\\', other]),
        }
    }
    plain
}
