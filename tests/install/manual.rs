//! The completions, in the real shells, and the manual page.

use std::process::Command;

use crate::{Machine, failed, succeeded, write};

/// What is typed, and what is then offered.
const CASES: [(&str, &str); 11] = [
    ("tellonce doc", "doctor"),
    ("tellonce u", "undo uninstall"),
    ("tellonce rule list --with", "--with-check --without-check"),
    ("tellonce rule sh", "share show"),
    ("tellonce doctor --", "--fix --help --json"),
    ("tellonce install --dry-run --host co", "codex copilot"),
    ("tellonce memory save text --top", "--topic-key"),
    ("tellonce import h", "history"),
    ("tellonce pending ", "accept dismiss keep list merge supersede"),
    ("pt-mode e", "enforce"),
    ("dashboard --j", "--json"),
];

/// `driver` loads the file `script`, and prints what it offers for the line in `TYPED`.
fn assert_completes(shell: &str, program: &str, options: &[&str], driver: &str) {
    let machine = Machine::new(&[]);
    write(&machine.home.join("script.ps1"), &succeeded(machine.tellonce(&["completions", shell])));
    // In PowerShell, clap_complete offers nothing after a flag that takes a value, or after an operand.
    let is_offered = |typed: &str| shell != "powershell" || !(typed.contains("--host") || typed.contains("text"));
    for (typed, expected) in CASES.into_iter().filter(|(typed, _)| is_offered(typed)) {
        let mut command = Command::new(program);
        command.args(options).arg(driver).current_dir(&machine.home).env_clear().env("HOME", &machine.home);
        command.env("PATH", format!("{}:{}", machine.root.path().join("built").display(), env!("PATH")));
        let said = succeeded(command.env("TYPED", typed).env("POWERSHELL_TELEMETRY_OPTOUT", "1").output().unwrap());
        let mut offered: Vec<_> = said.lines().filter_map(|line| line.split(['\t', ' ']).next()).collect();
        offered.retain(|word| !word.is_empty() && (typed.contains(" -") || !word.starts_with('-')));
        offered.sort();
        assert_eq!(offered.join(" "), expected, "{typed}");
    }
}

#[test]
fn bash_completes() {
    let driver = r#". ./script.ps1; read -ra COMP_WORDS <<<"$TYPED"; [[ $TYPED == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); read -ra spec < <(complete -p "${COMP_WORDS[0]}")
        "${spec[-2]}" "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\n' "${COMPREPLY[@]}""#;
    assert_completes("bash", "bash", &["-c"], driver);
}

#[test]
#[ignore = "needs zsh on PATH"]
fn zsh_completes() {
    // Its completion system runs only at a terminal. The script is loaded as the archive's `_tellonce` is.
    let driver = r#"cp script.ps1 _tellonce; : >found; zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=(~ $fpath); autoload compinit; compinit -uD; comppostfuncs=(finish); finish() { kill -9 $$ }'
        zpty -w shell 'note() { local -a m; builtin compadd -O m "$@"; print -l -- $m >>found }'
        zpty -w shell 'compadd() { (( ${@[(I)-[DOA]]} )) || note "$@"; builtin compadd "$@" }'
        zpty -wn shell "$TYPED"$'\t'; while zpty -r shell line; do :; done; sort -u found"#;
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
    assert!(shown.contains("tellonce doctor [--fix]") && shown.contains("<private>…</private>"), "{shown}");
}

#[test]
fn every_command_and_flag_of_the_help_is_completed_and_in_the_manual() {
    let machine = Machine::new(&[]);
    let script = succeeded(machine.tellonce(&["completions", "bash"]));
    let page = succeeded(machine.tellonce(&["man"])).replace(r"\-", "-");
    let sections: Vec<_> = page.split("\n.SS tellonce ").skip(1).filter_map(|it| it.split_once('\n')).collect();
    assert!(sections.len() > 55);
    for (name, section) in sections {
        let help = succeeded(machine.tellonce(&name.split(' ').chain(["--help"]).collect::<Vec<_>>()));
        let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
        for flag in flags.filter(|flag| *flag != "json").map(|flag| format!("--{flag}")) {
            assert!(script.contains(&flag) && section.contains(&flag), "{name} {flag}");
        }
    }
    assert!(page.contains(".SS pt-mode\n") && page.contains(".SS dashboard\n"));
    assert!(failed(machine.tellonce(&["completions", "csh"])).contains("csh"));
}
