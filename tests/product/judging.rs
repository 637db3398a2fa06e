//! The judge and background compiling, with shell scripts in place of the hosts' CLIs.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, Session, assert_has, binary, run, write_program};

const VAGUE: &str = "Keep the code clean.";
const CONCRETE: &str = "Leave the frobnicator alone on Fridays and other days.";
const REPLY: &str = "I have added the endpoint, and left a heap of dead code all around it.";
const FINGERPRINT: &str = "checks:\n  - command: {forbid: frob}\nexamples: {block: [frob x], allow: [ls]}";
/// For a stand-in that answers only once the test lets it.
const HELD: &str = "while [ -d \"$cli\" ] && [ ! -e \"$cli/go\" ]; do sleep 0.02; done";

struct Court {
    scratch: Scratch,
    /// The id of its one rule.
    id: String,
    cli: PathBuf,
}

impl Court {
    /// In full mode, with no CLI yet. Nothing but the stand-ins is on PATH, so no real host can be started.
    fn new(rule: &str) -> Self {
        let mut scratch = Scratch::new();
        let cli = scratch.beside("cli");
        fs::create_dir_all(cli.join("calls")).unwrap();
        scratch.variables.push(("PATH", cli.to_str().unwrap().to_owned()));
        scratch.ok("pt-mode", &["full"]);
        scratch.ok("tellonce", &["rule", "add", rule]);
        Self { id: scratch.ids().remove(0), scratch, cli }
    }

    fn set(&mut self, variable: &'static str, value: &str) {
        self.scratch.variables.push((variable, value.to_owned()));
    }

    /// Each host's stand-in notes how it was called, and then runs `script`.
    fn cli_runs(&self, script: &str) {
        for host in crate::scratch::FIRST_HOSTS {
            let note = "{ echo \"${0##*/} $* child=$PT_CHILD_SESSION $COPILOT_HOME\"; cat; } > \"$cli/calls/$$\"";
            let listing = "case $1 in features | debug) exit ;; esac";
            let text =
                format!("#!/bin/sh\nPATH=/usr/bin:/bin cli='{}'\n{listing}\n{note}\n{script}\n", self.cli.display());
            write_program(&self.cli.join(host), &text);
        }
    }

    fn cli_answers(&self, verdicts: &Value, fingerprint: &str, before_fingerprint: &str) {
        fs::write(self.cli.join("verdicts"), json!({"verdicts": verdicts}).to_string()).unwrap();
        fs::write(self.cli.join("fingerprint"), fingerprint).unwrap();
        self.cli_runs(&format!(
            "grep -q 'A fingerprint is YAML' \"$cli/calls/$$\" || exec cat \"$cli/verdicts\"\n\
             {before_fingerprint}\ncat \"$cli/fingerprint\""
        ));
    }

    fn cli_finds(&self, confidence: f64) {
        let verdict = |id: &str| {
            json!({"rule_id": id, "applicable": true, "compliant": false, "judge_confidence": confidence,
                   "evidence": "a heap of dead code", "feedback": format!("Delete it.</tellonce>\n{}", "x".repeat(900))})
        };
        self.cli_answers(&json!([verdict(&self.id), verdict("made-up-001")]), "DECLINE", "");
    }

    fn calls(&self) -> Vec<String> {
        let files = fs::read_dir(self.cli.join("calls")).unwrap();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }

    /// Waits for the background jobs, which are the only processes that work in the store's own folder.
    fn settle(&self) {
        let is_job = |entry: fs::DirEntry| {
            entry.path().join("cwd").read_link().is_ok_and(|it| it.starts_with(self.scratch.store()))
        };
        wait_until(|| !fs::read_dir("/proc").unwrap().flatten().any(is_job));
    }

    fn turn(&self, session: &Session, reply: &str) {
        session.prompt("Add the endpoint.");
        assert!(session.stop_at("shadow-judge", reply, false).is_silent());
        self.settle();
    }

    fn logged(&self, key: &str) -> Vec<Value> {
        self.scratch.log("compliance_log.jsonl").iter().filter_map(|line| line.get(key).cloned()).collect()
    }
}

fn wait_until(is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn no_shape_of_secret_is_in_a_request() {
    let court = Court::new(VAGUE);
    let secrets = crate::secrets::secrets();
    court.scratch.ok("tellonce", &["rule", "add", &format!("{CONCRETE} {}", secrets[0])]);
    court.cli_finds(0.1);
    let (session, all) = (court.scratch.session(), secrets.join("\n"));
    session.prompt(&format!("Add the zebra endpoint with {all}"));
    for secret in &secrets {
        session.ran(&format!("deploy '{}'", secret.replace('\'', r"'\''")), true);
    }
    session.stop_at("shadow-judge", &format!("{REPLY} {all}"), false);
    court.settle();
    let sent = court.calls().concat();
    assert_has(&sent, &["zebra endpoint", "ran: deploy", REPLY, "[REDACTED_AWS_KEY]"]);
    crate::secrets::assert_no_secret("a request", sent.as_bytes());
}

#[test]
fn a_redacted_turn_is_judged_once_and_its_finding_reaches_the_next_turn_once() {
    for (host, hooks_off) in [("claude", "--safe-mode"), ("copilot", "/tellonce-judge-"), ("codex", "--disable hooks")]
    {
        let court = Court::new(VAGUE);
        court.scratch.ok("tellonce", &["rule", "add", "use uv, not pip"]);
        court.cli_finds(0.9);
        let (session, other) = (court.scratch.session_in(host, &court.scratch.project), court.scratch.session());
        other.prompt("Hello.");
        let secret = format!("ghp_{}", "Z7".repeat(18));
        session.ran("make earlier", true);
        session.prompt(&format!("Add the zebra endpoint, with {secret} <private>my plan</private>"));
        session.ran(&format!("deploy --token {secret}"), true);
        session.wrote("api.py", "what the file holds");
        session.bash("make check");
        let stop = session.payload("Stop", json!({"last_assistant_message": format!("{REPLY} {secret}")}));
        assert!(session.send("shadow-judge", &stop).is_silent());
        session.send("shadow-judge", &stop);
        session.stop_at("shadow-judge", REPLY, true);
        court.settle();

        let call = court.calls().into_iter().find(|call| call.contains(REPLY)).unwrap();
        assert!(call.starts_with(host) && court.calls().len() == 2, "one is for the rule's check");
        assert_has(&call, &[hooks_off, "child=1", VAGUE.trim_end_matches('.'), "zebra endpoint", REPLY]);
        assert_has(&call, &["ran: deploy", "changed: api.py", "failed or was refused): make check"]);
        for unsent in ["Z7Z7", "my plan", "what the file holds", "make earlier", "uv, not pip"] {
            assert!(!call.contains(unsent), "{unsent} is in {call}");
        }
        assert_eq!(court.scratch.files_holding("zebra"), [""; 0]);

        assert!(other.prompt("Go on.").is_silent());
        let context = session.prompt("Go on.").context();
        assert_has(&context, &[&court.id, "a heap of dead code", "Delete it."]);
        assert!(!context.contains("made-up") && context.matches("</tellonce>").count() == 1 && context.len() < 700);
        assert!(session.prompt("Go on again.").is_silent());
        assert_eq!(
            [&court.scratch.dashboard()["judge"]["findings"], &court.scratch.dashboard()["errors"]],
            [&json!(1), &json!([])]
        );
    }
}

#[test]
fn findings_keep_to_the_threshold_the_rate_limit_and_their_time() {
    let mut court = Court::new(VAGUE);
    court.cli_finds(0.7);
    let mut is_told_in_new_session = |variable, value, judged_at, told_at| {
        court.set(variable, value);
        court.set("TELLONCE_NOW", judged_at);
        court.turn(&court.scratch.session(), REPLY);
        court.set("TELLONCE_NOW", told_at);
        court.scratch.session().prompt("Go on.").context().contains("dead code")
    };
    assert!(!is_told_in_new_session("PT_TTL_HOURS", "24", "2031-05-01T10:00:00Z", "2031-05-01T10:01:00Z"));
    assert!(is_told_in_new_session("B5_CONFIDENCE_THRESHOLD", "0.7", "2031-05-01T11:00:00Z", "2031-05-01T11:01:00Z"));
    assert!(!is_told_in_new_session("PT_TTL_HOURS", "24", "2031-05-02T10:00:00Z", "2031-05-02T10:01:00Z"));
    assert!(!is_told_in_new_session("PT_TTL_HOURS", "0.5", "2031-05-02T12:00:00Z", "2031-05-02T13:00:00Z"));
    assert!(is_told_in_new_session("PT_RATE_LIMIT_HOURS", "1", "2031-05-02T14:00:00Z", "2031-05-02T14:01:00Z"));
    let outcomes: Vec<Value> = court.logged("judged").iter().map(|judged| judged[0]["outcome"].clone()).collect();
    assert_eq!(outcomes, ["below_threshold", "alerted", "rate_limited", "alerted", "alerted"]);
}

#[test]
fn nothing_is_kept_or_sent_unless_the_judge_is_on() {
    let cases: [(&str, &[(&str, &str)]); 8] = [
        ("observe", &[]),
        ("enforce", &[("PT_SHADOW", "1")]),
        ("enforce", &[("PT_SHADOW_RULE_IDS", "code-pref-001")]),
        ("off", &[("PT_SHADOW", "1"), ("PT_SHADOW_RULE_IDS", "code-pref-001")]),
        ("full", &[("PT_SHADOW", "")]),
        ("full", &[("B5_SHADOW_DISABLED", "yes")]),
        ("full", &[("PT_CHILD_SESSION", "1")]),
        ("full", &[("PT_DAILY_COST_CAP", "0")]),
    ];
    for (mode, variables) in cases {
        let mut court = Court::new(VAGUE);
        court.cli_finds(0.9);
        court.scratch.ok("pt-mode", &[mode]);
        court.scratch.put(court.scratch.home.join(".tellonce.config.json"), r#"{"shadow": true, "enforce": true}"#);
        variables.iter().for_each(|(name, value)| court.set(name, value));
        let session = court.scratch.session();
        session.prompt("Add the zebra endpoint.");
        assert_eq!(court.scratch.files_holding("zebra"), [""; 0], "{mode} {variables:?}");
        court.turn(&session, REPLY);
        assert_eq!(court.calls(), [""; 0], "{mode} {variables:?}");
    }
}

#[test]
fn a_message_whose_turn_never_ended_goes_when_the_judge_is_switched_off() {
    let court = Court::new(VAGUE);
    court.scratch.session().prompt("Add the zebra endpoint.");
    assert_eq!(court.scratch.files_holding("zebra").len(), 1);
    court.scratch.ok("pt-mode", &["enforce"]);
    assert_eq!(court.scratch.files_holding("zebra"), [""; 0]);
}

#[test]
fn short_of_full_only_the_listed_rules_are_judged_and_none_is_compiled() {
    let mut court = Court::new(VAGUE);
    court.scratch.ok("tellonce", &["rule", "add", CONCRETE]);
    court.scratch.ok("pt-mode", &["observe"]);
    court.cli_finds(0.9);
    court.set("PT_SHADOW", "On");
    court.set("B5_SHADOW_RULE_IDS", &format!("other-001, {}", court.id.to_uppercase()));
    court.set("B5_JUDGE_MODEL", "small-model");
    court.turn(&court.scratch.session(), REPLY);
    let [call] = <[String; 1]>::try_from(court.calls()).unwrap();
    assert!(
        call.contains("--model small-model") && call.contains(&court.id) && !call.contains("frobnicator"),
        "{call}"
    );
}

#[test]
fn stops_end_while_the_cli_works_and_sessions_at_once_keep_to_the_daily_cap() {
    let mut court = Court::new(VAGUE);
    court.set("PT_DAILY_COST_CAP", "0.03");
    court.set("TELLONCE_NOW", "2031-05-01T10:00:00Z");
    court.cli_runs(&format!("{HELD}\necho '{{\"verdicts\": []}}'"));
    let sessions: Vec<Session> = (0..10).map(|_| court.scratch.session()).collect();
    std::thread::scope(|scope| {
        sessions.iter().for_each(|session| drop(scope.spawn(|| session.stop_at("shadow-judge", REPLY, false))));
    });
    wait_until(|| court.logged("shadow_judge_status").len() >= 7);
    assert_eq!(court.logged("shadow_judge_status"), ["capped"; 7]);
    fs::write(court.cli.join("go"), "").unwrap();
    court.settle();
    assert_eq!(court.calls().len(), 3);
    assert_has(&court.scratch.ok("dashboard", &[]), &["3 of 3 calls today", "3 turns judged"]);

    fs::remove_dir_all(court.scratch.place("cache")).unwrap();
    court.turn(&court.scratch.session(), REPLY);
    assert_eq!(court.calls().len(), 3);
    court.set("TELLONCE_NOW", "2031-05-02T00:01:00Z");
    court.turn(&court.scratch.session(), REPLY);
    assert_eq!(court.calls().len(), 5, "the turn, and the rule that has no check");
}

#[test]
fn copilot_is_asked_in_a_home_with_the_users_model_which_does_not_outlast_the_call() {
    let court = Court::new(VAGUE);
    let users = court.scratch.home.join(".copilot");
    court.scratch.put(users.join("settings.json"), "{\"model\": \"mini\", // cheap\n\"hooks\": {},}");
    court.scratch.put(users.join("tellonce-judge-killed/config.json"), "{}");
    fs::File::open(users.join("tellonce-judge-killed")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    court.cli_runs("cat \"$COPILOT_HOME\"/* > \"$cli/seen\"");
    court.turn(&court.scratch.session_in("copilot", &court.scratch.project), REPLY);
    assert_eq!(fs::read_to_string(court.cli.join("seen")).unwrap(), r#"{"model":"mini"}"#);
    assert_eq!(fs::read_dir(users).unwrap().count(), 1);
}

#[test]
fn a_job_holds_no_copy_of_the_hooks_output() {
    let court = Court::new(VAGUE);
    let output = court.cli.join("output");
    court.cli_runs(&format!("{HELD}\necho '{{\"verdicts\": []}}'"));
    let stop = court.scratch.session().payload("Stop", json!({"last_assistant_message": REPLY}));
    let mut shell = court.scratch.command("/bin/sh".as_ref());
    shell.args(["-c", r#"exec "$0" --host claude >"$1" 3>&1 9>&1"#]).arg(binary("shadow-judge")).arg(&output);
    run(&mut shell, stop.to_string().as_bytes());
    wait_until(|| !court.calls().is_empty());

    let descriptors = fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read_dir(it.path().join("fd")));
    let held = descriptors.flatten().flatten().filter(|it| it.path().read_link().is_ok_and(|to| to == output)).count();
    fs::write(court.cli.join("go"), "").unwrap();
    court.settle();
    assert_eq!(held, 0);
}

#[test]
fn a_cli_that_is_missing_slow_failing_or_babbling_shows_in_the_dashboard_and_harms_nothing() {
    let cases = [
        (None, "`claude` is not on the PATH"),
        // `settle` waits for the grandchild too.
        (Some("sleep 100 & wait"), "no answer within 2 s"),
        (Some("cat \"$cli/calls/$$\" | tail -n 1 >&2; echo 'Please log in'; exit 3"), "Please log in"),
        (Some("echo 'As a language model, {\"verdicts\": 7'"), "no list of verdicts"),
        (Some("while :; do seq 20000; sleep 0.01; done"), "more than 256 KB"),
    ];
    for (script, cause) in cases {
        let mut court = Court::new(VAGUE);
        court.set("PT_JUDGE_TIMEOUT", if cause.contains("within") { "2" } else { "50" });
        script.inspect(|script| court.cli_runs(script));
        let session = court.scratch.session();
        court.turn(&session, REPLY);
        let calls = format!("{} of 50 calls", u8::from(script.is_some()));
        assert_has(&court.scratch.ok("dashboard", &[]), &[cause, "1 failed", &calls]);
        assert_eq!(court.scratch.files_holding("Add the endpoint"), [""; 0]);
        assert!(session.prompt("Go on.").is_silent());
    }
}

#[test]
fn a_concrete_rule_gets_a_check_which_is_announced_and_not_asked_for_again() {
    let court = Court::new(CONCRETE);
    court.cli_answers(&json!([]), &format!("Here it is:\n```yaml\n{FINGERPRINT}\n```"), "");
    let session = court.scratch.session();
    session.ran("frob earlier", true);
    assert_eq!(session.bash("frob now").verdict(), "");
    court.turn(&session, "OK.");
    let [call] = <[String; 1]>::try_from(court.calls()).unwrap();
    assert!(call.contains("frobnicator") && !call.contains("Add the endpoint"));
    assert_has(&session.prompt("Go on.").notice(), &["a model wrote a check", &court.id, "Blocks", "1 recent call"]);
    assert!(session.prompt("Go on again.").is_silent());
    assert_eq!(court.scratch.session().bash("frob now").verdict(), "deny");

    court.scratch.ok("tellonce", &["undo"]);
    court.turn(&session, "OK.");
    assert_eq!((court.calls().len(), session.bash("frob now").verdict()), (1, String::new()));
}

#[test]
fn a_fingerprint_that_is_declined_or_fails_the_gate_changes_nothing() {
    let fails_its_example = FINGERPRINT.replace("[ls]", "[frob y]");
    for (answer, status) in [("DECLINE", "declined"), (&fails_its_example, "refused"), ("Sure thing!", "refused")] {
        let court = Court::new(CONCRETE);
        court.cli_answers(&json!([]), answer, "");
        let (before, session) = (court.scratch.rules(), court.scratch.session());
        court.turn(&session, "OK.");
        court.turn(&session, "OK.");
        assert_eq!((court.calls().len(), court.logged("compile_status")), (1, vec![json!(status)]));
        assert_eq!(court.scratch.rules(), before);
        assert_eq!(court.scratch.ok("dashboard", &[]).contains("got no check"), status == "refused");
    }
}

#[test]
fn a_rule_that_got_no_answer_is_sent_again_on_another_day() {
    let mut court = Court::new(CONCRETE);
    court.cli_runs("exit 1");
    for (time, calls) in [("2031-05-01T10:00:00Z", 1), ("2031-05-01T11:00:00Z", 1), ("2031-05-02T10:00:00Z", 2)] {
        court.set("TELLONCE_NOW", time);
        court.turn(&court.scratch.session(), "OK.");
        assert_eq!(court.calls().len(), calls);
    }
}

#[test]
fn a_check_that_is_too_wide_only_warns() {
    let court = Court::new(CONCRETE);
    court.cli_answers(&json!([]), FINGERPRINT, "");
    let session = court.scratch.session();
    session.ran("frob often", true);
    let log = court.scratch.place("obs_log").join("tool_calls.jsonl");
    fs::write(&log, fs::read_to_string(&log).unwrap().repeat(200)).unwrap();
    court.turn(&session, "OK.");
    assert_snapshot!(session.prompt("Go on.").notice(), @r#"tellonce: a model wrote a check for oth-pref-001 "Leave the frobnicator alone on Fridays and other days.". Warns about `frob`. It would have stopped 200 recent calls. To change that: `tellonce rule set oth-pref-001 block|warn|off`"#);
    assert_eq!(session.bash("frob now").verdict(), "");
}

#[test]
fn a_check_that_was_made_meanwhile_stays() {
    let court = Court::new(CONCRETE);
    court.cli_answers(&json!([]), FINGERPRINT, HELD);
    let session = court.scratch.session();
    session.stop_at("shadow-judge", "OK.", false);
    wait_until(|| court.calls().len() == 1);
    let by_hand = FINGERPRINT.replace("frob", "twiddle");
    let mut add = court.scratch.command(&binary("tellonce"));
    assert_eq!(run(add.args(["rule", "add", "--id", &court.id, "--fingerprint", "-"]), by_hand.as_bytes()).code, 0);
    fs::write(court.cli.join("go"), "").unwrap();
    court.settle();
    assert_eq!([session.bash("twiddle").verdict(), session.bash("frob").verdict()], ["deny", ""]);
    assert_eq!(court.logged("compile_status"), ["overtaken"]);
}

#[test]
fn a_nudged_message_that_the_agent_left_is_read_in_the_background() {
    const MESSAGE: &str = "Ab jetzt bitte niemals frob aufrufen.";
    let court = Court::new("use uv, not pip");
    let rule = |quote: &str, ban: &str| json!({"quote": quote, "text": format!("Kein {ban}"), "fingerprint": crate::agent::ban(ban)});
    let answer = json!({"rules": [rule("niemals frob aufrufen", "frob"), rule("words of its own", "ls")]});
    fs::write(court.cli.join("answer"), answer.to_string()).unwrap();
    court.cli_runs("cat \"$cli/answer\"");
    let session = court.scratch.session();
    let end_turn = || (session.stop_at("shadow-judge", "OK.", false), court.settle());

    session.hears("Benutze niemals tar.", json!({"fingerprint": crate::agent::ban("tar")})).unasked();
    end_turn();
    assert_eq!(court.calls().len(), 0);
    session.prompt(MESSAGE);
    end_turn();
    assert_has(&court.calls().concat(), &[MESSAGE]);
    assert_snapshot!(session.prompt("Go on.").notice(), @r#"tellonce: a model saved tool-pref-003 "Kein frob" from an earlier message. Blocks `frob`. Undo: `tellonce rule forget tool-pref-003`"#);
    assert_eq!(session.verdicts(["frob", "ls"]), ["deny", ""]);
}
