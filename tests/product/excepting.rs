//! What the user allows after stating a rule: in one place for good, or for one step.

use serde_json::json;

use crate::scratch::{Scratch, Session, assert_has};

/// A step is a line of shell, or `path <- content`.
fn verdict(session: &Session, step: &str) -> String {
    match step.split_once(" <- ") {
        Some((path, content)) => session.tool("Write", json!({"file_path": path, "content": content})).verdict(),
        None => session.bash(step).verdict(),
    }
}

#[test]
fn a_lasting_exception_narrows_the_check_of_its_rule() {
    let cases = [
        ("use uv, not pip", "pip is fine in the legacy folder", "cd legacy/api && pip install x", "pip install x"),
        ("use uv, not pip", "Use pip in legacy/.", "pip install -r legacy/needs.txt", "pip install -r api/needs.txt"),
        ("use uv, not pip", "legacy 目录里可以用 pip", "cd legacy && pip install x", "pip install x"),
        ("use uv, not pip", "puedes usar pip en la carpeta legacy", "cd legacy && pip install x", "pip install x"),
        ("use uv, not pip", "pip is fine in old/ but not in api/", "cd old && pip list", "cd api && pip list"),
        ("Never run rm -rf.", "you can rm -rf in build/", "rm -rf build/a", "cd build && rm -rf ../src"),
        ("use pnpm, not npm or yarn", "yarn is fine in docs/", "cd docs && yarn", "cd docs && npm i"),
        ("Don't force push.", "force push is fine on my feature branches", "git push -f", "git push -f origin main"),
        ("Never use unwrap.", "unwrap is fine in tests", "tests/a.rs <- a.unwrap()", "src/a.rs <- a.unwrap()"),
        (
            "Never use console.log.",
            "console.log is fine in scripts/",
            "scripts/a.js <- console.log(1)",
            "a.js <- console.log(1)",
        ),
        ("Never create Markdown files.", "Markdown files are fine in docs/", "docs/a.md <- a", "a.md <- a"),
        (
            "No emoji in code or in commit messages.",
            "emoji are fine in commit messages",
            "git commit -m '🎉 a'",
            "a.py <- # 🎉",
        ),
    ];
    for (rule, exception, allowed, still_denied) in cases {
        let scratch = Scratch::told(&[rule]);
        assert_eq!(verdict(&scratch.session(), allowed), "deny", "{rule}");
        let session = scratch.session();
        assert_has(&session.prompt(exception).notice(), &[exception.trim_end_matches('.'), "Undo"]);
        assert_eq!([allowed, still_denied].map(|step| verdict(&session, step)), ["", "deny"], "{exception}");
        session.prompt(rule);
        assert_eq!(verdict(&scratch.session(), allowed), "", "saying {rule:?} again keeps its exception");
        assert_eq!(scratch.json(&["pending"]), json!([]));
    }
}

#[test]
fn an_exception_holds_however_it_is_attached_to_its_rule() {
    let tellings: [&[&str]; 6] = [
        &["Never use pip, except in legacy/."],
        &["never use pip except in the legacy folder"],
        &["Never use pip. It's fine in legacy/."],
        &["Use uv, not pip. pip is fine in legacy/."],
        &["use uv, not pip", "except in legacy/"],
        &["use uv, not pip", "the pip rule doesn't apply to legacy/"],
    ];
    for messages in tellings {
        let scratch = Scratch::new();
        let session = scratch.session();
        messages.iter().for_each(|message| drop(session.prompt(message)));
        let later = scratch.session();
        let verdicts = ["cd legacy && pip list", "pip list"].map(|line| later.bash(line).verdict());
        assert_eq!((verdicts, scratch.rules().len()), (["".into(), "deny".into()], 1), "{messages:?}");
    }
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
fn tests_are_not_owed_for_the_edits_that_were_excused() {
    let scratch = Scratch::told(&["Always run the tests before committing."]);
    scratch.session().prompt("you don't need to run the tests for docs-only changes");
    let session = scratch.session();
    session.wrote("docs/a.md", "a");
    assert_eq!(session.bash("git commit -am a").verdict(), "");
    session.wrote("a.py", "a");
    assert_eq!(session.bash("git commit -am a").verdict(), "deny");
}

#[test]
fn an_exception_that_no_check_can_see_turns_the_denial_into_a_question() {
    let scratch = Scratch::told(&["Always run the tests before committing."]);
    assert_has(&scratch.session().prompt("For typo fixes, you can skip the tests.").notice(), &["UPDATE", "Asks"]);
    let session = scratch.session();
    session.wrote("a.py", "a");
    assert_eq!(session.bash("git commit -am a").verdict(), "ask");
}

#[test]
fn an_exception_leaves_other_rules_alone() {
    let rules = ["Don't force push.", "Always run the tests before committing.", "use uv, not pip"];
    let scratch = Scratch::told(&rules);
    let before = scratch.rules();
    for message in ["you can commit on feature branches", "unwrap is fine in tests", "uv is fine in scripts/"] {
        scratch.session().prompt(message);
    }
    let after = scratch.rules();
    assert!(before.iter().all(|rule| after.contains(rule)), "{after:#?}");
}

#[test]
fn a_remark_that_only_names_a_place_is_no_exception() {
    let messages = [
        "Use the logger in src/.",
        "everything is fine in src/",
        "use pip in setup.sh",
        "you can find pip in vendor/",
        "you can remove pip in legacy/",
        "pip is fine in legacy/ for now",
        "is pip fine in legacy/?",
        "Fix the build. You can use pip in legacy/.",
        "The README says pip is fine in legacy/",
    ];
    let scratch = Scratch::new();
    let session = scratch.session();
    for message in messages {
        session.prompt("use uv, not pip");
        session.prompt(message);
        assert_eq!(scratch.json(&["rule", "show", "tool-pref-001"])["description"], "use uv, not pip");
    }
}

#[test]
fn an_exception_to_a_global_rule_holds_in_its_project_and_can_be_undone() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "use uv, not pip", "--global"]);
    let excuse = ["rule", "add", "pip is fine in legacy/"];
    assert_eq!(scratch.session().bash("tellonce rule add 'pip is fine in legacy/'").verdict(), "ask");
    assert_has(&scratch.ok("tellonce", &excuse), &["but not in `legacy/`"]);
    assert_has(&scratch.ok("tellonce", &excuse), &["NOOP"]);
    let line = "cd legacy && pip list";
    assert_eq!([line, "pip list"].map(|line| scratch.session().bash(line).verdict()), ["", "deny"]);
    assert_eq!(scratch.session_in("claude", &scratch.repository("blog")).bash(line).verdict(), "deny");
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(scratch.session().bash(line).verdict(), "deny");
}

#[test]
fn a_rule_with_an_exception_can_still_be_reversed() {
    let scratch = Scratch::told(&["use pnpm, not npm"]);
    scratch.session().prompt("npm is fine in legacy/");
    assert_has(&scratch.session().prompt("use npm, not pnpm").notice(), &["SUPERSEDE"]);
    assert_eq!(scratch.session().bash("npm i").verdict(), "");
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
fn a_go_ahead_lifts_a_rule_for_one_turn() {
    let cases = [
        ("Never run `make deploy`.", "you can run make deploy now", "make deploy"),
        ("Never deploy.", "you can deploy to staging now", "make deploy"),
        ("Never push to main.", "you can push to main now", "git push origin main"),
        ("Don't force push.", "现在可以 force push 了", "git push -f"),
    ];
    for (rule, go_ahead, line) in cases {
        let scratch = Scratch::told(&[rule]);
        let session = scratch.session();
        assert_has(&session.prompt(go_ahead).notice(), &["waived for this turn", "For good"]);
        assert_eq!(session.bash(line).verdict(), "", "{go_ahead}");
        session.prompt("Add paging.");
        assert_eq!(session.bash(line).verdict(), "deny", "{go_ahead}");
    }
}

#[test]
fn a_permission_that_is_said_to_last_withdraws_the_rule() {
    for message in ["you can use npm now", "npm is allowed now", "from now on you can run npm"] {
        let scratch = Scratch::told(&["Never run npm."]);
        assert_has(&scratch.session().prompt(message).notice(), &["forgot"]);
    }
}

#[test]
fn undo_that_takes_back_what_the_message_before_did() {
    for words in ["undo that", "no, undo", "forget that rule", "撤销", "undo that, I did not mean it"] {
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
    assert_has(&session.prompt("undo that").context(), &["tool-pref-001", "tellonce undo"]);
    assert!(session.bash("tellonce undo").is_silent());

    session.prompt("Don't force push.");
    scratch.session().prompt("Never run `tar`.");
    session.prompt("undo that");
    assert_eq!(scratch.rules().len(), 3);
}
