"""The tables of a live capture against /proc: after a storm, after lost events, and under churn."""

import time

from capturing import SMALL_PAGES
from harness import GuestTest, slow
from test_command_line import TRACE

# Rewrites the file `tables` twice a second.
CHISEL = r"""
description = "Dumps the tables"
short_description = description
category = "Tests"
args = {}

function on_init()
    chisel.set_interval_ns(500000000)
    return true
end

function on_interval()
    local file = io.open("tables.new", "w")
    for tid, thread in pairs(sysdig.get_thread_table()) do
        if thread.comm:find("^storm") then
            file:write(table.concat({"task", tid, thread.pid, thread.comm}, "|"), "\n")
            if tid == thread.pid then
                file:write("parent|", tid, "|", thread.ptid, "\n")
                for number, fd in pairs(thread.fdtable) do
                    file:write(table.concat({"fd", tid, number, fd.type, fd.name}, "|"), "\n")
                end
            end
        end
    end
    file:close()
    os.rename("tables.new", "tables")
    return true
end

on_capture_end = on_interval
"""

PROC = r"""perl -e '
    sub slurp { open my $file, "<", shift or return ""; local $/; <$file> }
    for my $folder (glob "/proc/[0-9]*/task/*") {
        my ($pid, $tid) = $folder =~ /(\d+)/g;
        my ($comm, $ppid) = slurp("$folder/stat") =~ /\((storm.*)\) [^Z] (\d+)/ or next;
        print "task|$tid|$pid|$comm\n";
        next if $tid != $pid;
        print "parent|$pid|$ppid\n";
        print "fd|$pid|", s|.*/||r, "|", -d $_ ? "directory" : "file", "|", readlink, "\n" for glob "$folder/fd/*";
    }'
"""

KINDS = {"pipe": "pipe", "socket": "socket", "anon_inode": "event", "unix": "socket", "ipv4": "socket"}


def facts(text):
    """The lines as a set. Of a descriptor with no path, both sides agree only on the kind."""
    found = set()
    for line in text.splitlines():
        row = line.split("|")
        if row[0] == "fd" and not (row[4].startswith("/") and row[3] in ("file", "directory")):
            kind = row[4].split(":")[0] if row[3] == "file" else row[3]
            row[3:] = [KINDS.get(kind, kind)]
        found.add(tuple(row))
    return found


class Tables(GuestTest):
    def setUp(self):
        self.guest.write("/tmp/dump.lua", CHISEL)
        self.addCleanup(self.guest.end_processes)

    def start(self, options):
        self.guest.check(f"rm -rf tables storm; {TRACE} trace -c ./dump.lua {options}; echo $tracer >tracer")

    def storm(self, seed, steps):
        alive = int(self.guest.check(f"""
            rm -f alive; storm {seed} {steps} >alive 2>&1 </dev/null &
            until [ -s alive ]; do sleep 0.05; done; cat alive""", timeout=600))
        self.assertGreater(alive, 10)
        return alive

    def await_agreement(self, alive):
        deadline = time.monotonic() + 90 * self.guest.patience
        while True:
            truth, ours = facts(self.guest.check(PROC)), facts(self.guest.run("cat tables").stdout)
            if (truth == ours and sum(row[0] == "task" for row in truth) == alive) or time.monotonic() > deadline:
                break
        self.assertTrue(ours == truth, f"only ours: {sorted(ours - truth)}\nonly in /proc: {sorted(truth - ours)}")
        self.assertEqual(sum(row[0] == "task" for row in truth), alive)
        return truth

    def stop(self):
        return self.guest.check("kill -INT $(<tracer); while [ -e /proc/$(<tracer)/exe ]; do sleep 0.05; done; cat err")

    def assert_replay_agrees(self, truth):
        self.guest.check("rm tables; sysdrill -r x.scap -c ./dump.lua evt.type=nanosleep")
        self.assertEqual(facts(self.guest.check("cat tables")), truth)

    def check_storm(self, seed, steps):
        self.start("-w x.scap --buffer-size 32M")
        truth = self.await_agreement(self.storm(seed, steps))
        self.assertNotIn("lost", self.stop())
        self.assertEqual(self.guest.read("x.scap").count(b"sysdrill.scan_end"), 1, "a rescan adds a section")
        self.assert_replay_agrees(truth)

    def check_loss(self):
        self.start("-w x.scap --buffer-size 64K")
        self.guest.check("kill -STOP $(cat tracer)")
        alive = self.storm(2, 1000)
        self.guest.check("kill -CONT $(cat tracer)")
        # A scan that the stop interrupted agrees for a moment, until the waiting events are applied to it.
        self.await_agreement(alive)
        self.guest.check("rm tables")
        truth = self.await_agreement(alive)
        self.assertIn("events were lost", self.stop())
        self.assertIn("events were lost", self.guest.run("sysdrill -q -r x.scap").stderr)
        self.assert_replay_agrees(truth)


class Storm(Tables):
    costly = True

    def test_tables_built_from_events_alone_equal_proc(self):
        self.check_storm(1, 2500)

    def test_tables_are_right_again_after_lost_events(self):
        self.check_loss()

    @slow
    def test_a_capture_that_starts_in_the_middle(self):
        # Zeroing the first word of the storm's board takes away its remaining steps.
        alive = self.guest.check(TRACE + """
            rm -rf alive tables storm; nice -n 19 storm 3 1000000000 >alive 2>&1 </dev/null &
            until [ -e storm/a/f7 ]; do sleep 0.05; done
            trace -c ./dump.lua --buffer-size 32M
            head -c 4 /dev/zero 1<>storm/a/board
            until [ -s alive ]; do sleep 0.1; done; cat alive""", timeout=600)
        self.await_agreement(int(alive))
        self.assertNotIn("lost", self.guest.check("cat err"))


@slow
class FourCpus(Tables):
    costly = True
    cpus = 4

    def test_many_storms(self):
        for seed in range(10, 10 + self.rounds(6)):
            with self.subTest(seed):
                self.check_storm(seed, 10000)
            self.guest.end_processes()

    def test_tables_are_right_again_after_lost_events(self):
        self.check_loss()


@slow
class Churn(GuestTest):
    kernels = ("6.1",)
    kernel_arguments = SMALL_PAGES

    def test_memory_stays_flat_across_100000_processes(self):
        """With no filter, a recording would not follow descriptors."""
        before, after = map(int, self.guest.check(TRACE + """
            trace -w /dev/null evt.type!=switch
            for count in 2000 100000; do churn $count; awk '/Anonymous/ {print $2}' /proc/$tracer/smaps_rollup; done
            """, timeout=3000).split())
        self.assertLess(after - before, 512, f"from {before} to {after} KiB")
