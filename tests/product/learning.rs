//! What is learned from many sessions, and the commands that show, check and reset it.

use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, steady};

/// Noon on a day counted from the first of January.
pub fn set_day(scratch: &mut Scratch, day: usize) -> String {
    let (month, first) = [(4, 90), (3, 59), (2, 31), (1, 0)].into_iter().find(|(_, first)| day >= *first).unwrap();
    let now = format!("2030-{month:02}-{:02}T12:00:00Z", day - first + 1);
    scratch.variables = vec![("TELLONCE_NOW", now.clone()), ("TZ", "UTC".into())];
    now
}

pub fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn verdict_on_pip(scratch: &Scratch, folder: &Path) -> String {
    scratch.session_in("claude", folder).bash("pip list").verdict()
}

/// "use uv, not pip" was stated in two other projects.
fn promoted() -> Scratch {
    let scratch = Scratch::new();
    scratch.session_in("claude", &scratch.repository("api")).prompt("use uv, not pip");
    let notice = scratch.session_in("codex", &scratch.repository("web")).prompt("Use uv instead of pip.").notice();
    assert_has(&notice, &["tool-pref-001", "all projects", "2 projects"]);
    scratch
}

#[test]
fn a_rule_from_two_projects_is_global_and_only_reminds_in_a_third_until_accepted() {
    let accept: [fn(&Scratch); 3] = [
        |scratch| drop(scratch.ok("tellonce", &["pending", "accept", "tool-pref-001"])),
        |scratch| drop(scratch.ok("tellonce", &["rule", "set", "tool-pref-001", "block"])),
        |scratch| drop(scratch.session().prompt("use uv, not pip")),
    ];
    for accept in accept {
        let scratch = promoted();
        let folders = ["api", "web", "shop"].map(|name| scratch.beside(name));
        assert_eq!(folders.clone().map(|it| verdict_on_pip(&scratch, &it)), ["deny", "deny", ""]);
        assert_has(&scratch.session().bash("pip list").context(), &["tool-pref-001"]);
        assert_has(&scratch.ok("tellonce", &["rule", "show", "tool-pref-001"]), &["global", "pending accept"]);
        accept(&scratch);
        assert_eq!(folders.map(|it| verdict_on_pip(&scratch, &it)), ["deny"; 3]);
        assert_eq!(verdict_on_pip(&scratch, &scratch.repository("fourth")), "");
        assert_eq!(scratch.ids(), ["tool-pref-001"]);
    }
}

#[test]
fn a_promotion_is_undone_whole() {
    let scratch = promoted();
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(["api", "web"].map(|name| verdict_on_pip(&scratch, &scratch.beside(name))), ["deny", ""]);
    assert_eq!(scratch.ids(), [""; 0]);
}

#[test]
fn a_promoted_rule_survives_a_new_remote_and_widens_when_told_everywhere() {
    let scratch = promoted();
    scratch.git_in(&scratch.beside("api"), &["remote", "add", "origin", "git@example.com:acme/api.git"]);
    assert_eq!(verdict_on_pip(&scratch, &scratch.beside("api")), "deny");
    scratch.session_in("claude", &scratch.beside("web")).prompt("use uv, not pip, in all my projects");
    assert_eq!(verdict_on_pip(&scratch, &scratch.project), "deny");
}

#[test]
fn an_unsure_or_different_rule_is_not_promoted() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "use uv, not pip", "--unsure"]);
    scratch.ok("tellonce", &["rule", "add", "use pnpm, not npm or yarn"]);
    let other = scratch.session_in("claude", &scratch.repository("api"));
    for rule in ["use uv, not pip", "use pnpm, not npm"] {
        assert_has(&other.prompt(rule).notice(), &["(NEW)"]);
    }
    assert_snapshot!(scratch.session().prompt("use uv, not pip").notice(), @r#"tellonce: updated tool-pref-003 "use uv, not pip" (UPDATE, all projects). Blocks `pip`. You have stated it in 2 projects; in any other it only reminds until you accept it. Undo: `tellonce undo`"#);
    assert_eq!(column(&json!(scratch.rules()), "scope"), ["project:shop", "global"]);
}

#[test]
fn a_line_of_one_projects_instructions_is_not_promoted() {
    let scratch = Scratch::new();
    let rule = "Never put business logic in controllers.";
    let head = format!("atomic_id: code-pref-050\ndescription: {rule}\nimported_from: CLAUDE.md:3\nline_hash: ab12");
    write_rule(&scratch, "pref_thin.md", &head);
    assert_eq!(scratch.ids(), ["code-pref-050"]);
    assert_snapshot!(scratch.session_in("claude", &scratch.repository("api")).hears(rule, json!({})).unasked(), @r#"tellonce: saved oth-pref-001 "Never put business logic in controllers." (NEW). A reminder only: it has no check. Undo: `tellonce undo`"#);
}

#[test]
fn the_same_correction_twice_is_an_anti_pattern_that_keeps_what_the_agent_did() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.bash("pip install httpx");
    session.prompt("use uv, not pip");
    let path = scratch.rules()[0]["path"].as_str().unwrap().to_owned();
    scratch.put(&path, std::fs::read_to_string(&path).unwrap().replace("type:", "priority_tier: 3\ntype:"));
    assert_eq!(scratch.json(&["show"])["anti_patterns"], json!([]));
    assert_snapshot!(scratch.session().hears("You used pip again!", json!({"repeats": "tool-pref-001"})).unasked(), @r#"tellonce: already known as tool-pref-001 "use uv, not pip" (NOOP). Blocks `pip`. You have had to say it twice, so it now comes first."#);
    let shown = &scratch.json(&["show"])["anti_patterns"][0];
    assert_eq!(
        json!([shown["agent_did"], shown["wanted"], shown["project"], shown["times"], scratch.rules()[0]["tier"]]),
        json!(["ran pip install httpx", "use uv, not pip", "shop", 2, 1])
    );
    assert_snapshot!(steady(&scratch.ok("tellonce", &["show", "--corrections"])), @"[date]  project:shop  use uv, not pip  the agent ran pip install httpx");
    scratch.ok("tellonce", &["rule", "forget", "tool-pref-001", "--permanently", "--yes"]);
    assert_eq!(scratch.files_holding("not pip"), [""; 0]);
}

#[test]
fn what_the_agent_is_unsure_of_only_warns_until_it_is_said_again() {
    let scratch = Scratch::new();
    assert_snapshot!(scratch.session().hears_in_passing("Don't use sed").unasked(), @r#"tellonce: saved tool-pref-001 "Don't use sed" (NEW). Warns about `sed`. If it is meant to last, say it again or run `tellonce pending accept p1`. Undo: `tellonce undo`"#);
    let session = scratch.session();
    assert_snapshot!(session.opening, @r#"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier2) Don't use sed
    Showing 1 of 1.
    ### Waiting for the user (1 question)
    Raise one only when it bears on the task, and let the user decide.
    - Is tool-pref-001 "Don't use sed" meant to last? `tellonce pending accept|dismiss p1`
    </tellonce>
    "#);
    assert_eq!(session.bash("sed -n 1p a").verdict(), "");
    assert_snapshot!(session.hears_in_passing("Don't use sed").unasked(), @r#"tellonce: updated tool-pref-001 "Don't use sed" (UPDATE). Blocks `sed`. You have had to say it twice, so it now comes first. Undo: `tellonce undo`"#);
    assert_eq!((session.bash("sed -n 1p a").verdict().as_str(), scratch.json(&["pending"])), ("deny", json!([])));
}

#[test]
fn reflection_waits_for_fifteen_signals_and_a_fresh_start_and_its_axioms_never_block() {
    let mut scratch = Scratch::new();
    for day in 0..3 {
        set_day(&mut scratch, day);
        // Choices are noted only in a user's first sessions.
        let _ = std::fs::remove_file(scratch.store().join("learning/first_sessions.jsonl"));
        let session = scratch.session();
        assert!(!session.opening.contains("Habits"));
        session.ran("pnpm install", true);
        session.prompt("Now add sorting.");
        (0..4).for_each(|n| drop(session.hears_in_passing(&format!("Avoid `frob{day}{n}x`"))));
        assert!(!session.start("compact").context().contains("Habits"));
    }
    let session = scratch.session();
    assert_has(&session.opening, &["### Habits", "- use pnpm"]);
    assert!(session.bash("npm i").is_silent());
    assert_eq!(scratch.session_in("claude", &scratch.repository("api")).opening, "");

    set_day(&mut scratch, 40);
    assert!(!scratch.session().opening.contains("pnpm"));
    assert_eq!(scratch.json(&["prune", "--dry-run"])["patterns"], scratch.json(&["prune"])["patterns"]);
    assert_eq!(column(&scratch.json(&["show"])["patterns"], "standing"), ["dormant"]);
    assert_snapshot!(scratch.session().prompt("Forget what I said about pnpm.").notice(), @r#"tellonce: forgot "use pnpm", which was only inferred."#);
    assert_eq!(scratch.json(&["show"])["patterns"], json!([]));
}

#[test]
fn only_the_first_two_sessions_note_choices_that_went_without_a_word() {
    let scratch = Scratch::new();
    let first = scratch.session();
    first.prompt("Add paging.");
    first.ran("pip install httpx", true);
    first.prompt("use uv, not pip");
    first.ran("pnpm install", true);
    assert!(first.prompt("Now add sorting.").is_silent());
    for _ in 0..2 {
        let session = scratch.session();
        session.prompt("Is podman running?");
        session.prompt("What does podman say now?");
    }
    let mut noted = scratch.log("observations.jsonl");
    noted.retain(|line| line["detection"]["confidence"] == "low");
    assert_eq!(noted.iter().map(|line| &line["detection"]["content"]).collect::<Vec<_>>(), ["use pnpm", "use podman"]);
    assert_eq!(scratch.rules().len(), 1);
}

#[test]
fn the_profile_comes_from_lockfiles_then_rules_and_never_repeats_a_shown_rule() {
    let scratch = Scratch::new();
    scratch.put("package-lock.json", "{}");
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    ### Profile
    - JavaScript packages: npm (package-lock.json)
    </tellonce>
    ");
    for rule in ["Everywhere, use yarn, not npm.", "use pnpm, not yarn", "Always ask before deleting files."] {
        scratch.ok("tellonce", &["rule", "add", rule]);
    }
    let profile = &scratch.json(&["show"])["profile"];
    assert_eq!(column(profile, "value"), ["pnpm", "Always ask before deleting files."]);
    assert!(!scratch.session().opening.contains("Profile"));
    for _ in 0..3 {
        assert_has(&scratch.session().prompt("Use yarn just this once.").notice(), &["waived"]);
    }
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [oth-pref-001] (tier1) Always ask before deleting files.
    - [tool-pref-002] (tier1) use pnpm, not yarn
    - [tool-pref-003] (tier1) Avoid `npm`.
    Showing 3 of 3.
    ### Profile
    - skips their own process: waived tool-pref-002 in 3 sessions within 30 days; it holds until they change it (waivers)
    </tellonce>
    ");
}

#[test]
fn corrections_whose_rules_are_not_shown_follow_the_rules() {
    let mut scratch = Scratch::told(&["use uv, not pip", "Never run `tar`.", "Never run `zip`."]);
    scratch.variables.push(("PT_PROGRESSIVE_MAX", "1".into()));
    let opening = scratch.session().opening;
    assert_snapshot!(opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-003] (tier1) Never run `zip`.
    Showing 1 of 3. The other 2 hold too, and are shown when relevant.
    ### Profile
    - Python packages: uv (tool-pref-001)
    ### Latest corrections
    - Never run `tar`.
    </tellonce>
    ");
    assert_eq!(["uv", "tar`", "zip"].map(|word| opening.matches(word).count()), [1; 3], "{opening}");
}

fn write_rule(scratch: &Scratch, name: &str, head: &str) {
    scratch.put(scratch.place("project_memory").join(name), format!("---\n{head}\n---\nA body.\n"));
}

#[test]
fn every_ten_new_rules_the_newest_are_checked_for_duplicates() {
    let scratch = Scratch::new();
    let write = |n: usize, words: &str| {
        let head = format!("atomic_id: oth-pref-{n:03}\ncreated: 2024-01-{n:02}\ndescription: {words}");
        write_rule(&scratch, &format!("pref_{n}.md"), &head);
        scratch.session().stop_at("pending-promote", "Done.", false).notice()
    };
    assert_eq!(write(1, "Keep controllers thin") + &write(2, "keep controllers thin."), "");
    assert!((3..10).all(|n| write(n, &format!("Avoid frob{n}x")).is_empty()));
    assert_snapshot!(write(10, "Avoid frob10x"), @r#"tellonce: merged oth-pref-002 into its duplicate oth-pref-001 "Keep controllers thin". Undo: `tellonce undo`"#);
    assert_eq!(scratch.rules().len(), 9);
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(scratch.rules().len(), 10);
}

#[test]
fn audit_reports_changes_nothing_and_mends_as_one_change() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    assert_eq!(scratch.json(&["audit"])["findings"], json!([]));
    let old = "atomic_id: code-pit-001\ntype: feedback\ncreated: 2020-01-01\ndescription: Keep controllers thin";
    write_rule(&scratch, "feedback_thin.md", old);
    write_rule(&scratch, "pref_twin.md", "atomic_id: code-pref-009\ndescription: keep controllers thin.");
    write_rule(&scratch, "pref_same_id.md", "atomic_id: code-pit-001\nscope: mine\ndescription: Name things plainly");
    write_rule(&scratch, "pref_no_id.md", "description: Log in UTC\nsupersedes: [tool-pref-001]");
    write_rule(&scratch, "pref_empty.md", "");
    let folder = scratch.place("project_memory");
    let contents = || {
        let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let rules = files.filter(|path| !path.ends_with("MEMORY.md"));
        rules.map(|path| (std::fs::read(&path).unwrap(), path)).collect::<std::collections::BTreeSet<_>>()
    };
    let kinds = |report: &Value| {
        let kinds = column(&report["findings"], "kind").into_iter().map(|kind| kind.as_str().unwrap().to_owned());
        kinds.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
    };
    let (before, report) = (contents(), scratch.json(&["audit"]));
    assert_eq!(
        kinds(&report),
        "duplicate_id likely_duplicate missing_field missing_how missing_id missing_why old_type unclear_scope \
         unreadable wrong_file_name"
    );
    assert_eq!(report["health"]["superseded_still_indexed"], json!(["tool-pref-001"]));
    assert_eq!(report["health"]["long_unused"], json!(["code-pit-001"]));
    assert_has(&scratch.ok("tellonce", &["audit"]), &["Coding: 3 rules", "Health", "## Tools", "--apply"]);
    assert_eq!(contents(), before);

    scratch.ok("tellonce", &["audit", "--apply"]);
    let after = scratch.json(&["audit"]);
    assert_eq!(kinds(&after), "missing_field missing_how missing_why unclear_scope unreadable");
    assert!(!column(&after["findings"], "mendable").contains(&json!(true)));
    assert_snapshot!(steady(&std::fs::read_to_string(folder.join("pit_thin.md")).unwrap()), @r"
    ---
    atomic_id: code-pit-002
    type: pitfall
    created: [date]
    description: Keep controllers thin
    name: Keep controllers thin
    domain: coding
    scope: project:shop
    updated: [date]
    superseded_by: code-pref-009
    ---
    A body.
    ");
    assert_eq!(scratch.rules().len(), 4);
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(contents(), before);
}

#[test]
fn reset_asks_first_takes_only_its_part_and_leaves_a_backup() {
    let cases = [(&["--corrections"][..], 2, 0), (&["--project"], 1, 0), (&["--global"], 1, 1), (&[], 0, 0)];
    for (flags, rules, corrections) in cases {
        let scratch = Scratch::told(&["use uv, not pip", "Everywhere, never run `tar`."]);
        let left = || (scratch.rules().len(), scratch.json(&["show", "--corrections"]).as_array().unwrap().len());
        let unasked = scratch.tellonce(&[&["reset"], flags].concat());
        assert!(unasked.code == 1 && unasked.err.contains("--yes") && left() == (2, 2), "{unasked:?}");
        let backup = scratch.json(&[&["reset", "--yes"], flags].concat())["backup"].as_str().unwrap().to_owned();
        assert_eq!(left(), (rules, corrections), "{flags:?}");
        assert!(scratch.files_holding("run `tar`").iter().any(|path| path.starts_with(&backup)));
        scratch.ok("tellonce", &["undo"]);
        assert_eq!(left(), (2, 2), "{flags:?}");
    }
}

#[test]
fn the_agent_is_told_how_to_pass_on_an_answer_and_may_not_drop_a_rule_unasked() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "From now on, keep large architecture diagrams in wide grey boxes."]);
    let session = scratch.session();
    assert_snapshot!(session.prompt("From now on, keep large architecture diagrams in wide grey circles.").context(), @r#"
    <tellonce>
    Saved from this message:
    - [oth-pref-002] (tier1) From now on, keep large architecture diagrams in wide grey circles.
    It has no check. If the user meant more, less or no lasting rule, mend it with `change_rule` or withdraw it with `forget_rule`. Use `save_rule` only for another rule in the message.
    The user has been asked whether it adds to oth-pref-001 "From now on, keep large architecture diagrams in wide grey boxes.", replaces it or stands beside it. If they say, pass that on with `answer_pending` (id p1; merge, supersede or keep).
    </tellonce>
    "#);
    let tool = "mcp__plugin_tellonce_tellonce__answer_pending";
    let verdict = |answer: &str| session.tool(tool, json!({"id": "p1", "answer": answer})).verdict();
    assert_eq!(["keep", "merge", "supersede", "dismiss"].map(verdict), ["", "", "ask", "ask"]);
}

#[test]
fn damaged_learning_files_cost_only_their_lines() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    for name in ["signals", "axioms", "patterns", "first_sessions"] {
        scratch.put(scratch.store().join(format!("learning/{name}.jsonl")), b"{\"content\": \xff\n[]\n".repeat(20));
    }
    scratch.put(scratch.place("obs_log").join("corrections.jsonl"), "{");
    let session = scratch.session();
    assert_snapshot!(session.opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier1) use uv, not pip
    Showing 1 of 1.
    </tellonce>
    ");
    assert_snapshot!(session.prompt("Never run `tar`.").notice(), @r#"tellonce: saved tool-pref-002 "Never run `tar`." (NEW). Blocks `tar`. Undo: `tellonce undo`"#);
    assert_eq!(column(&scratch.json(&["show"])["corrections"], "wanted"), ["Never run `tar`."]);
    assert_eq!(scratch.json(&["reflect"])["signals"], 1);
}
