"""What the kernel adds up equals what the program moved, and what userspace adds up."""

import json
import re
from collections import Counter

from harness import MAIN_KERNELS, GuestTest


def bytes_by_name(tables):
    totals = Counter()
    for table in tables:
        for row in table["data"]:
            totals[row[0]] += row[-1]
    return totals


class Counting(GuestTest):
    def count(self, arguments, program):
        """Returns the program's own totals, those of the last table, and the number of events."""
        result = self.guest.run(f"sysdrill -v -j {arguments} --run {program}", timeout=120)
        self.assertEqual(result.status, 0, result)
        moved = {name: int(size) for name, size in re.findall(r"^(mix-\S+) (\d+)$", result.stderr, re.M)}
        self.assertEqual(len(moved), 3, result)
        *seconds, total = [json.loads(line) for line in result.stdout.splitlines() if '"proc.pid"' in line]
        for name, size in bytes_by_name(seconds).items():
            self.assertLessEqual(size, moved[name])
        return moved, dict(bytes_by_name([total])), int(re.search(r"Driver Events:(\d+)", result.stderr)[1])


class Sums(Counting):
    costly = True

    def test_random_calls(self):
        moved, plain, all_events = self.count("--no-pushdown -c topprocs_net", "net_mix 1")
        _, summed, events = self.count("-c topprocs_net", "net_mix 1")
        self.assertEqual(plain, moved)
        self.assertEqual(summed, moved)
        self.assertLess(events, all_events / 4)

    def test_each_call_that_a_full_ring_leaves_out_is_counted(self):
        """Each turn outlasts a sum, and so starts one for each process. Every call moves one byte."""
        turns = 2500
        self.guest.write("turns.pl", f"""use IO::Socket::INET;
            $one = IO::Socket::INET->new(Proto => "udp", LocalAddr => "127.0.0.1") or die;
            $other = IO::Socket::INET->new(Proto => "udp", PeerAddr => "127.0.0.1:" . $one->sockport) or die;
            $one->connect($other->sockname) or die;
            kill "STOP", getppid;
            unless (fork) {{ for (1 .. {turns}) {{ sysread $other, $byte, 1; syswrite $other, "x" }} exit }}
            for (1 .. {turns}) {{ syswrite $one, "x"; sysread $one, $byte, 1; select undef, undef, undef, 0.001 }}
            wait; kill "CONT", getppid""")
        result = self.guest.run("sysdrill -v -j --buffer-size 256K -c topprocs_net --run taskset 1 perl turns.pl",
                                timeout=120)
        counted = bytes_by_name([json.loads(result.stdout.splitlines()[-1])])["perl"]
        dropped = int(re.search(r"Driver Drops:(\d+)", result.stderr)[1])
        self.assertGreater(dropped, 0)
        self.assertEqual(counted + dropped, 4 * turns, result)


class Questions(Counting):
    """Which calls are summed, which is the same for both engines."""

    kernels = MAIN_KERNELS
    dearest = True

    def test_32_bit_calls(self):
        if self.guest.architecture != "amd64":
            self.skipTest("32-bit programs are built only for x86")
        moved, summed, _ = self.count("-c topprocs_net", "net_mix32 2")
        self.assertEqual(summed, moved)

    def test_a_filter_on_the_thread(self):
        moved, summed, _ = self.count("-c topprocs_net proc.name=mix-b", "net_mix 3")
        self.assertEqual(summed, {"mix-b": moved["mix-b"]})

    def test_containers_are_summed_without_the_host(self):
        group = f"/sys/fs/cgroup/docker/{'c0ffee' * 10}1234"
        self.guest.write("both.sh", f"net_mix 5 2> /dev/null; mkdir -p {group}; echo $$ > {group}/cgroup.procs; exec net_mix 6")
        result = self.guest.run("sysdrill -j -c topcontainers_net --run sh both.sh", timeout=120)
        moved = sum(map(int, re.findall(r"^mix-\S+ (\d+)$", result.stderr, re.M)))
        self.assertEqual([row[-1] for row in json.loads(result.stdout.splitlines()[-1])["data"]], [moved], result)

    def test_nothing_counts_twice_beside_a_table_that_takes_the_calls(self):
        moved, summed, _ = self.count("-c topfiles_bytes -c topprocs_net", "net_mix 4")
        self.assertEqual(summed, moved)
