"""What the command does around a live capture: --run, limits, signals and prompt output."""

import re

from harness import MAIN_KERNELS, GuestTest, lengthy

# Starts sysdrill in the background as $tracer, and returns once it is capturing.
TRACE = """
trace() {
    sysdrill --log-level info "$@" >out 2>err & tracer=$!
    until grep -qs 'capturing with' err; do kill -0 $tracer || exit 1; sleep 0.05; done
}
rm -f out err
"""


class Run(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def test_the_trace_goes_from_the_exec_to_the_exit(self):
        lines = self.guest.check("sysdrill -p '%evt.dir %evt.type' evt.type!=switch --run true").splitlines()
        self.assertEqual(lines[:2], ["> execve", "< execve"])
        self.assertEqual(lines[-2:], ["> exit_group", "> procexit"])
        self.assertEqual(lines.count("> execve"), 1)

    def test_the_status_is_the_commands(self):
        for command, status in [("sh -c 'exit 7'", 7), ("sh -c 'kill -9 $$'", 137), ("no-such-program", 127),
                                ("/etc/passwd", 126)]:
            with self.subTest(command):
                self.assertEqual(self.guest.run(f"sysdrill -q --run {command}").status, status)

    def test_the_command_takes_the_rest_of_the_line_and_inherits_nothing(self):
        self.assertEqual(self.guest.check("sysdrill -q --run echo -r -w --version"), "-r -w --version\n")
        probe = "sh -c 'ls /proc/$$/fd; grep -E \"^Sig(Ign|Blk)\" /proc/self/status'"
        self.assertEqual(self.guest.check(f"sysdrill -w x.scap --run {probe}"), self.guest.check(probe))

    def test_a_limit_ends_the_trace_but_not_the_command(self):
        result = self.guest.run("sysdrill -n 3 --run sh -c 'sleep 0.3; echo done >&2; exit 4'")
        self.assertEqual((result.status, len(result.stdout.splitlines()), result.stderr), (4, 3, "done\n"))

    def test_the_command_does_not_start_when_the_capture_cannot(self):
        result = self.guest.run("rm -f ran; sysdrill -w /no/such/folder/x --run touch ran; echo $?; ls ran")
        self.assertEqual(result.stdout, "1\n")
        self.assertIn("/no/such/folder/x", result.stderr)

    def test_a_recording_on_stdout_is_kept_apart_from_the_commands_output(self):
        result = self.guest.run("sysdrill -w - --run echo hello | sysdrill -r - -p %evt.buffer evt.type=write")
        self.assertEqual((result.status, result.stdout, result.stderr), (0, "hello.\n", "hello\n"))

    def test_the_command_line_of_stratosharks_remote_capture(self):
        engine = "--modern-bpf" if self.guest.engine == "bpf" else ""
        for condition in ["", "proc.name=cat"]:
            self.guest.check(f"""(while :; do cat /dev/null; done) &
                sysdrill --unbuffered {engine} --write=- --numevents=200 '{condition}' | cat > x.scap; kill %1""")
            self.guest.fetch("x.scap", stream := self.scratch / "x.scap")
            self.assertEqual(len(self.sysdrill("-r", stream).stdout.splitlines()), 200)
            self.assertGreater(len(self.command("sysdig", "-r", stream).stdout.splitlines()), 150)
            frames = self.command("tshark", "-n", "-r", stream, "-T", "fields", "-e", "frame.number", "-e", "_ws.malformed")
            self.assertGreaterEqual(len(frames.stdout.split()), 200)
            self.assertTrue(all(word.isdigit() for word in frames.stdout.split()), frames)

    def test_a_signal_is_passed_on(self):
        result = self.guest.run(TRACE + "trace -w x.scap --run sleep 600; kill $tracer; wait $tracer")
        self.assertEqual(result.status, 128 + 15, result)


class Ending(GuestTest):
    costly = True

    def test_an_interrupt_drains_the_rings_and_finishes_the_file_and_the_table(self):
        self.guest.check(TRACE + """
            trace -z -w x.scap -c topfiles_bytes fd.name=/tmp/written
            kill -STOP $tracer
            dd if=/dev/zero of=written bs=10 count=70 status=none
            kill -INT $tracer; kill -CONT $tracer; wait $tracer && gzip -t <x.scap""")
        self.assertRegex(self.guest.read("/tmp/out").decode(), r"700B +/tmp/written")
        self.assertRegex(self.guest.check("sysdrill -r x.scap -c topfiles_bytes"), r"700B +/tmp/written")

    def test_the_time_limit_follows_the_clock_when_nothing_matches(self):
        result = self.guest.run("timeout -s KILL 60 sysdrill -M 1 proc.name=nothing")
        self.assertEqual((result.status, result.stdout, result.stderr), (0, "", ""))

    def test_a_closed_pipe_ends_it_quietly(self):
        result = self.guest.run("(while :; do cat /dev/null; done) & timeout -s KILL 60 sysdrill proc.name=cat | head -1;"
                                "echo ${PIPESTATUS[0]}; kill %1")
        self.assertEqual((result.stdout.splitlines()[1], result.stderr), ("0", ""))


class Reporting(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def test_a_lone_line_is_not_held_back(self):
        self.guest.check(TRACE + """
            trace -p %evt.arg.path 'evt.type in (mkdir, mkdirat) and evt.dir=<'
            mkdir lone; rmdir lone
            until grep -q lone out; do sleep 0.02; done
            kill $tracer; wait $tracer""")
        self.assertEqual(self.guest.read("out"), b"/tmp/lone\n")

    def test_stats_give_each_cpu_its_events(self):
        stderr = self.guest.run("sysdrill -q -v --stats --run taskset 2 sh -c 'sleep 1.2'").stderr
        self.assertRegex(stderr, r"cpu1 [1-9]\d* events/s, 0 dropped")
        totals = {name: int(events) for name, events in re.findall(r"^(\d+|all) +(\d+) +\d+ +0$", stderr, re.M)}
        self.assertEqual(totals.pop("all"), sum(totals.values()))
        self.assertIn(f"Driver Events:{sum(totals.values())}\n", stderr)


@lengthy
class Stalls(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True
    WRITES = "dd if=/dev/zero of=written bs=80 count=60000 status=none"

    def recorded_writes(self):
        return int(self.guest.check("sysdrill -r x.scap evt.type=write and evt.dir=\\< | wc -l"))

    def test_a_pipe_that_is_not_read_costs_the_recording_nothing(self):
        result = self.guest.run(f"""
            rm -f pipe; mkfifo pipe; exec 7<> pipe
            sysdrill --buffer-size 64M -w x.scap -c echo_fds fd.name=/tmp/written --run {self.WRITES} > pipe""")
        self.assertEqual((result.status, self.recorded_writes()), (1, 60000), result)
        self.assertRegex(result.stderr, r"\d+ bytes for standard output were lost")

    def test_a_reader_that_comes_back_gets_whole_lines_and_the_rest_is_counted(self):
        result = self.guest.run(f"""
            rm -f err; echo 'args = {{}} function on_event() print(("x"):rep(99)) return true end' > lines.lua
            sysdrill --buffer-size 64M -c ./lines.lua -w x.scap fd.name=/tmp/written --run {self.WRITES} 2> err |
                {{ until grep -qs 'not being read' err; do sleep 0.1; done; uniq -c; }}
            cat err""")
        found = re.fullmatch(r" *(\d+) x{99}\n.*\n.*: (\d+) bytes for standard output were lost.*\n", result.stdout)
        self.assertTrue(found, result)
        events = int(self.guest.check("sysdrill -r x.scap | wc -l"))
        self.assertEqual(int(found[1]) * 100 + int(found[2]), events * 100)

    def test_a_signal_ends_a_run_whose_outputs_are_not_read(self):
        result = self.guest.run("""
            rm -f pipe; mkfifo pipe; exec 7<> pipe; set -m
            (while :; do cat /dev/null; done) &
            sysdrill proc.name=cat > pipe 2>&1 & tracer=$!
            until grep -qs pipe_write /proc/$tracer/task/*/wchan; do sleep 0.1; done
            kill -INT $tracer; wait $tracer; echo $?; kill %1""")
        self.assertEqual(result.stdout, "1\n")

    def test_a_stalled_syslog_daemon_costs_the_recording_nothing(self):
        self.guest.write("rules.yaml", b"- {rule: r, desc: d, output: o, priority: INFO, "
                                       b"condition: evt.type=write and fd.name=/tmp/written}")
        result = self.guest.run(f"""
            rm -f /dev/log; socat -u UNIX-RECV:/dev/log /dev/null & daemon=$!
            until [ -S /dev/log ]; do sleep 0.1; done; kill -STOP $daemon
            sysdrill --buffer-size 64M -q --syslog --rules rules.yaml -w x.scap --run {self.WRITES}
            status=$?; kill -KILL $daemon; rm /dev/log; exit $status""")
        self.assertEqual((result.status, self.recorded_writes()), (1, 60000), result)
        self.assertRegex(result.stderr, r"\d+ bytes for syslog were lost")

    def test_intervals_rotation_and_the_time_limit_outlive_a_clock_that_is_set(self):
        self.guest.write("tick.lua", b"""args = {} function on_init() chisel.set_interval_s(1) return true end
                                        function on_interval(second) print(second) return true end""")
        result = self.guest.run(TRACE + """
            rm -f part*; (while sleep 0.1; do cat /dev/null; done) &
            ticks() { local wanted=$(($(wc -l < out) + 2)); until [ $(wc -l < out) -ge $wanted ]; do sleep 0.1; done; }
            trace -M 1800 -c ./tick.lua -G 1 -w part proc.name=cat
            for step in -1 +2 -1; do
                ticks; date -s "$step hour" > /dev/null
                before=$(ls part* | wc -l); ticks; until [ $(ls part* | wc -l) -gt $((before + 1)) ]; do sleep 0.1; done
            done
            kill $tracer %1; wait $tracer; cat err""")
        hours = [round(int(seconds) / 3600) for seconds in re.findall(r"steps by ([-+]\d+) s", result.stdout)]
        self.assertEqual((result.status, hours), (0, [-1, 2, -1]), result)
