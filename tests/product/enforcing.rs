//! Verdicts before a tool runs.

use insta::assert_snapshot;
use serde_json::json;
use tellonce_core::base::host::Host;

use crate::scratch::{Scratch, assert_has, steady};

const UV: &str = "use uv, not pip";

#[test]
fn the_subjects_that_git_words_itself_need_not_be_conventional() {
    let scratch = Scratch::told(&["use conventional commits"]);
    let session = scratch.session();
    let subjects = ["Merge branch topic", "Revert \"fix: a\"", "fixup! fix: a", "Merge the carts"];
    assert_eq!(subjects.map(|it| session.bash(&format!("git commit -m '{it}'")).verdict()), ["", "", "", "deny"]);
}

#[test]
fn a_rule_on_the_names_of_reports_covers_their_whole_folder() {
    let scratch = Scratch::told(&["Every report file name in reports/ must start with the date"]);
    let session = scratch.session();
    let paths = ["reports/sales.md", "reports/2026-01-02-sales.md", "TODO.md"];
    assert_eq!(paths.map(|path| session.bash(&format!("touch {path}")).verdict()), ["deny", "", ""]);
}

#[test]
fn a_correction_holds_at_once_and_in_later_sessions_on_every_host() {
    let scratch = Scratch::new();
    let first = scratch.session();
    assert_snapshot!(first.prompt(UV).notice(), @r#"tellonce: saved tool-pref-001 "use uv, not pip" (NEW). Blocks `pip`. Undo: `tellonce undo`"#);
    assert_eq!(first.bash("pip install httpx").verdict(), "deny");
    for host in Host::ALL.map(Host::name) {
        let later = scratch.session_in(host, &scratch.project);
        assert_has(&later.opening, &["- [tool-pref-001] (tier1) use uv, not pip"]);
        let denied = later.bash("cd api && python -m pip install httpx");
        assert_eq!(denied.verdict(), "deny");
        assert_has(
            &denied.reason(),
            &["tellonce:", "tool-pref-001", UV, "`pip install httpx`", "Instead:", "just this once"],
        );
        assert!(later.bash("uv pip install httpx").is_silent());
    }
}

#[test]
fn the_hook_and_the_command_line_agree_on_what_is_a_command() {
    let scratch = Scratch::told(&[UV]);
    let cases = [
        ("cd api && LOG=1 pip install httpx", true),
        ("git commit -m \"build: move to uv\n\npip install is gone\"", false),
        ("cat > NOTES.md <<'END'\npip install httpx\nEND", false),
        ("bash <<'END'\npip install httpx\nEND", true),
        ("make deploy", false),
    ];
    for (line, is_denied) in cases {
        let answer = scratch.session().bash(line);
        assert_eq!((answer.verdict() == "deny", answer.is_silent()), (is_denied, !is_denied), "{line}");
        assert_eq!(scratch.tellonce(&["check", "--shell", line]).code, i32::from(is_denied), "{line}");
    }
}

#[test]
fn a_line_is_denied_alike_whichever_tool_adds_it() {
    let scratch = Scratch::told(&["No console.log in src/."]);
    scratch.put("src/a.js", "start();\n");
    let patch = "*** Begin Patch\n*** Update File: src/a.js\n@@\n start();\n+console.log(1);\n*** End Patch\n";
    let calls = [
        ("claude", "Write", json!({"file_path": "src/a.js", "content": "start();\nconsole.log(1);\n"})),
        ("claude", "Edit", json!({"file_path": "src/a.js", "old_string": "start();", "new_string": "console.log(1);"})),
        ("codex", "apply_patch", json!({"command": patch})),
        ("copilot", "Edit", json!(patch)),
        ("codex", "Bash", json!({"command": format!("apply_patch <<'EOF'\n{patch}EOF")})),
        ("claude", "Bash", json!({"command": "echo 'console.log(1);' | tee -a src/a.js"})),
        ("claude", "Bash", json!({"command": "sed -i 's/start/console.log/' src/a.js"})),
        ("copilot", "powershell", json!({"command": r"Add-Content src\a.js 'console.log(1);'"})),
    ];
    let mut reasons: Vec<String> = calls
        .into_iter()
        .map(|(host, tool, input)| scratch.session_in(host, &scratch.project).tool(tool, input).reason())
        .collect();
    reasons.dedup();
    assert_eq!(reasons.len(), 1, "{reasons:#?}");
    assert_snapshot!(steady(&reasons[0]), @r#"
    tellonce: this call was not run. Rule code-pref-001: the user said on [date] "No console.log in src/", but it adds `console.log` to `src/a.js`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
}

#[test]
fn a_patch_is_never_read_as_shell() {
    let scratch = Scratch::told(&[UV]);
    let patch = "*** Begin Patch\n*** Update File: a.sh\n@@\n pip install x\n+echo done\n*** End Patch\n";
    assert!(scratch.session_in("codex", &scratch.project).tool("apply_patch", json!({"command": patch})).is_silent());
}

#[test]
fn observe_mode_only_counts_and_off_does_nothing() {
    let scratch = Scratch::told(&[UV]);
    scratch.ok("pt-mode", &["observe"]);
    assert_eq!(scratch.session().bash("pip install x").verdict(), "");
    scratch.ok("pt-mode", &["off", "--project"]);
    let session = scratch.session();
    assert!(
        session.opening.is_empty()
            && session.prompt("use pnpm, not npm").is_silent()
            && session.bash("pip list").is_silent()
    );
    let dashboard = scratch.dashboard();
    assert_eq!([&dashboard["would_block"], &dashboard["blocks"], &dashboard["rules"]], [1, 0, 1]);
}

#[test]
fn each_rule_can_block_ask_warn_or_be_off() {
    let scratch = Scratch::told(&[UV]);
    for (level, verdict, reminds) in
        [("ask", "ask", false), ("warn", "", true), ("off", "", false), ("block", "deny", false)]
    {
        scratch.ok("tellonce", &["rule", "set", "tool-pref-001", level]);
        let answer = scratch.session().bash("pip install x");
        assert_eq!((answer.verdict().as_str(), answer.context().contains(UV)), (verdict, reminds), "{level}");
    }
}

#[test]
fn a_waiver_lasts_one_turn_and_covers_one_rule() {
    let scratch = Scratch::told(&[UV, "Never modify .env."]);
    let session = scratch.session();
    assert_snapshot!(session.prompt("Use pip just this once.").notice(), @r#"tellonce: tool-pref-001 "use uv, not pip" is waived for this turn. Undo: say "end the waiver""#);
    assert!(session.bash("pip install x").is_silent());
    assert_eq!(session.bash("echo A=1 >> .env").verdict(), "deny");
    session.prompt("You can modify .env just this once.");
    assert!(session.bash("echo A=1 >> .env").is_silent());
    assert_eq!(session.bash("pip install x").verdict(), "deny");
    assert_eq!(scratch.rules().len(), 2);
}

#[test]
fn a_streak_becomes_a_question_and_a_clean_step_ends_it() {
    let scratch = Scratch::told(&[UV]);
    let session = scratch.session();
    let verdicts =
        ["pip a", "pip b", "ls", "pip a", "pip b", "pip c", "pip d"].map(|line| session.bash(line).verdict());
    assert_eq!(verdicts, ["deny", "deny", "", "deny", "deny", "deny", "ask"]);
}

#[test]
fn on_codex_a_question_is_a_denial_that_a_yes_lifts() {
    let mut scratch = Scratch::told(&[UV]);
    scratch.variables.push(("B5_STREAK_BYPASS", "1".into()));
    let session = scratch.session_in("codex", &scratch.project);
    session.bash("pip install x");
    session.prompt("yes");
    let asked = session.bash("pip install x");
    assert_eq!(asked.verdict(), "deny");
    assert_snapshot!(steady(&asked.reason()), @r#"
    tellonce: allow this call although it breaks a rule? Rule tool-pref-001: the user said on [date] "use uv, not pip", but it runs `pip install x`. Instead: Use `uv`.
    If no dialog put this to the user, ask them in chat: their "yes" allows it for that turn.
    "#);
    session.prompt("yes");
    assert!(session.bash("pip install x").is_silent());
}

#[test]
fn an_event_that_is_fired_twice_counts_once() {
    let scratch = Scratch::new();
    let session = scratch.session();
    let prompt = session.payload("UserPromptSubmit", json!({"prompt": UV}));
    assert!(
        !session.send("observe-prompt", &prompt).is_silent() && session.send("observe-prompt", &prompt).is_silent()
    );
    let call = session.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "pip list"}}));
    assert_eq!([(); 5].map(|()| session.send("deterministic-block", &call).verdict()), ["deny"; 5]);
    assert_eq!([&scratch.dashboard()["blocks"], &scratch.dashboard()["observations"]], [1, 1]);
}

#[test]
fn the_agent_cannot_switch_a_rule_off_without_a_question() {
    let scratch = Scratch::told(&[UV]);
    let file = scratch.rules()[0]["path"].as_str().unwrap().to_owned();
    let shell = |line: &str| ("Bash", json!({"command": line}));
    let attempts = [
        shell("cd /tmp && ~/.local/bin/pt-mode observe"),
        shell("tellonce rule set tool-pref-001 warn"),
        shell("tellonce rule forget tool-pref-001"),
        shell("tellonce rule add 'use pip, not uv'"),
        shell("rm -rf ~/.tellonce"),
        shell("echo '{}' > ~/.tellonce/config.json"),
        ("Edit", json!({"file_path": file, "old_string": "high", "new_string": "low"})),
        ("mcp__plugin_tellonce_tellonce__forget_rule", json!({"id": "tool-pref-001"})),
        ("tellonce-set_enforcement", json!({"id": "tool-pref-001", "enforcement": "off"})),
        ("mcp__tellonce__set_fingerprint", json!({"id": "tool-pref-001", "fingerprint": "triggers: a"})),
    ];
    let unasked = scratch.session();
    for (tool, input) in attempts {
        assert_eq!(unasked.tool(tool, input.clone()).verdict(), "ask", "{input}");
    }
    for line in [
        "pt-mode status",
        "tellonce rule list",
        "tellonce rule add 'never run tar'",
        "tellonce rule set tool-pref-001 block",
        "cat ~/.tellonce/config.json",
    ] {
        assert!(unasked.bash(line).is_silent(), "{line}");
    }
}

#[test]
fn an_order_check_looks_back_over_earlier_turns() {
    let scratch = Scratch::told(&["Always run the tests before you commit."]);
    let session = scratch.session();
    let commit_some_turns_later = || {
        for _ in 0..3 {
            session.prompt("Carry on.");
            session.ran("ls", true);
        }
        session.bash("git commit -am x").verdict()
    };
    session.wrote("a.py", "x = 1");
    assert_eq!(commit_some_turns_later(), "deny");
    session.ran("pytest", true);
    assert_eq!(commit_some_turns_later(), "");
}

#[test]
fn an_order_check_goes_by_exit_codes_and_is_shared_with_subagents() {
    let scratch = Scratch::told(&["Always run the tests before you commit."]);
    let session = scratch.session();
    let commit = || session.bash("git commit -am x").verdict();
    session.wrote("a.py", "x = 1");
    session.ran("pytest", false);
    assert_eq!(commit(), "deny");
    session.hook(
        "observe-tool",
        "PostToolUse",
        json!({"agent_id": "sub", "tool_name": "Bash", "tool_input": {"command": "pytest"}}),
    );
    assert_eq!(commit(), "");
    session.wrote("a.py", "x = 2");
    assert_eq!(commit(), "deny");
    session.printed("pytest; false", false, "3 passed in 0.1s");
    assert_eq!(commit(), "");
    session.wrote("a.py", "x = 3");
    std::fs::remove_dir_all(scratch.store().join("cache")).unwrap();
    assert_eq!(commit(), "", "with no state it must allow");
}

#[test]
fn a_check_is_replayed_and_held_at_warn_only_when_it_is_wider_than_what_was_named() {
    let scratch = Scratch::new();
    let session = scratch.session();
    for line in ["pip install a", "ls", "pip list", "git status", "pip freeze"] {
        session.ran(line, true);
    }
    let calls = scratch.place("obs_log").join("tool_calls.jsonl");
    scratch.put(&calls, std::fs::read_to_string(&calls).unwrap().repeat(40));
    assert_snapshot!(session.prompt(UV).notice(), @r#"tellonce: saved tool-pref-001 "use uv, not pip" (NEW). Blocks `pip`. It would have stopped 120 recent calls. Undo: `tellonce undo`"#);
    assert_eq!(session.bash("pip list").verdict(), "deny");
    let wide = "checks: {command: {forbid: [ls, git]}}\nexamples: {block: ls, allow: pwd}";
    assert_snapshot!(scratch.run("tellonce", &["rule", "add", "Do not look around", "--fingerprint", "-"], wide).out, @r#"tellonce: saved tool-pref-002 "Do not look around" (NEW). Warns about `ls` or `git`. It would have stopped 80 recent calls. To block: `tellonce rule set tool-pref-002 block`. Undo: `tellonce undo`"#);
    assert_eq!(session.bash("ls").verdict(), "");
}
