"""This checkout's build for one kernel, as the archive that is unpacked in a guest."""

import io
import platform
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from . import cache, checkout, kernels, toolchains

HOME = "opt/sysdrill"
GUEST_GLIBC = (2, 36)
OPTIONAL_LIBRARIES = ("libisal.",)  # a build may do without these, so the images do
SOURCE_FOLDERS = ["chisels", "rules", "examples"]


def programs_folder(kernel: str) -> Path:
    architecture = kernels.SOURCES[kernel].architecture
    return checkout.BUILD if architecture == "amd64" else checkout.BUILD / architecture


def agent(kernel: str) -> Path:
    return programs_folder(kernel) / "test/agent"


def module_folder(kernel: str) -> Path:
    return checkout.BUILD / "kernels" / kernel


def build_programs(kernel: str, *targets: str) -> None:
    if kernels.SOURCES[kernel].architecture == "amd64":
        checkout.make(*targets)
    else:
        toolchains.make(kernel, programs_folder(kernel), *targets)


def build_module(kernel: str) -> None:
    words = ["driver", f"KDIR={kernels.get(kernel).headers}"]
    if toolchains.needed_for(kernel):
        toolchains.make(kernel, module_folder(kernel), *words)
    else:
        checkout.make(*words, *toolchains.host_compiler(), build=module_folder(kernel))


def build(kernel: str) -> None:
    build_programs(kernel, "all", "guest-programs")
    build_module(kernel)


def host_is_like_guest() -> bool:
    return tuple(int(part) for part in platform.libc_ver()[1].split(".")[:2]) == GUEST_GLIBC


def libraries_of(program: Path) -> list[Path]:
    return [Path(path) for path in re.findall(r"(/\S+) \(0x", cache.run(["ldd", program]))]


def add_with_host_libraries(archive: tarfile.TarFile, program: Path, name: str) -> None:
    """A program linked on another distribution takes that one's loader and libraries along."""
    libraries = libraries_of(program)
    for library in libraries:
        archive.add(library.resolve(), f"{HOME}/host/{library.name}")
    loader = next(library.name for library in libraries if library.name.startswith("ld-"))
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(program, folder)
        cache.run(["patchelf", "--set-interpreter", f"/{HOME}/host/{loader}", copy])
        cache.run(["patchelf", "--force-rpath", "--set-rpath", f"/{HOME}/host", copy])
        archive.add(copy, name)


def pack(kernel: str) -> bytes:
    """Takes whatever has been built."""
    programs = programs_folder(kernel)
    module = module_folder(kernel) / "driver/sysdrill.ko"
    members = {f"{HOME}/{name}": checkout.ROOT / name for name in SOURCE_FOLDERS}
    members[f"lib/modules/{kernels.get(kernel).release}/{kernels.OUR_MODULE}"] = module
    members.update({f"usr/local/bin/{path.name}": path for path in programs.glob("test/programs/*")
                    if path.suffix != ".d"})
    if programs == checkout.BUILD and (programs / "sysdrill").exists():
        members.update({f"usr/lib/{library.name}": library for library in libraries_of(programs / "sysdrill")
                        if library.name.startswith(OPTIONAL_LIBRARIES)})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        if programs != checkout.BUILD or host_is_like_guest():
            members[f"{HOME}/build/sysdrill"] = programs / "sysdrill"
        else:
            add_with_host_libraries(archive, programs / "sysdrill", f"{HOME}/build/sysdrill")
        for name, path in members.items():
            if path.exists():
                archive.add(path, name)
    return packed.getvalue()
