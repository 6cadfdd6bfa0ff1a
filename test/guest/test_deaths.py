"""Plants deaths, and expects their causes, live and from an ordinary recording."""

import json
import re

from capturing import CAPTURING
from harness import GuestTest, slow
from harness.guest import KERNEL_TROUBLE

# `start WAY` leaves a doomed process in $pid. `starve` has one pass the limit of the cgroup above its own.
PLANTING = CAPTURING + """
start() { rm -f doomed.pid; doomed $1 > doomed.pid & until [ -s doomed.pid ]; do sleep 0.05; done; pid=$!; }
reap() { wait $pid || true; }
starve() {
    mkdir -p /sys/fs/cgroup/shop/cart
    echo +memory > /sys/fs/cgroup/cgroup.subtree_control
    echo +memory > /sys/fs/cgroup/shop/cgroup.subtree_control
    echo 16M > /sys/fs/cgroup/shop/memory.max
    echo 64M > /sys/fs/cgroup/shop/cart/memory.max
    (echo 0 > /sys/fs/cgroup/shop/cart/cgroup.procs; exec doomed memory) || true
    rmdir /sys/fs/cgroup/shop/cart /sys/fs/cgroup/shop
}
"""


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def oom_report(guest):
    """Takes the kernel's log, where the call trace of an OOM kill is no sign of trouble."""
    log = guest.kernel_log()
    assert not KERNEL_TROUBLE.search(re.sub("Call [Tt]race:", "", log)), log
    return log


class Deaths(GuestTest):
    dearest = True

    def test_each_cause_live_and_from_a_recording(self):
        shell, killer = map(int, self.guest.check(PLANTING + """
            capture live -j -c deaths -w all.scap
            ready live
            {
                for way in success status fault tidy-fault abort pipe; do doomed $way || true; done
                start wait; /bin/kill -TERM $pid & killer=$!; reap
                start tidy; kill -TERM $pid; reap
                start wait; kill -KILL $pid; reap
                start wait; kill -SEGV $pid; reap
                starve
                sh -c 'kill -TERM $$' || true
            } > /dev/null
            finish live
            echo $$ $killer""").split())
        self.assertIn("oom_memcg=/shop,task_memcg=/shop/cart", oom_report(self.guest))
        live = [death for death in records(self.guest.check("cat live.out")) if death["proc.name"] == "doomed"]
        thread, = (death["death.fault.tid"] for death in live if death["proc.cmdline"] == "doomed fault")
        from_shell = f"from bash ({shell}), uid 0, a child of"
        self.assertEqual(len(live), 10, live)
        for death, (cause, summary) in zip(live, [
                ("failure", "exited with status 3"),
                ("crash", f"crashed with SIGSEGV at address 0x1230 in thread {thread}"),
                ("crash", "crashed with SIGSEGV at address 0x1230"),
                ("crash", "crashed with SIGABRT that it raised itself"),
                ("signal", "was killed by SIGPIPE from the kernel"),
                ("signal", f"was killed by SIGTERM from kill ({killer}), uid 0, a child of bash ({shell})"),
                ("signal", f"was killed by SIGTERM {from_shell}"),
                ("signal", f"was killed by SIGKILL {from_shell}"),
                ("signal", f"was killed by SIGSEGV {from_shell}"),
                ("oom", "was killed by the OOM killer: cgroup /shop reached its limit of 16 MiB")]):
            self.assertEqual((death["death.cause"], death["death.summary"][:len(summary)]), (cause, summary))
        suicide, = (death for death in records(self.guest.check("cat live.out")) if death["proc.name"] == "sh")
        self.assertEqual(suicide["death.sender.pid"], suicide["proc.pid"])
        self.assertEqual(live[1]["death.fault.address"], "0x1230")
        self.assertEqual((live[-1]["death.oom.cgroup"], live[-1]["death.oom.limit"]), ("/shop", 16 << 20))

        capture, few = self.guest.fetch("all.scap"), self.scratch / "few.scap"

        def replay(*words):
            return self.sysdrill("-r", capture, *words).stdout

        self.assertEqual(records(replay("-j", "-c", "deaths", "proc.name=doomed")), live)
        self.assertEqual(replay("-p", "%proc.cmdline, %evt.arg.comm", "death.cause=oom"), "doomed memory, doomed\n")
        self.assertNotIn("death", replay("-p", "%evt.type", "proc.name=doomed").split())
        delivered = replay("-p", "%evt.arg.sig %evt.rawarg.spid",
                           f"evt.type=signaldeliver and proc.pid={live[5]['proc.pid']}")
        self.assertEqual(set(delivered.splitlines()), {f"SIGTERM {killer}"})
        replay("-n", "3", "-w", few, "evt.category=process and not syscall.type exists")
        self.assertEqual(self.sysdrill("-r", few, "-p", "%evt.type").stdout.split(), ["procexit"] * 3)


@slow
class RareDeaths(GuestTest):
    costly = True
    memory_mib = 384
    spoils_guest = True

    def test_the_machine_runs_out_of_memory(self):
        self.guest.check(PLANTING + """
            capture live -p '%proc.name %death.oom.scope' death.cause=oom
            ready live
            choom -n 1000 doomed memory || true
            finish live""")
        self.assertIn("global_oom", oom_report(self.guest))
        self.assertEqual(self.guest.check("cat live.out"), "doomed machine\n")

    def test_a_sender_outside_the_scope_has_no_name(self):
        shell = self.guest.check(PLANTING + """
            start wait
            capture live -c deaths --pid $pid
            ready live
            kill -TERM $pid
            ended live
            echo $$""").strip()
        self.assertIn(f"was killed by SIGTERM from process {shell}, uid 0", self.guest.check("cat live.out"))

    def test_threads_that_end_together_make_one_death(self):
        causes = self.guest.check("sysdrill -p %death.cause proc.name=doomed --run "
                                  "bash -c 'for i in {1..100}; do doomed status > /dev/null; done; true'")
        self.assertEqual(causes.split(), ["failure"] * 100)
