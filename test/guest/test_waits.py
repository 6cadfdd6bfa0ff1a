"""`-c waits` names each planted cause, live and from an ordinary recording."""

import json

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, slow
from harness.scenes import DELAY_MS, DISK_MS, SCENES

MILLISECOND, SECOND = 10**6, 10**9
MOST_OF_TEN_READS = 6 * DISK_MS * MILLISECOND  # on a busy host, a read can be over before its thread is asleep


class Planted:
    """Plays its scenes under two captures. The first has only what `-c waits` asks the kernel for."""

    scenes = ()
    after = ""
    spoils_guest = True

    @classmethod
    def setUpClass(cls):
        scenes = [SCENES[name] for name in cls.scenes]
        cls.guest.check("\n".join([CAPTURING, *(scene.setup for scene in scenes),
                                   "capture live -j -c waits; capture recording -w all.scap; ready live recording",
                                   *(scene.play for scene in scenes), cls.after, "finish live recording"]), timeout=600)
        cls.live = cls.guest.read("live.out").decode()
        cls.recording = cls.guest.fetch("all.scap")

    def said(self, scene):
        return [int(word) for word in self.guest.read(f"{scene}.said").split()]

    def replay(self, *words):
        result = self.sysdrill("-r", self.recording, *words)
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def answers(self):
        texts = self.live, self.replay("-j", "-c", "waits")
        return [[json.loads(line) for line in text.splitlines()] for text in texts]

    def victim(self, rows, scene):
        return next(row for row in rows if row["proc.name"] == SCENES[scene].victim)

    def longest(self, rows, scene, kind):
        return next(cause for cause in self.victim(rows, scene)["causes"] if cause["kind"] == kind)

    def assert_agrees_with_kernel(self, rows, scene):
        """The kernel counts from the fork, and it counts throttled time as time in run queues."""
        own = [row for row in rows if row["proc.pid"] == self.victim(rows, scene)["proc.pid"]]
        *in_queues, on_cpu = self.said(scene)
        self.assertAlmostEqual(sum(row["cpu"] for row in own) / on_cpu, 1, delta=0.05)
        # The pool's threads read their counters before they end, and under KASAN that takes long.
        excess = 0.2 if (scene, self.guest.kernel) == ("pool", "6.12-debug") else 0.05
        share = sum(row["runnable"] + row["throttled"] for row in own) / sum(in_queues)
        self.assertTrue(0.95 <= share <= 1 + excess, (own, in_queues))

    def fields(self, names, condition):
        lines = self.replay("-p", " ".join(f"%{name}" for name in names), condition).splitlines()
        return [[int(word) for word in line.split()] for line in lines]


class QuotaAndLock(Planted, GuestTest):
    dearest = True
    scenes = ("quota", "lock")

    def test_a_quota(self):
        for rows in self.answers():
            row = self.victim(rows, "quota")
            self.assertEqual(row["causes"][0]["kind"], "throttled")
            self.assertRegex(row["causes"][0]["on"], r"^the quota of cgroup /limited(/inner, or of one above it)?$")
            self.assertGreater(row["throttled"], 2 * SECOND)
            self.assert_agrees_with_kernel(rows, "quota")

    def test_a_locks_holder(self):
        holder, = self.said("lock")
        for rows in self.answers():
            cause = self.longest(rows, "lock", "locks")
            self.assertEqual((cause["waker_tid"], cause["waker_name"]), (holder, "holder"))
            self.assertGreater(cause["longest"], 250 * MILLISECOND)
        self.assertRegex(self.replay("-c", "waits", "proc.name=locker"),
                         rf"locks +the mutex at 0x\w+, released by holder \({holder}\)")

    def test_the_fields_split_the_same_wait(self):
        names = ["evt.waker", "evt.latency", *(f"evt.latency.{part}" for part in ("asleep", "cpu", "runnable", "throttled"))]
        (waker, latency, *parts), = self.fields(names, "proc.name=locker and evt.type=futex and evt.latency.asleep>250ms")
        self.assertEqual(([waker], latency), (self.said("lock"), sum(parts)))

    def test_a_filter_changes_no_row(self):
        rows = self.replay("-j", "-c", "waits").splitlines()
        for name in "locker", "cruncher":
            self.assertEqual(self.replay("-j", "-c", "waits", f"proc.name={name}").splitlines(),
                             [row for row in rows if json.loads(row)["proc.name"] == name])

    def test_a_recording_that_was_cut_and_joined_answers_alike(self):
        self.replay("-G", "1", "-w", self.scratch / "part")
        parts = sorted(self.scratch.glob("part*"), key=lambda path: int(path.name[4:]))
        (self.scratch / "joined").write_bytes(b"".join(path.read_bytes() for path in parts))
        self.assertEqual(self.sysdrill("-r", self.scratch / "joined", "-j", "-c", "waits").stdout,
                         self.replay("-j", "-c", "waits"))


@slow
class OtherCauses(Planted, GuestTest):
    costly = True
    scenes = ("pool", "neighbour", "disk", "faults", "resolver", "loss", "file_lock")
    after = """cp /bin/sleep napper; cp /bin/sleep halted; ./napper 100 & ./halted 100 &
        until [ "$(cut -d' ' -f2,3 /proc/$!/stat)" = '(halted) S' ]; do sleep 0.1; done; kill -STOP $!; sleep 2"""

    def test_a_quota_on_threads_that_often_sleep(self):
        for rows in self.answers():
            row = self.victim(rows, "pool")
            self.assertEqual((row["causes"][0]["on"], row["threads"]), ("the quota of cgroup /pooled", 5))
            self.assertGreater(row["throttled"], 4 * row["runnable"])
            self.assert_agrees_with_kernel(rows, "pool")

    def test_a_noisy_neighbour(self):
        for rows in self.answers():
            row = self.victim(rows, "neighbour")
            self.assertEqual([row["causes"][0][key] for key in ("kind", "on")],
                             ["runnable", "several processes named spinner"])
            self.assertEqual(row["throttled"], 0)
            self.assert_agrees_with_kernel(rows, "neighbour")

    def test_a_slow_disk(self):
        for rows in self.answers():
            row = self.victim(rows, "disk")
            self.assertEqual([row["causes"][0][key] for key in ("kind", "on")], ["file", "/dev/nullb0"])
            self.assertGreater(row["causes"][0]["disk"], MOST_OF_TEN_READS)
            self.assertLess(row["faults"], row["disk"] / 2)
        reads = self.fields(["evt.latency.disk"], "proc.name=dd and evt.type=read and fd.name=/dev/nullb0")
        self.assertGreater(sum(disk for disk, in reads), MOST_OF_TEN_READS)

    def test_page_faults(self):
        for rows in self.answers():
            row = self.victim(rows, "faults")
            self.assertGreater(row["faults"], MOST_OF_TEN_READS)
            self.assertLess(row["disk"], row["faults"] / 2)

    def test_a_mute_resolver(self):
        for rows in self.answers():
            row = self.victim(rows, "resolver")
            self.assertRegex(row["causes"][0]["on"], r"127\.0\.0\.1:53$")
            self.assertGreater(row["network"], 900 * MILLISECOND)
            self.assertEqual(row["idle"], 0)

    def test_packet_loss(self):
        for rows in self.answers():
            cause = self.victim(rows, "loss")["causes"][0]
            self.assertRegex(cause["on"], r"->127\.0\.0\.1:7000$")
            self.assertEqual([cause["retransmissions"]], self.said("loss"))
            self.assertGreaterEqual(cause["round_trip"], 2 * DELAY_MS * MILLISECOND)

    def test_a_file_locks_holder_that_has_exited(self):
        for rows in self.answers():
            cause = self.longest(rows, "file_lock", "locks")
            self.assertEqual([cause[key] for key in ("on", "waker_name", "waker_tid")],
                             ["/tmp/locked", "keeper", *self.said("file_lock")])

    def test_waits_that_outlast_the_capture(self):
        for rows in self.answers():
            napper, halted = (next(row for row in rows if row["proc.name"] == name) for name in ("napper", "halted"))
            self.assertGreater(napper["sleep"], 1.5 * SECOND)
            self.assertEqual(halted["causes"][0]["on"], "being stopped, traced or frozen")


@slow
class Alone(GuestTest):
    costly = True
    kernels = MAIN_KERNELS

    def test_processes_that_make_no_calls_lead(self):
        text = self.guest.check("sysdrill -j -c waits --run stress-ng --cpu 2 -t 3 -q")
        rows = [json.loads(line) for line in text.splitlines()]
        self.assertEqual([row["proc.name"] for row in rows[:2]], ["stress-ng-cpu"] * 2)

    def test_io_uring_on_a_slow_disk(self):
        text = self.guest.check(f"{SCENES['disk'].setup}; sysdrill -j -c waits --run urings disk /dev/nullb0")
        cause = json.loads(text.splitlines()[0])["causes"][0]
        self.assertEqual((cause["kind"], cause["on"]), ("file", "/dev/nullb0"))
        self.assertGreater(cause["time"], MOST_OF_TEN_READS)

    def test_the_fields_need_no_recording(self):
        line = self.guest.check("sysdrill -p '%evt.latency.asleep' 'evt.latency>400ms and evt.type=clock_nanosleep' "
                                "--run sleep 0.5")
        self.assertAlmostEqual(int(line) / SECOND, 0.55, delta=0.1)

    def test_a_wait_from_before_the_capture_counts_from_its_start(self):
        self.guest.check(f"""{CAPTURING}
            mkfifo pipe; head -n 1 <> pipe > /dev/null & reader=$!
            until [ "$(cut -d' ' -f2,3 /proc/$reader/stat)" = '(head) S' ]; do sleep 0.1; done
            capture live -j -c waits proc.pid=$reader; ready live; sleep 1; echo > pipe; wait $reader; finish live""",
                         timeout=300)
        row, = map(json.loads, self.guest.read("live.out").splitlines())
        self.assertGreater(row["causes"][0]["time"], SECOND)
