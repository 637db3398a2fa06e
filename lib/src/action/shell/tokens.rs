//! Splits a script into words and operators, and follows its blocks as it goes.
//!
//! The grammar recurses at each block and backtracks in a few, so it is only shown those that were counted here.
//! Forms that it misreads are handed to it in another spelling with the same commands.

use std::sync::Arc;

use brush_parser::{SourcePosition, SourceSpan, Token};

use super::pieces::{self, is_name};
use super::syntax::Unreadable;

pub const MAX_TOKENS: usize = 100_000;
/// Of blocks, and of substitutions.
pub const MAX_NESTING: usize = 16;
/// The grammar tries each level twice before it gives up on a mistake.
pub const MAX_CASE_NESTING: usize = 5;

/// Longest first.
const OPERATORS: [&str; 24] = [
    ";;&", "&>>", "<<<", "<<-", "&&", "||", ";;", ";&", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|", "\n", ";", "&",
    "|", "(", ")", "<", ">",
];
/// What the grammar would take for the start of a block, or pass over on its way to one.
const OPENERS: [&str; 11] = ["{", "if", "while", "until", "for", "case", "[[", "coproc", "function", "time", "!"];

pub fn of(script: &str) -> Result<Vec<Token>, Unreadable> {
    let mut reader = Reader::new(script, 0);
    reader.read()?;
    Ok(reader.tokens)
}

/// What follows the `)` of a substitution, given what follows its `$(`.
pub fn after_substitution(text: &str, depth: usize) -> Result<&str, Unreadable> {
    let mut reader = Reader::new(text, depth);
    reader.read()?;
    Ok(reader.rest)
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Subshell,
    /// `<(…)`, after which the command goes on.
    Process,
    Array,
    Case,
    /// Closed by this word.
    Until(&'static str),
}

/// What the next word is.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Command,
    Argument,
    /// Of a function, or a loop's variable.
    Name,
    CaseSubject,
    CaseIn,
    Pattern,
}

struct Heredoc {
    /// The token that its body goes into.
    at: usize,
    delimiter: String,
    strips_tabs: bool,
}

struct Reader<'a> {
    rest: &'a str,
    /// The substitutions around it.
    depth: usize,
    tokens: Vec<Token>,
    blocks: Vec<Block>,
    expected: Expected,
    /// Their bodies start on the next line.
    heredocs: Vec<Heredoc>,
    /// The grammar looks at positions only to see whether two tokens touch, and two with this one do not.
    apart: SourceSpan,
}

impl<'a> Reader<'a> {
    fn new(rest: &'a str, depth: usize) -> Self {
        let position = |index| Arc::new(SourcePosition { index, line: 1, column: 1 });
        let apart = SourceSpan { start: position(0), end: position(1) };
        Self { rest, depth, tokens: vec![], blocks: vec![], expected: Expected::Command, heredocs: vec![], apart }
    }

    fn read(&mut self) -> Result<(), Unreadable> {
        while self.tokens.len() <= MAX_TOKENS {
            self.skip_blanks();
            if self.rest.is_empty() {
                return if self.depth == 0 && self.blocks.is_empty() { Ok(()) } else { Err(Unreadable::Unclosed) };
            }
            match self.take_operator() {
                Some(")") if self.blocks.is_empty() => {
                    return if self.depth > 0 && self.heredocs.is_empty() { Ok(()) } else { Err(Unreadable::Invalid) };
                }
                Some(operator) => self.read_operator(operator)?,
                None => self.read_word()?,
            }
        }
        Err(Unreadable::TooManyTokens)
    }

    /// Comments and continued lines too.
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        while let Some(next_line) = self.rest.strip_prefix("\\\n") {
            self.rest = next_line.trim_start_matches([' ', '\t']);
        }
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn take_operator(&mut self) -> Option<&'static str> {
        let may_be_one = self.rest.starts_with(['\n', ';', '&', '|', '(', ')', '<', '>']);
        let operator = OPERATORS.into_iter().find(|operator| may_be_one && self.rest.starts_with(operator))?;
        self.rest = &self.rest[operator.len()..];
        Some(operator)
    }

    fn take_word(&mut self) -> Result<&'a str, Unreadable> {
        let after = pieces::after_word(self.rest, self.depth)?;
        let word = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        Ok(word.trim_end_matches("\\\n"))
    }

    fn push_word(&mut self, word: impl Into<String>) {
        self.tokens.push(Token::Word(word.into(), self.apart.clone()));
    }

    fn push_operators(&mut self, operators: &[&str]) {
        self.tokens.extend(operators.iter().map(|operator| Token::Operator((*operator).into(), self.apart.clone())));
    }

    fn follows(&self, operators: &[&str]) -> bool {
        matches!(self.tokens.last(), Some(Token::Operator(last, _)) if operators.contains(&last.as_str()))
    }

    fn open(&mut self, block: Block) -> Result<(), Unreadable> {
        self.blocks.push(block);
        let cases = self.blocks.iter().filter(|block| **block == Block::Case).count();
        if self.blocks.len() > MAX_NESTING || cases > MAX_CASE_NESTING { Err(Unreadable::TooDeep) } else { Ok(()) }
    }

    fn close(&mut self, block: Block) -> Result<(), Unreadable> {
        if self.blocks.pop() == Some(block) { Ok(()) } else { Err(Unreadable::Invalid) }
    }

    fn read_operator(&mut self, operator: &'static str) -> Result<(), Unreadable> {
        use Expected::*;
        self.expected = match (operator, self.expected) {
            ("<<" | "<<-", _) => return self.open_heredoc(operator),
            ("\n", expected) => {
                self.read_heredocs();
                let goes_on = matches!(expected, CaseIn | Pattern) || self.blocks.last() == Some(&Block::Array);
                if goes_on { expected } else { Command }
            }
            ("(", Pattern) if self.follows(&["("]) => return Err(Unreadable::Invalid),
            ("(" | "|", Pattern) | (";;" | ";&" | ";;&", _) => Pattern,
            (")", Pattern) => Command,
            ("(", Command | Name)
                if let Some((sum, rest)) = self.rest.strip_prefix('(').and_then(pieces::arithmetic) =>
            {
                self.rest = rest;
                self.push_test(sum);
                return Ok(());
            }
            ("(", _) => self.open_bracket()?,
            (")", _) => match self.blocks.pop() {
                Some(Block::Subshell) => Command,
                Some(Block::Process | Block::Array) => Argument,
                _ => return Err(Unreadable::Invalid),
            },
            _ if operator.contains(['<', '>']) => Argument,
            _ => Command,
        };
        self.push_operators(&[operator]);
        Ok(())
    }

    fn open_bracket(&mut self) -> Result<Expected, Unreadable> {
        if matches!(self.tokens.last(), Some(Token::Word(name, _)) if name.ends_with('=')) {
            return self.open(Block::Array).map(|()| Expected::Argument);
        }
        self.open(if self.follows(&["<", ">"]) { Block::Process } else { Block::Subshell })?;
        self.part_brackets();
        Ok(Expected::Command)
    }

    /// To the grammar `( (` is `((`.
    fn part_brackets(&mut self) {
        if self.follows(&["("]) {
            self.push_operators(&["\n"]);
        }
    }

    /// Only the substitutions in `((…))` and `[[…]]` matter, so either is handed on as a sum of one word.
    fn push_test(&mut self, words: &str) {
        self.part_brackets();
        self.push_operators(&["(", "("]);
        self.push_word(words);
        self.push_operators(if self.expected == Expected::Name { &[";", ";", ")", ")"] } else { &[")", ")"] });
        self.expected = Expected::Command;
    }

    fn read_test(&mut self) -> Result<(), Unreadable> {
        let mut words = String::from("[[");
        loop {
            self.skip_blanks();
            match self.take_operator() {
                Some("\n") => continue,
                // In place of the operator, so that the test is not taken for a simpler one.
                Some(_) => words.push_str(" , ,"),
                None => {}
            }
            match self.take_word()? {
                "]]" => break,
                _ if self.rest.is_empty() => return Err(Unreadable::Unclosed),
                word => words.extend([" ", word]),
            }
        }
        self.push_test(&words);
        Ok(())
    }

    fn read_word(&mut self) -> Result<(), Unreadable> {
        use Expected::*;
        let word = self.take_word()?;
        let expected = match (self.expected, word) {
            (Command, "[[") => return self.read_test(),
            (Command, "!")
                if !self.follows(&["|", "|&", "!"]) && !self.rest.trim_start_matches(' ').starts_with(['\n', ';']) =>
            {
                Command
            }
            (Command, "!" | "time" | "coproc") if self.skip_prefix(word) => return Ok(()),
            (Command, "do") => self.open_body("done")?,
            (Command, "{") if self.is_arithmetic_loop() => self.open_body("}")?,
            (Command, "{") => self.open(Block::Until("}")).map(|()| Command)?,
            (Command, "if") => self.open(Block::Until("fi")).map(|()| Command)?,
            (Command, "while" | "until") => self.open(Block::Until("do")).map(|()| Command)?,
            (Command, "for" | "select") => self.open(Block::Until("do")).map(|()| Name)?,
            (Command, "case") => self.open(Block::Case).map(|()| CaseSubject)?,
            (Command, "function") => Name,
            (Command, "then" | "elif" | "else") => Command,
            (Command, "}" | "fi" | "done") => match self.blocks.pop() {
                Some(Block::Until(closer)) if closer == word => Command,
                _ => return Err(Unreadable::Invalid),
            },
            (Command | Pattern, "esac") if !self.follows(&["(", "|"]) => return self.close_case(),
            (CaseIn, "in") => Pattern,
            _ => {
                self.push_plain(word);
                return Ok(());
            }
        };
        self.expected = expected;
        self.push_word(if word == "select" { "for" } else { word });
        Ok(())
    }

    fn open_body(&mut self, closer: &'static str) -> Result<Expected, Unreadable> {
        self.close(Block::Until("do"))?;
        self.open(Block::Until(closer)).map(|()| Expected::Command)
    }

    fn is_arithmetic_loop(&self) -> bool {
        let last_four = self.tokens.iter().rev().take(4).map(Token::to_str);
        last_four.eq([")", ")", ";", ";"])
    }

    /// Passes over a keyword that makes no difference to what is run. After a pipe, `time` is the program.
    fn skip_prefix(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        if keyword == "time" && (self.follows(&["|", "|&"]) || self.rest.starts_with("-f")) {
            return false;
        }
        let after_name = self.rest.trim_start_matches(is_name).trim_start_matches(' ');
        self.rest = match keyword {
            "time" => self.rest.strip_prefix("-p ").unwrap_or(self.rest),
            "coproc" if after_name.starts_with(['{', '(']) => after_name,
            _ => self.rest,
        };
        true
    }

    fn close_case(&mut self) -> Result<(), Unreadable> {
        // Without it the last item is parsed twice.
        if self.expected == Expected::Command {
            self.push_operators(&[";;"]);
        }
        self.push_word("esac");
        // A redirection that does nothing, so that `esac)` is not taken for one more pattern.
        self.push_operators(&["<&"]);
        self.push_word("0");
        self.expected = Expected::Command;
        self.close(Block::Case)
    }

    /// A word that is no keyword. Empty quotes keep the grammar from taking it for one, or from parsing an index,
    /// which it does in exponential time.
    fn push_plain(&mut self, word: &str) {
        let (name, after_name) = word.split_at(word.find(|c| !is_name(c)).unwrap_or(word.len()));
        let index = after_name.strip_prefix('[').filter(|_| !name.is_empty());
        let has_hard_index = index.is_some_and(|index| !index.trim_start_matches(is_name).starts_with(']'));
        if has_hard_index && self.expected == Expected::Command && word.contains("]=") {
            self.push_word(format!("{name}+={after_name}"));
        } else if has_hard_index || OPENERS.contains(&word) {
            self.push_word(format!("''{word}"));
        } else if self.rest.starts_with(['<', '>']) && word.parse::<u8>().is_ok() {
            let touching = SourceSpan { start: self.apart.start.clone(), end: self.apart.start.clone() };
            self.tokens.push(Token::Word(word.to_owned(), touching));
        } else {
            self.push_word(word);
        }
        self.expected = match self.expected {
            Expected::Name => Expected::Command,
            Expected::CaseSubject => Expected::CaseIn,
            Expected::Pattern => Expected::Pattern,
            _ => Expected::Argument,
        };
    }

    fn open_heredoc(&mut self, operator: &'static str) -> Result<(), Unreadable> {
        self.skip_blanks();
        let tag = self.take_word()?;
        if tag.is_empty() {
            return Err(Unreadable::Invalid);
        }
        self.push_operators(&[operator]);
        let delimiter = tag.replace(['\'', '"', '\\'], "");
        self.heredocs.push(Heredoc { at: self.tokens.len() + 1, delimiter, strips_tabs: operator == "<<-" });
        [tag, "", tag].into_iter().for_each(|word| self.push_word(word));
        self.expected = Expected::Argument;
        Ok(())
    }

    /// As in bash, a body that is never closed goes on to the end, and in a substitution `EOF)` closes one.
    fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let mut body = String::new();
            while !self.rest.is_empty() {
                let text = if heredoc.strips_tabs { self.rest.trim_start_matches('\t') } else { self.rest };
                let closes =
                    |end: &&str| end.is_empty() || end.starts_with('\n') || (self.depth > 0 && end.starts_with(')'));
                if let Some(end) = text.strip_prefix(&heredoc.delimiter).filter(closes) {
                    self.rest = end.strip_prefix('\n').unwrap_or(end);
                    break;
                }
                let (line, rest) = text.split_at(text.find('\n').map_or(text.len(), |end| end + 1));
                body.push_str(line);
                self.rest = rest;
            }
            self.tokens[heredoc.at] = Token::Word(body, self.apart.clone());
        }
    }
}
