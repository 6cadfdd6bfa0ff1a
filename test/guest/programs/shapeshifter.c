/*
 * A workload for push-down: its threads change every trait that the kernel tests (name, user, container) and
 * move descriptors between classes, while they use descriptors from before the change.
 *
 *     shapeshifter FIFO    waits for a byte on FIFO, then runs
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER "/tmp/shapes"
#define CGROUP "/sys/fs/cgroup/docker/c0ffee123456c0ffee123456c0ffee123456c0ffee123456c0ffee123456c0ff"

/* Every stage finds these open. */
enum {
    FILE_FD = 20,
    TCP_CLIENT,
    TCP_SERVER,
    UDP_SENDER,
    UDP_RECEIVER,
    LOCAL_LEFT,
    LOCAL_RIGHT,
    PIPE_READ,
    PIPE_WRITE,
    SPARE_FD,
};

static long must(long result)
{
    if (result < 0) {
        perror("shapeshifter");
        exit(1);
    }
    return result;
}

static void move(long from, int to)
{
    must(dup2((int)must(from), to));
    close((int)from);
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static int bound_socket(int type, int port)
{
    struct sockaddr_in address = loopback(port);
    int fd = (int)must(socket(AF_INET, type, 0));
    must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    must(bind(fd, (struct sockaddr *)&address, sizeof address));
    return fd;
}

static void open_everything(void)
{
    must(chdir(FOLDER));
    move(open("data", O_RDWR | O_CREAT | O_TRUNC, 0666), FILE_FD);

    struct sockaddr_in server = loopback(7101);
    int listener = bound_socket(SOCK_STREAM, 7101);
    must(listen(listener, 1));
    move(socket(AF_INET, SOCK_STREAM, 0), TCP_CLIENT);
    must(connect(TCP_CLIENT, (struct sockaddr *)&server, sizeof server));
    move(accept4(listener, NULL, NULL, 0), TCP_SERVER);
    close(listener);

    move(socket(AF_INET, SOCK_DGRAM, 0), UDP_SENDER);
    move(bound_socket(SOCK_DGRAM, 7102), UDP_RECEIVER);

    int pair[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    move(pair[0], LOCAL_LEFT);
    move(pair[1], LOCAL_RIGHT);
    must(pipe(pair));
    move(pair[0], PIPE_READ);
    move(pair[1], PIPE_WRITE);
}

static void echo(int into, int from, const char *text)
{
    char buffer[64];
    must(write(into, text, strlen(text)));
    must(poll(&(struct pollfd){from, POLLIN, 0}, 1, -1));
    must(read(from, buffer, sizeof buffer));
}

static int pass(int fd)
{
    char byte = 'p', room[CMSG_SPACE(sizeof fd)] __attribute__((aligned(8))) = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = room,
                             .msg_controllen = sizeof room};
    struct cmsghdr *control = (struct cmsghdr *)room;
    *control =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &fd, sizeof fd);
    must(sendmsg(LOCAL_LEFT, &message, 0));
    must(recvmsg(LOCAL_RIGHT, &message, 0));
    memcpy(&fd, CMSG_DATA(control), sizeof fd);
    return fd;
}

static void use_everything(void)
{
    char buffer[64];
    must(pwrite(FILE_FD, "file text", 9, 0));
    echo(TCP_CLIENT, TCP_SERVER, "request");
    echo(LOCAL_LEFT, LOCAL_RIGHT, "local");
    echo(PIPE_WRITE, PIPE_READ, "piped");
    must(sendfile(TCP_SERVER, FILE_FD, &(off_t){0}, 4));
    must(recv(TCP_CLIENT, buffer, sizeof buffer, 0));

    struct sockaddr_in peer = loopback(7102);
    must(sendto(UDP_SENDER, "datagram", 8, 0, (struct sockaddr *)&peer, sizeof peer));
    must(recvfrom(UDP_RECEIVER, buffer, sizeof buffer, 0, (struct sockaddr *)&peer,
                  &(socklen_t){sizeof peer}));
    must(fcntl(UDP_SENDER, F_GETFL));

    /* One number as a socket, a file and a socket again. */
    must(dup2(TCP_CLIENT, SPARE_FD));
    must(dup2(FILE_FD, SPARE_FD));
    must(pread(SPARE_FD, buffer, sizeof buffer, 0));
    move(pass(TCP_CLIENT), SPARE_FD);
    echo(SPARE_FD, TCP_SERVER, "passed");
    close(SPARE_FD);

    close((int)must(open("data", O_RDONLY)));
    if (open("missing", O_RDONLY) >= 0 || read(SPARE_FD, buffer, 1) >= 0 ||
        recv(TCP_SERVER, buffer, 1, MSG_DONTWAIT) >= 0)
        exit(1);
}

static void *as_thread(void *unused)
{
    must(prctl(PR_SET_NAME, "worker"));
    use_everything();
    return unused;
}

static void as_other_user(void)
{
    must(setuid(1234));
    use_everything();
}

static void as_other_program(void)
{
    execl(FOLDER "/changed", "changed", NULL);
    must(-1);
}

static void as_container(void)
{
    int members = (int)must(open(CGROUP "/cgroup.procs", O_WRONLY));
    /* The only pwritev, so that a test can tell the call that moves the thread. */
    must(pwritev(members, &(struct iovec){"0", 1}, 1, 0));
    close(members);
    as_other_program();
}

static void in_child(void (*stage)(void))
{
    int status;
    if (must(fork()) == 0) {
        stage();
        _exit(0);
    }
    must(wait(&status));
    if (status)
        exit(1);
}

int main(int count, char **words)
{
    if (count < 2) {
        use_everything();
        return 0;
    }
    mkdir(FOLDER, 0777);
    mkdir("/sys/fs/cgroup/docker", 0755);
    mkdir(CGROUP, 0755);
    if (symlink("/proc/self/exe", FOLDER "/changed") != 0 && errno != EEXIST)
        must(-1);
    char go;
    must(read((int)must(open(words[1], O_RDWR)), &go, 1));

    open_everything();
    use_everything();
    pthread_t thread;
    if (pthread_create(&thread, NULL, as_thread, NULL) || pthread_join(thread, NULL))
        return 1;
    in_child(as_other_user);
    in_child(as_other_program);
    in_child(as_container);
    must(prctl(PR_SET_NAME, "renamed"));
    use_everything();
    return 0;
}
