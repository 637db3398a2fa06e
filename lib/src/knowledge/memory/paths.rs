//! The paths that a note affects: a file, a folder or a glob, from the project's root.

use std::path::Path;

use crate::base::{text, wildcard};

const WILDCARDS: [char; 3] = ['*', '?', '{'];

/// As it is stored: with slashes, from the root, and with no slash at its end. The root itself is `**`.
pub fn normalised(pattern: &str, root: &Path) -> String {
    let inside = Path::new(pattern.trim()).strip_prefix(root).map_or(pattern.trim().into(), Path::to_string_lossy);
    let slashed = inside.replace('\\', "/");
    let plain = slashed.trim_start_matches("./").trim_end_matches('/');
    if plain.is_empty() || plain == "." { "**".to_owned() } else { plain.to_owned() }
}

/// The part before any wildcard.
pub fn fixed_part(pattern: &str) -> &str {
    match pattern.find(WILDCARDS) {
        Some(at) => pattern[..at].rsplit_once('/').map_or("", |(folder, _)| folder),
        None => pattern,
    }
}

/// What a note with this pattern is indexed under.
pub(super) fn term(pattern: &str) -> String {
    format!("f_{:x}", text::stable_hash(fixed_part(pattern).as_bytes()))
}

/// The terms of every pattern that could cover this path.
pub(super) fn terms_above(path: &str) -> Vec<String> {
    let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.chain(["", path]).map(term).collect()
}

pub fn covers(pattern: &str, path: &str) -> bool {
    let is_inside = path.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    is_inside || (pattern.contains(WILDCARDS) && wildcard::matches(pattern, path))
}

pub fn overlap(some: &[String], others: &[String]) -> bool {
    some.iter().any(|one| others.iter().any(|other| covers(one, other) || covers(other, one)))
}

/// The project's files and folders that a text names.
pub fn named_in(text: &str, root: &Path) -> Vec<String> {
    let words = text
        .split(|c: char| c.is_whitespace() || "`'\"(),;:，。".contains(c))
        .map(|it| it.trim_end_matches(['.', '?']));
    let paths =
        words.filter(|word| word.len() > 2 && word.contains(['/', '.'])).take(50).map(|it| normalised(it, root));
    paths.filter(|path| !path.starts_with('/') && !path.contains("..") && root.join(path).exists()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_covers_a_path_is_indexed_above_it() {
        let path = "src/app/[id]/page.ts";
        for pattern in ["./src/", "/shop/src/app", "src/**/*.ts", "*.ts", ".", path] {
            let pattern = normalised(pattern, Path::new("/shop"));
            assert!(covers(&pattern, path) && terms_above(path).contains(&term(&pattern)), "{pattern}");
        }
        assert!(!covers("src/ap", path) && !covers("src/*.rs", path));
    }
}
