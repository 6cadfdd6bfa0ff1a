/* Calls on files by name; see calls.h. Also built for 32-bit x86. */
#include <linux/openat2.h>
#include <sys/inotify.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "calls.h"

#define CWD "-100(AT_FDCWD)"

static char buffer[1024];
static struct stat file;

static void opening(void)
{
    unsigned device = (unsigned)file.st_dev;
    CALL(openat, JUNK(AT_FDCWD), "file", JUNK(O_RDONLY | O_CLOEXEC), 0777);
    SHOWS("openat dirfd=" CWD " name=file flags=4097(O_RDONLY|O_CLOEXEC) mode=0 < fd=3 dirfd=" CWD
          " name=file flags=4097(O_RDONLY|O_CLOEXEC) mode=0 dev=%X | ino=%lu kernel_path=" FOLDER "/file",
          device, (unsigned long)file.st_ino);
    close_result();
    CALL(openat, FOLDER_FD, "new", O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0640);
    SHOWS("openat dirfd=11 name=new flags=46(O_EXCL|O_APPEND|O_CREAT|O_WRONLY) mode=0640 < fd=3 dirfd=11 "
          "name=new flags=16430(O_EXCL|O_APPEND|O_CREAT|O_WRONLY*) mode=0640 dev=*");
    close_result();
    CALL(openat, CLOSED_FD, "x", O_RDWR | O_DIRECTORY | O_NOFOLLOW | 0x40000000);
    SHOWS(
        "openat dirfd=99 name=x flags=1027(O_DIRECTORY|O_RDWR) mode=0 other_flags=1073872896(O_NOFOLLOW*) "
        "< fd=-9(EBADF) dirfd=99 name=x flags=1027(O_DIRECTORY|O_RDWR) mode=0 dev=0 other_flags=1073872896*");
    CALL(openat, AT_FDCWD, BAD_POINTER, O_RDONLY);
    SHOWS("openat dirfd=" CWD " name=<NA> flags=1(O_RDONLY) mode=0 < fd=-14(EFAULT) dirfd=" CWD
          " name=<NA> flags=1(O_RDONLY) mode=0 dev=0");

    struct open_how how = {.flags = O_RDWR, .resolve = RESOLVE_BENEATH | RESOLVE_NO_XDEV};
    CALL(openat2, FOLDER_FD, "file", &how, sizeof how);
    SHOWS("openat2 dirfd=11 name=file flags=3(O_RDWR) mode=0 resolve=17(RESOLVE_BENEATH|RESOLVE_NO_XDEV) "
          "< fd=3 dirfd=11 name=file flags=3(O_RDWR) mode=0 resolve=17(RESOLVE_BENEATH|RESOLVE_NO_XDEV)");
    close_result();
    CALL(openat2, FOLDER_FD, "file", BAD_POINTER, sizeof how);
    SHOWS("openat2 dirfd=11 name=file flags=<NA> mode=<NA> resolve=<NA> "
          "< fd=-14(EFAULT) dirfd=11 name=file flags=<NA> mode=<NA> resolve=<NA>");
}

static void handles(void)
{
    uint32_t handle[34] = {128};
    int mount_id;
    CALL(name_to_handle_at, FOLDER_FD, "file", handle, &mount_id, AT_SYMLINK_FOLLOW);
    SHOWS("name_to_handle_at dirfd=11 path=file flags=1024(AT_SYMLINK_FOLLOW) < res=0");
    CALL(name_to_handle_at, FOLDER_FD, "none", handle, &mount_id, 0);
    SHOWS("name_to_handle_at dirfd=11 path=none flags=0 < res=-2(ENOENT)");
    CALL(open_by_handle_at, FOLDER_FD, handle, O_RDONLY);
    SHOWS("open_by_handle_at < fd=3 mountfd=11 flags=1(O_RDONLY) path=" FOLDER "/file dev=%X ino=%lu",
          (unsigned)file.st_dev, (unsigned long)file.st_ino);
    close_result();
    CALL(open_by_handle_at, CLOSED_FD, handle, O_WRONLY);
    SHOWS("open_by_handle_at < fd=-9(EBADF) mountfd=99 flags=2(O_WRONLY) path=<NA> dev=0 ino=0");
}

/* The kernel pages the name in during the call, so only the exit can have it. */
static void name_not_in_memory(void)
{
    int fd = open("name", O_RDWR | O_CREAT, 0600);
    REQUIRE(write(fd, "file", 5) == 5);
    for (int i = 0; i < 2; i++) {
        void *name = mmap(NULL, 5, PROT_READ, MAP_PRIVATE, fd, 0);
        if (i == 0) {
            CALL(openat, FOLDER_FD, name, O_RDONLY);
            SHOWS("openat dirfd=11 name=<NA> flags=1(O_RDONLY) mode=0 < fd=4 dirfd=11 name=file **");
            close_result();
        } else {
            CALL(faccessat, FOLDER_FD, name, R_OK);
            SHOWS("faccessat dirfd=11 path=<NA> mode=4(R_OK) < res=0 path=file");
        }
        munmap(name, 5);
    }
    close(fd);
}

static void looking(void)
{
#ifdef __i386__
#define STAT_AT(...) CALL(fstatat64, __VA_ARGS__)
#else
#define STAT_AT(...) CALL(newfstatat, __VA_ARGS__)
#endif
    STAT_AT(FILE_FD, "", buffer, AT_EMPTY_PATH);
    SHOWS("newfstatat < res=0 dirfd=10 path= flags=4096(AT_EMPTY_PATH)");
    STAT_AT(AT_FDCWD, "/none", buffer, AT_SYMLINK_NOFOLLOW);
    SHOWS("newfstatat < res=-2(ENOENT) dirfd=" CWD " path=/none flags=256(AT_SYMLINK_NOFOLLOW)");
    CALL(statx, FOLDER_FD, "file", AT_NO_AUTOMOUNT, 0x7ff, buffer);
    SHOWS("statx dirfd=11 path=file flags=2048(AT_NO_AUTOMOUNT) mask=7FF < res=0");
    CALL(statx, AT_FDCWD, "/none", 0, 1, buffer);
    SHOWS("statx dirfd=" CWD " path=/none flags=0 mask=1 < res=-2(ENOENT)");
    CALL(statfs, "/", buffer);
    SHOWS("statfs path=/ < res=0");
    CALL(statfs, "/none", buffer);
    SHOWS("statfs path=/none < res=-2(ENOENT)");
    CALL(faccessat, FOLDER_FD, "file", X_OK);
    SHOWS("faccessat dirfd=11 path=file mode=1(X_OK) < res=-13(EACCES)");
    CALL(faccessat2, FOLDER_FD, "file", R_OK | W_OK, AT_EACCESS);
    SHOWS("faccessat2 dirfd=11 path=file mode=6(R_OK|W_OK) flags=512(AT_EACCESS) < res=0");
    CALL(faccessat2, FOLDER_FD, "none", F_OK, 0);
    SHOWS("faccessat2 dirfd=11 path=none mode=0(F_OK) flags=0 < res=-2(ENOENT)");
}

static void naming(void)
{
    CALL(mkdirat, FOLDER_FD, "d", JUNK(0750));
    SHOWS("mkdirat < res=0 dirfd=11 path=d mode=1E8");
    CALL(mkdirat, FOLDER_FD, "d", 0);
    SHOWS("mkdirat < res=-17(EEXIST) dirfd=11 path=d mode=0");
    CALL(mknodat, FOLDER_FD, "null", S_IFCHR | 0400, makedev(1, 3));
    SHOWS("mknodat < res=0 dirfd=11 path=null mode=020400(S_IRUSR|S_IFCHR) dev=259");
    CALL(mknodat, FOLDER_FD, "null", S_IFIFO, 0);
    SHOWS("mknodat < res=-17(EEXIST) dirfd=11 path=null mode=010000(S_IFIFO) dev=0");
    CALL(symlinkat, "file", FOLDER_FD, "soft");
    SHOWS("symlinkat < res=0 target=file linkdirfd=11 linkpath=soft");
    CALL(symlinkat, "file", CLOSED_FD, "soft");
    SHOWS("symlinkat < res=-9(EBADF) target=file linkdirfd=99 linkpath=soft");
    memset(buffer, 'x', 16);
    CALL(readlinkat, FOLDER_FD, "soft", buffer, sizeof buffer);
    SHOWS("readlinkat dirfd=11 path=soft < res=4 target=file");
    CALL(readlinkat, FOLDER_FD, "file", buffer, sizeof buffer);
    SHOWS("readlinkat dirfd=11 path=file < res=-22(EINVAL) target=<NA>");
    CALL(linkat, FOLDER_FD, "soft", AT_FDCWD, "hard", AT_SYMLINK_FOLLOW);
    SHOWS("linkat < res=0 olddir=11 oldpath=soft newdir=" CWD " newpath=hard flags=1024(AT_SYMLINK_FOLLOW)");
    CALL(linkat, FOLDER_FD, "none", FOLDER_FD, "b", 0);
    SHOWS("linkat < res=-2(ENOENT) olddir=11 oldpath=none newdir=11 newpath=b flags=0");
    CALL(renameat, FOLDER_FD, "hard", AT_FDCWD, "a");
    SHOWS("renameat < res=0 olddirfd=11 oldpath=hard newdirfd=" CWD " newpath=a");
    CALL(renameat, FOLDER_FD, "none", FOLDER_FD, "a");
    SHOWS("renameat < res=-2(ENOENT) olddirfd=11 oldpath=none newdirfd=11 newpath=a");
    CALL(renameat2, FOLDER_FD, "a", FOLDER_FD, "new", RENAME_EXCHANGE);
    SHOWS("renameat2 < res=0 olddirfd=11 oldpath=a newdirfd=11 newpath=new flags=2(RENAME_EXCHANGE)");
    CALL(renameat2, FOLDER_FD, "a", FOLDER_FD, "d", RENAME_NOREPLACE);
    SHOWS(
        "renameat2 < res=-17(EEXIST) olddirfd=11 oldpath=a newdirfd=11 newpath=d flags=1(RENAME_NOREPLACE)");
    CALL(unlinkat, FOLDER_FD, "a", 0);
    SHOWS("unlinkat < res=0 dirfd=11 name=a flags=0");
    CALL(unlinkat, FOLDER_FD, "file", AT_REMOVEDIR);
    SHOWS("unlinkat < res=-20(ENOTDIR) dirfd=11 name=file flags=512(AT_REMOVEDIR)");
}

static void changing(void)
{
    CALL(fchmodat, FOLDER_FD, "file", 04600);
    SHOWS("fchmodat < res=0 dirfd=11 filename=file mode=04600(S_IWUSR|S_IRUSR|S_ISUID)");
    CALL(fchmodat, FOLDER_FD, "none", 01);
    SHOWS("fchmodat < res=-2(ENOENT) dirfd=11 filename=none mode=01(S_IXOTH)");
    CALL(fchmodat2, FOLDER_FD, "file", 0400, AT_SYMLINK_NOFOLLOW);
    SHOWS("fchmodat2 dirfd=11 filename=file mode=0400(S_IRUSR) flags=256(AT_SYMLINK_NOFOLLOW) < res=$");
    CALL(fchmodat2, FOLDER_FD, "none", 0400, 0);
    SHOWS("fchmodat2 dirfd=11 filename=none mode=0400(S_IRUSR) flags=0 < res=$");
    CALL(fchmod, FILE_FD, 0600);
    SHOWS("fchmod < res=0 fd=10 mode=0600(S_IWUSR|S_IRUSR)");
    CALL(fchmod, CLOSED_FD, 0040);
    SHOWS("fchmod < res=-9(EBADF) fd=99 mode=040(S_IRGRP)");
    CALL(fchown, FILE_FD, 7, -1);
    SHOWS("fchown < res=0 fd=10 uid=7 gid=-1");
    CALL(fchown, CLOSED_FD, 0, 8);
    SHOWS("fchown < res=-9(EBADF) fd=99 uid=0 gid=8");
    CALL(fchownat, FOLDER_FD, "soft", 70000, 2, AT_SYMLINK_NOFOLLOW);
    SHOWS("fchownat < res=0 dirfd=11 pathname=soft uid=70000 gid=2 flags=1024(AT_SYMLINK_NOFOLLOW)");
    CALL(fchownat, FOLDER_FD, "soft", 1, 2, 0x10);
    SHOWS("fchownat < res=-22(EINVAL) dirfd=11 pathname=soft uid=1 gid=2 flags=0 other_flags=10");
    CALL(truncate, "file", 5);
    SHOWS("truncate path=file length=5 < res=0");
    CALL(truncate, "file", -1);
    SHOWS("truncate path=file length=-1 < res=-22(EINVAL)");
    CALL(utimensat, FILE_FD, NULL, NULL, 0);
    SHOWS("utimensat dirfd=10 path= flags=0 < res=0");
    CALL(utimensat, FOLDER_FD, "none", NULL, AT_SYMLINK_NOFOLLOW);
    SHOWS("utimensat dirfd=11 path=none flags=256(AT_SYMLINK_NOFOLLOW) < res=-2(ENOENT)");
}

static void moving_about(void)
{
    CALL(chdir, "d/../d");
    SHOWS("chdir < res=0 path=d/../d | kernel_path=" FOLDER "/d");
    CALL(chdir, "none");
    SHOWS("chdir < res=-2(ENOENT) path=none");
    CALL(getcwd, buffer, sizeof buffer);
    SHOWS("getcwd < res=13 path=" FOLDER "/d");
    CALL(getcwd, buffer, 2);
    SHOWS("getcwd < res=-34(ERANGE) path=<NA>");
    CALL(fchdir, FOLDER_FD);
    SHOWS("fchdir fd=11 < res=0 | kernel_path=" FOLDER);
    CALL(fchdir, FILE_FD);
    SHOWS("fchdir fd=10 < res=-20(ENOTDIR)");
    CALL(chroot, "file");
    SHOWS("chroot < res=-20(ENOTDIR) path=file");
    CALL(chroot, ".");
    SHOWS("chroot < res=0 path=. | kernel_path=/");
}

static void watching(void)
{
    int fd = inotify_init1(0);
    CALL(inotify_add_watch, fd, "file", IN_MODIFY | IN_OPEN);
    SHOWS("inotify_add_watch fd=3 path=file mask=22 < res=1");
    CALL(inotify_add_watch, fd, "none", IN_ACCESS);
    SHOWS("inotify_add_watch fd=3 path=none mask=1 < res=-2(ENOENT)");
    CALL(inotify_rm_watch, fd, 1);
    SHOWS("inotify_rm_watch fd=3 wd=1 < res=0");
    CALL(inotify_rm_watch, fd, -1);
    SHOWS("inotify_rm_watch fd=3 wd=-1 < res=-22(EINVAL)");
    close(fd);
}

#define ATTRIBUTE_CALLS(prefix, target, shown)                                                               \
    do {                                                                                                     \
        CALL(prefix##setxattr, target, "trusted.a", "one", 3, XATTR_CREATE);                                 \
        SHOWS(#prefix "setxattr " shown " name=trusted.a size=3 flags=1(XATTR_CREATE) < res=$");             \
        CALL(prefix##getxattr, target, "trusted.a", buffer, 64);                                             \
        SHOWS(#prefix "getxattr " shown " name=trusted.a size=64 < res=$");                                  \
        CALL(prefix##listxattr, target, buffer, 32);                                                         \
        SHOWS(#prefix "listxattr " shown " size=32 < res=$");                                                \
        CALL(prefix##removexattr, target, "trusted.a");                                                      \
        SHOWS(#prefix "removexattr " shown " name=trusted.a < res=$");                                       \
    } while (0)

static void attributes_at(const char *path)
{
    uint64_t request[2] = {(uintptr_t)buffer, 3};
    CALL(setxattrat, FOLDER_FD, path, 0, "trusted.a", request, sizeof request);
    SHOWS("setxattrat dirfd=11 path=%s flags=0 name=trusted.a < res=$", path);
    CALL(getxattrat, FOLDER_FD, path, 0, "trusted.a", request, sizeof request);
    SHOWS("getxattrat dirfd=11 path=%s flags=0 name=trusted.a < res=$", path);
    CALL(listxattrat, FOLDER_FD, path, AT_SYMLINK_NOFOLLOW, buffer, 32);
    SHOWS("listxattrat dirfd=11 path=%s flags=256(AT_SYMLINK_NOFOLLOW) size=32 < res=$", path);
    CALL(removexattrat, FOLDER_FD, path, 0, "trusted.a");
    SHOWS("removexattrat dirfd=11 path=%s flags=0 name=trusted.a < res=$", path);
}

static void attributes(void)
{
    ATTRIBUTE_CALLS(, "file", "path=file");
    ATTRIBUTE_CALLS(, "none", "path=none");
    ATTRIBUTE_CALLS(l, "soft", "path=soft");
    ATTRIBUTE_CALLS(l, "none", "path=none");
    ATTRIBUTE_CALLS(f, FILE_FD, "fd=10");
    ATTRIBUTE_CALLS(f, CLOSED_FD, "fd=99");
    attributes_at("file");
    attributes_at("none");
}

#ifndef __aarch64__
/* The older calls, on a name that is there and on one that is not. */
static void without_a_directory(const char *path)
{
    CALL(open, path, O_WRONLY | O_SYNC | O_NONBLOCK, 0600);
    SHOWS("open name=%s flags=210(O_SYNC|O_NONBLOCK|O_DSYNC|O_WRONLY) mode=0 "
          "< fd=$ name=%s flags=210(O_SYNC|O_NONBLOCK|O_DSYNC|O_WRONLY) mode=0 dev=*",
          path, path);
    close_result();
    CALL(creat, path, 0666);
    SHOWS("creat name=%s mode=0666 < fd=$ name=%s mode=0666 dev=*", path, path);
    close_result();
    CALL(stat, path, buffer);
    SHOWS("stat < res=$ path=%s", path);
    CALL(lstat, path, buffer);
    SHOWS("lstat < res=$ path=%s", path);
    CALL(access, path, W_OK);
    SHOWS("access mode=2(W_OK) < res=$ name=%s", path);
    CALL(chmod, path, 0200);
    SHOWS("chmod < res=$ filename=%s mode=0200(S_IWUSR)", path);
    CALL(chown, path, -1, 5);
    SHOWS("chown < res=$ path=%s uid=-1 gid=5", path);
    CALL(lchown, path, 6, -1);
    SHOWS("lchown < res=$ path=%s uid=6 gid=-1", path);
    CALL(utime, path, NULL);
    SHOWS("utime path=%s < res=$", path);
    CALL(utimes, path, NULL);
    SHOWS("utimes path=%s < res=$", path);
    CALL(futimesat, FOLDER_FD, path, NULL);
    SHOWS("futimesat dirfd=11 path=%s < res=$", path);
}

/* The same, on a name that can be made and on one that cannot. */
static void naming_without_a_directory(const char *path, const char *target)
{
    CALL(mkdir, path, 0700);
    SHOWS("mkdir mode=1C0 < res=$ path=%s", path);
    CALL(rmdir, path);
    SHOWS("rmdir < res=$ path=%s", path);
    CALL(mknod, path, S_IFIFO | 0200, 0);
    SHOWS("mknod < res=$ path=%s mode=010200(S_IWUSR|S_IFIFO) dev=0", path);
    CALL(unlink, path);
    SHOWS("unlink < res=$ path=%s", path);
    CALL(symlink, "file", path);
    SHOWS("symlink < res=$ target=file linkpath=%s", path);
    CALL(readlink, path, buffer, 3);
    SHOWS("readlink path=%s < res=$ target=%s", path, target);
    CALL(rename, path, "renamed");
    SHOWS("rename < res=$ oldpath=%s newpath=renamed", path);
    CALL(link, "file", path);
    SHOWS("link < res=$ oldpath=file newpath=%s", path);
}
#endif

#ifdef __i386__
static void with_wider_values(void)
{
    CALL(stat64, "file", buffer);
    SHOWS("stat64 < res=0 path=file");
    CALL(lstat64, "none", buffer);
    SHOWS("lstat64 < res=-2(ENOENT) path=none");
    CALL(statfs64, "/", 84, buffer);
    SHOWS("statfs path=/ < res=0");
    CALL(truncate64, "file", WIDE(0x100000005));
    SHOWS("truncate path=file length=4294967301 < res=0");
    CALL(chown32, "file", 70000, 65535);
    SHOWS("chown < res=0 path=file uid=70000 gid=65535");
    CALL(lchown32, "file", 70001, 1);
    SHOWS("lchown < res=0 path=file uid=70001 gid=1");
    CALL(fchown32, FILE_FD, 70002, -1);
    SHOWS("fchown < res=0 fd=10 uid=70002 gid=-1");
    CALL(utimensat_time64, FOLDER_FD, "file", NULL, 0);
    SHOWS("utimensat dirfd=11 path=file flags=0 < res=0");
}
#endif

int main(void)
{
    start_calls();
    REQUIRE(fstat(FILE_FD, &file) == 0);
    opening();
    handles();
    name_not_in_memory();
    looking();
    naming();
    changing();
    watching();
    attributes();
#ifndef __aarch64__
    without_a_directory("file");
    without_a_directory("/none/x");
    naming_without_a_directory("made", "fil");
    naming_without_a_directory("/none/x", "<NA>");
#endif
#ifdef __i386__
    with_wider_values();
#endif
    moving_about();
    return 0;
}
