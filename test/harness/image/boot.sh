#!/bin/bash
# The first command in a guest: the mounts and the loopback network of an ordinary system.
set -eu
mount -t proc proc /proc
mkdir -p /dev/pts /dev/shm /dev/mqueue /kernel /lib/modules /run/lock
cat > /etc/fstab <<END
sysfs /sys sysfs
cgroup2 /sys/fs/cgroup cgroup2
tracefs /sys/kernel/tracing tracefs
devpts /dev/pts devpts ptmxmode=666
shm /dev/shm tmpfs size=75%
mqueue /dev/mqueue mqueue
/dev/vdb /kernel ext4 noatime
/kernel/lib/modules /lib/modules none bind
END
mount -a
ln -sf /proc/self/fd /dev/fd
ln -sf /proc/self/fd/0 /dev/stdin
ln -sf /proc/self/fd/1 /dev/stdout
ln -sf /proc/self/fd/2 /dev/stderr
shopt -s nullglob
ln -s -t /usr/src /kernel/usr/src/*
for kbuild in /kernel/usr/lib/linux-kbuild-*; do ln -s -t /usr/lib "$kbuild"; done
ln -s /opt/sysdrill/build/sysdrill /usr/local/bin/
echo guest > /proc/sys/kernel/hostname
printf '127.0.0.1 localhost guest\n::1 localhost\n' > /etc/hosts
: > /etc/resolv.conf
ip link set lo up
