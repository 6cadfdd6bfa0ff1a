"""Faults to plant in a guest, each of which makes one process slow for one reason.

Run `setup` before the capture starts and `play` during it, both in /tmp. The slow process is named `victim`, and what
the kernel itself says of it is left in NAME.said. The scenes can share a guest, one after another.
"""

from typing import NamedTuple


class Scene(NamedTuple):
    name: str
    victim: str
    setup: str
    command: str
    cleanup: str = ":"

    @property
    def play(self) -> str:
        return f"({self.command}) > {self.name}.said; {self.cleanup}"


def program(name: str) -> str:
    """Gives test/guest/programs/victim.c another name."""
    return f"ln -sf $(command -v victim) {name}"


DISK_MS = 30
SLOW_DISK = f"modprobe null_blk nr_devices=1 gb=1 irqmode=2 completion_nsec={DISK_MS}000000"
DELAY_MS = 10

# The quota is on the group above the process's own, as a pod's is.
QUOTA = Scene("quota", "cruncher", f"""{program("cruncher")}
    echo +cpu > /sys/fs/cgroup/cgroup.subtree_control
    mkdir -p /sys/fs/cgroup/limited/inner
    echo +cpu > /sys/fs/cgroup/limited/cgroup.subtree_control
    echo 20000 100000 > /sys/fs/cgroup/limited/cpu.max""",
              "victim watch 'echo $$ > /sys/fs/cgroup/limited/inner/cgroup.procs; exec ./cruncher spin 3000'")

# Threads that sleep often, and move between CPUs, meet a quota in other ways than one that only spins.
POOL = Scene("pool", "pool", f"""{program("pool")}
    echo +cpu > /sys/fs/cgroup/cgroup.subtree_control
    mkdir -p /sys/fs/cgroup/pooled
    echo 20000 100000 > /sys/fs/cgroup/pooled/cpu.max""",
             "victim watch 'echo $$ > /sys/fs/cgroup/pooled/cgroup.procs; exec ./pool crowd 3000'")

NEIGHBOUR = Scene("neighbour", "crowded", f"{program('crowded')}; {program('spinner')}",
                  """for _ in 1 2 3; do taskset -c 0 ./spinner spin 2500 & done
    victim watch 'exec taskset -c 0 ./crowded spin 2000'; wait""")

DISK = Scene("disk", "dd", SLOW_DISK, "dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4096 count=10 status=none")

FAULTS = Scene("faults", "pager", f"{SLOW_DISK}; {program('pager')}", "./pager fault /dev/nullb0")

RESOLVER = Scene("resolver", "getent", """echo nameserver 127.0.0.1 > mute.conf; touch /etc/resolv.conf; rm -f mute.pid
    perl -MIO::Socket::INET -e '$mute = IO::Socket::INET->new(LocalAddr => "127.0.0.1:53", Proto => "udp") or die;
        open F, ">mute.pid"; print F $$; close F; sleep' > /dev/null 2>&1 &
    until [ -s mute.pid ]; do sleep 0.05; done""",
                 """RES_OPTIONS='timeout:1 attempts:1' unshare --mount sh -c '
    mount --bind mute.conf /etc/resolv.conf; exec getent hosts shop.example.' || true""", "kill $(< mute.pid)")

LOSS = Scene("loss", "asker", f"modprobe sch_netem; {program('asker')}", f"""unshare --net sh -c '
    ip link set lo up; tc qdisc add dev lo root netem delay {DELAY_MS}ms loss 10%; exec ./asker ask'""")

LOCK = Scene("lock", "locker", program("locker"), "./locker lock")

FILE_LOCK = Scene("file_lock", "queuer", "ln -sf $(command -v flock) queuer; ln -sf $(command -v flock) keeper",
                  """rm -f taken; ./keeper -o locked sh -c 'touch taken; until grep -q -e "->" /proc/locks; do sleep 0.05; done
        sleep 0.3' & echo $!
    until [ -e taken ]; do sleep 0.05; done; ./queuer locked true; wait""")

SCENES = {scene.name: scene for scene in (QUOTA, POOL, NEIGHBOUR, DISK, FAULTS, RESOLVER, LOSS, LOCK, FILE_LOCK)}
