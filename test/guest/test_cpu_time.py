"""Totals of CPU time against the kernel's own accounting of a control group."""

import json

from harness import GuestTest

# Each workload runs in a group of its own, where it sleeps until the capture has started.
PREPARE = """
grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
group=$(awk '$3 == "cgroup2" {print $2; exit}' /proc/mounts)/measured$RANDOM; mkdir $group
used() { awk '$1 == "usage_usec" {print $2 * 1000}' OFMT=%.0f $group/cpu.stat; }
cp /bin/dash work
"""
WORKLOADS = {
    "processes": "for i in $(seq 60); do /bin/true; done",
    "threads": "short_threads 600",
    "one process": "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done",
}


def total_of(table, keep=lambda row: True):
    return sum(row[-1] for row in table["data"] if keep(row))


class CpuTime(GuestTest):
    dearest = True

    def replay(self, capture, *words):
        return json.loads(self.sysdrill("-r", capture, "-j", "-c", *words).stdout)

    def test_short_lives_count_live_and_in_recordings(self):
        for name, workload in WORKLOADS.items():
            with self.subTest(name):
                self.guest.write("workload.sh", f"echo $$ > $1/cgroup.procs; echo $$ > ready; read line < start; {workload}")
                lines = self.guest.check(f"""{PREPARE}
                    rm -f ready start log; mkfifo ready start
                    sh -c "./work workload.sh $group; :" & parent=$!
                    read worker < ready; until grep -q '^State:.S' /proc/$worker/status; do :; done; before=$(used)
                    sysdrill --log-level info -j -c topcontainers_cpu -w few.scap --pid $parent \\
                        proc.name!=sh and 'evt.type in (procinfo, mkdir)' > tables 2> log & tracer=$!
                    until grep -qs 'capturing with' log; do sleep 0.1; done
                    echo > start; wait $tracer; tail -n 1 tables; echo $(($(used) - before))""").splitlines()
                live, kernels = total_of(json.loads(lines[0])), int(lines[1])
                self.assertAlmostEqual(live / kernels, 1, delta=0.05)
                self.assertEqual(total_of(self.replay(self.guest.fetch("few.scap"), "topcontainers_cpu", "proc.name!=sh")), live)

    def test_a_process_that_outlives_the_capture_counts_in_whole_and_in_each_file(self):
        lines = self.guest.check(f"""{PREPARE}
            set -m; mkfifo go done
            ./work -c "echo \\$\\$ > $group/cgroup.procs; echo > done; read line < go; trap 'echo > done; read line < go' USR1
                       while :; do :; done" & spinner=$!
            read < done; until grep -q '^State:.S' /proc/$spinner/status; do :; done; before=$(used)
            sysdrill --log-level info -G 1 -w part evt.type=mkdir 2> log & tracer=$!
            until grep -q 'capturing with' log; do sleep 0.1; done; until [ -s part1 ]; do sleep 0.1; done
            echo > go; until [ -e part4 ]; do sleep 0.1; done
            kill -USR1 $spinner; read < done; kill -INT $tracer; wait $tracer
            echo $(($(used) - before)); kill -KILL $spinner; cat $(ls -v part*) > joined.scap""").splitlines()

        def of_work(capture):
            return total_of(self.replay(self.guest.fetch(capture), "topprocs_cpu"), lambda row: row[0] == "work")
        self.assertAlmostEqual(of_work("joined.scap") / int(lines[0]), 1, delta=0.05)
        self.assertGreater(of_work("part3"), 0)
