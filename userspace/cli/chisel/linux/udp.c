#include "chisel/udp.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool udp_connect(int *descriptor, const char *address, uint16_t port, struct scap_error *error)
{
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *peer;
    if (getaddrinfo(address, service, &hints, &peer) != 0)
        return scap_fail(error, "'%s' is not an IP address", address);
    udp_close(descriptor);
    *descriptor = socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int cause = *descriptor < 0 || connect(*descriptor, peer->ai_addr, peer->ai_addrlen) != 0 ? errno : 0;
    freeaddrinfo(peer);
    if (cause == 0)
        return true;
    udp_close(descriptor);
    return scap_fail(error, "cannot send to %s port %u: %s", address, port, strerror(cause));
}

bool udp_send(int descriptor, struct scap_bytes datagram, struct scap_error *error)
{
    ssize_t sent = send(descriptor, datagram.data, datagram.size, 0);
    /* The refusal was of an earlier datagram. A collector that restarts must not end the capture. */
    if (sent < 0 && errno == ECONNREFUSED)
        sent = send(descriptor, datagram.data, datagram.size, 0);
    if (sent >= 0 || errno == ECONNREFUSED)
        return true;
    return scap_fail(error, "cannot send a datagram of %zu bytes: %s", datagram.size, strerror(errno));
}

void udp_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
