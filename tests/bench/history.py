#!/usr/bin/env python3
"""Peak memory of `tellonce import history` as the transcripts grow. See docs/benchmarks.md.

Usage: history.py PATH/TO/tellonce [MEGABYTES]...

The transcripts are the hosts' recorded ones, repeated, with tool output between the turns. Each turn has a message of
the noticing corpus, and one in three a rule that is said only once, so that the tally has to drop some.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
PLACES = {
    "claude": ".claude/projects/shop/a.jsonl",
    "copilot": ".copilot/session-state/a/events.jsonl",
    "codex": ".codex/sessions/2026/12/25/rollout-a.jsonl",
}
TOOL_OUTPUT = json.dumps({"type": "tool_result", "content": "a line of a build's output\n" * 600}) + "\n"


def write_transcripts(home: Path, project: Path, megabytes: int) -> None:
    corpus = (TESTS / "eval/detect.jsonl").read_text(encoding="utf-8").splitlines()
    messages = [json.loads(line)["text"] for line in corpus]
    turn = 0
    for host, place in PLACES.items():
        recorded = (TESTS / "hosts/payloads" / host / "transcript.jsonl").read_text(encoding="utf-8")
        recorded = recorded.replace("/home/user/project", str(project))
        (home / place).parent.mkdir(parents=True)
        with (home / place).open("wb") as transcript:
            while transcript.tell() < megabytes * 1_000_000 / len(PLACES):
                turn += 1
                moment = time.strftime("%Y-%m-%dT%H:%M", time.gmtime(1_700_000_000 + 60 * turn))
                first = f"Never run `job{turn}`." if turn % 3 == 0 else "Please add a.py"
                text = recorded.replace("2026-12-25T04:04", moment).replace("Please add a.py", first)
                text = text.replace("No, always add type hints.", json.dumps(messages[turn % len(messages)])[1:-1])
                transcript.write((text + TOOL_OUTPUT).encode())


def measure(binary: Path, megabytes: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        home, project, peak = Path(folder), Path(folder) / "shop", Path(folder) / "peak"
        project.mkdir()
        write_transcripts(home, project, megabytes)
        # A process of its own, so that the peak is this run's alone.
        probe = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[2:], check=True);"
            "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
            "open(sys.argv[1], 'w').write(f'{used.ru_maxrss / 1024:.0f} MB, {used.ru_utime + used.ru_stime:.1f} s CPU')"
        )
        command = [sys.executable, "-c", probe, str(peak), str(binary), "import", "history", "--json"]
        ran = subprocess.run(command, cwd=project, env={"HOME": str(home)}, capture_output=True, check=True)
        report = json.loads(ran.stdout)
        found = report["found"]
        return (
            f"{found['bytes'] / 1e6:.0f} MB, {found['messages']} messages, {report['added']} rules, "
            f"{found['dropped']} dropped: peak {peak.read_text()}"
        )


if __name__ == "__main__":
    for size in sys.argv[2:] or ["100", "1000"]:
        print(measure(Path(sys.argv[1]).resolve(), int(size)), flush=True)
