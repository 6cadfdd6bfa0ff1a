"""waits, conns, file_history, vmstat, clock_calls and timeline on captures that lack our own parameters."""

import json

from chisel_stories import (EACCES, EAGAIN, ECONNREFUSED, ECONNRESET, EINPROGRESS, ENOENT, MICROSECOND, MILLISECOND,
                            O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_TRUNC, O_WRONLY, POLLIN, POLLOUT, SECOND, ChiselTest,
                            Story, json_lines, web_story)
from harness import reads_shared, scap_blocks

CLIENT, DATABASE = "10.0.0.1:4000", "10.0.0.9:3306"
RESOLVER = "10.0.0.53:53"
FUTEX_WAIT_PRIVATE, FUTEX_WAIT_BITSET_PRIVATE = 128, 137


class Waits(ChiselTest):
    def setUp(self):
        self.story = Story()
        self.thread = self.story.thread(7, "app").has_listener(3, "10.0.0.1:80").has_file(4, "/data")

    def expect(self, cause=None, condition="", **milliseconds):
        """Every kind that is not named must be under a millisecond."""
        process, = self.records(self.story, "-c", "waits", "--", condition)
        kinds = "cpu", "file", "network", "locks", "sleep", "other", "idle", "runnable", "throttled", "faults"
        self.assertEqual({kind: process[kind] // MILLISECOND for kind in kinds}, {**dict.fromkeys(kinds, 0), **milliseconds})
        if cause:
            self.assertEqual(process["causes"][0]["on"], cause)

    def ask_database(self, client=CLIENT):
        self.thread.connect(5, client, DATABASE)
        self.thread.write(5, "select")

    def take_request(self):
        self.thread.accept(6, "10.0.0.2:1", "10.0.0.1:80")
        self.thread.read(6, "request")

    def test_each_kind_of_time(self):
        self.thread.read(4, "x", takes=2 * MILLISECOND)
        self.story.time += 3 * MILLISECOND
        self.thread.sleep(5 * MILLISECOND)
        self.thread.futex(FUTEX_WAIT_PRIVATE, 2, takes=70 * MILLISECOND)
        self.thread.accept(6, "10.0.0.2:1", "10.0.0.1:80", takes=11 * MILLISECOND)
        self.expect("the mutex at 0x1000", file=2, cpu=3, sleep=5, locks=70, idle=11)

    def test_a_poll_is_charged_to_the_descriptor_that_ended_it(self):
        self.ask_database()
        self.thread.poll({3: POLLIN, 5: POLLIN}, {5: POLLIN}, takes=37 * MILLISECOND)
        self.thread.read(5, "rows")
        self.thread.poll({3: POLLIN, 5: POLLIN}, {3: POLLIN}, takes=500 * MILLISECOND)
        self.expect(f"{CLIENT}->{DATABASE}", network=37, idle=500)

    def test_without_a_ready_set_the_next_descriptor_is_taken(self):
        self.ask_database()
        self.thread.epoll_wait(1, takes=37 * MILLISECOND)
        self.thread.write(4, "a line for the log")
        self.thread.read(5, "rows")
        self.thread.epoll_wait(1, takes=500 * MILLISECOND)
        self.take_request()
        self.expect(f"{CLIENT}->{DATABASE}", network=37, idle=500)

    def test_timeouts_count_while_a_reply_is_awaited(self):
        self.ask_database()
        self.thread.poll({5: POLLIN}, {}, takes=SECOND)
        self.thread.poll({5: POLLIN}, {5: POLLIN}, takes=200 * MILLISECOND)
        self.thread.read(5, "rows")
        self.thread.poll({5: POLLIN}, {}, takes=3 * SECOND)
        self.expect(network=1200, idle=3000)

    def test_a_sender_that_expects_no_reply_is_idle_between_messages(self):
        self.ask_database()
        self.thread.epoll_wait(0, takes=SECOND)
        self.thread.write(5, "another")
        self.expect(idle=1000)

    def test_a_call_that_never_returns_counts_to_the_end(self):
        self.ask_database()
        self.thread.poll({5: POLLIN}, None)
        self.story.time += 2 * SECOND
        self.story.event(-1, 234, [bytes(8), bytes(8)])
        self.expect(f"{CLIENT}->{DATABASE}", network=2000)

    def test_a_slow_connect(self):
        self.thread.connect(5, CLIENT, DATABASE, EINPROGRESS)
        self.thread.poll({5: POLLOUT}, {}, takes=SECOND)
        self.thread.poll({5: POLLOUT}, {5: POLLOUT}, takes=20 * MILLISECOND)
        self.thread.write(5, "select")
        self.expect(network=1020)

    def test_a_server_is_idle_between_requests_but_not_within_one(self):
        self.take_request()
        self.thread.read(6, "the rest of it", takes=7 * MILLISECOND)
        self.thread.futex(FUTEX_WAIT_BITSET_PRIVATE, 0, takes=40 * MILLISECOND)
        self.thread.epoll_wait(0, takes=200 * MILLISECOND)
        self.thread.write(6, "reply", takes=2 * MILLISECOND)
        self.thread.futex(FUTEX_WAIT_BITSET_PRIVATE, 0, takes=SECOND)
        self.thread.read(6, "next request", takes=SECOND)
        self.expect(network=9, locks=40, sleep=200, idle=2000)

    def test_connections_to_one_server_make_one_cause(self):
        for port in 1, 2, 3:
            self.ask_database(f"10.0.0.1:{port}")
            self.thread.read(5, "rows", takes=MILLISECOND)
            self.thread.close(5)
        self.expect(f"3 connections to {DATABASE}", network=3)

    def switch(self, *steps):
        for milliseconds, leaving, arriving in steps:
            self.story.time += milliseconds * MILLISECOND
            self.story.event(leaving, 146, [arriving.to_bytes(8, "little")])

    def test_being_preempted_is_not_cpu_time_and_names_the_neighbour(self):
        self.story.thread(8, "hog")
        self.thread.close(4)
        self.switch((2, 7, 8), (30, 8, 7))
        self.thread.close(3)
        self.expect("hog (8)", "proc.pid=7", cpu=2, runnable=30)

    def test_leaving_a_cpu_idle_between_calls_blames_no_neighbour(self):
        self.thread.close(4)
        self.switch((2, 7, 0), (30, 0, 7))
        self.thread.close(3)
        self.expect("off an idle CPU between calls: throttled, or in a page fault", cpu=2, other=30)

    def test_only_the_part_of_a_call_that_is_off_the_cpu_is_a_wait(self):
        self.thread.close(3)
        self.thread.call(6, [(4).to_bytes(8, "little"), bytes(4)], None)
        self.switch((0, 7, 0), (5, 0, 7))
        self.story.time += 20 * MILLISECOND
        self.story.event(7, 7, [bytes(8), b""])
        self.expect("/data", cpu=20, file=5)

    def test_a_query_that_gets_no_answer(self):
        self.thread.connect(5, CLIENT, RESOLVER, udp=True)
        for _ in range(2):
            self.thread.write(5, "query")
            self.thread.poll({5: POLLIN}, {}, takes=2 * SECOND)
        self.thread.close(5)
        self.thread.epoll_wait(0, takes=SECOND)
        self.expect(f"{CLIENT}->{RESOLVER}", network=4000, idle=1000)

    def test_the_second_of_two_queries_gets_no_answer(self):
        self.thread.connect(5, CLIENT, RESOLVER, udp=True)
        self.thread.write(5, "A")
        self.thread.write(5, "AAAA")
        self.thread.read(5, "an address")
        self.thread.poll({5: POLLIN}, {}, takes=5 * SECOND)
        self.expect(network=5000)

    def test_other_datagrams_await_no_answer(self):
        self.thread.connect(5, CLIENT, "10.0.0.9:8125", udp=True)
        self.thread.write(5, "hits:1|c")
        self.thread.epoll_wait(0, takes=SECOND)
        self.expect(idle=1000)

    def test_a_condition_that_counts_past_two_is_no_mutex(self):
        for value in 1, 2, 3:
            self.thread.futex(FUTEX_WAIT_BITSET_PRIVATE, value, takes=SECOND)
        self.expect(idle=3000)

    def test_a_word_that_is_contended_again_is_a_mutex(self):
        for _ in range(3):
            self.thread.futex(FUTEX_WAIT_BITSET_PRIVATE, 2, takes=SECOND)
        self.expect("the mutex at 0x1000", idle=1000, locks=2000)

    def test_a_name_chooses_whole_processes_or_one_kind_of_thread(self):
        self.thread.sleep(SECOND)
        self.story.thread(8, "worker", pid=7).sleep(2 * SECOND)
        for condition, seconds in {"proc.name=app": [3], "proc.name=worker": [2], "proc.name!=app": [],
                                   "thread.tid=7": [1], "evt.latency>1500ms": [2]}.items():
            rows = self.records(self.story, "-c", "waits", condition)
            self.assertEqual([row["sleep"] // SECOND for row in rows], seconds, condition)

    def test_a_filter_on_processes_changes_no_row(self):
        capture = self.fixture("servers")
        rows = json_lines(self.sysdrill("-r", capture, "-j", "-c", "waits").stdout)
        for key, value in [("proc.name", name) for name in ("nginx", "mariadbd", "grep", "bash")] + [("proc.pid", 191)]:
            filtered = json_lines(self.sysdrill("-r", capture, "-j", "-c", "waits", f"{key}={value}").stdout)
            self.assertTrue(filtered)
            self.assertEqual(filtered, [row for row in rows if row[key] == value])

    def test_kernel_threads_do_not_seem_to_wait(self):
        rows = json_lines(self.sysdrill("-r", self.fixture("servers"), "-j", "-c", "waits", "proc.name startswith ksoft").stdout)
        self.assertEqual([row["busy"] - row["cpu"] for row in rows], [0, 0])

    def test_intervals_add_up_to_the_whole(self):
        by_second = self.chisel("""local waits, sums = nil, {}
            local function add()
                for _, row in ipairs(waits:rows()) do sums[#sums + 1] = row.sleep + row.network end
                waits:clear()
                return true
            end
            function on_init() waits = sysdrill.waits() chisel.set_interval_s(1) return true end
            on_interval = add
            function on_capture_end() add() print(table.concat(sums, " ")) end""")
        self.ask_database()
        self.thread.read(5, "rows", takes=400 * MILLISECOND)
        for _ in range(4):
            self.thread.sleep(600 * MILLISECOND)
        parts = [int(part) for part in self.output(self.story, "-c", by_second).split()]
        whole, = self.records(self.story, "-c", "waits")
        self.assertGreater(len(parts), 1)
        self.assertEqual(sum(parts), whole["sleep"] + whole["network"])

    @reads_shared
    def test_the_cases_from_before_the_schedulers_facts(self):
        def row(case, condition):
            result = self.sysdrill("-r", self.shared(f"cases/{case}.scap.zst"), "-j", "-c", "waits", condition)
            return json_lines(result.stdout)[0]

        cause = row("dns-timeout", "proc.name=getent")["causes"][0]
        self.assertEqual((cause["kind"], cause["time"] // SECOND, cause["on"][-3:]), ("network", 4, ":53"))
        self.assertAlmostEqual(row("cpu-quota", "proc.name=cruncher")["cpu"] / SECOND, 0.4, delta=0.02)
        cause = row("cpu-neighbour", "proc.name=cruncher")["causes"][0]
        self.assertEqual((cause["kind"], cause["on"]), ("runnable", "several processes named spinner"))
        self.assertEqual(row("row-lock", "thread.tid=280")["locks"], 0)

    def test_time_in_a_gap_is_charged_to_nothing(self):
        self.thread.sleep(MILLISECOND)
        self.story.time += SECOND
        self.story.gap()
        self.thread.close(4)
        self.expect(sleep=1)

    @reads_shared
    def test_curl_waits_37_ms_for_its_server(self):
        result = self.sysdrill("-r", self.shared("captures/libs-curl_google.scap"), "-j", "-c", "waits", "proc.name=curl")
        cause = json_lines(result.stdout)[0]["causes"][0]
        self.assertEqual((cause["kind"], cause["longest"] // MILLISECOND), ("network", 37))
        self.assertRegex(cause["on"], "->.*:80$")

    def test_an_exit_only_capture_is_said_to_have_no_times(self):
        exits = scap_blocks.without_types(web_story().to_bytes(), range(0, 1000, 2))
        result = self.sysdrill("-r", "-", "-c", "waits", stdin=exits)
        self.assertIn("no enter events", result.stderr)


class Conns(ChiselTest):
    def test_outcomes(self):
        story = Story()
        client = story.thread(7, "client")
        client.connect(3, "10.0.0.1:1", DATABASE, ECONNREFUSED)
        client.connect(4, "10.0.0.1:2", DATABASE, EINPROGRESS)
        client.socket_error(4, ECONNREFUSED)
        client.connect(5, "10.0.0.1:3", DATABASE, EINPROGRESS)
        client.socket_error(5, 0)
        client.write(5, "abc")
        client.read(5, "", EAGAIN)
        client.read(5, "", ECONNRESET)
        client.close(5)
        client.connect(6, "10.0.0.1:4", DATABASE, EINPROGRESS)
        self.assertEqual([(row["server"], row["outcome"], row.get("error"), row["sent"], row["is_open"])
                          for row in self.records(story, "-c", "conns")], [
            (DATABASE, "ECONNREFUSED", None, 0, False), (DATABASE, "ECONNREFUSED", None, 0, True),
            (DATABASE, "connected", "ECONNRESET", 3, False), (DATABASE, "pending", None, 0, True)])

    def test_a_row(self):
        self.assertEqual(self.output(web_story(), "-c", "conns").splitlines()[2].split(), [
            "22:13:21.000", "web", "10", "tcp", "10.0.0.2:5000", "10.0.0.1:80", "33B", "19.57KB", "30ms", "accepted"])

    def test_a_reused_number_and_port_make_a_new_row_and_exit_closes(self):
        story = Story()
        client = story.thread(7, "client")
        for data in "a", "bc":
            client.connect(3, CLIENT, DATABASE)
            client.write(3, data, takes=3 * SECOND)
            client.close(3) if data == "a" else client.exit()
        self.assertEqual([(row["sent"], row["duration"] // SECOND, row["is_open"])
                          for row in self.records(story, "-c", "conns")], [(1, 3, False), (2, 3, False)])


class FileHistory(ChiselTest):
    def story(self):
        story = Story()
        story.thread(1, "cron")
        story.thread(2, "sh", parent=1)
        editor = story.thread(3, "sed", parent=2)
        editor.open("/etc/app.conf", O_RDONLY, 3)
        editor.open("/etc/app.conf.tmp", O_WRONLY | O_CREAT | O_EXCL, 4)
        editor.write(4, "ab")
        editor.write(4, "cde")
        editor.rename("/etc/app.conf.tmp", "/etc/app.conf")
        editor.open("/etc/app.conf", O_WRONLY | O_APPEND, 5)
        editor.sendfile(5, 3, 100)
        editor.open("/etc/app.conf", O_WRONLY | O_TRUNC, EACCES)
        editor.unlink("/etc/app.conf")
        editor.unlink("/etc/app.conf", ENOENT)
        editor.rename("/etc", "/old")
        return story

    def history(self, path):
        return [(row["action"], row.get("bytes") or row.get("target") or row.get("error"))
                for row in self.records(self.story(), "-c", "file_history", path)]

    def test_one_file(self):
        expected = [("renamed", "/etc/app.conf"), ("opened", None), ("wrote", 100), ("truncated", "EACCES"),
                    ("deleted", None)]
        self.assertEqual(self.history("/etc/./app.conf"), expected + [("renamed", "/old")])
        self.assertEqual(self.history("app.conf"), expected)

    def test_a_folder(self):
        self.assertEqual(self.history("/etc/")[:2], [("created", None), ("wrote", 5)])

    def test_the_ancestry_shows(self):
        self.assertRegex(self.output(self.story(), "-c", "file_history", "/etc/app.conf.tmp"),
                         r"wrote +root +/etc/app.conf.tmp \(5B in 2 writes\) +sed\(3\) < sh\(2\) < cron\(1\)\n")

    def test_silence_is_explained(self):
        self.assertIn("nothing changed /et", self.attempt(self.story(), "-c", "file_history", "/et").stderr)


class Vmstat(ChiselTest):
    def test_a_recording_gives_its_own_columns_and_none_of_this_machines(self):
        self.assertEqual([line.split() for line in self.output(web_story(), "-c", "vmstat", "5").splitlines()], [
            ["date", "time", "calls", "switches", "forks", "errors", "file_in", "file_out", "net_in", "net_out"],
            ["2023-11-14", "22:13:21", "9", "-", "0", "1", "19.53KB", "12B", "33B", "19.57KB"]])

    def test_quiet_intervals_get_a_line(self):
        self.assertEqual([row["calls"] for row in self.records(web_story(), "-c", "vmstat", "0.25")], [0, 0, 0, 0, 9])

    def test_counts_equal_those_of_the_events(self):
        capture = self.fixture("servers")
        rows = json_lines(self.sysdrill("-r", capture, "-j", "-c", "vmstat").stdout)
        events = self.sysdrill("-r", capture, "-p", "*%evt.dir %evt.type %evt.rawres").stdout.splitlines()
        exits = [event.split() for event in events if event.startswith("<")]
        self.assertEqual({key: sum(row.get(key, 0) for row in rows) for key in ("calls", "switches", "forks")}, {
            "calls": len(exits), "switches": sum(event.startswith("> switch") for event in events),
            "forks": sum(name in ("clone", "clone3", "fork", "vfork") and int(result) > 0 for _, name, result in exits)})


class ClockCalls(ChiselTest):
    def test_a_recording_gives_counts_and_costs_but_not_this_machines_clocksource(self):
        story = Story()
        thread = story.thread(7, "nginx")
        for _ in range(4):
            thread.call(0, [b"\x2f\0", b"\x60\0"], [b"\x2f\0"], takes=2 * MICROSECOND)
        row, = self.records(story, "-c", "clock_calls")
        self.assertEqual([row[key] for key in ("proc.name", "evt.type", "calls", "time", "mean")],
                         ["nginx", "gettimeofday", 4, 8000, 2000])


class Timeline(ChiselTest):
    def test_a_named_track_for_each_thread_and_a_slice_for_each_call(self):
        story = web_story()
        story.threads[2].poll({3: POLLIN}, None)
        story.threads[1].sleep(MILLISECOND)
        self.output(story, "-c", "timeline", "out.json")
        events = json.loads((self.scratch / "out.json").read_text())["traceEvents"]
        self.assertEqual({(event["name"], event["tid"], event["args"]["name"]) for event in events if event["ph"] == "M"},
                         {("process_name", 10, "web"), ("thread_name", 10, "web"), ("thread_name", 11, "helper")})
        slices = {event["name"]: event for event in events if event["ph"] == "X"}
        self.assertEqual([slices["sendfile"][key] for key in ("ts", "dur", "pid", "tid")], [1_000_004, 30_000, 10, 10])
        self.assertEqual(slices["open"]["args"]["fd"], "/srv/big")
        self.assertEqual((slices["poll"]["dur"], slices["poll"]["args"]["result"]), (1000, "did not return"))
        self.assertEqual((self.scratch / "out.json").stat().st_mode & 0o777, 0o600)

    def test_it_never_overwrites_its_input(self):
        self.assertIn("capture being read", self.refusal(web_story(), "-c", "timeline", "./story.scap"))
        self.assertEqual((self.scratch / "story.scap").read_bytes(), web_story().to_bytes())

    def test_a_failed_write_is_an_error(self):
        self.assertIn("No space left", self.refusal(web_story(), "-c", "timeline", "/dev/full"))
        self.assertIn("No such file", self.refusal(web_story(), "-c", "timeline", "nowhere/out.json"))
