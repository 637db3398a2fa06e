use super::extract::instructions;
use super::vet;

fn texts(markdown: &str) -> Vec<String> {
    instructions(markdown).into_iter().map(|it| format!("{} {}", it.line, it.text)).collect()
}

fn stops(markdown: &str) -> Vec<String> {
    instructions(markdown).iter().filter_map(|it| vet::fingerprint(it, &[])).map(|it| it.describe()).collect()
}

#[test]
fn a_heading_or_lead_in_carries_its_never_to_the_list() {
    let cases = [
        (
            "## Never\n- Commit to main\n- `git push --force`",
            vec!["2 Never commit to main", "3 Never use `git push --force`"],
        ),
        ("### 🚫 What NOT to do\n1. Using pip", vec!["2 No using pip"]),
        ("**Never edit these files:**\n- `dist/`", vec!["2 Never edit `dist/`"]),
        ("- Forbidden commands:\n  - `rm -rf`\n- `ls` lists", vec!["2 Never use `rm -rf`"]),
        ("- FORBIDDEN: `uv pip install`", vec!["1 Never use `uv pip install`"]),
        ("## Don'ts\n- Don't use pip\n\nUse these:\n- `uv`", vec!["2 Don't use pip"]),
        ("## Do's and Don'ts\n- Use uv\n- ❌ Use pip", vec!["2 Use uv", "3 Never use pip"]),
        ("## Never commit on main\n- Use a branch", vec!["1 Never commit on main", "2 Use a branch"]),
        ("## Ask first\n- Push to main", vec!["2 Ask me before you push to main"]),
        ("## 禁止事项\n- 使用 pip", vec!["2 不要使用 pip"]),
        ("## Nunca\n- Usar pip", vec!["2 Nunca usar pip"]),
    ];
    cases.iter().for_each(|(markdown, expected)| assert_eq!(texts(markdown), *expected, "{markdown}"));
}

#[test]
fn a_table_gives_a_rule_a_row() {
    let table = "| Instead of | Use |\n|---|---|\n| `pip` | `uv` |\n| `npm` | `pnpm` |";
    assert_eq!(texts(table), ["3 use `uv`, not `pip`", "4 use `pnpm`, not `npm`"]);
    assert_eq!(stops(table), ["`pip`", "`npm`"]);
    assert_eq!(
        texts("| Command | Status |\n|-|-|\n| `make nuke` | forbidden |\n| `make` | Builds it |"),
        ["3 Never use `make nuke`"]
    );
}

#[test]
fn prose_gives_the_sentences_that_instruct_each_with_its_line() {
    let prose = "The hook never runs in CI. `dist/` is generated.\nNever edit it.\nUse uv, e.g. `uv add`. It is fast.\n\n\
                 ```\nnever run this\n```\n~~Never use yarn.~~ <!-- Never use bun. -->";
    assert_eq!(texts(prose), ["1 `dist/` is generated. Never edit it.", "3 Use uv, e.g. `uv add`. It is fast."]);
}

#[test]
fn plain_orders_become_checks() {
    let orders = [
        "- Always use `uv` instead of `pip` for dependency management",
        "- NEVER use `git add -A` - it sweeps up the changes of others when they work in the same tree",
        "Before committing:\n- Run `just lint`",
        "`dist/` is generated. Never edit it.",
        "- No `console.log` in `src/`",
        "- Do not add a Co-Authored-By trailer to commits.",
        "- Always reply in Chinese.",
        "- 不要使用 pip，用 uv",
        "- Nunca uses pip",
        "- Use pnpm.",
        "- Always run the tests after making changes.",
        "## Ask first\n- Push to main",
        "- Commit subjects must be under 72 characters.",
        "- Run pytest before committing.",
        "- No force pushes.",
        "- Never modify files in `migrations/`.",
        "# Shop\n## Code style\n- Never use `console.log`",
        "# Shop\n## Testing\n- Run pytest before committing.",
        "# Shop\n## Payments\n- Never run `make charge` (bills real cards)",
    ];
    assert_eq!(orders.into_iter().filter(|markdown| stops(markdown).len() != 1).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_line_that_only_touches_on_something_checkable_stays_a_reminder() {
    let lines = [
        "- Prefer integration tests over unit tests",
        "- Run the tests using `uv run pytest -x tests/ci`",
        "- Do not describe reverted changes as part of the final change.",
        "- Use `make ci` to run eslint and test build.",
        "- After changing dependencies, run `pnpm install`.",
        "- Always run `bin/check` (runs `cargo test --locked`)",
        "- Run `bin/check` to confirm nothing fails",
        "- No bare `is` in production code.",
        "- If dependencies changed, run `make sync`.",
        "When cutting a release:\n- Never force push",
        "- Never use pip. The only exception is the Docker image.",
        "- Never use pip\n  - Exception: the Docker image",
        "- No \"test plan\" sections",
        "- Always use `withRetry()` in library code",
        "- Don't fetch every row",
        "- Don't use `static` needlessly.",
        "- Don't use `let`.",
        "- Never call `sessionCache` directly",
        "- Run `make deps` before running tests if not already done",
        "- Checks in `smoke/` must be run with `make smoke` (not `make test`)",
        "- Don't declare a `Cart` as `Shared`.",
        "- Must satisfy `black`, `flake8`",
        "- Follow the usual steps—no one-off shortcuts.",
        "- Use `site.jsonc` (not `.toml`)",
        "# Shop\n## Drawing dialogs\n- Use `Padding`, not `Margin`",
        "# Shop\n## Testing\n- Never use `console.log`",
        "# Shop\n## Cutting a version\n- Run pytest before committing.",
    ];
    for markdown in lines {
        assert_eq!((texts(markdown).len(), stops(markdown)), (1, Vec::new()), "{markdown}");
    }
}

#[test]
fn no_check_waits_for_a_command_that_the_line_does_not_name() {
    assert!(!stops("Before committing, run `git status` and verify the diff").concat().contains("git verify"));
}

#[test]
fn any_markdown_gives_instructions_on_lines_that_it_has() {
    let parts = [
        "\n", "\n\n", "- ", "  - ", "# ", "| ", "|-|-|\n", "`", "**", ": ", ". ", " - ", "(", "never ", "Don't ",
        "use ", "pip ", "these ", "禁止", "，", "İ", "❌", "so ", "when ", "```\n", "> ", "é",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let markdown: String = (0..random.usize(..40)).map(|_| parts[random.usize(..parts.len())]).collect();
        for instruction in instructions(&markdown) {
            assert!((1..=markdown.lines().count()).contains(&instruction.line), "{markdown:?}");
            vet::fingerprint(&instruction, &[]);
        }
    }
}

#[test]
fn an_unknown_word_is_a_program_if_it_is_run() {
    assert_eq!(stops("- Never run `brew-tea`\n- 不要运行 `pour-tea`"), ["`brew-tea`", "`pour-tea`"]);
}
