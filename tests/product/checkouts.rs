//! Checkouts that are copied, moved, or pointed at another remote.

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has, binary, files_under, run};

const SHOP: &str = "git@example.invalid:acme/shop.git";
const BLOG: &str = "git@example.invalid:acme/blog.git";
const TO_BLOG: &[&str] = &["remote", "set-url", "origin", BLOG];
const REMOVAL: &[&str] = &["remote", "remove", "origin"];

fn with_a_commit(remote: Option<&str>) -> Scratch {
    let scratch = Scratch::new();
    scratch.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    remote.into_iter().for_each(|url| scratch.git(&["remote", "add", "origin", url]));
    scratch
}

fn copy(scratch: &Scratch, option: &str, to: &str) -> PathBuf {
    assert_eq!(run(scratch.command(Path::new("cp")).args([option, "."]).arg(scratch.beside(to)), b"").code, 0);
    scratch.beside(to)
}

fn clone(scratch: &Scratch, to: &str) -> PathBuf {
    scratch.git(&["clone", "-q", ".", scratch.beside(to).to_str().unwrap()]);
    scratch.git_in(&scratch.beside(to), &["remote", "set-url", "origin", SHOP]);
    scratch.beside(to)
}

fn move_project(scratch: &mut Scratch, to: &str) {
    fs::rename(&scratch.project, scratch.beside(to)).unwrap();
    scratch.project = scratch.beside(to);
}

fn ban(scratch: &Scratch, folder: &Path, program: &str) {
    assert_has(&scratch.session_in("claude", folder).prompt(&format!("Never run `{program}`.")).notice(), &["saved"]);
}

/// Which of three programs a new session there is denied.
fn banned(scratch: &Scratch, folder: &Path) -> String {
    let session = scratch.session_in("claude", folder);
    ["tar", "zip", "rar"].into_iter().filter(|it| session.bash(it).verdict() == "deny").collect::<Vec<_>>().join(" ")
}

#[test]
fn a_copy_or_a_clone_that_goes_to_another_remote_is_another_project() {
    let ways: [fn(&Scratch) -> PathBuf; 3] =
        [|it| copy(it, "-r", "blog"), |it| copy(it, "-a", "blog"), |it| clone(it, "blog")];
    for (make, change) in ways.into_iter().flat_map(|make| [(make, TO_BLOG), (make, REMOVAL)]) {
        let scratch = with_a_commit(Some(SHOP));
        ban(&scratch, &scratch.project, "tar");
        let blog = make(&scratch);
        assert_eq!(banned(&scratch, &blog), "tar");
        let session = scratch.session_in("claude", &blog);
        scratch.git_in(&blog, change);
        assert!(session.bash("tar").is_silent());
        assert_has(&session.prompt("go on").notice(), &["no longer one project", scratch.project.to_str().unwrap()]);
        ban(&scratch, &blog, "zip");
        assert_eq!([&scratch.project, &blog].map(|folder| banned(&scratch, folder)), ["tar", "zip"], "{change:?}");
    }
}

#[test]
fn a_copy_keeps_the_rules_and_is_another_project_when_the_original_goes_away() {
    for change in [TO_BLOG, REMOVAL] {
        let scratch = with_a_commit(Some(SHOP));
        ban(&scratch, &scratch.project, "tar");
        let kept = copy(&scratch, "-r", "kept");
        assert_eq!(banned(&scratch, &kept), "tar");
        scratch.git(change);
        ban(&scratch, &scratch.project, "zip");
        ban(&scratch, &kept, "rar");
        assert_eq!([&scratch.project, &kept].map(|folder| banned(&scratch, folder)), ["tar zip", "tar rar"]);
        if change == TO_BLOG {
            scratch.git_in(&kept, TO_BLOG);
            assert_eq!(banned(&scratch, &kept), "tar zip rar");
            assert_eq!(scratch.json(&["rule", "list", "--all"]).as_array().unwrap().len(), 3);
        }
    }
}

#[test]
fn a_template_does_not_share_the_rules_of_what_was_made_of_it() {
    for change in [TO_BLOG, REMOVAL] {
        let scratch = with_a_commit(Some(SHOP));
        let blog = clone(&scratch, "blog");
        ban(&scratch, &blog, "zip");
        scratch.git_in(&blog, change);
        assert_eq!([&blog, &scratch.project].map(|folder| banned(&scratch, folder)), ["zip", ""]);
        ban(&scratch, &scratch.project, "tar");
        let third = clone(&scratch, "wiki");
        assert_eq!([&blog, &scratch.project, &third].map(|folder| banned(&scratch, folder)), ["zip", "tar", "tar"]);
    }
}

#[test]
fn a_renamed_remote_takes_the_rules_along_whichever_clone_learns_of_it_first() {
    for later_first in [false, true] {
        let scratch = with_a_commit(Some(SHOP));
        let mut clones = [scratch.project.clone(), clone(&scratch, "second")];
        ban(&scratch, &clones[0], "tar");
        assert_eq!(banned(&scratch, &clones[1]), "tar");
        clones.rotate_left(later_first.into());
        scratch.git_in(&clones[0], TO_BLOG);
        ban(&scratch, &clones[0], "zip");
        assert_eq!(banned(&scratch, &clones[1]), if later_first { "tar" } else { "tar zip" });
        scratch.git_in(&clones[1], TO_BLOG);
        assert_eq!([&clones[1], &clones[0]].map(|folder| banned(&scratch, folder)), ["tar zip"; 2]);
    }
}

#[test]
fn a_remote_that_is_changed_back_has_its_rules_in_a_new_clone() {
    let scratch = with_a_commit(Some(SHOP));
    ban(&scratch, &scratch.project, "tar");
    for change in [TO_BLOG, REMOVAL, &["remote", "add", "origin", SHOP]] {
        scratch.git(change);
        assert_eq!(banned(&scratch, &scratch.project), "tar");
    }
    let fresh = clone(&scratch, "fresh");
    fs::remove_dir_all(scratch.project.join(".git")).unwrap();
    assert_eq!(banned(&scratch, &fresh), "tar");
}

#[test]
fn a_copy_of_a_repository_without_a_remote_is_another_project() {
    for option in ["-r", "-a"] {
        let scratch = with_a_commit(None);
        ban(&scratch, &scratch.project, "tar");
        let blog = copy(&scratch, option, "blog");
        ban(&scratch, &blog, "zip");
        scratch.git_in(&blog, &["remote", "add", "origin", BLOG]);
        assert_eq!([&blog, &scratch.project].map(|folder| banned(&scratch, folder)), ["zip", "tar"]);
    }
}

#[test]
fn all_that_a_project_has_follows_its_folder() {
    let mut scratch = Scratch::told(&["use uv, not pip"]);
    scratch.ok("pt-mode", &["observe"]);
    scratch.ok("pt-mode", &["enforce", "--project"]);
    scratch.ok("tellonce", &["memory", "save", "Totals are rounded half up."]);
    let (id, files) = (scratch.session().id, files_under(&scratch.project).len());
    move_project(&mut scratch, "store");

    // The session goes on, so the first hook there is that of a tool call.
    let session = crate::scratch::Session {
        scratch: &scratch,
        host: "claude",
        id,
        cwd: scratch.project.clone(),
        opening: String::new(),
    };
    assert_eq!(session.bash("pip list").verdict(), "deny");
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier1) use uv, not pip
    Showing 1 of 1.
    </tellonce>
    ");
    assert_snapshot!(scratch.ok("tellonce", &["memory", "search", "rounded"]), @"#1 [general_insight, medium] Totals are rounded half up.");
    assert_eq!((scratch.dashboard()["blocks"].clone(), files_under(&scratch.project).len()), (json!(1), files));
}

#[test]
fn a_new_repository_at_the_old_path_inherits_nothing() {
    // A copy whose original is gone is what a move to another disk leaves.
    for (option, new_first) in [None, Some("-a"), Some("-r")].into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let scratch = with_a_commit(None);
        ban(&scratch, &scratch.project, "tar");
        let moved = scratch.beside("store");
        match option {
            Some(option) => {
                copy(&scratch, option, "store");
                fs::remove_dir_all(&scratch.project).unwrap();
            }
            None => fs::rename(&scratch.project, &moved).unwrap(),
        }
        let new = scratch.repository("shop");
        if !new_first {
            assert_eq!(banned(&scratch, &moved), "tar");
        }
        ban(&scratch, &new, "zip");
        assert_eq!([&moved, &new].map(|folder| banned(&scratch, folder)), ["tar", "zip"], "{option:?} {new_first}");
    }
}

#[test]
fn folders_that_swap_places_or_have_no_git_keep_their_own_rules() {
    let scratch = Scratch::new();
    let [a, b, plain, aside] =
        [scratch.repository("a"), scratch.repository("b"), scratch.beside("plain"), scratch.beside("aside")];
    scratch.put(plain.join("sub/file"), "");
    [(&a, "tar"), (&b, "zip"), (&plain, "rar")].into_iter().for_each(|(folder, it)| ban(&scratch, folder, it));
    for (from, to) in [(&a, &aside), (&b, &a), (&aside, &b), (&plain, &aside)] {
        fs::rename(from, to).unwrap();
    }
    assert_eq!([&a, &b, &aside].map(|folder| banned(&scratch, folder)), ["zip", "tar", "rar"]);
    let mut list = scratch.command(&binary("tellonce"));
    assert_snapshot!(run(list.args(["rule", "list"]).current_dir(aside.join("sub")), b"").out, @r"
    ID             SCOPE    EFFECT  RULE
    tool-pref-003  project  block   Never run `rar`.
    ");
}

#[test]
fn a_project_outlasts_a_new_git_folder_and_a_move_together_with_a_new_remote() {
    let mut scratch = with_a_commit(None);
    ban(&scratch, &scratch.project, "tar");
    fs::remove_dir_all(scratch.project.join(".git")).unwrap();
    assert_eq!(banned(&scratch, &scratch.repository("shop")), "tar");
    scratch.git(&["remote", "add", "origin", SHOP]);
    scratch.session();
    scratch.git(TO_BLOG);
    move_project(&mut scratch, "blog");
    assert_eq!(banned(&scratch, &scratch.project), "tar");
}

#[test]
fn a_checkout_that_the_last_release_recorded_keeps_its_key_and_is_followed() {
    let mut scratch = Scratch::told(&["use uv, not pip"]);
    let folder = scratch.place("project_memory");
    for name in ["shop", "store"] {
        for path in files_under(&scratch.store().join("checkouts")) {
            let record: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            let released =
                json!({"path": record["path"], "remote": null, "born": record["born"], "key": record["key"]});
            fs::write(path, released.to_string()).unwrap();
        }
        move_project(&mut scratch, name);
        assert_eq!(
            (scratch.session().bash("pip list").verdict(), scratch.place("project_memory")),
            ("deny".into(), folder.clone())
        );
    }
}

#[test]
fn a_copy_is_another_project_although_the_original_has_just_been_renamed() {
    for remote in [Some(SHOP), None] {
        let mut scratch = with_a_commit(remote);
        ban(&scratch, &scratch.project, "tar");
        move_project(&mut scratch, "renamed");
        let blog = copy(&scratch, "-a", "blog");
        remote
            .into_iter()
            .for_each(|_| scratch.git_in(&blog, &["remote", "set-url", "origin", "git@h.invalid:a/blog"]));
        banned(&scratch, &blog);
        assert_eq!(banned(&scratch, &scratch.project), "tar");
        ban(&scratch, &blog, "zip");
        assert_eq!(banned(&scratch, &scratch.project), "tar", "{remote:?}");
    }
}
