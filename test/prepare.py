#!/usr/bin/env python3
"""Makes, ahead of their first use, the things that guests need; or says where a kernel's headers are."""

import argparse
import sys

from harness import cache, images, kernels, payload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["image", "module", "headers"])
    parser.add_argument("kernel", nargs="?", default="6.1", choices=kernels.SOURCES)
    arguments = parser.parse_args()
    if arguments.what == "image":
        images.root_disk(architecture=kernels.SOURCES[arguments.kernel].architecture)
    elif arguments.what == "module":
        payload.build_module(arguments.kernel)
    else:
        print(kernels.get(arguments.kernel).headers)


if __name__ == "__main__":
    try:
        main()
    except cache.SetupError as error:
        sys.exit(f"prepare.py: {error}")
