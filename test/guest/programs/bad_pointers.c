/* Gives every call whose memory is copied addresses that cannot be read, in each argument. Also built for
 * 32-bit x86. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* None of these blocks or changes anything when its addresses are bad and its socket is empty. */
static const long on_a_descriptor[] = {
    SYS_read,    SYS_write,    SYS_readv,    SYS_writev,  SYS_sendto,      SYS_recvfrom,   SYS_sendmsg,
    SYS_recvmsg, SYS_sendmmsg, SYS_recvmmsg, SYS_connect, SYS_getsockname, SYS_getsockopt, SYS_accept4,
    SYS_openat,  SYS_unlinkat, SYS_execveat, SYS_statx,   SYS_epoll_ctl,   SYS_readlinkat,
};
static const long on_addresses[] = {SYS_execve, SYS_chdir, SYS_pipe2, SYS_getcwd, SYS_mount, SYS_socketpair};

int main(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *edge = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int sockets[2];
    if (edge == MAP_FAILED || munmap(edge + page, page) != 0 ||
        socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, sockets) != 0)
        err(1, "cannot set up");
    memset(edge, 0xff, page); /* text with no end, and structures that hold bad addresses themselves */

    const uintptr_t addresses[] = {
        0,
        1,
        (uintptr_t)edge,
        (uintptr_t)edge + page - 3,
        (uintptr_t)edge + page,
        UINTPTR_MAX / 2 + 1,
        UINTPTR_MAX - 0x7effffff,
        UINTPTR_MAX,
    };
    const size_t count = sizeof addresses / sizeof *addresses;
    for (size_t pair = 0; pair < count * count; pair++) {
        uintptr_t one = addresses[pair / count], other = addresses[pair % count];
        for (size_t i = 0; i < sizeof on_a_descriptor / sizeof *on_a_descriptor; i++)
            syscall(on_a_descriptor[i], sockets[0], one, other, one, other, one);
        for (size_t i = 0; i < sizeof on_addresses / sizeof *on_addresses; i++)
            syscall(on_addresses[i], one, other, one, other, one, other);
    }
    return 0;
}
