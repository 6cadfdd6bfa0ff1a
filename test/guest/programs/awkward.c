/*
 * Does what tracers have got wrong. Each scene is a child that takes the scene's name, and calls fsync on the
 * descriptors that test_awkward.py is to look at.
 */
#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "calls.h"

#define CGROUP "/sys/fs/cgroup/docker-abcdef123456abcdef123456abcdef123456abcdef123456abcdef123456abcd.scope"
#define INTO_CGROUP 0x200000000
#define PASS_PIDFD 76

static void look_at(int fd)
{
    (void)fsync(fd);
}

static void unpaged(void)
{
    int fd = open("name", O_RDWR | O_CREAT, 0600);
    REQUIRE(write(fd, "/etc/passwd", 12) == 12);
    const char *name = mmap(NULL, 12, PROT_READ, MAP_PRIVATE, fd, 0);
    REQUIRE(name != MAP_FAILED);
    look_at(openat(FOLDER_FD, name, O_RDONLY));
}

static void refused(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_close, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EBADF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    REQUIRE(close(FILE_FD) == -1);
    look_at(FILE_FD);
}

static void look_at_file(void)
{
    look_at(FILE_FD);
}

static void outlive_parent(void)
{
    while (getppid() != 1)
        usleep(1000);
    look_at_file();
}

static void leave_an_orphan(void)
{
    REQUIRE(prctl(PR_SET_NAME, "orphan") == 0);
    start_child(outlive_parent);
}

static void be_init(void)
{
    look_at_file();
    start_child(leave_an_orphan);
    while (wait(NULL) > 0)
        continue;
}

static void nested(void)
{
    REQUIRE(setuid(4242) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0 &&
            unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    REQUIRE(write(open("/proc/self/uid_map", O_WRONLY), "0 4242 1", 8) == 8 && setuid(0) == 0);
    in_child(be_init);
}

static void sibling(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    if (syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0) == 0)
        look_at_file();
    else
        REQUIRE(close(ends[1]) == 0 && read(ends[0], ends, 1) == 0);
}

static void placed(void)
{
    REQUIRE(mkdir(CGROUP, 0755) == 0);
    uint64_t request[11] = {INTO_CGROUP, [4] = SIGCHLD, [10] = (uint64_t)open(CGROUP, O_RDONLY)};
    long child = syscall(SYS_clone3, request, sizeof request);
    REQUIRE(child == 0 || (wait(NULL) == child && rmdir(CGROUP) == 0));
    look_at_file();
}

static void jailed(void)
{
    REQUIRE(mkdir("jail", 0755) == 0 && mkdir("jail/cell", 0755) == 0);
    int cell = open("jail/cell", O_RDONLY);
    REQUIRE(chroot("jail") == 0 && chdir("/") == 0);
    look_at(creat("one", 0600));
    REQUIRE(fchdir(cell) == 0);
    look_at(creat("../../two", 0600));
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static int bound(int type, int port)
{
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, type, 0);
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    REQUIRE(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static void connect_in_steps(int from, int to)
{
    struct sockaddr_in address = loopback(to);
    int fd = bound(SOCK_STREAM | SOCK_NONBLOCK, from), error;
    REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof address) == -1 && errno == EINPROGRESS);
    look_at(fd);
    REQUIRE(poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) == 1);
    REQUIRE(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0);
    look_at(fd);
}

static void pending(void)
{
    REQUIRE(listen(bound(SOCK_STREAM, 7100), 1) == 0);
    connect_in_steps(7101, 7100);
    connect_in_steps(7102, 9);
}

static void peers(void)
{
    struct sockaddr_in address = loopback(7200), sender;
    int server = bound(SOCK_DGRAM, 7200);
    char byte;
    for (int port = 7201; port <= 7202; port++) {
        REQUIRE(sendto(bound(SOCK_DGRAM, port), "x", 1, 0, (struct sockaddr *)&address, sizeof address) == 1);
        REQUIRE(recvfrom(server, &byte, 1, 0, (struct sockaddr *)&sender, &(socklen_t){sizeof sender}) == 1);
    }
}

static void moving(void)
{
    int copy = creat("copy", 0600);
    REQUIRE(sendfile(copy, FILE_FD, &(off_t){0}, 5) == 5);
    REQUIRE(copy_file_range(FILE_FD, &(off_t){5}, copy, NULL, 100, 0) == 7);
}

static void open_other_end(int signal)
{
    (void)signal;
    REQUIRE(open("fifo", O_RDWR) >= 0);
}

static void *interrupt_when_asleep(void *unused)
{
    char state[256] = "";
    while (!strstr(state, ") S ")) {
        int fd = open("/proc/self/stat", O_RDONLY);
        REQUIRE(read(fd, state, sizeof state - 1) > 0 && close(fd) == 0);
    }
    REQUIRE(tgkill(getpid(), getpid(), SIGUSR1) == 0);
    return unused;
}

static void restarted(void)
{
    pthread_t thread;
    REQUIRE(mkfifo("fifo", 0600) == 0);
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = open_other_end, .sa_flags = SA_RESTART},
                      NULL) == 0);
    REQUIRE(pthread_create(&thread, NULL, interrupt_when_asleep, NULL) == 0);
    look_at(open("fifo", O_RDONLY));
}

static void credentials(void)
{
    int ends[2], pidfd;
    char byte, control[CMSG_SPACE(sizeof pidfd)];
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    if (setsockopt(ends[0], SOL_SOCKET, PASS_PIDFD, &(int){1}, sizeof(int)) != 0)
        return; /* before Linux 6.5 */
    REQUIRE(write(ends[1], "x", 1) == 1 && recvmsg(ends[0], &message, 0) == 1);
    memcpy(&pidfd, CMSG_DATA((struct cmsghdr *)control), sizeof pidfd);
    look_at(pidfd);
}

static void taken(void)
{
    int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    look_at((int)syscall(SYS_pidfd_getfd, self, self, 0));
    look_at((int)syscall(SYS_pidfd_getfd, self, open("/proc/self/ns/uts", O_RDONLY), 0));
}

/* A worker of the kernel's own opens a file, with no system call. */
static void ring(void)
{
    struct io_uring_params setup = {0};
    int fd = (int)syscall(SYS_io_uring_setup, 1, &setup);
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);
    REQUIRE(queues != MAP_FAILED && entry != MAP_FAILED);
    *entry = (struct io_uring_sqe){
        .opcode = IORING_OP_OPENAT, .flags = IOSQE_ASYNC, .fd = AT_FDCWD, .addr = (uintptr_t) "file"};
    *(uint32_t *)(queues + setup.sq_off.tail) = 1;
    REQUIRE(syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    int opened = ((struct io_uring_cqe *)(queues + setup.cq_off.cqes))->res;
    REQUIRE(opened >= 0);
    look_at(fd);
    look_at(opened);
}

static void play(const char *name, void (*scene)(void))
{
    pid_t child = fork();
    if (child == 0) {
        touch_all_pages();
        REQUIRE(prctl(PR_SET_NAME, name) == 0);
        scene();
        exit(0);
    }
    for (int status; wait(&status) > 0;)
        require(status == 0, name);
}
#define PLAY(scene) play(#scene, scene)

int main(void)
{
    start_calls();
    PLAY(unpaged);
    PLAY(refused);
    PLAY(nested);
    PLAY(sibling);
    PLAY(placed);
    PLAY(jailed);
    PLAY(pending);
    PLAY(peers);
    PLAY(moving);
    PLAY(restarted);
    PLAY(credentials);
    PLAY(taken);
    PLAY(ring);
    return 0;
}
