"""The README and the chisel pages show real commands with their real output."""

import os
import re

from chisel_stories import ChiselTest, web_story
from harness import FIXTURES, ROOT, SYSDRILL


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


class Pages(ChiselTest):
    def test_each_command_prints_what_is_shown(self):
        (self.scratch / "test").symlink_to(ROOT / "test")
        environment = {"TZ": "UTC", "PATH": f"{SYSDRILL.parent}{os.pathsep}{os.environ['PATH']}"}
        examples = blocks("README.md", "console") + blocks("docs/cookbook.md", "console")
        self.assertGreater(len(examples), 10)
        for example in examples:
            command, *shown = example.splitlines()
            with self.subTest(command):
                result = self.command("bash", "-o", "pipefail", "-c", command.removeprefix("$ "), cwd=self.scratch,
                                      env=environment)
                self.assertEqual((result.status, result.stderr), (0, ""))
                self.assertEqual([line.rstrip() for line in result.stdout.splitlines()], shown)

    def test_the_example_chisel_works(self):
        source, = blocks("docs/writing-chisels.md", "lua")
        self.assertEqual(self.output(web_story(), "-c", self.chisel(source, "misses")), "web /srv/missing\n")

    def test_the_chisel_shown_to_contributors_works(self):
        source, = blocks("docs/CONTRIBUTING.md", "lua")
        result = self.sysdrill("-r", FIXTURES / "servers-0.1.scap.zst", "-c", self.chisel(source), cwd=self.scratch)
        self.assertRegex(result.stdout, r"(?m)^3\.63M +www-data$")
