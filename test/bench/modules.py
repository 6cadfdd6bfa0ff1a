"""The two modules that ours is measured against."""

import shutil
from pathlib import Path

from harness import cache, debian, kernels, toolchains

FLOOR_SOURCE = Path(__file__).parent / "floor"


def build_in(folder: Path, kernel: kernels.Kernel) -> None:
    cache.run(["make", "-C", kernel.headers, f"M={folder}", *toolchains.host_compiler(), "-j2", "modules"])


def floor(kernel: kernels.Kernel) -> Path:
    def make(folder: Path) -> None:
        shutil.copytree(FLOOR_SOURCE, folder, dirs_exist_ok=True)
        build_in(folder, kernel)

    return cache.entry("floor-module", (kernel.release, (FLOOR_SOURCE / "floor.c").read_text()), make) / "floor.ko"


def peer(kernel: kernels.Kernel) -> Path:
    """sysdig 0.29.3's, which builds for 6.1 only."""

    def make(folder: Path) -> None:
        with debian.Archive() as archive:
            archive.unpack(["falcosecurity-scap-dkms"], folder / "package")
        source = next(folder.glob("package/usr/src/*"))
        build_in(source, kernel)
        shutil.copy(source / "scap.ko", folder)
        cache.remove(folder / "package")

    return cache.entry("sysdig-module", kernel.release, make) / "scap.ko"
