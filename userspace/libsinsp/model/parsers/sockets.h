/* What the parsers of sockets and of passed descriptors share. */
#ifndef SINSP_MODEL_PARSERS_SOCKETS_H
#define SINSP_MODEL_PARSERS_SOCKETS_H

#include "model/parsers/parsers.h"
#include "model/state/sockets.h"

/* `family` is the format's; the other two are the kernel's. NULL if memory ran out. */
struct sinsp_fd *socket_new(struct tables *tables, int64_t family, int64_t type, int64_t protocol);
/* Whether the name changed. A tuple of another family than the socket's is ignored. */
bool socket_take_tuple(struct tables *tables, struct sinsp_fd *fd, const struct socket_address *tuple,
                       bool client_is_first);

/* Installs the numbers in the event's control messages, as descriptors of unknown kind. */
void install_control_fds(struct sinsp_event *event);

#endif
