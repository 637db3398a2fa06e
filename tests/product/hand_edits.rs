//! The files that users edit read the same however an editor saved them, or the cause is named.

use insta::assert_snapshot;
use serde_json::Value;

use crate::scratch::{Scratch, assert_has};

const RULE: &str = "\
---
description: no console.log
type: pitfall
confidence: medium
enforcement: ask
atomic_id: code-pit-001
fingerprint:
    checks:
        - command: {forbid: pip}
    examples:
        block: [pip install httpx]
        allow: [uv add httpx]
---
";

const FINGERPRINTS: &str = "\
fingerprints:
    code-pit-001:
        checks:
            - content: {forbid: console.log, in: [code]}
        examples:
            block:
                - write: {path: a.js, content: console.log(1)}
            allow:
                - write: {path: a.js, content: let a}
";

const CONFIG: &str = "{\n    \"mode\": \"enforce\",\n    \"progressive_max\": 7\n}\n";

fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect()
    };
    let shouting = |is_meant: fn(&str) -> bool| {
        let word = |word: &str| if is_meant(word) { word.to_uppercase() } else { word.to_owned() };
        clean.split_inclusive([' ', '\n']).map(word).collect::<String>().into_bytes()
    };
    let is_keyword = |word: &str| ["pit", "medium", "ask", "enforce\"", "[code]"].iter().any(|it| word.contains(it));
    vec![
        ("a BOM", format!("\u{feff}{clean}").into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("tabs to indent", clean.replace("    ", "\t").into()),
        ("tabs after colons", clean.replace(": ", ":\t").into()),
        ("all indented", clean.replace('\n', "\n  ").replace("  ---", "---").into()),
        ("keys in capitals", shouting(|word| word.trim_end().ends_with(':'))),
        ("values in capitals", shouting(is_keyword)),
        ("a quoted id", clean.replace("code-pit-001", "\"code-pit-001\"").into()),
        ("an id in single quotes", clean.replace("code-pit-001", "'code-pit-001'").into()),
        (
            "no-break spaces",
            clean
                .replace("fingerprints:", "fingerprints\u{a0}:")
                .replace("_id: ", "_id:\u{a0}")
                .replace("allow: ", "allow:\u{a0}")
                .into(),
        ),
    ]
}

fn assert_reads_the_same(scratch: &Scratch, file: &str, clean: &str, read: impl Fn() -> Value) {
    scratch.put(scratch.store().join(file), clean);
    let expected = read();
    for (name, bytes) in variants(clean) {
        scratch.put(scratch.store().join(file), bytes);
        assert_eq!(read(), expected, "{file} with {name}");
    }
}

#[test]
fn rule_and_fingerprint_files_read_the_same_however_they_were_saved() {
    let scratch = Scratch::new();
    let read = || scratch.json(&["rule", "show", "code-pit-001"]);
    assert_reads_the_same(&scratch, "memory/pit_log.md", RULE, read);
    assert_eq!((&read()["stops"], &read()["enforcement"]), (&"`pip`".into(), &"ask".into()));
    assert_reads_the_same(&scratch, "memory/fingerprints.user.yaml", FINGERPRINTS, read);
    assert_snapshot!(read()["stops"].as_str().unwrap(), @"new code with `console.log`");
}

#[test]
fn the_config_reads_the_same_however_it_was_saved() {
    let scratch = Scratch::new();
    assert_reads_the_same(&scratch, "config.json", CONFIG, || scratch.json(&["paths"]));
    assert_eq!(scratch.dashboard()["mode"], "enforce");
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let mixed = FINGERPRINTS.replace("            allow:", "\t\t allow:");
    let cases = [
        ("memory/fingerprints.user.yaml", mixed.as_str(), "indented with a tab"),
        ("memory/fingerprints.yaml", "all my fingerprints:\n  a-b-001: {}", "\"all my fingerprints\" is not a rule id"),
        ("memory/fingerprints.yaml", &format!("```yaml\n{FINGERPRINTS}```"), "line 1 is a Markdown code fence"),
        ("memory/pit_log.md", &RULE.replace("forbid", "forbit"), "unknown field `forbit`"),
        ("config.json", "{\"mode\": \"enforce\"\n\"quiet\": true}", "comma"),
    ];
    for (file, text, cause) in cases {
        let scratch = Scratch::new();
        scratch.put(scratch.store().join(file), text);
        assert_has(&scratch.ok("tellonce", &["rule", "list"]), &[file, cause]);
    }
}
