# A starter set: sysdrill --rules starter.yaml
#
# Fit it to a machine from a second file, so that an upgrade keeps the changes:
#
#   - list: etc_writers
#     items: [puppet]
#     override: {items: append}
#
# Linux keeps 15 bytes of a process's name, so longer names are cut short here.

- list: binary_directories
  items: [/bin, /sbin, /usr/bin, /usr/sbin, /usr/local/bin, /usr/local/sbin]

- list: package_databases
  items: [/var/lib/dpkg, /var/lib/rpm, /usr/lib/sysimage/rpm, /lib/apk/db, /var/lib/pacman]

- list: package_managers
  items: [apk, apt, apt-get, aptitude, dnf, dnf5, dpkg, dpkg-deb, dpkg-divert, dpkg-trigger, microdnf, packagekitd,
          pacman, rpm, snapd, unattended-upgr, update-alternat, yum, zypper]

- list: shells
  items: [ash, bash, csh, dash, fish, ksh, mksh, sh, tcsh, zsh]

- list: web_servers
  items: [apache2, caddy, haproxy, httpd, lighttpd, nginx, php-fpm, varnishd]

- list: databases
  items: [mariadbd, memcached, mongod, mysqld, postgres, redis-server, valkey-server]

- list: container_runtimes
  items: [conmon, containerd, containerd-shim, crio, crun, dockerd, lxc-attach, lxc-start, netavark, podman, runc,
          "runc:[0:PARENT]", "runc:[1:CHILD]", "runc:[2:INIT]"]

- list: login_programs
  items: [atd, cron, crond, doas, login, pkexec, polkit-agent-he, runuser, sshd, sshd-auth, sshd-session, su, sudo,
          systemd, systemd-executo, systemd-logind, systemd-userwor, unix_chkpwd, '"(systemd)"']

- list: user_management_programs
  items: [addgroup, adduser, chage, chfn, chgpasswd, chpasswd, chsh, delgroup, deluser, gpasswd, groupadd, groupdel,
          groupmod, newusers, passwd, useradd, userdel, usermod, vigr, vipw]

- list: etc_writers
  items: [NetworkManager, dhclient, dhclient-script, ldconfig, resolvconf, systemd, systemd-resolve, systemd-sysuser,
          user_management_programs]

- list: sensitive_files
  items: [/etc/shadow, /etc/shadow-, /etc/gshadow, /etc/gshadow-, /etc/sudoers, /etc/sudoers.d, /etc/security/opasswd]

- list: sensitive_file_readers
  items: [accounts-daemon, systemd-sysuser, visudo, login_programs, user_management_programs]

- list: ssh_programs
  items: [scp, sftp, ssh, ssh-add, ssh-agent, ssh-keygen, ssh-keysign, sshd, sshd-auth, sshd-session]

- list: service_accounts
  items: [apache, bin, daemon, games, lp, mail, mysql, news, nginx, nobody, redis, sys, uucp, www-data]

- list: user_changers
  items: [login_programs, user_management_programs, web_servers, databases, container_runtimes, dbus-daemon, ping,
          setpriv, start-stop-daem]

- list: module_loaders
  items: [modprobe, systemd, systemd-modules, systemd-udevd, '"(udev-worker)"']

- list: log_keepers
  items: [logrotate, rsyslogd, savelog, syslog-ng, systemd-journal, systemd-tmpfile]

# None of these has any business on a network.
- list: offline_programs
  items: [arch, b2sum, base32, base64, basename, basenc, bzip2, cat, chcon, chgrp, chmod, chown, chroot, cksum, cmp,
          comm, cp, csplit, cut, date, dd, df, diff, dir, dircolors, dirname, dmesg, du, echo, env, expand, expr,
          factor, 'false', find, fmt, fold, free, grep, groups, gzip, head, hostid, id, install, join, kill, link, ln,
          logname, ls, md5sum, mkdir, mkfifo, mknod, mktemp, mv, nice, nl, nohup, nproc, numfmt, od, paste, pathchk,
          pgrep, pr, printenv, printf, ps, ptx, pwd, readlink, realpath, rm, rmdir, runcon, sed, seq, sha1sum,
          sha224sum, sha256sum, sha384sum, sha512sum, shred, shuf, sleep, sort, split, stat, stdbuf, stty, sum, sync,
          tac, tail, tee, test, timeout, touch, tr, 'true', truncate, tsort, tty, uname, unexpand, uniq, unlink, uptime,
          users, vdir, wc, whoami, xargs, xz, 'yes']

- macro: opened
  condition: evt.type in (open, openat, openat2, creat) and evt.failed=false

- macro: opened_to_write
  condition: opened and (evt.is_open_write=true or evt.type=creat)

- macro: opened_to_read
  condition: opened and evt.is_open_read=true and fd.typechar=f

- macro: program_started
  condition: evt.type in (execve, execveat) and evt.failed=false

- macro: in_container
  condition: container.id != host

# A package's scripts run as descendants of its manager.
- macro: by_package_manager
  condition: proc.name in (package_managers) or proc.aname in (package_managers)

- macro: by_container_runtime
  condition: proc.name in (container_runtimes) or proc.pname in (container_runtimes)

- rule: Write below a binary directory
  desc: Something other than a package manager opened a program file for writing.
  condition: opened_to_write and fd.name pmatch (binary_directories) and not by_package_manager
  output: File below a binary directory opened for writing | file=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: ERROR
  tags: [filesystem]

- rule: Binary directory changed
  desc: Something other than a package manager added, renamed or removed a name in a binary directory.
  condition: >
    evt.failed=false and not by_package_manager and (
      (evt.type in (mkdir, mkdirat, rmdir, unlink, unlinkat) and fs.path.name pmatch (binary_directories)) or
      (evt.type in (rename, renameat, renameat2) and
       (fs.path.source pmatch (binary_directories) or fs.path.target pmatch (binary_directories))))
  output: Binary directory changed | call=%evt.type %evt.args user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: ERROR
  tags: [filesystem]

- rule: Write below /etc
  desc: A program that does not keep configuration opened a file below /etc for writing.
  condition: >
    opened_to_write and fd.name startswith /etc/ and not proc.name in (etc_writers) and not by_package_manager
    and not by_container_runtime
  output: File below /etc opened for writing | file=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: ERROR
  tags: [filesystem]

- rule: Write to the package database
  desc: Something other than a package manager opened the record of installed packages for writing.
  condition: opened_to_write and fd.name pmatch (package_databases) and not by_package_manager
  output: Package database opened for writing | file=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: ERROR
  tags: [filesystem]

- rule: Sensitive file read
  desc: A program that does not check passwords or manage users opened password hashes or sudo's policy.
  condition: >
    opened_to_read and fd.name pmatch (sensitive_files) and not proc.name in (sensitive_file_readers)
    and not by_package_manager
  output: Sensitive file opened for reading | file=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: WARNING
  tags: [filesystem, credentials]

- rule: Private SSH key read
  desc: A program that is no part of SSH opened a user's or the host's private key.
  condition: >
    opened_to_read and fd.name glob anyof ("*/.ssh/id_*", "/etc/ssh/ssh_host_*_key") and not fd.name endswith .pub
    and not proc.name in (ssh_programs)
  output: Private SSH key opened for reading | file=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: WARNING
  tags: [filesystem, credentials]

- rule: File created in /dev
  desc: An ordinary file was created among the devices, where rootkits like to hide.
  condition: >
    opened and evt.is_open_create=true and fd.name startswith /dev/
    and not fd.name pmatch (/dev/shm, /dev/mqueue, /dev/hugepages) and not by_container_runtime
    and not proc.name in (systemd, systemd-udevd, systemd-tmpfile)
  output: File created below /dev | file=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: ERROR
  tags: [filesystem]

- rule: Log file removed
  desc: Something other than a logger or its rotation deleted a file below /var/log.
  condition: >
    evt.type in (unlink, unlinkat) and evt.failed=false and fs.path.name startswith /var/log/
    and not proc.name in (log_keepers) and not proc.aname in (log_keepers) and not by_package_manager
  output: Log file removed | file=%fs.path.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: WARNING
  tags: [filesystem]

- rule: Set-user-ID bit set
  desc: A file was made to run with its owner's rights.
  condition: >
    evt.type in (chmod, fchmod, fchmodat) and evt.failed=false and evt.arg.mode contains S_ISUID
    and not by_package_manager and not by_container_runtime
  output: Set-user-ID bit set | file=%fs.path.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: NOTICE
  tags: [filesystem, users]

- rule: Shell started by a web server
  desc: A web server started a shell, as it does when a request injects a command.
  condition: program_started and proc.name in (shells) and proc.pname in (web_servers)
  output: Shell started by a web server | command=%proc.cmdline parent=%proc.pname user=%user.name container=%container.id
  priority: WARNING
  tags: [process, shell]

- rule: Program started by a database
  desc: A database server started a program other than itself.
  condition: program_started and proc.pname in (databases) and proc.name != val(proc.pname)
  output: Program started by a database | command=%proc.cmdline parent=%proc.pname user=%user.name container=%container.id
  priority: NOTICE
  tags: [process, shell]

- rule: Shell run by a service account
  desc: An account that nobody logs in to started a shell, and not from a scheduled job.
  condition: >
    program_started and proc.name in (shells) and user.name in (service_accounts)
    and not proc.aname in (cron, crond, anacron) and not by_package_manager
  output: Shell run by a service account | user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: WARNING
  tags: [process, shell, users]

- rule: Shell in a container
  desc: A shell started in a container, and not as a health check or from another shell.
  condition: >
    program_started and in_container and proc.name in (shells) and not proc.pname in (shells)
    and not proc.is_container_healthcheck=true and not proc.is_container_liveness_probe=true
    and not proc.is_container_readiness_probe=true
  output: Shell started in a container | container=%container.id name=%container.name image=%container.image user=%user.name command=%proc.cmdline parent=%proc.pname terminal=%proc.tty
  priority: NOTICE
  tags: [container, process, shell]

- rule: Unexpected setuid
  desc: A program that is not known to switch users tried to change its real user id.
  condition: >
    (evt.type=setuid or (evt.type in (setreuid, setresuid) and evt.rawarg.ruid != 4294967295))
    and not proc.name in (user_changers) and not by_package_manager
  output: Unexpected change of user | call=%evt.type result=%evt.res user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: NOTICE
  tags: [process, users]

- rule: Namespace entered
  desc: Something other than a container runtime or the service manager tried to join another namespace.
  condition: evt.type=setns and not by_container_runtime and not proc.name in (systemd, systemd-executo, ip)
  output: Namespace entered | namespace=%fd.name result=%evt.res user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: NOTICE
  tags: [container, process]

- rule: User management command
  desc: A command that changes users, groups or passwords was run, and not by a package's script.
  condition: >
    program_started and proc.name in (user_management_programs) and not proc.pname in (user_management_programs)
    and not by_package_manager
  output: User management command run | command=%proc.cmdline user=%user.name parent=%proc.pname container=%container.id
  priority: NOTICE
  tags: [process, users]

- rule: Kernel module loaded by hand
  desc: A program tried to load a kernel module, and it is not one that loads them from the system's own folder.
  condition: evt.type in (init_module, finit_module) and not proc.name in (module_loaders)
  output: Kernel module loaded by hand | result=%evt.res user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: WARNING
  tags: [kernel]

- rule: Network traffic from a system binary
  desc: >
    A basic command such as ls or sleep connected, listened or sent a datagram, which suggests that it has been
    replaced. Look-ups of names in DNS and LDAP are left out.
  condition: >
    evt.type in (connect, listen, accept, accept4, sendto, sendmsg) and proc.name in (offline_programs)
    and fd.sockfamily=ip and (evt.type not in (sendto, sendmsg) or fd.name_changed=true)
    and not fd.sport in (53, 389, 636)
  output: Network traffic from a system binary | call=%evt.type connection=%fd.name user=%user.name command=%proc.cmdline parent=%proc.pname container=%container.id
  priority: NOTICE
  tags: [network]
