"""Push-down changes the cost of a capture and never its results."""

import random
import re
import shlex

from capturing import lines_by_thread
from harness import MAIN_KERNELS, GuestTest, slow

PUSHED_CHECKS = [
    "proc.name=changed", "proc.name=worker", "proc.name=renamed", "proc.name in (shapeshifter, changed)",
    "proc.name!=shapeshifter", "proc.pid=$pid", "proc.pid!=$pid", "thread.tid=$pid", "user.uid=1234", "user.uid!=0",
    "container.id=c0ffee123456", "container.id!=host", "container.id=host",
    "evt.failed=true", "evt.failed=false", "evt.res=ENOENT", "evt.res!=SUCCESS", "evt.rawres>0", "evt.rawres<0",
    "fd.type=file", "fd.type=ipv4", "fd.type in (pipe, unix)", "fd.typechar=f", "fd.l4proto=udp", "fd.l4proto=tcp",
    "fd.sockfamily=unix", "fd.port=7101", "fd.sport in (7102, 80)", "fd.cport=7101", "fd.sip=127.0.0.1",
    "evt.type=read", "evt.type=close", "evt.type in (write, sendfile, sendto)", "evt.type in (openat, dup)",
    "evt.type in (execve, prctl, setuid)", "evt.type in (poll, fcntl)", "evt.type!=read", "evt.dir=<", "evt.is_io=true",
    "evt.latency>0",
]
USERSPACE_CHECKS = [
    "fd.name contains data", "evt.buffer contains e", "proc.cwd contains shapes", "fd.num>=22",
    "proc.pname=shapeshifter", "fd.connected=true", "proc.name contains e",
]
FORMATS = [
    "%evt.info", "%evt.res", "%fd.name %fd.type", "%evt.buffer", "latency=%evt.latency", "%proc.cwd %user.uid",
    "%fd.num %fd.sport %fd.cip %fd.l4proto", "%container.id %proc.exepath %proc.fdopencount",
]
CAPTURES_AT_ONCE = 7

# The workload keeps to one CPU, so that every capture sees its threads' calls in the same order.
ROUND = """
mkdir -p round && cd round && rm -f * && mkfifo go
taskset 1 shapeshifter go {held}< /dev/null & pid=$!
until [ -n "$(ls -l /proc/$pid/fd | grep /go)" ]; do sleep 0.05; done
capture() {{ name=$1; shift; sysdrill --log-level info --buffer-size 1M -v --pid $pid "$@" >$name.out 2>$name.err & }}
capture all --no-pushdown -w all.scap
{captures}
until [ "$(cat *.err | grep -c 'capturing with')" = {count} ]; do
    grep -v 'capturing with' *.err >&2 && exit 1
    sleep 0.05
done
echo >go
for job in $(jobs -p); do wait $job || {{ cat *.err >&2; exit 1; }}; done
echo $pid
"""


def random_filter(rng, depth=2):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(PUSHED_CHECKS if rng.random() < 0.85 else USERSPACE_CHECKS)
    left, right = random_filter(rng, depth - 1), random_filter(rng, depth - 1)
    return rng.choice([f"({left} and {right})", f"({left} and {right})", f"({left} or {right})",
                       f"({left} and not {right})"])


def comparable(text):
    """The call that moves a thread into a container can match at its exit alone, and push-down then has no enter."""
    return lines_by_thread(re.sub(r"(?m)^(\d+ \S+ < pwritev) .*", r"\1", text))


def delivered(stderr):
    return int(re.search(r"Driver Events:(\d+)", stderr)[1])


class Comparing(GuestTest):
    def compare(self, cases, held=60):
        """Returns how many of the cases both matched something and left something in the kernel.

        The descriptor `held` sets the size of the workload's table, by which eBPF may choose its way to a file.
        """
        # Context switches are left out, since two captures cannot be started on the same one.
        commands = [(f"*%thread.tid %proc.name %evt.dir %evt.type {fields}", f"evt.type!=switch and {condition}")
                    for condition, fields in cases]
        captures = "\n".join(f'capture {n} -p {shlex.quote(line)} "{condition}"'
                             for n, (line, condition) in enumerate(commands))
        pid = self.guest.check(ROUND.format(captures=captures, count=len(cases) + 1, held=held), timeout=300).strip()
        recording = self.guest.fetch("/tmp/round/all.scap")
        calls = len(self.sysdrill("-r", recording, "evt.type!=switch").stdout.splitlines())

        useful = 0
        for n, (line, condition) in enumerate(commands):
            with self.subTest(filter=condition, format=line):
                whole = self.sysdrill("-r", recording, "-v", "-p", line, condition.replace("$pid", pid))
                self.assertEqual(whole.status, 0, whole)
                pushed = self.guest.read(f"/tmp/round/{n}.out").decode()
                self.assertEqual(comparable(pushed), comparable(whole.stdout))
                useful += bool(pushed) and delivered(self.guest.read(f"/tmp/round/{n}.err").decode()) < calls
        return useful

    def compare_random(self, seed, rounds):
        rng = random.Random(seed)
        useful = sum(self.compare([(random_filter(rng), rng.choice(FORMATS)) for _ in range(CAPTURES_AT_ONCE)],
                                  held=60 if number % 2 else 300)
                     for number in range(rounds))
        self.assertGreaterEqual(useful, rounds * CAPTURES_AT_ONCE / 2)


class PushDown(Comparing):
    costly = True

    def test_only_slow_calls_leave_the_kernel(self):
        self.guest.write("slow.pl", """getppid for 1..5000; pipe R, W;
            if (!fork) { select undef, undef, undef, 1.5; syswrite W, "late"; exit } sysread R, $_, 9""")
        result = self.guest.run("sysdrill -v -p '%evt.type %evt.latency %evt.buffer' 'evt.latency>1000000000' "
                                "--run perl slow.pl")
        self.assertRegex(result.stdout, r"^read \d{10} late\n$")
        self.assertLess(delivered(result.stderr), 1000)
        self.guest.check("sysdrill -w slow.scap 'evt.latency>1000000000' --run perl slow.pl")
        self.assertRegex(self.guest.check("sysdrill -r slow.scap -p '%evt.type %evt.latency %evt.buffer'"),
                         r"^read \d{10} late\n$")

    def test_planning_again_adds_the_hooks_that_it_needs(self):
        self.guest.write("more.lua", """args = {}
            function on_init() chisel.set_filter("evt.type=getpgid and evt.dir=<") return true end
            function on_event()
                if evt.get_type() == "getpgid" then
                    chisel.set_filter("evt.type in (getpgid, getppid, signaldeliver)")
                    marks = (marks or 0) + 1
                    if marks == 6 then io.open("seen", "w"):close() end
                else
                    print(evt.get_type())
                end
                return true
            end""")
        self.guest.write("more.pl", """until (-e "seen") { getpgrp 1; select undef, undef, undef, 1 }
            $SIG{USR1} = sub {}; getppid; kill USR1, $$""")
        self.assertEqual(self.guest.check("rm -f seen; sysdrill -c ./more.lua --run perl more.pl").split(),
                         ["getppid", "getppid", "signaldeliver"])

    def test_random_filters(self):
        self.compare_random(seed=1, rounds=1)

    @slow
    def test_many_random_filters(self):
        self.compare_random(seed=2, rounds=self.rounds(20))


class Plans(Comparing):
    """What the planner asks for in particular cases, which is the same for both engines."""

    kernels = MAIN_KERNELS
    dearest = True

    def test_a_thread_that_comes_to_match_has_all_its_descriptors(self):
        traits = ["proc.name=changed", "proc.name=worker", "proc.name=renamed", "user.uid=1234",
                  "container.id=c0ffee123456", "proc.pid=$pid", "fd.type=ipv4"]
        self.assertEqual(self.compare([(trait, "%evt.info latency=%evt.latency") for trait in traits]), len(traits))
        self.assertIn("changed > pwrite fd=20(<f>/tmp/shapes/data) size=9 pos=0", self.guest.read("/tmp/round/0.out").decode())

    def test_state_takes_only_the_calls_that_change_a_descriptor(self):
        result = self.guest.run("rm -f marked; sysdrill -v -p '*%fd.name' proc.name=marked and evt.type=lseek and "
                                "evt.dir='<' --run marker")
        self.assertEqual(result.stdout.splitlines(), ["/etc/passwd", "/etc/group", "", "/etc/hosts", "/etc/hosts",
                                                      "/etc/hosts", "127.0.0.1:7202->127.0.0.1:7201"])
        self.assertLess(delivered(result.stderr), 100)

    def test_facts_that_state_does_without_are_there_for_whoever_reads_them(self):
        self.guest.write("accept.pl", """use IO::Socket::INET;
            $server = IO::Socket::INET->new(Listen => 7, LocalAddr => "127.0.0.1") or die;
            $client = IO::Socket::INET->new("127.0.0.1:" . $server->sockport) or die; $server->accept or die""")
        for line, call, expected in [("%evt.arg.queuemax", "accept4", "^7$"), ("%evt.info", "accept4", " queuemax=7"),
                                     ("%evt.rawarg.protocol", "socket", "^6$")]:
            with self.subTest(line):
                self.assertRegex(self.guest.check(
                    f"sysdrill -p '{line}' 'evt.type={call} and evt.dir=<' --run perl accept.pl | tail -1"), expected)

    def test_a_container_whose_id_is_a_name_is_not_missed(self):
        groups = {"web": "lxc.payload.web/init.scope", "db": "lxc/db", "cache": "default/cache", "pod": "k8s.io/pod"}
        self.guest.write("visit.sh", "".join(f"""
            mkdir -p /sys/fs/cgroup/{group}
            sh -c 'echo $$ > /sys/fs/cgroup/{group}/cgroup.procs; exec sync /dev/shm'""" for group in groups.values()))
        for condition, expected in [("!=host", list(groups)), (" in (db, pod)", ["db", "pod"])]:
            found = self.guest.check(f"sysdrill -p %container.id 'evt.type=fsync and evt.dir=> and container.id{condition}' "
                                     "--run sh visit.sh")
            self.assertEqual(found.split(), expected)

    def test_a_held_enter_changes_no_line(self):
        self.compare([("evt.latency>0", "%evt.info"), ("evt.latency>0 and fd.type=file", "%evt.info %fd.name"),
                      ("evt.latency>0 and evt.failed=true", "%evt.info latency=%evt.latency")])

    def test_a_late_enter_has_what_the_call_took_from_memory(self):
        self.guest.write("late.pl", "use IO::Poll; pipe R, W; $poll = IO::Poll->new; $poll->mask(\\*R => POLLIN); $poll->poll(0.3)")
        self.guest.check("sysdrill -w late.scap 'evt.latency>200000000' --run perl late.pl")
        self.assertRegex(self.guest.check("sysdrill -r late.scap -p %evt.call evt.dir='<'"), r"events=POLLIN")

    def test_a_port_is_tested_in_the_kernel(self):
        self.guest.write("ports.pl", """use IO::Socket::INET;
            for $port (7351, 7352) {
                $server = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1:$port", ReuseAddr => 1) or die;
                $client = IO::Socket::INET->new("127.0.0.1:$port") or die; $peer = $server->accept;
                for (1 .. ($port == 7351 ? 2000 : 3)) { syswrite $client, "x"; sysread $peer, $byte, 1 } }""")
        result = self.guest.run("sysdrill -v -p '%evt.type %fd.sport' 'fd.port=7352 and evt.is_io=true and evt.dir=<' "
                                "--run perl ports.pl")
        self.assertEqual(result.stdout, "write 7352\nread 7352\n" * 3, result)
        self.assertLess(delivered(result.stderr), 1000)

    def test_a_call_keeps_its_latency_however_often_the_plan_changes(self):
        """One read begins under each of two plans, and both end several changes later."""
        self.guest.write("changing.lua", """args = {}
            local filters = {"evt.type=read and evt.latency>1s", "evt.type in (read, getppid) and evt.latency>=0"}
            local turn, latency = 0, nil
            function on_init()
                latency = chisel.request_field("evt.latency")
                chisel.set_filter(filters[1]); chisel.set_interval_ns(500000000)
                return true
            end
            function on_interval()
                if turn < 5 and io.open("asked" .. turn) then
                    turn = turn + 1; chisel.set_filter(filters[turn % 2 + 1])
                elseif turn > 0 then
                    io.open("changed" .. turn, "w"):close()
                end
                return true
            end
            function on_event() if (evt.field(latency) or 0) > 1e9 then print(evt.get_type()) end return true end""")
        self.guest.write("changing.pl", """pipe R, W;
            for $turn (0 .. 4) {
                if ($turn < 2 && !fork) { sysread R, $_, 1; exit }
                select undef, undef, undef, 0.5; open ASK, ">asked$turn";
                select undef, undef, undef, 0.1 until -e "changed" . ($turn + 1) }
            syswrite W, "ab"; wait; wait""")
        self.assertEqual(self.guest.check("sysdrill -c ./changing.lua --run perl changing.pl").split(), ["read", "read"])
