//! What the user says back, just after a block or a save.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::{ban, check};
use crate::scratch::{Scratch, Session, assert_has};

const UV: &str = "use uv, not pip";
const ID: &str = "tool-pref-001";
const PIP: &str = "pip install x";

fn blocked<'a>(scratch: &'a Scratch, line: &str) -> Session<'a> {
    let session = scratch.session();
    session.prompt("Add httpx.");
    assert_eq!(session.bash(line).verdict(), "deny");
    session
}

#[test]
fn a_reply_to_a_block_lifts_nothing_until_the_agent_says_so_and_then_for_one_turn() {
    let scratch = Scratch::told(&[UV]);
    for reply in ["allow it", "stop blocking pip", "déjalo pasar", "放行吧", "na gut"] {
        let session = blocked(&scratch, PIP);
        assert_has(&session.prompt(reply).context(), &[ID, "waive_rule"]);
        assert_eq!((session.bash(PIP).verdict().as_str(), scratch.rules().len()), ("deny", 1), "{reply}");
        assert_has(&session.calls("waive_rule", json!({"id": ID, "quote": reply})).unasked(), &[UV, "this turn"]);
        assert_eq!(session.bash(PIP).verdict(), "");
        session.prompt("Add paging.");
        assert_eq!(session.bash(PIP).verdict(), "deny");
    }
}

#[test]
fn a_waiver_can_be_for_some_commands_or_paths() {
    let scratch = Scratch::told(&[UV, "Never edit migrations/."]);
    let session = scratch.session();
    session.prompt("pip list is ok here, and you may edit migrations/0007.sql");
    let waive = |id: &str, quote: &str, only: Value| {
        session.calls("waive_rule", json!({"id": id, "quote": quote, "only": only})).unasked()
    };
    assert_snapshot!(waive(ID, "pip list is ok", json!("pip list")), @r#"tellonce: tool-pref-001 "use uv, not pip" is waived for this turn, only for `pip list`. Undo: say "end the waiver""#);
    waive("wf-pref-001", "you may edit migrations/0007.sql", json!(["migrations/0007.sql"]));
    let lines = ["pip list", "pip list && pip install x", "touch migrations/0007.sql", "touch migrations/0006.sql"];
    assert_eq!(session.verdicts(lines), ["", "deny", "", "deny"]);
    session.prompt("use pip in legacy/ for today");
    waive(ID, "use pip in legacy/", json!("legacy/"));
    assert_eq!(session.verdicts(["cd legacy/a && pip install x", PIP]), ["", "deny"]);
    session.prompt("no");
    assert_eq!(session.tries("waive_rule", json!({"id": ID, "quote": "no"})).verdict(), "ask");
}

#[test]
fn a_wrong_block_is_mended_in_one_sentence() {
    const PROTEST: &str = "That block was wrong.";
    let scratch = Scratch::told(&[UV]);
    let session = blocked(&scratch, "pip --version");
    let answer = session.prompt(PROTEST);
    assert_snapshot!(answer.notice(), @r#"tellonce: tool-pref-001 "use uv, not pip" is waived for this turn, only for what it blocked. Undo: say "end the waiver""#);
    assert_has(&answer.context(), &["change_rule", "forbid:"]);
    assert_eq!(session.verdicts(["pip --version", PIP]), ["", "deny"]);

    let mend =
        |fingerprint| session.calls("change_rule", json!({"id": ID, "quote": PROTEST, "fingerprint": fingerprint}));
    assert_snapshot!(mend(ban("pip")).reply.unwrap_err(), @"tellonce: the new check still blocks `pip --version`, which the user allows. Nothing was changed.");
    assert_eq!(
        session.tries("change_rule", json!({"id": ID, "quote": PROTEST, "fingerprint": ban("tar")})).verdict(),
        "ask"
    );
    mend(check("command", json!({"forbid": "pip", "except": "pip --version"}), PIP, "uv add x")).unasked();
    assert_eq!(scratch.session().verdicts(["pip --version", PIP]), ["", "deny"]);
    assert_snapshot!(scratch.ok("tellonce", &["rule", "test", ID]), @r"
    Stops `pip` except `pip --version`.

    ok  block  `pip install x`
    ok  allow  `uv add x`
    ok  allow  `pip --version`

    Replay: no recent call to try it on. Replies, commit messages and the content of files are not logged.
    ");
}

#[test]
fn no_need_never_forbids() {
    for message in ["no need to run the tests after each edit", "always commit your work, no need to run the tests"] {
        let scratch = Scratch::new();
        scratch.session().prompt(message);
        assert_eq!(scratch.session().bash("pytest").verdict(), "", "{message}");
    }
}

#[test]
fn a_rule_that_was_not_meant_is_taken_back() {
    for reply in "no, don't save that|that's not a rule|scratch that|eso no es una regla|这不是规则".split('|') {
        let scratch = Scratch::told(&["never push to main"]);
        let session = scratch.session();
        session.prompt(UV);
        assert!(session.prompt(reply).notice().contains("undid"), "{reply}");
        session.prompt(reply);
        assert_eq!(scratch.rules().len(), 1, "{reply}");
    }
}

#[test]
fn the_hook_forgets_a_rule_only_if_the_whole_message_names_all_that_it_bans() {
    let scratch = Scratch::told(&[UV, "Never use sudo or wget", "Don't force push.", "Never push to main."]);
    let session = scratch.session();
    let vague = "forget tool-pref-009|forget the old rule|forget all my rules|forget what I said about wget\
        |forget the rule about pushing|Forget what I said about pip, and add paging.|should I forget the pip rule?";
    for message in vague.split('|') {
        assert_eq!((session.prompt(message).notice(), scratch.rules().len()), (String::new(), 4), "{message}");
    }
    assert_snapshot!(session.prompt("Forget what I said about pip.").notice(), @r#"tellonce: forgot tool-pref-001 "use uv, not pip". Undo: `tellonce undo`"#);
    assert!(scratch.place("project_memory").join("_archived_pref_use_uv_not_pip.md").exists());
    assert_snapshot!(session.prompt("forget tool-pref-002").notice(), @r#"tellonce: forgot tool-pref-002 "Never use sudo or wget". Undo: `tellonce undo`"#);
}
