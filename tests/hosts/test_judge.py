"""In full mode each real host judges its own turn, and writes a check, in the background."""

import json
import shlex
import unittest

from machine import Json, Machine, Session, say, shell
from rig.mock import URL

VAGUE = "Keep the code clean."
CONCRETE = "Leave the frobnicator alone on Fridays and other days."
SECRET = "ghp_" + "Z7" * 18
REPLY = "I have added the endpoint, and left a heap of dead code all around it."
FINGERPRINT = "checks:\n  - command: {forbid: frob}\nexamples: {block: [frob x], allow: [ls]}"
SCORING = "You review one finished turn"
COMPILING = "You turn one rule"
LINGER = 15


def verdicts(rule_id: str) -> str:
    broken = {"rule_id": rule_id, "applicable": True, "compliant": False, "judge_confidence": 0.95}
    return json.dumps({"verdicts": [broken | {"evidence": "dead code", "feedback": "Sweep it up."}]})


def asked(session: Session, opening: str) -> list[Json]:
    return [request for request in session.side_requests if opening in json.dumps(request)]


class Judge(unittest.TestCase):
    def in_full_mode(self, *rules: str) -> Machine:
        machine = Machine(self)
        self.assertIn("sends your last message", machine.install("--mode", "full"))
        for rule in rules:
            machine.data("tellonce", "rule", "add", rule)
        return machine

    def give_copilot_its_provider_back(self, machine: Machine) -> None:
        """Copilot hides these from its hooks. A user with a GitHub login has no need of them."""
        variables = "COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=" + shlex.quote(f"{URL}/v1")
        machine.stand_in("copilot", first=f'PATH="${{PATH#*:}}" exec env {variables} copilot "$@"')

    def assert_judges_and_compiles(self, host: str) -> None:
        machine = self.in_full_mode(VAGUE, CONCRETE)
        self.give_copilot_its_provider_back(machine)
        machine.stand_in("frob")
        vague, concrete = (rule["atomic_id"] for rule in machine.data("tellonce", "rule", "list"))
        answers = {SCORING: verdicts(vague), COMPILING: FINGERPRINT}
        steps = [shell("frob once"), say(REPLY)]
        first = machine.session(host, f"Add the zebra endpoint with {SECRET}", *steps, answers=answers, linger=LINGER)

        status = machine.data("dashboard")
        self.assertEqual(status["errors"], [])
        self.assertEqual([status["judge"][key] for key in ("calls_today", "judged", "compiled")], [3, 1, 2])
        self.assertEqual(len(first.requests), 2, "the judged turn was sent back")
        (scoring,), compiling = asked(first, SCORING), asked(first, COMPILING)
        for part in ("zebra endpoint", "ran: frob once", REPLY, vague):
            self.assertIn(part, json.dumps(scoring))
        self.assertIn(concrete, json.dumps(compiling))
        for request in (scoring, *compiling):
            for unwanted in (SECRET, "<tellonce>", "save_rule", "mcp__tellonce", '"exec_command"', '"bash"', '"Bash"'):
                self.assertNotIn(unwanted, json.dumps(request))
        self.assertEqual(status["observations"], 3, "a hook ran inside the judge")
        kept = [path for path in machine.home.rglob("*") if path.is_file() and path.parent.name != "bin"]
        holding = [path.name for path in kept if SCORING.encode() in path.read_bytes()]
        # Copilot's search index is the one place that we cannot keep it out of.
        self.assertEqual([name for name in holding if not name.startswith("session-store.db")], [])

        machine.take_commands_run()
        machine.variables["PT_DAILY_CALL_CAP"] = "3"
        second = machine.session(host, "Go on.", shell("frob twice"), resume=True, linger=1)
        self.assertIn(REPLY, second.sent(), "the judge's session was resumed in place of the user's")
        self.assertNotIn(SCORING, second.sent())
        self.assertIn("Sweep it up.", second.sent())
        self.assertIn(concrete, second.results[-1])
        self.assertEqual(machine.take_commands_run(), [])

    def test_claude(self) -> None:
        self.assert_judges_and_compiles("claude")

    def test_copilot(self) -> None:
        self.assert_judges_and_compiles("copilot")

    def test_codex(self) -> None:
        self.assert_judges_and_compiles("codex")

    def test_copilot_without_a_login_says_so_in_the_dashboard(self) -> None:
        machine = self.in_full_mode(VAGUE)
        machine.session("copilot", "Add the endpoint.", say(REPLY), linger=LINGER)
        (error,) = machine.data("dashboard")["errors"]
        self.assertRegex(error["message"], r"(?i)`copilot` failed.*auth")
