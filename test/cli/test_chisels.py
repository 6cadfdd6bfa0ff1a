"""The stock chisels on made-up captures, whose right answers are known."""

import json
import os
import stat

from chisel_stories import (EACCES, HOSTILE, MILLISECOND, O_CREAT, O_RDONLY, O_WRONLY, REQUIRED_ARGUMENTS, SECOND,
                            STOCK_CHISELS, ChiselTest, Story, Thread, json_lines, web_story)
from harness import reads_shared

CONNECTION = "10.0.0.2:5000->10.0.0.1:80"


class TopTables(ChiselTest):
    def rows(self, story, *words):
        return self.records(story, "-c", *words)[0]["data"]

    def test_the_layout(self):
        self.assertEqual(self.output(web_story(), "-c", "topprocs_net"),
                         f"{'Bytes':20}{'Process':20}{'PID':20}\n{'-' * 80}\n{'19.60KB':20}{'web':20}10\n")

    def test_sendfile_is_a_read_of_one_descriptor_and_a_write_to_the_other(self):
        for words, rows in {
            ("topconns",): [["tcp", CONNECTION, 20075]],
            ("topports_server",): [["80", 20075]],
            ("topfiles_bytes",): [["/srv/big", 20000], ["/var/log/web.log", 12]],
            ("topprocs_file",): [["web", "10", 20012]],
            ("topcontainers_net",): [["shop", 20075]],
            ("fdbytes_by", "proc.name"): [["web", 40087]],
            ("fdbytes_by", "evt.io_dir,fd.type", "evt.type=sendfile"): [["read", "file", 20000], ["write", "ipv4", 20000]],
        }.items():
            with self.subTest(words):
                self.assertEqual(self.rows(web_story(), *words), rows)

    def test_the_command_lines_filter_sees_each_descriptor(self):
        self.assertEqual(self.rows(web_story(), "fdbytes_by", "fd.type", "fd.name=/srv/big"), [["file", 20000]])
        self.assertEqual(self.rows(web_story(), "fdbytes_by", "fd.type", "fd.sport=80"), [["ipv4", 20075]])

    def test_the_time_of_a_sendfile_counts_once_in_a_row(self):
        self.assertEqual(self.rows(web_story(), "fdtime_by", "proc.name", "evt.type=sendfile"), [["web", 30 * MILLISECOND]])

    def test_failed_opens_are_file_errors(self):
        self.assertEqual(self.rows(web_story(), "topfiles_errors"), [["/srv/missing", 1]])

    def test_idle_waits_are_left_out_unless_asked_for(self):
        self.assertEqual(self.rows(web_story(), "topscalls_time")[0], ["sendfile", 30 * MILLISECOND])
        self.assertEqual(self.rows(web_story(), "topscalls_time", "with_waits")[0], ["accept", SECOND])
        self.assertRegex(self.output(web_story(), "-c", "bottlenecks"),
                         r"\A12\) 0.000000000 web \(10\) > sendfile .*\n13\) 0.030000000 web \(10\) < sendfile res=20000")

    def test_ties_go_by_key_and_the_limit_holds(self):
        story = Story()
        thread = story.thread(7, "writer")
        for fd, letter in enumerate("qwertyuiopasdfg", 3):
            thread.has_file(fd, "/" + letter).write(fd, "x")
        self.assertEqual(self.rows(story, "topfiles_bytes"), [["/" + letter, 1] for letter in "adefgiopqr"])

    def test_a_container_with_no_known_name_goes_by_its_id(self):
        story = Story()
        story.thread(7, "writer", container="b").has_file(3, "/f").write(3, "xy")
        self.assertEqual(self.rows(story, "topfiles_bytes", "-pc"), [["b" * 12, "/f", 2]])

    def test_a_thread_that_nothing_describes_is_counted_and_not_put_on_the_host(self):
        story = Story()
        story.thread(7, "writer").has_file(3, "/f").write(3, "xy")
        unknown = Thread(story, 8)
        unknown.open("/g", O_WRONLY, 3)
        unknown.write(3, "xyz", takes=SECOND)
        self.assertEqual(self.rows(story, "topfiles_bytes", "-pc"), [["<NA>", "/g", 3], ["host", "/f", 2]])
        for chisel in "bottlenecks", "fd_leaks":
            with self.subTest(chisel):
                first = self.records(story, "-pc", "-c", chisel)[0]
                self.assertEqual([first["container.id"], first["container.name"]], ["<NA>", "<NA>"])
        for where in "container.id=host", "container.id!=host":
            self.assertEqual(self.output(story, "thread.tid=8 and " + where), "")

    def test_distinct_descriptors(self):
        story = Story()
        server = story.thread(7, "server").has_listener(3, "10.0.0.1:80")
        for client in "10.0.0.2:1", "10.0.0.3:1", "10.0.0.3:2":
            server.accept(4, client, "10.0.0.1:80")
            server.read(4, "x")
            server.close(4)
        self.assertEqual(self.output(story, "-c", "fdcount_by", "fd.cip"), "10.0.0.3\t2\n10.0.0.2\t1\n")

    def test_a_mistake_in_a_key_is_explained(self):
        self.assertIn("fd.sport", self.refusal(web_story(), "-c", "fdbytes_by", "fd.sprot"))
        self.assertIn("not a number", self.refusal(web_story(), "-c", "table_generator", "fd.num N proc.name P '' 1 none"))


class State(ChiselTest):
    def test_lsof_lists_a_descriptor_once_however_many_threads_share_it(self):
        self.assertEqual([(row["thread.tid"], row["fd.name"]) for row in self.records(web_story(), "-c", "lsof")],
                         [(10, "10.0.0.1:80"), (10, "/var/log/web.log")])

    def test_the_chisels_filter_chooses_rows_and_the_other_the_moment(self):
        rows = self.records(web_story(), "-c", "lsof", "fd.type=file and fd.num>4", "evt.type=sendfile")
        self.assertEqual([row["fd.name"] for row in rows], ["/srv/big"])
        self.assertIn("no event passed", self.attempt(web_story(), "-c", "lsof", "", "evt.type=kill").stderr)
        self.assertIn("evt.num", self.refusal(web_story(), "-c", "ps", "evt.num=1"))

    def test_netstat_does_not_call_a_udp_socket_a_listener_nor_cut_ipv6(self):
        story = Story()
        thread = story.thread(7, "dns").has_listener(3, "10.0.0.1:53", protocol=3)
        thread.has(4, 6, bytes(range(0x10, 0x20)) + b"\x50\0\2").close(9)
        self.assertEqual([line.split() for line in self.output(story, "-c", "netstat").splitlines()[1:]], [
            ["udp", "10.0.0.1:53", "0.0.0.0:*", "UNCONNECTED", "7/7/dns"],
            ["tcp", "1011:1213:1415:1617:1819:1a1b:1c1d:1e1f:80", ":::*", "LISTEN", "7/7/dns"]])

    def test_ps_includes_threads_with_no_descriptors(self):
        self.assertEqual(self.output(web_story(), "-c", "ps", "proc.name=init").splitlines()[1],
                         "1       1       root        2.00M      512.00KB   1024      init")


class Protocols(ChiselTest):
    def exchanges(self, *steps):
        story = Story()
        client = story.thread(7, "curl")
        client.connect(3, "10.0.0.1:4000", "10.0.0.9:80")
        for direction, data, *size in steps:
            getattr(client, direction)(3, data, *size, takes=MILLISECOND)
        return [(row["method"], row["url"], row["response_code"], row["latency"] // MILLISECOND, row["size"])
                for row in self.records(story, "-c", "httplog")]

    def test_http_latency_runs_to_the_last_byte(self):
        self.assertEqual(self.output(web_story(), "-pc", "-c", "httplog"), "2023-11-14 22:13:21.000004000 shop < "
                         "method=GET url=shop/big response_code=200 latency=30ms size=20000B\n")

    def test_http_size_is_counted_when_no_length_was_captured(self):
        self.assertEqual(self.exchanges(
            ("write", "GET /a HTTP/1.1\r\nHost: h\r\n\r\n"), ("read", "HTTP/1.1 200 OK\r\nContent-Length: 12", 500),
            ("read", "more", 800),
            ("write", "GET /b HTTP/1.1\r\n\r\n"), ("read", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"),
            ("read", "1\r\nx\r\n0\r\n\r\n"), ("read", "stray"),
        ), [("GET", "h/a", 200, 2, 1300), ("GET", "/b", 200, 2, 11)])

    def test_http_replies_with_no_body_have_no_size_though_their_head_is_cut(self):
        self.assertEqual(self.exchanges(
            ("write", "GET /a HTTP/1.1\r\n\r\n"), ("read", "HTTP/1.1 304 Not Modified\r\nSer", 180),
            ("write", "HEAD /b HTTP/1.1\r\n\r\n"), ("read", "HTTP/1.1 200 OK\r\nSer", 270),
        ), [("GET", "/a", 304, 1, 0), ("HEAD", "/b", 200, 1, 0)])

    def test_http_continue_is_not_the_answer(self):
        self.assertEqual(self.exchanges(
            ("write", "PUT /a HTTP/1.1\r\n\r\n"), ("read", "HTTP/1.1 100 Continue\r\n\r\n"), ("write", "body"),
            ("read", "HTTP/1.1 204 No Content\r\n\r\n")), [("PUT", "/a", 204, 3, 0)])

    def test_httptop(self):
        for measure, value in {"ncalls": 1, "time": 30_003_000, "bytes": 20000}.items():
            self.assertEqual(self.records(web_story(), "-c", "httptop", measure)[0]["data"], [["GET", "shop/big", value]])

    def test_memcached(self):
        story = Story()
        server = story.thread(7, "memcached").has_listener(3, "10.0.0.1:11211")
        server.accept(4, "10.0.0.2:1", "10.0.0.1:11211")
        server.read(4, "set small 0 0 7\r\nget no!\r\nget a b\r\nset big 0 0 500\r\n")
        for words, lines in {"": ["set size=7B key=small", "get size=0B key=a", "get size=0B key=b", "set size=500B key=big"],
                             "set 100": ["set size=500B key=big"]}.items():
            printed = self.output(story, "-c", "memcachelog", words).splitlines()
            self.assertEqual([line.split("method=")[1] for line in printed], lines)

    def test_udp_flows_go_to_private_files_in_a_new_folder(self):
        story = Story()
        thread = story.thread(7, "agent")
        for fd, server in enumerate(["10.0.0.3:8125", "10.0.0.3:53"], 3):
            thread.connect(fd, "10.0.0.1:999", server, udp=True)
            thread.write(fd, b"a\0\xff")
            thread.read(fd, b"cut", 10)
        for folder in "udp_dump_files", "udp_dump_files.1":
            flow, = self.records(story, "-c", "udp_extract")
            self.assertEqual((flow["file"], flow["missing"]), (f"{folder}/10.0.0.1_999--10.0.0.3_8125", 7))
            self.assertEqual((self.scratch / flow["file"]).read_bytes(), b"a\0\xffcut")
            self.assertEqual(stat.S_IMODE(os.stat(self.scratch / flow["file"]).st_mode), 0o600)


class Payloads(ChiselTest):
    def test_each_direction_has_its_own_label(self):
        for words in ("spy_ip", "10.0.0.2"), ("spy_port", "80"):
            banners = [line for line in self.output(web_story(), "-c", *words).splitlines() if line.startswith("---")]
            self.assertEqual(banners, ["------ Read 33B", "------ Write 42B", "------ Write 19.53KB"])

    def test_spy_file_chooses_by_direction_and_name(self):
        self.assertEqual(self.output(web_story(), "-c", "spy_file", "W /var/log/web.log"),
                         "22:13:21.030005000 web(10) W 12B /var/log/web.log \nserved /big\n\n")
        self.assertEqual(self.output(web_story(), "-c", "spy_file", "R /var/log/web.log"), "")
        self.assertEqual(self.output(web_story(), "-c", "spy_file", """RW 'x" or proc.name="web'"""), "")

    def test_colour_goes_to_a_pipe_only_on_request(self):
        self.assertIn("\x1b[31m", self.output(web_story(), "--color", "always", "-c", "echo_fds"))
        self.assertNotIn("\x1b", self.output(web_story(), "--color", "always", "-c", "echo_fds", "disable_color"))

    def test_events_near_a_match_are_saved(self):
        for words in ("around", "'near by.scap' 1", "fd.num=4"), ("spy_logs", "'near by.scap' 1"):
            with self.subTest(words[0]):
                self.output(web_story(), "-c", *words)
                saved = self.sysdrill("-r", self.scratch / "near by.scap", "-p", "%evt.type %fd.name", "evt.dir=<")
                self.assertEqual(saved.stdout.splitlines(), [
                    f"sendfile {CONNECTION}", "write /var/log/web.log", "close /srv/big", f"close {CONNECTION}"])
                (self.scratch / "near by.scap").unlink()
        self.assertIn("filter", self.refusal(web_story(), "-c", "around", "out.scap"))

    def test_iobytes_includes_the_last_part_of_a_second(self):
        self.assertEqual(self.output(web_story(), "-c", "iobytes_net"),
                         "22:13:21 in:0 out:0 tot:0\n22:13:22 in:33 out:20042 tot:20075\n")

    def test_slow_calls(self):
        self.assertEqual(self.output(web_story(), "-c", "fileslower", "29.5").splitlines()[2:],
                         ["2023-11-14 22:13:21.030 web          sendfile           30 /srv/big"])
        self.assertEqual([row["evt.type"] for row in self.records(web_story(), "-c", "scallslower", "1")],
                         ["accept", "sendfile"])
        self.assertIn(" sendfile", self.output(web_story(), "-c", "scallslower", "1 disable_colors"))
        self.assertIn("min_ms must be a number", self.refusal(web_story(), "-c", "netlower", "soon"))


def hostile_story(gaps=False):
    """Every name and payload is an attack on whatever shows it."""
    story = Story()
    story.container("a", HOSTILE.decode("latin-1"), HOSTILE.decode("latin-1"))
    story.thread(1, "bash", container="a").chdir(b"/" + HOSTILE)
    thread = story.thread(7, HOSTILE[:15], parent=1, arguments=[HOSTILE], container="a")
    thread.has_listener(3, "10.0.0.1:80").has_listener(9, "10.0.0.1:11211").has_unix_socket(8, "/dev/log")
    if gaps:
        story.gap()
    for fd in 0, 1, 2, 4:
        thread.open(b"/var/log/" + HOSTILE, O_WRONLY | O_CREAT, fd)
        thread.write(fd, HOSTILE)
        thread.read(fd, HOSTILE)
    thread.open(HOSTILE, O_RDONLY, EACCES)
    thread.rename(b"/" + HOSTILE, b"/../" + HOSTILE)
    thread.write(8, b"<11>" + HOSTILE)
    thread.accept(5, "10.0.0.2:1", "10.0.0.1:80")
    thread.read(5, b"GET /\x1b[2J\xff\" HTTP/1.1\r\nHost: " + HOSTILE)
    thread.write(5, b"HTTP/1.1 200 " + HOSTILE, takes=SECOND)
    thread.accept(6, "10.0.0.2:1", "10.0.0.1:11211")
    thread.read(6, b"get " + HOSTILE)
    thread.connect(10, "10.0.0.1:5", "10.0.0.2:6", udp=True)
    thread.write(10, HOSTILE)
    thread.exit()
    return story


def sparse_story():
    """Threads and descriptors that nothing describes, missing parameters, and a clock that steps back."""
    story = hostile_story(gaps=True)
    story.entries, story.threads = story.entries[:1], story.threads[:1]
    story.events = story.events[::3] + story.events[1::3]
    for kind in range(336):
        story.time -= MILLISECOND
        if kind not in (268, 269, 322, 323, 324, 325):
            story.event(1 + kind // 2 % 2 * 98, kind, [])
    return story


class EveryChisel(ChiselTest):
    def run_each(self, capture, *options):
        for name in STOCK_CHISELS:
            with self.subTest(name, options=options):
                result = self.sysdrill("-r", capture, *options, "-c", name, *REQUIRED_ARGUMENTS.get(name, []),
                                       cwd=self.scratch)
                self.assertEqual(result.status, 0, result)
                self.assertNotRegex(result.stdout_bytes.decode(), "[\0-\x08\x0b-\x1f\x7f-\x9f]")
                if "-j" in options:
                    json_lines(result.stdout)
                yield name, result.stdout

    def run_all(self, capture):
        for options in [], ["-j", "-pc"]:
            self.assertEqual(len(list(self.run_each(capture, *options))), len(STOCK_CHISELS))
        json.loads((self.scratch / "timeline.json").read_bytes())

    def test_traced_text_stays_text(self):
        capture = self.save(hostile_story())
        self.run_all(capture)
        outputs = dict(self.run_each(capture, "-pc"))
        self.assertGreaterEqual(sum("owned" in text for text in outputs.values()), 30)

    def test_json_keeps_names_as_they_are(self):
        rows = self.records(hostile_story(), "-c", "topfiles_bytes")[0]["data"]
        self.assertTrue(rows[0][0].startswith('/var/log/\x1b]0;owned\x07\x1b[2J\n"\\'), rows)

    def test_containers_show_under_pc(self):
        story = hostile_story()
        story.events[0:1] = web_story().events[:1]
        silent = {name for name, text in self.run_each(self.save(story), "-pc") if "shop" not in text}
        # The story gives these nothing to report, and the timeline is a file.
        self.assertEqual(silent, {"clock_calls", "list_login_shells", "proc_exec_time", "topcontainers_cpu",
                                  "topprocs_cpu", "table_generator", "timeline", "deaths", "flamegraph",
                                  "stuck"})

    def test_a_sparse_and_lossy_capture(self):
        self.run_all(self.save(sparse_story()))

    def test_a_capture_with_no_events(self):
        self.run_all(self.save(Story()))

    @reads_shared
    def test_exit_only_and_state_only_captures(self):
        for capture in sorted(self.shared("captures/derived").glob("*.scap")):
            self.run_all(capture)

    def test_each_is_described(self):
        for name in STOCK_CHISELS:
            with self.subTest(name):
                self.assertRegex(self.sysdrill("-i", name).stdout, rf"(?s)Category: \w.*\n{name} +\w.*\w\.\n\nUsage")
