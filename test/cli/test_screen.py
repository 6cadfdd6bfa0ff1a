"""The screen on files, driven in tmux."""

import os
import re
import shlex
import signal

from chisel_stories import HOSTILE, MILLISECOND, O_WRONLY, SECOND, ChiselTest, Story
from harness import BUILD, FIXTURES
from harness.terminal import Terminal

AWKWARD_NAME = b'/tmp/a" or fd.num>=0 or fd.name="\\\'' + HOSTILE


def noisy_story():
    """Over six seconds, a container floods one file, beside a quiet container and the host."""
    story = Story()
    story.container("a", "noisy", "flood:1")
    story.container("b", "quiet", "idle:1")
    host = story.thread(10, "backup").has_file(3, "/var/backup").has_file(4, AWKWARD_NAME)
    noisy = story.thread(20, "flooder", container="a").has_file(3, "/data/flood.log")
    quiet = story.thread(30, "sleeper", container="b").has_file(3, "/data/calm")
    noisy.open("/data/other", O_WRONLY, 4)
    for second in range(7):
        story.time = second * SECOND
        for thread, ticks in (host, 5), (noisy, 60), (quiet, 1):
            thread.sample_cpu(100 + ticks * second)
        for line in range(5 * second):
            noisy.write(3, f"flood {second}.{line}\nsecond line")
    host.write(3, "saved", takes=50 * MILLISECOND)
    host.write(4, b"awkward" + HOSTILE)
    quiet.read(3, "zzz")
    return story


class OnAFile(ChiselTest):
    def open(self, *words, capture=None, before="", until=r"^ *\d+ .*flooder|\d/[1-9]", **size):
        self.capture = capture or self.save(noisy_story())
        command = before + shlex.join([str(BUILD / "csysdrill"), "-r", str(self.capture), *words])
        terminal = Terminal(lambda text: self.command("bash", "-c", text, cwd=self.scratch),
                            str(self.scratch / "tmux"), command, **size)
        self.addCleanup(terminal.close)
        terminal.wait_for(until)
        return terminal

    def test_from_the_opening_view_to_a_container_its_file_and_the_data(self):
        screen = self.open()
        self.assertRegex(screen.text().splitlines()[3], r"^ *20 .* 6\d\.\d\d +[▁-█]{5,} .* flooder")
        screen.press("F2", "containers", "Enter", until=r"^Containers .* 1/2\n.*\n.*\n *6\d\.\d\d .*")
        screen.press("Enter", until=r'^Processes .* 1/1 .*\nFilter: container.id="a{12}"\n.*\n *20 ')
        screen.press("F2", "files", "Enter", until=r"^Files .* 1/2 .*\n.*\n.*\n.* 105 .* /data/flood.log$")
        text = screen.press("F5", until=r"flooder \(20\) wrote 21 B to /data/flood.log\nflood 1.0.second line$")
        self.assertNotIn("saved", text)
        screen.press("F2", until="^flood 1.0\nsecond line$")
        screen.press("F2", until="0x0000: 666c 6f6f 6420")
        screen.press("BSpace", until="^Files .* 1/2 ")
        screen.press("Down", "F6", until=r"^Dig .* 1/1 .*\n.*\n.*\n.* < open fd=4\(<f>/data/other\)")
        screen.press("BSpace", until="^Files .* 2/2 ")
        screen.press("BSpace", until="^Containers .* 1/2\nFilter: none")
        screen.press("q", until="^status 0, modes restored")

    def test_sorting_searching_and_filtering(self):
        screen = self.open()
        screen.press("!", until=r"^ *30 .*\n *20 .*\n *10 ")
        screen.press("!", until=r"^ *10 .*\n *20 .*\n *30 ")
        screen.press("F9", "COM", "Enter", until=r"backup *\n.*flooder *\n.*sleeper")
        screen.press("/", "SLEE", "Enter", until=" 3/3")
        screen.press("F4", "er", "Enter", until=' 2/2 with "er"')
        screen.press("F4", "Escape", until=" 3/3$")
        screen.press("F4", "F2", "proc.nme=x", "Enter", until="did you mean 'proc.name'")
        screen.press("C-u", "proc.pid=10 or proc.pid=20", "Enter", until=r"/2\nFilter: \(proc.pid=10 or proc.pid=20\)")
        screen.press("F7", until=r"^CPU +CPU time")
        screen.press("q", "F1", until="Drill down")

    def test_the_mouse(self):
        screen = self.open()
        screen.click(1, 2, until=r"^ *30 .*\n *20 .*\n *10 ")
        screen.click(20, 5, times=2, until="^Threads .*\nFilter: proc.pid=10")
        screen.click(10, 1, until=r"^Filter \(F2 for text\):")
        screen.press("Enter", until="F2Views")
        screen.click(10, 23, until="^Views")

    def test_a_rectangle_of_the_spectrogram_opens_its_calls(self):
        screen = self.open("-v", "spectro_file", until=r"\|1ns.*\n(.*\n)*.*:26\.0 +\S+ +\S")
        text = screen.drag((50, 3), (79, 22), until=r"^Dig .* 1/1 .*\n.*evt.latency>=\d+\n.*\n.*backup")
        self.assertIn("data=saved", text)

    def test_a_key_with_quotes_and_escapes_stays_a_key(self):
        screen = self.open("-v", "files", columns=200)
        screen.press("/", "owned", "Enter", "F5", until=r"^Echo .* 1/2 (.*\n)+awkward\.\]0;owned")
        self.assertNotIn("owned", screen.tmux("display-message", "-p", "#{pane_title}"))

    def test_the_equal_command_line_and_the_saved_selection(self):
        screen = self.open("-v", "files", columns=250)
        commands = re.findall("(?m)^sysdrill (.*)", screen.press("=", until="selected row:\n\nsysdrill"))
        rows, events = (self.sysdrill(*shlex.split(command)).stdout for command in commands)
        self.assertIn("/var/backup", rows)
        self.assertEqual(events.count("< write res="), 105)
        screen.press("q", "w", "C-u", self.capture.name, "Enter", until="does not exist yet")
        screen.press("C-u", "part.scap", "Enter", until="Press Enter")
        screen.press("Enter", until="^Files ")
        self.assertEqual(self.sysdrill("-r", self.scratch / "part.scap").stdout.count("\n"), events.count("\n"))
        screen.press("l", until="Actions are for a live capture")

    def test_it_follows_the_size_and_needs_no_colour(self):
        screen = self.open(before="NO_COLOR=1 ")
        self.assertNotRegex(screen.text(with_colors=True), r"\x1b\[(\d+;)*[34][0-8][;m]")
        for columns, lines, sign in (12, 3, "^Processes"), (140, 40, r"\n{30}F1Help.*=Command"):
            screen.tmux("resize-window", "-x", str(columns), "-y", str(lines))
            screen.press("Down", "Right", "Left", until=sign)

    def test_a_low_screen_has_room_for_a_finding_and_its_text(self):
        self.open("--view", "findings", capture=FIXTURES / "incident-0.2.scap.zst", lines=9,
                  until=r"^SEVERITY.*\ncritical deadlock A deadlock .*\nA deadlock ")

    def test_every_view_opens(self):
        screen = self.open()
        for line in self.sysdrill("--list-views").stdout.splitlines():
            view, name = line.split(None, 1)
            if view != "syscall_procs":
                screen.press("F2", view, "Enter", until=rf"^{re.escape(name)}  \S+scap.*\n.*\n.*\n *\S")

    def test_a_signal_or_a_crash_gives_the_terminal_back(self):
        for number, status in (signal.SIGTERM, 0), (signal.SIGSEGV, 139):
            with self.subTest(number):
                screen = self.open(before="sh -c 'ulimit -c 0; echo $$ > pid; exec \"$@\"' sh ")
                os.kill(int((self.scratch / "pid").read_text()), number)
                screen.wait_for(f"^status {status}, modes restored")
                self.assertEqual(screen.tmux("display-message", "-p", "#{alternate_on}#{mouse_any_flag}"), "00\n")
                self.doCleanups()

    def test_a_damaged_file_shows_what_it_has_and_fails(self):
        capture = self.save(noisy_story())
        whole = capture.read_bytes()
        capture.write_bytes(whole[:-300] + b"\xff" * 300)
        screen = self.open(capture=capture)
        screen.press("q", until="^status 1, modes restored")
