//! Cuts a passage into tokens, and tells flags, paths and code from words by their shape.

use crate::base::text::is_han;
use crate::language::compile::vocabulary::{Unit, is_listed};
use crate::language::lex::{self, fold};
use crate::language::spelling::respelt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Plain,
    Han,
    Number,
    /// `--force`, or a variable such as `CI=1`.
    Flag,
    Path,
    Code,
    /// A phrase in quotation marks.
    Quote,
    /// Ends a clause.
    Pause,
    /// Ends a sentence.
    Stop,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub text: String,
    pub shape: Shape,
    /// Written in backticks or quotation marks.
    pub marked: bool,
}

impl Token {
    fn bare(text: impl Into<String>, shape: Shape) -> Token {
        Token { text: text.into(), shape, marked: false }
    }

    pub fn is_break(&self) -> bool {
        matches!(self.shape, Shape::Pause | Shape::Stop)
    }

    pub fn units(&self) -> Vec<Unit> {
        // The end of a sentence is not the operand of `git add .`.
        let folded = if self.shape == Shape::Stop { "。".to_owned() } else { fold(&self.text) };
        let is_type = |part: &str| is_listed("commit types", part.trim_end_matches(':'));
        let folded =
            if folded.contains('/') && folded.split('/').all(is_type) { "feat/fix".to_owned() } else { folded };
        let words = folded.split_whitespace().flat_map(|word| {
            let hyphenated = !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || c == '-');
            word.split(move |c| hyphenated && c == '-').filter(|part| !part.is_empty())
        });
        let unit = |word| Unit { forms: forms(word), ends_token: false, is_break: self.is_break() };
        let mut units: Vec<Unit> = words.map(unit).collect();
        let last = units.pop().unwrap_or_else(|| unit("."));
        units.push(Unit { ends_token: true, ..last });
        units
    }
}

/// A word, then each stem that it may be an inflection of.
fn forms(word: &str) -> Vec<String> {
    if !word.bytes().all(|b| b.is_ascii_alphabetic()) {
        let mut forms = vec![word.to_owned()];
        let bare = word.trim_end_matches(';').trim_end_matches("(...)").trim_end_matches("()");
        forms.extend([bare, bare.trim_end_matches(['!', ':', '('])].map(str::to_owned));
        forms.extend(word.strip_suffix('s').filter(|stem| stem.contains('.')).map(str::to_owned));
        forms.dedup();
        return forms;
    }
    lex::forms(word).map(|(stem, ending)| [stem, ending].concat()).collect()
}

pub fn tokenise(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if let Some((inner, whole)) = enclosed(rest) {
            let shape = if first == '`' { shape_of(inner) } else { Shape::Quote };
            tokens.push(Token { text: inner.to_owned(), shape, marked: true });
            length = whole;
        } else if is_han(first) {
            tokens.push(Token::bare(first, Shape::Han));
        } else if let Some(token) = wide_punctuation(first) {
            tokens.push(token);
        } else if !ends_chunk(first) {
            length = rest.find(ends_chunk).unwrap_or(rest.len());
            push_chunk(&rest[..length], &mut tokens);
        }
        rest = &rest[length..];
    }
    super::idiom::rejoin(&mut tokens);
    if text.contains(|c: char| c.is_lowercase() || is_han(c)) { join_instructions(tokens) } else { tokens }
}

/// Reads `DROP TABLE` as code, although its words are English.
fn join_instructions(tokens: Vec<Token>) -> Vec<Token> {
    let is_instruction = |token: &Token| !token.marked && is_listed("instructions", &token.text);
    let runs = tokens.chunk_by(|a, b| is_instruction(a) && is_instruction(b));
    let join = |run: &[Token]| {
        let text = run.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ");
        if is_instruction(&run[0]) { Token { text, shape: Shape::Code, marked: true } } else { run[0].clone() }
    };
    runs.map(join).collect()
}

/// The inside and the full length of the code span or quotation that the text opens with.
fn enclosed(text: &str) -> Option<(&str, usize)> {
    let open = text.chars().next()?;
    if open == '[' {
        let end = text.find(']').filter(|&end| {
            end > 1
                && end < 30
                && !text[end + 1..].trim_start_matches('.').starts_with(|c: char| c == '/' || c.is_ascii_alphanumeric())
        })?;
        return Some((&text[..=end], end + 1));
    }
    let close = "`\"'”’」»".chars().nth("`\"'“‘「«".chars().position(|c| c == open)?)?;
    let body = &text[open.len_utf8()..];
    let is_apostrophe = |at: usize| {
        matches!(close, '\'' | '’') && body[at + close.len_utf8()..].starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let (end, _) = body.match_indices(close).find(|&(at, _)| !is_apostrophe(at))?;
    let inner = body[..end].trim();
    // What npm passes on to a script.
    let inner = inner.strip_prefix("-- ").filter(|flags| flags.starts_with('-')).unwrap_or(inner);
    (!inner.is_empty() && !inner.contains('\n')).then_some((inner, open.len_utf8() + end + close.len_utf8()))
}

fn wide_punctuation(c: char) -> Option<Token> {
    match c {
        '\n' | '。' | '！' | '？' | '…' => Some(Token::bare(".", Shape::Stop)),
        '、' => Some(Token::bare("or", Shape::Plain)),
        '，' => Some(Token::bare(",", Shape::Pause)),
        '：' => Some(Token::bare(":", Shape::Pause)),
        '；' | '—' | '–' | '（' | '）' => Some(Token::bare(";", Shape::Pause)),
        _ => None,
    }
}

fn ends_chunk(c: char) -> bool {
    c.is_whitespace() || c.is_control() || is_han(c) || wide_punctuation(c).is_some() || "`“”「」«»¿¡".contains(c)
}

/// Splits the punctuation off a run of characters, but not what belongs to it, as in `./...` or `unwrap()`.
fn push_chunk(chunk: &str, tokens: &mut Vec<Token>) {
    if let Some(inner) = chunk.strip_prefix('(') {
        tokens.push(Token::bare("(", Shape::Pause));
        let mut inside = tokenise(inner.trim_start_matches('('));
        return tokens.append(&mut inside);
    }
    let is_label = chunk.len() > 2 && chunk.starts_with(char::is_uppercase) && chunk.ends_with(':');
    if is_label && tokens.last().is_some_and(|last| matches!(last.text.as_str(), "a" | "an" | "with")) {
        return tokens.push(Token { text: chunk.to_owned(), shape: Shape::Quote, marked: true });
    }
    // Kotlin's operator, where a noun is expected, and not an outcry.
    let expects_noun = |last: &Token| is_listed("before operators", &fold(&last.text));
    if let Some(rest) = chunk.strip_prefix("!!").filter(|rest| matches!(*rest, "" | "," | "."))
        && tokens.last().is_some_and(expects_noun)
    {
        tokens.push(Token { text: "!!".to_owned(), shape: Shape::Code, marked: true });
        return tokens.append(&mut tokenise(rest));
    }
    let follows_word = tokens.last().is_some_and(|last| !last.marked && is_listed("dot operands", &last.text));
    let mut core = chunk;
    let mut trailing = Vec::new();
    while let Some(last) = core.chars().next_back() {
        let belongs = match last {
            '.' => core.ends_with("/...") || (core == "." && follows_word) || is_listed("abbreviations", core),
            ')' => core.contains('(') && core.matches('(').count() >= core.matches(')').count(),
            '!' => is_listed("macros", core),
            _ => !",;:?\"".contains(last),
        };
        if belongs {
            break;
        }
        trailing.push(Token::bare(last, if ".!?".contains(last) { Shape::Stop } else { Shape::Pause }));
        core = &core[..core.len() - 1];
    }
    let emphasised = core.strip_prefix("**").filter(|_| !core.contains('/'));
    let core = emphasised.unwrap_or(core);
    let core = core.strip_suffix("**").filter(|inner| !inner.contains('/')).unwrap_or(core);
    let core = respelt(core);
    match core {
        "" => {}
        "--" if tokens.last().is_some_and(|last| is_listed("double dash", &last.text)) => {
            tokens.push(Token::bare(core, Shape::Code))
        }
        "-" | "--" | "->" | "=>" | "→" => tokens.push(Token::bare(";", Shape::Pause)),
        "/" => tokens.push(Token::bare("or", Shape::Plain)),
        _ if is_choice(core) => {
            let parts = core.split('/').flat_map(|part| ["or", part]).skip(1);
            tokens.extend(parts.map(|part| Token::bare(part, shape_of(part))));
        }
        _ => match core.split_once('-').filter(|(count, _)| count.parse::<u32>().is_ok()) {
            Some((count, unit)) if unit.starts_with(char::is_alphabetic) => {
                tokens.extend([Token::bare(count, Shape::Number), Token::bare(unit, Shape::Plain)]);
            }
            _ => tokens.push(Token::bare(core, shape_of(core))),
        },
    }
    tokens.extend(trailing.into_iter().rev());
}

/// True for `npm/yarn` and `-v/--volumes`, where the slash means "or".
fn is_choice(text: &str) -> bool {
    let is_option = |part: &str| {
        let lower = part.to_lowercase();
        ["programs", "branches", "choices", "libraries"].iter().any(|list| is_listed(list, &lower))
            || part.starts_with('-')
            || (part.contains(['.', '(', '!', '@']) && shape_of(part) == Shape::Code)
    };
    text.contains('/') && text.split('/').all(is_option)
}

pub fn shape_of(text: &str) -> Shape {
    let is_variable = |name: &str| name.len() > 1 && name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    let is_flag =
        text.starts_with('-') && text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphanumeric());
    // Routes have brackets in their folders: `app/[id]/page.tsx`.
    let marks = if text.contains("/[") || text.contains("/(") { "<>=!:;\"'|#" } else { "()[]<>=!:;\"'|$#" };
    let has_code_marks = text.contains(|c: char| c.is_whitespace() || marks.contains(c));
    // `fmt.Print*` stands for functions, not for files.
    let is_call_family =
        text.ends_with('*') && text.rsplit_once('.').is_some_and(|(_, name)| name.starts_with(char::is_uppercase));
    if is_flag || (text.split_once('=').is_some_and(|(name, _)| is_variable(name)) && !text.contains(' ')) {
        Shape::Flag
    } else if is_listed("file names", text) {
        Shape::Path
    } else if text.split_once('/').is_some_and(|(address, _)| address.parse::<std::net::IpAddr>().is_ok()) {
        Shape::Code
    } else if text.parse::<u32>().is_ok() {
        Shape::Number
    } else if text.chars().all(|c| c.is_alphanumeric() || "-'’".contains(c)) {
        Shape::Plain
    } else if !has_code_marks
        && !text.starts_with('@')
        && (text.contains('/')
            || text.starts_with('.')
            || (text.contains('*') && text.len() > 1 && !is_call_family)
            || has_extension(text))
    {
        Shape::Path
    } else if !text.contains(|c: char| c.is_ascii() || c.is_alphanumeric()) {
        // An emoji stands for itself.
        Shape::Quote
    } else {
        Shape::Code
    }
}

pub(super) fn has_inner_capital(text: &str) -> bool {
    text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}

/// The text ends as the name of a file does, and so names no folder.
pub fn has_extension(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, ending)| is_listed("extensions", ending))
}
