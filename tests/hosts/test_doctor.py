"""What doctor says of trust and of switches is what the real hosts do."""

import json
from pathlib import Path

from machine import Json, Machine
from story import Story

OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
PLUGIN_OFF, PLUGIN_ON = ({"enabledPlugins": {"tellonce@tellonce-local": state}} for state in (False, True))
MANAGED_ONLY = {"allowManagedHooksOnly": True}
EVERY_FOLDER = [{"source": "pathPattern", "pathPattern": ".*"}]
COMMENT = {"//": ""}
# The settings at each level, and whether our hooks then run in Claude Code and in Copilot.
SWITCHES: list[tuple[dict[str, Json], bool, bool]] = [
    ({"user": OFF}, False, True),
    ({"project": OFF}, False, False),
    ({"local": OFF}, False, False),
    ({"claude's local": OFF}, False, False),
    ({"managed": OFF}, False, True),
    ({"user": OFF, "project": ON}, False, True),
    ({"user": OFF, "local": ON}, True, True),
    ({"project": OFF, "local": ON}, True, True),
    ({"project": OFF, "managed": ON}, True, False),
    ({"user": OFF, "managed": PLUGIN_ON}, True, True),
    ({"managed": MANAGED_ONLY}, False, False),
    ({"managed": MANAGED_ONLY | PLUGIN_ON}, True, False),
    ({"project": PLUGIN_OFF}, False, False),
    ({"project": PLUGIN_OFF, "local": PLUGIN_ON}, True, True),
    ({"managed": PLUGIN_OFF}, False, False),
    ({"managed": {"strictKnownMarketplaces": []}}, False, False),
    ({"managed": {"strictKnownMarketplaces": EVERY_FOLDER}}, True, True),
    ({"managed": {"blockedMarketplaces": EVERY_FOLDER}}, False, True),
    ({"user": {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}}, False, True),
    ({"user": COMMENT}, False, True),
    ({"project": OFF | COMMENT}, True, True),
]


def put(path: Path, settings: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({key: value for key, value in settings.items() if key != "//"})
    path.write_text("// mine\n" * ("//" in settings) + text, encoding="utf-8")


class Doctor(Story):
    def assert_agrees_with_codex(self, machine: Machine, codes: list[str]) -> None:
        self.assertEqual([problem["code"] for problem in machine.doctor()["problems"]], codes)
        self.try_pip_then_uv(machine, "codex")
        self.assertEqual("python -m pip install httpx" in machine.take_commands_run(), bool(codes))

    def test_trust_is_reported_and_never_granted(self) -> None:
        machine = self.machine()
        machine.install("--mode", "enforce")
        self.assertEqual([problem["code"] for problem in machine.doctor("--fix")["problems"]], ["untrusted"])
        machine.trust_codex_hooks()
        self.tell(machine, "codex")
        self.assert_agrees_with_codex(machine, [])

        config, hooks = machine.home / ".codex/config.toml", machine.home / ".codex/hooks.json"
        settings = config.read_text(encoding="utf-8")
        for switched_off in (
            settings.replace('pre_tool_use:0:0"]', 'pre_tool_use:0:0"]\nenabled = false'),
            f"{settings}\n[features]\nhooks = false\n",
        ):
            config.write_text(switched_off, encoding="utf-8")
            self.assert_agrees_with_codex(machine, ["switched-off"])
        config.write_text(settings, encoding="utf-8")

        hooks.write_text(hooks.read_text(encoding="utf-8").replace('"timeout": 5', '"timeout": 6'), encoding="utf-8")
        self.assert_agrees_with_codex(machine, ["outdated-registration", "untrusted"])
        self.assertEqual(machine.doctor("--fix")["problems"], [])
        self.assert_agrees_with_codex(machine, [])

    def test_codex_settings_beyond_the_users(self) -> None:
        machine = self.machine()
        machine.install("--mode", "enforce", "--host", "codex")
        machine.trust_codex_hooks()
        self.tell(machine, "codex")
        (machine.etc / "codex").mkdir(parents=True)
        for name, text in [
            ("config.toml", "features.hooks = false"),
            ("requirements.toml", "allow_managed_hooks_only = true"),
        ]:
            (machine.etc / "codex" / name).write_text(text, encoding="utf-8")
            self.assert_agrees_with_codex(machine, ["switched-off"])
            (machine.etc / "codex" / name).unlink()
        hooks = machine.home / ".codex/hooks.json"
        hooks.write_text("// mine\n" + hooks.read_text(encoding="utf-8"), encoding="utf-8")
        self.assert_agrees_with_codex(machine, ["unreadable-host-settings"])

    def enforcing(self, host: str) -> Machine:
        machine = self.machine()
        machine.install("--mode", "enforce", "--host", host)
        self.tell(machine, host)
        return machine

    def assert_agrees(self, machine: Machine, host: str, runs: bool) -> None:
        report = machine.doctor()
        self.try_pip_then_uv(machine, host)
        is_denied = "python -m pip install httpx" not in machine.take_commands_run()
        self.assertEqual((is_denied, report["healthy"]), (runs, runs), report["problems"])

    def assert_knows_the_switches(self, host: str, folder: str, managed: str) -> None:
        machine = self.enforcing(host)
        put(machine.home / ".copilot/config.json", {"trustedFolders": [str(machine.project)]})
        places = {
            "user": machine.home / f".{host}/settings.json",
            "project": machine.project / folder / "settings.json",
            "local": machine.project / folder / "settings.local.json",
            "claude's local": machine.project / ".claude/settings.local.json",
            "managed": machine.etc / managed / "managed-settings.json",
        }
        installed = json.loads(places["user"].read_text(encoding="utf-8"))
        for levels, in_claude, in_copilot in SWITCHES:
            with self.subTest(levels):
                for place in places.values():
                    place.unlink(missing_ok=True)
                for level, settings in (levels | {"user": installed | levels.get("user", {})}).items():
                    put(places[level], settings)
                self.assert_agrees(machine, host, in_claude if host == "claude" else in_copilot)

    def test_claudes_switches(self) -> None:
        self.assert_knows_the_switches("claude", ".claude", "claude-code")

    def test_copilots_switches(self) -> None:
        self.assert_knows_the_switches("copilot", ".github/copilot", "github-copilot")

    def test_copilot_heeds_a_project_only_once_it_is_trusted_and_drops_settings_that_it_rejects(self) -> None:
        machine = self.enforcing("copilot")
        put(machine.project / ".github/copilot/settings.json", OFF)
        self.assert_agrees(machine, "copilot", runs=True)
        self.assertIn("until you trust", machine.doctor()["problems"][0]["message"])
        settings = machine.home / ".copilot/settings.json"
        put(settings, json.loads(settings.read_text(encoding="utf-8")) | {"banner": 3})
        self.assert_agrees(machine, "copilot", runs=False)
