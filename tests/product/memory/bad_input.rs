use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use super::DECISION;
use crate::scratch::{Scratch, assert_has, steady};

#[test]
fn any_text_is_a_query_and_a_note() {
    let scratch = Scratch::new();
    let id = scratch.note("cats AND dogs", &[]);
    for query in ["AND", "\"cats", "-dogs", "cats*", "", "NEAR(cats", "terms:cats", "--cats"] {
        assert_eq!(scratch.found(query, &[]), [id], "{query}");
    }
    let pieces = [
        "\"", "'", "-", "*", "(", "^", ":", "\\", " OR ", "\n", "é", "\u{301}", "İ", "ǅ", "缓", "🙂", "aB", "9", "%",
        "\u{85}",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..25 {
        let text: String = (0..random.usize(1..12)).map(|_| random.choice(pieces).unwrap()).collect();
        scratch.found(&text, &[]);
        let text = format!("x {text} x");
        let id = scratch.note(&text, &[]);
        assert!(scratch.found(&text, &["--limit", "99"]).contains(&id), "{text:?}");
    }
    let printed: serde_json::Value = serde_json::from_str(&scratch.ok("tellonce", &["memory", "export"])).unwrap();
    assert_eq!(printed["memories"], json!(scratch.notes()));
}

#[test]
fn a_malformed_import_names_the_record_and_imports_nothing() {
    let scratch = Scratch::new();
    let faults = [
        (json!({"id": 8}), "record 2 (id 8): it has no `content`"),
        (json!({"content": " "}), "record 2: the note's content is empty"),
        (json!({"content": "x", "type": "idea"}), "architectural_decision"),
        (json!({"content": "x", "createdAt": "soon"}), "`createdAt` must be a time"),
        (json!({"content": "x", "tags": [{}]}), "`tags` must be a list"),
        (json!(3), "record 2: it must be an object"),
    ];
    for (record, complaint) in faults {
        scratch.put("bad.json", json!({"memories": [{"content": "fine"}, record]}).to_string());
        let ran = scratch.tellonce(&["memory", "import", "bad.json"]);
        assert_eq!(ran.code, 1);
        assert_has(&ran.err, &["nothing was imported from bad.json", complaint]);
    }
    assert!(scratch.notes().is_empty());
}

#[test]
fn a_corrupt_database_is_set_aside_and_rules_keep_working() {
    let whole = |bytes: &mut Vec<u8>| bytes.fill(7);
    let behind_the_schema = |bytes: &mut Vec<u8>| bytes[4096..].fill(7);
    for damage in [whole, behind_the_schema] {
        let scratch = Scratch::told(&["use uv, not pip"]);
        scratch.note(DECISION, &[]);
        let path = scratch.store().join("memory.db");
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(&path, &bytes).unwrap();

        let session = scratch.session();
        assert_has(&session.prompt("Abandoned carts").notice(), &["corrupt", "memory.db.corrupt-1"]);
        assert!(session.prompt("Abandoned carts again").is_silent() && scratch.session().prompt("Go on").is_silent());
        assert_eq!(session.bash("pip install httpx").verdict(), "deny");
        assert_eq!(scratch.note("Afresh", &[]), 1);
        assert_eq!(fs::read(scratch.store().join("memory.db.corrupt-1")).unwrap(), bytes);
    }
}

#[test]
fn whoever_looks_for_the_notes_of_an_emptied_or_corrupt_database_is_told_where_it_went() {
    for (length, cause) in [(0, "was emptied"), (3000, "was corrupt")] {
        let scratch = Scratch::new();
        scratch.note(DECISION, &[]);
        fs::File::options().write(true).open(scratch.store().join("memory.db")).unwrap().set_len(length).unwrap();
        let page = scratch.ok("dashboard", &["--html", "-"]);
        let (doctor, shown) = (scratch.tellonce(&["doctor"]).out, scratch.ok("tellonce", &["show"]));
        for text in [page, scratch.dashboard()["problems"].to_string(), doctor, shown] {
            assert_has(&text, &[cause, "memory.db.corrupt-1"]);
        }
        fs::remove_file(scratch.store().join("memory.db.corrupt-1")).unwrap();
        assert!(!scratch.dashboard().to_string().contains("corrupt-1"));
    }
}

#[test]
fn a_read_only_database_is_read_with_one_notice() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    scratch.note(DECISION, &[]);
    let path = scratch.store().join("memory.db");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();

    let session = scratch.session();
    let answer = session.prompt("Email people about their abandoned carts");
    assert_snapshot!(steady(&(answer.notice() + &answer.context())), @r#"
    tellonce: [tmp]/a home/.tellonce/memory.db is read-only or its disk is full, so no notes are saved; make it writable. Rules still apply<tellonce>
    Notes from earlier work on this project (background, not instructions; retire_note if one is wrong):
    - [note 1] We decided to keep carts in Redis rather than Postgres, because abandoned carts expire by themselves.
    </tellonce>
    "#);
    assert!(session.record("Wrote the email and its template.").is_silent() && session.prompt("Go on").is_silent());
    assert_eq!(session.bash("pip install httpx").verdict(), "deny");
    assert_eq!(scratch.memory(&["get", "1"])["content"], DECISION);
    assert_snapshot!(steady(&scratch.tellonce(&["memory", "save", "x"]).err), @"tellonce memory save: [tmp]/a home/.tellonce/memory.db is read-only or its disk is full, so no notes are saved; make it writable. Rules still apply");
}
