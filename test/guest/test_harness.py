"""The guest is what the other tests take it for."""

import os

from harness import GuestTest
from harness.machine import GuestError


class Harness(GuestTest):
    engines = ("kmod",)

    def test_status_and_both_streams_come_back(self):
        result = self.guest.run("cat; echo wrong >&2; exit 7", stdin="right")
        self.assertEqual((result.status, result.stdout, result.stderr), (7, "right", "wrong\n"))

    def test_files_cross_unchanged(self):
        content = os.urandom(3_000_000)
        self.guest.write("/tmp/blob", content)
        self.assertEqual(self.guest.fetch("/tmp/blob").read_bytes(), content)

    def test_loopback_is_the_only_network(self):
        self.assertEqual(self.guest.check("ls -l /sys/class/net | grep -v /virtual/ | tail -n +2"), "")

    def test_a_command_that_hangs_is_ended(self):
        with self.assertRaisesRegex(GuestError, "so far"):
            self.guest.run("echo so $(echo far); sleep 1000", timeout=2)
        self.guest.spoiled = False

    def test_a_kernel_warning_is_noticed(self):
        self.guest.check("echo 'WARNING: planted by a test' > /dev/kmsg")
        self.assertIn("planted by a test", self.guest.kernel_warnings())
        self.guest.spoiled = False
