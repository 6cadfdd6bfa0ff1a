#!/bin/sh
# enter-toolchain.sh ROOT UID:GID CHECKOUT CACHE COMMAND...
# Runs a command in a toolchain's root, where two folders of the host keep their paths.
# Run it in a mount namespace of its own, so that the mounts end with it.
set -eu
root=$1 user=$2
for folder in "$3" "$4" /proc /dev; do
    mkdir -p "$root$folder"
    mount --bind "$folder" "$root$folder"
done
shift 4
exec chroot --userspec="$user" "$root" env -i PATH=/usr/bin:/usr/sbin "$@"
