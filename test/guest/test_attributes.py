"""What a process is and who runs it, against /proc, whichever way it came to be so."""

import re
import time
from pathlib import Path

from capturing import CAPTURING
from harness import GuestTest, slow

EXACT = ["thread.tid", "thread.vtid", "proc.pid", "proc.vpid", "proc.ppid", "proc.name", "proc.nthreads", "proc.tty",
         "proc.sid", "proc.pgid", "proc.vpgid", "proc.fdlimit", "proc.unit", "container.id", "thread.cgroup.memory",
         "user.uid", "group.gid", "user.loginuid", "thread.cap_effective", "thread.cap_permitted",
         "thread.cap_inheritable"]
# No event marks a change to these, so they are compared once the storm rests.
SAMPLED = ["proc.exeline", "user.name", "user.loginname", "group.name"]
FORMAT = "*%evt.arg.offset|" + "|".join("%" + field for field in EXACT + SAMPLED)
FILTER = "evt.type=lseek and evt.dir=< and evt.rawarg.offset>1000000000"
COLUMNS = "question, field, /proc, ours"

CAPABILITIES = {name: int(bit) for name, bit in
                re.findall(r"#define (CAP_\w+)\s+(\d+)", Path("/usr/include/linux/capability.h").read_text())}
UNITS = {"/system.slice/one.service": "one.service", "/system.slice/two.service/worker": "two.service"}
CONTAINERS = {"docker": "c0ffee123456", "user.slice": "box"}
WITH_LOGIN_UIDS = ("5.10", "6.1", "6.12", "6.12-rt", "7.x", "arm64")  # the checking kernel has no auditing


def names_in(text):
    return {row[2]: row[0] for row in (line.split(":") for line in text.splitlines())}


def kernel_facts(files, users, groups):
    status, stat, cmdline, loginuid, limits, cgroup = files
    status = {key: value.strip().split("\t") for key, value in (line.split(":", 1) for line in status.split(";")[:-1])}
    _, ppid, pgid, sid, tty = stat.rsplit(") ", 1)[1].split()[:5]
    uid, gid, loginuid = status["Uid"][1], status["Gid"][1], loginuid.replace("4294967295", "-1")
    cgroup = re.search(r"0::([^;]*)", cgroup)[1]
    values = [status["Pid"][0], status["NSpid"][-1], status["Tgid"][0], status["NStgid"][-1], ppid, status["Name"][0],
              status["Threads"][0], tty, sid, pgid, status["NSpgid"][-1], re.search(r"open files +(\d+)", limits)[1],
              UNITS.get(cgroup, "<NA>"), CONTAINERS.get(cgroup.split("/")[1], "host"), cgroup, uid, gid, loginuid,
              *(int(status[key][0], 16) for key in ("CapEff", "CapPrm", "CapInh")),
              cmdline.rstrip(), users.get(uid, uid), users.get(loginuid, loginuid.replace("-1", "<NA>")),
              groups.get(gid, gid)]
    return dict(zip(EXACT + SAMPLED, values, strict=True))


def traced_facts(text):
    answers = {}
    for line in text.splitlines():
        question, *values = line.split("|")
        answers[question] = {field: sum(1 << CAPABILITIES[name] for name in value.split()) if ".cap_" in field
                             else value.rstrip() for field, value in zip(EXACT + SAMPLED, values)}
    return answers


def differences(truth, ours, fields):
    return [(question, field, facts[field], ours.get(question, {}).get(field)) for question, facts in truth.items()
            for field in fields if facts[field] != ours.get(question, {}).get(field)]


class Changes(GuestTest):
    dearest = True
    kernels = WITH_LOGIN_UIDS

    def test_a_login_uid_that_is_set_with_no_exec(self):
        found = self.guest.check("""sysdrill -p '%evt.dir %user.loginuid %user.loginname' 'evt.type in (mkdir, mkdirat)' --run perl -e '
            open F, ">/proc/self/loginuid"; print F 33; close F or die; mkdir "/nope/parent";
            unless (fork) { mkdir "/nope/child"; exit } wait'""")
        self.assertEqual(found.splitlines(), ["> 33 www-data", "< 33 www-data"] * 2)

    def test_a_change_that_only_another_thread_saw_is_undone(self):
        """It is made from outside the capture, while the first thread waits, and undone once the second sleeps."""
        self.guest.write("limits.pl", """use threads;
            async { open my $in, "<changed"; mkdir "/nope/other"; open my $out, ">seen"; sleep }->detach;
            mkdir "/nope/before"; open my $out, ">started"; open my $in, "<undone"; mkdir "/nope/after";""")
        found = self.guest.check("""
            mkfifo started changed seen undone; ulimit -Sn 500
            limit() { while grep -q 'State:.[^S]' /proc/$pid/task/*/status; do :; done; prlimit --pid $pid --nofile=$1:; }
            sysdrill -p %proc.fdlimit 'evt.type in (mkdir, mkdirat) and evt.dir=<' --run perl limits.pl &
            : < started; pid=$(pgrep -x perl -n)
            limit 600; : > changed; : < seen; limit 500; : > undone; wait $!""")
        self.assertEqual(found.split(), ["500", "600", "500"])

    def test_the_titles_of_nginx(self):
        self.addCleanup(self.guest.end_processes)
        self.guest.check(f"""{CAPTURING}
            nginx; until pgrep -f 'nginx: worker'; do sleep 0.05; done
            capture titles --unbuffered -p '%evt.type %proc.exeline' 'proc.name=nginx and evt.dir=< and
                (evt.type=clone and evt.rawres=0 or evt.type=accept4)'
            ready titles; old=$(pgrep -f 'nginx: worker'); nginx -s reload
            for pid in $old; do while [ -e /proc/$pid ]; do sleep 0.05; done; done
            until grep -q 'accept4 nginx: worker process' titles.out; do curl -so /dev/null localhost; sleep 0.1; done
            finish titles""")
        self.assertEqual(self.guest.read("titles.out").decode().splitlines()[0].rstrip(),
                         "clone nginx: master process nginx")


class Storm(GuestTest):
    costly = True
    kernels = WITH_LOGIN_UIDS

    def conduct(self, steps):
        """Gives the kernel's facts at each question, and waits until the live capture has printed the last."""
        lines = self.guest.check(f"""
            : > truth; echo {steps} > orders
            until grep -q '^done' truth; do sleep 0.05; done
            last=$(grep -o '^[0-9]\\+' truth | tail -1)
            while [ -e live.pid ] && ! grep -q ^$last live.out; do sleep 0.05; done
            cat truth""", timeout=900).splitlines()[:-1]
        users, groups = (names_in(self.guest.read(f"/etc/{name}").decode()) for name in ("passwd", "group"))
        return {row[0]: kernel_facts(row[1:], users, groups) for row in (line.split("|") for line in lines)}

    def await_sampled_fields(self):
        deadline = time.monotonic() + 30 * self.guest.patience
        while True:
            truth = self.conduct(0)
            wrong = differences(truth, traced_facts(self.guest.read("live.out").decode()), SAMPLED)
            if not wrong or time.monotonic() > deadline:
                self.assertEqual(wrong, [], COLUMNS)
                return truth

    def check_storm(self, seed, steps, rests):
        self.guest.check(f"""rm -f orders live.*; mkfifo orders; cp /etc/passwd /etc/group .
            chameleon {seed} <> orders >> truth 2>&1 &""")
        try:
            self.conduct(steps // 2)
            self.guest.check(f"""{CAPTURING}
                capture live --unbuffered -p '{FORMAT}' '{FILTER}'
                capture whole --buffer-size 32M -w whole.scap; ready live whole""")
            truth, rested = {}, {}
            for _ in range(rests):
                truth |= self.conduct(steps)
                rested |= self.await_sampled_fields()
            self.guest.check("kill -INT $(< whole.pid); while [ -e /proc/$(< whole.pid)/exe ]; do sleep 0.05; done")
            whole, narrow = self.guest.fetch("whole.scap"), self.scratch / "narrow.scap"
            self.sysdrill("-r", whole, "-w", narrow, FILTER)
            replays = [self.sysdrill("-r", capture, "-p", FORMAT, FILTER).stdout for capture in (whole, narrow)]
            self.assertEqual(*replays)
            for text in (self.guest.read("live.out").decode(), replays[0]):
                self.assertEqual(differences(truth | rested, traced_facts(text), EXACT)[:9], [], COLUMNS)
            self.assertGreater(len(truth), rests * steps / 10)
            for field in EXACT + SAMPLED:
                self.assertGreater(len({facts[field] for facts in truth.values()}), 1, f"{field} never changed")
        finally:
            self.guest.end_processes()
            self.guest.check("cp passwd group /etc")

    def test_fields_equal_proc(self):
        self.check_storm(1, 1000, 1)

    @slow
    def test_fields_equal_proc_in_many_storms(self):
        for seed in range(2, 2 + self.rounds(6)):
            with self.subTest(seed):
                self.check_storm(seed, 1500, 3)
