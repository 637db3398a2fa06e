//! `tellonce check` on files and commits.

use insta::assert_snapshot;

use crate::scratch::{Scratch, assert_has};

fn with_history() -> Scratch {
    let scratch = Scratch::told(&[
        "No console.log in src/.",
        "Never edit anything in vendor/.",
        "Use Conventional Commits for every commit.",
    ]);
    scratch.put("src/old.js", "console.log('old');\nstart();\nfinish();\n");
    scratch.put("vendor/lib.js", "lib();\n");
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-m", "Start"]);
    scratch
}

#[test]
fn staged_changes_are_judged_as_staged_and_old_violations_may_stay() {
    let scratch = with_history();
    scratch.git(&["mv", "src/old.js", "src/moved é.js"]);
    scratch.put("src/new.js", "console.log(1);\n");
    assert_eq!(scratch.tellonce(&["check", "--staged"]).code, 0);
    scratch.git(&["add", "."]);
    scratch.git(&["rm", "-q", "vendor/lib.js"]);
    scratch.put("src/new.js", "mended();\n");
    let ran = scratch.tellonce(&["check", "--staged"]);
    assert_eq!((ran.code, ran.out.lines().count()), (1, 2));
    assert_snapshot!(ran.out, @r#"
    block: code-pref-001 "No console.log in src/.": it adds `console.log` to `src/new.js`.
    block: wf-pref-001 "Never edit anything in vendor/.": it deletes `vendor/lib.js`.
    "#);
}

#[test]
fn a_diff_covers_the_branchs_commits_their_messages_and_the_work_tree() {
    let scratch = with_history();
    scratch.git(&["switch", "-c", "topic"]);
    assert_eq!(scratch.tellonce(&["check", "--diff", "work"]).code, 0);
    scratch.put("vendor/lib.js", "patched();\n");
    scratch.git(&["commit", "-am", "Patched it"]);
    scratch.put("src/new.js", "console.log(1);\n");
    let ran = scratch.tellonce(&["check", "--diff", "work"]);
    assert_eq!(ran.code, 1);
    assert_snapshot!(ran.out, @r#"
    block: wf-pref-001 "Never edit anything in vendor/.": it edits `vendor/lib.js`.
    block: code-pref-001 "No console.log in src/.": it adds `console.log` to `src/new.js`.
    block: wf-pref-002 "Use Conventional Commits for every commit.": the commit message must have the form `type(scope): summary`.
    "#);
}

#[test]
fn a_message_file_a_source_file_and_a_reply_are_judged() {
    let scratch = with_history();
    for (message, code) in [("# a comment\nfix: it\n", 0), ("Fixed it\n", 1), ("Merge branch 'a'\n", 0)] {
        scratch.put("message", message);
        assert_eq!(scratch.tellonce(&["check", "--commit-msg", "message"]).code, code, "{message}");
    }
    assert_eq!(scratch.tellonce(&["check", "src/old.js"]).code, 1);
    scratch.ok("tellonce", &["rule", "add", "Never use emoji in your replies."]);
    assert_eq!(["✅", "Done."].map(|reply| scratch.tellonce(&["check", "--reply", reply]).code), [1, 0]);
}

#[test]
fn a_wrong_call_exits_with_two_and_says_why() {
    let scratch = with_history();
    let cases = [
        (&[][..], "what to check"),
        (&["--stagd"], "--stagd"),
        (&["--diff", "nowhere"], "nowhere"),
        (&["missing.js"], "missing.js"),
    ];
    for (arguments, cause) in cases {
        let ran = scratch.tellonce(&[&["check"], arguments].concat());
        assert_eq!(ran.code, 2);
        assert_has(&ran.err, &[cause]);
    }
}

#[test]
fn a_commit_may_hold_what_a_tool_wrote_but_not_a_file_that_must_never_be_added() {
    let scratch =
        Scratch::told(&["Never edit package-lock.json by hand.", "Never commit .env files.", "Never run `git add`."]);
    for (file, code) in [("package-lock.json", 0), (".env", 1)] {
        scratch.put(file, "1");
        scratch.git(&["add", file]);
        let ran = scratch.tellonce(&["check", "--staged"]);
        assert_eq!((ran.code, ran.out.contains(file)), (code, true), "{ran:?}");
    }
}
