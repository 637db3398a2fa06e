//! `dashboard` on a screen, in a status bar and as a file. `tests/page` opens that file in a browser.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, binary, run};

const UV: &str = "use uv, not pip";

impl Scratch {
    fn set_day(&mut self, day: u32) {
        self.variables.retain(|(name, _)| *name != "TELLONCE_NOW");
        self.variables.extend([("TZ", "UTC".to_owned()), ("TELLONCE_NOW", format!("2031-05-{day:02}T12:00:00Z"))]);
    }

    fn screen(&self, variables: &[(&str, &str)], arguments: &[&str]) -> String {
        let ran = run(self.command(&binary("dashboard")).envs(variables.iter().copied()).args(arguments), b"");
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.out
    }

    fn slip(&self, times: usize) {
        (0..times).for_each(|_| drop(self.session().bash("pip install httpx")));
    }

    fn next_command(&self) -> Value {
        self.dashboard()["next_step"]["command"].take()
    }
}

/// Right for the characters that these tests use.
fn width(line: &str) -> usize {
    line.chars().map(|letter| if letter >= '\u{2e80}' { 2 } else { 1 }).sum()
}

#[test]
fn the_week_is_seven_days_and_is_compared_with_the_seven_before() {
    let mut scratch = Scratch::told(&[UV]);
    for (day, times) in [(6, 1), (7, 2), (13, 2), (14, 1), (21, 1)] {
        scratch.set_day(day);
        scratch.slip(times);
    }
    scratch.set_day(20);
    scratch.ok("pt-mode", &["observe"]);
    scratch.slip(3);
    let status = scratch.dashboard();
    assert_eq!([&status["blocks"], &status["week"]["blocks"], &status["week_before"]["blocks"]], [7, 1, 4]);
    assert_has(
        &scratch.screen(&[], &[]),
        &[
            "1 block            ▆·····▆▃······  down from 4",
            "3 would-be blocks  ·············█  up from 0",
            "tool-pref-001  4×  use uv, not pip",
            "3 would-be blocks: `pt-mode enforce`",
        ],
    );
    assert_eq!(scratch.screen(&[], &["--line"]), "tellonce observe · 1 rule · 1 block, 3 would-be blocks this week\n");
}

#[test]
fn the_next_step_is_one_that_works_and_goes_away_when_taken() {
    let scratch = Scratch::new();
    assert_eq!(scratch.next_command(), "tellonce install");
    scratch.session().prompt("Go on.");
    assert_eq!(scratch.next_command(), "tellonce import");
    scratch.session().prompt(UV);
    assert_eq!(scratch.next_command(), Value::Null);
    let take = |expected: &str| {
        assert_eq!(scratch.next_command(), expected);
        let words: Vec<&str> = expected.split(' ').collect();
        scratch.ok(words[0], &words[1..]);
    };
    scratch.ok("pt-mode", &["off", "--project"]);
    take("pt-mode observe --project");
    scratch.slip(1);
    take("pt-mode enforce --project");
    scratch.ok("tellonce", &["rule", "set", "tool-pref-001", "warn"]);
    scratch.session().prompt(UV);
    assert_has(&scratch.screen(&[], &[]), &["1 correction, 1 this week", "2×  use uv, not pip"]);
    take("tellonce rule set tool-pref-001 block");
    scratch.ok("tellonce", &["rule", "add", "--unsure", "never run tar"]);
    assert_has(&scratch.screen(&[], &[]), &["1 question", "p1  meant to last?  never run tar"]);
    take("tellonce pending");
    scratch.ok("tellonce", &["pending", "accept", "p1"]);
    assert_eq!(scratch.next_command(), Value::Null);
}

#[test]
fn a_crowded_store_fits_any_terminal_and_puts_nothing_on_it_but_text() {
    let mut scratch = Scratch::told(&[UV]);
    let folder = scratch.place("project_memory");
    for n in 0..30 {
        let words = format!("规则 \\e[2J\\x9b\\u202e {}", "不要用很长的句子 long words ".repeat(n));
        scratch.put(folder.join(format!("r{n}.md")), format!("---\natomic_id: r-{n}\ndescription: \"{words}\"\n---\n"));
        scratch.put(folder.join(format!("broken\x1b[2J{n}.md")), "no frontmatter");
    }
    scratch.ok("tellonce", &["rule", "add", "--unsure", "never run tar"]);
    scratch.session().prompt(UV);
    scratch.slip(1);
    scratch.run("observe-tool", &[], "not JSON");
    scratch.variables.push(("PT_ENFROCE", "1".to_owned()));
    for columns in [30, 40, 63, 64, 80, 200] {
        let screen = scratch.screen(&[("COLUMNS", &columns.to_string())], &[]);
        assert!(screen.lines().all(|line| width(line) <= columns), "{screen}");
        assert!(screen.lines().count() < 24, "{screen}");
        assert!(!screen.contains(|it: char| (it.is_control() && it != '\n') || it == '\u{202e}'), "{screen:?}");
        assert_has(&screen, &["enforce", "1 block", "1 question", "30 problems", "`tellonce doctor`"]);
    }
    let skipped = |screen: String| screen.matches("The file is skipped").count();
    assert_eq!([skipped(scratch.screen(&[], &[])), skipped(scratch.screen(&[("COLUMNS", "80")], &["--all"]))], [30; 2]);
}

#[test]
fn colour_is_for_terminals_and_no_color_has_the_last_word() {
    let scratch = Scratch::told(&[UV]);
    let (plain, forced) = (scratch.screen(&[], &[]), ("CLICOLOR_FORCE", "1"));
    assert!(!plain.contains('\x1b'));
    assert_has(&scratch.screen(&[forced], &[]), &["\x1b[32menforce\x1b[0m"]);
    assert_eq!(scratch.screen(&[forced, ("NO_COLOR", "1")], &[]), plain);
}

#[test]
fn the_line_follows_the_hosts_folder_and_never_waits_for_its_input() {
    let scratch = Scratch::told(&[UV]);
    let line = "tellonce enforce · 1 rule\n";
    let request = json!({"cwd": scratch.project, "session_id": "s", "model": {"id": "m"}}).to_string();
    let elsewhere = || run(scratch.command(&binary("dashboard")).arg("--line").current_dir("/"), request.as_bytes());
    // On a loaded machine the input can come too late, and is then done without.
    assert!((0..20).any(|_| elsewhere().out == line));
    assert_eq!(scratch.run("dashboard", &["--line"], "not JSON").out, line);

    let mut command = scratch.command(&binary("dashboard"));
    let mut child = command.arg("--line").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _left_open = child.stdin.take();
    assert_eq!(child.wait_with_output().unwrap().stdout, line.as_bytes());

    scratch.put(scratch.store().join("format"), "99");
    assert_has(&scratch.screen(&[], &["--line"]), &["not working"]);
}

#[test]
fn the_line_keeps_up_with_a_log_that_grows_rotates_or_loses_its_cache() {
    let scratch = Scratch::told(&[UV]);
    let blocks = || serde_json::from_str::<Value>(&scratch.screen(&[], &["--line", "--json"])).unwrap()["week"].take();
    let log = scratch.place("obs_log").join("compliance_log.jsonl");
    for round in 1..=3 {
        scratch.slip(1);
        assert_eq!(blocks()["blocks"], round * 2 - 1);
        scratch.slip(1);
        fs::rename(&log, log.with_extension(format!("{round:06}.jsonl"))).unwrap();
        assert_eq!(blocks()["blocks"], round * 2);
    }
    let cache = fs::read_dir(scratch.place("cache").join("status")).unwrap().next().unwrap().unwrap();
    scratch.put(cache.path(), "{\"1\": ");
    assert_eq!(blocks(), scratch.dashboard()["week"]);
}

#[cfg(unix)]
#[test]
fn the_page_is_private_even_over_a_public_file_and_replaces_only_a_page() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::told(&[UV]);
    let (page, link) = (scratch.project.join("page.html"), scratch.project.join("link.html"));
    scratch.put(&page, "");
    fs::set_permissions(&page, fs::Permissions::from_mode(0o644)).unwrap();
    symlink(&page, &link).unwrap();
    scratch.ok("dashboard", &["--html", "link.html"]);
    assert!(link.is_symlink());
    assert_eq!(page.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&fs::read_to_string(&page).unwrap(), &[UV, "default-src 'none'"]);
    assert_has(&scratch.ok("dashboard", &["--html", "-"]), &[UV, "</html>"]);

    scratch.ok("dashboard", &["--html", "page.html"]);
    scratch.put("README.md", "mine");
    assert_has(&scratch.run("dashboard", &["--html", "README.md"], "").err, &["left alone"]);
    assert_eq!(fs::read_to_string(scratch.project.join("README.md")).unwrap(), "mine");
    assert_has(&scratch.run("dashboard", &["--html", "nowhere/page.html"], "").err, &["does not exist"]);
    assert_has(&scratch.run("dashboard", &["--html", "."], "").err, &["not a regular file"]);
    for wrong in [&["--html"][..], &["--html", "a.html", "--line"]] {
        assert_eq!(scratch.run("dashboard", wrong, "").code, 2);
    }
}

#[test]
fn a_rule_said_again_is_repeated_even_if_it_first_corrected_nothing() {
    let said = "Always run the tests before you commit.";
    let scratch = Scratch::told(&[said]);
    scratch.ok("tellonce", &["rule", "add", said]);
    assert_eq!(scratch.dashboard()["repeated"], json!([]));
    for times in [2, 3] {
        scratch.session().prompt(said);
        assert_eq!(scratch.dashboard()["repeated"][0]["times"], times);
    }
    scratch.ok("tellonce", &["rule", "forget", &scratch.ids()[0]]);
    assert_eq!(scratch.dashboard()["repeated"], json!([]));
}

#[test]
fn a_secret_that_was_written_into_a_rule_file_by_hand_stays_off_the_page() {
    let scratch = Scratch::new();
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let check = format!(
        "{{checks: [{{command: {{forbid: deploy {secret}}}}}], examples: {{block: deploy {secret}, allow: ls}}}}"
    );
    let file =
        format!("---\natomic_id: r-1\ndescription: keep {secret}\nfingerprint: {check}\n---\nNever show {secret}\n");
    scratch.put(scratch.place("project_memory").join("r.md"), file);
    let page = scratch.ok("dashboard", &["--html", "-"]);
    assert_has(&page, &["Never show", "Blocks `deploy"]);
    assert!(!page.contains(&secret));
}
