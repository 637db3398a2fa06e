//! The project graph, as the hooks keep it and the model and the user see it.

use std::fs;
use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{HOOKS, Scratch, Session, assert_has, binary, run, steady};

const CART: &str = "def add(): pass\ndef total(): pass\n";

fn shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.put("shop/__init__.py", "");
    scratch.put("shop/cart.py", CART);
    scratch.put("shop/checkout.py", "from .cart import total\n");
    scratch.put("shop/tax.py", "");
    scratch.put("shop/api.py", "from shop import checkout\n");
    scratch.put("tests/test_cart.py", "from shop.cart import add\ndef test_add(): add()\n");
    scratch
}

/// The summary waits for an update that a hook has asked for, and starts none of its own.
fn settled(scratch: &Scratch) -> Value {
    scratch.json(&["graph"])
}

fn started(scratch: &Scratch) -> Session<'_> {
    let session = scratch.session();
    settled(scratch);
    session
}

fn importers(scratch: &Scratch, path: &str) -> Value {
    scratch.json(&["graph", path])["importers"].clone()
}

fn end_turn(session: &Session) {
    session.stop_at("record-session", "Done.", false);
}

fn marks(scratch: &Scratch, ending: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(scratch.store().join("cache/graph")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == ending).collect()
}

#[test]
fn the_first_edit_of_a_file_brings_its_importers_and_test() {
    let scratch = shop();
    let session = started(&scratch);
    assert!(!session.opening.contains("cart"), "{}", session.opening);
    let expected =
        "<tellonce>\nshop/cart.py is imported by shop/checkout.py; its test is tests/test_cart.py\n</tellonce>";
    assert_eq!(session.wrote("shop/cart.py", CART).context(), expected);
    assert!(session.wrote("shop/cart.py", CART).is_silent());
    assert!(session.wrote("shop/tax.py", "RATE = 1\n").is_silent());
    assert!(session.wrote("shop/new.py", "").is_silent());
    assert_snapshot!(session.ran("sed -i s/a/b/ shop/checkout.py", true).context(), @r"
    <tellonce>
    shop/checkout.py is imported by shop/api.py
    </tellonce>
    ");
    assert_eq!(started(&scratch).wrote("shop/cart.py", CART).context(), expected);
}

#[test]
fn many_importers_are_counted_and_those_that_are_gone_are_not_named() {
    let scratch = shop();
    (0..200).for_each(|number| scratch.put(format!("shop/views/page_{number:03}.py"), "import shop.cart\n"));
    let session = started(&scratch);
    fs::remove_file(scratch.project.join("shop/checkout.py")).unwrap();
    let context = session.wrote("shop/cart.py", CART).context();
    assert_snapshot!(context, @r"
    <tellonce>
    shop/cart.py is imported by shop/views/page_000.py, shop/views/page_001.py, shop/views/page_002.py, shop/views/page_003.py, shop/views/page_004.py, shop/views/page_005.py, shop/views/page_006.py, shop/views/page_007.py, shop/views/page_008.py and 191 more (`tellonce graph FILE` lists them); its test is tests/test_cart.py
    </tellonce>
    ");
    assert!(context.len() < 400, "{context}");
}

#[test]
fn the_end_of_a_turn_reads_what_it_changed() {
    let scratch = shop();
    let session = started(&scratch);
    session.prompt("Add tax.");
    session.wrote("shop/cart.py", "from . import tax\n");
    let before = scratch.json(&["graph", "shop/tax.py"]);
    assert_eq!((&before["importers"], &before["is_current"]), (&json!([]), &json!(false)));
    end_turn(&session);
    assert_eq!(importers(&scratch, "shop/tax.py"), json!(["shop/cart.py"]));

    fs::remove_file(scratch.project.join("shop/cart.py")).unwrap();
    session.prompt("What does tax do?");
    end_turn(&session);
    assert_eq!(settled(&scratch)["is_current"], false, "a turn that did nothing started an update");
    session.ran("make clean", true);
    end_turn(&session);
    assert_eq!(importers(&scratch, "shop/tax.py"), json!([]));
}

#[test]
fn work_trees_and_branches_keep_their_own_edges() {
    let scratch = shop();
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-qm", "start"]);
    scratch.git(&["worktree", "add", "-qb", "fix", "../shop-fix"]);
    let other = scratch.beside("shop-fix");
    scratch.put(other.join("shop/api.py"), "import shop.tax\n");
    scratch.git_in(&other, &["commit", "-qam", "tax"]);
    let here = started(&scratch);
    let there = scratch.session_in("codex", &other);
    assert_eq!(run(scratch.command(&binary("tellonce")).current_dir(&other).arg("graph"), b"").code, 0);
    assert_snapshot!(there.wrote("shop/tax.py", "").context(), @r"
    <tellonce>
    shop/tax.py is imported by shop/api.py
    </tellonce>
    ");
    assert!(here.wrote("shop/tax.py", "").is_silent());

    scratch.git(&["rebase", "-q", "fix"]);
    assert_snapshot!(started(&scratch).wrote("shop/tax.py", "").context(), @r"
    <tellonce>
    shop/tax.py is imported by shop/api.py
    </tellonce>
    ");
    assert_eq!(importers(&scratch, "shop/checkout.py"), json!([]));
}

#[test]
fn a_folder_without_git_has_a_graph_and_the_home_folder_has_none() {
    let scratch = shop();
    scratch.put(scratch.home.join("script.py"), "");
    scratch.session_in("claude", &scratch.home);
    scratch.session_in("claude", &scratch.repository("prose"));
    assert_eq!(marks(&scratch, "lock"), Vec::<PathBuf>::new());
    let ran = run(scratch.command(&binary("tellonce")).current_dir(&scratch.home).args(["graph", "--update"]), b"");
    assert_snapshot!(steady(&ran.err), @"tellonce graph: [tmp]/a home is not a project, so it has no graph; run this in one");

    fs::remove_dir_all(scratch.project.join(".git")).unwrap();
    assert_snapshot!(started(&scratch).wrote("shop/cart.py", CART).context(), @r"
    <tellonce>
    shop/cart.py is imported by shop/checkout.py; its test is tests/test_cart.py
    </tellonce>
    ");
    let inside = scratch.project.join("shop");
    let ran = run(scratch.command(&binary("tellonce")).current_dir(inside).args(["graph", "cart.py"]), b"");
    assert_has(&ran.out, &["tests/test_cart.py"]);
}

#[test]
fn a_request_waits_for_the_updater_that_is_at_work() {
    let scratch = shop();
    scratch.json(&["graph", "--update"]);
    let held = fs::File::open(&marks(&scratch, "lock")[0]).unwrap();
    held.lock().unwrap();
    scratch.put("shop/api.py", "import shop.tax\n");
    let session = scratch.session();
    scratch.ok("tellonce", &["graph", "--background"]);
    assert!(session.wrote("shop/tax.py", "").is_silent(), "a second updater ran");
    assert_eq!(marks(&scratch, "due").len(), 1);
    drop(held);
    assert_eq!(importers(&scratch, "shop/tax.py"), json!(["shop/api.py"]));
}

#[test]
fn an_updater_that_comes_late_recreates_nothing() {
    let scratch = shop();
    scratch.json(&["graph", "--update"]);
    fs::write(marks(&scratch, "lock")[0].with_extension("due"), "").unwrap();
    fs::remove_file(scratch.store().join("memory.db")).unwrap();
    scratch.ok("tellonce", &["graph", "--background"]);
    assert!(!scratch.store().join("memory.db").exists());
    fs::remove_dir_all(scratch.store()).unwrap();
    scratch.ok("tellonce", &["graph", "--background"]);
    assert!(!scratch.store().exists());
}

#[test]
fn the_commands_show_an_entry_and_a_summary_and_reset_them() {
    let scratch = shop();
    scratch.put("shop/blob.py", [0u8; 9]);
    let mut entry = scratch.json(&["graph", "shop/cart.py"]);
    assert!(entry["last_change"].take().is_string());
    let expected = json!({
        "path": "shop/cart.py", "language": "python", "role": "source", "lines": 2, "last_change": null, "skipped": null,
        "exports": ["add", "total"], "imports": [], "importers": ["shop/checkout.py", "tests/test_cart.py"],
        "test_file": "tests/test_cart.py", "tested_functions": ["add"], "untested_functions": ["total"], "is_current": true,
    });
    assert_eq!(entry, expected);
    let shown = scratch.ok("tellonce", &["show", "--graph"]);
    assert_has(&shown, &["6 (skipped: 1 binary)", "20% (1 of 5 source files)", "shop/checkout.py  1 importer"]);
    scratch.ok("tellonce", &["reset", "--graph", "--yes"]);
    assert_eq!(settled(&scratch)["files"], 0);
    assert_eq!(scratch.json(&["graph", "--all"]).as_array().unwrap().len(), 7);
}

#[test]
fn a_file_that_is_not_in_the_graph_gets_the_reason() {
    let scratch = shop();
    scratch.put(".gitignore", "generated.py\n");
    ["generated.py", "README.md", "../elsewhere.py"].into_iter().for_each(|path| scratch.put(path, ""));
    let cases = [
        ("generated.py", "ignored"),
        ("README.md", "is not Rust"),
        ("shop", "is a folder"),
        ("missing.py", "there is no file"),
        ("../elsewhere.py", "is outside"),
    ];
    for (path, reason) in cases {
        let ran = scratch.tellonce(&["graph", path]);
        assert_eq!(ran.code, 1, "{ran:?}");
        assert_has(&ran.err, &[reason]);
    }
    assert_eq!(scratch.tellonce(&["graph", "a.py", "b.py"]).code, 2);
}

#[test]
fn notes_about_a_neighbour_are_anticipated() {
    let scratch = shop();
    scratch.put("billing.py", "import shop.cart\n");
    scratch.json(&["graph", "--update"]);
    scratch.json(&["memory", "save", "Round only once, at the end.", "--affects", "billing.py"]);
    // A real match, beside which sharing the word "py" counts for nothing.
    scratch.json(&["memory", "save", "To speed up the shop cart, cache its lines."]);
    let found = scratch.ok("tellonce", &["memory", "anticipate", "speed up shop/cart.py"]);
    assert_snapshot!(found, @r"
    #2 [general_insight, medium] To speed up the shop cart, cache its lines.
        matches the task
    #1 [general_insight, medium] Round only once, at the end.
        affects billing.py, which is next to shop/cart.py in the graph
    ");
}

#[test]
fn no_hook_binary_holds_a_grammar() {
    // A rule of each grammar that our own code does not name.
    let rules =
        ["higher_ranked_trait_bound", "parenthesized_list_splat", "omitting_type_annotation", "communication_case"];
    let holds = |name: &str, rule: &str| {
        run(std::process::Command::new("grep").args(["-qF", rule]).arg(binary(name)), b"").code
    };
    for rule in rules {
        assert_eq!(holds("tellonce", rule), 0, "{rule} is no longer in a grammar");
        HOOKS.into_iter().for_each(|hook| assert_eq!(holds(hook, rule), 1, "{hook} holds {rule}"));
    }
}
