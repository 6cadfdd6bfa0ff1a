"""Loss is counted, told and recovered from, and an idle capture costs next to nothing."""

import re

from capturing import CAPTURING, lines_by_thread
from harness import GuestTest, slow

CALLS_PER_CPU = 6000
SCHED_SETAFFINITY = {"amd64": 203, "arm64": 122}


class Overload:
    def test_delivered_plus_dropped_is_what_the_workload_did(self):
        """The reader is stopped for the first half, so that loss is certain, and competes for the second."""
        self.guest.check(f"""{CAPTURING}
            mkfifo go half whole last
            bash -c '
                burst() {{
                    for cpu in $(seq 0 {self.cpus - 1}); do taskset -c $cpu measure wall getppid {CALLS_PER_CPU // 2} 0 & done
                    wait
                }}
                : > started; read line < go; burst; echo > half; burst; echo > whole; read line < last' > /dev/null &
            root=$!
            until [ -e started ]; do sleep 0.05; done
            capture few --pid $root --buffer-size 256K -p '%evt.cpu %proc.name' evt.type=getppid; ready few
            kill -STOP $(< few.pid); echo > go; read line < half
            kill -CONT $(< few.pid); read line < whole
            echo > last; ended few""", timeout=300)
        lines = self.guest.read("few.out").decode().splitlines()
        report = self.guest.read("few.err").decode()
        dropped = int(re.search(r"Driver Drops:(\d+)", report)[1])
        self.assertGreater(dropped, 0)
        self.assertEqual(len(lines) + dropped, 2 * CALLS_PER_CPU * self.cpus, report)
        self.assertEqual(set(lines), {f"{cpu} measure" for cpu in range(self.cpus)})
        self.assertIn("lost because the rings were full", report)
        self.assertRegex(report, rf"{dropped} of \d+ events were dropped")

    def test_state_survives_a_full_ring_and_is_rescanned_beyond_that(self):
        """The first file is opened in the room that is kept for state, and the second once that too is full.

        The writes repeat, because one that races the rescan may be given a wrong name.
        """
        self.guest.write("busy.sh", """
            : > started; read line < go
            measure wall getppid 4000 0 > /dev/null; exec 7> reserved.txt; echo > next
            while [ ! -e named ]; do echo >&7; sleep 0.2; done; echo > next
            read line < go
            measure wall open-close 4000 0 > /dev/null; exec 8> lost.txt; echo > next
            while [ ! -e enough ]; do echo >&8; sleep 0.2; done""")
        self.guest.check(f"""{CAPTURING}
            rm -f go next started named enough; mkfifo go next
            taskset -c 0 sh busy.sh & root=$!
            until [ -e started ]; do sleep 0.05; done
            capture full --pid $root --buffer-size 256K -p '%evt.type %fd.filename' 'evt.dir=< and evt.buflen>=0 or
                (evt.dir=< and evt.type in (openat, getppid))'; ready full
            stall() {{ kill -STOP $(< full.pid); echo > go; read line < next; kill -CONT $(< full.pid); }}
            stall; until grep -q 'were full' full.err; do sleep 0.1; done
            until grep -q 'write reserved.txt' full.out; do sleep 0.1; done; : > named; read line < next
            stall; until grep -q 'write lost.txt' full.out; do sleep 0.1; done
            : > enough; ended full""")
        lines = self.guest.read("full.out").decode().splitlines()
        self.assertIn("openat reserved.txt", lines)
        self.assertNotIn("openat lost.txt", lines)


class OverloadOnTwoCpus(Overload, GuestTest):
    costly = True


@slow
class OverloadOnFourCpus(Overload, GuestTest):
    """These CPUs really run at once, even under emulation."""

    costly = True
    cpus = 4

    def test_threads_that_hop_between_wrapping_rings_keep_their_order(self):
        calls = 20000
        self.guest.write("hop.pl", f"""
            open my $file, "<", "/etc/passwd" or die;
            for my $worker (1 .. {self.cpus}) {{
                next if fork;
                for my $n (1 .. {calls}) {{
                    my $mask = pack "Q", 1 << ($n / 50 + $worker) % {self.cpus};
                    syscall({SCHED_SETAFFINITY[self.guest.architecture]}, 0, 8, $mask) == 0 or die if $n % 50 == 0;
                    sysseek $file, 1e6 + $n, 0;
                }}
                exit;
            }}
            1 while wait > 0""")
        result = self.guest.run("nice -n -20 sysdrill -v --buffer-size 1M -p '%thread.tid %evt.cpu %evt.rawres' "
                                "'evt.type=lseek and evt.rawres>1000000' --run nice -n 39 perl hop.pl", timeout=600)
        dropped = int(re.search(r"Driver Drops:(\d+)", result.stderr)[1])
        threads = [[tuple(map(int, line.split())) for line in lines] for lines in lines_by_thread(result.stdout).values()]
        self.assertEqual(len(threads), self.cpus, result.stderr)
        for seeks in threads:
            offsets = [offset for _, offset in seeks]
            self.assertEqual(offsets, sorted(set(offsets)))
            self.assertEqual({cpu for cpu, _ in seeks}, set(range(self.cpus)))
        self.assertLessEqual(calls * self.cpus - sum(map(len, threads)), dropped)


@slow
class Idle(GuestTest):
    """Counted in instructions, at one a nanosecond, so that the host's load has no say."""

    icount = True
    kernels = ("6.1",)

    def test_an_idle_capture_takes_under_a_hundredth_of_a_cpu(self):
        seconds = 10
        before, after = self.guest.check(f"""{CAPTURING}
            capture idle -w /dev/shm/idle.scap; ready idle; sleep 1
            cut -d ' ' -f 1 /proc/$(< idle.pid)/schedstat; sleep {seconds}; cut -d ' ' -f 1 /proc/$(< idle.pid)/schedstat
            finish idle""", timeout=600).split()
        self.assertLess(int(after) - int(before), seconds * 10**9 / 100)
