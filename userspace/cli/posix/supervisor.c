#include "supervisor.h"

#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const int signals[] = {[REQUEST_SAVE] = SIGUSR1, [REQUEST_RELOAD] = SIGHUP};
static bool has_come[sizeof signals / sizeof *signals];

static void on_signal(int number)
{
    __atomic_store_n(&has_come[number == signals[REQUEST_SAVE] ? REQUEST_SAVE : REQUEST_RELOAD], true,
                     __ATOMIC_RELAXED);
}

void supervisor_listen_for(enum supervisor_request request)
{
    sigaction(signals[request], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

bool supervisor_take(enum supervisor_request request)
{
    return __atomic_exchange_n(&has_come[request], false, __ATOMIC_RELAXED);
}

void supervisor_tell(const char *state)
{
    const char *name = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = name ? strlen(name) : 0;
    int sender = size && size < sizeof address.sun_path ? socket(AF_UNIX, SOCK_DGRAM, 0) : -1;
    if (sender < 0)
        return;
    memcpy(address.sun_path, name, size);
    if (name[0] == '@') /* an abstract name */
        address.sun_path[0] = '\0';
    sendto(sender, state, strlen(state), MSG_DONTWAIT, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size));
    close(sender);
}
