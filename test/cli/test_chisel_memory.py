"""No chisel's memory grows with the length of a capture, and one that has left something out says so."""

import re

from chisel_stories import (MILLISECOND, O_CREAT, O_WRONLY, REQUIRED_ARGUMENTS, SECOND, STOCK_CHISELS, ChiselTest, Story,
                            json_lines)
from harness import ROOT

# Runs a chisel with small limits, so that a short capture passes them, and reports the size of Lua's heap.
MEASURED = """local bounded = require "sysdrill.bounded"
bounded.OPEN_LIMIT, bounded.ROW_LIMIT, bounded.HISTORY_LIMIT, bounded.FIRST_SWEEP = {limit}, 40, 40, 16
jit.off()
dofile("{path}")
local at_end = on_capture_end
function on_capture_end(...)
    collectgarbage()
    io.stderr:write("heap ", collectgarbage("count"), "\\n")
    return at_end and at_end(...)
end -- args = the chisel's own
"""
HTTP_USER = """require "http" args = {}
function on_init() http_init() return true end
function on_event() run_http_parser(evt, print) end"""


def churn(count, pause=200 * MILLISECOND):
    """Shells that each run a command, use new files, peers and URLs, close nothing, and end in the middle of a call."""
    story = Story()
    init = story.thread(1, "init")
    server = story.thread(2, "server", parent=1).has_listener(3, "10.0.0.1:80").has_listener(4, "10.0.0.1:514", protocol=3)
    for number in range(count):
        peer = f"10.0.0.2:{1024 + number}"
        shell = init.spawn(1000 + 2 * number, "bash")
        command = shell.spawn(1001 + 2 * number, "curl")
        command.open(f"/var/log/{number}.log", O_WRONLY | O_CREAT, 3)
        command.write(3, "a line\n")
        command.connect(4, peer, "10.0.0.9:80")
        command.write(4, f"GET /unanswered/{number} HTTP/1.1\r\n\r\n")
        server.accept(5, peer, "10.0.0.1:80")
        server.read(5, f"GET /{number} HTTP/1.1\r\n\r\n")
        server.write(5, "HTTP/1.1 204 No Content\r\n\r\n")
        server.sendto(4, "pong", "10.0.0.1:514", peer)
        server.open(f"/srv/{number}", O_WRONLY, 6)
        for process in command, shell:
            process.poll({4: 1}, None)
            process.exit()
        story.time += pause
    return story


class Memory(ChiselTest):
    def measure(self, capture, path, *words, limit=100_000):
        name = self.chisel(MEASURED.format(path=path, limit=limit), "measured")
        result = self.sysdrill("-r", capture, "-c", name, *words, cwd=self.scratch)
        self.assertEqual(result.status, 0, result)
        return float(re.search(r"heap (\S+)", result.stderr)[1]), result

    def test_every_chisel_is_flat_even_if_the_filter_hides_exits(self):
        captures = [self.save(churn(count)).rename(self.scratch / f"{count}.scap") for count in (300, 1200)]
        # around keeps up to 1,000 stretches, which the short capture does not reach.
        # wsysdig_summary keeps a fixed number of slices, and the names that it has counted up to a limit.
        paths = {name: ROOT / "chisels" / f"{name}.lua" for name in STOCK_CHISELS
                 if name not in ("around", "wsysdig_summary")}
        paths["http"] = self.scratch / f"{self.chisel(HTTP_USER)}.lua"
        for name, path in paths.items():
            with self.subTest(name):
                arguments = REQUIRED_ARGUMENTS.get(name, ["fd.num>=0"] if name in ("ps", "lsof", "netstat") else [])
                short, long = (self.measure(capture, path, *arguments, "evt.type!=procexit")[0] for capture in captures)
                # In KiB. Keeping 16 bytes for each process would take 28.
                self.assertLess(long - short, 24)

    def test_what_has_gone_is_freed_with_no_warning_and_no_loss(self):
        _, result = self.measure(self.save(churn(100)), ROOT / "chisels/conns.lua", "-j", "evt.type!=procexit")
        self.assertNotIn("more than", result.stderr)
        self.assertEqual(len(json_lines(result.stdout)), 300)

    def test_a_limit_is_told_once(self):
        capture = self.save(churn(200, pause=0))
        for name, words, what in [("waits", [], "processes that have ended"), ("httptop", [], "rows"),
                                  ("conns", [], "open connections"), ("udp_extract", [], "flows"),
                                  ("list_login_shells", [], "shells")]:
            with self.subTest(name):
                _, result = self.measure(capture, ROOT / "chisels" / f"{name}.lua", *words, limit=40)
                self.assertEqual(result.stderr.count(f"more than 40 {what}, so "), 1, result.stderr)

    def test_waits_keeps_the_busiest_of_the_processes_that_have_ended(self):
        story = churn(0)
        slow = story.threads[0].spawn(50, "slow")
        slow.sleep(SECOND)
        slow.exit()
        story.events += churn(100).events
        _, result = self.measure(self.save(story), ROOT / "chisels/waits.lua", "-j")
        self.assertEqual([row["sleep"] for row in json_lines(result.stdout) if row["proc.name"] == "slow"], [SECOND])

    def test_waits_lists_every_process_that_is_still_there(self):
        story = Story()
        for tid in range(1, 101):
            story.thread(tid, "sleeper").sleep(SECOND)
        _, result = self.measure(self.save(story), ROOT / "chisels/waits.lua", "-j")
        self.assertEqual(len(json_lines(result.stdout)), 100)

    def test_a_silent_datagram_peer_gets_its_row(self):
        story = churn(0)
        for seconds in 0, 20, 60, 61:
            story.time = seconds * SECOND
            story.threads[1].sendto(4, "pong", "10.0.0.1:514", "10.0.0.2:1024")
        self.assertEqual([(row["sent"], row["is_open"]) for row in self.records(story, "-c", "conns")],
                         [(8, False), (8, True)])
