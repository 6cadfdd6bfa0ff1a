"""Shell functions for guest tests that run captures in the background."""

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
