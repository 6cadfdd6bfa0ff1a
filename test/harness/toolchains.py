"""Debian roots in which to build for the kernels that the host's compiler does not suit."""

import os
import shutil
from pathlib import Path

from . import cache, checkout, debian, images, kernels

COMMON = ["make", "python3", "pkg-config", "libelf1", "kmod"]
LIBRARIES = ["libluajit-5.1-dev", "zlib1g-dev", "libzstd-dev", "libcjson-dev", "libpcre2-dev", "libyaml-dev",
             "libbpf-dev", "libdw-dev", "liburing-dev", "libc6-dev"]
CROSS_ARGUMENTS = ["ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-", "CC=aarch64-linux-gnu-gcc",
                   "AR=aarch64-linux-gnu-gcc-ar", "PKG_CONFIG=aarch64-linux-gnu-pkg-config"]


def host_compiler() -> list[str]:
    """Debian's headers ask for the compiler of their release, which another distribution may lack."""
    return [] if shutil.which("gcc-12") else ["CC=gcc"]


def needed_for(kernel: str) -> bool:
    source = kernels.SOURCES[kernel]
    return source.suite not in (debian.RELEASE, debian.OLD_RELEASE) or source.architecture != "amd64"


def root_for(source: kernels.Source) -> Path:
    if source.architecture == "amd64":
        packages, options = [*COMMON, "gcc", "libdw1t64", "pahole"], []
    else:
        packages = [*COMMON, "gcc", "gcc-aarch64-linux-gnu", "clang", "llvm", "bpftool", "libbpf-dev",
                    *(f"{name}:{source.architecture}" for name in ["pkgconf", *LIBRARIES])]
        options = [f"--architectures=amd64,{source.architecture}"]

    release = source.suite.removesuffix("-backports")

    def install(folder: Path) -> None:
        debian.install_root(folder / "tree", release, packages, options)

    return cache.entry(f"toolchain-{release}-{source.architecture}", packages, install) / "tree"


def make(kernel: str, build: Path, *words: str) -> None:
    source = kernels.SOURCES[kernel]
    arguments = CROSS_ARGUMENTS if source.architecture == "arm64" else []
    cache.run(cache.as_root(["unshare", "--mount", "sh", images.SCRIPTS / "enter-toolchain.sh", root_for(source),
                             f"{os.getuid()}:{os.getgid()}", checkout.ROOT, cache.folder(),
                             *checkout.make_arguments(build), f"-j{os.cpu_count()}", *arguments, *words]))
