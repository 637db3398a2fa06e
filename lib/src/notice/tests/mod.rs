//! Behaviour of the whole reader.

mod accuracy;
mod any_text;
mod duration;
mod pushback;

use super::*;
use Confidence::{High, Medium};

fn statements(message: &str) -> Vec<String> {
    read(message, None).signals.into_iter().filter(|s| s.confidence >= Medium).map(|s| s.statement).collect()
}

#[track_caller]
fn only_signal(message: &str, last: Option<&LastAction>) -> Signal {
    let signals = read(message, last).signals;
    assert_eq!(signals.len(), 1, "{message}: {signals:#?}");
    signals[0].clone()
}

fn ran(line: &str) -> LastAction {
    LastAction::Ran(line.to_owned())
}

#[test]
fn a_negation_set_off_by_commas_stays_in_the_statement() {
    for message in
        ["Never, ever, push to main", "Never, ever run git clean", "Do not, under any circumstances, edit go.sum"]
    {
        assert_eq!(statements(message), [message]);
    }
}

#[test]
fn a_correction_becomes_one_signal() {
    let expected = Signal {
        kind: SignalKind::Preference,
        confidence: High,
        statement: "use uv, not pip".to_owned(),
        passage: "ok so please use uv, not pip, because pip ignores the lockfile.".to_owned(),
        reason: Some("pip ignores the lockfile".to_owned()),
        everywhere: false,
        domain: Domain::Tools,
        reading: None,
    };
    assert_eq!(only_signal(&expected.passage, None), expected);
}

#[test]
fn text_from_the_host_is_not_the_users() {
    for message in [
        "<task-notification>\n<result>never skip the linter</result>\n</task-notification>",
        "<system_notification>\nAlways use tabs.\n</system_notification>",
        "<system-reminder>Never push.",
        "<command-name>/review</command-name>\nNever approve your own work.",
        "Base directory for this skill: /x\n\nAlways use tabs.",
        "/review never mind the style",
        "tellonce: Use uv, not pip.",
        " <tellonce>Use uv, not pip.</tellonce>\n",
    ] {
        assert_eq!(read(message, None), Reading::default(), "{message}");
    }
}

#[test]
fn the_users_words_beside_host_text_are_read() {
    assert_eq!(statements("<system-reminder>Always use tabs.</system-reminder>\nNever use sudo."), ["Never use sudo"]);
    assert_eq!(statements("/dist is generated, never edit it.").len(), 1);
    assert!(read("", None).from_user);
}

#[test]
fn pasted_and_quoted_text_makes_no_rule() {
    for message in [
        "```\nNever use sudo.\n```",
        "> Never use sudo.",
        "[12:00:01] Never use sudo.",
        "What does \"Never use sudo\" mean?",
        "The README says:\nNever use sudo.",
        "Add a line to the style guide: always use const.",
    ] {
        assert_eq!(statements(message), [""; 0], "{message}");
    }
}

#[test]
fn requests_reports_and_requirements_make_no_rule() {
    for message in [
        "Use the existing helper to parse the date",
        "Refactor the parser. Don't change the API.",
        "Don't change the API",
        "no, the other file",
        "for this task, branch from release-4",
        "Don't merge it, CI is still running.",
        "pnpm install never finishes on my machine",
        "Users should never see a stack trace.",
        "Should I always use uv?",
        "登录以后跳转到首页",
        "Arregla el login y no cambies la API.",
    ] {
        assert_eq!(statements(message), [""; 0], "{message}");
    }
}

#[test]
fn an_unclear_scope_is_medium() {
    for message in ["Don't change the signature", "Don't push.", "use pnpm"] {
        assert_eq!(only_signal(message, None).confidence, Medium, "{message}");
    }
}

#[test]
fn unrelated_rules_are_separate_signals() {
    assert_eq!(statements("Never force push. Always use uv."), ["Never force push", "Always use uv"]);
    assert_eq!(statements("never use sudo and always reply in Spanish"), ["never use sudo", "always reply in Spanish"]);
    assert_eq!(statements("Use uv, not pip. Don't edit vendor/."), ["Use uv, not pip", "Don't edit vendor/"]);
    assert_eq!(statements("House rules:\n- no emoji\n- run ruff before committing").len(), 2);
}

#[test]
fn a_rule_keeps_its_elaboration() {
    for message in [
        "We use pnpm here. Never run npm or yarn.",
        "Never edit dist/. Change the source instead.",
        "Use nextest instead of cargo test. Doc tests are the exception, `cargo test --doc` is fine.",
        "cargo clean costs half an hour. Don't run it.",
    ] {
        let reading = read(message, None);
        assert_eq!(reading.signals.iter().map(|s| s.passage.as_str()).collect::<Vec<_>>(), [message]);
        assert_eq!(reading.waivers, [""; 0]);
    }
}

#[test]
fn the_task_around_a_rule_is_cut_off() {
    let signal = only_signal("Fix the login bug. By the way, never use `git stash` here. Then update the docs.", None);
    assert_eq!(signal.statement, "never use `git stash` here");
    assert_eq!(signal.passage, "By the way, never use `git stash` here.");
}

#[test]
fn each_kind_is_told_apart() {
    for (message, kind) in [
        ("I prefer pathlib over os.path.", SignalKind::Preference),
        ("Watch out: make clean wipes the data, so don't run it.", SignalKind::Pitfall),
        ("You keep deleting my comments.", SignalKind::Friction),
        ("Forget what I said about tabs.", SignalKind::Retraction),
        ("You can use npm again.", SignalKind::Retraction),
    ] {
        assert_eq!(only_signal(message, None).kind, kind, "{message}");
    }
}

#[test]
fn a_reminder_of_a_rule_does_not_retract_it() {
    for message in ["Don't forget the rule about pip", "you ignore my rule about pip", "ignore the pip rule this time"]
    {
        assert!(read(message, None).signals.iter().all(|s| s.kind != SignalKind::Retraction), "{message}");
    }
}

#[test]
fn terse_corrections_are_completed_from_the_last_action() {
    let changed = LastAction::Changed("src/gen/api.ts".to_owned());
    for (message, last, statement) in [
        ("no, pnpm", ran("npm install"), "Use pnpm, not npm"),
        ("no no. use uv", ran("cd api && LOG=1 python -m pip install httpx | tail"), "Use uv, not pip"),
        ("no, usa pnpm", ran("npm ci"), "Usa pnpm, no npm"),
        ("不对，用 pnpm", ran("npm ci"), "用 pnpm，不要用 npm"),
        ("never run that again", ran("cd web && make reset 2>&1 | tail -5"), "Never run `make reset`"),
        ("别再跑这个命令了", ran("make reset"), "永远不要运行 `make reset`"),
        ("stop touching that file", changed.clone(), "Don't edit `src/gen/api.ts`"),
        ("no vuelvas a tocar ese archivo", changed, "No edites `src/gen/api.ts`"),
    ] {
        let signal = only_signal(message, Some(&last));
        assert_eq!(
            (&*signal.statement, &*signal.passage, signal.confidence),
            (statement, statement, High),
            "{message}"
        );
    }
}

#[test]
fn a_terse_message_that_does_not_fit_the_last_action_saves_nothing() {
    for (message, last) in [
        ("no, tomorrow", Some(ran("npm install"))),
        ("no, the other one", Some(ran("npm install"))),
        ("no, use pnpm this time", Some(ran("npm install"))),
        ("pnpm?", Some(ran("npm install"))),
        ("pnpm failed", Some(ran("npm install"))),
        ("don't run that yet", Some(ran("make deploy"))),
        ("stop touching that file", Some(ran("ls"))),
        ("never run that again", None),
    ] {
        assert!(read(message, last.as_ref()).signals.iter().all(|s| s.confidence < Medium), "{message}");
    }
}

#[test]
fn that_among_several_commands_is_only_medium() {
    assert_eq!(only_signal("never run that again", Some(&ran("make clean && make test"))).confidence, Medium);
}

#[test]
fn one_off_permissions_are_waivers() {
    for message in [
        "use pip just this once",
        "you can force push this time",
        "skip the tests for now",
        "pip is fine for now",
        "这次可以用 npm",
        "usa npm solo esta vez",
    ] {
        let reading = read(message, None);
        assert_eq!((reading.waivers, reading.signals), (vec![message.to_owned()], vec![]));
    }
    assert_eq!(read("just this once, use pip, not uv", None).waivers, ["use pip"]);
    assert_eq!(read("don't use pip this time", None).waivers, [""; 0]);
    assert_eq!(read("can I use pip this time?", None).waivers, [""; 0]);
}

#[test]
fn a_plain_yes_or_no_is_an_answer() {
    for (answer, messages) in [
        (Some(true), &["yes", "Yes please, and add a test", "ok", "sí", "好的", "go ahead"][..]),
        (Some(false), &["no", "Nope, leave it", "no thanks", "不行"]),
        (None, &["no emoji in commits", "ok, now fix the build", "si falla, avísame", "yesterday it worked", "ok?"]),
    ] {
        for message in messages {
            assert_eq!(read(message, None).answer, answer, "{message}");
        }
    }
}

#[test]
fn confirmations_can_be_silenced_and_resumed() {
    for (message, quiet) in [
        ("stop asking, just record it", Some(true)),
        ("Stop asking. Just record it.", Some(true)),
        ("别问了，直接记录", Some(true)),
        ("resume confirmation", Some(false)),
        ("run the tests", None),
    ] {
        let reading = read(message, None);
        assert_eq!((reading.quiet, reading.signals), (quiet, vec![]), "{message}");
    }
}

#[test]
fn a_request_to_change_rules_is_recognised() {
    for message in ["switch tellonce to observe", "disable tool-pref-003", "forget the pip rule", "undo", "pt-mode off"]
    {
        assert!(read(message, None).asks_to_change_rules, "{message}");
    }
    for message in
        ["disable the eslint rule", "don't turn off tellonce", "undo the last commit", "what does tellonce do?"]
    {
        assert!(!read(message, None).asks_to_change_rules, "{message}");
    }
}

#[test]
fn rules_about_talking_or_all_projects_hold_everywhere() {
    assert!(only_signal("Reply in Spanish.", None).everywhere);
    assert!(only_signal("Use uv in all my projects.", None).everywhere);
    assert!(!only_signal("Write commit messages in English.", None).everywhere);
}

#[test]
fn only_a_vague_rule_gets_a_reading() {
    assert!(as_rule("Be thorough").reading.is_some());
    assert!(as_rule("Write clean code").reading.is_some());
    assert_eq!(as_rule("Keep commit subjects short, under 50 characters").reading, None);
}

#[test]
fn known_rules_are_described() {
    for (text, domain) in [
        ("Use uv, not pip", Domain::Tools),
        ("Run cargo fmt before committing", Domain::Workflow),
        ("Indent with tabs", Domain::Formatting),
        ("Reply in Chinese", Domain::Language),
        ("No wildcard imports", Domain::Coding),
        ("Fix the seed in every experiment", Domain::Experiment),
        ("No passive voice in docs", Domain::Writing),
        ("Keep your answers short", Domain::Communication),
        ("Tuesdays are special", Domain::Other),
    ] {
        let signal = as_rule(text);
        assert_eq!((signal.domain, signal.confidence, &*signal.statement), (domain, High, text));
    }
}

#[test]
fn a_reversal_swaps_the_stance() {
    let sides = |text| {
        let signal::Stance { wanted, unwanted } = stance(text);
        (wanted.join(" "), unwanted.join(" "))
    };
    for text in [
        "use pnpm, not npm",
        "Don't use npm, use pnpm",
        "not npm, pnpm",
        "Instead of npm, use pnpm because it is faster",
        "We use pnpm here. Never run npm.",
        "用 pnpm，不要用 npm",
        "Usa pnpm, no npm",
    ] {
        assert_eq!(sides(text), ("pnpm".to_owned(), "npm".to_owned()), "{text}");
    }
    assert_eq!(sides("prefer small commits over large ones"), ("commit small".to_owned(), "larg".to_owned()));
    assert_eq!(sides("npm is banned"), (String::new(), "npm".to_owned()));
}

#[test]
fn topic_words_let_a_waiver_or_retraction_find_its_rule() {
    assert_eq!(topic_words("Never force-push to main, please"), ["forc", "push", "main"]);
    assert_eq!(topic_words("you can force push this time"), ["forc", "push"]);
    assert_eq!(topic_words("Forget the rule about committing `console.log`"), ["commit", "console.log"]);
    assert_eq!(topic_words("以后不要用中文注释"), ["中文", "文注", "注释"]);
}
