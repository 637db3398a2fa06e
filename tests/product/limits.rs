//! Past each limit in `docs/privacy-and-limits.md`, the refusal names it, with memory and CPU time capped.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::scratch::{Ran, Scratch, assert_has, binary, run};

const UV: &str = "use uv, not pip";
const EXAMPLES: &str = "examples: {block: frob, allow: ls}";

/// With 256 MB and 10 seconds of CPU, which is a fraction of a second in an optimised build.
fn capped(scratch: &Scratch, name: &str) -> Command {
    let mut command = scratch.command(Path::new("sh"));
    command.args(["-c", "ulimit -d 262144 && ulimit -t 10 && exec \"$0\" \"$@\""]).arg(binary(name));
    command
}

fn tellonce(scratch: &Scratch, arguments: &[&str], input: &str) -> Ran {
    run(capped(scratch, "tellonce").args(arguments), input.as_bytes())
}

/// What the hook gives as the cause for letting this payload through. From a file, which never keeps it waiting.
fn cause_for(scratch: &Scratch, payload: &str) -> String {
    let (input, errors) = (scratch.beside("payload"), scratch.store().join("errors.jsonl"));
    fs::write(&input, payload).unwrap();
    fs::write(&errors, "").unwrap();
    let ran = capped(scratch, "deterministic-block").stdin(File::open(input).unwrap()).output().unwrap();
    assert!(ran.status.success() && ran.stdout.is_empty(), "{ran:?}");
    fs::read_to_string(errors).unwrap()
}

fn nested(opener: &str, inside: &str, closer: &str, depth: usize) -> String {
    format!("{}{inside}{}", opener.repeat(depth), closer.repeat(depth))
}

#[test]
fn a_payload_past_a_limit_goes_through_and_the_cause_is_recorded() {
    let scratch = Scratch::told(&[UV]);
    let session = scratch.session();
    let call = |tool: &str, command: String| {
        session.payload("PreToolUse", json!({"tool_name": tool, "tool_input": {"command": command}})).to_string()
    };
    for (payload, cause) in [
        (format!("{{\"a\": \"{}\"}}", "x".repeat(33 << 20)), "limit of 32 MB"),
        (format!("{{\"a\": [{}0]}}", "0,".repeat(500_000)), "more than 500000 values"),
        (nested("{\"a\":", "0", "}", 129), "recursion limit"),
        (call("Bash", format!("pip {}", "x".repeat(1 << 20))), "longer than 1 MB"),
        (call("PowerShell", format!("pip {}", "x".repeat(1 << 20))), "longer than 1 MB"),
    ] {
        assert_has(&cause_for(&scratch, &payload), &[cause]);
    }
}

#[test]
fn a_command_past_a_limit_is_checked_up_to_there() {
    let scratch = Scratch::told(&[UV]);
    let doubled = format!("a='x y z w '; {}", "a=$a$a; ".repeat(16));
    let loops = |body: &str| nested("for i in 1 2 3 4 5 6 7 8 9; do ", body, "; done", 8);
    let shells = (0..6).fold("ls".to_owned(), |inner, _| {
        format!("sh <<E{0}\n{1}\nE{0}\n", inner.len(), nested("{ ", &inner, "\n}", 12))
    });
    for (line, cause) in [
        ("a;".repeat(50_001), "more than 100000 words"),
        (nested("$(", "ls", ")", 20_000), "more than 16 deep"),
        (nested("${a[", "0", "]}", 20_000), "more than 16 deep"),
        (nested("( ", "ls", " )", 17), "more than 16 deep"),
        (nested("case a in a) ", "ls", " ;; esac", 6), "`case` more than 5"),
        ("sudo ".repeat(25) + "ls", "more than 24 deep"),
        (shells, "more than 64 deep"),
        (loops("a=1"), "more than 20000 commands"),
        (format!("{doubled} {}", loops("echo \"$a\" > f")), "more than 32 MB"),
        (format!("{doubled} ls {}", "$a ".repeat(1000)), "more than 32 MB"),
        (format!("{doubled} echo \"$a\" | tee {}", "f ".repeat(10_000)), "more than 32 MB"),
        (format!("{doubled} echo \"$a\" > f; cat {}", "f ".repeat(10_000)), "more than 32 MB"),
        (format!("{doubled} find \"$a\" -exec ls {} +", "{}".repeat(10_000)), "more than 32 MB"),
    ] {
        let ran = tellonce(&scratch, &["check", "--shell", &line], "");
        assert_has(&ran.out, &["was not checked", cause]);
    }
    let ran = tellonce(&scratch, &["check", "--shell", &format!("pip list; {}", loops("a=1"))], "");
    assert_has(&ran.out, &["was not checked", "block: tool-pref-001"]);
}

#[test]
fn a_command_within_the_limits_is_checked_whatever_its_shape() {
    let scratch = Scratch::told(&[UV]);
    for line in [
        nested("$(", "pip list", ")", 16),
        nested("( ", "pip list", " )", 16),
        nested("case a in a) ", "pip list", "\nesac", 5),
        "sudo ".repeat(20) + "pip list",
        "true && ".repeat(5000) + "pip list",
        format!("echo {}; pip list", nested("${a[", "0", "]}", 16)),
        format!("echo {}; pip list", nested("$[", "0", "]", 20_000)),
        format!("echo {}; pip list", "a[".repeat(20_000)),
        format!("[[ {} ]]; pip list", "! ( a && ".repeat(10_000)),
        format!("rm {}; pip list", nested("{?,", "a", "}", 400)),
        format!("cd {}; pip list", "a/".repeat(50_000)),
    ] {
        let ran = tellonce(&scratch, &["check", "--shell", &line], "");
        assert!(ran.code == 1 && !ran.out.contains("not checked"), "{}: {ran:?}", &line[..30]);
    }
    let assignments = "$a = ".repeat(20_000) + "pip list";
    assert_eq!(tellonce(&scratch, &["check", "--powershell", &assignments], "").code, 1);
}

#[test]
fn many_changes_of_a_large_file_are_not_held_at_once() {
    let scratch = Scratch::new();
    let fingerprint = "checks: [{content: {if: zz, forbid: b}}, {command: {forbid: frob}}]\n".to_owned() + EXAMPLES;
    assert_eq!(tellonce(&scratch, &["rule", "add", "Leave it alone", "--fingerprint", "-"], &fingerprint).code, 0);
    scratch.put("large", "a".repeat(2_000_000));
    assert_eq!(tellonce(&scratch, &["check", "--shell", &"echo a >> large; ".repeat(80)], "").code, 0);
}

#[test]
fn a_fingerprint_past_a_limit_is_refused() {
    let scratch = Scratch::new();
    let regex = |regex: &str| format!("checks: [{{reply: {{forbid: {{regex: '{regex}'}}}}}}]\n{EXAMPLES}");
    let laughs: String = (1..10).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    for (source, cause) in [
        (format!("instead: {}", "x".repeat(256 << 10)), "at most 256 KB"),
        (format!("checks: {}", "[".repeat(100_000)), "more than 100 deep"),
        (format!("checks: {}", "[\"]\", ".repeat(40_000)), "more than 100 deep"),
        (format!("checks: {}", "[ #]\n".repeat(40_000)), "more than 100 deep"),
        (format!("checks: {}", "[!a ']', ".repeat(20_000)), "more than 100 deep"),
        (format!("instead: &a {}\ntriggers: [{}]", "x".repeat(100_000), "*a,".repeat(40_000)), "more than 1 MB"),
        (format!("a0: &a0 {}\n{laughs}", "x".repeat(1000)), "more than 1 MB"),
        (regex("((a{100}){100}){100}"), "exceeds size limit"),
        (regex(&r"\pL".repeat(80_000)), "at most 32 KB"),
        (format!("checks: [{{path: {{forbid: '{}'}}}}]\n{EXAMPLES}", "?".repeat(200_000)), "over 4 KB"),
        (format!("checks: [{{path: {{forbid: '{}'}}}}]\n{EXAMPLES}", nested("{a,", "b", "}", 40)), "over 32 groups"),
    ] {
        let ran = tellonce(&scratch, &["rule", "add", "Leave it alone", "--fingerprint", "-"], &source);
        assert_eq!(ran.code, 1, "{cause}");
        assert_has(&ran.err, &[cause]);
        assert!(ran.err.len() < 1000, "{cause}");
    }
    assert_has(&scratch.tellonce(&["rule", "test", "--fingerprint", "/dev/zero"]).err, &["limit of 256 MB"]);
    assert_eq!(scratch.ids(), [""; 0]);
    let with_alias = format!("checks: [{{command: {{forbid: &it [frob]}}}}]\ntriggers: *it\n{EXAMPLES}");
    assert_eq!(tellonce(&scratch, &["rule", "add", "Leave it alone", "--fingerprint", "-"], &with_alias).code, 0);
}

#[test]
fn a_rule_file_past_a_limit_costs_that_rule_alone() {
    let scratch = Scratch::told(&[UV]);
    let folder = scratch.place("project_memory");
    let rule = |n: usize, fingerprint: &str| {
        format!("---\natomic_id: a-{n}\ndescription: d\nfingerprint:\n  {fingerprint}\n---\n")
    };
    File::create(folder.join("huge.md")).unwrap().set_len(4 << 30).unwrap();
    scratch.put(folder.join("deep.md"), rule(1, &format!("checks:\n  {}a", "- ".repeat(100_000))));
    // Each letter of the file becomes the whole of the new text, twice over.
    let edit = format!("sed -i s/a/{}/g f", "a".repeat(2000));
    let example = format!("echo {} > f; {edit}; {edit}; frob", "a".repeat(2000));
    let check = "checks: [{content: {forbid: b}}, {command: {forbid: frob}}]";
    scratch.put(
        folder.join("edits.md"),
        rule(2, &format!("{check}\n  examples: {{block: frob, allow: [[{}]]}}", example.replace(';', ","))),
    );
    let ran = tellonce(&scratch, &["check", "--shell", "pip list"], "");
    assert_has(&ran.out, &["limit of 256 KB", "deep.md", "edits.md", "block: tool-pref-001"]);
}

#[test]
fn five_thousand_rules_are_read_although_no_hook_has_the_time_for_all() {
    let scratch = Scratch::new();
    let (session, folder) = (scratch.session(), scratch.store().join("memory"));
    for n in 0..5000 {
        let fingerprint =
            format!("{{checks: [{{command: {{forbid: t{n}x}}}}], examples: {{block: t{n}x, allow: ls}}}}");
        scratch.put(
            folder.join(format!("{n}.md")),
            format!("---\natomic_id: a-{n}\ndescription: d\nfingerprint: {fingerprint}\n---\n"),
        );
    }
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "t0x; t4999x"}});
    let is_denied = |_| {
        let payload = session.payload("PreToolUse", call.clone()).to_string();
        // Stands for a machine so slow that the hook's time is up before its work is done.
        let mut hook = scratch.command(Path::new("sh"));
        hook.args(["-c", "ulimit -c 0 && ulimit -t 2 && exec \"$0\""]).arg(binary("deterministic-block"));
        let answer = run(&mut hook, payload.as_bytes()).out;
        answer.contains("a-0") && answer.contains("a-4999")
    };
    assert!((0..60).any(is_denied));
}

#[test]
fn a_full_folder_of_rules_takes_no_more_and_loses_none() {
    let scratch = Scratch::told(&[UV]);
    let folder = scratch.place("project_memory");
    // Links to one file, as that many files would take most of the test's time.
    scratch.put(folder.join("_archived_1.md"), "---\natomic_id: a\ndescription: d\n---\n");
    (2..10_000)
        .for_each(|n| fs::hard_link(folder.join("_archived_1.md"), folder.join(format!("_archived_{n}.md"))).unwrap());
    let ran = tellonce(&scratch, &["rule", "add", "Never run `tar`."], "");
    assert_has(&ran.err, &["limit of 10000 rule files"]);
    assert_eq!(tellonce(&scratch, &["check", "--shell", "pip list"], "").code, 1);
}
