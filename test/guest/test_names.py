"""The names of files and sockets, in situations where their text or their history misleads."""

import shlex

from capturing import CAPTURING
from harness import GuestTest


class Naming(GuestTest):
    dearest = True

    def setUp(self):
        self.addCleanup(self.guest.end_processes)

    def lines(self, fields, wanted, command, before=""):
        """Of a live capture. With the quicker engine, a recording of a second run must give the same on the host."""
        question = "-p", f"*{fields}", f"evt.dir=< and {wanted}"
        live = self.guest.check(f"set -e; {before}\nsysdrill {shlex.join(question)} --run {command}")
        if self.guest.engine == "kmod":
            self.guest.check(f"set -e; {before}\nsysdrill -w names.scap --run {command}")
            self.assertEqual(self.sysdrill("-r", self.guest.fetch("names.scap"), *question).stdout, live)
        return live.splitlines()


class Names(Naming):
    def test_a_working_directory_that_has_been_renamed(self):
        script = 'chdir "old"; rename "/tmp/old", "/tmp/new"; open F, "none"; mkdir "d"; open F, ">f"; syswrite F, "x"'
        mkdir = "mkdirat" if self.guest.kernel == "arm64" else "mkdir"
        self.assertEqual(self.lines(
            "%evt.type %fs.path.name %fd.name", "(fs.path.name startswith /tmp/ or fd.name startswith /tmp/) "
            "and evt.type in (openat,mkdir,mkdirat,write)", f"perl -e '{script}'", "rm -rf new; mkdir old"), [
            "openat /tmp/new/none /tmp/new/none", f"{mkdir} /tmp/new/d <NA>", "openat /tmp/new/f /tmp/new/f",
            "write <NA> /tmp/new/f"])

    def test_the_working_directory_follows_at_an_open_or_an_exec(self):
        script = 'chdir "old"; rename "/tmp/old", "/tmp/mid"; open F, ">f"; rename "/tmp/mid", "/tmp/new"; exec "/bin/true"'
        self.assertEqual(self.lines(
            "%proc.cwd", "(evt.type=openat and fd.filename=f or evt.type=execve and proc.name=true)",
            f"perl -e '{script}'", "rm -rf new; mkdir old"), ["/tmp/mid/", "/tmp/new/"])

    def test_a_name_stays_only_if_it_leads_to_the_file(self):
        self.assertEqual(self.lines(
            "%fd.name", "evt.type=openat and fd.name startswith /tmp/", "cat link/x /tmp/link/x link/../y /tmp/link/../y",
            "mkdir -p deep/er; touch deep/er/x deep/y; ln -sfn deep/er link"),
            ["/tmp/link/x", "/tmp/link/x", "/tmp/deep/y", "/tmp/deep/y"])

    def test_a_file_in_a_detached_mount_is_not_taken_for_one_at_the_root(self):
        self.assertEqual(self.lines(
            "%fd.name", "evt.type=openat and fd.filename=shadow", "sh -c 'cd gone/etc; umount -l /tmp/gone; : >shadow'",
            "mkdir -p gone; mount -t tmpfs x gone; mkdir gone/etc"), [".../etc/shadow"])

    def test_a_datagram_that_is_read_with_no_address_has_no_peer(self):
        self.assertEqual(self.lines("%fd.name", "fd.l4proto=udp and evt.is_io_read=true", """perl -MIO::Socket::INET -e '
            ($s, $x, $y) = map { IO::Socket::INET->new(Proto => "udp", LocalAddr => "127.0.0.1:$_") } 7003, 40001, 40002;
            $to = getsockname $s; send $x, "a", 0, $to; recv $s, $m, 9, 0; send $y, "b", 0, $to; sysread $s, $m, 9'"""),
            ["127.0.0.1:40001->127.0.0.1:7003", "127.0.0.1:7003"])

    def test_a_datagram_server_with_two_addresses_on_a_network_is_not_given_one(self):
        self.addCleanup(self.guest.run, "ip address del 10.9.0.2/24 dev lo; ip address del 10.9.0.1/24 dev lo")
        self.assertEqual(self.lines("%fd.name", "fd.l4proto=udp and evt.is_io_read=true", """perl -MIO::Socket::INET -e '
            ($s, $c) = map { IO::Socket::INET->new(Proto => "udp", LocalAddr => $_) } "0.0.0.0:7003", "10.9.0.1:40001";
            send $c, "a", 0, pack_sockaddr_in 7003, inet_aton "10.9.0.2"; recv $s, $m, 9, 0'""",
            "ip address replace 10.9.0.1/24 dev lo; ip address replace 10.9.0.2/24 dev lo"),
            ["10.9.0.1:40001->0.0.0.0:7003"])

    def test_netstat_gives_the_kernels_states(self):
        """Port 7014's queue is full, so its second client waits. Closing the listener then refuses that client."""
        self.guest.write("states.pl", """use Socket;
            sub at { pack_sockaddr_in $_[0], INADDR_LOOPBACK }
            sub bound { socket my $s, AF_INET, SOCK_STREAM, 0; bind $s, at @_ or die $!; push @all, $s; $s }
            sub listener { my $s = bound @_; listen $s, 0; $s }
            $first = listener 7011; connect bound(7021), at 7011; accept $hung_up, $first; shutdown $all[-1], 1;
            $full = listener 7014; connect bound(7022), at 7014; $late = bound 7023;
            $SIG{USR1} = sub { bound 7012; shutdown listener(7013), 0; listener 7015; getppid; close $full };
            connect $late, at 7014 for "interrupted", "refused"; mkdir "done"; sleep""")
        self.guest.check(CAPTURING + """
            perl states.pl & scene=$!
            until ss -Htn state syn-sent | grep -q 7023; do sleep 0.05; done
            capture states -w states.scap --pid $scene; ready states
            kill -USR1 $scene; until [ -d done ]; do sleep 0.05; done; finish states""")
        whole, part = self.guest.fetch("states.scap"), self.scratch / "part.scap"
        self.sysdrill("-r", whole, "-w", part, "evt.type=getppid")
        for capture in whole, part:
            lines = self.sysdrill("-r", capture, "-c", "netstat", "", "evt.type=getppid").stdout.splitlines()[1:]
            self.assertCountEqual([" ".join(line.replace("127.0.0.1:", "").split()[1:4]) for line in lines], [
                "7011 0.0.0.0:* LISTEN", "7011 7021 CLOSE_WAIT", "7011 7021 FIN_WAIT2", "7012 0.0.0.0:* UNCONNECTED",
                "7013 0.0.0.0:* UNCONNECTED", "7014 0.0.0.0:* LISTEN", "7014 7022 ESTABLISHED", "7014 7023 SYN_SENT",
                "7015 0.0.0.0:* LISTEN"])
        self.assertEqual(self.sysdrill("-r", whole, "-p", "%evt.res %fd.connected", "evt.type=connect and evt.dir=<")
                         .stdout.splitlines()[-1], "ECONNREFUSED false")


class OptionalParts(Naming):
    """The checking kernel is built without overlayfs, unix_diag and SCTP."""

    kernels = ("5.10", "6.1", "6.12", "6.12-rt", "7.x", "arm64")

    def test_a_file_in_an_overlay_has_the_device_that_stat_gives(self):
        self.addCleanup(self.guest.run, "umount ov/m ov/l")
        self.guest.check("""mkdir -p ov/{l,u,w,m}; mount -t tmpfs x ov/l; echo a >ov/l/f; echo b >ov/u/g
            mount -t overlay o -o lowerdir=ov/l,upperdir=ov/u,workdir=ov/w,xino=off ov/m""")
        lines = self.lines(
            "%fd.dev.major:%fd.dev.minor", "evt.type=read and evt.rawres>0 and fd.name startswith /tmp/ov/m/",
            """perl -e 'sysread STDIN, $b, 1; open F, "ov/m/$_" and sysread F, $b, 1 for qw(f g)' <ov/m/f""")
        self.assertEqual(lines, self.guest.check("stat -c %Hd:%Ld ov/m/{f,f,g}").split())

    def test_a_daemon_that_connected_to_syslog_before_the_capture(self):
        """As with systemd, /dev/log is a link."""
        self.addCleanup(self.guest.run, "rm -r /dev/log /run/systemd/journal")
        self.guest.check(CAPTURING + """
            mkdir -p /run/systemd/journal; ln -sf /run/systemd/journal/dev-log /dev/log; mkfifo go
            socat -u UNIX-RECV:/run/systemd/journal/dev-log CREATE:received &
            until [ -S /dev/log ]; do sleep 0.05; done
            perl -MSocket -e 'socket S, AF_UNIX, SOCK_DGRAM, 0; connect S, pack_sockaddr_un "/dev/log" or die;
                open G, "go"; <G>; send S, "<27>app: marker", 0' & client=$!
            exec 3>go; capture log -w log.scap 3>&-; ready log; echo >&3; wait $client; finish log""")
        self.assertRegex(self.sysdrill("-r", self.guest.fetch("log.scap"), "-c", "spy_syslog").stdout,
                         r"daemon\.err .*marker")

    def test_sctp_is_not_tcp(self):
        self.assertEqual(self.lines("%evt.type %fd.sport", "fd.l4proto=sctp and evt.is_io=true", """perl -MSocket -e '
            $a = pack_sockaddr_in 7001, INADDR_LOOPBACK; socket L, AF_INET, SOCK_STREAM, 132 or die; bind L, $a; listen L, 1;
            socket C, AF_INET, SOCK_STREAM, 132; connect C, $a or die; accept S, L; syswrite C, "x"; sysread S, $b, 1'"""),
            ["write 7001", "read 7001"])
