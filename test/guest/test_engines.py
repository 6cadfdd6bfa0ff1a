"""Choosing and loading an engine, and several captures at once."""

import io
import re
import tarfile

from capturing import CAPTURING, lines_by_thread
from harness import BUILD, ROOT, GuestTest, slow

DKMS_SKIPPED = 77
WITHOUT_MODULE = """
[ ! -d /sys/module/sysdrill ] || rmmod sysdrill
unshare --mount sh -c 'mount -t tmpfs none /lib/modules; {}'
"""


class Comparison:
    engines = ("bpf",)

    def compare(self, redirection):
        calls = "not evt.type in (switch, procinfo)"
        line = "*%thread.tid %proc.name %evt.dir %evt.type %evt.info %fd.name %proc.exepath %proc.cwd %thread.cgroups"
        compat = "bad_pointers32;" if self.guest.architecture == "amd64" else ""
        self.guest.check(f"""{CAPTURING}
            mkfifo go shapes
            # On one CPU, so that no sibling changes a thread's memory between one engine's look and the other's.
            taskset 1 sh -c ': > started; read line < go; echo > shapes & shapeshifter shapes; bad_pointers; {compat}
                   tar -c /etc/passwd | gzip | wc; :' > /dev/null 2>&1 {redirection} &
            root=$!
            until [ -e started ] && grep -q '(sh) S' /proc/$root/stat; do sleep 0.05; done
            capture kmod --engine kmod --pid $root -p '{line}' '{calls}'
            capture bpf --engine bpf --pid $root -p '{line}' '{calls}'
            capture execs --engine kmod --pid $root -p %proc.name 'evt.type=execve and evt.res=SUCCESS'
            ready kmod bpf execs
            echo > go
            ended kmod bpf execs
            grep -c 'Drops:0$' kmod.err bpf.err execs.err | (! grep :0)""", timeout=300)
        module, bpf = (lines_by_thread(self.guest.read(f"{name}.out").decode()) for name in ("kmod", "bpf"))
        self.assertGreater(sum(map(len, module.values())), 3000)
        self.assertEqual(module.keys(), bpf.keys())
        for tid, lines in module.items():
            for ours, theirs in zip(lines, bpf[tid], strict=True):
                self.assertEqual(ours, theirs)
        self.assertLessEqual({"shapeshifter", "bad_pointers", "tar", "gzip", "wc"},
                             set(self.guest.read("execs.out").decode().split()))


class Together(Comparison, GuestTest):
    def test_both_engines_tell_each_thread_the_same_story(self):
        self.compare("")


class TogetherInLargeTables(Comparison, GuestTest):
    """Before Linux 6.2, eBPF has two ways to a file, by the size of the descriptor table."""

    kernels = ("6.1", "arm64")

    def test_both_engines_tell_each_thread_the_same_story(self):
        self.compare("300< /dev/null")


class Preemption:
    """A real-time thread wakes on the CPU of a busy one, and so often finds it inside a probe."""

    kernels = ("7.x", "6.12-rt")
    CALLS = 40000

    def capture(self, preparation):
        self.guest.write("both.sh", f"""
            chrt -f 1 perl -e 'select undef, undef, undef, 0.0005 until -e "over"' &
            measure wall getppid {self.CALLS} 0 > /dev/null; : > over; wait""")
        result = self.guest.run(f"""rm -f over; unshare --mount sh -c '{preparation}
            sysdrill -v -p %evt.type "proc.name=measure and evt.type=getppid or proc.name=perl" \\
                --run taskset 1 sh both.sh'""", timeout=600)
        self.assertEqual(result.stdout.split().count("getppid"), 2 * self.CALLS, result.stderr)
        return result


class Preempted(Preemption, GuestTest):
    def test_the_thread_that_takes_over_loses_nothing(self):
        result = self.capture("")
        self.assertIn("Driver Drops:0\n", result.stderr)
        self.assertGreater(result.stdout.split().count("pselect6"), 100)


class PreemptedWithoutTracefs(Preemption, GuestTest):
    engines = ("bpf",)

    def test_without_tracefs_there_is_still_a_capture_and_any_loss_has_its_true_cause(self):
        told = self.capture("mount -t tmpfs none /sys/kernel/tracing; mount -t tmpfs none /sys/kernel/debug").stderr
        self.assertEqual("skipped an eBPF program" in told, "Driver Drops:0\n" not in told, told)
        self.assertNotIn("--buffer-size", told)


class NarrowCalls(GuestTest):
    architectures = ("amd64",)
    kernels = ("6.1",)

    def test_a_selected_32_bit_call_passes_though_its_number_is_masked_for_64_bit_ones(self):
        lines = self.guest.check("sysdrill -p '%evt.dir%evt.type' evt.type=getcwd --run bad_pointers32").split()
        self.assertEqual(lines, [">getcwd", "<getcwd"] * 64)


class Loading(GuestTest):
    engines = ("kmod",)

    def test_the_installed_module_is_loaded_and_leaves_out_its_reader(self):
        self.guest.check(f"""{CAPTURING}
            [ ! -d /sys/module/sysdrill ] || rmmod sysdrill
            capture all --engine auto -p '%proc.name'; ready all
            ls > /dev/null
            finish all
            grep 'capturing with the kmod' all.err
            rmmod sysdrill""")
        names = set(self.guest.read("all.out").decode().split())
        self.assertIn("ls", names)
        self.assertNotIn("sysdrill", names)

    def test_a_module_that_another_capture_is_still_loading(self):
        self.guest.check("""set -e
            [ ! -d /sys/module/sysdrill ] || rmmod sysdrill
            unshare --mount sh -ec 'mount -t tmpfs none /sys/module; mkdir /sys/module/sysdrill
                echo coming > /sys/module/sysdrill/initstate; sysdrill --run true'
            rmmod sysdrill
            sysdrill --run true > /dev/null & first=$!
            sysdrill --run true
            wait $first""")

    def test_a_missing_module_is_named_with_its_remedy(self):
        result = self.guest.run(WITHOUT_MODULE.format("sysdrill --run true"))
        self.assertNotEqual(result.status, 0)
        self.assertRegex(result.stderr, r"module is not installed .* linux-headers-\d.* and sysdrill-dkms")

    def test_auto_gives_both_reasons(self):
        hide_btf = "mount -t tmpfs none /sys/kernel/btf"
        result = self.guest.run(WITHOUT_MODULE.format(f"{hide_btf}; sysdrill --engine auto --run true"))
        self.assertNotEqual(result.status, 0)
        self.assertRegex(result.stderr, r"kmod: the module is not installed.*\n *bpf: .*CONFIG_DEBUG_INFO_BTF")


class FallingBack(GuestTest):
    engines = ("bpf",)

    def test_auto_falls_back_on_ebpf(self):
        result = self.guest.run(WITHOUT_MODULE.format("sysdrill --engine auto --log-level info --run true"))
        self.assertIn("capturing with the bpf engine", result.stderr)
        self.assertIn("> exit_group", result.stdout)


class Features:
    engines = ("bpf",)

    def loaded(self, wrapper=""):
        """The name and the checksum of the program on sys_exit, and the size of a ring."""
        self.guest.write("look.sh", "bpftool prog show; bpftool map show name rings")
        shown = self.guest.check(f"{wrapper} sysdrill -q --run sh look.sh")
        return re.search(r"(?s)name (on_exit|on_perf_exit) +tag (\w+).* value (\d+)B", shown).groups()


class FalseVersion(Features, GuestTest):
    def test_the_version_that_the_kernel_claims_changes_nothing(self):
        self.assertRegex(self.guest.check("setarch --uname-2.6 uname -r"), r"^2\.6\.")
        program, _, ring_size = truthful = self.loaded()
        self.assertEqual(self.loaded("setarch --uname-2.6"), truthful)
        self.assertEqual(program, "on_perf_exit" if self.guest.setup.kernel == "7.x" else "on_exit")
        self.assertGreater(int(ring_size), 8 << 20)


class LeastCapabilities(GuestTest):
    engines = ("bpf",)

    def test_two_capabilities_load_the_programs_that_root_loads(self):
        count = "ls -l /proc/$PPID/fd | grep -c bpf-prog"
        loaded = [self.guest.check(f"{wrapper} sysdrill -q --run sh -c '{count}'")
                  for wrapper in ("", "setpriv --bounding-set -all,+bpf,+perfmon")]
        self.assertEqual(*loaded)


@slow
class WithoutJit(Features, GuestTest):
    kernels = ("6.12",)

    def test_casts_are_used_only_where_a_program_can_call_the_kernel(self):
        compiled = self.loaded()
        self.addCleanup(self.guest.check, "echo 1 > /proc/sys/net/core/bpf_jit_enable")
        self.assertNotEqual(self.loaded("echo 0 > /proc/sys/net/core/bpf_jit_enable;"), compiled)


class BeforeOurBpf(GuestTest):
    engines = ("kmod",)
    kernels = ("5.10",)

    def test_ebpf_names_what_the_kernel_lacks(self):
        result = self.guest.run("sysdrill --engine bpf --run true")
        self.assertNotEqual(result.status, 0)
        self.assertRegex(result.stderr, r"eBPF lacks bpf_task_pt_regs.*: use the module")


class TimeNamespace(GuestTest):
    engines = ("kmod",)
    kernels = ("5.10", "6.1", "6.12", "6.12-rt", "7.x", "arm64")  # the checking kernel is built without them

    def test_a_time_namespace_does_not_shift_the_clock(self):
        before, event, after = self.guest.check("""
            date +%s
            unshare --time --fork --monotonic 1000000 sysdrill -p %evt.rawtime.s evt.type=exit_group --run true
            date +%s""").split()
        self.assertTrue(int(before) <= int(event) <= int(after), (before, event, after))


@slow
class Lockdown(GuestTest):
    engines = ("kmod",)
    kernels = ("6.1",)
    spoils_guest = True

    def test_lockdown_is_named_for_each_engine(self):
        result = self.guest.run("""
            [ ! -d /sys/module/sysdrill ] || rmmod sysdrill
            mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
            echo confidentiality > /sys/kernel/security/lockdown
            sysdrill --engine auto --run true""")
        self.assertNotEqual(result.status, 0)
        self.assertRegex(result.stderr, r"kmod: .*only signed modules.*mokutil.*\n *bpf: kernel lockdown")
        self.assertIn("--import /var/lib/dkms/mok.pub`", result.stderr)
        as_on_ubuntu = self.guest.run("install -D /dev/null /var/lib/shim-signed/mok/MOK.der; sysdrill --run true")
        self.assertIn("--import /var/lib/shim-signed/mok/MOK.der`", as_on_ubuntu.stderr)


@slow
class Dkms(GuestTest):
    engines = ("kmod",)
    kernels = ("6.1",)  # the test of the Debian packages builds for 6.12, with the tools that its headers need
    spoils_guest = True

    def unpack_source(self):
        """Returns its name for DKMS."""
        made = self.command("make", "-C", ROOT, f"BUILD={BUILD}", "dkms-source")
        self.assertEqual(made.status, 0, made)
        source = max((BUILD / "dkms").iterdir(), key=lambda folder: folder.stat().st_mtime)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(source, source.name)
        self.guest.check("tar -x -m -C /usr/src", stdin=packed.getvalue())
        return source.name.replace("-", "/", 1)

    def test_dkms_skips_a_kernel_that_the_module_does_not_support(self):
        """These headers can build nothing, so DKMS fails where it does not skip."""
        module, needed = self.unpack_source(), "TRACEPOINTS CGROUPS NET"
        for release, machine, options, is_skipped in [
                ("4.19.0-27", "x86_64", needed, True), ("5.4.0-200", "x86_64", needed, True),
                ("6.2.0", "riscv64", needed, True), ("6.3.0", "x86_64", "CGROUPS NET", True),
                ("5.10.0-46", "x86_64", needed, False), ("10.0.1", "aarch64", needed, False)]:
            with self.subTest(release):
                result = self.guest.run(f"""mkdir -p headers/include; printf 'CONFIG_%s=y\\n' {options} > headers/.config
                    dkms build {module} -k {release} -a {machine} --kernelsourcedir /tmp/headers""", timeout=600)
                self.assertEqual(result.status == DKMS_SKIPPED, is_skipped, result)
                self.assertEqual("Building module" in result.stdout, not is_skipped, result)

    def test_dkms_builds_a_module_that_captures(self):
        output = self.guest.check(f"""set -e
            [ ! -d /sys/module/sysdrill ] || rmmod sysdrill
            rm "$(modinfo -n sysdrill)"
            dkms install {self.unpack_source()} || {{ cat /var/lib/dkms/sysdrill/*/build/make.log; false; }}
            modinfo -n sysdrill
            sysdrill --run true""", timeout=1800)
        self.assertIn("/updates/dkms/sysdrill.ko", output)
        self.assertTrue(re.search(r"true \(\d+\) > exit_group", output), output)
