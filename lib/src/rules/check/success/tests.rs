use super::*;
use crate::action::ToolCall;
use crate::action::world::{Imagined, Scene};

/// What is known of the line's first watched command.
fn judged(line: &str, succeeded: bool, output: &str) -> Option<bool> {
    let scene = Scene { world: &Imagined::default(), root: "/shop".into(), cwd: "/shop".into(), home: None };
    let steps = ToolCall::bash(line).plan(&scene).steps;
    let watched = ["@tests", "@linter", "@formatter", "@typecheck", "@build", "gate"].map(String::from);
    let outliner = Outliner::new(&scene, &steps, Pattern::all(&watched).collect());
    let attempt = Claim::all(&steps, &outliner).into_iter().find_map(|claim| match claim {
        Claim::Run(attempt) if outliner.is_watched(&attempt.run) => Some(*attempt),
        _ => None,
    });
    attempt.expect(line).has_succeeded(&Ending { succeeded, output: output.to_owned() })
}

#[test]
fn an_exit_code_of_0_counts_only_for_the_commands_that_it_depends_on() {
    let telling = [
        "gate",
        "cd api && gate && ls",
        "ls; gate > log 2>&1",
        "echo y | gate",
        "set -o pipefail; gate | tail",
        "set -euo pipefail\ngate 2>&1 | tail\nls",
        "bash -eo pipefail -c 'gate | tee log; ls'",
        "gate || exit 1; ls",
        "gate || { echo failed; exit 1; }",
        "timeout 60 sudo gate",
        "(cd api && gate)",
        "out=$(gate)",
    ];
    let masking = [
        "gate | tail",
        "gate |& cat",
        "gate || true",
        "gate || exit 0",
        "gate || echo failed",
        "gate; ls",
        "gate\nls",
        "gate &",
        "! gate",
        "ls || gate",
        "echo $(gate)",
        "diff <(gate) old",
        "if gate; then ls; fi",
        "if [ -f x ]; then gate; fi",
        "for d in a b; do gate; done",
        "f() { gate; }",
        "set -e; gate && ls; ls",
        "set -e; set +e; gate; ls",
        "(set -o pipefail); gate | tail",
        "set -o pipefail; sh -c 'gate | tail'",
        "bash -c 'gate; ls'",
        "(gate || exit 1); ls",
        "find . -exec gate {} ;",
        "docker exec -d app gate",
    ];
    for line in telling {
        assert_eq!([true, false].map(|exit| judged(line, exit, "")), [Some(true), Some(false)], "{line}");
    }
    for line in masking {
        assert_eq!([true, false].map(|exit| judged(line, exit, "")), [None, None], "{line}");
    }
}

#[test]
fn a_line_may_print_the_exit_code_that_it_hides() {
    let cases = [
        ("gate; echo \"exit: $?\"", "exit: 0\n", "exit: 1\n"),
        ("gate 2>&1 | tail -3; echo rc=${PIPESTATUS[0]}", "rc=0", "rc=2"),
        ("gate && echo 'ALL GOOD' || echo BAD", "ALL GOOD\r\n", "BAD"),
        ("ls && echo ok; gate && echo ok; ls", "ok\nok", "ok"),
    ];
    for (line, passed, failed) in cases {
        assert_eq!([passed, failed].map(|output| judged(line, true, output)), [Some(true), None], "{line}");
    }
    for line in ["gate | tail; echo $?", "gate; ls; echo $?", "gate | tail && echo 0", "gate; echo 0"] {
        assert_eq!(judged(line, true, "0"), None, "{line}");
    }
}

/// A command, the end of a run that passed, and that of one that failed.
const SUMMARIES: [(&str, &str, &str); 30] = [
    ("pytest -q", "12 passed, 1 xfailed in 0.31s", "FAILED t.py::a\n2 failed, 10 passed in 0.4s"),
    ("uv run python -m pytest", "\u{1b}[32m==== 3 passed in 1s ====\u{1b}[0m", "==== 3 passed, 1 error in 1s ===="),
    ("pytest --cov", "3 passed in 1s", "FAIL Required test coverage of 90% not reached.\n3 passed in 1s"),
    ("python -m unittest", "Ran 4 tests in 0.1s\n\nOK (skipped=1)", "Ran 4 tests in 0.1s\n\nFAILED (errors=1)"),
    ("cargo test", "test result: ok. 3 passed; 0 failed", "test result: ok. 1 passed\ntest result: FAILED. 0 passed"),
    ("cargo nextest run", "  Summary [ 1s] 3 tests run: 3 passed", "  Summary [ 1s] 3 tests run: 2 passed, 1 failed"),
    ("go test ./...", "ok  \tshop/cart\t0.01s\n?   \tshop\t[no test files]", "ok  \tshop/cart\t(cached)\nFAIL"),
    ("npx jest", "Tests:       9 passed, 9 total", "Test Suites: 1 failed, 2 passed\nTests:       9 passed, 9 total"),
    (
        "npm test",
        " Test Files  2 passed (2)\n      Tests  9 passed (9)",
        "      Tests  9 passed (9)\n     Errors  1 error",
    ),
    ("yarn mocha", "  12 passing (4ms)", "  12 passing (4ms)\n  2 failing"),
    ("npx playwright test", "  5 passed (3.1s)", "  1 failed\n    a.spec.ts\n  4 passed (3.1s)"),
    ("node --test", "ℹ pass 3\nℹ fail 0", "# pass 2\n# fail 1"),
    ("bun test", " 3 pass\n 0 fail", " 2 pass\n 1 fail"),
    ("deno test", "ok | 3 passed | 0 failed (9ms)", "FAILED | 2 passed | 1 failed (9ms)"),
    ("bundle exec rspec", "8 examples, 0 failures", "8 examples, 0 failures, 1 error occurred outside of examples"),
    ("bin/rails test", "3 runs, 7 assertions, 0 failures, 0 errors", "3 runs, 7 assertions, 0 failures, 2 errors"),
    ("./mvnw verify", "[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE"),
    ("./gradlew test", "BUILD SUCCESSFUL in 4s", "BUILD FAILED in 4s"),
    ("dotnet test", "Passed!  - Failed:     0, Passed:     5", "Failed!  - Failed:     1, Passed:     4"),
    ("vendor/bin/phpunit", "OK (3 tests, 5 assertions)", "FAILURES!\nTests: 3, Assertions: 5, Failures: 1."),
    ("ctest", "100% tests passed, 0 tests failed out of 4", "75% tests passed, 1 tests failed out of 4"),
    ("tox", "  congratulations :) (3 seconds)", "3 passed in 1s\n  evaluation failed :( (3 seconds)"),
    ("swift test", "Executed 3 tests, with 0 failures", "Executed 3 tests, with 1 failure"),
    ("flutter test", "00:02 +3: All tests passed!", "00:02 +2 -1: Some tests failed."),
    ("make test", "3 passed in 1s", "3 passed in 1s\nmake: *** [Makefile:2: test] Error 1"),
    ("ruff check .", "All checks passed!", "Found 2 errors."),
    ("black .", "1 file reformatted, 3 files left unchanged.", "error: cannot format a.py\n3 files left unchanged"),
    ("mypy src", "Success: no issues found in 3 source files", "Found 1 error in 1 file (checked 3 source files)"),
    ("cargo clippy", "    Finished `dev` profile target(s) in 1s", "error: could not compile `shop`"),
    ("npm run lint", "3 files inspected, no offenses detected", "3 files inspected, 1 offense detected"),
];

#[test]
fn the_usual_runners_summaries_decide_both_ways() {
    for (command, passed, failed) in SUMMARIES {
        for line in [format!("{command} 2>&1 | tail -5"), format!("{command} || true")] {
            let results = [passed, failed, "collecting"].map(|output| judged(&line, true, output));
            assert_eq!(results, [Some(true), Some(false), None], "{line}");
        }
    }
    for pattern in RUNNERS.sections().flat_map(Section::entries).filter(|(key, _)| ["pass", "fail"].contains(key)) {
        RegexBuilder::new(pattern.1).unicode(false).build().unwrap();
    }
}

#[test]
fn a_summary_counts_only_if_it_is_the_commands_own_and_no_failure_can_have_been_cut() {
    let ok = "test result: ok. 3 passed; 0 failed";
    let lines = ["cargo test | head -1", "cargo test | grep ok", "cargo test | grep 'test result'", "pytest | tail"];
    assert_eq!(lines.map(|line| judged(line, true, ok)), [None, None, Some(true), None]);
    assert_eq!(judged("pytest | grep passed", true, "3 passed in 1s"), Some(true));
    assert_eq!(judged("gate | tail", true, "3 passed in 1s"), None);
    assert_eq!(judged("pytest", false, "3 passed in 1s"), Some(false));
}

#[test]
fn a_launcher_that_swallows_the_exit_code_is_not_believed() {
    assert_eq!(judged("make test", true, "2 failed, 1 passed in 1s"), Some(false));
    assert_eq!(judged("make test", true, "1 failed in 1s\nretrying\n3 passed in 1s"), Some(true));
    assert_eq!(judged("make test", true, "FAIL as expected\n1\n2\n3\n4\n5\n6\nall is well"), Some(true));
}

#[test]
fn a_pass_does_not_count_where_a_failure_or_the_end_may_be_out_of_sight() {
    let cases = [
        ("npx jest 2>&1 | tail -2", "Tests:       1 passed, 1 total\nTime: 1s"),
        ("npm test | tail -n 1", "      Tests  1 passed (1)"),
        ("dotnet test | tail -1", "Passed!  - Failed:     0, Passed:     5"),
        ("go test ./... | head -1", "ok  \tshop/cart\t0.01s"),
        ("timeout 60 cargo test | tail", "test result: ok. 3 passed\n\nrunning 3 tests"),
        ("cargo test | grep 'test result: ok'", "test result: ok. 3 passed"),
        ("pytest | grep -oE '[0-9]+ passed'", "9 passed"),
        ("python -m unittest 2>/dev/null; echo OK", "OK"),
        ("setsid -f pytest", ""),
    ];
    for (line, output) in cases {
        assert_eq!(judged(line, true, output), None, "{line}");
    }
}

#[test]
fn a_pass_counts_beside_other_talk_of_errors_and_where_nothing_was_cut() {
    let cases = [
        ("pytest -q | tail -1; mypy . | tail -1", "12 passed in 1s\nFound 2 errors in 1 file"),
        ("pytest -sv | tail", "test_msg[2 errors] PASSED\n2 errors ignored\n12 passed in 1s"),
        ("cargo test 2>&1 | tail -30", "error: invalid value for --port\ntest result: ok. 3 passed"),
        ("pnpm -r test | tail", "packages/a test:  Tests  5 passed (5)"),
        ("npx turbo test | tail", " Tasks:    3 successful, 3 total"),
        ("go test ./... | head -50", "ok  \tshop/cart\t0.01s"),
    ];
    for (line, output) in cases {
        assert_eq!(judged(line, true, output), Some(true), "{line}");
    }
}
