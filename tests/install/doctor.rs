//! `tellonce doctor`, on an installation of the real binaries.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::{BINARIES, CLAUDE_SETTINGS, CODEX_CONFIG, CODEX_HOOKS, HOSTS, Machine, failed, succeeded, write};

const CLAUDE_HOOKS: &str = ".tellonce/marketplace/tellonce/hooks/claude.json";
const CONFIG: &str = ".tellonce/config.json";

fn built() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_tellonce")).parent().unwrap()
}

impl Machine {
    fn working(hosts: &[&str]) -> Self {
        Self::new(hosts).with_binaries_in(".tellonce")
    }

    fn with_binaries_in(mut self, store: &str) -> Self {
        let bin = self.home.join(store).join("bin");
        fs::create_dir_all(&bin).unwrap();
        // Saves the installer the copying, where the two folders share a disk. So a test must never write into one.
        for name in BINARIES.split(' ') {
            let _ = fs::hard_link(built().join(name), bin.join(name));
        }
        let path = std::env::join_paths([self.root.path().join("path"), self.home.join(".local/bin")]).unwrap();
        self.variables.push(("PATH", path.into()));
        succeeded(self.tellonce(&["install", "--mode", "enforce"]));
        if self.has(CODEX_HOOKS) {
            self.codex_reports("trusted");
        }
        self
    }

    /// A stand-in for `codex app-server`, with each of our hooks in this state.
    fn codex_reports(&self, trust: &str) {
        let file = self.json(CODEX_HOOKS);
        let groups = file["hooks"].as_object().unwrap().values().flat_map(|it| it.as_array().unwrap());
        let handlers = groups.flat_map(|it| it["hooks"].as_array().unwrap());
        let hooks: Vec<_> =
            handlers.map(|it| json!({"command": it["command"], "source": "user", "trustStatus": trust})).collect();
        let answer = json!({"id": 2, "result": {"data": [{"hooks": hooks}]}});
        let first = r#"read -r _; echo '{"id": 1, "result": {}}'; echo '{"method": "news"}'; read -r _"#;
        self.script(
            "path/codex",
            &format!("{first}\nwhile read -r line; do printf '%s\\n' \"$line\"; done <<'END'\n{answer}\nEND"),
        );
    }

    fn replace_binary(&self, name: &str, script: &str) {
        fs::remove_file(self.installed(name)).unwrap();
        self.script(self.installed(name).to_str().unwrap(), script);
    }

    fn installed(&self, name: &str) -> PathBuf {
        self.home.join(".tellonce/bin").join(name)
    }

    fn edit(&self, path: &str, change: impl FnOnce(&mut Value)) {
        let mut content = self.json(path);
        change(&mut content);
        self.write(path, &format!("{content:#}\n"));
    }

    fn doctor_at(&self, program: &Path, options: &[&str]) -> Value {
        let output = self.run(program.to_str().unwrap(), &[&["doctor", "--json"], options].concat());
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(output.status.code(), Some(i32::from(report["healthy"] == false)), "{output:?}");
        report
    }

    fn doctor(&self, options: &[&str]) -> Value {
        self.doctor_at(&built().join("tellonce"), options)
    }

    /// The first problem must mention `named`.
    #[track_caller]
    fn assert_finds(&self, expected: &[&str], named: &str) -> Value {
        let report = self.doctor(&[]);
        assert_eq!(codes(&report["problems"]), expected, "{report:#}");
        assert!(report["problems"][0].to_string().contains(named), "{report:#}");
        report
    }

    #[track_caller]
    fn assert_mends(&self, expected: &[&str], named: &str) {
        assert_eq!(self.assert_finds(expected, named)["problems"][0]["fixable"], true);
        let report = self.doctor(&["--fix"]);
        assert_eq!((&report["problems"], &report["fixed"][0]["code"]), (&json!([]), &json!(expected[0])), "{report:#}");
    }

    #[track_caller]
    fn assert_leaves(&self, expected: &[&str], named: &str) -> Value {
        let report = self.assert_finds(expected, named);
        let after = self.doctor(&["--fix"]);
        assert_eq!((&after["problems"], &after["changes"]), (&report["problems"], &json!([])));
        report
    }
}

fn codes(problems: &Value) -> Vec<&str> {
    problems.as_array().unwrap().iter().map(|problem| problem["code"].as_str().unwrap()).collect()
}

fn by_hand() -> Value {
    json!({"Stop": [{"hooks": [{"type": "command", "command": "~/.cargo/bin/record-session --host claude"}]}]})
}

#[test]
fn a_sound_installation_passes_and_keeps_no_trace_of_the_round_trip() {
    for store in [".tellonce", "it's $moved"] {
        let mut machine = Machine::new(&HOSTS);
        machine.variables.extend((store != ".tellonce").then(|| ("TELLONCE_HOME", machine.home.join(store))));
        machine.variables.push(("TMPDIR", machine.home.join("tmp")));
        fs::create_dir(machine.home.join("tmp")).unwrap();
        let machine = machine.with_binaries_in(store);
        let lasting = || {
            machine.files().into_iter().filter(|(path, _)| !path.starts_with(machine.home.join(store).join("cache")))
        };
        let before: Vec<_> = lasting().collect();
        let said = succeeded(machine.tellonce(&["doctor", "--fix"]));
        assert!(
            said.matches("saved, recalled and enforced").count() == 3 && said.ends_with("All is well.\n"),
            "{said}"
        );
        assert_eq!(lasting().collect::<Vec<_>>(), before);
    }
}

#[test]
fn a_missing_binary_is_put_back_from_where_it_came() {
    let machine = Machine::working(&["claude"]);
    fs::remove_file(machine.installed("observe-tool")).unwrap();
    let report = machine.doctor_at(&machine.installed("tellonce"), &["--fix"]);
    assert_eq!(codes(&report["fixed"]), ["missing-binary"]);
    fs::remove_file(machine.installed("pending-promote")).unwrap();
    machine.assert_mends(&["missing-binary", "round-trip"], "pending-promote");
    fs::remove_file(machine.home.join(".local/bin/pt-mode")).unwrap();
    machine.assert_mends(&["missing-link"], ".local/bin");
}

#[test]
fn the_dashboard_does_not_look_well_without_a_hook() {
    let machine = Machine::working(&["claude"]);
    let dashboard = |arguments: &[&str]| {
        String::from_utf8(machine.run(machine.installed("dashboard").to_str().unwrap(), arguments).stdout).unwrap()
    };
    assert!(dashboard(&[]).contains("✓ Claude Code") && !dashboard(&["--line"]).contains("not working"));
    fs::remove_file(machine.installed("deterministic-block")).unwrap();
    assert!(dashboard(&[]).contains("✗ Claude Code") && dashboard(&[]).contains("tellonce doctor --fix"));
    assert!(dashboard(&["--line"]).contains("not working"));
}

#[test]
fn a_binary_of_another_build_is_found_even_when_its_source_is_gone() {
    let machine = Machine::working(&["claude"]);
    machine.replace_binary("dashboard", "echo old");
    let receipt = machine.read(".tellonce/bin/.receipt.json");
    machine.edit(".tellonce/bin/.receipt.json", |it| it["source"] = "/gone".into());
    succeeded(machine.run(machine.installed("tellonce").to_str().unwrap(), &["install"]));
    let problems = machine.doctor_at(&machine.installed("tellonce"), &["--fix"])["problems"].take();
    assert_eq!((codes(&problems), &problems[0]["fixable"]), (vec!["outdated-binary"], &json!(false)));
    machine.write(".tellonce/bin/.receipt.json", &receipt);
    machine.assert_mends(&["outdated-binary"], "dashboard");
}

#[test]
fn a_newer_build_is_pointed_out_and_a_newer_installation_left_alone() {
    let mut machine = Machine::working(&["claude"]);
    let newer = machine.root.path().join("built");
    fs::File::open(newer.join("tellonce")).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    machine.variables.push(("PATH", newer));
    assert_eq!(machine.assert_leaves(&["newer-build"], "built/tellonce install")["healthy"], true);
    machine.replace_binary("tellonce", "echo tellonce 10.0.0");
    machine.assert_leaves(&["older-doctor"], "10.0.0");
}

#[test]
fn the_round_trip_names_the_step_that_fails() {
    let complains = |name: &str| format!("echo x | {} >/dev/null", built().join(name).display());
    let only_complains = |name: &str| format!("read -r event; [ \"$event\" = 'not an event' ] && {}", complains(name));
    for (name, script, named) in [
        ("shadow-judge", "exit 0".to_owned(), "shadow-judge did not run"),
        ("observe-prompt", only_complains("observe-prompt"), "was not saved"),
        ("observe-prompt", complains("observe-prompt"), "observe-prompt said: the input is not JSON"),
        ("session-start-inject", only_complains("session-start-inject"), "was not given the rule"),
        ("deterministic-block", only_complains("deterministic-block"), "was not denied"),
        ("deterministic-block", only_complains("deterministic-block") + "; echo hello", "other than JSON"),
        ("tellonce", "exit 1".to_owned(), "MCP server does not work"),
    ] {
        let machine = Machine::working(&["copilot"]);
        machine.replace_binary(name, &script);
        let report = machine.assert_finds(&["outdated-binary", "round-trip"], name);
        assert!(report["problems"][1].to_string().contains(named), "{report:#}");
    }
}

#[test]
fn a_registration_that_is_lost_or_changed_is_written_again() {
    let machine = Machine::working(&HOSTS);
    fs::remove_file(machine.home.join(CODEX_HOOKS)).unwrap();
    machine.assert_mends(&["not-registered"], "Codex");
    fs::remove_dir_all(machine.home.join(".tellonce/marketplace")).unwrap();
    machine.assert_mends(&["not-registered", "not-registered"], "Claude Code");
    fs::remove_file(machine.home.join(CODEX_CONFIG)).unwrap();
    machine.assert_mends(&["outdated-registration", "round-trip"], "config.toml");
    machine.write(CLAUDE_HOOKS, &machine.read(CLAUDE_HOOKS).replace("|| true", "; : >ran"));
    let report = machine.assert_finds(&["outdated-registration", "round-trip"], "claude.json");
    assert!(report["problems"][1].to_string().contains("not ours, so it was not run"));
}

#[test]
fn hooks_registered_twice_are_taken_out_of_the_users_files() {
    let machine = Machine::working(&HOSTS);
    let theirs = json!([{"hooks": [{"type": "command", "command": "record-session"}]}]);
    machine.edit(CLAUDE_SETTINGS, |it| it["hooks"] = json!({"Stop": by_hand()["Stop"], "SessionEnd": theirs}));
    machine.assert_mends(&["registered-twice"], CLAUDE_SETTINGS);
    assert_eq!(machine.json(CLAUDE_SETTINGS)["hooks"], json!({"SessionEnd": theirs}));

    let flat = json!({"version": 1, "hooks": {"agentStop": [{"bash": "/opt/record-session --host copilot"}]}});
    machine.write(".copilot/hooks/mine.json", &flat.to_string());
    machine.assert_mends(&["registered-twice"], "mine.json");

    let direct = json!([{"hooks": [{"command": "/my bin/record-session", "args": ["--host", "claude"]}]}]);
    machine.edit(CLAUDE_SETTINGS, |it| it["hooks"]["Stop"] = direct);
    machine.assert_mends(&["registered-twice"], CLAUDE_SETTINGS);

    let once = machine.read(CODEX_HOOKS);
    machine.edit(CODEX_HOOKS, |it| it["hooks"]["Stop"].as_array_mut().unwrap().push(by_hand()["Stop"][0].clone()));
    machine.assert_mends(&["registered-twice", "switched-off", "round-trip"], "hooks.json");
    assert_eq!(machine.read(CODEX_HOOKS), once);

    machine.edit(CLAUDE_SETTINGS, |it| it["enabledPlugins"]["tellonce@tellonce-rs"] = true.into());
    machine.write(CODEX_CONFIG, &(machine.read(CODEX_CONFIG) + "[plugins.'tellonce@tellonce-rs']\nenabled = true\n"));
    machine.assert_mends(&["registered-twice", "registered-twice"], "tellonce-rs");
}

#[test]
fn a_projects_hooks_and_the_python_tool_are_only_named() {
    let machine = Machine::working(&["claude", "copilot"]);
    let path = machine.root.path().join(".claude/settings.local.json");
    write(&path, &json!({"hooks": by_hand()}).to_string());
    machine.assert_leaves(&["registered-twice", "registered-twice"], "settings.local.json");
    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink("/dev/zero", path).unwrap();
    machine.edit(CLAUDE_SETTINGS, |it| it["enabledPlugins"]["tellonce@tellonce"] = true.into());
    machine.assert_leaves(&["python-tool"], "tellonce import tellonce");
}

#[test]
fn codex_trust_comes_from_codex_or_else_from_its_records() {
    let machine = Machine::working(&["codex"]);
    for state in ["untrusted", "modified"] {
        machine.codex_reports(state);
        machine.assert_leaves(&["untrusted"], "13 of our 13 hooks");
    }
    machine.script("path/codex", "exit 2");
    let record = |key: String| format!("[hooks.state.'/x/hooks.json:{key}']\ntrusted_hash = 'h'\n");
    let events =
        ["session_start", "subagent_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "session_end"];
    machine.write(CODEX_CONFIG, &(machine.read(CODEX_CONFIG) + &events.map(|it| record(format!("{it}:0:0"))).concat()));
    machine.assert_finds(&["untrusted"], "7 of our 13 hooks");
    let at_stop: String = (0..6).map(|at| record(format!("stop:0:{at}"))).collect();
    let at_stop = at_stop + &record("pre_tool_use:1:0".into());
    machine.write(CODEX_CONFIG, &(machine.read(CODEX_CONFIG) + &at_stop));
    assert_eq!(machine.assert_finds(&["trust-unknown"], "/hooks")["healthy"], true);
}

#[test]
fn what_the_user_switched_off_or_left_out_stays_so() {
    let machine = Machine::working(&HOSTS);
    machine.uninstall(&["--host", "codex"]);
    succeeded(machine.tellonce(&["install", "--host", "copilot"]));
    assert_eq!(machine.doctor(&["--fix"])["checks"][3]["state"], "absent");
    machine.edit(CLAUDE_SETTINGS, |it| it["disableAllHooks"] = true.into());
    machine.assert_leaves(&["switched-off"], "disableAllHooks");
    machine.edit(CLAUDE_SETTINGS, |it| it["enabledPlugins"]["tellonce@tellonce-local"] = false.into());
    machine.assert_leaves(&["switched-off"], "tellonce install --host claude");
    machine.write(CLAUDE_SETTINGS, "{");
    machine.assert_leaves(&["unreadable-host-settings"], CLAUDE_SETTINGS);
    machine.uninstall(&["--host", "copilot"]);
    fs::remove_file(machine.home.join(CLAUDE_SETTINGS)).unwrap();
    machine.uninstall(&["--host", "claude"]);
    machine.assert_leaves(&["no-host"], "tellonce install");
}

#[test]
fn comments_are_a_fault_only_where_the_host_cannot_read_them() {
    let machine = Machine::working(&HOSTS);
    let comment = |path: &str| machine.write(path, &format!("// mine\n{}", machine.read(path)));
    comment(".copilot/settings.json");
    assert_eq!(machine.doctor(&[])["problems"], json!([]));
    [CLAUDE_SETTINGS, CODEX_HOOKS].into_iter().for_each(comment);
    machine.assert_leaves(&["unreadable-host-settings"; 2], "a comment");
}

#[test]
fn a_store_that_this_shell_does_not_know_of_is_not_replaced() {
    for host in ["claude", "codex"] {
        let mut machine = Machine::new(&[host]);
        machine.variables.push(("TELLONCE_HOME", machine.home.join("moved")));
        let mut machine = machine.with_binaries_in("moved");
        machine.variables.remove(0);
        machine.assert_leaves(&["other-store"], "Set TELLONCE_HOME to");
        assert!(!machine.has(".tellonce"));
    }
}

#[test]
fn bad_settings_skipped_rule_files_and_hook_errors_are_named() {
    let mut machine = Machine::working(&["claude"]);
    for (config, code, named) in [
        ("{", "bad-setting", "not valid JSON"),
        (r#"{"mode": "enforec"}"#, "bad-setting", "enforec"),
        (r#"{"mode": "enforce", "streak_bypas": 1}"#, "bad-setting", "streak_bypass"),
        (r#"{"mode": "enforce", "colour": 1}"#, "unused-setting", "colour"),
        (r#"{"mode": "off"}"#, "switched-off", "pt-mode"),
    ] {
        machine.write(CONFIG, config);
        assert_eq!(machine.assert_finds(&[code], named)["healthy"], code != "bad-setting");
    }
    machine.write(CONFIG, "{}");
    machine.write(".tellonce/memory/pref_torn.md", "---\ndescription: [");
    machine.assert_leaves(&["skipped-rule-file"], "pref_torn.md");
    fs::remove_file(machine.home.join(".tellonce/memory/pref_torn.md")).unwrap();

    for _ in 0..2 {
        machine.run(machine.installed("observe-tool").to_str().unwrap(), &[]);
    }
    assert_eq!(machine.assert_finds(&["hook-error"], "observe-tool: the input is empty")["healthy"], true);
    machine.variables.push(("TELLONCE_NOW", "2100-01-01T00:00:00Z".into()));
    assert_eq!(machine.doctor(&[])["problems"], json!([]));

    machine.write(".tellonce/format", "99");
    machine.assert_leaves(&["unusable-store"], "newer tellonce");
    assert!(failed(machine.tellonce(&["doctor", "--repair"])).contains("--repair"));
}
