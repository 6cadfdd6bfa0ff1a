/* The one UDP destination that a chisel may have. `descriptor` is -1 while there is none. */
#ifndef CLI_CHISEL_UDP_H
#define CLI_CHISEL_UDP_H

#include <scap/base.h>

bool udp_connect(int *descriptor, const char *address, uint16_t port, struct scap_error *error);
bool udp_send(int descriptor, struct scap_bytes datagram, struct scap_error *error);
void udp_close(int *descriptor);

#endif
