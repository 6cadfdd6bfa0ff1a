"""`make install`, and the program, libraries, manual page and completions as it leaves them."""

import os
import re
import shlex
import shutil
import tarfile
import tempfile
from itertools import groupby
from pathlib import Path

from harness import BUILD, FIXTURES, ROOT, HostTest, checkout, slow

CAPTURE = FIXTURES / "servers-0.1.scap.zst"
FAILED_OPENS = "evt.type=openat and evt.failed=true"


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


class Installed(HostTest):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(tempfile.mkdtemp(prefix="sysdrill-prefix-"))
        cls.addClassCleanup(shutil.rmtree, cls.prefix)
        checkout.make("install", f"PREFIX={cls.prefix}")
        cls.env = {"PKG_CONFIG_PATH": f"{cls.prefix}/lib/pkgconfig", "PATH": f"{cls.prefix}/bin:{os.environ['PATH']}"}

    def shell(self, text):
        result = self.command("bash", "-ec", text, env=self.env, cwd=self.scratch)
        self.assertEqual((result.status, result.stderr), (0, ""), text)
        return result.stdout

    def test_destdir_is_honoured_and_uninstall_leaves_no_file(self):
        places = [f"DESTDIR={self.scratch}", "PREFIX=/opt/x"]
        checkout.make("install", *places)
        self.assertEqual(files_below(self.scratch / "opt/x"), files_below(self.prefix))
        self.assertLessEqual({"bin/sysdrill", "share/sysdrill/chisels/topprocs_net.lua", "share/man/man1/sysdrill.1",
                              "share/sysdrill/rules/starter.yaml", "lib/sysdrill/libscap.a"}, files_below(self.prefix))
        self.assertEqual(len(list(self.prefix.glob("src/sysdrill-*/dkms.conf"))), 1)
        self.assertIn("prefix=/opt/x\n", (self.scratch / "opt/x/lib/pkgconfig/sysdrill-scap.pc").read_text())
        checkout.make("uninstall", *places)
        self.assertEqual(files_below(self.scratch), set())

    def test_it_runs_the_installed_chisels(self):
        self.assertEqual(self.shell(f"sysdrill -r {CAPTURE} -c topprocs_net"),
                         self.sysdrill("-r", CAPTURE, "-c", "topprocs_net").stdout)
        (self.scratch / "where.lua").write_text('args = {}\nprint(package.searchpath("common", package.path))')
        self.assertTrue(self.shell(f"sysdrill -r {CAPTURE} -c where").startswith(str(self.prefix)))

    def test_csysdrill_runs_the_installed_views(self):
        self.assertIn("nginx: worker", self.shell(f"csysdrill -r {CAPTURE} -v threads --raw"))

    def test_the_exported_symbols_are_those_released_and_those_declared(self):
        for library in ("scap", "sinsp"):
            with self.subTest(library):
                released = set(re.findall(r"^    (\w+);", (ROOT / f"packaging/library/{library}.map").read_text(), re.M))
                headers = "".join(path.read_text() for path in self.prefix.glob(f"include/sysdrill/{library}/*.h"))
                self.assertEqual(set(re.findall(r"^SCAP_API[^;(]*?(\w+)\(", headers, re.M)), released)
                path = f"{self.prefix}/lib/sysdrill/lib{library}"
                self.assertEqual(set(re.findall(r" [TDBR] (\w+)@@SYSDRILL_", self.shell(f"nm -D {path}.so"))), released)
                self.assertEqual(set(re.findall(r" [TDBR] (\w+)$", self.shell(f"nm {path}.a"), re.M)), released)

    def test_each_header_compiles_alone(self):
        for header in sorted(self.prefix.glob("include/sysdrill/*/*.h")):
            (self.scratch / f"{header.parent.name}_{header.stem}.c").write_text(
                f"#include <{header.parent.name}/{header.name}>\nint used;\n")
        self.shell("cc -std=c11 -Wall -Wextra -Werror -fsyntax-only $(pkg-config --cflags sysdrill-sinsp) *.c")

    def test_the_examples_build_as_their_comments_say(self):
        for example in self.prefix.glob("share/doc/sysdrill/examples/*.c"):
            shutil.copy(example, self.scratch)
            self.shell(re.search(r" \* +(cc .*)", example.read_text())[1])
        expected = self.sysdrill("-r", CAPTURE, "-p", "*%proc.name %evt.type %fd.name %evt.res", FAILED_OPENS).stdout
        self.assertIn("ENOENT", expected)
        self.assertEqual(self.shell(f"./filter_capture {CAPTURE} '{FAILED_OPENS}'"), expected)
        calls = self.sysdrill("-r", CAPTURE, "-p", "%evt.rawtime.s %evt.latency %proc.name %evt.type",
                              "fd.type=file and evt.latency>0").stdout.splitlines()
        self.assertEqual(self.shell(f"./slowest_calls {CAPTURE} fd.type=file").splitlines(),
                         [max(second, key=lambda call: int(call.split()[1]))
                          for _, second in groupby(calls, key=lambda call: call.split()[0])])
        self.assertIn("SYSDRILL_SCOPED_ONLY", self.command(self.scratch / "count_events", "1").stderr)

        self.shell("cc filter_capture.c $(pkg-config --static --cflags --libs sysdrill-sinsp |"
                   r"sed -E 's/-l(scap|sinsp)/-l:lib\1.a/g') -o static")
        self.assertNotIn("sysdrill", self.shell("ldd static"))
        self.assertEqual(self.shell(f"./static {CAPTURE} '{FAILED_OPENS}'"), expected)

    def test_the_manual_page_has_every_option_and_no_warning(self):
        page = self.shell(f"groff -ww -man -Tascii -P-cbou -rLL=200n {self.prefix}/share/man/man1/sysdrill.1")
        for option in re.findall(r"^ .{5}(--[\w-]+)", self.shell("sysdrill -h"), re.M):
            self.assertIn(option, page)

    def bash_completions(self, line):
        words = line.split(" ")
        return self.shell(f""". {self.prefix}/share/bash-completion/completions/sysdrill
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            set +e; _sysdrill sysdrill {shlex.join([words[-1], words[-2]])}; echo "${{COMPREPLY[@]}}" """).split()

    def zsh_completions(self, line):
        """What a real zsh, on a terminal of its own, makes of the line when Tab is pressed."""
        (self.scratch / ".zshrc").write_text(f"""fpath=({self.prefix}/share/zsh/site-functions $fpath)
            autoload compinit; compinit -u -D; PS1=
            report() {{ zle complete-word; print -r -- "<<$BUFFER>>"; exit }}; zle -N report; bindkey '^T' report""")
        typing = 'zmodload zsh/zpty; zpty z zsh -i; zpty -w -n z "$1"$\'\\x14\'; zpty -r z said "*<<*>>*"; print -r -- $said'
        said = self.shell(f"ZDOTDIR=$PWD TERM=xterm timeout 60 zsh -fc {shlex.quote(typing)} zsh {shlex.quote(line)}")
        return re.search(r"<<(.*)>>", said)[1].split()[-1:]

    def test_completion(self):
        for line, expected in [
            ("sysdrill --no-pu", "--no-pushdown"),
            ("sysdrill -c topprocs_n", "topprocs_net"),
            ("sysdrill --engine km", "kmod"),
            ("sysdrill -j proc.cmdli", "proc.cmdline"),
            ("sysdrill -p %fd.sockfam", "%fd.sockfamily"),
        ]:
            for complete in (self.bash_completions, self.zsh_completions):
                with self.subTest(line, shell=complete.__name__):
                    self.assertEqual(complete(line), [expected])


@slow
class Tarball(HostTest):
    def installed_from_tarball(self, *settings):
        checkout.make("dist")
        with tarfile.open(next(BUILD.glob("sysdrill-*.tar.gz"))) as tarball:
            tarball.extractall(self.scratch / "source")
        built = self.command("make", "-C", next((self.scratch / "source").iterdir()), "install", "BUILD=build",
                             f"PREFIX={self.scratch}/prefix", *settings, env={"MAKEFLAGS": "-j2"}, timeout=3600)
        self.assertEqual(built.status, 0, built)
        shutil.rmtree(self.scratch / "source")
        program = self.scratch / "prefix/bin/sysdrill"
        self.assertEqual(self.command(program, "-r", CAPTURE, "-c", "topprocs_net", cwd=self.scratch),
                         self.sysdrill("-r", CAPTURE, "-c", "topprocs_net"))
        return program

    def test_it_builds_without_clang_and_runs_with_the_source_deleted(self):
        program = self.installed_from_tarball("CLANG=no-such-compiler")
        self.assertNotIn("libbpf", self.command("ldd", program).stdout)

    def test_the_reader_builds_alone(self):
        program = self.installed_from_tarball("LIVE=0")
        self.assertRegex(self.command(program, "--run", "true").stderr, "only reads captures")
