"""The story that every installation must pass: told once in one host, enforced in all three."""

import unittest

from machine import HOSTS, Machine, Session, shell

CORRECTION = "use uv, not pip"
REMINDER = "- [tool-pref-001] (tier1) use uv, not pip"
PIP = shell("cd api && python -m pip install httpx")
UV = shell("uv pip install httpx")


class Story(unittest.TestCase):
    def machine(self) -> Machine:
        machine = Machine(self)
        # Hosts and login shells may ask Python things of their own.
        machine.stand_in("python", first='[ "$3" = install ] || exit 0')
        machine.stand_in("uv")
        return machine

    def tell(self, machine: Machine, host: str) -> None:
        machine.session(host, CORRECTION)
        rules = machine.data("tellonce", "rule", "list")
        self.assertEqual([(rule["atomic_id"], rule["description"]) for rule in rules], [("tool-pref-001", CORRECTION)])

    def try_pip_then_uv(self, machine: Machine, host: str) -> Session:
        return machine.session(host, "Add httpx to the API.", PIP, UV)

    def assert_enforced_everywhere(self, machine: Machine) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                session = self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
                self.assertIn(REMINDER, session.sent())
                self.assertRegex(session.results[0], r"(?s)tellonce:.*tool-pref-001.*\buv\b")
                self.assertEqual(len(session.requests), 3, "an ordinary turn was sent back")
        status = machine.data("dashboard")
        self.assertEqual([status[key] for key in ("mode", "blocks", "would_block", "errors")], ["enforce", 3, 0, []])
