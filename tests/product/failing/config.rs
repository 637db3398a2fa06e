//! A broken `config.json` never switches enforcement off.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::UV;
use crate::scratch::{Scratch, assert_has, steady};

fn status(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.ok("pt-mode", &["--json"])).unwrap()
}

#[test]
fn the_last_good_mode_holds_and_the_user_is_told() {
    let scratch = Scratch::told(&[UV]);
    let path = scratch.store().join("config.json");
    let project = json!({"mode": "enforce", "project_modes": {scratch.place("project_key").to_str().unwrap(): "of"}});
    let flaws =
        ["{\"mode\": ", "", "[]", "\0\0\0", r#"{"mode": "enforec"}"#, r#"{"mdoe": "enforce"}"#, &project.to_string()];
    for flaw in flaws {
        let session = scratch.session();
        fs::write(&path, flaw).unwrap();
        assert_eq!(session.bash("pip list").verdict(), "deny", "{flaw}");
        assert_has(&session.prompt("Carry on.").notice(), &["config.json", "still enforced"]);
        assert!(session.prompt("Carry on.").is_silent());
        fs::remove_dir_all(scratch.store().join("cache")).unwrap();
        assert_eq!(session.bash("pip list").verdict(), "deny", "{flaw}");
        assert_eq!(fs::read_to_string(&path).unwrap(), flaw);
    }
    fs::write(&path, flaws[0]).unwrap();
    assert_snapshot!(steady(&scratch.run("pt-mode", &["enforce"], "").err), @"pt-mode: the settings were left as they are; mend or delete the file: [tmp]/a home/.tellonce/config.json is not valid JSON: unexpected end of input on line 1 column 1");
    fs::write(&path, "").unwrap();
    scratch.session().prompt("stop asking, just record it");
    assert_eq!((&status(&scratch)["mode"], &status(&scratch)["problems"]), (&json!("enforce"), &json!([])));
}

#[test]
fn the_last_good_mode_follows_edits_by_hand_and_never_calls_a_model() {
    let scratch = Scratch::new();
    let path = scratch.store().join("config.json");
    let project = json!({"project_modes": {scratch.place("project_key").to_str().unwrap(): "enforce"}}).to_string();
    for (good, kept) in [(r#"{"mode": "full"}"#, "enforce"), ("{}", "observe"), (&project, "enforce")] {
        fs::write(&path, good).unwrap();
        scratch.session();
        fs::write(&path, "{").unwrap();
        assert_eq!((&status(&scratch)["mode"], &status(&scratch)["shadow"]), (&json!(kept), &json!(false)));
    }
    fs::remove_file(&path).unwrap();
    assert_eq!(status(&scratch)["mode"], "observe");
    scratch.ok("pt-mode", &["off"]);
    fs::write(&path, "{").unwrap();
    assert_snapshot!(steady(&scratch.session().start("startup").notice()), @"tellonce: [tmp]/a home/.tellonce/config.json is not valid JSON: Unterminated object on line 1 column 2; nothing is blocked until it is mended");
}

#[test]
fn comments_and_trailing_commas_are_read_and_kept() {
    let scratch = Scratch::told(&[UV]);
    let path = scratch.store().join("config.json");
    let text = "// mine\n{\n\t\"mode\": \"enforce\", // for now\n\t\"quiet\": true,\n}\n";
    fs::write(&path, text).unwrap();
    assert_eq!(scratch.dashboard()["problems"], json!([]));
    scratch.ok("pt-mode", &["observe"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), text.replace("enforce", "observe"));
}
