"""Containers and units: in cgroups made by hand, and under the real runtimes with an image made in the guest."""

import json

from capturing import CAPTURING
from harness import GuestTest, lengthy, slow
from test_pushdown import delivered

FIELDS = ("*%proc.args %container.id %container.name %container.image %container.image.id %container.image.tag "
          "%container.type %container.privileged %container.mount.source[/data] %container.label[tier]")
FILTER = "evt.type=execve and evt.dir=< and proc.name=touch and container.id!=host"

IMAGE = """
    set -e; rm -rf tree; mkdir -p tree/bin data
    cp /bin/busybox tree/bin; for name in sh sleep touch; do ln -s busybox tree/bin/$name; done
    tar -C tree -cf tree.tar .
    podman import -q tree.tar localhost/tiny:1
    podman save -q -o image.tar localhost/tiny:1
"""

# Each container runs `touch` over and over, with its own name as the argument.
WORK = "/bin/sh -c 'while :; do /bin/touch /data/{name}; /bin/sleep 2; done'"

CAPTURE = """
    set -em; rm -f data/*; : > live; : > err
    {before}
    until [ -e data/before ]; do sleep 1; done
    sysdrill --log-level info -w all.scap evt.type=execve 2>> err & tracers=$!
    sysdrill --log-level info -j -p '{fields}' '{filter}' > live 2>> err & tracers+=" $!"
    until [ $(grep -c 'capturing with' err) = 2 ]; do kill -0 $tracers; sleep 1; done
    {during}
    until [ $(grep -c /data/during live) -ge 2 ] && grep -q /data/before live; do kill -0 $tracers; sleep 1; done
    kill -INT $tracers; wait $tracers
"""


WEB, DB, LATE = "a" * 64, "b" * 64, "c" * 64
# Each group's container.id, container.name and proc.unit. The first few are busy.
GROUPS = {
    "system.slice/busy.service": "host host busy.service",
    f"docker/{DB}": "bbbbbbbbbbbb db <NA>",
    f"system.slice/docker-{WEB}.scope": f"aaaaaaaaaaaa web docker-{WEB}.scope",
    "system.slice/a-long-named-one.service/worker": "host host a-long-named-one.service",
    "system.slice/a-long-named-other.service": "host host a-long-named-other.service",
    "system.slice/_cpu.service": "host host cpu.service",
    f"system.slice/quadlet.service/libpod-payload-{'d' * 64}": "dddddddddddd <NA> quadlet.service",
    "user.slice/user-7.slice/user@7.service/lxc.payload.box": "box <NA> user@7.service",
    "machine.slice/machine-lxc\\x2d12\\x2dvirt.scope": "virt <NA> machine-lxc\\x2d12\\x2dvirt.scope",
    "default/a-long-name-one": "a-long-name-one a-long-name-one <NA>",
    "default/a-long-name-two": "a-long-name-two a-long-name-two <NA>",
    "other/task": "other/task task <NA>",
    "other/no-task": "host host <NA>",
    f"docker/{LATE}": "cccccccccccc web <NA>",
}
LATE_GROUPS = ("other/task", f"docker/{LATE}")
IDLE_CALLS = 15000  # well over what the script's own processes make in the slowest guest

# A resident keeps each container known. `visit` syncs in a group, and then makes as many idle calls as it is told.
RESIDENTS = CAPTURING + f"""
docker() {{ mkdir -p /var/lib/docker/containers/$1
           echo '{{"Name": "/'$2'", "State": {{"Running": true}}}}' > /var/lib/docker/containers/$1/config.v2.json; }}
docker {WEB} web; docker {DB} db; docker {LATE} web
for task in default/a-long-name-one default/a-long-name-two other/task; do
    mkdir -p /run/containerd/io.containerd.runtime.v2.task/$task
    echo '{{"linux": {{}}}}' > /run/containerd/io.containerd.runtime.v2.task/$task/config.json
done
enter() {{ mkdir -p "/sys/fs/cgroup/$1"; echo 0 > "/sys/fs/cgroup/$1/cgroup.procs"; }}
reside() {{ (enter "$1"; exec sleep 900) & until [ $(< /proc/$!/comm) = sleep ]; do sleep 0.01; done; }}
visit() {{ (enter "$1"; exec perl -e 'syscall(74, -1); syscall(75, -1) for 1..shift' $2); }}
"""


@lengthy
class Cgroups(GuestTest):
    dearest = True
    architectures = ("amd64",)  # for the numbers of fsync and fdatasync

    def test_the_kernel_tests_of_units_and_names_change_no_result(self):
        self.addCleanup(self.guest.run, "rm -rf /var/lib/docker /run/containerd")
        self.addCleanup(self.guest.end_processes)
        rows = [row.split() for row in GROUPS.values()]
        cases = {
            "proc.unit in (a-long-named-one.service, cpu.service, user@7.service)":
                [row for row in rows if row[2] in ("a-long-named-one.service", "cpu.service", "user@7.service")],
            "container.name in (web, task)": [row for row in rows if row[1] in ("web", "task")],
            "container.id in (box, virt, dddddddddddd, other/task)":
                [row for row in rows if row[0] in ("box", "virt", "dddddddddddd", "other/task")],
            "not container.name in (host, db)": [row for row in rows if row[1] not in ("host", "db")],
        }
        line, calls = "*%container.id %container.name %proc.unit", "evt.type in (fsync, fdatasync) and evt.dir=<"
        names = " ".join(f"case{n}" for n in range(len(cases)))
        self.guest.check("\n".join([
            RESIDENTS, *(f"reside '{group}'" for group in GROUPS if group not in LATE_GROUPS),
            *(f"capture case{n} --unbuffered -p '{line}' '{calls} and {case}'" for n, case in enumerate(cases)),
            f"capture all --no-pushdown --buffer-size 16M -w all.scap; ready all {names}",
            *(f"reside '{group}'" for group in LATE_GROUPS),
            f"until grep -aq 'full_id.:.{LATE}' all.scap; do sleep 0.05; done",
            *(f"visit '{group}' {IDLE_CALLS * (n < 2)}" for n, group in enumerate(GROUPS)),
            f"finish all {names}"]), timeout=600)
        recording = self.guest.fetch("all.scap")
        self.assertEqual(self.sysdrill("-r", recording, "-p", line, "evt.type=fsync and evt.dir=<").stdout.splitlines(),
                         list(GROUPS.values()))
        for n, (case, expected) in enumerate(cases.items()):
            with self.subTest(case):
                pushed = self.guest.read(f"case{n}.out").decode()
                self.assertEqual(pushed, self.sysdrill("-r", recording, "-p", line, f"{calls} and {case}").stdout)
                self.assertEqual([row.split() for row in pushed.splitlines()], expected)
                self.assertLess(delivered(self.guest.read(f"case{n}.err").decode()), IDLE_CALLS)


@slow
class Runtimes(GuestTest):
    image = "containers"
    memory_mib = 2048
    kernels = ("6.1",)
    spoils_guest = True

    @classmethod
    def setUpClass(cls):
        cls.image_id = cls.guest.check(IMAGE, timeout=900).strip().removeprefix("sha256:")

    def check_runtime(self, runtime, start, id_of):
        """`start` is a command with a place for the name, the privilege and the work."""
        commands = {name: start.format(name=name, privileged=flag, work=WORK.format(name=name))
                    for name, flag in [("before", ""), ("during", "--privileged")]}
        self.guest.check(CAPTURE.format(fields=FIELDS, filter=FILTER, **commands), timeout=900)
        capture = self.guest.fetch("all.scap")
        outputs = {"live": self.guest.read("live").decode(),
                   "replay": self.sysdrill("-r", capture, "-j", "-p", FIELDS, FILTER).stdout}
        peer = self.command("sysdig", "-r", capture, "-p", "%proc.name", "evt.type=execve")
        self.assertEqual((peer.status, "touch" in peer.stdout), (0, True), peer.stderr)

        for name in commands:
            expected = {
                "proc.args": f"/data/{name}", "container.id": self.guest.check(id_of.format(name=name)).strip()[:12],
                "container.name": name, "container.image": "localhost/tiny:1", "container.image.tag": "1",
                "container.image.id": self.image_id,
                "container.type": runtime, "container.privileged": name == "during",
                "container.mount.source[/data]": "/tmp/data", "container.label[tier]": "front",
            }
            for source, output in outputs.items():
                with self.subTest(container=name, source=source):
                    rows = [row for row in map(json.loads, output.splitlines()) if row["proc.args"] == f"/data/{name}"]
                    # The capture does not wait for a new container's files, so its first exec may lack their facts.
                    if name == "during":
                        first = rows.pop(0)
                        self.assertEqual(first["container.id"], expected["container.id"])
                        self.assertEqual({key: expected[key] if value is None else value
                                          for key, value in first.items()}, expected)
                    self.assertTrue(rows)
                    self.assertEqual(rows, [expected] * len(rows))

    def test_podman(self):
        self.addCleanup(self.guest.run, "podman rm -af -t 0", timeout=300)
        self.check_runtime("podman", "podman run -d --network none --name {name} {privileged} -l tier=front "
                           "-v /tmp/data:/data localhost/tiny:1 {work}",
                           "podman inspect -f '{{{{.Id}}}}' {name}")

    def test_containerd(self):
        self.addCleanup(self.guest.run, "for name in before during; do ctr task rm -f $name; done; "
                        "kill $(cat containerd.pid)", timeout=300)
        self.guest.check("""
            containerd &> containerd.log & echo $! > containerd.pid
            until ctr version &> /dev/null; do kill -0 $! || exit 1; sleep 1; done
            ctr image import image.tar""", timeout=900)
        self.check_runtime("containerd", "ctr run -d {privileged} --label tier=front "
                           "--mount type=bind,src=/tmp/data,dst=/data,options=rbind:rw localhost/tiny:1 {name} {work}",
                           "echo {name}")

    def test_docker(self):
        self.addCleanup(self.guest.run, "docker rm -f before during; kill $(cat /run/docker.pid)", timeout=300)
        self.guest.check("""
            dockerd --iptables=false --bridge=none &> docker.log &
            until docker version &> /dev/null; do kill -0 $! || { cat docker.log >&2; exit 1; }; sleep 1; done
            docker load -i image.tar""", timeout=900)
        self.check_runtime("docker", "docker run -d --network none --name {name} {privileged} -l tier=front "
                           "-v /tmp/data:/data localhost/tiny:1 {work}",
                           "docker inspect -f '{{{{.Id}}}}' {name}")
