"""From the kernel to the table: nginx, MariaDB and file copies, live and from a recording."""

from harness import SYSDRILL, GuestTest, known_load, servers
from harness.known_load import QUESTIONS

LINE = "*%evt.rawtime %evt.cpu %proc.name %proc.pid %thread.tid %user.name %evt.dir %evt.type %fd.name %evt.info"
# -w alone prints nothing, so a chisel prints what is being recorded.
PRINTING_CHISEL = f"""
description, short_description, category, args = "Prints every event", "Prints every event", "Test", {{}}
function on_init() chisel.set_event_formatter("{LINE}") return true end
function on_event() return true end
"""
NOT_TRACERS = "proc.name!=sysdrill"
SHARED_FIELDS = "*%evt.rawtime|%thread.tid|%proc.name|%evt.dir|%fd.name|%evt.rawres"
# sysdig names the descriptor of a failed accept "NULL". It also loses a descriptor whose number is reused while
# another thread is still closing it, as happens among the threads of sysbench.
SHARED_CALLS = ("(evt.type in (read, write, writev, openat, close, recvfrom, sendto, connect, pread, pwrite) or "
                "(evt.type=accept and evt.failed=false)) "
                "and evt.dir=< and proc.name in (nginx, ab, mariadbd, cp, many)")


class Servers(GuestTest, known_load.RightAnswers):
    """Each question is asked live and of the recording, and both must give the right answer."""

    costly = True

    @classmethod
    def setUpClass(cls):
        cls.guest.write("print_all.lua", PRINTING_CHISEL)
        known_load.start_servers(cls.guest)
        commands = {name: f"-j {arguments}" for name, arguments in QUESTIONS.items()}
        commands["nginx"] = "-w nginx.scap proc.name=nginx"
        commands["all"] = f"-w all.scap -c ./print_all.lua {NOT_TRACERS}"
        cls.facts = known_load.trace_load(cls.guest, commands)
        cls.recording = cls.guest.fetch("all.scap")

    def replay(self, *arguments, program=SYSDRILL):
        result = self.command(program, "-r", *arguments)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return result.stdout

    def outputs(self, question):
        return {"live": self.guest.read(f"{question}.out").decode(),
                "recording": self.replay(self.recording, "-j", *QUESTIONS[question].split())}

    def assert_same_lines(self, first, second, at_least):
        first, second = first.splitlines(), second.splitlines()
        self.assertEqual([pair for pair in zip(first, second) if pair[0] != pair[1]][:5], [])
        self.assertEqual(len(first), len(second))
        self.assertGreater(len(first), at_least)

    def test_a_filtered_recording_holds_all_of_nginx_and_nothing_else(self):
        capture = self.guest.fetch("nginx.scap")
        self.assertEqual(set(self.replay(capture, "-p", "%proc.name").split()), {"nginx"})
        self.assertEqual(known_load.last_table(self.replay(capture, "-j", "-c", "topprocs_net")),
                         {"nginx": self.facts.http_bytes})
        self.assertEqual(known_load.last_table(self.replay(capture, "-j", "-c", "topfiles_bytes"))[servers.PAGE],
                         known_load.REQUESTS * known_load.PAGE_BYTES)

    def test_replay_prints_what_the_live_run_printed(self):
        live = self.guest.read("all.out").decode()
        replayed = self.replay(self.recording, "-c", self.guest.fetch("print_all.lua"), NOT_TRACERS)
        self.assert_same_lines(live, replayed, 5000)
        self.assertRegex(live, r"< rt_sigaction .*res=0 ")

    def test_sysdig_reads_the_recording_to_its_end_and_agrees(self):
        arguments = (self.recording, "-p", SHARED_FIELDS, SHARED_CALLS)
        self.assert_same_lines(self.replay(*arguments, program="sysdig"), self.replay(*arguments), 1000)
