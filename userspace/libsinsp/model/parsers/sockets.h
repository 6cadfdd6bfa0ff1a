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

/* Gives the event a nameless stand-in for its socket, to bear a name that lasts only for the event. */
bool socket_stand_in(struct sinsp_event *event);
/* How a connect with this result leaves its socket. */
enum fd_connection connection_after(int64_t result);

static inline void note_rename(struct sinsp_event *event, bool renamed)
{
    if (renamed)
        event->marks |= EVENT_NAME_CHANGED | EVENT_CHANGED_STATE;
}

static inline void set_role(struct sinsp_event *event, enum scap_role role)
{
    note_change(event, fd_set_role(event_tables(event), event->fd, role));
}

static inline void set_connection(struct sinsp_event *event, enum fd_connection connection)
{
    note_change(event, fd_set_connection(event_tables(event), event->fd, connection));
}

static inline void set_state(struct sinsp_event *event, enum scap_socket_state state)
{
    note_change(event, fd_set_state(event_tables(event), event->fd, state));
}

/* What a getsockopt of SO_ERROR gave. False for any other. */
bool socket_error_read(const struct sinsp_event *event, int64_t *error);

#endif
