"""The Windows build, under Wine, gives what the Linux build gives."""

import shutil
import tempfile

from harness import BUILD, FIXTURES, ROOT, HostTest, checkout, slow

CAPTURE = FIXTURES / "servers-0.1.scap.zst"


@slow
class Windows(HostTest):
    @classmethod
    def setUpClass(cls):
        checkout.make("windows")
        cls.home = tempfile.mkdtemp(prefix="sysdrill-wine-")
        cls.addClassCleanup(shutil.rmtree, cls.home)
        cls.env = {"WINEPREFIX": cls.home, "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree=;mshtml=", "TZ": "UTC"}
        cls.addClassCleanup(cls.command, "wineserver", "-k", env=cls.env)
        cls.command("wineboot", "--init", env=cls.env, timeout=900)

    def windows(self, *words, stdin=b""):
        return self.command("wine", next(BUILD.glob("windows/sysdrill-*/sysdrill.exe")), *words, stdin=stdin,
                            env=self.env, cwd=self.scratch)

    def assert_same(self, *words, stdin=b""):
        linux = self.sysdrill(*words, stdin=stdin, env=self.env, cwd=self.scratch)
        windows = self.windows(*words, stdin=stdin)
        self.assertEqual((linux.status, windows.status), (0, 0), windows)
        self.assertTrue(linux.stdout_bytes)
        self.assertTrue(windows.stdout_bytes == linux.stdout_bytes, f"Linux: {linux}\nWindows: {windows}")

    def test_events_tables_and_alerts(self):
        for words in [[], ["-j"], ["-X", "evt.is_io=true"], ["-c", "topprocs_net"], ["-c", "conns"], ["-j", "-c", "waits"],
                      ["-p", "%evt.res %evt.datetime %evt.latency.human", "evt.failed=true"],
                      ["fd.name glob /etc/* or proc.name regex ngin.+ or fd.net=127.0.0.0/8"],
                      ["--validate", "--rules", ROOT / "rules"]]:
            with self.subTest(words):
                self.assert_same("-r", CAPTURE, *words)

    def test_a_capture_on_standard_input(self):
        self.assert_same("-r", "-", stdin=self.sysdrill("-r", CAPTURE, "-z", "-w", "-").stdout_bytes)

    def test_what_it_records_reads_back_on_linux(self):
        self.assertEqual(self.windows("-r", CAPTURE, "-w", "copy.zst").status, 0)
        self.assertEqual(self.sysdrill("-r", self.scratch / "copy.zst"), self.sysdrill("-r", CAPTURE))
        self.assertEqual(self.windows("-r", "copy.zst", "-w", "COPY.zst").status, 1)

    def test_live_capture_is_refused(self):
        result = self.windows()
        self.assertEqual(result.status, 1)
        self.assertIn("-r", result.stderr)
