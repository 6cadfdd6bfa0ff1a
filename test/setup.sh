#!/bin/sh
# setup.sh GROUP...
# Installs those packages of each group that this Debian or Ubuntu machine lacks.
set -eu

# A name that ends in ? is one that some releases fold into another package.
packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev pkg-config python3 clang llvm libbpf-dev zlib1g-dev libzstd-dev libcjson-dev
        echo libpcre2-dev libyaml-dev libluajit-5.1-dev lua-dkjson libisal-dev
        echo libdw-dev libnghttp2-dev libncurses-dev libmicrohttpd-dev
        ;;
    guest)
        echo qemu-system-x86 mmdebstrap debian-archive-keyring gpg e2fsprogs kmod patchelf xz-utils gcc-multilib
        echo dwarves
        ;;
    test) echo libcmocka-dev netbase 'libclang-rt-dev?' sysdig tshark tmux zstd lua-cjson zsh groff-base abigail-tools liburing-dev ;;
    lint) echo clang-format clang-tidy lua-check shellcheck mypy sparse libcmocka-dev ;;
    deb) echo build-essential debhelper dh-dkms ;;
    windows) echo gcc-mingw-w64-x86-64 dpkg-dev ;;
    bench) echo sysdig strace time 'linux-perf?' ;;
    test-all)
        echo qemu-system-arm binutils-aarch64-linux-gnu lld bc bison flex libelf-dev libssl-dev lz4 openssl lintian
        echo wine 'wine64?'
        ;;
    *) echo "setup.sh: no group of packages is named $1" >&2 && exit 2 ;;
    esac
}

installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1:$(dpkg --print-architecture)" 2>/dev/null)" = installed ] ||
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

apt_get() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3 "$@"
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

set -f
wanted=
for group; do
    wanted="$wanted $(packages_of "$group")"
done

if ! command -v apt-get >/dev/null; then
    # shellcheck disable=SC2086 # one line of words
    echo "setup.sh: this is not Debian or Ubuntu, so see to it yourself that these are installed:" $wanted >&2
    exit 0
fi

missing='' if_offered=''
for package in $wanted; do
    installed "${package%\?}" && continue
    case $package in
    *\?) if_offered="$if_offered ${package%\?}" ;;
    *) missing="$missing $package" ;;
    esac
done
[ -n "$missing$if_offered" ] || exit 0

if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "setup.sh: there is no sudo here. As root, run: apt-get install$missing$if_offered" >&2
    exit 1
fi
[ -z "$missing" ] || apt_get update || echo "setup.sh: some package lists could not be updated" >&2
for package in $if_offered; do
    if apt-cache show "$package" 2>/dev/null | grep -q '^Package:'; then missing="$missing $package"; fi
done
[ -n "$missing" ] || exit 0
echo "  installing$missing"
# shellcheck disable=SC2086 # a list of names
apt_get install -y --no-install-recommends $missing >/dev/null
