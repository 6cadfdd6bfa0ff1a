"""The kernels that guests boot: each one's image, modules and headers, laid out as Debian installs them."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian, images

DEBUG_CONFIG = images.SCRIPTS / "debug.config"
OUR_MODULE = "updates/sysdrill.ko"


@dataclass(frozen=True)
class Source:
    flavour: str  # names the meta-packages, which lead to today's version; empty: built from source
    suite: str = debian.RELEASE
    architecture: str = "amd64"
    arguments: str = ""
    lacks_engine: str = ""
    usual_engine: str = "kmod"  # for the tests that are too costly to run with both


SOURCES = {
    "5.10": Source("cloud-amd64", suite=debian.OLD_RELEASE, lacks_engine="bpf"),
    "6.1": Source("cloud-amd64"),
    "6.12": Source("6.12-cloud-amd64", usual_engine="bpf"),
    "6.12-rt": Source("6.12-rt-amd64"),
    "6.12-debug": Source("", arguments="kasan_multi_shot"),
    "7.x": Source("cloud-amd64", suite="trixie-backports", arguments="preempt=full", usual_engine="bpf"),
    "arm64": Source("cloud-arm64", architecture="arm64"),
}
MAIN_KERNELS = ("6.1", "6.12")  # enough for what is built above the driver


@dataclass(frozen=True)
class Kernel:
    name: str
    source: Source
    folder: Path

    @property
    def image(self) -> Path:
        beside_modules = self.modules / "vmlinuz"
        return beside_modules if beside_modules.exists() else self.folder / f"tree/boot/vmlinuz-{self.release}"

    @property
    def release(self) -> str:
        return self.modules.name

    @property
    def modules(self) -> Path:
        return next(self.folder.glob("tree/lib/modules/*"))

    @property
    def headers(self) -> Path:
        """KDIR for building on the host."""
        return self.folder / "tree/usr/src" / f"linux-headers-{self.release}"

    @property
    def disk(self) -> Path:
        """The same tree, for the guest."""
        return self.folder / "kernel.img"


def unpack_packages(source: Source, tree: Path) -> None:
    with debian.Archive(source.suite, source.architecture) as archive:
        meta_packages = {f"linux-{part}-{source.flavour}" for part in ("image", "headers")}  # they hold no files
        packages = {name for meta in meta_packages for name in archive.with_dependencies(meta, "linux-")} - meta_packages
        archive.unpack(sorted(packages), tree)
    if not (tree / "lib/modules").exists():
        (tree / "lib").symlink_to("usr/lib")


def build_debug_kernel(tree: Path) -> None:
    work = tree.parent / "source"
    with debian.Archive() as archive:
        archive.unpack(["linux-source-6.12"], work)
    cache.run(["tar", "-xf", next(work.glob("usr/src/linux-source-*.tar.xz")), "--strip-components=1"], cwd=work)
    make = ["make", f"-j{os.cpu_count()}", "LOCALVERSION=-debug"]
    cache.run([*make, f"KCONFIG_ALLCONFIG={DEBUG_CONFIG}", "allnoconfig"], cwd=work)
    cache.run([*make, "bzImage", "modules"], cwd=work)
    cache.run([*make, f"INSTALL_MOD_PATH={tree}", "modules_install"], cwd=work)
    release = (work / "include/config/kernel.release").read_text().strip()
    (tree / "boot").mkdir()
    shutil.copy(work / "arch/x86/boot/bzImage", tree / f"boot/vmlinuz-{release}")
    headers = tree / f"usr/src/linux-headers-{release}"
    cache.run([*make, "run-command", f"KBUILD_RUN_COMMAND=scripts/package/install-extmod-build {headers}"], cwd=work)
    shutil.copy(work / ".config", headers)
    cache.remove(work)


def index_modules(kernel: Kernel) -> None:
    """An empty file holds our module's place in the index, because depmod takes long in a guest."""
    placeholder = kernel.modules / OUR_MODULE
    placeholder.parent.mkdir(exist_ok=True)
    placeholder.touch()
    cache.run(["depmod", "-b", kernel.folder / "tree", kernel.release])
    placeholder.unlink()


def suit_headers_to_host(kernel: Kernel) -> None:
    """Debian's headers name their other half by its installed path, and bring tools for their own architecture."""
    tree = kernel.folder / "tree"
    makefile = kernel.headers / "Makefile"
    makefile.write_text(re.sub(r"(?<=[\s=])/usr/src/", f"{tree}/usr/src/", makefile.read_text()))
    if kernel.source.suite == debian.OLD_RELEASE:  # they ask for gcc-10, and the host's compiler does as well
        variables = kernel.headers / ".kernelvariables"
        variables.write_text(re.sub(r"gcc-\d+", "gcc", variables.read_text()))
    if kernel.source.architecture != "amd64":
        with debian.Archive(kernel.source.suite) as archive:
            archive.unpack([path.name for path in tree.glob("usr/lib/linux-kbuild-*")], tree)


def get(name: str) -> Kernel:
    source = SOURCES[name]

    def make(folder: Path) -> None:
        kernel = Kernel(name, source, folder)
        tree = folder / "tree"
        if source.flavour:
            unpack_packages(source, tree)
        else:
            build_debug_kernel(tree)
        index_modules(kernel)
        images.make_disk(tree, kernel.disk, "2G")
        suit_headers_to_host(kernel)

    recipe = (source.flavour or DEBUG_CONFIG.read_text(), source.suite, OUR_MODULE)
    return Kernel(name, source, cache.entry(f"kernel-{name}", recipe, make))
