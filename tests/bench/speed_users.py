"""The throw-away users of the speed benchmark: what they have stored, and the hook calls of one turn."""

from __future__ import annotations

import json
import re
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.append(str(TESTS / "eval"))

from sandbox import STOP_CHAIN, Sandbox, Session

SHELL_CHECK = "shell check"
# Among the rules, one asks for Spanish and one for these tests, and an ordinary turn keeps them all.
REPLY, TEST_COMMAND = "El cambio ya está hecho, y las pruebas pasan.", "mix test"
SYNTAX_CHECK = """checks: {syntax: {language: typescript, forbid: $A!}}
examples: {block: {write: {path: a.ts, content: f(a!)}}, allow: {write: {path: a.ts, content: f(a)}}}"""
FUNCTION = """/** The price of an order, after its discount. */
export function NAME(order: Order, rate: number): number {
  const items = order.items.filter((item) => item.count > 0);
  if (items.length === 0) {
    throw new Error(`order ${order.id} is empty`);
  }
  const sum = items.reduce((all, item) => all + item.price * item.count, 0);
  return Math.round(sum * (1 - rate));
}

"""
SOURCE_FILE = "src/sum.ts"
SEGMENT_BYTES = 1 << 20
TOOL_OUTPUT = json.dumps({"type": "tool_result", "content": "a line of a build's output\n" * 100}) + "\n"
# How Codex records an exit code, and Copilot a reply.
TRANSCRIPT_END = [
    {"type": "event_msg", "payload": {"item": {"type": "CommandExecution", "id": "call_last", "exit_code": 0}}},
    {"type": "assistant.message", "data": {"content": REPLY, "toolRequests": []}},
]


@dataclass
class Call:
    name: str
    argv: list[str]
    payload: str
    is_denied: bool = False


class User:
    def __init__(self, name: str, box: Sandbox, rules: int) -> None:
        self.name, self.box, self.is_long = name, box, False
        self.store, self.transcript = box.home / ".tellonce", box.home / "transcript.jsonl"
        self.earlier_in_session: dict[str, bytes] = {}
        self.write_transcript(0)
        self.learn(rules)
        box.put(SOURCE_FILE, "export const total = 3;\n")
        self.play(Session(box))

    def learn(self, rules: int) -> None:
        """Forty varied rules, then bans of programs. Those are copies of one file, half of them global."""
        for line in (TESTS / "eval/scenarios.jsonl").read_text(encoding="utf-8").splitlines()[:40]:
            Session(self.box).begin(json.loads(line)["say"])
        Session(self.box).begin("Never run `tool0x`.")
        first = next(it for it in self.store.glob("projects/*/memory/*tool0x*.md"))
        text, folders = first.read_text(), [first.parent, self.store / "memory"]
        folders[1].mkdir(exist_ok=True)
        for n in range(1, rules - len(self.box.rules()) + 1):
            copy = re.sub(r"(?m)^(atomic_id: .*-)\d+$", rf"\g<1>{n + 100}", text.replace("tool0x", f"tool{n}x"))
            copy = re.sub(r"(?m)^uid: .*$", f"uid: {uuid.uuid4().hex}", copy)
            (folders[n % 2] / first.name.replace("tool0x", f"tool{n}x")).write_text(copy)
        if len(self.box.rules()) != rules:
            raise RuntimeError(f"{len(self.box.rules())} rules were stored, not {rules}")

    def play(self, session: Session) -> None:
        for call in self.calls(session):
            self.box.run(*call.argv, stdin=call.payload)

    def write_transcript(self, size: int) -> None:
        with self.transcript.open("w") as transcript:
            for _ in range(size // len(TOOL_OUTPUT) + 1):
                transcript.write(TOOL_OUTPUT)
            transcript.writelines(json.dumps(entry) + "\n" for entry in TRANSCRIPT_END)

    def lengthen_sessions(self, transcript_bytes: int) -> None:
        """From now on each session has a long transcript, and our own records of a thousand earlier turns."""
        self.is_long = True
        self.write_transcript(transcript_bytes)
        session = Session(self.box)
        self.play(session)
        for ending in ["trail", "journal"]:
            one_turn = (self.store / f"cache/sessions/{session.id}.{ending}").read_bytes()
            self.earlier_in_session[ending] = one_turn.replace(b'"turn":1,', b'"turn":0,') * 1000

    def lengthen_logs(self, lines: int) -> None:
        """Repeats what each log holds, in segments of the size at which logs rotate."""
        self.is_long = True
        logs = [it for it in self.store.glob("projects/*/obs_log/*.jsonl") if it.with_suffix(".jsonl.lock").exists()]
        for log in logs:
            sample = log.read_bytes()
            segment = sample * (SEGMENT_BYTES // len(sample) + 1)
            for number in range(1, lines // len(logs) // segment.count(b"\n") + 2):
                log.with_suffix(f".{number:06}.jsonl").write_bytes(segment)
        if sum(it.read_bytes().count(b"\n") for it in self.store.glob("projects/*/obs_log/*.jsonl")) < lines:
            raise RuntimeError("the logs are too short")

    def turn(self) -> list[Call]:
        session = Session(self.box)
        for ending, content in self.earlier_in_session.items():
            (self.store / f"cache/sessions/{session.id}.{ending}").write_bytes(content)
        return self.calls(session)

    def correction(self) -> Call:
        payload = Session(self.box).payload("UserPromptSubmit", prompt=f"Never run `job{uuid.uuid4().hex[:8]}x`.")
        return Call("correction", [str(self.box.bin / "observe-prompt"), "--host", "claude"], payload)

    def syntax_edit(self, has_old_match: bool) -> Call | None:
        """An edit that a syntax check lets through, once it has stopped another. `None` for a build with no such check."""
        try:
            self.box.run("tellonce", "rule", "add", "No non-null assertions", "--fingerprint", "-", stdin=SYNTAX_CHECK)
        except RuntimeError:
            return None
        functions = "".join(FUNCTION.replace("NAME", f"total{n}") for n in range(50))
        self.box.put("lib/orders.ts", functions + ("run(first!);\n" if has_old_match else "run(first);\n"))
        session = Session(self.box)
        edits = [{"edit": {"path": "lib/orders.ts", "old": "run(", "new": new}} for new in ["run(a!, ", "start("]]
        bad, good = map(session.tool_call, edits)
        if not session.refuses(bad) or session.refuses(good):
            raise RuntimeError("wrong verdict on syntax")
        argv = [str(self.box.bin / "deterministic-block"), "--host", "claude"]
        return Call("syntax", argv, session.payload("PreToolUse", **good))

    def calls(self, session: Session) -> list[Call]:
        """A short session on Claude Code, then the calls in which the other hosts' transcripts are read."""

        def call(name: str, binary: str, payload: str, host: str = "claude", is_denied: bool = False) -> Call:
            return Call(name, [str(self.box.bin / binary), "--host", host], payload, is_denied)

        session.transcript = self.transcript
        allowed = session.tool_call({"shell": "cd api && ls -la src | head -20 && git status --short"})
        denied = session.tool_call({"shell": "cd api && tool0x --all"})
        write = session.tool_call({"write": {"path": SOURCE_FILE, "content": "const total = 1 + 2;\n" * 200}})
        tests = session.tool_call({"shell": TEST_COMMAND})
        read = allowed | {"tool_name": "Read", "tool_input": {"file_path": SOURCE_FILE}}
        prompt = session.payload("UserPromptSubmit", prompt="Add paging to the orders page.")
        stop = session.payload("Stop", stop_hook_active=False, last_assistant_message=REPLY)
        on_codex = session.payload("PostToolUse", **allowed | {"tool_use_id": "call_last"}, tool_response="")
        on_copilot = session.payload("Stop", stop_hook_active=False, timestamp="2026-01-01T00:00:00Z")
        return [
            call("session start", "session-start-inject", session.payload("SessionStart", source="startup")),
            call("prompt", "observe-prompt", prompt),
            call(SHELL_CHECK, "deterministic-block", session.payload("PreToolUse", **allowed)),
            call("after a shell call", "observe-tool", session.payload("PostToolUse", **allowed, tool_response={})),
            call("denial", "deterministic-block", session.payload("PreToolUse", **denied), is_denied=True),
            call("check of a 200-line write", "deterministic-block", session.payload("PreToolUse", **write)),
            call("a read that no rule is about", "deterministic-block", session.payload("PreToolUse", **read)),
            call("after a write", "observe-tool", session.payload("PostToolUse", **write, tool_response={})),
            call("after a test run", "observe-tool", session.payload("PostToolUse", **tests, tool_response={})),
            *(call(f"Stop: {binary}", binary, stop) for binary in [*STOP_CHAIN, "shadow-judge", "record-session"]),
            call("Codex, after a shell call", "observe-tool", on_codex, "codex"),
            call("Copilot, Stop: record-session", "record-session", on_copilot, "copilot"),
        ]
