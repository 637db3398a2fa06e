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
    src/new.js:1: block: code-pref-001 "No console.log in src/.": it adds `console.log` to `src/new.js`.
    vendor/lib.js: block: wf-pref-001 "Never edit anything in vendor/.": it deletes `vendor/lib.js`.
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
    assert_snapshot!(ran.out.replace(&head(&scratch)[..7], "HASH"), @r#"
    vendor/lib.js: block: wf-pref-001 "Never edit anything in vendor/.": it edits `vendor/lib.js` (commit HASH).
    src/new.js:1: block: code-pref-001 "No console.log in src/.": it adds `console.log` to `src/new.js`.
    block: wf-pref-002 "Use Conventional Commits for every commit.": the commit message must have the form `type(scope): summary` (commit HASH).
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

fn head(scratch: &Scratch) -> String {
    std::fs::read_to_string(scratch.project.join(".git/refs/heads/topic")).unwrap().trim().to_owned()
}

/// A branch that breaks the team's rule twice, and deletes it.
fn rogue_branch() -> Scratch {
    let scratch = Scratch::told(&["No console.log in src/."]);
    scratch.ok("tellonce", &["rule", "share", "code-pref-001"]);
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-m", "Start"]);
    std::fs::remove_dir_all(scratch.store()).unwrap();
    scratch.git(&["switch", "-c", "topic"]);
    scratch.git(&["rm", "-r", ".tellonce"]);
    scratch.put("src/a, b:100%.js", "start();\nconsole.log(1);\n");
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-m", "Log"]);
    scratch.put("src/a, b:100%.js", "start();\nconsole.log(1);\nconsole.log(2);\n");
    scratch
}

#[cfg(unix)]
#[test]
fn a_branch_is_judged_by_its_bases_rules_with_file_line_and_commit_in_each_format() {
    let scratch = rogue_branch();
    let shown = |format| {
        let ran = scratch.tellonce(&["check", "--diff", "work", "--format", format]);
        assert_eq!(ran.code, 1, "{ran:?}");
        ran.out.replace(&head(&scratch), "HASH").replace(&head(&scratch)[..7], "HASH")
    };
    assert_snapshot!(shown("text") + &shown("github"), @r#"
    src/a, b:100%.js:2: block: team:code-pref-001 "No console.log in src/.": it adds `console.log` to `src/a, b:100%.js` (commit HASH).
    src/a, b:100%.js:3: block: team:code-pref-001 "No console.log in src/.": it adds `console.log` to `src/a, b:100%.js`.
    ::error file=src/a%2C b%3A100%25.js,line=2,title=tellonce team%3Acode-pref-001::team:code-pref-001 "No console.log in src/.": it adds `console.log` to `src/a, b:100%25.js` (commit HASH).
    ::error file=src/a%2C b%3A100%25.js,line=3,title=tellonce team%3Acode-pref-001::team:code-pref-001 "No console.log in src/.": it adds `console.log` to `src/a, b:100%25.js`.
    "#);
    let sarif: serde_json::Value = serde_json::from_str(&shown("sarif")).unwrap();
    let first = &sarif["runs"][0]["results"][0];
    assert_snapshot!(format!("{} {} {}", first["level"], first["locations"], first["properties"]), @r#"
    "error" [{"physicalLocation":{"artifactLocation":{"uri":"src/a%2C%20b%3A100%25.js"},"region":{"startLine":2}}}] {"commit":"HASH"}
    "#);
    assert_eq!(sarif["runs"][0]["tool"]["driver"]["rules"][0]["id"], first["ruleId"]);
}

#[cfg(unix)]
#[test]
fn the_action_fetches_the_base_of_a_shallow_checkout() {
    let scratch = rogue_branch();
    let (clone, temp) = (scratch.beside("clone"), scratch.beside("temp"));
    let address = format!("file://{}", scratch.project.display());
    scratch.git(&["clone", "--depth=1", &address, clone.to_str().unwrap()]);
    std::fs::create_dir_all(temp.join("tellonce/bin")).unwrap();
    std::os::unix::fs::symlink(crate::scratch::binary("tellonce"), temp.join("tellonce/bin/tellonce")).unwrap();
    for (base, all, code) in [
        ("0".repeat(40), "false", 1),
        ("work".into(), "false", 1),
        (head(&scratch), "false", 0),
        (String::new(), "true", 0),
    ] {
        let mut step = scratch.command(concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/action").as_ref());
        step.arg("check").current_dir(&clone).env("RUNNER_TEMP", &temp).env("SARIF", temp.join("out"));
        let ran = crate::scratch::run(step.envs([("BASE", &*base), ("ALL", all), ("DEFAULT_BRANCH", "work")]), b"");
        assert_eq!((ran.code, ran.out.starts_with("::error file=")), (code, code == 1), "{ran:?}");
        assert_eq!(std::fs::read_to_string(temp.join("out")).unwrap().contains("ruleId"), code == 1);
    }
}

#[test]
fn the_whole_tree_is_judged_by_what_it_holds_and_not_as_a_change() {
    let ran = with_history().tellonce(&["check", "--all"]);
    assert_eq!((ran.code, ran.out.lines().count()), (1, 1), "{ran:?}");
    assert!(ran.out.starts_with("src/old.js:1: block: code-pref-001") && ran.out.contains("(commit "), "{ran:?}");
}

#[test]
fn a_rule_for_agents_does_not_stop_a_persons_commit() {
    let ban = "checks: {path: {forbid: ci/}}\nexamples: {block: touch ci/a, allow: ls}";
    let cases = [
        ("Ask me before changing CI.", "", "block", 0),
        ("Leave CI.", "", "ask", 0),
        ("Leave CI.", "agents_only: true\n", "block", 0),
        ("Leave CI.", "", "block", 1),
    ];
    for (text, mark, level, code) in cases {
        let scratch = Scratch::told(&[]);
        scratch.run("tellonce", &["rule", "add", text, "--fingerprint", "-"], &format!("{mark}{ban}"));
        scratch.ok("tellonce", &["rule", "set", &scratch.ids()[0], level]);
        scratch.put("ci/run", "a");
        scratch.git(&["add", "."]);
        let ran = scratch.tellonce(&["check", "--staged"]);
        assert_eq!((ran.code, ran.out.starts_with("ci/run: ")), (code, true), "{text} {mark} {level}");
        assert_eq!(scratch.tellonce(&["check", "--shell", "touch ci/b"]).code, 1);
    }
}
