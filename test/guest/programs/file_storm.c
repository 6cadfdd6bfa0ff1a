/*
 * Renames, links, mounts and deletes under its open files and its working directory, with symbolic links on
 * the way, in a root and a mount namespace of its own. See oracle.h.
 */
#include "oracle.h"

#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define FOLDER "/tmp/file_storm"
#define PATH_SIZE 1024
#define HELD_COUNT 16
#define MOUNT_LIMIT 6
#define DELETED " (deleted)"

static struct held {
    int fd;
    char names[3 *
               PATH_SIZE]; /* those that were right when it got its name, between bars; empty if none was */
} held[HELD_COUNT];

static int own_fds, own_folder, mount_count;

static void pick_path(char *path, const char *last)
{
    static const char *const steps[] = {"a/", "a/", "b/", "b/", "c/", "l/", "m/", "../", "./", "a//"};
    path = stpcpy(path, pick(3) ? "" : "/");
    for (int count = pick(3); count; count--)
        path = stpcpy(path, ONE_OF(steps));
    stpcpy(path, last);
}

static const char *const directories[] = {"a", "b", "c"}, *const files[] = {"f", "g"},
                         *const links[] = {"l", "m"};
static const char *const anything[] = {"a", "b", "c", "f", "g", "l", "m"};

static void read_link(int folder, const char *name, char *path)
{
    path[must(readlinkat(folder, name, path, PATH_SIZE - 1), "readlink")] = '\0';
}

static void kernel_path(int fd, char *path)
{
    char number[16];
    snprintf(number, sizeof number, "%d", fd);
    read_link(fd == AT_FDCWD ? own_folder : own_fds, fd == AT_FDCWD ? "cwd" : number, path);
}

static bool leads_to(const char *path, int fd)
{
    struct stat named, open;
    return !stat(path, &named) && !fstatat(fd, "", &open, AT_EMPTY_PATH) && named.st_dev == open.st_dev &&
           named.st_ino == open.st_ino;
}

/* By text alone. */
static void join(const char *base, const char *name, char *joined)
{
    char whole[2 * PATH_SIZE], *rest = whole, *end = joined;
    snprintf(whole, sizeof whole, "%s/%s", name[0] == '/' ? "" : base, name);
    for (const char *part; (part = strsep(&rest, "/"));) {
        if (!strcmp(part, ".."))
            while (end > joined && *--end != '/')
                continue;
        else if (*part && strcmp(part, ".") != 0)
            end = stpcpy(stpcpy(end, "/"), part);
    }
    stpcpy(end, end == joined ? "/" : "");
}

static void report(const struct held *file)
{
    struct stat status;
    if (!is_captured || !file->fd)
        return;
    must(fstat(file->fd, &status), "fstat");
    mark(file->fd);
    printf("\tfd.type=%s\tfd.ino=%lu\tfd.dev.major=%u\tfd.dev.minor=%u",
           S_ISDIR(status.st_mode)    ? "directory"
           : S_ISFIFO(status.st_mode) ? "pipe"
                                      : "file",
           status.st_ino, major(status.st_dev), minor(status.st_dev));
    printf("%s%s\n", file->names[0] ? "\tfd.name=" : "", file->names);
}

/* One that was not seen to be opened has the kernel's path. */
static void name_as_kernel(struct held *file)
{
    char path[PATH_SIZE];
    kernel_path(file->fd, path);
    snprintf(file->names, sizeof file->names, "%s", leads_to(path, file->fd) ? path : "");
}

static struct held *hold(int fd)
{
    struct held *file = &ONE_OF(held);
    if (file->fd)
        close(file->fd);
    file->fd = fd;
    return file;
}

static int open_somehow(int dirfd, const char *name, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .mode = flags & (O_CREAT | O_RDWR) ? 0600 : 0};
    if (pick(4))
        return dirfd == AT_FDCWD && pick(2) ? open(name, flags, 0600) : openat(dirfd, name, flags, 0600);
    how.resolve = pick(2) ? RESOLVE_IN_ROOT : 0;
    return (int)syscall(SYS_openat2, dirfd, name, &how, sizeof how);
}

static void open_file(void)
{
    static const int ways[] = {O_CREAT | O_RDWR, O_CREAT | O_RDWR, O_RDONLY,
                               O_RDONLY,         O_PATH,           O_TMPFILE | O_RDWR};
    char name[PATH_SIZE], base[PATH_SIZE], asked[2 * PATH_SIZE], path[PATH_SIZE];
    int flags = ONE_OF(ways), dirfd = pick(3) ? AT_FDCWD : ONE_OF(held).fd;
    pick_path(name, flags & O_CREAT ? ONE_OF(files) : ONE_OF(anything));
    int fd = dirfd ? open_somehow(dirfd, name, flags | (flags == O_PATH ? 0 : O_NONBLOCK)) : -1;
    if (fd < 0)
        return;
    kernel_path(dirfd, base);
    kernel_path(fd, path);
    join(base, name, asked);
    bool is_reachable = leads_to(base, dirfd), is_temporary = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_temporary)
        path[strlen(path) - strlen(DELETED)] = '\0';
    struct held *file = hold(fd);
    /* No name leads into a directory that has been deleted, detached or mounted over. */
    if (!is_reachable || !(is_temporary || leads_to(path, fd)))
        file->names[0] = '\0';
    else
        snprintf(file->names, sizeof file->names, "%s|%s", path, leads_to(asked, fd) ? asked : path);
    report(file);
}

static void copy_descriptor(void)
{
    struct held original = ONE_OF(held);
    if (!original.fd)
        return;
    bool passes = pick(2);
    struct held *copy = hold(passes ? pass(original.fd) : dup(original.fd));
    if (passes)
        name_as_kernel(copy);
    else
        memcpy(copy->names, original.names, sizeof copy->names);
}

/* The layers lie on two file systems, so that stat gives each a device of its own, unless xino is on. */
static int mount_overlay(const char *target)
{
    static int count;
    char top[32], path[64], options[256];
    snprintf(top, sizeof top, "/layers/%d", count++);
    mkdir(top, 0700);
    for (const char *const *part = (const char *const[]){"upper", "work", NULL}; *part; part++) {
        snprintf(path, sizeof path, "%s/%s", top, *part);
        mkdir(path, 0700);
    }
    snprintf(options, sizeof options, "lowerdir=%s,upperdir=%s/upper,workdir=%s/work,xino=%s",
             pick(4) ? "/lower" : "/layers/lower", top, top, pick(3) ? "off" : "on");
    return mount("overlay", target, "overlay", 0, options);
}

static void change_mounts(void)
{
    char source[PATH_SIZE], target[PATH_SIZE];
    pick_path(source, ONE_OF(directories));
    pick_path(target, ONE_OF(directories));
    if (mount_count == MOUNT_LIMIT || !pick(3))
        mount_count -= !umount2(target, pick(2) ? MNT_DETACH : 0);
    else if (pick(2))
        mount_count += !mount_overlay(target);
    else if (pick(2))
        mount_count += !mount("tmpfs", target, "tmpfs", 0, NULL);
    else if (pick(2))
        mount_count += !mount(source, target, NULL, MS_BIND, NULL);
    else
        mount(source, target, NULL, MS_MOVE, NULL);
}

static void change_names(void)
{
    char from[PATH_SIZE], to[PATH_SIZE];
    int choice = pick(20);
    pick_path(from, choice < 13 ? ONE_OF(directories) : ONE_OF(anything));
    pick_path(to, choice < 10 ? ONE_OF(directories) : choice < 15 ? ONE_OF(links) : ONE_OF(files));
    if (choice < 6)
        mkdir(to, 0700);
    else if (choice < 10)
        renameat2(AT_FDCWD, from, AT_FDCWD, to, pick(2) ? RENAME_EXCHANGE : 0);
    else if (choice < 15)
        (void)!symlink(from, to);
    else if (choice < 16)
        (void)!(pick(4) ? link(from, to) : mkfifo(to, 0600));
    else
        remove(from);
}

static void step(void)
{
    char path[PATH_SIZE];
    int choice = pick(100);
    pick_path(path, ONE_OF(anything));
    if (choice < 45)
        open_file();
    else if (choice < 78)
        change_names();
    else if (choice < 81)
        change_mounts();
    else if (choice < 90)
        (void)!(pick(4) ? chdir(path) : fchdir(ONE_OF(held).fd));
    else if (choice < 94)
        copy_descriptor();
    else
        report(&ONE_OF(held));
}

static void begin(void)
{
    for (struct held *file = held; file < held + HELD_COUNT; file++) {
        if (file->fd)
            name_as_kernel(file);
        report(file);
    }
}

static void make_layer(const char *path)
{
    must(chdir(path) || mkdir("a", 0700) || mknod("f", 0600, 0) || mknod("a/g", 0600, 0) ? -1 : 0, path);
}

int main(int argc, char **argv)
{
    own_folder = must(open("/proc/self", O_PATH), "/proc");
    own_fds = must(openat(own_folder, "fd", O_PATH), "/proc");
    mkdir(FOLDER, 0700);
    if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
        mount("tmpfs", FOLDER, "tmpfs", 0, NULL) || chroot(FOLDER) || mkdir("/lower", 0700) ||
        mount("tmpfs", "/lower", "tmpfs", 0, NULL) || mkdir("/layers", 0700) || mkdir("/layers/lower", 0700))
        err(1, "cannot make a root");
    make_layer("/lower");
    make_layer("/layers/lower");
    make_layer("/");
    return run_storm(argc, argv, step, begin);
}
