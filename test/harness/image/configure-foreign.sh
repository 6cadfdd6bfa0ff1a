#!/bin/sh
# configure-foreign.sh ROOT
# Does what the tests need of the install scripts, in a root whose packages were only unpacked.
set -eu
cd "$1"
for folder in bin sbin lib; do
    [ -L $folder ] && continue
    cp -a --link --remove-destination $folder usr/
    rm -r $folder
    ln -s usr/$folder $folder
done
cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
cp usr/share/libc-bin/nsswitch.conf etc/
echo 'mysql:x:100:100::/nonexistent:/bin/false' >> etc/passwd
echo 'mysql:x:100:' >> etc/group
ln -sf mawk usr/bin/awk
ln -sf nc.openbsd usr/bin/nc
ln -sf which.debianutils usr/bin/which
ln -sfn ../run var/run
mkdir -p mnt opt srv media usr/local/bin usr/local/sbin var/lib/nginx var/log/nginx
mkdir -p var/www/html
ln -s ../sites-available/default etc/nginx/sites-enabled/
cp usr/share/nginx/html/index.html var/www/html/
install -m 640 /dev/null etc/shadow
sed -i 's/:\*:/:x:/' etc/passwd etc/group
