/* Calls on processes and their credentials; see calls.h. Also built for 32-bit x86. */
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/keyctl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

#include "calls.h"

#define FIGURES "fdlimit=1024 pgft_maj=* pgft_min=* vm_size=* vm_rss=* vm_swap=0"
#define NO_PID 999999

static const char *program;
static char name[16];

/* Checks the parent's events, and the child's return if there is a child, which ends at once. */
static void shows_birth(const char *call, const char *flags, const char *more)
{
    pid_t self = getpid(), child = (pid_t)last_result;
    if (child == 0)
        _exit(0);
    SHOWS("%s < res=%d* exe=%s args=one.two. tid=%d* pid=%d* ptid=%d* cwd=" FOLDER " " FIGURES
          " comm=%s cgroups=cpuset=/** flags=%s uid=%d gid=0 vtid=%d* vpid=%d*%s",
          call, child, program, self, self, getppid(), name, flags, geteuid(), self, self, more);
    if (child > 0) {
        THREAD_SHOWS(child,
                     "< %s res=0 exe=%s args=one.two. tid=%d* pid=%d* ptid=%d* cwd=" FOLDER " " FIGURES
                     " comm=%s cgroups=** flags=%s uid=0 gid=0 vtid=%d* vpid=%d*%s | caller_tid=*",
                     call, program, child, child, self, name, flags, child, child, more);
        waitpid(child, NULL, __WALL);
    }
}

#ifndef __aarch64__
/* The child of a raw vfork cannot return from a function, so this uses the C library's. */
static void call_vfork(void)
{
    syscall(SYS_sched_get_priority_max, 1000 + ++marker);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(0);
    last_call = "vfork";
    last_result = child < 0 ? -errno : child;
}
#endif

static void forking(void)
{
    CALL(clone, CLONE_FS | CLONE_NEWUTS | SIGCHLD);
    shows_birth("clone", "130(CLONE_FS|CLONE_NEWUTS)", "");
    uint64_t request[8] = {CLONE_FILES | 0x100000000 /* CLONE_CLEAR_SIGHAND */, [4] = SIGCHLD};
    CALL(clone3, request, sizeof request);
    shows_birth("clone3", "1(CLONE_FILES)", " other_flags=100000000");
#ifndef __aarch64__
    CALL(fork);
    shows_birth("fork", "0", "");
    call_vfork();
    shows_birth("vfork", "134250496(CLONE_VM|CLONE_VFORK)", "");
#endif
}

static void shows_pidfd(const char *call)
{
    if (last_result == 0)
        _exit(0);
    SHOWS("%s < res=$* ** pidfd=3*", call);
    THREAD_SHOWS(last_result, "< %s res=0 ** | pidfd=<NA>", call);
    REQUIRE(waitpid((pid_t)last_result, NULL, 0) > 0 && close(3) == 0);
}

static void forking_with_a_pidfd(void)
{
    int pidfd = -1;
    CALL(clone, CLONE_PIDFD | SIGCHLD, 0, &pidfd);
    shows_pidfd("clone");
    uint64_t request[8] = {CLONE_PIDFD, (uintptr_t)&pidfd, [4] = SIGCHLD};
    pidfd = -1;
    CALL(clone3, request, sizeof request);
    shows_pidfd("clone3");
}

static void forking_past_the_limit(void)
{
    REQUIRE(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0 && setuid(4242) == 0);
    forking();
}

static void run_by_name(void)
{
    const char *arguments[] = {"renamed", "", "a b", NULL}, *environment[] = {"A=1", "B=", NULL};
    CALL(execve, "/none", arguments, environment);
    SHOWS("execve filename=/none < res=-2(ENOENT) exe=renamed args=.a b. tid=%d* ** comm=%s cgroups=** "
          "env=A=1.B=. tty=* pgid=* loginuid=-1 flags=*",
          getpid(), name);
    CALL(execve, BAD_POINTER, BAD_POINTER, NULL);
    SHOWS("execve filename=<NA> < res=-14(EFAULT) exe=<NA> args= tid=**");
    WILL_SHOW(
        execve,
        "execve filename=/usr/bin/true < res=0 exe=renamed args=.a b. tid=%d* pid=%d* ptid=%d* cwd=" FOLDER
        " " FIGURES " comm=true cgroups=** env=A=1.B=. tty=* pgid=%d* loginuid=-1 flags=1(EXE_WRITABLE) "
        "| trusted_exepath=/usr/bin/true filename=/usr/bin/true",
        getpid(), getpid(), getppid(), getpgrp());
    CALL(execve, "/usr/bin/true", arguments, environment);
}

static void run_by_descriptor(void)
{
    const char *arguments[] = {"true", NULL};
    int folder = open("/usr/bin", O_PATH);
    CALL(execveat, FOLDER_FD, "file", arguments, NULL, AT_SYMLINK_NOFOLLOW);
    SHOWS("execveat dirfd=11 pathname=file flags=2(AT_SYMLINK_NOFOLLOW) < res=-13(EACCES) exe=true args= **");
    WILL_SHOW(execveat, "execveat dirfd=3 pathname=true flags=0 < res=0 exe=true args= tid=** env= tty=** "
                        "| trusted_exepath=/usr/bin/true");
    CALL(execveat, folder, "true", arguments, NULL, 0);
}

static void end_thread(void)
{
    WILL_SHOW(exit, "exit status=3");
    CALL(exit, 3);
}

static void end_process(void)
{
    WILL_SHOW(exit_group, "exit_group status=4");
    CALL(exit_group, JUNK(4));
}

static void die(void)
{
    raise(SIGKILL);
}

static void ending(void)
{
    int status;
    siginfo_t info;
    pid_t child = start_child(end_thread);
    CALL(wait4, JUNK(-1), &status, __WALL, NULL);
    SHOWS("wait4 pid=-1 options=1073741824(__WALL) < res=$ status=300");
    THREAD_SHOWS(child, "> procexit status=768 ret=3 sig=0 core=0");
    CALL(wait4, NO_PID, &status, WNOHANG, NULL);
    SHOWS("wait4 pid=999999 options=1(WNOHANG) < res=-10(ECHILD) status=0");
    child = start_child(end_process);
    CALL(waitid, P_PID, child, &info, WEXITED, NULL);
    SHOWS("waitid idtype=1(P_PID) id=%d options=4(WEXITED) < res=0", child);
    CALL(waitid, P_ALL, 0, &info, WEXITED, NULL);
    SHOWS("waitid idtype=0(P_ALL) id=0 options=4(WEXITED) < res=-10(ECHILD)");
    child = start_child(die);
    THREAD_SHOWS(child, "> procexit status=9 ret=0 sig=9(SIGKILL) core=0");
#ifdef __i386__
    CALL(waitpid, -1, &status, 0);
    SHOWS("waitpid pid=-1 options=0 < res=$ status=9");
#else
    wait(NULL);
#endif
}

static void limits(void)
{
    unsigned long pair[2] = {5, -1UL};
    uint64_t wide[2] = {0x100000000, -1ULL}, old[2];
    CALL(setrlimit, RLIMIT_CORE, pair);
    SHOWS("setrlimit resource=4(RLIMIT_CORE) < res=0 cur=5 max=-1");
    CALL(setrlimit, RLIMIT_CPU, BAD_POINTER);
    SHOWS("setrlimit resource=0(RLIMIT_CPU) < res=-14(EFAULT) cur=<NA> max=<NA>");
    CALL(getrlimit, RLIMIT_NOFILE, pair);
    SHOWS("getrlimit resource=7(RLIMIT_NOFILE) < res=0 cur=1024 max=2048");
    CALL(getrlimit, 200, pair);
    SHOWS("getrlimit resource=200 < res=-22(EINVAL) cur=<NA> max=<NA>");
#ifdef __i386__
    CALL(ugetrlimit, RLIMIT_CORE, pair);
    SHOWS("getrlimit resource=4(RLIMIT_CORE) < res=0 cur=5 max=-1");
#endif
    CALL(prlimit64, 0, RLIMIT_CORE, wide, old);
    SHOWS("prlimit pid=0 resource=4(RLIMIT_CORE) < res=0 newcur=4294967296 newmax=-1 oldcur=5 oldmax=-1");
    CALL(prlimit64, NO_PID, RLIMIT_STACK, NULL, NULL);
    SHOWS("prlimit pid=999999 resource=3(RLIMIT_STACK) < res=-3(ESRCH) newcur=-1 newmax=-1 oldcur=-1 "
          "oldmax=-1");
}

static void stop_for_tracer(void)
{
    CALL(ptrace, PTRACE_TRACEME);
    SHOWS("ptrace request=1(PTRACE_TRACEME) pid=0 < res=0 addr=0 data=0");
    raise(SIGSTOP);
}

static void tracing(void)
{
    static long word = 0x1234abcd;
    long peeked;
    pid_t child = start_child(stop_for_tracer);
    waitpid(child, NULL, 0);
    CALL(ptrace, PTRACE_PEEKDATA, child, &word, &peeked);
    SHOWS("ptrace request=3(PTRACE_PEEKDATA) pid=%d* < res=0 addr=%lX data=1234ABCD", child, (long)&word);
    CALL(ptrace, PTRACE_CONT, child, 0, SIGCONT);
    SHOWS("ptrace request=8(PTRACE_CONT) pid=%d* < res=0 addr=0 data=18(SIGCONT)", child);
    waitpid(child, NULL, 0);
    CALL(ptrace, 0x420e, NO_PID, 1, 2);
    SHOWS("ptrace request=0(PTRACE_UNKNOWN) pid=999999 native_request=420E < res=-3(ESRCH) addr=1 data=2");
}

static void sessions(void)
{
    CALL(setpgid, NO_PID, 5);
    SHOWS("setpgid pid=999999 pgid=5* < res=-3*");
    CALL(setpgid, 0, getpgrp());
    SHOWS("setpgid pid=0 pgid=%d* < res=0", getpgrp());
    CALL(setsid);
    SHOWS("setsid < res=%d*", getpid());
    CALL(setsid);
    SHOWS("setsid < res=-1*");
}

static void settings(void)
{
    uint64_t cpus[16] = {1};
    CALL(umask, 027);
    SHOWS("umask mask=027 < res=0");
    CALL(sched_setaffinity, 0, sizeof cpus, cpus);
    SHOWS("sched_setaffinity pid=0 first_cpus=1 < res=0");
    CALL(sched_setaffinity, 0, sizeof cpus, BAD_POINTER);
    SHOWS("sched_setaffinity pid=0 first_cpus=<NA> < res=-14(EFAULT)");
    CALL(sched_getaffinity, 0, sizeof cpus, cpus);
    SHOWS("sched_getaffinity pid=0 < res=$");
    CALL(sched_getaffinity, NO_PID, sizeof cpus, cpus);
    SHOWS("sched_getaffinity pid=999999 < res=-3(ESRCH)");
}

static void confining(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog filter = {1, &allow};
    move_descriptor(open("/proc/self/ns/uts", O_RDONLY), 20);
    CALL(unshare, CLONE_NEWUTS | CLONE_FILES);
    SHOWS("unshare flags=129(CLONE_FILES|CLONE_NEWUTS) < res=0");
    CALL(unshare, CLONE_PIDFD);
    SHOWS("unshare flags=0 other_flags=4096(CLONE_PIDFD) < res=-22(EINVAL)");
    CALL(setns, 20, CLONE_NEWUTS);
    SHOWS("setns fd=20 nstype=128(CLONE_NEWUTS) < res=0");
    CALL(setns, 20, CLONE_NEWNET);
    SHOWS("setns fd=20 nstype=16(CLONE_NEWNET) < res=-22(EINVAL)");
    CALL(prctl, PR_SET_NAME, "a_name_that_is_too_long");
    SHOWS("prctl < res=0 option=15(PR_SET_NAME) arg2_str=a_name_that_is_");
    CALL(prctl, PR_SET_DUMPABLE, 0);
    SHOWS("prctl < res=0 option=4(PR_SET_DUMPABLE) arg2_int=0");
    CALL(prctl, 4242, 7);
    SHOWS("prctl < res=-22(EINVAL) option=4242 arg2_int=7");
    CALL(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
    SHOWS("seccomp op=1 < res=3 | flags=8 cloexec=1");
    CALL(seccomp, 77, 0, NULL);
    SHOWS("seccomp op=77 < res=-22(EINVAL)");
}

static void process_descriptors(void)
{
    CALL(pidfd_open, getpid(), O_NONBLOCK);
    SHOWS("pidfd_open < fd=3 pid=%d* flags=1(PIDFD_NONBLOCK) | cloexec=1", getpid());
    CALL(pidfd_open, NO_PID, 0);
    SHOWS("pidfd_open < fd=-3(ESRCH) pid=999999 flags=0");
    CALL(pidfd_getfd, 3, FILE_FD, 0);
    SHOWS("pidfd_getfd < fd=4 pid_fd=3 target_fd=10 flags=0 | passed=*" FOLDER "/file.");
    CALL(pidfd_getfd, 3, CLOSED_FD, 0);
    SHOWS("pidfd_getfd < fd=-9(EBADF) pid_fd=3 target_fd=99 flags=0");
    close_range(3, 4, 0);
}

/* `x` is u or g, and `suffix` is 32 for the calls of i386 that take whole ids. Ends with ids 4, 5 and 6. */
#define ID_CALLS(x, suffix, type)                                                                            \
    do {                                                                                                     \
        type ids[3];                                                                                         \
        CALL(set##x##id##suffix, 0);                                                                         \
        SHOWS("set" #x "id " #x "id=0* < res=0");                                                            \
        CALL(setre##x##id##suffix, 3, -1);                                                                   \
        SHOWS("setre" #x "id < res=0 r" #x "id=3* e" #x "id=-1*");                                           \
        CALL(setres##x##id##suffix, 4, JUNK(5), 6);                                                          \
        SHOWS("setres" #x "id r" #x "id=4* e" #x "id=5* s" #x "id=6* < res=0 | new_" #x "id=*");             \
        CALL(get##x##id##suffix);                                                                            \
        SHOWS("get" #x "id < " #x "id=4*");                                                                  \
        CALL(gete##x##id##suffix);                                                                           \
        SHOWS("gete" #x "id < e" #x "id=5*");                                                                \
        CALL(getres##x##id##suffix, ids, ids + 1, ids + 2);                                                  \
        SHOWS("getres" #x "id < res=0 r" #x "id=4* e" #x "id=5* s" #x "id=6*");                              \
    } while (0)

#define REFUSED_ID_CALLS(x)                                                                                  \
    do {                                                                                                     \
        CALL(set##x##id, 9);                                                                                 \
        SHOWS("set" #x "id " #x "id=9* < res=-1(EPERM)");                                                    \
        CALL(setre##x##id, 9, 8);                                                                            \
        SHOWS("setre" #x "id < res=-1(EPERM) r" #x "id=9* e" #x "id=8*");                                    \
        CALL(setres##x##id, 9, 8, 7);                                                                        \
        SHOWS("setres" #x "id r" #x "id=9* e" #x "id=8* s" #x "id=7* < res=-1(EPERM)");                      \
        CALL(getres##x##id, BAD_POINTER, BAD_POINTER, BAD_POINTER);                                          \
        SHOWS("getres" #x "id < res=-14(EFAULT) r" #x "id=<NA> e" #x "id=<NA> s" #x "id=<NA>");              \
    } while (0)

#ifdef __i386__
typedef uint16_t plain_id;

static void whole_identities(void)
{
    ID_CALLS(g, 32, uint32_t);
    ID_CALLS(u, 32, uint32_t);
}
#else
typedef uint32_t plain_id;
#endif

static void identities(void)
{
    ID_CALLS(g, , plain_id);
    ID_CALLS(u, , plain_id);
    REFUSED_ID_CALLS(g);
    REFUSED_ID_CALLS(u);
}

static void capabilities_and_keys(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{.effective = 1, .permitted = 7, .inheritable = 2}, {0, 1, 0}};
    CALL(capset, &header, sets);
    SHOWS("capset < res=0 cap_inheritable=2 cap_permitted=100000007 cap_effective=1");
    sets[0].permitted = 0xff;
    CALL(capset, &header, sets);
    SHOWS("capset < res=-1(EPERM) cap_inheritable=2 cap_permitted=100000007 cap_effective=1");
    CALL(keyctl, KEYCTL_JOIN_SESSION_KEYRING, "ring");
    SHOWS("keyctl < res=$ operation=1(KEYCTL_JOIN_SESSION_KEYRING) arg2=ring arg3=0 arg4=0 arg5=0");
    CALL(keyctl, KEYCTL_SEARCH, KEY_SPEC_SESSION_KEYRING, "user", "none", 0);
    SHOWS("keyctl < res=-126(ENOKEY) operation=10(KEYCTL_SEARCH) arg2=-3 arg3=user arg4=none arg5=0");
}

int main(int count, char **arguments)
{
    REQUIRE(count == 3); /* "one" and "two", which the lines of clone show */
    program = arguments[0];
    start_calls();
    REQUIRE(prctl(PR_GET_NAME, name) == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 2048}) == 0);
    forking();
    forking_with_a_pidfd();
    in_child(forking_past_the_limit);
    in_child(run_by_name);
    in_child(run_by_descriptor);
    ending();
    in_child(limits);
    tracing();
    in_child(sessions);
    in_child(settings);
    in_child(confining);
    process_descriptors();
    in_child(identities);
#ifdef __i386__
    in_child(whole_identities);
#endif
    in_child(capabilities_and_keys);
    return 0;
}
