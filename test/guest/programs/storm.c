/*
 * storm SEED STEPS: a seeded storm of forks, execs, threads, copies, closes and passed descriptors. When it
 * is over it prints how many threads live on, paused, for their state to be compared with /proc.
 *
 * Processes run side by side. The threads of one process take turns, since no trace can tell which of two
 * simultaneous calls on one descriptor came first.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOLDER "/tmp/storm"
#define FIRST_FD 3
#define FD_RANGE 24
#define THREAD_LIMIT 40

/* Above the numbers that the storm plays with. */
enum {
    BOARD_FD = 200,
    POST_FD,
    MAILBOX_FD,
};

static struct board {
    atomic_int steps_left, busy, alive;
} * board;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int own_threads = 1, own_busy = 1;
static _Thread_local unsigned seed;

static int pick(int limit)
{
    return rand_r(&seed) % limit;
}

static int any_fd(void)
{
    return FIRST_FD + pick(FD_RANGE);
}

static int maybe(int flag)
{
    return pick(2) ? flag : 0;
}

static void make_descriptor(void)
{
    char name[32];
    int pair[2];
    snprintf(name, sizeof name, "%sf%d", pick(2) ? "" : "../a/", pick(50));
    switch (pick(8)) {
    case 0:
        (void)!pipe2(pair, maybe(O_CLOEXEC));
        break;
    case 1:
        socketpair(AF_UNIX, SOCK_STREAM | maybe(SOCK_CLOEXEC), 0, pair);
        break;
    case 2:
        eventfd(0, maybe(EFD_CLOEXEC));
        break;
    case 3:
        listen(socket(AF_INET, SOCK_STREAM | maybe(SOCK_CLOEXEC), 0), 1);
        break;
    case 4:
        open(pick(2) ? "../a" : "../b", O_RDONLY | maybe(O_DIRECTORY) | maybe(O_CLOEXEC));
        break;
    default:
        openat(pick(2) ? AT_FDCWD : any_fd(), name, O_RDWR | O_CREAT | maybe(O_CLOEXEC), 0600);
    }
}

static void rearrange_descriptors(void)
{
    int from = any_fd(), to = any_fd();
    switch (pick(7)) {
    case 0:
        (void)!dup(from);
        break;
    case 1:
        dup2(from, to);
        break;
    case 2:
        dup3(from, to, maybe(O_CLOEXEC));
        break;
    case 3:
        fcntl(from, pick(2) ? F_DUPFD : F_DUPFD_CLOEXEC, to);
        break;
    case 4:
        fcntl(from, F_SETFD, maybe(FD_CLOEXEC));
        break;
    case 5:
        ioctl(from, pick(2) ? FIOCLEX : FIONCLEX);
        break;
    default:
        close_range((unsigned)(FIRST_FD + FD_RANGE - pick(8)), BOARD_FD - 1, maybe(CLOSE_RANGE_CLOEXEC));
    }
}

static void pass_descriptors(bool sends)
{
    int fds[2] = {any_fd(), any_fd()};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {0};
    struct iovec byte = {(char[1]){0}, 1};
    struct msghdr message = {
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fds), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), fds, sizeof fds);
    if (sends)
        sendmsg(POST_FD, &message, MSG_DONTWAIT);
    else
        recvmsg(MAILBOX_FD, &message, MSG_DONTWAIT | maybe(MSG_CMSG_CLOEXEC));
}

static _Noreturn void *work(void *first_seed);

static void multiply(void)
{
    pthread_t thread;
    unsigned child_seed = (unsigned)rand_r(&seed);
    if (board->alive >= THREAD_LIMIT)
        return;
    board->alive++;
    board->busy++;
    if (pick(2)) {
        own_threads++;
        own_busy++;
        pthread_create(&thread, NULL, work, (void *)(size_t)child_seed);
    } else if (!fork()) {
        own_threads = own_busy = 1;
        seed = child_seed;
    }
}

static void exec_self(void)
{
    char argument[16];
    snprintf(argument, sizeof argument, "%d", rand_r(&seed));
    board->alive -= own_threads - 1;
    board->busy -= own_busy - 1;
    execlp("storm", "storm", argument, NULL);
    abort();
}

/* Never the leader alone, whose /proc folder would linger. */
static void end(void)
{
    bool is_leader = gettid() == getpid();
    int threads = is_leader ? own_threads : 1, busy = is_leader ? own_busy : 1;
    if (board->alive - threads < THREAD_LIMIT / 2)
        return;
    board->alive -= threads;
    board->busy -= busy;
    own_threads--;
    own_busy--;
    if (is_leader || !own_threads)
        _exit(0);
    pthread_mutex_unlock(&turn);
    syscall(SYS_exit, 0);
}

static void step(void)
{
    int choice = pick(100);
    if (choice < 28)
        make_descriptor();
    else if (choice < 56)
        rearrange_descriptors();
    else if (choice < 74)
        close(any_fd());
    else if (choice < 86)
        pass_descriptors(choice % 2);
    else if (choice < 89)
        (void)!(pick(2) ? chdir(pick(2) ? "../a" : "../b") : fchdir(any_fd()));
    else if (choice < 91)
        prctl(PR_SET_NAME, pick(2) ? "storm (a) b" : "storm-renamed");
    else if (choice < 96)
        multiply();
    else if (choice < 97)
        exec_self();
    else
        end();
}

static _Noreturn void *work(void *first_seed)
{
    seed = (unsigned)(size_t)first_seed;
    for (bool goes_on = true; goes_on; sched_yield()) {
        pthread_mutex_lock(&turn);
        goes_on = board->steps_left-- > 0;
        if (goes_on) {
            step();
        } else {
            own_busy--;
            board->busy--;
        }
        pthread_mutex_unlock(&turn);
    }
    for (;;)
        pause();
}

static void prepare(void)
{
    int pair[2];
    mkdir(FOLDER, 0700);
    mkdir(FOLDER "/a", 0700);
    mkdir(FOLDER "/b", 0700);
    if (chdir(FOLDER "/a") || dup2(open("board", O_RDWR | O_CREAT | O_TRUNC, 0600), BOARD_FD) < 0 ||
        ftruncate(BOARD_FD, sizeof *board) || socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) ||
        dup2(pair[0], POST_FD) < 0 || dup2(pair[1], MAILBOX_FD) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1))
        abort();
    close_range(FIRST_FD, BOARD_FD - 1, 0);
    signal(SIGCHLD, SIG_IGN);
}

int main(int argc, char **argv)
{
    bool is_first = argc == 3;
    if (argc < 2)
        return 2;
    if (is_first)
        prepare();
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, BOARD_FD, 0);
    if (is_first) {
        board->steps_left = (int)strtol(argv[2], NULL, 10);
        board->busy = board->alive = 1;
    }
    if (!is_first || !fork())
        work((void *)strtoul(argv[1], NULL, 10));
    while (board->busy)
        usleep(20000);
    printf("%d\n", board->alive + 1);
    fflush(stdout);
    for (;;)
        pause();
}
