"""Situations in which tracers have named the wrong thing. Most are the scenes of programs/awkward.c."""

from capturing import CAPTURING
from harness import GuestTest, slow

FILE = "/tmp/calls/file"


class Scenes(GuestTest):
    costly = True

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.report = cls.guest.check("sysdrill -w scenes.scap --run awkward 2>&1")
        cls.capture = cls.guest.fetch("scenes.scap")

    def lines(self, scene, line, test="evt.type=fsync and evt.dir=<"):
        replay = self.sysdrill("-r", self.capture, "-p", f"*{line}", f"proc.name in ({scene}) and {test}")
        self.assertEqual(replay.status, 0, replay.stderr)
        return replay.stdout.splitlines()

    def test_a_name_that_is_not_paged_in_is_read_at_the_exit(self):
        self.assertEqual(self.lines("unpaged", "%evt.dir %evt.arg.name", "evt.type=openat")[-2:],
                         ["> <NA>", "< /etc/passwd"])
        self.assertEqual(self.lines("unpaged", "%fd.name"), ["/etc/passwd"])

    def test_a_call_that_seccomp_refuses_has_only_an_exit(self):
        self.assertEqual(self.lines("refused", "%evt.dir %evt.type %evt.res %fd.name", "evt.type in (close, fsync)"),
                         [f"< close EBADF {FILE}", f"> fsync <NA> {FILE}", f"< fsync SUCCESS {FILE}"])

    def test_namespaces_keep_global_ids_and_give_orphans_to_their_own_init(self):
        init, orphan = (line.split() for line in self.lines("nested, orphan", "%proc.pid %proc.ppid %proc.vpid %user.uid"))
        self.assertEqual((init[2:], orphan[1:]), (["1", "4242"], [init[0], "3", "4242"]))
        self.assertNotEqual(init[0], "1")

    def test_clone_parent_makes_a_sibling_with_its_makers_descriptors(self):
        self.assertEqual(self.lines("sibling", "%proc.pname %fd.name"), [f"awkward {FILE}"])

    def test_a_child_that_is_born_into_a_cgroup_is_in_its_container(self):
        self.assertEqual(self.lines("placed", "%container.id"), ["abcdef123456", "host"])

    def test_paths_after_a_chroot(self):
        self.assertEqual(self.lines("jailed", "%fd.name"), ["/one", "/two"])

    def test_a_connect_that_does_not_wait_is_settled_by_so_error(self):
        heard, unheard = "127.0.0.1:7101->127.0.0.1:7100", "127.0.0.1:7102->127.0.0.1:9"
        self.assertEqual(self.lines("pending", "%fd.name %fd.connected"),
                         [f"{heard} false", f"{heard} true", f"{unheard} false", f"{unheard} false"])

    def test_each_datagram_has_its_own_peer(self):
        self.assertEqual(self.lines("peers", "%fd.name", "evt.type=recvfrom and evt.dir=<"),
                         [f"127.0.0.1:{port}->127.0.0.1:7200" for port in (7201, 7202)])

    def test_a_transfer_counts_for_both_files(self):
        table = self.sysdrill("-r", self.capture, "-c", "topfiles_bytes", "proc.name=moving").stdout
        self.assertEqual(sorted(line.split() for line in table.splitlines() if "/tmp" in line),
                         [["12B", "/tmp/calls/copy"], ["12B", FILE]])

    def test_a_restarted_call_opens_once(self):
        opens = "evt.type=openat and evt.dir=< and evt.arg.name contains fifo and evt.arg.flags contains O_RDONLY"
        self.assertEqual(self.lines("restarted", "%evt.res", opens), ["ERESTARTSYS", "SUCCESS"])
        self.assertEqual(self.lines("restarted", "%fd.name"), ["/tmp/calls/fifo"])

    def test_scm_pidfd_brings_a_descriptor(self):
        is_supported = self.lines("credentials", "%evt.res", "evt.type=setsockopt and evt.dir=<") == ["SUCCESS"]
        self.assertEqual(is_supported, not self.guest.check("uname -r").startswith(("5.10.", "6.1.")))
        self.assertEqual(self.lines("credentials", "%fd.type"), ["pidfd"] * is_supported)

    def test_a_passed_file_that_is_in_no_directory_gets_no_path(self):
        pidfd, namespace = self.lines("taken", "%fd.type:%fd.name")
        self.assertEqual(pidfd, "pidfd:")
        self.assertNotIn("/", namespace)

    def test_a_file_that_a_rings_worker_opened_is_named_or_else_told_of(self):
        is_followed = not self.guest.check("uname -r").startswith("5.10.")
        self.assertEqual("I/O totals are incomplete" not in self.report, is_followed)
        self.assertEqual(self.lines("ring", "%fd.type"), ["io_uring", "file" if is_followed else "<NA>"])
        nameless = self.sysdrill("-r", self.capture, "-p", "%evt.type", "evt.type=procexit and not proc.name exists")
        self.assertEqual(nameless.stdout, "procexit\n", "the worker, which has no birth")


@slow
class Surroundings(GuestTest):
    costly = True
    spoils_guest = True

    def test_a_call_that_a_debugger_cancels_is_not_taken_for_another(self):
        lines = self.guest.check("""sysdrill -p '%evt.dir %evt.type' 'proc.name=sync and evt.type!=switch' \
            --run strace -o /dev/null -e inject=fsync:retval=0 sync /etc/passwd /etc/group""").splitlines()
        self.assertNotIn("< fsync", lines)
        self.assertEqual((lines.count("> <unknown>"), lines.count("< <unknown>")), (2, 2), lines[-30:])

    def test_a_call_that_is_killed_while_a_debugger_holds_it_is_no_sigreturn(self):
        types = self.guest.check("""
            sysdrill -p %evt.type proc.name=sync --run strace -o held -e inject=fsync:delay_enter=3s sync /etc/passwd &
            until grep -qs fsync held; do sleep 0.05; done; pkill -KILL -x sync; wait; rm held""").split()
        self.assertIn("procexit", types)
        self.assertNotIn("sigreturn", types)

    def test_times_follow_a_step_of_the_clock_and_order_does_not(self):
        before, *lines = self.guest.check(f"""{CAPTURING}
            capture steps -p '%evt.rawtime.s %evt.arg.path' 'evt.type=chdir and evt.dir=<' ; ready steps
            visit() {{ (cd $1); until grep -q $1 steps.out; do sleep 0.1; done; }}
            now=$(date +%s); echo $now
            visit /etc; date -s @$((now + 86400)) > /dev/null
            visit /usr; date -s @$((now - 86400)) > /dev/null
            visit /var; date -s @$now > /dev/null
            finish steps; cat steps.out""").splitlines()
        days = [(round((int(line.split()[0]) - int(before)) / 86400), line.split()[1]) for line in lines]
        self.assertEqual(days, [(0, "/etc"), (1, "/usr"), (-1, "/var")])

    def test_cgroup_version_1_gives_the_id_at_the_scan_and_at_an_exec(self):
        lines = self.guest.check(f"""{CAPTURING}
            mkdir v1; mount -t cgroup -o pids none v1; mkfifo go
            enter() {{ mkdir -p v1/docker/$1/inner; echo $BASHPID > v1/docker/$1/inner/cgroup.procs; }}
            (enter {"a" * 64}; : > entered; read line < go; cd /etc) & early=$!
            until [ -e entered ]; do sleep 0.05; done
            capture ids -p '%container.id %evt.arg.path' 'evt.type=chdir and evt.dir=< and container.id!=host'
            ready ids; echo > go; wait $early
            (enter {"b" * 64}; exec sh -c 'cd /usr'); (cd /var)
            finish ids; cat ids.out""").splitlines()
        self.assertEqual(lines, [f"{'a' * 12} /etc", f"{'b' * 12} /usr"])

    def test_each_rotated_file_names_what_was_opened_before_it(self):
        lines = self.guest.check("""set -e; rm -rf parts; mkdir parts
            sysdrill -e 2 -w parts/part 'evt.type=write and evt.dir=<' \
                --run sh -c 'exec > held.txt; for word in 1 2 3 4 5 6; do echo $word; done'
            for part in parts/*; do
                echo $(stat -c %a $part) $(sysdrill -r $part -p '%proc.name %fd.name')
            done""").splitlines()
        self.assertEqual(lines, ["600" + " sh /tmp/held.txt" * 2] * 3)


# A pair of registers starts at an even one, and iovecs and results have 32 bits.
ARM_PROGRAM = r"""
static long call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c, r3 __asm__("r3") = d;
    register long r4 __asm__("r4") = e, r5 __asm__("r5") = f, r7 __asm__("r7") = number;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r7) : "memory");
    return r0;
}

void _start(void)
{
    char name[] = "/tmp/arm", text[] = "one two";
    long parts[] = {(long)text, 3, (long)text + 3, 4};
    long fd = call(322, -100, (long)name, 0102, 0600, 0, 0);
    call(146, fd, (long)parts, 2, 0, 0, 0);
    call(180, fd, (long)text, 3, 77, 4, 0);
    call(180, fd, (long)text, 3, 77, 0, 1);
    call(6, 99, 0, 0, 0, 0, 0);
    call(248, 0, 0, 0, 0, 0, 0);
}
"""


class NarrowArm(GuestTest):
    architectures = ("arm64",)

    def test_a_32_bit_arm_program(self):
        built = self.command("clang", "--target=armv7a-linux-gnueabi", "-marm", "-O1", "-ffreestanding", "-nostdlib",
                             "-static", "-fuse-ld=lld", "-xc", "-", "-o", self.scratch / "arm32",
                             stdin=ARM_PROGRAM.encode())
        self.assertEqual(built.status, 0, built)
        self.guest.put(self.scratch / "arm32", "arm32")
        lines = self.guest.check("""sysdrill -p '%evt.dir %evt.type %evt.args' \
            'evt.type in (writev, pread, close, exit_group)' --run ./arm32""").splitlines()
        self.assertEqual([line.rstrip() for line in lines], [
            "> writev fd=3(<f>/tmp/arm) size=7", "< writev res=7 data=one two",
            "> pread fd=3(<f>/tmp/arm) size=3 pos=4", "< pread res=3 data=two",
            "> pread fd=3(<f>/tmp/arm) size=3 pos=4294967296", "< pread res=0 data=",
            "> close fd=99", "< close res=-9(EBADF)", "> exit_group status=0"])
