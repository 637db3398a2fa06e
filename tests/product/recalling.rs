//! What reaches the model, and how often.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has};

fn write_rules(scratch: &Scratch, count: usize, extra: impl Fn(usize) -> String) {
    let folder = scratch.place("project_memory");
    for n in 0..count {
        let fingerprint = format!(
            "{{triggers: tool{n}x, checks: {{command: {{forbid: tool{n}x}}}}, examples: {{block: tool{n}x, allow: ls}}}}"
        );
        let head = format!("atomic_id: oth-pref-{n:03}\ncreated: 2024-01-01\nfingerprint: {fingerprint}\n{}", extra(n));
        scratch.put(folder.join(format!("pref_{n}.md")), format!("---\n{head}\n---\n"));
    }
}

fn shown(context: &str) -> Vec<String> {
    context.lines().filter_map(|line| Some(line.strip_prefix("- [")?.split_once(']')?.0.to_owned())).collect()
}

#[test]
fn a_rule_is_sent_once_per_context_and_again_after_compaction() {
    let scratch = Scratch::told(&["No co-author trailers in commit messages."]);
    let session = scratch.session();
    assert!((0..30).all(|_| session.prompt("Which commit messages have a co-author?").is_silent()));
    assert_eq!(session.start("resume").beside_brief(), "");
    assert_eq!(session.start("compact").beside_brief(), session.opening);
    assert_eq!(
        session.hook("session-start-inject", "SubagentStart", json!({"agent_id": "a"})).context(),
        session.opening
    );
    assert_eq!(session.bash("git commit -m x -m 'Co-authored-by: Bot <bot@example.com>'").verdict(), "deny");
}

#[test]
fn copilot_gets_the_rules_at_the_first_chance_after_compaction() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let session = scratch.session_in("copilot", &scratch.project);
    session.hook("session-start-inject", "PreCompact", json!({}));
    assert_eq!(session.ran("ls", true).beside_brief(), session.opening);
    assert!(session.prompt("Carry on.").is_silent());
}

#[test]
fn of_many_rules_whole_ones_are_shown_with_the_newest_and_all_are_enforced() {
    let scratch = Scratch::new();
    write_rules(&scratch, 300, |n| {
        format!("confidence: high\ndescription: never run tool{n}x {}END", "很慢 because it is slow ".repeat(6))
    });
    scratch.session().prompt("use uv, not pip");
    let session = scratch.session_in("codex", &scratch.project);
    let ids = shown(&session.opening);
    assert!(session.opening.len() < 10_000 && ids.len() > 20);
    assert_eq!(session.opening.matches("END\n").count(), ids.len() - 1);
    assert_has(&session.opening, &["use uv, not pip", &format!("Showing {} of 301", ids.len())]);
    let hidden = (0..300).find(|n| !ids.contains(&format!("oth-pref-{n:03}"))).unwrap();
    assert_eq!(session.bash(&format!("tool{hidden}x")).verdict(), "deny");
    let asked = || shown(&session.prompt(&format!("What does tool{hidden}x do?")).context());
    assert_eq!([asked(), asked()], [vec![format!("oth-pref-{hidden:03}")], vec![]]);
}

#[test]
fn tier_one_is_pinned_and_the_rest_take_turns() {
    let mut scratch = Scratch::new();
    scratch.variables.push(("PT_PROGRESSIVE_MAX", "6".into()));
    write_rules(&scratch, 12, |n| {
        format!("description: rule {n}\npriority_tier: {}\ncondition: always", if n < 2 { 1 } else { 2 })
    });
    let sessions: Vec<Vec<String>> = (0..3).map(|_| shown(&scratch.session().opening)).collect();
    assert!(sessions.iter().all(|ids| ids.len() == 6 && ids[..2] == ["oth-pref-000", "oth-pref-001"]), "{sessions:?}");
    assert_eq!(sessions.concat().into_iter().collect::<BTreeSet<_>>().len(), 12);
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [oth-pref-000] (tier1) rule 0 | when: always
    - [oth-pref-001] (tier1) rule 1 | when: always
    - [oth-pref-008] (tier2) rule 8 | when: always
    - [oth-pref-009] (tier2) rule 9 | when: always
    - [oth-pref-010] (tier2) rule 10 | when: always
    - [oth-pref-011] (tier2) rule 11 | when: always
    Showing 6 of 12. The other 6 hold too, and are shown when relevant.
    </tellonce>
    ");
}

#[test]
fn touching_a_file_brings_a_rule_that_the_session_has_not_seen() {
    let scratch = Scratch::new();
    let session = scratch.session();
    scratch.run(
        "tellonce",
        &["rule", "add", "Keep schema changes reversible", "--fingerprint", "-"],
        "triggers: migrations",
    );
    assert!(session.wrote("src/a.py", "").is_silent());
    assert_snapshot!(session.wrote("db/migrations/1.sql", "").context(), @r"
    <tellonce>
    Saved rules of the user's that may apply now:
    - [oth-pref-001] (tier1) Keep schema changes reversible
    </tellonce>
    ");
    assert!(session.wrote("db/migrations/2.sql", "").is_silent());
}

#[test]
fn an_overruled_global_rule_is_not_shown_however_many_there_are() {
    for others in [3, 300] {
        let scratch = Scratch::new();
        for n in 0..others {
            let head = format!("atomic_id: oth-pref-{n:03}\ncreated: 2024-01-01\ndescription: mind topic{n}x");
            scratch.put(scratch.store().join(format!("memory/pref_{n}.md")), format!("---\n{head}\n---\n"));
        }
        scratch.ok("tellonce", &["rule", "add", "--global", "use uv, not pip"]);
        assert_has(&scratch.session().opening, &["use uv, not pip"]);
        let head = "atomic_id: tool-pref-900\ncreated: 2024-01-01\ndescription: pip here\noverrides: [tool-pref-001]";
        scratch.put(scratch.place("project_memory").join("pref_pip.md"), format!("---\n{head}\n---\n"));
        let opening = scratch.session().opening;
        assert!(opening.contains("mind topic") && !opening.contains("use uv, not pip"), "{opening}");
    }
}
