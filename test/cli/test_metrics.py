"""--metrics on captures, where `-` prints the page."""

import re

from chisel_stories import HOSTILE, MILLISECOND, ChiselTest, Story, json_lines, web_story

SAMPLE = re.compile(r'(\w+)(?:\{((?:\w+="(?:[^"\\\n]|\\["\\])*",?)*)\})? ([\d.]+)')


def samples(page, name):
    """By the text of their labels. Every line has to be well formed."""
    lines = [SAMPLE.fullmatch(line) for line in page.split("\n")[:-1] if not line.startswith("# ")]
    return {line[2]: float(line[3]) for line in lines if line[1] == "sysdrill_" + name}


class Metrics(ChiselTest):
    def page(self, story, *words):
        return self.output(story, "--metrics", "-", *words)

    def test_totals_are_those_of_the_chisels(self):
        capture = self.fixture("servers")
        page = self.sysdrill("-r", capture, "--metrics", "-", "--metrics-of", "bytes,errors").stdout
        for name, chisel in [("network_bytes_total", "topprocs_net"), ("call_errors_total", "topprocs_errors")]:
            expected, found = {}, {}
            for row in json_lines(self.sysdrill("-r", capture, "-j", "-c", chisel).stdout)[-1]["data"]:
                expected[row[0]] = expected.get(row[0], 0) + row[-1]
            for labels, value in samples(page, name).items():
                found[labels.split('"')[1]] = found.get(labels.split('"')[1], 0) + value
            self.assertTrue(expected)
            self.assertEqual(found, expected)

    def test_each_subject_by_container(self):
        page = self.page(web_story(), "--metrics-of", "bytes,errors,waits,requests", "--metrics-by", "container")
        request = 'container="shop",protocol="http",side="server"'
        self.assertEqual(samples(page, "network_bytes_total"), {'container="shop"': 33 + 42 + 20000})
        self.assertEqual(samples(page, "file_bytes_total"),
                         {'container="shop",direction="read"': 20000, 'container="shop",direction="write"': 12})
        self.assertEqual(samples(page, "call_errors_total"), {'container="shop",error="ENOENT"': 1})
        self.assertEqual(samples(page, "thread_seconds_total")['container="shop",kind="idle"'], 1)
        self.assertEqual((samples(page, "requests_total"), samples(page, "request_failures_total")), ({request: 1}, {request: 0}))
        buckets = samples(page, "request_duration_seconds_bucket")
        self.assertEqual([buckets[f'{request},le="{bound}"'] for bound in ("0.025", "0.05", "+Inf")], [0, 1, 1])

    def senders(self, *names):
        story = Story()
        for index, name in enumerate(names):
            story.thread(10 + index, name).has_connection(3, "10.0.0.1:5000", "10.0.0.2:80", index + 1).write(
                3, "12345", takes=MILLISECOND)
        return story

    def test_a_name_stays_the_text_of_one_label(self):
        page = self.page(self.senders(HOSTILE, 'a",b="c'))
        self.assertEqual(sorted(samples(page, "network_bytes_total")),
                         [r'process=".]0;owned..[2J.\"\\...$(id)`id`"', r'process="a\",b=\"c"'])

    def test_series_past_the_limit_share_one_and_the_sum_stands(self):
        found = samples(self.page(self.senders(*"abcde"), "--metrics-limit", "2"), "network_bytes_total")
        self.assertEqual((len(found), found['overflow="true"'], sum(found.values())), (3, 15, 25))

    def test_alerts_are_counted_by_rule(self):
        (self.scratch / "rules.yaml").write_text(
            "- {rule: A miss, desc: d, condition: evt.res=ENOENT, output: missed, priority: info}\n")
        page = self.page(web_story(), "-q", "--rules", "rules.yaml")
        self.assertEqual((samples(page, "alerts_total"), samples(page, "rule_alerts_total")), ({None: 1}, {'rule="A miss"': 1}))

    def test_the_default_is_added_up_in_the_kernel(self):
        self.assertIn("netbytes", self.sysdrill("--explain", "--metrics", "9464", "--metrics-by", "pod,unit").stdout)

    def test_mistakes(self):
        for words, message in [(["--metrics", "9464"], "--metrics -"), (["--metrics-by", "pod"], "need --metrics"),
                               (["--metrics", "-", "--metrics-of", "waits,"], "takes network, files")]:
            self.assertIn(message, self.refusal(web_story(), *words))
        for address in ("http", "localhost", "127.0.0.1:70000", "[::1]"):
            result = self.sysdrill("--metrics", address)
            self.assertEqual((result.status, "needs a port" in result.stderr), (1, True), result)
