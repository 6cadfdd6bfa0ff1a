"""stuck, deaths and overview on captures that lack our own events, and what they make of errors."""

from chisel_stories import (EACCES, ECONNREFUSED, ENOENT, HOSTILE, MILLISECOND, O_WRONLY, SECOND, ChiselTest, Story,
                            i64, json_lines, u32)
from harness import reads_shared

ENOSPC = -28


def end(thread, status):
    thread.story.event(thread.tid, 186, [i64(status)])


def hung_client(name="client"):
    """It has waited five seconds for a server on this machine, which has just started a short read."""
    story = Story()
    client = story.thread(10, name)
    server = story.thread(20, "server").has_listener(3, "10.0.0.1:80")
    client.connect(4, "10.0.0.1:5000", "10.0.0.1:80")
    server.accept(5, "10.0.0.1:5000", "10.0.0.1:80")
    client.call(6, [i64(4), u32(100)], None)
    story.time += 5 * SECOND
    server.call(6, [i64(5), u32(100)], None)
    return story


class OlderCaptures(ChiselTest):
    def test_an_enter_with_no_exit_is_a_blocked_thread(self):
        row, = self.records(hung_client(), "-c", "stuck")
        self.assertEqual(row, {
            "proc.name": "client", "proc.pid": 10, "thread.tid": 10, "call": "read", "fd.num": 4, "level": "waiting",
            "awaits": "input", "object": "10.0.0.1:5000->10.0.0.1:80", "duration": 5 * SECOND, "ended": False,
            "others": [{"proc.name": "server", "proc.pid": 20}],
            "summary": "input from 10.0.0.1:5000->10.0.0.1:80, whose other end is in server (20)"})

    def test_a_filtered_copy_says_that_it_cannot_tell(self):
        self.output(hung_client(), "-w", "enters.scap", "evt.dir=>")
        result = self.sysdrill("-r", self.scratch / "enters.scap", "-j", "-c", "stuck")
        self.assertEqual(result.stdout, "")
        self.assertIn("was filtered, and may lack its blocked threads", result.stderr)

    def test_a_filter_chooses_rows_by_call_and_by_descriptor(self):
        for text, count in [("evt.type=read", 1), ("evt.type=write", 0), ("fd.sport=80", 1), ("proc.name=server", 0)]:
            self.assertEqual(len(self.records(hung_client(), "-c", "stuck", text)), count, text)

    def test_the_last_thread_gives_a_process_its_one_death(self):
        story = Story()
        leader, helper = story.thread(10, "crasher"), story.thread(11, "helper", pid=10)
        for thread, status in [(leader, 0x8b), (helper, 0x8b), (story.thread(20, "fine"), 0),
                               (story.thread(30, "grep"), 2 << 8), (story.thread(40, "victim"), 9)]:
            end(thread, status)
        deaths = self.records(story, "-c", "deaths")
        self.assertEqual([(death["proc.pid"], death["death.cause"], death["death.summary"]) for death in deaths],
                         [(10, "crash", "crashed with SIGSEGV, and dumped core"), (30, "failure", "exited with status 2"),
                          (40, "signal", "was killed by SIGKILL from an unknown sender")])


class Overview(ChiselTest):
    def test_findings_are_ranked_and_lead_deeper(self):
        story = hung_client()
        worker = story.thread(30, "worker").has_file(3, "/var/log/app")
        worker.write(3, "x", 3 << 20)
        for _ in range(12):
            worker.open("/etc/secret", O_WRONLY, EACCES)
            worker.open("/etc/absent", O_WRONLY, ENOENT)
        worker.connect(4, "10.0.0.1:5001", "10.0.0.9:5432", ECONNREFUSED)
        worker.write(3, "x", ENOSPC)
        end(story.thread(40, "victim"), 15)
        findings = self.records(story, "-c", "overview")
        self.assertEqual([(finding["severity"], finding["kind"]) for finding in findings],
                         [("critical", "exhausted"), ("warning", "killed"), ("warning", "unreachable"),
                          ("warning", "waiting"), ("note", "denied"), ("note", "file_bytes")])
        self.assertEqual(findings[0]["text"], "worker got ENOSPC from write once: no space is left.")
        self.assertEqual((findings[-1]["figure"], findings[-1]["unit"]), (3 << 20, "bytes"))
        for finding in findings:
            words = finding["command"].split()
            self.assertEqual(words[:3], ["sysdrill", "-r", str(self.scratch / "story.scap")])
            deeper = self.output(story, *words[3:])
            self.assertRegex(deeper, f"{finding['proc.name']}|/etc/secret|/var/log/app", finding)

    def test_requests_that_fail_or_are_slow(self):
        story = Story()
        server = story.thread(10, "web").has_listener(3, "10.0.0.1:80")
        server.accept(4, "10.0.0.2:5000", "10.0.0.1:80")
        for path, status, takes in [("/cart", 502, 1), ("/cart", 502, 1), ("/icon", 404, 1), ("/report", 200, 1500),
                                    ("/report", 200, 20), ("/report", 200, 20), ("/", 200, 1)]:
            server.read(4, f"GET {path} HTTP/1.1\r\n\r\n")
            server.write(4, f"HTTP/1.1 {status} X\r\nContent-Length: 0\r\n\r\n", takes=takes * MILLISECOND)
        findings = [finding for finding in self.records(story, "-c", "overview") if "requests" in finding["kind"]]
        self.assertEqual([(finding["severity"], finding["text"]) for finding in findings], [
            ("warning", "web served http GET /cart, which failed with status 502, 2 times."),
            ("warning", "web served http GET /report, which took up to 1.5 s. The median of 3 is 20 ms."),
            ("note", "web served http GET /icon, which failed with status 404, once.")])
        for finding, target in zip(findings, ["/cart", "/report", "/icon"]):
            self.assertIn(target, self.output(story, *finding["command"].split()[3:]))

    def test_descriptors_that_pile_up_but_not_those_that_come_and_go(self):
        story = Story()
        leaker, tidy = story.thread(10, "leaker"), story.thread(20, "tidy")
        for fd in range(3, 43):
            leaker.open("/etc/app.conf", O_WRONLY, fd)
            tidy.open("/etc/app.conf", O_WRONLY, 3, takes=50 * MILLISECOND)
            tidy.close(3)
        finding, = (finding for finding in self.records(story, "-c", "overview") if finding["kind"] == "leak")
        self.assertEqual((finding["severity"], finding["figure"], finding["text"]), ("warning", 40, (
            "leaker (10) has made 40 descriptors with open that it has not closed. The oldest is /etc/app.conf.")))

    @reads_shared
    def test_the_first_finding_of_each_known_case(self):
        for case, kind, name in [("cpu-neighbour", "starved", "cruncher"), ("cpu-quota", "throttled", "cruncher"),
                                 ("dns-timeout", "slow_network", "getent"), ("slow-fsync", "slow_disk", "syncer")]:
            first = json_lines(self.sysdrill("-r", self.shared(f"cases/{case}.scap.zst"), "-j", "-c", "overview").stdout)[0]
            self.assertEqual((first["kind"], first["proc.name"]), (kind, name))

    def test_harmless_errors_and_deaths_are_no_findings(self):
        story = Story()
        shell = story.thread(10, "sh")
        shell.open("/etc/absent", O_WRONLY, ENOENT)
        end(shell.spawn(11, "grep"), 1 << 8)
        end(shell.spawn(12, "yes"), 13)
        shell.sleep(2500 * MILLISECOND)
        self.assertEqual(self.output(story, "-c", "overview"), "Nothing looks wrong in these 2.5 s.\n")

    def test_many_of_one_kind_leave_room_for_the_rest(self):
        story = hung_client()
        for pid in range(100, 130):
            end(story.thread(pid, f"worker-{pid % 10}"), 11)
        findings = self.records(story, "-c", "overview")
        self.assertEqual([(finding["kind"], finding["figure"]) for finding in findings][:3], [("crash", 3)] * 3)
        self.assertRegex(findings[2]["text"], r"It is the last of 3 of that name to end so. Like it: 7 more.$")
        self.assertEqual([finding["kind"] for finding in findings[3:]], ["waiting"])
        self.assertIn("`-c overview 4` shows the other 3.", self.output(story, "-c", "overview", "1"))

    def test_traced_text_is_no_escape_and_no_part_of_a_command(self):
        story = hung_client(HOSTILE)
        for chisel in "stuck", "overview":
            self.assertNotIn("\x1b", self.output(story, "-c", chisel))
        finding, = self.records(story, "-c", "overview")
        self.assertIn("\x1b]0;owned", finding["text"])
        self.assertRegex(finding["command"], r"^sysdrill -r \S+ -c stuck proc.pid=10$")
