"""The hosts load what the installer registers. The recorder stands in for the binaries."""

import json
import shlex
import shutil
import unittest
from collections import Counter

from machine import HERE, HOSTS, Json, Machine, built_binaries, edit, our_tool, shell, take_lines, write

STOP_CHAIN = (
    "check-observation-log",
    "deterministic-block",
    "verify-compliance",
    "shadow-judge",
    "pending-promote",
    "record-session",
)
COMMANDS = ("tellonce", "pt-mode", "dashboard", "tellonce-embed")
BINARIES = ("session-start-inject", "observe-prompt", "observe-tool", *STOP_CHAIN, *COMMANDS)
EVERY_TURN = Counter(
    [("SessionStart", "session-start-inject"), ("UserPromptSubmit", "observe-prompt"), ("SessionEnd", "record-session")]
    + [("Stop", binary) for binary in STOP_CHAIN]
)
BEFORE_TOOL = ("PreToolUse", "deterministic-block")
AFTER_TOOL = ("PostToolUse", "observe-tool")


def install_recorders(machine: Machine) -> str:
    binaries = machine.root / "recorders"
    binaries.mkdir(exist_ok=True)
    for name in BINARIES:
        shutil.copy(HERE / "recorder", binaries / name)
    shutil.copy(built_binaries() / "tellonce", binaries / "tellonce.real")
    return machine.install(binaries=binaries)


def take_calls(machine: Machine) -> list[Json]:
    return [json.loads(line) for line in take_lines(machine.home / "calls.jsonl")]


def tally(calls: list[Json]) -> Counter[tuple[str, str]]:
    return Counter((call["event"], call["binary"]) for call in calls)


def a_save(host: str) -> Counter[tuple[str, str]]:
    """Codex has no hook after it, as a change to its entries would have to be trusted anew."""
    return Counter([BEFORE_TOOL, ("tools/call", "tellonce"), *([] if host == "codex" else [AFTER_TOOL])])


class Registration(unittest.TestCase):
    def test_each_hook_fires_once_after_installing_twice(self) -> None:
        machine = Machine(self)
        install_recorders(machine)
        self.assertIn("No files to change.", install_recorders(machine))
        runs = [(host, None) for host in HOSTS] + [("copilot", "gpt-5.4"), ("codex", "gpt-6.2-sol")]
        for host, model in runs:
            with self.subTest(host=host, model=model):
                name = f"{host}-{model}.txt"
                steps = [shell("true"), write(name, "one\n"), edit(name, "one", "two"), shell("exit 3")]
                machine.session(host, "Go on.", *steps, model=model)
                calls = take_calls(machine)
                after_failure = ("PostToolUseFailure", "observe-tool") if host == "claude" else AFTER_TOOL
                # Claude Code reads a file before it edits it.
                before = [BEFORE_TOOL] * (5 if host == "claude" else 4)
                self.assertEqual(tally(calls), EVERY_TURN + Counter(before + [AFTER_TOOL] * 3 + [after_failure]))
                self.assertEqual({tuple(call["arguments"]) for call in calls}, {("--host", host)})

    def test_a_subagents_start_reaches_us(self) -> None:
        machine = Machine(self)
        install_recorders(machine)
        task = {"description": "Look", "prompt": "Look around."}
        spawns: dict[str, Json] = {
            "claude": {"name": "Agent", "input": task},
            "copilot": {"name": "task", "input": task | {"name": "look", "agent_type": "general-purpose"}},
            "codex": {"namespace": "multi_agent_v1", "name": "spawn_agent", "input": {"message": task["prompt"]}},
        }
        for host, spawn in spawns.items():
            with self.subTest(host=host):
                # Codex does not wait for a subagent, so the turn has to last until that has started.
                machine.session(host, "Go on.", {"tool": spawn}, shell("sleep 2"), shell("sleep 2"))
                self.assertEqual(tally(take_calls(machine))["SubagentStart", "session-start-inject"], 1)

    def test_the_model_is_offered_the_skill_and_the_tools(self) -> None:
        machine = Machine(self)
        install_recorders(machine)
        for host in HOSTS:
            with self.subTest(host=host):
                session = machine.session(host, "Go on.", our_tool(host, "save_rule", text="x"))
                self.assertRegex(session.sent(), r"standing preferences as rules|tellonce/SKILL\.md")
                self.assertIn("The recorder's only tool.", session.sent(), "the tool is deferred")
                self.assertIn("recorded", session.results[0])
                calls = take_calls(machine)
                self.assertEqual(tally(calls), EVERY_TURN + a_save(host))
                [server] = [call for call in calls if call["binary"] == "tellonce"]
                self.assertEqual(server["cwd"], str(machine.project))

    def test_codex_sandbox_keeps_the_shell_out_of_the_store(self) -> None:
        # Without this, the tests of the MCP server would not show that it is a way in.
        machine = Machine(self)
        install_recorders(machine)
        machine.session("codex", "Go on.", shell("touch inside ~/.tellonce/outside"))
        self.assertTrue((machine.project / "inside").exists())
        self.assertFalse((machine.store / "outside").exists())

    def test_a_moved_store_with_an_awkward_name_reaches_hooks_and_server(self) -> None:
        machine = Machine(self)
        store = machine.root / 'it\'s "my" $tore'
        machine.variables = {"TELLONCE_HOME": str(store)}
        install_recorders(machine)
        machine.variables = {}
        for host in HOSTS:
            with self.subTest(host=host):
                machine.session(host, "Go on.", our_tool(host, "save_rule", text="x"))
                calls = take_calls(machine)
                self.assertEqual(tally(calls), EVERY_TURN + a_save(host))
                self.assertEqual({call["store"] for call in calls}, {str(store)})

    def test_moved_settings_folders_are_followed(self) -> None:
        machine = Machine(self)
        machine.variables = {name: str(machine.root / name) for name in ("CLAUDE_CONFIG_DIR", "COPILOT_HOME")}
        install_recorders(machine)
        # The rig keeps Codex's model settings in ~/.codex, so Codex cannot be run from another folder.
        for host in ("claude", "copilot"):
            with self.subTest(host=host):
                machine.session(host, "Go on.")
                self.assertEqual(tally(take_calls(machine)), EVERY_TURN)

    def test_hosts_work_without_the_binaries_and_without_the_store(self) -> None:
        machine = Machine(self)
        machine.stand_in("uv")
        install_recorders(machine)
        for gone in (machine.store / "bin", machine.store):
            shutil.rmtree(gone)
            for host in HOSTS:
                with self.subTest(host=host, gone=gone.name):
                    session = machine.session(host, "Go on.", shell("uv sync"))
                    self.assertEqual(machine.take_commands_run(), ["uv sync"])
                    self.assertEqual(len(session.requests), 2)
                    self.assertNotRegex(session.sent(-1), r"observe-prompt|deterministic-block")

    def test_hosts_forget_tellonce_after_uninstall(self) -> None:
        machine = Machine(self)
        install_recorders(machine)
        # Claude lists the plugin, which it loads at once, only from its second start.
        for host in ("claude", *HOSTS):
            machine.session(host, "Go on.")
        take_calls(machine)
        # One host at a time keeps the binaries, so a hook that was left behind would still be recorded.
        for host in HOSTS:
            with self.subTest(host=host):
                listing = ("mcp", "list") if host == "codex" else ("plugin", "list")
                self.assertIn("tellonce", machine.host_command(host, *listing))
                machine.run(built_binaries() / "tellonce", "uninstall", "--host", host)
                self.assertNotIn("tellonce", machine.host_command(host, *listing))
                self.assertNotIn("tellonce-local", machine.host_command(host, "plugin", "marketplace", "list"))
                self.assertNotIn("tellonce", machine.session(host, "Go on.", shell("true")).sent())
                self.assertEqual(take_calls(machine), [])

    def test_a_host_that_was_uninstalled_stays_out(self) -> None:
        machine = Machine(self)
        machine.install()
        machine.run(built_binaries() / "tellonce", "uninstall", "--host", "codex")
        self.assertIn("tellonce install --host codex", machine.install())
        self.assertEqual(machine.doctor("--fix")["problems"], [])
        self.assertNotIn("tellonce", machine.session("codex", "Go on.").sent())
        machine.install("--host", "codex")
        self.assertIn("tellonce", machine.session("codex", "Go on.").sent())

    def test_settings_as_editors_save_them_still_load(self) -> None:
        machine = Machine(self)
        originals = {
            ".claude/settings.json": '{"model": "sonnet"}'.encode("utf-16"),
            ".copilot/settings.json": b'\xef\xbb\xbf// mine\r\n{\r\n\t"banner": "never", /* why */\r\n}\r\n',
            ".codex/hooks.json": b'\xef\xbb\xbf{"hooks": {}}',
        }
        for name, content in originals.items():
            (machine.home / name).parent.mkdir()
            (machine.home / name).write_bytes(content)
        install_recorders(machine)
        for host in HOSTS:
            with self.subTest(host=host):
                machine.session(host, "Go on.")
                self.assertEqual(tally(take_calls(machine)), EVERY_TURN)
        machine.run(built_binaries() / "tellonce", "uninstall")
        self.assertEqual({name: (machine.home / name).read_bytes() for name in originals}, originals)

    def test_codex_still_runs_a_trusted_hook_that_came_after_ours(self) -> None:
        machine = Machine(self)
        machine.stand_in("guard")
        machine.install()
        path = machine.home / ".codex/hooks.json"
        hooks = json.loads(path.read_text(encoding="utf-8"))
        hooks["hooks"]["PreToolUse"].append({"hooks": [{"type": "command", "command": "guard on"}]})
        path.write_text(json.dumps(hooks), encoding="utf-8")
        machine.trust_codex_hooks()
        machine.run(built_binaries() / "tellonce", "uninstall")
        machine.session("codex", "Go on.", shell("true"))
        self.assertEqual(machine.take_commands_run(), ["guard on"])

    def test_claude_runs_the_exec_form_that_it_is_given_on_windows(self) -> None:
        machine = Machine(self)
        store = machine.root / "it's my store"
        machine.variables = {"TELLONCE_HOME": str(store)}
        install_recorders(machine)
        machine.variables = {}
        paths = store / "marketplace/tellonce/hooks/claude.json", machine.home / ".claude/settings.json"
        hooks, settings = (json.loads(path.read_text(encoding="utf-8")) for path in paths)
        for handler in (handler for groups in hooks["hooks"].values() for handler in groups[0]["hooks"]):
            handler |= {"command": shlex.split(handler["command"])[1], "args": ["--host", "claude"]}
        paths[0].write_text(json.dumps(hooks), encoding="utf-8")
        paths[1].write_text(json.dumps(settings | {"env": {"TELLONCE_HOME": str(store)}}), encoding="utf-8")
        machine.stand_in("uv")
        machine.session("claude", "Go on.", shell("uv sync"))
        calls = take_calls(machine)
        self.assertEqual(tally(calls), EVERY_TURN + Counter([BEFORE_TOOL, AFTER_TOOL]))
        self.assertEqual({(*call["arguments"], call["store"]) for call in calls}, {("--host", "claude", str(store))})
        shutil.rmtree(store / "bin")
        machine.session("claude", "Go on.", shell("uv sync"))
        self.assertEqual(machine.take_commands_run(), ["uv sync"] * 2)
