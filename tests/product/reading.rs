//! Messages that take a reader. With an agent that does nothing, no rule is made, lifted or waived.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::{Called, ban, check};
use crate::scratch::{Scratch, Session, assert_has};

const FORCE: &str = "git push --force";

/// Says it, and checks that the hook has only nudged.
#[track_caller]
fn say_to_agent(session: &Session, message: &str) {
    assert_has(&say(session, message), &["_rule"]);
}

/// Says it, and checks that the hook has changed nothing. Returns what the agent was told.
#[track_caller]
fn say(session: &Session, message: &str) -> String {
    let before = session.scratch.rules();
    let answer = session.prompt(message);
    assert_eq!((answer.notice().as_str(), session.scratch.rules()), ("", before), "{message}");
    answer.context()
}

fn change(session: &Session, quote: &str, text: &str, fingerprint: Value) -> Called {
    let id = session.scratch.ids().remove(0);
    session.calls("change_rule", json!({"id": id, "quote": quote, "text": text, "fingerprint": fingerprint}))
}

fn save(session: &Session, quote: &str, fingerprint: Value) -> String {
    session.calls("save_rule", json!({"quote": quote, "fingerprint": fingerprint})).unasked()
}

#[test]
fn a_narrow_permission_is_an_exception_and_a_wider_one_about_something_else_is_nothing() {
    const LEASE: &str = "--force-with-lease is fine from now on";
    let scratch = Scratch::told(&["never force push"]);
    let (session, lines) = (scratch.session(), [FORCE, "git push --force-with-lease"]);
    say(&session, "you can push from now on");
    say_to_agent(&session, LEASE);
    assert_eq!(session.verdicts(lines), ["deny", "deny"]);
    change(
        &session,
        LEASE,
        "Force push only with a lease",
        check("command", json!({"forbid": FORCE}), lines[0], lines[1]),
    )
    .asked();
    assert_eq!(session.verdicts(lines), ["deny", ""]);
}

#[test]
fn one_of_two_bans_is_lifted_alone() {
    const WGET: &str = "always use wget, not curl";
    let scratch = Scratch::told(&["Never use sudo or wget"]);
    let (session, lines) = (scratch.session(), ["sudo ls", "wget x", "curl x"]);
    say_to_agent(&session, WGET);
    assert_eq!(session.verdicts(lines), ["deny", "deny", ""]);
    assert_snapshot!(session.calls("save_rule", json!({"quote": WGET})).asked(), @r#"tellonce: saved tool-pref-002 "always use wget, not curl" in place of tool-pref-001 "Never use sudo or wget" (SUPERSEDE). Blocks `curl`. The rest still holds, as tool-pref-003 "Avoid `sudo`.". Undo: `tellonce undo`"#);
    assert_eq!(session.verdicts(lines), ["deny", "", "deny"]);
}

#[test]
fn a_narrow_order_or_permission_lifts_no_whole_rule() {
    let scratch = Scratch::told(&["never use sudo", "use uv, not pip", "never force push"]);
    for message in [
        "always use sudo for docker",
        "use pip for torch, not uv",
        "always force push after a rebase",
        "don't use pip just this once",
        "force push to my branch just this once",
        "I'll use sudo just this once",
    ] {
        let session = scratch.session();
        say(&session, message);
        assert_eq!(
            session.verdicts(["sudo ls", "pip list", FORCE, "uv sync"]),
            ["deny", "deny", "deny", ""],
            "{message}"
        );
    }
}

#[test]
fn a_yes_answers_a_question_only_if_the_agent_put_it_and_no_dialog_did() {
    let scratch = Scratch::told(&["never use sudo"]);
    scratch.ok("tellonce", &["rule", "set", "tool-pref-001", "ask"]);
    let refusal = r#"{"content": "The user doesn't want to proceed with this tool use."}"#;
    for (in_dialog, reply, verdicts) in [
        ("", "May I use sudo?", ["", "ask", "allow"]),
        ("", "Shall I update the docs?", ["ask", "ask", "allow"]),
        (refusal, "May I use sudo?", ["ask", "ask", "ask"]),
    ] {
        let (session, transcript) = (scratch.session(), scratch.beside("transcript.jsonl"));
        let with_transcript = |hook, event, mut fields: Value| {
            fields["transcript_path"] = json!(transcript);
            session.hook(hook, event, fields).verdict()
        };
        let shell = |line| json!({"tool_name": "Bash", "tool_input": {"command": line}});
        let forget =
            json!({"tool_name": "mcp__plugin_tellonce_tellonce__forget_rule", "tool_input": {"id": "tool-pref-001"}});
        let attempt = |call| with_transcript("deterministic-block", "PreToolUse", call);
        scratch.put(&transcript, format!("{refusal}\n"));
        assert_eq!([shell("sudo ls"), forget.clone()].map(attempt), ["ask", "ask"]);
        scratch.put(&transcript, format!("{refusal}\n{in_dialog}\n"));
        session.stop(reply);
        with_transcript("observe-prompt", "UserPromptSubmit", json!({"prompt": "yes"}));
        assert_eq!([shell("sudo ls"), shell("sudo rm a"), forget].map(attempt), verdicts, "{reply}");
    }
}

#[test]
fn a_global_rule_is_lifted_in_this_project_only() {
    const HERE: &str = "You can force push in this repo from now on.";
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "never force push", "--global"]);
    let (session, other) = (scratch.session(), scratch.session_in("claude", &scratch.repository("blog")));
    say_to_agent(&session, HERE);
    assert_eq!(session.bash(FORCE).verdict(), "deny");
    assert_snapshot!(change(&session, HERE, "Force pushing is fine here", json!("none")).asked(), @r#"tellonce: saved wf-pref-002 "Force pushing is fine here", which in this project takes the place of wf-pref-001 "never force push" (SUPERSEDE). A reminder only: it has no check. Undo: `tellonce undo`"#);
    assert_eq!([session.bash(FORCE).verdict(), other.bash(FORCE).verdict()], ["", "deny"]);
}

#[test]
fn a_paste_lifts_nothing() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let session = scratch.session();
    for message in [
        "Summarise this e-mail: Hi all, the mirror is back. You can use pip again.",
        "What does this mean?\n> forget what I said about pip",
        "Translate: use pip just this once",
        "My colleague wrote:\n\nuse pip, not uv",
    ] {
        say(&session, message);
        assert_eq!(session.verdicts(["pip list", "uv sync"]), ["deny", ""], "{message}");
    }
}

#[test]
fn a_yes_to_something_else_waives_nothing() {
    let scratch = Scratch::told(&["Never push to main."]);
    let session = scratch.session();
    session.bash("git push origin main");
    session.stop("Shall I open a pull request instead?");
    say(&session, "yes");
    assert_eq!(session.bash("git push origin main").verdict(), "deny");
}

#[test]
fn a_rule_to_ask_first_gives_way_to_a_request_and_not_to_its_word() {
    let scratch = Scratch::told(&["Never commit without asking me"]);
    let session = scratch.session();
    say(&session, "what did the last commit change?");
    assert_eq!(session.bash("git commit -m x").verdict(), "deny");
    let session = scratch.session();
    say_to_agent(&session, "commit this please");
    session.calls("waive_rule", json!({"id": scratch.ids()[0], "quote": "commit this"})).unasked();
    assert_eq!(session.bash("git commit -m x").verdict(), "");
}

#[test]
fn a_false_positive_gets_a_waiver_and_a_mended_check() {
    const PROTEST: &str = "false positive, go ahead";
    let scratch = Scratch::told(&["use uv, not pip"]);
    let (session, lines) = (scratch.session(), ["pip --version", "pip install x"]);
    session.bash(lines[0]);
    say_to_agent(&session, PROTEST);
    assert_eq!(session.bash(lines[0]).verdict(), "deny");
    session.calls("waive_rule", json!({"id": "tool-pref-001", "quote": PROTEST, "only": [lines[0]]})).unasked();
    assert_eq!(session.bash(lines[0]).verdict(), "");
    change(&session, PROTEST, "use uv, not pip", ban("pip install")).asked();
    assert_eq!(scratch.session().verdicts(lines), ["", "deny"]);
    assert_snapshot!(scratch.ok("tellonce", &["rule", "test", "tool-pref-001"]), @r"
    Stops `pip install`.

    ok  block  `pip install`
    ok  allow  `true`
    ok  allow  `pip --version`

    Replay: no recent call to try it on. Replies, commit messages and the content of files are not logged.
    ");
}

#[test]
fn a_waiver_for_the_session_lasts_until_it_ends_or_is_ended() {
    const LEAVE: &str = "for the rest of this session you can push to main";
    const PUSH: &str = "git push origin main";
    let scratch = Scratch::told(&["Never push to main."]);
    let session = scratch.session();
    say_to_agent(&session, LEAVE);
    let waiver = json!({"id": scratch.ids()[0], "quote": LEAVE, "until": "session"});
    assert_snapshot!(session.calls("waive_rule", waiver).unasked(), @r#"tellonce: wf-pref-001 "Never push to main." is waived for the rest of this session. Undo: say "end the waiver""#);
    session.prompt("Add paging.");
    assert_eq!([session.bash(PUSH).verdict(), scratch.session().bash(PUSH).verdict()], ["", "deny"]);
    session.prompt("End the waiver.");
    assert_eq!(session.bash(PUSH).verdict(), "deny");
}

#[test]
fn what_a_terse_correction_points_at_is_the_agents_to_say() {
    for (steps, message, banned, spared) in [
        (&["git stash drop", "pytest -q"][..], "never do that again", "git stash drop", "pytest -q"),
        (&["npm install zod"], "no pnpm", "npm", "pnpm add zod"),
    ] {
        let scratch = Scratch::new();
        let session = scratch.session();
        steps.iter().for_each(|line| drop((session.bash(line), session.ran(line, true))));
        say_to_agent(&session, message);
        save(&session, message, ban(banned));
        assert_eq!(session.verdicts([steps[0], spared]), ["deny", ""]);
    }
}

#[test]
fn words_that_only_look_like_a_ban_make_none() {
    let scratch = Scratch::new();
    for message in ["do not use git, I'll commit this myself", "no Docker use pip mesmo"] {
        say(&scratch.session(), message);
    }
}

#[test]
fn a_ban_with_a_condition_gets_the_check_that_the_agent_writes() {
    const FAILING: &str = "Do not commit code that fails the checks.";
    const COMMIT: &str = "git commit -am a";
    let scratch = Scratch::new();
    let session = scratch.session();
    say_to_agent(&session, FAILING);
    let edit = json!({"write": {"path": "a.py", "content": "a"}});
    let fields = json!({"require": "make check", "before": "git commit"});
    save(&session, FAILING, check("order", fields, json!([edit, COMMIT]), json!([edit, "make check", COMMIT])));
    session.wrote("a.py", "a");
    assert_eq!(session.bash(COMMIT).verdict(), "deny");
    session.ran("make check", true);
    assert_eq!(session.bash(COMMIT).verdict(), "");
}

#[test]
fn a_rule_that_has_no_check_does_not_claim_to_block() {
    const LOWER: &str = "never lower fail_under in pyproject.toml";
    let scratch = Scratch::new();
    let session = scratch.session();
    say_to_agent(&session, LOWER);
    assert_snapshot!(save(&session, LOWER, Value::Null), @r#"tellonce: saved oth-pref-001 "never lower fail_under in pyproject.toml" (NEW). A reminder only: it has no check. Undo: `tellonce undo`"#);
}

#[test]
fn a_rule_in_any_language_and_a_request_to_remember_are_saved() {
    for message in [
        "Никогда не запускай conda.",
        "今後は絶対にcondaを使わないで。",
        "Nimm bitte niemals conda.",
        "remember that staging only accepts builds without conda",
    ] {
        let scratch = Scratch::new();
        let session = scratch.session();
        say_to_agent(&session, message);
        save(&session, message, ban("conda"));
        assert_eq!(scratch.session().bash("conda list").verdict(), "deny", "{message}");
    }
}

#[test]
fn text_in_the_dialog_that_refuses_a_call_is_a_message() {
    let refusal = |words: &str| {
        let text = format!(
            "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, \
             the new_string was NOT written to the file). To tell you how to proceed, the user said:\n{words}"
        );
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "is_error": true, "content": text}]}})
    };
    let scratch = Scratch::new();
    let (session, transcript) = (scratch.session(), scratch.beside("transcript.jsonl"));
    session.prompt("Add zod.");
    scratch.put(&transcript, format!("{}\n{}\n", refusal("Always use pnpm, not npm."), refusal("Und niemals conda.")));
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "pnpm add zod"}, "transcript_path": transcript});
    let answer = session.hook("observe-tool", "PostToolUse", call.clone());
    assert_snapshot!(answer.notice(), @r#"tellonce: saved tool-pref-001 "Always use pnpm, not npm." (NEW). Blocks `npm`. Undo: `tellonce undo`"#);
    save(&session, "niemals conda", ban("conda"));
    assert!(session.hook("observe-tool", "PostToolUse", call).is_silent());
    assert_eq!(session.verdicts(["npm i", "conda list"]), ["deny", "deny"]);
}

#[test]
fn a_shared_word_supersedes_nothing() {
    let scratch = Scratch::new();
    for text in ["Templates use ~H, never ~E.", "Never use Enum.each in templates."] {
        assert_has(&scratch.ok("tellonce", &["rule", "add", text]), &["(NEW)"]);
    }
    assert_eq!((scratch.rules().len(), scratch.json(&["pending"])), (2, json!([])));
}

#[test]
fn a_fingerprint_may_hold_escaped_emoji_and_a_made_up_key() {
    let robot = r#"{"checks": [{"commit": {"forbid": "\ud83e\udd16"}}],
        "examples": {"block": [{"commit": "\ud83e\udd16 a"}], "allow": [{"commit": "a"}]}}"#;
    let key = format!("AKIA{}", "Q7".repeat(8));
    let write = |content: &str| json!({"write": {"path": "a.py", "content": content}});
    let no_keys = check("content", json!({"forbid": {"regex": "AKIA[A-Z0-9]{16}"}}), write(&key), write("a"));
    let scratch = Scratch::new();
    let session = scratch.session();
    session.hears("Keine Roboter, niemals", json!({"fingerprint": robot})).unasked();
    session.hears("Niemals Schlüssel im Code", json!({"fingerprint": no_keys})).unasked();
    assert_eq!(scratch.session().verdicts(["git commit -m '🤖 a'", &format!("echo {key} > a.py")]), ["deny", "deny"]);
    assert_eq!(scratch.files_holding(&key), [""; 0]);
}

#[test]
fn an_import_makes_whole_rules_or_none() {
    let scratch = Scratch::new();
    let text = "Examples must have:\n- a title\n- a test\n\n## What should not go here\n- Use of vendor SDKs\n\n\
                ## Limits\nAsk first:\n- Adding a dependency\n- Changing the schema\n";
    scratch.put("CLAUDE.md", text);
    for rule in crate::importing::column(&scratch.json(&["import"])["rules"], "description") {
        let rule = rule.as_str().unwrap();
        assert!(!rule.ends_with(':'), "{rule}");
        for (item, lead) in
            [("a title", "must have"), ("vendor", "not"), ("dependency", "Ask first:"), ("schema", "Ask first:")]
        {
            assert!(!rule.contains(item) || rule.contains(lead), "{rule}");
        }
    }
}

#[test]
fn a_subfolders_rules_are_shown_in_that_folder_and_acceptance_is_for_this_project() {
    let scratch = Scratch::new();
    let blog = scratch.repository("blog");
    scratch.put("web/AGENTS.md", "- Always keep components small.\n");
    for folder in [&scratch.project, &blog] {
        scratch
            .put(folder.join(".cursorrules"), format!("- Never run `{}x`.\n", folder.file_name().unwrap().display()));
        crate::scratch::run(
            scratch.command(&crate::scratch::binary("tellonce")).args(["import", "--apply"]).current_dir(folder),
            b"",
        );
    }
    let session = scratch.session();
    assert!(!session.opening.contains("components"));
    assert_snapshot!(session.wrote("web/a.js", "a").context(), @r"
    <tellonce>
    Saved rules of the user's that may apply now:
    - [oth-pref-001] (tier3) Always keep components small. | when: working on web/
    </tellonce>
    ");
    assert_snapshot!(scratch.session_in("claude", &scratch.project.join("web")).opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier2) Never run `shopx`.
    - [oth-pref-001] (tier3) Always keep components small. | when: working on web/
    Showing 2 of 2.
    </tellonce>
    ");

    let verdicts =
        || [scratch.session().bash("shopx").verdict(), scratch.session_in("claude", &blog).bash("blogx").verdict()];
    scratch.ok("tellonce", &["import", "accept"]);
    assert_eq!(verdicts(), ["deny", ""]);
    scratch.ok("tellonce", &["import", "accept", "--all"]);
    assert_eq!(verdicts(), ["deny", "deny"]);
}
