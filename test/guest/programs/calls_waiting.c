/* Calls that wait, signal and notify; see calls.h. Also built for 32-bit x86. */
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/fanotify.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "calls.h"

#define PIPE_OUT 12 /* has a byte to read */
#define PIPE_IN 13
#define NO_TIMEOUT "none"

static uint64_t interrupt_mask = 1 << (SIGINT - 1);

/* A descriptor in a list is shown as its number, a colon, a letter for its kind, and its events in hex. */
static void polling(void)
{
    struct pollfd list[] = {{PIPE_OUT, POLLIN | POLLRDHUP, 0}, {PIPE_IN, POLLPRI, 0}, {PIPE_IN, POLLOUT, 0}};
#ifdef SYS_poll
    CALL(poll, list, JUNK(3), JUNK(-1));
    SHOWS("poll fds=12:p9 13:p2 13:p4 timeout=-1 < res=2 fds=12:p1 13:p4");
    CALL(poll, BAD_POINTER, 1, 5);
    SHOWS("poll fds= timeout=5 < res=-14(EFAULT) fds=");
    CALL(poll, NULL, 0, 0);
    SHOWS("poll fds= timeout=0 < res=0 fds=");
#endif
    CALL(ppoll, list, 1, ((long[]){1, 5}), &interrupt_mask, sizeof interrupt_mask);
    SHOWS("ppoll fds=12:p9 timeout=1000000005* sigmask=SIGINT < res=1 fds=12:p1");
    CALL(ppoll, list, 1, NULL, &interrupt_mask, 1);
    SHOWS("ppoll fds=12:p9 timeout=" NO_TIMEOUT " sigmask=SIGINT < res=-22(EINVAL) fds=");
#ifdef __i386__
    CALL(ppoll_time64, list, 1, ((int64_t[]){5000000000, 5}), NULL, 0);
    SHOWS("ppoll fds=12:p9 timeout=5000000000000000005* sigmask=* < res=1 fds=12:p1");
#endif
}

static fd_set readable, writable;

static void fill_sets(void)
{
    FD_ZERO(&readable);
    FD_SET(PIPE_OUT, &readable);
    FD_SET(PIPE_IN, &readable);
    FD_SET(15, &readable); /* past the count */
    FD_ZERO(&writable);
    FD_SET(PIPE_IN, &writable);
}

static void selecting(void)
{
    fill_sets();
    CALL(pselect6, 14, &readable, &writable, NULL, ((long[]){0, 7}), NULL);
    SHOWS("pselect6 fds=12:p1 13:p5 timeout=7* < res=2 fds=12:p1 13:p4");
    CALL(pselect6, -1, &readable, NULL, NULL, NULL, NULL);
    SHOWS("pselect6 fds= timeout=" NO_TIMEOUT " < res=-22(EINVAL) fds=");
    fill_sets();
#if defined(__x86_64__)
    CALL(select, 13, &readable, NULL, NULL, NULL);
    SHOWS("select < res=1 | fds=12:p1");
    CALL(select, 13, BAD_POINTER, NULL, NULL, NULL);
    SHOWS("select < res=-14(EFAULT)");
#elif defined(__i386__)
    CALL(select, ((long[]){13, (long)&readable, 0, 0, 0}));
    SHOWS("select < res=1 | fds=12:p1");
    CALL(_newselect, 14, NULL, &writable, NULL, NULL);
    SHOWS("select < res=1 | fds=13:p4");
    CALL(pselect6_time64, 13, &readable, NULL, NULL, ((int64_t[]){1, 7}), NULL);
    SHOWS("pselect6 fds=12:p1 timeout=1000000007* < res=1 fds=12:p1");
#endif
}

static void epolling(void)
{
    /* Its bytes spell the data, so that the set that is ready can be read as text. */
    struct epoll_event wanted = {EPOLLIN, {.u64 = 0x6867666564636261}}, ready[4];
    CALL(epoll_create1, EPOLL_CLOEXEC);
    SHOWS("epoll_create1 flags=1(EPOLL_CLOEXEC) < res=3 | cloexec=1");
    CALL(epoll_create1, 2);
    SHOWS("epoll_create1 flags=0 other_flags=2 < res=-22(EINVAL)");
    CALL(epoll_ctl, 3, EPOLL_CTL_ADD, PIPE_OUT, &wanted);
    SHOWS("epoll_ctl epfd=3 op=1(EPOLL_CTL_ADD) fd=12 events=1(EPOLLIN) data=6867666564636261 < res=0");
    CALL(epoll_ctl, 3, EPOLL_CTL_DEL, PIPE_IN, NULL);
    SHOWS("epoll_ctl epfd=3 op=2(EPOLL_CTL_DEL) fd=13 data=0 < res=-2(ENOENT)");
    CALL(epoll_pwait, 3, ready, 4, JUNK(-1), NULL, 0);
    SHOWS("epoll_pwait epfd=3 maxevents=4 timeout=-1 < res=1 | ready=....abcdefgh");
    CALL(epoll_pwait, 3, ready, 0, 10, NULL, 0);
    SHOWS("epoll_pwait epfd=3 maxevents=0 timeout=10 < res=-22(EINVAL)");
    CALL(epoll_pwait2, 3, ready, 4, ((int64_t[]){3, 4}), NULL, 0);
    SHOWS("epoll_pwait2 epfd=3 maxevents=4 timeout=3000000004* < res=1 | ready=....abcdefgh");
    CALL(epoll_pwait2, CLOSED_FD, ready, 4, NULL, NULL, 0);
    SHOWS("epoll_pwait2 epfd=99 maxevents=4 timeout=" NO_TIMEOUT " < res=-9(EBADF)");
#ifdef SYS_epoll_wait
    CALL(epoll_wait, 3, ready, JUNK(4), 0);
    SHOWS("epoll_wait maxevents=4 < res=1 | ready=....abcdefgh");
    CALL(epoll_wait, CLOSED_FD, ready, 2, 0);
    SHOWS("epoll_wait maxevents=2 < res=-9(EBADF)");
    CALL(epoll_create, 1);
    SHOWS("epoll_create size=1 < res=4");
    close_result();
    CALL(epoll_create, -1);
    SHOWS("epoll_create size=-1 < res=-22(EINVAL)");
#endif
    close(3);
}

static void on_signal(int number)
{
    (void)number;
}

static void sleeping(void)
{
    uint32_t word = 0;
    unsigned long address = (unsigned long)&word;
    CALL(futex, &word, FUTEX_WAKE_PRIVATE, JUNK(1));
    SHOWS("futex addr=%lX op=129(FUTEX_PRIVATE_FLAG|FUTEX_WAKE) val=1 < res=0", address);
    CALL(futex, &word, FUTEX_WAIT, 5, NULL);
    SHOWS("futex addr=%lX op=0(FUTEX_WAIT) val=5 < res=-11(EAGAIN)", address);
    CALL(nanosleep, ((long[]){0, 1000}), NULL);
    SHOWS("nanosleep interval=1000* < res=0");
    CALL(nanosleep, BAD_POINTER, NULL);
    SHOWS("nanosleep interval=<NA> < res=-14(EFAULT)");
    CALL(clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, ((long[]){0, 2}), NULL);
    SHOWS("clock_nanosleep clockid=1(CLOCK_MONOTONIC) flags=1(TIMER_ABSTIME) interval=2* < res=0");
#ifdef __i386__
    CALL(futex_time64, &word, FUTEX_WAKE, 2);
    SHOWS("futex addr=%lX op=1(FUTEX_WAKE) val=2 < res=0", address);
    CALL(clock_nanosleep_time64, CLOCK_REALTIME, TIMER_ABSTIME, ((int64_t[]){1, 2}), NULL);
    SHOWS("clock_nanosleep clockid=0(CLOCK_REALTIME) flags=1(TIMER_ABSTIME) interval=1000000002* < res=0");
#endif

    /* The program sees EINTR, and the tracer the kernel's own code. The timer repeats, lest it come early. */
    signal(SIGALRM, on_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    CALL(clock_nanosleep, CLOCK_BOOTTIME, 0, ((long[]){1000, 0}), NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    SHOWS("clock_nanosleep clockid=7(CLOCK_BOOTTIME) flags=0 interval=1000000000000* "
          "< res=-516(ERESTART_RESTARTBLOCK)");
    THREAD_SHOWS(gettid(), "> signaldeliver spid=0 dpid=%d* sig=14(SIGALRM)", gettid());
    THREAD_SHOWS(gettid(), "> switch next=* pgft_maj=* pgft_min=* vm_size=* vm_rss=* vm_swap=0");
}

static void signalling(void)
{
    pid_t self = getpid();
    signal(SIGUSR1, on_signal);
    CALL(kill, JUNK(self), JUNK(SIGUSR1));
    SHOWS("kill pid=%d* sig=10(SIGUSR1) < res=0", self);
    THREAD_SHOWS(self, "> signaldeliver spid=%d* dpid=%d* sig=10(SIGUSR1)", self, self);
    CALL(kill, -999999, SIGTERM);
    SHOWS("kill pid=-999999 sig=15(SIGTERM) < res=-3(ESRCH)");
    CALL(tkill, self, 0);
    SHOWS("tkill tid=%d* sig=0 < res=0", self);
    CALL(tkill, 999999, SIGHUP);
    SHOWS("tkill tid=999999 sig=1(SIGHUP) < res=-3(ESRCH)");
    CALL(tgkill, self, self, SIGCONT);
    SHOWS("tgkill pid=%d* tid=%d* sig=18(SIGCONT) < res=0", self, self);
    CALL(tgkill, self, 999999, 40);
    SHOWS("tgkill pid=%d* tid=999999 sig=40* < res=-3(ESRCH)", self);
    long fd = syscall(SYS_pidfd_open, self, 0);
    CALL(pidfd_send_signal, fd, SIGCONT, NULL, 0);
    SHOWS("pidfd_send_signal fd=3 sig=18(SIGCONT) flags=0 < res=0");
    CALL(pidfd_send_signal, CLOSED_FD, SIGKILL, NULL, 0);
    SHOWS("pidfd_send_signal fd=99 sig=9(SIGKILL) flags=0 < res=-9(EBADF)");
    close((int)fd);
}

static void handling_signals(void)
{
    unsigned long ignore[5] = {1};
    uint64_t mask = interrupt_mask | 1ULL << 33;
    CALL(rt_sigaction, SIGUSR2, ignore, NULL, sizeof mask);
    SHOWS("rt_sigaction sig=12(SIGUSR2) handler=1 < res=0");
    CALL(rt_sigaction, SIGKILL, NULL, ignore, 1);
    SHOWS("rt_sigaction sig=9(SIGKILL) < res=-22(EINVAL)");
    CALL(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
    SHOWS("rt_sigprocmask how=1(SIG_UNBLOCK) set=SIGINT realtime=2 < res=0");
    CALL(rt_sigprocmask, SIG_BLOCK, NULL, BAD_POINTER, sizeof mask);
    SHOWS("rt_sigprocmask how=0(SIG_BLOCK) < res=-14(EFAULT)");
#ifdef SYS_alarm
    CALL(alarm, JUNK(1000));
    SHOWS("alarm seconds=1000 < res=0");
#endif
    CALL(setitimer, ITIMER_REAL, ((long[]){1, 2, 3000, 4}), NULL);
    SHOWS("setitimer which=0(ITIMER_REAL) value=3000000004000* interval=1000002000* < res=0");
    CALL(setitimer, 9, ((long[4]){0}), NULL);
    SHOWS("setitimer which=9 value=0* interval=0* < res=-22(EINVAL)");
}

static void notifying(void)
{
    CALL(eventfd2, JUNK(7), EFD_CLOEXEC | EFD_SEMAPHORE);
    SHOWS("eventfd2 initval=7 < res=3 flags=4096(O_CLOEXEC) other_flags=1");
    close_result();
    CALL(eventfd2, 0, 2);
    SHOWS("eventfd2 initval=0 < res=-22(EINVAL) flags=0(O_NONE) other_flags=2");
    CALL(signalfd4, -1, &interrupt_mask, sizeof interrupt_mask, O_NONBLOCK);
    SHOWS("signalfd4 fd=-1* mask=2 < res=3 flags=64(O_NONBLOCK)");
    close_result();
    CALL(signalfd4, FILE_FD, &interrupt_mask, sizeof interrupt_mask, 0);
    SHOWS("signalfd4 fd=10 mask=2 < res=-22(EINVAL) flags=0(O_NONE)");
    CALL(inotify_init1, O_CLOEXEC);
    SHOWS("inotify_init1 < res=3 flags=4096(O_CLOEXEC)");
    close_result();
    CALL(inotify_init1, 1);
    SHOWS("inotify_init1 < res=-22(EINVAL) flags=0(O_NONE) other_flags=1");
    CALL(fanotify_init, FAN_CLOEXEC, O_RDWR);
    SHOWS("fanotify_init flags=1 file_flags=2 < fd=3 | cloexec=1 kernel_path=[fanotify]");
    CALL(fanotify_mark, 3, FAN_MARK_ADD, WIDE(FAN_OPEN), FOLDER_FD, "file");
    SHOWS("fanotify_mark fd=3 flags=1 mask=20 dirfd=11 path=file < res=0");
    CALL(fanotify_mark, 3, FAN_MARK_ADD, WIDE(0x100000000), FOLDER_FD, "none");
    SHOWS("fanotify_mark fd=3 flags=1 mask=100000000 dirfd=11 path=none < res=-22(EINVAL)");
    close(3);
    CALL(fanotify_init, 0xc, 0);
    SHOWS("fanotify_init flags=C file_flags=0 < fd=-22(EINVAL)");
}

static void timers(void)
{
    CALL(timerfd_create, CLOCK_MONOTONIC, TFD_CLOEXEC);
    SHOWS("timerfd_create clockid=1 flags=0 other_flags=524288(O_CLOEXEC) < res=3 | cloexec=1");
    CALL(timerfd_create, 77, 0);
    SHOWS("timerfd_create clockid=77 flags=0 < res=-22(EINVAL)");
    CALL(timerfd_settime, 3, 0, ((long[]){1, 2, 3, 4}), NULL);
    SHOWS("timerfd_settime fd=3 flags=0 value=3000000004* interval=1000000002* < res=0");
    CALL(timerfd_settime, 3, TFD_TIMER_ABSTIME, BAD_POINTER, NULL);
    SHOWS("timerfd_settime fd=3 flags=1(TIMER_ABSTIME) value=<NA> interval=<NA> < res=-14(EFAULT)");
    CALL(timerfd_gettime, 3, (long[4]){0});
    SHOWS("timerfd_gettime fd=3 < res=0");
    CALL(timerfd_gettime, CLOSED_FD, NULL);
    SHOWS("timerfd_gettime fd=99 < res=-9(EBADF)");
    CALL(clock_gettime, CLOCK_MONOTONIC_RAW, (long[2]){0});
    SHOWS("clock_gettime clockid=4(CLOCK_MONOTONIC_RAW) < res=0");
    CALL(clock_gettime, 77, NULL);
    SHOWS("clock_gettime clockid=77 < res=-22(EINVAL)");
#ifdef __i386__
    CALL(timerfd_gettime64, 3, (int64_t[4]){0});
    SHOWS("timerfd_gettime fd=3 < res=0");
    CALL(clock_gettime64, CLOCK_TAI, (int64_t[2]){0});
    SHOWS("clock_gettime clockid=11(CLOCK_TAI) < res=0");
    CALL(timerfd_settime64, 3, 0, ((int64_t[]){1, 2, 3, 4}), NULL);
    SHOWS("timerfd_settime fd=3 flags=0 value=3000000004* interval=1000000002* < res=0");
#endif
    close(3);
}

#ifndef __aarch64__
static void notifying_without_flags(void)
{
    CALL(eventfd, 7);
    SHOWS("eventfd initval=7 flags=0 < res=$");
    close_result();
    CALL(signalfd, -1, &interrupt_mask, sizeof interrupt_mask);
    SHOWS("signalfd fd=-1* mask=2 flags=0 < res=$");
    close_result();
    CALL(inotify_init);
    SHOWS("inotify_init flags=0 < res=$");
    close_result();
}

static void out_of_descriptors(void)
{
    REQUIRE(syscall(SYS_prlimit64, 0, 7 /* RLIMIT_NOFILE */, (uint64_t[]){3, 3}, NULL) == 0);
    notifying_without_flags();
}
#endif

int main(void)
{
    int ends[2];
    start_calls();
    REQUIRE(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
    move_descriptor(ends[0], PIPE_OUT);
    move_descriptor(ends[1], PIPE_IN);
    polling();
    selecting();
    epolling();
    sleeping();
    signalling();
    handling_signals();
    notifying();
    timers();
#ifndef __aarch64__
    notifying_without_flags();
    in_child(out_of_descriptors);
#endif
    return 0;
}
