//! The logs hold no free value, and do not grow for ever.

use std::fs;

use serde_json::json;

use crate::scratch::{Scratch, assert_has, files_under};

/// No shape gives it away.
const VALUE: &str = "swordfish";
const LINES: [&str; 22] = [
    "gh secret set X --body V",
    "gh secret set X -bV",
    "sqlcmd -S db -P V",
    "psql -c \"ALTER USER a IDENTIFIED BY 'V'\"",
    "PASS=V ./deploy.sh",
    "export PIN=V; frob $PIN",
    "env A=V sudo B=V frob",
    "redis-cli auth V",
    "htpasswd -b users me V",
    "mkpasswd V",
    "grep -r V .",
    "docker run -e A=V --foo V image frob V",
    "ssh host frob V",
    "ssh host 'frob V'",
    "bash -c 'frob --key=V'",
    "kubectl create secret generic a --from-literal=k=V",
    "mvn -Dpin=V deploy",
    "make deploy PIN=V",
    "npm run seed -- V",
    "pip install --pin V httpx",
    "curl -d V https://example.com/V",
    "git commit -m 'the new one is V' && echo V",
];

#[test]
fn a_free_value_is_written_nowhere_whether_its_call_runs_fails_or_is_blocked() {
    let scratch = Scratch::told(&["Never run `frob`.", "Never run `gh`.", "Always run the tests before you commit."]);
    let session = scratch.session();
    for line in LINES.map(|line| line.replace('V', VALUE)) {
        session.prompt("Go on.");
        session.bash(&line);
        session.ran(&line, false);
        session.ran(&line, true);
        session.prompt("Never run `frob`.");
        assert_eq!(scratch.files_holding(VALUE), [""; 0], "{line}");
    }
    assert_eq!(scratch.log("tool_calls.jsonl").len(), LINES.len() * 2);
}

#[test]
fn what_a_check_for_secrets_has_matched_is_not_logged() {
    let scratch = Scratch::new();
    let example = json!({"write": {"path": "a", "content": "pin-abcdefghi"}});
    let fingerprint = crate::agent::check("content", json!({"forbid": {"regex": "pin-[a-z]{9}"}}), example, "ls");
    scratch.run("tellonce", &["rule", "add", "No pins", "--fingerprint", "-"], &fingerprint.to_string());
    let answer = scratch.session().tool("Write", json!({"file_path": "a.py", "content": format!("pin-{VALUE}")}));
    assert_eq!((answer.verdict(), scratch.files_holding(VALUE)), ("deny".into(), Vec::new()));
}

#[test]
fn a_replay_still_has_programs_subcommands_flags_and_paths() {
    let scratch = Scratch::new();
    scratch.put("src/app.py", "");
    let (session, bans) = (
        scratch.session(),
        [
            "git push --force origin",
            "rm -rf build",
            "npm run db:wipe",
            "uv add lodash",
            "ruff check src/app.py",
            "A=0 make up",
        ],
    );
    bans.iter().for_each(|line| drop(session.ran(line, true)));
    for ban in bans {
        let tested =
            scratch.run("tellonce", &["rule", "test", "--fingerprint", "-"], &crate::agent::ban(ban).to_string());
        assert_has(&tested.out, &["stopped 1 of the last 6"]);
    }
}

#[test]
fn a_year_of_logs_becomes_counts_and_the_dashboard_says_the_same() {
    let mut scratch = Scratch::told(&["use uv, not pip"]);
    let session = scratch.session();
    session.prompt("use uv, not pip");
    session.prompt("Go on.");
    session.bash("pip list");
    session.ran("ls", true);
    session.stop_at("verify-compliance", &"A long reply. ".repeat(30), false);
    let logs = scratch.place("obs_log");
    for name in ["observations", "compliance_log", "tool_calls"] {
        let lines = scratch.log(&format!("{name}.jsonl"));
        for month in 1..=12 {
            let dated = |number: usize| {
                let mut line = lines[number % lines.len()].clone();
                line["timestamp"] = format!("2025-{month:02}-{:02}T12:00:00Z", number % 28 + 1).into();
                format!("{line}\n")
            };
            scratch.put(logs.join(format!("{name}.{month:06}.jsonl")), (0..900).map(dated).collect::<String>());
        }
        fs::remove_file(logs.join(format!("{name}.jsonl"))).unwrap();
    }
    scratch.variables.push(("TELLONCE_NOW", "2026-01-02T12:00:00Z".into()));
    let size = || files_under(&logs).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>();
    let (bytes, dashboard) = (size(), scratch.dashboard());
    assert_eq!(dashboard["blocks"], 12 * 450);
    scratch.ok("tellonce", &["upkeep"]);
    assert_eq!(scratch.dashboard(), dashboard);
    assert!(size() < bytes / 6, "{} of {bytes}", size());

    scratch.variables.push(("TELLONCE_NOW", "2028-01-02T12:00:00Z".into()));
    scratch.ok("tellonce", &["upkeep"]);
    let (later, bytes) = (scratch.dashboard(), size());
    assert!(["blocks", "observations", "signals"].iter().all(|key| later[key] == dashboard[key]), "{later}");
    assert!(bytes < 30_000, "{bytes}");
}

#[test]
fn a_value_that_an_error_repeats_is_not_written_either() {
    let scratch = Scratch::new();
    let session = scratch.session();
    let lines =
        ["./cli --db-pw Tr0ub4dor", "./cli -pTr0ub4dor", "PASS=Tr0ub4dor ./cli", "./cli -e \"SET x TO 'Tr0ub4dor'\""];
    for line in lines {
        session.printed(line, false, "cli: error: unrecognized arguments: Tr0ub4dor");
    }
    assert_eq!(scratch.files_holding("Tr0ub4dor"), [""; 0]);
    assert_eq!(scratch.files_holding("unrecognized arguments").len(), 1);
}
