"""What one host's session learned reaches a later session on another host."""

import unittest

from machine import HOSTS, SLOW_HOSTS, Machine, our_tool, say, shell, write

SUMMARY = "The checkout page is finished. It has a test for each step of the form."
REASON = "abandoned carts expire by themselves"
DECISION = f"We decided to keep carts in Redis rather than Postgres, because {REASON}."


class Memory(unittest.TestCase):
    def test_a_decision_reaches_another_host_only_when_the_task_is_about_it(self) -> None:
        for first, second in zip(HOSTS, HOSTS[1:] + HOSTS[:1]):
            with self.subTest(first=first, second=second):
                machine = Machine(self)
                machine.install()
                plan = write("PLAN.md", "- [x] checkout\n- [ ] receipts\n")
                told = machine.session(first, "Finish the checkout.", plan, say(f"{SUMMARY}\n\n{DECISION}"))
                self.assertNotIn("Last session", told.sent())

                unrelated = machine.session(second, "Make the footer grey.").sent()
                self.assertIn(f"): {SUMMARY}\\nPlan: 50% (1 of 2), next: receipts.", unrelated)
                self.assertNotIn(REASON, unrelated)
                self.assertIn(REASON, machine.session(second, "Email people about their abandoned carts.").sent())

    def test_a_note_saved_over_mcp_returns_with_its_error(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = Machine(self)
                machine.install()
                machine.stand_in("seed", last="echo 'Error: extension citext is missing' >&2; exit 1")
                note = our_tool(host, "save_note", content="Use the contrib image", error="extension citext is missing")
                self.assertIn("Saved #1", machine.session(host, "Go on.", note).results[0])
                session = machine.session(host, "Go on.", shell("seed"))
                self.assertNotIn("Use the contrib image", session.sent(0))
                self.assertIn("Use the contrib image", session.sent(-1))

    def test_after_a_failure_becomes_a_pass_the_agent_is_asked_and_its_note_is_the_only_one(self) -> None:
        for host in (*HOSTS, *SLOW_HOSTS):
            with self.subTest(host=host):
                machine = Machine(self)
                machine.install()
                machine.stand_in("pytest", last="[ -e api/tax.py ] || { echo 'KeyError: rate is not set'; exit 1; }")
                note = our_tool(host, "save_note", content="The rate must be set first.", type="bugfix_pattern")
                steps = [shell("pytest"), write("api/tax.py", "rate = 1\n"), shell("pytest"), note, say(DECISION)]
                self.assertEqual(machine.session(host, "Mend it.", *steps).sent(-1).count("It passes now."), 1)
                notes = machine.data("tellonce", "memory", "export")["memories"]
                self.assertEqual([(it["origin"], list(it["files"])) for it in notes], [("hand", ["api/tax.py"])])
