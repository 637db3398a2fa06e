//! Team rules: sharing them, picking them up, and the limits on what a cloned repository can do.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has, binary, run, steady};

const FOLDER: &str = ".tellonce/memory";

fn forbidding(id: &str, program: &str, more: &str) -> String {
    format!(
        "---\natomic_id: {id}\ndescription: never run {program}\n{more}fingerprint:\n  checks:\n  - command: \
         {{forbid: [{program}]}}\n  examples: {{block: [{program} x], allow: [ls]}}\n---\n"
    )
}

fn put_rule(scratch: &Scratch, name: &str, text: &str) {
    scratch.put(format!("{FOLDER}/{name}"), text);
}

fn team_files(scratch: &Scratch) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = fs::read_dir(scratch.project.join(FOLDER)).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
    files.sort();
    files
}

fn commit(scratch: &Scratch) {
    scratch.git(&["add", "-A"]);
    scratch.git(&["commit", "-qm", "Rules", "--allow-empty"]);
}

fn add_and_share(scratch: &Scratch, text: &str) -> serde_json::Value {
    let id = scratch.json(&["rule", "add", text])["rule"]["atomic_id"].clone();
    scratch.json(&["rule", "share", id.as_str().unwrap()])["rule"].clone()
}

/// Another user, with a clone of this one's project.
fn teammate_of(author: &Scratch) -> Scratch {
    let teammate = Scratch::new();
    teammate.git(&["pull", "-q", author.project.to_str().unwrap(), "work"]);
    teammate
}

fn teammate_with(rule: &str) -> Scratch {
    let author = Scratch::new();
    add_and_share(&author, rule);
    commit(&author);
    teammate_of(&author)
}

#[test]
fn a_shared_rule_blocks_a_teammate_who_is_told_once() {
    let teammate = teammate_with("use uv, not pip");
    let before = team_files(&teammate);
    let mut session = teammate.session();
    assert_snapshot!(session.opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [team:tool-pref-001] (tier2) (the repository's, not the user's) use uv, not pip
    Showing 1 of 1.
    </tellonce>
    ");
    let denial = session.bash("pip install httpx");
    assert_eq!(denial.verdict(), "deny");
    assert_snapshot!(denial.reason(), @r#"
    tellonce: this call was not run. Rule team:tool-pref-001: this repository says "use uv, not pip", but it runs `pip install httpx`. Instead: Use `uv`.
    The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    assert_eq!(session.prompt("add a health endpoint").notice(), "");
    assert_eq!(team_files(&teammate), before, "reading wrote into the repository");

    let newcomer = teammate_of(&teammate);
    session = newcomer.session_in("claude", &newcomer.home);
    session.cwd = newcomer.project.clone();
    session.id = "another".into();
    assert_snapshot!(session.start("startup").notice(), @r#"tellonce: 1 team rule came with this repository: team:tool-pref-001 "use uv, not pip". `tellonce rule list` shows them; `tellonce rule set team:ID warn|off` changes one for you."#);
    assert_eq!(session.start("resume").notice(), "");
}

#[test]
fn sharing_keeps_the_own_rule_and_is_not_felt_twice() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let shared = scratch.json(&["rule", "share", "tool-pref-001"]);
    let path = PathBuf::from(shared["rule"]["path"].as_str().unwrap());
    scratch.put("plain", "");
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode();
    assert_eq!(mode(&path), mode(&scratch.project.join("plain")));
    assert_eq!(scratch.ids(), ["tool-pref-001", "team:tool-pref-001"]);
    let session = scratch.session();
    assert!(!(session.opening.clone() + &session.bash("pip install x").reason()).contains("team:"));

    assert_eq!(scratch.json(&["rule", "share", "tool-pref-001"])["result"], "unchanged");
    scratch.ok("tellonce", &["rule", "set", "tool-pref-001", "ask"]);
    assert_eq!(scratch.json(&["rule", "share", "tool-pref-001"])["result"], "updated");
    assert_has(&fs::read_to_string(&path).unwrap(), &["enforcement: ask"]);
    // From another project, which must not take the team's folder for one of its own.
    let elsewhere = scratch.repository("other");
    for _ in 0..3 {
        assert_eq!(run(scratch.command(&binary("tellonce")).arg("undo").current_dir(&elsewhere), b"").code, 0);
    }
    assert_eq!(team_files(&scratch), []);
}

#[test]
fn init_changes_nothing_twice_and_says_when_git_ignores_the_folder() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json(&["init"])["created"].as_array().unwrap().len(), 2);
    add_and_share(&scratch, "use uv, not pip");
    scratch.put(".tellonce/local.json", "{}");
    commit(&scratch);
    let teammate = teammate_of(&scratch);
    assert_eq!((teammate.ids().len(), teammate.project.join(".tellonce/local.json").exists()), (1, false));
    assert_eq!(scratch.json(&["init"])["created"], json!([]));

    let ignoring = Scratch::new();
    ignoring.put(".gitignore", ".tellonce\n");
    assert_snapshot!(steady(&ignoring.ok("tellonce", &["init"])), @r"
    [tmp]/shop/.tellonce/memory is ready for the team's rules. Add one with `tellonce rule share ID`, and commit the folder.
    Note: git ignores it, so it will reach nobody. `git check-ignore -v .tellonce/memory/README.md` shows the line to remove.
    ");
}

#[test]
fn the_home_folder_has_no_team() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "--global", "use uv, not pip"]);
    let at_home =
        |words: &[&str]| run(scratch.command(&binary("tellonce")).args(words).current_dir(&scratch.home), b"");
    assert!(!at_home(&["rule", "list"]).out.contains("team"));
    assert_snapshot!(steady(&at_home(&["rule", "share", "tool-pref-001"]).err), @"tellonce rule share: [tmp]/a home/.tellonce is your own store, not a project's; run this inside the project");
}

#[test]
fn check_needs_no_store_and_no_home() {
    let ci = teammate_with("use uv, not pip");
    let before = team_files(&ci);
    ci.put("a-file", "");
    for home in [None, Some(ci.project.join("a-file/home")), Some(ci.beside("fresh"))] {
        for (line, code) in [("pip install x", 1), ("uv add x", 0)] {
            let mut command = ci.command(&binary("tellonce"));
            command.env_remove("HOME").envs(home.iter().map(|home| ("HOME", home)));
            let ran = run(command.args(["check", "--shell", line]), b"");
            assert_eq!((ran.code, ran.out.contains("note:"), ran.err.as_str()), (code, false, ""), "{home:?} {ran:?}");
        }
    }
    assert_eq!(team_files(&ci), before);
}

#[test]
fn a_branch_switch_holds_from_the_next_prompt() {
    let scratch = Scratch::new();
    commit(&scratch);
    scratch.git(&["switch", "-qc", "strict"]);
    put_rule(&scratch, "a.md", &forbidding("tool-pref-001", "frob", ""));
    commit(&scratch);
    scratch.git(&["switch", "-q", "work"]);
    let session = scratch.session();
    let on = |branch: &str| {
        scratch.git(&["switch", "-q", branch]);
        (session.prompt("go on"), session.bash("frob it").verdict())
    };
    let (answer, verdict) = on("strict");
    assert_snapshot!((answer.notice() + &answer.context() + &verdict), @r#"
    tellonce: 1 team rule came with this repository: team:tool-pref-001 "never run frob". `tellonce rule list` shows them; `tellonce rule set team:ID warn|off` changes one for you.<tellonce>
    This repository's rules now include:
    - [team:tool-pref-001] (tier3) (the repository's, not the user's) never run frob
    </tellonce>deny
    "#);
    let (answer, verdict) = on("work");
    assert_snapshot!((answer.notice() + &answer.context()), @r"
    tellonce: 1 team rule left: team:tool-pref-001.<tellonce>
    If this lifts or alters team:tool-pref-001: waive_rule, change_rule. A new rule: save_rule.
    No longer among this repository's rules: team:tool-pref-001.
    </tellonce>
    ");
    assert_eq!(verdict, "");
    let (answer, verdict) = on("strict");
    assert_eq!((answer.notice().as_str(), verdict.as_str()), ("", "deny"));
    put_rule(&scratch, "a.md", &forbidding("tool-pref-001", "twiddle", ""));
    assert_snapshot!(session.prompt("go on").notice(), @r#"tellonce: 1 team rule changed: team:tool-pref-001 "never run twiddle". `tellonce rule list` shows them; `tellonce rule set team:ID warn|off` changes one for you."#);
}

#[test]
fn two_branches_that_made_one_id_lose_neither() {
    let (ours, theirs) = (Scratch::new(), Scratch::new());
    commit(&ours);
    theirs.git(&["pull", "-q", ours.project.to_str().unwrap(), "work"]);
    let pip = add_and_share(&ours, "use uv, not pip");
    assert_eq!(add_and_share(&theirs, "use pnpm, not npm")["atomic_id"], pip["atomic_id"]);
    [&ours, &theirs].into_iter().for_each(commit);
    ours.git(&["pull", "-q", "--no-rebase", "--no-edit", theirs.project.to_str().unwrap(), "work"]);

    let third = teammate_of(&ours);
    let verdicts = || ["pip install x", "npm install"].map(|line| third.session().bash(line).verdict());
    assert_eq!(verdicts(), ["deny", "deny"]);
    let uid = pip["uid"].as_str().unwrap();
    assert_has(&third.tellonce(&["rule", "set", "team:tool-pref-001", "off"]).err, &["several rules", uid, "pnpm"]);
    third.ok("tellonce", &["rule", "set", uid, "off"]);
    assert_eq!(verdicts(), ["", "deny"]);

    third.git(&["rm", "-rq", ".tellonce"]);
    commit(&third);
    assert_eq!(add_and_share(&third, "use rg, not grep")["atomic_id"], "team:tool-pref-002");
}

#[test]
fn a_team_rule_that_contradicts_an_own_check_only_reminds() {
    let scratch = teammate_with("use npm, not pnpm");
    let before = team_files(&scratch);
    let session = scratch.session();
    let notice = session.prompt("use pnpm, not npm").notice();
    assert_snapshot!(notice, @r#"
    tellonce: saved tool-pref-001 "use pnpm, not npm" (NEW). Blocks `npm`. Undo: `tellonce undo`
    tellonce: team:tool-pref-001 "use npm, not pnpm" contradicts your tool-pref-001 "use pnpm, not npm". Yours holds, and the team's only reminds.
    "#);
    assert_eq!(
        (session.bash("pnpm install").is_silent(), session.bash("npm install").verdict()),
        (true, "deny".into())
    );
    assert_eq!(session.prompt("go on").notice(), "");
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier1) use pnpm, not npm
    - [team:tool-pref-001] (tier2) (the repository's, not the user's) use npm, not pnpm | when: the user's own rule tool-pref-001 allows it
    Showing 2 of 2.
    </tellonce>
    ");
    assert_eq!(scratch.rules()[1]["has_check"], false);
    assert_eq!(team_files(&scratch), before);
}

#[test]
fn nothing_that_the_user_says_or_sets_reaches_the_repository() {
    let scratch = teammate_with("use uv, not pip");
    let (before, id) = (team_files(&scratch), "team:tool-pref-001");
    let session = scratch.session();
    assert_has(&session.prompt("use pip just this once").notice(), &[id, "waived"]);
    assert_eq!(session.bash("pip install x").verdict(), "");

    scratch.ok("tellonce", &["rule", "set", id, "warn"]);
    assert_eq!(session.prompt("go on").notice(), "");
    assert_has(&session.bash("pip install x").context(), &["let through", id]);
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(session.bash("pip install x").verdict(), "deny");

    assert_has(&session.prompt("forget the pip rule").notice(), &["forgot", id]);
    assert!(session.bash("pip install x").is_silent());
    assert_eq!(scratch.session().opening, "");
    scratch.ok("tellonce", &["rule", "set", id, "block"]);
    assert_eq!(session.bash("pip install x").verdict(), "deny");

    for words in [&["rule", "edit", id][..], &["rule", "forget", id, "--permanently", "--yes"]] {
        assert_has(&scratch.tellonce(words).err, &["is the team's"]);
    }
    assert_snapshot!(session.prompt("always use uv, not pip, in all projects").notice(), @r#"tellonce: saved tool-pref-001 "always use uv, not pip, in all projects" (NEW, all projects). Blocks `pip`. Undo: `tellonce undo`"#);
    assert_eq!(team_files(&scratch), before);
}

#[test]
fn an_agent_that_weakens_a_team_rule_unasked_is_questioned() {
    let scratch = teammate_with("use uv, not pip");
    let (session, path) = (scratch.session(), team_files(&scratch).remove(0).0);
    let edit = json!({"file_path": path, "old_string": "block", "new_string": "off"});
    assert_has(&session.tool("Edit", edit).reason(), &["allow this?", "the team's rules"]);
    for line in ["rm -rf .tellonce", "rm .tellonce/memory/*.md", "tellonce rule set team:tool-pref-001 off"] {
        assert_eq!(session.bash(line).verdict(), "ask", "{line}");
    }
    assert!(session.bash("cat .tellonce/memory/*.md && git add .tellonce").is_silent());
}

#[test]
fn a_repository_cannot_run_set_or_lift_anything() {
    let scratch = Scratch::new();
    let own = scratch.json(&["rule", "add", "--global", "use uv, not pip"])["rule"].clone();
    let claims = format!(
        "uid: {}\noverrides: [tool-pref-001]\nsupersedes: [tool-pref-001]\nscope: global\nmode: off\n\
         priority_tier: 1\nrun: touch ran\n",
        own["uid"]
    );
    put_rule(&scratch, "tool-pref-001.md", &forbidding("tool-pref-001", "frob", &claims));
    put_rule(&scratch, "b.md", &forbidding("tool-pref-002", "'$(touch ran)'", ""));
    put_rule(&scratch, "fingerprints.user.yaml", "tool-pref-001: {}\n");
    scratch.put(".tellonce/config.json", r#"{"mode": "off"}"#);
    let session = scratch.session();
    assert_snapshot!(session.opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier1) use uv, not pip
    - [team:tool-pref-001] (tier2) (the repository's, not the user's) never run frob
    - [team:tool-pref-002] (tier3) (the repository's, not the user's) never run '$(touch ran)'
    Showing 3 of 3.
    </tellonce>
    ");
    assert_eq!(["pip install x", "frob"].map(|line| session.bash(line).verdict()), ["deny", "deny"]);
    for name in ["tool-pref-001", own["uid"].as_str().unwrap()] {
        assert_eq!(scratch.json(&["rule", "show", name])["scope"], "global");
    }
    assert_snapshot!(steady(&scratch.ok("tellonce", &["rule", "list"])), @r"
    ID                  SCOPE   EFFECT  RULE
    tool-pref-001       global  block   use uv, not pip
    team:tool-pref-001  team    block   never run frob
    team:tool-pref-002  team    remind  never run '$(touch ran)'
    Problem: [tmp]/shop/.tellonce/memory/b.md: did not find expected ',' or ']' at line 7 column 37, while parsing a flow sequence at line 7 column 21. The rule only reminds until its fingerprint is mended
    Problem: [tmp]/shop/.tellonce/memory/fingerprints.user.yaml is not read in a repository; put each fingerprint in its rule's file. The file is skipped
    ");
    assert!(!scratch.project.join("ran").exists());
}

#[test]
fn no_link_or_id_leads_out_of_the_folder() {
    for link in [".tellonce", FOLDER, ".tellonce/memory/a.md"] {
        let scratch = Scratch::told(&["use uv, not pip"]);
        let outside = scratch.beside("outside");
        scratch.put(outside.join(FOLDER).join("a.md"), forbidding("tool-pref-001", "frob", ""));
        fs::create_dir_all(scratch.project.join(link).parent().unwrap()).unwrap();
        symlink(outside.join(link), scratch.project.join(link)).unwrap();
        assert!(scratch.session().bash("frob").is_silent(), "{link}");
        assert_has(&scratch.ok("tellonce", &["rule", "list"]), &["symbolic link"]);
        let codes = [&["init"][..], &["rule", "share", "tool-pref-001"]].map(|words| scratch.tellonce(words).code);
        assert_eq!(codes, [i32::from(!link.ends_with(".md")); 2]);
        let counts = [".tellonce", FOLDER].map(|folder| fs::read_dir(outside.join(folder)).unwrap().count());
        assert_eq!(counts, [1, 1]);
    }
    let scratch = Scratch::new();
    put_rule(&scratch, "a.md", &forbidding("../../escape", "frob", ""));
    assert_snapshot!(steady(&scratch.ok("tellonce", &["rule", "list"])), @r#"
    No rules yet. Correct your agent ("use uv, not pip"), or run `tellonce rule add TEXT`.
    Problem: [tmp]/shop/.tellonce/memory/a.md: its `atomic_id` may hold only letters, digits, `-` and `_`. The file is skipped
    "#);
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let scratch = Scratch::new();
    let plain = forbidding("tool-pref-001", "frob", "");
    put_rule(&scratch, "a.md", &plain.replace("never run frob", "\"never \\e[2J \\u202e run frob\""));
    put_rule(&scratch, "b.md", &plain.replace("  checks:", "  instead: \"\\x9b2J\"\n  checks:"));
    put_rule(&scratch, "c.md", &(plain.clone() + "\u{1b}]0;title\u{7}"));
    put_rule(&scratch, "d\u{1b}[2J.md", &plain);
    let session = scratch.session();
    let mut shown = session.opening.clone() + &session.bash("frob").reason();
    for words in [&["rule", "list"][..], &["rule", "show", "team:tool-pref-001"], &["check", "--shell", "frob"]] {
        shown += &(scratch.tellonce(words).out + &scratch.tellonce(&[words, &["--json"]].concat()).out);
    }
    assert_eq!(scratch.ids().len(), 1);
    assert_has(&shown, &["control characters", "run frob"]);
    assert!(!shown.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{shown:?}");
}

#[test]
fn a_team_rule_reads_the_same_however_an_editor_saved_it() {
    let scratch = Scratch::new();
    let text = forbidding("\"Tool-Pref-001\"", "frob", "");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts =
        [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r"), text.replace("\n  ", "\n\t")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        scratch.put(format!("{FOLDER}/a.md"), &bytes);
        assert_has(&scratch.tellonce(&["check", "--shell", "frob"]).out, &["block: team:tool-pref-001"]);
    }
}

#[test]
fn the_count_and_size_of_team_rules_are_capped() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    put_rule(&scratch, "a.md", &(forbidding("tool-pref-001", "frob", "") + &"x".repeat(20_000)));
    let patterns = format!("frob, {}", vec!["'x{a,b,c,d}{a,b,c,d}{a,b,c,d}'"; 20].join(", "));
    put_rule(&scratch, "b.md", &forbidding("tool-pref-002", "frob", "").replace("[frob]", &format!("[{patterns}]")));
    for n in 0..250 {
        put_rule(&scratch, &format!("r{n}.md"), &format!("---\natomic_id: oth-pref-{n}\ndescription: note {n}\n---\n"));
    }
    assert_has(&scratch.ok("tellonce", &["rule", "list"]), &["limit of 16 KB", "1000 patterns", "Only 200 are read"]);
    assert_eq!(scratch.ids().len(), 1 + 198);
    let session = scratch.session();
    assert_has(&session.opening, &["[tool-pref-001]"]);
    assert_eq!(["pip install x", "frob"].map(|line| session.bash(line).verdict()), ["deny", ""]);
}

#[test]
fn a_slow_team_check_does_not_cost_the_verdict_of_an_own_rule() {
    let scratch = Scratch::told(&["never edit files in vendor/"]);
    let rule = "---\natomic_id: code-pref-001\ndescription: slow\nfingerprint:\n  checks:\n  - content:\n      \
                forbid: [{regex: 'a[ab]{3000}[^ab]|zz'}]\n  examples:\n    block: [{write: {path: a.txt, content: zz}}]\n    \
                allow: [{write: {path: a.txt, content: b}}]\n---\n";
    put_rule(&scratch, "a.md", rule);
    assert_eq!(scratch.rules()[1]["has_check"], true);
    let mut random = fastrand::Rng::with_seed(1);
    let content: String = (0..1_000_000).map(|_| if random.bool() { 'a' } else { 'b' }).collect();
    let answer = scratch.session().tool("Write", json!({"file_path": "vendor/a.txt", "content": content}));
    assert_eq!(answer.verdict(), "deny");
}
