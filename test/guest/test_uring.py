"""io_uring operations as events, on the scenes of programs/urings.c and on fio."""

import json

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, lengthy, slow

FOLLOWING = ("6.1", "6.12", "6.12-rt", "6.12-debug", "7.x", "arm64")


def totals(table):
    """From the last table that a top chisel printed as JSON."""
    return {row[0]: row[-1] for row in json.loads(table.splitlines()[-1])["data"]}


class Operations(GuestTest):
    kernels = FOLLOWING
    costly = True

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.notices = cls.guest.check("sysdrill -w scenes.scap --run urings files fixed unshown 2>&1")
        cls.capture = cls.guest.fetch("scenes.scap")

    def lines(self, line, test):
        result = self.sysdrill("-r", self.capture, "-p", "*" + line, test)
        self.assertEqual(result.status, 0, result)
        return result.stdout.splitlines()

    def test_path_operations_have_the_names_that_were_submitted(self):
        self.assertEqual(self.lines("%evt.type %evt.res %fs.path.name %fs.path.target",
                                    "evt.is_uring=true and evt.type contains at and not fd.num>1000"), [
            "mkdirat SUCCESS /tmp/folder <NA>", "openat SUCCESS /tmp/folder/first <NA>",
            "renameat2 SUCCESS <NA> /tmp/folder/second", "symlinkat SUCCESS <NA> /tmp/folder/link",
            "openat ENOENT /missing <NA>", "openat SUCCESS /etc/shadow <NA>", "unlinkat SUCCESS /tmp/folder/second <NA>"])

    def test_calls_and_operations_share_a_descriptor(self):
        self.assertEqual(self.lines("%evt.is_uring %evt.type %evt.buffer", "fd.name=/tmp/folder/first and evt.dir=<"),
                         ["true openat <NA>", "true write hello", "true fsync <NA>", "true readv hello",
                          "false read hello", "true close <NA>"])

    def test_an_operation_has_its_own_latency_and_leaves_the_call_its_own(self):
        self.assertEqual(self.lines("%evt.type", "evt.is_uring=true and evt.latency>290ms")[-2:], ["read", "unlinkat"])
        self.assertNotIn("0", self.lines("%evt.latency", "evt.type=io_uring_enter and evt.dir=<"))

    def test_fixed_files(self):
        self.assertEqual(self.lines("%evt.type %fd.name %evt.buffer", "fd.num>1000"), [
            "read /etc/passwd root", "openat /etc/group <NA>", "read /etc/group root:x:", "close /etc/group <NA>",
            "read /dev/zero .."])

    def test_what_is_not_shown_is_told_live_and_in_a_replay(self):
        for notices in (self.notices, self.sysdrill("-r", self.capture, "proc.name=nothing").stderr):
            self.assertRegex(notices, r"^.*not to report some operations.*\n.*operation number 30, which is not shown\n$")

    def test_a_filtered_copy_gives_the_same(self):
        line, test = "%evt.type %evt.latency %fd.name %evt.is_uring", "evt.type=read and evt.dir=<"
        self.sysdrill("-r", self.capture, "-w", self.scratch / "copy", test)
        self.assertEqual(self.sysdrill("-r", self.scratch / "copy", "-p", "*" + line).stdout.splitlines(),
                         self.lines(line, test))

    def test_the_line_for_each_call_marks_them(self):
        self.assertRegex(self.sysdrill("-r", self.capture, "--strace").stdout,
                         r'\[io_uring\] write\(4</tmp/folder/first>, "hello", 5\) = 5 <')

    def test_a_starter_rule_fires(self):
        alerts = self.sysdrill("-r", self.capture, "--rules", "rules/starter.yaml").stdout.splitlines()
        self.assertEqual(["/etc/shadow" in alert for alert in alerts], [True])


# Each way of serving is there twice: from before the captures, and from during them. An echoed Redis command is a
# valid reply.
ECHO_SERVERS = CAPTURING + r"""
start() {
    local port=$1 way
    for way in '' multishot 'multishot direct' 'direct sqpoll' message; do
        cp $(which urings) echo$port
        ./echo$port serve $port 3 $way > echo$port.count &
        until [ -n "$(ss -Hltn sport = $port)" ]; do sleep 0.05; done
        port=$((port + 1))
    done
}
start 7000
capture summed -j -c topprocs_net
capture filtered -j -c topprocs_net 'fd.sport>=7000 and proc.name startswith echo'
capture requests -p '%proc.name %req.target %req.status' req.side=server
capture recorded -w all.scap
ready summed filtered requests recorded
start 7100
for port in 7{0,1}0{0..4}; do
    for key in a longer longest; do
        printf -v command '*2\r\n$3\r\nGET\r\n$%d\r\n%s\r\n' ${#key} $key
        exec 7<> /dev/tcp/127.0.0.1/$port; perl -e 'print @ARGV' "$command" >&7; read -rN ${#command} reply <&7; exec 7>&-
    done
    until [ -s echo$port.count ]; do sleep 0.05; done
done
finish summed filtered requests recorded
sysdrill -r all.scap -j -c topprocs_net > recorded.out
"""


@lengthy
class Servers(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    @classmethod
    def setUpClass(cls):
        cls.guest.check(ECHO_SERVERS, timeout=300)

    def test_requests_are_read_unless_the_ring_chooses_the_buffers(self):
        self.assertCountEqual(self.guest.check("cat requests.out").splitlines(), [
            f"echo{port} {key} OK" for port in (7000, 7003, 7100, 7103) for key in ("a", "longer", "longest")])
        self.assertIn("choose", self.guest.check("cat requests.err"))

    def test_bytes_equal_the_servers_own_counts(self):
        counts = {name: int(count) for name, count in
                  (line.split(".count:") for line in self.guest.check("grep . echo*.count").split())}
        self.assertEqual(len(counts), 10)
        for name in ("summed", "filtered", "recorded"):
            ours = totals(self.guest.check(f"cat {name}.out"))
            self.assertEqual({process: ours.get(process) for process in counts}, counts, name)


@slow
class Fio(GuestTest):
    costly = True
    kernels = MAIN_KERNELS
    image = "services"

    def test_bytes_equal_fios(self):
        for options in ("", "--registerfiles --fixedbufs", "--sqthread_poll", "--force_async=2 --nonvectored=0"):
            with self.subTest(options):
                table = self.guest.check(f"""set -e; head -c 4M /dev/zero > data
                    sysdrill -j -c topfiles_bytes proc.name=fio --run fio --name=job --filename=/tmp/data --size=4M \\
                        --ioengine=io_uring --iodepth=16 --rw=randrw --bsrange=4k-64k --output-format=json \\
                        --output=report {options}""", timeout=300)
                job = json.loads(self.guest.check("sed -n '/^{/,$p' report"))["jobs"][0]
                self.assertEqual(totals(table)["/tmp/data"], job["read"]["io_bytes"] + job["write"]["io_bytes"])
