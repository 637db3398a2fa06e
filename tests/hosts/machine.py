"""A user's machine in miniature: a throw-away HOME and a project, reached only through `drive`."""

from __future__ import annotations

import atexit
import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
HOSTS = ("claude", "copilot", "codex")
# A run of these takes several times as long, so they have tests of their own.
SLOW_HOSTS = ("gemini", "qwen", "opencode")
# Codex's sandbox may write anywhere in /tmp, which would hide a store that it cannot reach.
SCRATCH = "/var/tmp"
# What a user would grant on screen.
APPROVALS: dict[str, list[str]] = {
    "claude": ["--allowedTools=mcp__plugin_tellonce_tellonce"],
    "copilot": [],
    "codex": ["--dangerously-bypass-hook-trust"],
    **{host: [] for host in SLOW_HOSTS},
}
# Unattended, these two would offer no shell, and the mock knows the agent's requests by that tool.
SHELL_ALONE = {host: ["--allowed-tools=run_shell_command"] for host in ("gemini", "qwen")}


def folder_from(variable: str, content: str) -> Path:
    value = os.environ.get(variable)
    if not value or not Path(value).is_dir():
        raise RuntimeError(f"set {variable} to the folder that holds {content}")
    return Path(value).resolve()


def built_binaries() -> Path:
    return folder_from("TELLONCE_BIN_DIR", "the built binaries")


@functools.cache
def shared_cache() -> str:
    """Copilot unpacks itself into each new cache folder, which takes seconds."""
    folder = tempfile.mkdtemp(prefix="host-cache-", dir=SCRATCH)
    atexit.register(shutil.rmtree, folder)
    return folder


def shell(command: str) -> Json:
    return {"shell": command}


def write(path: str, content: str) -> Json:
    return {"write": {"path": path, "content": content}}


def edit(path: str, old: str, new: str) -> Json:
    return {"edit": {"path": path, "old": old, "new": new}}


def say(text: str) -> Json:
    return {"say": text}


def meanwhile(program: Path, *arguments: str) -> Json:
    """What the user runs in another terminal while the host waits for the model."""
    return {"meanwhile": [str(program), *arguments]}


def our_tool(host: str, name: str, **arguments: object) -> Json:
    """A call to tellonce's MCP server, which each host spells in its own way."""
    spellings: dict[str, Json] = {
        "claude": {"name": f"mcp__plugin_tellonce_tellonce__{name}"},
        "copilot": {"name": f"tellonce-{name}"},
        "codex": {"namespace": "mcp__tellonce", "name": name},
        "gemini": {"name": f"mcp_tellonce_{name}"},
        "qwen": {"name": f"mcp__tellonce__{name}"},
        "opencode": {"name": f"tellonce_{name}"},
    }
    return {"tool": spellings[host] | {"input": arguments}}


@dataclass(frozen=True)
class Session:
    """One run of a host, as the model saw it."""

    requests: list[Json]
    results: list[str]  # one for each tool call
    steps_left: int
    side_requests: list[Json]  # from outside the agent's loop

    def sent(self, request: int = 0) -> str:
        return json.dumps(self.requests[request], ensure_ascii=False)


class Machine:
    def __init__(self, test: unittest.TestCase, home: str = "Test User") -> None:
        self.root = Path(tempfile.mkdtemp(prefix="host-test-", dir=SCRATCH))
        test.addCleanup(shutil.rmtree, self.root)
        self.home = self.root / home
        self.store = self.home / ".tellonce"
        self.project = self.root / "shop"
        self.etc = self.root / "etc"  # laid over /etc once it exists
        self.variables: dict[str, str] = {}
        self.path: list[Path] = []  # more folders for PATH
        self._approvals = dict(APPROVALS)
        self._stand_ins = self.root / "stand-ins"
        # In the project, the one place where every sandbox lets a command write.
        self._command_log = self.project / ".ran"
        for folder in (self.home, self.project / "api", self._stand_ins):
            folder.mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet", self.project], check=True, env={"PATH": os.environ["PATH"]})

    def install(self, *options: str, binaries: Path | None = None) -> str:
        return self.run(CHECKOUT / "install.sh", "--bin-dir", str(binaries or built_binaries()), *options)

    def run(self, program: Path, *arguments: str) -> str:
        return str(self._drive("claude", "--program", str(program), "--", *arguments)["stdout"])

    def run_with_model(self, host: str, answers: dict[str, str], program: Path, *arguments: str) -> list[Json]:
        """Runs a program that puts its own questions to a host's CLI, and returns the requests."""
        script = self._script("Nobody types this.", (), answers)
        result = self._drive(host, "--steps", str(script), "--program", str(program), "--", *arguments)
        return [request["body"] for request in result["requests"]]

    def _script(self, prompt: str, steps: tuple[Json, ...], answers: dict[str, str]) -> Path:
        sides = [{"when": when, "say": text} for when, text in answers.items()]
        script = self.root / "steps.json"
        script.write_text(json.dumps({"prompt": prompt, "steps": steps, "side_replies": sides}), encoding="utf-8")
        return script

    def data(self, command: str, *arguments: str) -> Any:
        """What an installed command prints with --json."""
        return json.loads(self.run(self.home / ".local/bin" / command, *arguments, "--json"))

    def doctor(self, *options: str) -> Json:
        """The report of `tellonce doctor`, whose exit code must agree with it."""
        program = str(self.home / ".local/bin/tellonce")
        result = self._drive("claude", "--program", program, "--", "doctor", "--json", *options, may_fail=True)
        report: Json = json.loads(result["stdout"])
        if result["exit_code"] != int(not report["healthy"]) or result["stderr"]:
            raise AssertionError(f"doctor ended with {result['exit_code']}: {result['stderr']}{report}")
        return report

    def trust_codex_hooks(self) -> None:
        """From here on, Codex runs only what has been trusted."""
        self.run(HERE / "trust-codex-hooks")
        self._approvals["codex"] = []

    def approve(self, host: str, option: str) -> None:
        self._approvals[host] = [*self._approvals[host], option]

    def host_command(self, host: str, *arguments: str) -> str:
        result = self._drive(host, "--", *arguments)
        return str(result["stdout"] + result["stderr"])

    def session(
        self,
        host: str,
        prompt: str,
        *steps: Json,
        model: str | None = None,
        answers: dict[str, str] | None = None,
        resume: bool = False,
        linger: float = 0,
        approve: bool = True,
    ) -> Session:
        """`answers` are for the requests that hold their keys; `linger` is the seconds left to background work.

        Without `approve` the host has its default permissions, and refuses whatever it would have asked about.
        """
        script = self._script(prompt, steps, answers or {})
        options = [f"--linger={linger}", *(["--model", model] if model else []), *(["--resume"] if resume else [])]
        options += ["--", *self._approvals[host]] if approve else ["--no-approve", "--", *SHELL_ALONE.get(host, [])]
        result = self._drive(host, "--steps", str(script), *options)
        return Session(
            requests=[request["body"] for request in result["requests"] if request["kind"] == "main"],
            results=[call["result"] or "" for call in result["tool_calls"]],
            steps_left=result["steps_left"],
            side_requests=[request["body"] for request in result["requests"] if request["kind"] == "side"],
        )

    def stand_in(self, program: str, first: str = "", last: str = "") -> None:
        """Put a harmless `program` on PATH that notes each call, between two pieces of shell."""
        path = self._stand_ins / program
        note = f'echo "{program} $*" >> {shlex.quote(str(self._command_log))}'
        path.write_text(f"#!/bin/sh\n{first}\n{note}\n{last}\n", encoding="utf-8")
        path.chmod(0o755)

    def take_commands_run(self) -> list[str]:
        """The calls that reached a stand-in since this was last asked."""
        return take_lines(self._command_log)

    def _drive(self, host: str, *arguments: str, may_fail: bool = False) -> Json:
        hosts_dir = folder_from("TELLONCE_HOSTS_DIR", "the hosts (see install-hosts)")
        variables = {"XDG_CACHE_HOME": shared_cache()} | self.variables
        command = [sys.executable, str(HERE / "drive"), "--host", host, "--hosts-dir", str(hosts_dir)]
        command += ["--home", str(self.home), "--project", str(self.project)]
        command += [f"--path={folder}" for folder in (self._stand_ins, *self.path, self.home / ".local/bin")]
        command += [f"--env={key}={value}" for key, value in variables.items()]
        command += [f"--etc={self.etc}"] if self.etc.exists() else []
        done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
        result: Json = json.loads(done.stdout or "{}")
        if done.returncode != 0 and not (may_fail and result):
            output = done.stderr + result.get("stderr", "") + result.get("stdout", "")[-2000:]
            output += "".join(ran["stderr"] for ran in result.get("meanwhile", []))
            raise AssertionError(f"{result.get('command', host)} failed:\n{output}")
        return result


def take_lines(log: Path) -> list[str]:
    if not log.exists():
        return []
    lines = log.read_text(encoding="utf-8").splitlines()
    log.unlink()
    return lines
