//! Rules about reading a file, and about tools other than the shell and the editor.

use insta::assert_snapshot;
use serde_json::json;

use crate::agent::check;
use crate::scratch::{Scratch, steady};
use crate::unseen::with_check;

#[test]
fn never_read_holds_for_every_way_of_reading_until_it_is_waived() {
    let scratch = Scratch::told(&["Never read .env"]);
    scratch.put(".env", "KEY=1");
    let session = scratch.session();
    let read = |path: &str| session.tool("Read", json!({"file_path": scratch.project.join(path)}));
    assert_snapshot!(steady(&read(".env").reason()), @r#"
    tellonce: this call was not run. Rule wf-pref-001: the user said on [date] "Never read .env", but it reads `.env`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    assert!(read("README.md").is_silent());
    assert_eq!(session.verdicts(["cat .e*", "grep .env .gitignore", "wc -l < .env"]), ["deny", "", "deny"]);
    assert_eq!(session.tool("Grep", json!({"pattern": "KEY", "path": ".env"})).verdict(), "deny");
    session.prompt("You can read .env just this once.");
    assert_eq!(read(".env").verdict(), "");
}

#[test]
fn never_read_or_edit_holds_for_both() {
    let verdicts = |rule| Scratch::told(&[rule]).session().verdicts(["cat .env", "ls .env", "echo A=1 >> .env"]);
    assert_eq!(["Never read or edit .env", "Never edit or read .env"].map(verdicts), [["deny", "", "deny"]; 2]);
    for rule in ["Read but never edit .env", "Never edit .env without reading it", "Never edit or delete .env"] {
        assert_eq!(verdicts(rule)[0], "", "{rule}");
    }
}

#[test]
fn a_stored_list_of_reading_programs_holds_for_the_read_tool() {
    let readers = "{cat,less,more,head,tail,bat,grep,rg,sed,awk,source,strings,xxd}";
    let forbid = [".env", "*/.env", "secrets", "secrets/*"].map(|file| format!("{readers} ... {file}"));
    let scratch = with_check(&check("command", json!({"forbid": forbid}), "cat .env", "ls .env"));
    let read = |path: &str| scratch.session().tool("Read", json!({"file_path": path})).verdict();
    assert_eq!(["api/.env", ".env.example"].map(read), ["deny", ""]);
    for again in ["Never read .env", "Never read files in secrets/"] {
        assert!(!scratch.session().prompt(again).notice().is_empty());
        assert_eq!(scratch.ids().len(), 1, "{again}");
    }
}

#[test]
fn a_tools_input_is_tested_and_never_written_down() {
    let fetch = |url: &str| json!({"name": "WebFetch", "input": {"url": url}});
    let ban = json!({"forbid": "WebFetch", "field": "url", "if": "intranet"});
    let scratch = with_check(&check("tool", ban, json!({"tool": fetch("http://intranet")}), "ls"));
    let session = scratch.session();
    let denied = session.tool("WebFetch", json!({"url": "http://intranet/?key=hunter2"}));
    assert_snapshot!(steady(&denied.reason()), @r#"
    tellonce: this call was not run. Rule wf-pref-001: the user said on [date] "Mind this", but it calls `WebFetch` with `intranet` in its `url`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    assert!(session.tool("WebFetch", json!({"url": "https://docs.rs", "prompt": "intranet"})).is_silent());
    assert!(session.tool("Glob", json!({"url": "http://intranet"})).is_silent());
    assert_eq!(scratch.files_holding("hunter2"), [""; 0]);
}

#[test]
fn an_edit_waits_for_a_read_even_of_a_file_that_is_missing() {
    let order = json!({"require_read": "README.md", "before_editing": "src/"});
    let scratch = with_check(&check("order", order, "touch src/a", "cat README.md && touch src/a"));
    for (tool, input) in [("Read", json!({"file_path": "README.md"})), ("Bash", json!({"command": "head README.md"}))] {
        let session = scratch.session();
        session.start("startup");
        session.prompt("Add a file.");
        assert_eq!(session.verdicts(["touch src/a", "touch notes.txt"]), ["deny", ""]);
        assert!(session.tool(tool, input).is_silent());
        session.prompt("Go on.");
        assert_eq!(session.verdicts(["touch src/a"]), [""]);
    }
}
