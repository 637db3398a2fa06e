//! Which rules hold where.

use std::path::Path;

use insta::assert_snapshot;

use crate::scratch::Scratch;

fn denies_pip(scratch: &Scratch, folder: &Path) -> bool {
    scratch.session_in("claude", folder).bash("pip list").verdict() == "deny"
}

#[test]
fn subfolders_and_worktrees_share_rules_and_paths_resolve_in_the_current_one() {
    let scratch = Scratch::told(&["use uv, not pip", "Never edit anything in vendor/."]);
    scratch.put("web/src/a.ts", "");
    scratch.git(&["commit", "--allow-empty", "-m", "start"]);
    scratch.git(&["worktree", "add", "../shop-fix"]);
    assert!(
        denies_pip(&scratch, &scratch.project.join("web/src")) && denies_pip(&scratch, &scratch.beside("shop-fix"))
    );
    assert_eq!(scratch.session_in("claude", &scratch.beside("shop-fix")).bash("touch vendor/a").verdict(), "deny");
}

#[test]
fn unrelated_projects_of_one_name_share_only_global_rules() {
    let scratch = Scratch::new();
    let [work, hobby] = ["work/api", "hobby/api"].map(|path| scratch.repository(path));
    scratch.session_in("claude", &work).prompt("use uv, not pip");
    assert!(!denies_pip(&scratch, &hobby));
    assert_snapshot!(scratch.session_in("claude", &work).prompt("use uv, not pip, in all my projects").notice(), @r#"tellonce: updated tool-pref-001 "use uv, not pip" (UPDATE, all projects). Blocks `pip`. You have had to say it twice, so it now comes first. Undo: `tellonce undo`"#);
    assert!(denies_pip(&scratch, &hobby));
}

#[test]
fn a_projects_rule_beats_the_global_one_there_and_only_there() {
    for reversed in [false, true] {
        let scratch = Scratch::new();
        let other = scratch.repository("other");
        let mut told = [(&other, "Everywhere, use uv, not pip."), (&scratch.project, "use pip, not uv")];
        told.rotate_left(reversed.into());
        told.into_iter().for_each(|(folder, rule)| drop(scratch.session_in("claude", folder).prompt(rule)));
        let session = scratch.session();
        assert_eq!([session.bash("pip list").verdict(), session.bash("uv sync").verdict()], ["", "deny"]);
        assert!(!session.opening.contains("use uv") && denies_pip(&scratch, &other));
    }
}

#[test]
fn adding_changing_or_removing_a_remote_loses_nothing() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    scratch.git(&["remote", "add", "origin", "git@example.com:acme/shop.git"]);
    assert!(denies_pip(&scratch, &scratch.project));
    let clone = scratch.repository("elsewhere/clone");
    scratch.git_in(&clone, &["remote", "add", "origin", "https://example.com/acme/shop"]);
    assert!(denies_pip(&scratch, &clone));
    for change in
        [&["set-url", "origin", "git@example.com:acme/store.git"][..], &["rename", "origin", "up"], &["remove", "up"]]
    {
        scratch.git(&[&["remote"], change].concat());
        assert!(denies_pip(&scratch, &scratch.project) && denies_pip(&scratch, &clone), "{change:?}");
    }
}

#[test]
fn two_checkouts_that_gain_one_remote_pool_their_rules() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let other = scratch.repository("other");
    scratch.session_in("claude", &other).prompt("Never run `tar`.");
    for folder in [&other, &scratch.project] {
        scratch.git_in(folder, &["remote", "add", "origin", "git@example.com:acme/shop.git"]);
        scratch.session_in("claude", folder);
    }
    assert_eq!(scratch.ids(), ["tool-pref-001", "tool-pref-002"]);
}

#[test]
fn without_git_the_project_is_where_the_session_started_and_git_init_keeps_it() {
    let scratch = Scratch::new();
    let plain = scratch.beside("plain");
    scratch.put(plain.join("sub/a"), "");
    let mut session = scratch.session_in("claude", &plain);
    session.prompt("use uv, not pip");
    session.cwd = plain.join("sub");
    assert_eq!(session.bash("pip list").verdict(), "deny");
    assert!(denies_pip(&scratch, &scratch.repository("plain")));
    assert_eq!(std::fs::read_dir(&plain).unwrap().count(), 2, "nothing is written into the project");
}
