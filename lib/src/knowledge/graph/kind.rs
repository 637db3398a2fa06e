//! What a file's path tells: its language, whether it is a test, and of what. Hooks use this, so it names no grammar.

use serde::Serialize;

use super::paths;

const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "spec", "specs", "e2e"];
const FIXTURE_FOLDERS: [&str; 5] = ["testdata", "fixtures", "__fixtures__", "__mocks__", "benches"];
/// Files that stand for their folder.
const FOLDER_STEMS: [&str; 4] = ["index", "mod", "__init__", "tests"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Rust,
    Python,
    TypeScript,
    JavaScript,
    Go,
}

impl Kind {
    pub fn of(path: &str) -> Option<Self> {
        Some(match paths::name(path).rsplit_once('.')?.1 {
            "rs" => Kind::Rust,
            "py" | "pyi" => Kind::Python,
            "ts" | "tsx" | "mts" | "cts" => Kind::TypeScript,
            "js" | "jsx" | "mjs" | "cjs" => Kind::JavaScript,
            "go" => Kind::Go,
            _ => return None,
        })
    }

    /// The same for languages that import each other.
    pub fn family(self) -> Self {
        if self == Kind::JavaScript { Kind::TypeScript } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Source,
    Test,
    /// A fixture, helper or type declaration: neither a test, nor in need of one.
    Support,
}

impl Role {
    /// `holds_tests`: the file defines test cases, which in Rust any source file may.
    pub fn of(path: &str, holds_tests: bool) -> Self {
        let is_in = |names: &[&str]| paths::folder(path).split('/').any(|folder| names.contains(&folder));
        let name = paths::name(path);
        // In Rust and Go, `test_util` is a helper unless the language's own sign says otherwise.
        let (is_named_so, is_placed_so) = match Kind::of(path) {
            Some(Kind::Go) => (name.ends_with("_test.go"), false),
            Some(Kind::Rust) => (holds_tests && is_named_as_test(name), is_in(&TEST_FOLDERS)),
            _ => (is_named_as_test(name), is_in(&TEST_FOLDERS)),
        };
        if is_named_so || (is_placed_so && holds_tests) {
            Role::Test
        } else if is_placed_so
            || is_in(&FIXTURE_FOLDERS)
            || name == "conftest.py"
            || [".d.ts", ".d.mts", ".d.cts", ".pyi"].iter().any(|ending| name.ends_with(ending))
        {
            Role::Support
        } else {
            Role::Source
        }
    }
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn without_test_mark(stem: &str) -> Option<&str> {
    let endings = ["_test", "_tests", ".test", ".spec", "-test", "-spec", ".test-d", ".cy"];
    stem.strip_prefix("test_").or_else(|| endings.iter().find_map(|ending| stem.strip_suffix(ending)))
}

fn is_named_as_test(name: &str) -> bool {
    ["test", "tests"].contains(&stem(name)) || without_test_mark(stem(name)).is_some()
}

/// What a file and its test have in common: `cart` for `cart.py`, `test_cart.py`, `Cart.spec.ts` and `cart/index.ts`.
pub fn subject(path: &str) -> String {
    let stem = stem(paths::name(path));
    let mut subject = without_test_mark(stem).unwrap_or(stem);
    if FOLDER_STEMS.contains(&subject) || subject == "test" {
        let mut folders = paths::folder(path).rsplit('/');
        subject = folders.find(|folder| !TEST_FOLDERS.contains(folder) && *folder != "src").unwrap_or_default();
    }
    subject.to_lowercase().replace(['_', '-'], "")
}

/// A file that says how imports resolve.
pub fn is_manifest(path: &str) -> bool {
    let names = [
        "Cargo.toml",
        "go.mod",
        "package.json",
        "pnpm-workspace.yaml",
        "lerna.json",
        "tsconfig.json",
        "jsconfig.json",
        "pyproject.toml",
        "setup.cfg",
    ];
    names.contains(&paths::name(path))
}
