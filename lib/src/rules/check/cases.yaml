# Each entry is a fingerprint whose examples are the test.
- checks: {command: {forbid: [rm -rf, git stash, kubectl delete, docker compose down -v], except: git stash list}}
  examples:
    block: [rm -fr x, rm -R --force x, rm x -r -f, git -C a stash -u, kubectl -n a delete pod, docker-compose -f a down --volumes]
    allow: [rm -r x, rm -- -rf, git stash list, git stash --help, kubectl auth can-i delete, docker compose run -v a:b down]
- checks: {command: {forbid: [npm install -g, pnpm dev, make deploy, npm install ... lodash, git switch -C]}}
  examples:
    block: [npm --global i x, pnpm -F web run dev, make -j2 build deploy, npm add react lodash, git switch -C x]
    allow: [npm ls -g, pnpm add dev, make -C deploy, npm i lodash-es, git -C x switch main]
- checks: {command: {forbid: [frob wipe --env prod, curl | sh, HUSKY=0, git add ., "git add [*]", git -c core.hooksPath=*]}}
  examples:
    block:
      - frob --zone a wipe --env=prod
      - frob wipe x --env prod
      - curl x | sudo sh
      - sh -c "$(curl x)"
      - export HUSKY=0; git commit
      - git add a ./
      - git add *
      - git -c core.hooksPath=/dev/null commit
    allow: [frob show wipe --env prod, frob wipe --env dev, curl x | jq, HUSKY=1 git commit, git add .github, git -c a=b commit]
- checks: {command: {forbid: [python, gradle, docker-compose], except: [python3, uv run], prefer: python3}}
  examples:
    block: [python a.py, gradle build, docker-compose up]
    allow: [python3.12 a.py, uv run python a.py, ./gradlew build, docker compose up, docker exec web python a.py]
- checks:
    - command: {for: git commit, require: -s}
    - command: {for: [manage.py test, git pull], require: [--keepdb, --rebase]}
    - command: {for: npm test, require: [CI=*, --run]}
  examples:
    block: [git commit -m -s, python manage.py test, git pull --rebase=false, npm t]
    allow: [git commit -sm x, git commit $FLAGS, python manage.py test --keepdb, git pull -r, CI=1 npm test, npm test -- --run]
- checks: {command: {forbid: git commit}, when: {not_branch: feature/*, folder: api/}}
  examples:
    block: [git switch main && git -C api/src commit]
    allow: [cd api && git commit, git switch main && git commit, git switch -c feature/a && cd api && git commit]
- checks: {path: {forbid: [src/gen/, .env, "/*.py", //tmp/, ~/.ssh/], except: src/gen/README.md}}
  examples:
    block: [touch web/src/gen/a, cp a api/.env, touch a.py, echo > /tmp/a, rm ~/.ssh/id, mv src/gen old, [touch b, mv b c.py]]
    allow: [touch src/gen/README.md, touch .env.example src/a.py tmp/a, cp src/gen/a b, cat .env, echo > /dev/null]
- checks: {path: {for: src/, name: kebab-case}}
  examples:
    block: [touch src/UserCard.ts, mv a src/user_card.ts]
    allow: ["touch src/user-card.test.ts 'src/[userId].ts' README.md", {edit: {path: src/Old.ts, old: a, new: b}}]
- checks: {content: {files: "*.rs", in: code, tests: skip, forbid: .unwrap(), except: "// checked"}}
  examples:
    block:
      - write: {path: a.rs, content: "fn f<'a>() { g('\"').unwrap() }"}
      - write: {path: a.rs, content: "#[cfg(test)]\nmod tests;\nfn f() { g().unwrap() }"}
      - sed -i 's/?;/.unwrap();/' a.rs
      - printf 'g().unwrap();\n' | tee -a a.rs
    allow:
      - write: {path: a.rs, content: "#[cfg(test)]\nmod tests { fn f() { \"}\"; g().unwrap() } }"}
      - write: {path: a.rs, content: "// a.unwrap()\nlet s = r#\"\"a.unwrap()\"#;\ng().unwrap() // checked"}
      - write: {path: tests/a.rs, content: g().unwrap()}
      - sed -i 's/\.unwrap()/?/' a.rs
- checks:
    - content: {in: comments, forbid: [{is: chinese}, {regex: 'TODO($|[^(])'}]}
    - content: {files: "*.py", if: "import os", require: {text: "# Licence", at: start}}
    - content: {files: "*.md", in: prose, forbid: {longer_than: 10}}
  examples:
    block:
      - write: {path: a.ts, content: "a(); // 中"}
      - write: {path: a.py, content: "x = 1  # TODO"}
      - write: {path: a.py, content: "import os"}
      - edit: {path: a.py, old: "# Licence\nimport os", new: "import os"}
      - write: {path: a.md, content: "a rather long line"}
    allow:
      - write: {path: a.ts, content: "a('// 中'); // TODO(ana)"}
      - write: {path: a.py, content: "import sys"}
      - edit: {path: a.py, old: "import os", new: "import os, sys"}
      - write: {path: a.md, content: "éééééééééé\n```\na rather long line\n```"}
- checks:
    - commit: {require: {regex: '^[A-Z]+-\d+', at: subject}}
    - commit: {of: pr, require: {text: "Test plan", at: body}}
    - commit: {require: {is: line, max: 1}}
  examples:
    block: [{commit: "fix\n\nAB-1"}, git commit -m AB-1 -m more, gh pr create -t "Test plan" -b x, git commit -m x -m "$BODY"]
    allow: [{commit: "AB-1 it's fixed"}, git commit -m "$KEY fix", git commit --fixup HEAD, gh pr create --fill, gh pr edit -t x]
- checks: {reply: {forbid: [production-ready, "You're right", {is: table}, {is: emoji}, {is: question, at: end}]}}
  examples:
    block: [{reply: "**Production Ready**"}, {reply: you’re right}, {reply: "a | b\n--- | ---\n1 | 2"}, {reply: ✅}, {reply: "Done. More?"}]
    allow: [{reply: "Not `production-ready`; a → b ✓"}, {reply: "```\n✅\n```"}, {reply: "Why? A race. You're rightly wary."}]
- checks: {reply: {require: {language: zh}}}
  examples:
    block: [{reply: The migration is ready and it rolls back.}, {reply: "I renamed 订单 and the tests are all passing now."}]
    allow: [{reply: "已修改 UserService 和 order cache，tests 通过。"}, {reply: OK}, {reply: "好了\n```\nthe code is all in English\n```"}]
- checks: {reply: {require: {language: es}}}
  examples:
    block: [{reply: Done. I updated the form and the tests pass.}, {reply: 已经修改好了。}]
    allow: [{reply: "Hecho, el cambio ya está en un commit."}, {reply: Listo.}]
- checks: {reply: {require: {is: sentence, max: 2}}}
  examples:
    block: [{reply: "One. Two! Three?"}]
    allow: [{reply: "Use v1.2, e.g. in a.rs. Done."}]
- checks:
    - order: {require: "@tests", before: git commit}
    - order: {require: go mod tidy, after: go get}
  examples:
    block: [git commit, git commit && pytest, pytest --help && git commit, pytest && touch a && git commit, [go get x, {reply: ok}]]
    allow:
      - [touch a, uv run pytest > log.txt, touch /tmp/a, git commit]
      - pnpm test:unit && git commit
      - [touch a, pytest 2>&1 | tee out.txt, rm -r .pytest_cache/v a.log, echo x > .git/MESSAGE, git commit]
      - [go get x, go mod tidy, touch a, {reply: ok}]
- checks: {order: {require_edit: CHANGELOG.md, before: git commit}}
  examples:
    block: [[touch a, git commit], [touch CHANGELOG.md a, git commit, touch b, git commit]]
    allow: [[touch CHANGELOG.md, touch a, git commit], git commit, [touch CHANGELOG.md, git commit, git commit --amend]]
- checks: {path: {forbid: [.env, "*.pem", secrets/, ~/.ssh/], except: public.pem, changes: read}}
  examples:
    block:
      - read: api/.env
      - read: ~/.ssh/id_rsa
      - cat ../other/.env
      - head -n 5 .env
      - cd api && sudo tail ./.env | sort
      - source .env && make
      - while read line; do echo $line; done < .env
      - grep -r token secrets
      - grep -e KEY .env
      - rg -A 3 KEY .env
      - awk -F = '{print $2}' .env
      - jq .token secrets/app.json
      - [touch .env, cat .en*]
      - cat *.pem
      - tool: {name: Grep, input: {pattern: KEY, glob: "**/{.env,.envrc}"}}
      - tool: {name: view, input: {path: /work/project/secrets/a}}
      - tool: {name: mcp__files__read_multiple_files, input: {paths: [a.txt, .env]}}
      - tool: {name: files-read_text_file, input: {path: .env, head: 3}}
    allow:
      - read: .env.example
      - [touch public.pem, cat *.pem]
      - ls -l .env secrets && rm .env && echo A=1 >> .env && cp .env.example .env
      - grep -n .env .gitignore
      - grep -r KEY . --exclude .env --exclude-dir secrets
      - rg -A 3 .env src
      - jq --arg a b .env
      - jq .env package.json
      - sort -o .env list
      - source venv/bin/activate .env
      - docker exec web cat .env
      - tool: {name: Grep, input: {pattern: .env, glob: "!.env"}}
      - tool: {name: mcp__github__read_file, input: {repo: a/b, path: .env}}
- checks: {command: {forbid: ["{cat,less,more,head,tail,bat,grep,rg,sed,awk,source,strings,xxd} ... *.key", "{cat,less,head} .env"]}}
  examples:
    block: [{read: api/a.key}, {read: .env}, base64 .env, wc -c < a.key]
    allow: [{read: a.txt}, ls .env]
- checks:
    - command: {forbid: ["{cat,head,tail,sed,awk} ... *.py", "{cat,head,tail} *", cat .env]}
    - command: {forbid: "{cat,less,head} package.json", prefer: jq}
  examples:
    block: [cat a.py]
    allow: [{read: a.py}, {read: .env}, {read: package.json}]
- checks: [{path: {forbid: vendor/}}, {content: {forbid: TODO}}]
  examples:
    block:
      - tool: {name: mcp__filesystem__write_file, input: {path: vendor/a.go, content: x}}
      - tool: {name: filesystem-edit_file, input: {path: a.go, edits: [{oldText: a, newText: TODO}]}}
      - tool: {name: mcp__filesystem__move_file, input: {source: vendor/a.go, destination: a.go}}
    allow:
      - read: vendor/a.go
      - tool: {name: mcp__filesystem__edit_file, input: {path: vendor/a.go, edits: [], dryRun: true}}
      - tool: {name: mcp__github__delete_file, input: {owner: a, repo: b, path: vendor/a.go}}
- checks: {tool: {forbid: [chat_post_message, mcp__jira__*, WebSearch], except: get_*}}
  examples:
    block:
      - tool: {name: mcp__0b9e6f0c-5d1a-4c57-9a43-2f1c7d8e6a10__chat_post_message}
      - tool: {name: team-chat-chat_post_message}
      - tool: {name: jira-create_issue}
      - tool: {name: mcp__plugin_work_jira__create_issue}
      - tool: {name: web_search}
    allow:
      - tool: {name: mcp__jira__get_issue}
      - tool: {name: mcp__slack__undo_chat_post_message}
      - tool: {name: mcp__jiralike__create_issue}
      - tool: {name: jira_status}
      - echo chat_post_message
- checks: {tool: {forbid: "*query", if: {text: drop table, ignore_case: true}}}
  examples:
    block: {tool: {name: mcp__db__run_query, input: {batch: [{sql: "select 1"}, {sql: "DROP TABLE t"}]}}}
    allow: [{tool: {name: mcp__db__run_query, input: {sql: select 1}}}, echo drop table]
- checks: {order: {require_read: README.md, before_editing: src/, before: make deploy}}
  examples:
    block: [touch src/a.rs, make deploy, [{read: LICENSE}, touch src/a.rs], touch src/a.rs && cat README.md]
    allow:
      - [{read: README.md}, touch src/a.rs, touch src/b.rs, make deploy]
      - head README.md && touch src/a.rs
      - [touch notes.txt, {reply: Done.}]
- checks: {path: {forbid: .env, changes: read}}
  examples:
    block: [jq . .env, yq e .KEY .env, jq -r --arg a b . .env, rtk read .env]
    allow: [jq -r .env, yq e .env, jq --arg a .env .]
- checks: {command: {forbid: git push --force}}
  examples:
    block:
      - rtk git push --force
      - rtk proxy git push -f
      - op run --env-file=.env -- git push -f
      - git -c alias.pf='push --force' -C api pf origin
      - git -c 'alias.ship=!git fetch && git push' ship -f
      - echo 'git push -f' > ship.sh && sh ship.sh
      - [{write: {path: bin/ship, content: "#!/bin/sh\ngit push -f"}}, bin/ship]
    allow: [rtk git push, rtk gain, git -c alias.pf='push --force' push, git -c alias.a=a a, git pf]
- checks:
    - command: {forbid: npm, prefer: pnpm}
    - command: {forbid: [sed, rm -rf, jest, "pip install *", dropdb, rm -r data]}
    - command: {for: cargo publish, require: --locked}
    - path: {forbid: [gen/, .env], changes: [create, read]}
    - commit: {require: {is: conventional_commit}}
    - order: {require: make env, before: pytest}
  examples:
    block:
      - [{write: {path: Makefile, content: "a:\n\tdropdb shop"}}, make]
      - [{write: {path: Makefile, content: "a:\n\trm -r data"}}, make]
      - echo 'npm ci' > a.sh; sh a.sh
      - [{write: {path: run.sh, content: 'env A=1 "$@"'}}, ./run.sh npm ci]
    allow:
      - - write:
            path: a.sh
            content: "npm publish; sed -i s/a/b/ gen/a; rm -rf out; jest; pip install x; cargo publish; cat .env > gen/a\ngit commit -m v2; pytest"
        - sh a.sh
- checks: {order: {require: pytest, before: git push}}
  examples:
    block: [[{write: {path: Makefile, content: "ship:\n\tgit push"}}, make ship]]
    allow: [[{write: {path: Makefile, content: "ship: t\n\tgit push\nt:\n\tpytest"}}, make ship, git push]]
- checks: {command: {forbid: "@sql", if: DROP TABLE, unless: tmp_orders}}
  examples:
    block:
      - psql -c "drop  table t"
      - "docker exec -i db mysql <<'E'\nDROP TABLE t;\nE"
      - echo 'DROP TABLE t' | sqlite3 a.db
      - [{write: {path: a.sql, content: DROP TABLE t}}, psql -f a.sql]
      - [{write: {path: a.sql, content: DROP TABLE t}}, cat a.sql | psql]
      - [{write: {path: a.sql, content: DROP TABLE t}}, psql < a.sql]
    allow:
      - psql -c "select 1"
      - [{write: {path: a.sql, content: DROP TABLE t}}, echo 'select 1' > a.sql && psql -f a.sql]
      - psql -c "DROP TABLE tmp_orders"
      - psql -c "DROP TABLE $(name)"
      - grep 'DROP TABLE' a.sql; echo 'DROP TABLE t' > a.sql
- checks: {command: {forbid: ["{pkill,killall} node"]}}
  examples:
    block: [pkill -9 -f node, killall -q npm node, pwsh -c 'stop-process -name node -force']
    allow: [kill 4312, pwsh -c 'Stop-Process -Id 4312', pkill vite]
- checks: {commit: {of: branch, require: {regex: '^(feat|fix)/'}}}
  examples:
    block: [git switch -c a, git checkout -b a main, git branch a, git branch -m fix/a a, git worktree add -b a ../a]
    allow:
      - git switch -c fix/a; git switch a; git branch -d a; git branch --list a; git branch --contains a
      - git switch -c a origin/a; git switch -c "$NAME"; git -c a=b checkout a; git commit -m a
- checks: {commit: {of: [issue, comment], forbid: {is: emoji}}}
  examples:
    block: [gh issue create -t a -b ✅, gh pr comment 4 --body ✅, glab mr note 4 -m ✅, gh pr review -b ✅]
    allow: [gh issue create -t a -b b, gh pr create -t a -b ✅]
- checks: {path: {for: src/, folder_name: kebab-case, except: Legacy/}}
  examples:
    block: [mkdir -p src/cart/LineItems, {write: {path: src/Cart/a.ts, content: a}}]
    allow: ["mkdir -p src/line-items/[id]/__tests__ Docs src/Legacy", {write: {path: src/Cart.ts, content: a}}]
- checks: {path: {forbid: "@outside"}}
  examples:
    block: [touch ../other/a, echo a >> ~/.zshrc]
    allow: [touch a /tmp/a ~/.claude/plans/a.md, cat ../other/a, echo a > /dev/null]
- checks: {content: {files: CHANGES.md, part: {from: {regex: '^## \d'}}}}
  examples:
    block: [{edit: {path: CHANGES.md, old: "## Next\n## 1.0\n- a\n", new: "## Next\n## 1.0\n- a\n- b\n"}}]
    allow:
      - edit: {path: CHANGES.md, old: "## Next\n## 1.0\n- a", new: "## Next\n- b\n\n## 1.0\n- a\n"}
      - edit: {path: CHANGES.md, old: "## Next\n- b\n## 1.0\n- a", new: "## 1.1\n- b\n## 1.0\n- a"}
- checks:
    - content: {part: {from: BEGIN, to: END}, forbid: TODO}
    - content: {part: {from: BEGIN, to: END}, require: {text: Fixed, max: 1}}
  examples:
    block: [{write: {path: a, content: "BEGIN\nTODO\nEND"}}, {write: {path: a, content: "BEGIN\nFixed\nFixed"}}]
    allow: [{write: {path: a, content: "TODO\nBEGIN\nFixed\nEND\nTODO Fixed"}}]
- checks: {content: {removes: assert, in: code}}
  examples:
    block: [{edit: {path: a.py, old: "f()\nassert a\n", new: "f()\n"}}, {edit: {path: a.py, old: assert a, new: "# assert a"}}]
    allow:
      - edit: {path: a.py, old: assert a, new: assert b}
      - edit: {path: a.py, old: "assert a\nf()\ng()\n", new: "f()\ng()\nassert a\n"}
      - edit: {path: a.py, old: "# assert a", new: ""}
- checks: {command: {forbid: pip}, when: {exists: "{uv,poetry}.lock", missing: "requirements*.txt"}}
  examples:
    block: [[touch uv.lock, mkdir api, cd api && pip list]]
    allow: [pip list, [touch api/uv.lock, pip list], [touch uv.lock requirements-dev.txt, pip list]]
- checks: {command: {forbid: git commit}, when: {staged: "*.key"}}
  examples:
    block: [[touch a.key, git add . && git commit -m a], git add a.key && git commit -m a]
    allow: [[touch a.txt, git add . && git commit -m a]]
- checks: {order: {after_editing: "src/**/*.ts", require_file: "{dir}/{name}.test.ts"}}
  examples:
    block: [touch src/a.ts, touch src/a.ts src/b.test.ts, touch src/x/a.ts src/a.test.ts]
    allow: [["touch 'src/[id]/a.ts' 'src/[id]/a.test.ts' a.ts", {reply: Done.}], [touch src/a.ts, rm src/a.ts, {reply: Done.}]]
- checks: {order: {after_editing: docs/en/, require_edit: "docs/zh/{name}.md", before: git commit}}
  examples:
    block: [[touch docs/en/a.md docs/zh/b.md, git commit -am a], touch docs/en/a.md && git commit -am a]
    allow: [[touch docs/zh/a.md docs/en/a.md, git commit -am a, touch b, git commit -am b]]
- checks: {tool: {forbid: Bash, if: cargo build, below: {timeout: 300000}}}
  examples:
    block: {tool: {name: Bash, input: {command: cargo build, timeout: 1000}}}
    allow: [cargo build, {tool: {name: Bash, input: {command: ls, timeout: 1000}}}]
