"""Chisels in a real terminal: tmux, on a socket of the test's own."""

import shlex
import shutil
import unittest

from chisel_stories import HOSTILE, ChiselTest, Story, web_story
from harness import SYSDRILL

WIDTH = 100


class InATerminal(ChiselTest):
    def tmux(self, *words):
        result = self.command("tmux", "-f", "/dev/null", "-S", self.scratch / "tmux", *words, cwd=self.scratch,
                              env={"TMUX": "", "TZ": "UTC", "NO_COLOR": "", "SHELL": "/bin/sh"})
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def screen(self, story, *words):
        """The lines that are left on it, with their colours."""
        if not shutil.which("tmux"):
            raise unittest.SkipTest("tmux is not installed")
        run = shlex.join(map(str, [SYSDRILL, "-r", self.save(story), *words]))
        # tmux answers the request for the cursor's place only once it has drawn all that came before.
        drawn = r"stty -icanon -echo; printf '\033[6n'; head -c 1 > /dev/null; tmux wait-for -S drawn"
        self.tmux("new-session", "-d", "-x", str(WIDTH), "-y", "30", f"echo before; {run}; {drawn}; sleep 300")
        self.addCleanup(self.tmux, "kill-server")
        self.tmux("wait-for", "drawn")
        return self.tmux("capture-pane", "-p", "-e").rstrip("\n").splitlines()

    def test_the_spectrogram_keeps_one_scale_under_its_rows(self):
        lines = self.screen(web_story(), "-c", "spectrogram")
        self.assertEqual([line[:8] for line in lines[:4]], ["before", "22:13:20", "22:13:20", "22:13:21"])
        self.assertEqual(lines[3].count("\x1b[48;5;"), 3)
        self.assertRegex(lines[4], r"\|100ns +\|1us .* \|10s$")
        self.assertEqual(len(lines), 5)

    def test_subsecoffset(self):
        lines = self.screen(web_story(), "-c", "subsecoffset")
        self.assertRegex(lines[1], r"^22:13:20 \x1b\[48;5;22m")
        self.assertRegex(lines[3], r"\|0ns +\|200ms .* \|800ms$")

    def test_reads_are_red_and_writes_blue(self):
        lines = self.screen(web_story(), "-c", "spy_port", "80")
        self.assertIn("\x1b[31m------ Read 33B", lines[1])
        self.assertIn("\x1b[34m------ Write 42B", lines[3])

    def test_raw_bytes_that_another_authors_chisel_prints_do_not_drive_it(self):
        story = Story()
        story.thread(7, "attacker").has_file(3, "/f").write(3, HOSTILE)
        name = self.chisel("""function on_event()
            local data = evt.field(chisel.request_field("evt.rawarg.data"))
            print(data) io.write(data, "\\n") io.stdout:write(data, "\\n")
            local copy = io.open("copy", "wb") copy:write(data) copy:close() end""")
        lines = self.screen(story, "-c", name, "evt.dir=<")
        self.assertEqual(lines[:2] + lines[3::2], ["before"] + [".]0;owned..[2J"] * 3)
        self.assertNotIn("owned", self.tmux("display-message", "-p", "#{pane_title}"))
        self.assertEqual((self.scratch / "copy").read_bytes(), HOSTILE)
