//! The hosts' settings files, as people write them.

use std::fs;

use serde_json::json;

use crate::{CLAUDE_SETTINGS, CODEX_CONFIG, CODEX_HOOKS, HOSTS, Machine, failed, other_tools_group};

const COPILOT_SETTINGS: &str = ".copilot/settings.json";
const JSON_FILES: [&str; 3] = [CLAUDE_SETTINGS, COPILOT_SETTINGS, CODEX_HOOKS];
pub const COMMENTED: &str = r#"// note 1
{
   "url": "https://example.com/*a*/", // note 2
   /* note 3 */ "size": 1.50,
   "enabledPlugins": {
      // note 4
   },
   "hooks": {
      "Stop": [
         // note 5
         {"hooks": [{"command": "say caf\u00e9"},]}, // note 6
      ],
      "PreToolUse": [ /* note 7 */ ],
   },
   // note 8
}
// note 9
"#;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

impl Machine {
    fn write_bytes(&self, path: &str, bytes: &[u8]) {
        self.write(path, "");
        fs::write(self.home.join(path), bytes).unwrap();
    }

    fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.home.join(path)).unwrap()
    }
}

#[test]
fn any_layout_comes_back_byte_for_byte() {
    let crlf = format!("\u{feff}{}", COMMENTED.replace('\n', "\r\n"));
    let jsons = [
        COMMENTED,
        &crlf,
        "",
        "{ }",
        "// only this",
        r#"{"a":1,"hooks":{},"enabledPlugins":{}}"#,
        "{\n\n\t\"a\": 1\n\n}",
    ];
    let tomls = ["", "model = 'a'", "a = 1\r\nb = 2\n", "# only this", "[mcp_servers]\n\n\n", "mcp_servers = {}\n"];
    let encoded = |texts: &[&str]| {
        texts
            .iter()
            .map(|it| it.as_bytes().to_vec())
            .chain([utf16(texts[1].trim_start_matches('\u{feff}'))])
            .collect::<Vec<_>>()
    };
    for (json, toml) in encoded(&jsons).iter().zip(encoded(&tomls).iter().cycle()) {
        let machine = Machine::new(&HOSTS);
        let originals: Vec<_> = JSON_FILES.map(|path| (path, json)).into_iter().chain([(CODEX_CONFIG, toml)]).collect();
        originals.iter().for_each(|(path, bytes)| machine.write_bytes(path, bytes));
        machine.install(&[]);
        assert!(originals.iter().all(|(path, _)| machine.read(path).contains("tellonce")));
        assert!(machine.install(&[]).contains("No files to change."));
        machine.uninstall(&[]);
        for (path, bytes) in originals {
            assert_eq!(&machine.bytes(path), bytes, "{path}: {}", String::from_utf8_lossy(bytes));
        }
    }
}

#[test]
fn comments_and_later_changes_survive_both_edits() {
    for text in [COMMENTED.to_owned(), COMMENTED.replace('\n', "\r\n")] {
        let machine = Machine::new(&HOSTS);
        JSON_FILES.iter().for_each(|path| machine.write(path, &text));
        let said = machine.install(&[]);
        let warned = ["Claude Code", "Copilot CLI", "Codex"].map(|host| said.contains(&format!("{host} ignores")));
        assert_eq!(warned, [true, false, true], "{said}");
        for path in JSON_FILES {
            let edited = machine.read(path);
            assert!((1..=9).all(|number| edited.contains(&format!("note {number}"))), "{edited}");
            assert_eq!(edited.matches('\n').count() == edited.matches("\r\n").count(), text.contains('\r'));
            machine.write(path, &edited.replace("1.50", "2.50"));
        }
        machine.uninstall(&[]);
        for path in JSON_FILES {
            // A list that was on one line has been spread over several.
            let but_that =
                |text: &str| text[..text.find("/* note 7").unwrap()].to_owned() + &text[text.rfind(']').unwrap()..];
            assert_eq!(but_that(&machine.read(path)), but_that(&text.replace("1.50", "2.50")));
        }
    }
}

#[test]
fn a_comment_above_our_codex_server_stays() {
    let machine = Machine::new(&["codex"]);
    machine.install(&[]);
    let (above, below) = ("[mcp_servers.docs]\ncommand = 'a'\n# args = ['old']\n\n", "[tui]\nanimations = false\n");
    machine.write(CODEX_CONFIG, &format!("{above}{}{below}", machine.read(CODEX_CONFIG)));
    machine.uninstall(&[]);
    assert_eq!(machine.read(CODEX_CONFIG), format!("{above}{below}"));
}

#[test]
fn a_file_that_cannot_be_decoded_is_refused_with_the_cause() {
    for path in JSON_FILES.into_iter().chain([CODEX_CONFIG]) {
        for (bytes, cause) in [(&b"{\n\"a\": \"caf\xe9\"}"[..], "line 2 is in another encoding"), (b"{\0}\0", "NUL")] {
            let machine = Machine::new(&HOSTS);
            machine.write_bytes(path, bytes);
            for said in [machine.try_install(&[]), machine.tellonce(&["uninstall"])].map(failed) {
                assert!(said.contains(path) && said.contains(cause), "{said}");
            }
            assert_eq!(machine.bytes(path), bytes);
        }
    }
}

#[test]
fn a_mark_that_would_hide_our_hooks_is_dropped() {
    let machine = Machine::new(&HOSTS);
    machine.install(&[]);
    let plain = JSON_FILES.map(|path| machine.read(path));
    machine.write(CODEX_HOOKS, &format!("\u{feff}{}", plain[2]));
    machine.write_bytes(COPILOT_SETTINGS, &utf16(&plain[1]));
    assert!(!machine.install(&[]).contains("ignores"));
    assert_eq!(JSON_FILES.map(|path| machine.read(path)), plain);
}

#[test]
fn codex_records_follow_the_hooks_that_move_up() {
    let machine = Machine::new(&["codex"]);
    machine.install(&[]);
    let mut hooks = machine.json(CODEX_HOOKS);
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().extend([other_tools_group(), json!({"hooks": [{}]})]);
    machine.write(CODEX_HOOKS, &hooks.to_string());
    let record = |file: &str, group: u8, hash: &str| {
        format!(
            "[hooks.state.\"{}:pre_tool_use:{group}:0\"]\ntrusted_hash = '{hash}'\n",
            machine.home.join(file).display()
        )
    };
    let projects = record("shop/.codex/hooks.json", 1, "project");
    let users = [(0, "ours"), (1, "ours too"), (2, "first"), (3, "second")]
        .map(|(group, hash)| record(CODEX_HOOKS, group, hash));
    machine.write(CODEX_CONFIG, &(projects.clone() + &users.concat()));
    assert!(!machine.uninstall(&[]).contains("trust them again"));
    assert_eq!(
        machine.read(CODEX_CONFIG),
        projects + &record(CODEX_HOOKS, 0, "first") + &record(CODEX_HOOKS, 1, "second")
    );
}
