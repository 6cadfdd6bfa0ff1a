"""Facts that the probes have to dig for, or that can change under them."""

from capturing import CAPTURING
from harness import GuestTest, slow


class Mptcp(GuestTest):
    kernels = ("6.1", "6.12", "6.12-rt", "7.x", "arm64")  # the others are built without it

    def test_a_listener_has_the_queue_of_its_subflow(self):
        self.guest.write("accept.pl", """use Socket qw(:all);
            for ([AF_INET, pack_sockaddr_in(7301, INADDR_LOOPBACK)], [AF_INET6, pack_sockaddr_in6(7302, IN6ADDR_LOOPBACK)]) {
                my ($family, $address) = @$_;
                my ($server, @clients);
                socket($server, $family, SOCK_STREAM, 262) && bind($server, $address) && listen($server, 7) or die $!;
                for my $n (0 .. 2) { socket($clients[$n], $family, SOCK_STREAM, 262) && connect($clients[$n], $address) or die $! }
                1 until `ss -Hltn 'sport > 7300 and sport < 7303'` =~ /LISTEN +3 +7 /;
                accept(my $taken, $server) or die $! for 1 .. 3;
            }""")
        lines = self.guest.check("sysdrill -p '%evt.arg.queuelen/%evt.arg.queuemax' "
                                 "'evt.type=accept4 and evt.dir=<' --run perl accept.pl")
        self.assertEqual(lines.split(), ["2/7", "1/7", "0/7"] * 2)


@slow
class RenamedCgroup(GuestTest):
    """On the kernel with KASAN, a plain read of a freed name fails this too."""

    spoils_guest = True

    def test_a_group_that_is_being_renamed_has_one_of_its_names(self):
        names = ["a" * 64, "b" * 150]
        self.guest.write("visit.sh", "echo $$ > $1; : > inside; read line < go; for n in $(seq 100); do /bin/true; done")
        self.guest.check(f"""{CAPTURING}
            mkdir cpuacct; mount -t cgroup -o cpuacct none cpuacct; mkdir cpuacct/{names[0]}; mkfifo go
            sh visit.sh cpuacct/{names[0]}/tasks & root=$!
            until [ -e inside ]; do sleep 0.05; done
            capture execs --pid $root -p %thread.cgroup.cpuacct 'evt.type=execve and evt.dir=< and proc.name=true'
            capture tested --pid $root container.id=c0ffee123456
            ready execs tested
            perl -e 'chdir "cpuacct"; @names = @ARGV; @names = reverse @names while rename $names[0], $names[1]' \\
                {" ".join(names)} & renamer=$!
            echo > go; ended execs tested; kill $renamer""", timeout=600)
        paths = self.guest.read("execs.out").decode().split()
        self.assertEqual(len(paths), 100)
        self.assertEqual(set(paths), {f"/{name}" for name in names})
