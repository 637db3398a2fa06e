//! A rule's check follows its words when the user edits them by hand.

use insta::assert_snapshot;

use crate::scratch::Scratch;

fn edit(scratch: &Scratch, change: impl Fn(String) -> String) {
    let path = scratch.rules()[0]["path"].as_str().unwrap().to_owned();
    scratch.put(&path, change(std::fs::read_to_string(&path).unwrap()));
}

fn reword(scratch: &Scratch, words: &str) {
    let line =
        |line: &str| if line.starts_with("description:") { format!("description: {words}") } else { line.into() };
    edit(scratch, |text| text.lines().map(|it| line(it) + "\n").collect());
}

fn verdicts<const N: usize>(scratch: &Scratch, lines: [&str; N]) -> [String; N] {
    let session = scratch.session();
    lines.map(|line| session.bash(line).verdict())
}

#[test]
fn new_words_give_a_new_check_and_the_user_is_told_once() {
    let scratch = Scratch::told(&["use pnpm, not npm"]);
    let session = scratch.session();
    reword(&scratch, "use npm, not yarn");
    assert_snapshot!(session.prompt("Add paging.").notice(), @r#"tellonce: tool-pref-001 "use npm, not yarn" was reworded. Blocks `yarn`."#);
    assert_eq!(session.prompt("Add sorting.").notice(), "");
    assert_eq!(verdicts(&scratch, ["npm i", "yarn"]), ["", "deny"]);

    reword(&scratch, "Keep dependencies few.");
    assert_eq!(scratch.tellonce(&["check", "--shell", "yarn"]).code, 0);
    assert_eq!(scratch.rules()[0]["has_check"], false);
    reword(&scratch, "Never run `tar`.");
    assert_eq!(scratch.tellonce(&["check", "--shell", "tar x"]).code, 1);
}

#[test]
fn a_check_that_someone_wrote_is_kept_and_only_warns() {
    let scratch = Scratch::new();
    scratch.put("check.yaml", "checks: {command: {forbid: frob}}\nexamples: {block: frob, allow: ls}");
    scratch.ok("tellonce", &["rule", "add", "Keep the cluster calm", "--fingerprint", "check.yaml"]);
    let session = scratch.session();
    reword(&scratch, "keep the cluster calm!");
    assert_eq!(verdicts(&scratch, ["frob"]), ["deny"]);
    reword(&scratch, "Keep the cluster busy");
    assert_snapshot!(session.prompt("Add paging.").notice(), @r#"tellonce: tool-pref-001 "Keep the cluster busy" was reworded. Warns about `frob`. Its check was made for the old words; if it still fits, `tellonce rule set tool-pref-001 block`."#);
    assert_eq!(verdicts(&scratch, ["frob"]), [""]);
    scratch.ok("tellonce", &["rule", "set", &scratch.ids()[0], "block"]);
    assert_eq!(verdicts(&scratch, ["frob"]), ["deny"]);
}

#[test]
fn a_condition_that_is_added_by_hand_stops_the_check_from_blocking() {
    let scratch = Scratch::told(&["Never run `tar`."]);
    edit(&scratch, |text| text.replace("type:", "condition: on the build server\ntype:"));
    assert_eq!(verdicts(&scratch, ["tar x"]), [""]);
    assert_eq!(scratch.rules()[0]["enforcement"], "warn");
}

#[test]
fn a_check_that_was_edited_with_the_words_stands() {
    let scratch = Scratch::told(&["Never run `tar`."]);
    edit(&scratch, |text| text.replace("tar", "zip").replace("Never run `zip`.", "No archives"));
    assert_eq!(verdicts(&scratch, ["tar x", "zip x"]), ["", "deny"]);
}

#[cfg(unix)]
#[test]
fn rule_edit_shows_the_new_check() {
    let mut scratch = Scratch::told(&["Never run `tar`."]);
    scratch.variables.push(("EDITOR", "sed -i.old /^description/s/tar/zip/".into()));
    assert_snapshot!(scratch.ok("tellonce", &["rule", "edit", "tool-pref-001"]), @r#"Updated tool-pref-001 "Never run `zip`.". Blocks `zip`."#);
}
