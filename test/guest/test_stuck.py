"""Plants blocked threads, and expects their calls and who holds them up, live and from recordings."""

import json
import re

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, slow

# `asleep NAME...` waits until every thread of those names sleeps. `plant` has a way for each scene below.
PLANTING = CAPTURING + """
asleep() {
    for name; do
        until [ "$(ps -eLo s=,comm= | awk -v name=$name '$2 == name {print $1}' | sort -u)" = S ]; do sleep 0.1; done
    done
}
plant() {
    case $1 in
        shell-lock)
            cp /usr/bin/flock wants-flock; cp /usr/bin/sleep has-flock
            (exec 9> /tmp/shell.lock; flock 9; exec ./has-flock 1000) &
            asleep has-flock
            ./wants-flock /tmp/shell.lock true & ;;
        stopped) cp /usr/bin/sleep halted; ./halted 1000 & asleep halted; kill -STOP $! ;;
        *) knot $1 & ;;
    esac > /dev/null 2>&1
}
"""
UPROOTING = "ps -eo pid=,exe= | awk '/knot|flock|halted/ {print $1}' | xargs -r kill -KILL"

PIPE, MUTEX = r"pipe:\[\d+\]", "the mutex at 0x[0-9a-f]+, held by"
# By scene, then by thread: its level, its call, and what it waits for. {name} is that thread with its id.
SCENES = {
    "deadlock": {"left": ("deadlocked", "futex", MUTEX + " {right}"),
                 "right": ("deadlocked", "futex", MUTEX + " {left}"),
                 "joiner": ("idle", "futex", "the end of {left}")},
    "crossed": {"takes-a": ("deadlocked", "flock", "a lock on /tmp/b.lock, held by {takes-b}"),
                "takes-b": ("deadlocked", "flock", "a lock on /tmp/a.lock, held by {takes-a}")},
    "full-pipe": {"awaits-child": ("deadlocked", "wait4", "a child: {fills-pipe}"),
                  "fills-pipe": ("deadlocked", "writev", f"room to write to {PIPE}, whose other end is in {{awaits-child}}")},
    "mutex": {"wants-mutex": ("stuck", "futex", MUTEX + " {keeper}, which is in p")},
    "deserted": {"deserted": ("stuck", "futex", MUTEX + r" thread \d+, which is gone")},
    "posix": {"wants-posix": ("stuck", "fcntl", "a lock on /tmp/posix.lock, held by {has-posix}")},
    "ofd": {"wants-ofd": ("stuck", "fcntl", "a lock on /tmp/ofd.lock, held by {has-ofd}")},
    "shell-lock": {"wants-flock": ("stuck", "flock", "a lock on /tmp/shell.lock, held by {has-flock}")},
    "full-socket": {"sends-much": ("stuck", "sendmsg", r"room .* socket \d+, whose other end is in {reads-nothing}")},
    "unaccepted": {"asks-deaf": ("stuck", "recvfrom", "input from /tmp/deaf.sock, not yet accepted by {deaf}")},
    "stopped": {"halted": ("stuck", None, "a SIGCONT")},
    "quiet-pipe": {"reads-pipe": ("waiting", "read", f"input from {PIPE}, whose other end is in {{says-nothing}}")},
    "local": {"asks-mute": ("waiting", "recvfrom", "input from /tmp/mute.sock, whose other end is in {mute}")},
    "tcp": {"asks-tcp": ("waiting", "recvfrom", r"input from .*->127.0.0.1:7411, whose other end is in {mute-tcp}")},
    "idle": {"idle-worker": ("idle", "futex", "the futex at 0x"), "idle-signals": ("idle", "read", "input from")},
}
WAITS = {name: wait for scene in SCENES.values() for name, wait in scene.items()}


def planting(*scenes):
    names = [name for scene in scenes for name in SCENES[scene] if name != "halted"]
    return f"for way in {' '.join(scenes)}; do plant $way; done; asleep {' '.join(names)}\n"


class StuckTest(GuestTest):
    def rows(self, command):
        return [json.loads(line) for line in self.guest.check(command).splitlines()]

    def expect(self, rows, waits):
        by_name = {row["proc.name"]: row for row in rows if not row["ended"]}
        for name, (level, call, summary) in waits.items():
            with self.subTest(name):
                row = by_name[name]
                self.assertEqual((row["level"], row.get("call")), (level, call))
                self.assertRegex(row["summary"], "^" + re.sub(
                    "{(.*?)}", lambda other: rf"{other[1]} \({by_name[other[1]]['thread.tid']}\)", summary))


class Stuck(StuckTest):
    dearest = True

    @classmethod
    def setUpClass(cls):
        """`early` sees the threads block, and `late` begins after that."""
        cls.guest.check(PLANTING + "capture early -w early.scap; ready early\n" + planting(*SCENES) + """
            sleep 1.5
            sysdrill -M 2 -j -c stuck -w late.scap > live.json
            finish early""", timeout=400)
        cls.captures = {name: cls.guest.fetch(f"{name}.scap") for name in ("early", "late")}

    def replay(self, capture, *words):
        result = self.sysdrill("-r", self.captures[capture], *words)
        self.assertEqual(result.status, 0, result)
        return result.stdout.splitlines()

    def test_live(self):
        rows = self.rows("cat live.json")
        self.expect(rows, WAITS)
        self.assertEqual({row["proc.name"] for row in rows if row["level"] != "idle"},
                         {name for name, wait in WAITS.items() if wait[0] != "idle"})
        circles = [row["circle"] for row in rows if "circle" in row]
        self.assertEqual(sorted(sorted(set(re.findall(r"(\S+) \(\d+\)", circle))) for circle in circles),
                         [["awaits-child", "fills-pipe"], ["left", "right"], ["takes-a", "takes-b"]])
        reader, = (row for row in rows if row["proc.name"] == "reads-pipe")
        self.assertEqual(reader["state"], "sleeping")
        if self.guest.kernel == "5.10":  # its /proc/PID/wchan is 0 even for a sleeping thread
            self.assertNotIn("wchan", reader)
        else:
            self.assertIn("pipe_read", reader["wchan"])

    def test_from_recordings(self):
        for capture in "early", "late":
            self.expect(map(json.loads, self.replay(capture, "-j", "-c", "stuck")), WAITS)

    def test_a_filter_keeps_the_other_end(self):
        row, = map(json.loads, self.replay("late", "-j", "-c", "stuck", "fd.name=/tmp/b.lock"))
        self.assertRegex(row["circle"], r"^takes-a .* held by takes-b .* held by takes-a")

    def test_a_duration_reaches_back_before_the_capture_but_not_before_the_call(self):
        def times(capture, field, kind):
            lines = self.replay(capture, "-p", f"%proc.name %{field}", kind)
            return {name: int(time) for name, time in map(str.split, lines) if name in WAITS}

        entered = times("early", "evt.rawtime", "evt.dir=> and syscall.type exists")
        start = min(times("late", "evt.rawtime", "evt.dir=>").values())
        for name, since in times("late", "evt.rawarg.since", "evt.type=blocked").items():
            if name != "idle-worker":
                self.assertTrue(entered[name] <= since < start, (name, entered[name], since, start))

    def test_a_capture_opens_with_the_enters_that_the_kernel_gave(self):
        def last_enters(capture):
            lines = self.replay(capture, "-p", "%thread.tid %proc.name %evt.type %evt.args",
                                "evt.dir=> and syscall.type exists")
            return {line.split()[0]: re.sub(r"\(<[pu]>.*?\)", "", line) for line in lines
                    if line.split()[1] in {*WAITS, "idle-poll", "has-flock"} - {"halted"}}

        self.assertEqual(last_enters("late"), last_enters("early"))
        self.assertGreater(len(last_enters("late")), len(WAITS))


@slow
class MoreStuck(StuckTest):
    costly = True
    kernels = MAIN_KERNELS

    def tearDown(self):
        self.guest.run(UPROOTING)

    def test_a_call_under_way_pairs_with_its_exit(self):
        self.guest.check(PLANTING + """
            mkfifo slow; cp /usr/bin/head reader; exec 7<> slow
            ./reader -c 2 < slow > /dev/null & pid=$!
            asleep reader
            capture all --pid $pid -p '%evt.dir %evt.type %fd.name %evt.latency' evt.type=read
            capture timed --pid $pid -p '%evt.dir %evt.type' 'evt.latency>300ms'
            ready all timed
            until [ -s all.out ]; do sleep 0.1; done
            sleep 0.5; echo -n hi >&7
            ended all timed""")
        enter, leave = map(str.split, self.guest.check("cat all.out").splitlines())
        self.assertEqual([enter, leave[:3]], [[">", "read", "/tmp/slow", "0"], ["<", "read", "/tmp/slow"]])
        self.assertGreater(int(leave[3]), 500_000_000)
        self.assertEqual(self.guest.check("cat timed.out"), "< read\n")

    def test_other_kinds_of_mutex(self):
        self.guest.check(PLANTING + "for way in robust recursive inheriting; do plant $way; asleep $way; done")
        rows = self.rows("sysdrill -M 2 -j -c stuck")
        keepers = {row["proc.pid"]: row["thread.tid"] for row in rows if row["proc.name"] == "keeper"}
        held = {row["proc.name"]: row["others"][0]["thread.tid"] == keepers[row["proc.pid"]]
                for row in rows if row["awaits"] == "mutex"}
        self.assertEqual(held, {"robust": True, "recursive": True, "inheriting": True})

    def test_a_32_bit_program_with_ids_of_its_own(self):
        if self.guest.architecture != "amd64":
            self.skipTest("32-bit programs are built only for x86")
        self.guest.check(PLANTING + """
            { unshare -pf knot32 deadlock & knot32 local & } > /dev/null 2>&1
            asleep left right asks-mute""")
        self.expect(self.rows("sysdrill -M 2 -j -c stuck"),
                    {**SCENES["deadlock"], "asks-mute": ("waiting", "recv", WAITS["asks-mute"][2])})

    def test_it_ends_by_itself_and_names_nobody_outside_the_scope(self):
        shown = self.guest.check(PLANTING + planting("posix") + "sysdrill -c stuck --pid $(pgrep wants-posix)")
        holder = self.guest.check("pgrep has-posix").strip()
        self.assertRegex(shown, rf"\nwants-posix .* a lock on /tmp/posix.lock, held by process {holder}\n")
        self.assertNotIn("has-posix", shown)

    def test_each_rotated_file_and_a_flight_save_stand_alone(self):
        self.guest.check(PLANTING + planting("deadlock", "quiet-pipe") + """
            mkdir parts saves
            capture flight --flight 2 --after 0 -w saves/
            ready flight
            sysdrill -M 4 -G 1 -w parts/%s.scap
            kill -USR1 $(< flight.pid)
            until ls saves/* > /dev/null 2>&1; do sleep 0.1; done
            finish flight""")
        for capture in "$(ls parts/* | tail -1)", "parts", "saves/*":
            self.expect(self.rows(f"sysdrill -r {capture} -j -c stuck"), {**SCENES["deadlock"], **SCENES["quiet-pipe"]})

    def test_a_wait_that_has_ended_is_kept_with_its_holder(self):
        rows = self.rows(PLANTING + planting("shell-lock") + """
            capture live -j -c stuck -M 60; ready live
            sleep 2.5; kill $(pgrep has-flock); sleep 0.5
            finish live; cat live.out""")
        row, = (row for row in rows if row["proc.name"] == "wants-flock")
        self.assertEqual((row["ended"], row["others"][0]["proc.name"]), (True, "has-flock"))

    def test_a_throttled_disk_and_a_frozen_cgroup(self):
        rows = self.rows(PLANTING + """
            cp /usr/bin/dd reader; cp /usr/bin/sleep icy; cd /sys/fs/cgroup; mkdir cold slow
            echo +io > cgroup.subtree_control
            echo "$(< /sys/block/vda/dev) rbps=1024" > slow/io.max
            (echo 0 > slow/cgroup.procs; exec /tmp/reader if=/dev/vda of=/dev/null iflag=direct bs=64k count=1) &
            /tmp/icy 1000 & asleep icy
            echo $! > cold/cgroup.procs; echo 1 > cold/cgroup.freeze
            until ps -C reader -o s= | grep -q D; do sleep 0.1; done
            sysdrill -M 2 -j -c stuck
            echo "$(< /sys/block/vda/dev) rbps=max" > slow/io.max; kill -KILL $!; wait; rmdir cold slow""")
        self.expect(rows, {"reader": ("stuck", "read", "input from /dev/vda"),
                           "icy": ("stuck", None, "its cgroup to be thawed")})
        self.assertEqual({row["state"] for row in rows if row["level"] == "stuck"}, {"uninterruptible", "frozen"})
