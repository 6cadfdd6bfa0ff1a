#!/usr/bin/env python3
"""Packs a program and the libraries that it loads as an OCI image archive. The same files give the same bytes."""

import argparse
import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import Mapping

MEDIA_TYPE = "application/vnd.oci.image."
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
# The loader has no cache in the image, and the folders that it searches by itself differ among distributions.
LIBRARY_FOLDER = "/usr/lib"

Files = dict[str, bytes]


def is_program(content: bytes) -> bool:
    return content.startswith((b"\x7fELF", b"#!"))


def tar_of(files: Mapping[str, bytes]) -> bytes:
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents} - {"/", "."}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in sorted({*folders, *files}):
            member, content = tarfile.TarInfo(name.lstrip("/")), files.get(name, b"")
            member.type = tarfile.DIRTYPE if name in folders else tarfile.REGTYPE
            member.mode = 0o755 if name in folders or is_program(content) else 0o644
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def stripped(program: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["strip", "-o", f"{folder}/program", program], check=True)
        return Path(folder, "program").read_bytes()


def libraries_of(program: str) -> Files:
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout  # it fails on a static program
    if missing := re.findall(r"(\S+) => not found", listing):
        sys.exit(f"oci.py: {program} needs {', '.join(missing)}: install that, and build it again")
    # The loader keeps its whole path, which the program names.
    return {name if name.startswith("/") else f"{LIBRARY_FOLDER}/{name}": Path(path or name).read_bytes()
            for name, path in re.findall(r"^\t(?=.*/)(\S+)(?: => (\S+))? \(0x", listing, re.MULTILINE)}


def copies_of(source: Path, target: str) -> Files:
    if not source.is_dir():
        return {target: source.read_bytes()}
    return {f"{target}/{path.relative_to(source)}": path.read_bytes() for path in source.rglob("*") if path.is_file()}


def digest_of(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def json_of(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


def image_of(files: Files, name: str, settings: Mapping[str, object]) -> bytes:
    blobs: Files = {}

    def add_blob(kind: str, content: bytes) -> dict[str, object]:
        blobs["blobs/" + digest_of(content).replace(":", "/")] = content
        return {"mediaType": MEDIA_TYPE + kind, "digest": digest_of(content), "size": len(content)}

    tree = tar_of(files)
    layer = add_blob("layer.v1.tar+gzip", gzip.compress(tree, compresslevel=6, mtime=0))
    config = add_blob("config.v1+json", json_of({
        "architecture": ARCHITECTURES.get(platform.machine(), platform.machine()), "os": "linux", "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [digest_of(tree)]}}))
    layer_path, config_path = blobs
    manifest = add_blob("manifest.v1+json", json_of({
        "schemaVersion": 2, "mediaType": MEDIA_TYPE + "manifest.v1+json", "config": config, "layers": [layer]}))
    manifest["annotations"] = {"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name}
    return tar_of({
        **blobs, "oci-layout": json_of({"imageLayoutVersion": "1.0.0"}),
        "index.json": json_of({"schemaVersion": 2, "manifests": [manifest]}),
        # `docker load` reads only this.
        "manifest.json": json_of([{"Config": config_path, "RepoTags": [name], "Layers": [layer_path]}])})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("name", metavar="REPOSITORY:TAG")
    parser.add_argument("program", metavar="SOURCE:TARGET", help="the entry point")
    parser.add_argument("--add", nargs="+", default=[], metavar="SOURCE:TARGET", help="other files and folders")
    parser.add_argument("--version", default="", help="for the image's label")
    arguments = parser.parse_args()
    if not re.fullmatch(r"[a-z0-9][a-z0-9._:/-]*:\w[\w.-]*", arguments.name, re.ASCII):
        parser.error(f"'{arguments.name}' cannot name an image: write it as in localhost/sysdrill:latest")

    program, entry_point = arguments.program.rsplit(":", 1)
    files = {entry_point: stripped(program), **libraries_of(program)}
    for source, target in (pair.rsplit(":", 1) for pair in arguments.add):
        files.update(copies_of(Path(source), target))
    unfinished = arguments.archive.with_suffix(".new")
    unfinished.write_bytes(image_of(files, arguments.name, {
        "Entrypoint": [entry_point],
        "Env": [f"PATH={PurePosixPath(entry_point).parent}", f"LD_LIBRARY_PATH={LIBRARY_FOLDER}"],
        "Labels": {"org.opencontainers.image.version": arguments.version}}))
    unfinished.replace(arguments.archive)


if __name__ == "__main__":
    main()
