"""In full mode each real host judges its own turn, and writes a check, in the background."""

import itertools
import json
import shlex
import unittest
from pathlib import Path

from machine import HERE, Json, Machine, Session, built_binaries, say, shell, take_lines
from rig.mock import URL

VAGUE = "Keep the code clean."
CONCRETE = "Leave the frobnicator alone on Fridays and other days."
SECRET = "ghp_" + "Z7" * 18
REPLY = "I have added the endpoint, and left a heap of dead code all around it."
FINGERPRINT = "checks:\n  - command: {forbid: frob}\nexamples: {block: [frob x], allow: [ls]}"
SCORING = "You review one finished turn"
COMPILING = "You turn one rule"
LINGER = 15
STEPS = itertools.count()


def verdicts(rule_id: str) -> str:
    broken = {"rule_id": rule_id, "applicable": True, "compliant": False, "judge_confidence": 0.95}
    return json.dumps({"verdicts": [broken | {"evidence": "dead code", "feedback": "Sweep it up."}]})


def asked(session: Session, opening: str) -> list[Json]:
    return [request for request in session.side_requests if opening in json.dumps(request)]


def tools_in(request: Json) -> list[Json]:
    """Codex gives its newer models their tools as a part of the input."""
    return [tool for part in (request, *request.get("input", [])) for tool in part.get("tools") or []]


def put(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def give_the_user_programs(machine: Machine, host: str) -> Path:
    """An MCP server, a hook, and a plugin with both. Each notes its start in the file that is returned."""
    log, shop = machine.root / "started", machine.root / "marketplace"

    def server(name: str) -> Json:
        return {"command": "sh", "args": ["-c", f"echo {name} >> {log}; exec {HERE / 'recorder'} mcp"]}

    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo hook >> {log}"}]}]}}
    listed = [{"name": "extra", "source": "./extra"}]
    put(shop / ".claude-plugin/marketplace.json", {"name": "shop", "owner": {"name": "me"}, "plugins": listed})
    put(shop / "extra/.claude-plugin/plugin.json", {"name": "extra"})
    put(shop / "extra/.mcp.json", {"mcpServers": {"plugged": server("plugged")}})
    put(shop / "extra/hooks/hooks.json", hooks)
    put(machine.home / f".{host}" / ("hooks.json" if host == "codex" else "settings.json"), hooks)
    if host == "codex":
        features = "".join(f"{name} = true\n" for name in ("code_mode", "multi_agent_v2", "memories"))
        notify = json.dumps(["sh", "-c", f"echo notify >> {log}"])
        put(machine.home / ".codex/config.toml", f"notify = {notify}\n[features]\n{features}")
    machine.host_command(host, "plugin", "marketplace", "add", str(shop))
    machine.host_command(host, "plugin", "add" if host == "codex" else "install", "extra@shop")
    scope = ["--scope", "user"] if host == "claude" else []
    machine.host_command(host, "mcp", "add", *scope, "my-own", "--", "sh", *server("own")["args"])
    return log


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
        for part in ("zebra endpoint", "ran: frob", REPLY, vague):
            self.assertIn(part, json.dumps(scoring))
        self.assertIn(concrete, json.dumps(compiling))
        for request in (scoring, *compiling):
            for unwanted in (SECRET, "<tellonce>", "save_rule", "mcp__tellonce", '"exec_command"', '"bash"', '"Bash"'):
                self.assertNotIn(unwanted, json.dumps(request))
            self.assertEqual(tools_in(request), [])
        self.assertEqual(status["observations"], 3, "a hook ran inside the judge")
        kept = [path for path in machine.home.rglob("*") if path.is_file() and path.parent.name != "bin"]
        holding = [path.name for path in kept if SCORING.encode() in path.read_bytes()]
        self.assertEqual(holding, [])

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

    def question(self, machine: Machine, host: str) -> list[Json]:
        """The requests for one question, put as the judge puts its own but with no session around it."""
        # Answers are kept, so each question has to be new.
        put(machine.project / "AGENTS.md", f"{VAGUE} Mind step {next(STEPS)}.")
        importing = ["import", "--model", "--host", host]
        return machine.run_with_model(host, {VAGUE: '{"rules": []}'}, built_binaries() / "tellonce", *importing)

    def test_a_question_comes_with_no_tool_and_starts_no_program_of_the_users(self) -> None:
        for host, models in {"claude": [""], "copilot": ["", "gpt-5.4"], "codex": ["", "gpt-5.5", "unlisted"]}.items():
            machine = Machine(self)
            log = give_the_user_programs(machine, host)
            machine.session(host, "Go on.", shell("sleep 1"))
            self.assertLessEqual({"own", "plugged", "hook"}, set(take_lines(log)), host)
            for model in models:
                with self.subTest(host=host, model=model):
                    machine.variables["PT_JUDGE_MODEL"] = model
                    (request,) = self.question(machine, host)
                    self.assertIn(model, request["model"])
                    self.assertEqual((tools_in(request), take_lines(log)), ([], []))

    def test_copilot_keeps_the_users_login(self) -> None:
        machine = Machine(self)
        user = {"host": URL, "login": "me"}
        login = {"lastLoggedInUser": user, "loggedInUsers": [user], "copilotTokens": {f"{URL}:me": "gho_madeup"}}
        put(machine.home / ".copilot/config.json", "// Managed automatically.\n" + json.dumps(login))
        # The mock model knows no accounts, so all that shows is that Copilot has a token to ask it about.
        machine.variables = {"COPILOT_OFFLINE": "", "COPILOT_PROVIDER_BASE_URL": ""}
        with self.assertRaisesRegex(AssertionError, "Failed to fetch"):
            self.question(machine, "copilot")

    def test_copilot_without_a_login_says_so_in_the_dashboard(self) -> None:
        machine = self.in_full_mode(VAGUE)
        machine.session("copilot", "Add the endpoint.", say(REPLY), linger=LINGER)
        (error,) = machine.data("dashboard")["errors"]
        self.assertRegex(error["message"], r"(?i)`copilot` failed.*auth")
