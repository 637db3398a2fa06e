//! No field of any `--json` output is removed or changes its type. New fields are free.
//!
//! `TELLONCE_SHAPES_FROM=BIN_DIR cargo test shapes` writes `shapes.txt` from what the binaries of a release print.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{fixture, upgraded};
use crate::scratch::{binary, run};

/// Run in this order on the fixture's store. `_` stands for a space within a word.
const COMMANDS: &str = "\
dashboard
dashboard --line
dashboard --html ../page.html
pt-mode
pt-mode full --project
pt-mode enforce --project
tellonce paths
tellonce why
tellonce scan use_uv,_not_pip,_because_it_is_faster.
tellonce check --shell pip_list
tellonce check --reply Done_🎉
tellonce check vendor/a.js
tellonce rule list --all
tellonce rule show tool-pref-003
tellonce rule test tool-pref-003
tellonce rule test --fingerprint check.yaml
tellonce rule add use_npm,_not_yarn
tellonce rule add --unsure Never_run_`rar`.
tellonce rule add --id tool-pref-003 --fingerprint check.yaml
tellonce rule edit tool-pref-003
tellonce rule set tool-pref-003 ask
tellonce rule share tool-pref-003
tellonce pending
tellonce pending accept p1
tellonce rule forget rsync --yes
tellonce undo
tellonce rule forget rsync --permanently --yes
tellonce show
tellonce show --corrections
tellonce show --graph
tellonce reflect
tellonce audit
tellonce audit --apply
tellonce prune
tellonce graph
tellonce graph --update
tellonce graph --all
tellonce graph cart.py
tellonce memory save Invoices_are_sent_from_the_queue. --tags invoices --affects cart.py
tellonce memory search invoices
tellonce memory search carts
tellonce memory recall
tellonce memory recall invoices
tellonce memory anticipate round_invoices_in_cart.py
tellonce memory get 2
tellonce memory timeline 2
tellonce memory connections 1
tellonce memory patterns --min-frequency 1
tellonce memory stats
tellonce memory sessions
tellonce memory export
tellonce memory export notes.json
tellonce memory import notes.json
tellonce memory prune --older-than 0
tellonce memory restore 3
tellonce memory delete 2
tellonce memory init
tellonce init
tellonce import more.md
tellonce import more.md --apply
tellonce import accept
tellonce import tellonce
tellonce import history
tellonce export
tellonce export AGENTS.md
tellonce sync ../remote.git
tellonce sync
tellonce install --host codex --dry-run
tellonce uninstall --host codex --dry-run
tellonce doctor
tellonce demo
tellonce reset --graph --yes
tellonce reset --yes";

/// One `path type` for each value. A null says only that the field is there.
fn add_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "any",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| add_fields(item, &format!("{path}[]"), fields));
            "list"
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| add_fields(member, &format!("{path}.{key}"), fields));
            "object"
        }
    };
    fields.insert(format!("{path}:{kind}"));
}

/// The fields that each of [`COMMANDS`] prints.
fn shapes(program: impl Fn(&str) -> PathBuf) -> Vec<BTreeSet<String>> {
    let mut scratch = upgraded();
    scratch.variables.push(("EDITOR", "true".into()));
    scratch.put("vendor/a.js", "let a;\n");
    scratch.put("check.yaml", "checks:\n- command: {forbid: pip}\nexamples: {block: pip list, allow: uv sync}\n");
    scratch.put("more.md", "- Never run `helm delete`.\n- use uv, not pip\n");
    scratch.git(&["init", "-q", "--bare", "../remote.git"]);
    scratch.past_session("claude", &scratch.project, 1, "No, never run make deploy.");
    crate::importing_python::lay_out(&scratch, &scratch.project);
    let shape = |line: &str| {
        let words: Vec<String> = line.split(' ').map(|word| word.replace('_', " ")).collect();
        let ran = run(scratch.command(&program(&words[0])).args(&words[1..]).arg("--json"), b"");
        let printed = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{line}: {ran:?}"));
        let mut fields = BTreeSet::new();
        add_fields(&printed, "$", &mut fields);
        fields
    };
    COMMANDS.lines().map(shape).collect()
}

#[test]
fn every_field_that_the_release_printed_is_still_there_with_its_type() {
    if let Some(release) = std::env::var_os("TELLONCE_SHAPES_FROM") {
        let shapes = shapes(|name| Path::new(&release).join(name));
        let line = |(command, fields)| format!("{command}\t{}\n", Vec::from_iter(fields).join("\t"));
        fs::write(fixture("shapes.txt"), COMMANDS.lines().zip(shapes).map(line).collect::<String>()).unwrap();
    }
    let recorded = fs::read_to_string(fixture("shapes.txt")).unwrap();
    assert!(recorded.lines().map(|line| line.split('\t').next().unwrap()).eq(COMMANDS.lines()));
    let mut gone = Vec::new();
    for (line, fields) in recorded.lines().zip(shapes(binary)) {
        let (command, then) = line.split_once('\t').unwrap();
        let is_kept = |field: &&str| match field.strip_suffix("any") {
            Some(path) => fields.iter().any(|now| now.starts_with(path)),
            None => fields.contains(*field),
        };
        gone.extend(then.split('\t').filter(|field| !is_kept(field)).map(|field| format!("{command}: {field}")));
    }
    assert!(gone.is_empty(), "no longer printed:\n{}", gone.join("\n"));
}
