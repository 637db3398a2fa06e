//! Puts back together what people write in several tokens but mean as one thing.

use super::token::{Shape, Token, has_inner_capital};
use crate::language::compile::vocabulary::is_listed;
use crate::language::lex::fold;

/// In tokens. A longer run after "stop saying" describes what is said, and does not quote it.
const LONGEST_BARE_QUOTE: usize = 4;

pub fn rejoin(tokens: &mut Vec<Token>) {
    let mut at = 0;
    while at + 1 < tokens.len() {
        let rest = &tokens[at..];
        if opens_comment(rest) || is_directive(rest) {
            merge(tokens, at..at + 2, Shape::Code);
        } else if is_setting(rest) {
            let text = format!("{}: {}", rest[0].text, rest[2].text);
            tokens.splice(at..at + 3, [Token { text, shape: Shape::Code, marked: true }]);
        } else if is_possessed_subcommand(rest) {
            tokens.remove(at + 1);
        } else if let Some(length) = bare_quote(&tokens[..at], rest) {
            merge(tokens, at..at + length, Shape::Quote);
        }
        at += 1;
    }
}

fn merge(tokens: &mut Vec<Token>, range: std::ops::Range<usize>, shape: Shape) {
    let text = tokens[range.clone()].iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ");
    tokens.splice(range, [Token { text, shape, marked: true }]);
}

/// `// Arrange`.
fn opens_comment(tokens: &[Token]) -> bool {
    tokens[0].text == "//" && !tokens[0].marked && tokens[1].text.starts_with(|c: char| c.is_ascii_uppercase())
}

/// `#SBATCH --time`.
fn is_directive(tokens: &[Token]) -> bool {
    tokens[0].text.starts_with('#')
        && tokens[0].shape == Shape::Code
        && !tokens[0].marked
        && tokens[1].shape == Shape::Flag
}

/// `rejectUnauthorized: false`.
fn is_setting(tokens: &[Token]) -> bool {
    let [key, colon, value, ..] = tokens else { return false };
    let is_key = has_inner_capital(&key.text) || key.text.contains(['_', '-']);
    is_key && !key.marked && colon.text == ":" && matches!(value.text.as_str(), "true" | "false")
}

/// `redis-cli 的 flushall`.
fn is_possessed_subcommand(tokens: &[Token]) -> bool {
    let [program, link, subcommand, ..] = tokens else { return false };
    is_listed("programs", &program.text) && link.text == "的" && is_listed("subcommands", &subcommand.text)
}

/// How many tokens "stop saying good catch" quotes without quotation marks.
fn bare_quote(before: &[Token], rest: &[Token]) -> Option<usize> {
    let [.., negation, verb] = before else { return None };
    let is_introduced = is_listed("quoting verbs", &fold(&verb.text)) && is_listed("bans", &fold(&negation.text));
    let length = rest.iter().take_while(|token| !token.is_break() && !is_listed("quote ends", &token.text)).count();
    let is_quotable = |token: &Token| {
        token.shape == Shape::Plain && !token.marked && !is_listed("reported speech", &fold(&token.text))
    };
    (is_introduced && (2..=LONGEST_BARE_QUOTE).contains(&length) && rest[..length].iter().all(is_quotable))
        .then_some(length)
}
