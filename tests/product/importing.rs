//! `tellonce import`: instruction files and past sessions.

use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, steady};

const INSTRUCTIONS: &str = "\
# Shop

The shop sells tea, and npm once built its pages.

- Use uv, not pip.
- Prefer small functions.

## Never

- run `terraform destroy`

<!-- tellonce:begin -->
- Never run `make deploy`.
<!-- tellonce:end -->
";

/// Every file below the user's home and project with its bytes, but for caches.
pub fn snapshot(scratch: &Scratch) -> Vec<(String, Vec<u8>)> {
    fn below(path: &Path) -> Vec<(String, Vec<u8>)> {
        match std::fs::read_dir(path) {
            Ok(_) if path.ends_with("cache") => Vec::new(),
            Ok(entries) => entries.flat_map(|entry| below(&entry.unwrap().path())).collect(),
            Err(_) => vec![(path.display().to_string(), std::fs::read(path).unwrap())],
        }
    }
    let mut files = [below(&scratch.home), below(&scratch.project)].concat();
    files.sort();
    files
}

pub fn column(rules: &Value, key: &str) -> Vec<Value> {
    rules.as_array().unwrap().iter().map(|rule| rule[key].clone()).collect()
}

fn imported(name: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.put(name, text);
    scratch.ok("tellonce", &["import", "--apply"]);
    scratch
}

#[test]
fn a_file_is_previewed_then_imported_once_and_undone_in_one_step() {
    let scratch = Scratch::new();
    scratch.put("CLAUDE.md", INSTRUCTIONS);
    let before = snapshot(&scratch);
    let preview = scratch.json(&["import"]);
    assert_eq!(column(&preview["rules"], "source"), ["CLAUDE.md:5", "CLAUDE.md:6", "CLAUDE.md:10"]);
    assert_eq!(column(&preview["rules"], "has_check"), [true, false, true]);
    assert!(snapshot(&scratch) == before);

    assert_snapshot!(scratch.ok("tellonce", &["import", "CLAUDE.md", "--apply"]), @r#"
    CLAUDE.md: 3 instructions, 2 with a check; already loaded by Claude Code, Copilot CLI, OpenCode, Cursor, VS Code

      oth-pref-001  CLAUDE.md:6  Prefer small functions.
      tool-pref-001  CLAUDE.md:5  Use uv, not pip.
          check: `pip`
      tool-pref-002  CLAUDE.md:10  Never run `terraform destroy`
          check: `terraform destroy`

    A model can write checks for more of these: `tellonce import --model`

    Imported 3 rules (2 with a check). Undo: `tellonce undo`
    Imported checks only warn. Once they look right, `tellonce import accept` lets them all block; `tellonce rule set ID off` drops one.
    "#);
    let after = snapshot(&scratch);
    assert!(before.iter().all(|file| after.contains(file)));
    assert_snapshot!(scratch.ok("tellonce", &["import", "--apply"]), @r#"
    CLAUDE.md: 3 instructions, 2 with a check; already loaded by Claude Code, Copilot CLI, OpenCode, Cursor, VS Code

    A model can write checks for more of these: `tellonce import --model`

    Nothing new to import.
    Already known: 3 rules.
    "#);
    assert!(snapshot(&scratch) == after);
    scratch.ok("tellonce", &["undo"]);
    assert!(scratch.rules().is_empty());
}

#[test]
fn a_check_warns_until_it_is_accepted_and_cites_its_line() {
    let scratch = imported("CLAUDE.md", INSTRUCTIONS);
    let warned = scratch.session().bash("pip install httpx");
    assert_eq!(warned.verdict(), "");
    assert_snapshot!(warned.context(), @r#"
    <tellonce>
    That call was let through, but goes against what the user wants. Rule tool-pref-001: CLAUDE.md:5 says "Use uv, not pip", but it runs `pip install httpx`. Instead: Use `uv`.
    </tellonce>
    "#);
    assert_eq!(scratch.json(&["import", "accept"])["accepted"].as_array().unwrap().len(), 2);
    let denied = scratch.session().bash("terraform destroy");
    assert_eq!(denied.verdict(), "deny");
    assert_snapshot!(denied.reason(), @r#"
    tellonce: this call was not run. Rule tool-pref-002: CLAUDE.md:10 says "Never run `terraform destroy`", but it runs `terraform destroy`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    assert!(scratch.session().bash("make deploy").is_silent());
}

#[test]
fn saying_an_imported_rule_accepts_it_and_one_that_is_off_stays_off() {
    let scratch = imported("CLAUDE.md", INSTRUCTIONS);
    scratch.session().prompt("use uv, not pip");
    assert_eq!((scratch.session().bash("pip install httpx").verdict().as_str(), scratch.rules().len()), ("deny", 3));
    let waiting = scratch.rules().into_iter().find(|rule| rule["enforcement"] == "warn").unwrap();
    scratch.ok("tellonce", &["rule", "set", waiting["atomic_id"].as_str().unwrap(), "off"]);
    assert_eq!(scratch.json(&["import", "accept"])["accepted"], json!([]));
}

#[test]
fn text_is_injected_only_where_the_host_does_not_load_it() {
    let scratch = imported("CLAUDE.md", INSTRUCTIONS);
    let is_given = |host| scratch.session_in(host, &scratch.project).opening.contains("Use uv, not pip");
    assert_eq!(["claude", "copilot", "codex"].map(is_given), [false, false, true]);
    assert_eq!(scratch.session().prompt("add httpx with uv or pip?").context(), "");
    scratch.put("CLAUDE.md", INSTRUCTIONS.replace("- Use uv, not pip.\n", ""));
    assert!(is_given("claude"));
    assert_snapshot!(scratch.ok("tellonce", &["import", "--apply"]), @r#"
    CLAUDE.md: 2 instructions, 1 with a check; already loaded by Claude Code, Copilot CLI, OpenCode, Cursor, VS Code

    CLAUDE.md no longer has the line of tool-pref-001 "Use uv, not pip.". It holds until `tellonce rule forget tool-pref-001`.
    A model can write checks for more of these: `tellonce import --model`

    Nothing new to import.
    Already known: 2 rules.
    "#);
    assert_snapshot!(scratch.session().bash("terraform destroy").context(), @r#"
    <tellonce>
    That call was let through, but goes against what the user wants. Rule tool-pref-002: CLAUDE.md:9 says "Never run `terraform destroy`", but it runs `terraform destroy`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    </tellonce>
    "#);
}

#[test]
fn which_hosts_load_a_file_follows_references_and_copies() {
    let hosts = |files: &[(&str, &str)]| {
        let scratch = Scratch::new();
        files.iter().for_each(|(name, text)| scratch.put(name, text));
        column(&scratch.json(&["import"])["rules"], "loaded_by")
    };
    let (rule, all) =
        ("Never run `make deploy`.", [json!(["claude", "copilot", "codex", "qwen", "opencode", "cursor", "vscode"])]);
    assert_eq!(hosts(&[("AGENTS.md", rule)]), all);
    assert_eq!(hosts(&[("AGENTS.md", rule), ("CLAUDE.md", "@AGENTS.md")]), all);
    assert_eq!(hosts(&[("AGENTS.md", rule), ("CLAUDE.md", rule)]), all);
    assert_eq!(
        hosts(&[("AGENTS.md", rule), ("CLAUDE.md", "# Shop")]),
        [json!(["copilot", "codex", "qwen", "opencode", "cursor", "vscode"])]
    );
    assert_eq!(hosts(&[(".cursorrules", rule)]), [json!(["cursor"])]);
}

#[test]
fn a_file_for_one_folder_or_glob_checks_only_there() {
    let scratch = Scratch::new();
    scratch.put("web/AGENTS.md", "- Never use `console.log`.\n- Never run `npm test`.\n");
    scratch.put(".cursor/rules/api.mdc", "---\nglobs: api/**/*.py\n---\n- Never use `print()`.\n");
    scratch.ok("tellonce", &["import", "--apply"]);
    scratch.ok("tellonce", &["import", "accept"]);
    let verdict = |(path, content): (&str, &str)| {
        scratch.session().tool("Write", json!({"file_path": scratch.project.join(path), "content": content})).verdict()
    };
    let writes =
        [("web/a/b.js", "console.log(1)"), ("b.js", "console.log(1)"), ("api/a.py", "print(1)"), ("a.py", "print(1)")];
    assert_eq!(writes.map(verdict), ["deny", "", "deny", ""]);
    assert!(scratch.session().bash("npm test").is_silent());
}

#[test]
fn an_import_neither_overturns_a_rule_nor_brings_back_a_forgotten_one() {
    let scratch = Scratch::told(&["use pip, not uv", "never run terraform destroy"]);
    let forgotten = scratch.ids().pop().unwrap();
    scratch.ok("tellonce", &["rule", "forget", &forgotten, "--yes"]);
    scratch.put("CLAUDE.md", INSTRUCTIONS);
    assert_eq!(column(&scratch.json(&["import", "--apply"])["rules"], "outcome"), ["conflict", "new", "known"]);
    assert_eq!(scratch.session().bash("uv add httpx").verdict(), "deny");
}

#[test]
fn a_files_line_is_not_exported_back_to_it_nor_counted_as_said_by_the_user() {
    let scratch = imported("AGENTS.md", "- Use uv, not pip.\n");
    assert_eq!(scratch.json(&["export"])["rules"], json!([]));
    let blog = scratch.session_in("claude", &scratch.repository("blog"));
    blog.prompt("use uv, not pip");
    assert_eq!(blog.bash("pip install httpx").verdict(), "deny");
    assert_eq!(column(&json!(scratch.rules()), "scope"), ["project:shop"]);
}

#[test]
fn secrets_stay_out_and_lines_keep_their_numbers() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let text =
        format!("<private>\n\n- Never tell hunter2.\n</private>\n\n- Always deploy with {token}\n- Use uv, not pip.\n");
    let scratch = imported("CLAUDE.md", &text);
    assert_eq!(column(&scratch.json(&["import"])["rules"], "source"), ["CLAUDE.md:6", "CLAUDE.md:7"]);
    assert!(scratch.files_holding(&token).is_empty() && scratch.files_holding("hunter2").is_empty());
}

#[test]
fn a_file_that_was_saved_from_a_terminal_gives_its_rules_without_the_colours() {
    let scratch = imported("CLAUDE.md", "\u{1b}[1m# Tools\u{1b}[0m\n\u{1b}[32m- Use uv, not pip.\u{1b}[0m\n");
    assert_eq!(column(&json!(scratch.rules()), "description"), ["Use uv, not pip."]);
}

#[test]
fn claude_codes_notes_and_the_users_own_file_are_read() {
    let scratch = Scratch::new();
    let notes = scratch.claude_folder(&scratch.project).join("memory");
    scratch.put(notes.join("MEMORY.md"), "- [Short](short.md) — never write long summaries\n");
    scratch.put(
        notes.join("short.md"),
        "---\ndescription: summaries of five lines\ntype: feedback\n---\nThe user reads diffs.\n",
    );
    scratch.put(scratch.home.join(".claude/CLAUDE.md"), "Never force push.");
    assert_has(&scratch.ok("tellonce", &["import", "--apply"]), &["tellonce import ~/.claude/CLAUDE.md"]);
    scratch.ok("tellonce", &["import", scratch.home.join(".claude/CLAUDE.md").to_str().unwrap(), "--apply"]);
    let rules = json!(scratch.rules());
    assert_eq!(column(&rules, "description"), ["summaries of five lines", "Never force push."]);
    assert_eq!(column(&rules, "scope"), ["project:shop", "global"]);
}

#[test]
fn a_missing_or_binary_file_is_named() {
    let scratch = Scratch::new();
    scratch.put("logo.png", b"\x89PNG\0\0\0");
    for (name, cause) in [("NOTES.md", "there is no file"), ("logo.png", "is not UTF-8 or UTF-16 text")] {
        let ran = scratch.tellonce(&["import", name, "--apply"]);
        assert_eq!(ran.code, 1);
        assert_has(&ran.err, &[name, cause]);
    }
}

impl Scratch {
    /// Where Claude Code keeps the sessions that started in a folder.
    pub fn claude_folder(&self, project: &Path) -> std::path::PathBuf {
        let name = project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.home.join(".claude/projects").join(name)
    }

    /// A host's recorded transcript, on a day of December and with another second message.
    pub fn past_session(&self, host: &str, project: &Path, day: u32, message: &str) {
        let recorded = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hosts/payloads").join(host);
        let transcript = std::fs::read_to_string(recorded.join("transcript.jsonl"))
            .unwrap()
            .replace("/home/user/project", project.to_str().unwrap())
            .replace("2026-12-25", &format!("2026-12-{day:02}"))
            .replace("Run the tests first.", "Never run make clean.")
            .replace("No, always add type hints.", message);
        let name = fastrand::u64(..);
        let path = match host {
            "claude" => self.claude_folder(project).join(format!("{name}.jsonl")),
            "copilot" => self.home.join(format!(".copilot/session-state/{name}/events.jsonl")),
            _ => self.home.join(format!(".codex/sessions/2026/12/{day:02}/rollout-{name}.jsonl")),
        };
        self.put(path, transcript);
    }
}

#[test]
fn history_gives_the_users_corrections_most_repeated_first_each_in_its_project() {
    let scratch = Scratch::new();
    let (shop, blog) = (&scratch.project, scratch.repository("blog"));
    scratch.past_session("claude", shop, 1, "use uv, not pip");
    // As a resumed session copies it.
    scratch.past_session("claude", shop, 1, "use uv, not pip");
    scratch.past_session("copilot", &shop.join("api"), 2, "Always use uv instead of pip!");
    scratch.past_session("codex", shop, 3, "use uv, not pip");
    scratch.past_session("codex", &blog, 4, "never run terraform destroy");
    scratch.past_session("claude", &scratch.beside("gone"), 5, "never use sudo");
    let before = snapshot(&scratch);
    let preview = scratch.json(&["import", "history"]);
    assert_eq!(column(&preview["rules"], "times"), [3, 1]);
    assert_eq!(column(&preview["rules"], "scope"), ["project:shop", "project:blog"]);
    assert_eq!(preview["found"]["without_project"], 1);
    assert_eq!(scratch.json(&["import", "history", "--here"])["added"], 1);
    assert!(snapshot(&scratch) == before);

    assert_eq!([1, 2].map(|_| scratch.json(&["import", "history", "--apply"])["added"].clone()), [2, 0]);
    let verdicts = || [shop, &blog].map(|cwd| scratch.session_in("claude", cwd).bash("terraform destroy").verdict());
    assert_eq!(verdicts(), ["", ""]);
    scratch.ok("tellonce", &["import", "accept", "--all"]);
    assert_eq!(verdicts(), ["", "deny"]);
    assert_snapshot!(steady(&scratch.ok("tellonce", &["undo"])), @r"
    Undid accepting 2 imported checks, in the project blog-[key].
    To take that back: `tellonce redo`
    ");
    assert_snapshot!(steady(&scratch.ok("tellonce", &["undo"])), @r"
    Undid importing 2 rules from past sessions, in the project blog-[key].
    To take that back: `tellonce redo`
    ");
    assert!(scratch.rules().is_empty() && scratch.session_in("claude", &blog).opening.is_empty());
}

#[test]
fn history_leaves_out_what_the_user_took_back() {
    let scratch = Scratch::new();
    let messages = [
        "use pnpm, not npm",
        "use pnpm, not npm",
        "use npm, not pnpm",
        "never run terraform destroy",
        "forget what I said about terraform destroy",
    ];
    for (message, day) in messages.into_iter().zip(1..) {
        scratch.past_session("claude", &scratch.project, day, message);
    }
    assert_eq!(column(&scratch.json(&["import", "history"])["rules"], "description"), ["use npm, not pnpm"]);
}

#[test]
fn the_installer_says_what_there_is_to_import() {
    let scratch = Scratch::new();
    let install = || scratch.ok("tellonce", &["install", "--dry-run"]);
    assert!(!install().contains("tellonce import"));
    scratch.put("AGENTS.md", INSTRUCTIONS);
    scratch.past_session("codex", &scratch.project, 1, "use uv, not pip");
    crate::importing_python::lay_out(&scratch, &scratch.project);
    assert_has(
        &install(),
        &["13 rules", "`tellonce import tellonce`", "AGENTS.md", "`tellonce import`", "`tellonce import history`"],
    );
}
