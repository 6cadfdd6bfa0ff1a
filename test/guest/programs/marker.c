/*
 * Copies and marks descriptors, and gives a datagram socket a peer, among many calls of the same kinds that
 * change nothing. Then it becomes `marked`, which uses them all.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST 20
#define COUNT 7
#define IDLE_ROUNDS 500

static void open_as(int number, const char *path, int flags)
{
    int fd = open(path, O_RDONLY);
    dup3(fd, number, flags);
    close(fd);
}

int main(int count, char **words)
{
    if (count > 1) {
        for (int number = FIRST; number < FIRST + COUNT; number++)
            lseek(number, 0, SEEK_CUR);
        return 0;
    }
    const long junk = 1L << 32; /* the kernel reads only the low half of a command */
    open_as(FIRST, "/etc/passwd", O_CLOEXEC);
    open_as(FIRST + 1, "/etc/group", O_CLOEXEC);
    open_as(FIRST + 2, "/etc/shadow", 0);
    open_as(FIRST + 3, "/etc/hosts", 0);
    syscall(SYS_fcntl, FIRST, F_SETFD | junk, 0);
    syscall(SYS_ioctl, FIRST + 1, FIONCLEX | junk);
    ioctl(FIRST + 2, FIOCLEX);
    fcntl(FIRST + 3, F_DUPFD, FIRST + 4);
    fcntl(fcntl(FIRST + 3, F_DUPFD_CLOEXEC, FIRST + 5), F_SETFD, 0);

    struct sockaddr_in own = {.sin_family = AF_INET,
                              .sin_port = htons(7201),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}},
                       peer = own;
    int datagrams = dup2(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0), FIRST + 6);
    peer.sin_port = htons(7202);
    if (bind(datagrams, (struct sockaddr *)&own, sizeof own) != 0)
        return 1;
    sendto(datagrams, "x", 1, 0, (struct sockaddr *)&peer, sizeof peer);

    for (int round = 0, waiting; round < IDLE_ROUNDS; round++) {
        fcntl(datagrams, F_GETFL);
        ioctl(datagrams, FIONREAD, &waiting);
        sendto(datagrams, "x", 1, 0, NULL, 0);
    }
    if (symlink("/proc/self/exe", "marked") == 0)
        execl("./marked", words[0], "again", NULL);
    return 1;
}
