"""A correction made in one host holds in all three."""

import shutil

from machine import HOSTS, Machine
from story import REMINDER, Story

BOTH_RAN = ["python -m pip install httpx", "uv pip install httpx"]


class TellOnce(Story):
    def told(self, host: str, mode: str) -> Machine:
        machine = self.machine()
        machine.install("--mode", mode)
        self.tell(machine, host)
        return machine

    def test_told_in_claude(self) -> None:
        self.assert_enforced_everywhere(self.told("claude", "enforce"))

    def test_told_in_copilot(self) -> None:
        self.assert_enforced_everywhere(self.told("copilot", "enforce"))

    def test_told_in_codex(self) -> None:
        self.assert_enforced_everywhere(self.told("codex", "enforce"))

    def test_observe_lets_the_command_run_and_counts_it(self) -> None:
        machine = self.told("claude", "observe")
        for host in HOSTS:
            with self.subTest(host=host):
                session = self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), BOTH_RAN)
                self.assertIn(REMINDER, session.sent())
        status = machine.data("dashboard")
        self.assertEqual([status[key] for key in ("mode", "blocks", "would_block", "errors")], ["observe", 0, 3, []])

    def test_hosts_work_with_the_binaries_deleted(self) -> None:
        machine = self.told("claude", "enforce")
        shutil.rmtree(machine.store / "bin")
        for host in HOSTS:
            with self.subTest(host=host):
                self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), BOTH_RAN)

    def test_uninstall_ends_enforcement_and_keeps_the_rule(self) -> None:
        machine = self.told("claude", "enforce")
        machine.run(machine.home / ".local/bin/tellonce", "uninstall")
        for host in HOSTS:
            with self.subTest(host=host):
                session = self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), BOTH_RAN)
                self.assertNotIn("tellonce", session.sent())
        machine.install()
        self.try_pip_then_uv(machine, "claude")
        self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
