"""What is too long to capture is cut, says so, and leaves the other parameters whole."""

import json
import re

from capturing import CAPTURING
from harness import GuestTest

DEFAULT_SNAP, LARGEST_SNAP = 80, 64000
LARGE_ENVIRONMENT = 40000
TEXT = "".join(f"{number:07}," for number in range(20000))
LONGEST_PATH = "etc/passwd".rjust(4095, "/")
LONG_THINGS = f"""
env -i LONG={"0" * 9000} /usr/bin/true first {"0" * 9000} last
true < {LONGEST_PATH}
true < /{LONGEST_PATH}
"""


class Limits(GuestTest):
    costly = True

    @classmethod
    def setUpClass(cls):
        """Each run copies a block that is one byte too long, then one that just fits."""
        super().setUpClass()
        cls.captures = {}
        for snap, options, more in [(DEFAULT_SNAP, "", LONG_THINGS), (LARGEST_SNAP, f"-s {LARGEST_SNAP}", "")]:
            cls.guest.write("/tmp/text", TEXT[: 2 * snap + 1])
            cls.guest.write("/tmp/script", f"{more}\nexec dd status=none if=text of=copy bs={snap + 1}\n")
            cls.guest.check(f"sysdrill {options} -w {snap}.scap --run sh script")
            cls.captures[snap] = cls.guest.fetch(f"/tmp/{snap}.scap")

    def exits(self, test, snap=DEFAULT_SNAP):
        replay = self.sysdrill("-r", self.captures[snap], "-j", "-p", "%evt.params", f"evt.dir=< and {test}")
        self.assertEqual(replay.status, 0, replay.stderr)
        return [json.loads(line)["evt.params"] for line in replay.stdout.splitlines()]

    def test_data_is_cut_at_the_snap_length(self):
        for snap in self.captures:
            with self.subTest(snap=snap):
                moved = self.exits("evt.is_io=true and evt.rawres>0 and fd.filename in (text, copy)", snap)
                cut = {"res": snap + 1, "data": TEXT[:snap], "truncated": ["data"]}
                whole = {"res": snap, "data": TEXT[snap + 1 : 2 * snap + 1], "truncated": None}
                shown = [{name: params.get(name) for name in cut} for params in moved]
                self.assertEqual(shown, [cut, cut, whole, whole])

    def test_a_long_command_line_and_environment_are_marked(self):
        (params,) = self.exits("evt.type=execve and proc.name=true")
        self.assertEqual(params["truncated"], ["args", "env"])
        self.assertEqual((params["exe"], params["comm"]), ("/usr/bin/true", "true"))
        self.assertEqual(params["trusted_exepath"], "/usr/bin/true")
        self.assertIn("first", str(params["args"])[:10])

    def fields(self, capture, names, test):
        replay = self.sysdrill("-r", capture, "-j", "-p", "*%" + " %".join(names), test)
        self.assertEqual(replay.status, 0, replay.stderr)
        row = json.loads(replay.stdout.splitlines()[0])
        return [re.sub("0{9,}", "000", row[name] or "") for name in names]

    def test_the_fields_of_a_cut_command_line_end_in_dots(self):
        names = "proc.exe proc.args proc.args[0] proc.args[1] proc.cmdline proc.env proc.env[LONG] proc.pcmdline".split()
        self.assertEqual(self.fields(self.captures[DEFAULT_SNAP], names, "evt.type=exit_group and proc.name=true"), [
            "/usr/bin/true", "first 000...", "first", "000...", "true first 000...", "LONG=000...", "000...",
            "sh script"])

    def test_large_environment_fetches_the_rest_up_to_its_own_limit(self):
        """The rest comes from /proc, so each shell lives until its exec has been printed."""
        self.guest.check(f"""{CAPTURING}
            rm -f hold; mkfifo hold
            capture large --large-environment -j -p '%proc.args %proc.env %evt.params' \\
                'evt.type=execve and evt.dir=< and proc.name=sh'
            ready large
            for size in 100 30000 50000; do
                env -i LONG=$(printf %0${{size}}d 0) LAST=z /bin/sh -c 'read line < hold' $size &
                until grep -q "hold $size" large.out; do sleep 0.05; done
                echo > hold
            done
            finish large""")
        rows = [json.loads(line) for line in self.guest.read("large.out").splitlines()]
        cut = "LONG=".ljust(LARGE_ENVIRONMENT, "0")
        self.assertEqual([(row["proc.env"], row["evt.params"].get("truncated")) for row in rows], [
            (f"LONG={'0' * 100} LAST=z", None), (f"LONG={'0' * 30000} LAST=z", None), (cut + "...", ["env"])])
        self.assertEqual({row["evt.params"]["trusted_exepath"] for row in rows}, {"/usr/bin/dash"})

    def test_the_scan_marks_what_it_cuts_and_so_does_a_fork(self):
        self.guest.check(f"""{CAPTURING}
            rm -f started go; mkfifo go; long=$(printf %040000d 0)
            env -i LONG=$long /bin/sh -c ': > started; read line < go; (cd /usr); cd /etc' $long &
            until [ -e started ]; do sleep 0.05; done
            capture scanned -w scanned.scap --pid $!; ready scanned; echo > go; ended scanned""")
        capture = self.guest.fetch("scanned.scap")
        for folder in ("/etc", "/usr"):
            self.assertEqual(self.fields(capture, ["proc.exe", "proc.args[0]", "proc.args[2]", "proc.env"],
                                         f"evt.type=chdir and evt.arg.path={folder}"),
                             ["/bin/sh", "-c", "000...", "LONG=000..."])

    def test_the_longest_path_is_whole_and_a_longer_one_is_marked(self):
        whole, cut = self.exits("evt.type=openat and evt.rawarg.name startswith ////")
        self.assertEqual((whole["name"], whole["fd"], whole.get("truncated")), (LONGEST_PATH, 3, None))
        self.assertEqual((cut["name"], cut["fd"], cut["truncated"]), ("/" + LONGEST_PATH[:-1], -36, ["name"]))

    def test_a_name_is_read_to_its_end_and_no_further(self):
        lines = self.guest.check("sysdrill -p '*[%evt.rawarg.path]' evt.type=chdir and evt.dir='<' --run edge_strings")
        names = [f"[{'abcdefghijklmnopqr'[:length]}]" for length in range(19)]
        self.assertEqual(lines.splitlines(), 8 * names + ["[<NA>]"])
