#!/bin/sh
# SPDX-License-Identifier: MIT OR GPL-2.0-only
# Usage: detect.sh features.c COMPILER FLAGS... > features.h
set -eu
tests=$1
shift

if ! "$@" -fsyntax-only -DSD_TRY_CONTROL "$tests" >&2; then
    echo "sysdrill: a compile test that must pass has failed; these kernel headers cannot be used" >&2
    exit 1
fi
sed -n 's/^#elif defined(SD_TRY_\([A-Z_]*\)).*/\1/p' "$tests" | while read -r name; do
    if "$@" -fsyntax-only -Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
        "-DSD_TRY_$name" "$tests" 2>/dev/null; then
        echo "#define SD_HAS_$name"
    fi
done
