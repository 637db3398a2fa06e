//! Checks that need a real repository: aliases, scripts, what is staged, and other work trees.

use insta::assert_snapshot;
use serde_json::json;

use crate::agent::check;
use crate::scratch::{Scratch, steady};
use crate::unseen::with_check;

fn committed(scratch: &Scratch, files: &[&str]) {
    files.iter().for_each(|file| scratch.put(file, fastrand::u64(..).to_string()));
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-m", "Work"]);
}

#[test]
fn a_denial_shows_the_chain_of_aliases_and_scripts() {
    let scratch = Scratch::told(&["Never force push.", "Never run `supabase db reset`.", "Use pnpm, not npm."]);
    scratch.put(
        scratch.home.join(".gitconfig"),
        "[alias]\n\tpf = push --force\n\tship = !git fetch && git pf\n\tst = \"!f() { if [ x$1 = xf ]; then git pf; fi; }; f\"\n",
    );
    scratch.put("package.json", "\u{feff}{\"scripts\": {\"db:wipe\": \"make wipe\", \"setup\": \"npm ci\",}} // Bun");
    scratch.put("Makefile", "wipe:\n\tsupabase db reset\n");
    let told = |line| steady(scratch.session().bash(line).reason().lines().next().unwrap_or_default());
    assert_snapshot!(["git ship", "pnpm db:wipe", "git st", "pnpm run setup"].map(told).join("\n"), @r#"
    tellonce: this call was not run. Rule wf-pref-001: the user said on [date] "Never force push", but it runs `git ship`, which runs `git pf`, which runs `git push --force`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    tellonce: this call was not run. Rule tool-pref-001: the user said on [date] "Never run `supabase db reset`", but it runs `pnpm run db:wipe`, which runs `make wipe`, which runs `supabase db reset`. Instead: reach the goal in a way that keeps the rule, or ask the user.
    "#);
}

#[test]
fn a_script_that_the_rule_names_as_the_way_is_let_be() {
    let mut fingerprint = check("command", json!({"forbid": "terraform apply"}), "terraform apply", "make deploy");
    fingerprint["instead"] = json!("Run make deploy");
    let scratch = with_check(&fingerprint);
    scratch.put("Makefile", "deploy quick:\n\tterraform apply\n");
    assert_eq!(scratch.session().verdicts(["make deploy", "make quick"]), ["", "deny"]);
}

#[test]
fn tests_that_a_target_runs_count_unless_it_hides_their_failure() {
    let scratch = Scratch::told(&["Always run pytest before committing."]);
    scratch.put("Makefile", "all:\n\tpytest\nlax:\n\t-pytest\n");
    for (line, succeeded, verdict) in [("make all", true, ""), ("make all", false, "deny"), ("make lax", true, "deny")]
    {
        let session = scratch.session();
        session.start("startup");
        session.wrote("a.py", "a");
        session.ran(line, succeeded);
        assert_eq!(session.verdicts(["git commit -am a"]), [verdict], "{line}");
    }
}

#[test]
fn a_ban_on_some_uses_of_a_command_does_not_contradict_a_rule_that_requires_it() {
    let scratch = with_check(&check("order", json!({"require": "pytest"}), "touch a", "ls"));
    let ban = check("command", json!({"forbid": "pytest", "if": "slow"}), "pytest -m slow", "pytest");
    scratch.run("tellonce", &["rule", "add", "No slow tests", "--fingerprint", "-"], &ban.to_string());
    assert_eq!((scratch.ids().len(), scratch.session().verdicts(["pytest -m slow"])), (2, ["deny".into()]));
}

#[test]
fn lines_that_sed_deletes_are_removed() {
    let edit = |new| json!({"edit": {"path": "a.py", "old": "assert a", "new": new}});
    let scratch = with_check(&check("content", json!({"removes": "assert"}), edit("pass"), edit("assert b")));
    scratch.put("a.py", "f()\r\ng()\r\nassert a.b\r\nh()\r\n");
    let verdict = |script: &str| scratch.session().bash(&format!("sed -i '{script}' a.py")).verdict();
    assert_eq!(["/assert/d", r"/a\.b/ d", "3d", "2,3d", "2,+1d", "2,$d", "3,1d"].map(verdict), ["deny"; 7]);
    let harmless = ["/f/d", "4d", "1,2d", "1,+1d", "$d", "/assert/!d", "/^$/d", "/f/,/g/d", "3s/b/d/"];
    assert_eq!(harmless.map(verdict), [""; 9]);
    assert_eq!(scratch.session().verdicts(["sed -i 1d a.py && sed -i 3d a.py"]), [""]);
}

#[test]
fn sql_that_must_not_run_may_be_written() {
    let lines = ["psql -c \"DROP TABLE t\"", "psql -c 'select 1'", "echo 'DROP TABLE t;' > migrations/2.sql"];
    assert_eq!(Scratch::told(&["Never run DROP TABLE."]).session().verdicts(lines), ["deny", "", ""]);
}

#[test]
fn what_is_staged_or_pushed_is_asked_of_git() {
    let mut fingerprint =
        check("command", json!({"forbid": ["git commit", "git push"]}), "git commit src/a", "git commit b");
    fingerprint["checks"][0]["when"] = json!({"staged": "src/"});
    let scratch = with_check(&fingerprint);
    let verdicts = |lines: [&str; 3]| lines.map(|line| scratch.session().bash(line).verdict());
    committed(&scratch, &["src/a", "README"]);
    scratch.git(&["update-ref", "refs/remotes/origin/work", "HEAD"]);
    committed(&scratch, &["README"]);
    scratch.put("src/a", "changed");
    assert_eq!(verdicts(["git commit -m a", "git commit -am a", "git push"]), ["", "deny", ""]);
    let lines =
        ["git add README && git commit -m a", "cd src && git add . && git commit -m a", "git add -A; git status"];
    assert_eq!(verdicts(lines), ["", "deny", ""]);
    let mending =
        ["rm src/a && git commit -am a", "echo src >> .gitignore && git add . && git commit -m a", "git commit README"];
    assert_eq!(verdicts(mending), [""; 3]);
    committed(&scratch, &["src/b"]);
    scratch.git(&["update-ref", "refs/remotes/origin/topic", "HEAD"]);
    assert_eq!(verdicts(["git push", "git push origin HEAD:topic", "git push origin HEAD~:work"]), ["deny", "", ""]);
    assert!(scratch.session().bash("git push").reason().contains("which takes `src/a` along"));
}

#[test]
fn a_new_file_owes_its_partner_and_an_old_one_does_not() {
    let order = json!({"after_editing": "src/*.py", "require_file": "tests/**/test_{name}.py"});
    let scratch = with_check(&check("order", order, "touch src/a.py", "ls"));
    committed(&scratch, &["src/old.py", "tests/unit/test_known.py"]);
    let sent_back = |path| {
        let session = scratch.session();
        session.start("startup");
        session.wrote(path, "a");
        session.stop("Done.").reason().contains("without `tests/**/test_new.py` for `src/new.py`")
    };
    assert_eq!(["src/old.py", "src/known.py", "src/new.py"].map(sent_back), [false, false, true]);
}

#[test]
fn from_a_work_tree_the_main_checkout_is_outside_and_its_files_are_guarded() {
    for (glob, block, verdicts) in
        [("/vendor/", "touch vendor/a", ["deny", "", ""]), ("@outside", "touch ../a", ["deny", "deny", ""])]
    {
        let scratch = with_check(&check("path", json!({"forbid": glob}), block, "touch a"));
        committed(&scratch, &["vendor/a"]);
        let tree = scratch.beside("tree");
        scratch.git(&["worktree", "add", tree.to_str().unwrap()]);
        let paths = [scratch.project.join("vendor/a"), scratch.project.join("b"), tree.join("b")];
        let write = |path| {
            scratch.session_in("claude", &tree).tool("Write", json!({"file_path": path, "content": "a"})).verdict()
        };
        assert_eq!(paths.map(write), verdicts, "{glob}");
    }
}

#[test]
fn a_secret_is_stopped_and_not_repeated_and_a_stand_in_passes() {
    let writing = |content: &str| json!({"write": {"path": "a.py", "content": content}});
    let token = format!("{}_{}", "ghp", "Zq7Kx2Wv".repeat(4));
    let scratch = with_check(&check("content", json!({"forbid": {"is": "secret"}}), writing(&token), writing("a")));
    let write = |content: &str| scratch.session().tool("Write", json!({"file_path": "a.py", "content": content}));
    let denied = write(&format!("KEY = '{token}'")).reason();
    assert!(denied.contains("it adds a secret to `a.py`") && scratch.files_holding(&token).is_empty(), "{denied}");
    assert_eq!(write("db_password = \"Zq7Kx2WvZq7Kx2\"").verdict(), "deny");
    let harmless = [
        "password = 'test'",
        "token = read_token(path2)",
        "api_key = os.environ['API_KEY_2']",
        "token = 'your-token-12345678'",
        "secret = base64UrlEncodedToken",
        "pem.startsWith('-----BEGIN PRIVATE KEY-----')",
    ];
    assert_eq!(harmless.map(|it| write(it).verdict()), [""; 6]);
}
