//! `tellonce export`.

use std::fs;
use std::os::unix::fs::symlink;

use insta::assert_snapshot;

use crate::scratch::{Scratch, assert_has, steady};

const BEGIN: &str = "<!-- tellonce:begin -->";
const END: &str = "<!-- tellonce:end -->";

fn agents_md(scratch: &Scratch) -> Vec<u8> {
    fs::read(scratch.project.join("AGENTS.md")).unwrap()
}

#[test]
fn the_block_follows_the_rules_and_the_rest_of_the_file_stays() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let (head, tail): (&[u8], &[u8]) = (b"\xef\xbb\xbf# Caf\xe9\r\n\r\nno newline", b"\tmine \n\r\nlast");
    scratch.put("AGENTS.md", head);
    assert_snapshot!(steady(&scratch.ok("tellonce", &["export"])), @"Wrote 1 rule to [tmp]/shop/AGENTS.md. Your personal rules are among them; `--scope team` leaves those out.");
    scratch.put("AGENTS.md", [&agents_md(&scratch), tail].concat());
    assert_eq!(scratch.json(&["export"])["changed"], false);

    scratch.ok("tellonce", &["rule", "forget", "tool-pref-001"]);
    scratch.ok("tellonce", &["rule", "add", &format!("never write {END} in *docs*")]);
    assert_eq!([0; 2].map(|_| scratch.json(&["export"])["changed"].clone()), [true, false]);
    let file = agents_md(&scratch);
    let block = String::from_utf8(file.strip_prefix(head).unwrap().strip_suffix(tail).unwrap().to_vec()).unwrap();
    assert!(
        block.starts_with(&format!("\r\n\r\n{BEGIN}\r\n")) && block.ends_with(&format!("\r\n{END}\r\n")),
        "{block:?}"
    );
    assert_has(&block, &["\\<!-- tellonce:end --> in \\*docs\\*"]);
    assert!(!block.contains("pip") && !block.replace("\r\n", "").contains('\n'), "{block:?}");
}

#[test]
fn damaged_markers_and_utf16_are_named_and_nothing_is_written() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let utf16 = "# Notes".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let damaged =
        [format!("a\n{BEGIN}\nb"), format!("a\n{END}\n{BEGIN}\n"), format!("{BEGIN}\n{END}\n{BEGIN}\n{END}\n")];
    for (file, cause) in damaged.map(|text| (text.into_bytes(), "on line 2")).into_iter().chain([(utf16, "UTF-16")]) {
        scratch.put("AGENTS.md", &file);
        let ran = scratch.tellonce(&["export"]);
        assert_has(&ran.err, &["AGENTS.md was left as it is", cause]);
        assert_eq!((ran.code, agents_md(&scratch)), (1, file));
    }
}

#[test]
fn a_scope_a_file_or_stdout_can_be_named() {
    let scratch = Scratch::new();
    assert_snapshot!(scratch.ok("tellonce", &["export"]), @"There are no rules to export.");
    scratch.ok("tellonce", &["rule", "add", "use uv, not pip"]);
    scratch.ok("tellonce", &["rule", "add", "--global", "use pnpm, not npm"]);
    scratch.ok("tellonce", &["rule", "share", "tool-pref-001"]);
    let ids = |words: &[&str]| scratch.json(&[&["export", "-"], words].concat())["rules"].to_string();
    assert_eq!(ids(&[]), r#"["tool-pref-001","tool-pref-002"]"#);
    assert_eq!(ids(&["--scope", "team"]), r#"["team:tool-pref-001"]"#);
    scratch.ok("tellonce", &["export", "RULES.md"]);
    assert_eq!(fs::read_to_string(scratch.project.join("RULES.md")).unwrap(), scratch.ok("tellonce", &["export", "-"]));
    assert!(!scratch.project.join("AGENTS.md").exists());
    assert_eq!(scratch.tellonce(&["export", "--scope", "mine"]).code, 2);
}

#[test]
fn a_link_is_followed_only_within_the_project() {
    for (target, code) in [("CLAUDE.md", 0), ("../outside.md", 1)] {
        let scratch = Scratch::told(&["use uv, not pip"]);
        scratch.put(target, "mine\n");
        symlink(target, scratch.project.join("AGENTS.md")).unwrap();
        assert_eq!(scratch.tellonce(&["export"]).code, code);
        assert_eq!(agents_md(&scratch) == b"mine\n", code == 1);
        assert!(scratch.project.join("AGENTS.md").is_symlink());
    }
}
