"""The first file system of a guest: the agent, and the modules that it needs to reach its disks and the host."""

import lzma
import stat
from pathlib import Path

from .kernels import Kernel

BOOT_MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "crc32c_generic", "ext4"]


def modules_in_load_order(kernel: Kernel) -> list[Path]:
    needs = {}
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        path, _, needed = line.partition(":")
        needs[Path(path).name.split(".")[0]] = [*reversed(needed.split()), path]
    ordered = dict.fromkeys(path for name in BOOT_MODULES for path in needs.get(name, []))
    return [kernel.modules / path for path in ordered]


def cpio_member(name: str, mode: int, content: bytes = b"") -> bytes:
    def padded(part: bytes) -> bytes:
        return part + bytes(-len(part) % 4)

    numbers = (0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
    header = "070701" + "".join(f"{number:08x}" for number in numbers)
    return padded(f"{header}{name}\0".encode()) + padded(content)


def build(kernel: Kernel, agent: Path) -> bytes:
    members = [cpio_member(name, stat.S_IFDIR | 0o755) for name in ("dev", "root", "modules")]
    members.append(cpio_member("init", stat.S_IFREG | 0o755, agent.read_bytes()))
    for place, module in enumerate(modules_in_load_order(kernel)):
        content = lzma.decompress(module.read_bytes()) if module.suffix == ".xz" else module.read_bytes()
        members.append(cpio_member(f"modules/{place:02}-{module.name}", stat.S_IFREG | 0o644, content))
    return b"".join(members) + cpio_member("TRAILER!!!", 0)
