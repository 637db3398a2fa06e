//! Glob matching on `globset`, with short cuts for the plain shapes, as compiling a glob costs a regex.

use std::cell::RefCell;

use fnv::FnvHashMap;
use globset::{GlobBuilder, GlobMatcher};

const MAX_ALTERNATIVES: usize = 256;
/// Past these `globset` panics, as it takes its regex for valid.
const MAX_BYTES: usize = 4096;
const MAX_GROUPS: usize = 32;

thread_local! {
    static COMPILED: RefCell<FnvHashMap<(String, bool), Option<GlobMatcher>>> = RefCell::default();
}

/// Matches a word, in which `*` covers any character.
pub fn matches(pattern: &str, text: &str) -> bool {
    matches_as(pattern, text, false)
}

/// As a shell matches a file's name, where only a dot matches a leading dot.
pub fn matches_in_shell(pattern: &str, name: &str) -> bool {
    matches(pattern, name) && (pattern.starts_with('.') || !name.starts_with('.'))
}

/// Matches a path, in which `*` stays within a folder.
pub fn matches_path(pattern: &str, path: &str) -> bool {
    matches_as(pattern, path, true)
}

pub fn is_plain(pattern: &str) -> bool {
    !pattern.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b'{' | b'\\'))
}

/// What is wrong with a pattern, if anything.
pub fn fault(pattern: &str) -> Option<String> {
    if is_too_large(pattern) {
        return Some(format!("it is over {} KB long, or has over {MAX_GROUPS} groups in braces", MAX_BYTES >> 10));
    }
    GlobBuilder::new(pattern).backslash_escape(true).build().err().map(|error| error.kind().to_string())
}

fn is_too_large(pattern: &str) -> bool {
    !is_plain(pattern) && (pattern.len() > MAX_BYTES || pattern.matches('{').count() > MAX_GROUPS)
}

/// The patterns that `a{b,c}` stands for.
pub fn alternatives(pattern: &str) -> Vec<String> {
    if pattern.len() > MAX_BYTES || !pattern.as_bytes().contains(&b'}') {
        return vec![pattern.to_owned()];
    }
    let mut done = Vec::new();
    let mut waiting = vec![pattern.to_owned()];
    while let Some(next) = waiting.pop() {
        let group = next.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after)));
        match group.filter(|_| !next.contains(['[', '\\']) && done.len() + waiting.len() < MAX_ALTERNATIVES) {
            Some(((before, inside), after)) => {
                waiting.extend(inside.rsplit(',').map(|item| format!("{before}{item}{after}")));
            }
            None => done.push(next),
        }
    }
    done
}

fn matches_as(pattern: &str, text: &str, is_path: bool) -> bool {
    if pattern == text || is_plain(pattern) {
        return pattern == text;
    }
    alternatives(pattern).iter().any(|pattern| match pattern.split_once('*') {
        _ if is_plain(pattern) => pattern == text,
        Some((start, end)) if is_plain(start) && is_plain(end) => {
            let middle = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            middle.is_some_and(|middle| !(is_path && middle.contains('/')))
        }
        _ => has_plain_parts(pattern, text) && compiled_matches(pattern, text, is_path),
    })
}

/// A cheap test that most texts fail.
fn has_plain_parts(pattern: &str, text: &str) -> bool {
    pattern.contains(['[', '{', '\\']) || pattern.split(['*', '?', '/']).all(|part| text.contains(part))
}

fn compiled_matches(pattern: &str, text: &str, is_path: bool) -> bool {
    if is_too_large(pattern) {
        return false;
    }
    let compile = || {
        let glob = GlobBuilder::new(pattern).literal_separator(is_path).backslash_escape(true).build();
        glob.ok().map(|glob| glob.compile_matcher())
    };
    COMPILED.with_borrow_mut(|compiled| {
        compiled.entry((pattern.to_owned(), is_path)).or_insert_with(compile).as_ref().is_some_and(|m| m.is_match(text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_agree_with_globset() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut pick = |parts: &[&str]| (0..random.usize(1..5)).map(|_| parts[random.usize(..parts.len())]).collect();
        for round in 0..1500 {
            let pattern: String = pick(&["a", "b.", "/", "*a", "{a,b}", "?", "/**/", "[ab]"]);
            let text: String = pick(&["a", "b", ".", "/a"]);
            let is_path = round % 2 == 0;
            let expected = compiled_matches(&pattern, &text, is_path);
            assert_eq!(matches_as(&pattern, &text, is_path), expected, "{pattern} on {text}");
        }
    }
}
