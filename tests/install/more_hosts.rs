//! The hosts that are registered in files of their own.

use std::fs;

use tellonce_cli::Host;

use crate::settings::COMMENTED;
use crate::{Machine, failed};

const PROGRAMS: [&str; 5] = ["gemini", "qwen", "opencode", "cursor-agent", "code"];
const VSCODE: &str =
    if cfg!(target_os = "macos") { "Library/Application Support/Code/User" } else { ".config/Code/User" };
const SCRIPT: &str = ".config/opencode/plugins/tellonce.js";

fn edited() -> Vec<String> {
    let plain = [".gemini/settings.json", ".qwen/settings.json", ".cursor/hooks.json", ".cursor/mcp.json"];
    plain
        .map(str::to_owned)
        .into_iter()
        .chain(["settings.json", "mcp.json"].map(|it| format!("{VSCODE}/{it}")))
        .collect()
}

#[test]
fn settings_come_back_with_their_comments_also_after_a_later_change() {
    let crlf = format!("\u{feff}{}", COMMENTED.replace('\n', "\r\n"));
    for text in [COMMENTED, &crlf, "", "{ }", r#"{"mcpServers":{"docs":{"command":"docs"}}}"#] {
        let machine = Machine::new(&PROGRAMS);
        edited().iter().for_each(|path| machine.write(path, text));
        machine.install(&[]);
        assert!(edited().iter().all(|path| machine.read(path).contains("tellonce")) && machine.has(SCRIPT));
        assert!(machine.install(&[]).contains("No files to change."));
        machine.uninstall(&[]);
        edited().iter().for_each(|path| assert_eq!(machine.read(path), text, "{path}"));

        machine.install(&[]);
        edited().iter().for_each(|path| machine.write(path, &machine.read(path).replace("1.50", "2.50")));
        machine.uninstall(&[]);
        for left in edited().iter().map(|path| machine.read(path)) {
            assert_eq!(left.matches("note").count(), text.matches("note").count(), "{left}");
            assert_eq!((left.contains("2.50"), left.contains("tellonce")), (text.contains("1.50"), false), "{left}");
        }
    }
}

#[test]
fn nothing_is_left_where_nothing_was() {
    let machine = Machine::new(&PROGRAMS);
    let said = machine.install(&[]);
    assert_eq!(said.matches("has not been run").count(), 2, "{said}");
    machine.uninstall(&[]);
    assert_eq!(machine.files().into_keys().find(|path| !path.starts_with(machine.home.join(".tellonce"))), None);
}

#[test]
fn a_file_that_cannot_be_parsed_or_is_not_ours_is_named_and_left_alone() {
    for path in edited().into_iter().chain([SCRIPT.to_owned()]) {
        let machine = Machine::new(&PROGRAMS);
        machine.write(&path, "{\"a\": ");
        let said = failed(machine.try_install(&[]));
        assert!(said.contains(&path), "{said}");
        assert_eq!(machine.read(&path), "{\"a\": ");
        assert_ne!(machine.has(".qwen/skills/tellonce"), path.starts_with(".qwen"));
    }
}

#[test]
fn a_trailing_comma_is_named_where_the_host_would_stumble_over_it() {
    let machine = Machine::new(&PROGRAMS);
    edited().iter().for_each(|path| machine.write(path, "{\"a\": 1,}"));
    let said = machine.install(&[]);
    assert_eq!(
        ["Gemini CLI", "Qwen Code", "VS Code"].map(|host| said.contains(&format!("{host} ignores"))),
        [true, true, false]
    );
}

#[test]
fn an_editor_is_found_by_its_folder() {
    let machine = Machine::new(&[]);
    fs::create_dir(machine.home.join(".cursor")).unwrap();
    machine.install(&[]);
    assert!(machine.has(".cursor/hooks.json") && !machine.has(VSCODE));
}

#[test]
fn the_scripts_know_each_hosts_program() {
    for program in Host::ALL.into_iter().flat_map(|host| host.spec().programs) {
        let machine = Machine::new(&[program]);
        assert!(!crate::succeeded(machine.install_script(&["--bin-dir", "built"])).contains("demo"), "{program}");
        let line = include_str!("../../install.ps1").lines().rfind(|line| line.contains("Test-Program")).unwrap();
        assert!(line.split([' ', ',', ')']).any(|word| word == *program), "{program}");
    }
}
