#include "chisel/udp.h"

static bool refuse(struct scap_error *error)
{
    return scap_fail(error, "this build only reads captures and has no sockets; use the Linux build");
}

bool udp_connect(int *descriptor, const char *address, uint16_t port, struct scap_error *error)
{
    (void)address;
    (void)port;
    udp_close(descriptor);
    return refuse(error);
}

bool udp_send(int descriptor, struct scap_bytes datagram, struct scap_error *error)
{
    (void)descriptor;
    (void)datagram;
    return refuse(error);
}

void udp_close(int *descriptor)
{
    *descriptor = -1;
}
