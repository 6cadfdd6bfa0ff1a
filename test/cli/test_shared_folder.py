"""A test that is not marked for it cannot reach other people's files, even where they exist."""

import os

from harness import ROOT, SHARED, HostTest, shared


class Unmarked(HostTest):
    def test_each_way_there_fails(self):
        ways = {"the harness": lambda: self.shared("rules"),
                "a file": (SHARED / "rules/falco_rules.yaml").read_text,
                "a detour": (ROOT / "test/../../shared/rules/falco_rules.yaml").read_text,
                "a listing": lambda: os.listdir(SHARED),
                "an argument": lambda: self.sysdrill("-r", SHARED / "captures/any.scap"),
                "a script": lambda: self.command("sh", "-c", "ls ../shared/captures", cwd=ROOT),
                "a working directory": lambda: self.command("ls", cwd=SHARED)}
        for name, way in ways.items():
            with self.subTest(name), self.assertRaisesRegex(AssertionError, "marked @reads_shared"):
                way()

    def test_a_c_test_sees_the_checkout_and_nothing_beside_it(self):
        with shared.view_of_checkout(with_shared=False) as view:
            self.assertTrue((view / "test/fixtures").is_dir())
            self.assertEqual(os.listdir(view / ".."), [view.name])
