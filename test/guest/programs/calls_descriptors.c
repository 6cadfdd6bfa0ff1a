/* Calls on open descriptors, and those that move data; see calls.h. Also built for 32-bit x86. */
#include <linux/close_range.h>
#include <linux/io_uring.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "calls.h"

#define PIPE_OUT 12
#define PIPE_IN 13

/* These take the position as two longs on every machine. */
#ifdef __i386__
#define SPLIT(value) WIDE(value)
#else
#define SPLIT(value) (value), 77
#endif

static char buffer[256];

static void copying_and_closing(void)
{
    CALL(dup, JUNK(FILE_FD));
    SHOWS("dup fd=10 < res=3 | oldfd=*/file");
    CALL(dup, -1);
    SHOWS("dup fd=-1* < res=-9(EBADF)");
    CALL(close, JUNK(3));
    SHOWS("close fd=3 < res=0 | fd=*/file");
    CALL(close, 3);
    SHOWS("close fd=3 < res=-9(EBADF)");
    CALL(dup3, FILE_FD, 20, O_CLOEXEC);
    SHOWS("dup3 fd=10 < res=20 newfd=20 flags=4096(O_CLOEXEC)");
    CALL(dup3, FILE_FD, 21, 1);
    SHOWS("dup3 fd=10 < res=-22(EINVAL) newfd=21 flags=0(O_NONE) other_flags=1");
#ifdef SYS_dup2
    CALL(dup2, FILE_FD, 21);
    SHOWS("dup2 fd=10 < res=21 newfd=21");
    CALL(dup2, CLOSED_FD, 21);
    SHOWS("dup2 fd=99 < res=-9(EBADF) newfd=21");
#endif
    CALL(close_range, 20, ~0U, CLOSE_RANGE_UNSHARE);
    SHOWS("close_range < res=0 first=20 last=-1 flags=2(CLOSE_RANGE_UNSHARE)");
    CALL(close_range, 21, 20, 0);
    SHOWS("close_range < res=-22(EINVAL) first=21 last=20 flags=0");
}

static void controlling(void)
{
    CALL(fcntl, FILE_FD, JUNK(F_DUPFD_CLOEXEC), 30);
    SHOWS("fcntl fd=10 cmd=26(F_DUPFD_CLOEXEC) < res=30 | arg=1E");
    CALL(fcntl, 30, F_DUPFD, 0);
    SHOWS("fcntl fd=30 cmd=1(F_DUPFD) < res=3");
    close_result();
    CALL(fcntl, FILE_FD, 4242, 0);
    SHOWS("fcntl fd=10 cmd=0(UNKNOWN) native_cmd=4242 < res=-22(EINVAL)");
    CALL(ioctl, FILE_FD, JUNK(FIOCLEX), 0xabc);
    SHOWS("ioctl fd=10 request=5451 argument=ABC < res=0");
    CALL(ioctl, FILE_FD, 0xc0000001, 0);
    SHOWS("ioctl fd=10 request=C0000001 argument=0 < res=-25(ENOTTY)");
    CALL(lseek, FILE_FD, -2, SEEK_END);
    SHOWS("lseek fd=10 offset=* whence=2(SEEK_END) < res=10");
    CALL(lseek, CLOSED_FD, 7, SEEK_SET);
    SHOWS("lseek fd=99 offset=7 whence=0(SEEK_SET) < res=-9(EBADF)");
}

/* Once on a file, and once on a descriptor that is closed. */
static void plain_calls(int fd, int folder)
{
    CALL(fstat, fd, buffer);
    SHOWS("fstat fd=%d < res=$", fd);
    CALL(fstatfs, fd, buffer);
    SHOWS("fstatfs fd=%d < res=$", fd);
    CALL(flock, fd, LOCK_EX | LOCK_NB);
    SHOWS("flock fd=%d operation=6(LOCK_EX|LOCK_NB) < res=$", fd);
    CALL(fsync, fd);
    SHOWS("fsync fd=%d < res=$", fd);
    CALL(fdatasync, fd);
    SHOWS("fdatasync fd=%d < res=$", fd);
    CALL(syncfs, fd);
    SHOWS("syncfs fd=%d < res=$", fd);
    CALL(sync_file_range, fd, WIDE(0x100000001), WIDE(0x200000002), 2);
    SHOWS("sync_file_range fd=%d offset=4294967297 length=8589934594 flags=2 < res=$", fd);
    CALL(fallocate, fd, FALLOC_FL_KEEP_SIZE, WIDE(0x100000000), WIDE(10));
    SHOWS("fallocate fd=%d mode=1(FALLOC_FL_KEEP_SIZE) offset=4294967296 length=10 < res=$", fd);
    CALL(fadvise64, fd, WIDE(0x100000000), 9, POSIX_FADV_DONTNEED);
    SHOWS("fadvise64 fd=%d offset=4294967296 length=9 advice=4(POSIX_FADV_DONTNEED) < res=$", fd);
    CALL(readahead, fd, WIDE(0x100000000), 8);
    SHOWS("readahead fd=%d offset=4294967296 length=8 < res=$", fd);
    CALL(ftruncate, fd, 12);
    SHOWS("ftruncate fd=%d length=12 < res=$", fd);
    CALL(getdents64, folder, buffer, sizeof buffer);
    SHOWS("getdents64 fd=%d < res=$", folder);
#ifdef SYS_getdents
    CALL(getdents, folder, buffer, sizeof buffer);
    SHOWS("getdents fd=%d < res=$", folder);
#endif
}

static void pipes(void)
{
    int ends[2];
    struct stat made;
#ifdef SYS_pipe
    CALL(pipe, ends);
    REQUIRE(fstat(ends[0], &made) == 0);
    SHOWS("pipe < res=0 fd1=3 fd2=4 ino=%lu", (unsigned long)made.st_ino);
    close_range(3, 4, 0);
    CALL(pipe, BAD_POINTER);
    SHOWS("pipe < res=-14(EFAULT) fd1=<NA> fd2=<NA> ino=0");
#endif
    CALL(pipe2, ends, O_CLOEXEC | O_NONBLOCK);
    REQUIRE(fstat(ends[0], &made) == 0);
    SHOWS("pipe2 < res=0 fd1=3 fd2=4 ino=%lu flags=4160(O_NONBLOCK|O_CLOEXEC)", (unsigned long)made.st_ino);
    CALL(pipe2, ends, 4);
    SHOWS("pipe2 < res=-22(EINVAL) fd1=<NA> fd2=<NA> ino=0 flags=0(O_NONE) other_flags=4");
    move_descriptor(3, PIPE_OUT);
    move_descriptor(4, PIPE_IN);
}

static void reading(void)
{
    struct iovec parts[] = {{buffer, 2}, {buffer + 100, 0}, {buffer + 50, 20}};
    lseek(FILE_FD, 0, SEEK_SET);
    CALL(read, JUNK(FILE_FD), buffer, 5);
    SHOWS("read fd=10 size=5 < res=5 data=hello | fd=*/file size=5");
    CALL(read, PIPE_OUT, buffer, 5);
    SHOWS("read fd=12 size=5 < res=-11(EAGAIN) data=");
    CALL(read, FILE_FD, BAD_POINTER, -1);
    SHOWS("read fd=10 size=-1 < res=$ data=");
    CALL(readv, FILE_FD, parts, 3);
    SHOWS("readv fd=10 < res=7 size=7 data=, world");
    CALL(readv, FILE_FD, BAD_POINTER, 3);
    SHOWS("readv fd=10 < res=-14(EFAULT) size=0 data=");
    CALL(pread64, FILE_FD, buffer, 100, WIDE(7));
    SHOWS("pread fd=10 size=100 pos=7 < res=5 data=world");
    CALL(pread64, PIPE_OUT, buffer, 1, WIDE(0x100000002));
    SHOWS("pread fd=12 size=1 pos=4294967298 < res=-29(ESPIPE) data=");
    CALL(preadv, FILE_FD, parts, 3, SPLIT(1));
    SHOWS("preadv fd=10 pos=1 < res=11 size=11 data=ello, world");
    CALL(preadv, CLOSED_FD, parts, 3, SPLIT(0x100000002));
    SHOWS("preadv fd=99 pos=4294967298 < res=-9(EBADF) size=0 data=");
    CALL(preadv2, FILE_FD, parts, 1, SPLIT(0), 0);
    SHOWS("preadv2 fd=10 pos=0 flags=0 < res=2 size=2 data=he");
    CALL(preadv2, CLOSED_FD, parts, 1, SPLIT(-1LL), RWF_NOWAIT);
    SHOWS("preadv2 fd=99 pos=-1 flags=8(RWF_NOWAIT) < res=-9(EBADF) size=0 data=");
}

static void writing(void)
{
    struct iovec parts[] = {{"one", 3}, {NULL, 0}, {"\033two\n", 5}};
    CALL(write, FILE_FD, "a\0b\377", 4);
    SHOWS("write fd=10 size=4 < res=4 data=a.b.");
    CALL(write, CLOSED_FD, "lost", 4);
    SHOWS("write fd=99 size=4 < res=-9(EBADF) data=lost");
    CALL(write, FILE_FD, BAD_POINTER, 4);
    SHOWS("write fd=10 size=4 < res=-14(EFAULT) data=");
    CALL(writev, FILE_FD, parts, 3);
    SHOWS("writev fd=10 size=8 < res=8 data=one.two.");
    CALL(writev, FILE_FD, parts, -1);
    SHOWS("writev fd=10 size=0 < res=-22(EINVAL) data=");
    CALL(pwrite64, FILE_FD, "far", 3, WIDE(40));
    SHOWS("pwrite fd=10 size=3 pos=40 < res=3 data=far");
    CALL(pwrite64, PIPE_IN, "far", 3, WIDE(0x100000002));
    SHOWS("pwrite fd=13 size=3 pos=4294967298 < res=-29(ESPIPE) data=far");
    CALL(pwritev, FILE_FD, parts, 2, SPLIT(50));
    SHOWS("pwritev fd=10 size=3 pos=50 < res=3 data=one");
    CALL(pwritev, CLOSED_FD, parts, 1, SPLIT(0x100000002));
    SHOWS("pwritev fd=99 size=3 pos=4294967298 < res=-9(EBADF) data=one");
    CALL(pwritev2, FILE_FD, parts, 3, SPLIT(60), RWF_DSYNC);
    SHOWS("pwritev2 fd=10 size=8 pos=60 flags=2(RWF_DSYNC) < res=8 data=one.two.");
    CALL(pwritev2, CLOSED_FD, parts, 1, SPLIT(0), 0);
    SHOWS("pwritev2 fd=99 size=3 pos=0 flags=0 < res=-9(EBADF) data=one");
}

static void transferring(void)
{
    long offset = 7;
    uint64_t from = 1, to = 200;
    int second[2];
    struct iovec part = {"gift", 4};
    REQUIRE(pipe(second) == 0);
    CALL(sendfile, PIPE_IN, FILE_FD, &offset, 5);
    SHOWS("sendfile out_fd=13 in_fd=10 offset=7 size=5 < res=5 offset=12");
    CALL(sendfile, CLOSED_FD, FILE_FD, NULL, 5);
    SHOWS("sendfile out_fd=99 in_fd=10 offset=0 size=5 < res=-9(EBADF) offset=0");
    CALL(tee, PIPE_OUT, second[1], 100, SPLICE_F_NONBLOCK);
    SHOWS("tee fd_in=12 fd_out=4 size=100 flags=2(SPLICE_F_NONBLOCK) < res=5");
    CALL(tee, FILE_FD, second[1], 1, 0);
    SHOWS("tee fd_in=10 fd_out=4 size=1 flags=0 < res=-22(EINVAL)");
    CALL(splice, PIPE_OUT, NULL, FILE_FD, NULL, 3, SPLICE_F_MOVE | SPLICE_F_MORE);
    SHOWS("splice fd_in=12 fd_out=10 size=3 flags=5(SPLICE_F_MOVE|SPLICE_F_MORE) < res=3");
    CALL(splice, FILE_FD, NULL, FILE_FD, NULL, 3, 0);
    SHOWS("splice fd_in=10 fd_out=10 size=3 flags=0 < res=-22(EINVAL)");
    CALL(vmsplice, PIPE_IN, &part, 1, 0);
    SHOWS("vmsplice fd=13 size=4 flags=0 < res=4");
    CALL(vmsplice, FILE_FD, &part, 1, SPLICE_F_GIFT);
    SHOWS("vmsplice fd=10 size=4 flags=8(SPLICE_F_GIFT) < res=-9(EBADF)");
    CALL(copy_file_range, FILE_FD, &from, 30, &to, 4, 0);
    SHOWS("copy_file_range fdin=10 offin=1 len=4 < res=4 fdout=30 offout=200 | offin=1");
    CALL(copy_file_range, FILE_FD, NULL, CLOSED_FD, NULL, 4, 0);
    SHOWS("copy_file_range fdin=10 offin=0 len=4 < res=-9(EBADF) fdout=99 offout=0");
    close_range(3, 4, 0);
}

static void between_processes(void)
{
    struct iovec mine = {buffer, 6}, theirs = {"secret", 6}, spare = {buffer + 100, 3};
    CALL(process_vm_readv, getpid(), &mine, 1, &theirs, 1, 0);
    SHOWS("process_vm_readv < res=6 pid=%d* data=secret", getpid());
    CALL(process_vm_readv, 999999, &mine, 1, &theirs, 1, 0);
    SHOWS("process_vm_readv < res=-3* pid=999999 data=");
    CALL(process_vm_writev, getpid(), &mine, 1, &spare, 1, 0);
    SHOWS("process_vm_writev < res=3 pid=%d* data=sec", getpid());
    CALL(process_vm_writev, 999999, &mine, 1, &spare, 1, 0);
    SHOWS("process_vm_writev < res=-3* pid=999999 data=secret");
}

static void rings(void)
{
    struct io_uring_params setup = {.flags = IORING_SETUP_CLAMP, .sq_thread_idle = 5};
    uint64_t mask = 1 << 1;
    CALL(io_uring_setup, 3, &setup);
    SHOWS("io_uring_setup < res=3 entries=3 sq_entries=4 cq_entries=8 flags=32(IORING_SETUP_CLAMP) "
          "sq_thread_cpu=0 sq_thread_idle=5 features=%u(IORING_FEAT_SINGLE_MMAP|*",
          setup.features);
    CALL(io_uring_setup, 1, BAD_POINTER);
    SHOWS("io_uring_setup < res=-14(EFAULT) entries=1 sq_entries=<NA> cq_entries=<NA> flags=<NA> **");
    CALL(io_uring_enter, 3, 0, 0, IORING_ENTER_GETEVENTS, &mask, sizeof mask);
    SHOWS(
        "io_uring_enter < res=0 fd=3 to_submit=0 min_complete=0 flags=1(IORING_ENTER_GETEVENTS) sig=SIGINT");
    CALL(io_uring_enter, CLOSED_FD, 2, 1, 0, NULL, 0);
    SHOWS("io_uring_enter < res=-9(EBADF) fd=99 to_submit=2 min_complete=1 flags=0 sig=*");
    CALL(io_uring_register, 3, IORING_REGISTER_PERSONALITY, NULL, 0);
    SHOWS("io_uring_register < res=1 fd=3 opcode=9(IORING_REGISTER_PERSONALITY) arg=0 nr_args=0");
    CALL(io_uring_register, CLOSED_FD, IORING_REGISTER_FILES, 0xabc, 2);
    SHOWS("io_uring_register < res=-9(EBADF) fd=99 opcode=2(IORING_REGISTER_FILES) arg=ABC nr_args=2");
    close(3);
}

#ifdef __i386__
static void with_wider_values(void)
{
    uint64_t position = 0x100000000;
    CALL(sendfile64, PIPE_IN, FILE_FD, &position, 5);
    SHOWS("sendfile out_fd=13 in_fd=10 offset=4294967296 size=5 < res=$ offset=4294967296");
    CALL(_llseek, FILE_FD, 1, 2, &position, SEEK_SET);
    SHOWS("llseek fd=10 offset=4294967298 whence=0(SEEK_SET) < res=0");
    CALL(fstat64, FILE_FD, buffer);
    SHOWS("fstat64 fd=10 < res=0 | fd=*/file");
    CALL(fstatfs64, FILE_FD, 84, buffer);
    SHOWS("fstatfs fd=10 < res=0");
    CALL(fcntl64, FILE_FD, F_GETLK64, BAD_POINTER);
    SHOWS("fcntl fd=10 cmd=17(F_GETLK64) < res=-14(EFAULT)");
    CALL(ftruncate64, FILE_FD, WIDE(0x100000001));
    SHOWS("ftruncate fd=10 length=4294967297 < res=$");
    CALL(fadvise64_64, FILE_FD, WIDE(1), WIDE(0x100000000), POSIX_FADV_RANDOM);
    SHOWS("fadvise64 fd=10 offset=1 length=4294967296 advice=1(POSIX_FADV_RANDOM) < res=0");
}
#endif

int main(void)
{
    start_calls();
    copying_and_closing();
    controlling();
    plain_calls(FILE_FD, FOLDER_FD);
    plain_calls(CLOSED_FD, CLOSED_FD);
    pipes();
    reading();
    writing();
    transferring();
    between_processes();
    rings();
#ifdef __i386__
    with_wider_values();
#endif
    return 0;
}
