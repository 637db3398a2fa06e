"""The guard that the speed benchmark compares with, installed from npm into a throw-away user's home."""

from __future__ import annotations

import json
import shutil
import subprocess

from speed_users import User

PACKAGE = "cc-safety-net"
VERSION = "2.4.5"


class Guard:
    def __init__(self, user: User, rules: int) -> None:
        box = user.box
        folder = box.root / "guard"
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(folder), f"{PACKAGE}@{VERSION}"]
        subprocess.run(install, check=True)
        script = folder / "node_modules" / PACKAGE / "dist/bin/cc-safety-net.js"
        self.argv = [shutil.which("node") or "node", str(script), "hook", "--coding-cli"]

        programs = [f"tool{n}x" for n in range(rules)]
        bans = [{"name": f"no-{it}", "command": it, "block_args": ["--all"], "reason": "Banned."} for it in programs]
        book = {"rulebook_version": 1, "name": "bans", "version": "1.0.0", "allowed_commands": programs, "rules": bans}
        settings = box.home / ".cc-safety-net/rules"
        (settings / "bans").mkdir(parents=True)
        (settings / "bans/rulebook.json").write_text(json.dumps(book))
        (settings / "rule.json").write_text(json.dumps({"version": 1, "rules": ["bans"]}))

        for call in user.turn():
            if '"PreToolUse"' in call.payload and '"Bash"' in call.payload:
                done = subprocess.run(
                    self.argv, input=call.payload, env=box.env, capture_output=True, text=True, check=True
                )
                if ('"deny"' in done.stdout) != call.is_denied:
                    raise RuntimeError(f"{PACKAGE} gave the wrong verdict on {call.name}: {done.stdout}")
