//! Made-up secrets go in at every entrance, and must be found in no byte that we wrote.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::agent::check;
use crate::scratch::{Scratch, Session, assert_has, binary, run, steady};

/// `<n>` stands for n characters of secret, so that no scanner takes this file for a leak.
const SHAPES: [&str; 32] = [
    "DEPLOY_TOKEN=<20>",
    "DB_PASSWORD=\"<5> <5>\"",
    "password = '<5> <5>'",
    "{\"client_secret\": \"<30>\"}",
    "the password is \"<5> <5>\"",
    "--password '<5> <5>'",
    "aws_secret_access_key=<40>",
    "STRIPE_KEY=<32>",
    "ghp_<36>",
    "github_pat_<70>",
    "glpat-<20>",
    "sk-<48>",
    "sk-ant-api03-<80>",
    "sk_live_<24>",
    "AKIA<16>",
    "AIza<35>",
    "xoxb-<40>",
    "npm_<36>",
    "pypi-<60>",
    "hf_<34>",
    "SG.<22>.<43>",
    "eyJ<20>.<30>.<40>",
    "Authorization: Bearer <30>",
    "Cookie: session=<32>",
    "postgres://app:<12>@db/shop",
    "https://hooks.slack.com/services/<40>",
    "https://example.com/a?sv=1&sig=<44>",
    "curl -u me:<10> example.com",
    "mysql -p<10> shop",
    "密码是<10>",
    "-----BEGIN RSA <>PRIVATE KEY-----\n<64>\n<64>\n-----END RSA PRIVATE KEY-----",
    "<>private><5> <5></private>",
];
/// Where a secret loses its quotes or its name on the way to being stored.
const COMMANDS: [&str; 8] = [
    "export API_TOKEN=<20>; frob $API_TOKEN",
    "DB_PASSWORD='<5> <5>' frob",
    "sudo env DB_PASSWORD=\"<5> <5>\" frob",
    "frob --password '<5> <5>' --api-key=<20>",
    "mysql -u root -p'<5> <5>' && frob",
    "echo <20> | frob --password-stdin",
    "git checkout -b ghp_<36> && git commit -m 'use sk-<48>' && frob",
    "mkdir npm_<36> && cd npm_<36> && frob > glpat-<20>",
];
const FILLER: &str = "ZQXK7WJQZV";
/// The halves of the filler, in lower case as a search term or a file's name has them.
const TRACES: [&str; 2] = ["zqxk7", "wjqzv"];
const COMMIT: &str = "3f786850e387550fdab836ed7e6dc881de23001b";

fn filled(shape: &str) -> String {
    let part = |part: &str| match part.split_once('>').and_then(|(size, rest)| Some((size.parse().ok()?, rest))) {
        Some((size, rest)) => FILLER.chars().cycle().take(size).chain(rest.chars()).collect(),
        None => format!("<{part}"),
    };
    let (first, rest) = shape.split_once('<').unwrap();
    (first.to_owned() + &rest.split('<').map(part).collect::<String>()).replace("<>p", "<p").replace("<>", "")
}

/// Every shape, a few to a text, as what is stored of a text is short.
pub fn secrets() -> Vec<String> {
    SHAPES.chunks(4).map(|shapes| shapes.iter().map(|shape| filled(shape)).collect::<Vec<_>>().join(" or ")).collect()
}

#[track_caller]
pub fn assert_no_secret(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).to_ascii_lowercase();
    if let Some(at) = TRACES.iter().find_map(|trace| text.find(trace)) {
        let around = text.floor_char_boundary(at.saturating_sub(200))..text.ceil_char_boundary(at + 60);
        panic!("a secret is in {place}: {:?}", &text[around]);
    }
}

/// Names and bytes alike, which covers a database's free pages.
#[track_caller]
fn assert_none_below(path: &Path) {
    assert_no_secret("a file's name", path.as_os_str().as_encoded_bytes());
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().for_each(|entry| assert_none_below(&entry.path())),
        // A background job may have removed it since.
        Err(_) => assert_no_secret(&path.display().to_string(), &fs::read(path).unwrap_or_default()),
    }
}

/// A user whose database stays open, so that its write-ahead log keeps every page that was ever written.
struct Watched {
    scratch: Scratch,
    _database: rusqlite::Connection,
}

impl Watched {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.ok("tellonce", &["memory", "init"]);
        let database = rusqlite::Connection::open(scratch.store().join("memory.db")).unwrap();
        database.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(())).unwrap();
        Self { scratch, _database: database }
    }

    /// `marked` are parts of the names of files that the secrets must have been on their way to.
    #[track_caller]
    fn assert_clean(&self, marked: &[&str]) {
        let scratch = &self.scratch;
        assert_has(&scratch.files_holding("[REDACTED").join("\n"), marked);
        scratch.ok("tellonce", &["export"]);
        scratch.ok("tellonce", &["memory", "export", "notes.json", "--project", "all"]);
        scratch.ok("dashboard", &["--html", "page.html"]);
        assert_no_secret("the dashboard", scratch.dashboard().to_string().as_bytes());
        assert_none_below(scratch.home.parent().unwrap());
    }
}

fn end_turn(session: &Session, reply: &str) {
    for hook in
        ["check-observation-log", "deterministic-block", "verify-compliance", "pending-promote", "record-session"]
    {
        session.stop_at(hook, reply, false);
    }
}

#[test]
fn none_is_kept_from_prompts_and_replies() {
    let user = Watched::new();
    let session = user.scratch.session();
    for (n, secret) in secrets().iter().enumerate() {
        let rule = format!("From now on always run `sign{n}` with {secret}, because {secret} works.");
        session.hears(&rule, json!({"reason": secret}));
        let id = user.scratch.ids().pop();
        session.calls("change_rule", json!({"id": id, "quote": rule, "text": format!("Sign{n} with {secret}")}));
        session.calls("waive_rule", json!({"id": id, "quote": rule, "only": [secret]}));
        session.prompt(&format!("Remember that {secret} signs release{n}."));
        end_turn(&session, "OK.");
        session.prompt(&format!("No, that's wrong, I said {secret}"));
        session.wrote(format!("a{n}.py"), secret);
        fs::remove_file(user.scratch.project.join(format!("a{n}.py"))).unwrap();
        end_turn(
            &session,
            &format!("I decided to use signer{n} with {secret} instead of the vault, because it is faster."),
        );
    }
    session.hook("record-session", "SessionEnd", json!({}));
    user.assert_clean(&["/memory/pref_", "observations.jsonl", "compliance_log.jsonl", "memory.db-wal"]);
}

#[test]
fn none_is_kept_from_tool_calls_and_their_output() {
    let user = Watched::new();
    user.scratch.ok("tellonce", &["rule", "add", "Never run `frob`."]);
    let quoted = |text: &String| format!("'{}'", text.replace('\'', r"'\''"));
    let as_arguments = secrets().into_iter().map(|it| format!("frob {0} && git commit -m {0}", quoted(&it)));
    let lines = as_arguments.chain(COMMANDS.map(filled));
    // Far from its end, so that a part of the output that is kept may start inside the key.
    let long_key = filled(&SHAPES[30].replace("<64>\n", &"<64>\n".repeat(400)));
    let coloured = filled("\u{1b}[31mAPI_TOKEN\u{1b}[0m=<20>");
    let mut outputs = secrets().into_iter().chain([coloured, long_key + "\nerror: bad key"]).cycle();
    let session = user.scratch.session();
    session.prompt("Ship it.");
    for line in lines {
        assert_ne!(session.bash(&line).verdict(), "", "{line}");
        let output = outputs.next().unwrap();
        let failure =
            json!({"tool_name": "Bash", "tool_input": {"command": line}, "error": format!("error: {output}")});
        session.hook("observe-tool", "PostToolUseFailure", failure);
        let todos = json!({"todos": [{"content": output, "status": "pending"}]});
        session.hook("observe-tool", "PostToolUse", json!({"tool_name": "TodoWrite", "tool_input": todos}));
        session.prompt("No, don't do that.");
    }
    session.ran("frob", true);
    end_turn(&session, "The root cause was a stale key. I fixed it by making a new one.");
    assert_has(&user.scratch.files_holding("frob").join("\n"), &["compliance_log.jsonl"]);
    user.assert_clean(&["tool_calls.jsonl", "memory.db-wal"]);
}

#[test]
fn none_is_kept_from_input_that_is_refused() {
    let user = Watched::new();
    for secret in secrets() {
        user.scratch.run("observe-prompt", &["--host", &secret], &format!("{{{secret}"));
        user.scratch.run("observe-tool", &[&secret], "{}");
        user.scratch.session().bash(&format!("echo $( {secret}"));
    }
    user.assert_clean(&["errors.jsonl"]);
}

#[test]
fn none_is_kept_from_commands() {
    let mut user = Watched::new();
    let editor = user.scratch.beside("editor");
    user.scratch.variables.push(("EDITOR", format!("sh '{}'", editor.display())));
    let scratch = &user.scratch;
    for (n, secret) in secrets().iter().enumerate() {
        let text = format!("Sign release{n} with {secret}");
        let id = scratch.json(&["rule", "add", &text, "--reason", &text])["rule"]["atomic_id"].clone();
        let id = id.as_str().unwrap();
        let check = json!({"command": {"forbid": "frob"}});
        let fingerprint = json!({"checks": [check], "instead": text, "examples": {"block": "frob", "allow": "ls"}});
        scratch.run("tellonce", &["rule", "add", "--id", id, "--fingerprint", "-"], &fingerprint.to_string());
        fs::write(&editor, format!("cat >> \"$1\" <<'END'\n{text}\nEND\n")).unwrap();
        scratch.ok("tellonce", &["rule", "edit", id]);
        scratch.ok("tellonce", &["rule", "share", id]);
        let fields =
            ["--tags", "--topic-key", "--affects", "--error", "--solution", "--rationale", "--code", "--change"];
        let options = fields.into_iter().flat_map(|field| [field, &text]);
        scratch.ok("tellonce", &["memory", "save", &text].into_iter().chain(options).collect::<Vec<_>>());
        for command in ["scan", "check --reply", "check --shell", "rule forget", "memory search", "memory recall"] {
            scratch.tellonce(&command.split(' ').chain([text.as_str()]).collect::<Vec<_>>());
        }
    }
    fs::remove_file(editor).unwrap();
    user.assert_clean(&["/memory/pref_", "/history/", "memory.db-wal"]);
}

#[test]
fn none_is_kept_from_the_mcp_server() {
    let user = Watched::new();
    let mut command = user.scratch.command(&binary("tellonce"));
    let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
        if method == "initialize" {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
        }
        output.next().unwrap().unwrap();
    };
    let client = json!({"name": "test", "version": "1"});
    ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    for (n, secret) in secrets().iter().enumerate() {
        let text = format!("Sign release{n} with {secret}");
        let examples = json!({"block": {"reply": text}, "allow": {"reply": "ok"}});
        let fingerprint = json!({"checks": [{"reply": {"forbid": text}}], "examples": examples});
        for (name, arguments) in [
            ("save_rule", json!({"text": text, "reason": text})),
            ("save_rule", json!({"text": format!("Keep {n} quiet"), "fingerprint": fingerprint})),
            ("set_fingerprint", json!({"id": user.scratch.ids().first(), "fingerprint": fingerprint})),
            ("save_note", json!({"content": text, "tags": [text], "affects": [text], "code": text, "error": text})),
            ("read_notes", json!({"command": "search", "query": text})),
        ] {
            ask("tools/call", json!({"name": name, "arguments": arguments}));
        }
    }
    drop(input);
    server.wait().unwrap();
    user.assert_clean(&["pending_queue.jsonl", "memory.db-wal"]);
}

#[test]
fn none_is_kept_from_what_is_imported() {
    const NOW: &str = "2026-12-01T00:00:00Z";
    let mut user = Watched::new();
    user.scratch.variables.push(("TELLONCE_NOW", NOW.into()));
    let (scratch, mut notes) = (&user.scratch, Vec::new());
    let (python_rules, python_logs) = (scratch.claude_folder(&scratch.project), scratch.project.join(".claude"));
    let (mut instructions, mut observations) = (String::new(), String::new());
    for (n, secret) in secrets().iter().enumerate() {
        instructions += &format!("- Always sign page{n} with {secret}\n");
        let said = json!(format!("From now on always run `sign{n}` with {secret}")).to_string();
        for host in crate::scratch::FIRST_HOSTS {
            scratch.past_session(host, &scratch.project, n as u32 + 1, &said[1..said.len() - 1]);
        }
        let rule =
            format!("---\natomic_id: oth-pref-10{n}\ndescription: {}\n---\n{secret}\n", json!(format!("{n} {secret}")));
        scratch.put(python_rules.join(format!("memory/pref_{n}.md")), rule);
        let detection = json!({"detected": true, "signal_type": "preference", "content": secret});
        observations += &format!("{}\n", json!({"entry_id": n.to_string(), "timestamp": NOW, "detection": detection}));
        notes.push(
            json!({"content": format!("{n} {secret}"), "tags": [secret], "author": secret, "codeSnippet": secret}),
        );
    }
    scratch.put("CLAUDE.md", instructions);
    scratch.put(python_logs.join("tellonce-state/obs_log/observations.jsonl"), observations);
    assert_ne!(scratch.json(&["import", "CLAUDE.md", "--apply"])["added"], 0);
    assert_ne!(scratch.json(&["import", "history", "--apply"])["added"], 0);
    assert_ne!(scratch.json(&["import", "tellonce", "--apply"])["added"], 0);
    assert_eq!(scratch.run("tellonce", &["memory", "import", "-"], &json!({"memories": notes}).to_string()).code, 0);

    fs::remove_file(scratch.project.join("CLAUDE.md")).unwrap();
    fs::remove_dir_all(python_logs).unwrap();
    [".claude", ".copilot", ".codex"].into_iter().for_each(|host| fs::remove_dir_all(scratch.home.join(host)).unwrap());
    user.assert_clean(&["/memory/pref_", "observations.", "memory.db-wal"]);
}

#[test]
fn none_leaves_a_rule_file_that_was_written_by_hand() {
    let user = Watched::new();
    let (scratch, remote) = (&user.scratch, user.scratch.beside("remote.git"));
    scratch.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    scratch.ok("tellonce", &["rule", "add", "--global", "use uv, not pip"]);
    let file = |n: usize| scratch.store().join(format!("memory/by_hand_{n}.md"));
    for (n, secret) in secrets().iter().enumerate() {
        let text = json!(format!("Sign release{n} with {secret}"));
        scratch.put(
            file(n),
            format!("---\natomic_id: oth-pref-10{n}\ndescription: {text}\ncondition: {text}\n---\n{secret}\n"),
        );
        scratch.tellonce(&["rule", "share", &format!("oth-pref-10{n}")]);
    }
    assert_no_secret("the agent's context", scratch.session().opening.as_bytes());
    let with_password = filled("https://me:<12>@example.invalid/rules.git");
    assert_snapshot!(scratch.tellonce(&["sync", &with_password]).err, @"tellonce sync: the remote holds a password or a token, which would be stored; leave it out and use a git credential helper");
    let name = filled("ghp_<36>");
    assert_snapshot!(scratch.tellonce(&["sync", remote.to_str().unwrap(), "--as", &name]).err, @"tellonce sync: the name after --as holds what looks like a secret");
    assert_snapshot!(steady(&scratch.ok("tellonce", &["sync", remote.to_str().unwrap()])), @r"
    In step with [tmp]/remote.git: 0 rules changed here, 1 rule sent.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_0.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_1.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_2.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_3.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_4.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_5.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_6.md holds a secret or <private> text.
    Left out: [tmp]/a home/.tellonce/memory/by_hand_7.md holds a secret or <private> text.
    ");
    let mut git = scratch.command(Path::new("git"));
    let objects = run(git.current_dir(&remote).args(["cat-file", "--batch-all-objects", "--batch"]), b"").out;
    assert_has(&objects, &["use uv, not pip"]);
    assert_no_secret("the remote", objects.as_bytes());

    scratch.ok("tellonce", &["export", "with-them.md"]);
    scratch.ok("dashboard", &["--html", "with-them.html"]);
    (0..secrets().len()).for_each(|n| fs::remove_file(file(n)).unwrap());
    assert_none_below(scratch.home.parent().unwrap());
    user.assert_clean(&["MEMORY.md", "/cache/"]);
}

#[test]
fn a_token_in_a_check_that_was_written_by_hand_is_enforced_and_stays_in_that_file_alone() {
    let mut scratch = Scratch::new();
    scratch.variables.push(("EDITOR", "sed -i s/leaked/stolen/".into()));
    let (token, id, file) = (filled("ghp_<36>"), "code-pref-007", scratch.store().join("memory/by_hand.md"));
    let fingerprint =
        check("content", json!({"forbid": token}), json!({"write": {"path": "a", "content": token}}), "ls");
    scratch.put(
        &file,
        format!("---\natomic_id: {id}\ndescription: Not the leaked one\nfingerprint: {fingerprint}\n---\n"),
    );
    let verdict = || scratch.session().tool("Write", json!({"file_path": "a.py", "content": token})).verdict();
    let changes = ["rule set ID ask", "undo", "rule forget ID", "undo", "rule edit ID", "undo", "redo"];
    let looks = ["why", "rule list", "rule list --json", "rule show ID", "rule show ID --json", "rule test ID --json"];
    assert_eq!(verdict(), "deny");
    for line in changes.into_iter().chain(looks).chain(["rule test ID", "audit --json", "show"]) {
        let line = line.replace("ID", id);
        assert_no_secret(&line, scratch.ok("tellonce", &line.split(' ').collect::<Vec<_>>()).as_bytes());
    }
    for what in ["rule", "why", "review"] {
        assert_no_secret(what, scratch.call("show", json!({"what": what, "id": id})).unwrap().as_bytes());
    }
    assert_no_secret("the page", scratch.ok("dashboard", &["--html", "-"]).as_bytes());
    assert_has(&fs::read_to_string(&file).unwrap(), &["stolen", &token]);
    assert_eq!((verdict(), scratch.files_holding(TRACES[0])), ("deny".into(), vec![file.display().to_string()]));
    scratch.ok("tellonce", &["reset", "--global", "--yes"]);
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(verdict(), "deny");
}

#[test]
fn ordinary_text_is_kept_as_it_was_said() {
    let scratch = Scratch::new();
    let text = format!(
        "Never reset past {COMMIT}; set max_tokens=4096, SORT_KEY=name and API_TOKEN=$TOKEN for task-runner-v2"
    );
    assert_eq!(scratch.json(&["rule", "add", &text])["rule"]["description"], text);
    scratch.ok("tellonce", &["memory", "save", &text]);
    assert_has(&scratch.ok("tellonce", &["memory", "get", "1"]), &[&text]);
    assert_eq!(scratch.files_holding("[REDACTED"), [""; 0]);
}
