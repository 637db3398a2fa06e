"""What doctor says of Codex's trust is what the real Codex does."""

from machine import Machine
from story import Story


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
