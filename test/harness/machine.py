"""One QEMU process: no network, disks that forget what is written, and a limit on its life."""

import os
import platform
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from . import cache, debian, images, initramfs, kernels
from .channel import Channel, Operation, Silence

BOOT_SECONDS = 600
KVM_PROBE_SECONDS = 10
KERNEL_ARGUMENTS = "loglevel=5 panic=-1 oops=panic mitigations=off cryptomgr.notests random.trust_cpu=on"
X86_ARGUMENTS = "console=ttyS0 tsc=reliable clocksource=tsc no_timer_check i8042.noaux i8042.nokbd"
# The emulator translates a program again for each address that it is loaded at, which makes an exec four times dearer.
EMULATED_ARGUMENTS = "norandmaps"
# Emulating the wide vector instructions of `max` is slower than doing without them.
EMULATED_X86 = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,+rdtscp,+smep,+smap"
# As in servers. Older cores cut the stacks of a child that has just forked: see docs/stacks.md.
EMULATED_ARM = "neoverse-n1"
BACKPORTED_QEMU = ["qemu-system-x86", "qemu-system-data", "seabios"]


@dataclass(frozen=True)
class Setup:
    kernel: str = "6.1"
    cpus: int = 2  # under emulation two take turns, and more run in parallel
    memory_mib: int = 2048
    kernel_arguments: str = ""
    image: str = "base"
    icount: bool = False  # one CPU, whose clock advances a nanosecond per instruction
    lifetime: int = 3600

    def describe(self) -> str:
        unusual = [f"{name}={value}" for name, value in vars(self).items()
                   if name not in ("kernel", "lifetime") and value != getattr(Setup, name)]
        return " ".join([self.kernel, *unusual])


class GuestError(Exception):
    """A guest hung, died, or did not finish a command in time."""


def parallel_qemu() -> list[str]:
    """The emulator for CPUs that really run at once, each on a thread of the host.

    Debian 12's QEMU 7.2 then runs breakpoints that the kernel has already patched out, and the guest hangs or panics
    when a capture starts. QEMU 10 nearly never does, and its backport runs unpacked, on Debian 12's libraries.
    """
    if platform.freedesktop_os_release().get("VERSION_CODENAME") != debian.RELEASE:
        return ["qemu-system-x86_64"]

    def unpack(folder: Path) -> None:
        with debian.Archive(f"{debian.RELEASE}-backports") as archive:
            archive.unpack(BACKPORTED_QEMU, folder)

    root = cache.entry("qemu-backport", BACKPORTED_QEMU, unpack) / "usr"
    return [f"{root}/bin/qemu-system-x86_64", "-L", f"{root}/share/qemu", "-L", f"{root}/share/seabios"]


def processor_options(setup: Setup, architecture: str, kvm: bool) -> list[str]:
    if architecture == "arm64":
        threads = "multi" if setup.cpus > 2 else "single"
        return ["qemu-system-aarch64", "-accel", f"tcg,thread={threads}", "-machine", "virt", "-cpu", EMULATED_ARM,
                "-smp", str(setup.cpus)]
    if kvm:
        return ["qemu-system-x86_64", "-accel", "kvm", "-cpu", "host", "-smp", str(setup.cpus)]
    if setup.cpus > 2 and not setup.icount:
        return [*parallel_qemu(), "-accel", "tcg,thread=multi", "-cpu", EMULATED_X86, "-smp", str(setup.cpus)]
    timing = ["-icount", "shift=0,sleep=off", "-smp", "1"] if setup.icount else ["-smp", str(setup.cpus)]
    return ["qemu-system-x86_64", "-accel", "tcg,thread=single", "-cpu", EMULATED_X86, *timing]


def qemu_command(setup: Setup, folder: Path, kvm: bool) -> list[str]:
    kernel = kernels.get(setup.kernel)
    architecture = kernel.source.architecture
    arguments = [X86_ARGUMENTS if architecture == "amd64" else "console=ttyAMA0", KERNEL_ARGUMENTS,
                 "" if kvm else EMULATED_ARGUMENTS, kernel.source.arguments, setup.kernel_arguments]
    command = processor_options(setup, architecture, kvm)
    command += ["-m", str(setup.memory_mib), "-nodefaults", "-display", "none", "-nic", "none", "-no-reboot",
                "-kernel", str(kernel.image), "-initrd", f"{folder}/initramfs", "-append", " ".join(arguments),
                "-serial", f"file:{folder}/console", "-chardev", f"pipe,id=agent,path={folder}/channel",
                "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=agent"]
    for disk in (images.root_disk(setup.image, architecture), kernel.disk):
        command += ["-drive", f"file={disk},format=raw,if=virtio,snapshot=on,cache=unsafe"]
    return command


class Machine:
    """Everything about a machine is in its folder, so another process can take it up."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pid = int((folder / "pid").read_text())
        self.process: Optional["subprocess.Popen[bytes]"] = None
        self.channel = Channel(folder / "channel", self.alive)

    @staticmethod
    def start(setup: Setup, agent: Path, kvm: bool, kept_in: Optional[Path] = None) -> "Machine":
        """The machine ends with this process, unless it is kept in a folder."""
        folder = kept_in or Path(tempfile.mkdtemp(prefix="sysdrill-guest-"))
        folder.mkdir(parents=True, exist_ok=True)
        command = ["timeout", str(setup.lifetime), *qemu_command(setup, folder, kvm)]
        if not kept_in:
            command = ["setpriv", "--pdeathsig", "TERM", *command]
        (folder / "initramfs").write_bytes(initramfs.build(kernels.get(setup.kernel), agent))
        os.mkfifo(folder / "channel.in")
        os.mkfifo(folder / "channel.out")
        with open(folder / "qemu.log", "w") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                       env=dict(os.environ, TMPDIR=str(folder)))
        (folder / "pid").write_text(str(process.pid))
        machine = Machine(folder)
        machine.process = process
        return machine

    def answers_within(self, seconds: float) -> bool:
        """Asks again and again, because the port discards what comes before the guest opens it."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self.alive():
            try:
                self.channel.ask(Operation.PING, timeout=2)
                return True
            except Silence:
                pass
        return False

    def alive(self) -> bool:
        if self.process:
            return self.process.poll() is None
        try:
            return str(self.folder).encode() in Path(f"/proc/{self.pid}/cmdline").read_bytes()
        except OSError:
            return False

    def last_words(self) -> str:
        logs = (self.folder / name for name in ("qemu.log", "console"))
        return "".join(log.read_text(errors="replace")[-12000:] for log in logs if log.exists())

    def stop(self) -> None:
        if self.alive():
            os.kill(self.pid, signal.SIGTERM)
        if self.process:
            self.process.wait()
        self.channel.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def kvm_works(agent: Path) -> bool:
    """/dev/kvm can exist and yet hang a guest, so try it, once for each boot of the host."""
    if "SYSDRILL_KVM" in os.environ:
        return os.environ["SYSDRILL_KVM"] == "1"
    if platform.machine() != "x86_64" or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False

    def probe(folder: Path) -> None:
        machine = Machine.start(Setup(), agent, kvm=True)
        if machine.answers_within(KVM_PROBE_SECONDS):
            (folder / "works").touch()
        machine.stop()

    return (cache.entry("kvm-probe", Path("/proc/sys/kernel/random/boot_id").read_text(), probe) / "works").exists()


def boot(setup: Setup, agent: Path, kept_in: Optional[Path] = None) -> Machine:
    native = kernels.SOURCES[setup.kernel].architecture == "amd64"
    machine = Machine.start(setup, agent, native and not setup.icount and kvm_works(agent), kept_in)
    if not machine.answers_within(BOOT_SECONDS):
        words = machine.last_words()
        machine.stop()
        raise GuestError(f"the guest did not boot:\n{words}")
    return machine
