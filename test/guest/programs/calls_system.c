/* Calls on memory, mounts and the system, and calls with no decoder; see calls.h. Also built for 32-bit x86.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/quota.h>
#include <sys/sem.h>

#include "calls.h"

#define MEMORY "vm_size=* vm_rss=* vm_swap=0"

/* The calls of i386 that have these names are older ones. */
#ifdef __i386__
#define MAP(...) CALL(mmap, ((long[]){ARGUMENTS(__VA_ARGS__)}))
#else
#define MAP(...) CALL(mmap, __VA_ARGS__)
#endif

static void mapping(void)
{
    long size = sysconf(_SC_PAGESIZE);
    long address = MAP(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, JUNK(-1), 0);
    SHOWS("mmap addr=0 length=%ld prot=3(PROT_READ|PROT_WRITE) flags=10(MAP_PRIVATE|MAP_ANONYMOUS) fd=-1* "
          "offset=0 other_flags=131072(MAP_STACK) < res=%lX " MEMORY,
          size, address);
    *(volatile char *)address = 1;
#ifndef __aarch64__
    THREAD_SHOWS(gettid(), "> page_fault addr=%lX ip=* error=22(PAGE_NOT_PRESENT|WRITE_ACCESS|USER_FAULT)",
                 address);
#endif
    MAP(0, 1, PROT_NONE, MAP_SHARED, CLOSED_FD, 0x10000);
    SHOWS("mmap addr=0 length=1 prot=0(PROT_NONE) flags=1(MAP_SHARED) fd=99 offset=65536 < "
          "res=-9(EBADF) " MEMORY);
#ifdef __i386__
    CALL(mmap2, 0, 1, PROT_EXEC, MAP_PRIVATE, FILE_FD, 2);
    SHOWS("mmap2 addr=0 length=1 prot=4(PROT_EXEC) flags=2(MAP_PRIVATE) fd=10 pgoffset=2 < res=%lX " MEMORY,
          last_result);
#endif

    /* Once where there is memory, and once where there is none. */
    for (int i = 0; i < 2; i++) {
        CALL(mprotect, address, size, PROT_READ);
        SHOWS("mprotect addr=%lX length=%ld prot=1(PROT_READ) < res=$", address, size);
        CALL(madvise, address, size, MADV_DONTDUMP);
        SHOWS("madvise addr=%lX length=%ld advice=16(MADV_DONTDUMP) < res=$", address, size);
        CALL(msync, address, size, MS_SYNC);
        SHOWS("msync addr=%lX length=%ld flags=4(MS_SYNC) < res=$", address, size);
        long new_size = i ? 2 * size : 1; /* Linux 5.10 lets a range that is not mapped shrink */
        CALL(mremap, address, size, new_size, MREMAP_MAYMOVE);
        SHOWS("mremap addr=%lX length=%ld new_length=%ld flags=1(MREMAP_MAYMOVE) < res=%s", address, size,
              new_size, i ? "-14(EFAULT)" : "*");
        CALL(mlock, address, 1);
        SHOWS("mlock < res=$ addr=%lX len=1", address);
        CALL(mlock2, address, 2, MLOCK_ONFAULT);
        SHOWS("mlock2 < res=$ addr=%lX len=2 flags=1(MLOCK_ONFAULT)", address);
        CALL(munlock, address, 3);
        SHOWS("munlock < res=$ addr=%lX len=3", address);
        CALL(munmap, address + i, size);
        SHOWS("munmap addr=%lX length=%ld < res=$ " MEMORY, address + i, size);
    }
}

static void other_memory(void)
{
    CALL(brk, 0);
    SHOWS("brk addr=0 < res=%lX " MEMORY, last_result);
    CALL(mlockall, MCL_FUTURE | MCL_ONFAULT);
    SHOWS("mlockall < res=0 flags=6(MCL_FUTURE|MCL_ONFAULT)");
    CALL(mlockall, 0);
    SHOWS("mlockall < res=-22(EINVAL) flags=0");
    CALL(munlockall);
    SHOWS("munlockall < res=0");
    CALL(swapon, "file", 0x8001);
    SHOWS("swapon path=file flags=8001 < res=-22(EINVAL)");
    CALL(swapoff, "none");
    SHOWS("swapoff path=none < res=-2(ENOENT)");
    CALL(getrandom, (char[3]){0}, 3, 4);
    SHOWS("getrandom size=3 flags=4(GRND_INSECURE) < res=3");
    CALL(getrandom, NULL, 3, 0x80);
    SHOWS("getrandom size=3 flags=128* < res=-22(EINVAL)");
    CALL(userfaultfd, O_CLOEXEC);
    SHOWS("userfaultfd < res=3 flags=4096(O_CLOEXEC)");
    close_result();
    CALL(userfaultfd, 2);
    SHOWS("userfaultfd < res=-22(EINVAL) flags=0(O_NONE) other_flags=2");
    CALL(memfd_create, "scratch", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    SHOWS("memfd_create < fd=3 name=scratch flags=3(MFD_CLOEXEC|MFD_ALLOW_SEALING) | cloexec=1");
    close_result();
    CALL(memfd_create, BAD_POINTER, 0);
    SHOWS("memfd_create < fd=-14(EFAULT) name=<NA> flags=0");
    CALL(memfd_secret, O_CLOEXEC);
    SHOWS("memfd_secret flags=524288(O_CLOEXEC) < fd=$");
    close_result();
    CALL(memfd_secret, 1);
    SHOWS("memfd_secret flags=1* < fd=$");
}

static void mounting(void)
{
    REQUIRE(mkdir("m", 0700) == 0);
    CALL(mount, "source", "m", "tmpfs", MS_MGC_VAL | MS_NOSUID | MS_NOEXEC, NULL);
    SHOWS("mount flags=10(NOSUID|NOEXEC) < res=0 dev=source dir=m type=tmpfs");
    CALL(mount, NULL, "none", NULL, MS_BIND, NULL);
    SHOWS("mount flags=4096(BIND) < res=-2(ENOENT) dev=<NA> dir=none type=<NA>");
    CALL(umount2, "m", MNT_DETACH);
    SHOWS("umount2 flags=2(DETACH) < res=0 name=m");
    CALL(umount2, "m", 0);
    SHOWS("umount2 flags=0 < res=-22(EINVAL) name=m");
#ifdef __i386__
    CALL(umount, "m");
    SHOWS("umount < res=-22(EINVAL) name=m");
#endif
    CALL(quotactl, QCMD(Q_SYNC, GRPQUOTA), NULL, 0, NULL);
    SHOWS(
        "quotactl cmd=128(Q_SYNC) type=2(GRPQUOTA) id=0 quota_fmt=1(QFMT_NOT_USED) < res=0 special=<NA> **");
    CALL(quotactl, QCMD(Q_QUOTAON, USRQUOTA), "/none", QFMT_VFS_V1, "quota");
    SHOWS("quotactl cmd=1(Q_QUOTAON) type=1(USRQUOTA) id=0 quota_fmt=8(QFMT_VFS_V1) "
          "< res=-2(ENOENT) special=/none quotafilepath=quota dqb_bhardlimit=0 **");
    CALL(quotactl, QCMD(Q_SETQUOTA, USRQUOTA), "/none", 7, ((uint64_t[9]){1, 2, 3, 4, 5, 6, 7, 8}));
    SHOWS(
        "quotactl cmd=64(Q_SETQUOTA) type=1(USRQUOTA) id=7 quota_fmt=1(QFMT_NOT_USED) < res=-2(ENOENT) "
        "special=/none quotafilepath=<NA> dqb_bhardlimit=1 dqb_bsoftlimit=2 dqb_curspace=3 dqb_ihardlimit=4 "
        "dqb_isoftlimit=5 dqb_btime=7000000000* dqb_itime=8000000000* dqi_bgrace=0* **");
}

static void mounting_by_descriptor(void)
{
    CALL(fsopen, "tmpfs", FSOPEN_CLOEXEC);
    SHOWS("fsopen type=tmpfs flags=1 < fd=3 | cloexec=1");
    CALL(fsopen, "none", 0);
    SHOWS("fsopen type=none flags=0 < fd=-19(ENODEV)");
    CALL(fsconfig, 3, FSCONFIG_SET_STRING, "size", "1m", 0);
    SHOWS("fsconfig < res=0 fd=3 cmd=1(FSCONFIG_SET_STRING) key=size value_charbuf=1m aux=0");
    CALL(fsconfig, 3, FSCONFIG_SET_BINARY, "none", "abcd", 3);
    SHOWS("fsconfig < res=$ fd=3 cmd=2(FSCONFIG_SET_BINARY) key=none value_bytebuf=abc aux=3");
    CALL(fsmount, 3, 0, 0);
    SHOWS("fsmount fs_fd=3 flags=0 attributes=0 < fd=-22(EINVAL)");
    REQUIRE(fsconfig(3, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0);
    CALL(fsmount, 3, 0, MOUNT_ATTR_NODEV);
    SHOWS("fsmount fs_fd=3 flags=0 attributes=4 < fd=4 | cloexec=0");
    CALL(move_mount, 4, "", FOLDER_FD, "m", MOVE_MOUNT_F_EMPTY_PATH);
    SHOWS("move_mount olddirfd=4 oldpath= newdirfd=11 newpath=m flags=4 < res=0");
    CALL(move_mount, FOLDER_FD, "none", FOLDER_FD, "m", 0);
    SHOWS("move_mount olddirfd=11 oldpath=none newdirfd=11 newpath=m flags=0 < res=-2(ENOENT)");
    close_range(3, 4, 0);
    for (const char *const *path = (const char *const[]){"m", "none", NULL}; *path; path++) {
        CALL(mount_setattr, FOLDER_FD, *path, AT_NO_AUTOMOUNT, (uint64_t[4]){MOUNT_ATTR_NOEXEC}, 32);
        SHOWS("mount_setattr dirfd=11 path=%s flags=2048(AT_NO_AUTOMOUNT) < res=$", *path);
        CALL(fspick, FOLDER_FD, *path, 0);
        SHOWS("fspick dirfd=11 path=%s flags=0 < fd=$", *path);
        close_result();
        CALL(open_tree, FOLDER_FD, *path, O_CLOEXEC);
        SHOWS("open_tree dirfd=11 path=%s flags=80000 < fd=$ | cloexec=1", *path);
        close_result();
        CALL(open_tree_attr, FOLDER_FD, *path, 0, NULL, 0);
        SHOWS("open_tree_attr dirfd=11 path=%s flags=0 < fd=$", *path);
        close_result();
    }
    CALL(pivot_root, "none", "m");
    SHOWS("pivot_root new_root=none put_old=m < res=-2(ENOENT)");
    CALL(pivot_root, "m", "m");
    SHOWS("pivot_root new_root=m put_old=m < res=0");
}

static void semaphores_and_queues(void)
{
    REQUIRE(unshare(CLONE_NEWIPC) == 0);
    CALL(semget, 0xabc, 2, IPC_CREAT | IPC_EXCL | 0600);
    SHOWS("semget key=ABC nsems=2 semflg=24576(IPC_EXCL|IPC_CREAT) mode=0600 < res=0");
    CALL(semget, 0xabd, 1, 0);
    SHOWS("semget key=ABD nsems=1 semflg=0 < res=-2(ENOENT)");
    CALL(semctl, 0, 1, SETVAL, 5);
    SHOWS("semctl semid=0 semnum=1 cmd=4096(SETVAL) val=5 < res=0");
    CALL(semctl, 77, 0, IPC_RMID, 5);
    SHOWS("semctl semid=77 semnum=0 cmd=4(IPC_RMID) val=0 < res=-22(EINVAL)");
#ifdef SYS_semop
    struct sembuf operations[] = {{1, -2, SEM_UNDO}, {0, 1, IPC_NOWAIT}, {0, 1, 0}};
    CALL(semop, 0, operations, 3);
    SHOWS(
        "semop semid=0 < res=0 nsops=3 sem_num_0=1 sem_op_0=-2 sem_flg_0=2(SEM_UNDO) sem_num_1=0 sem_op_1=1 "
        "sem_flg_1=1(IPC_NOWAIT)");
    CALL(semop, 77, operations, 1);
    SHOWS(
        "semop semid=77 < res=-22(EINVAL) nsops=1 sem_num_0=1 sem_op_0=-2 sem_flg_0=2(SEM_UNDO) sem_num_1=0 "
        "sem_op_1=0 sem_flg_1=0");
#endif
    CALL(mq_open, "queue", O_RDWR | O_CREAT, 0600, NULL);
    SHOWS("mq_open name=queue flags=7(O_CREAT|O_RDWR) mode=0600 < fd=3 | cloexec=1");
    close_result();
    CALL(mq_open, "none", O_RDONLY, 0600, NULL);
    SHOWS("mq_open name=none flags=1(O_RDONLY) mode=0 < fd=-2(ENOENT)");
}

static void extending_the_kernel(void)
{
    union bpf_attr map = {.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};
    struct perf_event_attr counter = {.type = PERF_TYPE_SOFTWARE, .size = sizeof counter, .disabled = 1};
    uint64_t handled_access = 1;
    CALL(bpf, BPF_MAP_CREATE, &map, 16);
    SHOWS("bpf cmd=0 < fd=3 cmd=0(BPF_MAP_CREATE) | cloexec=1");
    close_result();
    CALL(bpf, JUNK(BPF_MAP_FREEZE), BAD_POINTER, 4);
    SHOWS("bpf cmd=22 < fd=-14(EFAULT) cmd=22(BPF_MAP_FREEZE)");
    CALL(perf_event_open, &counter, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    SHOWS("perf_event_open pid=0 cpu=-1 group_fd=-1 flags=8 < fd=3 | cloexec=1 kernel_path=[perf_event]");
    close_result();
    CALL(perf_event_open, BAD_POINTER, -1, 0, -1, 0);
    SHOWS("perf_event_open pid=-1 cpu=0 group_fd=-1 flags=0 < fd=-14(EFAULT)");
    CALL(landlock_create_ruleset, &handled_access, sizeof handled_access, 0);
    SHOWS("landlock_create_ruleset flags=0 < res=$ | cloexec=1");
    close_result();
    CALL(landlock_create_ruleset, NULL, 0, 0x80);
    SHOWS("landlock_create_ruleset flags=80 < res=$");
    CALL(init_module, "no module", 9, "a=1");
    SHOWS("init_module < res=$ img=no module length=9 uargs=a=1");
    CALL(finit_module, CLOSED_FD, "b=2", 1);
    SHOWS("finit_module < res=-9(EBADF) fd=99 uargs=b=2 flags=1(MODULE_INIT_IGNORE_MODVERSIONS)");
    CALL(delete_module, "none", O_NONBLOCK);
    SHOWS("delete_module < res=-2(ENOENT) name=none flags=2(O_NONBLOCK)");
}

static void undecoded(void)
{
    CALL(getppid);
    SHOWS("getppid < res=%d", getppid());
    CALL(getpriority, 0x77, 0xabc, 1, 2);
    SHOWS("getpriority arg0=77 arg1=ABC < res=-22(EINVAL)");
    for (const int *number = (const int[]){511, 575, 576, 70000, 0}; *number; number++) {
        make_call("unknown", *number, 1, 2, 3, 4, 5, 0xf);
        SHOWS("<unknown> nr=%d arg0=1 arg1=2 arg2=3 arg3=4 arg4=5 arg5=F < res=-38(ENOSYS) nr=%d", *number,
              *number);
    }
}

#ifdef __x86_64__
/* The ABI belongs to the call, not to the program. 6 is close on i386, and lstat here. */
static void through_other_gates(void)
{
    long result;
    syscall(SYS_sched_get_priority_max, 1000 + ++marker);
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(6), "b"(JUNK(CLOSED_FD)) : "r8", "r9", "r10", "r11");
    last_call = "int80";
    last_result = (int)result;
    SHOWS("close fd=99 < res=-9(EBADF)");

    /* x32's writev, with 32-bit iovecs. Most kernels refuse the ABI, but the call is still shown. */
    static char text[] = "x32";
    uint32_t part[] = {(uint32_t)(uintptr_t)text, 3};
    make_call("x32", 0x40000000 | 516, ARGUMENTS(FILE_FD, part, 1));
    SHOWS("writev fd=10 size=3 < res=$ data=x32");
}
#endif

int main(void)
{
    start_calls();
    mapping();
    other_memory();
    semaphores_and_queues();
    extending_the_kernel();
    undecoded();
#ifdef __x86_64__
    through_other_gates();
#endif
    mounting();
    mounting_by_descriptor();
    return 0;
}
