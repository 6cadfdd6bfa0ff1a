"""A live recording under --redact, of real programs that are given secrets."""

import json

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest

WORKLOAD = r"""
mkdir /tmp/dir-pathsecret && cp /bin/sleep /tmp/dir-pathsecret/namesecret
ip address add 203.0.113.77/32 dev lo
EARLY=envsecret bash -c 'exec -a titlesecret /tmp/dir-pathsecret/namesecret 600 0.0424242' 3> /tmp/dir-pathsecret/open &
socat -u TCP-LISTEN:7000,bind=203.0.113.77,fork /dev/null &
capture plain -w plain.scap -s 2000
capture usual -w usual.scap -s 2000 --redact
capture all -w all.scap -s 2000 --redact=all 'not evt.buffer contains filtersecret'
ready plain usual all
LATE=envsecret /bin/echo argsecret payloadsecret | socat -u - TCP:203.0.113.77:7000,retry=50,interval=0.1
(cd /tmp/dir-pathsecret && ./namesecret 0 && ln -s pathsecret link && cat /proc/self/environ > open)
finish plain usual all
ip address del 203.0.113.77/32 dev lo
"""
SECRETS = [b"envsecret", b"argsecret", b"payloadsecret", b"titlesecret", b"0.0424242"]
IDENTITIES = [b"pathsecret", b"namesecret", bytes([203, 0, 113, 77])]


class LiveRedaction(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def test_no_secret_is_in_the_bytes_and_sysdig_has_the_same_totals(self):
        self.guest.check(CAPTURING + WORKLOAD)
        for name, expected in [("plain", SECRETS + IDENTITIES), ("usual", IDENTITIES), ("all", [])]:
            recording = self.guest.read(f"/tmp/{name}.scap")
            (self.scratch / name).write_bytes(recording)
            self.assertEqual([text for text in SECRETS + IDENTITIES if text in recording], expected)
            sent = self.command("sysdig", "-r", self.scratch / name, "-p", "%evt.rawres",
                                "fd.sport=7000 and evt.is_io_write=true and evt.dir=<")
            self.assertEqual(sent.stdout, "24\n")
        self.assertNotIn(b"filtersecret", recording)
        info = json.loads(self.sysdrill("-r", self.scratch / "all", "--info", "-j").stdout)
        self.assertEqual([info[key] for key in ("kernel", "snap_length", "drops", "filter", "holds")],
                         [self.guest.check("uname -r").strip(), 2000, 0, "(redacted)", []])
