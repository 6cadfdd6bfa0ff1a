"""Each new chisel must find a cause that the test plants, live and on replay alike."""

import json
import re

from harness import MAIN_KERNELS, GuestTest, slow

MILLISECOND = 10**6
CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
WAYS = "epoll", "poll", "select", "read"

WORKLOAD = f"""
for way in {" ".join(WAYS)} lock; do stall $way & done; wait
perl -MIO::Socket::INET -e '
    $closed = IO::Socket::INET->new(LocalAddr => "127.0.0.1:4999") or die;
    IO::Socket::INET->new(PeerAddr => "127.0.0.1:4999", Blocking => $_, Timeout => $_ ? undef : 60) for 1, 0'
./middle -c './inner -c "echo new > app.tmp; mv app.tmp app.conf; echo more >> app.conf; true"; true'
chmod 600 app.conf
truncate -s 1 app.conf
rm app.conf
"""


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class PlantedCauses(GuestTest):
    kernels = MAIN_KERNELS
    costly = True
    CHISELS = {"waits": [], "conns": [], "file_history": ["/tmp/app.conf"]}

    @classmethod
    def setUpClass(cls):
        cls.guest.write("workload.sh", WORKLOAD)
        chisels = " ".join(f"-c {name} {' '.join(words)}" for name, words in cls.CHISELS.items())
        result = cls.guest.run(f"""cp /bin/dash middle; cp /bin/dash inner; echo old > app.conf
            sysdrill -j -w all.scap {chisels} -c vmstat 0.5 -c timeline timeline.json --run bash workload.sh""")
        assert result.status == 0, result
        cls.live = json_lines(result.stdout)
        cls.clients = {way: (int(pid), port) for way, pid, port in re.findall(r"(\w+) (\d+) (\d+)\n", result.stderr)}
        cls.recording = cls.guest.fetch("all.scap")

    def having(self, key):
        return [record for record in self.live if key in record]

    def test_waits_blames_the_connection_to_the_server_that_stalls(self):
        self.assertEqual(set(self.clients), set(WAYS))
        for way, (pid, port) in self.clients.items():
            with self.subTest(way):
                client, = [row for row in self.having("causes") if (row["proc.pid"], row["proc.name"]) == (pid, "stall")]
                cause = next(cause for cause in client["causes"] if cause["kind"] == "network")
                self.assertRegex(cause["on"], rf"^127.0.0.1:\d+->127.0.0.1:{port}$")
                # Under load the client may reach its wait some time after the server began to stall.
                self.assertGreater(cause["longest"], 100 * MILLISECOND)
                # It sleeps for 300 ms, less what it spends on a CPU or in the run queue.
                self.assertGreater(client["idle"], 200 * MILLISECOND)

    def test_waits_shows_the_servers_asleep_and_the_mutex_contended(self):
        stalls = [row for row in self.having("causes") if row["proc.name"] == "stall"]
        # A timer starts while its thread is still on a CPU, so a sleep of 200 ms can be asleep for less.
        self.assertEqual(sum(row["sleep"] > 100 * MILLISECOND for row in stalls), len(WAYS) + 1, stalls)
        self.assertEqual(sum(row["locks"] > 100 * MILLISECOND for row in stalls), 1, stalls)

    def test_conns_finds_the_refused_connects(self):
        refused = [row for row in self.having("outcome") if row["server"] == "127.0.0.1:4999"]
        self.assertEqual([(row["proc.name"], row["outcome"]) for row in refused], [("perl", "ECONNREFUSED")] * 2)

    def test_conns_gives_both_ends_their_bytes_and_duration(self):
        _, port = self.clients["epoll"]
        ends = [row for row in self.having("outcome") if row["server"] == f"127.0.0.1:{port}"]
        self.assertEqual(sorted((row["outcome"], row["received"], row["sent"], row["is_open"]) for row in ends),
                         [("accepted", 3, 9, False), ("connected", 9, 3, False)])
        self.assertGreaterEqual(min(row["duration"] for row in ends), 200 * MILLISECOND)

    def test_file_history_finds_the_grandchild(self):
        history = [(row["action"], "<".join(process["name"] for process in row["ancestry"]).split("<bash")[0])
                   for row in self.having("ancestry")]
        self.assertEqual(history, [
            ("renamed", "mv<inner<middle"), ("opened", "inner<middle"), ("wrote", "inner<middle"), ("changed", "chmod"),
            ("opened", "truncate"), ("truncated", "truncate"), ("deleted", "rm")])

    def test_vmstat_counts_the_traffic_and_has_the_machines_columns(self):
        lines = self.having("net_in")
        self.assertEqual([sum(line[key] for line in lines) for key in ("net_in", "net_out")], [12 * len(WAYS)] * 2)
        self.assertGreaterEqual(sum(line["forks"] for line in lines), 2 * len(WAYS))
        self.assertGreater(sum(line["switches"] for line in lines), 0)
        self.assertGreater(lines[0]["free"], 0)
        self.assertAlmostEqual(sum(lines[0][key] for key in ("us", "sy", "id", "wa", "st")), 100, delta=3)

    def test_the_timeline_shows_the_stall_on_the_clients_track(self):
        pid, _ = self.clients["epoll"]
        events = json.loads(self.guest.read("timeline.json"))["traceEvents"]
        wait, = [event for event in events if event["tid"] == pid and event["name"].startswith("epoll_") and
                 "wait" in event["name"]]
        self.assertGreater(wait["dur"], 100_000)

    def test_replay_gives_the_same_answers(self):
        for (name, words), key in zip(self.CHISELS.items(), ["causes", "outcome", "ancestry"]):
            with self.subTest(name):
                replayed = json_lines(self.sysdrill("-r", self.recording, "-j", "-c", name, *words).stdout)
                self.assertCountEqual(replayed, self.having(key))


class PushedDown(GuestTest):
    """Alone, a chisel gets only what it has asked the kernel for."""

    kernels = ("6.1",)
    engines = ("kmod",)

    def test_conns_and_file_history(self):
        self.guest.write("workload.sh", "stall read; echo a > f; mv f g")
        records = json_lines(self.guest.check("sysdrill -j -c conns -c file_history /tmp --run sh workload.sh"))
        self.assertEqual(sorted((row["outcome"], row["sent"]) for row in records if "outcome" in row),
                         [("accepted", 9), ("connected", 3)])
        self.assertEqual([(row["action"], row["path"]) for row in records if row.get("path") == "/tmp/f"],
                         [("created", "/tmp/f"), ("wrote", "/tmp/f"), ("renamed", "/tmp/f")])

    def test_intervals_follow_the_clock_and_reach_a_pipe_at_once(self):
        self.guest.write("tick.lua", """args = {}
            function on_init() time = chisel.request_field("evt.time.s") chisel.set_interval_ns(1e8) return true end
            function on_interval() print(evt.field(time)) return true end""")
        lines = self.guest.check("sysdrill -c tick proc.name=nothing | head -n 3")
        self.assertRegex(lines, r"\A(\d\d:\d\d:\d\d\n){3}\Z")

    def test_a_field_that_is_first_requested_late_is_right_from_the_first_event(self):
        self.guest.write("late.lua", """args = {}
            function on_init() chisel.set_filter("evt.type=write and evt.dir=<") return true end
            function on_event()
                if evt.field(chisel.request_field("evt.buffer")) == "tick." then
                    io.stderr:write(evt.field(chisel.request_field("fd.name")), "\\n")
                    io.open("stop", "w"):close()
                end
            end""")
        result = self.guest.run("sysdrill -c late --run sh -c 'until [ -e stop ]; do echo tick > out; sleep 0.1; done'")
        self.assertEqual(set(result.stderr.splitlines()), {"/tmp/out"}, result)

    def test_a_descriptor_keeps_its_id_through_a_rescan(self):
        """Asking for the tables late prompts one. Until then only sockets are followed, so the file is unknown."""
        self.guest.write("ids.lua", """args = {}
            function on_init() chisel.set_filter("evt.type=write and evt.dir=< and fd.type=ipv4") return true end
            function on_event()
                local knows_file = next(sysdrill.get_threads("fd.name=/tmp/marker")) ~= nil
                print(sysdrill.descriptor_id(), knows_file)
                if knows_file then io.open("done", "w"):close() end
            end""")
        self.guest.write("writer.pl", """use IO::Socket::INET;
            $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:4998", Listen => 1) or die;
            $client = IO::Socket::INET->new("127.0.0.1:4998") or die;
            open MARKER, ">", "marker";
            until (-e "done") { syswrite $client, "x"; select undef, undef, undef, 0.1 }""")
        lines = [line.split() for line in self.guest.check("sysdrill -c ids --run perl writer.pl").splitlines()]
        self.assertEqual((lines[0][1], lines[-1][1]), ("false", "true"))
        self.assertEqual(len({number for number, _ in lines}), 1, lines)

    def test_state_chisels_show_a_quiet_machine_and_stop(self):
        self.assertIn("\n1       1       root", self.guest.check("sysdrill -c ps"))


class TimeOnFiles(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def test_the_kernel_lets_through_every_call_on_a_file(self):
        self.guest.write("workload.sh", "echo a > f; sync f; sync -d f; fallocate -l 9 f; mv f g; rm g; echo b | cat")
        rows = json_lines(self.guest.check("sysdrill -j -c fileslower 0 --run sh -c 'sh workload.sh > /dev/null'"))
        self.assertLessEqual({("fsync", "/tmp/f"), ("fdatasync", "/tmp/f"), ("fallocate", "/tmp/f"), ("close", "/tmp/f"),
                              ("renameat2", "/tmp/g"), ("unlinkat", "/tmp/g")},
                             {(row["evt.type"], row["fd.name"]) for row in rows})
        self.assertEqual([row for row in rows if not row["fd.name"].startswith("/")], [])


class SlowClock(GuestTest):
    architectures = ("amd64",)
    kernels = ("6.1",)
    engines = ("kmod",)

    def test_clock_calls_names_the_process_the_clocksource_and_the_remedy(self):
        reads = "sysdrill -c clock_calls --run bash -c 'for i in {1..300}; do : $EPOCHREALTIME; done'"
        fast = self.guest.check(reads)
        self.assertIn("Clocksource: tsc", fast)
        self.assertNotIn("bash", fast)

        self.addCleanup(self.guest.check, f"echo tsc > {CLOCKSOURCE}")
        slow_clock = self.guest.check(f"echo acpi_pm > {CLOCKSOURCE}; {reads}")
        self.assertGreaterEqual(int(re.search(r"(\d+) .* gettimeofday +\d+ bash", slow_clock)[1]), 300)
        self.assertRegex(slow_clock, r"Clocksource: acpi_pm \(available: .*tsc.*\)\nIt has no vDSO support")
        self.assertIn(f"echo tsc > {CLOCKSOURCE}", slow_clock)


@slow
class LiveTables(GuestTest):
    costly = True
    kernels = MAIN_KERNELS

    def test_topprocs_cpu_finds_a_spinning_process_each_second_and_in_total(self):
        tables = json_lines(self.guest.check("""set -m; cp /bin/dash spin; : > tables
            ./spin -c 'while :; do :; done' & spinner=$!
            sysdrill -j -c topprocs_cpu >> tables & tracer=$!
            until [ $(grep -c spin tables) -ge 3 ]; do sleep 0.5; done
            kill -INT $tracer; wait $tracer; kill $spinner; cat tables"""))
        self.assertEqual([table.get("total", False) for table in tables[-2:]], [False, True])
        each_second = [row[2] for table in tables[:-1] for row in table["data"] if row[0] == "spin"]
        self.assertGreater(max(each_second), 100 * MILLISECOND)
        self.assertEqual(tables[-1]["data"][0][0], "spin")
        self.assertGreaterEqual(tables[-1]["data"][0][2], sum(each_second))

    def test_a_terminal_gets_a_fresh_table_each_second_and_keeps_the_total(self):
        self.guest.write("top.sh", "exec sysdrill -c topprocs_net --run sh -c 'stall read 2> /dev/null; sleep 2.5'")
        screens = self.guest.check("socat -u 'EXEC:sh top.sh,pty' -").split("\x1b[2J\x1b[H")
        self.assertGreaterEqual(len(screens), 4)
        self.assertTrue(all(screen.startswith("Bytes ") for screen in screens[1:-1]), screens)
        self.assertRegex(screens[-1], r"\ATotal over [\d.]+s\r\nBytes .*\n-+\r\n(12B +stall +\d+\r\n){2}\Z")
