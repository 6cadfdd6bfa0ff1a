"""What the driver's build derives and checks."""

import re
import shutil

from harness import ROOT, HostTest


class InterfaceVersion(HostTest):
    def version(self):
        made = self.command("make", "-f", "driver/driver.mk", "BUILD=out", "VERSION=0", "BPF=0", "dkms-source",
                            cwd=self.scratch, env={"MAKEFLAGS": ""})
        self.assertEqual(made.status, 0, made)
        return int(re.search(r"SD_ABI_VERSION=(\d+)", (self.scratch / "out/dkms/sysdrill-0/Kbuild").read_text())[1])

    def test_it_follows_the_shared_headers_and_nothing_else(self):
        driver = shutil.copytree(ROOT / "driver", self.scratch / "driver", ignore=shutil.ignore_patterns("schema"))
        first = self.version()
        (driver / "probes/gate.h").write_text("changed")
        self.assertEqual(self.version(), first)
        (driver / "abi/record.h").write_text("changed")
        self.assertNotEqual(self.version(), first)


class StackCheck(HostTest):
    def check(self, *frames):
        """Builds a program that calls down a chain of functions, static and global in turn, with these stacks."""
        source = "static int f0(void) { return 0; }\n"
        for number, size in enumerate(reversed(frames), 1):
            linkage = '__attribute__((section("tp")))' if number == len(frames) else "static" * (number % 2)
            source += f"""{linkage} __attribute__((noinline)) int f{number}(void)
                {{ char room[{size}]; asm volatile("" :: "r"(room) : "memory"); return f{number - 1}() + room[0]; }}\n"""
        built = self.command("clang", "-target", "bpfel", "-O2", "-c", "-xc", "-", "-o", self.scratch / "chain.o",
                             stdin=source.encode())
        self.assertEqual(built.status, 0, built)
        return self.command(ROOT / "driver/bpf/check_stack.py", "--show", "1", self.scratch / "chain.o")

    def test_a_chain_at_both_limits_passes(self):
        result = self.check(*[40] * 8)
        self.assertEqual(result.status, 0, result)
        self.assertIn("8 of 8 frames, 512 of 512 bytes: f8 (40) > f7 (40)", result.stdout)

    def test_a_chain_past_either_limit_is_named(self):
        for frames, expected in [([8] * 9, "9 of 8 frames"), ([264, 232], "544 of 512 bytes: f2 (264) > f1 (232)")]:
            result = self.check(*frames)
            self.assertNotEqual(result.status, 0)
            self.assertIn(expected, result.stderr)
