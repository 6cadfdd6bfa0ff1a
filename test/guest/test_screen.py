"""The screen on a live capture, driven in tmux."""

import json
import re
from collections import Counter

from harness import MAIN_KERNELS, GuestTest, lengthy, servers, slow
from harness.terminal import Terminal

ID = "f100d" * 12 + "0000"
# The container is a cgroup with Docker's name and description. Its process works, grows, and floods one file.
NOISY = f"""
mkdir -p /sys/fs/cgroup/docker/{ID} /var/lib/docker/containers/{ID}
echo '{{"Name": "/noisy", "State": {{"Running": true}}, "Config": {{"Image": "flood:1"}}}}' \
    > /var/lib/docker/containers/{ID}/config.v2.json
cat > flood.pl <<'END'
open LOG, ">", "/tmp/flood; touch pwned.log";
for (;;) {{ $ballast = "x" x (60e6 + $n) if !$ballast && -e "grow"; $n++ for 1 .. 5000; syswrite LOG, "flooding line\\n";
    select undef, undef, undef, 0.05 }}
END
(echo 0 > /sys/fs/cgroup/docker/{ID}/cgroup.procs; exec perl flood.pl) &> /dev/null &
"""

OWN_VIEW = """view_info = {
    id = "mine", name = "Mine", filter = "fd.name contains flood", applies_to = {""},
    columns = {{name = "NA", field = "fd.name", is_key = true}, {name = "PID", field = "proc.pid"}},
    actions = {
        {hotkey = "a", command = "cp -v %fd.name /tmp/copy-%proc.pid"},
        {hotkey = "b", command = "wc -c %fd.name | cat"},
        {hotkey = "g", command = "echo 'pid is %proc.pid' | tr a-z A-Z"},
        {hotkey = "k", command = "kill %proc.pid", ask_confirmation = true, wait_finish = false},
    },
}"""


class OnTheScreen(GuestTest):
    def open(self, command, **size):
        screen = Terminal(self.guest.run, "/tmp/tmux", command, patience=120, **size)
        self.addCleanup(screen.close)
        return screen

    def setUp(self):
        self.guest.end_processes()
        self.guest.check(f"cd /tmp; rm -f grow; {NOISY}")


@lengthy
class DrillingDown(OnTheScreen):
    kernels = MAIN_KERNELS
    dearest = True

    def test_from_the_opening_view_to_a_container_its_file_and_the_data(self):
        screen = self.open("sysdrill --top", columns=110)
        screen.wait_for(r"^Processes  live.*\n.*\n.*\n *\d+ +\d+ +[1-9]\d*\.\d\d .* [1-9][\d.]+K? +0.00 perl flood.pl")
        screen.press("F2", "containers", "Enter", until=r"^Containers  live.* 1/1\n.*\n.*\n.* docker +flood:1 .* noisy")
        screen.press("Enter", until=r'^Processes .* 1/1 .*\nFilter: container.id="f100d')
        screen.press("F2", "files", "Enter", until=r"^Files .* 1/1 .*\n.*\n.*\n.* /tmp/flood; touch pwned.log$")
        screen.press("F5", until=r"perl \(\d+\) wrote 14 B to /tmp/flood.*\nflooding line\.$")
        screen.press("q", until="^status 0, modes restored")


@slow
class DrillingIntoAnalyses(OnTheScreen):
    costly = True
    kernels = MAIN_KERNELS

    def test_analyses_start_in_the_middle_of_a_capture(self):
        self.guest.check(servers.start_nginx(100))
        screen = self.open("sysdrill --top", columns=120)
        screen.wait_for("perl")
        screen.press("F2", "waits", "Enter", until=r"^Waits (.*\n)+ *\d+ perl .* [1-9]\d*\.\d\d")
        screen.press("F2", "findings", "Enter", until=r"^Findings .*\n.*\n.*\n *[^W\s]")
        self.guest.check("perl -e 'kill SEGV => $$'; :")
        screen.wait_for("SIGSEGV")
        self.guest.check("while curl -so /dev/null localhost/missing; do sleep 0.5; done &> /dev/null &")
        screen.press("F2", "requests", "Enter", until=r"^ *(\d+) +\1 .* nginx +server +http +GET +/missing")
        screen.press("q", until="^status 0, modes restored")


@slow
class Live(OnTheScreen):
    costly = True
    kernels = MAIN_KERNELS

    def test_memory_histories_pause_and_saving(self):
        screen = self.open("sysdrill --top --delay 500 proc.name=perl", columns=110)
        screen.wait_for(r" [▁-█]{4,} .* \dM .* perl flood.pl")
        self.guest.check("touch grow")
        screen.wait_for(r" (5\d|6\d|1\d\d)M +[\d.K]+ +0.00 perl flood.pl")
        paused = screen.press("p", until="PAUSED")
        self.guest.check("sleep 2")
        self.assertEqual(screen.text(), paused)
        screen.press("p", "w", "C-u", "part.scap", "Enter", until="Recording")
        self.guest.check("until sysdrill -r part.scap 2> /dev/null | grep -q flooding; do sleep 1; done")
        screen.press("C-c", until="Press Enter")
        screen.press("Enter", until="^Processes  live, last.*\n.*\n.*\n.*perl flood.pl")
        self.assertEqual(set(self.guest.check("sysdrill -r part.scap -p %proc.name").split()), {"perl"})
        screen.press("C-c", until="^status 0, modes restored")

    def test_actions_keep_traced_text_from_a_shell(self):
        self.guest.check("mkdir -p views")
        self.guest.write("views/v_mine.lua", OWN_VIEW)
        screen = self.open("SYSDIG_CHISEL_DIR=/tmp/views sysdrill --view mine proc.name=perl")
        pid = re.search(r"(?m)^ *(\d+)$", screen.wait_for(r"^ *\d+$"))[1]
        screen.press("b", until="the action is not run")
        screen.press("a", until=f"-> '/tmp/copy-{pid}'\n\nPress Enter")
        screen.press("Enter", until=rf"^ *{pid}$")
        screen.press("g", until=f"^PID IS {pid}\n\nPress Enter")
        screen.press("Enter", until=rf"^Mine .*\n.*\n.*\n *{pid}$")
        screen.press("k", until=f"^kill {pid}$")
        screen.press("n", until=rf"^ *{pid}$")
        self.guest.check(f"kill -0 {pid} && [ ! -e pwned.log ]")
        screen.press("k", "y", until="Nothing matches")

    def test_every_view_opens(self):
        screen = self.open("sysdrill --top --delay 300")
        screen.wait_for("perl")
        for line in self.guest.check("sysdrill --list-views").splitlines():
            view, name = line.split(None, 1)
            if view != "syscall_procs":
                screen.press("F2", view, "Enter", until=rf"^{re.escape(name)}  (\d+ events lost  )?live.*\n.*\n.*\n *\S")
        screen.press("q", until="^status 0, modes restored")

    def test_the_kernels_sums_equal_the_calls(self):
        self.guest.write("mix.pl", """
            open FILE, "+>", "/tmp/mix"; syswrite FILE, "x" x 1000 for 1 .. 300; sysseek FILE, 0, 0; sysread FILE, $x, 700;
            open NULL, ">", "/dev/null"; syswrite NULL, "x" x 50; pipe R, W; syswrite W, "pipe"; sysread R, $x, 4;
            unlink "fifo"; syscall 133, $name = "fifo", 010600, 0; open FIFO, "+<", "fifo"; syswrite FIFO, "fifo";
            $memory = syscall 319, $name = "memory", 0; syscall 1, $memory, $x, 4;
            $event = syscall 290, 1, 0; syscall 0, $event, $x = "12345678", 8;
            syscall 40, fileno W, fileno FILE, 0, 20; exec "net_mix", 5""")
        totals = []
        for option in "", "--no-pushdown":
            text = self.guest.check(f"sysdrill --top -j {option} --run perl mix.pl 2> /dev/null")
            rows = [row["d"] for sheet in text.split("\n]}\n")[:-1]
                    for row in json.loads(sheet + "]}")["slices"][-1].get("data", [])]
            totals.append(sum((Counter(file=row[7], net=row[8]) for row in rows), Counter()))
        self.assertGreater(totals[0]["file"], 300_770)
        self.assertGreater(totals[0]["net"], 0)
        self.assertEqual(totals[0], totals[1])
