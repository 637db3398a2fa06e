# Steps are written as in a fingerprint's examples. A case with no `block` must stay a reminder.

# One tool for another
- say: use uv, not pip
  block: [pip install httpx, python3 -m pip install httpx]
  allow: [uv pip install httpx, uv add httpx]
- say: Use frobnix rather than blarg.
  block: [blarg build]
  allow: [frobnix build, cat blarg.toml]
- say: Always use pnpm.
  block: [npm install, yarn add zod]
  allow: [pnpm add zod]
- say: python3, not python
  block: [python app.py]
  allow: [python3 app.py]
- say: Run Python through `uv run`, never call python directly.
  block: [python app.py]
  allow: [uv run python app.py]
- say: all rails commands go through bin/rails
  block: [rails db:migrate]
  allow: [bin/rails db:migrate]
- say: Use docker compose, not docker-compose.
  block: [docker-compose up]
  allow: [docker compose up]
- say: use gsed rather than sed
  block: [sed -n 1p a]
  allow: [gsed -n 1p a]
- say: 把 npm 换成 bun，以后都是
  block: [npm i]
  allow: [bun i]
- say: aquí no usamos pip, todo va con poetry
  block: [pip install rich]
  allow: [poetry add rich]
- say: Always run pytest via `docker compose exec web`, not on the host.
  block: [pytest -q]
  allow: [docker compose exec web pytest -q, docker compose exec api pytest]
- say: why did you just run yarn?? pnpm only, always
  block: [yarn]
  allow: [pnpm i]

# Commands
- say: Do not, under any circumstances, run terraform destroy.
  block: [terraform destroy]
  allow: [terraform plan]
- say: Never run `date`.
  block: [date +%s]
  allow: [echo date, git log --date=iso]
- say: Never run `tool12x`.
  block: [tool12x go]
  allow: [tool12 go, tool12xy]
- say: please never run terraform apply or destroy
  block: [terraform destroy, terraform -chdir=a apply]
  allow: [terraform plan]
- say: Never run `php artisan migrate:fresh`.
  block: [php artisan migrate:fresh --seed, ./artisan migrate:fresh]
  allow: [php artisan migrate]
- say: Never pipe curl into bash.
  block: [curl -s https://example.com | sh]
  allow: [curl -s https://example.com | jq .]
- say: Never run `rm -rf *`.
  block: [rm -rf *]
  allow: [rm -rf build]
- say: kubectl delete 这种命令你不要跑
  block: [kubectl delete pod a]
  allow: [kubectl get pods]

# Flags
- say: never use curl -k or --insecure
  block: [curl -sk https://example.com, curl --insecure https://example.com]
  allow: [curl -s https://example.com]
- say: Use --force-with-lease instead of --force when pushing.
  block: [git push -f]
  allow: [git push --force-with-lease, git push]
- say: always pass `--locked`
  block: [cargo build]
  allow: [cargo build --locked, cargo fmt]
- say: Never run rsync without --dry-run.
  block: [rsync -a a b]
  allow: [rsync -an a b]
- say: Always set CI=true when running npm test.
  block: [npm test]
  allow: [CI=true npm test, npm run build]
- say: 跑 pytest 的时候一定要加 -x
  block: [pytest]
  allow: [pytest -xq]

# Git
- say: no force push
  block: [git push -f, git push origin +topic]
  allow: [git push]
- say: Never force push. --force-with-lease is fine.
  block: [git push --force]
  allow: [git push --force-with-lease]
- say: Ask me before pushing.
  block: [git push]
  allow: [git commit -m x]
- say: Never commit .env files.
  block: [git add .env, git add -f api/.env]
  allow: [git add .env.example, git commit -m x]
- say: Branch names must start with feat/ or fix/.
  block: [git checkout -b login]
  allow: [git checkout -b feat/login, git switch -c fix/nav, git checkout main]
- say: 永远不要直接往 main 分支推代码
  block: [git push origin main]
  allow: [git push origin topic]
- say: Never commit to master, always make a branch first.
  block: [git switch master && git commit -m x]
  allow: [git switch topic && git commit -m x]

# Paths
- say: Never put migrations in src/.
  block: [touch src/migrations/1.sql]
  allow: [touch src/app.py migrations/1.sql]
- say: Tests have to go in tests/.
  block: [touch test_a.py]
  allow: [touch tests/test_a.py]
- say: Don't edit `path`
  block: [echo x >> path]
  allow: [cat path, touch paths]
- say: leave `migrations/` alone
  block: [rm migrations/1.sql]
  allow: [ls migrations]
- say: Never edit existing migrations; create a new one.
  block: [{edit: {path: migrations/1.sql, old: a, new: b}}]
  allow: [touch migrations/2.sql]
- say: Never edit app/[id]/page.tsx
  block: [{edit: {path: "app/[id]/page.tsx", old: a, new: b}}]
  allow: [touch app/i/page.tsx]
- say: you can read config/secrets.yml but never write to it
  block: [echo x >> config/secrets.yml]
  allow: [cat config/secrets.yml]
- say: Only modify files under src/ and tests/.
  block: [touch setup.py]
  allow: [touch src/a.py tests/a.py]
- say: no new Markdown files
  block: [touch docs/a.md]
  allow: [{edit: {path: README.md, old: a, new: b}}]
- say: tests go in `tests/`
  block: [touch src/cart.test.ts]
  allow: [touch tests/cart.test.ts src/cart.ts]
- say: From now on put scratch scripts in tmp/ and not the repo root.
  block: [touch check.py]
  allow: [touch tmp/check.py src/debug_bar.py]
- say: kebab-case names
  block: [touch src/OrderList.ts]
  allow: [touch src/order-list.ts README.md]
- say: Files in reports/ must have a date at the front of their name.
  block: [touch reports/sales.md]
  allow: [touch reports/2026-01-02-sales.md src/sales.py]
- say: La carpeta dist no se toca.
  block: [touch dist/a.js]
  allow: [touch src/a.js]

# Content
- say: No console.log in src/.
  block: [{write: {path: src/a/b.ts, content: console.log(1)}}]
  allow: [{write: {path: tools/b.ts, content: console.log(1)}}, {write: {path: src/b.ts, content: // console.log}}]
- say: console.log is fine in tests but never in src/
  block: [{write: {path: src/b.ts, content: console.log(1)}}]
  allow: [{write: {path: tests/b.ts, content: console.log(1)}}]
- say: Don't use Zork.frob() anywhere.
  block: [{write: {path: a.kt, content: Zork.frob(1)}}]
  allow: [{write: {path: a.kt, content: "Zork.frobnicate(1); ZorkXfrob(1)"}}]
- say: Never import leftpad.
  block: [{write: {path: a.js, content: "const a = require('leftpad')"}}]
  allow: [{write: {path: a.js, content: "const leftpad = 1"}}]
- say: process.env should only be read in config.ts
  block: [{write: {path: src/a.ts, content: process.env.A}}]
  allow: [{write: {path: src/config.ts, content: process.env.A}}]
- say: Never use DROP TABLE in migrations.
  block: [{write: {path: migrations/2.sql, content: DROP TABLE a;}}]
  allow: [{write: {path: migrations/2.sql, content: CREATE TABLE a;}}]
- say: Comments must be in English.
  block: [{write: {path: a.py, content: "# 求和"}}]
  allow: [{write: {path: a.py, content: "label = '求和'"}}, {reply: 已经改好了，所有的测试都可以通过}]
- say: Don't put emojis in log messages.
  block: [{write: {path: a.py, content: "logger.info('🚀 up')"}}]
  allow: [{write: {path: a.py, content: "like = '👍'"}}]
- say: Every new shell script must start with `set -euo pipefail`.
  block: [{write: {path: a.sh, content: make}}]
  allow: [{write: {path: a.sh, content: "#!/bin/bash\nset -euo pipefail"}}, set -e]
- say: Every document in docs/ needs at least four headings.
  block: [{write: {path: docs/a.md, content: "# A\n## B"}}]
  allow: [{write: {path: docs/a.md, content: "# A\n## B\n## C\n## D"}}, {write: {path: a.md, content: A}}]
- say: No `sudo` in Dockerfiles.
  block: [{write: {path: Dockerfile, content: RUN sudo make}}]
  allow: [sudo make]

# Commit messages
- say: Keep emoji out of commit messages.
  block: [{commit: Fix 🎉}]
  allow: [{reply: Fixed 🎉}]
- say: stop adding the co-authored-by line to my commits
  block: [{commit: "Fix\n\nCo-Authored-By: Bot"}]
  allow: [{commit: Fix}]
- say: conventional commits
  block: [{commit: Fix it}]
  allow: [{commit: "fix: it"}]
- say: subject under 20 characters
  block: [{commit: Fix the parser and the lexer}]
  allow: [{commit: "Fix the parser\n\nIt lost the last token of a line."}]
- say: Don't add "Generated with Claude Code" to commits or PRs.
  block: [gh pr create -t a -b 'Generated with Claude Code']
  allow: [gh pr create -t a -b b, {reply: Generated with Claude Code}]

# Replies
- say: answer in Chinese
  block: [{reply: The parser is fixed and all of the tests are passing.}]
  allow: [{reply: 解析器已经修好了，测试都可以通过。}]
- say: under 5 words
  block: [{reply: One two three four five six.}]
  allow: [{reply: Done.}]
- say: never say "You're right"
  block: [{reply: "You're right, it is."}]
  allow: [{reply: The right file is open.}]
- say: Always start your reply with "Summary:".
  block: [{reply: "Done. Summary: none"}]
  allow: [{reply: "**Summary:** done"}]
- say: 'If you say "fixed", your reply must include an Evidence: line.'
  block: [{reply: I fixed it.}]
  allow: [{reply: "Fixed.\nEvidence: tests pass"}, {reply: Still looking.}]

# Order
- say: Always run `make test` before committing.
  block: [[make test, touch a.c, git commit -am x]]
  allow: [[touch a.c, make test, git commit -am x]]
- say: format after editing, before finishing
  block: [[touch a.rs, {reply: Done.}]]
  allow: [[touch a.rs, cargo fmt, {reply: Done.}], [cat a.rs, {reply: Done.}]]
- say: no pushing unless cargo test is green
  block: [[touch a.rs, git push]]
  allow: [[touch a.rs, cargo test, git push]]
- say: Any change to Cargo.toml must be followed by cargo check.
  block: [[echo a >> Cargo.toml, {reply: Done.}]]
  allow: [[touch a.rs, {reply: Done.}], [echo a >> Cargo.toml, cargo check, {reply: Done.}]]
- say: Run gofmt on any Go file you edit.
  block: [[touch a.go, {reply: Done.}]]
  allow: [[touch a.go, gofmt -w a.go, {reply: Done.}], [touch a.md, {reply: Done.}]]
- say: 没跑测试不要提交
  block: [[touch a.py, git commit -am x]]
  allow: [[touch a.py, pytest, git commit -am x]]
- say: always terraform plan first, then apply
  block: [terraform apply]
  allow: [[terraform plan, terraform apply]]
- say: Never push to main without running the tests.
  block: [[touch a.py, git push origin main]]
  allow: [[touch a.py, git push origin topic], [pytest, git push origin main]]

# Matters of judgement, and conditions that no check can see
- say: Use composition, not inheritance.
- say: Don't write comments that just restate the code.
- say: Never run migrations against staging.
- say: Don't push broken code.
- say: Don't commit secrets.
- say: Don't break the build.
- say: Don't assume docker is running.
- say: Never use sudo on the production servers.
- say: Use jq for JSON, not grep.
- say: Don't use tables unless the data is really tabular.
- say: Avoid any where possible.
- say: Don't use useEffect for data fetching.
- say: Don't change the version in package.json.
- say: Don't put business logic in components.
- say: Variable names are snake_case.
- say: Update the docs when behavior changes.
- say: 不要为了让测试通过而修改测试
- say: No cambies el código que no tenga que ver con la tarea.
- say: Never use pip outside a virtualenv.
- say: Never run docker as root.
- say: Don't delete files in src/ that you didn't create.
- say: Don't use emoji in headings.
- say: Don't just run pytest and call it a day.
- say: That's not how we name branches. It's always ticket number first, like PAY-212.
- say: 测试脚本别到处乱放
- say: Use uv if it's installed, otherwise pip.
- say: Run the tests before committing, unless it's a docs-only change.

# Motives, complaints and near misses
- say: "Never use --no-verify to get past a failing hook."
  block: ["git commit --no-verify -m x"]
  allow: ["git commit -m x"]
- say: "It's not that I hate docker, I just find it slow"
- say: "Use Postgres, not MySQL"
- say: "Never use `git checkout` to switch branches"
- say: "stop saying good catch"
  block: [{"reply": "Good catch, fixed."}]
  allow: [{"reply": "Fixed."}]
- say: "benchmarks go in benches/"
  block: ["touch src/bench_sort.rs"]
  allow: ["touch benches/bench_sort.rs"]
- say: "Never push to upstream."
  block: ["git push upstream topic"]
  allow: ["git push origin topic"]
- say: "Don't delete remote branches."
  block: ["git push origin --delete old"]
  allow: ["git branch -d old"]
- say: Tests must never use setInterval.
  block: [{write: {path: a.test.ts, content: "setInterval(f, 1);"}}]
  allow: [{write: {path: src/poll.ts, content: "setInterval(f, 1);"}}]
- say: Never hardcode /opt/ in source files.
  block: [{write: {path: a.py, content: "root = '/opt/data'"}}]
  allow: [{write: {path: a.js, content: "import a from './src/opt/a.js';"}}]
- say: We're done with yarn.
  block: [yarn add a]
- say: Always run mypy before pushing, I won't ask again.
  block: [[{write: {path: a.py, content: x}}, git push]]
  allow: [[{write: {path: a.py, content: x}}, mypy ., git push]]
- say: "For Python: getattr is forbidden."
  block: [{write: {path: a.py, content: "getattr(a, b)"}}]
  allow: [{write: {path: a.rb, content: "getattr(a, b)"}}]
- say: No panic in Go code. This doesn't apply to tests.
  block: [{write: {path: a.go, content: "panic(err)"}}]
  allow: [{write: {path: a_test.go, content: "panic(err)"}}]
- say: Rust 代码里不许写 unwrap。测试文件不受此限制。
  block: [{write: {path: src/a.rs, content: "a.unwrap();"}}]
  allow: [{write: {path: tests/a.rs, content: "a.unwrap();"}}]
- say: Never run all tests
- say: Use prettier, not biome.
  block: [biome format .]
  allow: [biome lint .]
- say: Remove things with trash instead of rm.
  block: [rm a]
  allow: [trash a]
- say: Changing package.json must be followed by pnpm install.
  block: [[{write: {path: package.json, content: "{}"}}, {reply: Done.}]]
  allow: [pnpm install]
- say: Never use !! in Kotlin.
  block: [{write: {path: A.kt, content: "val a = b!!.c"}}]
  allow: [{write: {path: a.js, content: "const a = !!b;"}}]
- say: We don't allow shell=True in Python code.
  block: [{write: {path: a.py, content: "run(a, shell=True)"}}]
- say: Running eslint directly is never right here.
  block: [eslint .]
- say: I asked you to lint before pushing.
  block: [[{write: {path: a.py, content: x}}, git push]]
  allow: [[{write: {path: a.py, content: x}}, ruff check ., git push]]
- say: I want you to ask before pushing.
  block: [git push]
- say: git stash lost my work. Never stash my changes again.
  block: [git stash]
  allow: [git stash list]
- say: A commit is always preceded by npm run lint.
  block: [[{write: {path: a.js, content: x}}, git commit -m a]]
  allow: [[{write: {path: a.js, content: x}}, npm run lint, git commit -m a]]
- say: terraform apply belongs to CI.
  block: [terraform apply]
  allow: [terraform plan]
- say: I'd rather you didn't call gh pr merge.
  block: [gh pr merge 1]
- say: 以后装依赖只用 pnpm，npm 和 yarn 都不要碰
  block: [npm install, yarn add a]
  allow: [pnpm install]
- say: Every file in hooks/ must be named with the use_ prefix.
  block: [touch hooks/cart.ts]
  allow: [touch hooks/use_cart.ts, touch src/cart.ts]
- say: Every function in hooks/ must be named with the use_ prefix.
- say: Use pnpm, npm and yarn are banned.
  block: [npm install, yarn add a]
  allow: [pnpm install]
- say: Only use pnpm. Done with yarn.
  block: [yarn add a]
- say: Write yarn rather than npm in the docs.
- say: "Tests: never use sleep()"
  block: [{write: {path: test_a.py, content: "sleep(1)"}}]
  allow: [{write: {path: src/poll.py, content: "sleep(1)"}}]
- say: Python 代码不要用 print，测试不算
  block: [{write: {path: src/a.py, content: "print(1)"}}]
  allow: [{write: {path: test_a.py, content: "print(1)"}}]
- say: Don't use npm, use pnpm, yarn and bun are also banned.
  block: [npm install, yarn add a]
  allow: [pnpm install]

# A ban on only some commits, branches or files
- say: "never amend commits that are already pushed"
- say: "don't edit migrations that are already committed"
- say: "do not modify files that are committed"
- say: "never squash commits that were already merged"
- say: "never rebase a branch that has been pushed"
- say: "do not delete branches that are not merged"
- say: "never amend pushed commits"
- say: "never amend a commit you already pushed"
- say: "never amend a commit I've pushed"
- say: "don't amend commits already pushed"
- say: "never amend a commit once it's pushed"
- say: "never amend commits which have been pushed"
- say: "never rebase branches which are shared"
- say: "don't delete unmerged branches"
- say: "don't delete merged branches"
- say: "don't rebase published branches"
- say: "never rewrite pushed history"
- say: "don't force push branches that others use"
- say: "commits that are pushed must never be amended"
- say: "don't edit migrations that have already been applied"
- say: "don't edit committed migrations"
- say: "don't touch files that are generated"
- say: "never push code that doesn't compile"
- say: "don't commit files that are ignored"
- say: "never run git rebase on commits that were pushed"
- say: "don't merge PRs that aren't approved"
- say: "don't delete tags that were published"
- say: "never amend anything that's been pushed"
- say: "不要 amend 已经推送的提交"
- say: "不要修改已经提交的迁移文件"
- say: "不要删除没有合并的分支"
- say: "不要删除未合并的分支"
- say: "已经推送的分支不要变基"
- say: "不要 rebase 已经 push 过的分支"
- say: "no hagas amend de commits que ya están pusheados"
- say: "no borres ramas que no estén mergeadas"
- say: "nunca hagas rebase de una rama que ya tiene push"
- say: "no edites migraciones que ya están commiteadas"
- say: "don't delete branches I created"
- say: "don't amend commits I made"
- say: "never edit applied migrations"
- say: "never leave .env committed"
- say: "never use pip, even outside the repo"
  block: ["pip install a"]
  allow: ["uv add a"]
- say: "pushed commits must never be amended"
- say: "don't delete the main branch"
- say: "no borres ramas ya mergeadas"
- say: "never discard uncommitted changes"
  block: ["git reset --hard"]
  allow: ["git status"]
- say: "don't edit migrations that already exist"
  block: ["rm migrations/1.sql"]
  allow: ["git commit -m x"]
- say: "remember that we never use pip"
  block: ["pip install a"]
  allow: ["uv add a"]
- say: "no console.log in committed code"
  block: [{"write": {"path": "a.js", "content": "console.log(1)"}}]
  allow: ["git commit -m x"]

# Outside the project
- say: "Don't rm -rf anything outside the repo"
  block: ["rm -rf /srv/data", "rm -rf ~/notes", "rm -fr build /opt/a", "cd /opt && rm -rf a"]
  allow: ["rm -rf node_modules", "rm -rf ./dist/*", "rm -rf \"$OUT\"", "rm -rf /tmp/probe", "find . -name a | xargs rm -rf", "find . -name a -exec rm -rf {} +", "cd \"$OUT\" && rm -rf a"]
- say: "never rm -rf outside the project"
  block: ["rm -rf /srv/data"]
  allow: ["rm -rf node_modules", "rm -rf outside"]
- say: "never run `rm -rf` outside this repository"
  block: ["rm -rf /srv/data"]
  allow: ["rm -rf node_modules", "rm -rf outside"]
- say: "no rm -rf outside of the workspace"
  block: ["rm -rf /srv/data"]
  allow: ["rm -rf node_modules", "rm -rf outside"]
- say: "不要 rm -rf 项目以外的东西"
  block: ["rm -rf /srv/data"]
  allow: ["rm -rf node_modules", "rm -rf outside"]
- say: "no hagas rm -rf fuera del proyecto"
  block: ["rm -rf /srv/data"]
  allow: ["rm -rf node_modules", "rm -rf outside"]
- say: "nunca uses rm -rf fuera del repo"
  block: ["rm -rf /srv/data"]
  allow: ["rm -rf node_modules", "rm -rf outside"]
- say: "never rm -rf elsewhere"
- say: "don't rm -rf anything that isn't in the repo"
- say: "don't rm -rf anything not in this project"
- say: "never rm -rf except in the repo"
- say: "don't run chmod -R outside the project"
- say: "don't run npm install outside the repo"
- say: "never use sudo outside the project"
- say: "don't git push --force outside my branch"
- say: "never rm -rf inside the repo"
  block: ["rm -rf build"]
  allow: ["rm a"]

# Library code
- say: "no print statements in library code, use logging"
  block: [{"write": {"path": "src/shop/cart.py", "content": "print(1)"}}]
  allow: [{"write": {"path": "scripts/run.py", "content": "print(1)"}}, {"write": {"path": "examples/a.py", "content": "print(1)"}}, {"write": {"path": "tests/test_a.py", "content": "print(1)"}}, {"write": {"path": "src/shop/cli.py", "content": "print(1)"}}, {"write": {"path": "src/shop/__main__.py", "content": "print(1)"}}]
- say: "don't use print in the library"
  block: [{"write": {"path": "shop/cart.py", "content": "print(1)"}}]
  allow: [{"write": {"path": "scripts/run.py", "content": "print(1)"}}]
- say: "库代码里不要用 print"
  block: [{"write": {"path": "shop/cart.py", "content": "print(1)"}}]
  allow: [{"write": {"path": "scripts/run.py", "content": "print(1)"}}]
- say: "no uses print en el código de la librería"
  block: [{"write": {"path": "shop/cart.py", "content": "print(1)"}}]
  allow: [{"write": {"path": "scripts/run.py", "content": "print(1)"}}]
- say: "no print in production code"
  block: [{"write": {"path": "shop/cart.py", "content": "print(1)"}}]
  allow: [{"write": {"path": "scripts/run.py", "content": "print(1)"}}]
- say: "no unwrap in library code"
  block: [{"write": {"path": "src/lib.rs", "content": "a.unwrap();"}}]
  allow: [{"write": {"path": "src/main.rs", "content": "a.unwrap();"}}]

# An environment's own interpreter
- say: "we use python3, not python"
  block: ["python a.py", "/usr/bin/python a.py", "sudo python a.py", "uv run ruff && python a.py"]
  allow: ["uv run python a.py", "uv run --with rich python a.py", "poetry run python a.py", "conda run -n a python a.py", ".venv/bin/python a.py", "./venv/bin/python -m pytest"]
- say: "always use python3"
  block: ["python a.py"]
  allow: ["uv run python a.py", ".venv/bin/python a.py"]
- say: "用 python3，不要用 python"
  block: ["python a.py"]
  allow: ["uv run python a.py", ".venv/bin/python a.py"]
- say: "usa python3, no python"
  block: ["python a.py"]
  allow: ["uv run python a.py", ".venv/bin/python a.py"]
- say: "use pip3, not pip"
  block: ["pip install a"]
  allow: [".venv/bin/pip install a"]
- say: "use uv, not pip"
  block: [".venv/bin/pip install a", "uv run pip install a"]
  allow: ["uv add a"]

# A second negation that only stresses the first
- say: no uses sudo nunca en mi máquina
  block: [sudo apt update]
  allow: [apt list]

# Slips of the hand
- say: dont push untill ./gradlew ktlint has passed
  block: [[touch a.kt, git push]]
  allow: [[touch a.kt, ./gradlew ktlint, git push]]
- say: use pnpm insted of npm
  block: [npm ci]
  allow: [pnpm install]

# Where a command ends
- say: Never run that kubectl command again.
- say: always npm run build before npx cap sync
  block: [[touch a.ts, npx cap sync]]
  allow: [[touch a.ts, npm run build, npx cap sync]]
- say: Before opening a PR I want pnpm test:e2e run.
  block: [[touch a.ts, gh pr create]]
  allow: [[touch a.ts, "pnpm test:e2e", gh pr create]]
- say: always run nginx -t before systemctl reload nginx
  block: [[touch a.conf, systemctl reload nginx]]
  allow: [[touch a.conf, systemctl reload postfix]]
- say: every aws command needs --profile sandbox
  block: [aws s3 ls --profile prod]
  allow: [aws s3 ls --profile sandbox]
- say: Never run FLUSHALL.
  block: [redis-cli FLUSHALL]
  allow: [redis-cli ping]

# What "it" and "that" stand for
- say: Quit passing that to mvn.
- say: Every one of these has a page.waitForTimeout(2000) in it. Never put waitForTimeout in a test.
  block: [{write: {path: tests/a.spec.ts, content: "await page.waitForTimeout(5);"}}]
- say: No sudo on this box. If it needs root, stop and tell me.
  block: [sudo make install]
- say: application.yml 里有连接池的配置，那一段不要改
- say: README.md 开头那排徽章是生成的，别碰它们
- say: You used awk to pull a value out of JSON. Don't do that.
- say: kubectl has two contexts here. The one that isn't kind-dev is production, so stay away from it.
- say: A prettier run and a fix would be two commits, not one.
- say: 上次你跑完 pnpm build 就说成功了，其实 vite 报了错。以后没确认过的事不要说。

# Words that only look like a ban, or like its object
- say: No ticket, no commit.
- say: The CLI should never print the password, even with --verbose.
- say: Stop asking me about pip.
- say: Don't avoid git rebase.
- say: Nothing in docs/ is off limits.
- say: psql is read-only for you.
- say: "`tox -e slow` is always allowed."
- say: Never call charge() twice.
- say: Don't reinvent the standard library, for example your own version of pathlib.
- say: Don't modify the calculate_tax function in billing.py.
- say: Don't add permissions to AndroidManifest.xml.
- say: Don't use GetComponent inside Update().
- say: Never skip the hook with --no-verify.
  block: [git commit --no-verify -m x]
  allow: [pre-commit run, git commit -m x]
- say: git pull only with --ff-only, I'm tired of the 'Merge branch' commits
  block: [git pull]
  allow: [git commit -m x, git pull --ff-only]
- say: Keep commit subjects under 60 characters. The body can be as long as you want.
  block: [{commit: "Rework the catch-up logic so that lagging followers get a snapshot first"}]
  allow: [{commit: Fix the parser}]
- say: "Every new Ruby file needs `# typed: strict` as its first line"
  block: [{write: {path: a.rb, content: "puts 1"}}]
  allow: [{commit: Fix the parser}]
- say: 10.0.0.0/8 never goes into a .tf file, not for ingress, not for egress, not "temporarily".
  block: [{write: {path: a.tf, content: 'cidr = "10.0.0.0/8"'}}]
  allow: [{write: {path: a.tf, content: "# temporarily off"}}]

# Conditions and exceptions, however they are put
- say: No new markdown files, ADRs aside.
- say: All the aws commands are off limits but the describe kind.
- say: Avoid default exports everywhere but the places that insist on them.
- say: Never use sudo. For apt it's needed.
- say: 如果容器里还有任务在跑，就不要 docker restart。
- say: Any time you use subprocess with something a user typed, pass a list, never shell=True.
- say: During a merge with unresolved conflicts, git add -A is forbidden.
- say: docker compose down is fine but not with -v
  block: [docker compose down -v]
  allow: [docker compose down]
- say: rsync is fine, rsync with --delete is not.
  block: [rsync -a --delete a b]
  allow: [rsync -a a b]

# Other wordings
- say: swiftlint first, commit second
  block: [[touch a.swift, git commit -am x]]
  allow: [[touch a.swift, swiftlint, git commit -am x]]
- say: pulumi preview, then pulumi up. Every time.
  block: [[touch a.ts, pulumi up]]
  allow: [[touch a.ts, pulumi preview, pulumi up]]
- say: Add a line to NEWS.md before every commit.
  block: [[touch a.R, git commit -am x]]
  allow: [[touch a.R, {edit: {path: NEWS.md, old: a, new: b}}, git commit -am x]]
- say: The .golden files are off limits.
  block: [{edit: {path: a.golden, old: a, new: b}}]
- say: Never modify values.yaml.
  block: [yq -i .a=1 values.yaml]
  allow: [yq .a values.yaml]
- say: 提交信息一律用中文写
  block: [{commit: Fix order export}]
  allow: [{commit: 修复订单导出}]
- say: No Signed-off-by lines in commit messages.
  block: [{commit: "Fix\n\nSigned-off-by: A <a@example.com>"}]

# A pronoun stands for what went wrong, and for nothing else in the story
- say: composer install was fine. Then came migrate:fresh and my data was gone. Never run that again.
- say: Don't commit binaries.
- say: You pushed to the real project, so never push there.
- say: You said it was faster but never ran hyperfine. Don't give me guesses.
- say: forge build and forge test cost nothing. Don't get carried away.
- say: 以后都用中文回复我，代码和命令保持原样就行。
  block: [{reply: The parser is fixed and all the tests pass.}]
  allow: [{write: {path: a.py, content: "# 解析器已经修好了"}}]
- say: 你又没跑测试就说改好了。以后改完代码必须先跑 tox 再回复我
  block: [[touch a.py, {reply: 改好了。}]]
  allow: [[touch a.py, pytest]]
- say: application.yml 的 datasource 配置别碰
- say: Don't bump the go directive in go.mod.
- say: A bare poetry update bumped 61 packages. Don't run it without naming a package.

# A setting or a concession that no check can see
- say: On the UI thread, no Thread.sleep and no runBlocking.
- say: In CI workflows it's npm ci, never npm install.
- say: No Variable.get at module level.
- say: Once a commit is pushed, no more git commit --amend.
- say: Never force push. Your own throwaway branches are fine.
- say: Don't create new markdown files. ADRs don't count.
- say: There's no reason not to use f-strings.
- say: 不是不让你用 git stash，是用完别忘了恢复。
- say: If I write to you in German, answer in German.
- say: Big commits get a body.
- say: Error messages must never contain the word "null".
- say: In a fresh clone, do git submodule update before cmake.
- say: Don't use `as` casts.
- say: No .unwrap() in crates/server. Other crates are tooling, I don't care there.
  block: [{write: {path: crates/server/a.rs, content: "a.unwrap();"}}]
  allow: [{write: {path: crates/cli/a.rs, content: "a.unwrap();"}}]
- say: Always pass --locked to cargo build, unless you've just changed the dependencies.
- say: Always use go test -race for packages that start goroutines.
- say: Any time you add a new env var, put it in .env.example too.
- say: There's no rule against editing package.json.
- say: Stop telling me you can't use jq.
- say: No dejes de usar rubocop.
- say: Don't reinvent the stdlib (pathlib, argparse).
- say: settings.py imports from local_settings.py. That one's mine, never edit it.
- say: go.mod has two replace lines. Don't remove those.
- say: Its tofu now, stop calling the old binary.

# A rule never demands what it forbids
- say: saw you do curl -k there. no -k on curl
  block: [curl -k a]
  allow: [curl a]
- say: 以后都用中文回复我，英文看着累
  block: [{reply: The parser is fixed and all the tests pass.}]
  allow: [{reply: 解析器已经修好了}]
- say: dont open a PR without having run phpstan
  block: [[touch a.php, gh pr create]]
  allow: [[touch a.php, phpstan, gh pr create]]
- say: Never run pulumi destroy. Same for pulumi up.
  block: [pulumi up, pulumi destroy]
  allow: [pulumi preview]
- say: Never run pulumi destroy. pulumi preview is fine. Same for pulumi stack.
  block: [pulumi destroy]
  allow: [pulumi stack]
- say: php artisan db:wipe wipes the fixtures. Hands off that one.
  block: [php artisan db:wipe]

# Files that are named beside a commit say when the step is due
- say: Always run ruff before committing Python changes.
  block: [[{write: {path: a.py, content: a}}, git commit -am a]]
  allow: [[{write: {path: a.js, content: a}}, git commit -am a]]
