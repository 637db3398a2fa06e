"""Each way of getting tellonce without a checkout gives an installation that passes the story."""

import os
import shutil
from pathlib import Path

import distribution
from distribution import run
from machine import HOSTS, SLOW_HOSTS, Machine, built_binaries, meanwhile, our_tool
from story import CORRECTION, PIP, UV, Story


class Distribution(Story):
    def assert_works(self, machine: Machine, told_in: str) -> None:
        machine.trust_codex_hooks()
        self.assertEqual(machine.doctor()["problems"], [])
        self.tell(machine, told_in)
        self.assert_enforced_everywhere(machine)

    def test_cargo_install_from_git(self) -> None:
        machine = self.machine()
        machine.run(distribution.from_git() / "tellonce", "install", "--mode", "enforce")
        self.assert_works(machine, "claude")

    def test_the_packaged_crates(self) -> None:
        machine = self.machine()
        machine.run(distribution.from_crates() / "tellonce", "install", "--mode", "enforce")
        self.assert_works(machine, "copilot")

    def test_the_packages_carry_their_licence_and_no_tests(self) -> None:
        self.assertEqual(set(distribution.crates()), {"tellonce", "tellonce-cli", "tellonce-core"})
        for crate in distribution.crates().values():
            for path in crate.rglob("*"):
                self.assertNotRegex(str(path.relative_to(crate)), r"\btests\b|^fuzz/|\.jsonl$")
            self.assertIn("MIT", (crate / "LICENSE").read_text(encoding="utf-8"))

    def test_a_release_archive_with_no_rust(self) -> None:
        machine, archive = self.machine(), distribution.archive()
        run("sha256sum", "--check", f"{archive.name}.sha256", cwd=archive.parent)
        run("tar", "-xzf", archive, cwd=machine.home)
        unpacked = machine.home / archive.name.removesuffix(".tar.gz")
        self.assertRegex(unpacked.name, r"^tellonce-\d+\.\d+\.\d+-\w+-unknown-linux-\w+$")
        layout = {"install.sh", "install.ps1", "bin", "share", "README.md", "CHANGELOG.md", "LICENSE"}
        self.assertEqual(set(os.listdir(unpacked)), layout)
        for name in ("man/man1/tellonce.1", "zsh/site-functions/_tellonce", "bash-completion/completions/tellonce"):
            self.assertIn("doctor", (unpacked / "share" / name).read_text(encoding="utf-8"))
        notices = (unpacked / "share/doc/tellonce/THIRD-PARTY.txt").read_text(encoding="utf-8")
        self.assertRegex(notices, r"== brush-parser v[\d.]+: MIT\n.*\n\n-+ LICENSE\n\nMIT License")
        # The rig's PATH has no Rust, unless the system's packages put one there.
        for program in ("cargo", "rustc"):
            machine.stand_in(program, last="exit 127")
        machine.run(unpacked / "install.sh", "--mode", "enforce")
        self.assertEqual(machine.take_commands_run(), [])
        shutil.rmtree(unpacked)
        self.assert_works(machine, "codex")

    def test_an_upgrade_in_mid_session_breaks_nothing_and_keeps_codex_trust(self) -> None:
        earlier = os.environ.get("TELLONCE_EARLIER_BIN_DIR")
        old, new = Path(earlier) if earlier else distribution.from_git(), built_binaries()
        upgrade = meanwhile(new / "tellonce", "install", *(f"--host={each}" for each in HOSTS + SLOW_HOSTS))
        for host in HOSTS:
            with self.subTest(host=host):
                # A machine for each, as the earlier build cannot open a database that this one has migrated.
                machine = self.machine()
                machine.install("--mode", "enforce", binaries=old)
                machine.trust_codex_hooks()
                self.tell(machine, "codex")
                hook = machine.store / "bin/deterministic-block"
                before = hook.read_bytes()
                session = machine.session(host, "Add httpx.", PIP, UV, upgrade, PIP, UV, our_tool(host, "list_rules"))
                self.assertTrue(hook.read_bytes() != before, "the two builds are the same")
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"] * 2)
                self.assertIn("tool-pref-001", session.results[2])
                self.assertIn(CORRECTION, session.results[4], "the MCP server of before the upgrade has stopped")
                self.assertEqual(len(session.requests), 6)
                self.try_pip_then_uv(machine, "codex")
                self.assertEqual(machine.take_commands_run(), ["uv pip install httpx"])
                # A hook that the earlier build did not have waits for its own review.
                self.assertLessEqual({problem["code"] for problem in machine.doctor()["problems"]}, {"untrusted"})
                machine.trust_codex_hooks()
                self.assertEqual(machine.doctor()["problems"], [])
