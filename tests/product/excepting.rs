//! What the user allows after stating a rule: in one place for good, or for one step.

use insta::assert_snapshot;
use serde_json::json;

use crate::agent::check;
use crate::scratch::{Scratch, assert_has};

#[test]
fn an_exception_in_the_rules_own_sentence_is_compiled_with_it() {
    for message in ["Never use pip, except in legacy/.", "Never use pip. It's fine in legacy/."] {
        let scratch = Scratch::told(&[message]);
        assert_eq!(scratch.session().verdicts(["cd legacy && pip list", "pip list"]), ["", "deny"], "{message}");
    }
}

#[test]
fn a_later_exception_is_the_agents_to_make_and_outlasts_a_repeat_of_the_rule() {
    const EXCEPTION: &str = "pip is fine in the legacy folder";
    let scratch = Scratch::told(&["use uv, not pip"]);
    let (session, lines) = (scratch.session(), ["cd legacy/api && pip install x", "pip install x"]);
    assert_snapshot!(session.prompt(EXCEPTION).context(), @r"
    <tellonce>
    If this lifts or alters tool-pref-001: waive_rule, change_rule. A new rule: save_rule.
    </tellonce>
    ");
    assert_eq!(session.verdicts(lines), ["deny", "deny"]);

    let mut narrower = check("command", json!({"forbid": "pip", "prefer": "uv"}), lines[1], lines[0]);
    narrower["checks"][0]["when"] = json!({"not_in": "legacy"});
    let change = json!({"id": "tool-pref-001", "quote": EXCEPTION, "fingerprint": narrower});
    assert_snapshot!(session.calls("change_rule", change).asked(), @r#"tellonce: updated tool-pref-001 "use uv, not pip" (UPDATE). Blocks `pip`, but not in `legacy`. Undo: `tellonce undo`"#);
    assert_eq!(session.verdicts(lines), ["", "deny"]);
    session.prompt("use uv, not pip");
    assert_eq!((session.verdicts(lines), scratch.rules().len()), (["".into(), "deny".into()], 1));
}

#[test]
fn a_permission_lifts_the_rule_that_stops_it_and_no_other() {
    let rules = ["Never push to main.", "Never edit migrations/.", "always use pnpm"];
    let scratch = Scratch::told(&rules);
    let session = scratch.session();
    for message in ["you can force push again", "you can edit the README again", "you can use pnpm again"] {
        session.prompt(message);
        assert_eq!(scratch.rules().len(), 3, "{message}");
    }
    session.prompt("use npm just this once");
    assert_eq!(["npm i", "git push origin main"].map(|line| session.bash(line).verdict()), ["", "deny"]);
}

#[test]
fn two_rules_never_forbid_both_alternatives() {
    let pairs = [
        ("Never use tabs.", "Always indent with tabs."),
        ("Never create Markdown files.", "Keep Markdown files in docs/"),
    ];
    for (old, new) in pairs {
        assert_has(&Scratch::told(&[old]).session().prompt(new).notice(), &["SUPERSEDE"]);
    }
}

#[test]
fn a_rule_that_is_typed_against_a_part_of_another_leaves_the_rest() {
    for (old, new, lines) in [
        ("Never use sudo or wget", "always use wget, not curl", ["sudo ls", "curl x", "wget x"]),
        ("use yarn, not pnpm", "use npm, not yarn", ["pnpm i", "yarn add x", "npm i"]),
    ] {
        let scratch = Scratch::told(&[old]);
        assert_has(&scratch.ok("tellonce", &["rule", "add", new]), &["SUPERSEDE", "The rest still holds"]);
        assert_eq!(scratch.session().verdicts(lines), ["deny", "deny", ""], "{new}");
        scratch.ok("tellonce", &["undo"]);
        assert_eq!(scratch.ids(), ["tool-pref-001"]);
    }
}

#[test]
fn the_opposite_rule_for_one_folder_leaves_one_tool_allowed_in_each_place() {
    let rules = ["use pnpm, not npm", "Never use pnpm in legacy/, use npm."];
    for rules in [rules, [rules[1], rules[0]]] {
        let scratch = Scratch::told(&rules);
        let lines = ["npm i", "pnpm i", "cd legacy && npm i", "cd legacy && pnpm i"];
        assert_eq!(lines.map(|line| scratch.session().bash(line).verdict()), ["deny", "", "", "deny"]);
    }
}

#[test]
fn undo_that_takes_back_what_the_message_before_did() {
    for words in ["undo that", "no, undo", "forget that rule", "撤销"] {
        let scratch = Scratch::told(&["use pnpm, not npm"]);
        let session = scratch.session();
        session.prompt("use npm, not pnpm");
        assert_has(&session.prompt(words).notice(), &["undid saving tool-pref-002"]);
        assert_eq!(scratch.ids(), ["tool-pref-001"]);
        session.prompt("undo that");
        assert_eq!(scratch.ids(), ["tool-pref-001"]);
    }
}

#[test]
fn undo_that_is_left_to_the_agent_when_it_may_mean_something_else() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.prompt("use uv, not pip");
    session.wrote("a.py", "a");
    assert_snapshot!(session.prompt("undo that").context(), @r"
    <tellonce>
    If the user means what was just recorded (tool-pref-001) and not your work, use `manage_rules` with `undo`.
    </tellonce>
    ");

    session.prompt("Don't force push.");
    scratch.session().prompt("Never run `tar`.");
    session.prompt("undo that");
    assert_eq!(scratch.rules().len(), 3);
}
