"""What a capture knows of processes that were there before it."""

import json
import re

from harness import GuestTest

FIELDS = ("*%proc.name %proc.exe %proc.args %proc.exepath %proc.env %proc.cwd %proc.pid %proc.vpid %proc.pname "
          "%user.name %user.loginuid %proc.fdlimit %thread.cgroup.cpu %fd.num %fd.type %fd.name %fd.is_server")

# The holder has pid and network namespaces of its own.
SCRIPT = f"""
    rm -f held* ready err; mkdir -p /sys/fs/cgroup/held
    (echo $BASHPID > /sys/fs/cgroup/held/cgroup.procs; ulimit -n 321
     exec unshare -npf sh -c 'ip link set lo up
        exec setpriv --reuid www-data --regid www-data --clear-groups env -i A=b $(which holder) "x y" z') > ready &
    until grep -qs ready ready; do kill -0 $! || exit 1; sleep 0.05; done
    holder=$(cat /proc/$!/task/$!/children); echo $holder > pid
    export SYSDRILL_SCOPED_ONLY=1 # without it, the root of process 1 is looked at, to tell a container from the host
    strace -f -y -e trace=%file,getdents64 -o calls sysdrill --log-level info --pid $holder -w held.scap 2> err & tracer=$!
    until grep -qs 'capturing with' err; do kill -0 $tracer || exit 1; sleep 0.05; done
    kill -USR1 $holder; wait $tracer
"""


class Scan(GuestTest):
    engines = ("kmod",)

    @classmethod
    def setUpClass(cls):
        cls.guest.check(SCRIPT)
        cls.pid = int(cls.guest.read("pid"))
        cls.capture = cls.guest.fetch("held.scap")
        result = cls.sysdrill("-r", cls.capture, "-j", "-p", FIELDS, "evt.type=fstat and evt.dir=< and fd.num>=100")
        *cls.rows, cls.loner = map(json.loads, result.stdout.splitlines())

    def test_the_process_is_known_though_its_leader_has_exited(self):
        expected = {
            "proc.name": "a) R (b\nc", "proc.args": "x y z", "proc.env": "A=b", "proc.cwd": "/tmp/", "proc.pid": self.pid,
            "proc.vpid": 1, "user.name": "www-data", "proc.fdlimit": 321, "thread.cgroup.cpu": "/held",
            "proc.pname": None,
        }
        self.assertEqual({name: self.rows[0][name] for name in expected}, expected)
        self.assertRegex(self.rows[0]["proc.exepath"], "^/.*/holder$")

    def test_descriptors_of_every_kind(self):
        connection = "127.0.0.1:2001->127.0.0.1:45000"
        self.assertEqual([(row["fd.type"], row["fd.name"]) for row in self.rows], [
            ("ipv4", "127.0.0.1:45000"), ("ipv4", connection), ("ipv4", connection), ("ipv4", "127.0.0.1:2002"),
            ("ipv6", ":::2003"), ("ipv6", ""), ("unix", "/tmp/held socket"), ("netlink", ""),
            ("file", "/tmp/held\nfile"), ("directory", "/etc"), ("pipe", "/tmp/held pipe"), ("event", ""),
            ("signalfd", ""), ("eventpoll", ""), ("inotify", ""), ("timerfd", ""), ("memfd", "/memfd:held (deleted)"),
            ("pidfd", "")])
        self.assertEqual([row["fd.is_server"] for row in self.rows[1:3]], [False, True])

    def test_a_thread_that_shares_nothing(self):
        self.assertEqual([self.loner[name] for name in ("proc.pid", "proc.cwd", "fd.num", "fd.name")],
                         [self.pid, "/usr/", 100, "/dev/zero"])

    def test_no_other_process_is_looked_at(self):
        calls = self.guest.read("calls").decode()
        tracer = calls.split()[0]
        folders = set(re.findall(r'/proc(?:/|>, ")(\d+)', calls))
        self.assertEqual(folders - {tracer}, {str(self.pid)})

    def test_sysdig_opens_the_recording(self):
        result = self.command("sysdig", "-r", self.capture, "-p", "%fd.name", "evt.type=fstat and evt.dir=< and fd.num=102")
        self.assertEqual((result.status, result.stdout), (0, "127.0.0.1:2001->127.0.0.1:45000\n"), result)
