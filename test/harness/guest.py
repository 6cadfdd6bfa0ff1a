"""A booted guest with this checkout's build in it."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Union

from . import images, kernels, machine, payload
from .channel import Operation, Reply, Silence
from .machine import GuestError, Machine, Setup

ENGINES = ("kmod", "bpf")
# Before Linux 5.16 a process may lock only 64 KiB, which is less than the test programs do.
ENVIRONMENT = "ulimit -l 8192; export HOME=/root LANG=C.UTF-8 PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
KERNEL_TROUBLE = re.compile(r"WARNING:|BUG:|\bBUG at|Oops|Call [Tt]race:|KASAN|UBSAN|INFO: |general protection fault"
                            r"|Kernel panic|self-detected stall|Unable to handle kernel")
# A slow kernel gets this many times a command's time limit.
PATIENCE = {"6.12-debug": 8, "6.12-rt": 2, "arm64": 3}


@dataclass(frozen=True)
class Result:
    status: int
    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="surrogateescape")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")

    def __str__(self) -> str:
        shown = self.stdout_bytes[-4000:].decode(errors="replace")
        return f"status {self.status}\n--- stdout\n{shown}\n--- stderr\n{self.stderr[-4000:]}"


class Guest:
    def __init__(self, running: Machine, setup: Setup, engine: str) -> None:
        self.machine = running
        self.setup = setup
        self.engine = engine
        self.kernel = setup.kernel
        self.architecture = kernels.SOURCES[setup.kernel].architecture
        self.patience = PATIENCE.get(setup.kernel, 1)
        self.spoiled = False

    @staticmethod
    def boot(setup: Setup, engine: str, kept_in: Optional[Path] = None) -> "Guest":
        guest = Guest(machine.boot(setup, payload.agent(setup.kernel), kept_in), setup, engine)
        try:
            guest.check((images.SCRIPTS / "boot.sh").read_text())
            guest.install_build()
            guest.kernel_log()
        except BaseException:
            guest.machine.stop()
            raise
        return guest

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *error: object) -> None:
        self.machine.stop()

    def install_build(self) -> None:
        self.check(f"[ ! -d /sys/module/sysdrill ] || rmmod sysdrill; rm -rf /{payload.HOME}\n"
                   "tar -x -m --no-same-owner --keep-directory-symlink -C /", stdin=payload.pack(self.kernel))

    def run(self, script: str, timeout: float = 120, stdin: Union[bytes, str] = b"") -> Result:
        """Runs bash text as root in /tmp. What it leaves in the background goes on."""
        timeout *= self.patience
        text = f"{ENVIRONMENT} SYSDRILL_ENGINE={self.engine}; cd /tmp; {script}\n"
        channel = self.machine.channel
        try:
            request = channel.send(Operation.RUN, text, stdin.encode() if isinstance(stdin, str) else stdin, timeout)
            try:
                return Result(*channel.reply_to(request, timeout))
            except Silence:
                channel.send(Operation.PING, "", b"", 30)
                outcome = str(Result(*channel.reply_to(request, 30)))
        except Silence:
            outcome = f"The guest is dead. Its console:\n{self.machine.last_words()}"
        self.spoiled = True
        raise GuestError(f"no end within {timeout:g} s to:\n{script[:2000]}\n{outcome}")

    def check(self, script: str, timeout: float = 120, stdin: Union[bytes, str] = b"") -> str:
        """Like run, but the script must succeed, and its output is the result."""
        result = self.run(script, timeout, stdin)
        if result.status != 0:
            raise AssertionError(f"failed in the guest:\n{script[:2000]}\n{result}")
        return result.stdout

    def read(self, path: str) -> bytes:
        reply = self.ask(Operation.GET, os.path.join("/tmp", path))
        if reply.status != 0:
            raise OSError(reply.status, os.strerror(reply.status), f"{path} in the guest")
        return reply.first

    def fetch(self, path: str, local: Union[Path, str, None] = None) -> Path:
        """Brings a file out, by default to a place that lasts as long as the guest."""
        target = Path(local or self.machine.folder / "fetched" / os.path.join("/tmp", path).lstrip("/"))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(self.read(path))
        return target

    def write(self, path: str, content: Union[bytes, str], mode: int = 0o644) -> None:
        self.check(f"install -D -m {mode:o} /dev/stdin {shlex.quote(path)}", stdin=content)

    def put(self, local: Union[Path, str], path: str) -> None:
        self.write(path, Path(local).read_bytes(), Path(local).stat().st_mode & 0o777)

    def start_systemd(self) -> None:
        """Makes it process 1, in the `services` image. The class must have `spoils_guest`."""
        self.check(": > /etc/fstab; rm -f /etc/machine-id; systemd-machine-id-setup")
        self.ask(Operation.START_SYSTEMD)
        self.check("until systemctl -q is-active basic.target 2> /dev/null; do sleep 0.5; done", timeout=600)

    def end_processes(self) -> None:
        self.run("kill -KILL -1; while kill -0 $(pgrep -P 1 | grep -vx $$); do sleep 0.05; done")

    def tidy(self) -> None:
        self.end_processes()
        self.run("rm -rf /tmp/* /dev/shm/*")

    def kernel_log(self) -> str:
        """The messages since the last call."""
        records = self.ask(Operation.KERNEL_LOG).first.decode(errors="replace")
        return "".join(f"{message}\n" for message in re.findall(r"^\d+,[^;]*;(.*)", records, re.MULTILINE))

    def kernel_warnings(self) -> str:
        """The same, if they tell of trouble."""
        log = self.kernel_log()
        if not KERNEL_TROUBLE.search(log):
            return ""
        self.spoiled = True
        return log

    def ask(self, operation: Operation, text: str = "") -> Reply:
        try:
            return self.machine.channel.ask(operation, text)
        except Silence:
            self.spoiled = True
            raise GuestError(f"the guest is dead. Its console:\n{self.machine.last_words()}") from None
