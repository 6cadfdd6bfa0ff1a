"""Containers of the real runtimes, from an image made in the guest, have the right id, name and image."""

import json

from harness import GuestTest, slow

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
