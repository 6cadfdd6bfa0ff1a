#!/bin/sh
# mypy.sh CACHE FILE...
# Checks each folder's files apart from the others', since scripts in two folders may share a name.
set -eu
cache=$1
shift
status=0
for folder in $(for file; do dirname "$file"; done | sort -u); do
    files=$(for file; do [ "$(dirname "$file")" != "$folder" ] || echo "$file"; done)
    # The helpers of tests are tests too, and need no annotations.
    case $folder in
    test/guest* | test/cli* | test/differential*) rigour=--no-strict-optional ;;
    *) rigour=--strict ;;
    esac
    # shellcheck disable=SC2086 # a list of names
    MYPYPATH="test" mypy $rigour --no-error-summary --cache-dir "$cache/$rigour" $files || status=1
done
exit $status
