//! An updated graph equals a fresh one, and an update does no more than it must.

use std::fs;
use std::process::Command;
use std::time::UNIX_EPOCH;

use fastrand::Rng;
use rusqlite::Connection;

use super::Sample;
use crate::knowledge::graph::update::{self, Work};
use crate::knowledge::graph::{Graph, WorkTree};

/// Few enough that most imports find a file, and that files often hide each other.
const NAMES: [&str; 3] = ["a", "b", "c"];
const FOLDERS: [&str; 4] = ["", "src/", "src/a/", "b/"];

fn pick<'a>(random: &mut Rng, options: &[&'a str]) -> &'a str {
    options[random.usize(..options.len())]
}

fn source_path(random: &mut Rng, ending: &str) -> String {
    let special = match ending {
        "py" => ["__init__", "test_a"],
        "rs" => ["lib", "mod"],
        "go" => ["a_test", "main"],
        _ => ["index", "a.test"],
    };
    format!("{}{}.{ending}", pick(random, &FOLDERS), pick(random, &[&NAMES[..], &special].concat()))
}

fn source_text(random: &mut Rng, ending: &str) -> String {
    let lines: &[&str] = match ending {
        "py" => &["import X", "from . import X", "from X import Y", "from ..X import Y", "def X(): Y()"],
        "rs" => {
            &["mod X;", "pub mod X;", "use crate::X::Y;", "use super::X;", "use shop::X;", "#[test] fn X() { Y() }"]
        }
        "go" => {
            &["import \"shop/X\"", "import \"shop/src\"", "import \"shop\"", "func FX() { FY() }", "//go:build ignore"]
        }
        _ => &["import './X';", "import '../X.js';", "import '@/X';", "import 'X';", "export function X() { Y() }"],
    };
    let mut line = || pick(random, lines).replace('X', pick(random, &NAMES)).replace('Y', pick(random, &NAMES)) + "\n";
    let text: String = (0..4).map(|_| line()).collect();
    match random.u8(..20) {
        0 => "\0\0\0".to_owned(),
        1 => "))) (((".to_owned(),
        _ => text,
    }
}

fn change_manifest(sample: &Sample, random: &mut Rng) {
    let (path, texts) = [
        ("tsconfig.json", [r#"{"extends": "./base.json"}"#, r#"{"compilerOptions": {"baseUrl": "src"}}"#]),
        (
            "base.json",
            [r#"{"compilerOptions": {"paths": {"@/*": ["src/*"]}}}"#, r#"{"compilerOptions": {"baseUrl": "b"}}"#],
        ),
        ("package.json", [r#"{"workspaces": ["b"]}"#, "{}"]),
        ("b/package.json", [r#"{"name": "a", "main": "c.js"}"#, r#"{"name": "c"}"#]),
        ("go.mod", ["module shop", "module other"]),
        ("Cargo.toml", ["[package]\nname = 'shop'", "[package]\nname = 'shop'\n[lib]\npath = 'a.rs'"]),
        ("b/pyproject.toml", ["", "[project]"]),
        (".gitignore", ["src/a/", ""]),
    ][random.usize(..8)];
    if random.u8(..4) == 0 {
        let _ = fs::remove_file(sample.tree.root.join(path));
    } else {
        sample.put(path, pick(random, &texts));
    }
}

fn git(sample: &Sample, arguments: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().envs(crate::base::environment::Environment::current().var("PATH").map(|path| ("PATH", path)));
    git.current_dir(&sample.tree.root).args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    let output = git.args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {output:?}");
}

fn commit(sample: &Sample) {
    git(sample, &["add", "--all", "--force"]);
    git(sample, &["commit", "--quiet", "--allow-empty", "--message", "work"]);
}

fn change(sample: &Sample, random: &mut Rng, endings: &[&str]) {
    let (root, ending) = (&sample.tree.root, pick(random, endings));
    let path = source_path(random, ending);
    match random.u8(..16) {
        0..=6 => sample.put(&path, source_text(random, ending)),
        7 | 8 => drop(fs::remove_file(root.join(path))),
        9 | 10 => drop(fs::rename(root.join(path), root.join(source_path(random, ending)))),
        11 => drop(fs::rename(root.join(pick(random, &FOLDERS[1..])), root.join(pick(random, &["b", "c", "src/a"])))),
        12..=14 => change_manifest(sample, random),
        _ if sample.tree.has_git => {
            commit(sample);
            git(sample, &["switch", "--quiet", pick(random, &["one", "two"])]);
        }
        _ => {}
    }
}

#[test]
fn after_any_changes_the_graph_equals_a_fresh_one() {
    let mixes: [&[&str]; 5] = [&["py"], &["rs"], &["ts", "js"], &["go"], &["py", "rs", "ts", "js", "go"]];
    for seed in 0..10 {
        let (mut random, mut sample, endings) = (Rng::with_seed(seed), Sample::new(&[]), mixes[seed as usize % 5]);
        if seed < 5 {
            git(&sample, &["init", "--quiet", "--initial-branch", "one"]);
            commit(&sample);
            git(&sample, &["branch", "two"]);
            sample.tree = WorkTree::at(&sample.tree.root, "shop");
        }
        sample.put("go.mod", "module shop");
        let mut edges = 0;
        for step in 0..80 {
            (0..random.usize(1..4)).for_each(|_| change(&sample, &mut random, endings));
            edges += assert_equals_fresh(&sample, &format!("seed {seed}, step {step}"));
        }
        assert!(edges > 40, "seed {seed} tested little: {edges} edges");
    }
}

/// Returns the number of edges.
fn assert_equals_fresh(sample: &Sample, when: &str) -> usize {
    let fresh = Connection::open_in_memory().unwrap();
    update::update(&fresh, &sample.tree, UNIX_EPOCH.into()).unwrap();
    let expected = Graph::of(&fresh, &sample.tree).unwrap().unwrap().entries().unwrap();
    assert_eq!(sample.graph().entries().unwrap(), expected, "{when}");
    assert!(update::is_current(&sample.db, &sample.tree).unwrap(), "{when}");
    expected.iter().map(|entry| entry.imports.len()).sum()
}

#[test]
fn only_what_changed_is_read_again() {
    let sample = Sample::new(&[("a.py", "import b, d"), ("b.py", ""), ("c.py", "")]);
    assert_eq!(sample.update(), Work { parsed: 3, removed: 0, resolved: 3 });
    assert_eq!(sample.update(), Work::default());
    sample.put("b.py", "import c");
    assert!(!update::is_current(&sample.db, &sample.tree).unwrap());
    assert_eq!(sample.update(), Work { parsed: 1, removed: 0, resolved: 1 });
    fs::rename(sample.tree.root.join("c.py"), sample.tree.root.join("d.py")).unwrap();
    assert_eq!(sample.update(), Work { parsed: 1, removed: 1, resolved: 3 });
    assert_eq!(sample.entry("a.py").imports, ["b.py", "d.py"]);
}

#[test]
fn an_update_that_was_cut_short_is_completed_even_if_the_files_are_put_back() {
    let sample = Sample::new(&[("a.py", "import b"), ("b.py", "")]);
    sample.update();
    fs::remove_file(sample.tree.root.join("b.py")).unwrap();
    let fail = "CREATE TRIGGER cut BEFORE UPDATE OF extras ON graph_trees BEGIN SELECT raise(FAIL, 'cut'); END";
    sample.db.execute_batch(fail).unwrap();
    assert!(update::update(&sample.db, &sample.tree, UNIX_EPOCH.into()).is_err());
    sample.db.execute_batch("DROP TRIGGER cut").unwrap();
    sample.put("b.py", "");
    assert_equals_fresh(&sample, "after the cut");
}

#[test]
fn tables_of_another_version_are_rebuilt() {
    let sample = Sample::new(&[("a.py", "import b"), ("b.py", "")]);
    sample.update();
    sample.db.execute_batch("UPDATE graph_version SET version = 0; ALTER TABLE graph_files DROP COLUMN lines").unwrap();
    assert!(Graph::of(&sample.db, &sample.tree).unwrap().is_none());
    assert_eq!(sample.entry("b.py").importers, ["a.py"]);
}
