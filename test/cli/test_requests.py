"""Requests in made-up captures, where each byte and time is known, and in the cases that once went wrong."""

import struct

from chisel_stories import MILLISECOND, SECOND, ChiselTest, Story, json_lines, tuple_of, i64, u32, web_story
from harness import reads_shared

LINE = "*%req.method|%req.target|%req.status"
CLIENT, SERVER = "10.0.0.2:5000", "10.0.0.1:80"


def get(path, more=""):
    return f"GET {path} HTTP/1.1\r\n{more}\r\n"


def reply(code, body=""):
    return f"HTTP/1.1 {code} Word\r\nContent-Length: {len(body)}\r\n\r\n{body}"


def command(*words):
    return f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)


def packet(sequence, body):
    return struct.pack("<I", len(body) | sequence << 24) + body


def message(letter, body=b""):
    return letter + struct.pack(">I", len(body) + 4) + body


def question(number, name, flags=0x100):
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    return struct.pack(">6H", number, flags, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"


def frame(kind, flags, stream, body):
    return struct.pack(">I", len(body))[1:] + bytes([kind, flags]) + struct.pack(">I", stream) + body


def served(*steps, joins_late=False):
    """A step is "<" or ">" with the bytes read or written and perhaps their true number; or a function of the server."""
    story = Story()
    server = story.thread(7, "server").has_listener(3, SERVER)
    if joins_late:
        server.has_connection(5, CLIENT, SERVER, 55)
    else:
        server.accept(5, CLIENT, SERVER)
    for step in steps:
        if callable(step):
            step(server)
        else:
            (server.read if step[0] == "<" else server.write)(5, *step[1:], takes=MILLISECOND)
    return story


def close(server):
    server.close(5)


def pause(seconds):
    return lambda server: server.sleep(seconds * SECOND)


class RequestTest(ChiselTest):
    def lines(self, story, line=LINE, condition="evt.type=request"):
        return self.output(story, "-p", line, condition).splitlines()

    def check(self, steps, expected, line=LINE, **options):
        self.assertEqual(self.lines(served(*steps, **options), line), expected)


class Events(RequestTest):
    def test_every_field(self):
        line = ("%evt.type %proc.name %container.name %fd.name %req.proto %req.side %req.method %req.target %req.url "
                "%req.status %req.failed %req.duration %req.wait %req.request_bytes %req.reply_bytes %req.content_length")
        self.assertEqual(self.lines(web_story(), line), ["request web shop 10.0.0.2:5000->10.0.0.1:80 http server GET /big "
                                                         "shop/big 200 false 30003000 3000 33 20042 20000"])

    def test_they_exist_only_when_asked_for(self):
        self.assertNotIn("request", self.output(web_story(), "proc.name=web"))
        for words in ["-p", "%req.target"], ["req.status=200"], ["toupper(req.target)=/BIG"]:
            with self.subTest(words):
                self.assertEqual(len(self.output(web_story(), *words).splitlines()), 1)

    def test_they_take_no_number_from_other_events(self):
        numbers = self.lines(web_story(), "%evt.num", "evt.type=close")
        self.assertEqual(self.lines(web_story(), "%evt.num", "evt.type=close or req.failed=false")[1:], numbers)

    def test_a_limit_counts_them(self):
        story = served(("<", get("/a") + get("/b") + get("/c")), (">", reply(200) * 3))
        self.assertEqual(self.output(story, "-n", "2", "-p", "%req.target", "evt.type=request"), "/a\n/b\n")

    def test_a_rule_can_ask(self):
        (self.scratch / "rules.yaml").write_text(
            "- {rule: big, desc: d, condition: req.reply_bytes > 1000, output: 'sent %req.target', priority: INFO}")
        self.assertIn("sent /big", self.output(web_story(), "--rules", "rules.yaml"))

    def test_a_recording_gives_each_once_whatever_it_holds(self):
        story = served(("<", get("/a")), (">", reply(404)), ("<", get("/b")), close)
        for condition in [], ["evt.type=request"], ["evt.type=request or proc.name=server"]:
            with self.subTest(condition):
                self.output(story, "-w", "saved.scap", "-c", "requests", *condition)
                replay = self.sysdrill("-r", self.scratch / "saved.scap", "-p", "%req.target %req.status %fd.name")
                self.assertEqual(replay.stdout, f"/a 404 {CLIENT}->{SERVER}\n/b none {CLIENT}->{SERVER}\n")

    def test_a_trigger_s_request_is_saved_even_if_it_began_before_the_window(self):
        story = served(("<", get("/slow")), *[pause(1)] * 20, (">", reply(200)), pause(9))
        (self.scratch / "saves").mkdir()
        self.output(story, "--flight", "2", "--trigger", "req.duration>1s", "-w", "saves/")
        self.assertEqual(self.sysdrill("-r", self.scratch / "saves", "-p", LINE, "evt.type=request").stdout, "GET|/slow|200\n")

    def test_a_reply_that_a_recording_s_filter_left_out_is_not_called_missing(self):
        self.output(served(("<", get("/a")), (">", reply(200)), close), "-w", "reads.scap", "evt.type in (read, close)")
        self.assertEqual(self.sysdrill("-r", self.scratch / "reads.scap", "-p", LINE, "evt.type=request").stdout, "GET|/a|unknown\n")

    def test_one_thread_may_read_and_another_answer(self):
        story = served(("<", get("/a")))
        story.thread(8, "worker", pid=7).write(5, reply(200))
        self.assertEqual(self.lines(story, "%proc.name %req.status"), ["worker 200"])

    def test_the_kernel_is_asked_only_for_sockets_and_not_by_thread(self):
        plan = self.sysdrill("--explain", "-c", "requests", "proc.name=nginx and container.id=0123456789ab").stdout
        self.assertRegex(plan, r"read .*\n +enter: +never\n +exit: +if the container is 0123456789ab and it succeeded and "
                               r"the descriptor is an IP socket or a unix stream socket\n")


class Pairing(RequestTest):
    def test_pipelines(self):
        self.check([("<", get("/missing")), ("<", get("/")), (">", reply(404, "no") + reply(200))],
                   ["GET|/missing|404", "GET|/|200"])

    def test_no_reply(self):
        for ending, status in (close, "none true"), (lambda server: server.exit(), "none true"), (pause(1), "pending <NA>"):
            self.check([("<", get("/hang")), ending], [f"server {status}"], "*%proc.name %req.status %req.failed")

    def test_a_reply_that_breaks_off_has_failed(self):
        self.check([("<", get("/")), (">", reply(200, "whole")[:-1]), close], ["200 true"], "%req.status %req.failed")
        self.check([("<", get("/")), (">", "HTTP/1.0 200 OK\r\n\r\nall"), close], ["200 false"], "%req.status %req.failed")

    def test_a_forked_server_answers_after_its_parent_has_closed(self):
        story = served(("<", get("/")))
        child = story.threads[0].spawn(8, "child")
        story.threads[0].close(5)
        child.write(5, reply(200))
        self.assertEqual(self.lines(story), ["GET|/|200"])

    def test_joining_in_the_middle_of_a_reply(self):
        self.check([(">", "the rest"), ("<", get("/a")), (">", reply(200))], ["GET|/a|200"], joins_late=True)

    def test_joining_with_a_reply_outstanding(self):
        self.check([("<", get("/b")), (">", reply(500)), (">", reply(200)), ("<", get("/c")), (">", reply(404))],
                   ["GET|/b|unknown", "GET|/c|404"], joins_late=True)

    def test_a_request_that_the_capture_cut_out_gives_its_reply_to_no_other(self):
        story = served(("<", get("/a"), 2 * len(get("/a"))), (">", reply(200)), ("<", get("/c")), (">", reply(500)),
                       ("<", get("/d")), (">", reply(404)))
        self.assertEqual(self.lines(story), ["GET|/a|200", "GET|/c|unknown", "GET|/d|unknown"])
        self.assertIn("larger -s", self.attempt(story, "evt.type=request").stderr)

    def test_replies_that_the_capture_cut_out(self):
        self.check([("<", command("GET", "a") + command("GET", "b")), (">", "$-1\r\n", 12), ("<", command("GET", "c")),
                    (">", "+x\r\n")], ["GET|a|nil", "GET|b|unknown", "GET|c|OK"])

    def test_a_reply_that_overtakes_its_request_shifts_nothing(self):
        self.check([("<", get("/a")), (">", reply(200)), (">", reply(404)), ("<", get("/b")), ("<", get("/c")),
                    (">", reply(500))], ["GET|/a|200", "GET|/b|unknown", "GET|/c|500"])

    def test_a_reply_with_no_visible_end_lasts_to_its_last_bytes(self):
        self.check([("<", get("/")), (">", "HTTP/1.1 200 OK\r\nDa", 8192), pause(9), (">", "more"), pause(9), (">", "x"),
                    close], ["9002000000 8196"], "%req.duration %req.reply_bytes")

    def test_the_open_requests_of_a_connection_are_bounded(self):
        statuses = self.lines(served(*[("<", "PING\r\n" * 1000)] * 5), "%req.status")
        self.assertEqual(statuses, ["unknown"] * 4096 + ["pending"] * 904)


class Protocols(RequestTest):
    def statement(self, text, is_mysql):
        sent = packet(0, b"\3" + text.encode()) if is_mysql else message(b"Q", text.encode() + b"\0")
        return self.lines(served(("<", sent)), "%req.target")[0]

    def test_literals_are_taken_out(self):
        for is_mysql, text, expected in [
            (True, "select 'a''b', \"c\\\"d\", `e 1`, 0x1f, -1.5e-3, x'ff', t2.c3-4", "select ?, ?, `e 1`, ?, ?, ?, t2.c3-?"),
            (True, "/* who */ insert  into t\nvalues (1, 'a'), (2, 'b'); # why", "insert into t values (...)"),
            (False, "select 'a\\', E'b\\'c', $q$d$$e$q$, \"f 1\", $1 -- g", "select ?, ?, ?, \"f 1\", $1"),
            (False, "select f(1), g(a, 2) where b in (1,2,3) and c = 'unfinished", "select f(?), g(a, ?) where b in (...) and c = ?"),
        ]:
            with self.subTest(text):
                self.assertEqual(self.statement(text, is_mysql), expected)

    def test_a_cut_statement_says_so(self):
        sent = packet(0, b"\3select a from t where password = 'secret'")
        self.check([("<", sent[:-3], len(sent)), (">", packet(1, b"\xff\x7a\4"))], ["SELECT|select a from t where password = ?...|1146"])

    def test_postgres_skips_the_rest_of_a_batch_after_an_error(self):
        def execute(text):
            return message(b"P", b"\0" + text + b"\0\0\0") + message(b"B", bytes(8)) + message(b"E", bytes(5))

        self.check([("<", execute(b"select a") + execute(b"select b") + execute(b"select c") + message(b"S")),
                    (">", message(b"C", b"\0") + message(b"E", b"SERROR\0C42703\0\0") + message(b"Z", b"I")),
                    ("<", message(b"B", b"\0old\0" + bytes(6)) + message(b"E", bytes(5)) + message(b"S")),
                    (">", message(b"C", b"\0") + message(b"Z", b"I"))],
                   ["SELECT|select a|OK", "SELECT|select b|42703", "SELECT|select c|skipped", "EXECUTE|<NA>|OK"])

    def test_what_redis_pushes_answers_nothing(self):
        self.check([("<", command("GET", "a")), (">", ">2\r\n+invalidate\r\n+a\r\n_\r\n"), ("<", command("SUBSCRIBE", "news")),
                    (">", command("subscribe", "news", "1")), (">", command("message", "news", "hello"))],
                   ["GET|a|nil", "SUBSCRIBE|news|OK"])

    def test_http2_headers_that_refer_to_missed_ones_are_unknown(self):
        def headers(stream, path):
            return frame(1, 5, stream, b"\x82" + (b"\x44\2" + path if isinstance(path, bytes) else bytes([0x80 | path])))

        cut = headers(3, b"/b")
        self.check([("<", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + headers(1, b"/a")), ("<", cut[:-1], len(cut)),
                    ("<", headers(5, 62) + headers(7, b"/c") + headers(9, 62)),
                    (">", frame(1, 5, 9, b"\x8d") + frame(3, 0, 1, bytes(4)) + frame(1, 5, 5, b"\x88")), close],
                   ["GET|/c|404", "GET|/a|reset", "GET|<NA>|200", "GET|<NA>|none", "GET|/c|none"])

    def test_dns_pairs_by_peer_and_id(self):
        story = Story()
        server = story.thread(7, "named").has_listener(3, "10.0.0.1:53", protocol=3)
        for peer, name in ("10.0.0.2:1", "Slow.test"), ("10.0.0.3:1", "quick.test"):
            sent = question(1, name)
            server.call(34, [i64(3), u32(512)], [i64(len(sent)), sent, tuple_of(peer, "10.0.0.1:53")])
        server.sendto(3, question(1, "quick.test", 0x8183), "10.0.0.1:53", "10.0.0.3:1")
        self.assertEqual(self.lines(story, "%fd.cip %req.target %req.status"),
                         ["10.0.0.3 quick.test NXDOMAIN", "10.0.0.2 slow.test pending"])

    def test_a_tunnel_is_counted_as_encrypted(self):
        story = served(("<", "CONNECT shop:443 HTTP/1.1\r\n\r\n"), (">", "HTTP/1.1 200 OK\r\n\r\n"), ("<", b"\x17\3\3\0\1x"))
        self.assertEqual(self.lines(story, "%evt.type %evt.arg.proto", "evt.type in (request, encrypted)"),
                         ["request http", "encrypted tls"])

    def test_a_load_balancer_s_line_is_passed_over(self):
        self.check([("<", "PROXY TCP4 1.2.3.4 10.0.0.1 1 80\r\n" + get("/")), (">", reply(200))], ["GET|/|200"])


class Chisels(RequestTest):
    def test_totals_and_percentiles(self):
        steps = [step for wait in range(100) for step in (("<", get("/a?b")), pause(wait), (">", reply(500 if wait < 3 else 200)))]
        row, = self.records(served(*steps), "-c", "requests")
        self.assertEqual([row[key] for key in ("req.target", "count", "failed", "p50", "p99", "longest")],
                         ["/a", 100, 3, 50 * SECOND, 99 * SECOND, 99 * SECOND + MILLISECOND])

    def test_endless_keys_leave_room_for_other_rows(self):
        steps = [step for key in range(3000) for step in (("<", command("GET", str(key))), (">", "+x\r\n"))]
        rows = self.records(served(*steps, ("<", command("SET", "late", "x"))), "-c", "requests", "count 0")
        self.assertEqual((rows[0]["req.target"], sum(row["count"] for row in rows)), ("(other)", 3001))
        self.assertIn("late", [row["req.target"] for row in rows])

    def test_a_slow_request_shows_its_calls_and_the_requests_made_in_turn(self):
        def ask_redis(server):
            server.connect(6, "10.0.0.1:1", "10.0.0.9:6379")
            for _ in range(3):
                server.write(6, command("GET", "k"))
                server.read(6, "+v\r\n", takes=MILLISECOND)

        story = served(pause(5), ("<", get("/")), ask_redis, pause(2), (">", reply(200)))
        request, = self.records(story, "-c", "slow_requests", "1000")
        self.assertEqual([(step["what"], step["count"], step["time"]) for step in request["steps"]],
                         [("nanosleep", 1, 2 * SECOND), ("redis GET k", 3, 3 * MILLISECOND)])
        self.assertEqual(request["outside_calls"], request["req.duration"] - 2 * SECOND)

    @reads_shared
    def test_the_slow_ones_behind_a_proxy(self):
        capture = self.shared("cases/slow-requests.scap.zst")
        self.assertEqual(len(self.sysdrill("-r", capture, "req.duration>1s").stdout.splitlines()), 12)
        row, = json_lines(self.sysdrill("-r", capture, "-j", "-c", "requests", "proc.name=ab").stdout)
        self.assertAlmostEqual(row["p98"], 862 * MILLISECOND, delta=3 * MILLISECOND)
