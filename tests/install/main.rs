//! The installer, run in a scratch HOME. Shell scripts stand in for the hosts and for the binaries it copies.
#![cfg(unix)]

mod doctor;
mod manual;
mod model;
mod more_hosts;
mod release;
mod settings;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const HOSTS: [&str; 3] = ["claude", "copilot", "codex"];
const BINARIES: &str = "session-start-inject observe-prompt deterministic-block observe-tool check-observation-log \
                        verify-compliance shadow-judge pending-promote record-session tellonce pt-mode dashboard \
                        tellonce-embed";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CODEX_HOOKS: &str = ".codex/hooks.json";
const CODEX_CONFIG: &str = ".codex/config.toml";
const CODEX_SKILL: &str = ".codex/skills/tellonce/SKILL.md";

struct Machine {
    root: TempDir,
    home: PathBuf,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Machine {
    fn new(hosts: &[&str]) -> Self {
        Self::with_home("Test User", hosts)
    }

    fn with_home(name: &str, hosts: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let machine = Self { home: root.path().join(name), root, variables: Vec::new() };
        fs::create_dir(&machine.home).unwrap();
        for host in hosts {
            machine.script(&format!("path/{host}"), "exit 1");
        }
        for name in BINARIES.split(' ') {
            machine.script(&format!("built/{name}"), &format!("printf '%s' \"{name} $* in ${{TELLONCE_HOME:-home}}\""));
        }
        machine
    }

    fn script(&self, path: &str, body: &str) {
        let path = self.root.path().join(path);
        write(&path, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    fn run(&self, program: &str, args: &[&str]) -> Output {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.root.path()).env_clear().env("HOME", &self.home);
        command.env("PATH", self.root.path().join("path")).envs(self.variables.clone()).output().unwrap()
    }

    fn tellonce(&self, args: &[&str]) -> Output {
        self.run(env!("CARGO_BIN_EXE_tellonce"), args)
    }

    fn try_install(&self, options: &[&str]) -> Output {
        self.tellonce(&[&["install", "--bin-dir", "built"], options].concat())
    }

    fn install(&self, options: &[&str]) -> String {
        succeeded(self.try_install(options))
    }

    fn uninstall(&self, options: &[&str]) -> String {
        succeeded(self.tellonce(&[&["uninstall"], options].concat()))
    }

    fn install_script(&self, options: &[&str]) -> Output {
        self.run("/bin/sh", &[&[concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh")], options].concat())
    }

    fn write(&self, path: &str, text: &str) {
        write(&self.home.join(path), text);
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.home.join(path)).unwrap()
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    fn has(&self, path: &str) -> bool {
        self.home.join(path).symlink_metadata().is_ok()
    }

    /// Every file and link in HOME, with what changes when it is written.
    fn files(&self) -> BTreeMap<PathBuf, (u64, i64, i64)> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.home.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().unwrap().map(Result::unwrap) {
                match entry.metadata().unwrap() {
                    found if found.is_dir() => folders.push(entry.path()),
                    found => files.extend([(entry.path(), (found.ino(), found.mtime(), found.mtime_nsec()))]),
                }
            }
        }
        files
    }

    /// What a host would get from each registered PreToolUse command.
    fn fire_pre_tool_use(&self, store: &str) -> [Output; 3] {
        HOSTS.map(|host| {
            let plugin_hooks = format!("{store}/marketplace/tellonce/hooks/{host}.json");
            let hooks = self.json(if host == "codex" { CODEX_HOOKS } else { &plugin_hooks });
            self.run("/bin/sh", &["-c", hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()])
        })
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn failed(output: Output) -> String {
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn other_tools_group() -> Value {
    json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "/opt/guard/bin/check --host codex"}]})
}

#[test]
fn other_tools_settings_come_back_byte_for_byte() {
    let hooks = json!({"hooks": {"PreToolUse": [other_tools_group()]}});
    let settings =
        json!({"permissions": {"allow": ["Bash(ls)"]}, "hooks": hooks["hooks"], "enabledPlugins": {"a@b": true}});
    let config = "# mine\nmodel = 'o9'   # fast\n\n[mcp_servers.docs]\ncommand = \"docs\"\n\n# the end\n";
    let ways_of_saving: [fn(String) -> String; 4] = [
        |text| text,
        |text| text.replace("  ", "\t"),
        |text| text.replace("  ", "    "),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ];
    for saved in ways_of_saving {
        let machine = Machine::new(&HOSTS);
        let originals = [
            (CLAUDE_SETTINGS, saved(format!("{settings:#}\n"))),
            (".copilot/settings.json", saved(format!("{settings:#}"))),
            (CODEX_HOOKS, saved(format!("{hooks:#}\n"))),
            (CODEX_CONFIG, saved(config.to_owned())),
        ];
        originals.iter().for_each(|(path, text)| machine.write(path, text));
        machine.install(&[]);
        machine.install(&[]);
        assert!(originals.iter().all(|(path, _)| machine.read(path).contains("tellonce")));
        machine.uninstall(&[]);
        for (path, text) in originals {
            assert_eq!(machine.read(path), text);
        }
    }
}

#[test]
fn installing_adds_our_entries_and_no_permission() {
    let machine = Machine::new(&HOSTS);
    machine.write(CLAUDE_SETTINGS, r#"{"permissions": {"allow": []}}"#);
    machine.install(&[]);
    let store = machine.home.join(".tellonce");
    let source = json!({"source": "directory", "path": store.join("marketplace")});
    assert_eq!(
        machine.json(CLAUDE_SETTINGS),
        json!({
            "permissions": {"allow": []},
            "extraKnownMarketplaces": {"tellonce-local": {"source": source}},
            "enabledPlugins": {"tellonce@tellonce-local": true},
        })
    );
    let server = format!(
        "[mcp_servers.tellonce]\ncommand = {:?}\nargs = [\"mcp\"]\nenv_vars = [\"TELLONCE_HOME\"]\n\
         omit_tools_from = [\"deferred\"]\n",
        store.join("bin/tellonce")
    );
    assert_eq!(machine.read(CODEX_CONFIG), server);
    assert_eq!(store.metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn installing_again_writes_nothing_and_keeps_the_mode() {
    let machine = Machine::new(&HOSTS);
    assert!(machine.install(&["--mode", "enforce"]).contains("Hooks need review"));
    let before = machine.files();
    for options in [&["--mode", "enforce"][..], &[]] {
        assert!(machine.install(options).contains("No files to change."));
        assert_eq!(machine.files(), before);
    }
    assert_eq!(machine.json(".tellonce/config.json")["mode"], "enforce");
}

#[test]
fn a_dry_run_lists_the_same_changes_and_makes_none() {
    let machine = Machine::new(&HOSTS);
    let changes = |report: String| serde_json::from_str::<Value>(&report).unwrap()["changes"].take();
    let planned = changes(machine.install(&["--mode", "enforce", "--json", "--dry-run"]));
    assert_eq!(machine.home.read_dir().unwrap().count(), 0);
    assert_eq!(changes(machine.install(&["--mode", "enforce", "--json"])), planned);
    let installed = machine.files();
    assert!(machine.uninstall(&["--dry-run"]).contains("remove"));
    assert_eq!(machine.files(), installed);
}

#[test]
fn uninstalling_leaves_only_the_users_data() {
    let machine = Machine::new(&HOSTS);
    machine.write(".tellonce/memory/pref_uv.md", "use uv");
    let before = machine.files();
    machine.install(&[]);
    machine.uninstall(&[]);
    let mut after = machine.files();
    after.retain(|path, _| ![".tellonce/cleaned", ".tellonce/lock"].iter().any(|own| path.ends_with(own)));
    assert_eq!(after, before);
    assert!(machine.uninstall(&[]).contains("No files to change."));
}

#[test]
fn one_host_can_be_added_and_removed_alone() {
    let machine = Machine::new(&["claude"]);
    machine.install(&["--host", "codex", "--host=copilot"]);
    assert!(machine.has(CODEX_HOOKS) && !machine.has(CLAUDE_SETTINGS));
    machine.uninstall(&["--host", "codex"]);
    assert!(!machine.has(CODEX_HOOKS) && !machine.has(CODEX_SKILL));
    assert!(machine.has(".copilot/settings.json") && machine.has(".tellonce/bin/observe-prompt"));
}

#[test]
fn a_host_that_was_left_out_stays_out_until_it_is_named() {
    for (host, file) in [("claude", CLAUDE_SETTINGS), ("copilot", ".copilot/settings.json"), ("codex", CODEX_HOOKS)] {
        let others: Vec<_> = HOSTS.into_iter().filter(|it| *it != host).flat_map(|it| ["--host", it]).collect();
        let uninstall = ["uninstall", "--host", host];
        let install_others = [&["install", "--bin-dir", "built"], &others[..]].concat();
        for (was_installed, leaving) in [(true, &uninstall[..]), (false, &uninstall), (false, &install_others)] {
            let machine = Machine::new(&HOSTS);
            if was_installed {
                machine.install(&[]);
            }
            let way_back = format!("`tellonce install --host {host}`");
            assert!(succeeded(machine.tellonce(leaving)).contains(&way_back));
            machine.script("built/pt-mode", "echo newer");
            for options in [&[], &others[..2], &[]] {
                assert!(machine.install(options).contains(&way_back) && !machine.has(file), "{leaving:?}");
            }
            machine.install(&["--host", host]);
            assert!(machine.has(file) && !machine.install(&[]).contains(&way_back));
        }
    }
}

#[test]
fn a_plugin_that_was_switched_off_in_the_host_stays_off_until_it_is_named() {
    let machine = Machine::new(&["claude"]);
    machine.install(&[]);
    let on = machine.read(CLAUDE_SETTINGS);
    machine.write(CLAUDE_SETTINGS, &on.replace("true", "false"));
    assert!(machine.install(&[]).contains("No files to change."));
    machine.install(&["--host", "claude"]);
    assert_eq!(machine.read(CLAUDE_SETTINGS), on);
}

#[test]
fn a_full_uninstall_forgets_which_hosts_were_left_out() {
    let machine = Machine::new(&HOSTS);
    machine.install(&["--host", "claude"]);
    machine.uninstall(&[]);
    machine.install(&[]);
    assert!(machine.has(CODEX_HOOKS));
}

#[test]
fn an_unparsable_file_is_reported_and_its_host_left_alone() {
    for (path, text) in [
        (CLAUDE_SETTINGS, "{\"hooks\": "),
        (CLAUDE_SETTINGS, "[]"),
        (CLAUDE_SETTINGS, "{a: 'b'}"),
        (CLAUDE_SETTINGS, r#"{"a": 1 "b": 2}"#),
        (CLAUDE_SETTINGS, r#"{"enabledPlugins": []}"#),
        (CODEX_HOOKS, r#"{"hooks": {"Stop": {}}}"#),
        (CODEX_CONFIG, "model = "),
        (CODEX_CONFIG, "mcp_servers = 3"),
    ] {
        let machine = Machine::new(&HOSTS);
        machine.write(path, text);
        assert!(failed(machine.try_install(&[])).contains(path), "{text}");
        assert_eq!(machine.read(path), text);
        assert_eq!(machine.home.join(path).parent().unwrap().read_dir().unwrap().count(), 1);
        assert!(machine.has(".copilot/settings.json"), "the other hosts are still registered");
    }
}

#[test]
fn a_failed_uninstall_keeps_the_binary_for_another_try() {
    let machine = Machine::new(&HOSTS);
    machine.install(&[]);
    machine.write(CODEX_HOOKS, "{");
    assert!(failed(machine.tellonce(&["uninstall"])).contains(CODEX_HOOKS));
    assert!(machine.home.join(".local/bin/tellonce").exists() && !machine.has(CLAUDE_SETTINGS));
}

#[test]
fn a_linked_settings_file_stays_linked_and_is_backed_up() {
    let machine = Machine::new(&["claude"]);
    let (link, target) = (machine.home.join(CLAUDE_SETTINGS), machine.home.join("dotfiles/claude.json"));
    write(&target, "{}\n");
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&target, &link).unwrap();

    let report: Value = serde_json::from_str(&machine.install(&["--json"])).unwrap();
    let edit = report["changes"].as_array().unwrap().iter().find(|change| change["action"] == "edit").unwrap();
    assert_eq!(machine.read(edit["backup"].as_str().unwrap()), "{}\n");
    assert!(machine.read("dotfiles/claude.json").contains("tellonce"));
    machine.uninstall(&[]);
    assert!(link.is_symlink());
    assert_eq!((machine.read(CLAUDE_SETTINGS).as_str(), target.metadata().unwrap().mode() & 0o777), ("{}\n", 0o640));
}

#[test]
fn codex_hooks_keep_their_positions_when_they_change() {
    let mut machine = Machine::new(&["codex"]);
    machine.write(CODEX_HOOKS, &json!({"hooks": {"Stop": [other_tools_group()]}}).to_string());
    machine.install(&[]);
    let mut hooks = machine.json(CODEX_HOOKS);
    let users_own = json!({"type": "command", "command": "say done"});
    hooks["hooks"]["Stop"][1]["hooks"].as_array_mut().unwrap().insert(1, users_own.clone());
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(other_tools_group());
    machine.write(CODEX_HOOKS, &hooks.to_string());

    machine.variables.push(("TELLONCE_HOME", machine.home.join("moved")));
    machine.install(&[]);
    let stop = machine.json(CODEX_HOOKS)["hooks"]["Stop"].take();
    assert_eq!([&stop[0], &stop[2], &stop[3]], [&other_tools_group(), &other_tools_group(), &Value::Null]);
    assert_eq!((&stop[1]["hooks"][1], stop[1]["hooks"].as_array().unwrap().len()), (&users_own, 7));
    assert!(!machine.read(CODEX_HOOKS).contains(".tellonce/bin"));

    assert!(machine.uninstall(&[]).contains("trust them again"));
    let left = json!({"hooks": {"Stop": [other_tools_group(), {"hooks": [users_own]}, other_tools_group()]}});
    assert_eq!(machine.json(CODEX_HOOKS), left);
}

#[test]
fn the_users_additions_to_our_codex_server_survive() {
    for config in [
        "[mcp_servers.tellonce]\ncommand = 'old'\ntool_timeout_sec = 9\n",
        "mcp_servers = { tellonce = { command = 'old', tool_timeout_sec = 9 } }\n",
    ] {
        let mut machine = Machine::new(&["codex"]);
        machine.variables.push(("TELLONCE_HOME", "store".into()));
        machine.write(CODEX_CONFIG, config);
        machine.install(&[]);
        let config = machine.read(CODEX_CONFIG);
        assert!(config.contains("tool_timeout_sec = 9") && config.contains("/store/bin/tellonce"), "{config}");
        assert!(config.contains("TELLONCE_HOME = \"/"), "{config}");
        assert!(machine.install(&[]).contains("No files to change."));
    }
}

#[test]
fn registered_commands_start_whatever_the_path_holds() {
    for name in ["my tools", r"C:\Users\Test User\", "it's \"$HOME\" `id` ; # !", "家"] {
        let mut machine = Machine::with_home(name, &HOSTS);
        let expected = |store: &str| HOSTS.map(|host| format!("deterministic-block --host {host} in {store}"));
        machine.install(&[]);
        assert_eq!(machine.fire_pre_tool_use(".tellonce").map(succeeded), expected("home"));

        let moved = machine.home.join("moved");
        machine.variables.push(("TELLONCE_HOME", moved.clone()));
        machine.install(&[]);
        machine.variables.clear();
        assert_eq!(machine.fire_pre_tool_use("moved").map(succeeded), expected(moved.to_str().unwrap()));
    }
}

#[test]
fn a_missing_binary_is_silent() {
    let machine = Machine::new(&HOSTS);
    machine.install(&[]);
    fs::remove_dir_all(machine.home.join(".tellonce/bin")).unwrap();
    assert_eq!(machine.fire_pre_tool_use(".tellonce").map(succeeded), ["", "", ""]);
}

#[test]
fn an_upgrade_replaces_a_binary_by_rename() {
    let machine = Machine::new(&[]);
    machine.install(&[]);
    let running = fs::File::open(machine.home.join(".tellonce/bin/pt-mode")).unwrap();
    machine.script("built/pt-mode", "echo newer");
    machine.install(&[]);
    assert!(machine.read(".local/bin/pt-mode").contains("newer"));
    assert!(!std::io::read_to_string(running).unwrap().contains("newer"));
}

#[test]
fn files_of_the_same_name_that_are_not_ours_stay() {
    let machine = Machine::new(&["codex"]);
    let theirs = [".local/bin/dashboard", CODEX_SKILL];
    theirs.iter().for_each(|path| machine.write(path, "theirs"));
    let said = machine.install(&[]);
    machine.uninstall(&[]);
    for path in theirs {
        assert!(said.contains(&format!("{path} is not ours")), "{said}");
        assert_eq!(machine.read(path), "theirs");
    }
}

#[test]
fn the_python_tool_is_pointed_out_and_kept() {
    let machine = Machine::new(&["claude"]);
    let settings = json!({"enabledPlugins": {"tellonce@tellonce": true}});
    machine.write(CLAUDE_SETTINGS, &settings.to_string());
    assert!(machine.install(&[]).contains("Python tellonce"));
    machine.uninstall(&[]);
    assert_eq!(machine.json(CLAUDE_SETTINGS), settings);
}

#[test]
fn the_hosts_own_variables_move_their_settings() {
    let mut machine = Machine::new(&HOSTS);
    machine.variables =
        ["CLAUDE_CONFIG_DIR", "COPILOT_HOME", "CODEX_HOME"].map(|name| (name, machine.home.join(name))).into();
    machine.install(&[]);
    for path in ["CLAUDE_CONFIG_DIR/settings.json", "COPILOT_HOME/settings.json", "CODEX_HOME/hooks.json"] {
        assert!(machine.has(path), "{path}");
    }
    assert!(!machine.has(".claude") && !machine.has(".copilot") && !machine.has(".codex"));
}

#[test]
fn a_machine_without_a_host_or_the_path_entry_is_told() {
    let mut machine = Machine::new(&[]);
    let said = machine.install(&[]);
    assert!(said.contains("No host found") && said.contains(".local/bin is not on PATH"), "{said}");
    machine.variables.push(("PATH", machine.home.join(".local/bin/")));
    assert!(!machine.install(&[]).contains("is not on PATH"));
}

#[test]
fn a_wrong_call_names_the_mistake_and_writes_nothing() {
    let machine = Machine::new(&HOSTS);
    for (options, named) in
        [(&["--mode", "strict"][..], "strict"), (&["--host", "vim"], "vim"), (&["--force"], "--force")]
    {
        assert!(failed(machine.try_install(options)).contains(named));
    }
    assert!(failed(machine.tellonce(&["uninstall", "codex"])).contains("'codex'"));
    fs::remove_file(machine.root.path().join("built/observe-tool")).unwrap();
    assert!(failed(machine.try_install(&[])).contains("observe-tool"));
    assert_eq!(machine.home.read_dir().unwrap().count(), 0);
}

#[test]
fn the_script_plays_the_demo_only_without_a_host() {
    let machine = Machine::new(&[]);
    let run = |options: &[&str]| succeeded(machine.install_script(options));
    assert_eq!(run(&["--bin-dir", "built"]), "tellonce install --bin-dir built in home\ntellonce demo in home");
    assert!(!run(&["--bin-dir=built", "--dry-run"]).contains("demo"));
    machine.script("path/codex", "exit 1");
    assert!(!run(&["--bin-dir", "built"]).contains("demo"));
}

#[test]
fn the_script_builds_into_cargos_target_folder() {
    let mut machine = Machine::new(&["claude"]);
    assert!(failed(machine.install_script(&[])).contains("needs cargo"));
    machine.script("path/cargo", "echo cargo \"$@\"");
    machine.script("elsewhere/release/tellonce", "echo tellonce \"$@\"");
    machine.variables.push(("CARGO_TARGET_DIR", "elsewhere".into()));
    let said = succeeded(machine.install_script(&["--mode", "enforce"]));
    assert!(said.starts_with("cargo build --release --locked"), "{said}");
    assert!(said.ends_with("/elsewhere\ntellonce install --mode enforce\n"), "{said}");
}

#[test]
fn the_script_of_an_archive_takes_the_binaries_beside_it() {
    let machine = Machine::new(&["claude"]);
    let unpacked = machine.root.path().join("un packed");
    write(&unpacked.join("install.sh"), include_str!("../../install.sh"));
    assert!(failed(machine.run("/bin/sh", &["un packed/install.sh"])).contains("Unpack the whole archive"));
    fs::rename(machine.root.path().join("built"), unpacked.join("bin")).unwrap();
    for line in ["/bin/sh 'un packed/install.sh' --mode enforce", "cd 'un packed'; /bin/sh install.sh --mode enforce"] {
        assert_eq!(succeeded(machine.run("/bin/sh", &["-c", line])), "tellonce install --mode enforce in home");
    }
}

#[test]
fn the_manifests_have_the_crates_version() {
    for folder in [".claude-plugin", ".github/plugin", ".codex-plugin"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks").join(folder).join("plugin.json");
        let manifest: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"), "{folder}");
    }
}

#[test]
fn the_marketplaces_plugin_finds_the_binaries_or_says_once_how_to_get_them() {
    let mut machine = Machine::new(&[]);
    let plugin = Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks");
    symlink("/bin/sh", machine.root.path().join("built/sh")).unwrap();
    machine.script("path/sh", "exec /bin/sh \"$@\"");
    machine.variables.push(("CLAUDE_PLUGIN_ROOT", plugin.clone()));
    let fire = |machine: &Machine, host: &str, event: &str| {
        let hooks = machine.json(plugin.join(format!("{host}.json")).to_str().unwrap());
        succeeded(machine.run("/bin/sh", &["-c", hooks["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]))
    };
    for host in HOSTS {
        let notice: Value = serde_json::from_str(fire(&machine, host, "SessionStart").lines().next().unwrap()).unwrap();
        let key = if host == "copilot" { "message" } else { "systemMessage" };
        assert!(notice[key].as_str().unwrap().contains("Run install.sh"));
        assert_eq!(["SubagentStart", "PreToolUse", "Stop"].map(|event| fire(&machine, host, event)), ["", "", ""]);
    }
    machine.variables.push(("PATH", "built".into()));
    assert_eq!(fire(&machine, "codex", "PreToolUse"), "", "a relative folder may be a stranger's");
    machine.variables.push(("PATH", machine.root.path().join("built")));
    assert_eq!(fire(&machine, "codex", "PreToolUse"), "deterministic-block --host codex in home");
    machine.script("Test User/.tellonce/bin/deterministic-block", "printf installed; exit 2");
    assert_eq!(fire(&machine, "copilot", "PreToolUse"), "installed");
}
