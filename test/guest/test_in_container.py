"""sysdrill's own image, run in namespaces made by hand and by real engines, sees the host as the host does."""

from capturing import CAPTURING
from harness import BUILD, MAIN_KERNELS, GuestTest, checkout, slow

CAPABILITIES = ["bpf", "perfmon", "sys_ptrace", "dac_read_search"]  # the DaemonSet's
WEB = "a" * 64
FIELDS = "*%evt.hostname %user.name %container.name %proc.unit %thread.cgroup.memory %proc.exepath %fd.name"
MIB = 1 << 20

# A host with an address, and two processes that sync a file when they are told: a service's and a container's.
# Docker's folder is an absolute link, as it is where it has been moved to a larger disk.
HOST = CAPTURING + f"""
    echo configured-name > /etc/hostname
    ip address replace 192.0.2.7/24 dev lo
    echo +memory > /sys/fs/cgroup/cgroup.subtree_control
    mkdir -p moved/containers/{WEB} /sys/fs/cgroup/pods/own; ln -sfn /tmp/moved /var/lib/docker
    echo '{{"Name": "/web", "State": {{"Running": true}}}}' > moved/containers/{WEB}/config.v2.json
    for group in system.slice/db.service docker/{WEB}; do
        mkdir -p /sys/fs/cgroup/$group
        (echo 0 > /sys/fs/cgroup/$group/cgroup.procs
         exec setpriv --reuid 33 perl -MIO::Handle -e '$SIG{{USR1}} = sub {{ STDIN->sync }}; $0 = "syncer"; sleep while 1'
        ) < /etc/passwd &
    done
    until [ $(pgrep -c syncer) = 2 ]; do sleep 0.1; done
"""

# `contained CAPABILITIES ARGUMENTS...` runs the image, with the host's pids alone.
CONTAINED = """
    cat > contained <<'END'
#!/bin/bash -e
    [ $INSIDE ] || { echo 0 > /sys/fs/cgroup/pods/own/cgroup.procs; INSIDE=1 exec unshare -munC $0 "$@"; }
    echo pod > /proc/sys/kernel/hostname
    mount -t proc proc tree/proc; mount -t sysfs sys tree/sys; mount -t cgroup2 none tree/sys/fs/cgroup
    mount --bind /dev tree/dev; mount --rbind / tree/host
    LD_LIBRARY_PATH=/usr/lib exec setpriv --bounding-set $1,+sys_chroot chroot tree /usr/bin/sysdrill "${@:2}"
END
    chmod +x contained
    mkdir -p image tree/{proc,sys,dev,host}; tar -C image -xf image.tar
    tar -C tree -xf image/$(grep -o '"Layers": ."[^"]*' image/manifest.json | cut -d '"' -f 4)
"""

QUESTION = f"--log-level info -n 2 -p '{FIELDS}' 'evt.type=fsync and evt.dir=< and proc.name=syncer'"


def seen(name="guest", user="www-data"):
    files = "/usr/bin/perl /etc/passwd"
    return [f"{name} {user} host db.service /system.slice/db.service {files}",
            f"{name} {user} web <NA> /docker/{WEB} {files}"]


def only(capabilities):
    return ",".join(["-all", *(f"+{name}" for name in capabilities)])


class WithHost(GuestTest):
    spoils_guest = True

    @classmethod
    def setUpClass(cls):
        checkout.make("image")
        cls.guest.put(BUILD / "sysdrill-image.tar", "image.tar")
        cls.guest.check(HOST)

    def watch(self, command):
        """The two processes' lines, and the complaints."""
        self.guest.check(CAPTURING + f"""
            : > it.err; {command} {QUESTION} > it.out 2>> it.err & echo $! > it.pid; ready it
            for pid in $(pgrep syncer); do kill -USR1 $pid; done; ended it""", timeout=600)
        complaints = [line for line in self.guest.read("it.err").decode().splitlines() if "capturing with" not in line]
        return sorted(self.guest.read("it.out").decode().splitlines(), key=lambda line: "db.service" not in line), complaints


@slow
class Namespaces(WithHost):
    costly = True
    kernels = MAIN_KERNELS

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.check(CONTAINED + ("modprobe sysdrill" if cls.guest.engine == "kmod" else ""))

    def least(self, without=""):
        return only(name for name in CAPABILITIES + ["sys_admin"] * (self.guest.engine == "kmod") if name != without)

    def test_with_every_capability_it_finds_the_host(self):
        self.assertEqual(self.watch("./contained +all"), (seen(), []))

    def test_with_the_least_it_takes_the_name_from_the_hosts_file(self):
        name = "guest" if self.guest.engine == "kmod" else "configured-name"
        self.assertEqual(self.watch(f"./contained {self.least()}"), (seen(name), []))

    def test_it_says_when_the_host_is_out_of_reach(self):
        lines, complaints = self.watch(f"./contained {self.least(without='sys_ptrace')}")
        self.assertEqual([line.split()[:3] for line in lines if WEB in line], [["<NA>", "33", "<NA>"]])
        self.assertRegex("".join(complaints), "CAP_SYS_PTRACE.*HOST_ROOT")

    def test_host_root_serves_in_place_of_process_1(self):
        capabilities = self.least(without="sys_ptrace")
        lines, complaints = self.watch(f"HOST_ROOT=/host SYSDRILL_HOSTNAME=node ./contained {capabilities}")
        self.assertEqual(complaints, [])
        # A container's users are read through the root of its own process, which does take that capability.
        self.assertEqual([line.split()[:4] for line in lines],
                         [["node", "www-data", "host", "db.service"], ["node", "33", "web", "<NA>"]])

    def test_host_root_wins_and_must_be_a_folder(self):
        self.guest.write("tree/other/etc/passwd", "other:x:33:33::/:\n")
        self.assertEqual(self.watch("HOST_ROOT=/other ./contained +all")[0][0], seen(user="other")[0])
        result = self.guest.run("HOST_ROOT=/nope ./contained +all -n 1")
        self.assertEqual(result.status, 1)
        self.assertIn("HOST_ROOT is /nope (No such file or directory)", result.stderr)

    def test_without_dac_read_search_other_users_descriptors_are_unknown(self):
        lines, _ = self.watch(f"./contained {self.least(without='dac_read_search')}")
        self.assertEqual([line.split()[1] for line in lines], ["www-data"] * 2)
        self.assertNotIn("/etc/passwd", "".join(lines))

    def test_a_recording_has_the_hosts_addresses(self):
        recording = self.guest.run(f"./contained {self.least()} -n 1 -w - & "
                                   "while kill -0 $!; do sleep 0.2; done 2> /dev/null")
        self.assertIn(bytes([192, 0, 2, 7]), recording.stdout_bytes, recording.stderr)

    def mapped_under(self, limit):
        lines = self.guest.check(CAPTURING + f"""
            echo {limit} > /sys/fs/cgroup/pods/memory.max
            : > it.err; ./contained +all --log-level info evt.type=sync 2>> it.err & echo $! > it.pid; ready it
            grep -E 'bpf-map|/dev/sysdrill' /proc/$!/maps; kill $!; wait $!""", timeout=600).splitlines()
        return sum(int(end, 16) - int(start, 16) for start, end in (line.split()[0].split("-") for line in lines))

    def test_the_rings_follow_the_memory_limit_of_a_cgroup_above(self):
        self.addCleanup(self.guest.check, "echo max > /sys/fs/cgroup/pods/memory.max")
        # Each CPU's ring goes from 8 MiB to its share of a sixteenth of the limit.
        self.assertEqual(self.mapped_under("max") - self.mapped_under(64 * MIB), self.cpus * 8 * MIB - 4 * MIB)
        result = self.guest.run("./contained +all --engine bpf --buffer-size 32M")
        self.assertEqual(result.status, 1)
        self.assertIn("more than half of this cgroup's 64 MiB", result.stderr)


@slow
class Engines(WithHost):
    image = "containers"
    kernels = ("6.1",)
    engines = ("bpf",)

    def test_podman_runs_it_and_it_refuses_a_pid_namespace(self):
        self.guest.check("podman load -i image.tar", timeout=600)
        run = "podman run --rm --network none --privileged"
        self.assertEqual(self.watch(f"{run} --pid=host localhost/sysdrill"), (seen(), []))
        result = self.guest.run(f"{run} localhost/sysdrill", timeout=600)
        self.assertEqual(result.status, 1)
        self.assertIn("--pid=host", result.stderr)

    def test_docker_loads_it_and_its_chisels_are_there(self):
        self.addCleanup(self.guest.run, "kill $(cat /run/docker.pid)")
        listing = self.guest.check("""
            dockerd --iptables=false --bridge=none --data-root /tmp/docker &> docker.log &
            until docker version &> /dev/null; do kill -0 $! || { cat docker.log >&2; exit 1; }; sleep 1; done
            docker load -i image.tar && docker run --rm --network none localhost/sysdrill -cl""", timeout=900)
        self.assertIn("topprocs_net", listing)
