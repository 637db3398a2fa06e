use super::gate::{Replay, admit, play};
use super::*;
use crate::action::ToolCall;
use crate::action::world::{Imagined, Scene};
use crate::base::yaml;

const REFERENCE: &str = include_str!("../../../../docs/fingerprints.md");

fn recipes() -> impl Iterator<Item = &'static str> {
    REFERENCE.split("```yaml\n").skip(1).filter_map(|block| block.split("```").next())
}

#[test]
fn every_recipe_in_the_reference_passes_the_gate_and_survives_a_rewrite() {
    assert!(recipes().count() >= 8);
    // Those of `syntax` take the built binary, and are in `tests/product`.
    for source in recipes().filter(|source| !source.contains("- syntax:")) {
        let fingerprint = admit(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        assert_eq!(admit(&yaml::write(&fingerprint)).unwrap(), fingerprint);
        assert_eq!(serde_json::from_value::<Fingerprint>(serde_json::json!(fingerprint)).unwrap(), fingerprint);
    }
}

#[test]
fn users_and_agents_are_told_of_every_kind() {
    let schema = Fingerprint::json_schema();
    let keys = schema["definitions"]["Check"]["properties"].as_object().unwrap().keys();
    let kinds: Vec<&String> = keys.filter(|key| *key != "when").collect();
    assert!(kinds.len() >= 7);
    for kind in kinds {
        assert!(REFERENCE.contains(&format!("\n## {kind}\n")), "{kind} is not in docs/fingerprints.md");
        assert!(FINGERPRINT_HELP.contains(&format!("\n  {kind} ")), "{kind} is not in fingerprint_help.txt");
    }
}

#[test]
fn each_kind_blocks_and_allows_its_cases() {
    let cases: Vec<Fingerprint> = yaml::parse(include_str!("cases.yaml")).unwrap();
    let failed = |fingerprint| {
        gate::try_examples(fingerprint)
            .filter(|trial| !trial.passed())
            .map(|trial| format!("{} {:?}", trial.example, trial.blocked))
    };
    assert_eq!(cases.iter().flat_map(failed).collect::<Vec<_>>(), [""; 0]);
    cases.iter().for_each(|fingerprint| gate::test_examples(fingerprint).unwrap());
}

#[test]
fn a_bad_fingerprint_is_refused_with_its_line_and_reason() {
    let examples = "\nexamples:\n  block: [pip list]\n  allow: [uv pip list]";
    let cases = [
        ("checks:\n  - command: {forbids: pip}", "unknown field `forbids`", "line 2"),
        ("checks:\n  - shell: {forbid: pip}", "expected one of `command`", "line 2"),
        ("checks:\n  - command: {require: --locked}", "both `for` and `require`", "line 2"),
        ("checks:\n  - reply:\n      forbid: {regex: '(?<=a)'}", "look-around", "line 3"),
        ("checks:\n  - order:\n      require: '@test'", "not a role", "line 3"),
        ("checks:\n  - path: {forbid: '[a'}", "not a valid glob", "line 2"),
        ("checks:\n  - path: {forbid: *.py}", "in quotes", "line 2"),
        ("checks:\n  - content: {forbid: pip}", "read as a line of shell", "line 4"),
        ("checks:\n  - command: {forbid: npm}", "`pip list` must be blocked", "line 4"),
        ("checks:\n  - command: {forbid: '*'}", "`uv pip list` must be allowed", "line 5"),
    ];
    for (checks, reason, line) in cases {
        let error = admit(&format!("{checks}{examples}")).unwrap_err().to_string();
        assert!(error.contains(reason) && error.contains(line), "{error}");
    }
    assert!(admit("checks: [{command: {forbid: pip}}]").unwrap_err().to_string().contains("at least one"));
    assert!(admit(&"[".repeat(100_000)).unwrap_err().to_string().contains("nested"));
}

#[test]
fn only_matches_that_a_change_brings_in_count() {
    let fingerprint: Fingerprint = yaml::parse("checks: {content: {forbid: console.log, in: code}}").unwrap();
    let files = [("a.js".to_owned(), "console.log(1);\nkeep();\n/*\nnote\n*/\n// console.log(3);\n".to_owned())];
    let blocked = |old: &str, new: &str| {
        play(&fingerprint, &files, &[ExampleStep::Edit { path: "a.js".into(), old: old.into(), new: new.into() }])
            .is_some()
    };
    assert!(!blocked("(1)", "(2)"));
    assert!(!blocked("console.log(1);\nkeep();", "keep();\n  console.log(1);"));
    assert!(!blocked("note", "console.log(2)"));
    assert_eq!(
        play(&fingerprint, &files, &[ExampleStep::Shell(r"sed -i 's/console.[a-z]*(.)/console.log(2)/' a.js".into())]),
        None
    );
    assert!(blocked("keep();", "console.log(1);"));
    assert!(blocked("// console", "console"));
}

#[test]
fn a_wide_check_is_held_back_unless_the_user_named_it() {
    let world = Imagined::default();
    let scene = Scene { world: &world, root: "/p".into(), cwd: "/p".into(), home: None };
    let fingerprint: Fingerprint = yaml::parse("checks: {command: {forbid: pip}}").unwrap();
    let replay = |count: usize| {
        let call = |n: usize| ToolCall::bash(if n % 5 < 3 { "pip list" } else { "ls" }).plan(&scene).steps;
        Replay::of(&fingerprint, &(0..count).map(call).collect::<Vec<_>>(), &scene)
    };
    assert_eq!(replay(200).stopped, 120);
    assert!(replay(200).is_too_wide(&fingerprint, "keep the environment clean"));
    assert!(!replay(200).is_too_wide(&fingerprint, "use uv, not pip."));
    assert!(!replay(199).is_too_wide(&fingerprint, "keep the environment clean"));
}

#[test]
fn no_text_makes_a_check_panic() {
    let cases: Vec<Fingerprint> = yaml::parse(include_str!("cases.yaml")).unwrap();
    let parts = [
        "é", "界", "`", "```\n", "\n", " ", "'", "\"", "\\", "//", "/*", "#[test]", "any", "- ", "|", "\r\n", "✅",
        ". ",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..1500 {
        let mut text = || (0..random.usize(0..12)).map(|_| parts[random.usize(..parts.len())]).collect::<String>();
        let path = ["a.rs", "a.ts", "a.md", "a.py"][round % 4].to_owned();
        let steps = [
            ExampleStep::Edit { path, old: text(), new: text() },
            ExampleStep::Commit(text()),
            ExampleStep::Reply(text()),
        ];
        let fingerprint = &cases[round % cases.len()];
        assert_eq!(play(fingerprint, &[], &steps), play(fingerprint, &[], &steps));
    }
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/fingerprint.schema.json");
    let schema = format!("{:#}\n", Fingerprint::json_schema());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(path, &schema).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == schema, "run the tests with UPDATE_SCHEMA=1");
}

#[test]
fn an_example_keeps_its_branch_and_need_not_end_its_turn() {
    let on_main = "checks: {command: {forbid: git commit}, when: {branch: main}}
examples: {block: [[git switch main, git commit -m a]], allow: [[git switch main, git switch -c a, git commit -m a]]}";
    let untested = "checks: {order: {require: pytest}}
examples: {block: {write: {path: a.py, content: a}}, allow: [[{write: {path: a.py, content: a}}, pytest]]}";
    for source in [on_main, untested] {
        gate::admit(source).unwrap();
    }
    assert!(gate::admit("checks: {order: {require: pytest}}\nexamples: {block: ls, allow: pytest}").is_err());
}

#[test]
fn a_brief_description_shows_samples_and_not_patterns() {
    let source = r"checks: {reply: {forbid: [{regex: 'a+b'}, {regex: 'c+d'}, {regex: '\be{2}'}]}}
examples: {block: [{reply: aab}, {reply: cd}], allow: {reply: x}}";
    assert_eq!(gate::admit(source).unwrap().illustrated().describe_briefly(), "replies with text like `aab` or `cd`");
}
