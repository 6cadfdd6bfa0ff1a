"""What is too long to capture is cut, says so, and leaves the other parameters whole."""

import json

from harness import GuestTest

LARGEST_SNAP = 64000


class Limits(GuestTest):
    def exits(self, options, test, command):
        """The parameters of the matching exits, by way of a file, which must keep the marks."""
        self.guest.check(f"sysdrill {options} -w x.scap --run {command}")
        capture = self.guest.fetch("/tmp/x.scap")
        replay = self.sysdrill("-r", capture, "-j", "-p", "%evt.params", f"evt.dir=< and {test}")
        self.assertEqual(replay.status, 0, replay.stderr)
        return [json.loads(line)["evt.params"] for line in replay.stdout.splitlines()]

    def test_data_is_cut_at_the_snap_length(self):
        text = "".join(f"{number:07}," for number in range(20000))
        copies = "evt.is_io=true and evt.rawres>0 and fd.name in (/tmp/part, /dev/null)"
        for snap, options in [(80, ""), (LARGEST_SNAP, f"-s {LARGEST_SNAP}")]:
            source = text[: 2 * snap + 1]
            self.guest.write("/tmp/part", source)
            copy = f"dd status=none if=part of=/dev/null bs={snap + 1}"
            with self.subTest(snap=snap):
                moved = self.exits(options, copies, copy)
                cut = {"res": snap + 1, "data": source[:snap], "truncated": ["data"]}
                whole = {"res": snap, "data": source[snap + 1 :], "truncated": None}
                shown = [{name: params.get(name) for name in cut} for params in moved]
                self.assertEqual(shown, [cut, cut, whole, whole])

    def test_a_long_command_line_and_environment_are_marked(self):
        command = "env -i LONG=$(printf %09000d 0) /usr/bin/true first $(printf %09000d 0) last"
        (params,) = self.exits("", "evt.type=execve and proc.name=true", command)
        self.assertEqual(params["truncated"], ["args", "env"])
        self.assertEqual((params["exe"], params["comm"]), ("/usr/bin/true", "true"))
        self.assertEqual(params["trusted_exepath"], "/usr/bin/true")
        self.assertIn("first", str(params["args"])[:10])

    def test_the_longest_path_is_whole_and_a_longer_one_is_marked(self):
        longest = "/" * (4095 - len("etc/passwd")) + "etc/passwd"
        command = f"sh -c ': < {longest}; true < /{longest}; exit 0'"
        whole, cut = self.exits("", "evt.type=openat and evt.rawarg.name startswith ////", command)
        self.assertEqual((whole["name"], whole["fd"], whole.get("truncated")), (longest, 3, None))
        self.assertEqual((cut["name"], cut["fd"], cut["truncated"]), ("/" + longest[:-1], -36, ["name"]))
