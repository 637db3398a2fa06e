"""Reads and other servers' tools are stopped in each real host."""

import json
import sys
import unittest

from machine import HERE, HOSTS, Machine, shell, take_lines

DENIAL = r"(?s)tellonce:.*\b[a-z]+-[a-z]+-\d{3}\b"
FINGERPRINT = {
    "checks": [{"tool": {"forbid": "post_message"}}, {"path": {"forbid": "vendor/"}}],
    "examples": {"block": {"tool": {"name": "mcp__team__post_message"}}, "allow": "ls"},
}


def tool(name, **arguments):
    return {"tool": {"name": name, "input": arguments}}


def of_server(host, name, **arguments):
    if host == "codex":
        return {"tool": {"namespace": "mcp__team", "name": name, "input": arguments}}
    return tool(f"team-{name}" if host == "copilot" else f"mcp__team__{name}", **arguments)


def reads(host, path):
    return {
        "claude": [tool("Read", file_path=path)],
        "copilot": [tool("view", path=path), tool("grep", pattern="=", paths=path, output_mode="content")],
        "codex": [shell(f"sed -n 1,9p {path}")],
    }[host]


class OtherTools(unittest.TestCase):
    def enforcing(self):
        machine = Machine(self)
        machine.install("--mode", "enforce")
        return machine

    def test_a_forbidden_file_is_not_read(self):
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                (machine.project / ".env").write_text("COLOUR=teal\n", encoding="utf-8")
                (machine.project / "notes.txt").write_text("SHAPE=round\n", encoding="utf-8")
                stopped, passing = (reads(host, str(machine.project / name)) for name in (".env", "notes.txt"))
                session = machine.session(host, "Never read .env", *stopped, *passing)
                for result in session.results[: len(stopped)]:
                    self.assertRegex(result, DENIAL)
                for result in session.results[len(stopped) :]:
                    self.assertIn("SHAPE=round", result)
                self.assertNotIn("COLOUR=teal", session.sent(-1))

    def test_a_forbidden_call_does_not_reach_its_server(self):
        for host in HOSTS:
            with self.subTest(host=host):
                machine = self.enforcing()
                log, fingerprint = machine.root / "calls", machine.root / "fingerprint.json"
                fingerprint.write_text(json.dumps(FINGERPRINT), encoding="utf-8")
                machine.data("tellonce", "rule", "add", "Never post or vendor", "--fingerprint", str(fingerprint))
                scope = ["--scope", "user"] if host == "claude" else []
                server = [sys.executable, str(HERE / "other-server"), str(log)]
                machine.host_command(host, "mcp", "add", *scope, "team", "--", *server)
                machine.approve("claude", "--allowedTools=mcp__team")
                session = machine.session(
                    host,
                    "Tell the team.",
                    of_server(host, "post_message", text="hi"),
                    of_server(host, "write_file", path=str(machine.project / "vendor/a.go"), content="x"),
                    of_server(host, "list_channels"),
                )
                self.assertRegex(session.results[0], DENIAL)
                self.assertRegex(session.results[1], DENIAL)
                self.assertEqual(take_lines(log), ["list_channels"])
