/* Descriptors and socket addresses as text. */
#ifndef SINSP_QUESTIONS_FORMAT_DESCRIPTOR_H
#define SINSP_QUESTIONS_FORMAT_DESCRIPTOR_H

#include "model/handle.h"

#include <sinsp/text.h>

/* NULL if it is unknown. The event's own descriptor outlives its place in the table, as on the exit of close.
 */
static inline struct sinsp_fd *fd_of_number(struct sinsp_event *event, int64_t number)
{
    if (event_fd_number(event) == number)
        return event->fd;
    return event->thread ? fd_table_get(event->thread->fds, number) : NULL;
}

/* As fd.type and fd.typechar give them. The name is NULL for a kind that has none. */
const char *fd_kind_name(unsigned kind);
const char *fd_kind_letter(unsigned kind);

/* As fd.l4proto gives it, or NULL. */
const char *protocol_name(unsigned protocol);

/* The number, or the service's name if the handle resolves ports. */
void port_render(struct sinsp *sinsp, struct sinsp_text *text, unsigned port, unsigned protocol);

/* As fd.name gives it. Not made printable. */
void fd_render_name(struct sinsp *sinsp, struct sinsp_text *text, struct sinsp_fd *fd);

/* Like <4t>10.0.0.1:40000->10.0.0.2:80. Printable. */
void fd_render(struct sinsp *sinsp, struct sinsp_text *text, struct sinsp_fd *fd);

/* ADDRESS:PORT. `size` is that of the address. */
void endpoint_render(struct sinsp *sinsp, struct sinsp_text *text, const uint8_t *address, size_t size,
                     unsigned port, unsigned protocol);

#endif
