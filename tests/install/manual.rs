//! The completions, in the real shells, and the manual page.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Machine, failed, succeeded, write};

/// What is typed, and what is then offered.
const CASES: [(&str, &str); 9] = [
    ("tellonce doc", "doctor"),
    ("tellonce rule sh", "share show"),
    ("tellonce doctor --", "--fix --help --json"),
    ("tellonce install --dry-run --host co", "codex copilot"),
    ("tellonce memory save text --top", "--topic-key"),
    ("tellonce import h", "history"),
    ("tellonce pending ", "accept dismiss keep merge supersede"),
    ("pt-mode e", "enforce"),
    ("dashboard --j", "--json"),
];

/// `driver` loads the file `script`, and prints what it offers for the line in `TYPED`.
fn assert_completes(shell: &str, program: &str, options: &[&str], driver: &str) {
    let machine = Machine::new(&[]);
    write(&machine.home.join("script.ps1"), &succeeded(machine.tellonce(&["completions", shell])));
    for (typed, expected) in CASES {
        let mut command = Command::new(program);
        command.args(options).arg(driver).current_dir(&machine.home).env_clear().env("HOME", &machine.home);
        command.env("PATH", format!("{}:{}", machine.root.path().join("built").display(), env!("PATH")));
        let said = succeeded(command.env("TYPED", typed).env("POWERSHELL_TELEMETRY_OPTOUT", "1").output().unwrap());
        let mut offered: Vec<_> = said.lines().filter_map(|line| line.split(['\t', ':']).next()).collect();
        offered.sort();
        assert_eq!(offered.join(" "), expected, "{typed}");
    }
}

#[test]
fn bash_completes() {
    let driver = r#". ./script.ps1; read -ra COMP_WORDS <<<"$TYPED"; [[ $TYPED == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tellonce "${COMP_WORDS[0]}"; printf '%s\n' "${COMPREPLY[@]}""#;
    assert_completes("bash", "bash", &["-c"], driver);
}

#[test]
#[ignore = "needs zsh on PATH"]
fn zsh_completes() {
    // Its completion system runs only at a terminal, so the two functions of it that we call are stood in for.
    let driver = r#"compdef() {}; _describe() { print -l -- ${(M)${(P)2}:#$PREFIX*} }; . ./script.ps1
        words=("${(@s: :)TYPED}"); CURRENT=$#words; PREFIX=$words[-1]; _tellonce"#;
    assert_completes("zsh", "zsh", &["-fc"], driver);
}

#[test]
#[ignore = "needs fish on PATH"]
fn fish_completes() {
    let driver = r#"source script.ps1; set typed (string split ' ' $TYPED)[-1]
        complete -C "$TYPED" | string match -- "$typed*""#;
    assert_completes("fish", "fish", &["--no-config", "-c"], driver);
}

#[test]
#[ignore = "needs PowerShell 7 on PATH"]
fn powershell_completes() {
    let driver = ". ./script.ps1; (TabExpansion2 $env:TYPED $env:TYPED.Length).CompletionMatches.CompletionText";
    assert_completes("powershell", "pwsh", &["-NoProfile", "-Command"], driver);
}

#[test]
#[ignore = "needs groff on PATH"]
fn the_manual_page_is_sound_roff() {
    let machine = Machine::new(&[]);
    let page = machine.home.join("tellonce.1");
    write(&page, &succeeded(machine.tellonce(&["man"])));
    let shown = succeeded(Command::new("groff").args(["-man", "-ww", "-Tutf8", "-P-cbou"]).arg(page).output().unwrap());
    assert!(shown.contains("tellonce doctor [--fix] [--json]") && shown.contains("<private>…</private>"), "{shown}");
}

#[test]
fn every_command_and_every_flag_that_is_read_is_completed_and_in_the_manual() {
    let machine = Machine::new(&[]);
    let script = succeeded(machine.tellonce(&["completions", "bash"]));
    let page = succeeded(machine.tellonce(&["man"])).replace(r"\-", "-");
    let overview = succeeded(machine.tellonce(&["--help"]));
    for name in overview.lines().filter_map(|line| line.strip_prefix("  ")?.split("  ").next()) {
        let name =
            name.split(' ').take_while(|word| word.starts_with(char::is_lowercase)).collect::<Vec<_>>().join(" ");
        assert!(
            script.contains(&format!("'tellonce {name}')")) && page.contains(&format!(".SS tellonce {name}\n")),
            "{name}"
        );
    }
    let bins = Path::new(env!("CARGO_MANIFEST_DIR")).join("bins");
    let files = [bins.join("tellonce"), bins].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let sources: String = files.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok()).collect();
    let is_flag = |text: &&str| text.len() > 2 && text.starts_with("--") && !text.contains(char::is_whitespace);
    let flags: Vec<&str> = sources.split('"').filter(is_flag).collect();
    assert!(flags.len() > 50);
    for flag in flags {
        assert!(script.contains(&format!("'{flag}'")) && page.contains(flag), "{flag} is in no help");
    }
    assert!(failed(machine.tellonce(&["completions", "csh"])).contains("csh"));
}
