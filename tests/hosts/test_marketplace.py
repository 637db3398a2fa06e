"""The hosts take the plugin from the repository, with their own commands."""

import shutil

from distribution import repository
from machine import CHECKOUT, HOSTS, Machine, built_binaries, our_tool, shell
from story import CORRECTION, REMINDER, Story

ADVICE = "Run install.sh"
# The hosts refuse a file: URL, so git is told to read this one from a folder.
URL = "https://127.0.0.1/tellonce.git"


class Marketplace(Story):
    def with_plugin(self, source: str) -> Machine:
        machine = self.machine()
        rewrite = f'[url "{repository().as_uri()}"]\ninsteadOf = {URL}\n'
        (machine.home / ".gitconfig").write_text(rewrite, encoding="utf-8")
        for host in HOSTS:
            machine.host_command(host, "plugin", "marketplace", "add", source)
            machine.host_command(host, "plugin", "add" if host == "codex" else "install", "tellonce@tellonce-rs")
        return machine

    def test_claude_finds_no_fault_in_the_manifests(self) -> None:
        for folder in (CHECKOUT, CHECKOUT / "hooks"):
            said = Machine(self).host_command("claude", "plugin", "validate", str(folder))
            self.assertIn("Validation passed\n", said)

    def test_without_binaries_it_says_what_to_do_and_stops_nothing(self) -> None:
        machine = self.with_plugin(URL)
        for host in HOSTS:
            with self.subTest(host=host):
                session = machine.session(host, CORRECTION, shell("uv sync"))
                self.assertEqual(machine.take_commands_run(), ["uv sync"])
                self.assertEqual((len(session.requests), session.sent(-1).count(ADVICE)), (2, 1))
                self.assertRegex(session.sent(), r"standing preferences as rules|tellonce/SKILL\.md")
        self.assertFalse(machine.store.exists())

    def test_with_binaries_on_path_it_enforces_until_an_install_takes_over(self) -> None:
        machine = self.with_plugin(str(repository()))
        machine.path = [shutil.copytree(built_binaries(), machine.root / "bin", ignore=all_but_programs)]
        machine.run(machine.path[0] / "pt-mode", "enforce")
        machine.session("copilot", CORRECTION)
        for host in HOSTS:
            with self.subTest(host=host):
                session = self.try_pip_then_uv(machine, host)
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
                self.assertNotIn(ADVICE, session.sent())
                self.assertIn(CORRECTION, machine.session(host, "Go on.", our_tool(host, "list_rules")).results[0])

        self.assertEqual(machine.run(machine.path[0] / "tellonce", "install").count("is switched off"), 3)
        # Were the plugin still on, it would now call this in the hook's place.
        machine.stand_in("sh", first='case $1 in */run) ;; *) exec /bin/sh "$@" ;; esac')
        for host in HOSTS:
            with self.subTest(host=host, installed=True):
                self.assertEqual(self.try_pip_then_uv(machine, host).sent().count(REMINDER), 1)
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])


def all_but_programs(_folder: str, names: list[str]) -> list[str]:
    programs = {"tellonce", *(source.stem for source in (CHECKOUT / "bins").glob("*.rs"))}
    return [name for name in names if name not in programs]
