//! Expands words as far as the line itself tells, and reads the commands substituted into them.

use brush_parser::word::{Parameter, ParameterExpr, TildeExpr, WordPiece, WordPieceWithSource};

use super::syntax::Pieces;
use super::{Input, Shell, output};
use crate::action::world::with_slashes;
use crate::action::{UNKNOWN, UNKNOWN_WORDS};

/// Past this size a value counts as unknown, so that `a=$a$a` over and over cannot fill memory.
const MAX_VALUE_BYTES: usize = 1 << 20;

impl Shell<'_> {
    /// A word in a command, which may become several.
    pub(super) fn expand_words(&mut self, word: &str) -> Vec<String> {
        if let Some(words) = brace_alternatives(word) {
            return words;
        }
        let text = self.expand(word);
        let is_bare_expansion = word.starts_with(['$', '`']) && !word.contains(['"', '\'']);
        match text.strip_prefix(UNKNOWN) {
            // `"$@"` and `"${flags[@]}"` are many words in spite of their quotes.
            Some("") if is_bare_expansion || word.contains('@') => vec![UNKNOWN_WORDS.to_owned()],
            _ if is_bare_expansion => text.split_whitespace().map(str::to_owned).collect(),
            _ => vec![text],
        }
    }

    /// A word that stays one.
    pub(super) fn expand(&mut self, word: &str) -> String {
        if !word.contains(['$', '`', '\'', '"', '\\', '~']) {
            return word.to_owned();
        }
        let parsed = Pieces::of_word(word);
        parsed.map_or_else(|| UNKNOWN.to_string(), |parsed| self.join(&parsed, &parsed.pieces, false))
    }

    pub(super) fn expand_heredoc(&mut self, body: &str) -> String {
        let parsed = body.contains(['$', '`', '\\']).then(|| Pieces::of_heredoc(body)).flatten();
        parsed.map_or_else(|| body.to_owned(), |parsed| self.join(&parsed, &parsed.pieces, true))
    }

    fn join(&mut self, word: &Pieces, pieces: &[WordPieceWithSource], quoted: bool) -> String {
        let mut text = String::new();
        for piece in pieces {
            match self.piece(word, &piece.piece, quoted).filter(|part| text.len() + part.len() <= MAX_VALUE_BYTES) {
                Some(part) => text.push_str(&part),
                None => text.push(UNKNOWN),
            }
        }
        text
    }

    fn piece(&mut self, word: &Pieces, piece: &WordPiece, quoted: bool) -> Option<String> {
        match piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => Some(word.restore(text)),
            WordPiece::AnsiCQuotedText(text) => Some(output::unescape(text)),
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                Some(self.join(word, inner, true))
            }
            WordPiece::EscapeSequence(escape) => Some(match escape.get(1..)? {
                "\n" => String::new(),
                escaped if quoted && !["$", "`", "\"", "\\"].contains(&escaped) => escape.clone(),
                escaped => escaped.to_owned(),
            }),
            WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
            WordPiece::ParameterExpansion(ParameterExpr::Parameter { parameter: Parameter::Named(name), .. }) => {
                self.variable(name)
            }
            WordPiece::ParameterExpansion(
                ParameterExpr::UseDefaultValues { parameter, default_value: Some(inner), .. }
                | ParameterExpr::AssignDefaultValues { parameter, default_value: Some(inner), .. },
            ) => {
                // A default that is spelled out is most likely what will be used.
                let default = self.in_subshell(|shell| Some(shell.expand(inner))).filter(|text| !text.is_empty());
                if let Parameter::Named(name) = parameter { self.variable(name).or(default) } else { default }
            }
            WordPiece::ArithmeticExpression(expression) => self.read_for_commands(&expression.value),
            WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                let printed = self.in_subshell(|shell| shell.run_script(&word.restore(script), &Input::default()))?;
                Some(printed.trim_end_matches('\n').to_owned())
            }
            WordPiece::TildeExpansion(_) | WordPiece::ParameterExpansion(_) => None,
        }
    }

    /// For text whose value stays unknown, though it may hold a substitution.
    pub(super) fn read_for_commands(&mut self, text: &str) -> Option<String> {
        self.in_subshell(|shell| Some(shell.expand_heredoc(text)));
        None
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.state.variables.get(name).cloned().or_else(|| match name {
            "HOME" => self.scene.home.as_deref().map(with_slashes),
            "PWD" => self.state.folder.as_deref().map(with_slashes),
            _ => None,
        })
    }
}

/// `src/{a,b}.rs`, in a word with no quoting.
fn brace_alternatives(word: &str) -> Option<Vec<String>> {
    let (before, rest) = word.split_once('{')?;
    let (inside, after) = rest.split_once('}')?;
    let plain = inside.contains(',') && !word.contains(['$', '`', '\'', '"', '\\', '~']) && !inside.contains('{');
    plain.then(|| inside.split(',').take(64).map(|item| format!("{before}{item}{after}")).collect())
}
