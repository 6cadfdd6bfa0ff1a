"""A program that was built against a release works with today's libraries; and each check sees a planted break."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from breaks import changed_constants, changed_interfaces, changed_layouts, growing_structs
from harness import BUILD, FIXTURES, ROOT, HostTest, checkout
from interface import LIBRARIES, Headers, Release, describe, output_of

LIB = BUILD / "published/lib"
# Not the published copy, which another test's `make install` makes afresh.
TODAY = Headers([ROOT / "userspace/libscap/include", ROOT / "userspace/libsinsp/include", BUILD / "generated/include"])


class ReleaseTest(HostTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="sysdrill-releases-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.releases = Release.unpack_all(folder)
        checkout.make(*(os.path.relpath(LIB / f"lib{library}.so", ROOT) for library in LIBRARIES))

    def run_old_program(self, headers):
        program = self.scratch / "old_program"
        output_of("cc", *headers.flags, "-D_GNU_SOURCE", Path(__file__).with_name("old_program.c"), f"-L{LIB}",
                  f"-Wl,-rpath,{LIB}", "-lsinsp", "-lscap", "-o", program)
        return self.command(program, FIXTURES / "curl-0.1.scap.zst", self.scratch / "copy.scap.gz")


class Promises(ReleaseTest):
    def each_release(self, breaks_of):
        self.assertTrue(self.releases)
        self.assertEqual([f"{release.version}: {text}" for release in self.releases for text in breaks_of(release)], [])

    def test_every_constant_keeps_its_value(self):
        self.each_release(lambda release: changed_constants(release.headers, TODAY, self.scratch))

    def test_every_struct_keeps_its_layout(self):
        self.each_release(lambda release: changed_layouts(release.headers, TODAY, self.scratch))

    def test_abidiff_finds_no_break(self):
        for library in LIBRARIES:
            today = self.scratch / f"{library}.abi"
            today.write_text(describe(LIB / f"lib{library}.so", TODAY))
            self.each_release(lambda release: changed_interfaces(release.description(library), today,
                                                                 growing_structs(release.headers)))

    def test_a_program_built_against_a_release_gets_its_answers(self):
        for release in self.releases:
            result = self.run_old_program(release.headers)
            self.assertEqual((result.status, result.stdout), (0, "all is as it was\n"), (release.version, result))

    def test_a_release_holds_no_path_of_the_machine_that_built_it(self):
        self.each_release(lambda release: [path for library in LIBRARIES for path in
                                           re.findall(r'="([^"]*/[^"]*)"', release.description(library).read_text())])


class PlantedBreaks(ReleaseTest):
    """Each compares the first release with an edited copy of itself."""

    def edited(self, name, pattern, replacement):
        copy = Release("edited", Path(tempfile.mkdtemp(dir=self.scratch)))
        shutil.copytree(self.releases[0].folder, copy.folder, dirs_exist_ok=True)
        text, count = re.subn(pattern, replacement, (copy.folder / name).read_text(), flags=re.S)
        self.assertTrue(count, pattern)
        (copy.folder / name).write_text(text)
        return copy

    def expect(self, breaks, expected):
        """None stands for a change that is allowed."""
        if expected:
            self.assertRegex("\n".join(breaks), expected)
        else:
            self.assertEqual(breaks, [])

    def check_headers(self, check, edits):
        for header, pattern, replacement, expected in edits:
            with self.subTest(replacement):
                edited = self.edited(f"include/{header}", pattern, replacement)
                self.expect(check(self.releases[0].headers, edited.headers, self.scratch), expected)

    def test_no_constant_is_overlooked(self):
        headers = self.releases[0].headers
        text = "".join(path.read_text() for path in headers.folders[0].rglob("*.h"))
        named = set(re.findall(r"\b(?:SCAP|SINSP)_\w+(?<!_H)\b", text))
        found = {name.partition("(")[0] for name in headers.enumerators() + headers.macros()}
        self.assertEqual(named - found, {"SCAP_API", "SCAP_PRINTF"})

    def test_constants(self):
        self.check_headers(changed_constants, [
            ("scap/names.h", "SCAP_P_fd,", "SCAP_P_new, SCAP_P_fd,", "SCAP_P_fd was"),
            ("scap/names.h", "AF_NFC 39U", "AF_NFC 40U", "AF_NFC was 39 and is 40"),
            ("scap/snapshot.h", "SCAP_ROLE_CLIENT,", "SCAP_ROLE_CLIENT = 5,", "SCAP_ROLE_SERVER was 2 and is 6"),
            ("scap/event.h", r"2 \* \(syscall_id\)", "4 * (syscall_id)", "SCAP_GENERIC_TYPE"),
            ("scap/event.h", "PARAM_LIMIT 48", "PARAM_LIMIT 64", "SCAP_PARAM_LIMIT was 48"),
            ("scap/scap.h", "LIMIT 64000", "LIMIT 100", "SCAP_SNAP_LENGTH_LIMIT was 64000"),
            ("scap/names.h", "SCAP_PARAM_NAME_COUNT", "SCAP_P_new, SCAP_PARAM_NAME_COUNT", None)])
        with self.assertRaisesRegex(RuntimeError, "SCAP_ROLE_SERVER"):
            changed_constants(self.releases[0].headers,
                              self.edited("include/scap/snapshot.h", "SCAP_ROLE_SERVER,", "").headers, self.scratch)

    def test_layouts(self):
        self.check_headers(changed_layouts, [
            ("scap/snapshot.h", "uid, gid;", "gid, uid;", r"scap_user, uid\) was 0 and is 4"),
            ("scap/lists.h", "uint32_t length", "uint64_t length", r"->length\) was 4 and is 8"),
            ("scap/event.h", "uint16_t flags;", "uint16_t flags; int more;", r"sizeof\(struct scap_event\) was 40"),
            ("sinsp/rules.h", "resolve_hosts;", "resolve_hosts, more;", "is 17, within the released struct"),
            ("sinsp/rules.h", "resolve_hosts;", "resolve_hosts; uint64_t more;", None)])

    def test_abidiff(self):
        def grown(name):
            return (rf'(<class-decl name="{name}" size-in-bits=")(\d+)(".*?(type-id="[^"]*").*?)</class-decl>',
                    lambda found: f'{found[1]}{int(found[2]) + 64}{found[3]}<data-member access="public" '
                                  f'layout-offset-in-bits="{found[2]}"><var-decl name="more" {found[4]} />'
                                  '</data-member></class-decl>')

        release = self.releases[0]
        for pattern, replacement, expected in [
                (r'(<function-decl name="sinsp_top_visit"[^>]*>)\s*<parameter [^>]*>', r"\1", "sinsp_top_visit"),
                ("sinsp_rule_name", "sinsp_rule_title", "sinsp_rule_name"),
                ('(name="SINSP_SIDE_READ" value=)"1"', r'\1"7"', "SINSP_SIDE_READ"),
                (r'"128">(\s*<var-decl name="resolve_hosts")', r'"136">\1', "sinsp_rules_options: .*resolve_hosts"),
                (*grown("sinsp_text"), "sinsp_text: type size changed"),
                (*grown("sinsp_rules_options"), None)]:
            with self.subTest(pattern):
                edited = self.edited("libsinsp.abi", pattern, replacement)
                self.expect(changed_interfaces(release.description("sinsp"), edited.description("sinsp"),
                                               growing_structs(release.headers)), expected)

    def test_the_program(self):
        for header, pattern, replacement in [("scap/names.h", "SCAP_P_fd,", "SCAP_P_new, SCAP_P_fd,"),
                                             ("scap/snapshot.h", "tid, pid, ptid;", "ptid, pid, tid;"),
                                             ("sinsp/text.h", "bool failed;", "")]:
            with self.subTest(pattern):
                edited = self.edited(f"include/{header}", pattern, replacement)
                self.assertNotEqual(self.run_old_program(edited.headers).status, 0)
