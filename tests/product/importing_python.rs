//! `tellonce import tellonce`, against the store in `tests/fixtures/tellonce`.

use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::importing::{column, snapshot};
use crate::scratch::{Scratch, assert_has};

const IMPORT: [&str; 3] = ["import", "tellonce", "--apply"];

fn copy(scratch: &Scratch, from: impl AsRef<Path>, to: &Path) {
    let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/tellonce").join(from);
    match std::fs::read_dir(&from) {
        Ok(entries) => entries.flatten().for_each(|it| copy(scratch, it.path(), &to.join(it.file_name()))),
        Err(_) => scratch.put(to, std::fs::read(from).unwrap()),
    }
}

/// As a user of Claude Code has it.
pub fn lay_out(scratch: &Scratch, project: &Path) {
    copy(scratch, "memory", &scratch.claude_folder(project).join("memory"));
    for folder in ["obs_log", "runtime"] {
        copy(scratch, folder, &project.join(".claude/tellonce-state").join(folder));
    }
    copy(scratch, "fingerprints.user.yaml", &scratch.home.join(".claude/skills/tellonce/lib/fingerprints.user.yaml"));
    copy(scratch, "tellonce.config.json", &scratch.home.join(".tellonce.config.json"));
}

fn user() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.variables.push(("TELLONCE_NOW", "2026-12-25T04:00:00Z".into()));
    lay_out(&scratch, &scratch.project);
    scratch
}

fn show(scratch: &Scratch, id: &str) -> Value {
    scratch.json(&["rule", "show", id])
}

#[test]
fn the_preview_finds_all_that_the_store_holds_and_writes_nothing() {
    let scratch = user();
    let before = snapshot(&scratch);
    let found = scratch.json(&["import", "tellonce"])["found"].take();
    let counts = [
        ("active", 11),
        ("superseded", 1),
        ("archived", 1),
        ("fingerprints", 4),
        ("observations", 10),
        ("detected", 6),
        ("pending_observations", 4),
        ("placeholders", 1),
        ("queue_entries", 3),
        ("compliance_lines", 9),
        ("shadow_alerts", 1),
    ];
    counts.iter().for_each(|(key, number)| assert_eq!(found[key], *number, "{key}"));
    assert_eq!((&found["fingerprints_without_rule"], &found["mode"]), (&json!(["comm-pref-001"]), &json!("full")));
    let text = scratch.ok("tellonce", &["import", "tellonce"]);
    assert_has(&text, &["feedback_short_summaries.md has no id", "pt-mode full", "Not honoured: `retrieve_cli`"]);
    assert!(snapshot(&scratch) == before);
}

#[test]
fn rules_keep_their_ids_tiers_and_words() {
    let scratch = user();
    scratch.ok("tellonce", &IMPORT);
    let label = |rule: &Value| {
        format!("{} {} {}", rule["tier"], rule["atomic_id"].as_str().unwrap(), rule["scope"] == "global")
    };
    let mut labels: Vec<String> = scratch.rules().iter().map(label).collect();
    labels.sort();
    let expected = "1 lang-pref-001 true, 1 oth-proj-001 false, 1 oth-usr-001 true, 1 tool-pref-002 true, \
                    1 wf-pit-001 true, 1 wf-pref-001 true, 1 wf-pref-002 true, 2 code-pit-001 false, \
                    2 fmt-pref-001 false, 3 oth-ref-001 false, 3 wf-fric-001 false";
    assert_eq!(labels.join(", "), expected);
    assert_eq!(
        ["tool-pref-001", "wrt-pref-001"].map(|id| show(&scratch, id)["status"].take()),
        ["superseded", "archived"]
    );
    assert_eq!(
        scratch.files_holding("originSessionId").iter().filter(|it| it.contains("/.tellonce/projects/")).count(),
        1
    );
    assert_snapshot!(show(&scratch, "code-pit-001")["body"].as_str().unwrap(), @r"
    Amounts are `int` cents from the database to the template.

    ---

    Wrong: `total = float(price) * qty`

    **Why:** An invoice came out one cent short.

    **How to apply:** Convert to a decimal string only for display.
    ");
    assert_snapshot!(show(&scratch, "tool-pref-002")["fingerprint"].to_string(), @r#"{"triggers":["pip","python","uv","pip install","requirements.txt"],"instead":"Install with uv add.","checks":[{"command":{"forbid":["pip"],"prefer":["uv"]}}],"examples":{"block":["pip"],"allow":["uv","echo 'pip'"]}}"#);
    let opening = scratch.session().opening;
    assert_has(&opening, &["#ticket | when: when: committing", "when: a file under src/ changed", "Showing 11 of 11"]);

    let add = |text| scratch.json(&["rule", "add", text])["rule"]["atomic_id"].take();
    assert_eq!(add("use pnpm, not npm"), "tool-pref-003");
    let ids: Value = serde_json::from_slice(&std::fs::read(scratch.store().join("ids.json")).unwrap()).unwrap();
    assert_eq!((&ids["wrt-pref"], &ids["comm-pref"]), (&json!(1), &json!(1)));
}

#[test]
fn its_checks_warn_until_accepted_and_its_mode_is_not_followed() {
    let scratch = user();
    scratch.ok("pt-mode", &["observe"]);
    scratch.ok("tellonce", &IMPORT);
    assert_eq!(scratch.dashboard()["mode"], "observe");
    scratch.ok("pt-mode", &["enforce"]);
    let verdict = || scratch.session().bash("pip install httpx").verdict();
    assert_eq!(verdict(), "");
    scratch.ok("tellonce", &["import", "accept"]);
    assert_eq!(verdict(), "deny");
}

#[test]
fn logs_and_queue_come_once_and_go_with_one_undo() {
    let scratch = user();
    let sources = snapshot(&scratch);
    scratch.ok("tellonce", &IMPORT);
    let after = snapshot(&scratch);
    assert!(sources.iter().all(|file| after.contains(file)));
    assert_has(&scratch.ok("tellonce", &IMPORT), &["Nothing new"]);
    assert!(snapshot(&scratch) == after);
    let state = || (scratch.dashboard()["observations"].take(), column(&scratch.json(&["pending"]), "id").len());
    assert_eq!(state(), (json!(10), 3));
    scratch.session().stop_at("pending-promote", "Done.", false);
    assert_eq!(state(), (json!(10), 3));
    scratch.ok("tellonce", &["undo"]);
    assert_eq!((state(), scratch.rules().len()), ((json!(0), 0), 0));
}

#[test]
fn a_taken_id_is_replaced_everywhere() {
    let scratch = Scratch::told(&["use pnpm, not npm", "use rg, not grep"]);
    lay_out(&scratch, &scratch.project);
    scratch.ok("tellonce", &IMPORT);
    assert_eq!(show(&scratch, "tool-pref-002")["description"], "use rg, not grep");
    let old = std::fs::read_to_string(show(&scratch, "tool-pref-003")["path"].as_str().unwrap()).unwrap();
    assert_has(&old, &["superseded_by: tool-pref-004", "former_id: tool-pref-001"]);
    assert_eq!(scratch.json(&IMPORT)["added"], 0);
}

#[test]
fn each_hosts_store_and_each_project_is_found() {
    let scratch = Scratch::new();
    let rule = |id: &str, words: &str| format!("---\natomic_id: {id}\nrule_text: {words}\nscope: project:x\n---\n");
    let other = scratch.repository("my_app.v2");
    let as_python_names_it = scratch.home.join(".claude/projects").join(other.to_str().unwrap().replace('/', "-"));
    scratch.put(as_python_names_it.join("memory/pref_a.md"), rule("wf-pref-001", "keep tea warm"));
    scratch.put(".copilot/tellonce/memory/pref_b.md", rule("wf-pref-001", "sort the shelves"));
    scratch.put(
        ".codex/tellonce/memories/active/wf-pref-002.md",
        rule("wf-pref-002", "deploy with password=hunter2hunter2"),
    );
    assert_eq!(scratch.json(&["import", "tellonce", "--here"])["added"], 2);
    assert_eq!(scratch.json(&IMPORT)["added"], 3);
    assert_eq!(scratch.ids(), ["wf-pref-001", "wf-pref-002"]);
    assert_snapshot!(scratch.session_in("claude", &other).opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [wf-pref-001] (tier3) keep tea warm
    Showing 1 of 1.
    </tellonce>
    ");
    assert!(scratch.files_holding("hunter2").is_empty());
}

#[test]
fn its_hooks_and_settings_are_pointed_out() {
    let scratch = user();
    let hook = json!({"hooks": [{"type": "command", "command": "/x/hooks/check-observation-log.sh"}]});
    scratch.put(".claude/settings.local.json", json!({"hooks": {"Stop": [hook]}}).to_string());
    let config = scratch.home.join(".tellonce.config.json");
    scratch.put(&config, r#"{"retrieve_backend": "api", "progressive_max": 3}"#);
    let text = scratch.ok("tellonce", &IMPORT);
    assert_has(&text, &["still registered in", "settings.local.json", "Not honoured: `retrieve_backend` api"]);
    std::fs::remove_file(config).unwrap();
    assert_snapshot!(scratch.session().opening, @r#"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [oth-proj-001] (tier1) src/client/ is generated from openapi.yaml and must not be edited by hand
    - [tool-pref-002] (tier1) use uv, not pip, to add or install Python packages | when: installing Python packages
    - [wf-pit-001] (tier1) never run git push --force; use --force-with-lease, and never on main
    Showing 3 of 11. The other 8 hold too, and are shown when relevant.
    ### Waiting for the user (3 questions)
    Raise one only when it bears on the task, and let the user decide.
    - Save "The user wants fewer clarifying questions on small decisions." as a rule? `tellonce pending accept|dismiss p3`
    - Save "Temporary files belong under .scratch/ and not in the repository root." as a rule? `tellonce pending accept|dismiss p2`
    - Save "Merged migrations must stay untouched; add a new migration instead." as a rule? `tellonce pending accept|dismiss p1`
    </tellonce>
    "#);
}
