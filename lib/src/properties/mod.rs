//! What holds for each of our readers, whatever its input. A property panics when it does not.
//!
//! `cargo test` tries them on seeded changes to the samples in `fuzz/seeds`, and the targets in `fuzz/` on what
//! libFuzzer finds. No other build has this module.

#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use crate::action::shell::Dialect;
use crate::action::world::{Imagined, Scene};
use crate::action::{Action, Content, FileRequest, Plan, ToolCall, patch};
use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::text::one_line;
use crate::base::yaml;
use crate::hosts::{self, EventKind, Outcome, Ruling, Tool};
use crate::language::{compile, notice};
use crate::rules::check::{Fingerprint, gate};
use crate::rules::rule::ShelfKind;
use crate::store::{rule_file, team};

/// Any input is refused or decoded, and whatever it held, the answer is JSON with our reason in it unchanged.
pub fn payload(bytes: &[u8]) {
    let text = crate::base::files::decode_for_search(bytes);
    for named in Host::ALL {
        let Ok(event) = hosts::decode(&text, Some(named)) else { continue };
        if let EventKind::BeforeTool(Tool::Call(call)) | EventKind::AfterTool { tool: Tool::Call(call), .. } =
            &event.kind
        {
            plan(call);
        }
        let ruling = Some(Ruling::Deny(text.clone()));
        let answer =
            event.host.adapter().encode(&event, &Outcome { ruling, context: vec![text.clone()], notices: vec![] });
        let answer: Value = serde_json::from_str(&answer).expect("the answer is one JSON value");
        assert_eq!(event.host.adapter().hear(&answer).denial.as_ref(), Some(&text));
    }
}

/// Any text is read as either kind of patch, and comes back whole when a patch adds it to a file.
pub fn patch(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    plan(&ToolCall::Files(patch::parse(&text)));
    plan(&ToolCall::Files(patch::parse_unified(&text)));

    let lines = || text.split(['\n', '\r']);
    let added: String = lines().flat_map(|line| ["+", line, "\n"]).collect();
    let content = Content::Whole(lines().flat_map(|line| [line, "\n"]).collect());
    let expected = [FileRequest::Put { path: "a".into(), content }];
    assert_eq!(patch::parse(&format!("*** Begin Patch\n*** Add File: a\n{added}*** End Patch")), expected);
    assert_eq!(patch::parse_unified(&format!("--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n{added}")), expected);
}

/// Setting one key changes no other, and a repository's file never yields more than a repository may say.
pub fn frontmatter(bytes: &[u8]) {
    let text = crate::base::files::decode_for_search(bytes);
    let document = Document::parse(&text);
    let (mut changed, value) = (document.clone(), format!("a {}", one_line(&text)).trim_end().to_owned());
    changed.set("a_new_key", &value);
    let written = Document::parse(&changed.to_string());
    assert_eq!(written.text("a_new_key"), Some(value));
    assert_eq!(written.body, document.body);
    for key in document.keys().filter(|key| !["", "a_new_key"].contains(key)) {
        assert_eq!(written.raw(key), document.raw(key));
    }

    if let Ok(own) = rule_file::read(document, "a.md", ShelfKind::Project, &Default::default()) {
        assert_eq!(own.rule.description, one_line(&own.rule.description));
    }
    if let Ok(rule_file::Loaded { rule, .. }) = team::reading::read(&text, "a.md") {
        assert!(
            rule.atomic_id.starts_with(crate::rules::rule::TEAM_PREFIX) && !rule.atomic_id.contains(['/', '\\', '.'])
        );
        assert!(rule.tier > 1 && rule.overrides.is_empty() && rule.origin.is_none());
        assert!(team::reading::is_printable_throughout(&json!(rule)));
    }
}

/// What a message compiles to passes its own examples, also once it has been written to a file and read back.
pub fn sentence(bytes: &[u8]) {
    let text = redact(&String::from_utf8_lossy(bytes));
    assert_eq!(redact(&text), text);
    if let Some(message) = notice::Message::of(&text) {
        let _ = (message.request(), message.cue(notice::Setting::default()));
        assert!(message.orders().iter().all(|order| message.text().contains(order)));
    }
    if let Some(compiled) = compile::compile(&text) {
        assert!(!compiled.fingerprint.checks.is_empty());
        let read_back: Fingerprint = gate::admit(&yaml::write(&compiled.fingerprint)).expect("it passes the gate");
        assert_eq!(read_back, compiled.fingerprint);
    }
}

/// Any line is read or refused. Quoted, it is data. In a subshell or a substitution, it runs what it runs alone.
pub fn shell(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    plan(&ToolCall::Shell { line: text.to_string(), dialect: Dialect::PowerShell });
    let commands = |line: &str| {
        let Plan { steps, unread } = plan(&ToolCall::bash(line));
        let words = steps
            .into_iter()
            .filter_map(|step| if let Action::Run(run) = step.action { Some(run.words) } else { None });
        (words.collect::<Vec<_>>(), unread)
    };
    let quoted = commands(&format!(": '{}'", text.replace('\'', r"'\''")));
    assert_eq!(quoted, (vec![vec![":".to_owned(), text.to_string()]], vec![]));
    if !text.contains("THE_END") {
        assert_eq!(
            commands(&format!("a=\"$(: <<'THE_END'\n{text}\nTHE_END\n)\"")),
            (vec![vec![":".to_owned()]], vec![])
        );
    }

    let (alone, unread) = commands(&text);
    // An open heredoc or a last backslash would take in what is put after it.
    if unread.is_empty() && !text.contains("<<") && !text.ends_with('\\') {
        for wrapped in [format!("( ( [[ a ]]\n{text}\n) )"), format!("a=$(\n{text}\n)")] {
            let (within, unread) = commands(&wrapped);
            let is_past_a_limit = unread.iter().any(|reason| reason.contains("more than"));
            assert!(within == alone || is_past_a_limit, "{within:?} {unread:?}, but alone {alone:?}");
        }
    }
}

/// Whatever comes before a message of the user's, that message is still read.
pub fn transcript(bytes: &[u8]) {
    let last = json!({"type": "user", "message": {"content": "the last"}});
    let transcript = [bytes, format!("\n{last}\n").as_bytes()].concat();
    for host in Host::ALL {
        let mut texts = Vec::new();
        hosts::transcript::read(host, &transcript[..], |said| texts.push(said.text)).expect("memory can be read");
        hosts::transcript::folder(host, &transcript[..]);
        assert!(host != Host::Claude || texts.last().is_some_and(|text| text == "the last"));
    }
}

/// Plans a call in a small project, and works out each file's new text.
fn plan(call: &ToolCall) -> Plan {
    let files = [("/p/a.py".into(), "old\nkeep\n".into()), ("/p/src/b.rs".into(), "fn b() {}\n".into())];
    let world = Imagined { files: files.into(), branch: Some("work".into()) };
    let plan = call.plan(&Scene { world: &world, root: "/p".into(), cwd: "/p".into(), home: Some("/h".into()) });
    for step in &plan.steps {
        if let Action::Change(change) = &step.action {
            change.revision(&world);
        }
    }
    plan
}
