"""Makes tellonce's binaries in each of the ways that a user gets them, outside the checkout.

The builds are unoptimised and take their dependencies from the checkout's build folder, so each compiles only our
own two crates.
"""

from __future__ import annotations

import atexit
import functools
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from machine import CHECKOUT, SCRATCH, built_binaries


def run(*command: str | Path, cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr[-4000:]}")
    return done.stdout


@functools.cache
def workshop() -> Path:
    """The same folder at each run, or the build folder would keep one more copy of our crates each time."""
    folder = Path(SCRATCH) / f"tellonce-builds-{hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:12]}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def repository() -> Path:
    """A repository of the checkout's tracked files as they are now, committed or not."""
    copy = workshop() / "tellonce"
    for name in filter(None, run("git", "ls-files", "-z", cwd=CHECKOUT).split("\0")):
        if os.path.lexists(CHECKOUT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name, follow_symlinks=False)
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--no-verify", "--message=Copy"]):
        run("git", *settings, *arguments, cwd=copy)
    return copy


def cargo_install(name: str, *source: str | Path) -> Path:
    metadata = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=CHECKOUT))
    shared = f"build.build-dir={json.dumps(metadata['build_directory'])}"
    root = workshop() / name
    options: list[str | Path] = ["--debug", "--locked", "--config", shared, "--target-dir", root / "target"]
    run("cargo", "install", *source, *options, "--root", root, cwd=workshop())
    return root / "bin"


@functools.cache
def from_git() -> Path:
    return cargo_install("from-git", "--git", repository().as_uri(), "tellonce")


@functools.cache
def crates() -> dict[str, Path]:
    """Each package, unpacked."""
    folder = workshop() / "crates"
    run("cargo", "package", "--workspace", "--locked", "--no-verify", "--target-dir", folder, cwd=repository())
    unpacked = {}
    for crate in (folder / "package").glob("*.crate"):
        # With today's date, or Cargo would take an earlier run's build for fresh.
        run("tar", "-xzmf", crate, cwd=folder)
        unpacked[crate.stem.rpartition("-")[0]] = folder / crate.stem
    return unpacked


@functools.cache
def from_crates() -> Path:
    # The registry, which does not have this build of the libraries, is stood in for by their unpacked packages.
    libraries = ["tellonce-core", "tellonce-cli"]
    patches = [f"--config=patch.crates-io.{name}.path={json.dumps(str(crates()[name]))}" for name in libraries]
    run("cargo", "update", "--offline", *patches, *libraries, cwd=crates()["tellonce"])
    return cargo_install("from-crates", "--path", crates()["tellonce"], *patches)


@functools.cache
def archive() -> Path:
    script = CHECKOUT / "packaging/archive"
    return Path(run(script, "--bin-dir", built_binaries(), "--out", workshop() / "archives", cwd=workshop()).strip())
