"""--export, read here without a query engine."""

import re
from collections import Counter

from chisel_stories import HOSTILE, SECOND, ChiselTest, Story, json_lines, web_story
from harness import ROOT

WHO = "pid:i process:s user_name:s unit:s container_id:s container:s namespace:s pod:s"
ENDS = "client_ip:s client_port:i server_ip:s server_port:i"
# A release's columns stay here for good.
RELEASED = {
    "events": f"time:t type:s is_repeat:b latency_ns:i error:s result:i is_uring:b direction:s bytes:i fd:i fd_type:s "
              f"fd_name:s path:s {ENDS} args:s tid:i {WHO}",
    "connections": f"time:t duration_ns:i protocol:s side:s {ENDS} received:i sent:i outcome:s error:s was_open:b "
                   f"is_open:b pid:i process:s container_id:s container:s",
    "requests": f"time:t duration_ns:i protocol:s side:s method:s target:s status:s failed:b request_bytes:i "
                f"reply_bytes:i {ENDS} tid:i {WHO}",
    "processes": f"time:t change:s exit_status:i exit_signal:s exit_cause:s started:t ppid:i exe:s command:s cwd:s uid:i "
                 f"image:s {WHO}",
}
LETTERS = {"TIMESTAMP": "t", "BIGINT": "i", "STRING": "s", "BOOLEAN": "b"}
JSON_TYPES = {"t": str, "i": int, "s": str, "b": bool}


class Export(ChiselTest):
    def export(self, capture, *words):
        result = self.sysdrill("-r", capture, "--export", self.scratch / "out", *words)
        self.assertEqual((result.status, result.stdout), (0, ""), result)

    def files(self, table):
        return sorted((self.scratch / "out" / table).glob("*/*/*"))

    def rows(self, table):
        return json_lines(self.command("zstd", "-dc", *self.files(table)).stdout)

    def schema(self):
        views = re.findall(r"VIEW (\w+) (.*?);", (self.scratch / "out/duckdb.sql").read_text(), re.S)
        return {table: {name: LETTERS[kind] for name, kind in re.findall(r"(\w+): '(\w+)'", text)} for table, text in views}

    def test_every_value_has_its_columns_type_and_totals_are_the_chisels(self):
        capture = self.fixture("servers")
        self.export(capture)
        for table, columns in self.schema().items():
            found = {(name, type(value)) for row in self.rows(table) for name, value in row.items()}
            self.assertTrue(found)
            self.assertLessEqual(found, {(name, JSON_TYPES[kind]) for name, kind in columns.items()})
        self.assertEqual({path.parent.name for table in RELEASED for path in self.files(table)}, {"day=2026-12-25"})
        moved, failed = Counter(), Counter()
        for row in self.rows("events"):
            moved[row.get("process"), row.get("pid")] += row.get("bytes", 0) * (row.get("fd_type") in ("ipv4", "ipv6"))
            failed[row.get("process"), row.get("pid")] += "error" in row
        for ours, chisel in [(moved, "topprocs_net"), (failed, "topprocs_errors")]:
            table = json_lines(self.sysdrill("-r", capture, "-j", "-c", chisel).stdout)[-1]["data"]
            self.assertEqual(dict(+ours), {(row[0], int(row[1])): row[-1] for row in table})

    def test_the_schema_only_grows_and_is_documented(self):
        self.export(self.save(web_story()))
        manual = (ROOT / "docs/export.md").read_text()
        for table, columns in self.schema().items():
            self.assertLessEqual(set(RELEASED[table].split()), {f"{name}:{kind}" for name, kind in columns.items()})
            self.assertEqual([name for name in columns if f"`{name}`" not in manual], [])

    def test_a_story_in_all_four_tables(self):
        story = web_story()
        story.threads[0].spawn(20, "job").exit()
        self.export(self.save(story))

        def view(table, *columns, **wanted):
            return [[row.get(column) for column in columns] for row in self.rows(table) if wanted.items() <= row.items()]

        self.assertEqual(view("events", "is_repeat", "direction", "fd_type", "bytes", "latency_ns", type="sendfile"),
                         [[False, "read", "file", 20000, 30_000_000], [True, "write", "ipv4", 20000, None]])
        self.assertEqual(view("requests", "time", "target", "status", "container", "client_ip"),
                         [["2023-11-14T22:13:21.000001000Z", "/big", "200", "shop", "10.0.0.2"]])
        self.assertEqual(view("connections", "side", "server_port", "received", "sent"), [["server", 80, 33, 20042]])
        self.assertEqual(view("processes", "change", "process"),
                         [["running", "init"], ["running", "web"], ["fork", "sh"], ["exec", "job"], ["exit", "job"]])

    def test_partitions_by_host_and_day_whatever_the_names(self):
        story = Story()
        thread = story.thread(7, HOSTILE).has_file(3, "/log")
        thread.write(3, HOSTILE)
        story.time += 2 * 3600 * SECOND
        thread.write(3, "next day")
        capture = self.scratch / "odd.scap"
        capture.write_bytes(story.to_bytes().replace(b"story", b"../a=", 1))
        for _ in range(2):
            self.export(capture)
        self.assertEqual([path.parts[-3:-1] for path in self.files("events")],
                         [("host=..%2Fa%3D", "day=2023-11-14"), ("host=..%2Fa%3D", "day=2023-11-15")])
        self.assertEqual({path.stat().st_mode & 0o777 for path in self.files("events")}, {0o600})
        self.assertEqual([row["bytes"] for row in self.rows("events")], [len(HOSTILE), 8])
        self.assertEqual((len(self.files("requests")), self.rows("requests")), (1, []))

    def test_mistakes(self):
        (self.scratch / "file").touch()
        self.assertIn("file", self.refusal(web_story(), "--export", "file/below"))
        self.assertIn("export that", self.refusal(web_story(), "--export", "out", "--redact", "-w", "copy"))
