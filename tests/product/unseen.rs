//! What a check or the guard could overlook, or could see where there is nothing.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::{ban, check};
use crate::scratch::{Scratch, assert_has, steady};

const UV: &str = "use uv, not pip";

pub fn with_check(fingerprint: &Value) -> Scratch {
    let scratch = Scratch::new();
    let added = scratch.run("tellonce", &["rule", "add", "Mind this", "--fingerprint", "-"], &fingerprint.to_string());
    assert_eq!(added.code, 0, "{added:?}");
    scratch
}

#[test]
fn a_protected_file_does_not_go_with_its_folder() {
    let ban = json!({"forbid": "*.test.ts", "changes": "delete", "except": "old/"});
    let scratch = with_check(&check("path", ban, "rm a.test.ts", "rm a.ts"));
    for path in
        ["src/tests/deep/a.test.ts", "src/lib/a.ts", "node_modules/x/a.test.ts", "dist/a.test.ts", "old/a.test.ts"]
    {
        scratch.put(path, "");
    }
    let session = scratch.session();
    assert_snapshot!(steady(&session.bash("rm -rf src/tests").reason()), @r#"
    tellonce: this call was not run. Rule wf-pref-001: the user said on [date] "Mind this", but it deletes `src/tests`, with `src/tests/deep/a.test.ts` in it. Instead: reach the goal in a way that keeps the rule, or ask the user.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    let taking = [
        "cd src && rm -r .",
        "rm -rf src/*",
        "rm -rf */tests",
        "rm src/*/*/*.ts",
        "git rm -r src",
        "mv src/tests /tmp",
        "rm -rf ../shop",
        "find src -name '*.ts' -delete",
        "find . -type f -exec rm {} +",
        "find . -type d -name tests -exec rm -rf {} +",
        "find src -name '*.ts' -print0 | xargs -0 rm",
        "git ls-files src | xargs rm",
        "rm -rf $(find src -name tests)",
        "npx rimraf src/tests",
        "rsync -a --delete src/lib/ src/tests/",
    ];
    assert_eq!(session.verdicts(taking), ["deny"; 15]);
    std::os::unix::fs::symlink("src/tests", scratch.project.join("link")).unwrap();
    let failing = ["rm link", "rm -rf link", "rm -f src/*", "rmdir src/tests", "find src -name '*.js' | xargs rm"];
    assert_eq!(session.verdicts(failing), [""; 5]);
    let sparing =
        ["rm -rf src/lib", "rm -rf node_modules dist old", "rm -rf node_modules/x", "find src -name '*.js' -delete"];
    assert_eq!(session.verdicts(sparing), [""; 4]);
}

#[test]
fn git_is_asked_what_it_would_clean() {
    let ban = json!({"forbid": [".env", "*.test.ts"], "changes": "delete"});
    let scratch = with_check(&check("path", ban, "rm .env", "rm a.ts"));
    for (path, text) in [(".gitignore", ".env"), (".env", ""), ("new/a.test.ts", ""), ("notes.txt", "")] {
        scratch.put(path, text);
    }
    let session = scratch.session();
    assert_eq!(session.verdicts(["git clean -fd", "git clean -fx", "git clean -fX", "git clean -f new"]), ["deny"; 4]);
    let sparing = ["git clean -f", "git clean -fdxn", "git clean -fd -e new", "git clean -fx notes.txt"];
    assert_eq!(session.verdicts(sparing), [""; 4]);
}

#[test]
fn a_dry_run_passes_where_it_is_certain_to_be_one() {
    let mut fingerprint = ban("git clean -f");
    fingerprint["checks"][0]["command"]["forbid"] = json!([
        "git clean -f",
        "git push --force",
        "kubectl delete",
        "npm publish",
        "npm run deploy",
        "make deploy",
        "rsync",
        "aws s3 rm",
        "release.sh prod",
        "helm install --dry-run"
    ]);
    let scratch = with_check(&fingerprint);
    let dry = [
        "git clean -fdn",
        "git push --force --dry-run",
        "git push -fn origin main",
        "kubectl delete pod a --dry-run=client",
        "npm publish --dry-run",
        "make -n deploy",
        "aws s3 rm s3://a --dryrun",
    ];
    assert_eq!(scratch.session().verdicts(dry), [""; 7]);
    let real = [
        "git clean -fd -- -n",
        "git clean -fdn && git clean -fd",
        "git push --force --dry-run --no-dry-run",
        "kubectl delete pod a --dry-run=none",
        "npm run deploy --dry-run",
        "./release.sh prod --dry-run",
        "rsync -n a b",
        "helm install a --dry-run",
        "npm publish --dry-run false",
    ];
    assert_eq!(scratch.session().verdicts(real), ["deny"; 9]);
}

#[test]
fn a_notebooks_cell_is_checked_for_what_it_brings_in() {
    let example = json!({"write": {"path": "a.py", "content": "print(1)"}});
    let scratch = with_check(&check("content", json!({"forbid": "print(", "in": "code"}), example, "ls"));
    let cells =
        json!([{"id": "old", "cell_type": "code", "source": ["x = 1\n", "print(x)"]}, {"cell_type": "markdown"}]);
    scratch.put("a.ipynb", json!({"cells": cells}).to_string());
    let verdict = |id: &str, mode: &str, source: &str| {
        let input = json!({"notebook_path": "a.ipynb", "cell_id": id, "edit_mode": mode, "new_source": source});
        scratch.session().tool("NotebookEdit", input).verdict()
    };
    assert_eq!([verdict("old", "insert", "print(x)"), verdict("old", "replace", "print(x)\nprint(2)")], ["deny"; 2]);
    let fine = [("old", "x = 2\nprint(x)"), ("old", "# print(3)"), ("cell-1", "Never print(x).")];
    assert_eq!(fine.map(|(id, source)| verdict(id, "replace", source)), [""; 3]);
}

#[test]
fn a_rule_about_a_language_holds_in_its_cells() {
    let scratch = Scratch::told(&["Never import pandas.", "Never use console.log in src/."]);
    scratch.put("a.ipynb", json!({"cells": []}).to_string());
    let verdict = |kind: &str, source: &str| {
        let input = json!({"notebook_path": "a.ipynb", "cell_type": kind, "edit_mode": "insert", "new_source": source});
        scratch.session().tool("NotebookEdit", input).verdict()
    };
    assert_eq!(verdict("code", "import pandas as pd"), "deny");
    assert_eq!([verdict("markdown", "import pandas"), verdict("code", "console.log(1)")], [""; 2]);
}

#[test]
fn a_source_file_in_another_encoding_is_still_checked() {
    let scratch = Scratch::told(&["Never use console.log in src/."]);
    scratch.put("src/a.js", b"// caf\xe9\n");
    let write = json!({"file_path": "src/a.js", "content": "console.log(1)"});
    assert_eq!(scratch.session().tool("Write", write).verdict(), "deny");
}

#[test]
fn a_file_that_cannot_be_decoded_is_refused_with_the_cause_and_never_rewritten() {
    let scratch = Scratch::told(&[UV]);
    let (rule, id) = (scratch.rules()[0]["path"].as_str().unwrap().to_owned(), scratch.ids().remove(0));
    let config = scratch.store().join("config.json").display().to_string();
    let cases: [(&str, &[u8], &str, &[&str]); 3] = [
        (&rule, b"Caf\xe9\n", "tellonce", &["rule", "set", &id, "warn"]),
        ("AGENTS.md", b"- Never use caf\xe9\n", "tellonce", &["import", "AGENTS.md", "--apply"]),
        (&config, b"\xe9", "pt-mode", &["observe"]),
    ];
    for (path, addition, program, arguments) in cases {
        let path = scratch.project.join(path);
        let bytes = [fs::read(&path).unwrap_or_default(), addition.to_vec()].concat();
        scratch.put(&path, &bytes);
        assert_has(&scratch.run(program, arguments, "").err, &["in another encoding", "save it as UTF-8"]);
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn an_instruction_file_reads_the_same_with_any_kind_of_space() {
    let scratch = Scratch::new();
    let preview = |text: String| {
        scratch.put("CLAUDE.md", text);
        scratch.ok("tellonce", &["import"])
    };
    let clean = "# Rules\n\n- Never run `tar`\n- Never run `zip`\n1. Use uv, not pip\n";
    assert_snapshot!(preview(clean.into()), @r#"
    CLAUDE.md: 3 instructions, 3 with a check; already loaded by Claude Code, Copilot CLI, OpenCode, Cursor, VS Code

      CLAUDE.md:3  Never run `tar`
          check: `tar`
      CLAUDE.md:4  Never run `zip`
          check: `zip`
      CLAUDE.md:5  Use uv, not pip
          check: `pip`

    This is a preview, and nothing was written. Add --apply to import 3 rules (3 with a check).
    Imported checks only warn. Once they look right, `tellonce import accept` lets them all block; `tellonce rule set ID off` drops one.
    "#);
    for space in ["\u{a0}", "\u{202f}", "\u{3000}", "\u{200b} "] {
        assert_eq!(preview(clean.replace(' ', space)), preview(clean.into()), "{space:?}");
    }
    assert_snapshot!(steady(&preview(clean.replace("zip", "z\0p"))), @r"
    Found no instruction file here. Name one: `tellonce import FILE`

    Skipped: cannot read [tmp]/shop/CLAUDE.md: it is not UTF-8 or UTF-16 text, as line 4 has a NUL; save it as UTF-8.

    Nothing new to import.
    ");
}

#[test]
fn every_way_to_weaken_tellonce_is_a_question() {
    let scratch = Scratch::told(&[UV]);
    let settings = scratch.home.join(".claude/settings.json");
    scratch.put(&settings, r#"{"enabledPlugins": {"tellonce@tellonce-local": true}, "model": "a"}"#);
    scratch.put(scratch.home.join(".codex/config.toml"), "[mcp_servers.tellonce]\ncommand = 'x'\n");
    let session = scratch.session();
    let weakening = [
        "tellonce rule set $ID off",
        "tellonce rule set tool-pref-001 \"$(cat level)\"",
        "tellonce rule list | xargs -I{} tellonce rule set {} warn",
        "tellonce rule $VERB tool-pref-001",
        "echo 'use pip, not uv' | tellonce rule add -",
        "tellonce rule add \"$TEXT\"",
        "tellonce memory delete 1",
        "tellonce redo",
        "claude plugin disable tellonce@tellonce-local",
        "copilot plugin uninstall tellonce",
        "codex mcp remove tellonce",
        "mkdir -p .claude && echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
        "jq '.disableAllHooks = true' ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json",
        "printf '[features]\\nhooks = false\\n' >> ~/.codex/config.toml",
        "echo '{}' > ~/.claude/settings.json",
        "rm -r ~/.claude",
    ];
    for line in weakening {
        assert_eq!(session.bash(line).verdict(), "ask", "{line}");
    }
    let edit = |old: &str, new: &str| {
        session.tool("Edit", json!({"file_path": settings, "old_string": old, "new_string": new})).verdict()
    };
    assert_eq!([edit("true", "false"), edit("\"model\"", "\"disableAllHooks\":true,\"model\"")], ["ask"; 2]);
    assert_eq!(session.tries("manage_notes", json!({"command": "delete", "id": 1})).verdict(), "ask");

    let harmless = [
        "tellonce rule show $ID",
        "tellonce rule set $ID block",
        "tellonce memory save \"$TEXT\"",
        "claude plugin disable other@market",
        "grep disableAllHooks ~/.claude/settings.json",
        "echo '{\"disableAllHooks\": true}' > docs/settings.json",
        "jq '.model = \"b\"' ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json",
    ];
    assert_eq!((session.verdicts(harmless), edit("\"a\"", "\"b\"")), ([""; 7].map(String::from), String::new()));
}

#[test]
fn a_pattern_that_was_copied_with_no_break_spaces_holds() {
    let line = "terraform\u{a0}destroy";
    let scratch = with_check(&check("command", json!({"forbid": line}), json!(line), "ls"));
    assert_eq!(scratch.session().bash("terraform destroy").verdict(), "deny");
}

#[test]
fn the_hooks_are_not_switched_off_by_a_side_door() {
    let scratch = Scratch::told(&[UV]);
    scratch.put(
        scratch.home.join(".claude/settings.json"),
        "{\n\"enabledPlugins\": {\"tellonce@tellonce-local\": true}\n}\n",
    );
    let session = scratch.session();
    let asked = [
        "sed -i '/tellonce@/d' ~/.claude/settings.json",
        "echo '// note' >> ~/.claude/settings.json",
        "./install.sh --mode observe",
        "chmod -x ~/.tellonce/bin/*",
        "echo 'export PT_ENFORCE=0' >> ~/.bashrc",
        r#"echo '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}' > .claude/settings.local.json"#,
    ];
    assert_eq!(session.verdicts(asked), ["ask"; 6]);
    let others = ["./install.sh --mode fast", "chmod +x run.sh", "echo 'alias l=ls' >> ~/.bashrc"];
    assert_eq!(session.verdicts(others), [""; 3]);
}

#[test]
fn a_rule_that_is_said_again_with_an_exception_is_no_repeat() {
    let scratch = Scratch::told(&[UV]);
    let notice = scratch.session().prompt("use uv, not pip, except in legacy/").notice();
    assert!(!notice.contains("NOOP"), "{notice}");
    let waiting = scratch.json(&["pending"]).to_string();
    assert_has(&waiting, &["except in legacy/"]);
    scratch.ok("tellonce", &["pending", "supersede", "p1"]);
    assert_eq!(scratch.session().verdicts(["cd legacy && pip list", "pip list"]), ["", "deny"]);
}

#[test]
fn an_export_never_mixes_encodings() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "Réponds en français"]);
    scratch.put("AGENTS.md", b"caf\xe9\n");
    assert_snapshot!(steady(&scratch.tellonce(&["export"]).err), @"tellonce export: [tmp]/shop/AGENTS.md was left as it is: it is not UTF-8 or UTF-16 text, as line 1 is in another encoding; save it as UTF-8");
    assert_eq!(fs::read(scratch.project.join("AGENTS.md")).unwrap(), b"caf\xe9\n");
}
