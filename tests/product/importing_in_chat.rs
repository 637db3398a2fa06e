//! "Turn CLAUDE.md into checks".

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::ban;
use crate::importing::column;
use crate::scratch::Scratch;

const FILE: &str = "# Shop\n\n- Use uv, not pip.\n- The cluster is **not yours**, so keep\n  helm away from it.\n";

fn rules() -> Value {
    json!({"rules": [
        {"quote": "Use uv, not pip.", "fingerprint": ban("pip install")},
        {"quote": "The cluster is not yours, so keep helm away", "text": "Never run helm", "fingerprint": ban("helm")},
        {"quote": "Never list files", "fingerprint": ban("ls")},
    ]})
}

#[test]
fn the_first_session_in_a_project_with_such_a_file_offers_it_once() {
    let scratch = Scratch::new();
    let mut session = scratch.session();
    scratch.put("AGENTS.md", FILE);
    let offers = [1, 2].map(|n| {
        session.id = format!("later-{n}");
        session.start("startup").notice()
    });
    assert_eq!(offers, ["tellonce: to have AGENTS.md enforced, say \"turn AGENTS.md into checks\".", ""]);
}

#[test]
fn the_lines_are_shown_on_one_screen_and_warn_until_they_are_accepted() {
    let scratch = Scratch::new();
    scratch.put("CLAUDE.md", FILE);
    scratch.ok("tellonce", &["import", "--apply"]);
    let session = scratch.session();
    assert_snapshot!(session.prompt("Turn CLAUDE.md into checks.").context(), @r"
    <tellonce>
    Read the file. Send each line a program can check to save_rule, all in `rules`.
    </tellonce>
    ");
    let called = session.calls("save_rule", rules());
    assert_eq!(called.verdict, "allow");
    assert_snapshot!(called.reply.unwrap_err(), @r#"
    tellonce: 2 checks would block:
    tool-pref-002  CLAUDE.md:3  `pip install`
    tool-pref-003  CLAUDE.md:4  `helm`
    They only warn until you say "accept them" or run `tellonce import accept`; `tellonce rule set ID off` leaves one out. Undo: `tellonce undo`
    The user is shown that.
    If they agree in other words, call `manage_rules` with `accept`.
    Not saved: "", as `quote` is in no message of the user's and in no instruction file, so the rule is not in force. If the user said it, call again with two or more of their words in a row, unchanged and untranslated. Otherwise it waits for them as p1 in `tellonce pending`.
    Send only these again, mended.
    "#);
    assert_snapshot!(called.notice, @r#"
    tellonce: 2 checks would block:
    tool-pref-002  CLAUDE.md:3  `pip install`
    tool-pref-003  CLAUDE.md:4  `helm`
    They only warn until you say "accept them" or run `tellonce import accept`; `tellonce rule set ID off` leaves one out. Undo: `tellonce undo`
    "#);
    assert_eq!(column(&json!(scratch.rules()), "description"), ["Use uv, not pip.", "Never run helm"]);

    let lines = ["helm list", "pip install x", "pip list", "ls"];
    assert_eq!(session.verdicts(lines), [""; 4]);
    assert_snapshot!(session.prompt("Accept them.").notice(), @"tellonce: accepted 2 checks. Undo: `tellonce undo`");
    assert_eq!(session.verdicts(lines), ["deny", "deny", "", ""]);
    assert_snapshot!(session.bash("helm list").reason(), @r#"
    tellonce: this call was not run. Rule tool-pref-003: CLAUDE.md:4 says "Never run helm", but it runs `helm list`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);

    session.calls("save_rule", rules());
    assert_snapshot!(scratch.ok("tellonce", &["import", "--apply"]), @r#"
    CLAUDE.md: 1 instruction, 1 with a check; already loaded by Claude Code, Copilot CLI, OpenCode, Cursor, VS Code

    Nothing new to import.
    Already known: 1 rule.
    "#);
    assert_eq!((scratch.rules().len(), scratch.session().bash("helm list").verdict().as_str()), (2, "deny"));
}

#[test]
fn the_agent_cannot_accept_them_for_the_user() {
    let scratch = Scratch::new();
    scratch.put("CLAUDE.md", FILE);
    let (session, accept) = (scratch.session(), json!({"command": "accept"}));
    session.prompt("Turn CLAUDE.md into checks.");
    session.calls("save_rule", rules());
    assert_eq!(session.tries("manage_rules", accept.clone()).verdict(), "ask");
    assert_eq!(session.bash("tellonce import accept").verdict(), "ask");
    session.prompt("Sieht gut aus.");
    session.calls("manage_rules", accept).unasked();
    assert_eq!(session.bash("helm list").verdict(), "deny");
}

#[test]
fn a_line_in_a_script_without_spaces_can_be_quoted() {
    let scratch = Scratch::new();
    scratch.put("CLAUDE.md", "# Shop\n\n- ต่อไปห้ามใช้ brew อีกนะครับ\n");
    let rule = json!({"quote": "ห้ามใช้ brew อีก", "fingerprint": ban("brew")});
    assert_snapshot!(scratch.session().calls("save_rule", rule).unasked(), @r#"
    tellonce: 1 check would block:
    tool-pref-001  CLAUDE.md:3  `brew`
    They only warn until you say "accept them" or run `tellonce import accept`; `tellonce rule set ID off` leaves one out. Undo: `tellonce undo`
    "#);
}
