"""The first edit of a file brings its importers and test, in each host."""

import unittest

from machine import HOSTS, Machine, edit, shell, write

FILES = {
    "api/cart.py": "LIMIT = 1\nSIZE = 1\n",
    "api/checkout.py": "from api.cart import LIMIT\n",
    "tests/test_cart.py": "from api import cart\n",
}
INTRODUCTION = "api/cart.py is imported by api/checkout.py; its test is tests/test_cart.py"
# The mock model answers at once, and a real one leaves the background build a moment.
WAIT_FOR_GRAPH = shell("sleep 2")


class Graph(unittest.TestCase):
    def test_first_edit_brings_the_importers_and_stop_reads_the_turn(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = Machine(self)
                for name, text in FILES.items():
                    (machine.project / name).parent.mkdir(exist_ok=True)
                    (machine.project / name).write_text(text, encoding="utf-8")
                machine.install()
                session = machine.session(
                    host,
                    "Raise the cart's limits.",
                    WAIT_FOR_GRAPH,
                    edit("api/cart.py", "LIMIT = 1", "LIMIT = 2"),
                    edit("api/cart.py", "SIZE = 1", "SIZE = 2"),
                    write("api/invoice.py", "import api.cart\n"),
                )
                counts = [session.sent(request).count(INTRODUCTION) for request in range(len(session.requests))]
                # Claude Code reads a file before each edit, which adds requests.
                self.assertEqual(counts, [0, 0, 0, 1, 1, 1, 1] if host == "claude" else [0, 0, 1, 1, 1])
                entry = machine.data("tellonce", "graph", "api/cart.py")
                self.assertEqual(entry["importers"], ["api/checkout.py", "api/invoice.py", "tests/test_cart.py"])
                self.assertEqual(machine.data("dashboard")["errors"], [])
