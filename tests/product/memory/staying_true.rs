//! Who writes a note, what takes it back, and what the next session is told.

use serde_json::{Value, json};

use super::DECISION;
use crate::scratch::{Scratch, Session, assert_has};

const CAUSE: &str =
    "The root cause was the cache keeping old prices, so totals were wrong. I cleared it on save, which fixed it.";
const OTHER_CAUSE: &str =
    "The real cause was rounding each line separately, so cents were lost. I fixed it by rounding once.";
const FAILURE: &str = "FAILED tests/test_tax.py::test_eu - KeyError: 'rate' is not configured\n1 failed in 0.1s";

fn contents(scratch: &Scratch) -> Vec<String> {
    scratch.notes().iter().map(|note| note["content"].as_str().unwrap().to_owned()).collect()
}

impl Session<'_> {
    fn turn(&self, reply: &str) -> String {
        self.prompt("Go on.");
        self.record(reply).notice()
    }

    /// Returns what the agent is told at the pass.
    fn recovers(&self) -> String {
        self.prompt("Mend it.");
        self.printed("pytest", false, FAILURE);
        self.wrote("tax.py", "rate = 1\n");
        self.printed("pytest", true, "21 passed").context()
    }
}

#[test]
fn a_report_with_sections_is_kept_whole_and_its_error_is_known_in_another_test() {
    let layouts =
        [("## Root cause\n", "\n\n## Fix\n"), ("**Root cause**\n\n", "\n\n**Fix:**\n"), ("**Cause:** ", "\n**Fix:** ")];
    for (cause, fix) in layouts {
        let scratch = Scratch::new();
        let session = scratch.session();
        session.recovers();
        session.record(&format!(
            "All 21 tests pass now.\n\n{cause}The wrapper dropped *args and **kwargs. Each task lost its rate.{fix}It \
             forwards them.\n```python\nif x:\n    f(**kwargs)\n```\nAll 21 tests pass now."
        ));
        let note = &scratch.notes()[0];
        assert_has(
            &contents(&scratch)[0],
            &["dropped *args and **kwargs. Each task lost its rate.", "Fix: It forwards them."],
        );
        assert_eq!(
            (&note["codeSnippet"], note.to_string().contains("21 tests")),
            (&json!("if x:\n    f(**kwargs)"), false)
        );

        let later = scratch.session();
        assert!(later.prompt("Carry on with the task.").is_silent());
        let again = FAILURE.replace("test_tax.py::test_eu", "test_cart.py::test_total");
        assert_has(&later.printed("pytest", false, &again).context(), &["forwards them"]);
    }
}

#[test]
fn code_lists_and_tables_stay_with_their_lesson() {
    let replies = [
        (
            "The root cause was this line:\n```\ndumps(x)\n```\nIt cannot take a Decimal. I fixed it with:\n```\ndumps(x, default=str)\n```",
            "line: `dumps(x)`; It cannot take a Decimal. I fixed it with: `dumps(x, default=str)`",
        ),
        ("**What was wrong**\n\nThe column is null in old rows.\n\n**What I changed**\n```diff\n-a\n+b\n```", "-a\n+b"),
        (
            "| | |\n|-|-|\n| **Cause** | The column is null in old rows. |\n| **Fix** | It is read as an option. |",
            "Fix: It is read as an option.",
        ),
        (
            "It failed for two reasons:\n\n1. Each file stayed open.\n2. `Drop` never ran because of a cycle.\n\nI fixed it so:\n\n1. Files open lazily.\n2. The parent is weak.",
            "stayed open. `Drop` never ran because of a cycle. I fixed it so: Files open lazily. The parent is weak.",
        ),
    ];
    for (reply, kept) in replies {
        let scratch = Scratch::new();
        let session = scratch.session();
        session.recovers();
        session.record(reply);
        assert_has(&contents(&scratch).concat(), &[kept]);
    }
}

#[test]
fn a_request_to_remember_is_kept_whole_and_also_from_within_a_message() {
    let steps = "Remember that a reset is:\n```sh\nmake drop\nmake seed\n```\n\nIt takes a minute.";
    let inside = "Fix the header. Also, remember that Safari 15 has no :has(). Then push.";
    for (message, kept) in
        [(steps, steps), (inside, "Also, remember that Safari 15 has no :has()."), ("Add a rule that hides it", "")]
    {
        let scratch = Scratch::new();
        let session = scratch.session();
        session.prompt(message);
        session.record("OK.");
        assert_eq!(contents(&scratch).concat(), kept);
    }
}

#[test]
fn a_test_result_is_no_fix() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.recovers();
    session.record("All 21 tests pass now.");
    assert_eq!(scratch.notes()[0]["solution"], Value::Null);
}

#[test]
fn the_agent_is_asked_once_and_its_note_takes_the_place_of_the_automatic_one() {
    let scratch = Scratch::new();
    let session = scratch.session();
    assert_has(&session.recovers(), &["save_note"]);
    assert!(session.printed("pytest", true, "21 passed").is_silent());
    let called =
        session.calls("save_note", json!({"content": "The rate must be set first.", "type": "bugfix_pattern"}));
    assert_eq!(called.verdict, "allow");
    assert_has(&called.notice, &["saved note 1"]);
    assert!(session.record(CAUSE).is_silent());
    assert_eq!(contents(&scratch), ["The rate must be set first."]);
    assert!(scratch.notes()[0]["files"]["tax.py"].is_string());

    session.prompt("Next.");
    session.printed("cargo test", false, "error: syntax error near line 3");
    session.wrote("a.rs", "");
    assert!(session.ran("cargo test", true).is_silent(), "a slip teaches nothing");
}

#[test]
fn a_cause_that_is_taken_back_is_retired_and_can_be_restored() {
    for retraction in
        ["I was wrong.", "Correction: my earlier diagnosis does not hold.", "The cache was a red herring."]
    {
        let scratch = Scratch::new();
        let session = scratch.session();
        session.turn(CAUSE);
        assert_has(&session.turn(&format!("{retraction} {OTHER_CAUSE}")), &["retired note 1"]);
        assert!(!scratch.found("totals cache prices", &[]).contains(&1), "{retraction}");
        assert_eq!(session.turn(&format!("In short: {retraction} {OTHER_CAUSE}")), "");
        assert_has(&contents(&scratch).concat(), &["rounding"]);
        scratch.memory(&["restore", "1"]);
        assert_has(&contents(&scratch).concat(), &["old prices"]);
    }
}

#[test]
fn the_handover_does_not_repeat_a_cause_that_was_taken_back() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.prompt("Mend it.");
    session.wrote("cache.py", "x = 1\n");
    session.record(CAUSE);
    assert_has(&scratch.session().opening, &["old prices"]);
    session.turn(&format!("I was wrong. {OTHER_CAUSE}"));
    assert_has(&scratch.session().opening, &["(just now): Edited cache.py."]);
}

#[test]
fn what_is_not_taken_back_stays() {
    let replies = [
        "I was wrong about the port: it is 8080.",
        "The firewall was not the cause of the login failure.",
        "Was the cache a red herring?",
        "The cache was not the cause of the login failure; that was an expired certificate.",
        "If the cache was not the cause, we would still see old prices.",
        "I thought I was wrong about the cache, but the logs confirm it.",
        "I was wrong about the file name: the cache of prices is in `pricing.py`.",
        &format!("I was wrong. {CAUSE}"),
    ];
    for reply in replies {
        let scratch = Scratch::new();
        let session = scratch.session();
        session.turn(CAUSE);
        session.turn(reply);
        assert_eq!(scratch.notes()[0]["id"], 1, "{reply}");
    }
    let scratch = Scratch::new();
    scratch.note(CAUSE, &["--type", "bugfix_pattern"]);
    scratch.session().turn("I was wrong: the cache of old prices was not the cause.");
    assert_eq!(scratch.notes()[0]["id"], 1, "the user's own note needs an explicit call");
}

#[test]
fn a_reversed_decision_is_retired_though_it_names_no_file() {
    let scratch = Scratch::new();
    scratch.session().turn(DECISION);
    scratch.session().turn("We decided to queue emails in Kafka instead of Redis, because they must be replayed.");
    for reply in ["I decided against replacing Redis for carts.", "The tests use a fake instead of Redis for carts."] {
        scratch.session().turn(reply);
    }
    assert_eq!(scratch.notes().len(), 2);
    scratch
        .session()
        .turn("We decided to keep carts in Postgres instead of Redis, because they must outlive a restart.");
    assert_eq!(super::ids(&json!(scratch.notes())), [2, 3]);
    assert_has(&scratch.session().turn("I switched the email queue from Kafka to SQS."), &["retired note 2"]);
}

#[test]
fn the_agent_retires_a_note_with_no_dialog_and_undo_brings_it_back() {
    let scratch = Scratch::new();
    let id = scratch.note("Labels expire after a day", &[]);
    let called = scratch.session().calls("retire_note", json!({"id": id}));
    assert_eq!(called.verdict, "allow");
    assert_has(&called.notice, &["retired note 1", "memory restore 1"]);
    assert_eq!([scratch.found("labels", &[]), scratch.found("labels", &["--archived"])], [vec![], vec![id]]);
    assert_has(&scratch.tellonce(&["memory", "retire", "1"]).err, &["retired already"]);
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(scratch.found("labels", &[]), [id]);
}

#[test]
fn what_the_user_asks_to_have_remembered_is_kept_however_the_turn_ends() {
    const ASKED: &str = "Remember that staging listens on port 5433";
    let endings: [fn(&Session); 4] = [
        |it| drop(it.record("OK.")),
        |it| it.hook("record-session", "SessionEnd", json!({})).0.clear(),
        |it| drop(it.turn("OK.")),
        |it| drop((it.calls("save_note", json!({"content": ASKED.to_lowercase()})), it.record("OK."))),
    ];
    for (ending, mode) in endings.iter().flat_map(|it| [(it, "observe"), (it, "enforce")]) {
        let scratch = Scratch::new();
        scratch.ok("pt-mode", &[mode]);
        let session = scratch.session();
        session.prompt(ASKED);
        ending(&session);
        assert_eq!(contents(&scratch).concat().to_lowercase(), ASKED.to_lowercase());
        assert_eq!(scratch.notes()[0]["origin"], "hand");
    }
}

#[test]
fn a_note_is_marked_when_its_file_is_rewritten_or_gone() {
    let scratch = Scratch::new();
    let lines = |word: &str| (0..40).map(|at| format!("{word}_{at} = {at}\n")).collect::<String>();
    scratch.put("cart.py", lines("old"));
    scratch.git(&["commit", "--allow-empty", "-qm", "Begin"]);
    let id = scratch.note("Abandoned carts expire in cart.py", &[]).to_string();
    assert_eq!(scratch.memory(&["get", &id])["commit"].as_str().unwrap().len(), 40);
    let told = || scratch.session().prompt("When do abandoned carts expire?").context();
    scratch.put("cart.py", lines("old") + "more = 1\n");
    assert_has(&told(), &["[note 1]"]);
    scratch.put("cart.py", lines("new"));
    assert_has(&told(), &["[note 1, possibly out of date: cart.py has changed much]"]);
    std::fs::remove_file(scratch.project.join("cart.py")).unwrap();
    assert_has(&told(), &["possibly out of date: cart.py is gone"]);
    assert_has(&scratch.ok("tellonce", &["memory", "search", "carts"]), &["possibly out of date: cart.py is gone"]);
}

#[test]
fn the_handover_is_of_the_last_work_and_tests_count_only_until_an_edit() {
    let scratch = Scratch::new();
    let work = |steps: &[&str]| {
        let session = scratch.session();
        for step in steps {
            let _ =
                if *step == "test" { session.printed("pytest", true, "3 passed") } else { session.wrote(step, "x") };
        }
        session.record(if steps.is_empty() { "It is MIT licensed." } else { "Added paging to the orders." });
        scratch.session().opening
    };
    assert_has(&work(&["a.py", "test", "PLAN.md"]), &["Added paging", "Tests: 3 passing"]);
    (0..11).for_each(|_| assert_has(&work(&[]), &["Added paging", "Tests: 3 passing"]));
    assert!(!work(&["b.py"]).contains("Tests") && !work(&["test", "a.py"]).contains("Tests"));
    assert_has(&work(&["test"]), &["Tests: 3 passing"]);
    scratch.put("a.py", "by hand");
    let session = scratch.session();
    assert!(!session.opening.contains("Tests"));
    session.printed("pytest", false, "2 failed");
    session.printed("pytest -k other", true, "1 passed");
    session.record("One of them passes.");
    assert_has(&scratch.session().opening, &["Tests: 2 failing"]);
}

#[test]
fn another_packages_test_is_not_named() {
    let scratch = Scratch::new();
    scratch.put("package.json", r#"{"workspaces": ["packages/*"]}"#);
    for name in ["core", "web"] {
        scratch.put(format!("packages/{name}/package.json"), json!({"name": name, "main": "src/index.ts"}).to_string());
        scratch.put(format!("packages/{name}/src/index.ts"), "export function start() {}\n");
    }
    scratch.put("packages/web/test/index.test.ts", "import {start} from 'core';\nimport '../src/index';\nstart();\n");
    let test_of = |name| scratch.json(&["graph", &format!("packages/{name}/src/index.ts")])["test_file"].take();
    assert_eq!(["core", "web"].map(test_of), [Value::Null, json!("packages/web/test/index.test.ts")]);
}
