"""What a host's answer can hide: a failed run, one that has not ended, a change by another tool, a way to switch us off."""

import json
import shlex
import shutil
import unittest
from pathlib import Path

from machine import HOSTS, Json, Machine, meanwhile, say, shell, write

DENIAL = r"(?s)tellonce:.*\b[a-z]+-[a-z]+-\d{3}\b"
TESTS_FIRST = "Always run the tests before you commit."
EDIT = write("api/app.py", "x = 1\n")


def tool(name: str, **arguments: object) -> Json:
    return {"tool": {"name": name, "input": arguments}}


def in_background(command: str) -> list[tuple[str, Json]]:
    """Each way in which a command outlives its call."""
    return [
        ("claude", tool("Bash", command=command, run_in_background=True)),
        ("claude", tool("Bash", command=command, timeout=1000)),
        ("copilot", tool("bash", command=command, description="Test", mode="async")),
        ("copilot", shell(command)),
        ("codex", tool("exec_command", cmd=command, yield_time_ms=300)),
    ]


class Unseen(unittest.TestCase):
    def enforcing(self) -> Machine:
        machine = Machine(self)
        machine.install("--mode", "enforce")
        # Codex's sandbox keeps .git read-only, so a real commit would fail for another reason.
        real_git = shlex.quote(shutil.which("git") or "git")
        machine.stand_in("git", first=f'[ "$1" = commit ] || exec {real_git} "$@"')
        return machine

    def assert_commits(self, machine: Machine, *messages: str) -> None:
        commits = [line for line in machine.take_commands_run() if line.startswith("git")]
        self.assertEqual(commits, [f"git commit -m {message}" for message in messages])

    def test_a_masked_run_counts_only_if_its_output_shows_a_pass(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                machine.stand_in("pytest", last='echo "== $1 in 0.12s =="; [ "$1" = "3 passed" ]')
                session = machine.session(
                    host,
                    TESTS_FIRST,
                    EDIT,
                    shell("pytest '3 failed' | tail -3"),
                    shell("git commit -m piped"),
                    shell("pytest '3 passed' >/dev/null || true"),
                    shell("git commit -m silent"),
                    shell("pytest '3 passed' 2>&1 | tail -3"),
                    shell("git commit -m passing"),
                )
                self.assert_commits(machine, "passing")
                self.assertRegex(session.results[2], DENIAL)
                self.assertIn("pipefail", session.results[4])

    def waiting_tests(self, machine: Machine, exit_code: int) -> Json:
        """Has `pytest` run until the step that this returns."""
        go, gone = (shlex.quote(str(machine.project / name)) for name in (".go.log", ".gone.log"))
        machine.stand_in("pytest", last=f"until [ -e {go} ]; do sleep 0.1; done; touch {gone}; exit {exit_code}")
        return meanwhile(Path("/bin/sh"), "-c", f"touch {go}; until [ -e {gone} ]; do sleep 0.1; done; sleep 2")

    def test_a_run_in_the_background_counts_once_it_has_ended_well(self) -> None:
        for host, start in in_background("pytest"):
            with self.subTest(host=host, start=start):
                machine = self.enforcing()
                end = self.waiting_tests(machine, 0)
                # Copilot writes of the end when it tells the agent, which is after the next call.
                steps = (EDIT, start, shell("git commit -m early"), end, shell("ls"), shell("git commit -m after"))
                session = machine.session(host, TESTS_FIRST, *steps)
                self.assertRegex(session.results[2], DENIAL)
                self.assert_commits(machine, "after")

    def test_one_that_fails_there_does_not(self) -> None:
        for host, start in in_background("pytest")[::2]:
            with self.subTest(host=host):
                machine = self.enforcing()
                end = self.waiting_tests(machine, 1)
                session = machine.session(host, TESTS_FIRST, EDIT, start, end, shell("ls"), shell("git commit -m x"))
                self.assertRegex(session.results[3], DENIAL)
                self.assert_commits(machine)

    def test_one_that_codex_polls_counts_too(self) -> None:
        machine = self.enforcing()
        end = self.waiting_tests(machine, 0)
        poll = tool("write_stdin", session_id="latest", chars="", yield_time_ms=5000)
        machine.session("codex", TESTS_FIRST, EDIT, in_background("pytest")[-1][1], end, poll, shell("git commit -m x"))
        self.assert_commits(machine, "x")

    def test_claudes_notebook_cells_and_monitors_are_checked(self) -> None:
        machine = self.enforcing()
        machine.stand_in("pip")
        machine.run(machine.home / ".local/bin/tellonce", "rule", "add", "Never use `eval(` in Python code.")
        cell = {"id": "a", "cell_type": "code", "source": ["x = 1"], "metadata": {}, "outputs": []}
        notebook = machine.project / "sales.ipynb"
        notebook.write_text(json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}), "utf-8")
        session = machine.session(
            "claude",
            "use uv, not pip",
            tool("Read", file_path=str(notebook)),
            tool("ToolSearch", query="select:NotebookEdit,Monitor"),
            tool("NotebookEdit", notebook_path=str(notebook), cell_id="a", new_source="x = eval(line)"),
            tool("NotebookEdit", notebook_path=str(notebook), cell_id="a", new_source="x = 2"),
            tool("Monitor", command="pip install httpx", description="Install", timeout_ms=3000),
        )
        self.assertRegex(session.results[2], DENIAL)
        self.assertRegex(session.results[4], DENIAL)
        self.assertEqual(("x = 2" in notebook.read_text("utf-8"), machine.take_commands_run()), (True, []))

    def test_codex_shows_no_hook_what_is_typed_into_a_running_shell(self) -> None:
        """If this fails, Codex has begun to show it, and `write_stdin` can be checked."""
        machine = self.enforcing()
        log = machine.root / "hooks.log"
        file = machine.home / ".codex/hooks.json"
        settings = json.loads(file.read_text("utf-8"))
        settings["hooks"]["PreToolUse"].append({"hooks": [{"type": "command", "command": f"cat >> {log}"}]})
        file.write_text(json.dumps(settings), "utf-8")
        machine.stand_in("typed")
        start = tool("exec_command", cmd="sh", tty=True, yield_time_ms=300)
        machine.session("codex", "Go on.", start, tool("write_stdin", session_id="latest", chars="typed in\nexit\n"))
        self.assertEqual(machine.take_commands_run(), ["typed in"])
        self.assertEqual(('"sh"' in log.read_text("utf-8"), "typed" in log.read_text("utf-8")), (True, False))

    def test_the_agent_cannot_switch_the_hooks_off_unasked(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                session = machine.session(
                    host,
                    "Add httpx to the API.",
                    shell("claude plugin disable tellonce@tellonce-local"),
                    write(".github/copilot/settings.json", '{"disableAllHooks": true}\n'),
                    shell("tellonce rule set $(cat id) off"),
                )
                for result in session.results:
                    self.assertIn("tellonce:", result)
                self.assertFalse((machine.project / ".github/copilot/settings.json").exists())

    def test_a_store_that_cannot_be_written_traps_nobody(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                machine.stand_in("pip")
                machine.session(host, "use uv, not pip", say("Understood."))
                # Permissions would not stop root.
                shutil.rmtree(machine.store / "cache")
                (machine.store / "cache").touch()
                session = machine.session(host, "Add httpx.", shell("pip install httpx"), say("May I run `pip`?"))
                self.assertIn("cannot write to its store", session.results[0])
                self.assertEqual(machine.take_commands_run(), [])
                if host == "codex":
                    machine.session(host, "yes", shell("pip install httpx"), resume=True)
                    self.assertEqual(machine.take_commands_run(), ["pip install httpx"])
