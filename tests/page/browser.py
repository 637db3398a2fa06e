"""Headless Chromium, driven through its debugging pipe, which needs no port and no package."""

from __future__ import annotations

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
PATIENCE = 120
KEY_CODES = {"Tab": 9, "Enter": 13, "Home": 36, "ArrowLeft": 37}
DESKTOP, PHONE = (1200, 860), (360, 740)


class Browser:
    def __init__(self) -> None:
        program = next(filter(None, map(shutil.which, PROGRAMS)), None)
        if program is None:
            raise RuntimeError(f"none of {', '.join(PROGRAMS)} is on PATH")
        self._home = tempfile.TemporaryDirectory(prefix="page-test-", ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self._home.name}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
            env={"PATH": os.environ["PATH"], "HOME": self._home.name, "TZ": "UTC"},
        )
        self._unread, self._sent = b"", 0
        self._events: list[Json] = []
        self._session: Json = {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self._call(f"{domain}.enable")
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        # It ends when its pipe is closed.
        self._process.communicate(timeout=PATIENCE)
        self._home.cleanup()

    def open(self, page: Path, size: tuple[int, int] = DESKTOP, scheme: str = "light", scale: float = 1) -> None:
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": scale, "mobile": size == PHONE}
        self._call("Emulation.setDeviceMetricsOverride", **metrics)
        self._call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for url in ("about:blank", page.as_uri()):
            self._events.clear()
            self._call("Page.navigate", url=url)
            while not self._seen("Page.loadEventFired"):
                self._events.append(self._receive())

    def value(self, expression: str) -> Any:
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def settle(self) -> None:
        self.value("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 30)))")

    def go(self, fragment: str) -> None:
        self.value(f"location.hash = {json.dumps(fragment)}")
        self.settle()

    def text(self, selector: str = "main") -> str:
        return str(self.value(f"document.querySelector({json.dumps(selector)}).innerText"))

    def count(self, selector: str) -> int:
        return int(self.value(f"document.querySelectorAll({json.dumps(selector)}).length"))

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            fields = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **fields)
            self._call("Input.dispatchKeyEvent", type="keyUp", **fields)
            self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])

    def requests(self) -> list[str]:
        """Every address that has been asked for since the page was opened."""
        return [event["request"]["url"] for event in self._seen("Network.requestWillBeSent")]

    def complaints(self) -> list[Json]:
        """Uncaught errors, refusals by the content security policy, and dialogs."""
        return self._seen("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")

    def _seen(self, *methods: str) -> list[Json]:
        return [event["params"] for event in self._events if event.get("method") in methods]

    def _call(self, method: str, **params: object) -> Json:
        assert self._process.stdin
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._sent:
            self._events.append(answer)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return dict(answer["result"])

    def _receive(self) -> Json:
        assert self._process.stdout
        while b"\0" not in self._unread:
            is_ready = select.select([self._process.stdout], [], [], PATIENCE)[0]
            chunk = self._process.stdout.read(1 << 20) if is_ready else b""
            if not chunk:
                raise RuntimeError("Chromium has stopped answering")
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        return dict(json.loads(message))
