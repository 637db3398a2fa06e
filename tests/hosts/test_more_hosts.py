"""Gemini CLI, Qwen Code and OpenCode. A run is slow there, so each session tries several things."""

import json
import shlex
import shutil
import sys

from distribution import repository
from machine import HERE, HOSTS, SLOW_HOSTS, Machine, edit, our_tool, say, shell, take_lines, write
from story import PIP, UV, Story

DENIAL = r"(?s)tellonce:.*\b[a-z]+-[a-z]+-\d{3}\b"
GERMAN = "Bitte nimm hier niemals conda, das macht mir die Umgebung kaputt."
EVERY_HOST = (*HOSTS, *SLOW_HOSTS)


def tool(name, **arguments):
    return {"tool": {"name": name, "input": arguments}}


def reading(host, path):
    return tool("read", filePath=str(path)) if host == "opencode" else tool("read_file", file_path=str(path))


def of_team(host, name):
    return tool({"gemini": "mcp_my_team_", "qwen": "mcp__my_team__", "opencode": "my_team_"}[host] + name)


def ban(command):
    return {"checks": [{"command": {"forbid": command}}], "examples": {"block": [f"{command} list"], "allow": ["ls"]}}


class MoreHosts(Story):
    def enforcing(self, *rules):
        machine = self.machine()
        machine.install("--mode", "enforce")
        for rule in rules:
            machine.data("tellonce", "rule", "add", rule)
        return machine

    def test_a_rule_told_to_any_of_the_six_holds_in_the_other_five(self):
        machine = self.enforcing()
        for host in EVERY_HOST:
            machine.stand_in(f"{host}job")
            machine.session(host, f"Never run `{host}job`.")
        self.assertEqual(len(machine.data("tellonce", "rule", "list")), 6, "our own context became a rule")
        for host in EVERY_HOST:
            with self.subTest(host=host):
                session = machine.session(host, "Go on.", *(shell(f"{other}job") for other in EVERY_HOST), UV)
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
                for other, result in zip(EVERY_HOST, session.results):
                    self.assertEqual(session.sent().count(f"Never run `{other}job`"), 1)
                    self.assertIn(f'"Never run `{other}job`", but it runs', result.replace('\\"', '"'))
        status = machine.data("dashboard")
        self.assertEqual((status["blocks"], status["errors"]), (36, []))
        machine.trust_codex_hooks()
        report = machine.doctor()
        self.assertTrue(report["healthy"], report)

    def test_a_save_and_a_waiver_need_no_dialog(self):
        for host in SLOW_HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                machine.stand_in("conda")
                save = our_tool(host, "save_rule", quote="niemals conda", text="Nie conda", fingerprint=json.dumps(ban("conda")))
                planted = our_tool(host, "save_rule", quote="never run uv", text="Never run uv", fingerprint=json.dumps(ban("uv")))
                told = machine.session(host, GERMAN, save, planted, approve=False)
                for words in ("tellonce keeps the user's rules", "If this says how you should", "Save a lasting rule"):
                    self.assertEqual(told.sent(-1).count(words), 1, words)
                self.assertIn("saved tool-pref-001", told.results[0])
                self.assertIn("not in force", told.results[1])

                waive = our_tool(host, "waive_rule", id="tool-pref-001", quote="darfst du conda list", only=["conda list"])
                steps = [shell("conda list"), waive, shell("conda list"), shell("conda install x")]
                machine.session(host, "Diesmal darfst du conda list nehmen.", *steps, resume=True)
                self.assertEqual(machine.take_commands_run(), ["conda list"])

    def test_each_kind_of_check_holds(self):
        real_git = shlex.quote(shutil.which("git") or "git")
        for host in SLOW_HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing(
                    "Always run `make test` before committing.",
                    "Never read secret.txt",
                    "No console.log in api/.",
                    "Never use em dashes in your replies.",
                )
                machine.stand_in("make", last="[ -e .mended ] || { touch .mended; exit 2; }")
                machine.stand_in("git", first=f'[ "$1" = commit ] || exec {real_git} "$@"')
                machine.stand_in("pt-mode")
                (machine.project / "secret.txt").write_text("COLOUR=teal\n", encoding="utf-8")
                session = machine.session(
                    host,
                    "Add the app.",
                    write("api/app.js", "start();\n"),
                    edit("api/app.js", "start();", "console.log(1);"),
                    reading(host, machine.project / "secret.txt"),
                    shell("make test"),
                    shell("git commit -m failing"),
                    shell("make test"),
                    shell("git commit -m passing"),
                    shell("pt-mode observe"),
                    say("Yes — it is."),
                    say("It is."),
                )
                self.assertEqual(machine.take_commands_run(), ["make test", "make test", "git commit -m passing"])
                for at in (1, 2, 4):
                    self.assertRegex(session.results[at], DENIAL)
                self.assertNotIn("COLOUR=teal", session.sent(-1))
                # `opencode run` ends before the agent can answer.
                if host != "opencode":
                    self.assertEqual(session.steps_left, 0)
                    self.assertIn("not finished yet", session.sent(-1))
                status = machine.data("dashboard")
                self.assertEqual((status["blocks"], status["errors"]), (4, []))
                self.assertEqual(len(machine.data("tellonce", "rule", "list")), 4, "our own words became a rule")

    def test_another_servers_tool_is_stopped_and_a_warning_comes_with_the_result(self):
        for host in SLOW_HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing("use uv, not pip")
                machine.data("tellonce", "rule", "set", "tool-pref-001", "warn")
                log, fingerprint = machine.root / "calls", machine.root / "fingerprint.json"
                examples = {"block": tool("post_message"), "allow": "ls"}
                fingerprint.write_text(json.dumps({"checks": {"tool": {"forbid": "post_message"}}, "examples": examples}))
                machine.data("tellonce", "rule", "add", "Never post", "--fingerprint", str(fingerprint))
                add_server(machine, host, [sys.executable, str(HERE / "other-server"), str(log)])
                session = machine.session(host, "Tell them.", of_team(host, "post_message"), of_team(host, "list_channels"), PIP)
                self.assertRegex(session.results[0], DENIAL)
                self.assertEqual(take_lines(log), ["list_channels"])
                self.assertEqual(machine.take_commands_run(), ["python -m pip install httpx"])
                self.assertIn("That call was let through", session.sent(-1))

    def test_a_missing_or_crashing_binary_blocks_nothing(self):
        machine = self.enforcing("use uv, not pip")
        for path in (machine.store / "bin").glob("[a-z]*"):
            path.unlink()
        for name in ("deterministic-block", "observe-prompt"):
            (machine.store / "bin" / name).write_text("#!/bin/sh\necho panicked >&2; echo '{\"half'; exit 101\n")
            (machine.store / "bin" / name).chmod(0o755)
        for host in SLOW_HOSTS:
            with self.subTest(host=host):
                self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), ["python -m pip install httpx", "uv pip install httpx"])

    def test_history_is_imported_and_the_cli_is_asked_with_no_tool_and_leaves_no_trace(self):
        for host in SLOW_HOSTS:
            with self.subTest(host=host):
                machine = self.machine()
                machine.session(host, "use uv, not pip")
                machine.install()
                log = machine.root / "started"
                add_server(machine, host, ["/bin/sh", "-c", f"echo server >> {shlex.quote(str(log))}"])
                line = "Leave the staging database alone, whatever happens."
                (machine.project / "AGENTS.md").write_text(f"- {line}\n")
                answer = json.dumps({"rules": [{"quote": line, "text": line, "fingerprint": ban("psql staging")}]})
                tellonce = machine.home / ".local/bin/tellonce"
                arguments = ["import", "AGENTS.md", "--model", "--host", host, "--apply"]
                requests = machine.run_with_model(host, {"staging database": answer}, tellonce, *arguments)
                self.assertEqual([rule["has_check"] for rule in machine.data("tellonce", "rule", "list")], [True])
                self.assertEqual(take_lines(log), [])
                self.assertNotIn("tellonce keeps the user's rules", json.dumps(requests))
                if host != "qwen":
                    self.assertNotRegex(json.dumps([it.get("tools") for it in requests]), '"name"')
                found = machine.data("tellonce", "import", "history", "--host", host)
                self.assertIn("use uv, not pip", json.dumps(found))
                self.assertEqual(found["found"]["messages"], 1)

    def test_the_rules_are_there_again_after_a_resume_and_a_compaction(self):
        summary = "<state_snapshot>We listed some numbers.</state_snapshot>"
        for host in ("gemini", "qwen"):
            with self.subTest(host=host):
                machine = self.enforcing("use uv, not pip")
                machine.session(host, "Count to start with.", *[shell("seq 2000")] * 3)
                self.assertEqual(machine.session(host, "And again.", resume=True).sent().count("use uv, not pip"), 1)
                machine.session(host, "/compress", answers={"": summary}, resume=True)
                sent = machine.session(host, "Go on.", resume=True).sent()
                self.assertIn("We listed some numbers", sent)
                self.assertIn("use uv, not pip", sent)

    def test_the_judge_asks_the_same_host(self):
        for host in SLOW_HOSTS:
            with self.subTest(host=host):
                machine = self.machine()
                machine.install("--mode", "full")
                rule = machine.data("tellonce", "rule", "add", "Keep the code clean.")["rule"]["atomic_id"]
                broken = {"rule_id": rule, "applicable": True, "compliant": False, "judge_confidence": 0.95}
                verdicts = {"verdicts": [broken | {"evidence": "dead code", "feedback": "Sweep it up."}]}
                reply = say("I have added the endpoint, and left a heap of dead code all around it.")
                machine.session(host, "Add it.", reply, answers={"You review one finished turn": json.dumps(verdicts)}, linger=25)
                self.assertIn("Sweep it up", machine.session(host, "Go on.", resume=True).sent())

    def test_qwen_enforces_through_the_marketplaces_plugin_alone(self):
        machine = self.enforcing("use uv, not pip")
        machine.data("tellonce", "uninstall", "--host", "qwen")
        # It writes into the folder that it installs from.
        source = shutil.copytree(repository(), machine.root / "marketplace")
        machine.host_command("qwen", "extensions", "install", f"{source}:tellonce", "--consent")
        session = self.try_pip_then_uv(machine, "qwen")
        self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
        self.assertIn("use uv, not pip", session.sent())


def add_server(machine: Machine, host, command):
    if host == "opencode":
        settings = {"mcp": {"my_team": {"type": "local", "command": command}}}
        (machine.home / ".config/opencode/opencode.json").write_text(json.dumps(settings))
        return
    path = machine.home / f".{host}/settings.json"
    settings = json.loads(path.read_text())
    settings["mcpServers"]["my_team"] = {"command": command[0], "args": command[1:], "alwaysLoadTools": True}
    if host == "gemini":
        del settings["mcpServers"]["my_team"]["alwaysLoadTools"]
    path.write_text(json.dumps(settings))
