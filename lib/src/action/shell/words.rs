//! Expands words as far as the line itself tells, and reads the commands substituted into them.

use super::pieces::{self, Piece};
use super::{Input, Shell, budget, output};
use crate::action::world::with_slashes;
use crate::action::{MAX_PATH_BYTES, UNKNOWN, UNKNOWN_WORDS};

/// Past this size a value counts as unknown, so that `a=$a$a` over and over cannot fill memory.
const MAX_VALUE_BYTES: usize = 1 << 20;

impl Shell<'_> {
    /// A word in a command, which may become several.
    pub(super) fn expand_words(&mut self, word: &str) -> Vec<String> {
        if let Some(words) = brace_alternatives(word) {
            return self.spend(budget::of_words(&words)).map_or_else(|| vec![UNKNOWN_WORDS.to_owned()], |()| words);
        }
        let parameters = self.state.script.as_ref().and_then(|script| script.parameters.as_ref());
        if let Some(all) = parameters.filter(|_| ["\"$@\"", "\"${@}\""].contains(&word)) {
            let words = all[1..].to_vec();
            return self.spend(budget::of_words(&words)).map_or_else(Vec::new, |()| words);
        }
        let text = self.expand(word);
        let is_bare_expansion = word.starts_with(['$', '`']) && !word.contains(['"', '\'']);
        match text.strip_prefix(UNKNOWN) {
            // `"$@"` and `"${flags[@]}"` are many words in spite of their quotes.
            Some("") if is_bare_expansion || word.contains('@') => vec![UNKNOWN_WORDS.to_owned()],
            _ if is_bare_expansion => self.split(&text),
            _ => vec![text],
        }
    }

    /// The words of an unquoted value.
    pub(super) fn split(&mut self, text: &str) -> Vec<String> {
        let words = text.split_whitespace().map_while(|word| self.spend(word.len()).map(|()| word.to_owned()));
        words.collect()
    }

    /// A word that stays one.
    pub(super) fn expand(&mut self, word: &str) -> String {
        if self.spend(word.len()).is_none() {
            return UNKNOWN.to_string();
        }
        if !word.contains(['$', '`', '\'', '"', '\\', '~']) {
            return word.to_owned();
        }
        pieces::of_word(word).map_or_else(|_| UNKNOWN.to_string(), |pieces| self.join(&pieces))
    }

    pub(super) fn expand_heredoc(&mut self, body: &str) -> String {
        if self.spend(body.len()).is_none() {
            return UNKNOWN.to_string();
        }
        pieces::of_heredoc(body).map_or_else(|_| body.to_owned(), |pieces| self.join(&pieces))
    }

    fn join(&mut self, pieces: &[Piece]) -> String {
        let mut text = String::new();
        for piece in pieces {
            let part = if self.budget.is_spent() { None } else { self.piece(piece) };
            match part.filter(|part| self.spend(part.len()).is_some() && text.len() + part.len() <= MAX_VALUE_BYTES) {
                Some(part) => text.push_str(&part),
                None => text.push(UNKNOWN),
            }
        }
        text
    }

    fn piece(&mut self, piece: &Piece) -> Option<String> {
        match *piece {
            Piece::Text(text) => Some(text.to_owned()),
            Piece::Escaped(text) => Some(output::unescape(text)),
            Piece::Variable { name, default } => {
                // A default that is spelled out is most likely what will be used.
                let default = default.and_then(|word| self.in_subshell(|shell| Some(shell.expand(word))));
                let default = default.filter(|text| !text.is_empty());
                self.variable(name).filter(|value| !value.is_empty() || default.is_none()).or(default)
            }
            Piece::Script(script) => self.substitute(script),
            Piece::Backquoted(script) => self.substitute(&script.replace("\\`", "`")),
            Piece::Opaque(text) => self.read_for_commands(text),
        }
    }

    fn substitute(&mut self, script: &str) -> Option<String> {
        let printed = self.in_subshell(|shell| shell.run_script(script, &Input::default()))?;
        Some(printed.trim_end_matches('\n').to_owned())
    }

    /// For text whose value stays unknown, though it may hold a substitution.
    pub(super) fn read_for_commands(&mut self, text: &str) -> Option<String> {
        if text.contains(['(', '`']) {
            self.in_subshell(|shell| Some(shell.expand(text)));
        }
        None
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.state.variables.get(name).map(|value| value.to_string()).or_else(|| match name {
            "HOME" => self.scene.home.as_deref().map(with_slashes),
            "PWD" => self.state.folder.as_deref().map(with_slashes),
            _ => self.parameter(name),
        })
    }
}

/// `src/{a,b}.rs`, in a word with no quoting.
fn brace_alternatives(word: &str) -> Option<Vec<String>> {
    let (before, rest) = word.split_once('{')?;
    let (inside, after) = rest.split_once('}')?;
    let plain = inside.contains(',') && !word.contains(['$', '`', '\'', '"', '\\', '~']) && !inside.contains('{');
    (plain && word.len() <= MAX_PATH_BYTES)
        .then(|| inside.split(',').take(64).map(|item| format!("{before}{item}{after}")).collect())
}
