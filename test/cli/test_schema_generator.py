"""A mistake in the schema stops the build with its place and cause."""

import sys

from harness import ROOT, HostTest

SCHEMA = ROOT / "driver/schema"
ENTRY = "event novel category=file\n    call novel(fd, name) id=500 x86_64=570\n"


class Generator(HostTest):
    def generate(self, text):
        (self.scratch / "new.schema").write_text(text)
        files = [SCHEMA / "vocabulary.schema", SCHEMA / "format_flags.schema", self.scratch / "new.schema"]
        (self.scratch / "unknown.schema").write_text("event <unknown>\n    call unknown(6) id=0\n")
        generator = [sys.executable, "-B", SCHEMA / "generator/generate.py"]
        return self.command(*generator, self.scratch / "out", *files, self.scratch / "unknown.schema")

    def test_one_entry_gives_the_type_the_plan_and_the_decoder(self):
        result = self.generate(ENTRY + "    > fd fd\n    > name fspath\n")
        self.assertEqual(result.status, 0, result)
        self.assertIn("SCAP_NOVEL_EXIT = 1513,", (self.scratch / "out/include/scap/names.h").read_text())
        decoders = (self.scratch / "out/call_decoders.c").read_text()
        self.assertIn("[SD_SLOT(SD_ABI_NATIVE, 570)] = CALL_novel_PLAN,", decoders)
        self.assertIn(".copies[0][0] = {.kind = SD_COPY_STRING, .limit = 4096, .value = 1}", decoders)
        self.assertIn("put_64(&params, (int32_t)fd);", decoders)

    def test_mistakes(self):
        for line, cause in [
            ("    > size uint32", "'size' is not an argument"),
            ("    > fd descriptor", "unknown parameter type"),
            ("    > fd fd hidden", "'hidden' means nothing here"),
            ("    < fd repeats", "no parameter 'fd' to repeat"),
            ("    > fd fd = fd +", "is not an expression"),
            ("    > fd fd = result", "'result' is not an argument"),
            ("    > name fspath = string(name, sometimes)", "string takes (value)"),
            ("    > name fsrelpath relative_to=dirfd", "no parameter 'dirfd'"),
            ("    include nothing", "no such group"),
            ("    call other(fd) x86_64=570", "x86_64=570 is already used"),
            ("    call other(fd) x86_64=9999", "x86_64=9999 is past"),
            ("    call other(fd) id=512", "id=512 is past"),
        ]:
            with self.subTest(line):
                result = self.generate(ENTRY + line + "\n")
                self.assertEqual(result.status, 1, result)
                self.assertIn("new.schema:3: ", result.stderr)
                self.assertIn(cause, result.stderr)

    def test_the_argument_that_tells_of_a_change_goes_into_the_plan(self):
        result = self.generate(ENTRY.replace("\n", " changes_if=name:1,2\n", 1))
        self.assertEqual(result.status, 0, result)
        self.assertIn(".telling = {.argument = 1, .commands = {1, 2, 1}}", (self.scratch / "out/call_decoders.c").read_text())
        for words, cause in [("changes_if=nothing", "'nothing' must be one of the call's arguments"),
                             ("send_flags=fd", "and not its first"), ("changes_if=name:1,2,3,4", "at most 3 values")]:
            with self.subTest(words):
                result = self.generate(ENTRY.replace("\n", f" {words}\n", 1))
                self.assertEqual(result.status, 1, result)
                self.assertIn(cause, result.stderr)
