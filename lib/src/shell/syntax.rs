//! Calls `brush-parser` within limits that keep it from overflowing the stack or stalling.

use brush_parser::word::{self, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, ast};

const MAX_LINE_BYTES: usize = 1 << 20;
/// The parser recurses at each of these. Quotes can hide how deeply they nest, so their number is what is limited.
const MAX_OPENERS: usize = 2000;
const STACK_BYTES: usize = MAX_OPENERS * (32 << 10);
/// The grammar backtracks, so its time multiplies with each level of these.
const MAX_GROUP_DEPTH: usize = 16;
const MAX_EXPANSION_DEPTH: usize = 8;
const HEREDOC_MARK: char = '\u{e000}';

/// Runs `read` with stack enough for this script. Only the pages that are used take memory.
pub fn with_room_for<T>(script: &str, read: impl FnOnce() -> T) -> T {
    if script.len() < 400 { read() } else { stacker::maybe_grow(STACK_BYTES, STACK_BYTES * 2, read) }
}

pub fn program(script: &str) -> Result<ast::Program, String> {
    if script.len() > MAX_LINE_BYTES {
        return Err("the command is longer than 1 MB".to_owned());
    }
    if script.as_bytes().windows(2).filter(|pair| matches!(*pair, b"$(" | b"${" | b"$[")).count() > MAX_OPENERS {
        return Err(format!("it has more than {MAX_OPENERS} substitutions"));
    }
    let options = ParserOptions::default();
    // The parser's own message may quote the command, and with it a secret.
    let tokens = brush_parser::uncached_tokenize_str(&format!("{script}\n"), &options.tokenizer_options())
        .map_err(|_| "a quote, bracket or heredoc is not closed")?;
    let opens =
        |token: &&Token| ["!", "&&", "||", "(", "{", "coproc", "if", "while", "until"].contains(&token.to_str());
    if tokens.iter().filter(opens).count() > MAX_OPENERS {
        return Err(format!("it has more than {MAX_OPENERS} blocks and conditions"));
    }
    if group_depth(&tokens) > MAX_GROUP_DEPTH {
        return Err(format!("blocks are nested more than {MAX_GROUP_DEPTH} deep"));
    }
    brush_parser::parse_tokens(&tokens, &options).map_err(|_| "it is not valid shell".to_owned())
}

/// How deeply these brackets nest, quoted or not.
pub fn nesting(text: &str, openers: &[u8], closers: &[u8]) -> usize {
    deepest(text.bytes().map(|byte| isize::from(openers.contains(&byte)) - isize::from(closers.contains(&byte))))
}

fn group_depth(tokens: &[Token]) -> usize {
    let mut starts_command = true;
    deepest(tokens.iter().map(|token| {
        let change = match token.to_str() {
            "(" => 1,
            ")" => -1,
            "{" | "if" | "case" | "while" | "until" | "for" if starts_command => 1,
            "}" | "fi" | "esac" | "done" if starts_command => -1,
            _ => 0,
        };
        starts_command =
            matches!(token, Token::Operator(..)) || change == 1 || ["then", "else", "do"].contains(&token.to_str());
        change
    }))
}

fn deepest(changes: impl Iterator<Item = isize>) -> usize {
    let depths = changes.scan(0usize, |depth, change| {
        *depth = depth.saturating_add_signed(change);
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// A word's pieces, with the heredoc bodies inside its substitutions held aside.
pub struct Pieces {
    pub pieces: Vec<WordPieceWithSource>,
    bodies: Vec<String>,
}

impl Pieces {
    pub fn of_word(text: &str) -> Option<Self> {
        let (masked, bodies) = lift_heredocs(text);
        let pieces = shallow(&masked).then(|| word::parse(&masked, &ParserOptions::default()).ok())??;
        Some(Self { pieces, bodies })
    }

    pub fn of_heredoc(text: &str) -> Option<Self> {
        let pieces = shallow(text).then(|| word::parse_heredoc(text, &ParserOptions::default()).ok())??;
        Some(Self { pieces, bodies: Vec::new() })
    }

    /// A piece's text with the bodies put back.
    pub fn restore(&self, text: &str) -> String {
        if self.bodies.is_empty() {
            return text.to_owned();
        }
        let body = |part: &str| self.bodies.get(part.parse::<usize>().ok()?).cloned();
        let part = |(at, part): (usize, &str)| body(part).filter(|_| at % 2 == 1).unwrap_or_else(|| part.to_owned());
        text.split(HEREDOC_MARK).enumerate().map(part).collect()
    }
}

fn shallow(text: &str) -> bool {
    let mut open = Vec::new();
    let mut previous = 0;
    for byte in text.bytes() {
        match byte {
            b'(' | b'{' if previous == b'$' || !open.is_empty() => open.push(byte),
            b')' | b'}' => drop(open.pop()),
            _ => {}
        }
        if open.len() > MAX_EXPANSION_DEPTH {
            return false;
        }
        previous = byte;
    }
    true
}

/// The word parser knows nothing of heredocs, so a stray quote or bracket in the body of the usual
/// `"$(cat <<'EOF' … EOF)"` would derail it.
fn lift_heredocs(word: &str) -> (String, Vec<String>) {
    let (mut masked, mut bodies) = (String::new(), Vec::new());
    let mut lines = word.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        masked.push_str(line);
        let Some(delimiter) = heredoc_delimiter(line).filter(|_| masked.contains("$(")) else { continue };
        let closes = |line: &&str| {
            line.trim_start_matches('\t').strip_prefix(delimiter).is_some_and(|rest| rest.starts_with(['\n', ')']))
        };
        if lines.clone().any(|line| closes(&line)) {
            let body: String = std::iter::from_fn(|| lines.next_if(|line| !closes(line))).collect();
            masked.push_str(&format!("{HEREDOC_MARK}{}{HEREDOC_MARK}", bodies.len()));
            bodies.push(body);
        } else {
            masked.extend(lines.by_ref());
        }
    }
    (masked, bodies)
}

fn heredoc_delimiter(line: &str) -> Option<&str> {
    let after = line.split_once("<<")?.1.trim_start_matches('-').trim_start().trim_start_matches(['\'', '"', '\\']);
    after.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next().filter(|name| !name.is_empty())
}
