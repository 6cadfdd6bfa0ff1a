"""Packages and root file systems from the Debian archive, whatever distribution the host runs."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Sequence

from . import cache

RELEASE = "bookworm"
OLD_RELEASE = "bullseye"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
QUICK_INSTALL = ["--dpkgopt=force-unsafe-io", "--dpkgopt=path-exclude=/usr/share/locale/*"]


def mmdebstrap(options: Sequence[str], suite: str, target: Path) -> list[cache.Word]:
    mirror = os.environ.get("SYSDRILL_MIRROR")
    return ["mmdebstrap", f"--keyring={KEYRING}", '--aptopt=Acquire::Retries "3"', *options, suite, target,
            *([mirror] if mirror else [])]


def install_root(target: Path, suite: str, packages: Sequence[str], options: Sequence[str] = ()) -> None:
    choice = ["--variant=apt", "--include=" + ",".join(packages), *QUICK_INSTALL, *options]
    cache.run(cache.as_root(mmdebstrap(choice, suite, target)))


class Archive:
    """An apt of our own, with today's package lists, that leaves the host's alone."""

    def __init__(self, suite: str = RELEASE, architecture: str = "amd64") -> None:
        self.root = Path(tempfile.mkdtemp(dir=cache.folder(), prefix="apt-"))
        self.options = ["-o", f"Dir={self.root}", "-o", f"Dir::State::status={self.root}/var/lib/dpkg/status",
                        "-o", f"APT::Architecture={architecture}", "-o", f"APT::Architectures={architecture}",
                        "-o", f"Dir::Etc::trusted={KEYRING}", "-o", "APT::Sandbox::User=root",
                        "-o", "Acquire::Retries=3"]
        lists_only = ["--variant=extract", "--mode=root" if os.geteuid() == 0 else "--mode=chrootless",
                      "--skip=cleanup/apt", f"--architectures={architecture}"]
        try:
            cache.run(mmdebstrap(lists_only, suite, self.root))
        except cache.SetupError:
            shutil.rmtree(self.root)
            raise

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self.root)

    def with_dependencies(self, package: str, pattern: str) -> list[str]:
        """The package and, to any depth, those of its dependencies whose names match."""
        found = [package]
        for name in found:
            listing = cache.run(["apt-cache", *self.options, "depends", "--important", name])
            found += [needed for needed in re.findall(r"Depends: (\S+)", listing)
                      if re.match(pattern, needed) and needed not in found]
        return found

    def unpack(self, packages: Sequence[str], target: Path) -> None:
        downloads = Path(tempfile.mkdtemp(dir=self.root))
        cache.run(["apt-get", *self.options, "download", *packages], cwd=downloads)
        for package in sorted(downloads.glob("*.deb")):
            cache.run(["dpkg-deb", "-x", package, target])
