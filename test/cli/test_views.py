"""Views as they are printed, users' own views, and the three commands of Sysdig Inspect."""

import json

from chisel_stories import HOSTILE, ChiselTest, Story
from harness import BUILD
from test_screen import noisy_story

OWN_VIEW = """view_info = {
    id = "mine", name = "Mine", filter = "evt.is_io_write=true and evt.dir=<", applies_to = {""},
    columns = {
        {name = "NA", field = "thread.tid", is_key = true},
        {name = "NA", field = "fd.directory", is_groupby_key = true},
        {name = "DIR", field = "fd.directory", colsize = 0},
        {name = "BOX", field = "container.name", tags = {"containers"}},
        {name = "MOST", field = "evt.buflen", aggregation = "MAX", groupby_aggregation = "MIN"},
        {name = "CALLS", field = "evt.count", aggregation = "SUM", groupby_aggregation = "SUM", is_sorting = true},
    },
}"""


class Printed(ChiselTest):
    def csysdrill(self, *words, story=None):
        return self.command(BUILD / "csysdrill", "-r", self.save(story or noisy_story()), *words, cwd=self.scratch,
                            env={"SYSDIG_CHISEL_DIR": str(self.scratch)})

    def last_slice(self, *words, **more):
        result = self.csysdrill("-j", *words, **more)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return json.loads(result.stdout)["slices"][-1]

    def rows(self, *words, **more):
        return [row["d"] for row in self.last_slice(*words, **more).get("data", [])]

    def test_raw_rows(self):
        self.assertEqual(self.csysdrill("-v", "files", "--raw", "container.name=noisy").stdout.splitlines(), [
            "-" * 22,
            "         0         2K        105          0          0 /data/flood.log ",
            "         0          0          1          1          0 /data/other ",
            "-" * 22])

    def test_a_container_has_the_cpu_time_and_bytes_of_its_threads(self):
        noisy, quiet = self.rows("-v", "containers")
        self.assertAlmostEqual(noisy[0], 60, delta=0.1)
        flooded = sum(len(f"flood {second}.{line}\nsecond line") for second in range(7) for line in range(5 * second))
        self.assertEqual(noisy[1:], [1, 1, 2048 << 10, 512 << 10, flooded, 0, "docker", "flood:1", "a" * 12, "noisy"])
        self.assertEqual(quiet[5], len("zzz"))

    def test_pods_are_merged_by_deployment(self):
        story = Story()
        for digit, pod in ("a", "web-5d8f7c9b6-abcde"), ("b", "web-5d8f7c9b6-fghij"), ("c", "db-0"):
            labels = {"io.kubernetes.pod.name": pod, "io.kubernetes.pod.namespace": "shop", "io.kubernetes.pod.uid": pod,
                      "pod-template-hash": "5d8f7c9b6"}
            story.event(-1, 272, [json.dumps({"container": {"id": digit * 12, "type": 0, "labels": labels}}).encode() + b"\0"])
        for tid, digit in enumerate("abc", 10):
            story.thread(tid, "app", container=digit).has_file(3, "/log").write(3, "x" * tid)
        for kind, rows in (("deployments", [[21, 0, "web", "shop"]]), ("replicasets", [[21, 0, "web-5d8f7c9b6", "shop"]]),
                           ("namespaces", [[33, 0, "shop"]])):
            self.assertEqual([row[3:] for row in self.rows("-v", f"kubernetes_{kind}", story=story)], rows)

    def test_the_analyses(self):
        self.assertEqual([row[:2] + row[-1:] for row in self.rows("-v", "waits")][0], [10, "backup", "/var/backup"])
        story = Story()
        server = story.thread(40, "web")
        server.accept(5, "10.0.0.2:4000", "10.0.0.1:80")
        for _ in range(20):
            server.read(5, "GET /broken HTTP/1.1\r\n\r\n")
            server.write(5, "HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n")
        (row,) = self.rows("-v", "requests", story=story)
        self.assertEqual(row[:2] + row[5:], [20, 20, "web", "server", "http", "GET", "/broken"])
        self.assertEqual(len(self.rows("-v", "request_log", story=story)), 20)
        self.assertIn("/broken", self.rows("-v", "findings", story=story)[0][2])

    def test_every_view_keeps_traced_text_as_text(self):
        views = json.loads(self.csysdrill("--list-views", "-j").stdout)
        self.assertGreater(len(views), 30)
        for view in [view["id"] for view in views] + ["echo", "dig"]:
            with self.subTest(view):
                self.assertEqual(self.last_slice("-v", view, "-pc")["progress"], 100)
                self.assertNotRegex(self.csysdrill("-v", view, "--raw").stdout_bytes.decode(), "[\0-\x08\x0b-\x1f\x7f-\x9f]")

    def test_inspect_drills_down_by_the_template(self):
        table = self.last_slice("-v", "procs", "-pc", "proc.name!=backup")
        self.assertEqual([column["name"] for column in table["info"]["legend"]][table["info"]["sortingCol"] - 1], "CPU")
        drill = table["info"]["filterTemplate"].replace("@#$f1CA^&;", table["data"][0]["k"])
        self.assertEqual([row[-1] for row in self.rows("-v", "files", drill)], ["/data/flood.log", "/data/other"])
        self.assertEqual([row[0] for row in self.rows("--sortingcol", "1", "--from", "1", "--to", "1")], [20])
        self.assertEqual(self.last_slice("-v", "echo", "-A", drill)["data"][0], {
            "d": ">", "f": "3(<f>/data/flood.log)", "fd": "3", "fn": "/data/flood.log", "ft": "f", "l": "21",
            "p": "flooder", "ta": "1700000001000001000", "td": "1000001000", "v": "flood 1.0\nsecond line"})
        self.assertIn(HOSTILE[:10].decode(), self.last_slice("-v", "files", "fd.num=4 and proc.pid=10")["data"][0]["k"])

    def test_the_summary(self):
        result = self.sysdrill("-r", self.save(noisy_story()), "-c", "wsysdig_summary", "3", "container.name=noisy")
        data = json.loads(result.stdout)["slices"][-1]["data"]
        metrics = {metric["name"]: metric["data"] for metric in data["metrics"]}
        self.assertEqual(data["info"]["startTs"], "1700000000000000000")
        self.assertEqual(data["info"]["containers"], {"a" * 12: "noisy"})
        self.assertEqual(metrics["Running Containers"]["tot"], 1)
        self.assertEqual([point["v"] for point in metrics["System Calls"]["timeLine"]], [16, 35, 55])
        self.assertEqual((metrics["Accessed Files"]["tot"], metrics["Modified Files"]["tot"]), (2, 1))
        views = {view["id"] for view in json.loads(self.csysdrill("--list-views", "-j").stdout)} | {"echo", "dig"}
        self.assertLessEqual({metric["targetView"] for metric in data["metrics"]}, views)

    def test_the_summary_has_no_levels_under_a_filter_about_events(self):
        result = self.sysdrill("-r", self.save(noisy_story()), "-c", "wsysdig_summary", "3", "evt.is_io=true")
        names = {metric["name"] for metric in json.loads(result.stdout)["slices"][-1]["data"]["metrics"]}
        self.assertEqual(names & {"System Calls", "Running Processes", "Running Containers"}, {"System Calls"})

    def test_a_users_view(self):
        (self.scratch / "any_name.lua").write_bytes(b"\xef\xbb\xbf" + OWN_VIEW.replace("\n", "\r\n").encode())
        (self.scratch / "a_chisel.lua").write_text("error('a chisel was run')")
        self.assertEqual(self.rows("-v", "mine"), [["/data", 22, 105], ["/var", 7 + len(HOSTILE), 2]])
        self.assertEqual(self.rows("-v", "mine", "-pc")[0], ["/data", "noisy", 22, 105])

    def test_mistakes_name_their_cause(self):
        for change, message in ((("evt.buflen", "evt.buflem"), "did you mean 'evt.buflen'"),
                                (('"MAX"', '"MEDIAN"'), "v_mine.lua: aggregation is MEDIAN"),
                                (("columns = {", "columns = {7,"), "each of the columns must be a table"),
                                (("is_key", "was_key"), "needs at least one key"),
                                (("view_info =", "view_info"), "v_mine.lua:")):
            (self.scratch / "v_mine.lua").write_text(OWN_VIEW.replace(*change))
            result = self.csysdrill("-v", "mine", "--raw")
            self.assertEqual(result.status, 1)
            self.assertIn(message, result.stderr)
        (self.scratch / "v_mine.lua").unlink()
        for words, message in ((["-v", "proc"], "did you mean procs?"), ([], "needs a terminal"),
                               (["--raw", "-c", "ps"], "takes the place of -c"), (["--sortingcol", "30"], "last column"),
                               (["-r", "-"], "cannot take a pipe")):
            result = self.csysdrill(*words)
            self.assertEqual(result.status, 1)
            self.assertIn(message, result.stderr)

    def test_only_the_view_decides_what_the_kernel_is_asked_for(self):
        for view in "procs", "threads", "containers", "units", "kubernetes_pods":
            plan = self.sysdrill("--view", view, "--explain").stdout
            self.assertIn("netbytes\n", plan)
            self.assertNotRegex(plan, r"\b(read|openat|close|mmap|switch)\b")
        self.assertRegex(self.sysdrill("--view", "files", "--explain").stdout, r"\bopenat\b")
