//! A sync works whatever the user's git is set to, and whichever hash the remote has.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{ORIGIN, add, converge};
use crate::git_layouts::use_our_git;
use crate::scratch::Scratch;

/// One machine meets the remote empty, and the other with rules in it.
fn syncs_with(remote_options: &[&str], prepare: impl Fn(&mut Scratch)) {
    let mut machines = [Scratch::new(), Scratch::new()];
    let remote = machines[0].beside("rules.git");
    for (machine, rule) in machines.iter_mut().zip(["use uv, not pip", "use pnpm, not npm"]) {
        machine.git(&["remote", "add", "origin", ORIGIN]);
        use_our_git(machine);
        machine.git(&[&["init", "-q", "--bare", remote.to_str().unwrap()], remote_options].concat());
        prepare(machine);
        add(machine, &[rule]);
        machine.ok("tellonce", &["sync", remote.to_str().unwrap()]);
    }
    converge(&machines.each_ref());
    assert_eq!(machines[0].rules().len(), 2);
}

fn configure(machine: &Scratch, settings: &str) {
    machine.put(machine.home.join(".gitconfig"), settings);
}

#[test]
fn either_hash_here_goes_with_either_there() {
    for (here, there, protocol) in [("sha256", "sha1", 2), ("sha1", "sha256", 2), ("sha256", "sha256", 0)] {
        syncs_with(&[&format!("--object-format={there}")], |machine| {
            configure(machine, &format!("[init]\ndefaultObjectFormat = {here}\n[protocol]\nversion = {protocol}\n"));
            // A git before 2.47 knows only the variable.
            machine.variables.push(("GIT_DEFAULT_HASH", here.into()));
        });
    }
}

#[test]
fn what_a_sync_with_the_wrong_hash_left_behind_does_no_harm() {
    syncs_with(&[], |machine| {
        let folder = machine.store().join("sync");
        machine.git(&["init", "-q", "--bare", "--object-format=sha256", folder.join("scratch/old").to_str().unwrap()]);
        let state = serde_json::json!({"bases": [{"commit": "ab".repeat(32), "rules": {}}]});
        machine.put(folder.join("state.json"), state.to_string());
    });
}

#[test]
fn settings_for_the_users_own_work_do_not_count() {
    syncs_with(&[], |machine| {
        let hook = machine.home.join("hooks/pre-push");
        machine.put(&hook, "#!/bin/sh\nexit 1\n");
        fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
        let settings = [
            "[core]\nhooksPath = ~/hooks\nautocrlf = true\nsafecrlf = true\nignoreCase = true\nabbrev = 7",
            "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[user]\nuseConfigOnly = true",
            "[push]\ngpgSign = true\npushOption = ci.skip\ndefault = nothing\nrecurseSubmodules = only",
            "[submodule]\nrecurse = true\n[transfer]\nfsckObjects = true\n[fetch]\npruneTags = true\nall = true",
            "[safe]\nbareRepository = explicit\n[color]\nui = always\n[init]\ndefaultBranch = tellonce-rules\n",
        ];
        configure(machine, &settings.join("\n"));
    });
}

#[test]
#[ignore = "needs git 2.45 or later"]
fn reftable_goes_on_either_side() {
    syncs_with(&["--ref-format=reftable"], |machine| configure(machine, "[init]\ndefaultRefFormat = reftable\n"));
}
