"""The root file systems that guests boot from."""

from pathlib import Path
from typing import Sequence

from . import cache, debian

SCRIPTS = Path(__file__).parent / "image"
LIBRARIES = ["libluajit-5.1-2", "libcjson1", "libyaml-0-2", "libpcre2-8-0", "libzstd1", "libbpf1", "lua-dkjson",
             "libdw1", "libncursesw6", "libnghttp2-14", "libmicrohttpd12"]
WORKLOADS = ["nginx-light", "apache2-utils", "redis-server", "mariadb-server", "sysbench", "curl", "stress-ng",
             "netcat-openbsd", "socat"]
TOOLS = ["strace", "bpftool", "sysdig", "kmod", "mount", "netbase", "procps", "iproute2", "zstd", "xz-utils", "tmux"]
BASE = LIBRARIES + WORKLOADS + TOOLS
PACKAGES = {
    "base": BASE + ["dkms", "libc6-dev"],
    "bench": BASE + ["bpftrace"],
    "services": BASE + ["systemd", "systemd-sysv", "dbus", "python3", "gdb", "libc6-dbg", "postgresql", "dnsmasq-base",
                        "bind9-dnsutils", "nghttp2-client", "fio", "prometheus"],
    "containers": BASE + ["podman", "crun", "containerd", "docker.io", "busybox-static", "iptables"],
}


def make_disk(tree: Path, disk: Path, size: str) -> None:
    disk.touch()
    cache.run(cache.as_root(["mke2fs", "-q", "-F", "-t", "ext4", "-O", "^has_journal,^metadata_csum",
                             "-E", "lazy_itable_init=0,root_owner=0:0", "-d", tree, disk, size]))


def unpack_foreign_root(tree: Path, packages: Sequence[str], architecture: str) -> None:
    """The host cannot run this root's install scripts, so a script of ours does what the tests need of them."""
    options = ["--variant=extract", f"--architectures={architecture}",
               "--include=?essential", "--include=" + ",".join(["mawk", *packages])]
    cache.run(cache.as_root(debian.mmdebstrap(options, debian.RELEASE, tree)))
    cache.run(cache.as_root(["sh", SCRIPTS / "configure-foreign.sh", tree]))


def root_disk(variant: str = "base", architecture: str = "amd64") -> Path:
    native = architecture == "amd64"
    packages = PACKAGES[variant] if native else BASE

    def make(folder: Path) -> None:
        tree = folder / "tree"
        if native:
            debian.install_root(tree, debian.RELEASE, packages)
        else:
            unpack_foreign_root(tree, packages, architecture)
        make_disk(tree, folder / "root.img", "6G")
        cache.remove(tree)

    recipe = (debian.RELEASE, packages, native or (SCRIPTS / "configure-foreign.sh").read_text())
    return cache.entry(f"image-{variant}-{architecture}", recipe, make) / "root.img"
