"""What the generator makes of an entry, what it refuses, and which constants it must never change."""

import re
import shutil
import struct
import sys
import tarfile

from harness import ROOT, SYSDRILL, HostTest
from harness import scap_blocks as scap
from harness.checkout import BUILD, make_arguments

SCHEMA = ROOT / "driver/schema"
ENTRY = "event novel category=file\n    call novel(fd, name) id=470 x86_64=570\n"


def constants_in(header):
    """The constants of a names.h, but for the counts. The first release's enums leave their values implicit."""
    values = {name: int(value) for name, value in re.findall(r"#define (\w+) (\d+)U", header)}
    for body in re.findall(r"enum \w* ?\{(.*?)\n\};", header, re.S):
        for position, (name, value) in enumerate(re.findall(r"^    (\w+)(?: = (\d+))?,", body, re.M)):
            values[name] = int(value or position)
    counts = ("SCAP_PARAM_NAME_COUNT", "SCAP_CATEGORY_COUNT", "SCAP_EFFECT_COUNT")
    return {name: value for name, value in values.items() if name not in counts}


class WholeSchemaTest(HostTest):
    def generate(self, entries="", edit=("vocabulary.schema", "", "")):
        """From the project's schema, with more entries and with one replacement made in one file."""
        folder = self.scratch / "schema"
        shutil.copytree(SCHEMA, folder, dirs_exist_ok=True)
        (folder / "new.schema").write_text(entries)
        name, old, new = edit
        text = (folder / name).read_text()
        self.assertIn(old, text)
        (folder / name).write_text(text.replace(old, new, 1))
        return self.command(sys.executable, "-B", folder / "generator/generate.py", self.scratch / "out",
                            *sorted(folder.rglob("*.schema")))


class PublishedConstants(WholeSchemaTest):
    def released(self):
        values = {}
        for release in sorted((ROOT / "test/abi/releases").glob("*.tar.xz")):
            with tarfile.open(release) as archive:
                values |= constants_in(archive.extractfile("include/scap/names.h").read().decode())
        self.assertGreater(len(values), 3000)
        return values

    def test_every_released_constant_is_guarded(self):
        lines = [line.split() for line in (SCHEMA / "published.schema").read_text().splitlines() if line[0] == " "]
        guarded = {prefix + word.split("=")[0]: int(word.split("=")[1]) for prefix, *words in lines for word in words}
        self.assertEqual(self.released().items() - guarded.items(), set())

    def test_new_words_move_no_constant_wherever_they_stand(self):
        result = self.generate("event novel private=31 single category=first effect=first\n    > aardvark uint8\n",
                               ("vocabulary.schema", "categories\n", "effects\n    first\ncategories\n    first\n"))
        self.assertEqual(result.status, 0, result)
        now = constants_in((self.scratch / "out/include/scap/names.h").read_text())
        self.assertEqual(self.released().items() - now.items(), set())
        for prefix, name in [("SCAP_P_", "aardvark"), ("SCAP_CATEGORY_", "FIRST"), ("SCAP_EFFECT_", "FIRST")]:
            taken = [value for constant, value in now.items() if constant.startswith(prefix)]
            self.assertEqual(taken.count(now[prefix + name]), 1)

    def test_a_change_to_a_constant_is_refused(self):
        others = "events/other_events.schema"
        for edit, cause in [
            ((others, "    >+ count", "    > more uint8\n    >+ count"), "SCAP_DROP_ENTER_count is 1, and would become 2"),
            ((others, "type=244", "type=500"), "SCAP_CPU_HOTPLUG_ENTER is 244, and would become 500"),
            ((others, "action", "deed"), "SCAP_CPU_HOTPLUG_ENTER_action is 1, and would be gone"),
            (("format_flags.schema", "IORING_REGISTER_PROBE             8", "IORING_REGISTER_PROBE 88"),
             "IORING_REGISTER_PROBE is 8, and would become 88"),
        ]:
            with self.subTest(cause):
                result = self.generate(edit=edit)
                self.assertEqual(result.status, 1, result)
                self.assertIn(cause, result.stderr)


class PrivateTypes(WholeSchemaTest):
    """The built objects are linked with the tables of a schema that has one more entry, which uses no new word."""

    ENTRY = "event novel private=31 single live\n    > size uint32\n    > name charbuf\n"
    WRITER = r"""
        #include <scap/schema.h>
        #include <scap/writer.h>
        int main(int count, char **words)
        {
            static const uint8_t fd[] = {8, 0, 3, 0, 0, 0, 0, 0, 0, 0};
            static const uint8_t novel[] = {4, 0, 3, 0, 7, 0, 0, 0, 'h', 'i', 0};
            const struct scap_event events[] = {
                {1000, 1, fd, sizeof fd, .type = SCAP_CLOSE_ENTER, .param_count = 1},
                {2000, 1, novel, sizeof novel, .type = SCAP_NOVEL_ENTER, .param_count = 2},
                {3000, 1, fd, sizeof fd, .type = SCAP_CLOSE_ENTER, .param_count = 1},
            };
            struct scap_error error;
            struct scap_writer *writer = scap_writer_open(words[1], SCAP_PLAIN, &error);
            scap_writer_section(writer);
            return !(scap_writer_events(writer, events, 3, &error) && scap_writer_close(writer, &error));
        }"""

    def output(self, *words):
        result = self.command(*words)
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def make_variable(self, name):
        return self.output(*make_arguments(BUILD), "--eval", f"show: ; @echo $({name})", "show").split()

    def link(self, name, *inputs):
        out = self.scratch / "out"
        folders = [out / "include", ROOT / "userspace/libscap", ROOT / "userspace/libscap/include"]
        libraries = self.make_variable("PACKAGE_LIBS")
        self.output("cc", "-fno-lto", *(f"-I{folder}" for folder in folders), "-o", out / name, *inputs,
                    out / "schema_tables.c", BUILD / "libsinsp.a", BUILD / "libscap.a", *libraries)
        return out / name

    def test_a_private_event_is_saved_for_us_alone_and_captured_only_on_request(self):
        self.assertEqual(self.generate(self.ENTRY).status, 0)
        (self.scratch / "writer.c").write_text(self.WRITER)
        capture, copy = self.scratch / "a.scap", self.scratch / "b.scap"
        self.output(self.link("writer", self.scratch / "writer.c"), capture)
        later = self.link("sysdrill", *(ROOT / name for name in self.make_variable("CLI_OBJECTS")))

        line, both = "*%evt.rawtime %evt.type %evt.args", "evt.type in (close, novel)"
        self.output(later, "-r", capture, "-w", copy, both)
        for path in (capture, copy):
            self.assertEqual(self.output(later, "-r", path, "-p", line, both),
                             "1000 close fd=3 \n2000 novel size=7 name=hi \n3000 close fd=3 \n")
        foreign = self.scratch / "foreign.scap"  # another writer's generic call, with the id that novel's type stands at
        foreign.write_bytes(capture.read_bytes() + scap.event(4000, 1, 0, [struct.pack("<H", 511), bytes(2)]))
        self.assertEqual(self.output(later, "-r", foreign, "-p", "%evt.type", "evt.rawtime=4000"), "<unknown>\n")

        for text in ("evt.type=novel", "evt.type in (novel, close)", "not evt.type!=novel"):
            self.assertIn("novel", self.output(later, "--explain", text).replace(text, ""), text)
        for text in ("", "evt.cpu=1", "not evt.type=close", "evt.type!=close"):
            *asked, left_out = self.output(later, "--explain", text).splitlines()
            self.assertEqual(asked, self.output(SYSDRILL, "--explain", text).splitlines()[:-1], text)
            self.assertIn("Left in the kernel", left_out)

        self.assertEqual(self.output(SYSDRILL, "-r", capture, "-p", "*%evt.rawtime"), "1000\n3000\n")
        if not shutil.which("sysdig"):
            self.skipTest("sysdig is not installed")
        self.assertEqual(self.output("sysdig", "-r", capture, "-p", "*%evt.rawtime"), "1000\n3000\n")


class Generator(HostTest):
    def generate(self, text):
        (self.scratch / "new.schema").write_text(text)
        files = [SCHEMA / "vocabulary.schema", SCHEMA / "format_flags.schema", self.scratch / "new.schema"]
        (self.scratch / "unknown.schema").write_text("event <unknown>\n    call unknown(6) id=0\n")
        generator = [sys.executable, "-B", SCHEMA / "generator/generate.py"]
        return self.command(*generator, self.scratch / "out", *files, self.scratch / "unknown.schema")

    def test_one_entry_gives_the_type_the_copy_plan_and_the_decoder(self):
        result = self.generate(ENTRY + "    > fd fd\n    > name fspath\n")
        self.assertEqual(result.status, 0, result)
        self.assertIn("SCAP_NOVEL_EXIT = 1453,", (self.scratch / "out/include/scap/names.h").read_text())
        decoders = (self.scratch / "out/call_decoders.c").read_text()
        self.assertIn("[SD_SLOT(SD_ABI_NATIVE, 570)] = CALL_novel_PLAN,", decoders)
        self.assertIn(".copies[0][0] = {.kind = SD_COPY_STRING, .limit = 4096, .value = 1}", decoders)
        self.assertIn("put_64(&params, (int32_t)fd);", decoders)

    def test_a_record_line_gives_the_decoder_of_an_event_that_is_no_call(self):
        result = self.generate("event novel private=1 single\n    record news\n    > size uint32 = record.bytes * 2\n")
        self.assertEqual(result.status, 0, result)
        decoders = (self.scratch / "out/other_decoders.c").read_text()
        self.assertIn("put_32(&params, record->bytes * 2);", decoders)
        self.assertIn("[SD_RECORD_NEWS] = {decode_news, sizeof(struct sd_news_record)},", decoders)
        self.assertIn("SCAP_NOVEL_ENTER = 1474,", (self.scratch / "out/include/scap/names.h").read_text())

    def test_the_kind_of_copy_says_which_parameters_need_the_payload(self):
        result = self.generate(ENTRY + "    with opened = named_file(result, with_path)\n    < name fspath\n"
                               "    < path fspath = file_path(opened)\n    < ino uint64 = opened.inode\n"
                               "    < base charbuf = base_path(base(name))\n"
                               "event other\n    call other(fd) id=471 x86_64=571\n"
                               "    < shown uint32 = shown_socket(fd).family\n    < kept uint32 = socket(fd).family\n")
        self.assertEqual(result.status, 0, result)
        tables = (self.scratch / "out/schema_tables.c").read_text()
        self.assertEqual(re.findall(r'name = "(\w+)".*needs_payload', tables), ["path", "shown"])

    def test_mistakes_of_events_that_are_no_calls(self):
        for text, cause in [("event novel private=32 single\n", "private=32 is past"),
                            ("event novel type=1472 single\n", "takes private="),
                            ("event novel private=0 single\n    make novel(at)\n    > at charbuf\n", "holds copies")]:
            with self.subTest(text):
                result = self.generate(text)
                self.assertEqual(result.status, 1, result)
                self.assertIn(cause, result.stderr)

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
            ("    call other(fd) id=480", "id=480 is past"),
        ]:
            with self.subTest(line):
                result = self.generate(ENTRY + line + "\n")
                self.assertEqual(result.status, 1, result)
                self.assertIn("new.schema:3: ", result.stderr)
                self.assertIn(cause, result.stderr)

    def test_the_argument_that_tells_of_a_change_goes_into_the_copy_plan(self):
        result = self.generate(ENTRY.replace("\n", " changes_if=name:1,2\n", 1))
        self.assertEqual(result.status, 0, result)
        self.assertIn(".change_test = {.argument = 1, .commands = {1, 2, 1}}", (self.scratch / "out/call_decoders.c").read_text())
        for words, cause in [("changes_if=nothing", "'nothing' must be one of the call's arguments"),
                             ("send_flags=fd", "and not its first"), ("changes_if=name:1,2,3,4", "at most 3 values")]:
            with self.subTest(words):
                result = self.generate(ENTRY.replace("\n", f" {words}\n", 1))
                self.assertEqual(result.status, 1, result)
                self.assertIn(cause, result.stderr)
