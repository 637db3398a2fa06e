//! "Turn CLAUDE.md into checks".

use serde_json::{Value, json};

use crate::agent::ban;
use crate::importing::column;
use crate::scratch::{Scratch, assert_has};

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
    assert_has(&session.prompt("Turn CLAUDE.md into checks.").context(), &["save_rule", "`rules`"]);
    let called = session.calls("save_rule", rules());
    assert_eq!(called.verdict, "allow");
    assert_has(&called.reply.unwrap_err(), &["Not saved", "no instruction file", "Send only these again"]);
    assert_has(&called.notice, &["`pip install`", "`helm`", "accept them"]);
    assert_eq!(column(&json!(scratch.rules()), "description"), ["Use uv, not pip.", "Never run helm"]);

    let lines = ["helm list", "pip install x", "pip list", "ls"];
    assert_eq!(session.verdicts(lines), [""; 4]);
    assert_has(&session.prompt("Accept them.").notice(), &["accepted 2 checks"]);
    assert_eq!(session.verdicts(lines), ["deny", "deny", "", ""]);
    assert_has(&session.bash("helm list").reason(), &["CLAUDE.md:4 says"]);

    session.calls("save_rule", rules());
    assert_has(&scratch.ok("tellonce", &["import", "--apply"]), &["Nothing new"]);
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
    assert_has(&scratch.session().calls("save_rule", rule).unasked(), &["CLAUDE.md:3", "`brew`"]);
}
