use crate::action::world::{Imagined, Scene};
use crate::action::{Action, ToolCall};

const PACKAGE: &str = r#"{"scripts": {"wipe": "supabase db reset", "prefresh": "lint", "fresh": "npm run wipe && seed",
    "loop": "npm run loop", "maybe": "[ -n \"$CI\" ] && publish; check || repair", "both": "run-s wipe test", "test": "jest"}}"#;

const MAKEFILE: &str = "TOOL ?= supabase\nFLAGS := --linked\nFLAGS += --yes\n.PHONY: all docs\n\nall: docs out # everything\n\t@echo $$HOME $@\n\
    docs:\n\tmkdocs \\\n\t  build\nout:\n\tcompile\nwipe:\n\t-$(TOOL) db reset ${FLAGS}\nifdef CI\n\tpublish\nendif\n\
    again: ; $(MAKE) docs\n%.o: %.c\n\tcc $<\ndefine HELP\nwipe: nothing\n\tnever\nendef\n";

const JUSTFILE: &str = "tool := \"supabase\"\nalias w := wipe\n\n# The default.\nlist:\n    @show\n\n\
    wipe env='dev:1' *rest: list && seed\n    {{tool}} db reset {{ env }} {{rest}}\n\nseed:\n    #!/usr/bin/env bash\n    \
    if [ -f x ]; then\n      never\n    fi\n    plant\n\npy:\n    #!/usr/bin/env python3\n    never\n\n[windows]\nwin:\n    never\n";

const DEV: &str = "#!/usr/bin/env bash\nset -e\ncd \"$(dirname \"${BASH_SOURCE[0]}\")/..\"\nunused() { never; }\n\
    wipe() { [ \"$1\" = --dry ] && return; supabase db reset \"$@\"; }\nif [ $# -eq 0 ]; then usage; exit 1; fi\n\
    job=$1; shift\ncase \"$job\" in\n  start|up) serve ;;\n  wipe) wipe \"$@\" ;;\n  nested) exec bin/inner; never ;;\n  \
    *) exit 2 ;;\nesac\nif [ -f .lock ]; then never; else never; fi\nrm -rf out > log\n";

const FLAGS: &str = "DRY=0\nwhile [ $# -gt 0 ]; do case $1 in --dry) DRY=1 ;; esac; shift; done\n\
    if [ \"$DRY\" = 0 ]; then never; fi\nlast ${1:-never}\n";

fn commands(line: &str, files: &[(&str, &str)]) -> Vec<String> {
    let files = files.iter().map(|(path, text)| (format!("/p/{path}").into(), (*text).to_owned())).collect();
    let world = Imagined { files, branch: None };
    let plan = ToolCall::bash(line).plan(&Scene { world: &world, root: "/p".into(), cwd: "/p".into(), home: None });
    let shown = |action| match action {
        Action::Run(run) if !run.is_projects || ["cd", "dirname", "set", "["].contains(&&*run.words[0]) => None,
        Action::Run(run) => Some(run.text()),
        other => Some(format!("{other:?}")),
    };
    plan.steps.into_iter().filter_map(|step| shown(step.action)).collect()
}

#[test]
fn scripts_and_targets_are_followed_as_far_as_they_are_certain() {
    let files = [
        ("package.json", PACKAGE),
        ("Makefile", MAKEFILE),
        ("justfile", JUSTFILE),
        ("out", ""),
        ("docs/a.md", ""),
        ("bin/dev.sh", DEV),
        ("bin/inner", "#!/bin/sh\ninner"),
        ("bin/tool", "#!/usr/bin/env python3\nnever"),
        ("flags.sh", FLAGS),
        ("bin/run", "#!/bin/bash\n[[ \"$1\" == \"--reset\" ]] && wipe\nbefore\nexec \"$@\""),
        ("node_modules/.bin/x", "#!/bin/sh\nnever"),
    ];
    let cases = [
        ("npm run wipe --silent -- --linked", "supabase db reset --linked"),
        ("cd docs && pnpm fresh", "lint; npm run wipe; supabase db reset; seed"),
        ("yarn fresh", "npm run wipe; supabase db reset; seed"),
        ("npm run both", "run-s wipe test; supabase db reset; jest"),
        ("npm t; npm run loop; npm run maybe", "jest; npm run loop; check"),
        ("npm run wipe -w api; pnpm --filter api wipe; npm run none; docker exec a npm run wipe", ""),
        ("make", "mkdocs build; echo … all"),
        ("make wipe", "supabase db reset --linked --yes; true"),
        ("make -j4 wipe TOOL=echo FLAGS=", "echo db reset; true"),
        ("TOOL=echo make wipe", "echo db reset --linked --yes; true"),
        ("run-s 'w*'", "supabase db reset"),
        ("bin/run npm ci; bin/run --reset", "before; wipe; before"),
        ("make again", "make docs; mkdocs build"),
        ("make -n wipe; make -C docs wipe; make out; make a.o", ""),
        ("just", "show"),
        ("just w", "show; supabase db reset dev:1; plant"),
        ("just tool=db wipe prod --yes -q", "show; db db reset prod --yes -q; plant"),
        ("just py win; just --list; just -n wipe; just --show wipe", ""),
        ("bin/dev.sh", "usage"),
        ("./bin/dev.sh up", "serve; rm -rf out"),
        ("bash bin/dev.sh wipe --linked", "supabase db reset --linked; rm -rf out"),
        ("bin/dev.sh wipe --dry", "rm -rf out"),
        ("cd docs; ../bin/dev.sh nested", "bin/inner; inner"),
        ("bin/dev.sh other; bin/tool; node_modules/.bin/x; bash -n flags.sh; cat flags.sh", ""),
        ("sh flags.sh --dry", "last …"),
    ];
    for (line, expected) in cases {
        for ending in ["\n", "\r\n"] {
            let texts = files.map(|(_, text)| text.replace('\n', ending));
            let files: Vec<_> = files.iter().zip(&texts).map(|((path, _), text)| (*path, text.as_str())).collect();
            assert_eq!(commands(line, &files).join("; "), expected, "{line}");
        }
    }
}

#[test]
fn no_script_makes_the_reader_panic_or_run_away() {
    let mut random = fastrand::Rng::with_seed(14);
    let bomb: String = (0..30).map(|n| format!("A{n} = {}\n", format!("$(A{})", n + 1).repeat(30))).collect();
    assert_eq!(commands("make", &[("Makefile", &format!("{bomb}a:\n\tx $(A0)\n"))]).len(), 1);
    assert!(commands("./a.sh", &[("a.sh", "f() { f; f; f; }; f")]).is_empty());
    for round in 0..1200 {
        let (path, text, line) = [
            ("Makefile", MAKEFILE, "make all wipe"),
            ("justfile", JUSTFILE, "just w a b"),
            ("a.sh", DEV, "./a.sh wipe"),
        ][round % 3];
        let mut letters: Vec<char> = text.chars().collect();
        for _ in 0..4 {
            let at = random.usize(..letters.len());
            letters[at] = random.choice("$({})\"':=é\n\t ;".chars().collect::<Vec<_>>()).unwrap();
        }
        assert!(commands(line, &[(path, &String::from_iter(letters))]).len() < 100);
    }
}
