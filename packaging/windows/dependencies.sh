#!/bin/sh
# dependencies.sh FOLDER
# Builds the libraries that sysdrill needs for 64-bit Windows, from this distribution's source packages.
# FOLDER gets include/, lib/ and lib/pkgconfig/, and in licenses/ the terms of each.
set -eu

CROSS=x86_64-w64-mingw32-
mkdir -p "$1"
prefix=$(cd "$1" && pwd)
work=$prefix/source
unset MAKEFLAGS MAKELEVEL MFLAGS

# An apt of our own, so that the machine's list of sources stays as it is.
private() {
    program=$1 && shift
    "$program" -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

list_sources() {
    # shellcheck disable=SC1091 # the machine's own file
    distribution=$(. /etc/os-release && echo "$ID")
    keyring=/usr/share/keyrings/$distribution-archive-keyring.gpg
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format '$(ORIGIN) $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
        sed -nE "s#^(Debian|Ubuntu) #deb-src [signed-by=$keyring] #p" | uniq >"$work/sources.list"
    [ -s "$work/sources.list" ] || { echo "apt knows no Debian or Ubuntu source: run apt-get update" >&2 && exit 1; }
    private apt-get update
}

# Leaves the shell in the package's source.
enter() {
    echo "  WIN $1"
    mkdir "$work/$1" && cd "$work/$1"
    # A mirror may list an update whose files it lacks.
    for version in $(private apt-cache showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -urV); do
        private apt-get source --only-source "$1=$version" >/dev/null && break
        echo "The source of $1 $version cannot be fetched; trying the version before it" >&2
    done
    cd ./*/ || { echo "This mirror has no source of $1: point apt at one that has" >&2 && exit 1; }
    cp debian/copyright "$prefix/licenses/$1.txt"
}

# describe PACKAGE LIBRARY [CFLAGS]
describe() {
    printf 'Name: %s\nDescription: %s\nVersion: 0\nCflags: -I%s/include %s\nLibs: -L%s/lib -l%s\n' \
        "$1" "$1" "$prefix" "${3-}" "$prefix" "$2" >"$prefix/lib/pkgconfig/$1.pc"
}

# archive LIBRARY FLAG_OR_SOURCE...
archive() {
    library=$1 && shift
    "${CROSS}gcc" -O2 -w -c "$@"
    "${CROSS}ar" rcs "$prefix/lib/lib$library.a" ./*.o
}

rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/cache" "$prefix/include/cjson" "$prefix/lib/pkgconfig" "$prefix/licenses"
list_sources

enter zlib
archive z adler32.c crc32.c deflate.c gz*.c inf*.c trees.c zutil.c
cp zlib.h zconf.h "$prefix/include"
describe zlib z

enter libzstd
archive zstd -DZSTD_DISABLE_ASM lib/common/*.c lib/compress/*.c lib/decompress/*.c
cp lib/zstd.h lib/zstd_errors.h "$prefix/include"
describe libzstd zstd

enter cjson
archive cjson -DCJSON_HIDE_SYMBOLS cJSON.c
cp cJSON.h "$prefix/include/cjson"
describe libcjson cjson "-I$prefix/include/cjson -DCJSON_HIDE_SYMBOLS"

enter libyaml
archive yaml -DYAML_DECLARE_STATIC -DYAML_VERSION_STRING='"0"' -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 \
    -DYAML_VERSION_PATCH=0 -Iinclude src/*.c
cp include/yaml.h "$prefix/include"
describe yaml-0.1 yaml -DYAML_DECLARE_STATIC

enter pcre2
cp src/config.h.generic src/config.h
cp src/pcre2.h.generic src/pcre2.h
cp src/pcre2_chartables.c.dist src/pcre2_chartables.c
# These are programs, or parts that other files include.
rm -f src/pcre2_dftables.c src/pcre2_fuzzsupport.c src/pcre2_jit_test.c
# shellcheck disable=SC2046 # a list of names
archive pcre2-8 -DHAVE_CONFIG_H -DHAVE_MEMMOVE -DSUPPORT_UNICODE -DPCRE2_STATIC -DPCRE2_CODE_UNIT_WIDTH=8 \
    $(printf '%s\n' src/pcre2_*.c | grep -vE 'jit_m|printint|ucptables|chkdint_inc')
cp src/pcre2.h "$prefix/include"
describe libpcre2-8 pcre2-8 -DPCRE2_STATIC

enter luajit
make -s -C src HOST_CC=gcc CROSS=$CROSS TARGET_SYS=Windows BUILDMODE=static libluajit.a >/dev/null 2>&1 ||
    make -C src HOST_CC=gcc CROSS=$CROSS TARGET_SYS=Windows BUILDMODE=static libluajit.a
cp src/libluajit.a "$prefix/lib"
cp src/lua.h src/lualib.h src/lauxlib.h src/luaconf.h src/luajit.h "$prefix/include"
describe luajit luajit

# Plain Lua, so the installed copy will do.
cp /usr/share/lua/5.1/dkjson.lua "$prefix/lib"
cp /usr/share/doc/lua-dkjson/copyright "$prefix/licenses/dkjson.txt"
cp /usr/share/doc/mingw-w64-common/copyright "$prefix/licenses/mingw-w64.txt"

rm -rf "$work"
