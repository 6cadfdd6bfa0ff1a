"""A scoped capture keeps to its process tree."""

import re

from capturing import CAPTURING
from harness import GuestTest, scap_blocks

SECRET = "0utsider"

# Forks, execs and writes all the time, under a name, an argument and a variable that must not show anywhere.
OUTSIDER = f"""
cp /bin/sh {SECRET}
KEY={SECRET} ./{SECRET} -c 'while :; do echo {SECRET} > {SECRET}.txt; sleep 0.02; done' > /dev/null 2>&1 &
outsider=$!
"""

# Each member leaves its pid behind. The orphan speaks only once its parent is gone.
TREE = """
echo $$ > root.id
sh -c 'echo $$ > child.id; sh -c "echo \\$\\$ > grandchild.id"; :'
(sh -c 'read line < orphan.fifo; echo $$ > orphan.id; echo > done.fifo' &)
echo > orphan.fifo
read line < done.fifo
"""


class Scope(GuestTest):
    def setUp(self):
        self.guest.check("rm -rf ./*; mkfifo orphan.fifo done.fifo go.fifo")

    def pid_of(self, member):
        return self.guest.read(f"{member}.id").decode().strip()

    def replay(self, *words):
        result = self.sysdrill("-r", self.guest.fetch("tree.scap"), *words)
        self.assertEqual(result.status, 0, result)
        return result.stdout.splitlines()

    def test_run_sees_its_whole_tree_and_nothing_else(self):
        self.guest.write("tree.sh", TREE)
        self.guest.check(f"""set -e; {OUTSIDER}
            SYSDRILL_SCOPED_ONLY=1 strace -y -e trace=%file -o opened sysdrill -w tree.scap --run sh tree.sh
            kill $outsider""")
        writers = self.replay("-p", "%proc.pid %fd.filename", "evt.type=write and evt.dir=< and fd.name endswith .id")
        self.assertEqual(writers, [f"{self.pid_of(member)} {member}.id"
                                   for member in ("root", "child", "grandchild", "orphan")])

        births = self.replay("-p", "%thread.tid", "evt.type in (clone, clone3, fork, vfork) and evt.rawres=0")
        members = {self.pid_of("root"), *births}
        self.assertEqual(set(self.replay("-D", "-p", "%thread.tid", "thread.tid>0")), members)
        self.assertNotIn(SECRET.encode(), self.guest.read("tree.scap"))
        hidden_too = {str(tid) for tid, _, _ in scap_blocks.events(self.guest.read("tree.scap")) if tid > 0}
        self.assertEqual(hidden_too, members)
        self.assertTrue(self.replay("-p", "%evt.type", "evt.latency.asleep>0"), "the scheduler's facts are missing")

        opened = self.guest.read("opened").decode()
        folders = set(re.findall(r'/proc(?:/|>, ")(\d+)', opened))
        own = set(re.findall(r'"/proc/self/.*</proc/(\d+)', opened))
        self.assertIn(self.pid_of("root"), folders)
        self.assertLessEqual(folders - own, members)

    def test_pid_takes_old_descendants_and_gives_up_a_reused_pid(self):
        self.guest.write("tree.sh", """
            sh -c 'echo $$ > waiting.id; read line < go.fifo; echo $$ > child.id'
            read line < done.fifo""")
        self.guest.check(f"""{CAPTURING}{OUTSIDER}
            sh tree.sh & root=$!
            until [ -s waiting.id ]; do sleep 0.05; done
            SYSDRILL_SCOPED_ONLY=1 capture tree --pid $root -w tree.scap; ready tree
            kill $outsider; wait $outsider || true
            echo > go.fifo
            child=$(< waiting.id)
            while [ -d /proc/$child ]; do sleep 0.05; done
            until [ "$(cat reused.id)" = $child ]; do
                echo $((child - 1)) > /proc/sys/kernel/ns_last_pid
                ./{SECRET} -c 'echo $$ > reused.id'
            done 2> /dev/null
            echo > done.fifo
            ended tree""")
        writers = self.replay("-p", "%proc.pid %fd.filename", "evt.type=write and evt.dir=< and fd.name endswith .id")
        self.assertEqual(writers, [f"{self.pid_of('waiting')} child.id"])
        self.assertNotIn(SECRET.encode(), self.guest.read("tree.scap"))


class Refusals(GuestTest):
    kernels = ("6.1",)

    def assert_refused(self, command, *words):
        result = self.guest.run(command)
        self.assertNotEqual(result.status, 0, result)
        self.assertEqual(result.stdout, "")
        for word in words:
            self.assertIn(word, result.stderr)

    def test_scoped_only_refuses_the_whole_machine(self):
        self.assert_refused("SYSDRILL_SCOPED_ONLY=1 sysdrill -n 1", "SYSDRILL_SCOPED_ONLY", "--run")

    def test_a_pid_that_does_not_exist(self):
        self.assert_refused("sysdrill --pid 4000000", "no process 4000000")

    def test_a_pid_namespace(self):
        self.assert_refused("unshare --pid --fork --mount-proc sysdrill --run true", "pid namespace", "--pid=host")

    def test_rings_that_are_too_large(self):
        self.assert_refused("sysdrill --buffer-size 512M -n 1", "at most 256 MiB")

    def test_only_root_may_capture_whatever_the_mode_of_the_device(self):
        self.guest.check("modprobe sysdrill; [ $(stat -c %a /dev/sysdrill) = 600 ] && chmod 666 /dev/sysdrill")
        self.addCleanup(self.guest.check, "chmod 600 /dev/sysdrill")
        nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups sysdrill"
        self.assert_refused(f"{nobody} -n 1", "root", "sudo")
        self.assert_refused(f"{nobody} --engine auto -n 1", "kmod: /dev/sysdrill opens only for root",
                            "bpf: loading eBPF programs needs root")
