//! Finds the lines that the user wrote, as opposed to the host's text and whatever was pasted.

use std::sync::LazyLock;

use crate::base::table::{Section, Table};

const FOREIGN: Table = Table(include_str!("../../../data/notice/foreign.txt"));

/// How many bytes of prose are read at each end of a message. People type around a paste, not inside it.
const END_BUDGET: usize = 12_000;
/// What follows one of these is the user's own message, and no other command's.
const SKILL_NAMES: [&str; 3] = ["/tellonce:tellonce", "/tellonce", "$tellonce"];

struct Markers {
    tags: Vec<&'static str>,
    whole_message_tags: Vec<&'static str>,
    openings: Vec<&'static str>,
    path_verbs: Vec<&'static str>,
    line_starts: Vec<&'static str>,
    log_words: Vec<&'static str>,
}

static MARKERS: LazyLock<Markers> = LazyLock::new(|| {
    let list = |section: &str, key| Section::list(FOREIGN.section(section).unwrap_or_default(), key).collect();
    Markers {
        tags: list("host", "tag"),
        whole_message_tags: list("host", "whole-message-tag"),
        openings: list("host", "opening"),
        path_verbs: list("host", "after-a-path"),
        line_starts: list("paste", "line-start"),
        log_words: list("paste", "log-word"),
    }
});

/// The message without the host's tagged blocks, or `None` when it is not the user's at all.
pub fn own_text(prompt: &str) -> Option<String> {
    let rest = SKILL_NAMES.iter().find_map(|name| prompt.strip_prefix(name)?.strip_prefix(char::is_whitespace));
    let pieces = outside_host_tags(rest.or(addressed_to_us(prompt)).unwrap_or(prompt))?;
    match pieces.iter().map(|piece| piece.trim_start()).find(|piece| !piece.is_empty()) {
        None if pieces.len() > 1 => None,
        Some(text) if MARKERS.openings.iter().any(|opening| text.starts_with(opening)) => None,
        _ => Some(pieces.join("\n")),
    }
}

/// "tellonce: never run make". What we write ourselves opens so too, and never with an order.
fn addressed_to_us(prompt: &str) -> Option<&str> {
    let rest = prompt.strip_prefix("tellonce:").or(prompt.strip_prefix("Tellonce:"))?.trim();
    let opening = rest.split([' ', ',']).next()?.to_lowercase();
    (!rest.contains('\n') && ["never", "always", "use", "don't", "remember", "forget", "from"].contains(&&*opening))
        .then_some(rest)
}

/// The lines of a message, without their bullets, if nothing in it looks pasted or is given to a command.
pub fn typed_only(message: &str) -> Option<Vec<&str>> {
    let written = || message.lines().filter(|line| !line.trim().is_empty()).count();
    Some(lines(message)).filter(|lines| lines.len() == written() && !is_slash_command(message))
}

/// The lines that do not look pasted, without their bullets.
pub fn lines(message: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut closer: Option<&str> = None;
    let (mut follows_paste, mut follows_prompt) = (false, false);
    let mut raws = message.lines().peekable();
    while let Some(raw) = raws.next() {
        let text = raw.trim();
        // What a command printed can read like an order. The user's own words come last, or after a blank line.
        follows_prompt = !text.is_empty() && (follows_prompt || text.starts_with("$ "));
        let is_printed = follows_prompt && raws.peek().is_some_and(|next| !next.trim().is_empty());
        let (unbulleted, is_item) = without_bullet(text);
        let is_indented = raw.starts_with([' ', '\t']) && follows_paste || raw.starts_with("    ") && !is_item;
        if let Some(mark) = closer {
            closer = closer.filter(|_| !text.contains(mark));
        } else if let Some((before, mark)) = opens_block(text) {
            lines.extend(Some(before).filter(|before| !before.is_empty()));
            (closer, follows_paste) = (Some(mark), true);
        } else if !text.is_empty() {
            follows_paste = text.len() > END_BUDGET || is_indented || is_printed || is_pasted(unbulleted);
            lines.extend((!follows_paste).then_some(unbulleted));
        }
    }
    both_ends(lines)
}

/// The stretches of `message` around the host's tagged blocks; `None` if a tag claims the whole message.
fn outside_host_tags(message: &str) -> Option<Vec<&str>> {
    let mut pieces = Vec::new();
    let (mut piece_start, mut at) = (0, 0);
    while let Some(offset) = message[at..].find('<') {
        let open = at + offset;
        at = open + 1;
        let rest = &message[at..];
        let name = &rest[..rest.find(|c: char| !c.is_ascii_alphabetic() && c != '-' && c != '_').unwrap_or(rest.len())];
        if name.is_empty() || message[..open].ends_with('`') {
            continue;
        }
        if MARKERS.whole_message_tags.contains(&name) {
            return None;
        }
        if MARKERS.tags.contains(&name) {
            pieces.push(&message[piece_start..open]);
            // An unclosed block runs to the end.
            let closing = format!("</{name}>");
            at = rest.find(&closing).map_or(message.len(), |close| at + close + closing.len());
            piece_start = at;
        }
    }
    pieces.push(&message[piece_start..]);
    Some(pieces)
}

/// True for `/review now`, false for `/tmp/x is full` and `/dist is generated`.
fn is_slash_command(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let name = words.next().and_then(|word| word.strip_prefix('/')).unwrap_or_default();
    !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ':'))
        && !words.next().is_some_and(|word| MARKERS.path_verbs.contains(&word))
}

/// For a line that opens a code fence or a quotation of several lines: the text before it and its closing mark.
fn opens_block(text: &str) -> Option<(&str, &'static str)> {
    let fence = ["```", "~~~", "\"\"\""].into_iter().find(|mark| text.matches(mark).count() % 2 == 1);
    if let Some(mark) = fence {
        return Some((text.split(mark).next().unwrap_or_default(), mark));
    }
    let quotes = [("\"", "\""), ("“", "”")];
    let (_, closer) =
        quotes.into_iter().find(|(open, close)| text.strip_prefix(open).is_some_and(|r| !r.contains(close)))?;
    Some(("", closer))
}

fn without_bullet(text: &str) -> (&str, bool) {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] = match text.len() - after_number.len() {
        0 => &["- [ ] ", "- ", "* ", "• "],
        1 | 2 => &[". ", ") ", "、", "）"],
        _ => &[],
    };
    marks
        .iter()
        .find_map(|mark| after_number.strip_prefix(mark))
        .map_or((text, false), |rest| (rest.trim_start(), true))
}

/// Whether a line looks like a quotation, a log or source code.
fn is_pasted(text: &str) -> bool {
    let starts_with = |mark: &str| text.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
    let head = &text[..text.floor_char_boundary(60)];
    let first_word = head.split_whitespace().next().unwrap_or_default();
    let is_timestamp = first_word.starts_with(|c: char| c.is_ascii_digit() || c == '[')
        && first_word.bytes().filter(u8::is_ascii_digit).count() >= 6;
    // `TypeError:`, `TS2322:`, `src/app.py:12:5:`, `12:5  error`.
    let is_diagnostic = first_word.strip_suffix(':').is_some_and(is_diagnostic_label)
        || first_word.split(':').skip(1).any(|part| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit()));
    // `warning CA2007:`, `error TS2322:`.
    let is_coded = ["warning ", "error "].into_iter().any(starts_with)
        && head.split(' ').nth(1).is_some_and(|code| code.ends_with(':') && code.contains(char::is_numeric));
    let is_prose =
        |word: &&str| word.len() > 1 && word.chars().all(char::is_alphabetic) && !MARKERS.log_words.contains(word);
    let mut labels = head.split([' ', '[', ']', ':']).take_while(|word| !is_prose(word));
    let has_log_word = labels.any(|word| MARKERS.log_words.contains(&word));
    let is_code = text.ends_with(['{', '}']) && !text.contains('`') && text.split(' ').count() < 8
        || text.ends_with(");")
            && !(text.starts_with(char::is_uppercase)
                && text.split(' ').take_while(|word| word.chars().all(char::is_alphabetic)).count() >= 4);
    is_timestamp
        || is_diagnostic
        || is_coded
        || has_log_word
        || is_code
        || MARKERS.line_starts.iter().any(|mark| starts_with(mark))
}

fn is_diagnostic_label(label: &str) -> bool {
    let names_fault =
        ["Error", "Exception", "Warning"].iter().any(|end| label.len() > end.len() && label.ends_with(end));
    label.is_ascii() && (names_fault || label.contains(|c: char| c.is_ascii_digit()))
}

fn both_ends(mut lines: Vec<&str>) -> Vec<&str> {
    fn fitting<'a>(lines: impl Iterator<Item = &'a &'a str>) -> usize {
        let mut bytes = 0;
        let fits = |line: &&&str| {
            bytes += line.len() + 1;
            bytes <= END_BUDGET + 1
        };
        lines.take_while(fits).count()
    }
    let (head_end, tail_start) = (fitting(lines.iter()), lines.len() - fitting(lines.iter().rev()));
    if head_end < tail_start {
        lines.drain(head_end..tail_start);
    }
    lines
}
