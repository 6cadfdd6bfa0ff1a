"""The chisel pages show real commands with their real output."""

import os
import re

from chisel_stories import ChiselTest, web_story
from harness import ROOT, SYSDRILL


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text())


class Pages(ChiselTest):
    def test_each_command_of_the_cookbook_prints_what_it_shows(self):
        (self.scratch / "test").symlink_to(ROOT / "test")
        environment = {"TZ": "UTC", "PATH": f"{SYSDRILL.parent}{os.pathsep}{os.environ['PATH']}"}
        examples = blocks("cookbook.md", "console")
        self.assertGreater(len(examples), 10)
        for example in examples:
            command, *shown = example.splitlines()
            with self.subTest(command):
                result = self.command("bash", "-o", "pipefail", "-c", command.removeprefix("$ "), cwd=self.scratch,
                                      env=environment)
                self.assertEqual((result.status, result.stderr), (0, ""))
                self.assertEqual([line.rstrip() for line in result.stdout.splitlines()], shown)

    def test_the_example_chisel_works(self):
        source, = blocks("writing-chisels.md", "lua")
        self.assertEqual(self.output(web_story(), "-c", self.chisel(source, "misses")), "web /srv/missing\n")
