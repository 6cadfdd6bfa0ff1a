"""For guest tests that run captures in the background, and compare them."""

import re
from collections import defaultdict

# For measuring growth. With huge pages, resident memory leaps by up to 2 MiB when the kernel chooses, and hides a leak.
SMALL_PAGES = "transparent_hugepage=never"

# `capture NAME ARGUMENTS...` starts one, `ready NAME...` waits until they miss nothing, `finish NAME...` ends them.
CAPTURING = """
set -e
capture() {
    local name=$1
    shift
    : > $name.err
    sysdrill --log-level info -v "$@" > $name.out 2>> $name.err &
    echo $! > $name.pid
}
ready() {
    for name; do
        until grep -q 'capturing with' $name.err; do
            kill -0 $(< $name.pid) || { cat $name.err >&2; return 1; }
            sleep 0.1
        done
    done
}
ended() { for name; do wait $(< $name.pid) || { cat $name.err >&2; return 1; }; done; }
finish() { for name; do kill -INT $(< $name.pid); done; ended "$@"; }
"""


def lines_by_thread(text):
    """Sorts lines that start with a tid, less what simultaneous captures need not agree on.

    Each capture takes its own time stamps. So of a latency only its presence can be compared, and another thread's
    name not at all: that thread may exec between one capture's stamp and the next's.
    """
    threads = defaultdict(list)
    for line in text.splitlines():
        tid, rest = line.split(" ", 1)
        rest = re.sub(rf"\b(res|[a-z]*[pt]g?id)=(?!{tid}\()(\d+)\([^<)]*\)", r"\1=\2", rest)
        threads[tid].append(re.sub(r"latency=[1-9]\d*", "latency=some", rest))
    return threads
