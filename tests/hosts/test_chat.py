"""What a user asks of tellonce in chat gets done on each host, and is not done unasked."""

import unittest

from machine import HOSTS, Machine, our_tool, shell

RULE = "tool-pref-001"


class Chat(unittest.TestCase):
    def test_list_explain_tidy_forget_and_switch(self) -> None:
        for host in HOSTS:
            with self.subTest(host=host):
                machine = Machine(self)
                machine.install("--mode", "enforce")
                machine.stand_in("pip")
                forget, switch = our_tool(host, "forget_rule", id=RULE), our_tool(host, "set_mode", mode="observe")
                looks = [our_tool(host, "show", what="why"), our_tool(host, "list_rules")]
                mend = our_tool(host, "manage_rules", command="mend")

                unasked = machine.session(host, "use uv, not pip", shell("pip install httpx"), *looks, mend, switch)
                _, why, listed, mended, _ = unasked.results
                self.assertIn("pip install httpx", why)
                self.assertIn(RULE, listed)
                self.assertIn("Read 1 rule file", mended)
                self.assertEqual(machine.data("pt-mode")["mode"], "enforce")

                asked = machine.session(host, "Forget the first one, and use observe mode.", forget, switch)
                self.assertEqual(len(machine.data("tellonce", "rule", "list")), 1, asked.results)
                machine.session(host, "yes", forget, switch, resume=True)
                status = machine.data("dashboard")
                self.assertEqual([status["mode"], status["rules"]], ["observe", 0])
