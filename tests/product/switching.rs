//! `pt-mode`, and the settings that users bring from the Python tool.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has};

#[test]
fn the_two_switches_add_up_to_a_mode_and_the_judge_never_starts_unannounced() {
    let scratch = Scratch::new();
    let steps = [
        ("Shadow YES", "full", true),
        ("block 0", "observe", true),
        ("BLOCK true", "full", true),
        ("shadow no", "enforce", false),
        ("block off", "observe", false),
        ("shadow 1", "observe", true),
        ("enforce", "enforce", false),
        ("off", "off", false),
        ("shadow False", "off", false),
        ("FULL", "full", true),
    ];
    for (words, mode, shadow) in steps {
        let text = scratch.ok("pt-mode", &words.split(' ').collect::<Vec<_>>());
        let status: Value = serde_json::from_str(&scratch.ok("pt-mode", &["--json"])).unwrap();
        assert_eq!([&status["mode"], &status["shadow"]], [&json!(mode), &json!(shadow)], "{words}");
        assert_eq!(text.contains("sends your last message"), shadow, "{words}");
        assert_eq!(text.contains("PT_SHADOW_RULE_IDS"), shadow && mode != "full", "{words}");
    }
    for wrong in [&["shadow"][..], &["block", "maybe"], &["default"], &["shadow", "on", "--project"]] {
        assert_eq!(scratch.run("pt-mode", wrong, "").code, 2, "{wrong:?}");
    }
    assert!(!scratch.ok("pt-mode", &["enforce", "--project"]).contains("sends"));
    assert_snapshot!(scratch.ok("pt-mode", &["full"]), @r#"
    mode: enforce (records, reminds and blocks)
    set for the project shop; `pt-mode --project default` follows your own mode again
    judge: off
    After each turn, the judge sends your last message, the turn's commands and file paths, the reply and your
    rules, with secrets redacted, to the model behind the agent that you are using. It does so through that agent's
    own CLI (`claude`, `copilot`, `codex`, `gemini`, `qwen` or `opencode`), on your account, at most 50 times a day. `pt-mode shadow off` ends that.
    "#);
}

#[test]
fn the_agent_switches_the_judge_on_or_off_only_when_asked() {
    let cases = [
        ("observe", "pt-mode full", "ask"),
        ("observe", "pt-mode Shadow TRUE", "ask"),
        ("observe", "pt-mode off", ""),
        ("shadow on", "pt-mode block on", "ask"),
        ("enforce", "pt-mode --project full", "ask"),
        ("enforce", "tellonce install --mode full", "ask"),
        ("enforce", "pt-mode enforce; pt-mode shadow off; pt-mode block on", ""),
        ("full", "pt-mode enforce", "ask"),
        ("full", "pt-mode shadow off", "ask"),
        ("full", "tellonce install --mode=enforce", "ask"),
    ];
    let scratch = Scratch::new();
    for (start, line, verdict) in cases {
        scratch.ok("pt-mode", &["observe"]);
        scratch.ok("pt-mode", &start.split(' ').collect::<Vec<_>>());
        let session = scratch.session();
        assert_eq!(session.bash(line).verdict(), verdict, "{line} in {start}");
        session.prompt("yes");
        assert!(session.bash(line).is_silent());
    }
}

#[test]
fn a_setting_with_no_effect_is_named_wherever_settings_are_shown() {
    let mut scratch = Scratch::new();
    let set = [
        ("B5_RETRIEVE_BACKEND", "API"),
        ("PT_RETRIEVE_API_KEY", "do-not-show"),
        ("B5_MEMORY_DIR", "/elsewhere"),
        ("PT_ENFROCE", "1"),
        ("PT_OF_ANOTHER_PROGRAM", "1"),
        ("B5_TTL_HOURS", "2"),
    ];
    scratch.variables.extend(set.map(|(name, value)| (name, value.to_owned())));
    scratch.put(scratch.home.join(".tellonce.config.json"), r#"{"Retrieve_Model": "m", "shadow": true}"#);
    scratch.put(scratch.store().join("config.json"), r#"{"mode": "enforce", "daily-cal-cap": 5, "colour": 1}"#);
    for text in [scratch.ok("tellonce", &["paths"]), scratch.ok("pt-mode", &[]), scratch.ok("dashboard", &[])] {
        assert_has(&text, &["`api` retrieval backend", "PT_RETRIEVE_API_KEY is not", "B5_MEMORY_DIR is not"]);
        assert_has(&text, &["`Retrieve_Model` in ~/", "`shadow` in ~/", "`colour` in config.json is not a setting"]);
        assert_has(&text, &["did you mean PT_ENFORCE?", "did you mean `daily_call_cap`?"]);
        assert!(["do-not-show", "ANOTHER_PROGRAM", "B5_TTL"].iter().all(|unsaid| !text.contains(unsaid)), "{text}");
    }
}
