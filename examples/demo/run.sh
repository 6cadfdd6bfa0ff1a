#!/bin/sh
# run.sh BUILD [guest]
# Traces the demo's server and client: on the running kernel if a driver loads there, and otherwise in a guest.
set -eu
build=$1
capture=$build/demo.scap
trace="-c topprocs_net -w"
programs="$build/demo/demo-server $build/demo/demo-client"

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

engine_works() {
    as_root "$build/sysdrill" --engine "$1" -q --run true
}

module_builds() {
    [ -d "/lib/modules/$(uname -r)/build" ] && make driver BUILD="$build" >/dev/null
}

trace_here() {
    echo "\$ sysdrill --engine $1 $trace $capture --run $programs"
    # shellcheck disable=SC2086 # lists of words
    as_root "$build/sysdrill" --engine "$1" $trace "$capture" --run $programs
    as_root chown "$(id -u):$(id -g)" "$capture"
}

trace_in_guest() {
    echo "Tracing in a throwaway virtual machine. The first time, it takes a few minutes to make."
    test/setup.sh guest
    command="sysdrill $trace demo.scap --run ./demo-server ./demo-client"
    SYSDRILL_BUILD=$build test/vm.py --put "$build/demo/demo-server" --put "$build/demo/demo-client" \
        --fetch "demo.scap:$capture" "echo '\$ $command'; $command"
}

# eBPF comes first, because it leaves nothing loaded.
if [ "${2:-}" = guest ]; then
    trace_in_guest
elif engine_works bpf; then
    trace_here bpf
elif engine_works kmod || { module_builds && engine_works kmod; }; then
    trace_here kmod
else
    trace_in_guest
fi

cat <<END

The capture is $capture. Try:
  $build/sysdrill -r $capture | less
  $build/sysdrill -r $capture -c topconns
  $build/sysdrill -r $capture -c topfiles_bytes
  $build/sysdrill -r $capture proc.name=demo-server and evt.type=accept
END
