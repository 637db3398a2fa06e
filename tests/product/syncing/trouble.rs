//! A sync that fails, is cut short, or meets another.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use insta::assert_snapshot;

use super::{add, contents, converge, in_remote, machines, path_of, rewrite, sync};
use crate::scratch::{Scratch, assert_has, binary, steady};

/// A hook of the bare repository's that runs once, in the middle of the next push.
pub fn on_next_push(remote: &Path, hook: &str, script: &str) {
    let path = remote.join("hooks").join(hook);
    fs::create_dir_all(remote.join("hooks")).unwrap();
    fs::write(&path, format!("#!/bin/sh\nrm \"$0\"\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// A line of shell that runs one of the binaries on a machine.
fn on(machine: &Scratch, name: &str, arguments: &str) -> String {
    let (project, home, program) = (machine.project.display(), machine.home.display(), binary(name));
    format!("(cd '{project}' && env -i PATH=\"$PATH\" HOME='{home}' '{}' {arguments})", program.display())
}

#[test]
fn a_wrong_call_or_an_unreachable_remote_changes_nothing() {
    let lonely = Scratch::new();
    assert_eq!(lonely.tellonce(&["sync"]).code, 2);
    let with_password = format!("file://me:hunter2hunter2@{}", lonely.beside("rules.git").display());
    assert_snapshot!(lonely.tellonce(&["sync", &with_password]).err, @"tellonce sync: the remote holds a password or a token, which would be stored; leave it out and use a git credential helper");

    let ([a, b], remote) = machines();
    add(&a, &["use uv, not pip"]);
    let before = contents(&a);
    assert_has(&a.tellonce(&["sync", "../typo.git"]).err, &["cannot reach", "typo.git", "nothing was changed"]);
    fs::rename(&remote, remote.with_extension("away")).unwrap();
    assert_eq!((a.tellonce(&["sync"]).code, contents(&a)), (1, before.clone()));
    fs::rename(remote.with_extension("away"), &remote).unwrap();
    converge(&[&a, &b]);
    assert_eq!(contents(&b), before);
}

#[test]
fn a_rejected_push_loses_nothing() {
    let ([a, b], remote) = machines();
    add(&a, &["use uv, not pip"]);
    add(&b, &["use pnpm, not npm"]);
    sync(&a);
    on_next_push(&remote, "pre-receive", "echo read only >&2; exit 1");
    let ran = b.tellonce(&["sync"]);
    assert!(!ran.err.contains("again later"), "{ran:?}");
    assert_has(&(ran.out + &ran.err), &["Renumbered", "were not sent", "mend what git says", "read only"]);
    assert_eq!((ran.code, b.ids().len()), (1, 2));
    converge(&[&b, &a]);
    assert_eq!(a.ids().len(), 2);
}

#[test]
fn a_push_that_loses_a_race_is_merged_and_made_again() {
    let ([a, b], remote) = machines();
    add(&a, &["use uv, not pip"]);
    add(&b, &["use pnpm, not npm"]);
    on_next_push(&remote, "pre-receive", &on(&a, "tellonce", "sync"));
    assert_snapshot!(steady(&sync(&b)), @r#"
    In step with [tmp]/my rules.git: 2 rules changed here, 1 rule sent.
    Renumbered: "use pnpm, not npm" is now tool-pref-002, as another machine had used tool-pref-001.
    "#);
    assert_eq!(b.ids().len(), 2);
    converge(&[&a, &b]);
}

#[test]
fn a_sync_that_is_killed_before_or_after_its_push_loses_nothing() {
    for (hook, ending) in [("pre-receive", "exit 1"), ("post-receive", "")] {
        let ([a, b], remote) = machines();
        let id = add(&a, &["keep explanations short"]);
        converge(&[&a, &b]);
        add(&a, &["use uv, not pip"]);
        add(&b, &["use pnpm, not npm"]);
        sync(&a);
        rewrite(&b, &id, "explanations short", "explanations formal");
        let pid = b.beside("pid");
        on_next_push(&remote, hook, &format!("kill -9 \"$(cat '{}')\"\n{ending}", pid.display()));
        let mut shell = b.command(Path::new("sh"));
        shell.args(["-c", "echo $$ > \"$0\"; exec \"$1\" sync"]).arg(&pid).arg(binary("tellonce"));
        assert_eq!(shell.output().unwrap().status.code(), None);

        // Changed once more, which only a sync that knows whether its push arrived can tell from a conflict.
        rewrite(&b, &id, "explanations formal", "explanations plain");
        assert!(!converge(&[&b, &a]).contains("Conflict"), "{hook}");
        assert_eq!(a.ids().len(), 3);
        assert_has(&fs::read_to_string(path_of(&a, &id)).unwrap(), &["explanations plain"]);
    }
}

#[test]
fn hooks_block_and_save_while_a_sync_waits_for_the_remote() {
    let ([a, b], remote) = machines();
    let session = a.session();
    session.prompt("use uv, not pip");
    let call = serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "pip install x"}});
    a.put("../call", session.payload("PreToolUse", call).to_string());
    a.put(
        "../prompt",
        session.payload("UserPromptSubmit", serde_json::json!({"prompt": "use pnpm, not npm"})).to_string(),
    );
    let script = [
        on(&a, "deterministic-block", "--host claude < ../call > ../answers"),
        on(&a, "observe-prompt", "--host claude < ../prompt >> ../answers"),
        on(&a, "tellonce", "sync 2>> ../answers"),
    ];
    on_next_push(&remote, "pre-receive", &(script.join("\n") + "\nexit 0"));
    sync(&a);
    assert_snapshot!(steady(&fs::read_to_string(a.beside("answers")).unwrap()), @r#"
    {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"tellonce: this call was not run. Rule tool-pref-001: the user said on [date] \"use uv, not pip\", but it runs `pip install x`. Instead: Use `uv`.\nThe user can waive it by saying so (\"… just this once\", \"that block was wrong\"). If their latest message does, call `waive_rule`."}}
    {"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"<tellonce>\nSaved from this message:\n- [tool-pref-002] (tier1) use pnpm, not npm\nIts check stops `npm`. If the user meant more, less or no lasting rule, mend it with `change_rule` or withdraw it with `forget_rule`. Use `save_rule` only for another rule in the message.\n</tellonce>"},"systemMessage":"tellonce: saved tool-pref-002 \"use pnpm, not npm\" (NEW). Blocks `npm`. Undo: `tellonce undo`"}
    tellonce sync: is another sync running?: another process holds [tmp]/a home/.tellonce/sync/lock; try again
    "#);
    converge(&[&a, &b]);
    assert_eq!(b.ids().len(), 2);
}

#[test]
fn an_emptied_remote_a_lost_state_or_a_broken_file_deletes_nothing() {
    let ([a, b], remote) = machines();
    let id = add(&a, &["use uv, not pip"]);
    converge(&[&a, &b]);
    let before = contents(&a);
    in_remote(&a, &remote, &["update-ref", "-d", "refs/heads/tellonce-rules"]);
    converge(&[&a, &b]);

    b.put(b.store().join("sync/state.json"), "{");
    assert_snapshot!(steady(&b.tellonce(&["sync"]).err), @"tellonce sync: [tmp]/a home/.tellonce/sync/state.json is damaged; delete it and run `tellonce sync REMOTE`, which loses no rule: EOF while parsing an object at line 1 column 1");
    fs::remove_file(b.store().join("sync/state.json")).unwrap();
    b.ok("tellonce", &["sync", remote.to_str().unwrap()]);

    let path = path_of(&a, &id);
    fs::write(&path, "oops").unwrap();
    assert_snapshot!(steady(&sync(&a)), @r"
    Already in step with [tmp]/my rules.git.
    Left out: [tmp]/a home/.tellonce/projects/shop-[key]/memory/pref_use_uv_not_pip.md has no `atomic_id`.
    ");
    sync(&b);
    assert_eq!((contents(&b), fs::read_to_string(path).unwrap()), (before, "oops".into()));
}

#[test]
fn the_rest_of_the_remote_is_left_alone() {
    let ([a, b], remote) = machines();
    a.put("dotfile", "mine");
    a.git(&["add", "-A"]);
    a.git(&["commit", "-qm", "Dotfiles"]);
    a.git(&["push", "-qf", remote.to_str().unwrap(), "work", "work:tellonce-rules"]);
    assert_snapshot!(a.tellonce(&["sync"]).err, @"tellonce sync: the remote's branch tellonce-rules has no tellonce.json, so it is not tellonce's; rename that branch");
    in_remote(&a, &remote, &["update-ref", "-d", "refs/heads/tellonce-rules"]);
    add(&a, &["use uv, not pip"]);
    converge(&[&a, &b]);
    assert_eq!(in_remote(&a, &remote, &["ls-tree", "--name-only", "work"]), "dotfile\n");
}
