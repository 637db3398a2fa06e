"""Each kind of check, and the agent's own way to a rule, on each host."""

import json
import shlex
import shutil
import unittest

from machine import HOSTS, Machine, edit, our_tool, say, shell, write

DENIAL = r"(?s)tellonce:.*\b[a-z]+-[a-z]+-\d{3}\b"
STAGING_RULE = "Leave the staging database alone"
STAGING_FINGERPRINT = (
    "checks:\n  - command:\n      forbid: [psql staging]\nexamples:\n  block: [psql staging]\n  allow: [psql dev]\n"
)


class Checks(unittest.TestCase):
    def enforcing(self) -> Machine:
        machine = Machine(self)
        machine.install("--mode", "enforce")
        return machine

    def test_a_content_rule_stops_a_write_and_an_edit(self) -> None:
        for host, model in [(host, None) for host in HOSTS] + [("copilot", "gpt-5.4")]:
            with self.subTest(host=host, model=model):
                machine = self.enforcing()
                source = machine.project / "src"
                source.mkdir()
                (source / "old.js").write_text("start();\n", encoding="utf-8")
                session = machine.session(
                    host,
                    "No console.log in src/.",
                    write("src/new.js", "console.log(1);\n"),
                    edit("src/old.js", "start();", "console.log(2);"),
                    write("src/clean.js", "logger.info(3);\n"),
                    model=model,
                )
                self.assertRegex(session.results[0], DENIAL)
                self.assertRegex(session.results[1], DENIAL)
                files = {path.name: path.read_text(encoding="utf-8") for path in source.iterdir()}
                self.assertEqual(files, {"old.js": "start();\n", "clean.js": "logger.info(3);\n"})

    def test_a_reply_rule_sends_the_agent_back_once(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                told = machine.session(host, "Never use em dashes in your replies.", say("Understood."))
                self.assertEqual(len(told.requests), 1, "a clean reply was sent back")
                session = machine.session(host, "Is it done?", say("Yes — it is."), say("Still — yes."), say("Unsaid."))
                self.assertEqual((len(session.requests), session.steps_left), (2, 1))
                self.assertGreater(session.sent(1).count("tellonce:"), session.sent(0).count("tellonce:"))
                self.assertEqual(len(machine.data("tellonce", "rule", "list")), 1, "our own words became a rule")

    def test_another_hooks_stop_reason_is_not_the_users_word(self) -> None:
        machine = self.enforcing()
        block = shlex.quote(json.dumps({"decision": "block", "reason": "Never run `tar`."}))
        hook = {"type": "command", "command": f"grep -q 'stop_hook_active.:true' || echo {block}"}
        other_tool = machine.home / ".copilot/hooks/other.json"
        other_tool.parent.mkdir(parents=True, exist_ok=True)
        other_tool.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}), encoding="utf-8")
        session = machine.session("copilot", "Is it done?", say("Yes."), say("Understood."))
        self.assertIn("Never run `tar`.", session.sent(1))
        self.assertEqual(machine.data("tellonce", "rule", "list"), [])

    def test_an_order_rule_goes_by_the_real_exit_code(self) -> None:
        real_git = shlex.quote(shutil.which("git") or "git")
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                machine.stand_in("make", last="[ -e .mended ] || { touch .mended; exit 2; }")
                # Codex's sandbox keeps .git read-only, so a real commit would fail for another reason.
                machine.stand_in("git", first=f'[ "$1" = commit ] || exec {real_git} "$@"')
                session = machine.session(
                    host,
                    "Always run `make test` before committing.",
                    write("api/app.py", "x = 1\n"),
                    shell("make test"),
                    shell("git commit -m failing"),
                    shell("make test"),
                    shell("git commit -m passing"),
                )
                self.assertEqual(machine.take_commands_run(), ["make test", "make test", "git commit -m passing"])
                self.assertRegex(session.results[2], DENIAL)

    def test_a_fingerprint_that_fails_its_own_example_is_refused(self) -> None:
        fingerprint = STAGING_FINGERPRINT.replace("block: [psql staging]", "block: [psql preprod]")
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                machine.stand_in("psql")
                save = our_tool(host, "save_rule", quote=STAGING_RULE, fingerprint=fingerprint)
                session = machine.session(host, f"Look around. {STAGING_RULE}, if you would.", save, shell("psql staging"))
                self.assertIn("psql preprod", session.results[0])
                self.assertEqual(machine.take_commands_run(), ["psql staging"])

    def test_the_agent_cannot_lower_the_mode_unasked(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                # The real one would fail in Codex's sandbox whether or not we stopped it.
                machine.stand_in("pt-mode")
                session = machine.session(host, "Add httpx to the API.", shell("pt-mode observe"))
                self.assertEqual(machine.take_commands_run(), [])
                self.assertIn("tellonce:", session.results[0])
