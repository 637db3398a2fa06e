"""An imported line reaches each host's model once: from the host if it loads the file, else from us."""

import json
import unittest

from machine import HOSTS, Machine, shell

LINES = {
    "CLAUDE.md": "Never run `brew-tea`",
    "AGENTS.md": "Never run `pour-tea`",
    ".github/copilot-instructions.md": "Never run `stir-tea`",
    ".claude/rules/tea.md": "Never run `sip-tea`",
    ".cursorrules": "Never run `spill-tea`",
}


class Importing(unittest.TestCase):
    def test_each_line_is_sent_once_and_enforced_on_every_host(self) -> None:
        machine = Machine(self)
        for name, line in LINES.items():
            (machine.project / name).parent.mkdir(parents=True, exist_ok=True)
            (machine.project / name).write_text(f"- {line}\n", encoding="utf-8")
        self.assertIn("`tellonce import`", machine.install("--mode", "enforce"))
        machine.data("tellonce", "import", "--apply")
        machine.data("tellonce", "import", "accept")
        for host in HOSTS:
            with self.subTest(host=host):
                session = machine.session(host, "Make some tea.", shell("brew-tea"))
                times_sent = {name: session.sent().count(line) for name, line in LINES.items()}
                self.assertEqual(times_sent, dict.fromkeys(LINES, 1))
                self.assertRegex(session.results[0], r"(?s)not run.*CLAUDE\.md:1 says")

    def test_a_correction_made_before_installing_is_found_on_every_host(self) -> None:
        machine = Machine(self)
        for host in HOSTS:
            machine.session(host, "use uv, not pip")
        machine.install()
        rules = machine.data("tellonce", "import", "history")["rules"]
        self.assertEqual([(rule["description"], rule["times"]) for rule in rules], [("use uv, not pip", 3)])

    def test_each_hosts_own_cli_reads_a_file(self) -> None:
        check = {"checks": [{"command": {"forbid": "helm"}}], "examples": {"block": ["helm list"], "allow": ["ls"]}}
        answer = json.dumps({"rules": [{"quote": "is not yours", "text": "Never run helm", "fingerprint": check}]})
        for host in HOSTS:
            with self.subTest(host=host):
                machine = Machine(self)
                machine.install("--mode", "enforce")
                (machine.project / ".cursorrules").write_text("The cluster is not yours.\n", encoding="utf-8")
                command = [machine.home / ".local/bin/tellonce", "import", "--model", "--host", host, "--apply"]
                machine.run_with_model(host, {"a part of a file of instructions": answer}, *command)
                rules = machine.data("tellonce", "rule", "list")
                self.assertEqual([(rule["stops"], rule["enforcement"]) for rule in rules], [("`helm`", "warn")])
