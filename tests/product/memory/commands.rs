use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::ids;
use crate::scratch::{Scratch, assert_has, binary, steady};

const AS_DECISION: [&str; 2] = ["--type", "architectural_decision"];

#[test]
fn a_note_is_found_by_parts_stems_accents_and_chinese_words() {
    let scratch = Scratch::new();
    let notes = [
        ("rotate the refreshToken on use", "refresh token"),
        ("La decisión fue usar colas", "decision"),
        ("我们用消息队列处理订单", "队列"),
        ("锁必须按顺序获取", "锁"),
        ("Retrying uploads needs jitter", "retried upload"),
        ("Written in JavaScript", "javascript"),
    ];
    for (id, query) in notes.map(|(text, query)| (scratch.note(text, &[]), query)) {
        assert_eq!(scratch.found(query, &[]).first(), Some(&id), "{query}");
    }
    assert!(scratch.found("kangaroo", &[]).is_empty());
}

#[test]
fn rare_words_come_first_then_importance_then_recency() {
    let mut scratch = Scratch::new();
    scratch.set_clock("2026-06-01");
    let recent = scratch.note("invoice layout east", &[]);
    scratch.set_clock("2026-01-01");
    let rare = scratch.note("quetzal layout south", &["--importance", "low"]);
    let critical = scratch.note("invoice layout north", &["--importance", "critical"]);
    let old = scratch.note("invoice layout west", &[]);
    scratch.set_clock("2026-06-02");
    assert_eq!(scratch.found("invoice quetzal", &[]), [rare, critical, recent, old]);
    assert_eq!(scratch.found("invoice", &["--since", "7d"]), [recent]);
    assert_eq!(scratch.found("layout", &["--importance", "low"]), [rare]);
    assert_eq!(ids(&scratch.memory(&["recall"])["relevantMemories"]), [critical, recent, old, rare]);
}

#[test]
fn an_old_note_of_common_words_is_found_among_many() {
    let scratch = Scratch::new();
    let word = |n: usize| ["apple", "pear"][n % 2];
    let many = (0..600).map(|n| json!({"content": format!("{} number {n}", word(n))}));
    scratch.import_notes([json!({"content": "apple and pear"})].into_iter().chain(many).collect());
    assert_eq!(scratch.found("pear apple", &[])[0], 1);
}

#[test]
fn a_topic_key_revises_its_note() {
    let scratch = Scratch::new();
    let id =
        scratch.note("Sessions last an hour", &["--topic-key", "auth/ttl", "--tags", "auth", "--importance", "high"]);
    assert_eq!(scratch.note("Sessions last a fortnight", &["--topic-key", "auth/ttl"]), id);
    let note = scratch.memory(&["get", &id.to_string()]);
    assert_eq!(
        json!([note["content"], note["tags"], note["importance"]]),
        json!(["Sessions last a fortnight", ["auth"], "high"])
    );
    assert!(scratch.found("hour", &[]).is_empty());
}

#[test]
fn a_decision_supersedes_only_what_it_overrides() {
    let scratch = Scratch::new();
    let decide = |text, path| scratch.note(text, &[&AS_DECISION[..], &["--affects", path]].concat());
    let old = decide("Keep carts in Postgres", "src/cart");
    let other_subject = decide("Prices are integers", "src/cart");
    let other_path = decide("Keep invoices in Postgres", "src/billing");
    let new = decide("Keep carts in Redis instead of Postgres", "src/cart/");
    assert_eq!(ids(&json!(scratch.notes())), [other_subject, other_path, new]);
    assert_eq!(scratch.memory(&["get", &old.to_string()])["supersededBy"], new);
    assert!(scratch.found("carts", &["--archived"]).contains(&old));
    scratch.memory(&["restore", &old.to_string()]);
    assert_eq!(scratch.notes().len(), 4);
}

#[test]
fn notes_are_related_in_time_and_by_what_they_share() {
    let scratch = Scratch::new();
    let first = scratch.note("Webhooks are signed", &["--tags", "payments"]);
    let second = scratch.note("Refunds take days", &["--tags", "payments", "--affects", "src/ledger.rs"]);
    let third = scratch.note("Rows are append-only", &["--affects", "src/ledger.rs"]);
    scratch.note("The logo is teal", &[]);
    let tree = &scratch.memory(&["connections", &first.to_string(), "--depth", "2"])["connections"];
    assert_eq!((ids(tree), ids(&tree[0]["connections"])), (vec![second], vec![third]));
    let timeline = scratch.memory(&["timeline", &second.to_string(), "--window", "1"]);
    assert_eq!((ids(&timeline["before"]), ids(&timeline["after"])), (vec![first], vec![third]));
    assert_eq!(ids(&scratch.memory(&["anticipate", "verify webhooks"])["relevantMemories"]), [first, second]);
    let stats = scratch.memory(&["stats"]);
    assert_eq!((&stats["total"], &stats["byType"]), (&json!(4), &json!({"general_insight": 4})));
}

#[test]
fn a_choice_in_two_projects_is_a_global_pattern_and_notes_stay_apart() {
    let scratch = Scratch::new();
    let other = scratch.repository("blog");
    scratch.note("Instead of MySQL we use PostgreSQL", &AS_DECISION);
    assert_eq!(scratch.memory(&["patterns"]), json!([]));
    let theirs =
        scratch.note("Posts go in Postgres", &[&AS_DECISION[..], &["--project", other.to_str().unwrap()]].concat());
    let found = &scratch.memory(&["patterns"])[0];
    assert_eq!(json!([found["pattern"], found["frequency"], found["global"]]), json!(["postgres", 2, true]));
    assert!(!scratch.found("posts", &[]).contains(&theirs));
    assert_eq!(scratch.found("posts", &["--project", "blog"]), [theirs]);
    assert_eq!(scratch.found("postgres", &["--project", "all"]).len(), 2);
}

#[test]
fn notes_and_sessions_follow_a_new_remote() {
    let scratch = Scratch::new();
    scratch.session().record(super::DECISION);
    scratch.git(&["remote", "add", "origin", "https://example.com/team/store.git"]);
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    Last session (just now): We decided to keep carts in Redis rather than Postgres, because abandoned carts expire by themselves.
    </tellonce>
    ");
    assert_eq!(scratch.found("carts", &[]).len(), 1);
    assert_snapshot!(steady(scratch.notes()[0]["project"].as_str().unwrap()), @"store-[key]");
}

#[test]
fn an_acfm_export_imports_once_and_survives_a_round_trip() {
    let scratch = Scratch::new();
    let file = json!([
        {"id": 7, "topicKey": "jwt", "type": "security_fix", "content": "Tokens rotate", "projectPath": "/home/a/their-copy",
         "changeName": "auth", "sessionId": null, "confidence": 0.8, "importance": "high", "tags": "[\"auth\"]", "relatedTo": [9],
         "shareable": 1, "author": "a", "codeSnippet": "x()", "errorMessage": "e", "solution": "s",
         "createdAt": "2025-03-01 10:00:00", "updatedAt": "2025-03-02T10:00:00.000Z"},
        {"id": 9, "content": "Only content"},
        {"topicKey": "jwt", "content": "Tokens never rotate", "updatedAt": "2024-01-01"},
    ]);
    assert_eq!(scratch.import_notes(file.clone())["imported"], 2);
    let notes = scratch.notes();
    assert_eq!(
        json!([notes[0]["tags"], notes[0]["relatedTo"], notes[0]["createdAt"]]),
        json!([["auth"], [2], "2025-03-01T10:00:00Z"])
    );
    assert_eq!(scratch.import_notes(file)["unchanged"], 3);
    assert_eq!(scratch.notes(), notes);

    let teammate = Scratch::new();
    teammate.import_notes(json!(notes));
    let without_project = |mut notes: Vec<Value>| {
        notes.iter_mut().for_each(|note| note["project"] = Value::Null);
        notes
    };
    assert_eq!(without_project(teammate.notes()), without_project(notes));
}

#[test]
fn a_note_that_is_not_shareable_is_only_in_a_backup() {
    let scratch = Scratch::new();
    scratch.import_notes(json!([{"content": "The audit is in May", "shareable": 0}, {"content": "Carts expire"}]));
    assert_snapshot!(scratch.ok("tellonce", &["memory", "export", "notes.json"]), @"Wrote 1 note to notes.json, and left out 1 note marked as not shareable");
    assert!(!scratch.ok("tellonce", &["memory", "export"]).contains("audit"));
    assert_eq!(scratch.memory(&["export", "--project", "all"])["count"], 2);
}

#[test]
fn pruning_by_age_archives_and_a_dry_run_does_not() {
    let mut scratch = Scratch::new();
    scratch.set_clock("2026-01-01");
    let old = scratch.note("The old gateway", &[]);
    scratch.set_clock("2026-06-01");
    let new = scratch.note("The new gateway", &[]);
    assert_eq!(ids(&scratch.memory(&["prune"])["notes"]), [0; 0]);
    assert_eq!(ids(&scratch.memory(&["prune", "--older-than", "90", "--dry-run"])["notes"]), [old]);
    assert_eq!(scratch.notes().len(), 2);
    scratch.memory(&["prune", "--older-than", "90"]);
    assert_eq!((scratch.found("gateway", &[]), scratch.found("gateway", &["--archived"])), (vec![new], vec![new, old]));
}

#[test]
fn a_note_that_is_deleted_permanently_leaves_no_trace_of_any_wording() {
    for is_deleted_first in [false, true] {
        let scratch = Scratch::new();
        scratch.note("The zanzibar cluster", &["--topic-key", "k"]);
        let id = scratch.note("The zanzibar farm", &["--topic-key", "k"]).to_string();
        if is_deleted_first {
            scratch.memory(&["delete", &id]);
        }
        scratch.memory(&["delete", &id, "--permanently"]);
        assert_has(&scratch.tellonce(&["memory", "get", &id]).err, &["no note 1"]);
        assert_eq!(scratch.files_holding("zanzibar"), [""; 0]);
    }
}

#[test]
fn neither_a_revision_nor_an_import_destroys_a_notes_text() {
    let scratch = Scratch::new();
    let id = scratch.note("Invoices round half up", &["--topic-key", "rounding"]);
    let undated = json!([{"content": "Invoices round down", "topicKey": "rounding"}]);
    assert_eq!([0, 1].map(|_| scratch.import_notes(undated.clone())["imported"].take()), [1, 0]);
    assert_eq!(scratch.found("invoices round", &[]).len(), 2);

    assert_eq!(scratch.note("Invoices round to even", &["--topic-key", "rounding"]), id);
    let later = json!([{"content": "Invoices round up", "topicKey": "rounding", "updatedAt": "2999-01-01"}]);
    assert_eq!(scratch.import_notes(later)["revised"], 1);
    let all = scratch.memory(&["search", "invoices round", "--archived"]).to_string();
    assert_has(&all, &["round half up", "round down", "round to even", "round up"]);
    assert_eq!(scratch.notes().len(), 2);
}

#[test]
fn a_hook_never_supersedes_the_users_note_and_a_deleted_note_supersedes_nothing() {
    let scratch = Scratch::new();
    let options = ["--type", "architectural_decision", "--affects", "cart.py"];
    let own = scratch.note("We keep carts in Postgres, because they must survive a restart.", &options);
    let session = scratch.session();
    session.prompt("Move the carts.");
    session.wrote("cart.py", "");
    let reply = "We decided to keep carts in Redis instead of Postgres, replacing the old store, because they expire.";
    let notice = session.stop_at("record-session", reply, false).notice();
    assert!(notice.contains("noted") && !notice.contains("superseding"), "{notice}");
    assert!(scratch.found("carts", &[]).contains(&own));

    let newer = scratch.note("Carts are cookies now.", &["--supersedes", &own.to_string()]);
    assert!(!scratch.found("carts", &[]).contains(&own));
    scratch.memory(&["delete", &newer.to_string()]);
    assert!(scratch.found("carts", &[]).contains(&own));
}

#[test]
fn the_mcp_server_offers_the_same() {
    let scratch = Scratch::new();
    let mut server =
        scratch.command(&binary("tellonce")).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})).unwrap();
    output.next();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    let mut call = |name: &str, arguments: Value| {
        let params = json!({"name": name, "arguments": arguments});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params})).unwrap();
        output.next().unwrap().unwrap()
    };
    assert_snapshot!(call("save_note", json!({"content": "Labels expire", "type": "api_pattern"})), @r#"
    {"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"Saved #1 [api_pattern, medium] Labels expire\nTell the user that."}],"isError":false}}
    "#);
    for command in ["search", "recall", "anticipate", "get", "timeline", "connections", "export"] {
        assert_has(&call("read_notes", json!({"command": command, "query": "label", "id": 1})), &["Labels expire"]);
    }
    assert_snapshot!(call("read_notes", json!({"command": "get"})), @r#"{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"tellonce: this command needs `id`. Nothing was changed."}],"isError":true}}"#);
    assert_snapshot!(call("manage_notes", json!({"command": "delete", "id": 1})), @r#"{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"Deleted #1 [api_pattern, medium] Labels expire\nUndo: `tellonce undo`. To leave no copy: `tellonce memory delete 1 --permanently`"}],"isError":false}}"#);
    drop(input);
    server.wait().unwrap();
}
