//! The graph's paths: relative to the work tree, with `/` on every platform. The root is the empty path.

use std::path::Path;

pub fn relative(root: &Path, path: &Path) -> Option<String> {
    let parts: Option<Vec<&str>> = path.strip_prefix(root).ok()?.iter().map(|part| part.to_str()).collect();
    Some(parts?.join("/"))
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders around a path, nearest first, down to the root.
pub fn folders_around(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

/// Follows a path as a source file spells it. `None` if it leads out of the work tree.
pub fn follow(folder: &str, path: &str) -> Option<String> {
    if path.starts_with('/') || path.contains(':') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// What is left of `path` below `folder`, if it lies there or is that folder.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// How many folders one must leave and enter to get from one file to the other.
pub fn distance(one: &str, other: &str) -> usize {
    let parts = |path| folder(path).split('/').filter(|part: &&str| !part.is_empty());
    let shared = parts(one).zip(parts(other)).take_while(|(left, right)| left == right).count();
    parts(one).count() + parts(other).count() - 2 * shared
}
