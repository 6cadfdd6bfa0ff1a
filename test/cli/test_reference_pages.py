"""The listings of fields and events, and the pages that are made from them."""

import csv
import re

from harness import ROOT, HostTest, reads_shared

MARKER = "<!-- The rest is written by `make docs`. -->\n\n"
LEFT_OUT = re.compile(r"span\.|evtin\.|evt\.plugin|mesos\.|marathon\.|"
                      r"k8s\.(rc|svc|rs|deployment)\.|k8s\.ns\.(id|label)")


class ReferencePages(HostTest):
    def check_page(self, name, option):
        generated = (ROOT / "docs" / name).read_text().partition(MARKER)[2]
        self.assertEqual(generated, self.sysdrill(option).stdout, "run `make docs`")

    def test_field_page_is_current(self):
        self.check_page("fields.md", "--list-markdown")

    def test_event_page_is_current(self):
        self.check_page("events.md", "--list-markdown=events")

    def test_terminal_listings(self):
        self.assertRegex(self.sysdrill("-l").stdout, r"(?m)^fd\.sport +The server's port\.$")
        self.assertRegex(self.sysdrill("-lv").stdout, r"(?m)^fd\.sport +\(port\) The server's port\.$")
        events = self.sysdrill("-L").stdout.splitlines()
        self.assertIn("> close(FD fd)", events)
        self.assertIn("< close(ERRNO res, FD fd)", events)
        self.assertEqual(len(events), len({line.partition("(")[0] for line in events}))

    @reads_shared
    def test_every_field_of_other_tools_is_listed_or_refused(self):
        listed = set(re.findall(r"(?m)^\| `(.*?)`", self.sysdrill("--list-markdown").stdout))
        capture = self.shared("captures/libs-test_ipv6_client.scap")
        with self.shared("spec/fields.tsv").open() as table:
            names = [row["name"] for row in csv.DictReader(table, delimiter="\t")]
        self.assertEqual([name for name in names if name not in listed and not LEFT_OUT.match(name)], [])
        for name in filter(LEFT_OUT.match, names):
            result = self.sysdrill("-r", capture, "-p", "%" + name)
            self.assertEqual(result.status, 1, name)
            self.assertRegex(result.stderr, r"\A.*does not support\n\Z")
