//! The branch and the project are right however git keeps a repository.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::agent::check;
use crate::scratch::{Scratch, assert_has, binary, run};

const ORIGIN: &str = "git@example.invalid:acme/shop.git";
const START: [&str; 5] = ["commit", "-q", "--allow-empty", "-m", "Start"];

/// With a rule about a branch that holds everywhere.
fn guarded() -> Scratch {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "--global", "Never commit to main."]);
    scratch
}

/// Has the scratch user run the git that is on this process's `PATH`, where CI puts one that has reftable.
pub fn use_our_git(scratch: &mut Scratch) {
    scratch.variables.push(("PATH", std::env::var("PATH").unwrap()));
}

fn init(scratch: &Scratch, name: &str, options: &[&str]) -> PathBuf {
    scratch.git(&[&["init", "-q", "-b", "main"], options, &[scratch.beside(name).to_str().unwrap()]].concat());
    scratch.beside(name)
}

fn denies(scratch: &Scratch, folder: &Path, line: &str) -> bool {
    scratch.session_in("claude", folder).bash(line).verdict() == "deny"
}

fn is_on_main(scratch: &Scratch, folder: &Path) -> bool {
    denies(scratch, folder, "git commit -m x")
}

/// Unborn, after each switch within one session, detached, in a linked work tree, and during a rebase.
fn follows_the_branch(scratch: &Scratch, options: &[&str]) {
    let root = init(scratch, &format!("made{}", fastrand::u32(..)), options);
    let (session, git) = (scratch.session_in("claude", &root), |words: &[&str]| scratch.git_in(&root, words));
    let is_denied = || session.verdicts(["git commit -m x"]) == ["deny"];
    assert!(is_denied(), "{options:?}");
    git(&START);
    for (switch, expected) in
        [(&["-c", "next"][..], false), (&["main"], true), (&["--detach"], false), (&["next"], false)]
    {
        git(&[&["switch", "-q"], switch].concat());
        assert_eq!([is_denied(), is_denied()], [expected; 2], "{options:?} {switch:?}");
    }
    let linked = root.with_extension("linked");
    git(&["worktree", "add", "-q", linked.to_str().unwrap(), "main"]);
    assert!(is_on_main(scratch, &linked) && !is_denied(), "{options:?}");
    scratch.git_in(&linked, &["-c", "sequence.editor=echo break >", "rebase", "-q", "-i", "HEAD"]);
    assert!(is_on_main(scratch, &linked), "{options:?}");
    scratch.git_in(&linked, &["rebase", "--abort"]);
    scratch.git_in(&linked, &["switch", "-qc", "third"]);
    assert!(!is_on_main(scratch, &linked), "{options:?}");
}

#[test]
fn a_branch_rule_follows_the_branch_in_every_layout() {
    let mut scratch = guarded();
    let apart = format!("--separate-git-dir={}", scratch.beside("kept apart").display());
    for options in [&[][..], &["--object-format=sha256"], &[&apart]] {
        follows_the_branch(&scratch, options);
    }
    scratch.variables.push(("GIT_CONFIG_PARAMETERS", "'core.prefersymlinkrefs=true'".into()));
    follows_the_branch(&scratch, &[]);
}

#[test]
#[ignore = "needs git 2.45 or later"]
fn reftable_repositories_have_their_branch_and_the_answer_is_kept() {
    let mut scratch = guarded();
    use_our_git(&mut scratch);
    follows_the_branch(&scratch, &["--ref-format=reftable"]);
    follows_the_branch(&scratch, &["--ref-format=reftable", "--object-format=sha256"]);

    let root = init(&scratch, "tables", &["--ref-format=reftable"]);
    assert!(is_on_main(&scratch, &root));
    let with_git = scratch.variables.clone();
    scratch.variables.push(("PATH", String::new()));
    assert!(is_on_main(&scratch, &root));
    let without_git = std::mem::replace(&mut scratch.variables, with_git);
    scratch.git_in(&root, &["switch", "-qc", "next"]);
    scratch.variables = without_git;
    let session = scratch.session_in("claude", &root);
    assert_has(&session.prompt("go on").notice(), &["git cannot tell the branch", "is it installed?"]);
}

#[test]
fn the_usual_layout_needs_no_git() {
    let mut scratch = guarded();
    let root = init(&scratch, "usual", &[]);
    scratch.git_in(&root, &["remote", "add", "origin", ORIGIN]);
    scratch.put(scratch.home.join(".gitconfig"), "[user]\n\tname = Me\n");
    scratch.variables.extend([("PATH", String::new()), ("GIT_CONFIG_SYSTEM", "/dev/null".into())]);
    assert!(is_on_main(&scratch, &root));
    assert_eq!(scratch.dashboard()["errors"], json!([]));
}

/// As a later git might make it.
fn of_an_unknown_format(scratch: &Scratch) {
    scratch.put(".git/HEAD", "ref: refs/heads/.invalid\n");
    scratch.put(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = future\n");
}

#[test]
fn the_user_is_told_when_git_cannot_answer() {
    let scratch = guarded();
    of_an_unknown_format(&scratch);
    let told = ["git cannot tell the branch", "rules about a branch are not checked"];
    assert_has(&scratch.session().prompt("go on").notice(), &told);
    assert_has(&scratch.tellonce(&["check", "--shell", "git commit -m x"]).out, &told);
    assert_has(&scratch.tellonce(&["doctor", "--json"]).out, &["git-cannot-answer"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_hook_neither_waits_for_git_for_ever_nor_runs_the_repositorys_own() {
    let mut scratch = Scratch::told(&["use uv, not pip"]);
    of_an_unknown_format(&scratch);
    fs::create_dir(scratch.beside("stuck")).unwrap();
    crate::scratch::write_program(&scratch.beside("stuck/git"), "#!/bin/sh\nexec sleep 600\n");
    let marker = scratch.beside("ran");
    crate::scratch::write_program(&scratch.project.join("git"), &format!("#!/bin/sh\n: > '{}'\n", marker.display()));
    scratch.variables.push(("PATH", format!(".:{}:/usr/bin:/bin", scratch.beside("stuck").display())));
    assert!(denies(&scratch, &scratch.project, "pip list") && !marker.exists());
    assert_has(&scratch.dashboard()["errors"].to_string(), &["did not answer in time"]);
}

#[test]
fn a_submodule_has_its_own_branch_and_the_sessions_rules() {
    let scratch = guarded();
    let library = init(&scratch, "library", &[]);
    scratch.git_in(&library, &START);
    scratch.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", library.to_str().unwrap(), "lib"]);
    let mut on_main = check("path", json!({"forbid": "*.txt"}), "git switch main && touch a.txt", "touch a.txt");
    on_main["checks"][0]["when"] = json!({"branch": "main"});
    let mut session = scratch.session();
    session.hears("From now on, leave text files alone on main.", json!({"fingerprint": on_main})).reply.unwrap();
    let lines =
        ["git commit -m x", "cd lib && git commit -m x", "git -C lib commit -m x", "touch a.txt", "touch lib/a.txt"];
    assert_eq!(session.verdicts(lines), ["", "deny", "deny", "", "deny"]);
    let write = json!({"file_path": scratch.project.join("lib/a.txt"), "content": ""});
    assert_eq!(session.tool("Write", write).verdict(), "deny");
    session.cwd = scratch.project.join("lib");
    assert_eq!(session.verdicts(["git commit -m x", "touch a.txt", "touch ../a.txt"]), ["deny", "deny", ""]);
}

#[test]
fn the_work_trees_of_a_bare_repository_are_one_project() {
    for (bare, has_remote) in [("store.git", true), ("store/.bare", false)] {
        let scratch = guarded();
        scratch.git(&START);
        let bare = scratch.beside(bare);
        scratch.git(&["clone", "-q", "--bare", ".", bare.to_str().unwrap()]);
        scratch.git_in(
            &bare,
            if has_remote { &["remote", "set-url", "origin", ORIGIN] } else { &["remote", "rm", "origin"] },
        );
        let [main, next] = ["main", "next"].map(|name| scratch.beside("store").join(name));
        for tree in [&main, &next] {
            scratch.git_in(&bare, &["worktree", "add", "-q", tree.to_str().unwrap()]);
        }
        scratch.session_in("claude", &main).prompt("use uv, not pip");
        assert!([&next, &bare, &main].iter().all(|folder| denies(&scratch, folder, "pip list")));
        assert!(is_on_main(&scratch, &main) && !is_on_main(&scratch, &next));
    }
}

#[test]
fn a_remote_is_what_git_makes_of_the_configuration() {
    let remote = format!("[remote \"origin\"]\n\turl = {ORIGIN}\n");
    let alias = "[url \"git@example.invalid:\"]\n\tinsteadOf = ex:\n[url \"wrong:\"]\n\tinsteadOf = e\n";
    let by_alias = "[remote \"origin\"]\n\turl = ex:acme/shop\n";
    let ways = [
        ("[include]\n\tpath = ../../more\n".to_owned(), "", &*remote),
        ("[includeIf \"gitdir:clone/\"]\n\tpath = ../../more\n".to_owned(), "", &remote),
        (String::new(), "[includeIf \"gitdir:clone/\"]\n\tpath = ../more\n", &remote),
        (format!("{by_alias}{alias}"), "", ""),
        (by_alias.to_owned(), alias, ""),
        (by_alias.to_owned(), "[include]\n\tpath = ~/../more\n", alias),
        (format!("[Remote \"origin\"] URL = \"{ORIGIN}\" # mine\n"), "", ""),
        (format!("[remote \"origin\"]\n\turl = {ORIGIN} ; mine\n"), "", ""),
    ];
    for (own, users, included) in ways {
        let scratch = Scratch::told(&["use uv, not pip"]);
        scratch.git(&["remote", "add", "origin", ORIGIN]);
        scratch.session();
        let clone = scratch.repository("clone");
        scratch.put(clone.join(".git/config"), fs::read_to_string(clone.join(".git/config")).unwrap() + &own);
        scratch.put(scratch.home.join(".gitconfig"), users);
        // An included file may appear after git was asked.
        assert_eq!([0; 3].map(|_| denies(&scratch, &clone, "pip list")), [included.is_empty(); 3], "{own}{users}");
        scratch.put("../more", included);
        assert!(denies(&scratch, &clone, "pip list"), "{own}{users}");
    }
}

#[test]
fn a_project_keeps_its_rules_when_its_remote_is_rewritten_or_git_is_gone() {
    let mut scratch = Scratch::new();
    scratch.git(&["remote", "add", "origin", "ex:acme/shop"]);
    scratch.session().prompt("use uv, not pip");
    scratch.put(scratch.home.join(".gitconfig"), "[url \"git@example.invalid:\"]\n\tinsteadOf = ex:\n");
    assert!(denies(&scratch, &scratch.project, "pip list"));
    let folder = scratch.place("project_memory");
    fs::remove_dir_all(scratch.place("cache")).unwrap();
    scratch.variables.push(("PATH", String::new()));
    assert_has(&scratch.session().prompt("go on").notice(), &["git cannot tell the remote"]);
    assert!(denies(&scratch, &scratch.project, "pip list") && scratch.place("project_memory") == folder);
}

#[test]
fn staged_and_committed_changes_are_checked_with_either_hash() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "--global", "Never edit anything in vendor/."]);
    for hash in ["sha1", "sha256"] {
        let root = init(&scratch, hash, &[&format!("--object-format={hash}")]);
        let check = |words: &[&str]| run(scratch.command(&binary("tellonce")).current_dir(&root).args(words), b"");
        scratch.put(root.join("vendor/a.js"), "a");
        scratch.git_in(&root, &["add", "."]);
        assert_has(&check(&["check", "--staged"]).out, &["vendor/a.js"]);
        scratch.git_in(&root, &START);
        scratch.put(root.join("vendor/a.js"), "b");
        assert_has(&check(&["check", "--diff", "main"]).out, &["vendor/a.js"]);
    }
}

#[test]
fn every_way_onto_a_branch_within_a_line_is_followed() {
    let scratch = guarded();
    let (shop, other) = (init(&scratch, "one", &[]), init(&scratch, "other", &[]));
    scratch.git_in(&shop, &["commit", "-q", "--allow-empty", "-m", "Start"]);
    scratch.git_in(&shop, &["checkout", "-q", "-b", "work"]);
    let onto_main = [
        "git checkout - && git",
        "git switch main && git switch -c x && git switch - && git",
        "git branch -M main && git",
        "git checkout -t origin/main && git",
        "git worktree add ../m main && cd ../m/src && git",
        "git --git-dir=../other/.git",
        "GIT_DIR=../other/.git git",
    ];
    for start in onto_main {
        assert!(denies(&scratch, &shop, &format!("{start} commit -m x")), "{start}");
    }
    for start in ["git --git-dir=../one/.git", "git worktree add -b x ../x main && cd ../x && git"] {
        assert!(!denies(&scratch, &other, &format!("{start} commit -m x")), "{start}");
    }
}
