"""The page of `dashboard --html`, in a real browser."""

import json
import unittest
from pathlib import Path

import sample_user
from browser import DESKTOP, PHONE, Browser
from sandbox import Session

VIEWS = ("overview", "rules", "notes", "sessions", "graph")
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1><!--<script> {{data}} {{nonce}} &amp;"
UV = "tool-pref-001"


class PageTest(unittest.TestCase):
    """Subclasses fill a store. Whatever a test does, the page must not complain or ask for anything."""

    @classmethod
    def fill(cls, box: sample_user.Sandbox) -> None:
        pass

    @classmethod
    def setUpClass(cls) -> None:
        box = cls.enterClassContext(sample_user.new_user())
        cls.fill(box)
        cls.page, cls.status = sample_user.write_page(box), json.loads(box.run("dashboard", "--json"))
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.browser.open(self.page)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual([url for url in self.browser.requests() if url != "data:,"], [self.page.as_uri()])

    def assert_shows(self, fragment: str, *texts: str) -> None:
        self.browser.go(fragment)
        for text in texts:
            self.assertIn(text, self.browser.text())

    def assert_fits_a_phone(self, *fragments: str) -> None:
        self.browser.open(self.page, PHONE)
        for fragment in (*VIEWS, *fragments):
            self.browser.go(fragment)
            self.assertEqual(self.browser.value("document.documentElement.scrollWidth"), PHONE[0], fragment)


class Empty(PageTest):
    def test_each_view_says_what_will_fill_it(self) -> None:
        self.assert_shows("overview", "tellonce install", "No rule was broken")
        for view in VIEWS[1:]:
            self.assert_shows(view, f"No {view} yet")
        self.assert_shows("no-such-view/%", "tellonce install")

    def test_the_policy_refuses_a_request_and_a_foreign_script(self) -> None:
        refusal = """new Promise((done) => {
            addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective), { once: true });
            try { %s } catch {}
        })"""
        self.assertEqual(self.browser.value(refusal % "fetch('data:,x').catch(() => {})"), "connect-src")
        self.assertIn("trusted-types", self.browser.value(refusal % "document.body.innerHTML = '<script></script>'"))
        self.browser.open(self.page)


class Month(PageTest):
    fill = staticmethod(sample_user.play)

    def test_the_chart_holds_every_violation_and_each_rule_has_a_row(self) -> None:
        totals = self.browser.value("[...document.querySelectorAll('figcaption b')].map((b) => +b.innerText)")
        self.assertEqual(totals[:2], [self.status["blocks"] + self.status["asks"], self.status["would_block"]])
        self.assertGreater(min(totals[:2]), 5)
        self.assertEqual(self.browser.count(".by-rule li"), len(sample_user.SLIPS))

    def test_a_rule_tells_its_story(self) -> None:
        self.browser.go(f"rules/{UV}")
        for part in ("use uv, not pip", "forbid:", "You said it again", "Saved", "Blocked", "pip install httpx"):
            self.assertIn(part, self.browser.text("details[open]"))
        self.browser.go("rules")
        self.assertEqual(self.browser.count("details"), self.status["rules"])

    def test_sessions_and_the_graph(self) -> None:
        self.assert_shows("sessions", "Receipts are sent after payment", "tax on foreign orders")
        self.assert_shows("graph/shop%2Fcart.py", "Imported by 4 files", "Imports 3 files", "tests/test_cart.py")

    def test_the_keyboard_alone_searches_notes_opens_a_rule_and_reads_the_chart(self) -> None:
        self.browser.press("3", "/", *"CITEXT 16")
        self.assertEqual(self.browser.text(".found"), "1 note")
        self.assertIn("contrib image", self.browser.text())
        self.browser.open(self.page)
        self.browser.press("2", "/", *"pnpm", "Tab", "Tab", "Tab", "Enter")
        self.assertIn("npm install zod", self.browser.text("details[open]"))
        self.browser.press("Tab", "ArrowLeft")
        self.assertIn("Mar 30", self.browser.text(".readout"))

    def test_the_theme_follows_the_system_until_it_is_switched(self) -> None:
        def is_dark() -> bool:
            return self.browser.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 60")

        self.assertFalse(is_dark())
        self.browser.open(self.page, DESKTOP, "dark")
        self.assertTrue(is_dark())
        self.browser.press(*["Tab"] * (len(VIEWS) + 1), "Enter")
        self.assertFalse(is_dark())

    def test_a_phone_needs_no_scrolling_sideways(self) -> None:
        self.assert_fits_a_phone(f"rules/{UV}")


class FiveThousandRules(PageTest):
    @classmethod
    def fill(cls, box: sample_user.Sandbox) -> None:
        paths = json.loads(box.run("tellonce", "paths", "--json"))
        rules, logs = Path(paths["project_memory"]), Path(paths["obs_log"])
        for folder in (rules, logs):
            folder.mkdir(parents=True, exist_ok=True)
        with (logs / "compliance_log.jsonl").open("w") as log:
            for n in range(5000):
                check = f"{{checks: [{{command: {{forbid: t{n}x}}}}], examples: {{block: t{n}x, allow: ls}}}}"
                head = f"atomic_id: tool-pref-{n}\ndescription: never run t{n}x\nfingerprint: {check}"
                (rules / f"{n}.md").write_text(f"---\n{head}\n---\n")
                finding = {"rule": f"tool-pref-{n}", "verdict": "block", "violation": f"it runs `t{n}x`"}
                print(json.dumps({"timestamp": sample_user.TODAY.isoformat(), "findings": [finding]}), file=log)

    def test_few_are_drawn_and_any_can_be_found(self) -> None:
        self.assert_shows("overview", "5,000 ready to enforce", "4,992 left")
        self.assert_shows("rules", "5,000 rules")
        self.assertEqual(self.browser.count("details"), 50)
        self.browser.value("document.querySelector('.more').click()")
        self.assertEqual(self.browser.count("details"), 100)
        self.browser.press("/", *"t4321x")
        self.assertEqual(self.browser.text(".found"), "1 rule")
        self.browser.go("rules/tool-pref-12")
        self.assertIn("it runs t12x", self.browser.text("details[open]"))
        self.assert_fits_a_phone()


class Markup(PageTest):
    path = "<script>window.ran=1</script>/\"><img src=x>.py"

    @classmethod
    def fill(cls, box: sample_user.Sandbox) -> None:
        box.run("tellonce", "rule", "add", f"keep {MARKUP} " + "w" * 200, "--reason", MARKUP, "--unsure")
        box.tell("use uv, not pip")
        box.put(cls.path, "x = 1\n")
        # A path, as no free value is logged.
        Session(box).stopped_at({"shell": f"pip install '{cls.path}'"})
        box.run("tellonce", "memory", "save", MARKUP, "--code", MARKUP, "--affects", cls.path)
        box.run("tellonce", "graph", "--update")
        cls.rule = next(rule["atomic_id"] for rule in box.rules() if "keep" in rule["description"])

    def test_it_is_shown_as_text(self) -> None:
        shown = {"overview": "<script>", f"rules/{self.rule}": MARKUP, f"rules/{UV}": "</script>", "notes": MARKUP}
        for fragment, text in (shown | {"graph": self.path}).items():
            self.assert_shows(fragment, text)
            self.assertEqual((self.browser.count("script"), self.browser.count("img")), (2, 0))
        self.assertIsNone(self.browser.value("window.ran"))

    def test_a_long_word_does_not_widen_a_phone(self) -> None:
        self.assert_fits_a_phone(f"rules/{self.rule}")


class Truth(PageTest):
    """What the page says is what happened, as it was typed."""

    @classmethod
    def fill(cls, box: sample_user.Sandbox) -> None:
        def add(*words: str) -> str:
            return json.loads(box.run("tellonce", "rule", "add", *words, "--json"))["rule"]["atomic_id"]

        def broke(line: str) -> None:
            Session(box).stopped_at({"shell": line})

        box.run("pt-mode", "enforce")
        cls.tests, cls.arabic = add("Never put tests in __tests__ folders"), add("اكتب الرسائل بالعربية مع `git` دائما.")
        box.tell("use uv, not pip")
        broke("pip install httpx")
        box.tell("use pip, not uv")
        cls.tar, cls.zip = add("Never run `tar`"), add("Never run `zip`")
        broke("tar --list")
        broke("zip --help")
        box.run("tellonce", "rule", "forget", cls.tar)
        check = {"checks": {"command": {"forbid": "zip", "except": "zip -v"}}, "examples": {"block": "zip a", "allow": "zip -v"}}
        box.run("tellonce", "rule", "add", "--id", cls.zip, "--fingerprint", "-", stdin=json.dumps(check))
        box.tell("Never run `zip`")
        paths = json.loads(box.run("tellonce", "paths", "--json"))
        body = "Review so:\n\n- first\n  - inner\n- second\n"
        Path(paths["project_memory"], "mine.md").write_text(f"---\natomic_id: mine-1\ndescription: La migración\n---\n{body}")
        line = {"timestamp": sample_user.TODAY.isoformat(), "times": 1259, "findings": [{"rule": cls.zip, "verdict": "block", "violation": ""}]}
        with Path(paths["obs_log"], "compliance_log.jsonl").open("a") as log:
            print(json.dumps(line), file=log)
        box.put("CLAUDE.md", "- Never run `make deploy`.\n")
        box.run("tellonce", "import", "--apply")
        box.run("tellonce", "memory", "save", "Set it so:\njobs:\n    test: true")
        for n in range(649):
            box.put(f"p{n}/m.py", "x = 1\n")
        box.put("base.py", "x = 1\n")
        box.run("tellonce", "graph", "--update")
        box.put("late.py", "import base\n")
        box.run("tellonce", "install", "--host", "claude", "--no-model")

    def test_the_address_names_the_rule_that_is_open(self) -> None:
        self.browser.go(f"rules/{UV}")
        self.browser.value("document.querySelector('input').select()")
        self.browser.press(*"folders")
        self.assertEqual(self.browser.value("location.hash"), "#rules")
        for expected in (f"#rules/{self.tests}", "#rules"):
            self.browser.value("document.querySelector('summary').click()")
            self.browser.settle()
            self.assertEqual(self.browser.value("location.hash"), expected)

    def test_an_address_of_nothing_says_so_and_opens_nothing_else(self) -> None:
        for fragment in ("rules/tool-pref-00", "rules/%", "graph/gone.py"):
            self.assert_shows(fragment, f"This page has no {fragment.split('/')[1]}")
            self.assertEqual(self.browser.count("details[open]"), 0)
            self.assertNotIn("Imported by", self.browser.text())

    def test_words_keep_their_marks_their_indentation_and_their_direction(self) -> None:
        for rule, words in ((self.tests, "in __tests__ folders"), ("mine-1", "- first\n  - inner\n- second")):
            self.browser.go(f"rules/{rule}")
            self.assertIn(words, self.browser.text("blockquote"))
        self.assert_shows("notes", "jobs:\n    test: true")
        self.browser.go(f"rules/{self.arabic}")
        for part in (".clamp", "blockquote"):
            self.assertEqual(self.browser.value(f"getComputedStyle(document.querySelector('{part}')).direction"), "rtl")

    def test_a_large_number_stays_on_one_line(self) -> None:
        lines = """(() => {
            const range = document.createRange();
            range.selectNodeContents([...document.querySelectorAll("main li b")].find((b) => b.innerText === "1,260"));
            return range.getClientRects().length;
        })()"""
        for size in (DESKTOP, PHONE):
            self.browser.open(self.page, size)
            for view in ("overview", "rules"):
                self.browser.go(view)
                self.assertEqual(self.browser.value(lines), 1)

    def test_checks_that_wait_and_what_was_said_twice_are_on_the_overview(self) -> None:
        self.assert_shows("overview", "A check to accept: Never run make deploy", "Had to say it twice")
        self.assertIn("accept", self.status["next_step"]["command"])
        self.assertRegex(self.browser.text(".tiles"), rf"twice\s+{self.status['said_again']} time")
        self.assertGreater(self.status["said_again"], 0)

    def test_the_search_finds_a_stopped_command_a_retired_rule_and_an_accent(self) -> None:
        for query, found in (("httpx", "use uv, not pip"), ("tar", "Never run tar"), ("migracion", "La migración")):
            self.browser.open(self.page)
            self.browser.press("2", "/", *query)
            self.assertIn(found, self.browser.text(".list"))

    def test_what_became_of_a_rule_is_in_the_ranking_and_in_its_history(self) -> None:
        self.assert_shows("overview", "superseded", "forgotten", "has an exception")
        for rule, event in ((UV, "Replaced by tool-pref-002"), (self.tar, "Forgotten"), (self.zip, "Given an exception")):
            self.browser.go(f"rules/{rule}")
            self.assertEqual(self.browser.text("details[open] .list").count(event), 1, event)

    def test_a_rule_has_its_writer_and_its_trend_also_as_json(self) -> None:
        self.browser.go(f"rules/{self.zip}")
        self.assertRegex(self.browser.text("details[open]"), r"(?s)Written by\s+you.*1,260 this week, up from 0")
        stories = {rule["id"]: rule for rule in self.status["each_rule"]}
        self.assertEqual([stories[rule]["check_by"] for rule in (self.zip, "tool-pref-002", "mine-1")], ["user", "compiler", None])
        self.assertEqual(stories[self.zip]["trend"], {"week": 1260, "week_before": 0, "change": 1260, "ever": 1260})
        self.assertEqual(stories[self.tests]["words"], "Never put tests in __tests__ folders")

    def test_the_graph_is_current_and_its_search_is_on_the_first_screen(self) -> None:
        self.assert_shows("graph/base.py", "Imported by 1 file", "late.py")
        self.browser.go("graph")
        self.assertLess(self.browser.value("document.querySelector('input').getBoundingClientRect().top + scrollY"), 200)


class LargeGraph(PageTest):
    @classmethod
    def fill(cls, box: sample_user.Sandbox) -> None:
        for n in range(5010):
            box.put(f"m{n}.py", "import zone\n")
        box.put("zone.py", "x = 1\n")
        box.run("tellonce", "graph", "--update")
        box.put("late.py", "import zone\n")

    def test_the_page_says_what_it_left_out_and_that_files_have_changed(self) -> None:
        self.assert_shows("graph/zone.py", "5,000 most imported of 5,011 files", "Files have changed", "Imported by 5,010 files")
