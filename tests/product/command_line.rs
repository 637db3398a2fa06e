//! How `tellonce` reads its arguments, and its help.

use insta::assert_snapshot;

use crate::scratch::{Scratch, assert_has, binary, run};

impl Scratch {
    /// Each line with what it printed, and its exit code unless that is 0. `_` stands for a space within a word.
    pub fn transcript(&self, lines: &[&str]) -> String {
        let entry = |line: &&str| {
            let words: Vec<String> = line.split(' ').map(|word| word.replace('_', " ")).collect();
            let ran = run(self.command(&binary("tellonce")).args(words), b"");
            let code = if ran.code == 0 { String::new() } else { format!("[{}]\n", ran.code) };
            format!("$ {line}\n{}{}{code}", ran.out, ran.err)
        };
        lines.iter().map(entry).collect()
    }
}

/// Hidden ones too.
fn commands(scratch: &Scratch) -> Vec<String> {
    scratch.ok("tellonce", &["man"]).lines().filter_map(|it| it.strip_prefix(".SS tellonce ")).map(Into::into).collect()
}

#[test]
fn the_overview_fits_a_screen_and_names_all_but_the_internal_commands() {
    let scratch = Scratch::new();
    let overview = scratch.ok("tellonce", &[]);
    assert_snapshot!(overview, @r"
    Tell your coding agent once.
    Usage: tellonce COMMAND [--json]

    Set up (also: demo, paths, completions, man, uninstall)
      install  Install the binaries, and register them with each host
      doctor   Show that each host is wired, and name each problem with its remedy
    Keep rules (also: redo, audit)
      rule     Add, list, show, edit, test, set, share or forget rules
      import   Turn CLAUDE.md, AGENTS.md or past sessions into rules and checks
      pending  List what waits for your word, or answer it
      undo     Reverse the last change
    Understand a verdict (also: scan)
      why      Explain the last verdict in this project
      check    Give the hook's verdict on a command, a reply, files or a commit
    Take rules elsewhere (also: init)
      sync     Keep your rules in step across your machines, through a git remote
      export   Write the rules into AGENTS.md, for agents that have no hooks
    See what is remembered (also: reflect, prune, reset)
      show     Show what has been learned about you and this project
      memory   Save, search and manage notes on decisions, fixes and sessions
      graph    Show a source file's exports, imports, importers and test

    `pt-mode` switches the mode, and `dashboard` shows the status.
    `tellonce COMMAND --help` says more, and `tellonce --version` the version.
    ");
    assert!(overview.lines().count() <= 24 && overview.lines().all(|line| line.len() <= 80));
    let is_named = |name: &str| {
        [format!("\n  {name} "), format!(" {name},"), format!(" {name})")].iter().any(|it| overview.contains(it))
    };
    let unnamed: Vec<String> = commands(&scratch).into_iter().filter(|it| !it.contains(' ') && !is_named(it)).collect();
    assert_eq!(unnamed, ["mcp", "judge", "upkeep"]);
    for spelling in ["help", "-h", "--help", "--json"] {
        assert_eq!(scratch.ok("tellonce", &[spelling]), overview);
    }
}

#[test]
fn every_command_has_help_and_refuses_an_unknown_option() {
    let scratch = Scratch::new();
    for name in commands(&scratch) {
        let words: Vec<&str> = name.split(' ').collect();
        let help = scratch.ok("tellonce", &[&["help"], &words[..]].concat());
        assert_has(&help, &[&format!("Usage: tellonce {name}")]);
        assert_eq!(scratch.ok("tellonce", &[&words[..], &["--nonsense", "--help"]].concat()), help);
        // A query may be anything, so there an option is unknown only after it.
        let query = ["memory search", "memory recall", "memory anticipate"].contains(&&*name).then_some("query");
        let refused = scratch.tellonce(&words.into_iter().chain(query).chain(["--nonsense"]).collect::<Vec<_>>());
        assert_eq!(refused.code, 2, "{name}");
        assert_has(&refused.err, &["--nonsense", "--help"]);
    }
}

#[test]
fn a_wrong_call_says_what_is_wrong_and_exits_with_2() {
    let lines = [
        "rules",
        "status",
        "doctr",
        "rule nothing --help",
        "rule add",
        "rule add --id x",
        "rule set x loud",
        "rule list --with-check --without-check",
        "memory get one",
        "check --shell",
        "install --mode full --mode off",
    ];
    assert_snapshot!(Scratch::new().transcript(&lines), @r"
    $ rules
    tellonce: there is no command `rules`; try `tellonce rule list`
    See `tellonce --help`.
    [2]
    $ status
    tellonce: there is no command `status`; try `dashboard`
    See `tellonce --help`.
    [2]
    $ doctr
    tellonce: unrecognized subcommand 'doctr'
      tip: a similar subcommand exists: 'doctor'
    See `tellonce --help`.
    [2]
    $ rule nothing --help
    tellonce rule: unrecognized subcommand 'nothing'
    See `tellonce rule --help`.
    [2]
    $ rule add
    tellonce rule add: the following required arguments were not provided:
      <TEXT>...
    See `tellonce rule add --help`.
    [2]
    $ rule add --id x
    tellonce rule add: the following required arguments were not provided:
      --fingerprint <FILE>
    See `tellonce rule add --help`.
    [2]
    $ rule set x loud
    tellonce rule set: invalid value 'loud' for '<LEVEL>'
      [possible values: block, ask, warn, off]
    See `tellonce rule set --help`.
    [2]
    $ rule list --with-check --without-check
    tellonce rule list: the argument '--with-check' cannot be used with '--without-check'
    See `tellonce rule list --help`.
    [2]
    $ memory get one
    tellonce memory get: invalid value 'one' for '<ID>': it is not a note's number
    See `tellonce memory get --help`.
    [2]
    $ check --shell
    tellonce check: a value is required for '--shell <COMMAND>' but none was supplied
    See `tellonce check --help`.
    [2]
    $ install --mode full --mode off
    tellonce install: the argument '--mode <MODE>' cannot be used multiple times
    See `tellonce install --help`.
    [2]
    ");
}

#[test]
fn a_wrong_call_repeats_no_secret_and_no_control_character() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let scratch = Scratch::new();
    for words in [&[&*token][..], &["why", &token], &["memory", "get", &token], &["why", "\x1b[2J\x07"]] {
        let ran = scratch.tellonce(words);
        assert!(ran.code == 2 && !ran.err.contains(&token) && !ran.err.contains(['\x1b', '\x07']), "{ran:?}");
    }
}

#[test]
fn text_may_start_with_a_dash() {
    let lines = [
        "memory save --tags -x -_never_use_--force --importance=high",
        "memory save -- --help --json",
        "memory search --force --limit 1",
        "memory search nothing -x --type convention",
        "memory search -- --help",
        "memory save --force",
        "check --shell -x --reply --staged",
    ];
    assert_snapshot!(Scratch::new().transcript(&lines), @r"
    $ memory save --tags -x -_never_use_--force --importance=high
    Saved #1 [general_insight, high] - never use --force
    $ memory save -- --help --json
    Saved #2 [general_insight, medium] --help --json
    $ memory search --force --limit 1
    #1 [general_insight, high] - never use --force
    $ memory search nothing -x --type convention
    No notes match.
    $ memory search -- --help
    #2 [general_insight, medium] --help --json
    $ memory save --force
    tellonce memory save: unexpected argument '--force' found
      tip: to pass '--force' as a value, use '-- --force'
    See `tellonce memory save --help`.
    [2]
    $ check --shell -x --reply --staged
    No rule is broken.
    ");
}

#[test]
fn json_may_stand_anywhere() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let words = ["rule", "list", "--scope", "project", "uv"];
    let expected = format!("{:#}\n", scratch.json(&["rule", "list"]));
    for at in 0..=words.len() {
        assert_eq!(scratch.ok("tellonce", &[&words[..at], &["--json"], &words[at..], &["--json"]].concat()), expected);
    }
}

#[cfg(unix)]
#[test]
fn bytes_that_are_not_utf8_and_a_closed_pipe_do_no_harm() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    let code = |words: &[&str]| {
        run(scratch.command(&binary("tellonce")).args(words).arg(std::ffi::OsStr::from_bytes(b"caf\xe9")), b"").code
    };
    assert_eq!([code(&["memory", "save"]), code(&["check", "--shell"]), code(&[])], [0, 2, 2]);
    for words in [&["--help"][..], &["man"], &["completions", "zsh"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = scratch.command(&binary("tellonce")).args(words).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}
