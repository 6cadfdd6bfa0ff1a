"""--rules and --filter-file from the command line, with files as people save them."""

import codecs
import gzip
import json

from harness import FIXTURES, ROOT, HostTest, reads_shared

RULES = """\
# Résumé of what curl reads
- rule: Hôtes lus
  condition: >
    evt.type in (open, openat) and
    fd.name in (/etc/hosts, /tmp/é)
  output: Lu « %fd.name » par %proc.name
  priority: warning
- rule: Exit
  condition: evt.type=exit_group
  output: End of %proc.name
  priority: info
"""
FILTER = "# Résumé of what's read\nevt.type in (open, openat)  # both kinds\nand fd.name in (/etc/hosts, '/tmp/ #é')\n"


def ways_to_save(text):
    windows = text.replace("\n", "\r\n")
    return {
        "CRLF": windows.encode(),
        "CR": text.replace("\n", "\r").encode(),
        "BOM": codecs.BOM_UTF8 + windows.encode(),
        "gzip": gzip.compress(text.encode()),
        "gzip in two members": gzip.compress(text[:30].encode()) + gzip.compress(text[30:].encode()),
        "gzip of CRLF with a BOM": gzip.compress(codecs.BOM_UTF8 + windows.encode()),
        "no final newline": text.rstrip().encode(),
    }


def utf16_with_a_mark(text):
    return {"UTF-16": text.replace("\n", "\r\n").encode("utf-16"),
            "UTF-16 big-endian": codecs.BOM_UTF16_BE + text.encode("utf-16-be")}


class Files(HostTest):
    def save(self, name, content):
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def replay(self, *words):
        result = self.sysdrill("-r", FIXTURES / "curl-0.1.scap.zst", *words, env={"TZ": "UTC"})
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def refusal(self, *words):
        result = self.sysdrill(*words)
        self.assertEqual((result.status, result.stdout), (1, ""), result)
        return result.stderr

    def test_alerts(self):
        self.assertEqual(self.replay("--rules", self.save("a.yaml", RULES)),
                         "10:34:29.893250248: Warning Lu « /etc/hosts » par curl\n"
                         "10:34:29.931371567: Informational End of curl\n")

    def test_alerts_as_json(self):
        alert = json.loads(self.replay("--rules", self.save("a.yaml", RULES), "-j", "--min-priority", "warning"))
        self.assertEqual(list(alert), ["hostname", "output", "output_fields", "priority", "rule", "source", "tags", "time"])
        self.assertEqual((alert["rule"], alert["output_fields"]["fd.name"]), ("Hôtes lus", "/etc/hosts"))

    def test_saved_events_give_the_same_alerts(self):
        rules, saved = self.save("a.yaml", RULES), self.scratch / "saved.scap"
        alerts = self.replay("--rules", rules, "-w", saved)
        self.assertEqual(self.sysdrill("-r", saved, "--rules", rules, env={"TZ": "UTC"}).stdout, alerts)
        self.assertEqual(self.sysdrill("-r", saved, "-p%evt.type").stdout.split(), ["openat", "exit_group"])

    def test_every_way_to_save_a_file_reads_the_same(self):
        for option, text in [("--rules", RULES), ("--filter-file", FILTER)]:
            expected = self.replay(option, self.save("clean", text))
            self.assertIn("/etc/hosts", expected)
            ways = ways_to_save(text) | (utf16_with_a_mark(text) if option == "--rules" else {})
            for way, content in ways.items():
                with self.subTest(option=option, way=way):
                    self.assertEqual(self.replay(option, self.save("saved", content)), expected)

    def test_other_encodings_are_refused_with_the_line_and_the_remedy(self):
        for option, text in [("--rules", RULES), ("--filter-file", FILTER)]:
            ways = {"Windows-1252": (b"#\r\n#\r\n" + text.encode("cp1252"), 3),
                    "UTF-16 with no mark": (text.encode("utf-16-le"), 1),
                    "a program": (b"\x7fELF\x02\x01\x00\x00", 1)}
            if option == "--filter-file":
                ways |= {way: (content, 1) for way, content in utf16_with_a_mark(text).items()}
            for way, (content, line) in ways.items():
                with self.subTest(option=option, way=way):
                    self.assertRegex(self.refusal("-r", "x", option, self.save("saved", content)),
                                     f"saved:{line}: .*save the file as UTF-8")

    def test_joined_files_are_refused_at_the_second_mark(self):
        joined = self.save("joined", 2 * (codecs.BOM_UTF8 + RULES.partition("\n")[2].encode()))
        self.assertIn("byte order mark", self.refusal("--validate", "--rules", joined))

    def test_a_mistake_keeps_its_line_however_the_file_is_saved(self):
        ways = ways_to_save(RULES.replace("fd.name in", "fd.nam in"))
        for way in ("CRLF", "BOM", "gzip"):
            self.assertIn("saved:5: ", self.refusal("--validate", "--rules", self.save("saved", ways[way])), way)

    def test_a_folder_loads_in_the_order_of_its_names(self):
        self.save("folder/20.yml", "- {rule: Exit, enabled: false}")
        self.save("folder/10.yaml.gz", gzip.compress(RULES.encode()))
        self.save("folder/30.yaml", "# nothing yet\n")
        self.save("folder/.10.yaml", "not rules")
        self.save("folder/notes.txt", "not rules")
        self.assertIn("1 rules enabled, 1 disabled", self.sysdrill("--validate", "--rules", self.scratch / "folder").stdout)

    def test_unreadable_files_are_named(self):
        cases = {"cut": (gzip.compress(RULES.encode())[:-12], "damaged or cut short"),
                 "bomb": (gzip.compress(b" " * (17 << 20), 1), "limit of 16 MiB")}
        for name, (content, message) in cases.items():
            with self.subTest(name):
                self.assertRegex(self.refusal("--validate", "--rules", self.save(name, content)), f"{name} .*{message}")
        self.assertIn("No such file", self.refusal("--validate", "--rules", self.scratch / "absent"))
        self.assertIn("holds no .yaml", self.refusal("--validate", "--rules", self.save("empty/x", "").parent))
        self.assertIn("holds no filter", self.refusal("-r", "x", "--filter-file", self.save("blank", "# later\n")))

    def test_the_starter_set_is_valid(self):
        result = self.sysdrill("--validate", "--rules", ROOT / "rules")
        self.assertRegex(result.stdout + result.stderr, r"\Avalid: 18 rules enabled, 0 disabled, 0 skipped;.*\n\Z")

    @reads_shared
    def test_falcos_rules_load_unchanged(self):
        result = self.sysdrill("--validate", "--rules", self.shared("rules/falco_rules.yaml"))
        self.assertIn("25 rules enabled, 0 disabled, 0 skipped", result.stdout)
