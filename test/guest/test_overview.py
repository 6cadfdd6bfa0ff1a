"""`-c overview` puts each planted fault first, live and from an ordinary recording, and finds none when idle."""

import json

import test_deaths
import test_stuck
from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, slow
from harness.scenes import SCENES

# By scene: the kinds of finding that may name it, and words of the finding.
WAITS = {
    "quota": ("throttled", "the quota of cgroup /limited"),
    "pool": ("throttled", "the quota of cgroup /pooled"),
    "neighbour": ("starved", "named spinner"),
    "disk": ("slow_disk", "/dev/nullb0"),
    "faults": ("paging", "pages of its memory"),
    "resolver": ("slow_network", "127.0.0.1:53"),
    "loss": ("packet_loss", "Segments sent again"),
    "lock": ("contended", "released by holder"),
    "file_lock": ("contended stuck", "keeper"),
}


@slow
class Overview(GuestTest):
    costly = True
    kernels = MAIN_KERNELS
    spoils_guest = True

    def findings(self, during, before=""):
        """Those of a live capture that does nothing else, and those of a recording."""
        self.guest.check(f"""{before or CAPTURING}
            capture live -j -c overview -M 600; capture recording -w all.scap; ready live recording
            {during}
            finish live recording""", timeout=300)
        replayed = self.sysdrill("-r", self.guest.fetch("all.scap"), "-j", "-c", "overview", "proc.name!=sysdrill")
        self.assertEqual(replayed.status, 0, replayed)
        # Each capture sees the other's start.
        return [[finding for finding in map(json.loads, text.splitlines()) if finding.get("proc.name") != "sysdrill"]
                for text in (self.guest.read("live.out").decode(), replayed.stdout)]

    def assert_first(self, answers, kinds, names, words=""):
        for findings in answers:
            self.assertTrue(findings)
            self.assertIn(findings[0]["kind"], kinds.split(), findings)
            self.assertIn(findings[0]["proc.name"], names, findings)
            self.assertIn(words, findings[0]["text"])

    def test_an_idle_machine_with_an_idle_server(self):
        shown = self.guest.check(test_stuck.PLANTING + test_stuck.planting("idle") + """
            sysdrill -c overview; kill $(pgrep idle-poll)""")
        self.assertRegex(shown, r"^Nothing looks wrong in these \d+\.\d s\.\n$")

    def test_a_slowed_process(self):
        for name, (kinds, words) in WAITS.items():
            with self.subTest(name):
                scene = SCENES[name]
                answers = self.findings(f"({scene.command}) > /dev/null", CAPTURING + scene.setup)
                self.guest.check(scene.cleanup)
                self.assert_first(answers, kinds, [scene.victim], words)

    def test_each_blocked_process(self):
        kinds = {"deadlocked": "deadlock", "stuck": "stuck", "waiting": "waiting"}
        for name, waits in test_stuck.SCENES.items():
            victims = {thread: level for thread, (level, _, _) in waits.items() if level != "idle"}
            if not victims:
                continue
            with self.subTest(name):
                answers = self.findings("sleep 1.2", test_stuck.PLANTING + test_stuck.planting(name))
                self.guest.run(test_stuck.UPROOTING)
                self.assert_first(answers, " ".join(kinds[level] for level in victims.values()), victims)

    def test_a_killed_process(self):
        for kind, during, words in [("killed", "start wait; kill -TERM $pid; reap", "SIGTERM from bash"),
                                    ("crash", "doomed fault || true", "SIGSEGV at address 0x1230"),
                                    ("oom", "starve", "cgroup /shop reached its limit")]:
            with self.subTest(kind):
                answers = self.findings(during, test_deaths.PLANTING)
                test_deaths.oom_report(self.guest)
                self.assert_first(answers, kind, ["doomed"], words)

    def test_a_leak(self):
        self.assert_first(self.findings("leaky leak"), "leak", ["leaky"], "30 descriptors")
