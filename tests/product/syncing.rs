//! `tellonce sync`, between throw-away homes and a bare repository beside them.

mod at_random;
mod concurrent;
mod git_settings;
mod trouble;
mod undoing;

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, binary, run, steady};

/// Only names the project. Nothing is ever fetched from it.
const ORIGIN: &str = "git@example.invalid:acme/shop.git";

/// Machines whose checkouts of one project lie at different paths, and the remote that they sync through.
fn machines<const N: usize>() -> ([Scratch; N], PathBuf) {
    let machines = [0; N].map(|_| Scratch::new());
    machines.iter().for_each(|machine| machine.git(&["remote", "add", "origin", ORIGIN]));
    let remote = connect(&machines);
    (machines, remote)
}

fn connect(machines: &[Scratch]) -> PathBuf {
    let remote = machines[0].beside("my rules.git");
    machines[0].git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    for machine in machines {
        machine.ok("tellonce", &["sync", remote.to_str().unwrap()]);
    }
    remote
}

fn sync(machine: &Scratch) -> String {
    machine.ok("tellonce", &["sync"])
}

fn add(machine: &Scratch, words: &[&str]) -> String {
    machine.json(&[&["rule", "add"], words].concat())["rule"]["atomic_id"].as_str().unwrap().to_owned()
}

fn all_rules(machine: &Scratch) -> Vec<Value> {
    let mut rules = machine.json(&["rule", "list", "--all"]).as_array().unwrap().clone();
    rules.sort_by_key(|rule| rule["atomic_id"].to_string());
    rules
}

fn path_of(machine: &Scratch, id: &str) -> PathBuf {
    machine.json(&["rule", "show", id])["path"].as_str().unwrap().into()
}

fn rewrite(machine: &Scratch, id: &str, from: &str, to: &str) {
    let (path, text) = (path_of(machine, id), fs::read_to_string(path_of(machine, id)).unwrap());
    assert_has(&text, &[from]);
    fs::write(path, text.replace(from, to)).unwrap();
}

/// Each rule's id, scope, file name and text.
fn contents(machine: &Scratch) -> Vec<[String; 4]> {
    let row = |rule: &Value| {
        let path = Path::new(rule["path"].as_str().unwrap());
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        [rule["atomic_id"].to_string(), rule["scope"].to_string(), name, fs::read_to_string(path).unwrap()]
    };
    all_rules(machine).iter().map(row).collect()
}

/// Syncs until all have everything, and checks that they agree and that no id stands for two rules.
fn converge(machines: &[&Scratch]) -> String {
    let said: String = machines.iter().chain(machines).map(|machine| sync(machine)).collect();
    let expected = contents(machines[0]);
    for machine in machines {
        assert_has(&sync(machine), &["Already in step"]);
        assert_eq!(contents(machine), expected);
    }
    assert!(expected.windows(2).all(|pair| pair[0][0] != pair[1][0]), "{expected:?}");
    said
}

fn verdicts<const N: usize>(machine: &Scratch, lines: [&str; N]) -> [String; N] {
    let session = machine.session();
    lines.map(|line| session.bash(line).verdict())
}

fn in_remote(machine: &Scratch, remote: &Path, arguments: &[&str]) -> String {
    run(machine.command(Path::new("git")).current_dir(remote).args(arguments), b"").out
}

#[test]
fn two_homes_converge_after_concurrent_edits_with_nothing_lost() {
    let ([a, b], _) = machines();
    let (pip, npm) = (add(&a, &["use uv, not pip"]), add(&a, &["--global", "use pnpm, not npm"]));
    converge(&[&a, &b]);
    assert_eq!(verdicts(&b, ["pip install x", "npm install"]), ["deny", "deny"]);

    assert_eq!([add(&a, &["use rg, not grep"]), add(&b, &["use fd, not find"])], ["tool-pref-003"; 2]);
    assert_eq!(b.session().bash("find .").verdict(), "deny");
    a.ok("tellonce", &["rule", "set", &pip, "ask"]);
    rewrite(&b, &pip, "**Why:**", "It is faster.\n\n**Why:**");
    b.ok("tellonce", &["rule", "forget", &npm]);
    let said = converge(&[&a, &b]);
    assert_snapshot!(steady(&said), @r#"
    In step with [tmp]/my rules.git: 0 rules changed here, 2 rules sent.
    In step with [tmp]/my rules.git: 3 rules changed here, 3 rules sent.
    Renumbered: "use fd, not find" is now tool-pref-004, as another machine had used tool-pref-003.
    In step with [tmp]/my rules.git: 3 rules changed here, 0 rules sent.
    tool-pref-002 "use pnpm, not npm" was forgotten on another machine.
    Already in step with [tmp]/my rules.git.
    "#);
    assert!(!said.contains("Conflict"), "{said}");
    assert_has(&b.ok("tellonce", &["why"]), &["tool-pref-004", "fd"]);
    for machine in [&a, &b] {
        assert_eq!(
            verdicts(machine, ["pip install x", "npm install", "grep a b", "find ."]),
            ["ask", "", "deny", "deny"]
        );
        assert_has(&fs::read_to_string(path_of(machine, &pip)).unwrap(), &["It is faster."]);
    }
}

#[test]
fn a_renumbered_rule_takes_its_references_and_questions_along() {
    let ([a, b], _) = machines();
    add(&a, &["use uv, not pip"]);
    add(&a, &["use rg, not grep"]);
    add(&a, &["use fd, not find"]);
    add(&b, &["use pnpm, not npm"]);
    b.session().prompt("use npm, not pnpm");
    add(&b, &["--unsure", "use podman, not docker"]);
    converge(&[&a, &b]);
    let id_of = |words: &str| {
        let rule = all_rules(&a).into_iter().find(|rule| rule["description"].as_str().unwrap().contains(words));
        rule.unwrap()["atomic_id"].as_str().unwrap().to_owned()
    };
    let old = fs::read_to_string(path_of(&a, &id_of("not npm"))).unwrap();
    assert_has(&old, &[&format!("superseded_by: {}", id_of("not pnpm"))]);
    assert_has(&b.ok("tellonce", &["pending"]), &[&id_of("podman"), "podman"]);
    assert_eq!(b.json(&["show", "--corrections"])[0]["rule"], id_of("not pnpm"));
}

#[test]
fn a_true_conflict_keeps_both_sides_and_says_so_on_both_machines() {
    let ([a, b], _) = machines();
    let id = add(&a, &["keep explanations short"]);
    converge(&[&a, &b]);
    rewrite(&a, &id, "explanations short", "explanations friendly");
    rewrite(&b, &id, "explanations short", "explanations formal");
    sync(&a);
    for machine in [&b, &a] {
        assert_has(&sync(machine), &["Conflict", "both sides are kept", "friendly", "formal"]);
        assert_eq!(machine.rules().len(), 2);
    }
    b.ok("tellonce", &["pending", "supersede", "p1"]);
    assert!(!converge(&[&b, &a]).contains("Conflict"));
    assert_has(&json!(a.rules()).to_string(), &["formal"]);
    assert_eq!((a.rules().len(), a.json(&["pending"])), (1, json!([])));
}

#[test]
fn rules_stated_on_both_machines_are_neither_doubled_nor_forbid_both_ways() {
    let ([a, b], _) = machines();
    for (machine, rule) in [(&a, "use pnpm, not npm"), (&b, "use npm, not pnpm")] {
        add(machine, &["use uv, not pip"]);
        add(machine, &[rule]);
    }
    assert_snapshot!(steady(&converge(&[&a, &b])), @r#"
    In step with [tmp]/my rules.git: 0 rules changed here, 2 rules sent.
    In step with [tmp]/my rules.git: 4 rules changed here, 2 rules sent.
    Renumbered: "use uv, not pip" is now tool-pref-003, as another machine had used tool-pref-001.
    Renumbered: "use npm, not pnpm" is now tool-pref-004, as another machine had used tool-pref-002.
    Conflict: two machines disagree, so both sides are kept: tool-pref-002 "use pnpm, not npm" and tool-pref-004 "use npm, not pnpm". `tellonce pending` asks which holds.
    tool-pref-003 "use uv, not pip" is replaced by tool-pref-001.
    In step with [tmp]/my rules.git: 2 rules changed here, 0 rules sent.
    Conflict: two machines disagree, so both sides are kept: tool-pref-002 "use pnpm, not npm" and tool-pref-004 "use npm, not pnpm". `tellonce pending` asks which holds.
    Already in step with [tmp]/my rules.git.
    "#);
    assert_eq!((a.rules().len(), all_rules(&a).len()), (3, 4));
    assert_eq!(verdicts(&b, ["npm install", "pnpm install"]), ["deny", ""]);
    b.ok("tellonce", &["pending", "supersede", "p1"]);
    converge(&[&b, &a]);
    assert_eq!(verdicts(&a, ["npm install", "pnpm install"]), ["", "deny"]);
}

#[test]
fn a_deletion_for_good_travels_and_its_id_is_not_given_out_again() {
    let ([a, b, late], _) = machines();
    let id = add(&a, &["use uv, not frobnicate"]);
    converge(&[&a, &b]);
    assert_eq!(verdicts(&b, ["frobnicate x"]), ["deny"]);
    b.ok("tellonce", &["rule", "set", &id, "ask"]);
    converge(&[&b, &a]);
    a.ok("tellonce", &["rule", "forget", &id, "--permanently", "--yes"]);
    assert_snapshot!(steady(&converge(&[&a, &b])), @r"
    In step with [tmp]/my rules.git: 0 rules changed here, 1 rule sent.
    In step with [tmp]/my rules.git: 1 rule changed here, 0 rules sent.
    tool-pref-001 was deleted on another machine.
    Already in step with [tmp]/my rules.git.
    Already in step with [tmp]/my rules.git.
    ");
    assert_eq!(all_rules(&b), [] as [Value; 0]);
    let is_lasting = |file: &String| !file.contains("/cache/") && !file.contains("tool_calls");
    assert_eq!(b.files_holding("frobnicate").into_iter().filter(is_lasting).collect::<Vec<_>>(), [""; 0]);

    assert_eq!(add(&late, &["use pnpm, not npm"]), id);
    converge(&[&late, &a]);
    assert_eq!(a.ids(), ["tool-pref-002"]);
}

#[test]
fn an_edit_beats_a_deletion_and_a_file_that_went_missing_is_archived() {
    let ([a, b], _) = machines();
    let (pip, npm) = (add(&a, &["use uv, not pip"]), add(&a, &["use pnpm, not npm"]));
    converge(&[&a, &b]);
    a.ok("tellonce", &["rule", "forget", &pip, "--permanently", "--yes"]);
    b.ok("tellonce", &["rule", "set", &pip, "ask"]);
    fs::remove_file(path_of(&a, &npm)).unwrap();
    assert_snapshot!(steady(&converge(&[&a, &b])), @r#"
    In step with [tmp]/my rules.git: 1 rule changed here, 2 rules sent.
    Archived 1 rule that had gone from this machine; `tellonce rule list --all` shows them.
    In step with [tmp]/my rules.git: 2 rules changed here, 1 rule sent.
    Conflict: tool-pref-001 "use uv, not pip" was forgotten, replaced or deleted on one machine and changed on another, so it is kept.
    tool-pref-002 "use pnpm, not npm" was forgotten on another machine.
    In step with [tmp]/my rules.git: 1 rule changed here, 0 rules sent.
    Conflict: tool-pref-001 "use uv, not pip" was forgotten, replaced or deleted on one machine and changed on another, so it is kept.
    Already in step with [tmp]/my rules.git.
    "#);
    let statuses: Vec<Value> = all_rules(&b).iter().map(|rule| rule["status"].clone()).collect();
    assert_eq!(statuses, ["active", "archived"]);
}

#[test]
fn only_rules_leave_the_machine() {
    let ([a, b], remote) = machines();
    let session = a.session();
    session.prompt("use uv, not pip");
    session.bash("pip install only-in-the-log");
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let id = add(&a, &["--global", "keep explanations short"]);
    sync(&a);
    rewrite(&a, &id, "**Why:**", &format!("{secret}\n\n**Why:**"));
    assert_snapshot!(steady(&sync(&a)), @r"
    Already in step with [tmp]/my rules.git.
    Left out: [tmp]/a home/.tellonce/memory/pref_keep_explanations_short.md holds a secret or <private> text.
    ");
    sync(&b);
    let files = in_remote(&a, &remote, &["ls-tree", "-r", "--name-only", "tellonce-rules"]);
    let history = in_remote(&a, &remote, &["log", "--all", "--patch"]);
    assert_eq!((files.lines().count(), b.rules().len()), (3, 2), "{files}");
    for private in ["only-in-the-log", &secret, "enforce\"", a.home.to_str().unwrap(), a.project.to_str().unwrap()] {
        assert!(!history.contains(private), "{private}");
    }
    assert_has(&fs::read_to_string(path_of(&a, &id)).unwrap(), &[&secret]);
    rewrite(&a, &id, &secret, "No secret.");
    assert!(!converge(&[&a, &b]).contains("Conflict"));
}

#[test]
fn rules_written_by_hand_travel_with_their_fingerprints() {
    let ([a, b], _) = machines();
    add(&a, &["use uv, not pip"]);
    let memory = b.place("project_memory");
    b.put(memory.join("mine.md"), "\u{feff}---\r\natomic_id: tool-pref-001\r\ndescription: no frob\r\n---\r\n");
    let entry = "tool-pref-001:\n  checks: [{command: {forbid: [frob]}}]\n  examples: {block: [frob], allow: [ls]}\n";
    b.put(memory.join("fingerprints.user.yaml"), entry);
    assert_snapshot!(steady(&converge(&[&a, &b])), @r#"
    In step with [tmp]/my rules.git: 0 rules changed here, 1 rule sent.
    In step with [tmp]/my rules.git: 2 rules changed here, 1 rule sent.
    Renumbered: "no frob" is now tool-pref-002, as another machine had used tool-pref-001.
    The fingerprints in fingerprints.user.yaml are now in their rules; the old file is [tmp]/a home/.tellonce/projects/shop-[key]/memory/fingerprints.user.yaml.before-sync.
    In step with [tmp]/my rules.git: 1 rule changed here, 0 rules sent.
    Already in step with [tmp]/my rules.git.
    "#);
    for machine in [&a, &b] {
        assert_eq!(verdicts(machine, ["pip install x", "frob"]), ["deny", "deny"]);
    }
    fs::copy(memory.join("mine.md"), memory.join("a copy.md")).unwrap();
    converge(&[&b, &a]);
    assert_eq!(a.rules().len(), 3);
}

#[test]
fn a_project_without_a_remote_goes_by_its_first_commit_or_by_a_name() {
    let machines = [Scratch::new(), Scratch::new()];
    let [a, b] = &machines;
    a.git(&["commit", "-q", "--allow-empty", "-m", "First"]);
    add(a, &["use uv, not pip"]);
    connect(&machines);
    assert_eq!(b.ids(), [""; 0]);
    b.git(&["pull", "-q", a.project.to_str().unwrap(), "work"]);
    converge(&[b, a]);
    assert_eq!(b.ids(), ["tool-pref-001"]);

    let folders = [a.beside("notes"), b.beside("writing")];
    let within = |at: usize, words: &[&str]| {
        fs::create_dir_all(&folders[at]).unwrap();
        run(machines[at].command(&binary("tellonce")).args(words).current_dir(&folders[at]), b"").out
    };
    within(0, &["rule", "add", "use pnpm, not npm"]);
    within(0, &["sync"]);
    within(0, &["sync", "--as", "My notes"]);
    assert_snapshot!(steady(&sync(b)), @r"
    In step with [tmp]/my rules.git: 1 rule changed here, 0 rules sent.
    Rules of 1 project with no remote are waiting: run `tellonce sync` once inside each.
    ");
    within(1, &["sync", "--as", "my notes"]);
    assert_snapshot!(within(1, &["rule", "list"]), @r"
    ID             SCOPE    EFFECT  RULE
    tool-pref-002  project  block   use pnpm, not npm
    ");
    assert_eq!(b.ids(), ["tool-pref-001"]);
}

#[test]
fn a_remote_that_is_renamed_on_one_machine_costs_the_other_nothing() {
    let ([a, b], _) = machines();
    add(&a, &["use uv, not pip"]);
    converge(&[&a, &b]);
    let renamed = ["remote", "set-url", "origin", "git@example.invalid:new-owner/shop.git"];
    a.git(&renamed);
    add(&b, &["use pnpm, not npm"]);
    assert!(!converge(&[&a, &b]).contains("Conflict"));
    b.git(&renamed);
    converge(&[&b, &a]);
    assert_eq!(b.ids().len(), 2);
}

#[test]
fn a_remote_that_is_added_on_one_machine_costs_the_other_nothing() {
    let machines = [Scratch::new(), Scratch::new()];
    let [a, b] = &machines;
    a.git(&["commit", "-q", "--allow-empty", "-m", "First"]);
    b.git(&["pull", "-q", a.project.to_str().unwrap(), "work"]);
    add(a, &["use uv, not pip"]);
    connect(&machines);
    a.git(&["remote", "add", "origin", ORIGIN]);
    add(a, &["use pnpm, not npm"]);
    converge(&[a, b]);
    assert_eq!(b.ids().len(), 2);
}
