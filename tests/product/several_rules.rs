//! The filters of `rule list`, and `rule set`, `share` and `forget` with several ids.

use std::collections::BTreeSet;

use insta::assert_snapshot;

use crate::scratch::Scratch;

/// tool-pref-001 to 003, of which the last is global, and a reminder.
fn four_rules() -> Scratch {
    let scratch = Scratch::told(&["use uv, not pip", "Never run `curl`."]);
    scratch.ok("tellonce", &["rule", "add", "Never run `rar`.", "--global"]);
    scratch.ok("tellonce", &["rule", "add", "Keep the up-to-date diagrams small"]);
    scratch
}

/// In no particular order, as a rule that comes back is listed last.
fn state(scratch: &Scratch) -> BTreeSet<String> {
    scratch.rules().iter().map(ToString::to_string).collect()
}

#[test]
fn a_listed_rule_passes_every_filter() {
    let lines = [
        "rule set tool-pref-002 warn",
        "rule list --scope global",
        "rule list --level warn,off",
        "rule list --without-check",
        "rule list --with-check --scope=project --domain Tools",
        "rule list NEVER cur",
        "rule list --scope team",
        "rule list --scope team --json",
    ];
    assert_snapshot!(four_rules().transcript(&lines), @r#"
    $ rule set tool-pref-002 warn
    tool-pref-002 "Never run `curl`." is set to warn. Warns about `curl`.
    $ rule list --scope global
    ID             SCOPE   EFFECT  RULE
    tool-pref-003  global  block   Never run `rar`.
    $ rule list --level warn,off
    ID             SCOPE    EFFECT  RULE
    tool-pref-002  project  warn    Never run `curl`.
    $ rule list --without-check
    ID            SCOPE    EFFECT  RULE
    oth-pref-001  project  remind  Keep the up-to-date diagrams small
    $ rule list --with-check --scope=project --domain Tools
    ID             SCOPE    EFFECT  RULE
    tool-pref-001  project  block   use uv, not pip
    tool-pref-002  project  warn    Never run `curl`.
    $ rule list NEVER cur
    ID             SCOPE    EFFECT  RULE
    tool-pref-002  project  warn    Never run `curl`.
    $ rule list --scope team
    No rule matches, of 4.
    $ rule list --scope team --json
    []
    "#);
}

#[test]
fn several_ids_are_one_change() {
    let scratch = four_rules();
    let before = state(&scratch);
    let lines = [
        "rule set tool-pref-001 tool-pref-003 tool-pref-001 warn",
        "undo",
        "rule forget tool-pref-001 tool-pref-003",
        "undo",
    ];
    assert_snapshot!(scratch.transcript(&lines), @r#"
    $ rule set tool-pref-001 tool-pref-003 tool-pref-001 warn
    tool-pref-001 "use uv, not pip" is set to warn. Warns about `pip`.
    tool-pref-003 "Never run `rar`." is set to warn. Warns about `rar`.
    $ undo
    Undid setting tool-pref-001, tool-pref-003 to warn.
    To take that back: `tellonce redo`
    $ rule forget tool-pref-001 tool-pref-003
    Forgot:
      tool-pref-001 "use uv, not pip"
      tool-pref-003 "Never run `rar`."
    Undo: `tellonce undo`
    $ undo
    Undid forgetting tool-pref-001, tool-pref-003.
    To take that back: `tellonce redo`
    "#);
    assert_eq!(state(&scratch), before);

    let shared = scratch.json(&["rule", "share", "tool-pref-002", "tool-pref-003"]);
    assert_eq!([0, 1].map(|at| &shared[at]["rule"]["atomic_id"]), ["team:tool-pref-001", "team:tool-pref-002"]);
    let set = scratch.json(&["rule", "set", "team:tool-pref-001", "team:tool-pref-002", "off"]);
    for rules in [set, scratch.json(&["rule", "list", "--level", "off"])] {
        assert_eq!([0, 1].map(|at| &rules[at]["atomic_id"]), ["team:tool-pref-001", "team:tool-pref-002"]);
    }
    assert_snapshot!(scratch.transcript(&["undo", "undo"]), @r"
    $ undo
    Undid setting team:tool-pref-001, team:tool-pref-002 to off.
    To take that back: `tellonce redo`
    $ undo
    Undid sharing tool-pref-002 as team:tool-pref-001, tool-pref-003 as team:tool-pref-002.
    To take that back: `tellonce redo`
    ");
    assert_eq!(state(&scratch), before);
}

#[test]
fn one_bad_id_changes_nothing() {
    let scratch = four_rules();
    scratch.ok("tellonce", &["rule", "share", "tool-pref-002"]);
    let before = state(&scratch);
    let lines = [
        "rule set tool-pref-001 tool-pref-009 off",
        "rule share tool-pref-001 tool-pref-009",
        "rule share tool-pref-001 team:tool-pref-001",
        "rule forget tool-pref-001 tool-pref-009 --yes",
        "rule forget tool-pref002 tool-pref-001 --yes",
    ];
    assert_snapshot!(scratch.transcript(&lines), @r#"
    $ rule set tool-pref-001 tool-pref-009 off
    tellonce rule set: no rule has the id "tool-pref-009" here; `tellonce rule list` shows them
    [1]
    $ rule share tool-pref-001 tool-pref-009
    tellonce rule share: no rule has the id "tool-pref-009" here; `tellonce rule list` shows them
    [1]
    $ rule share tool-pref-001 team:tool-pref-001
    tellonce rule share: team:tool-pref-001 is the team's already
    [1]
    $ rule forget tool-pref-001 tool-pref-009 --yes
    tellonce rule forget: no rule has the id "tool-pref-009" here; `tellonce rule list` shows them
    [1]
    $ rule forget tool-pref002 tool-pref-001 --yes
    tellonce rule forget: no rule has the id "tool-pref002" here; `tellonce rule list` shows them
    [1]
    "#);
    let for_good = ["rule", "forget", "tool-pref-001", "team:tool-pref-001", "--permanently", "--yes"];
    assert_eq!(scratch.tellonce(&for_good).code, 1);
    assert_eq!(state(&scratch), before);
}

#[test]
fn forget_still_takes_words() {
    let lines = ["rule forget up-to-date diagrams", "rule forget the curl rule -y"];
    assert_snapshot!(four_rules().transcript(&lines), @r#"
    $ rule forget up-to-date diagrams
    tellonce rule forget: nothing was changed, as there is no terminal to ask on. Add --yes to agree to this:
      oth-pref-001 "Keep the up-to-date diagrams small"
    Forget 1 rule?
    [1]
    $ rule forget the curl rule -y
    Forgot:
      tool-pref-002 "Never run `curl`."
    Undo: `tellonce undo`
    "#);
}

#[test]
fn the_guard_reads_every_id_in_every_spelling() {
    let scratch = four_rules();
    scratch.ok("tellonce", &["rule", "set", "tool-pref-001", "off"]);
    let session = scratch.session();
    let asks = [
        "rule set tool-pref-001 tool-pref-002 warn",
        "rule set tool-pref-002 tool-pref-001 WARN",
        "--json rule set tool-pref-001 --json -- tool-pref-002 off",
        "rule set tool-pref-00{1,2} off",
        "rule set tool-pref-00{1..3} off",
        "rule set tool-pref-001 $(cat ids) off",
        "rule forget tool-pref-001 tool-pref-002",
        "rule forget -y '-h pip'",
        "rule add --id=tool-pref-002 --fingerprint=check.yaml",
        "rule add --id --json tool-pref-002 --fingerprint check.yaml",
        "rule add '- use pip, not uv'",
        "install --mode=observe",
        "memory prune --older-than=0",
    ];
    let unasked: Vec<_> = asks.iter().filter(|it| session.bash(&format!("tellonce {it}")).verdict() != "ask").collect();
    assert!(unasked.is_empty(), "{unasked:#?}");
    for line in ["rule set tool-pref-001 tool-pref-002 block", "rule list --level off", "rule forget -h"] {
        assert!(session.bash(&format!("tellonce {line}")).is_silent(), "{line}");
    }
    assert_snapshot!(session.bash("tellonce rule set tool-pref-001 tool-pref-002 tool-pref-003 warn").reason(), @r#"
    tellonce: allow this? It would set tool-pref-002 to warn, and set tool-pref-003 to warn.
    If no dialog put this to the user, ask them in chat: their "yes" allows it for that turn.
    "#);
}
