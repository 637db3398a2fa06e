"""Recall by meaning, with the real model. The installer fetches it, unless TELLONCE_MODEL_DIR has it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

EVAL = Path(__file__).resolve().parents[1] / "eval"
sys.path.append(str(EVAL))

from sandbox import Sandbox, Session

BIN = Path(os.environ["TELLONCE_BIN_DIR"]).resolve()
ZIP = "Postal codes were parsed as numbers and lost their leading zeros. They are strings everywhere now."
BY_MEANING = "Boston ZIPs are showing up with just four digits"
OTHERS = [
    "Webhook deliveries are retried eight times.",
    "Los cupones de estudiante caducaban un día antes porque la fecha se comparaba sin la hora.",
    "La búsqueda no encontraba las ciudades al escribirlas sin tildes.",
    "并发扣减库存导致超卖，原因是先查后改。",
]


def setUpModule():
    global MODEL
    home = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    env = {key: value for key, value in os.environ.items() if key != "TELLONCE_HOME" and "_HOME" not in key}
    env |= {"HOME": str(home), "PATH": os.defpath}
    said = subprocess.run([BIN / "tellonce", "install", "--host", "qwen"], env=env, capture_output=True, text=True, check=True)
    MODEL = home / ".tellonce/model"
    assert "finds notes by their meaning is in" in said.stdout, said


class Meaning(unittest.TestCase):
    def setUp(self):
        self.box = self.enterContext(Sandbox(BIN))
        self.box.env.pop("TELLONCE_MODEL_DIR", None)
        self.model = Path(shutil.copytree(MODEL, self.box.home / ".tellonce/model"))

    def save(self):
        for text in (ZIP, *OTHERS):
            self.box.run("tellonce", "memory", "save", text)

    def found(self, query):
        return [note["content"] for note in json.loads(self.box.run("tellonce", "memory", "search", query, "--json"))]

    def eventually(self, ask):
        """For what is made in the background."""
        for _ in range(300):
            if answer := ask():
                return answer
            time.sleep(0.1)
        self.fail("it never came")

    def with_spy(self):
        """Returns the file that grows when the model is started."""
        self.box.bin = self.box.root / "bin"
        self.box.bin.mkdir()
        for name in ("tellonce", "observe-prompt", "session-start-inject", "deterministic-block", "observe-tool"):
            shutil.copy(BIN / name, self.box.bin)
        log, spy = self.box.root / "started", self.box.bin / "tellonce-embed"
        spy.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{BIN}/tellonce-embed" "$@"\n')
        spy.chmod(0o755)
        return log

    def test_a_note_is_found_and_sent_with_no_word_in_common(self):
        self.save()
        self.assertEqual(self.found(BY_MEANING)[0], ZIP)
        self.assertIn(ZIP, Session(self.box).say(BY_MEANING))
        for prompt in ("Carry on with the task.", "Make the footer grey", "Añade una sección de preguntas a la página"):
            self.assertEqual(Session(self.box).say(prompt), "")
        self.box.run("tellonce", "memory", "retire", "1")
        self.assertNotIn(ZIP, self.found(BY_MEANING))

    def test_an_automatic_note_gets_its_vector_in_the_background(self):
        reply = f"The root cause was a cast: {ZIP} That fixed it."
        Session(self.box).hook("record-session", "Stop", last_assistant_message=reply)
        self.eventually(lambda: "leading zeros" in Session(self.box).say(BY_MEANING))

    def test_other_languages_and_a_damaged_or_missing_model_go_by_words(self):
        self.save()
        queries = ["el cupón de estudiante aparece caducado", "库存被扣成负数了", "retried webhook"]
        with_model = [self.found(query)[:1] for query in queries]
        self.assertEqual(with_model, [[OTHERS[1]], [OTHERS[3]], [OTHERS[0]]])
        with next(self.model.rglob("*.onnx")).open("r+b") as weights:
            weights.seek(5_000_000)
            weights.write(b"\x01" * 1000)
        for remedy in ("is damaged", "`tellonce install` fetches it"):
            self.assertNotIn(ZIP, Session(self.box).say(BY_MEANING))
            self.assertEqual([self.found(query)[:1] for query in queries], with_model)
            doctor = subprocess.run([BIN / "tellonce", "doctor"], env=self.box.env, capture_output=True, text=True, check=False)
            self.assertIn(remedy, doctor.stdout)
            shutil.rmtree(self.model, ignore_errors=True)

    def test_a_reminder_that_the_session_has_not_seen_is_brought_up_by_its_meaning(self):
        for rule in ("Dates are stored in UTC", "Prefer short functions", "Write plain commit titles"):
            self.box.run("tellonce", "rule", "add", rule)

        def asked():
            return Session(self.box).say("The meeting is off by an hour for people in the Berlin timezone")

        self.assertNotIn("short functions", self.eventually(lambda: "UTC" in (told := asked()) and told))

    def test_the_model_is_not_loaded_for_nothing_nor_for_a_verdict(self):
        log, session = self.with_spy(), Session(self.box)
        session.begin("use uv, not pip")
        Session(self.box).begin(BY_MEANING)
        self.assertFalse(log.exists())
        self.save()
        log.unlink()
        self.assertEqual([session.stopped_at({"shell": line}) for line in ("pip list", "ls")], [True, False])
        self.assertFalse(log.exists())
        session.say(BY_MEANING)
        self.assertEqual(log.read_text(), "\n")

    def test_a_model_that_hangs_costs_only_the_meaning(self):
        self.save()
        self.with_spy()
        (self.box.bin / "tellonce-embed").write_text("#!/bin/sh\nexec sleep 20\n")
        self.assertIn(OTHERS[0], Session(self.box).say("How often are webhook deliveries retried?"))
