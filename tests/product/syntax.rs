//! The `syntax` check, which takes a `tellonce` beside the hook.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::check;
use crate::scratch::{Scratch, assert_has, steady};
use crate::unseen::with_check;

fn writing(path: &str, content: &str) -> Value {
    json!({"write": {"path": path, "content": content}})
}

fn added(scratch: &Scratch, text: &str, fingerprint: &str) -> String {
    scratch.run("tellonce", &["rule", "add", text, "--fingerprint", "-"], fingerprint).err
}

fn undocumented() -> Scratch {
    let rule = json!({"kind": "function_item", "regex": "fn \\w", "not": {"follows": {"kind": "line_comment"}}});
    let fields = json!({"language": "rust", "tests": "skip", "forbid": rule});
    with_check(&check("syntax", fields, writing("a.rs", "fn a() {}"), writing("a.rs", "/// A.\nfn a() {}")))
}

#[test]
fn a_pattern_finds_code_and_not_text_in_each_language() {
    let scratch = Scratch::new();
    let cases = [
        ("python", "a.py", "print($$$A)", "print(1, 2)", "# print(1)"),
        ("js", "a.jsx", "$A == $B", "<p a={a == 1} />", "a === '1 == 2'"),
        ("TypeScript", "a.tsx", "$A!", "f(<p a={b!} />)", "f(!a)"),
        ("rust", "a.rs", "$A.unwrap()", "fn f() { a.b().unwrap(); }", "fn f() { a.unwrap_or(1); }"),
        ("go", "a.go", "time.Sleep($A)", "package a\nfunc f() { time.Sleep(1) }", "package a\nfunc f() { Sleep(1) }"),
        ("java", "A.java", "System.out.println($A)", "class A { void f() { System.out.println(1); } }", "class A {}"),
        ("kotlin", "A.kt", "$A!!", "fun f() = a!!\n", "fun f() = a\n"),
        ("c#", "A.cs", "$A.Wait()", "class A { void F() { t.Wait(); } }", "class A { void Wait() {} }"),
        ("c", "a.c", "gets($A)", "void f() { gets(a); }", "void f() { fgets(a); }"),
        ("ruby", "a.rb", "sleep($A)", "sleep(1)", "a = 'sleep(1)'"),
        ("php", "a.php", "$this->dump($A)", "<?php $this->dump(1);", "<?php $that->dump(1);"),
        ("lua", "a.lua", "print($A)", "print(1)", "-- print(1)"),
    ];
    let refusals = cases.map(|(language, path, pattern, bad, good)| {
        let fields = json!({"language": language, "forbid": pattern});
        added(
            &scratch,
            &format!("Mind {language}"),
            &check("syntax", fields, writing(path, bad), writing(path, good)).to_string(),
        )
    });
    assert_eq!(refusals.concat(), "");
}

#[test]
fn the_manuals_recipes_pass_the_gate() {
    let blocks = include_str!("../../docs/fingerprints.md").split("```yaml\n").filter_map(|it| it.split("```").next());
    let refusals: Vec<String> =
        blocks.filter(|it| it.contains("- syntax:")).map(|it| added(&Scratch::new(), "Mind this", it)).collect();
    assert_eq!(refusals, [""]);
}

#[test]
fn only_what_a_change_brings_in_counts() {
    let scratch = undocumented();
    scratch.put("a.rs", "fn old() {\r\n    one();\r\n}\r\n\r\n/// Kept.\r\nfn kept() {}\r\n");
    let edit =
        |old, new| scratch.session().tool("Edit", json!({"file_path": "a.rs", "old_string": old, "new_string": new}));
    let allowed = [
        ("one()", "two()"),
        ("fn old()", "pub fn renamed()"),
        (
            "fn old() {\n    one();\n}\n\n/// Kept.\nfn kept() {}\n",
            "/// Kept.\nfn kept() {}\nmod m {\n  fn old() {\n      one();\n  }\n}\n",
        ),
        ("fn kept() {}", "fn kept() {}\n#[cfg(test)]\nmod tests { fn t() {} }"),
        ("fn kept() {}", "fn kept() {}\nfn half( {"),
    ];
    assert_eq!(allowed.map(|(old, new)| edit(old, new).verdict()), [""; 5]);
    assert_eq!(edit("/// Kept.\n", "").verdict(), "deny");
    assert_snapshot!(steady(&edit("fn kept() {}", "fn kept() {}\nfn new() {}").reason()), @r#"
    tellonce: this call was not run. Rule code-pref-001: the user said on [date] "Mind this", but it adds `fn new() {}` to `a.rs`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    assert_eq!(scratch.session().verdicts(["echo 'fn b() {}' > b.rs", "echo 'fn b() {}' > b.txt"]), ["deny", ""]);
}

#[test]
fn the_gate_names_what_is_wrong() {
    let (scratch, large) = (Scratch::new(), "a = 1\n".repeat(50_000));
    let cases = [
        (json!({"language": "cobol", "forbid": "x"}), "x", "not a known language"),
        (json!({"language": "py", "forbid": "print(($A"}), "x", "print(($A` is not whole code"),
        (json!({"language": "py", "forbid": {"kind": "funktion"}}), "x", "funktion"),
        (json!({"language": "py", "forbid": {"patern": "x"}}), "x", "unknown field `patern`"),
        (json!({"language": "py", "forbid": {"regex": "x"}}), "x", "needs a `kind` or a `pattern`"),
        (json!({"language": "py", "forbid": "x"}), &large, "at most 256 KB"),
    ];
    for (fields, content, cause) in cases {
        let fingerprint = check("syntax", fields, writing("a.py", content), writing("a.py", "y"));
        assert_has(&added(&scratch, "Mind this", &fingerprint.to_string()), &[cause]);
    }
    assert!(scratch.ids().is_empty());
}

#[test]
fn a_file_that_is_too_large_passes_and_is_logged() {
    let scratch = undocumented();
    let written =
        scratch.session().tool("Write", json!({"file_path": "a.rs", "content": "fn a() {}\n".repeat(60_000)}));
    assert_eq!(written.verdict(), "");
    assert_has(&scratch.dashboard().to_string(), &["the syntax of a.rs was not checked, as it is over 512 KB"]);
}

#[cfg(unix)]
#[test]
fn without_its_parser_a_hook_lets_the_call_through_and_keeps_the_check() {
    let scratch = undocumented();
    let alone = scratch.beside("alone/deterministic-block");
    std::fs::create_dir_all(alone.parent().unwrap()).unwrap();
    std::fs::copy(crate::scratch::binary("deterministic-block"), &alone).unwrap();
    crate::scratch::write_program(&alone.with_file_name("tellonce"), "#!/bin/sh\nexit 1\n");
    std::fs::remove_dir_all(scratch.store().join("cache")).unwrap();
    let (session, input) = (scratch.session(), json!({"file_path": "a.rs", "content": "fn a() {}"}));
    let payload = session.payload("PreToolUse", json!({"tool_name": "Write", "tool_input": input}));
    let ran = crate::scratch::run(scratch.command(&alone).args(["--host", "claude"]), payload.to_string().as_bytes());
    assert_eq!((ran.code, &*ran.out), (0, ""));
    assert_has(&scratch.dashboard().to_string(), &["the parser did not answer"]);
    assert_eq!(session.tool("Write", input).verdict(), "deny");
}
