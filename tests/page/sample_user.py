"""A month of work on a small shop, played through the real hooks."""

from __future__ import annotations

import os
import random
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "eval"))

from sandbox import Sandbox, Session

TODAY = datetime(2026, 3, 31, 15, 20, tzinfo=UTC)
ENFORCED_SINCE = 17
# By days before today.
SAID = {
    29: ["use uv, not pip", "Never push to main."],
    27: ["Always run the tests before you commit."],
    24: ["Never use `git push --force`.", "From now on, explain a trade-off before you pick a library."],
    20: ["Never edit files in migrations/."],
    18: ["use uv, not pip"],
    9: ["以后不要用 npm，用 pnpm"],
    4: ["From now on, explain a trade-off before you pick a library."],
}
# A call that breaks a rule, the day from which the agent tries it, and how often on a working day.
SLIPS = [
    ("pip install httpx", 29, 1.5),
    ("git commit -am 'Round the totals'", 27, 1.0),
    ("git push origin main", 29, 0.4),
    ("git push --force origin work", 24, 0.35),
    ("sed -i s/int/bigint/ migrations/0007_orders.sql", 20, 0.3),
    ("npm install zod", 9, 0.9),
]
REPLIES = {
    8: "Checkout now takes discount codes. Each step of the form has a test.",
    5: "Carts survive a restart. We decided to keep carts in Redis rather than Postgres, because they expire by themselves.",
    1: "Receipts are sent after payment. The tax line is still missing for orders from abroad.",
}
NOTES = [
    ["Store money as integer cents.", "--type", "convention", "--importance", "high", "--affects", "shop/money.py",
     "--rationale", "Floats lost a cent on split payments."],
    ["The seed script needs the contrib image of Postgres.", "--type", "bugfix_pattern", "--tags", "postgres,ci",
     "--error", "extension citext is missing", "--solution", "Use `postgres:16` in compose.yaml."],
]
IMPORTS = {
    "shop/money": "", "shop/db": "", "shop/catalog": "money db", "shop/cart": "money catalog db",
    "shop/tax": "money", "shop/checkout": "cart tax money db", "shop/receipts": "checkout money",
    "api/carts": "cart", "api/orders": "checkout receipts", "api/products": "catalog", "jobs/expire": "cart db",
    "tests/test_money": "money", "tests/test_cart": "cart", "tests/test_checkout": "checkout",
}


def new_user(mode: str = "observe") -> Sandbox:
    if "TELLONCE_BIN_DIR" not in os.environ:
        raise RuntimeError("set TELLONCE_BIN_DIR to the folder that holds the built binaries")
    box = Sandbox(Path(os.environ["TELLONCE_BIN_DIR"]), mode)
    box.env |= {"TZ": "UTC", "TELLONCE_NOW": TODAY.isoformat()}
    subprocess.run(["git", "remote", "add", "origin", "https://example.com/shop"], cwd=box.project, check=True)
    return box


def write_page(box: Sandbox) -> Path:
    page = box.root / "page.html"
    box.run("dashboard", "--html", str(page))
    return page


def play(box: Sandbox) -> None:
    dice = random.Random(7)
    for back in range(29, -1, -1):
        day = TODAY - timedelta(days=back, minutes=dice.randrange(300))
        box.env["TELLONCE_NOW"] = day.isoformat()
        if back == ENFORCED_SINCE:
            box.run("pt-mode", "enforce")
        for message in SAID.get(back, []):
            Session(box).hook("observe-prompt", "UserPromptSubmit", prompt=message)
        effort = (0.25 if day.weekday() >= 5 else 1) * (0.6 + back / 25)
        for line, since, rate in SLIPS:
            for _ in range(round(dice.uniform(0, 2) * rate * effort) if back <= since else 0):
                session = Session(box)
                session.begin()
                session.stopped_at({"shell": line})
        if back in REPLIES:
            work(box, REPLIES[back])
    box.env["TELLONCE_NOW"] = TODAY.isoformat()
    box.run("tellonce", "rule", "add", "--unsure", "Keep each pull request to one subject")
    for note in NOTES:
        box.run("tellonce", "memory", "save", *note)
    for module, imports in IMPORTS.items():
        lines = [f"import shop.{name}\n" for name in imports.split()]
        box.put(f"{module}.py", "".join(lines) + f"\n\ndef {Path(module).name}():\n    pass\n")
    box.run("tellonce", "graph", "--update")


def work(box: Sandbox, reply: str) -> None:
    session = Session(box)
    session.begin()
    session.stopped_at({"write": {"path": "PLAN.md", "content": "- [x] checkout\n- [ ] tax on foreign orders\n"}})
    session.stopped_at({"shell": "uv run pytest"})
    session.hook("record-session", "Stop", last_assistant_message=reply, prompt_id=uuid.uuid4().hex)
