"""Nothing that a workload or a reader does may upset the kernel. Any kernel warning fails the test that caused it."""

import re

from capturing import CAPTURING
from harness import GuestTest, slow

LOAD = "while :; do measure wall open-close 200 0; done > /dev/null 2>&1 & load=$!"
STRESSORS = "sysbadaddr syscall enosys open rename dup sockfd sockpair udp clone fork vfork pthread sigq prctl"


@slow
class Harm(GuestTest):
    kernels = ("6.12-debug", "6.12-rt", "7.x")

    def capture_during(self, work, options=""):
        """Returns how many events came."""
        self.guest.check(f"""{CAPTURING}
            capture all -q -s 2000 --no-pushdown {options}; ready all
            {work}
            finish all""", timeout=900)
        return int(re.search(r"Driver Events:(\d+)", self.guest.read("all.err").decode())[1])

    def test_stressors(self):
        work = f"""mkdir -m 777 -p stress; cd stress
            for name in {STRESSORS}; do
                # Under KASAN, two seconds may not be enough for one operation.
                for seconds in 2 10; do
                    setpriv --reuid 65534 --regid 65534 --clear-groups \
                        timeout -s KILL 60 stress-ng --metrics-brief --$name 1 -t $seconds &> ../one.log || true
                    cat ../one.log
                    ! grep -qE "] $name +[1-9]" ../one.log || break
                done
            done &> ../stress.log; cd .."""
        self.assertGreater(self.capture_during(work), 10000)
        log = self.guest.read("stress.log").decode()
        self.assertEqual(re.findall(r"(?m)\] (\w+) +[1-9]\d* +\d+\.\d+ ", log), STRESSORS.split(), log)

    def test_bad_pointers_and_the_faults_that_they_cause(self):
        self.assertGreater(self.capture_during("bad_pointers; bad_pointers32", "--page-faults"), 6000)

    def test_a_cpu_that_leaves_and_comes_back_is_still_seen(self):
        self.guest.check(f"""{CAPTURING}
            online=/sys/devices/system/cpu/cpu1/online
            echo 0 > $online
            capture cpus -p '%evt.cpu %evt.type' evt.type=sync and evt.dir='<'; ready cpus
            {LOAD}
            for round in 1 2 3; do echo 1 > $online; taskset -c 1 sync; echo 0 > $online; done
            echo 1 > $online; kill $load
            finish cpus""", timeout=600)
        self.assertEqual(self.guest.read("cpus.out").decode(), "1 sync\n" * 3)

    def test_a_reader_that_is_stopped_and_then_killed(self):
        self.guest.check(f"""{CAPTURING}
            {LOAD}
            capture doomed -q --no-pushdown --buffer-size 256K; ready doomed
            kill -STOP $(< doomed.pid)
            measure wall read-write 10000 0
            kill -KILL $(< doomed.pid); wait $(< doomed.pid) || true
            kill $load
            [ ! -d /sys/module/sysdrill ] || rmmod sysdrill
            while bpftool link show | grep -q .; do sleep 0.1; done""", timeout=600)


@slow
class HarmToTheModule(GuestTest):
    kernels = ("6.12-debug",)
    engines = ("kmod",)

    def test_a_reader_that_corrupts_its_memory(self):
        self.guest.check(f"modprobe sysdrill; {LOAD}\nfaulty_reader 1 150 && kill $load && rmmod sysdrill", timeout=900)

    def test_a_hundred_loads_and_unloads_under_load(self):
        self.guest.check(f"""set -e; {LOAD}
            for cycle in $(seq 100); do modprobe sysdrill; faulty_reader $cycle 1; rmmod sysdrill; done
            kill $load""", timeout=900)
