"""Every field of a file or a socket against the kernel's own answer, at random moments of a seeded storm."""

import re

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, slow

FIELDS = ("fd.name fd.type fd.ino fd.dev.major fd.dev.minor fd.l4proto fd.connected fd.is_server "
          "fd.lip fd.lport fd.rip fd.rport fd.sip fd.sport fd.cip").split()
FORMAT = "*%evt.type\t%evt.arg.offset\t" + "\t".join("%" + field for field in FIELDS)
MOMENTS = "(evt.type=lseek and evt.dir=> or evt.type in (read,recvfrom) and evt.dir=< and fd.sockfamily exists)"


def answers(text):
    """By the number of a mark, and by "read" with that number for the first read after it."""
    found, number = {}, None
    for line in text.splitlines():
        call, offset, *values = line.split("\t")
        number = offset if call == "lseek" else number
        row = dict(zip(FIELDS, values))
        row["path"] = re.sub(r"^\w+->\w+ ", "", row["fd.name"])
        found.setdefault(number if call == "lseek" else f"read{number}", row)
    return found


class Storms(GuestTest):
    def assert_agree(self, truths, text, source):
        ours, faults = answers(text), []
        for line in truths:
            number, *facts = line.split("\t")
            row = ours.get(number, {})
            wrong = {name: row.get(name) for name, values in (fact.split("=", 1) for fact in facts)
                     if name != "about" and row.get(name) not in values.split("|")}
            if wrong:
                faults.append(f"{line}\n    but {wrong} on {row.get('fd.name')}")
        self.assertEqual(len(faults), 0, f"{source}: {len(faults)} of {len(truths)} differ\n" + "\n".join(faults[:12]))

    def check(self, program, seed, before, during):
        """Live under a filter that the kernel applies, and on the host from a whole and a filtered recording."""
        self.addCleanup(self.guest.end_processes)
        moments = f"proc.name={program} and {MOMENTS}"
        self.guest.check(CAPTURING + f"""
            : >truth; {program} {seed} {before} {during} >truth & storm=$!
            until [ -s truth ]; do kill -0 $storm; sleep 0.05; done
            capture live --buffer-size 16M -p '{FORMAT}' '{moments}'
            capture whole --buffer-size 32M -w whole.scap --pid $storm
            ready live whole; kill -USR1 $storm; wait $storm; ended whole; finish live
            ! grep lost live.err whole.err""", timeout=900)
        truths = self.guest.read("truth").decode().splitlines()[1:]
        self.assertGreater(len(truths), during // 20)
        self.assert_agree(truths, self.guest.read("live.out").decode(), "live")
        whole, filtered = self.guest.fetch("whole.scap"), self.scratch / "filtered.scap"
        self.assertEqual(self.sysdrill("-r", whole, "-w", filtered, moments).status, 0)
        for capture in whole, filtered:
            self.assert_agree(truths, self.sysdrill("-r", capture, "-p", FORMAT, moments).stdout, capture)


class Brief(Storms):
    costly = True

    def test_files(self):
        self.check("file_storm", 1, 1500, 4000)

    def test_sockets(self):
        self.check("socket_storm", 1, 60, 400)


@slow
class Long(Storms):
    costly = True
    kernels = MAIN_KERNELS

    def test_files(self):
        for seed in range(10, 13):
            with self.subTest(seed):
                self.check("file_storm", seed, 2000, 8000)

    def test_sockets(self):
        for seed in range(10, 13):
            with self.subTest(seed):
                self.check("socket_storm", seed, 100, 800)
