use super::*;
use crate::action::Content;
use crate::action::world::Imagined;

pub fn plan_in(dialect: Dialect, line: &str) -> Plan {
    let files = [("/p/src/a.rs".into(), "fn a() {}\n".into()), ("/p/msg".into(), "from a file".into())];
    let world = Imagined { files: files.into(), branch: Some("work".into()) };
    plan(line, dialect, &Scene { world: &world, root: "/p".into(), cwd: "/p".into(), home: Some("/h".into()) })
}

pub fn runs_pip(dialect: Dialect, line: &str) -> bool {
    let is_pip = |step: &Step| matches!(&step.action, Action::Run(run) if tools::program(&run.words[0]) == "pip");
    plan_in(dialect, line).steps.iter().any(is_pip)
}

pub fn changes_in(dialect: Dialect, line: &str) -> String {
    let describe = |step: Step| match step.action {
        Action::Change(change) => {
            let text = match change.content {
                Content::Whole(text) => format!(" ={text}"),
                Content::Appended(text) => format!(" +{text}"),
                Content::Replaced(edits) => edits.iter().map(|edit| format!(" {}>{}", edit.old, edit.new)).collect(),
                Content::Unknown | Content::Cell(_) | Content::Without(_) => String::new(),
            };
            Some(format!("{:?} {}{text}", change.kind, change.path.display()))
        }
        Action::Message(message) => Some(format!("{:?} {}", message.of, message.text)),
        _ => None,
    };
    plan_in(dialect, line).steps.into_iter().filter_map(describe).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_command_is_seen_wherever_it_would_run() {
    let lines = [
        "cd api && LOG=1 pip install x",
        "true; false || (ls | pip3 freeze)",
        "echo \"$(pip list)\" `date`",
        "for p in a b; do if true; then /usr/bin/pip install $p; fi; done",
        "while read p; do pip install \"$p\"; done < reqs",
        "case x in x) pip list;; esac",
        "bash -lc 'sudo -u me env A=1 timeout -s 9 5 time -p nice -n 3 python3.12 -m pip list'",
        "cat reqs | xargs -n 1 -I{} pip install {}",
        r"find . -name '*.whl' -exec sh -c 'pip install $0' {} \;",
        "npx -y pip@latest",
        "bash <<'END'\npip install x\nEND",
        "cat <<END\n$(pip list)\nEND",
        "echo 'pip list' | sh",
        "P=pip; $P list",
        "diff <(pip list) old",
        "[[ -n $(pip list) ]]",
        "eval \"pip list\"",
        r"\pip list; ",
        "uv run --with x pip list",
        "f() { pip list; }; f",
        "python -mpip list",
        "\"$PYTHON\" -m pip list",
        "${PIP:-pip} list",
        "$(command -v pip) list",
        "pwsh -Command \"pip list\"",
        "x=$(case $1 in a|b) pip list;; esac)",
        "echo \"$(case $1 in (a) ls;; *) ls; esac)\"; pip list",
        "(case x in x) pip list;; esac | cat)",
        "( ( pip list ) )",
        "((cd a && pip list) | cat)",
        "echo $((cd a; pip list) | cat)",
        "x=$(ls # it's (\npip list)",
        "for ((;;)) { pip list; }",
        "select x in a b; do pip list; done",
        "function f { ! time -p pip list; }",
        "coproc reader { pip list; }",
        "[[ $a =~ ^(x|y)$ ]] && a=(if done) b[c[0]]=1 && pip list",
        "echo ${a/b/$(pip list)} ~99999999999999999999999 99999999999999999999>x",
        "echo if case { [[ 2>&1; pip \\\n  list",
    ];
    assert_eq!(lines.into_iter().filter(|line| !runs_pip(Dialect::Posix, line)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_word_that_is_only_data_is_not_a_command() {
    let lines = [
        "uv pip install x",
        "git commit -m \"move to uv\n\npip install is gone\"",
        "git commit -m \"$(cat <<'EOF'\n1) it's \"gone\n`pip install` (\npip install\nEOF\n)\"",
        "cat > NOTES.md <<'END'\npip install x\n$(pip list)\nEND",
        "grep -rn 'pip install' . # pip install",
        "echo pip install '$(pip list)' \"\\$(pip list)\"",
        "command -v pip || which pip",
        "python -c 'import pip' pip",
        "python tool.py -m pip",
        "sudo -u pip ls",
        "bash -n pip",
        "((pip + 1)); echo $((pip * 2)) $[pip]",
        "[[ $x == '$(pip list)' || pip ]]",
        "case $x in\npip) ls;;\na | pip) ;; esac",
        "tools=(\npip\n)",
        "x=$(cat <<E\npip list\nE)",
        "cat <<E\npip list",
        "echo a 2>pip | cat 3<pip",
    ];
    let is_misread = |line: &&str| runs_pip(Dialect::Posix, line) || !plan_in(Dialect::Posix, line).unread.is_empty();
    assert_eq!(lines.into_iter().filter(is_misread).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn file_changes_and_messages_are_followed_through_the_line() {
    let cases = [
        ("cd src && echo hi >> a.rs 2>/dev/null", "Edit /p/src/a.rs +hi\n"),
        ("(cd src); printf '%s\\n' a b | sudo tee ~/x", "Create /h/x =a\nb\n"),
        ("echo a > n; echo b >> n", "Create /p/n =a\nb\n"),
        ("cat <<E >n && mv n src\nx\nE", "Create /p/n =x\n; Delete /p/n; Create /p/src/n =x\n"),
        ("rm -rf src/*.rs -- -x", "Delete /p/src/a.rs; Delete /p/-x"),
        ("sed -i.bak -e 's|a()|b(&)|g' src/a.rs", "Edit /p/src/a.rs a()>b(a())"),
        ("sed 's/a/b/' src/a.rs; cp src/a.rs /tmp/", "Create /tmp/a.rs"),
        ("cd $X && rm a; rm $Y/a; ssh box 'rm /p/a'", ""),
        ("git -C src rm a.rs", "Delete /p/src/a.rs"),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Add File: n\n+x\n*** End Patch\nE", "Create /p/n =x\n"),
        ("git commit -qam one -m two", "Commit one\n\ntwo"),
        ("git commit -F msg", "Commit from a file"),
        ("git commit -m \"$(cat <<'EOF'\nit's 1) \"odd `x\nEOF\n)\"", "Commit it's 1) \"odd `x"),
        ("gh pr create -t T --body-file - <<< B", "Pr T\n\nB"),
        ("git commit --amend --no-edit", ""),
    ];
    for (line, expected) in cases {
        assert_eq!(changes_in(Dialect::Posix, line), expected, "{line}");
    }
}

#[test]
fn a_checkout_moves_the_branch_and_a_push_names_its_own() {
    let cases = [
        ("git push", "work"),
        ("(git checkout main) && cd src && git push -u origin HEAD", "main"),
        ("git -C src switch -c topic && git commit", "topic"),
        ("git checkout src && git checkout main -- msg && git commit", "work"),
        ("git push origin +work:refs/heads/main v2", "main v2"),
        ("git checkout - && git push", ""),
    ];
    for (line, expected) in cases {
        assert_eq!(plan_in(Dialect::Posix, line).steps.last().unwrap().branches.join(" "), expected, "{line}");
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    for opener in ["$(\")\" ", "${a:-\")\"", "! ", "coproc ", "a && ", "while "] {
        for count in [1999, 50_000] {
            assert!(!runs_pip(Dialect::Posix, &format!("[[ {}a ]]", opener.repeat(count))));
        }
    }
    assert!(runs_pip(Dialect::Posix, &format!("cat <<'E'\n{}E\npip list", "f(a, {\n".repeat(400))));
    let deep = |open: &str, close: &str| format!("{}pip{}", open.repeat(20_000), close.repeat(20_000));
    for line in [
        "echo 'open".to_owned(),
        deep("$(", ")"),
        deep("if true; then ", "; fi"),
        deep("sudo ", ""),
        deep("( a; ", ")"),
    ] {
        assert_eq!(plan_in(Dialect::Posix, &line).unread.len(), 1);
    }
}
