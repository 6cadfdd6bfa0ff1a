/* What calls report about files, timers, signals and the machine; see calls.h. Also built for 32-bit x86. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>

#include "calls.h"

#define FILE_STATUS "st_mode=0100644 st_size=12 st_uid=root st_gid=root st_rdev=<NA>"
#define TMPFS "f_type=1021994 f_bsize=%ld f_blocks=%llu f_files=%llu f_flags=1020"

static long buffer[128];

static void shows_file_system(const char *line)
{
    struct statfs64 figures;
    REQUIRE(statfs64(".", &figures) == 0);
    SHOWS("%s < res=0 | " TMPFS, line, (long)figures.f_bsize, (unsigned long long)figures.f_blocks,
          (unsigned long long)figures.f_files);
}

static void statuses(void)
{
    CALL(fstat, FILE_FD, buffer);
    SHOWS("fstat fd=10 < res=0 | " FILE_STATUS);
    CALL(fstat, CLOSED_FD, buffer);
    SHOWS("fstat fd=99 < res=-9(EBADF) | st_mode=<NA> st_size=<NA>");
    CALL(statx, AT_FDCWD, "file", 0, 0x7ff, buffer);
    SHOWS("statx ** < res=0 | st_mode=0100644 st_size=12 st_uid=root stx_attributes=0");
    CALL(fstatfs, FILE_FD, buffer);
    shows_file_system("fstatfs fd=10");
#ifndef __aarch64__
    CALL(stat, "/dev/null", buffer);
    SHOWS("stat < res=0 path=/dev/null | st_mode=020666 st_size=0 st_rdev=103");
#endif
#ifdef __i386__
    CALL(lstat64, "file", buffer);
    SHOWS("lstat64 < res=0 path=file | " FILE_STATUS);
    CALL(statfs64, FOLDER, 84, buffer);
    shows_file_system("statfs path=" FOLDER);
    CALL(fstatat64, AT_FDCWD, "file", buffer, 0);
#else
    CALL(newfstatat, AT_FDCWD, "file", buffer, 0);
#endif
    SHOWS("newfstatat < res=0 ** | " FILE_STATUS);
}

static void the_machine(void)
{
    struct utsname names;
    CALL(uname, &names);
    SHOWS("uname({sysname=\"Linux\", nodename=\"%s\", release=\"%s\", machine=\"%s\"}) = 0", names.nodename,
          names.release, names.machine);
    SHOWS("uname arg0=%lX < res=0 | sysname=Linux", (long)&names);
    CALL(uname, BAD_POINTER);
    SHOWS("uname(0x8) = -1 EFAULT");

    struct sysinfo figures;
    CALL(sysinfo, &figures);
    SHOWS("sysinfo({uptime=%ld, totalram=%lu, freeram=%lu, totalswap=0, freeswap=0, procs=%d, mem_unit=%u}) "
          "= 0",
          figures.uptime, figures.totalram, figures.freeram, figures.procs, figures.mem_unit);
    CALL(sysinfo, BAD_POINTER);
    SHOWS("sysinfo(0x8) = -1 EFAULT");
}

static void groups(void)
{
#ifdef __i386__
    CALL(setgroups32, 1, (uint32_t[]){70000});
    SHOWS("setgroups(1, [70000]) = 0");
    CALL(getgroups32, 8, buffer);
    SHOWS("getgroups(8, [70000]) = 1");
    uint16_t ids[] = {4, 27};
#else
    uint32_t ids[] = {4, 27};
#endif
    CALL(setgroups, JUNK(2), ids);
    SHOWS("setgroups(2, [4,27]) = 0");
    CALL(setgroups, 2, BAD_POINTER);
    SHOWS("setgroups(2, 0x8) = -1 EFAULT");
    CALL(getgroups, 8, buffer);
    SHOWS("getgroups(8, [4,27]) = 2");
    CALL(getgroups, JUNK(0), NULL);
    SHOWS("getgroups(0, NULL) = 2");
    CALL(getgroups, 1, buffer);
    SHOWS("getgroups(1, %p) = -1 EINVAL", (void *)buffer);
}

static void the_process(void)
{
    CALL(getpgid, JUNK(0));
    SHOWS("getpgid(0) = $");
    CALL(getpgid, -1);
    SHOWS("getpgid(-1) = -1 ESRCH");
    CALL(getsid, 0);
    SHOWS("getsid(0) = $");
    CALL(getsid, -1);
    SHOWS("getsid(-1) = -1 ESRCH");
    CALL(setpriority, PRIO_PROCESS, 0, -1);
    SHOWS("setpriority(PRIO_PROCESS, 0, -1) = 0");
    CALL(setpriority, 9, 0, 0);
    SHOWS("setpriority(0x9, 0, 0) = -1 EINVAL");
    CALL(getpriority, PRIO_PROCESS, 0);
    SHOWS("getpriority(PRIO_PROCESS, 0) = 21");
    CALL(getpriority, PRIO_PGRP, -1);
    SHOWS("getpriority(PRIO_PGRP, -1) = -1 ESRCH");
    CALL(getrusage, RUSAGE_SELF, buffer);
    SHOWS("getrusage(RUSAGE_SELF, {ru_utime=%ld*s, ru_stime=%ld*s, ru_maxrss=%ld}) = 0", buffer[0], buffer[2],
          buffer[4]);
    CALL(getrusage, RUSAGE_CHILDREN, BAD_POINTER);
    SHOWS("getrusage(RUSAGE_CHILDREN, 0x8) = -1 EFAULT");
#ifndef __aarch64__
    CALL(arch_prctl, 0x1011, 0);
    SHOWS("arch_prctl(ARCH_GET_CPUID, 0) = 1");
    CALL(arch_prctl, 7, 0xabc);
    SHOWS("arch_prctl(0x7, 0xabc) = -1 EINVAL");
#endif
}

static void clocks(void)
{
    CALL(gettimeofday, buffer, NULL);
    SHOWS("gettimeofday(%ld*s, NULL) = 0", buffer[0]);
    CALL(gettimeofday, BAD_POINTER, NULL);
    SHOWS("gettimeofday(0x8, NULL) = -1 EFAULT");
    CALL(clock_gettime, CLOCK_REALTIME, buffer);
    SHOWS("clock_gettime(CLOCK_REALTIME, %ld*s) = 0", buffer[0]);
    CALL(clock_getres, CLOCK_MONOTONIC_COARSE, buffer);
    SHOWS("clock_getres(CLOCK_MONOTONIC_COARSE, 0.0*s) = 0");
    CALL(clock_getres, 77, NULL);
    SHOWS("clock_getres(0x4d, NULL) = -1 EINVAL");
    CALL(clock_settime, CLOCK_MONOTONIC, ((long[]){1, 2}));
    SHOWS("clock_settime(CLOCK_MONOTONIC, 1.000000002s) = -1 EINVAL");

    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{7, 0}, {3000, 0}}, NULL);
    CALL(getitimer, ITIMER_VIRTUAL, buffer);
    SHOWS("getitimer(ITIMER_VIRTUAL, {value=%ld*s, interval=7s}) = 0", buffer[2]);
    CALL(getitimer, 9, NULL);
    SHOWS("getitimer(0x9, NULL) = -1 EINVAL");
}

static void timers(void)
{
    int timer = -1;
    struct sigevent notice = {.sigev_notify = SIGEV_NONE, .sigev_signo = SIGALRM};
    CALL(timer_create, CLOCK_MONOTONIC, &notice, &timer);
    SHOWS("timer_create(CLOCK_MONOTONIC, {sig=SIGALRM, notify=SIGEV_NONE}, %d) = 0", timer);
    CALL(timer_create, 77, NULL, BAD_POINTER);
    SHOWS("timer_create(0x4d, NULL, 0x8) = -1 EINVAL");
    CALL(timer_settime, JUNK(timer), 0, ((long[]){7, 0, 3000, 4}), NULL);
    SHOWS("timer_settime(%d, 0, {value=3000.000000004s, interval=7s}, NULL) = 0", timer);
    CALL(timer_settime, timer, TIMER_ABSTIME, BAD_POINTER, NULL);
    SHOWS("timer_settime(%d, TIMER_ABSTIME, 0x8, NULL) = -1 EFAULT", timer);
    CALL(timer_gettime, timer, buffer);
    SHOWS("timer_gettime(%d, {value=%ld*s, interval=7s}) = 0", timer, buffer[2]);
#ifdef __i386__
    CALL(timer_settime64, timer, 0, ((int64_t[]){8, 0, 3000, 4}), NULL);
    SHOWS("timer_settime(%d, 0, {value=3000.000000004s, interval=8s}, NULL) = 0", timer);
    CALL(timer_gettime64, timer, buffer);
    SHOWS("timer_gettime(%d, {value=*s, interval=8s}) = 0", timer);
    CALL(clock_getres_time64, CLOCK_MONOTONIC_COARSE, buffer);
    SHOWS("clock_getres(CLOCK_MONOTONIC_COARSE, 0.0*s) = 0");
    CALL(clock_settime64, CLOCK_MONOTONIC, ((int64_t[]){1, 2}));
    SHOWS("clock_settime(CLOCK_MONOTONIC, 1.000000002s) = -1 EINVAL");
#endif
    for (int round = 0; round < 2; round++) {
        CALL(timer_getoverrun, timer);
        SHOWS("timer_getoverrun(%d) = %s", timer, round ? "-1 EINVAL" : "0");
        CALL(timer_delete, timer);
        SHOWS("timer_delete(%d) = %s", timer, round ? "-1 EINVAL" : "0");
    }
    CALL(timer_gettime, timer, NULL);
    SHOWS("timer_gettime(%d, NULL) = -1 EINVAL", timer);
}

static void on_signal(int number)
{
    (void)number;
}

static void signals(void)
{
    uint64_t user = 1 << (SIGUSR1 - 1), none = 0;
    signal(SIGUSR1, on_signal);
    CALL(rt_sigaction, SIGUSR1, NULL, buffer, sizeof user);
    SHOWS("rt_sigaction(SIGUSR1, NULL, {handler=%#lx, sa_mask=[USR1], sa_flags=*SA_RESTART}, 8) = 0",
          (long)on_signal);
    CALL(rt_sigprocmask, SIG_SETMASK, &user, NULL, sizeof user);
    CALL(rt_sigprocmask, SIG_BLOCK, NULL, buffer, sizeof user);
    SHOWS("rt_sigprocmask(SIG_BLOCK, NULL, [USR1], 8) = 0");

    raise(SIGUSR1);
    CALL(rt_sigtimedwait, &user, NULL, NULL, sizeof user);
    SHOWS("rt_sigtimedwait([USR1], NULL, NULL, 8) = 10 (SIGUSR1)");
    CALL(rt_sigtimedwait, &user, NULL, ((long[]){0, 5}), sizeof user);
    SHOWS("rt_sigtimedwait([USR1], NULL, 0.000000005s, 8) = -1 EAGAIN");
#ifdef __i386__
    CALL(rt_sigtimedwait_time64, &user, NULL, ((int64_t[]){0, 5}), sizeof user);
    SHOWS("rt_sigtimedwait([USR1], NULL, 0.000000005s, 8) = -1 EAGAIN");
#endif
    raise(SIGUSR1);
    CALL(rt_sigsuspend, &none, sizeof none);
    SHOWS("rt_sigsuspend([], 8) = ? ERESTARTNOHAND");

    static char room[1 << 16];
    CALL(sigaltstack, (&(stack_t){room, 0, sizeof room}), buffer);
    SHOWS("sigaltstack({ss_sp=%p, ss_flags=0, ss_size=65536}, {ss_sp=NULL, ss_flags=SS_DISABLE, ss_size=0}) "
          "= 0",
          (void *)room);
    CALL(sigaltstack, NULL, BAD_POINTER);
    SHOWS("sigaltstack(NULL, 0x8) = -1 EFAULT");
}

static void end_with_three(void)
{
    exit(3);
}

static void children_and_messages(void)
{
    pid_t child = start_child(end_with_three);
    CALL(waitid, P_PID, child, buffer, WEXITED, NULL);
    SHOWS("waitid ** < res=0 | si_code=1 si_status=3");
    CALL(sendto, CLOSED_FD, "x", 1, JUNK(MSG_NOSIGNAL), NULL, 0);
    SHOWS("sendto ** < res=-9(EBADF) data=x | msg_flags=4000 address=0");
    CALL(recvfrom, CLOSED_FD, buffer, 1, MSG_DONTWAIT, BAD_POINTER, NULL);
    SHOWS("recvfrom ** < res=-9(EBADF) ** | msg_flags=40 address=8");
}

int main(void)
{
    start_calls();
    statuses();
    the_machine();
    groups();
    the_process();
    clocks();
    timers();
    signals();
    children_and_messages();
    return 0;
}
