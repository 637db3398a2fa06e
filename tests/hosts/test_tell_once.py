"""A correction made in one host holds in all three."""

import shutil
import unittest

from machine import HOSTS, Machine, Session, shell

CORRECTION = "use uv, not pip"
REMINDER = "- [tool-pref-001] (tier1) use uv, not pip"
BOTH_RAN = ["python -m pip install httpx", "uv pip install httpx"]


class TellOnce(unittest.TestCase):
    def told(self, host: str, mode: str) -> Machine:
        machine = Machine(self)
        # Hosts and login shells may ask Python things of their own.
        machine.stand_in("python", first='[ "$3" = install ] || exit 0')
        machine.stand_in("uv")
        machine.install("--mode", mode)
        machine.session(host, CORRECTION)
        rules = machine.data("tellonce", "rule", "list")
        self.assertEqual([(rule["atomic_id"], rule["description"]) for rule in rules], [("tool-pref-001", CORRECTION)])
        return machine

    def try_pip_then_uv(self, machine: Machine, host: str) -> Session:
        steps = [shell("cd api && python -m pip install httpx"), shell("uv pip install httpx")]
        return machine.session(host, "Add httpx to the API.", *steps)

    def assert_enforced_everywhere(self, told_in: str) -> None:
        machine = self.told(told_in, "enforce")
        for host in HOSTS:
            with self.subTest(host=host):
                session = self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
                self.assertIn(REMINDER, session.sent())
                self.assertRegex(session.results[0], r"(?s)tellonce:.*tool-pref-001.*\buv\b")
                self.assertEqual(len(session.requests), 3, "an ordinary turn was sent back")
        status = machine.data("dashboard")
        self.assertEqual([status[key] for key in ("mode", "blocks", "would_block", "errors")], ["enforce", 3, 0, []])

    def test_told_in_claude(self) -> None:
        self.assert_enforced_everywhere("claude")

    def test_told_in_copilot(self) -> None:
        self.assert_enforced_everywhere("copilot")

    def test_told_in_codex(self) -> None:
        self.assert_enforced_everywhere("codex")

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
