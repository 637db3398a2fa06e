//! The folders of `lib/src` and `lib/cli/src` are layers, and imports point one way. `docs/architecture.md` shows the same list.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tellonce_core::base::host::Host;

/// Lowest first. Each folder, with the folders that it may use.
const LAYERS: [(&str, &str); 20] = [
    ("base", ""),
    ("action", "base"),
    ("rules", "base action"),
    ("hosts", "base action"),
    ("store", "base action rules hosts"),
    ("context", "base action rules store"),
    ("runner", "base action hosts store context"),
    ("verdict", "base action rules hosts store context runner"),
    ("language", "base action rules"),
    ("habits", "base action rules language"),
    ("knowledge", "base action rules hosts language store"),
    ("rulebook", "base action rules hosts store context language habits knowledge"),
    ("proof", "base action rules hosts store context runner verdict language rulebook"),
    ("judge", "base action rules hosts store context language rulebook proof"),
    ("upkeep", "base action rules store context knowledge rulebook"),
    ("hooks", ALL_BELOW),
    ("properties", ALL_BELOW),
    ("exchange", "base action rules hosts store context language rulebook proof judge"),
    ("install", "base action rules hosts store context knowledge rulebook judge hooks exchange"),
    ("commands", ALL_BELOW),
];
const ALL_BELOW: &str = "*";

/// They take values and return values.
const PURE: [&str; 4] = ["action", "rules", "language", "habits"];
const IMPURE: [&str; 6] = ["std::fs", "std::env", "std::process", "base::files", "Utc::now", "Local::now"];
/// A crate that is large or does a job that is done once, and the places that may name it.
const CONFINED: [(&str, &str); 6] = [
    ("rust_stemmers", "language/lex"),
    ("unicode_normalization", "language/lex"),
    ("rusqlite", "knowledge hosts/opencode"),
    ("tree_sitter", "knowledge/graph/languages commands/matching"),
    ("ast_grep", "commands/matching"),
    ("rmcp", "commands"),
];

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// What is wrong with one line of a file, whose path starts below a `src`.
fn faults(file: &str, line: &str) -> Vec<String> {
    let folder = file.split('/').next().unwrap();
    let Some(place) = LAYERS.iter().position(|(name, _)| *name == folder) else { return vec!["in no layer".into()] };
    let may_use = |other: &str| match LAYERS[place].1 {
        ALL_BELOW => LAYERS[..place].iter().any(|(name, _)| *name == other),
        listed => listed.split(' ').any(|name| name == other),
    };
    let to_root = "super::".repeat(file.matches('/').count() + usize::from(!file.ends_with("/mod.rs")));
    let line = line.replace(&to_root, "crate::");
    let used = line.split("crate::").skip(1).map(|rest| rest.split([':', ';', ' ', ')']).next().unwrap());
    let forbidden = used.filter(|other| *other != folder && !may_use(other));
    let impure = IMPURE.into_iter().filter(|_| PURE.contains(&folder));
    let confined = CONFINED
        .into_iter()
        .filter(|(_, homes)| !homes.split(' ').any(|home| file.starts_with(home)))
        .map(|(name, _)| name);
    // The Python tool knew three hosts, the demo is scripted, and each property is tried on one.
    let may_know_hosts =
        ["hosts/", "exchange/import/python/", "commands/demo", "properties/"].iter().any(|it| file.starts_with(it));
    static VARIANTS: LazyLock<Vec<String>> = LazyLock::new(|| Host::ALL.map(|host| format!("Host::{host:?}")).into());
    let hosts = VARIANTS.iter().map(String::as_str).filter(|_| !may_know_hosts);
    let named = impure.chain(confined).chain(hosts).filter(|name| line.contains(name));
    forbidden.chain(named).map(|name| format!("`{folder}` may not use `{name}`")).collect()
}

#[test]
fn imports_point_one_way() {
    let (roots, mut found) = (["lib/src", "lib/cli/src"].map(|root| checkout().join(root)), Vec::new());
    let paths: Vec<PathBuf> = roots.iter().flat_map(|root| files_under(root)).collect();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == "rs")) {
        let file = roots.iter().find_map(|root| path.strip_prefix(root).ok()?.to_str()).unwrap().replace('\\', "/");
        if file == "lib.rs" || file.contains("/tests") {
            continue;
        }
        let text = fs::read_to_string(path).unwrap();
        let code = text.lines().enumerate().take_while(|(_, line)| *line != "mod tests {");
        for (at, line) in code.filter(|(_, line)| !line.trim_start().starts_with("//")) {
            found.extend(faults(&file, line).iter().map(|fault| format!("{file}:{}: {fault}", at + 1)));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_layer_lists_only_those_below_it() {
    for (place, (name, listed)) in LAYERS.iter().enumerate().filter(|(_, (_, listed))| *listed != ALL_BELOW) {
        let is_below = |other| LAYERS[..place].iter().any(|(below, _)| *below == other);
        assert!(listed.split_whitespace().all(is_below), "{name}");
    }
}

#[test]
fn each_kind_of_fault_is_found() {
    let cases = [
        ("store/log.rs", "use crate::hooks::Call;", "`store` may not use `hooks`"),
        ("store/mod.rs", "use super::hooks::Call;", "`store` may not use `hooks`"),
        ("hooks/tool.rs", "crate::commands::finish()", "`hooks` may not use `commands`"),
        ("rules/rule.rs", "use std::fs;", "`rules` may not use `std::fs`"),
        ("store/log.rs", "use rusqlite::Connection;", "`store` may not use `rusqlite`"),
        ("install/mod.rs", "host == Host::Codex", "`install` may not use `Host::Codex`"),
        ("loose.rs", "", "in no layer"),
    ];
    for (file, line, fault) in cases {
        assert_eq!(faults(file, line), [fault]);
    }
}

#[test]
fn the_manual_shows_these_layers() {
    let page = fs::read_to_string(checkout().join("docs/architecture.md")).unwrap();
    let shown = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/` |")).map(|(name, _)| name);
    assert_eq!(shown.collect::<Vec<_>>(), LAYERS.map(|(name, _)| name));
}
