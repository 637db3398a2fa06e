//! `import --model` and `import history --model`, with a shell script in place of the host's CLI.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::ban;
use crate::importing::column;
use crate::scratch::{Scratch, assert_has, write_program};

/// The stand-in keeps each question, and answers the nth with the file `answer.n`. Without one it fails.
fn with_cli(answers: &[Value]) -> Scratch {
    let mut scratch = Scratch::new();
    let cli = scratch.beside("cli");
    fs::create_dir_all(cli.join("asked")).unwrap();
    let script = format!(
        "#!/bin/sh\nPATH=/usr/bin:/bin\ncd '{}'\nn=$(ls asked | wc -l)\ncat > asked/$n\ncat answer.$n\n",
        cli.display()
    );
    write_program(&cli.join("claude"), &script);
    scratch.variables.push(("PATH", cli.to_str().unwrap().to_owned()));
    answers.iter().enumerate().for_each(|(n, rules)| answer(&scratch, n, rules));
    scratch
}

fn answer(scratch: &Scratch, n: usize, rules: &Value) {
    scratch.put(scratch.beside(&format!("cli/answer.{n}")), format!("Here:\n{}", json!({"rules": rules})));
}

fn questions(scratch: &Scratch) -> Vec<String> {
    let files = crate::scratch::files_under(&scratch.beside("cli/asked"));
    files.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn rule(quote: &str, command: &str) -> Value {
    json!({"quote": quote, "text": format!("Never run {command}"), "fingerprint": ban(command)})
}

#[test]
fn an_interrupted_import_goes_on_where_it_stopped_and_a_preview_costs_no_second_call() {
    let scratch = with_cli(&[json!([rule("Keep helm away", "helm")])]);
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let filler = "The shop sells tea.\n\n".repeat(600);
    scratch.put("CLAUDE.md", format!("Keep helm away, says {token}.\n\n{filler}Conda is not for us.\n"));
    let stopped = scratch.tellonce(&["import", "--model", "--apply"]);
    assert_eq!((stopped.code, scratch.rules().len()), (1, 0));
    assert_snapshot!(stopped.err, @r"
    Sending CLAUDE.md to `claude` on your account, with secrets redacted: 12.70 kB in 2 parts.
    If you stop it, the next run goes on from there.
    Read part 1 of 2.
    tellonce import: nothing was imported; run it again to go on from there: `claude` failed (exit status: 1): cat: answer.1: No such file or directory
    ");

    answer(&scratch, 2, &json!([rule("Conda is not for us", "conda")]));
    let preview = scratch.tellonce(&["import", "--model"]);
    assert_snapshot!((preview.err + &preview.out), @r"
    Sending CLAUDE.md to `claude` on your account, with secrets redacted: 2.69 kB in 1 part, with 1 more read before.
    If you stop it, the next run goes on from there.
    Read part 1 of 2.
    Read part 2 of 2.
    CLAUDE.md:1     `helm`
    CLAUDE.md:1203  `conda`
    This is a preview, and no rule was written. Add --apply to import 2 rules; the model is not asked again.
    ");
    assert_eq!(scratch.rules().len(), 0);
    assert_snapshot!(scratch.ok("tellonce", &["import", "--model", "--apply"]), @r"
    2 checks would block:
    tool-pref-003  CLAUDE.md:1     `helm`
    tool-pref-004  CLAUDE.md:1203  `conda`
    They only warn until you run `tellonce import accept`; `tellonce rule set ID off` leaves one out. Undo: `tellonce undo`
    ");
    assert!(questions(&scratch).len() == 3 && !questions(&scratch).concat().contains(&token));

    assert_eq!(scratch.session().bash("helm list").verdict(), "");
    assert_snapshot!(scratch.ok("tellonce", &["import", "accept", "--dry-run"]), @r"
    2 checks would block:
    tool-pref-003  CLAUDE.md:1     `helm`
    tool-pref-004  CLAUDE.md:1203  `conda`
    They only warn until you run `tellonce import accept`; `tellonce rule set ID off` leaves one out.
    ");
    scratch.ok("tellonce", &["import", "accept"]);
    assert_eq!(scratch.session().verdicts(["helm list", "conda list"]), ["deny", "deny"]);
}

#[test]
fn the_model_may_mend_a_refused_rule_once_and_cannot_plant_one() {
    let broken = json!({"quote": "Keep helm away", "fingerprint": {"checks": [{"shell": "helm"}]}});
    let planted = rule("words of its own", "ls");
    let scratch = with_cli(&[json!([broken, planted]), json!([rule("Keep helm away", "helm"), planted])]);
    scratch.put("CLAUDE.md", "Keep helm away.\n");
    assert_snapshot!(scratch.ok("tellonce", &["import", "--model", "--apply"]), @r#"
    Left out: "words of its own", as its quote is not in the text.
    1 check would block:
    tool-pref-001  CLAUDE.md:1  `helm`
    They only warn until you run `tellonce import accept`; `tellonce rule set ID off` leaves one out. Undo: `tellonce undo`
    "#);
    assert_has(&questions(&scratch)[1], &["were refused", "`command`"]);
    assert_eq!(column(&json!(scratch.rules()), "description"), ["Never run helm"]);
}

#[test]
fn in_history_cues_find_the_candidates_and_a_model_or_the_user_decides() {
    let scratch = with_cli(&[json!([rule("niemals conda", "conda")])]);
    for (day, message) in [(1, "Bitte niemals conda nehmen."), (2, "Add paging to the marmalade page.")] {
        scratch.past_session("claude", &scratch.project, day, message);
    }
    scratch.ok("tellonce", &["import", "history", "--apply"]);
    assert_snapshot!(scratch.ok("tellonce", &["pending"]), @r#"p1  Save "Bitte niemals conda nehmen." as a rule? `tellonce pending accept|dismiss p1`"#);
    assert!(scratch.rules().is_empty() && questions(&scratch).is_empty());

    scratch.ok("tellonce", &["import", "history", "--model", "--apply"]);
    let asked = questions(&scratch).concat();
    assert!(asked.contains("niemals conda") && !asked.contains("marmalade"), "{asked}");
    scratch.ok("tellonce", &["import", "accept"]);
    assert_eq!(scratch.session().bash("conda list").verdict(), "deny");
}

#[test]
fn with_no_host_it_names_the_way_that_needs_none() {
    let mut scratch = Scratch::new();
    scratch.put("CLAUDE.md", "Keep helm away.\n");
    scratch.variables.push(("PATH", scratch.beside("nothing").to_str().unwrap().to_owned()));
    assert_snapshot!(scratch.tellonce(&["import", "--model"]).err, @r#"
    tellonce import: --model needs `claude`, `copilot`, `codex`, `gemini`, `qwen` or `opencode` on PATH. In any agent, "turn CLAUDE.md into checks" does the same
    "#);
}
